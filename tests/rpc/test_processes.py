"""No process outlives its editor, and nothing listens on the network."""

import json
import os
import stat
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.support.processes import children_of, python_of, running
from tests.support.server import PATIENCE_S, PROGRAM, Editor, ServerError, cli, eventually
from tests.support.transcripts import Claude, git, make_repository
from tokenmizer_lsp.rpc import channel, client
from tokenmizer_lsp.rpc.client import socket_path
from tokenmizer_lsp.rpc.listener import Listener


def family(editor):
    pid = editor.process.pid
    if psutil.WINDOWS:
        # Wine never starts or ends a process whose launcher is killed while creating it.
        descendants = psutil.Process(pid).children
        eventually(lambda: sum(one.num_threads() > 1 for one in descendants(recursive=True)) > 1)
    return [pid, *eventually(lambda: children_of(pid, "ingest.worker"))]


@pytest.mark.parametrize("importing", [False, True])
@pytest.mark.parametrize("ending", ["stdin closed", "server killed", "editor killed", "exit"])
def test_the_server_and_its_worker_end_with_the_editor(shop, ending, importing):
    session = Claude(shop)
    for number in range(1500 if importing else 1):
        session.user(f"Rename helper {number} so that it reads well.").say("I renamed the helper.")
    parent = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    editor = Editor(shop, processId=parent.pid)
    try:
        started = family(editor)
        if ending == "stdin closed":
            editor.process.stdin.close()
        elif ending == "server killed":
            editor.process.kill()
        elif ending == "editor killed":
            parent.kill()
            parent.wait()
        else:
            editor.__exit__()
            assert editor.process.returncode == 0
        eventually(lambda: not running(started))
    finally:
        for process in (parent, editor.process):
            process.kill()
            process.wait()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_network_socket_is_open(shop):
    with Editor(shop) as editor:
        editor.command("ingest")
        editor.command("resume")
        held = {os.readlink(fd) for p in family(editor) for fd in Path(f"/proc/{p}/fd").iterdir()}
        sockets = {name[8:-1] for name in held if name.startswith("socket:")}
        local = {line.split()[6] for line in Path("/proc/net/unix").read_text().splitlines()}
        assert sockets
        assert sockets <= local


def test_the_cli_uses_the_editors_server_and_a_second_editor_takes_the_socket_over(shop):
    def served():
        return json.loads(cli(shop, "status", "--json").stdout)["watching"]

    assert served() is None
    with Editor(shop) as first:
        first.command("ingest")
        second = Editor(shop)
        assert served() == "events"
    with second:
        eventually(served)
    assert served() is None


def test_the_daemon_answers_json_rpc_to_its_owner_and_exits_when_idle(shop):
    Claude(shop).user("Decision: gzip for backups, because it is everywhere.")
    daemon = subprocess.Popen([*PROGRAM, "serve", "--socket", "--idle", "3"], cwd=shop)
    try:
        path = socket_path(str(shop))
        eventually(lambda: client.is_served(str(shop)))
        with closing(channel.connect(path, PATIENCE_S)) as connection:

            def send(line):
                connection.send(line.encode() + b"\n")
                return json.loads(connection.receive(PATIENCE_S))

            assert sys.platform == "win32" or stat.S_IMODE(os.stat(path).st_mode) == 0o600
            assert send("{oops")["error"]["code"] == -32700
            assert send("[" * 100_000)["error"]["code"] == -32700
            assert send('{"id": 1, "method": "nothing"}')["error"]["code"] == -32601
            assert send('{"id": 2, "method": "pin"}')["error"]["code"] == -32602
            assert send('{"id": 3, "method": "tokenmizer.ingest"}')["id"] == 3
            assert send('{"id": 4, "method": "summary"}')["result"]["decisions"] == 1
        assert daemon.wait(60) == 0
        assert not os.path.exists(path)
    finally:
        daemon.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="counts file descriptors")
