"""The shell plugins, typed into real interactive shells."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.editors.shop_story import ESCAPES
from tests.support.memory import ask, nodes, statuses
from tests.support.programs import require, require_module
from tests.support.server import PATIENCE_S, PROGRAM, cli, eventually
from tests.support.transcripts import Claude, key_error
from tokenmizer_lsp.rpc.client import socket_path

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets")

INIT = f"{shlex.join(PROGRAM)} shell-init"
SHELLS = {
    "bash": (
        ["--norc", "--noprofile"],
        f"""HISTCONTROL=ignoreboth; eval "$({INIT} bash)"; PS1='[$(tokenmizer_prompt)$?]> '""",
    ),
    "zsh": (
        ["-f"],
        f"""autoload -Uz compinit; compinit -u; eval "$({INIT} zsh)"; setopt prompt_subst; """
        """PROMPT='[$(tokenmizer_prompt)%?]> '""",
    ),
    "fish": (
        ["--no-config", "-i"],
        f"{INIT} fish | source; function fish_prompt; set s $status; "
        "printf '[%s%s]> ' \"$(tokenmizer_prompt)\" $s; end",
    ),
}


@pytest.fixture
def failing(shop):
    session = Claude(shop).user("Add discount codes").run("python3 check.py", key_error(shop), 1)
    session.say("Decision: integer cents for prices, because floats drift.")
    ask(shop, "ingest")


@pytest.fixture
def daemon(shop, failing):
    """Started here, so that the plugin does not start one that the test could not end."""
    process = subprocess.Popen([*PROGRAM, "serve", "--socket"], cwd=shop)
    eventually(lambda: os.path.exists(socket_path(str(shop))))
    yield process
    process.send_signal(signal.SIGCONT)
    process.terminate()
    process.wait()


@pytest.mark.parametrize("name", SHELLS)
def test_the_plugin_in_a_real_shell(shop, daemon, name):
    flags, setup = SHELLS[name]
    (shop / "check.py").write_text("raise SystemExit(7)\n")
    environment = os.environ | {"TERM": "dumb" if name == "bash" else "vt100"}
    environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + environment["PATH"]
    shell = require_module("pexpect").spawn(
        require(name), flags, cwd=shop, env=environment, encoding="utf-8",
        timeout=PATIENCE_S, dimensions=(40, 400),
    )  # fmt: skip

    def type_in(line, status=0):
        """The prompt's segment after a line."""
        shell.sendline(line)
        shell.expect(r"\n")
        shell.expect(rf"\[([^\[\]]*){status}\]> ")
        return shell.match[1]

    def idle():
        lines = (" ".join(one.info["cmdline"] or []) for one in psutil.process_iter(["cmdline"]))
        return not any(f"shell-event {shell.pid} " in line for line in lines)

    with shell:
        type_in(setup)
        eventually(lambda: idle() and "✗1" in type_in("true"))

        # The prompt is back while its job still waits for a server that hangs.
        daemon.send_signal(signal.SIGSTOP)
        assert "✗1" in type_in("true")
        eventually(lambda: not idle())
        daemon.send_signal(signal.SIGCONT)

        shell.send("tkm resu\t")
        shell.send("--lev\t")
        shell.send("crit\t")
        shell.sendline("")
        shell.expect(r"KeyError.*\]> ")

        (error,), (session,) = nodes(shop, "error"), ask(shop, "sessions")["sessions"]
        for start, whole in (("turn", error["id"]), ("resume --session", session["id"])):
            shell.send(f"tkm {start} {whole[:5]}\t")
            shell.expect(whole[5:])
            shell.sendline("")
            shell.expect(r"Add discount codes.*\]> ")

        type_in("python3 check.py", status=7)
        # In bash these two are kept out of the history, which leaves the check on top of it.
        type_in(" true")
        type_in(" cat check.py")
        type_in("python3 check.py | cat")
        type_in("not python3 check.py" if name == "fish" else "! python3 check.py")
        type_in("python3 check.py", status=7)
        eventually(idle)
        assert list(statuses(shop, "error").values()) == ["open"]

        (shop / "check.py").write_text("print('ok')\n")
        type_in("python3 check.py")
        eventually(lambda: idle() and "✗" not in type_in("true"))
        assert list(statuses(shop, "error").values()) == ["resolved"]
        shell.sendline("exit")
        # A job that outlived the server would start another.
        eventually(idle)


