"""A hook never fails its host, and `doctor` tells what went wrong."""

import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.hooks.hosts import ASSISTANTS, UNHURRIED, Host, health
from tests.support.memory import ask, nodes
from tests.support.processes import python_of
from tests.support.server import PATIENCE_S, PROGRAM, Editor, cli
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.hooks import activity
from tokenmizer_lsp.hooks.protocol import MAX_INPUT_BYTES

DECIDED = "Decided: Integer cents for total_cents"


def start_of(folder):
    return json.dumps({"cwd": str(folder), "hook_event_name": "SessionStart"}).encode()


def hook(data, *arguments, **options):
    command = [*PROGRAM, "hook", *map(str, arguments or ("claude-code", *UNHURRIED))]
    done = subprocess.run(command, input=data, capture_output=True, timeout=PATIENCE_S, **options)
    assert done.returncode == 0 and b"Traceback" not in done.stderr
    return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"] if done.stdout else ""


def last_fault(assistant="claude-code"):
    return activity.latest(assistant, "hook")["fault"]


BAD_INPUT = {
    "empty": (b"", "not JSON"),
    "cut short": (b'{"cwd": "/', "not JSON"),
    "binary": (b"\x00\xff\xfe\x80" * 50, "not JSON"),
    "a list": (b"[1]", "not a JSON object"),
    "deep": (b"[" * 100_000, "not JSON"),
    "no event": (b'{"hook_event_name": 7}', "names no event"),
    "no folder": (b'{"hook_event_name": "SessionStart", "cwd": "/no/\\u0000"}', "is not a folder"),
    "huge": (b" " * (MAX_INPUT_BYTES + 1), "over the limit"),
}


@pytest.mark.parametrize("kind", BAD_INPUT)
def test_bad_input_gets_no_reply_and_is_noted(kind):
    data, cause = BAD_INPUT[kind]
    assistant = ASSISTANTS[list(BAD_INPUT).index(kind) % len(ASSISTANTS)]
    assert not hook(data, assistant, *UNHURRIED)
    assert cause in last_fault(assistant)


@pytest.mark.parametrize("arguments", ["vim", "codex --deadline", "codex --deadline nan"])
def test_wrong_arguments_do_not_stop_the_host(shop, arguments):
    done = cli(shop, "hook", *arguments.split())
    assert (done.returncode, done.stdout, "wrong arguments" in done.stderr) == (0, "", True)


def test_input_as_windows_shells_send_it_and_unknown_events_are_no_fault(shop, earlier):
    assert DECIDED in hook(b"\xef\xbb\xbf" + start_of(shop) + b"\r\n")
    assert not hook(b'{"hook_event_name": "SomethingNew", "cwd": 5}')
    assert last_fault() == ""


def test_cursor_names_the_project_by_its_workspace_roots(shop, earlier, tmp_path):
    given = {"hook_event_name": "sessionStart", "workspace_roots": [str(shop)]}
    assert DECIDED in hook(json.dumps(given).encode(), cwd=tmp_path)
    assert not hook(json.dumps(given | {"workspace_roots": []}).encode(), cwd=shop)


