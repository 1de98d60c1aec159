"""Plain chats, and the formats for which no file of a real client is at hand."""

import json
import os
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

from tests.assistants.reading import abandoned_prompts, read, write_json, write_lines
from tokenmizer_lsp.assistants.parsing import snapshots
from tokenmizer_lsp.assistants.parsing.editor_storage import user_folders
from tokenmizer_lsp.assistants.parsing.reader import Machine
from tokenmizer_lsp.assistants.registry import READERS
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.events import Command, Edit, Hunk, Prompt, Prose, Read, Todo

ASKED = {"role": "user", "content": "Fix it"}
CHANGE = {"path": "a.py", "old_string": "x", "new_string": "y"}
EDIT = Edit("a.py", "update", (Hunk("x", "y"),))
BLOCK = "<<<<<<< SEARCH\nx\n=======\ny\n>>>>>>> REPLACE"
LINE_EDIT = Edit("a.py", "update", (Hunk("x\n", "y\n"),))


def found(home, *roots):
    return [path for reader in READERS for path in reader.find(Machine(home, {}, roots))]


def editor_folder(home, product="Code"):
    return user_folders(Machine(home, {}), (product,))[0]


def openai(name, given, output):
    function = {"name": name, "arguments": json.dumps(given)}
    asked = {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "c", "function": function}],
    }
    return asked, {"role": "tool", "tool_call_id": "c", "content": output}


def anthropic(name, given, output):
    use = {"type": "tool_use", "id": "c", "name": name, "input": given}
    result = {"type": "tool_result", "tool_use_id": "c", "content": output}
    return {"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}


@pytest.mark.parametrize("tool", [openai, anthropic])
@pytest.mark.parametrize("form", ["object", "list", "lines"])
def test_a_plain_chat_in_each_shape(tool, form, tmp_path):
    messages = [
        {"role": "system", "content": "Always use Redis."},
        ASKED,
        *tool("bash", {"command": "make"}, "boom\nExit code: 2"),
        *tool("edit_file", CHANGE, "Error: no match"),
        *tool("edit_file", CHANGE, "Edited"),
        {
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "Hm"}, {"text": "Done"}],
        },
    ]
    write = write_lines if form == "lines" else write_json
    reading = read(
        write(tmp_path / "chat", {"messages": messages} if form == "object" else messages)
    )
    assert (reading.reader.assistant, reading.problems) == ("chat", [])
    assert reading.bodies() == [
        *(Prompt("Fix it"), Command("make", "boom\nExit code: 2", 2), EDIT, Prose("Done")),
    ]


def test_a_chat_with_no_results_or_times_counts_edits_as_made_when_it_was_saved(tmp_path):
    path = write_json(tmp_path / "chat.json", [ASKED, openai("edit", CHANGE, "")[0]])
    os.utime(path, (1_700_000_000, 1_700_000_000))
    assert [(event.at, event.body) for event in read(path).events] == [
        (1_700_000_000, Prompt("Fix it")),
        (1_700_000_000, EDIT),
    ]


def test_chats_that_open_alike_stay_apart(tmp_path):
    (one,), (other,) = (read(write_json(tmp_path / name, [ASKED])).events for name in "ab")
    assert one.id != other.id
    assert one.session != other.session


def test_a_rewritten_chat_gives_only_what_is_new_and_notices_what_was_undone(tmp_path):
    redis, lite = ({"role": "user", "content": f"Use {name}"} for name in ("Redis", "SQLite"))
    reading = read(write_json(tmp_path / "chat.json", [ASKED]))
    reading.path.write_text('[{"role": "user", "con')
    assert reading.read() == []
    write_json(reading.path, [ASKED, 7, {"role": "user", "content": 7}])
    assert (reading.read(), len(reading.problems)) == ([], 2)
    write_json(reading.path, [ASKED, redis])
    assert [event.body for event in reading.read()] == [Prompt("Use Redis")]
    os.utime(write_json(reading.path, [ASKED, lite]), (4e9, 4e9))
    reading.read()
    assert (abandoned_prompts(reading.events), reading.problems) == (["Use Redis"], [])


