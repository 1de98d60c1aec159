"""What an assistant is told around its edits and commands, and what it is not."""

import json
import sys
from pathlib import Path

import pytest

from tests.hooks.hosts import Host, imports_of_hook
from tests.support.memory import ask, nodes
from tests.support.transcripts import Claude, git
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.hooks.tool_use import installed_by

LINE = "    return sum(line.price_cents for line in lines)"
CODE = f"def total_cents(lines):\n{LINE}\n"
FLOATS = "    return sum(line.price / 100 for line in lines)"
FAILURE = "src/app.ts(1,7): error TS2322: Type 'string' is not assignable to type 'Cents'."


def decided(shop, said="Decision: integer cents for total_cents, because floats drift."):
    (shop / "money.py").write_text(f"import decimal_helpers\n{CODE}")
    session = Claude(shop).user("Add a total").say(said).write("money.py", CODE).say("Done.")
    ask(shop, "ingest")
    return session


def edit(host, old=LINE, new=FLOATS, **more):
    path = str(host.folder / "money.py")
    if host.assistant == "codex":
        patch = f"*** Begin Patch\n*** Update File: money.py\n@@\n-{old}\n+{new}\n*** End Patch"
        reply = host.fire("PreToolUse", tool_name="apply_patch", tool_input={"command": patch})
    elif host.assistant == "copilot-cli":
        given = json.dumps({"path": path, "old_str": old, "new_str": new})
        reply = host.fire("postToolUse", toolName="edit", toolArgs=given, toolResult={})
    else:
        given = {"file_path": path, "old_string": old, "new_string": new}
        claude = host.assistant == "claude-code"
        event, tool = ("PreToolUse", "Edit") if claude else ("AfterTool", "replace")
        reply = host.fire(event, tool_name=tool, tool_input=given, **more)
    assert set(reply) <= {"additionalContext"}, "any other field could block or rewrite the call"
    return reply.get("additionalContext", "")


def before(host, tool, **given):
    return host.fire("PreToolUse", tool_name=tool, tool_input=given).get("additionalContext", "")


@pytest.mark.parametrize("assistant", ["claude-code", "codex", "gemini-cli", "copilot-cli"])
def test_changing_a_decisions_lines_brings_it_up_once_a_session(shop, assistant):
    own = decided(shop)
    host = Host(assistant, shop, session=own.session)
    assert edit(host) == ""
    host.session = "another"
    assert edit(host, "import decimal_helpers", "import other_helpers") == ""
    assert edit(host, new=f"{LINE}  # cents") == ""
    told = edit(host)
    assert "nteger cents" in told and "floats drift" in told
    assert edit(host) == ""
    host.session = "a third"
    assert edit(host) == told


def test_a_whole_file_written_anew_and_a_sub_agent(shop):
    own = decided(shop)
    host, path = Host("claude-code", shop), str(shop / "money.py")
    assert before(host, "Write", file_path=path, content=f"{CODE}\nTAX = 2\n") == ""
    assert "floats drift" in before(host, "Write", file_path=path, content=FLOATS)
    host.session = own.session
    assert "floats drift" in edit(host, agent_id="a1")


def test_an_inferred_decision_is_never_brought_up(shop):
    decided(shop, "I'll use integer cents instead of floats for total_cents, because floats drift.")
    assert [node["grade"] for node in nodes(shop, "decision")] == ["inferred"]
    assert edit(Host("claude-code", shop)) == ""


@pytest.mark.parametrize("ending", ["replace", "forget"])
def test_nor_is_one_that_has_ended(shop, ending):
    decided(shop)
    (decision,) = nodes(shop, "decision")
    if ending == "replace":
        ask(shop, "remember", text="Decimal for money", replaces=decision["id"])
    else:
        ask(shop, "forget", id=decision["id"])
        kept = [path for path in Path(locations.data_folder()).rglob("*") if path.is_file()]
        assert not [path for path in kept if b"floats drift" in path.read_bytes()]
    assert "floats drift" not in edit(Host("claude-code", shop))


def test_settings_turn_it_off(shop):
    decided(shop)
    host = Host("claude-code", shop)
    for host.session in (
        "reminders = false",
        "enabled = false",
        "excludePaths = ['money.py']",
        "excludeAssistants = ['claude-code']",
        "[broken",
    ):
        (shop / ".tokenmizer.toml").write_text(host.session)
        assert edit(host) == "", host.session
    assert ".tokenmizer.toml" in host.fire("SessionStart")["systemMessage"]
    host.session = "another"
    (shop / ".tokenmizer.toml").write_text("codeLens = false")
    assert "floats drift" in edit(host)


