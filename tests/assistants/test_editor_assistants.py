"""Cline, Cursor and Copilot Chat: what their several files say when they are read together."""

import json
import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from tests.assistants.reading import Reading, read, write_json, write_lines
from tokenmizer_lsp.assistants.parsing.editor_storage import user_folders
from tokenmizer_lsp.assistants.parsing.reader import Machine
from tokenmizer_lsp.assistants.registry import READERS
from tokenmizer_lsp.base.events import Command, Edit, Hunk, Prompt
from tokenmizer_lsp.base.uris import sqlite_uri

CREATED = Edit("src/a.py", "create", (Hunk("", "x"),))
CREATING = json.dumps({"tool": "newFileCreated", "path": "src/a.py", "content": "x"})
WRITE = ("write_to_file", {"absolutePath": "/shop/src/a.py", "content": "x"})
NEXT = ("say", "api_req_started", "{}")


def found(home):
    return [(path, reader) for reader in READERS for path in reader.find(Machine(home, {}))]


def model_list(*calls, folder="/shop", as_text=False):
    details = f"<environment_details>\n# Current Working Directory ({folder}) Files\n"
    messages = [{"role": "user", "content": f"<task>\nAdd a cart\n</task>\n{details}"}]
    for name, given, reply in calls:
        reply = f"[{name} for 'a'] Result:\n{reply}"
        result = {"type": "tool_result", "tool_use_id": "c", "content": reply}
        use = {"type": "tool_use", "id": "c", "name": name, "input": given}
        messages.append({"role": "assistant", "content": [use]})
        messages.append({"role": "user", "content": [reply if as_text else result]})
    return messages


def cline_task(home, shown, model):
    task = home / ".cline/data/tasks/1"
    write_json(task / "api_conversation_history.json", model)
    history = [{"id": "1", "cwdOnTaskInitialization": "/shop"}]
    write_json(home / ".cline/data/state/taskHistory.json", history)
    messages = [
        {"ts": 1_780_000_000_000 + n, "type": way, way: kind, "text": text}
        for n, (way, kind, text) in enumerate([("say", "task", "Add a cart"), *shown])
    ]
    return write_json(task / "ui_messages.json", messages)


@pytest.mark.parametrize("as_text", [False, True])
def test_clines_native_calls(tmp_path, as_text):
    calls = (*WRITE, "The user denied this operation."), (*WRITE, "Saved.")
    path = write_json(tmp_path / "api.json", model_list(*calls, as_text=as_text))
    assert read(path).bodies() == [
        Prompt("Add a cart"),
        Edit("/shop/src/a.py", "create", CREATED.hunks),
    ]


def test_cline_denials_and_exit_codes_come_from_the_models_list(home):
    run = ("execute_command", {"command": "tsc"})
    model = model_list(
        (*WRITE, "The tool execution failed with the following error: no content"),
        (*WRITE, "The user denied this operation."),
        (*run, "Command failed with exit code 2.\nOutput:\nbroken"),
        (*WRITE, "Saved."),
        (*run, "The user denied this operation."),
        (*run, "Command executed successfully (exit code 0)."),
        folder="Primary: shop",
    )
    edit, command = [("ask", "tool", CREATING), NEXT], ("ask", "command", "tsc")
    failing = [command, ("say", "command_output", "broken"), NEXT]
    reading = read(cline_task(home, [*edit, *failing, *edit, command, NEXT, command, NEXT], model))
    assert reading.folder == "/shop"
    assert reading.bodies(Edit, Command) == [
        Command("tsc", "broken", 2),
        CREATED,
        Command("tsc", "", 0),
    ]


def test_a_cline_edit_waits_until_its_verdict_is_saved(home):
    shown = [("ask", "tool", CREATING), NEXT]
    reading = read(cline_task(home, shown, model_list()))
    cline_task(home, [*shown, ("say", "text", "Oh.")], model_list((*WRITE, "The user denied it.")))
    reading.read()
    assert reading.bodies(Edit) == []


