"""The tables, and their versions."""

from __future__ import annotations

import sqlite3
from pathlib import Path

from tokenmizer_lsp.store import format1, holds, search

FORMAT = 2
"""The version of the journal's tables and records. Raising it takes a step in `migrate`."""

DERIVATION = 10
"""Raised with any change to extraction, merging or DERIVED. Stores then rebuild their graph."""

_SINCE_FORMAT_2 = """
CREATE TABLE seen (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL, event TEXT NOT NULL, held INTEGER NOT NULL,
    data BLOB NOT NULL, UNIQUE (id, event)
);
CREATE INDEX held_facts ON seen (id) WHERE held;
"""

JOURNAL = f"""{_SINCE_FORMAT_2}
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE sources (path BLOB PRIMARY KEY, state BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE threads (
    n INTEGER PRIMARY KEY, session TEXT NOT NULL, agent TEXT NOT NULL, assistant TEXT NOT NULL,
    source TEXT NOT NULL DEFAULT '', stale INTEGER NOT NULL DEFAULT 0, UNIQUE (session, agent)
);
CREATE TABLE events (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, thread INTEGER NOT NULL, at REAL NOT NULL,
    ord INTEGER NOT NULL, kind TEXT, path TEXT, payload BLOB NOT NULL
);
CREATE INDEX events_in_order ON events (thread, at, ord);
CREATE INDEX events_of_kind ON events (kind, thread) WHERE kind IS NOT NULL;
CREATE INDEX edits_of_file ON events (path, at) WHERE path IS NOT NULL;
CREATE TABLE usage (
    session TEXT PRIMARY KEY, at REAL, tokens INTEGER, window INTEGER, model TEXT
) WITHOUT ROWID;
CREATE TABLE checkpoints (
    n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, session TEXT NOT NULL, at REAL NOT NULL,
    reason TEXT NOT NULL, data BLOB NOT NULL
);
CREATE TABLE corrections (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE erasures (
    scope TEXT, opening TEXT, length INTEGER, digest TEXT, PRIMARY KEY (scope, digest)
) WITHOUT ROWID;
CREATE TABLE marks (target INTEGER, mark TEXT, at REAL, PRIMARY KEY (target, mark)) WITHOUT ROWID;
"""