@pytest.mark.parametrize("sent", [True, False])
def test_a_pipe_that_stays_open_does_not_hold_the_hook(shop, earlier, sent):
    command = [*PROGRAM, "hook", "claude-code", *map(str, UNHURRIED if sent else ())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(start_of(shop) if sent else b"")
        process.stdin.flush()
        assert process.wait(PATIENCE_S) == 0
        assert (DECIDED.encode() in process.stdout.read()) == sent
    assert last_fault() == ("" if sent else "its input did not arrive in time")


def test_a_locked_store_serves_what_it_holds(shop, earlier):
    host = Host("claude-code", shop)
    ask(shop, "ingest")
    earlier.user("Now write the changelog")
    with closing(sqlite3.connect(Memory(shop).store.path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        context = host.start()
    assert DECIDED in context and "changelog" not in context
    assert host.fire("Stop") == {}
    (problem,) = health(shop, "claude-code")["problems"]
    assert "database is locked" in problem

    assert "changelog" in host.start()
    found = health(shop, "claude-code")
    assert found["problems"] == [] and "locked" in found["lastFault"]["fault"]


def test_a_store_that_cannot_be_written_does_not_fail_the_host(shop, earlier, monkeypatch):
    resource = pytest.importorskip("resource")

    # Under the limit, Python would leave cut-off bytecode in the installation.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    ask(shop, "ingest")
    earlier.user("Now write the changelog")
    # Unlike a file's mode, this limit holds for root too. It leaves room for the hook's notes.
    hook(start_of(shop), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert "memory.db" in last_fault()
    assert "changelog" in hook(start_of(shop))


def test_a_data_folder_that_cannot_be_made_does_not_fail_the_host(shop, earlier, tmp_path):
    (tmp_path / "a file").touch()
    assert not hook(start_of(shop), env=os.environ | {"TOKENMIZER_LSP_HOME": f"{tmp_path}/a file"})


def test_a_missing_or_damaged_store_is_made_again(shop, earlier):
    path = Memory(shop).store.path
    for damage in (lambda: None, lambda: path.write_bytes(b"\xa5" * 9000), path.unlink):
        damage()
        assert DECIDED in hook(start_of(shop))


def test_a_store_from_a_newer_version_is_a_fault(shop, earlier):
    ask(shop, "ingest")
    with closing(sqlite3.connect(Memory(shop).store.path)) as db:
        db.execute("PRAGMA user_version = 99")
    assert not hook(start_of(shop))
    assert "format 99" in last_fault()


def test_a_server_that_hangs_or_was_killed_is_done_without(shop, earlier):
    assert DECIDED in hook(start_of(shop))
    with Editor(shop) as editor:
        editor.command("ingest")
        python_of(editor.process.pid).suspend()
        try:
            assert DECIDED in hook(start_of(shop), "claude-code", "--deadline", 5)
        finally:
            editor.process.kill()
            editor.process.wait()
    assert last_fault() == ""
    assert DECIDED in hook(start_of(shop)) and last_fault() == ""


@pytest.mark.skipif(sys.platform == "win32", reason="no file is a named pipe there")
def test_an_older_source_that_never_ends_does_not_cost_the_newest_work(shop, earlier):
    (shop / "docs/adr").mkdir(parents=True)
    # Opening a named pipe waits for a writer, as a stalled network drive might.
    os.mkfifo(pipe := shop / "docs/adr/0001-stalled.md")
    os.utime(pipe, (0, 0))
    assert DECIDED in hook(start_of(shop), "claude-code", "--deadline", 10)


def test_with_no_time_to_open_the_memory_a_hook_gives_the_saved_block_or_a_pointer(shop, earlier):
    # In place of a slow machine, a module that the memory needs takes for ever to load.
    (shop / "slow").mkdir()
    (shop / "slow/msgspec.py").write_text("import time\ntime.sleep(600)\n")

    def slowly():
        slow = os.environ | {"PYTHONPATH": str(shop / "slow")}
        return hook(start_of(shop), "claude-code", "--deadline", 3, env=slow)

    assert "resume_session" in slowly() and last_fault() == "it ran out of time"
    context = hook(start_of(shop))
    assert DECIDED in context and slowly() == context
    (decision,) = nodes(shop, "decision")
    ask(shop, "remember", text="Decimal for money", replaces=decision["id"])
    assert DECIDED not in slowly()
    (shop / ".tokenmizer.toml").write_text("enabled = false\n")
    assert slowly() == ""


def test_eight_hooks_at_once_lose_and_double_nothing(shop, earlier, tmp_path, monkeypatch):
    with ThreadPoolExecutor(8) as pool:
        contexts = list(pool.map(hook, [start_of(shop)] * 8))
    assert any(DECIDED in context for context in contexts)
    together = nodes(shop)
    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path / "alone"))
    assert nodes(shop) == together


def test_doctor_tells_installed_from_has_run(shop, earlier):
    assert "`tokenmizer-lsp install codex` sets it up" in cli(shop, "doctor").stdout
    host = Host("codex", shop)
    host.trusted = False
    assert host.start() == ""
    told = cli(shop, "doctor").stdout
    assert "hooks: installed, but has never run" in told and "approve" in told

    host.trusted = True
    assert DECIDED in host.start()
    told = cli(shop, "doctor").stdout
    assert "hooks: installed, last ran 20" in told and "approve" not in told
    assert "MCP: installed, but has never run" in told
