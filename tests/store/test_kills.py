"""Processes killed at random moments, and many at once. TOKENMIZER_TEST_KILLS sets how many."""

import json
import multiprocessing
import os
import random
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.support.memory import ask, nodes
from tests.support.server import PROGRAM, Editor
from tests.support.transcripts import Claude
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.commands.memory import Memory

KILLS = int(os.environ.get("TOKENMIZER_TEST_KILLS", "12"))


def import_and_correct(shop, pinned, forgotten):
    """What a user would simply do again after a crash."""
    ask(shop, "ingest")
    ask(shop, "pin", id=pinned)
    with suppress(BadArgument):
        ask(shop, "forget", id=forgotten)
    ask(shop, "ingest", rebuild=True)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_kills_during_import_and_correction_change_nothing(shop, history, tmp_path, monkeypatch):
    def start(name):
        monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path / name))
        work = (shop, pinned, forgotten)
        process = multiprocessing.get_context("fork").Process(target=import_and_correct, args=work)
        process.start()
        return process

    ids = {node["label"].lower(): node["id"] for node in nodes(shop, "decision")}
    pinned, forgotten = ids["gzip for backups"], ids["utc for timestamps"]
    began = time.monotonic()
    start("undisturbed").join()
    takes_s = time.monotonic() - began
    expected = ask(shop, "export")
    marks = {node["id"]: node["pinned"] for node in expected["nodes"]}
    assert (marks[pinned], forgotten in marks) == (True, False)

    chance, killed, attempt = random.Random(1), 0, 0
    while killed < KILLS:
        attempt += 1
        for _ in range(3):
            process = start(f"killed {attempt}")
            process.join(chance.uniform(0, takes_s))
            process.kill()
            process.join()
            assert process.exitcode in (0, -9)
            killed += process.exitcode == -9
        import_and_correct(shop, pinned, forgotten)
        assert ask(shop, "export") == expected
        assert Memory(shop).store.value("PRAGMA integrity_check") == "ok"


def test_two_servers_and_eight_hooks_write_at_once(shop, history, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path / "alone"))
    late = Claude(shop, days=9, path=tmp_path / "late.jsonl")
    late.user("Decision: tabs in makefiles, because make needs them.")
    ask(shop, "ingest", paths=[str(late.path)])
    expected = nodes(shop)

    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path / "crowded"))
    event = {"cwd": str(shop), "hook_event_name": "PreCompact", "session_id": history[0].session}
    (tmp_path / "event.json").write_text(json.dumps(event))
    notes = [f"Office {word} closes early" for word in ("Lyon", "Porto", "Graz", "Turku")]
    calls = [["hook", "claude-code"]] * 8 + [["remember", note] for note in notes]
    processes = []
    for arguments in calls:
        with (tmp_path / "event.json").open() as stdin:
            processes.append(
                subprocess.Popen(
                    [*PROGRAM, *arguments], cwd=shop, stdin=stdin, stdout=subprocess.DEVNULL
                )
            )
    with Editor(shop) as one, Editor(shop) as other:
        for editor in (one, other):
            editor.command("ingest", paths=[str(late.path)])
        assert [process.wait(120) for process in processes] == [0] * len(calls)
    found = nodes(shop)
    by_user = [node for node in found if node["evidence"][0]["assistant"] == "note"]
    assert sorted(e["quote"] for node in by_user for e in node["evidence"]) == sorted(notes)
    assert [node for node in found if node not in by_user] == expected
