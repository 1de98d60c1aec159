"""The training command, on a corpus small enough to make up."""

import json

import msgspec
import pytest

from tests.support.transcripts import Claude
from tokenmizer_lsp.extract.decisions.model import WEIGHTS_PATH, Weights, shipped
from tokenmizer_lsp.training.__main__ import main
from tokenmizer_lsp.training.corpus import sentence_id

pytest.importorskip("sklearn")

CHOICES = [("Redis", "sessions"), ("gzip", "backups"), ("UTC", "timestamps"), ("tabs", "recipes")]


@pytest.fixture
def corpus(tmp_path, shop):
    folder, marks = tmp_path / "corpus", []
    for project in ("mill", "forge", "kiln"):
        name = f"{project}-claude-code-1"
        session, decisions = Claude(shop, path=folder / f"{name}.jsonl"), []
        for number, (choice, purpose) in enumerate(CHOICES):
            ordered = f"Use {choice} for the nightly {project} export {purpose}."
            stated = f"I'll use {choice} for the nightly {project} export {purpose}."
            reason = f"The old {purpose} were too slow for the office."
            session.user(ordered).say(f"The folder has nine files. {reason} {stated}")
            session.edit("shop/discount.py", "", choice).say("I'll use the tests to check it.")
            for sentence, role in ((ordered, "states"), (stated, "states"), (reason, "explains")):
                marks.append(f"{name}\t{sentence_id(sentence)}\t{role}\t{number}")
            marks.append(f"{name}\t{sentence_id(stated)}\tclear\t-")
            decisions.append(
                {"statement": ordered, "terms": [choice, purpose], "core": True, "current": True}
            )
        (folder / f"{name}.labels.json").write_text(json.dumps({"decisions": decisions}))
    (folder / "marks.tsv").write_text("\n".join(marks))
    return folder


def train(corpus, *more):
    labels, output = corpus / "marks.tsv", corpus / "weights.json"
    return main([str(corpus), "--labels", str(labels), "--output", str(output), *map(str, more)])


def test_it_learns_and_scores_each_project_left_out(corpus, capsys):
    assert train(corpus, "--folds", corpus / "folds") == 0
    assert "recall            1.00  (12 of 12)" in capsys.readouterr().out
    assert {path.stem for path in (corpus / "folds").iterdir()} == {"mill", "forge", "kiln"}
    text = (corpus / "weights.json").read_text()
    weights = msgspec.json.decode(text, type=Weights)
    assert weights.phrasing.weights["verb choose+"] > weights.phrasing.weights["verb have"]
    assert not [word for word in ("mill", "redis", "gzip", "office") if word in text.lower()]
    # The shipped weights are stale if the features have changed since they were trained.
    for model in ("dialogue", "likeness", "reason"):
        assert getattr(weights, model).weights.keys() <= getattr(shipped(), model).weights.keys()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mill-claude-code-1.labels.json", "{", "mill-claude-code-1.labels.json"),
        ("marks.tsv", "mill-claude-code-1\tabc\tstates\t99", "marks.tsv, line 1"),
        ("marks.tsv", "", "too few labelled sentences"),
    ],
)
def test_a_bad_corpus_is_refused_with_the_cause(corpus, capsys, name, content, message):
    (corpus / name).write_text(content)
    assert train(corpus) == 2
    assert message in capsys.readouterr().err
    assert not (corpus / "weights.json").exists()


def test_the_shipped_weights_are_small():
    assert WEIGHTS_PATH.stat().st_size < 2_000_000
