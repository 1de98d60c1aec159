"""Tool calls by their common names, which the assistants largely share."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from tokenmizer_lsp.assistants.parsing import todos
from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    children,
    embedded,
    items,
    label,
    strings,
    text,
    under,
)
from tokenmizer_lsp.assistants.parsing.hunks import diff_hunks, patch_edits, replacement_hunks
from tokenmizer_lsp.assistants.parsing.reading_turns import is_reading_tool
from tokenmizer_lsp.assistants.parsing.recorder import Recorder
from tokenmizer_lsp.base.events import Answer, Command, Delegation, Edit, Hunk, Plan, Read
from tokenmizer_lsp.workspace.paths import from_uri

_PATHS = (
    *("file_path", "filePath", "path", "target_file", "targetFile", "notebook_path", "filepath"),
    *("absolute_path", "absolutePath", "relativeWorkspacePath", "filename", "file"),
)
_OLD = ("old_string", "oldString", "old_str", "old_text", "oldText", "old")
_NEW = ("new_string", "newString", "new_str", "new_text", "newText", "new", "new_source")
_WHOLE = ("content", "contents", "file_text", "text", "code", "code_edit", "insert_text")
_EXIT_CODE = re.compile(
    r"^[\[<(]?(?:(?:Process|Command) (?:exited|failed) with )?"
    r"(?:exit )?code:? (-?\d{1,10})[\]>).]?$",
    re.IGNORECASE | re.MULTILINE,
)
_SHELLS = ("sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd")


@dataclass(frozen=True, slots=True)
class Call:
    origin: str
    """Names the call for event ids."""
    name: str
    arguments: Json


@dataclass(frozen=True, slots=True)
class ToolResult:
    """What the transcript says came of a call. Where it says nothing, the call counts as made."""

    output: str = ""
    failed: bool = False
    """The tool did not do its work. A command with an exit code did, whatever the code."""
    exit_code: int | None = None
    hunks: tuple[Hunk, ...] = ()
    """The host's own diff, which has the lines around the change."""
    created: bool | None = None
    path: str = ""
    agent: str = ""
    answers: Json = field(default_factory=dict)
    """By each question's id, text, header or index."""


def record_call(out: Recorder, call: Call, result: ToolResult) -> None:
    """Emit what the call did, if it is of a kind that the memory keeps."""
    if is_reading_tool(call.name):
        out.start_reading(call.origin)
    take = _TOOLS.get(_plain(call.name))
    if take and (not result.failed or (take is _command and result.exit_code is not None)):
        take(out, call, result)


def is_known(name: str) -> bool:
    return _plain(name) in _TOOLS or is_reading_tool(name)


def is_shell(name: str) -> bool:
    return _TOOLS.get(_plain(name)) is _command


def is_edit(name: str) -> bool:
    return _TOOLS.get(_plain(name)) in (_write, _edit, _editor, _patch, _delete)


def is_question(name: str) -> bool:
    return _TOOLS.get(_plain(name)) is _question


def exit_code_in(output: str) -> int | None:
    """The exit code that a host wrote on a line of its own, before or after the output."""
    found = _EXIT_CODE.match(output)
    found = found or _EXIT_CODE.match(output.rstrip()[-200:].rpartition("\n")[2])
    return int(found[1]) if found else None


def command_line(arguments: Json) -> str:
    """The command as it would be typed, without the shell that the host ran it through."""
    key = next((key for key in ("command", "cmd", "commands") if arguments.get(key)), "command")
    if not isinstance(arguments.get(key), list):
        return text(arguments, key)
    words = strings(arguments, key)
    if key == "commands":
        return "\n".join(words)
    program = re.split(r"[/\\]", words[0])[-1].lower().removesuffix(".exe") if words else ""
    if (
        len(words) > 2
        and program in _SHELLS
        and words[-2].lower() in ("-c", "-lc", "-command", "/c")
    ):
        return words[-1]
    return shlex.join(words)


