"""Backups, and getting back what can be read from a damaged store."""

from __future__ import annotations

import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Event
from tokenmizer_lsp.base.uris import sqlite_uri
from tokenmizer_lsp.store import correction_file, format1, schema
from tokenmizer_lsp.store.codec import DamagedRecord
from tokenmizer_lsp.store.correction_file import Forget
from tokenmizer_lsp.store.corrections import SET_ASIDE_FOLDER, Corrections
from tokenmizer_lsp.store.holds import SEEN
from tokenmizer_lsp.store.journal import event_of
from tokenmizer_lsp.store.sources import Source, decode_source, save_source
from tokenmizer_lsp.store.store import Store

T = TypeVar("T")
_BACKUP_ID = 0x544B4D5A
_EVENTS_PER_TRANSACTION = 5000
_MAX_UNREADABLE_ROWS = 200_000


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, DamagedRecord) or code in (
        sqlite3.SQLITE_CORRUPT,
        sqlite3.SQLITE_NOTADB,
    )


def guarded(store: Store, work: Callable[[], T]) -> T:
    """Do some work, and once more after a recovery if the store proves damaged.

    Any other fault of the storage becomes a UserError.
    """
    try:
        inode = store.inode()
        try:
            return work()
        except (sqlite3.Error, DamagedRecord) as error:
            if not is_damage(error):
                raise
        _recover(store, inode)
        return work()
    except (sqlite3.Error, DamagedRecord) as error:
        raise UserError(f"{store.path}: {error}") from error
    except OSError as error:
        raise UserError(f"{error.filename or store.folder}: {error.strerror or error}") from error


def _recover(store: Store, damaged_inode: int) -> None:
    store.close()
    with _exclusively(store.folder):
        if store.inode() != damaged_inode:
            return
        folder = store.folder / SET_ASIDE_FOLDER
        locations.make_private(folder)
        aside = folder / f"{time.time_ns()}.db"
        try:
            for suffix in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError):
                    os.replace(f"{store.path}{suffix}", f"{aside}{suffix}")
        except PermissionError as error:
            # Windows does not move a file that another process has open.
            raise UserError(
                f"{store.path} is damaged, and cannot be set aside ({error.strerror}). Close the "
                "editors and assistants that are open in this repository, and try again."
            ) from error
        salvage_set_aside(store)


def salvage_set_aside(store: Store) -> None:
    """Take in any store that was set aside. A salvage that was interrupted is done again."""
    for aside in sorted((store.folder / SET_ASIDE_FOLDER).glob("*.db")):
        Corrections(store).catch_up(sweep=False)
        with closing(sqlite3.connect(aside)) as damaged:
            # This lets SQLite read a file that is shorter than its header says.
            with suppress(sqlite3.Error):
                damaged.execute("PRAGMA writable_schema = ON")
            recovered = merge_journal(store, damaged)
        kept = aside.with_suffix(".salvaged")
        with suppress(FileNotFoundError):
            aside.replace(kept)
        note = f"A damaged store was set aside as {kept}; {recovered:,} events were recovered."
        store.set_meta("recovered", note)


