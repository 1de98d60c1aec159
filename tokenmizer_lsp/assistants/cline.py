"""Cline: a rewritten list of messages for each session, or the older tasks' two lists."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from tokenmizer_lsp.assistants.parsing import todos
from tokenmizer_lsp.assistants.parsing.editor_storage import VS_CODE, user_folders
from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    Malformed,
    as_object,
    blocks,
    child,
    embedded,
    items,
    label,
    number,
    parse,
    text,
)
from tokenmizer_lsp.assistants.parsing.hunks import diff_hunks, patch_edits, replacement_hunks
from tokenmizer_lsp.assistants.parsing.messages import calls_in, results_in, said_in
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt, tagged
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import Recorder, State
from tokenmizer_lsp.assistants.parsing.snapshots import Oversized, document, each, reread, side_file
from tokenmizer_lsp.assistants.parsing.streams import files_under, head_of
from tokenmizer_lsp.assistants.parsing.tools import Call, ToolResult, is_edit, is_shell, record_call
from tokenmizer_lsp.base.events import Command, Compaction, Edit, Hunk, Read
from tokenmizer_lsp.workspace.paths import is_absolute

_SCREEN, _MODEL = "ui_messages.json", "api_conversation_history.json"
_EXTENSIONS = ("saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline")
_OPENING = re.compile(
    rb'\s*(?:\[\s*\{\s*"ts"\s*:\s*\d+\s*,\s*"type"\s*:\s*"(?:say|ask)"'
    rb'|\{[^\[]{0,500}"agent"\s*:\s*"(?:lead|subagent|teammate)"'
    rb'|\[\s*\{\s*"role"[^<]{0,200}<task>.*?<environment_details>)',
    re.DOTALL,
)
_WORKING_FOLDER = re.compile(
    r"# Current (?:Working|Workspace) Directory \(([^\n]{1,1000}?)\) Files"
)
_EXITED = re.compile(r"(?:exited with code|[Ee]xit code:?) (-?\d{1,10})")
_XML_CALL = re.compile(
    r"^<(write_to_file|replace_in_file|apply_diff|execute_command|read_file|attempt_completion"
    r"|ask_followup_question|plan_mode_respond|list_files|search_files|use_mcp_tool)>",
    re.MULTILINE,
)
_XML_ARGUMENTS = ("path", "content", "diff", "command", "result", "response", "task_progress")
_DENIED = "The user denied"
_FAILED = (_DENIED, "The tool execution failed", "Error executing", "Skipping tool")
_RESULT = re.compile(r"\[(\w+)(?: .*?)?\] Result:\s*", re.DOTALL)
# A tool's output may hold the same tags, so they count only where Cline puts them.
_WRAPPER = re.compile(
    r"(?:\A\s*|(?:\] Result:|provided (?:the following )?feedback[^\n<]{0,200}"
    r"|instructions for task continuation:)\s{0,4})"
    r"<(user_input|task|feedback|answer|user_message)[ >]"
)
_EDITS = ("editedExistingFile", "newFileCreated", "fileDeleted", "appliedDiff")

_Results = dict[str, list[ToolResult]]
"""For each command and each file's name, the results of its calls in order."""


class Cline:
    assistant = "cline"

    def folders(self, host: Machine) -> list[Path]:
        environ = host.environ
        data = Path(environ.get("CLINE_DATA_DIR") or host.folder_of(self.assistant) / "data")
        editors = user_folders(host, (*VS_CODE, "Cursor"))
        older = [
            user / "globalStorage" / name / "tasks" for user in editors for name in _EXTENSIONS
        ]
        sessions = Path(environ.get("CLINE_SESSION_DATA_DIR") or data / "sessions")
        return [sessions, data / "tasks", *older]

    def find(self, host: Machine) -> Iterator[Path]:
        for folder in self.folders(host):
            yield from files_under(folder, ".messages.json", _SCREEN, depth=1)

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        named = changed.name.endswith((".messages.json", _SCREEN))
        return changed if named and changed.parent.parent in self.folders(host) else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return bool(_OPENING.match(head)) or path.name.endswith((".messages.json", _SCREEN))

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        # An older task's two lists tell the same story, and only one has times.
        if path.name == _MODEL and path.with_name(_SCREEN).is_file():
            path = path.with_name(_SCREEN)
        return reread(self.assistant, _take, path, cursor, belongs)


def _take(path: Path, out: Recorder) -> None:
    state = out.state
    state.session = path.resolve().parent.name
    out.settle(_folder(path))
    whole = document(path)
    if isinstance(whole, list) and whole and "role" not in embedded(whole[0]):
        screen = _Screen(out, _results_beside(path), len(whole))
        each(out, "message", whole, screen.take)
        screen.settle()
        return
    session = {"messages": whole} if isinstance(whole, list) else as_object(whole)
    own = label(session, "sessionId") or state.session
    if session.get("agent") in ("subagent", "teammate"):
        state.agent = path.name.removesuffix(".messages.json")
    else:
        state.session = own
    out.clock(side_file(path.with_name(f"{path.parent.name}.json")).get("started_at"))
    each(
        out,
        "message",
        items(session, "messages"),
        _Conversation(out, partial(record_call, out)).take,
    )


