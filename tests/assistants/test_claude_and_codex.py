"""Records of other versions, and cases that the samples lack."""

import json

import pytest

from tests.assistants.reading import Reading, abandoned_prompts, read, write_lines
from tokenmizer_lsp.base.events import Command, Edit, Hunk, Plan, Prompt, Prose, Todo

PATCH = """*** Begin Patch
*** Update File: a.py
*** Move to: b.py
@@
 keep
-old
+new
*** End Patch"""
MOVE = Edit("a.py", "update", (Hunk("keep\nold\n", "keep\nnew\n"),), "b.py")
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, "


@pytest.fixture
def both_ways(tmp_path):
    def reading_of(records):
        records = [{"timestamp": "2026-05-13T10:00:00Z", **record} for record in records]
        whole = read(write_lines(tmp_path / "s.jsonl", records))
        stepped = Reading(whole.path, whole.reader)
        for count in range(len(records) + 1):
            write_lines(whole.path, records[:count])
            stepped.read()
        assert (stepped.events, whole.problems) == (whole.events, [])
        return whole

    return reading_of


@pytest.fixture
def claude(both_ways):
    shared = {"sessionId": "s", "cwd": "/shop"}
    return lambda *records: both_ways(
        [{**shared, "uuid": f"u{index}", **record} for index, record in enumerate(records)]
    )


@pytest.fixture
def codex(both_ways):
    header = {"type": "session_meta", "payload": {"id": "thread", "cwd": "/shop"}}
    return lambda *records: both_ways([header, *records])


def said(content, kind="user", **fields):
    return {"type": kind, "message": {"content": content}, **fields}


def tool(name, given, output="", details=None, **fields):
    use = {"type": "tool_use", "id": "t", "name": name, "input": given}
    result = {"type": "tool_result", "tool_use_id": "t", "content": output, **fields}
    return said([use], "assistant"), said([result], toolUseResult=details)


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def call(call_id, name, given, output):
    if isinstance(given, str):
        asked = {"type": "custom_tool_call", "input": given}
    else:
        asked = {"type": "function_call", "arguments": json.dumps(given)}
    if isinstance(output, list):
        output = [{"type": "input_text", "text": part} for part in output]
    payloads = [{**asked, "name": name}, {"type": asked["type"] + "_output", "output": output}]
    return [{"type": "response_item", "payload": {**one, "call_id": call_id}} for one in payloads]


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("<system-reminder>Use tabs.</system-reminder>\nFix it", "Fix it"),
        ("Fix it<ide_selection>x = 1</ide_selection>", "Fix it"),
        ("What is a <system-reminder> tag?", "What is a <system-reminder> tag?"),
        ("<div>Hi</div> is off centre", "<div>Hi</div> is off centre"),
        ("<command-name>/fix</command-name><command-args>12</command-args>", "/fix 12"),
        (
            "<command-name>/do</command-name><command-args>use one file here</command-args>",
            "use one file here",
        ),
        ("<command-name>/model</command-name><command-args>opus</command-args>", None),
        ("/model", None),
        ("<local-command-stdout>Bye</local-command-stdout>", None),
        ("<task-notification>done</task-notification>\nRead the output file", None),
        ("[Request interrupted by user]", None),
        ("This session is being continued from a previous conversation. We chose Redis.", None),
    ],
)
def test_only_what_the_human_typed_is_a_prompt(claude, message, typed):
    assert claude(said(message)).texts(Prompt) == ([typed] if typed else [])


def test_a_handed_over_plan_is_an_approved_plan(claude):
    message = (
        "Implement the following plan:\n\n# Plan: Codes\nUse a table.\n\n"
        "If you need specific details from before exiting plan mode, read /x.jsonl"
    )
    assert claude(said(message)).bodies() == [
        Prompt("Implement the plan: Codes"),
        Plan("# Plan: Codes\nUse a table.", approved=True),
    ]


def test_a_refusal_keeps_the_users_words_and_nothing_that_was_refused(claude):
    reading = claude(
        *tool("Bash", {"command": "rm x"}, REFUSED + "the user said:\nKeep x.", is_error=True),
        *tool("ExitPlanMode", {"plan": "Use Redis"}, REFUSED, is_error=True),
        *tool("Edit", {"file_path": "a"}, "<tool_use_error>No</tool_use_error>", is_error=True),
        *tool("mcp__tokenmizer__resume_session", {}, "Decided: SQLite"),
    )
    assert reading.bodies() == [Prompt("Keep x.", refusal=True), Plan("Use Redis", approved=False)]


def test_a_command_that_has_not_ended_has_no_exit_code(claude):
    reading = claude(
        *tool("Bash", {"command": "a", "run_in_background": True}),
        *tool("Bash", {"command": "b"}, details={"interrupted": True}),
        *tool("Bash", {"command": "c"}, "Exit code 2\nboom", is_error=True),
    )
    assert reading.bodies() == [Command("a"), Command("b"), Command("c", "boom", 2)]


def test_older_versions_keep_a_mid_turn_prompt_only_in_the_queue(claude):
    def queue(operation, **fields):
        return {"type": "queue-operation", "operation": operation, **fields}

    reading = claude(
        said("Go"),
        *(queue("enqueue", content="Use tabs"), queue("remove"), said("Fine", "assistant")),
        *(queue("enqueue", content="Taken back"), queue("popAll")),
        *(queue("enqueue", content="Next"), queue("dequeue"), said("Next")),
        said("Done", "assistant"),
    )
    assert reading.texts(Prompt) == ["Go", "Use tabs", "Next"]


