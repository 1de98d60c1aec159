"""The trained models are evaluated correctly, and on one thread."""

import subprocess
import sys

import numpy as np
import pytest

from tokenmizer_lsp.prose.weights import Forest, logistic


@pytest.mark.parametrize("depth", [1, 3, 5])
def test_a_forest_gives_what_following_each_tree_does(depth):
    chance, inner = np.random.default_rng(depth), 2**depth - 1
    columns = chance.integers(6, size=(7, inner))
    thresholds = chance.choice(np.float32([-1, 0, 0.5, 1, np.inf]), (7, inner))
    leaves = chance.normal(size=(7, inner + 1))
    measures = chance.integers(-2, 3, (300, 6)).astype(np.float32)

    def leaf(tree, row):
        at = 0
        while at < inner:
            at = 2 * at + 1 + (row[columns[tree, at]] > thresholds[tree, at])
        return leaves[tree, at - inner]

    odds = np.array([sum(leaf(tree, row) for tree in range(7)) for row in measures])
    assert Forest(columns, thresholds, leaves).chances(measures) == pytest.approx(logistic(odds))


@pytest.mark.skipif(sys.platform != "linux", reason="threads are counted in /proc")
def test_loading_the_extractors_starts_no_threads(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    program = (
        "import os, tokenmizer_lsp.extract.pipeline; print(len(os.listdir('/proc/self/task')))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"