def _results_beside(screen: Path) -> _Results | None:
    """Only the model's list says whether the user denied a call, and how a command ended."""
    results: _Results = {}

    def note(call: Call, result: ToolResult) -> None:
        # A call that failed by itself was never put to the user, so the screen has no match for it.
        if result.failed and result.exit_code is None and not result.output.startswith(_DENIED):
            return
        if is_shell(call.name):
            results.setdefault(text(call.arguments, "command").strip(), []).append(result)
        elif is_edit(call.name):
            patched = [edit.path for edit in patch_edits(text(call.arguments, "input"))]
            for path in patched or [text(call.arguments, "path", "absolutePath")]:
                results.setdefault(_file_name(path), []).append(result)

    try:
        messages = document(screen.with_name(_MODEL))
    except (OSError, Malformed, Oversized):
        return None
    unused = Recorder("", State(), lambda _: False, 0)
    each(
        unused, "", messages if isinstance(messages, list) else (), _Conversation(unused, note).take
    )
    return results


def _file_name(path: str) -> str:
    """One list may have a path whole where the other has it from the workspace."""
    return "/" + re.split(r"[/\\]", path)[-1]


def _folder(path: Path) -> str:
    task = path.parent
    for name in (f"{task.name}.json", "history_item.json"):
        if folder := text(side_file(task / name), "cwd", "workspace_root", "workspace"):
            return folder
    for source in (task / _MODEL, path):
        head = head_of(source, 1 << 20).decode("utf-8", "replace") if source.is_file() else ""
        # A window with several folders gives a name there, and no path.
        if (found := _WORKING_FOLDER.search(head)) and is_absolute(found[1]):
            return found[1].replace("\\\\", "\\")
    try:
        history = document(task.parent.parent / "state/taskHistory.json")
    except (OSError, Malformed, Oversized):
        return ""
    entries = map(embedded, history if isinstance(history, list) else ())
    entry = next((one for one in entries if one.get("id") == task.name), {})
    return text(entry, "cwdOnTaskInitialization")


def _typed_in(message: str) -> str:
    opening = None if message.startswith("[read_file") else _WRAPPER.search(message)
    return (tagged(message[opening.start() :], opening[1]) or "") if opening else ""


def _exit_code(output: str) -> int | None:
    found = _EXITED.search(output[:200]) or _EXITED.search(output[-200:])
    return int(found[1]) if found else None


class _Conversation:
    """The messages that the model saw. Older versions write tool calls as XML in the text."""

    def __init__(self, out: Recorder, record: Callable[[Call, ToolResult], None]) -> None:
        self.out, self.record = out, record
        self.calls: dict[str, Call] = {}

    def take(self, message: Json) -> None:
        out = self.out
        out.clock(message.get("ts"))
        origin = label(message, "id") or f"{out.state.session}:{out.state.agent}:{out.order}"
        if message.get("role") == "assistant":
            self._assistant(message, origin)
            return
        for block in blocks(message, "content"):
            if call := self.calls.pop(label(block, "tool_use_id") or "?", None):
                out.attempt(self._result, call, block)
        said = "\n".join(said_in(message))
        answered = self._results_in_text(said_in(message))
        if wrapped := _typed_in(said):
            record_prompt(out, origin, wrapped)
        elif "id" in message and not answered and not said.startswith("["):
            record_prompt(out, origin, said)

    def _results_in_text(self, texts: list[str]) -> bool:
        """A result may be plain text under its tool's name, and go on in the next blocks."""
        replies: list[tuple[str, list[str]]] = []
        for block in texts:
            if heading := _RESULT.match(block):
                replies.append((heading[1], [block[heading.end() :]]))
            elif replies:
                replies[-1][1].append(block)
        for name, parts in replies:
            reply = "\n".join(parts).partition("<environment_details>")[0].strip()
            if call_id := next((key for key, call in self.calls.items() if call.name == name), ""):
                self._result(self.calls.pop(call_id), {"content": reply})
        if replies:
            self.calls.clear()
        return bool(replies)

    def _assistant(self, message: Json, origin: str) -> None:
        out, said = self.out, "\n\n".join(said_in(message))
        calls = list(calls_in(message))
        if xml := _XML_CALL.search(said):
            body, said = said[xml.end() :], said[: xml.start()]
            given = {name: tagged(body, name) for name in _XML_ARGUMENTS}
            calls.append(("xml", xml[1], {name: value for name, value in given.items() if value}))
        out.prose(origin, said.rpartition("</thinking>")[2], revisable=True)
        for call_id, name, arguments in calls:
            self.calls[call_id] = Call(f"{origin}:{call_id}", name, arguments)
            if name in ("attempt_completion", "plan_mode_respond"):
                out.prose(f"{origin}:{call_id}", text(arguments, "result", "response"))
            if progress := text(arguments, "task_progress"):
                todos.replace_list(out, origin, todos.checklist(progress))
        counts = ("inputTokens", "cacheReadTokens", "cacheWriteTokens")
        out.usage(sum(number(child(message, "metrics"), name) or 0 for name in counts))

    def _result(self, call: Call, block: Json) -> None:
        outcomes = _outcomes(block.get("content"))
        if is_shell(call.name) and outcomes:
            for outcome in outcomes:
                error, worked = text(outcome, "error"), outcome.get("success") is True
                output = "\n".join(filter(None, (text(outcome, "result"), error)))
                ran = replace(call, arguments={"command": text(outcome, "query")})
                exit_code = 0 if worked else _exit_code(error or output)
                self.record(ran, ToolResult(output, not worked, exit_code))
            return
        if outcomes:
            result = ToolResult(failed=any(outcome.get("success") is False for outcome in outcomes))
        else:
            _, result = next(results_in({"content": [{**block, "type": "tool_result"}]}))
            heading = _RESULT.match(result.output)
            output = result.output[heading.end() if heading else 0 :]
            exit_code = _exit_code(output) if is_shell(call.name) else None
            result = ToolResult(output, result.failed or output.startswith(_FAILED), exit_code)
        creates = call.name == "editor" and call.arguments.keys().isdisjoint(
            ("old_text", "insert_line")
        )
        self.record(call, replace(result, created=creates or None))


