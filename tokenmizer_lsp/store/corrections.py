"""Applying what the user said about the memory.

A correction is on disk before it is applied, and whatever is in the file but not yet in the
database is applied by the next process to look. So a crash between the two loses nothing.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import astuple, replace

from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.graph.citations import NAMED_TYPES
from tokenmizer_lsp.store import (
    checkpoints,
    correction_file,
    format1,
    holds,
    model_statements,
    search,
)
from tokenmizer_lsp.store.correction_file import (
    Correction,
    Forget,
    Hold,
    Mark,
    MarkKind,
    Note,
    new_id,
)
from tokenmizer_lsp.store.erasure import EVERYWHERE, Eraser, words_name
from tokenmizer_lsp.store.holds import Seen
from tokenmizer_lsp.store.journal import EVENT_ROWS, JournalWriter, event_of
from tokenmizer_lsp.store.keys import key_number
from tokenmizer_lsp.store.remasking import MASKING, remask
from tokenmizer_lsp.store.store import Store

SET_ASIDE_FOLDER = "damaged"
_FORGOTTEN = "[forgotten]"


def holding(node: Node) -> Hold:
    return Hold(new_id(), Seen.of(node))


class Corrections:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, corrections: Iterable[Correction]) -> None:
        with self._store.writing():
            correction_file.append(self._store.folder, corrections)
        self.catch_up()

    @contextmanager
    def tried(self, corrections: Iterable[Correction]) -> Iterator[None]:
        """Within this, and for this thread alone, the store is as these would leave it."""
        with self._store.writing() as db:
            db.execute("SAVEPOINT trial")
            try:
                with self._store.changing() as writer:
                    for correction in corrections:
                        self._apply(correction, writer)
                yield
            finally:
                if db.in_transaction:
                    db.execute("ROLLBACK TO trial")
                    db.execute("RELEASE trial")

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
        if store.meta("masking", 0) < MASKING:
            with store.writing():
                if store.meta("masking", 0) < MASKING:
                    remask(store)
        if sweep and store.meta("unswept"):
            self._sweep()

    def _signature(self) -> str:
        path = self._store.folder / correction_file.FILE_NAME
        status = path.stat() if path.exists() else None
        return f"{status.st_size} {status.st_mtime_ns}" if status else ""

    def _apply(self, correction: Correction, writer: JournalWriter) -> None:
        db = self._store.db
        if isinstance(correction, Note):
            writer.add([correction.event])
            if writer.eraser.scrubbed(correction.event) != correction.event:
                self._store.set_meta("unswept", 1)
        elif isinstance(correction, Hold):
            left = writer.eraser.seen(correction.seen)
            holds.save(db, [left] if left else [], held=True)
            if left != correction.seen:
                self._store.set_meta("unswept", 1)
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
        rows = map(astuple, forget.erasures)
        db.executemany("INSERT OR IGNORE INTO erasures VALUES (?, ?, ?, ?)", rows)
        db.execute(
            "DELETE FROM checkpoints WHERE at >= ? AND id NOT IN (SELECT value FROM json_each(?))",
            (forget.since, json.dumps(forget.checkpoints)),
        )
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

        scopes = {erasure.scope for erasure in forget.erasures}
        emptied = {name.removesuffix(words_name("")) for name in forget.facts}
        for scope in scopes | emptied:
            scrub("e.id = ?", scope)
            scrub("t.session = ?", scope)
            writer.touch(scope)
        if EVERYWHERE in scopes:
            scrub("?", True)
        scrub("e.kind = ?", "statement")
        scrub("t.agent = ?", model_statements.AGENT)
        scrub("e.at <= ?", forget.until)
        writer.remove(model_statements.unsupported(store))
        self._scrub_copies(writer)

    def _sweep(self) -> None:
        """Leave no copy of forgotten text: not in this file, the index, free pages or the log."""
        store = self._store
        with store.writing() as db:
            eraser = Eraser(store)
            db.execute("DELETE FROM seen WHERE NOT held AND event NOT IN (SELECT id FROM events)")
            self._scrub_copies(JournalWriter(store))
            corrections = self.read()[0]
            kept = list(filter(None, (_scrubbed(one, eraser) for one in corrections)))
            if kept != corrections:
                correction_file.write(store.folder, kept)
            search.purge(db)
        shutil.rmtree(store.folder / SET_ASIDE_FOLDER, ignore_errors=True)
        store.db.execute("VACUUM")
        store.set_meta("unswept", 0)
        store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _scrub_copies(self, writer: JournalWriter) -> None:
        """Erase from the checkpoints, and from the records of what ids meant."""
        store, eraser = self._store, writer.eraser
        for n, seen in holds.every(store.db).items():
            if (left := eraser.seen(seen)) != seen:
                holds.rewrite(store.db, n, left)
                writer.touch(seen.evidence[0].event)
        store.db.execute("DELETE FROM checkpoints WHERE id IN (SELECT id FROM forgotten)")
        for one in checkpoints.every(store):
            if (clean := eraser.without(one, one.id, instead=_FORGOTTEN)) != one:
                checkpoints.rewrite(store, clean)


def _scrubbed(correction: Correction, eraser: Eraser) -> Correction | None:
    if isinstance(correction, Note):
        event = eraser.scrubbed(correction.event)
        return replace(correction, event=event) if event else None
    if isinstance(correction, Hold):
        seen = eraser.seen(correction.seen)
        return replace(correction, seen=seen) if seen else None
    return correction
