"""Reading what is new in a repository's transcripts into its store."""

from __future__ import annotations

import os
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.reader import Batch, Reader
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.settings import Settings, load_settings
from tokenmizer_lsp.ingest import freshness
from tokenmizer_lsp.ingest.adoption import Adoption
from tokenmizer_lsp.ingest.discovery import Discovery, Found
from tokenmizer_lsp.ingest.freshness import signature
from tokenmizer_lsp.ingest.read_ahead import WORTHWHILE_BYTES, ReadAhead
from tokenmizer_lsp.ingest.reading import Portion, TranscriptReading, folders_to_take, sample
from tokenmizer_lsp.ingest.report import Progress, Report
from tokenmizer_lsp.store import correction_file, schema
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
from tokenmizer_lsp.workspace.working_tree import records_folder

_EXAMPLES_KEPT = 3


class Importer:
    def __init__(self, checkout: Checkout, store: Store, settings: Settings) -> None:
        self.discovery = Discovery(checkout, settings)
        self._checkout = checkout
        self._store, self._settings = store, settings
        self._tree = Tree(Path(checkout.root), store.folder)
        self.adoption = Adoption(checkout, store, settings, self._tree, self._sample)

    def ingest(self, paths: list[str], rebuild: bool, progress: Progress | None = None) -> Report:
        """The `ingest` command."""
        if rebuild:
            freshness.discard(self._checkout)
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
        reading = self._reading()
        looked = self.discovery.look(
            str(self._store.folder / correction_file.FILE_NAME), records_folder()
        )
        unread = self.discovery.unread(stored_sources(self._store))
        stale = self._store.stale_threads()
        total = len(unread) + len(stale)
        for done, thread in enumerate(stale):
            yield done, total
            self._store.derive(thread)
        for done in self._read_all(unread, reading, report):
            yield len(stale) + done, total
        if self.adoption.settle(reading.places):
            taken = self.discovery.unread(stored_sources(self._store))
            for done in self._read_all(taken, self._reading(), report):
                yield total + done, total + len(taken)
        self._note_scan(looked, reading)

    def import_paths(self, paths: Iterable[str], progress: Progress | None = None) -> Report:
        """Take these transcripts, or the ones in these folders, wherever they were recorded."""
        report = Report()
        found = self.discovery.named(paths, report.problems)
        if not found:
            raise UserError("\n".join(report.problems) or "no transcript was given")
        Corrections(self._store).catch_up()
        freshness.discard(self._checkout)
        reading = self._reading()
        for reader, path in found:
            source = stored_source(self._store, str(path))
            if not (source and source.named):
                only = folders_to_take(reader, path, reading.places)
                with self._store.writing():
                    named = Source(reader.assistant, named=True, only=only)
                    save_source(self._store, str(path), named)
        for done in self._read_all(found, reading, report):
            if progress:
                progress(done, len(found))
        return report

    def update(self, changed: Iterable[Path]) -> None:
        """Read the sources that these changed files belong to."""
        sources = {found for path in changed if (found := self._source_of(path))}
        for _ in self._read_all(list(sources), self._reading(), Report()) if sources else ():
            pass

    def _source_of(self, changed: Path) -> tuple[Reader, Path] | None:
        return self.discovery.source_of(changed, stored_source(self._store, str(changed)))

    def _note_scan(self, looked: dict[str, str], reading: TranscriptReading) -> None:
        """Let `freshness.nothing_unread` vouch for what this scan saw."""
        own, filed = self._settings, load_settings(Path(self._checkout.root))[0]
        # An editor's settings may hide what a shell would read.
        if looked and set(own.exclude_assistants) <= set(filed.exclude_assistants):
            for name, source in stored_sources(self._store).items():
                # Whatever is appended to another project's session, it stays that project's.
                folders = source.skipped_folders
                is_foreign = name.endswith(".jsonl") and folders and not source.ours
                may_change = not is_foreign or any(map(reading.places.is_above, folders))
                if may_change and source.assistant in self.discovery.readers:
                    looked[name] = source.signature if os.path.exists(name) else ""
            freshness.save(self._checkout, looked, self.discovery.environment.asked)

    def _reading(self) -> TranscriptReading:
        return TranscriptReading(self.adoption.places(), self._tree)

    def _sample(self, name: str, source: Source, folder: str) -> list[Batch]:
        reader = self.discovery.readers.get(source.assistant)
        return sample(reader, Path(name), folder) if reader else []

    def _read_all(
        self, found: list[Found], reading: TranscriptReading, report: Report
    ) -> Iterator[int]:
        """Pauses after each transaction, to give the number of sources that are done."""
        found = list({path: (reader, path) for reader, path in found}.values())
        ahead = self._read_ahead(found[1:], reading)
        try:
            for done, (reader, path) in enumerate(found):
                yield done
                events_before = report.events
                for _ in self._read(reader, path, reading, report, ahead if done else None):
                    yield done
                report.transcripts += report.events > events_before
        finally:
            if ahead:
                ahead.close()

    def _read_ahead(self, found: list[Found], reading: TranscriptReading) -> ReadAhead | None:
        """The newest source is not among these: it is read here, while that process starts."""
        sources = {path: self._source(reader, path) for reader, path in found}
        with suppress(OSError):
            unread = sum(
                path.stat().st_size - s.bytes_read
                for path, s in sources.items()
                if not s.skipped_folders
            )
            if unread > WORTHWHILE_BYTES and (os.cpu_count() or 1) > 1:
                return ReadAhead(reading.places, self._settings, sources)
        return None

    def _source(self, reader: Reader, path: Path) -> Source:
        return stored_source(self._store, str(path)) or Source(reader.assistant)

    def _read(
        self,
        reader: Reader,
        path: Path,
        reading: TranscriptReading,
        report: Report,
        ahead: ReadAhead | None,
    ) -> Iterator[None]:
        """Read one source to its end, pausing after each batch that is ours."""
        name, is_done = str(path), False
        if ahead:
            seen, portions = ahead.next_source()
            is_done = yield from self._store_portions(
                name, seen, ahead.sources[path], portions, report
            )
            for _ in portions:
                pass
        while not is_done:
            seen, source = signature(path), self._source(reader, path)
            portions = reading.portions(reader, path, decode_source(encode_source(source)))
            is_done = yield from self._store_portions(name, seen, source, portions, report)

    def _store_portions(
        self, name: str, seen: str, source: Source, portions: Iterable[Portion], report: Report
    ) -> Generator[None, None, bool]:
        """Returns False if they broke off, or another process moved the cursor in the meantime."""
        expected = encode_source(source)
        for portion in portions:
            batch = portion.batch
            source.skipped_folders = (
                dict.fromkeys(portion.skipped_folders, ()) | source.skipped_folders
            )
            if batch:
                _account(source, batch, ours=portion.ours)
            else:
                source.signature = seen
            if not batch and encode_source(source) == expected:
                return True
            with self._store.changing(
                name.encode("utf-8", "replace").decode(), portion.foreseen
            ) as writer:
                stored = stored_source(self._store, name) or Source(source.assistant)
                if stored != decode_source(expected):
                    return not batch
                writer.remove(portion.withdrawn)
                if batch and batch.replaces_session:
                    kept = {event.id for event in batch.events}
                    old = self._store.session_events(batch.replaces_session)
                    writer.remove([e.id for e in old if e.id not in kept and e.agent != AGENT])
                report.events += writer.add(batch.events) if batch else 0
                for usage in batch.usage if batch else ():
                    writer.note_usage(usage)
                save_source(self._store, name, source)
                expected = encode_source(source)
            if not batch:
                return True
            if source.ours:
                report.skipped += len(batch.problems)
                report.problems += [f"{name}: {p.detail}" for p in batch.problems[:_EXAMPLES_KEPT]]
                yield
        return False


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
