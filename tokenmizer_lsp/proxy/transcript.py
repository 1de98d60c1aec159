"""One session's transcript: a plain chat, to which each message is appended once.

A client sends its whole history with every request, and may trim, edit or repeat it. Each line
therefore holds a hash of its message, by which a request is lined up with what is written.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.compact.bounded import bounded
from tokenmizer_lsp.ingest.freshness import signature
from tokenmizer_lsp.llm.failures import without_secrets
from tokenmizer_lsp.proxy.requests import INSTRUCTING, RESULTS, JsonObject, text_of
from tokenmizer_lsp.proxy.window import View

_MAX_TEXT_CHARS = 1_000_000
_COMPARED = 1_000
_WRITTEN_FIELDS = ("role", "name", "tool_call_id", "tool_calls", "function_call")


class _Entry(NamedTuple):
    mark: str
    role: str
    record: int
    """Its line, from 1, not counting blank ones."""
    after: int
    """The record of the message that it followed in its request, or 0."""


def mark_of(message: JsonObject) -> str:
    """The same when a client sends a message back in its own way, or prunes a tool's output."""
    calls = [call.get("id") for call in message.get("tool_calls") or ()]
    text = "" if message["role"] == "tool" else text_of(message).strip()
    return stable_id(message["role"], _text_mark(text), calls, message.get("tool_call_id") or "")


@lru_cache(maxsize=2_000)
def _masked_mark(text: str) -> str:
    # The hash of a short password could be reversed, so it is masked first.
    return stable_id(without_secrets(text))


def _text_mark(text: str) -> str:
    return _masked_mark(text) if len(text) < 20_000 else _masked_mark.__wrapped__(text)


class Transcript:
    """The caller holds the store's write lock, which `forget` and other proxies take too."""

    def __init__(self, path: Path, session: str, root: Path, branch: Callable[[], str]) -> None:
        self.path = path
        self.views: list[View] = []
        self._header = {"session_id": session, "cwd": str(root)}
        self._branch = branch
        self._entries: list[_Entry] = []
        self._blanked: set[str] = set()
        self._records = 0
        self._signature = ""

    def add_request(self, messages: Sequence[JsonObject], marks: Sequence[str]) -> int:
        """Write the messages that are new. Returns the record of the last one."""
        self.refresh()
        spoken = [pair for pair in zip(messages, marks, strict=True) if _is_spoken(pair[0])]
        known, position = self._overlap([mark for _, mark in spoken])
        after = self._entries[position].record if known else 0
        new = spoken[known:]
        if known and new and new[0][0]["role"] == "user":
            self._rewind_past(position)
        for message, mark in new:
            after = self._add(message, mark, after)
        return after

    def add_reply(self, message: JsonObject, after: int) -> None:
        self.refresh()
        mark = mark_of(message)
        if not any(entry.after == after and entry.mark == mark for entry in self._entries[-50:]):
            self._add(message, mark, after)

    def add_view(self, view: View) -> None:
        self.refresh()
        self._write({"role": "system", "view": msgspec.to_builtins(view)})

    def refresh(self) -> None:
        """Read the file again if another process has changed it."""
        if (now := signature(self.path)) == self._signature:
            return
        self._entries, self._blanked, self.views, self._records = [], set(), [], 0
        content = self.path.read_bytes() if now else b""
        for line in filter(bytes.strip, content.split(b"\n")):
            try:
                record = dict(json.loads(line))
            except (ValueError, TypeError):
                record = {}
            self._note(record)
        if content and not content.endswith(b"\n"):
            self._append(b"\n")
        self._signature = signature(self.path)

    def _overlap(self, marks: list[str]) -> tuple[int, int]:
        """How many of the messages are written, and the entry of the last of those."""
        written = [entry.mark for entry in self._entries]
        pairs = enumerate(zip(written, marks, strict=False))
        same = next((n for n, (a, b) in pairs if a != b), min(len(written), len(marks)))
        if len(marks) == 1 and len(written) > 2:
            # From a client that sends no history, "continue" is new each time.
            return (1, len(written) - 1) if written[-1] == marks[0] else (0, -1)
        old, new = (max(same, len(each) - _COMPARED) for each in (written, marks))
        matcher = SequenceMatcher(None, written[old:], marks[new:], autojunk=False)
        for a, b, size in reversed(matcher.get_matching_blocks()[:-1]):
            # After a message that is not written, a lone "Done." matches by chance.
            if size > 1 or not b or self._entries[old + a].role in RESULTS:
                return new + b + size, old + a + size - 1
        return same, same - 1

    def _rewind_past(self, position: int) -> None:
        """A prompt that takes another's place abandons it, and all that followed from it."""
        last, *later = self._entries[position:]
        if later and later[0].role == "user" and later[0].after == last.record:
            self._write({"role": "system", "rewind_to_record": later[0].record})

    def _add(self, message: JsonObject, mark: str, after: int) -> int:
        fields = {name: message[name] for name in _WRITTEN_FIELDS if message.get(name)}
        record = _masked({**fields, "content": text_of(message)})
        if self._is_forgotten(mark):
            record = {"role": "system"}
        self._write({**record, "spoken_by": message["role"], "mark": mark, "after": after})
        return self._records

    def _is_forgotten(self, mark: str) -> bool:
        """Whether the client is returning to an abandoned turn whose words were erased."""
        return mark in self._blanked and all(entry.mark != mark for entry in self._entries)

    def _write(self, record: JsonObject) -> None:
        stamp = {"timestamp": round(time.time(), 3), "branch": self._branch()}
        for each in [record] if self._records else [self._header, record]:
            self._append(json.dumps(each | stamp).encode() + b"\n")
            self._note(each)
        self._signature = signature(self.path)

    def _append(self, data: bytes) -> None:
        locations.make_private(self.path.parent)
        with open(self.path, "ab", opener=locations.open_private) as file:
            file.write(data)

    def _note(self, record: JsonObject) -> None:
        self._records += 1
        try:
            if "view" in record:
                self.views.append(msgspec.convert(record["view"], View))
            elif "mark" in record:
                fields = (record["mark"], record["spoken_by"], self._records, record["after"])
                self._entries.append(msgspec.convert(fields, _Entry))
                if "content" not in record:
                    self._blanked.add(record["mark"])
            elif undone := record.get("rewind_to_record"):
                # Should the client send these messages again, they are new again.
                self._entries = [entry for entry in self._entries if entry.record < undone]
        except (msgspec.ValidationError, KeyError, TypeError):
            return


def _is_spoken(message: JsonObject) -> bool:
    return message["role"] not in INSTRUCTING


def _masked(value: Any, depth: int = 0) -> Any:
    """JSON inside a string, as a tool's arguments are, is masked without its escapes."""
    if isinstance(value, dict):
        return {key: _masked_field(key, item, depth) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, depth) for item in value]
    if not isinstance(value, str):
        return value
    if depth < 2 and value.lstrip().startswith("{") and len(value) <= _MAX_TEXT_CHARS:
        try:
            return json.dumps(_masked(json.loads(value), depth + 1), ensure_ascii=False)
        except (ValueError, RecursionError):
            pass
    return without_secrets(bounded(value, _MAX_TEXT_CHARS))


def _masked_field(key: str, value: Any, depth: int) -> Any:
    """Some secrets are known only by their field's name."""
    value = _masked(value, depth)
    if not depth or not isinstance(value, str) or len(value) > 500:
        return value
    opening = f'"{key}": "'
    masked = without_secrets(f'{opening}{value}"')
    return masked.removeprefix(opening).removesuffix('"')
