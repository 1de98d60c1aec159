"""Corrections made in the first release hold, whatever reads the history today."""

import json
import shutil

import pytest

from tests.compatibility.corrected_history import SECRET, write_sessions
from tests.compatibility.story import STORES
from tests.support.extractors import READERS, use_reader
from tests.support.memory import ask, everything_stored, nodes
from tokenmizer_lsp.commands.memory import Memory

KEPT = STORES / "corrected-1"
IDS = json.loads((KEPT / "ids.json").read_text(encoding="utf-8"))


def quoting(shop, word):
    """The status of each node whose evidence has this word, and whether it is pinned."""
    found = (n for n in nodes(shop, "decision", "task") if word in repr(n["evidence"]))
    return [(node["status"], node["pinned"]) for node in found]


@pytest.mark.parametrize("reader", READERS)
def test_a_store_without_its_transcripts_keeps_every_correction(shop, monkeypatch, reader):
    use_reader(monkeypatch, reader)
    shutil.copytree(KEPT / "data", Memory(shop).folder)
    for rebuild in (False, True):
        ask(shop, "ingest", rebuild=rebuild)
        by_id = {node["id"]: node for node in nodes(shop)}
        assert quoting(shop, "argon2") == [("active", True)]
        assert quoting(shop, "Redis") == quoting(shop, "TOML") == [("superseded", False)]
        assert quoting(shop, "YAML") == [("active", False)]
        assert by_id[IDS["Reject expired"]]["status"] == "completed"
        assert by_id[IDS["cookies"]]["replaces"] == [IDS["Redis"]]
        assert ("active", False) not in quoting(shop, "gzip")
        assert quoting(shop, "Quillfeather") == []
        notes = (node for node in by_id.values() if node["label"] == "Do not cache this")
        assert {(note["line"], note["rationale"], note["status"]) for note in notes} == {
            (0, "the rates change", "active"),
            (4, "codes expire", "active"),
        }
    for old_id in IDS.values():
        assert ask(shop, "turn", id=old_id)["text"]
        assert ask(shop, "pin", id=old_id)["node"]["pinned"]


@pytest.mark.parametrize("way", ["backup", "corrections alone"])
def test_corrections_with_no_old_graph_are_matched_to_their_quotations(shop, monkeypatch, way):
    use_reader(monkeypatch, "other words")
    if way == "backup":
        ask(shop, "restore", path=shutil.copy(KEPT / "backup", shop.parent))
        assert quoting(shop, "gzip") == [("superseded", False)]
    else:
        write_sessions(shop)
        Memory(shop).folder.mkdir(parents=True)
        shutil.copy(KEPT / "data/corrections.jsonl", Memory(shop).folder)
    assert quoting(shop, "argon2") == [("active", True)]
    assert quoting(shop, "Redis") == [("superseded", False)]
    assert quoting(shop, "Reject expired") == [("completed", False)]
    assert quoting(shop, "Quillfeather") == []


def test_a_conversion_that_was_interrupted_is_done_again(shop):
    folder = shutil.copytree(KEPT / "data", Memory(shop).folder)
    graph = ask(shop, "export")
    shutil.copy(KEPT / "data/memory.db", folder)
    assert ask(shop, "export") == graph


def test_a_released_backup_is_masked_as_it_is_restored(shop, monkeypatch):
    use_reader(monkeypatch, "other words")
    ask(shop, "restore", path=shutil.copy(KEPT / "backup", shop.parent))
    assert SECRET.lower() not in everything_stored()


def test_what_the_release_stored_is_masked_again(shop):
    folder = shutil.copytree(KEPT / "data", Memory(shop).folder)
    (folder / "originals").mkdir()
    (folder / "originals/0123456789").write_text(f"signed in with {SECRET}\n")
    assert everything_stored().count(SECRET.lower()) > 3
    (checkpoint,) = ask(shop, "checkpoints")["checkpoints"]
    assert SECRET.lower() not in everything_stored()
    assert "[masked]" in ask(shop, "checkpoints", id=checkpoint["id"])["text"]
    assert ask(shop, "original", id="0123456789")["text"] == "signed in with [masked]\n"


def test_a_line_that_cannot_be_read_is_kept_and_reported(shop):
    folder = shutil.copytree(STORES / "format-1/data", Memory(shop).folder)
    with (folder / "corrections.jsonl").open("a") as file:
        file.write('{"is":"Note","id":"cut short')
    assert [one for one in ask(shop, "status")["problems"] if "was skipped" in one]
    assert "cut short" in (folder / "corrections.jsonl").read_text()