def test_the_plugin_in_powershell(shop, daemon):
    program = shutil.which("pwsh") or pytest.skip("PowerShell is not installed")
    (error,) = nodes(shop, "error")

    def run(script):
        start = f"{INIT} powershell | Out-String | Invoke-Expression"
        command = [program, "-NoProfile", "-NonInteractive", "-Command", f"& {start}; {script}"]
        quiet = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        done = subprocess.run(command, cwd=shop, env=quiet, capture_output=True, encoding="utf-8")
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    lines = "'tkm resu', 'tkm resume --level c', 'tkm resolve '"
    offered = "(TabExpansion2 $_ $_.Length).CompletionMatches.CompletionText"
    assert run(f"{lines} | % {{ {offered} }}") == ["resume", "critical", error["id"]]
    wait = "foreach ($n in 1..600) { if (tokenmizer_prompt) { break }; Start-Sleep -m 100 }"
    shown = run(f"$null = prompt; {wait}; tokenmizer_prompt")
    assert shown == ["✗1"]
    ran = "CommandLine='python3 check.py'; ExecutionStatus='Completed'"
    times = "StartExecutionTime=Get-Date; EndExecutionTime=Get-Date"
    run(f"[pscustomobject]@{{{ran}; {times}}} | Add-History; $null = prompt")
    eventually(lambda: list(statuses(shop, "error").values()) == ["resolved"])


def test_only_ids_that_suit_the_command_are_offered(shop, failing, tmp_path):
    def offered(*words, folder=shop):
        lines = cli(folder, "shell-complete", *words).stdout.splitlines()
        return dict(line.split("\t") for line in lines)

    (error,), (decision,) = nodes(shop, "error"), nodes(shop, "decision")
    assert offered("remember", "x", "--replaces", "") == {
        decision["id"]: f"decision: {decision['label']}"
    }
    assert error["id"] in offered("resolve", "--workspace", shop, "", folder=tmp_path)
    assert decision["id"] not in offered("resolve", "")
    assert offered("share", decision["id"], "") == offered("why", "") == {}
    assert offered("forget", "", folder=tmp_path) == {}


def end_servers_of(shop):
    """Those that a prompt started for this test's own folder. Returns how many there were."""
    processes = psutil.process_iter(["cmdline"])
    wanted = ["--socket", "--workspace", str(shop)]
    servers = [one for one in processes if (one.info["cmdline"] or [])[-3:] == wanted]
    for server in servers:
        with suppress(psutil.NoSuchProcess):
            server.terminate()
    return len(servers)


def test_a_prompt_in_a_folder_with_no_memory_starts_and_stores_nothing(shop, home):
    done = cli(shop, "shell-event", "1", str(shop), str(shop), stdin="python3 check.py")
    assert (end_servers_of(shop), done.returncode, list(home.iterdir())) == (0, 0, [])


def test_a_prompt_with_no_server_closes_the_error_and_starts_one(shop, failing):
    try:
        cli(shop, "shell-event", "1", str(shop), str(shop), stdin="python3 check.py")
        eventually(lambda: os.path.exists(socket_path(str(shop))))
        assert list(statuses(shop, "error").values()) == ["resolved"]
    finally:
        started = end_servers_of(shop)
    assert started


@pytest.mark.parametrize(
    ("command", "closes"),
    [
        ("python3 check.py", True),
        ("echo private words && python3 check.py", True),
        ("python3 other_check.py", False),
        ("python3 check.py || true", False),
        ("python3 check.py | tail", False),
        ("python3 check.py &", False),
        ("! python3 check.py", False),
        ("pytest tests/test_private.py", False),
        ("echo python3 check.py", False),
    ],
)
def test_only_a_check_that_closes_an_error_is_stored(shop, failing, command, closes):
    events, types = ask(shop, "status")["events"], [node["type"] for node in nodes(shop)]
    assert len(ask(shop, "passed", command=command, cwd=str(shop))["changed"]) == closes
    assert list(statuses(shop, "error").values()) == ["resolved" if closes else "open"]
    assert ask(shop, "status")["events"] == events + closes
    assert sorted(node["type"] for node in nodes(shop)) == sorted(types)
    assert "private" not in repr(ask(shop, "export"))


def test_remembered_text_reaches_the_terminal_without_its_escapes(shop):
    Claude(shop, days=-1, branch=ESCAPES).user("Look at the cart")
    session = Claude(shop).user(f"Add discount codes, {ESCAPES}")
    session.say(f"Decision: integer cents for prices, because it is {ESCAPES}.")
    session.run(f"python3 check.py '{ESCAPES}'", key_error(shop).replace("save10", ESCAPES), 1)
    [error] = nodes(shop, "error")
    lines = ("resume", "why cents", "search", "errors", "sessions", "checkpoint", "export")
    for line in (*lines, f"turn {error['id']}", "export --format markdown"):
        printed = cli(shop, *line.split()).stdout
        assert "still text" in printed, line
        assert not re.search("[\x07\x1b\x9b]", printed), line
