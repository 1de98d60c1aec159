"""A store that is damaged, full, read-only or from the future, and backups."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.memory import ask, nodes
from tests.support.server import PROGRAM, Editor, ServerError, cli, eventually
from tests.support.transcripts import Claude
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.extract import pipeline
from tokenmizer_lsp.ingest import digest

PAGE = 4096


def corrected(shop):
    pinned, forgotten, *_ = nodes(shop, "decision")
    ask(shop, "pin", id=pinned["id"])
    ask(shop, "forget", id=forgotten["id"])
    ask(shop, "remember", text="Prices are integer cents")
    return ask(shop, "export")


def root_page(path, table):
    with closing(sqlite3.connect(path)) as db:
        (root,) = db.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)
        ).fetchone()
    return root


def overwrite(path, page):
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xa5" * PAGE)


DAMAGE = {
    "truncated": lambda path: os.truncate(path, path.stat().st_size // 2),
    "emptied": lambda path: os.truncate(path, 0),
    "no header": lambda path: overwrite(path, 1),
    "no nodes": lambda path: overwrite(path, root_page(path, "nodes")),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_store_is_rebuilt_with_its_corrections(shop, history, kind):
    expected = corrected(shop)
    DAMAGE[kind](Memory(shop).store.path)
    assert ask(shop, "export") == expected
    assert any("set aside" in one for one in ask(shop, "status")["problems"]) == (kind != "emptied")


def test_what_is_readable_is_recovered_when_the_transcripts_are_gone(shop, history):
    expected, path = corrected(shop), Memory(shop).store.path
    for session in history:
        session.path.unlink()
    DAMAGE["no nodes"](path)
    assert ask(shop, "export") == expected

    events = ask(shop, "status")["events"]
    with closing(sqlite3.connect(path)) as db:
        (middle,) = db.execute("SELECT payload FROM events WHERE n = ?", (events // 2,)).fetchone()
    overwrite(path, path.read_bytes().index(middle) // PAGE + 1)
    ask(shop, "ingest", rebuild=True)
    assert events * 0.7 < ask(shop, "status")["events"] < events


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted there")
def test_a_running_server_carries_on_when_its_store_is_deleted(shop, history):
    with Editor(shop) as editor:
        editor.command("ingest")
        expected = editor.command("export")
        for path in Memory(shop).folder.glob("memory.db*"):
            path.unlink()
        editor.command("ingest")
        eventually(lambda: editor.command("export") == expected)


def test_a_store_from_a_newer_version_is_refused_and_left_alone(shop, history):
    ask(shop, "ingest")
    path = Memory(shop).store.path
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    done = cli(shop, "resume")
    assert (done.returncode, f"{path} has format 99" in done.stderr) == (3, True)
    with Editor(shop) as editor:
        assert "Upgrade" in eventually(lambda: editor.sent("window/showMessage"))[0]["message"]
        assert editor.hover(shop / "shop/discount.py") == ""
        with pytest.raises(ServerError, match="format 99"):
            editor.command("resume")
    assert path.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_disk_is_reported_and_loses_nothing(shop, history, tmp_path, monkeypatch):
    import resource

    expected = ask(shop, "export")
    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path / "small disk"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    done = subprocess.run(
        [*PROGRAM, "ingest"], cwd=shop, capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
    )  # fmt: skip
    assert (done.returncode, "memory.db" in done.stderr, "Traceback" in done.stderr) == (
        3,
        True,
        False,
    )
    assert ask(shop, "export") == expected


def test_a_read_only_store_still_answers(shop, history):
    expected = ask(shop, "resume")["text"]
    history[-1].user("Now write the changelog")
    memory = Memory(shop)
    memory.store.db.execute("PRAGMA query_only = ON")
    answer = dispatch.run(memory, "resume", catch_up=True)
    assert (answer["text"], "readonly" in answer["warning"]) == (expected, True)
    with pytest.raises(UserError, match=r"memory\.db: attempt to write a readonly database"):
        dispatch.run(memory, "remember", {"text": "Prices are integer cents"})
    assert "changelog" in ask(shop, "resume")["text"]


def test_a_record_that_trips_the_code_costs_only_itself(shop, monkeypatch):
    def tripping(real, word):
        def function(given, *more):
            if word in repr(given):
                raise ZeroDivisionError
            return real(given, *more)

        return function

    monkeypatch.setattr(digest, "mask", tripping(digest.mask, "semver"))
    monkeypatch.setattr(pipeline, "Conversation", tripping(pipeline.Conversation, "UTC"))
    session = Claude(shop).user("Decision: semver for releases, because users expect it.")
    Claude(shop, days=1).user("Decision: UTC for timestamps, because the offices differ.")
    session.user("Decision: gzip for backups, because it is everywhere.").write("a.py", "x = 1\n")
    assert [node["label"].lower() for node in nodes(shop, "decision")] == ["gzip for backups"]
    assert ask(shop, "status")["skipped"] == {"malformed": 1}


def test_a_backup_restores_the_memory_without_its_transcripts(shop, history, tmp_path, monkeypatch):
    expected, backup = corrected(shop), str(tmp_path / "my backup é.db")
    checkpoint = ask(shop, "checkpoint")
    ask(shop, "backup", path=backup)
    with pytest.raises(UserError, match="replaces nothing"):
        ask(shop, "backup", path=backup)
    for session in history:
        session.path.unlink()
    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path / "new machine"))
    assert ask(shop, "restore", path=backup)["events"] > 100
    assert ask(shop, "export") == expected
    assert ask(shop, "checkpoints", id=checkpoint["id"]) == checkpoint

    ask(shop, "forget", all=True)
    assert ask(shop, "restore", path=backup)["events"] == 0
    assert ask(shop, "checkpoints")["checkpoints"] == []
    with pytest.raises(UserError, match=r"discount\.py: this is not a readable backup"):
        ask(shop, "restore", path="shop/discount.py")
