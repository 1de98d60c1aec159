"""The opt-in hook that compacts a shell command's output."""

import re

import pytest

from tests.hooks.hosts import HOOK_FILES, Host
from tests.support.memory import ask
from tests.support.server import cli

HOSTS = ["claude-code", "copilot-cli"]


def fake_pytest(shop, passes=300, ending="=== all passed in 1.20s ===", status=0):
    lines = [f"tests/test_cart.py::test_case_{number} PASSED" for number in range(passes)]
    (shop / "said.txt").write_text(said := "\n".join([*lines, ending, ""]))
    (shop / "pytest").write_text(f"#!/bin/sh\ncat said.txt\necho careful >&2\nexit {status}\n")
    (shop / "pytest").chmod(0o755)
    return said


@pytest.mark.parametrize("flags", [(), ("--no-reminders",)])
def test_powershell_is_compacted_too(shop, flags):
    said, given = fake_pytest(shop), {"command": "pytest -v"}
    reply = Host("claude-code", shop, "--compact-output", *flags).fire(
        "PostToolUse",
        tool_name="PowerShell",
        tool_input=given,
        tool_response={"stdout": said, "stderr": ""},
    )
    assert "all passed" in shown(reply) and "test_case_150" not in shown(reply)
    result = {"textResultForLlm": f"{said}<exited with exit code 0>"}
    reply = Host("copilot-cli", shop, "--compact-output", *flags).fire(
        "postToolUse", toolName="powershell", toolArgs=given, toolResult=result
    )
    assert "all passed" in shown(reply) and "test_case_150" not in shown(reply)


def shown(reply):
    """The new output. A reply with any other key could approve or rewrite a command."""
    if "modifiedResult" in reply:
        assert list(reply) == ["modifiedResult"]
        return reply["modifiedResult"]["textResultForLlm"]
    assert list(reply) == ["updatedToolOutput"]
    return reply["updatedToolOutput"]["stdout"] + reply["updatedToolOutput"]["stderr"]


@pytest.mark.parametrize("assistant", HOSTS)
def test_long_output_is_replaced_and_can_be_fetched_again(shop, assistant):
    said = fake_pytest(shop)
    assert Host(assistant, shop).shell("./pytest -v")[1] == {}
    text = shown(Host(assistant, shop, "--compact-output").shell("./pytest -v")[1])
    assert "all passed" in text and "careful" in text and "test_case_150" not in text
    (original,) = re.findall(r"\[Whole output: tokenmizer-lsp original (\w+)\]", text)
    assert cli(shop, "original", original).stdout.startswith(said)


@pytest.mark.parametrize("assistant", HOSTS)
def test_bytes_meant_for_programs_and_for_reading_are_unchanged(shop, assistant):
    said = fake_pytest(shop)
    host = Host(assistant, shop, "--compact-output")
    for command in ("./pytest -v > log", "./pytest -v | wc -l", "cat said.txt", "grep PASS log"):
        assert host.shell(command)[1] == {}, command
    host.shell("./pytest -v | tee copy")
    assert (shop / "log").read_text() == (shop / "copy").read_text() == said


@pytest.mark.parametrize("assistant", HOSTS)
def test_no_hook_of_ours_has_a_say_in_permissions(shop, home, assistant):
    host = Host(assistant, shop, "--compact-output")
    assert not re.search("(?i)permission|allow", (home / HOOK_FILES[assistant]).read_text())
    call = '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "rm"}}'
    assert cli(host.folder, "hook", assistant, stdin=call).stdout == ""


def test_a_failure_keeps_its_status_and_its_lines(shop):
    failure = "FAILED tests/test_cart.py::test_total - KeyError: 'save10'"
    fake_pytest(shop, ending=f"{failure}\n=== 1 failed, 300 passed in 1.20s ===", status=1)
    text = shown(Host("copilot-cli", shop, "--compact-output").shell("./pytest -v")[1])
    assert failure in text and text.endswith("exit code 1>") and "test_case_150" not in text


def test_output_that_is_not_whole_or_not_ours_to_touch_is_left(shop):
    host = Host("claude-code", shop, "--compact-output")
    said = fake_pytest(shop)
    given = {"tool_name": "Bash", "tool_input": {"command": "pytest -v"}}
    assert host.fire("PostToolUse", **given, tool_response={"stdout": said}) != {}
    for response in (said, {"stdout": 5}, {"stdout": said, "interrupted": True}):
        assert host.fire("PostToolUse", **given, tool_response=response) == {}
    (shop / ".tokenmizer.toml").write_text("enabled = false\n")
    assert host.fire("PostToolUse", **given, tool_response={"stdout": said}) == {}


def test_savings_count_what_the_host_would_show_less_what_we_add(shop, earlier):
    host = Host("claude-code", shop, "--compact-output")
    context = host.start()
    assert ask(shop, "status")["savings"]["netChars"] == -len(context) < 0

    assert len(fake_pytest(shop, passes=5000)) > 200_000
    text = host.shell("./pytest -v")[1]["updatedToolOutput"]["stdout"]
    assert ask(shop, "status")["savings"]["netChars"] == 30_000 - len(text) - len(context)

    ask(shop, "original", id=text.rstrip("]").rpartition(" ")[2])
    assert ask(shop, "status")["savings"]["netChars"] == -len(text) - len(context)


@pytest.mark.parametrize("assistant", ["codex", "gemini-cli"])
def test_hosts_that_would_show_an_error_are_refused(shop, home, assistant):
    done = cli(shop, "install", assistant, "--compact-output")
    assert (done.returncode, "as an error" in done.stderr) == (2, True)
    assert list(home.iterdir()) == []
