"""A plain chat: `{"messages": [...]}`, a bare list, or one message to a line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.fields import Malformed, as_object, items, moment
from tokenmizer_lsp.assistants.parsing.messages import ListParser, MessageParser, is_header
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import Recorder
from tokenmizer_lsp.assistants.parsing.snapshots import document, each, is_one_document, reread
from tokenmizer_lsp.assistants.parsing.streams import files_under, head_of, unreadable
from tokenmizer_lsp.assistants.parsing.tailing import first_records, tail
from tokenmizer_lsp.base import locations

_HEAD_BYTES = 1 << 16
_OPENING = re.compile(rb'\s*(?:\[\s*\]\s*$|[\[{].*?"(?:role"\s*:|messages"\s*:\s*\[))', re.DOTALL)


class Chat:
    assistant = "chat"

    def folders(self, host: Machine) -> list[Path]:
        return [Path(locations.data_folder()) / "conversations"]

    def find(self, host: Machine) -> Iterator[Path]:
        return files_under(self.folders(host)[0], ".jsonl", depth=0)

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        ours = changed.suffix == ".jsonl" and changed.parent == self.folders(host)[0]
        return changed if ours else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return bool(_OPENING.match(head)) or any(
            is_header(record) or "role" in record for record in first_records(head, 5)
        )

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        try:
            by_line = "offset" in cursor or "state" in cursor or _is_by_line(path)
        except OSError as error:
            return unreadable(cursor, error)
        if by_line:
            return tail(self.assistant, MessageParser, path, cursor, belongs)
        return reread(self.assistant, _take_document, path, cursor, belongs)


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
    if "messages" not in chat:
        raise Malformed("no `messages` list")
    messages = items(chat, "messages")
    parser = ListParser(path, out)
    out.attempt(parser.take_header, chat)
    times = (moment(one.get("timestamp")) for one in messages if isinstance(one, dict))
    out.clock(next(filter(None, times), None))
    each(out, "message", messages, parser.take)
    parser.assume_results()
