"""What the user said about the memory. It has a file of its own, which outlasts the database.

A correction is on disk before it is applied, and whatever is in the file but not yet in the
database is applied by the next process to look. So a crash between the two loses nothing.
"""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.events import Event, Record
from tokenmizer_lsp.base.facts import Fact
from tokenmizer_lsp.base.locations import open_private
from tokenmizer_lsp.store import model_statements, search
from tokenmizer_lsp.store.derivation import Derivation
from tokenmizer_lsp.store.erasure import Eraser, Erasure
from tokenmizer_lsp.store.journal import EVENT_ROWS, JournalWriter, event_of
from tokenmizer_lsp.store.keys import mark_targets
from tokenmizer_lsp.store.store import Store

FILE_NAME = "corrections.jsonl"
SET_ASIDE_FOLDER = "damaged"
_DISTINCTIVE_CHARS = 20


class _Correction(Record, frozen=True, tag=True, tag_field="is"):
    id: str


class Note(_Correction, frozen=True):
    event: Event


class Mark(_Correction, frozen=True):
    mark: Literal["pin", "unpin", "resolve"]
    targets: tuple[int, ...]
    at: float


class Forget(_Correction, frozen=True):
    """It holds ids and hashes only."""

    events: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    erasures: tuple[Erasure, ...] = ()
    since: float = 0
    """The time of the oldest thing forgotten. Checkpoints from then on may hold it."""
    until: float = 0
    """Everything said up to this time is forgotten, whether or not it has been read."""


Correction = Note | Mark | Forget
_DECODER = msgspec.json.Decoder(Correction)


def new_id() -> str:
    return secrets.token_hex(8)


def marking(mark: Literal["pin", "unpin", "resolve"], facts: list[Fact], at: float) -> Mark:
    targets = {target for fact in facts for target in mark_targets(fact)}
    return Mark(new_id(), mark, tuple(sorted(targets)), at)


def forgetting(facts: list[Fact]) -> Forget:
    """Suppress these facts, and erase their words from the events that hold them."""
    erasures = set()
    for fact in facts:
        source = fact.evidence
        # A failure's quotation is shared with the other failures of the same run.
        phrases = [fact.failure.message] if fact.failure else [source.quote, fact.label]
        for phrase in filter(None, (*phrases, fact.rationale)):
            erasures.add(Erasure.of(source.event, phrase))
            if len(phrase) >= _DISTINCTIVE_CHARS and fact.type != "test":
                erasures.add(Erasure.of(source.session, phrase))
    return Forget(
        new_id(),
        facts=tuple(fact.id for fact in facts),
        erasures=tuple(sorted(erasures, key=msgspec.structs.astuple)),
        since=min(fact.evidence.at for fact in facts),
    )


def parse_corrections(content: bytes, origin: Path) -> tuple[list[Correction], list[str]]:
    """The readable corrections, and a message for each line that is not."""
    found: list[Correction] = []
    problems = []
    for number, line in enumerate(decode(content).split("\n"), 1):
        try:
            found += [_DECODER.decode(line)] if line.strip() else []
        except ValueError as error:
            problems.append(f"{origin}: line {number} was skipped: {error}")
    return found, problems


class Corrections:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.path = store.folder / FILE_NAME

    def add(self, corrections: Iterable[Correction]) -> None:
        with self._store.writing(), open(self.path, "ab", opener=open_private) as file:
            # The leading line break ends any line that a crash left half written.
            file.writelines(b"\n" + msgspec.json.encode(one) + b"\n" for one in corrections)
            file.flush()
            os.fsync(file.fileno())
        self.catch_up()

    def raw(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def read(self) -> tuple[list[Correction], list[str]]:
        return parse_corrections(self.raw(), self.path)

    def catch_up(self, *, sweep: bool = True) -> None:
        """Apply whatever the database has not seen. Cheap when that is nothing."""
        store = self._store
        if store.meta("corrections", "") != self._signature():
            with store.changing() as writer:
                applied = set(store.column("SELECT id FROM corrections"))
                for correction in self.read()[0]:
                    if correction.id not in applied:
                        applied.add(correction.id)
                        self._apply(correction, writer)
                        store.db.execute("INSERT INTO corrections VALUES (?)", (correction.id,))
                store.set_meta("corrections", self._signature())
        if sweep and store.meta("unswept"):
            self._sweep()

    def _signature(self) -> str:
        status = self.path.stat() if self.path.exists() else None
        return f"{status.st_size} {status.st_mtime_ns}" if status else ""

    def _apply(self, correction: Correction, writer: JournalWriter) -> None:
        db = self._store.db
        if isinstance(correction, Note):
            if not writer.add([correction.event]):
                self._store.set_meta("unswept", 1)
        elif isinstance(correction, Mark):
            db.executemany(
                "INSERT INTO marks VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
                [(target, correction.mark, correction.at) for target in correction.targets],
            )
            derivation = Derivation(self._store)
            derivation.regrouping.keys_changed(correction.targets)
            derivation.run({})
        else:
            self._forget(correction, writer)

    def _forget(self, forget: Forget, writer: JournalWriter) -> None:
        store, db = self._store, self._store.db
        ids = [(one,) for one in (*forget.events, *forget.facts)]
        db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", ids)
        rows = map(msgspec.structs.astuple, forget.erasures)
        db.executemany("INSERT OR IGNORE INTO erasures VALUES (?, ?, ?, ?)", rows)
        db.execute("DELETE FROM checkpoints WHERE at >= ?", (forget.since,))
        if forget.until:
            store.set_meta("forgotten_until", max(forget.until, store.meta("forgotten_until", 0)))
            db.execute("DELETE FROM marks")
        store.set_meta("unswept", 1)
        writer.eraser = Eraser(store)
        writer.remove(forget.events)

        def scrub(condition: str, value: object) -> None:
            rows = db.execute(f"{EVENT_ROWS}WHERE {condition}", (value,)).fetchall()
            writer.scrub(map(event_of, rows))

        for scope in {erasure.scope for erasure in forget.erasures}:
            scrub("e.id = ?", scope)
            scrub("t.session = ?", scope)
            if event := store.event(scope):
                writer.touch(event)
        scrub("e.kind = ?", "statement")
        scrub("e.at <= ?", forget.until)
        writer.remove(model_statements.unsupported(store))

    def _sweep(self) -> None:
        """Leave no copy of forgotten text: not in this file, the index, free pages or the log."""
        store = self._store
        with store.writing() as db:
            eraser = Eraser(store)
            corrections = self.read()[0]
            kept = [c for c in corrections if not isinstance(c, Note) or eraser.scrubbed(c.event)]
            if len(kept) < len(corrections):
                replace_file(self.path, b"".join(msgspec.json.encode(c) + b"\n" for c in kept))
            search.purge(db)
        shutil.rmtree(store.folder / SET_ASIDE_FOLDER, ignore_errors=True)
        store.db.execute("VACUUM")
        store.set_meta("unswept", 0)
        store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def replace_file(path: Path, content: bytes) -> None:
    """Write an owner-only file whole or not at all."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
