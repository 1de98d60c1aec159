"""How far each transcript has been read, and what was wrong with it."""

from __future__ import annotations

import os
from typing import Any

import msgspec

from tokenmizer_lsp.store.database import Database


class Source(msgspec.Struct, omit_defaults=True):
    assistant: str
    signature: str = ""
    """The file's size, time and identity when it was last read to its end."""
    cursor: dict[str, Any] = {}
    named: bool = False
    """The user named it, so it is followed wherever it lies."""
    only: list[str] | None = None
    """Of a named database: the recorded folders to take besides this repository's own."""
    ours: bool = False
    bytes_read: int = 0
    events: int = 0
    skipped: dict[str, int] = {}
    """Records by kind of problem."""
    examples: list[str] = []


encode_source = msgspec.json.Encoder().encode
decode_source = msgspec.json.Decoder(Source).decode


def stored_source(database: Database, path: str) -> Source | None:
    state = database.value("SELECT state FROM sources WHERE path = ?", os.fsencode(path))
    return decode_source(state) if state else None


def stored_sources(database: Database) -> dict[str, Source]:
    rows = database.db.execute("SELECT path, state FROM sources")
    return {os.fsdecode(path): decode_source(state) for path, state in rows}


def save_source(database: Database, path: str, source: Source) -> None:
    row = (os.fsencode(path), encode_source(source))
    database.db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?)", row)
