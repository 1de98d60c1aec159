"""One SQLite file in WAL mode, shared by threads and processes."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.store import schema

FILE_NAME = "memory.db"


class _Connections(threading.local):
    db: sqlite3.Connection | None = None
    inode = 0


class Database:
    """Each thread gets a connection of its own, opened on first use."""

    def __init__(self, folder: Path, busy_timeout_s: float = 30) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        self._busy_timeout_s = busy_timeout_s
        self._local = _Connections()

    @property
    def db(self) -> sqlite3.Connection:
        if self._local.db is None:
            self._local.db = self._connect()
            self._local.inode = self.inode()
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise
        return self._local.db

    def close(self) -> None:
        """Close this thread's connection. The next use opens another."""
        if self._local.db is not None:
            self._local.db.close()
            self._local.db = None

    def inode(self) -> int:
        try:
            return os.stat(self.path).st_ino
        except FileNotFoundError:
            return 0

    def _follow_replacement(self) -> None:
        """Let go of a file that was deleted, or that another process set aside as damaged."""
        db = self._local.db
        if db and not db.in_transaction and self._local.inode != self.inode():
            self._local.db = None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that holds the write lock from its start. It may be nested."""
        self._follow_replacement()
        db = self.db
        if db.in_transaction:
            yield db
            return
        db.execute("BEGIN IMMEDIATE")
        try:
            yield db
            db.execute("COMMIT")
        finally:
            db.rollback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """One view of the store for many queries, whatever is committed meanwhile."""
        db = self.db
        if db.in_transaction:
            yield
            return
        db.execute("BEGIN")
        try:
            yield
        finally:
            db.rollback()

    def value(self, sql: str, *arguments: object) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(sql, arguments).fetchone()
        return row[0] if row else None

    def column(self, sql: str, *arguments: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, arguments)]

    def meta(self, key: str, default: Any = None) -> Any:
        found = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if found is None else found

    def set_meta(self, key: str, value: object) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def generation(self) -> int:
        """A number that changes whenever the journal or the graph does, in any process."""
        self._follow_replacement()
        return int(self.meta("generation", 0))

    def advance_generation(self) -> None:
        # Seeded from the clock, so that a replaced store does not repeat an earlier number.
        self.set_meta("generation", (self.generation() or time.time_ns() // 1000) + 1)

    def _connect(self) -> sqlite3.Connection:
        locations.make_private(self.folder)
        if not self.path.exists():
            # SQLite gives its -wal and -shm files the mode of this one. The file is not opened
            # here, because closing it would drop the locks of this process's connections.
            _create_private(self.path)
        db = sqlite3.connect(self.path, timeout=self._busy_timeout_s, isolation_level=None)
        db.execute("PRAGMA secure_delete = ON")
        return db

    def _prepare(self) -> None:
        found = self.value("PRAGMA user_version")
        if found > schema.FORMAT:
            raise UserError(
                f"{self.path} has format {found}, from a newer tokenmizer-lsp, and was left "
                f"untouched. Upgrade: this version reads formats up to {schema.FORMAT}."
            )
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute("PRAGMA journal_size_limit = 1000000")
        if found == 0:
            self._start_write_ahead_log()
        if found < schema.FORMAT or self.meta("derivation", 0) < schema.DERIVATION:
            self._upgrade()

    def _start_write_ahead_log(self) -> None:
        # This pragma does not wait for another process that is creating the same store.
        deadline = time.monotonic() + self._busy_timeout_s
        while True:
            try:
                self.db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _upgrade(self) -> None:
        with self.writing() as db:
            found = self.value("PRAGMA user_version")
            schema.migrate(db, self.folder, found)
            if found < schema.FORMAT or self.meta("derivation", 0) < schema.DERIVATION:
                schema.reset_derived(db)
                # These say that nothing is left to import.
                for scan in self.folder.glob("scan-*.json"):
                    scan.unlink(missing_ok=True)


def _create_private(path: Path) -> None:
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return
