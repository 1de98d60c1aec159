"""The trained models: regressions over words, and boosted trees over measures."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
_ROWS_AT_ONCE = 256
_FOREST_PARTS = ("columns", "thresholds", "leaves")


def logistic(odds: Array) -> Array:
    chances: Array = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    return chances


def table(*columns: ArrayLike) -> Array:
    """Measures side by side. Each is one value, a column, or several columns."""
    arrays = [np.asarray(column, np.float32) for column in columns]
    count = next(len(array) for array in arrays if array.ndim)
    # Stacked as rows, so that each measure lies together, which is how a forest reads them.
    rows = [a.T if a.ndim == 2 else a[None] if a.ndim else a.repeat(count)[None] for a in arrays]
    return np.concatenate(rows).T


@dataclass(frozen=True, eq=False)
class Regression:
    """Several logistic regressions over one vocabulary. Row 0 of `weights` is their biases."""

    rows: Mapping[str, int]
    weights: Array

    def known(self, features: Iterable[str]) -> list[int]:
        """The features' rows, sorted so that their sum is the same in every process."""
        return sorted(filter(None, map(self.rows.get, features)))

    def odds(self, texts: Sequence[Sequence[int]]) -> Array:
        """The log-odds of each text, given as its known features. Long texts are scaled down."""
        steps = range(0, len(texts), _ROWS_AT_ONCE)
        odds = [self._odds(texts[at : at + _ROWS_AT_ONCE]) for at in steps]
        return np.concatenate(odds) if odds else self.weights[:0]

    def _odds(self, texts: Sequence[Sequence[int]]) -> Array:
        counts = np.array([len(text) for text in texts], np.intp)
        rows = np.fromiter(chain.from_iterable((0, *text) for text in texts), np.intp)
        starts = np.cumsum(counts + 1) - counts - 1
        bias = self.weights[0]
        sums = np.add.reduceat(self.weights.take(rows, axis=0), starts)
        odds: Array = bias + (sums - bias) * scale(counts)[:, None]
        return odds


def scale(counts: Array) -> Array:
    factors: Array = (counts + 4.0) ** -0.35
    return factors


@dataclass(frozen=True)
class Forest:
    """Complete binary trees of one depth, one to a row, with their nodes in breadth-first order."""

    columns: Array
    thresholds: Array
    leaves: Array

    def chances(self, measures: Array) -> Array:
        steps = range(0, len(measures), _ROWS_AT_ONCE)
        odds = [self._odds(measures[at : at + _ROWS_AT_ONCE]) for at in steps]
        return logistic(np.concatenate(odds)) if odds else np.zeros(0)

    @cached_property
    def _questions(self) -> tuple[Array, Array, Array]:
        """The distinct pairs of a column and a threshold, and which each node of each tree asks."""
        columns, thresholds = self.columns.T.ravel(), self.thresholds.T.ravel()
        pairs = columns.astype(np.int64) << 32 | thresholds.astype(np.float32).view(np.uint32)
        _, firsts, asked = np.unique(pairs, return_index=True, return_inverse=True)
        return columns[firsts], thresholds[firsts, None], asked.reshape(self.columns.T.shape)

    def _odds(self, measures: Array) -> Array:
        """Asking every node is quicker than following paths, since whole rows are compared."""
        trees, inner = self.columns.shape
        columns, thresholds, asked = self._questions
        answers = measures.T.take(columns, axis=0) > thresholds
        goes_right = answers.view(np.uint8).take(asked, axis=0)
        # From the bottom up, the leaf that each node of a level leads to, by tree and row.
        reached = np.arange(inner + 1, dtype=np.min_scalar_type(inner))[:, None, None]
        while nodes := len(reached) // 2:
            left, right = reached[::2], reached[1::2]
            reached = left + (right - left) * goes_right[nodes - 1 : 2 * nodes - 1]
        odds: Array = self.leaves.take(reached[0].T + np.arange(trees) * (inner + 1)).sum(axis=1)
        return odds


@dataclass
class Weights:
    regressions: dict[str, Regression] = field(default_factory=dict)
    forests: dict[str, Forest] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        for name, regression in self.regressions.items():
            arrays[f"{name}.words"] = np.frombuffer("\n".join(regression.rows).encode(), np.uint8)
            arrays[f"{name}.weights"] = regression.weights.astype(np.float16)
        for name, forest in self.forests.items():
            arrays |= {f"{name}.{part}": getattr(forest, part) for part in _FOREST_PARTS}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> Weights:
        weights = cls()
        with np.load(path) as arrays:
            for name, _, part in (key.partition(".") for key in arrays):
                if part == "words":
                    words = arrays[f"{name}.words"].tobytes().decode().split("\n")
                    rows = dict(zip(words, range(1, len(words) + 1), strict=True))
                    values = arrays[f"{name}.weights"].astype(np.float32)
                    weights.regressions[name] = Regression(rows, values)
                elif part == "leaves":
                    parts = (arrays[f"{name}.{one}"] for one in _FOREST_PARTS)
                    weights.forests[name] = Forest(*parts)
        return weights


@cache
def shipped() -> Weights:
    return Weights.load(WEIGHTS_PATH)
