"""Reading what is new in a repository's transcripts into its store."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Reader
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Event, Problem
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.ingest.digest import digest
from tokenmizer_lsp.ingest.discovery import Discovery, signature
from tokenmizer_lsp.ingest.placing import Exclusions, Places
from tokenmizer_lsp.store import schema
from tokenmizer_lsp.store.corrections import Corrections
from tokenmizer_lsp.store.model_statements import AGENT
from tokenmizer_lsp.store.recovery import salvage_set_aside
from tokenmizer_lsp.store.sources import (
    Source,
    decode_source,
    encode_source,
    save_source,
    stored_source,
    stored_sources,
)
from tokenmizer_lsp.store.store import Store
from tokenmizer_lsp.workspace.identity import Checkout
from tokenmizer_lsp.workspace.tree import Tree

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""

_EXAMPLES_KEPT = 3
_MAX_CODE_CHARS = 200
_log = logging.getLogger(__name__)


@dataclass
class Report:
    transcripts: int = 0
    events: int = 0
    skipped: int = 0
    problems: list[str] = field(default_factory=list)


class Importer:
    def __init__(self, checkout: Checkout, store: Store, settings: Settings) -> None:
        self.discovery = Discovery(checkout, settings)
        self._checkout = checkout
        self._store = store
        self._exclusions = Exclusions(settings)
        self._tree = Tree(Path(checkout.root), store.folder)

    def ingest(self, paths: list[str], rebuild: bool, progress: Progress | None = None) -> Report:
        """The `ingest` command."""
        if rebuild:
            with self._store.writing() as db:
                schema.reset_derived(db)
                self._store.advance_generation()
        report = self.catch_up(progress) if rebuild or not paths else Report()
        return self.import_paths(paths, progress) if paths else report

    def catch_up(self, progress: Progress | None = None, within_s: float | None = None) -> Report:
        """Import all that is unread. Given a time limit, stop at the first chance after it."""
        report = Report()
        deadline = None if within_s is None else time.monotonic() + within_s
        for done, total in self.steps(report):
            if progress:
                progress(done, total)
            if deadline is not None and time.monotonic() > deadline:
                break
        return report

    def steps(self, report: Report) -> Iterator[tuple[int, int]]:
        """`catch_up`, newest transcript first, pausing after each transaction."""
        salvage_set_aside(self._store)
        Corrections(self._store).catch_up()
        places = self._places()
        known = stored_sources(self._store)
        unread = self.discovery.unread(known)
        stale = self._store.stale_threads()
        total = len(unread) + len(stale)
        for done, thread in enumerate(stale):
            yield done, total
            self._store.derive(thread)
        for done, (reader, path) in enumerate(unread, len(stale)):
            yield done, total
            for _ in self._read(reader, path, places, report):
                yield done, total

    def import_paths(self, paths: Iterable[str], progress: Progress | None = None) -> Report:
        """Take these transcripts, or the ones in these folders, wherever they were recorded."""
        report = Report()
        found = self.discovery.named(paths, report.problems)
        if not found:
            raise UserError("\n".join(report.problems) or "no transcript was given")
        Corrections(self._store).catch_up()
        places = self._places()
        for done, (reader, path) in enumerate(found):
            source = stored_source(self._store, str(path))
            if not (source and source.named):
                only = _folders_to_take(reader, path, places)
                with self._store.writing():
                    named = Source(reader.assistant, named=True, only=only)
                    save_source(self._store, str(path), named)
            for _ in self._read(reader, path, places, report):
                if progress:
                    progress(done, len(found))
        return report

    def update(self, changed: Iterable[Path]) -> None:
        """Read the sources that these changed files belong to."""
        sources = {found for path in changed if (found := self._source_of(path))}
        places = self._places() if sources else None
        for reader, path in sources:
            assert places
            for _ in self._read(reader, path, places, Report()):
                pass

    def latest_sources(self, limit: int) -> dict[Path, str]:
        """This repository's most recently written transcripts, with their signatures as read."""
        ours = [(s.signature, name) for name, s in stored_sources(self._store).items() if s.ours]
        return {Path(name): seen for seen, name in sorted(ours, reverse=True)[:limit]}

    def _source_of(self, changed: Path) -> tuple[Reader, Path] | None:
        return self.discovery.source_of(changed, stored_source(self._store, str(changed)))

    def _places(self) -> Places:
        return Places(self._checkout, self._store, self._exclusions)

    def _read(self, reader: Reader, path: Path, places: Places, report: Report) -> Iterator[None]:
        """Read one source to its end, pausing after each batch that is ours."""
        events_before = report.events
        while not (yield from self._read_on(reader, path, places, report)):
            pass
        report.transcripts += report.events > events_before

    def _read_on(
        self, reader: Reader, path: Path, places: Places, report: Report
    ) -> Generator[None, None, bool]:
        """Returns False if another process read on in the meantime, and moved the cursor."""
        name, seen = str(path), signature(path)
        source = stored_source(self._store, name) or Source(reader.assistant)

        def belongs(folder: str) -> bool:
            taken = source.named and (source.only is None or folder in source.only)
            return taken or places.belongs(folder)

        expected = encode_source(source)
        for batch in _batches(reader, path, source.cursor, belongs):
            events = self._digested(batch, places)
            with self._store.changing(name.encode("utf-8", "replace").decode()) as writer:
                if not self._stands_at(name, expected, reader):
                    return False
                if batch.replaces_session:
                    kept = {event.id for event in events}
                    old = self._store.session_events(batch.replaces_session)
                    writer.remove([e.id for e in old if e.id not in kept and e.agent != AGENT])
                report.events += writer.add(events)
                for usage in batch.usage:
                    writer.note_usage(usage)
                _account(source, batch, ours=source.named or places.belongs(batch.folder))
                save_source(self._store, name, source)
                expected = encode_source(source)
            if source.ours:
                report.skipped += len(batch.problems)
                report.problems += [f"{name}: {p.detail}" for p in batch.problems[:_EXAMPLES_KEPT]]
                yield
        if source.signature != seen:
            with self._store.writing():
                if self._stands_at(name, expected, reader):
                    source.signature = seen
                    save_source(self._store, name, source)
        return True

    def _stands_at(self, name: str, expected: bytes, reader: Reader) -> bool:
        stored = stored_source(self._store, name) or Source(reader.assistant)
        return stored == decode_source(expected)

    def _digested(self, batch: Batch, places: Places) -> list[Event]:
        events = []
        for event in batch.events:
            try:
                digested = digest(event, places.of(batch.folder), self._code_at)
            except Exception as error:
                _log.exception("event %s could not be digested", event.id)
                batch.problems.append(
                    Problem("malformed", f"event {event.id}: {type(error).__name__}")
                )
            else:
                events += [digested] if digested else []
        return events

    def _code_at(self, path: str, line: int, at: float) -> str:
        modified_at = self._tree.modified_at(path)
        if modified_at is None or modified_at > at:
            return ""
        lines = (self._tree.text(path) or "").split("\n", line)
        return lines[line - 1].strip()[:_MAX_CODE_CHARS] if line <= len(lines) else ""


def _folders_to_take(reader: Reader, path: Path, places: Places) -> list[str] | None:
    """A database holds every project's sessions, so naming it must not bring them all in."""
    with path.open("rb") as file:
        if file.read(6) != b"SQLite":
            return None
    folders: set[str] = set()

    def note(folder: str) -> bool:
        folders.add(folder)
        return False

    for _ in _batches(reader, path, {}, note):
        pass
    if any(map(places.belongs, folders)):
        return []
    if len(folders) > 1:
        raise UserError(f"{path}: it has sessions of {len(folders)} folders, none of them this one")
    return list(folders)


def _batches(reader: Reader, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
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


def _account(source: Source, batch: Batch, *, ours: bool) -> None:
    if batch.restarted:
        source.bytes_read, source.events, source.skipped, source.examples = 0, 0, {}, []
    source.cursor = batch.cursor
    source.ours = source.ours or ours or bool(batch.events)
    source.bytes_read += batch.bytes_read
    source.events += len(batch.events)
    for problem in batch.problems:
        source.skipped[problem.kind] = source.skipped.get(problem.kind, 0) + 1
    details = dict.fromkeys([*source.examples, *(problem.detail for problem in batch.problems)])
    source.examples = list(details)[:_EXAMPLES_KEPT]
