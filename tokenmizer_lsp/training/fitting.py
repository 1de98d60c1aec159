"""Fitting one model to its rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import lightgbm
import numpy as np
from scipy.sparse import csr_matrix, diags
from sklearn.linear_model import LogisticRegression

from tokenmizer_lsp.prose.weights import Array, Forest, Regression, scale

LEAST_OWNERS = 3
"""A feature that fewer owners use says who is speaking, and not what is said."""
UNLABELLED = -1


def vocabulary(owners: Iterable[str], texts: Iterable[Iterable[str]]) -> dict[str, int]:
    users: dict[str, set[str]] = defaultdict(set)
    for owner, features in zip(owners, texts, strict=True):
        for feature in features if owner else ():
            users[feature].add(owner)
    common = sorted(feature for feature, using in users.items() if len(using) >= LEAST_OWNERS)
    return {feature: row for row, feature in enumerate(common, 1)}


def regression(
    owners: Sequence[str], texts: Sequence[set[str]], targets: Array, strength: float
) -> Regression:
    """`targets` has a column for each question, of 0, 1 or UNLABELLED."""
    rows = vocabulary(owners, texts)
    model = Regression(rows, np.zeros((len(rows) + 1, targets.shape[1]), np.float32))
    known = [model.known(text) for text in texts]
    counts = np.array([len(one) for one in known])
    matrix = csr_matrix(
        (np.repeat(scale(counts), counts), list(chain(*known)), np.cumsum([0, *counts])),
        shape=(len(known), len(rows) + 1),
    )
    for column, wanted in enumerate(targets.T):
        used = wanted != UNLABELLED
        if len(set(wanted[used])) < 2:
            model.weights[0, column] = -10
            continue
        # A feature that tells the classes apart by its counts is penalised less.
        yes, no = (np.asarray((matrix[wanted == n] > 0).sum(axis=0))[0] for n in (1, 0))
        leeway = 0.5 + np.abs(np.log((yes + 2) / (no * yes.sum() / no.sum() + 2)))
        fitted = LogisticRegression(
            C=strength, solver="liblinear", dual=True, tol=0.01, max_iter=5000, random_state=0
        ).fit(matrix[used] @ diags(leeway), wanted[used])
        model.weights[:, column] = fitted.coef_[0] * leeway
        model.weights[0, column] = fitted.intercept_[0]
    return model


def forest(measures: Array, targets: Array, trees: int, depth: int) -> Forest:
    settings = {
        "objective": "binary", "max_depth": depth, "num_leaves": 2**depth, "max_bin": 63,
        "learning_rate": 8 / trees, "min_data_in_leaf": 30, "lambda_l2": 20,
        "feature_fraction": 0.5, "use_missing": False, "num_threads": 1, "seed": 0, "verbose": -1,
    }  # fmt: skip
    fitted = lightgbm.train(settings, lightgbm.Dataset(measures, targets), trees)
    roots = [tree["tree_structure"] for tree in fitted.dump_model()["tree_info"]]
    inner = 2**depth - 1
    made = Forest(
        np.zeros((len(roots), inner), np.int32),
        np.zeros((len(roots), inner), np.float32),
        np.zeros((len(roots), inner + 1), np.float32),
    )

    def fill(tree: int, at: int, node: dict[str, Any]) -> None:
        if at >= inner:
            made.leaves[tree, at - inner] = node["leaf_value"]
            return
        made.columns[tree, at] = node.get("split_feature", 0)
        made.thresholds[tree, at] = node.get("threshold", 0)
        fill(tree, 2 * at + 1, node.get("left_child", node))
        fill(tree, 2 * at + 2, node.get("right_child", node))

    for tree, root in enumerate(roots):
        fill(tree, 0, root)
    return made