def test_a_call_on_the_socket_leaves_nothing_open(shop):
    Claude(shop).user("Add discount codes")
    with Editor(shop) as editor:
        editor.command("ingest")
        process = psutil.Process(editor.process.pid)
        eventually(lambda: editor.command("status")["socket"])
        before = process.num_fds()
        for _ in range(40):
            assert "discount" in client.call(str(shop), "resume", {})["text"]
        # The threads that answer the editor each open the store once, whenever they first run.
        eventually(lambda: process.num_fds() < before + 20)


def workers(*editors):
    return [pid for one in editors for pid in children_of(one.process.pid, "ingest.worker")]


def decisions_shown(editor):
    return editor.command("summary")["decisions"]


def test_windows_on_one_checkout_share_an_importer_and_one_takes_over(shop):
    session = Claude(shop).user("Decision: gzip for backups, because it is everywhere.")
    first = Editor(shop)
    with first:
        eventually(lambda: decisions_shown(first) == 1)
        second = Editor(shop)
        assert second.command("ingest")["events"] == 0
        assert len(workers(first, second)) == 1
        told = len(second.sent("tokenmizer/didChangeMemory"))
        session.user("Decision: UTC for timestamps, because the offices differ.")
        eventually(lambda: len(second.sent("tokenmizer/didChangeMemory")) > told)
    with second:
        session.user("Decision: tabs in makefiles, because make needs them.")
        eventually(lambda: decisions_shown(second) == 3)


def test_a_suspended_server_holds_up_neither_the_shell_nor_another_window(shop):
    session = Claude(shop).user("Add discount codes")
    with Editor(shop) as first:
        first.command("ingest")
        stopped = [python_of(pid) for pid in family(first)]
        with Editor(shop) as second:
            try:
                for process in stopped:
                    process.suspend()
                assert cli(shop, "remember", "Prices are integer cents").returncode == 0
                session.user("Decision: gzip for backups, because it is everywhere.")
                eventually(lambda: decisions_shown(second) == 2)
            finally:
                for process in stopped:
                    process.resume()
            eventually(lambda: not workers(second))
            assert decisions_shown(first) == 2


def test_a_request_after_shutdown_is_refused(shop):
    editor = Editor(shop)
    editor.request("shutdown")
    with pytest.raises(ServerError, match="-32600"):
        editor.command("status")
    editor.notify("exit")
    assert editor.process.wait(60) == 0


@pytest.mark.parametrize("same", [True, False])
def test_a_folder_that_is_made_anew_under_a_server(shop, tmp_path, same):
    Claude(shop).user("Decision: gzip for backups, because it is everywhere.")
    git(shop, "clone", "-q", shop, tmp_path / "origin")
    with Editor(shop) as editor:
        editor.command("ingest")
        shop.rename(tmp_path / "deleted")
        source = tmp_path / "origin" if same else make_repository(tmp_path / "blog")
        git(tmp_path, "clone", "-q", source, shop)
        (shop / "docs/adr").mkdir(parents=True)

        def titles():
            record = "# Use tabs in makefiles\n\nStatus: accepted\n\n## Decision\n\nUse tabs.\n"
            (shop / "docs/adr/0001-tabs.md").write_text(record)
            found = editor.command("search", types=["decision"])["nodes"]
            time.sleep(0.3)
            return sorted("gzip" in node["label"].lower() for node in found)

        eventually(lambda: titles() == [False, True][: 1 + same])


def test_the_pipe_of_windows_answers_only_those_who_have_its_key(shop, monkeypatch):
    monkeypatch.setattr(channel, "_USES_PIPES", True)
    listener = Listener(str(shop), lambda name, argument: {"text": name}, lambda: None)
    with closing(listener):
        assert listener.listen()
        assert client.call(str(shop), "resume", {}) == {"text": "resume"}
        key_file = Path(socket_path(str(shop)))
        key_file.write_bytes(key_file.read_bytes() + b"0")
        with pytest.raises(client.NoServer):
            client.call(str(shop), "resume", {})
