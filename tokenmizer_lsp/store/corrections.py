"""Applying what the user said about the memory.

A correction is on disk before it is applied, and whatever is in the file but not yet in the
database is applied by the next process to look. So a crash between the two loses nothing.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence

import msgspec

from tokenmizer_lsp.base.facts import Fact, Node
from tokenmizer_lsp.graph.citations import NAMED_TYPES
from tokenmizer_lsp.store import correction_file, format1, holds, model_statements, search
from tokenmizer_lsp.store.correction_file import (
    Correction,
    Erasure,
    Forget,
    Hold,
    Mark,
    MarkKind,
    Note,
    new_id,
)
from tokenmizer_lsp.store.erasure import Eraser
from tokenmizer_lsp.store.holds import Seen
from tokenmizer_lsp.store.journal import EVENT_ROWS, JournalWriter, event_of
from tokenmizer_lsp.store.keys import key_number
from tokenmizer_lsp.store.store import Store

SET_ASIDE_FOLDER = "damaged"
_DISTINCTIVE_CHARS = 20


def holding(node: Node) -> Hold:
    return Hold(new_id(), Seen.of(node))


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


class Corrections:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, corrections: Iterable[Correction]) -> None:
        with self._store.writing():
            correction_file.append(self._store.folder, corrections)
        self.catch_up()

    def marking(self, kinds: Sequence[MarkKind], node: Node, at: float) -> list[Correction]:
        """The corrections that put these marks on a node."""
        if node.type in NAMED_TYPES:
            held, keys = [], {fact.key for fact in self._store.facts_of(node.id)}
            targets = tuple(sorted(key_number(node.type, key) for key in keys))
        else:
            held = [holding(node)]
            targets = (held[0].seen.target,)
        return [*held, *(Mark(new_id(), kind, targets, at, lasting=True) for kind in kinds)]

    def read(self) -> tuple[list[Correction], list[str]]:
        return correction_file.read(self._store.folder)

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
        path = self._store.folder / correction_file.FILE_NAME
        status = path.stat() if path.exists() else None
        return f"{status.st_size} {status.st_mtime_ns}" if status else ""

    def _apply(self, correction: Correction, writer: JournalWriter) -> None:
        db = self._store.db
        if isinstance(correction, Note):
            if not writer.add([correction.event]):
                self._store.set_meta("unswept", 1)
        elif isinstance(correction, Hold):
            holds.save(db, [correction.seen], held=True)
            for evidence in correction.seen.evidence:
                writer.touch(evidence.event)
        elif isinstance(correction, Mark):
            kinds = [correction.mark] if correction.lasting else [correction.mark, format1.KIND]
            db.executemany(
                "INSERT INTO marks VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
                [(target, kind, correction.at) for target in correction.targets for kind in kinds],
            )
            writer.marked.update(correction.targets)
        else:
            self._forget(correction, writer)

    def _forget(self, forget: Forget, writer: JournalWriter) -> None:
        store, db = self._store, self._store.db
        ids = [(one,) for one in (*forget.events, *forget.facts)]
        db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", ids)
        rows = map(msgspec.structs.astuple, forget.erasures)
        db.executemany("INSERT OR IGNORE INTO erasures VALUES (?, ?, ?, ?)", rows)
        db.execute("DELETE FROM checkpoints WHERE at >= ?", (forget.since,))
        db.execute("DELETE FROM sheets")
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
            writer.touch(scope)
        scrub("e.kind = ?", "statement")
        scrub("t.agent = ?", model_statements.AGENT)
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
                correction_file.write(store.folder, kept)
            search.purge(db)
        shutil.rmtree(store.folder / SET_ASIDE_FOLDER, ignore_errors=True)
        store.db.execute("VACUUM")
        store.set_meta("unswept", 0)
        store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