def applies_patch(command: str) -> bool:
    before, found, _ = command.partition("*** Begin Patch")
    return bool(found) and "apply_patch" in before.replace("applypatch", "apply_patch")


def record_patch(out: Recorder, origin: str, patch: str, cwd: str = "") -> None:
    if moved := re.match(r"\s*cd ['\"]?([^'\"&\n]{1,500}?)['\"]? ?&&", patch):
        cwd = under(cwd or out.state.cwd, moved[1])
    for edit in patch_edits(patch):
        out.emit(origin, edit, cwd=cwd)


def _plain(name: str) -> str:
    return name.lower().removesuffix("_v2").replace("_", "")


def _path(call: Call, result: ToolResult) -> str:
    return from_uri(result.path or text(call.arguments, *_PATHS))


def _command(out: Recorder, call: Call, result: ToolResult) -> None:
    command = command_line(call.arguments)
    folder = text(call.arguments, "workdir", "cwd", "dir_path", "directory", "working_directory")
    cwd = under(out.state.cwd, folder)
    if applies_patch(command):
        if result.exit_code == 0 or "Success. Updated" in result.output:
            record_patch(out, call.origin, command, cwd)
    elif command.strip():
        out.emit(call.origin, Command(command, result.output, result.exit_code), cwd=cwd)


def _write(out: Recorder, call: Call, result: ToolResult) -> None:
    if path := _path(call, result):
        change: Literal["create", "update"] = "update" if result.created is False else "create"
        hunks = result.hunks or (Hunk("", text(call.arguments, *_WHOLE, *_NEW)),)
        out.emit(call.origin, Edit(path, change, hunks))


def _edit(out: Recorder, call: Call, result: ToolResult) -> None:
    arguments = call.arguments
    steps = children(arguments, "edits") or children(arguments, "replacements") or [arguments]
    by_path: dict[str, list[Hunk]] = {}
    for step in steps:
        path = result.path or text(step, *_PATHS) or text(arguments, *_PATHS)
        by_path.setdefault(from_uri(path), []).extend(_hunks_in(step))
    for path, hunks in by_path.items():
        if path:
            change: Literal["create", "update"] = "create" if result.created else "update"
            out.emit(call.origin, Edit(path, change, result.hunks or tuple(hunks)))


def _hunks_in(step: Json) -> tuple[Hunk, ...]:
    if diff := text(step, "diff", "patch"):
        return tuple(hunk for _, hunk in replacement_hunks(diff)) or diff_hunks(diff)
    old, new = text(step, *_OLD), text(step, *_NEW, *_WHOLE)
    return (Hunk(old, new),) if old != new else ()


def _editor(out: Recorder, call: Call, result: ToolResult) -> None:
    """One tool for several actions, which its `command` argument names."""
    actions = {"view": _read, "create": _write}
    actions.get(text(call.arguments, "command"), _edit)(out, call, result)


def _patch(out: Recorder, call: Call, result: ToolResult) -> None:
    patch = text(call.arguments, "input", "patch", "patchText")
    if "*** Begin Patch" in patch:
        record_patch(out, call.origin, patch)
    else:
        _edit(out, call, result)


def _delete(out: Recorder, call: Call, result: ToolResult) -> None:
    if path := _path(call, result):
        out.emit(call.origin, Edit(path, "delete"))


def _read(out: Recorder, call: Call, result: ToolResult) -> None:
    several = items(call.arguments, "files") or items(call.arguments, "file_paths")
    paths = [each if isinstance(each, str) else text(embedded(each), "path") for each in several]
    for path in filter(None, paths or [_path(call, result)]):
        out.emit(call.origin, Read(path))