@contextmanager
def _exclusively(folder: Path) -> Iterator[None]:
    # SQLite's own locking works on every platform, and ends with the process that holds it.
    lock = folder / "recovery.lock"
    if not lock.exists():
        lock.touch(0o600)
    with closing(sqlite3.connect(lock, timeout=600, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        yield


def back_up(store: Store, target: Path) -> int:
    """Write the journal, checkpoints and corrections to a new file. Returns the events in it."""
    try:
        target.touch(0o600, exist_ok=False)
    except FileExistsError:
        raise UserError(f"{target}: this file exists, and a backup replaces nothing") from None
    try:
        with (
            closing(sqlite3.connect(target, isolation_level=None)) as backup,
            store.writing() as db,
        ):
            backup.execute("BEGIN")
            schema.run_script(backup, schema.JOURNAL)
            for table in ("threads", "events", "checkpoints", "seen"):
                rows = db.execute(f"SELECT * FROM {table}")
                marks = ",".join("?" * len(rows.description))
                backup.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            backup.execute(
                "INSERT INTO meta VALUES ('corrections', ?)", (correction_file.raw(store.folder),)
            )
            backup.execute("INSERT INTO meta VALUES ('masking', ?)", (store.meta("masking"),))
            backup.execute(f"PRAGMA user_version = {schema.FORMAT}")
            backup.execute(f"PRAGMA application_id = {_BACKUP_ID}")
            backup.execute("COMMIT")
            return int(store.value("SELECT count(*) FROM events"))
    except BaseException:
        target.unlink()
        raise


def restore(store: Store, source: Path) -> int:
    """Merge a backup in; what was forgotten since stays forgotten. Returns the events added."""
    if not source.is_file():
        raise UserError(f"{source}: there is no such file")
    with closing(sqlite3.connect(f"{sqlite_uri(source.absolute())}?mode=ro", uri=True)) as backup:
        try:
            if backup.execute("PRAGMA application_id").fetchone()[0] != _BACKUP_ID:
                raise UserError(f"{source}: this is not a tokenmizer-lsp backup")
            if backup.execute("PRAGMA user_version").fetchone()[0] > schema.FORMAT:
                raise UserError(f"{source}: this backup is from a newer tokenmizer-lsp")
            (raw,) = backup.execute("SELECT value FROM meta WHERE key = 'corrections'").fetchone()
        except sqlite3.Error as error:
            raise UserError(f"{source}: this is not a readable backup ({error})") from None
        corrections = Corrections(store)
        ours = corrections.read()[0]
        theirs = {one.id: one for one in correction_file.parse(raw, source)[0]}
        known = {one.id for one in ours}
        corrections.add(one for one in theirs.values() if one.id not in known)
        forgotten_since = [c.since for c in ours if isinstance(c, Forget) and c.id not in theirs]
        added = merge_journal(store, backup, min(forgotten_since, default=math.inf))
    corrections.catch_up()
    for thread in store.stale_threads():
        store.derive(thread)
    return added


def merge_journal(
    store: Store, other: sqlite3.Connection, checkpoints_before: float = math.inf
) -> int:
    """Returns the events added. `Corrections.catch_up` then masks and sweeps what came in."""
    added, masking = 0, None
    with suppress(sqlite3.Error, TypeError):
        (masking,) = other.execute("SELECT value FROM meta WHERE key = 'masking'").fetchone()
    events = _readable_events(other)
    while some := list(islice(events, _EVENTS_PER_TRANSACTION)):
        with store.changing() as writer:
            added += writer.add(some)
    with store.writing() as db:
        rows = (r[1:] for r in _readable_rows(other, "checkpoints") if r[3] < checkpoints_before)
        db.executemany("INSERT OR IGNORE INTO checkpoints VALUES (NULL, ?, ?, ?, ?, ?)", rows)
        former = (row[1:3] + row[4:] for row in _readable_rows(other, "seen") if _is_sound(row[4]))
        db.executemany("INSERT OR IGNORE INTO seen VALUES (NULL, ?, ?, 0, ?)", former)
        store.set_meta("masking", min(masking or 0, store.meta("masking", 0)))
        store.set_meta("unswept", store.value("SELECT 1 FROM forgotten"))
        if format1.unmatched_targets(db):
            db.execute("UPDATE threads SET stale = 1")
        # Read positions are left behind, so whatever still has a transcript is read again.
        with suppress(sqlite3.Error, ValueError, TypeError):
            for path, state in other.execute("SELECT path, state FROM sources"):
                if (source := decode_source(state)).named:
                    unread = Source(source.assistant, named=True, only=source.only)
                    save_source(store, os.fsdecode(path), unread)
    return added


def _is_sound(seen: bytes) -> bool:
    with suppress(DamagedRecord):
        return bool(SEEN.decode(seen).evidence)
    return False


def _readable_events(db: sqlite3.Connection) -> Iterator[Event]:
    threads = {row[0]: row[1:4] for row in _readable_rows(db, "threads")}
    for _, event_id, thread, at, order, _, _, payload in _readable_rows(db, "events"):
        if thread in threads and isinstance(at, float) and isinstance(order, int):
            session, agent, assistant = threads[thread]
            with suppress(DamagedRecord):
                yield event_of((event_id, assistant, session, at, order, agent, payload))


def _readable_rows(db: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...]]:
    """A table's rows, stepping over the pages that cannot be read."""
    after, failures = 0, 0
    while failures < _MAX_UNREADABLE_ROWS:
        try:
            for row in db.execute(f"SELECT * FROM {table} WHERE n > ? ORDER BY n", (after,)):
                after, failures = max(after, row[0]), 0
                yield row
            return
        except sqlite3.Error as error:
            if "no such table" in str(error) or "not a database" in str(error):
                return
            # A scan reads one row ahead, so the next row may be sound although the scan failed.
            after, failures = after + 1, failures + 1
            with suppress(sqlite3.Error):
                yield from db.execute(f"SELECT * FROM {table} WHERE n = ?", (after,)).fetchall()
