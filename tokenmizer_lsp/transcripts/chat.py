"""A plain chat: `{"messages": [...]}`, a bare list, or one message to a line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tokenmizer_lsp import locations
from tokenmizer_lsp.model.events import stable_id
from tokenmizer_lsp.transcripts.fields import (
    Json,
    as_object,
    child,
    items,
    label,
    moment,
    number,
    text,
)
from tokenmizer_lsp.transcripts.messages import calls_in, results_in, said_in, shell_result
from tokenmizer_lsp.transcripts.prompts import record_prompt, typed
from tokenmizer_lsp.transcripts.reader import Batch, Belongs, Cursor, Host
from tokenmizer_lsp.transcripts.recorder import Recorder
from tokenmizer_lsp.transcripts.snapshots import document, each, is_one_document, reread
from tokenmizer_lsp.transcripts.streams import files_under, head_of, unreadable
from tokenmizer_lsp.transcripts.tailing import LineParser, first_records, tail
from tokenmizer_lsp.transcripts.tools import Call, Result, is_known, is_shell, record_call

_HEAD_BYTES = 1 << 16
_USERS = ("user", "human")
_ASSISTANTS = ("assistant", "ai", "model")
_UNSPOKEN = ("system", "developer", "tool", "function")
_ITEMS = ("function_call", "custom_tool_call", "reasoning")
_CONTEXT_TOKENS = (
    *("prompt_tokens", "input_tokens"),
    *("cache_creation_input_tokens", "cache_read_input_tokens"),
)
_OPENING = re.compile(rb'\s*(?:\[\s*\]\s*$|[\[{].*?"(?:role"\s*:|messages"\s*:\s*\[))', re.DOTALL)


class Chat:
    assistant = "chat"

    def folders(self, host: Host) -> list[Path]:
        return [Path(locations.data_folder()) / "conversations"]

    def find(self, host: Host) -> Iterator[Path]:
        return files_under(self.folders(host)[0], ".jsonl", depth=0)

    def source_of(self, changed: Path, host: Host) -> Path | None:
        ours = changed.suffix == ".jsonl" and changed.parent == self.folders(host)[0]
        return changed if ours else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return bool(_OPENING.match(head)) or any(map(_is_header, first_records(head, 1)))

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        try:
            by_line = "offset" in cursor or "state" in cursor or _is_by_line(path)
        except OSError as error:
            return unreadable(cursor, error)
        if by_line:
            return tail(self.assistant, _Parser, path, cursor, belongs)
        return reread(self.assistant, _take_document, path, cursor, belongs)


def _is_header(record: Json) -> bool:
    spoken = "role" in record or "messages" in record
    return not spoken and ("session_id" in record or "cwd" in record)


def _is_by_line(path: Path) -> bool:
    head = head_of(path, _HEAD_BYTES).lstrip()
    first = next(first_records(head, 1), None)
    if first is not None:
        return "messages" not in first
    if head.startswith(b"[") or re.match(rb'\{\s*"messages"', head):
        return False
    return ".jsonl" in path.suffixes or not is_one_document(head)


def _take_document(path: Path, out: Recorder) -> None:
    whole = document(path)
    chat = {"messages": whole} if isinstance(whole, list) else as_object(whole)
    messages = items(chat, "messages")
    parser = _DocumentParser(path, out)
    out.attempt(parser.take_header, chat)
    times = (moment(one.get("timestamp")) for one in messages if isinstance(one, dict))
    out.clock(next(filter(None, times), None))
    each(out, "message", messages, parser.take)
    parser.assume_results()


class _Parser(LineParser):
    def take_header(self, header: Json) -> None:
        self.state.session = self.state.session or label(header, "session_id", "sessionId")
        self.out.clock(header.get("timestamp"))
        self.out.place(text(header, "cwd"), text(header, "branch"))

    def take(self, record: Json) -> None:
        state, out = self.state, self.out
        self.take_header(record)
        if _is_header(record):
            return
        role, said = text(record, "role").lower(), said_in(record)
        state.session = state.session or stable_id(self.path.resolve(), *said)
        origin = f"{state.session}:{out.order}"
        for call_id, result in results_in(record):
            state.notes["has_results"] = True
            self._finish(call_id, result)
        if role in _USERS + _ASSISTANTS and any(said):
            self.assume_results()
        if role in _USERS:
            record_prompt(out, origin, "\n".join(filter(typed, said)))
        elif role in _ASSISTANTS:
            out.prose(origin, "\n\n".join(said))
            usage = child(record, "usage")
            tokens = sum(number(usage, key) or 0 for key in _CONTEXT_TOKENS)
            out.usage(tokens, number(usage, "context_window"), text(record, "model"))
        elif role not in _UNSPOKEN and not text(record, "type").startswith(_ITEMS):
            out.problem("unknown", "a message with no known role")
        for call_id, name, _ in calls_in(record):
            if is_known(name):
                if call_id in state.calls and state.calls[call_id] != self.offset:
                    self.assume_results()
                self.open_call(call_id, record)

    def assume_results(self) -> None:
        """In a chat that records no tool results, each call counts as made."""
        if not self.state.notes.get("has_results"):
            for call_id in list(self.state.calls):
                self.out.attempt(self._finish, call_id, Result())

    def _finish(self, call_id: str, result: Result) -> None:
        for each_id, name, arguments in calls_in(self.close_call(call_id) or {}):
            if each_id == call_id:
                call = Call(f"{self.state.session}:{self.out.order}:{call_id}", name, arguments)
                record_call(self.out, call, shell_result(result) if is_shell(name) else result)


class _DocumentParser(_Parser):
    """The same messages in a list, where a record's index stands for its offset."""

    def __init__(self, path: Path, out: Recorder) -> None:
        super().__init__(path, out)
        self._records: list[Json] = []

    def take(self, record: Json) -> None:
        self.offset = len(self._records)
        self._records.append(record)
        super().take(record)

    def record_at(self, offset: int) -> Json:
        return self._records[offset]