def _todo_list(out: Recorder, call: Call, result: ToolResult) -> None:
    arguments = call.arguments
    key = next((key for key in ("todos", "plan", "todoList") if key in arguments), "")
    if isinstance(arguments.get(key), str):
        todos.replace_list(out, call.origin, todos.checklist(arguments[key]))
    elif "merge" in arguments:
        for entry in children(arguments, key):
            wording, status = text(entry, "content"), text(entry, "status")
            item_id = label(entry, "id") or wording
            todos.change_item(
                out, call.origin, item_id, wording, status, new=not arguments["merge"]
            )
    elif key:
        todos.replace_list(out, call.origin, todos.listed(children(arguments, key)))


def _question(out: Recorder, call: Call, result: ToolResult) -> None:
    questions = children(call.arguments, "questions")
    answers = result.answers or embedded(embedded(result.output).get("answers"))
    if not questions and not answers:
        questions, answers = [call.arguments], {"0": result.output}
    for index, question in enumerate(questions):
        asked = text(question, "question", "title", "prompt")
        names = (label(question, "id"), asked, text(question, "header"), str(index))
        chosen = _chosen(next((answers[name] for name in names if name in answers), None))
        options = {}
        for option in items(question, "options") or items(question, "choices"):
            described = option if isinstance(option, dict) else {"label": option}
            options[_choice(text(described, "label"))] = text(described, "description")
        if asked and chosen:
            answer = ", ".join(chosen)
            picked = {*chosen, *answer.split(", ")}
            detail = " ".join(options[name] for name in options if name in picked).strip()
            others = tuple(name for name in options if name not in picked)
            out.emit(call.origin, Answer(asked, answer, detail, others))


def _chosen(answer: object) -> list[str]:
    if isinstance(answer, dict):
        answer = [*items(answer, "answers"), *items(answer, "selected"), answer.get("freeText")]
    values = answer if isinstance(answer, list) else [answer]
    return [_choice(value) for value in values if isinstance(value, str) and value.strip()]


def _choice(name: str) -> str:
    return name.replace(" (Recommended)", "").removeprefix("user_note: ").strip()


def _plan(out: Recorder, call: Call, result: ToolResult) -> None:
    if plan := text(call.arguments, "plan", "summary").strip():
        verdict = result.output[:80].lower()
        refused = "rejected" in verdict or "not approved" in verdict
        approved = False if refused else True if "approved" in verdict else None
        out.emit(call.origin, Plan(plan, approved))


def _delegation(out: Recorder, call: Call, result: ToolResult) -> None:
    purpose = text(call.arguments, "description", "task_name", "objective", "prompt", "message")
    kind = text(call.arguments, "subagent_type", "agent_type", "agent_name", "agentName")
    out.emit(call.origin, Delegation(result.agent or kind or "sub-agent", purpose[:300]))


_NAMES: dict[Callable[[Recorder, Call, ToolResult], None], str] = {
    _command: "bash shell powershell terminal local_shell shell_command exec_command run_command"
    " run_commands execute_command execute_bash run_shell_command run_in_terminal"
    " run_terminal_cmd run_terminal_command container.exec",
    _write: "write create write_file create_file create_new_file write_to_file",
    _edit: "edit multi_edit notebook_edit replace str_replace search_replace search_and_replace"
    " edit_file edit_existing_file replace_in_file replace_string_in_file apply_diff"
    " multi_replace_string_in_file insert_edit_into_file single_find_and_replace insert_content",
    _editor: "editor str_replace_editor str_replace_based_edit_tool text_editor",
    _patch: "apply_patch patch",
    _delete: "delete delete_file",
    _read: "read view read_file read_files view_file",
    _todo_list: "todo_write write_todos update_plan manage_todo_list update_todo_list",
    _question: "ask_user ask_user_question ask_question ask_questions vscode_ask_questions"
    " question request_user_input ask_followup_question",
    _plan: "exit_plan_mode create_plan",
    _delegation: "agent task spawn_agent invoke_agent run_subagent",
}
_TOOLS = {_plain(name): take for take, names in _NAMES.items() for name in names.split()}
