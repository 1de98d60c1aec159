"""Reading a source that is rewritten, not appended: all is parsed, and what changed is given."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from tokenmizer_lsp.assistants.parsing.fields import (
    MAX_VALUES,
    TOO_MANY_VALUES,
    Json,
    Malformed,
    as_object,
    embedded,
    has_too_many_values,
    parse,
)
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor
from tokenmizer_lsp.assistants.parsing.recorder import Foreign, Recorder, State
from tokenmizer_lsp.assistants.parsing.streams import head_of, stamp_of, unreadable
from tokenmizer_lsp.base.events import Event, Problem, Prompt, Rewind, stable_id

MAX_DOCUMENT_BYTES = 64 << 20
_BATCH_EVENTS = 2000
_REMEMBERED_PROMPTS = 20


class Oversized(Exception):
    pass


class AlreadyRead(Struct, omit_defaults=True):
    """What earlier reads of one session gave."""

    stamp: str = ""
    foreign: str | None = None
    """The folder of an unwanted session."""
    session: str = ""
    marks: list[tuple[int, int]] = []
    """Checksums of the first so many events, closer together towards the end."""
    prompts: list[tuple[str, int]] = []
    """The id and order of the newest prompts. If they vanish, the user went back."""
    last: tuple[float, int] = (0.0, 0)
    usages: int = 0

    @classmethod
    def of(cls, cursor: object) -> AlreadyRead:
        try:
            return msgspec.convert(cursor, cls)
        except msgspec.ValidationError:
            return cls()

    def as_cursor(self) -> Cursor:
        return as_object(msgspec.json.decode(msgspec.json.encode(self)))


def document_bytes(path: Path) -> bytes:
    too_large = Oversized(f"larger than {MAX_DOCUMENT_BYTES >> 20} MB")
    if path.stat().st_size > 2 * MAX_DOCUMENT_BYTES:
        raise too_large
    data = head_of(path, MAX_DOCUMENT_BYTES + 4)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large
    if has_too_many_values(data) or max(map(data.count, b"\r\n")) > MAX_VALUES:
        raise Oversized(TOO_MANY_VALUES)
    return data


def document(path: Path) -> Any:
    return parse(document_bytes(path))


def side_file(path: Path) -> Json:
    """A small JSON file beside a transcript. Empty if it is missing or damaged."""
    try:
        return embedded(head_of(path, 1 << 20).decode("utf-8", "replace"))
    except OSError:
        return {}


def each(
    out: Recorder, where: str, records: Iterable[object], take: Callable[[Json], None]
) -> None:
    """Take a document's records in turn, as the lines of an appended file would be."""
    out.where = where
    for out.number, record in enumerate(records, 1):
        out.begin(out.number)
        out.attempt(lambda value: take(as_object(value)), record)


def reread(
    assistant: str,
    take: Callable[[Path, Recorder], None],
    path: Path,
    cursor: Cursor,
    belongs: Belongs,
) -> Iterator[Batch]:
    """Read a file that holds one session."""
    seen = AlreadyRead.of(cursor)
    try:
        status = path.stat()
        stamp = stamp_of(status)
        if seen.foreign is None:
            if seen.stamp == stamp:
                return
        elif not belongs(seen.foreign) and (seen.foreign or seen.stamp == stamp):
            return
        out = Recorder(assistant, State(), belongs, status.st_mtime)
        out.attempt(take, path, out)
    except Foreign:
        yield Batch(
            AlreadyRead(stamp, out.state.folder).as_cursor(), out.state.folder, restarted=True
        )
    except Oversized as error:
        problem = Problem("oversized", str(error))
        seen.stamp = stamp
        yield Batch(seen.as_cursor(), problems=[problem], restarted=True)
    except OSError as error:
        yield from unreadable(cursor, error)
    else:
        now = keep_changes(out, seen)
        now.stamp = stamp
        now.foreign = None if out.state.folder or belongs("") else ""
        yield from in_batches(out, cursor, now.as_cursor(), status.st_size, restarted=True)


def keep_changes(out: Recorder, seen: AlreadyRead) -> AlreadyRead:
    """Drop from the recorder what earlier reads gave, and say what has now been seen."""
    events = out.events
    if not events and out.problems:
        return seen
    checksums = [0]
    for event in events:
        told = msgspec.json.encode((event.id, event.order, event.body))
        checksums.append(zlib.crc32(told, checksums[-1]))
    total = len(events)
    same = max((n for n, mark in seen.marks if n <= total and checksums[n] == mark), default=0)
    counts = [total - back for back in (0, *(2**power for power in range(20))) if back < total]
    prompts = [(event.id, event.order) for event in events if isinstance(event.body, Prompt)]
    out.events = _rewind(out, seen, {event_id for event_id, _ in prompts}) + events[same:]
    now = AlreadyRead(
        session=out.state.session,
        marks=[(count, checksums[count]) for count in counts],
        prompts=prompts[-_REMEMBERED_PROMPTS:],
        last=(events[-1].at, events[-1].order) if events else (0.0, 0),
        usages=len(out.usages),
    )
    if seen.session == now.session:
        del out.usages[: seen.usages]
    return now


def _rewind(out: Recorder, seen: AlreadyRead, prompt_ids: set[str]) -> list[Event]:
    first_gone = None
    for prompt in reversed(seen.prompts):
        if prompt[0] in prompt_ids:
            break
        first_gone = prompt
    if not first_gone or seen.session != out.state.session or out.problems:
        return []
    (prompt_id, order), (at, last_order) = first_gone, seen.last
    event_id = stable_id(prompt_id, "undone")
    return [Event(event_id, out.assistant, seen.session, at, last_order + 1, Rewind(order))]


def in_batches(
    out: Recorder, before: Cursor, after: Cursor, bytes_read: int, restarted: bool
) -> Iterator[Batch]:
    """The recorder's findings. The cursor moves only with the last batch."""
    events, start = out.events, 0
    while len(events) - start > _BATCH_EVENTS:
        yield Batch(before, out.state.folder, events[start : start + _BATCH_EVENTS])
        start += _BATCH_EVENTS
    out.events = events[start:]
    yield out.flush(after, bytes_read, restarted)


def is_one_document(head: bytes) -> bool:
    """Whether JSON that opens like this is a single value, not one record to a line."""
    first, _, rest = head.lstrip().partition(b"\n")
    try:
        parse(first)
    except Malformed:
        return not first.startswith(b"{") or not rest.startswith(b"{")
    return not rest.strip()