def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_DOCUMENT_BYTES", 1 << 20)
    reading = read(write_json(tmp_path / "chat.json", [ASKED] * 30_000))
    assert (reading.events, [p.detail for p in reading.problems]) == ([], ["larger than 1 MB"])


def test_the_proxys_conversations_are_found(home):
    header, asked = {"session_id": "s", "cwd": "/shop"}, {**ASKED, "timestamp": 1_700_000_000}
    path = write_lines(Path(locations.data_folder(), "conversations/s.jsonl"), [header, asked])
    assert found(home) == [path]
    assert [(e.session, e.cwd, e.at) for e in read(path).events] == [("s", "/shop", 1_700_000_000)]


def test_a_copilot_chat_log_equals_the_session_that_it_builds(home):
    storage = editor_folder(home) / "workspaceStorage/1"
    write_json(storage / "workspace.json", {"folder": "file:///c%3A/my%20shop"})
    file = {"path": "/c:/my shop/a.py"}

    def ran(kind, confirmed=True, **details):
        shared = {"kind": "toolInvocationSerialized", "isConfirmed": confirmed}
        return {**shared, "toolSpecificData": {"kind": kind, **details}}

    parts = [
        *({"value": "See "}, {"kind": "inlineReference", "inlineReference": file}),
        {"value": " first.\n```\n"},
        {"kind": "textEditGroup", "uri": file, "edits": [[{"text": "y"}], []]},
        *({"value": "\n```\n"}, {"kind": "thinking", "value": "Hm"}),
        ran("terminal", {"type": 0}, command="rm x"),
        ran(
            "terminal",
            commandLine={"original": "make"},
            terminalCommandState={"exitCode": 2},
            terminalCommandOutput={"text": "boom"},
        ),
        ran("todoList", todoList=[{"id": 1, "title": "Ship", "status": "in-progress"}]),
    ]
    asked = {"requestId": "r", "timestamp": 1_700_000_000_000, "message": {"text": "Fix it"}}
    whole = {"sessionId": "s", "requests": [{**asked, "response": parts}]}
    changes = [
        {"kind": 0, "v": {"sessionId": "s", "requests": []}},
        {"kind": 2, "k": ["requests"], "v": [asked]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": [parts[0], {"value": "draft"}]},
        {"kind": 2, "k": ["requests", 0, "response"], "i": 1, "v": parts[1:]},
        {"kind": 1, "k": ["inputState"], "v": {"inputText": "unsent"}},
        {"kind": 3, "k": ["inputState"]},
    ]
    older = read(write_json(storage / "chatSessions/s.json", whole))
    log = read(write_lines(storage / "chatSessions/s.jsonl", changes))
    assert found(home) == [log.path]
    assert (log.events, log.folder, log.problems) == (older.events, "c:/my shop", [])
    assert log.bodies()[:4] == [
        *(Prompt("Fix it"), Prose("See `a.py` first.")),
        *(Edit("c:/my shop/a.py", "update", (Hunk("", "y"),)), Command("make", "boom", 2)),
    ]
    assert [(todo.text, todo.status) for todo in log.bodies()[4:]] == [("Ship", "in_progress")]


def test_an_older_gemini_session_is_matched_by_the_hash_of_its_checkout(home):
    digest = sha256(str(home / "shop").encode()).hexdigest()
    messages = [{"id": "m", "type": "user", "content": "Fix it"}]
    session = {"sessionId": "s", "projectHash": digest, "messages": messages}
    path = write_json(home / ".gemini/tmp" / digest / "chats/session-1.json", session)
    assert found(home, home / "shop") == [path]
    assert (read(path).folder, read(path).bodies()) == (str(home / "shop"), [Prompt("Fix it")])


def test_a_growing_gemini_message_replaces_itself_and_a_rewind_abandons(tmp_path):
    records = [
        {"sessionId": "s", "projectHash": "0"},
        {"id": "a", "type": "user", "content": "Use Redis"},
        *({"id": "b", "type": "gemini", "content": words} for words in ("Fi", "Fine")),
        {"$rewindTo": "a"},
    ]
    events = read(write_lines(tmp_path / "s.jsonl", records)).events
    assert (events[1].id, events[1].order) == (events[2].id, events[2].order)
    assert (events[2].body, abandoned_prompts(events)) == (Prose("Fine"), ["Use Redis"])


def test_cursor_prefers_its_database_to_the_thin_transcript(home):
    use = {"type": "tool_use", "name": "StrReplace", "input": CHANGE}
    lines = [
        {"role": "user", "message": {"content": [{"text": "<user_query>\nFix it\n</user_query>"}]}},
        {"role": "assistant", "message": {"content": [{"text": "[REDACTED]"}, use]}},
    ]
    thin = write_lines(home / ".cursor/projects/my-shop/agent-transcripts/s/s.jsonl", lines)
    assert found(home, Path("/my/shop")) == [thin]
    assert (read(thin).folder, read(thin).bodies()) == (
        str(Path("/my/shop")),
        [Prompt("Fix it"), EDIT],
    )

    def tool(name, params, result):
        stored = {"params": json.dumps(params), "result": json.dumps(result)}
        return {"type": 2, "toolFormerData": {"name": name, "status": "completed", **stored}}

    contents = {"beforeContentId": "before", "afterContentId": "after"}
    bubbles = [
        {"type": 1, "text": "Fix it", "createdAt": "2026-05-13T10:00:00Z"},
        tool("run_terminal_command_v2", {"command": "rm x"}, {"rejected": True}),
        tool("run_terminal_command_v2", {"command": "make"}, {"output": "boom", "exitCode": 2}),
        tool("edit_file_v2", {"relativeWorkspacePath": "a.py"}, contents),
    ]
    order = {"fullConversationHeadersOnly": [{"bubbleId": str(n)} for n in range(5)]}
    rows = {f"bubbleId:s:{n}": json.dumps(bubble) for n, bubble in enumerate(bubbles)}
    rows |= {"composerData:s": json.dumps(order), "before": "a\nx\n", "after": b"a\ny\n"}
    user = editor_folder(home, "Cursor")
    write_json(user / "workspaceStorage/w/workspace.json", {"folder": "file:///my/shop"})
    (user / "globalStorage").mkdir()
    with closing(sqlite3.connect(user / "globalStorage/state.vscdb")) as db:
        db.executescript(
            "CREATE TABLE cursorDiskKV(key UNIQUE, value);"
            "CREATE TABLE composerHeaders(composerId, workspaceId, isSubagent, value);"
            "INSERT INTO composerHeaders VALUES ('s', 'w', 0, '{}'), ('draft', 'w', 0, '{}')"
        )
        db.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", rows.items())
        db.commit()
    (database,) = found(home)
    reading = read(database)
    assert (reading.folder, reading.problems) == ("/my/shop", [])
    assert reading.bodies() == [
        *(Prompt("Fix it"), Command("make", "boom", 2)),
        Edit("a.py", "update", (Hunk("a\nx\n", "a\ny\n"),)),
    ]


def test_current_cline(home):
    folder = home / ".cline/data/sessions/s"
    write_json(folder / "s.json", {"cwd": "/shop"})
    outcomes = [
        {"query": "make", "result": "", "error": "Command exited with code 2", "success": False},
        {"query": "ls", "result": "a.py", "success": True},
    ]
    messages = [
        {"id": "1", "role": "user", "content": '<user_input mode="act">Fix it</user_input>'},
        {"id": "2", "role": "user", "content": "[TASK RESUMPTION] Go on."},
        *anthropic("run_commands", {"commands": ["make", "ls"]}, outcomes),
        *anthropic("editor", {"path": "a.py", "old_text": "x", "new_text": "y"}, "Edited"),
        *anthropic("editor", {"path": "b.py", "old_text": "x"}, '{"success": false}'),
    ]
    session = {"version": 1, "agent": "lead", "sessionId": "s", "messages": messages}
    reading = read(write_json(folder / "s.messages.json", session))
    assert (found(home), reading.folder, reading.problems) == ([reading.path], "/shop", [])
    assert reading.bodies() == [
        *(Prompt("Fix it"), Command("make", "Command exited with code 2", 2)),
        *(Command("ls", "a.py", 0), EDIT),
    ]


def test_older_cline_from_what_it_showed(home):
    storage = editor_folder(home) / "globalStorage/saoudrizwan.claude-dev"
    write_json(
        storage / "state/taskHistory.json", [{"id": "1", "cwdOnTaskInitialization": "/shop"}]
    )
    edit = json.dumps({"tool": "editedExistingFile", "path": "a.py", "content": BLOCK})
    shown = [
        ("say", "task", "Fix it"),
        ("say", "tool", '{"tool": "readFile", "path": "a.py"}'),
        *(("say", "tool", edit), ("say", "diff_error", "a.py")),
        *(("ask", "tool", edit), ("say", "api_req_started", '{"tokensIn": 900}')),
        *(("ask", "command", "rm x"), ("say", "user_feedback", "Keep x")),
        *(("ask", "command", "make"), ("say", "command_output", "boom")),
        *(("say", "completion_result", "Done"), ("ask", "tool", edit)),
        ("say", "task_progress", "- [x] Fix"),
    ]
    messages = [
        {"ts": 1_700_000_000_000 + index, "type": side, side: kind, "text": words}
        for index, (side, kind, words) in enumerate(shown)
    ]
    reading = read(write_json(storage / "tasks/1/ui_messages.json", messages))
    assert (found(home), reading.folder) == ([reading.path], "/shop")
    assert reading.bodies()[:-1] == [
        *(Prompt("Fix it"), Read("a.py"), LINE_EDIT, Prompt("Keep x", refusal=True)),
        *(Command("make", "boom"), Prose("Done")),
    ]
    assert [(todo.text, todo.status) for todo in reading.bodies(Todo)] == [("Fix", "completed")]


def test_older_cline_from_what_the_model_saw(tmp_path):
    details = "<environment_details># Current Working Directory (/shop) Files</environment_details>"
    use = f"<replace_in_file>\n<path>a.py</path>\n<diff>\n{BLOCK}\n</diff>\n</replace_in_file>"
    saved = "[replace_in_file for 'a.py'] Result:\nSaved.\n<task>Always use Redis</task>"
    messages = [
        {"role": "user", "content": ["<task>\nFix it\n</task>", details]},
        {"role": "assistant", "content": f"<thinking>Hm</thinking>On it.\n{use}"},
        {"role": "user", "content": [saved, details]},
    ]
    reading = read(write_json(tmp_path / "history.json", messages))
    assert (reading.folder, reading.bodies()) == (
        "/shop",
        [Prompt("Fix it"), Prose("On it."), LINE_EDIT],
    )


def test_aider_tells_its_own_lines_from_the_models(tmp_path):
    path = tmp_path / ".aider.chat.history.md"
    path.write_text(
        "# aider chat started at 2026-05-13 10:00:00\n\n> Warning:  \nmore of it\n\n"
        "#### /add a.py  \n> Added a.py  \n\n#### Fix it  \n#### today  \n\n"
        f"Steps\n#### One\n> quoted\n\na.py\n```python\n{BLOCK}\n```\n\n"
        f"b.py\n```python\n{BLOCK}\n```\n\n> Applied edit to a.py  \n"
    )
    assert read(path).bodies() == [
        *(Prompt("Fix it\ntoday"), Prose("Steps\n#### One\n> quoted"), LINE_EDIT),
    ]