DERIVED = """
CREATE TABLE sessions (
    id TEXT PRIMARY KEY, assistant TEXT, started_at REAL, updated_at REAL, branch TEXT,
    turns INTEGER
) WITHOUT ROWID;
CREATE INDEX sessions_by_time ON sessions (updated_at);
CREATE TABLE turns (
    n INTEGER PRIMARY KEY, thread INTEGER, position INTEGER, at REAL, ord INTEGER, event TEXT,
    abandoned INTEGER, passages TEXT, stretch INTEGER, UNIQUE (thread, position)
);
CREATE TABLE facts (
    n INTEGER PRIMARY KEY, turn INTEGER, key INTEGER, at REAL, ord INTEGER, event TEXT,
    role INTEGER, data BLOB, of_stretch INTEGER
);
CREATE INDEX facts_of_turn ON facts (turn);
CREATE INDEX facts_of_key ON facts (key, at);
CREATE INDEX facts_of_event ON facts (event);
CREATE INDEX facts_by_role ON facts (role, at) WHERE role IS NOT NULL;
CREATE TABLE matches (match INTEGER, fact INTEGER, PRIMARY KEY (match, fact)) WITHOUT ROWID;
CREATE TABLE relations (
    key INTEGER, fact INTEGER, other_key INTEGER, other_fact INTEGER, relation TEXT,
    newer INTEGER, PRIMARY KEY (key, fact, other_fact)
) WITHOUT ROWID;
CREATE TABLE keys (key INTEGER PRIMARY KEY, node INTEGER);
CREATE INDEX keys_of_node ON keys (node);
CREATE TABLE nodes (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, type TEXT, status TEXT, updated_at REAL,
    pinned INTEGER, rule INTEGER, confirmed INTEGER, data BLOB
);
CREATE INDEX nodes_by_type ON nodes (type, status, updated_at);
CREATE INDEX nodes_by_time ON nodes (updated_at);
CREATE INDEX pinned_nodes ON nodes (updated_at) WHERE pinned;
CREATE INDEX rule_nodes ON nodes (updated_at) WHERE rule;
CREATE INDEX confirmed_nodes ON nodes (updated_at) WHERE confirmed;
CREATE TABLE node_files (
    file INTEGER, type TEXT, node INTEGER, PRIMARY KEY (file, type, node)
) WITHOUT ROWID;
CREATE TABLE node_edits (event TEXT, node INTEGER, PRIMARY KEY (event, node)) WITHOUT ROWID;
CREATE TABLE reminders (node INTEGER, cue TEXT, at REAL, data TEXT, PRIMARY KEY (node, cue));
CREATE INDEX reminders_by_cue ON reminders (cue, at);
CREATE TABLE changes (
    n INTEGER PRIMARY KEY, id TEXT, turn INTEGER, session TEXT, at REAL, until REAL, data BLOB
);
CREATE INDEX changes_by_id ON changes (id);
CREATE INDEX changes_of_turn ON changes (turn);
CREATE INDEX changes_of_session ON changes (session, until);
CREATE INDEX changes_by_time ON changes (until);
CREATE TABLE change_edits (
    change INTEGER, event TEXT, file INTEGER, reason TEXT, reason_event TEXT,
    PRIMARY KEY (change, event, file)
) WITHOUT ROWID;
CREATE INDEX change_edits_by_event ON change_edits (event);
CREATE INDEX change_edits_by_file ON change_edits (file);
CREATE TABLE exchanges (turn INTEGER PRIMARY KEY, session TEXT, automated INTEGER, data BLOB);
CREATE INDEX exchanges_by_sender ON exchanges (automated, session);
CREATE TABLE unread (
    turn INTEGER PRIMARY KEY, session TEXT, event TEXT, at REAL, until REAL, size INTEGER,
    has_edits INTEGER
);
CREATE INDEX unread_of_session ON unread (session, at);
CREATE TABLE sheets (session TEXT PRIMARY KEY, id TEXT, until REAL, data BLOB);
CREATE TABLE edges (
    node INTEGER, target INTEGER, type TEXT, PRIMARY KEY (node, target, type)
) WITHOUT ROWID;
CREATE INDEX edges_to_target ON edges (target);
CREATE TABLE failing (
    key INTEGER PRIMARY KEY, at REAL, until REAL, file INTEGER, run_key INTEGER
);
CREATE INDEX failing_by_time ON failing (at);
CREATE INDEX failing_by_file ON failing (file);
CREATE INDEX failing_by_run ON failing (run_key);
"""

_JOURNAL_TABLES = frozenset(part.split()[0] for part in JOURNAL.split("CREATE TABLE ")[1:])


def run_script(db: sqlite3.Connection, script: str) -> None:
    """Like `executescript`, which would commit the transaction around it."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""


def migrate(db: sqlite3.Connection, folder: Path, found: int) -> None:
    """Bring a store of an earlier format, or a new one, to FORMAT. Its graph is still the old."""
    if found == 0:
        run_script(db, JOURNAL)
    elif found == 1:
        run_script(db, _SINCE_FORMAT_2)
        format1.convert(db, folder)
    db.execute(f"PRAGMA user_version = {FORMAT}")


def reset_derived(db: sqlite3.Connection) -> None:
    """Empty everything that is derived, and mark every thread as waiting to be derived."""
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'nodes'").fetchone():
        holds.save_ids(db)
    # Virtual tables go first, and take their shadow tables with them.
    listing = (
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' "
        "ORDER BY rootpage"
    )
    for (name,) in db.execute(listing).fetchall():
        if name not in _JOURNAL_TABLES:
            db.execute(f'DROP TABLE IF EXISTS "{name}"')
    run_script(db, DERIVED + search.SCHEMA)
    db.execute("UPDATE threads SET stale = 1")
    db.execute("INSERT OR REPLACE INTO meta VALUES ('derivation', ?)", (DERIVATION,))
