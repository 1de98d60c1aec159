"""Reading an appended file from where the last read stopped, one line at a time."""

from __future__ import annotations

import codecs
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

import msgspec
from msgspec import Struct, field

from tokenmizer_lsp.assistants.parsing.fields import Json, Malformed, as_object, parse
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor
from tokenmizer_lsp.assistants.parsing.recorder import Foreign, Recorder, State, keep
from tokenmizer_lsp.assistants.parsing.snapshots import document, each, is_one_document, reread
from tokenmizer_lsp.assistants.parsing.streams import (
    CHUNK_BYTES,
    head_of,
    open_at,
    stamp_of,
    unreadable,
)

MAX_LINE_BYTES = 16 << 20
BATCH_BYTES = 4 << 20
_BATCH_LINES = 20_000
_CHECKED_BYTES = 1024
_MAX_OPEN_CALLS = 100
_HELD_BYTES = 8 << 20
_ARRAY = re.compile(rb"\s*\[\s*\{")


class _Position(Struct, omit_defaults=True):
    offset: int = 0
    lines: int = 0
    records: int = 0
    skipping: bool = False
    """The offset is inside an oversized line."""
    checks: list[tuple[int, int, int]] = []
    """Offset, length and checksum of the first and last bytes read, which reveal a replacement."""
    stamp: str = ""
    foreign: bool = False
    state: State = field(default_factory=State)


class LineParser:
    """One format's meaning of each line. All that must outlast a read goes in `state`."""

    def __init__(self, path: Path, out: Recorder) -> None:
        self.path = path
        self.out = out
        self.state = out.state
        self.offset = 0
        self._held: dict[int, tuple[Json, int]] = {}
        self._held_bytes = 0
        self._size = 0
        self._listed: list[Json] = []

    def take(self, record: Json) -> None:
        raise NotImplementedError

    def take_line(self, line: bytes) -> None:
        self._size = len(line)
        self.take(as_object(parse(line)))

    def take_all(self, records: list[Json]) -> None:
        """Take a file that was read whole. A record's index stands for its offset."""
        self._listed = records

        def take(record: Json) -> None:
            self.offset = self.out.number - 1
            self.take(record)

        each(self.out, "record", records, take)

    def hold(self, record: Json) -> int:
        """The current record's offset, by which `record_at` gives it back in any later read."""
        if self.offset not in self._held:
            self._held[self.offset] = record, self._size
            self._held_bytes += self._size + 1000
            while self._held_bytes > _HELD_BYTES:
                self._held_bytes -= self._held.pop(next(iter(self._held)))[1] + 1000
        return self.offset

    def record_at(self, offset: int) -> Json:
        if self._listed:
            return self._listed[offset]
        if offset in self._held:
            return self._held[offset][0]
        with open_at(self.path, offset) as stream:
            return as_object(parse(stream.readline(MAX_LINE_BYTES + 1)))

    def open_call(self, call_id: str, record: Json) -> None:
        keep(self.state.calls, call_id, self.hold(record), _MAX_OPEN_CALLS)

    def close_call(self, call_id: str) -> Json | None:
        """The record that made this call, if it still awaited its result."""
        offset = self.state.calls.pop(call_id, None)
        return None if offset is None else self.record_at(offset)


def tail(
    assistant: str,
    parser_for: Callable[[Path, Recorder], LineParser],
    path: Path,
    cursor: Cursor,
    belongs: Belongs,
) -> Iterator[Batch]:
    try:
        position = msgspec.convert(cursor, _Position)
    except msgspec.ValidationError:
        position = _Position()
    try:
        status = path.stat()
        stamp = stamp_of(status)
        if position.foreign:
            if belongs(position.state.folder) or _replaced(position.stamp, stamp):
                position = _Position()
            else:
                return
        elif position.stamp == stamp:
            return
        elif not _intact(path, position):
            position = _Position()
        if not position.offset and _is_one_array(path):

            def take(_: Path, out: Recorder) -> None:
                parser_for(path, out).take_all(document(path))

            yield from reread(assistant, take, path, cursor, belongs)
            return
        out = Recorder(assistant, position.state, belongs, status.st_mtime)
        with open_at(path, position.offset) as stream:
            for batch in _batches(stream, parser_for(path, out), position, stamp):
                cursor = batch.cursor
                yield batch
    except OSError as error:
        yield from unreadable(cursor, error)


