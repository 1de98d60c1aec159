"""Training the reader, and the weights that ship."""

import numpy as np
import pytest

from tokenmizer_lsp.prose.weights import WEIGHTS_PATH, Weights


@pytest.fixture
def fitting():
    pytest.importorskip("lightgbm")
    return pytest.importorskip("tokenmizer_lsp.training.fitting")


def test_a_feature_needs_three_owners(fitting):
    owners = ["ann", "ann", "ann", "bo", "cy", ""]
    texts = [{"all", "hers"}] * 3 + [{"all", "two"}, {"all", "two"}, {"two", "made-up"}]
    assert list(fitting.vocabulary(owners, texts)) == ["all"]


def test_saved_models_give_the_answers_that_they_learned(fitting, tmp_path):
    measures = np.random.default_rng(0).random((2000, 3), np.float32)
    targets = (measures[:, 0] > 0.5) & (measures[:, 2] < 0.6)
    texts = [{"good"}, {"bad"}] * 30
    regression = fitting.regression(list("abc") * 20, texts, np.array([[1], [0]] * 30), 5)
    forest = fitting.forest(measures, targets, 40, 3)
    Weights({"words": regression}, {"trees": forest}).save(tmp_path / "weights.npz")
    loaded = Weights.load(tmp_path / "weights.npz")
    assert ((loaded.forests["trees"].chances(measures) > 0.5) == targets).mean() > 0.98
    words = loaded.regressions["words"]
    good, bad = words.odds([words.known({"good", "unseen"}), words.known({"bad"})])[:, 0]
    assert good > 1 and bad < -1


def test_the_shipped_weights_are_small_and_have_every_stage(fitting):
    assert WEIGHTS_PATH.stat().st_size < 5_000_000
    stages = pytest.importorskip("tokenmizer_lsp.training.stages").STAGES
    assert Weights.load(WEIGHTS_PATH).forests.keys() == stages.keys()