def _outcomes(content: object) -> list[Json]:
    """A tool's structured results, one for each command or file."""
    if isinstance(content, str) and content.startswith(("[{", "{")):
        try:
            content = parse(content)
        except Malformed:
            return []
    values = content if isinstance(content, list) else [content]
    return [value for value in values if isinstance(value, dict) and "success" in value]


class _Screen:
    """What an older version showed. A tool's message counts once the model is called again."""

    def __init__(self, out: Recorder, results: _Results | None, length: int) -> None:
        self.out, self.results, self.length = out, results, length
        self.waiting: list[Edit | Command] = []
        self.origin = ""
        self.asked = False

    def settle(self, proceeded: bool = False) -> None:
        # The model's list is saved a moment later, and an edit once given cannot be taken back.
        early = self.results is not None and self.out.number == self.length
        for body in self.waiting:
            key = body.command.strip() if isinstance(body, Command) else _file_name(body.path)
            if not (results := (self.results or {}).get(key)):
                made = not self.asked or (proceeded and not early)
            else:
                result = results.pop(0)
                made = not result.output.startswith(_DENIED)
                if isinstance(body, Command):
                    body = Command(body.command, body.output, result.exit_code)
            if made:
                self.out.emit(self.origin, body)
        self.waiting = []

    def take(self, message: Json) -> None:
        out, kind, said = self.out, text(message, "say", "ask"), text(message, "text")
        if message.get("partial"):
            return
        if kind == "command_output":
            if self.waiting and isinstance(ran := self.waiting[0], Command):
                output = f"{ran.output}\n{said}" if ran.output else said
                self.waiting, self.asked = [Command(ran.command, output)], False
            return
        if kind in ("error", "diff_error", "clineignore_error"):
            self.waiting = [body for body in self.waiting if isinstance(body, Command)]
        refusal = kind == "user_feedback" and bool(self.waiting) and self.asked
        if kind in ("api_req_started", "user_feedback", "tool", "command", "completion_result"):
            self.settle(proceeded=not refusal)
        out.clock(message.get("ts"))
        origin = f"{out.state.session}:{label(message, 'ts')}:{out.number}"
        if kind in ("task", "user_feedback") or out.number == 1:
            out.prompt(origin, said, refusal=refusal)
        elif kind in ("text", "completion_result", "plan_mode_respond", "followup"):
            said = text(embedded(said), "response", "question") or said
            out.prose(origin, said.removesuffix("HAS_CHANGES"), revisable=True)
        elif kind in ("tool", "command"):
            self.origin, self.asked = origin, message.get("type") == "ask"
            command = Command(said.removesuffix("REQ_APP"))
            self.waiting = [command] if kind == "command" else [*self._tool(embedded(said))]
        elif kind == "task_progress":
            todos.replace_list(out, origin, todos.checklist(said))
        elif kind == "condense_context":
            out.emit(origin, Compaction())
        elif kind == "api_req_started":
            counts = ("tokensIn", "cacheReads", "cacheWrites")
            out.usage(sum(number(embedded(said), name) or 0 for name in counts))

    def _tool(self, tool: Json) -> list[Edit]:
        name, path = text(tool, "tool"), text(tool, "path")
        if name == "readFile" and path:
            self.out.emit(self.origin, Read(path))
        if name not in _EDITS or not path:
            return []
        written = text(tool, "diff", "content")
        if name == "fileDeleted":
            return [Edit(path, "delete")]
        if edits := patch_edits(written):
            return edits
        if name == "newFileCreated":
            return [Edit(path, "create", (Hunk("", text(tool, "content")),))]
        hunks = tuple(hunk for _, hunk in replacement_hunks(written)) or diff_hunks(written)
        return [Edit(path, "update", hunks or (Hunk("", written),))]
