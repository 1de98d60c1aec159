import pytest

from tokenmizer_lsp.extract.chats.clause_model import WEIGHTS_PATH, Model


def test_the_weights_are_small():
    assert WEIGHTS_PATH.stat().st_size < 1_200_000


def test_training_makes_a_model_that_can_be_loaded(tmp_path):
    pytest.importorskip("sklearn")
    import msgspec

    from tokenmizer_lsp.training.statements import save, train
    from tokenmizer_lsp.training.statements_examples import Framing, own_fillers, own_framings

    few = list({framing.kind: framing for framing in own_framings()}.values())
    trained = train([*few, Framing("done", "Zapped {work}")], own_fillers(), [])
    save(trained, tmp_path / "weights.json")
    model = msgspec.json.decode((tmp_path / "weights.json").read_bytes(), type=Model)
    assert model.read("Zapped the tide table.")[:2] == ("done", "the tide table")
