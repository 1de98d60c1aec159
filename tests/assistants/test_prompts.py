"""What counts as a person's prompt, and the command that reopens a session."""

import pytest

from tests.assistants.reading import Reading, read, write_lines
from tokenmizer_lsp.assistants.catalog import reopen_command
from tokenmizer_lsp.base.events import Prompt


def user(content, **fields):
    return {"type": "user", "message": {"content": content}, **fields}


def assistant(content, **fields):
    return {"type": "assistant", "message": {"content": content}, **fields}


def call(name, beside=None, **given):
    use = {"type": "tool_use", "id": "t", "name": name, "input": given}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "Done."}
    return assistant([use]), user([result, *([{"type": "text", "text": beside}] if beside else [])])


@pytest.fixture
def prompts(tmp_path):
    """The prompts as the journal would hold them, which must not depend on how the file grew."""

    def prompts_of(*records, step_s=1, **shared):
        records = [
            {"sessionId": "s", "cwd": "/shop", "uuid": f"u{n}", "timestamp": 1.78e9 + n * step_s}
            | shared
            | record
            for n, record in enumerate(records)
        ]
        whole = read(write_lines(tmp_path / "s.jsonl", records))
        stepped = Reading(whole.path, whole.reader)
        for count in range(len(records) + 1):
            write_lines(whole.path, records[:count])
            stepped.read()
        assert (stepped.events, whole.problems) == (whole.events, [])
        stored = {event.id: event for event in whole.events}.values()
        assert [event.order for event in stored] == sorted(event.order for event in stored)
        return [event.body for event in stored if isinstance(event.body, Prompt)]

    return prompts_of


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("<codex_delegation>\n<input>Add a cart</input>\n</codex_delegation>", ""),
        ('<nightly-job name="a">Tidy up</nightly-job>', ""),
        ("<build-event>CI failed</build-event>\n<b_c>x</b_c>\nskip it on CI", "skip it on CI"),
        ("<system_instruction>Work in /a</system_instruction>\n\nAdd a cart", "Add a cart"),
        ("<task-notification>\n<task-id>1</task-id> cut short", ""),
        ("Stop hook feedback:\n[check.sh]: run the tests", ""),
        ("Base directory for this skill: /skills/pdf\n\nAlways use pypdf.", ""),
        ("Unknown command: /tidy. Did you mean /todo?", ""),
        ("Worker 2 is idle. [SENT_BY_ROBOT]", ""),
        *(
            (text, text)
            for text in (
                "<task>Add a cart</task>",
                "<div>a</div> is not centred",
                "Why is <cart-row>a</cart-row> empty?",
                "<cart-row> is never closed",
                "The hook feedback is too long",
                "It says Error [ERR_NO_MODULE]",
            )
        ),
    ],
)
def test_what_a_program_wrote_is_no_prompt(prompts, message, typed):
    assert prompts(user(message)) == ([Prompt(typed)] if typed else [])


def test_text_beside_a_result_is_the_users_only_with_an_approval(prompts):
    found = prompts(
        *call("ToolSearch", "Tool loaded."),
        *call("Read", "The file is long.", file_path="a.py"),
        *call("Bash", "and keep it short", command="ls"),
    )
    assert found == [Prompt("and keep it short")]


@pytest.mark.parametrize(
    ("fields", "automated"),
    [
        ({"entrypoint": "sdk-cli", "promptSource": "sdk"}, True),
        ({"entrypoint": "sdk-py"}, True),
        ({"entrypoint": "sdk-ts", "origin": {"kind": "human"}}, False),
        ({"entrypoint": "claude-desktop", "promptSource": "sdk"}, False),
        ({"entrypoint": "cli"}, False),
    ],
)
def test_a_headless_prompt_is_automated(prompts, fields, automated):
    assert prompts(user("Sum up"), assistant("Done."), **fields) == [
        Prompt("Sum up", automated=automated)
    ]


def test_a_front_end_on_the_sdk_is_told_from_a_plugin(prompts):
    talk = user("Add a cart"), assistant("Which kind?"), user("A plain one")
    assert [one.automated for one in prompts(*talk, entrypoint="sdk-ts")] == [True, True]
    assert prompts(*talk, entrypoint="sdk-ts", step_s=20) == [
        Prompt("Add a cart"),
        Prompt("A plain one"),
    ]
    work = user("Add a cart"), *call("Write", file_path="cart.py", content="x = 1")
    assert prompts(*work, entrypoint="sdk-ts") == [Prompt("Add a cart")]
    assert prompts(*work, entrypoint="sdk-cli") == [Prompt("Add a cart", automated=True)]


@pytest.mark.parametrize(("source", "automated"), [("exec", True), ("vscode", False)])
def test_codex_exec_is_automated(prompts, source, automated):
    header = {"type": "session_meta", "payload": {"id": "s", "cwd": "/shop", "source": source}}
    said = {"type": "event_msg", "payload": {"type": "user_message", "message": "Sum up"}}
    assert prompts(header, said) == [Prompt("Sum up", automated=automated)]


def test_bookkeeping_of_newer_versions_is_no_problem(prompts):
    kept = prompts({"type": "bridge-session"}, user("Hi"), {"type": "relocated"})
    assert kept == [Prompt("Hi")]


def test_reopening_passes_on_only_a_plain_id():
    assert reopen_command("claude-code", "3253-ab") == "claude --resume 3253-ab"
    assert reopen_command("copilot-cli", "ab") == "copilot --resume=ab"
    for assistant_id, session in (("cursor", "ab"), ("codex", "a; b"), ("codex", "--help")):
        assert reopen_command(assistant_id, session) is None
