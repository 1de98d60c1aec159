"""How far each transcript has been read, what was wrong with it, and which folders are ours."""

from __future__ import annotations

import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from tokenmizer_lsp.base.uris import sqlite_uri
from tokenmizer_lsp.store.database import FILE_NAME, Database

Kinship = Literal["firm", "likely", "none", "against"]
"""How well a session from an unknown folder is tied to this repository."""


class Claim(msgspec.Struct, frozen=True, omit_defaults=True):
    """A folder, present or former, whose sessions are this repository's."""

    since: float = 0
    """Before then the folder held another project."""
    forgotten_until: float = 0
    """From a `forget --all` in the memory that the folder once had."""
    adopted: bool = False
    is_main: bool = False
    """It was a checkout's own folder, and not one of its worktrees."""
    left: bool = False
    """That checkout has gone, so whatever is at the path now is another."""


class Offer(msgspec.Struct, frozen=True):
    """A folder that may be this repository's, which `adopt` would take."""

    folder: str
    sessions: int
    memory: bool
    why: str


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
    skipped_folders: dict[str, tuple[str, ...]] = {}
    """The recorded folders that were not taken, each with what examining it found, if it was."""


encode_source = msgspec.json.Encoder().encode
decode_source = msgspec.json.Decoder(Source).decode


def stored_source(database: Database, path: str) -> Source | None:
    state = database.value("SELECT state FROM sources WHERE path = ?", os.fsencode(path))
    return decode_source(state) if state else None


def stored_sources(database: Database) -> dict[str, Source]:
    rows = database.db.execute("SELECT path, state FROM sources")
    return {os.fsdecode(path): decode_source(state) for path, state in rows}


def latest_sources(database: Database, limit: int) -> dict[Path, str]:
    """This repository's most recently written transcripts, with their signatures as read."""
    ours = [(s.signature, name) for name, s in stored_sources(database).items() if s.ours]
    return {Path(name): seen for seen, name in sorted(ours, reverse=True)[:limit]}


def save_source(database: Database, path: str, source: Source) -> None:
    row = (os.fsencode(path), encode_source(source))
    database.db.execute("INSERT OR REPLACE INTO sources VALUES (?, ?)", row)


def event_count(database: Database) -> int:
    return int(database.value("SELECT count(*) FROM events"))


def mark_all_unread(database: Database) -> None:
    """Each is read on from its cursor, which for one that was skipped notes its folder."""
    with database.writing():
        for path, source in stored_sources(database).items():
            save_source(database, path, msgspec.structs.replace(source, signature=""))


def save_finding(database: Database, path: str, folder: str, finding: tuple[str, ...]) -> None:
    with database.writing():
        if source := stored_source(database, path):
            source.skipped_folders[folder] = tuple(finding)
            save_source(database, path, source)


def claims(database: Database) -> dict[str, Claim]:
    listed = dict.fromkeys(json.loads(database.meta("worktrees", "[]")), Claim())
    return listed | msgspec.convert(json.loads(database.meta("claims", "{}")), dict[str, Claim])


def save_claims(database: Database, by_root: dict[str, Claim]) -> None:
    with database.writing():
        merged = claims(database) | by_root
        database.set_meta("claims", json.dumps(msgspec.to_builtins(merged)))


def offers(database: Database) -> list[Offer]:
    return msgspec.convert(json.loads(database.meta("offers", "[]")), list[Offer])


def save_offers(database: Database, found: list[Offer]) -> None:
    if found != offers(database):
        with database.writing():
            database.set_meta("offers", json.dumps(msgspec.to_builtins(found)))
            database.advance_generation()


def roots_of_store(memory_folder: Path) -> list[str]:
    """The folders that another store lists as its own. It is not opened for writing."""
    # With `immutable`, SQLite makes no files beside it, and the folder keeps its time.
    address = f"{sqlite_uri(memory_folder / FILE_NAME)}?immutable=1"
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(address, uri=True)) as db:
        rows = db.execute("SELECT value FROM meta WHERE key IN ('worktrees', 'claims')")
        return [root for (listed,) in rows for root in json.loads(listed)]
    return []