def test_todos_keep_their_key_and_an_open_one_that_is_dropped_is_cancelled(claude):
    def listed(**statuses):
        entries = [{"content": name, "status": status} for name, status in statuses.items()]
        return tool("TodoWrite", {"todos": entries})

    changes = claude(
        *listed(a="pending", b="pending"), *listed(a="completed"), *listed(), *listed(a="pending")
    ).bodies(Todo)
    keys = [change.key for change in changes]
    assert [(keys.index(change.key), change.status) for change in changes] == [
        *((0, "pending"), (1, "pending"), (0, "completed"), (1, "cancelled"), (4, "pending")),
    ]


@pytest.mark.parametrize(
    "output",
    [
        "Exit code: 2\nWall time: 1 seconds\nOutput:\nboom",
        "Chunk ID: 1\nProcess exited with code 2\nOutput:\nboom",
        json.dumps({"output": "boom", "metadata": {"exit_code": 2}}),
    ],
)
def test_codex_commands_of_every_age(codex, output):
    given = {"command": ["/bin/zsh", "-lc", "make"], "workdir": "api"}
    (ran,) = codex(*call("c", "shell", given, output)).events
    assert (ran.body, ran.cwd) == (Command("make", "boom", 2), "/shop/api")


@pytest.mark.parametrize("event_at", [None, 1, 2, 5, 6])
def test_a_long_command_is_given_once_when_it_ends(codex, event_at):
    running = "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"
    records = [
        *call("c", "exec_command", {"cmd": "make"}, running + "a\n"),
        *call("d", "write_stdin", {"session_id": 7}, running + "b\n"),
        *call("e", "write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\nc\n"),
    ]
    if event_at:
        ended = {"command": ["sh", "-c", "make"], "aggregated_output": "a\nb\nc\n", "exit_code": 1}
        records.insert(event_at, event("exec_command_end", call_id="c", process_id="7", **ended))
    assert codex(*records).bodies() == [Command("make", "a\nb\nc\n", 1)]


def test_a_command_that_was_not_allowed_is_none(codex):
    assert codex(*call("c", "exec_command", {"cmd": "rm x"}, "rejected by user")).events == []


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("apply_patch", PATCH),
        ("shell", {"command": ["apply_patch", PATCH]}),
        ("shell_command", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
    ],
)
def test_a_patch_with_no_event_is_read_from_its_call(codex, name, given):
    worked = call("c", name, given, "Exit code: 0\nOutput:\nSuccess. Updated the following files")
    failed = call("d", name, given, "apply_patch verification failed: no such lines")
    assert codex(*worked, *failed).bodies() == [MOVE]


def test_code_mode_without_events(codex):
    script = """// tools.exec_command({cmd: "not this"})
    const steps = [{step: 'Write it\\'s test', status: "in_progress"},];
    await tools.update_plan({plan: steps});
    const all = await Promise.all([
      tools.exec_command({cmd: `make
all`, workdir: "/shop/api"}), tools.exec_command({"cmd": "slow"})]);"""
    done = "Script completed\nOutput:\n"
    printed = [{"exit_code": 0, "output": "made"}, {"session_id": 9, "output": "a"}]
    todo, *others = codex(
        *call("c", "exec", script, [done, *map(json.dumps, printed)]),
        *call("d", "exec", "tools.write_stdin({session_id: 9})", "Script running with cell ID 4"),
        *call("e", "wait", {"cell_id": "4"}, [done, '{"exit_code": 3, "output": "b"}']),
        *call("f", "exec", f"await tools.apply_patch({json.dumps(PATCH)})", [done, "{}"]),
        *call("g", "exec", 'text((await tools.exec_command({cmd: "ls"})).output)', [done, "a.py"]),
        *call("h", "exec", "await tools.exec_command({cmd: `rm ${name}`})", [done, ""]),
    ).bodies()
    assert (todo.text, todo.status) == ("Write it's test", "in_progress")
    assert others == [
        *(Command("make\nall", "made", 0), Command("slow", "ab", 3), MOVE, Command("ls", "a.py")),
    ]


def test_codex_editor_context_and_rollback(codex):
    reading = codex(
        event("user_message", message="# Context from my IDE\na.py\n## My request for Codex:\nGo"),
        event("user_message", message="Use Redis"),
        event("thread_rolled_back", num_turns=1),
        event("user_message", message="Go"),
    )
    assert reading.texts(Prompt) == ["Go", "Use Redis", "Go"]
    assert len({each.id for each in reading.events}) == 4
    assert abandoned_prompts(reading.events) == ["Use Redis"]


def test_the_earliest_codex_files_have_no_envelope(both_ways):
    def message(role, words):
        return {"type": "message", "role": role, "content": [{"text": words}]}

    reading = both_ways(
        [
            {"id": "thread", "instructions": None},
            message("user", "<environment_context><cwd>/shop</cwd></environment_context>"),
            *(message("user", "Go"), {"record_type": "state"}, message("assistant", "Gone")),
        ]
    )
    assert (reading.folder, reading.bodies()) == ("/shop", [Prompt("Go"), Prose("Gone")])
