"""Gemini CLI: an appended log in which messages are written again as they grow, or older JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    as_object,
    blocks,
    child,
    children,
    embedded,
    items,
    label,
    moment,
    number,
    text,
)
from tokenmizer_lsp.assistants.parsing.hunks import diff_hunks
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt, tagged
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import Recorder, keep
from tokenmizer_lsp.assistants.parsing.snapshots import (
    document,
    each,
    is_one_document,
    reread,
    side_file,
)
from tokenmizer_lsp.assistants.parsing.streams import (
    files_under,
    folders_named_in,
    head_of,
    unreadable,
)
from tokenmizer_lsp.assistants.parsing.tailing import LineParser, tail
from tokenmizer_lsp.assistants.parsing.tools import Call, ToolResult, is_shell, record_call
from tokenmizer_lsp.base.events import Compaction, Rewind, stable_id

_WINDOW_TOKENS = 1_048_576
_HEADER = re.compile(rb'\s*\{[^{\[]{0,500}"projectHash"')
_LATE_HASH = re.compile(rb'"projectHash"\s*:\s*"[0-9a-f]{64}"')
_KINDS = ("user", "gemini", "info", "warning", "error")
_TRAILER = re.compile(
    r"(Exit Code|Signal|Process Group PGID|Background PIDs|Error): (.*)|</untrusted_context>"
)
_REPLAY_SECONDS = 1
_MAX_PROMPTS = 100
_MAX_GROWING = 8
_MAX_CALLS = 64


def _hash(folder: str) -> str:
    return sha256(folder.encode("utf-8", "replace")).hexdigest()


class GeminiCli:
    assistant = "gemini-cli"

    def __init__(self) -> None:
        # Older sessions name their project only by a hash, which the checkouts are tried against.
        self._roots: dict[str, str] = {}

    def folders(self, host: Machine) -> list[Path]:
        self._roots.update((_hash(str(root)), str(root)) for root in host.roots)
        return [host.folder_of(self.assistant) / "tmp"]

    def find(self, host: Machine) -> Iterator[Path]:
        for path in files_under(self.folders(host)[0], ".json", ".jsonl", depth=3):
            if self.source_of(path, host) == path:
                yield path

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        folder = self.folders(host)[0]
        if changed.suffix not in (".json", ".jsonl") or not changed.is_relative_to(folder):
            return None
        if changed.relative_to(folder).parts[1:2] != ("chats",):
            return None
        log = changed.with_suffix(".jsonl")
        return log if log.exists() else changed

    def recognises(self, path: Path, head: bytes) -> bool:
        return bool(_HEADER.match(head) or (_LATE_HASH.search(head) and is_one_document(head)))

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        try:
            by_line = ".jsonl" in path.suffixes or not is_one_document(head_of(path, 1 << 16))
        except OSError as error:
            return unreadable(cursor, error)
        if by_line:
            return tail(self.assistant, partial(_Parser, roots=self._roots), path, cursor, belongs)
        return reread(self.assistant, self._take_document, path, cursor, belongs)

    def _take_document(self, path: Path, out: Recorder) -> None:
        session, parser = as_object(document(path)), _Parser(path, out, self._roots)
        parser.header(session)
        each(out, "message", items(session, "messages"), parser.message)


class _Parser(LineParser):
    def __init__(self, path: Path, out: Recorder, roots: dict[str, str]) -> None:
        super().__init__(path, out)
        self._roots = roots

    def take(self, record: Json) -> None:
        notes = self.state.notes
        if "projectHash" in record or not self.state.session:
            self.header(record)
        if "id" in record:
            self.message(record)
        elif "$rewindTo" in record:
            target = _short(label(record, "$rewindTo"))
            growing = notes.get("growing", {}).get(target, [None])
            if (order := notes.get("prompts", {}).get(target, growing[0])) is not None:
                self.out.emit(f"{target}:{self.out.order}", Rewind(order))
        elif "$patch" in record:
            if child(record, "$patch").get("removeIds"):
                notes.pop("compacted_at", None)
        elif "$set" in record or "projectHash" in record:
            # Once there is history, a whole list only restates it for the model.
            if not notes.get("prompts"):
                for message in children(child(record, "$set") or record, "messages"):
                    self.out.attempt(self.message, message)
        else:
            self.out.unknown("")

    def header(self, header: Json) -> None:
        state = self.state
        state.session, state.agent = label(header, "sessionId") or self.path.stem, ""
        if header.get("kind") == "subagent":
            state.agent = state.session
            if self.path.parent.parent.name == "chats":
                state.session = self.path.parent.name
        self.out.settle(state.folder or self._folder(label(header, "projectHash")))
        self.out.clock(header.get("startTime"))

    def _folder(self, project_hash: str) -> str:
        for project in self.path.parents[1:3]:
            if (project / ".project_root").is_file():
                return head_of(project / ".project_root", 4096).decode("utf-8", "replace").strip()
            known = embedded(side_file(project.parent.parent / "projects.json").get("projects"))
            for folder, name in known.items():
                if name == project.name:
                    return folder
        if project_hash in self._roots:
            return self._roots[project_hash]
        return next(
            (each for each in folders_named_in(self.path) if _hash(each) == project_hash), ""
        )

    def message(self, message: Json) -> None:
        notes, out, origin = self.state.notes, self.out, label(message, "id")
        at, kind = moment(message.get("timestamp")), text(message, "type")
        # A compaction writes the messages that it keeps again, at once, under new ids.
        if "compacted_at" in notes and at - notes["compacted_at"] < _REPLAY_SECONDS:
            return
        notes.pop("compacted_at", None)
        out.clock(at)
        parts = [part for part in blocks(message, "content") if not part.get("thought")]
        said = "".join(text(part, "text") for part in parts)
        if kind not in _KINDS:
            out.unknown(kind)
        elif kind == "gemini":
            self._reply(message, origin, said)
        elif kind == "user" and said.lstrip().startswith("<state_snapshot>"):
            notes["compacted_at"] = at
            out.emit(origin, Compaction())
        elif kind == "user" and _short(origin) not in notes.get("prompts", {}):
            if any("functionResponse" in part for part in parts):
                return
            order = out.order
            record_prompt(out, origin, said.partition("--- Content from referenced files")[0])
            if out.order > order:
                keep(notes.setdefault("prompts", {}), _short(origin), order, _MAX_PROMPTS)

    def _reply(self, message: Json, origin: str, said: str) -> None:
        notes, out = self.state.notes, self.out
        growing = notes.setdefault("growing", {})
        order, told, counted = growing.get(_short(origin), (out.order, "", False))
        resume_at = max(out.order, order + 1)
        if _short(said) != told:
            out.order = order
            out.prose(origin, said, revisable=True)
        out.order = resume_at
        tokens = number(child(message, "tokens"), "input")
        if not counted:
            out.usage(tokens, _WINDOW_TOKENS, text(message, "model"))
        keep(growing, _short(origin), [order, _short(said), counted or bool(tokens)], _MAX_GROWING)
        finished = notes.setdefault("finished", {})
        for index, call in enumerate(children(message, "toolCalls")):
            name = f"{origin}:{index}"
            if call.get("status") in ("success", "error") and _short(name) not in finished:
                keep(finished, _short(name), 1, _MAX_CALLS)
                made = Call(name, text(call, "name"), child(call, "args"))
                out.attempt(self._call, made, call)

    def _call(self, call: Call, record: Json) -> None:
        responses = [
            child(part, "functionResponse", "response") for part in blocks(record, "result")
        ]
        output = "\n".join(text(response, "output") for response in responses)
        if record.get("status") != "success" or any(each.get("error") for each in responses):
            return
        shown = embedded(record.get("resultDisplay"))
        # With no known folder, only the path as the model gave it can be placed in a checkout.
        path = text(shown, "filePath") if self.state.folder else ""
        result = ToolResult(
            output,
            hunks=diff_hunks(text(shown, "fileDiff")),
            created=bool(shown["isNewFile"]) if "isNewFile" in shown else None,
            path=path,
            agent=label(record, "agentId"),
        )
        record_call(self.out, call, _shell_result(call, output) if is_shell(call.name) else result)


def _short(name: str) -> str:
    return stable_id(name)[:10]


def _shell_result(call: Call, wrapped: str) -> ToolResult:
    """The output without the labelled lines around it. The exit code is left out when it is 0."""
    inner = tagged(wrapped, "untrusted_context") if wrapped.startswith("<untrusted") else None
    before, found, output = (inner or wrapped).partition("Output: ")
    if not found or (before and not before.startswith("Command: ")):
        return ToolResult(wrapped)
    lines, trailers = output.split("\n"), dict[str, str]()
    while len(lines) > 1 and (trailer := _TRAILER.fullmatch(lines[-1])):
        if trailer[1] == "Error" and trailer[2] != "(none)":
            break
        trailers[trailer[1]] = trailer[2]
        lines.pop()
    output, code = "\n".join(lines), trailers.get("Exit Code", "0")
    unsettled = trailers.get("Signal", "(none)") not in ("(none)", "0")
    if unsettled or call.arguments.get("is_background") or not re.fullmatch(r"-?\d{1,10}", code):
        return ToolResult(output)
    return ToolResult("" if output == "(empty)" else output, exit_code=int(code))