def database(path, items=(), rows=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        for table, pairs in (("ItemTable", items), ("cursorDiskKV", rows)):
            db.execute(f"CREATE TABLE {table}(key UNIQUE, value)")
            values = [(key, json.dumps(value)) for key, value in dict(pairs).items()]
            db.executemany(f"INSERT INTO {table} VALUES (?, ?)", values)
        db.commit()
    return path


def test_cursor_sessions_from_before_the_global_index(home):
    def ran(name, result, **given):
        tool = {"name": "run_terminal_cmd", "status": "completed", "result": result}
        return {"bubbleId": name, "toolFormerData": tool | {"params": {"command": name, **given}}}

    bubbles = [
        ran("tsc", {"notInterrupted": True}),
        ran("stopped", {}),
        ran("serve", {"notInterrupted": True}, isBackground=True),
    ]
    user = user_folders(Machine(home, {}), ("Cursor",))[0]
    rows = {"composerData:old": {"conversation": bubbles}, "composerData:lost": {}}
    state = database(user / "globalStorage/state.vscdb", rows=rows)
    index = {"composer.composerData": {"allComposers": [{"composerId": "old"}]}}
    database(user / "workspaceStorage/w/state.vscdb", index)
    write_json(user / "workspaceStorage/w/workspace.json", {"folder": "file:///shop"})
    thin = {
        name: write_lines(home / f".cursor/projects/shop/agent-transcripts/{name}.jsonl", [])
        for name in ("old", "lost")
    }
    assert [path for path, _ in found(home)] == [state, thin["lost"]]
    commands = read(state, belongs="/shop".__eq__).bodies(Command)
    assert commands == [Command("tsc", "", 0), Command("stopped"), Command("serve")]


def test_copilot_chats_notebooks_moves_and_removals(tmp_path):
    a, b, book = ({"path": f"/shop/{name}"} for name in ("a.py", "b.py", "c.ipynb"))
    cells = [[{"cells": [{"source": "x"}]}], [{"edit": {"text": "y"}}]]
    parts = [
        {"kind": "notebookEditGroup", "uri": book, "edits": cells},
        {"kind": "workspaceEdit", "edits": [{"oldResource": a}, {"newResource": b}]},
        {"kind": "externalEdit", "editKind": "rename", "originalUri": b, "uri": a},
        {"kind": "externalEdit", "editKind": "edit", "uri": a},
    ]
    session = {"requests": [{"requestId": "r", "message": {"text": "Tidy"}, "response": parts}]}
    assert read(write_json(tmp_path / "s.json", session)).bodies(Edit) == [
        Edit("/shop/c.ipynb", "update", (Hunk("", "x"), Hunk("", "y"))),
        Edit("/shop/a.py", "delete"),
        Edit("/shop/b.py", "create"),
        Edit("/shop/b.py", moved_to="/shop/a.py"),
        Edit("/shop/a.py"),
    ]


def test_copilot_chat_on_the_remote_side_is_placed_by_its_files(home, tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    file = str(tmp_path / "shop/a.py")
    call = {"toolCallId": "c", "toolName": "create_file"}
    records = [
        {"type": "session.start", "data": {"sessionId": "s"}},
        {"type": "user.message", "data": {"content": "Add a cart"}},
        {"type": "tool.execution_start", "data": call | {"arguments": {"filePath": file}}},
        {"type": "tool.execution_complete", "data": {"toolCallId": "c", "success": True}},
    ]
    storage = home / ".vscode-server-insiders/data/User/workspaceStorage/w"
    log = write_lines(storage / "GitHub.copilot-chat/transcripts/s.jsonl", records[:2])
    reading = Reading(*found(home)[0], belongs=str(tmp_path / "shop").__eq__)
    assert reading.read() == []
    write_lines(log, records)
    assert {(event.assistant, event.session) for event in reading.read()} == {("copilot-chat", "s")}
    assert reading.bodies() == [Prompt("Add a cart"), Edit(file, "create", (Hunk("", ""),))]


def test_a_database_on_a_windows_share_has_no_host_in_its_uri():
    assert sqlite_uri(PureWindowsPath(r"\\nas\me\a b.db")) == "file:////nas/me/a%20b.db"
    assert sqlite_uri(PureWindowsPath(r"C:\me\a.db")) == "file:///C:/me/a.db"
    assert sqlite_uri(PurePosixPath("/é?/a.db")) == "file:///%C3%A9%3F/a.db"


@pytest.mark.parametrize("wanted", [True, False])
def test_a_sessions_commit_and_remote_are_given_even_if_it_is_skipped(tmp_path, wanted):
    git = {"commit_hash": "ab12", "repository_url": "git@example.com:shop"}
    header = {"type": "session_meta", "payload": {"id": "s", "cwd": "/gone", "git": git}}
    reading = Reading(write_lines(tmp_path / "s.jsonl", [header]))
    (batch,) = reading.reader.read(reading.path, {}, lambda _: wanted)
    assert (batch.commit, batch.remote) == tuple(git.values())
