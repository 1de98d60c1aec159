"""Copilot Chat in VS Code: a rewritten `.json`, a `.jsonl` log of changes to it, or an export."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from tokenmizer_lsp.assistants.copilot_cli import EventParser
from tokenmizer_lsp.assistants.parsing import todos
from tokenmizer_lsp.assistants.parsing.editor_storage import (
    REMOTE_SIDES,
    VS_CODE,
    user_folders,
    workspace_folder,
)
from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    Malformed,
    as_object,
    child,
    children,
    embedded,
    items,
    label,
    number,
    parse,
    text,
)
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import Recorder
from tokenmizer_lsp.assistants.parsing.snapshots import document_bytes, each, reread
from tokenmizer_lsp.assistants.parsing.streams import files_under, folders_named_in
from tokenmizer_lsp.assistants.parsing.tools import (
    Call,
    ToolResult,
    command_line,
    exit_code_in,
    is_edit,
    is_question,
    is_shell,
    record_call,
)
from tokenmizer_lsp.base.events import Command, Compaction, Delegation, Edit, Hunk, Read, stable_id
from tokenmizer_lsp.workspace.paths import from_uri

_LOG = re.compile(rb'\s*\{\s*"kind"\s*:\s*0\s*,\s*"v"')
_SESSION = re.compile(rb'"requests"\s*:\s*\[\s*(?:\]|\{\s*"(?:requestId|message)")')
_REORDERED = (re.compile(rb'"requests"\s*:\s*\[\s*\{'), re.compile(rb'"response"\s*:\s*\['))
# Over SSH, in WSL or in a container the sessions stay on the desktop, and only this log is here.
_REMOTE_LOGS = "GitHub.copilot-chat/transcripts"
_EDIT_PARTS = ("textEditGroup", "notebookEditGroup", "workspaceEdit", "externalEdit")
_DENIED, _SKIPPED = 0, 5
_FENCE = re.compile(r"`{3,}\w*\s*")


class CopilotChat:
    assistant = "copilot-chat"

    def folders(self, host: Machine) -> list[Path]:
        return [user / "workspaceStorage" for user in user_folders(host, VS_CODE)]

    def find(self, host: Machine) -> Iterator[Path]:
        for storage in self.folders(host):
            for name in (
                os.listdir(storage) if storage.is_dir() and os.access(storage, os.R_OK) else ()
            ):
                for folder in ("chatSessions", _REMOTE_LOGS):
                    for path in files_under(storage / name / folder, ".json", ".jsonl", depth=0):
                        if self.source_of(path, host) == path:
                            yield path

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        if _is_remote_log(changed):
            remote = any(changed.is_relative_to(host.home / side) for side in REMOTE_SIDES)
            has_sessions = (changed.parents[2] / "chatSessions").is_dir()
            return changed if remote and not has_sessions else None
        if changed.parent.name != "chatSessions" or changed.suffix not in (".json", ".jsonl"):
            return None
        if changed.parent.parent.parent not in self.folders(host):
            return None
        log = changed.with_suffix(".jsonl")
        return log if log.exists() else changed

    def recognises(self, path: Path, head: bytes) -> bool:
        if _LOG.match(head):
            return True
        has_requests = _SESSION.search(head) or all(key.search(head) for key in _REORDERED)
        return bool(has_requests) and head.lstrip()[:1] == b"{"

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        take = _take_remote_log if _is_remote_log(path) else _take
        return reread(self.assistant, take, path, cursor, belongs)


def _is_remote_log(path: Path) -> bool:
    return path.match(f"{_REMOTE_LOGS}/*.jsonl")


def _take_remote_log(path: Path, out: Recorder) -> None:
    """It has Copilot CLI's events, no tool output, and often no folder but in the tools' paths."""
    lines = document_bytes(path).decode("utf-8", "replace").split("\n")
    records = list(filter(None, map(embedded, lines)))
    stated = text(child(records[0], "data", "context"), "cwd") if records else ""
    named = [folder for folder in folders_named_in(path) if os.path.exists(f"{folder}/.git")]
    only = named[0] if len(named) == 1 else ""
    out.state.session = path.stem
    out.settle(stated or workspace_folder(path.parents[2]) or only)
    EventParser(path, out).take_all(records)


def _take(path: Path, out: Recorder) -> None:
    out.place(workspace_folder(path.parent.parent))
    data = document_bytes(path)
    session = _replayed(data, out) if _LOG.match(data) else as_object(parse(data))
    requests = items(session, "requests")
    out.attempt(lambda: out.place(out.state.folder or _exported_folder(session)))
    out.state.session = label(session, "sessionId")
    out.clock(session.get("creationDate"))
    each(out, "request", requests, lambda request: _Request(request, out).take())


def _exported_folder(session: Json) -> str:
    for request in children(session, "requests"):
        for part in children(request, "response"):
            if folder := _path(part.get("baseUri")):
                return folder.rstrip("/")
    return ""


def _replayed(log: bytes, out: Recorder) -> Json:
    root: Json = {}
    *lines, unfinished = log.split(b"\n")
    out.where = "line"
    if embedded(unfinished.decode("utf-8", "replace")):
        lines.append(unfinished)
    for out.number, line in enumerate(lines, 1):
        if line.strip():
            out.attempt(_apply, root, line)
    return child(root, "session")


def _apply(root: Json, line: bytes) -> None:
    change = as_object(parse(line))
    *parents, key = "session", *items(change, "k")
    holder: Any = root
    for parent in parents:
        holder = holder[parent]
    kind = change.get("kind")
    if kind in (0, 1):
        if isinstance(holder, list) and key == len(holder):
            holder.append(None)
        holder[key] = change.get("v")
    elif kind == 2:
        kept = (holder.get(key) if isinstance(holder, dict) else holder[key]) or []
        start = number(change, "i")
        kept[len(kept) if start is None else start :] = items(change, "v")
        holder[key] = kept
    elif kind == 3:
        holder[key] = None
    else:
        raise Malformed("an unknown kind of change")


def _path(uri: object) -> str:
    if isinstance(uri, dict):
        if "uri" in uri:
            return _path(uri["uri"])
        return re.sub(r"^/(?=\w:)", "", text(uri, "fsPath", "path"))
    return from_uri(uri) if isinstance(uri, str) else ""


def _other_edits(part: Json) -> Iterator[Edit]:
    """A notebook's edit, or files that were made, moved or removed."""
    path, kind = _path(part.get("uri")), part.get("editKind")
    moves = []
    if part["kind"] == "workspaceEdit":
        moves = [
            (one.get("oldResource"), one.get("newResource")) for one in children(part, "edits")
        ]
    elif kind in ("create", "delete", "rename"):
        moves = [(path, None) if kind == "delete" else (part.get("originalUri"), path)]
    elif path and (kind or items(part, "edits")):
        groups = (group if isinstance(group, list) else [group] for group in items(part, "edits"))
        steps = [as_object(step) for group in groups for step in group]
        written = [text(cell, "source") for step in steps for cell in children(step, "cells")]
        written += [text(child(step, "edit"), "text") for step in steps]
        yield Edit(path, "update", tuple(Hunk("", new) for new in written if new))
    for old, new in ((_path(old), _path(new)) for old, new in moves):
        if old or new:
            change: Literal["create", "delete"] = "delete" if old else "create"
            yield Edit(old, moved_to=new) if old and new else Edit(old or new, change)


