"""Replies kept for an hour, and served again for the same question or a paraphrase of it."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import sqlite3
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.llm.failures import without_secrets
from tokenmizer_lsp.llm.near_match import THRESHOLD, cosine, difference

Embed = Callable[[str], Sequence[float] | None]

LIFETIME_S = 3600.0
MAX_ENTRIES = 2_000
MAX_BYTES = 32 << 20
MAX_ENTRY_BYTES = 1 << 20
_MAX_NEAR_CHARS = 500
"""In a longer question, one changed sentence hardly moves the embedding."""
_TABLE = """CREATE TABLE IF NOT EXISTS replies (
    key TEXT PRIMARY KEY, scope TEXT, stored_at REAL, used_at REAL, bytes INTEGER,
    question TEXT, vector BLOB, reply TEXT
)"""
_log = logging.getLogger(__name__)


class Hit(NamedTuple):
    reply: str
    exact: bool


def digest(*parts: object) -> str:
    """A name for JSON data that does not give it away."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """A scope names everything but the question that the reply depends on.

    A cache that cannot be read or written is merely empty. Its file is opened for each use,
    because `forget` deletes it.
    """

    def __init__(
        self, folder: Path, embed: Embed | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self._path = folder / "answers" / "cache.db"
        self._embed = embed
        self._clock = clock

    def get(self, scope: str, question: str) -> Hit | None:
        if not self._path.exists():
            return None
        try:
            with self._open() as db:
                key = digest(scope, question)
                exact = db.execute(
                    "SELECT key, reply FROM replies WHERE key = ?", (key,)
                ).fetchone()
                if found := exact or self._nearest(db, scope, question):
                    db.execute(
                        "UPDATE replies SET used_at = ? WHERE key = ?", (self._clock(), found[0])
                    )
                    return Hit(found[1], bool(exact))
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._failed(error)
        return None

    def put(self, scope: str, question: str, reply: str) -> None:
        """A reply that holds a secret is not kept: masked, it would be another reply."""
        size = len(reply.encode("utf-8", "replace"))
        if size > MAX_ENTRY_BYTES or without_secrets(reply) != reply:
            return
        vector, now = self._vector(question), self._clock()
        near = (question, array("f", vector).tobytes()) if vector else (None, None)
        try:
            with self._open() as db:
                db.execute(
                    "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (digest(scope, question), scope, now, now, size, *near, reply),
                )
                db.execute(
                    "DELETE FROM replies WHERE key IN (SELECT key FROM (SELECT key, count(*) OVER "
                    "newer AS n, sum(bytes) OVER newer AS total FROM replies WINDOW newer AS "
                    "(ORDER BY used_at DESC, key)) WHERE n > ? OR total > ?)",
                    (MAX_ENTRIES, MAX_BYTES),
                )
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._failed(error)

    def _nearest(self, db: sqlite3.Connection, scope: str, question: str) -> tuple[str, str] | None:
        query = "SELECT key, question, vector FROM replies WHERE scope = ? AND vector IS NOT NULL"
        rows = db.execute(query, (scope,)).fetchall() if self._embed else []
        vector = self._vector(question) if rows else None
        if not vector:
            return None
        scored = [(cosine(vector, array("f", stored)), key, asked) for key, asked, stored in rows]
        for score, key, asked in sorted(scored, reverse=True):
            if score >= THRESHOLD and not difference(question, asked):
                return key, db.execute(
                    "SELECT reply FROM replies WHERE key = ?", (key,)
                ).fetchone()[0]
        return None

    def _vector(self, question: str) -> Sequence[float] | None:
        if not self._embed or len(question) > _MAX_NEAR_CHARS or "\n" in question.strip():
            return None
        is_text = question.encode("utf-8", "replace").decode() == question
        return self._embed(question) if is_text and without_secrets(question) == question else None

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        locations.make_private(self._path.parent)
        if not self._path.exists():
            os.close(locations.open_private(str(self._path), os.O_CREAT | os.O_WRONLY))
        with closing(sqlite3.connect(self._path, timeout=2, isolation_level=None)) as db:
            db.execute("PRAGMA secure_delete = ON")
            db.execute("PRAGMA synchronous = OFF")
            db.execute(_TABLE)
            now = self._clock()
            db.execute(
                "DELETE FROM replies WHERE stored_at NOT BETWEEN ? AND ?",
                (now - LIFETIME_S, now + 60),
            )
            yield db

    def _failed(self, error: Exception) -> None:
        _log.warning("%s: %s", self._path, type(error).__name__)
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            self._path.unlink(missing_ok=True)