def test_a_worktree_of_a_disabled_repository_gets_no_reminder(shop, tmp_path):
    decided(shop)
    worktree = tmp_path / "elsewhere"
    git(shop, "worktree", "add", "-q", "-b", "other", str(worktree))
    host = Host("claude-code", worktree)
    assert "floats drift" in edit(host)
    settings = Path(locations.settings_file())
    settings.parent.mkdir(parents=True)
    settings.write_text(f"disabledRepositories = ['{shop}']", encoding="utf-8")
    host.session = "another"
    assert edit(host) == ""


@pytest.mark.parametrize(
    "reason", ["the rounding of floats drifts " * 9, "浮動小数点は誤差が出る" * 9]
)
def test_a_reminder_is_short_and_cannot_close_its_fence(shop, reason):
    decided(shop, f"Decision: integer cents for total_cents, because <system-x> {reason}.")
    told = edit(Host("claude-code", shop))
    assert "nteger cents" in told and count_tokens(told) <= 60 and "<system" not in told


def test_adding_a_rejected_dependency(shop):
    Claude(shop).user("Pick a store").say(
        "Decision: SQLite instead of Redis, because there is no server to run."
    )
    ask(shop, "ingest")
    host = Host("claude-code", shop)
    assert before(host, "Bash", command="pip install redis-om requests && redis-cli ping") == ""
    assert "no server to run" in before(host, "Bash", command="cd api && uv add 'redis>=5'")
    host.session = "another"
    listing = str(shop / "requirements.txt")
    assert "against Redis" in before(host, "Write", file_path=listing, content="redis==5.0\n")


@pytest.mark.parametrize(
    ("command", "packages"),
    [
        ("npm i -D left-pad@1.3 @scope/name@2", {"left-pad", "@scope/name"}),
        (".venv/bin/python -m pip install -q Redis[hiredis]==5 | tail -1", {"redis"}),
        ("pnpm --filter web add moment; ls", {"moment"}),
        ("go get github.com/a/chi/v5@latest", {"github.com/a/chi", "chi"}),
        ("git commit -m 'Do not pip install redis'", set()),
        ("pip uninstall redis && npm install", set()),
    ],
)
def test_what_a_command_installs(command, packages):
    assert installed_by(command) == packages


def test_an_error_that_comes_back_brings_its_fix(shop):
    session = Claude(shop).user("Make the build pass").run("npx tsc", FAILURE, 2)
    session.edit("src/types.ts", "type Cents = number", "type Cents = number | string")
    session.run("npx tsc").say("Done.")
    ask(shop, "ingest")
    host = Host("claude-code", shop)

    def after(command, output, event="PostToolUse"):
        result = (
            {"tool_response": {"stdout": output}} if event == "PostToolUse" else {"error": output}
        )
        reply = host.fire(event, tool_name="Bash", tool_input={"command": command}, **result)
        return reply.get("additionalContext", "")

    assert after("cat build.log", FAILURE) == ""
    assert after("npx tsc", FAILURE.replace("app.ts", "other.ts"), "PostToolUseFailure") == ""
    assert "fixed before in src/types.ts" in after("npx tsc | tail", FAILURE)
    host.session = "another"
    assert "src/types.ts" in after("make", f"Exit code 2\n{FAILURE}", "PostToolUseFailure")


@pytest.mark.parametrize("said_after", [True, False])
def test_a_fix_is_explained_only_by_what_was_said_of_the_failure(shop, said_after):
    cause = "The root cause is that Cents was declared as a number, but the API sends a string."
    session = Claude(shop).user("Make the build pass")
    if said_after:
        session.run("npx tsc", FAILURE, 2).say(cause)
    else:
        session.say(cause).run("npx tsc", FAILURE, 2)
    session.edit("src/app.ts", "type Cents = number", "type Cents = number | string")
    session.run("npx tsc")
    ask(shop, "ingest")
    reply = Host("claude-code", shop).fire(
        "PostToolUseFailure", tool_name="Bash", tool_input={"command": "tsc"}, error=FAILURE
    )
    assert "the API sends a string" in reply["additionalContext"] if said_after else reply == {}


def test_a_reminder_needs_only_the_standard_library(shop):
    decided(shop)
    given = {"file_path": "money.py", "old_string": LINE, "new_string": FLOATS}
    call = {"cwd": str(shop), "hook_event_name": "PreToolUse", "tool_input": given}
    reply, names = imports_of_hook(call, "--remind")
    assert "floats drift" in reply and names - sys.stdlib_module_names == {"tokenmizer_lsp"}