def _is_one_array(path: Path) -> bool:
    opens_so = _ARRAY.match(head_of(path, _CHECKED_BYTES))
    return bool(opens_so) and is_one_document(head_of(path, BATCH_BYTES))


def _replaced(before: str, now: str) -> bool:
    (old_size, *_, old_file), (size, *_, file) = before.split(":"), now.split(":")
    return file != old_file or int(size) < int(old_size)


def _intact(path: Path, position: _Position) -> bool:
    for offset, length, checksum in position.checks:
        with open_at(path, offset) as stream:
            if zlib.crc32(stream.read(length)) != checksum:
                return False
    return True


def _batches(
    stream: IO[bytes], parser: LineParser, position: _Position, stamp: str
) -> Iterator[Batch]:
    out = parser.out
    out.where = "line"
    start, first_line, last = position.offset, position.lines, b""
    position.stamp = ""

    def flush() -> Batch:
        if last:
            piece = last[-_CHECKED_BYTES:]
            position.checks[1:] = [(position.offset - len(piece), len(piece), zlib.crc32(piece))]
        cursor = msgspec.json.decode(msgspec.json.encode(position))
        return out.flush(cursor, position.offset - start, restarted=start == 0)

    while line := stream.readline(CHUNK_BYTES if position.skipping else MAX_LINE_BYTES + 1):
        ended = line.endswith(b"\n")
        out.number = position.lines + 1
        if position.skipping or (len(line) > MAX_LINE_BYTES and not ended):
            if not position.skipping:
                out.problem("oversized", f"longer than {MAX_LINE_BYTES >> 20} MB")
            position.skipping = not ended
        elif not ended and _whole_record(line) is None:
            # The assistant is in the middle of writing it.
            break
        elif not line.removeprefix(codecs.BOM_UTF8).isspace():
            position.records += 1
            parser.offset = position.offset
            out.begin(position.records)
            try:
                out.attempt(parser.take_line, line)
            except Foreign:
                folder = position.state.folder
                skipped = _Position(foreign=True, stamp=stamp, state=State(folder=folder))
                cursor = msgspec.to_builtins(skipped)
                yield Batch(cursor, folder, restarted=True, commit=out.commit, remote=out.remote)
                return
        if not position.checks:
            piece = line[:_CHECKED_BYTES]
            position.checks.append((0, len(piece), zlib.crc32(piece)))
        position.offset += len(line)
        position.lines += ended
        last = line
        full = position.offset - start >= BATCH_BYTES or position.lines - first_line >= _BATCH_LINES
        if full and ended:
            yield flush()
            start, first_line = position.offset, position.lines
        if not ended and not position.skipping:
            break
    position.stamp = stamp
    yield flush()


def _whole_record(line: bytes) -> Json | None:
    try:
        return as_object(parse(line)) if line.rstrip().endswith(b"}") else None
    except Malformed:
        return None


def first_records(head: bytes, count: int = 20) -> Iterator[Json]:
    """The objects that the first lines of a file hold, for telling its format."""
    for line in islice(io.BytesIO(head.lstrip()), count):
        if (record := _whole_record(line)) is not None:
            yield record


def array_as_lines(head: bytes, count: int = 20) -> bytes:
    """The first objects of a JSON array, one to a line. Empty if the file opens otherwise."""
    if not (opening := _ARRAY.match(head)):
        return b""
    text, at, lines = head[opening.end() - 1 :].decode("utf-8", "replace"), 0, list[str]()
    with suppress(ValueError, RecursionError):
        while len(lines) < count:
            record, end = json.JSONDecoder().raw_decode(text, text.index("{", at))
            lines.append(json.dumps(record))
            at = end
    return "\n".join(lines).encode()