def _printed(node: object) -> str:
    """The text of a tool's result, which is stored as the tree that was rendered for the model."""
    if isinstance(node, list):
        return "".join(map(_printed, node))
    if isinstance(node, dict):
        keys = ("text", "content", "value", "node", "children")
        return _printed(next((node[key] for key in keys if key in node), None))
    return node if isinstance(node, str) else ""


class _Request:
    """One prompt and its reply. The reply's parts say what happened, and in what order.

    The model's own calls, stored apart, add what the parts lack: old text, output and answers.
    """

    def __init__(self, request: Json, out: Recorder) -> None:
        self.request, self.out = request, out
        self.id = label(request, "requestId") or stable_id(request.get("timestamp"), out.order)
        self.metadata = child(request, "result", "metadata")
        self.said: list[str] = []
        self.after_edit = False
        self.calls: list[tuple[Call, str]] = []
        results = child(self.metadata, "toolCallResults")
        for step in children(self.metadata, "toolCallRounds"):
            for call in children(step, "toolCalls"):
                made = Call(self.id, text(call, "name"), embedded(call.get("arguments")))
                self.calls.append((made, _printed(results.get(label(call, "id")))))

    def take(self) -> None:
        out, request = self.out, self.request
        out.state.session = out.state.session or self.id
        if request.get("shouldBeRemovedOnSend"):
            return
        out.clock(request.get("timestamp"))
        message = request.get("message")
        typed = message if isinstance(message, str) else text(child(request, "message"), "text")
        if not request.get("confirmation") and not request.get("isSystemInitiated"):
            record_prompt(out, self.id, typed.removeprefix("@agent ").removeprefix("@workspace "))
        parts = children(request, "response")
        if not any(
            part.get("kind") in ("toolInvocationSerialized", *_EDIT_PARTS) for part in parts
        ):
            self._calls_alone()
        for part in parts:
            out.attempt(self._part, part)
        self._end_prose()
        self._questions()
        if self.metadata.get("summary") or self.metadata.get("summaries"):
            out.emit(self.id, Compaction())
        out.usage(number(self.metadata, "promptTokens"), model=text(request, "modelId"))

    def _part(self, part: Json) -> None:
        kind = part.get("kind")
        if kind in (None, "markdownContent", "markdownVuln"):
            self.said.append(text(child(part, "content") or part, "value"))
        elif kind == "inlineReference":
            target = part.get("inlineReference")
            name = text(part, "name") or text(embedded(target), "name") or _path(target)
            folder = self.out.state.folder.replace("\\", "/") + "/"
            name = name.replace("\\", "/")
            self.said.append(f"`{name.removeprefix(folder) if folder != '/' else name}`")
        elif kind in _EDIT_PARTS:
            self._end_prose()
            self.after_edit = True
            if kind == "textEditGroup":
                self._edit(part)
            else:
                for edit in _other_edits(part):
                    self.out.emit(self.id, edit)
        elif kind == "toolInvocationSerialized":
            self._end_prose()
            confirmed = part.get("isConfirmed")
            if confirmed is not False and embedded(confirmed).get("type") not in (
                _DENIED,
                _SKIPPED,
            ):
                self._tool(part)

    def _end_prose(self) -> None:
        said, self.said = "".join(self.said), []
        # An edit is shown inside a code fence, whose halves land in the prose on either side.
        lines = said.strip().split("\n")
        if self.after_edit and _FENCE.fullmatch(lines[0]):
            del lines[0]
        if sum(line.startswith("```") for line in lines) % 2 and _FENCE.fullmatch(lines[-1]):
            del lines[-1]
        said, self.after_edit = "\n".join(lines), False
        self.out.prose(self.id, said, revisable=True)

    def _edit(self, part: Json) -> None:
        path = _path(part.get("uri"))
        edits = [edit for group in items(part, "edits") for edit in group]
        if not path or not edits:
            return
        written = "".join(text(edit, "text") for edit in edits)
        longest = max(written.split("\n"), key=len).strip()
        for index, (call, _) in enumerate(self.calls):
            given = call.arguments
            new = given.get("newString", given.get("content"))
            same_file = str(given.get("filePath")).lower() == path.lower()
            if is_edit(call.name) and same_file and isinstance(new, str) and longest in new:
                record_call(self.out, self.calls.pop(index)[0], ToolResult())
                return
        self.out.emit(self.id, Edit(path, "update", (Hunk("", written),)))

    def _tool(self, part: Json) -> None:
        details, out = child(part, "toolSpecificData"), self.out
        kind = details.get("kind")
        if kind == "terminal":
            self._terminal(details)
        elif kind == "todoList":
            todos.replace_list(out, self.id, todos.listed(children(details, "todoList")))
        elif kind == "subagent":
            purpose = text(details, "description", "prompt")[:300]
            out.emit(self.id, Delegation(text(details, "agentName") or "sub-agent", purpose))
        elif text(part, "toolId").endswith(("readFile", "read_file")):
            for uri in child(embedded(part.get("invocationMessage")), "uris").values():
                out.emit(self.id, Read(_path(uri)))

    def _terminal(self, details: Json) -> None:
        line = child(details, "commandLine")
        proposed = text(line, "original") or text(details, "command")
        output = text(child(details, "terminalCommandOutput"), "text").replace("\r\n", "\n")
        for index, (call, printed) in enumerate(self.calls):
            if is_shell(call.name) and command_line(call.arguments) == proposed:
                output = output or printed
                del self.calls[index]
                break
        exit_code = number(child(details, "terminalCommandState"), "exitCode")
        if command := text(line, "userEdited", "toolEdited") or proposed:
            ran = Command(command, output, exit_code_in(output) if exit_code is None else exit_code)
            self.out.emit(self.id, ran, cwd=_path(details.get("cwd")))

    def _calls_alone(self) -> None:
        for call, printed in self.calls:
            failed = bool(printed) and is_edit(call.name) and "success" not in printed.lower()
            if not is_question(call.name) and not printed.startswith("The user chose to skip"):
                record_call(self.out, call, ToolResult(printed, failed, exit_code_in(printed)))

    def _questions(self) -> None:
        for call, printed in self.calls:
            if is_question(call.name):
                record_call(self.out, call, ToolResult(printed))
