"""Turning what is new in a transcript into events that are ready for the journal."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Reader
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Event, Problem, Prompt
from tokenmizer_lsp.ingest.digest import digest
from tokenmizer_lsp.ingest.parent_sessions import may_mention, our_part
from tokenmizer_lsp.ingest.placing import Places
from tokenmizer_lsp.store.sources import Source
from tokenmizer_lsp.workspace.tree import Tree

_MAX_CODE_CHARS = 200
_SAMPLED_BYTES = 6 << 20
_SAMPLED_BATCHES = 8
_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Portion:
    """One transaction's worth of a source."""

    batch: Batch | None
    """Its events are digested. None when there is nothing to store but the skipped folders."""
    ours: bool = False
    skipped_folders: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    """Events that an earlier read may have kept, and that proved to be about another project."""
    foreseen: dict[bytes, Any] = field(default_factory=dict)


class TranscriptReading:
    """It never touches the store, so it can run in another process than the one that does."""

    def __init__(self, places: Places, tree: Tree) -> None:
        self.places, self._tree = places, tree

    def portions(self, reader: Reader, path: Path, source: Source) -> Iterator[Portion]:
        places, skipped, parents = self.places, dict[str, None](), set[str]()

        def belongs(folder: str) -> bool:
            if source.named and (source.only is None or folder in source.only):
                return True
            if folder in parents or places.takes(folder, source):
                return True
            may_be_shared = places.is_above(folder) and not _is_database(path)
            if may_be_shared and may_mention(path, places.checkout.root):
                parents.add(folder)
                return True
            skipped[folder] = None
            return False

        turn: list[Event] = []
        before = turn_cursor = source.cursor
        for batch in batches(reader, path, source.cursor, belongs):
            portion = Portion(batch, source.named or places.takes(batch.folder, source))
            if not source.named and places.is_above(batch.folder) and batch.folder not in skipped:
                # A turn is judged whole, so the stored cursor stays before the last one's prompt.
                events = turn + batch.events
                if before is source.cursor and before.get("offset"):
                    events = list(dropwhile(lambda e: not isinstance(e.body, Prompt), events))
                prompts = [at for at, e in enumerate(events) if isinstance(e.body, Prompt)]
                turn_cursor = before if prompts and prompts[-1] >= len(turn) else turn_cursor
                turn = events[prompts[-1] if prompts else 0 :]
                before, batch.cursor = batch.cursor, turn_cursor
                portion.withdrawn = self._keep_our_part(batch, events)
            elif not source.named:
                self._keep_our_time(batch, path)
            batch.events = list(self._digested(batch, whole=source.named))
            portion.skipped_folders = list(skipped)
            yield portion
        yield Portion(None, skipped_folders=list(skipped))

    def _keep_our_part(self, batch: Batch, events: list[Event]) -> list[str]:
        place = self.places.of(batch.folder)
        batch.events = [
            # The branch of a repository around this one means nothing here.
            replace(event, branch="") if place.relative(".", event.cwd) is None else event
            for event in our_part(events, place, self.places.checkout.root)
        ]
        batch.usage = batch.usage if batch.events else []
        return list({event.id for event in events} - {event.id for event in batch.events})

    def _keep_our_time(self, batch: Batch, path: Path) -> None:
        """Leave out what a folder's earlier project recorded, and what was forgotten there."""
        claim = self.places.claim(batch.folder)
        since = claim.forgotten_until
        if claim.since and _is_database(path):
            since = max(since, claim.since)
        elif claim.since and path.exists() and path.stat().st_mtime < claim.since:
            since = float("inf")
        if since:
            batch.events = [event for event in batch.events if event.at > since]
            batch.usage = [usage for usage in batch.usage if usage.at > since]

    def _digested(self, batch: Batch, *, whole: bool) -> Iterator[Event]:
        for event in batch.events:
            try:
                place = self.places.of(batch.folder, event.branch, whole)
                digested = digest(event, place, self._code_at, self._tree.text)
            except Exception as error:
                _log.exception("event %s could not be digested", event.id)
                cause = f"event {event.id}: {type(error).__name__}"
                batch.problems.append(Problem("malformed", cause))
            else:
                yield from [digested] if digested else []

    def _code_at(self, path: str, line: int, at: float) -> str:
        modified_at = self._tree.modified_at(path)
        if modified_at is None or modified_at > at:
            return ""
        lines = (self._tree.text(path) or "").split("\n", line)
        return lines[line - 1].strip()[:_MAX_CODE_CHARS] if line <= len(lines) else ""


def sample(reader: Reader, path: Path, folder: str) -> list[Batch]:
    """The opening of what a source recorded in one folder, undigested."""
    found: list[Batch] = []
    for batch in islice(batches(reader, path, {}, folder.__eq__), _SAMPLED_BATCHES):
        found += [batch] * (batch.folder == folder)
        if sum(one.bytes_read for one in found) > _SAMPLED_BYTES:
            break
    return found


def folders_to_take(reader: Reader, path: Path, places: Places) -> list[str] | None:
    """A database holds every project's sessions, so naming it must not bring them all in."""
    if not _is_database(path):
        return None
    folders: set[str] = set()

    def note(folder: str) -> bool:
        folders.add(folder)
        return False

    for _ in batches(reader, path, {}, note):
        pass
    if any(map(places.belongs, folders)):
        return []
    if len(folders) > 1:
        raise UserError(f"{path}: it has sessions of {len(folders)} folders, none of them this one")
    return list(folders)


def batches(reader: Reader, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
    """A reader's batches. If it gives up, the last one says why, and the other sources go on.

    A reader works on copies of the cursors, since it may change them as it reads on.
    """
    try:
        for batch in reader.read(path, deepcopy(cursor), belongs):
            cursor = batch.cursor = deepcopy(batch.cursor)
            yield batch
    except FileNotFoundError:
        return
    except OSError as error:
        yield Batch(cursor, problems=[Problem("unreadable", error.strerror or str(error))])
    except Exception as error:
        _log.exception("%s could not be read", path)
        yield Batch(cursor, problems=[Problem("unreadable", type(error).__name__)])


def _is_database(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(6) == b"SQLite"
    except OSError:
        return False
