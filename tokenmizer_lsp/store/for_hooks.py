"""The little that hooks read from a store, with the standard library alone.

A hook runs at every edit and command, so its reminders are kept as plain JSON beside their nodes.
"""

from __future__ import annotations

import json
import os
import sqlite3
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tokenmizer_lsp.base.facts import Node

REJECTION, FIX = "?rejection", "?fix"
"""The cues that are not a file's path."""
_BUSY_TIMEOUT_S = 0.05
_MAX_EDITS = 10
_MAX_ROWS = 1000

Reminder = dict[str, Any]


def index_node(db: sqlite3.Connection, own: int, node: Node) -> None:
    rows: dict[str, Reminder] = {}
    if node.type == "decision" and node.grade == "confirmed" and node.status == "active":
        rows = {path: {"anchors": anchors} for path, anchors in _anchors(db, node).items()}
        rows |= {REJECTION: {"rejected": node.rejected}} if node.rejected else {}
    elif node.status == "resolved" and node.fixed_by and node.failure and node.failure.tool:
        rows[FIX] = {
            "message": node.failure.message,
            "test": node.failure.test,
            "files": node.files,
            "programs": [node.failure.tool, node.check.command if node.check else ""],
            "failing": (node.updated_at, node.resolved_at),
            "edits": [(edit.event, edit.quote) for edit in node.fixed_by],
        }
    for cue, row in rows.items():
        row |= {"id": node.id, "label": node.label, "rationale": node.rationale}
        row["sessions"] = sorted({each.session for each in node.evidence})
        row["assistants"] = sorted({each.assistant for each in node.evidence})
        values = (own, cue, node.updated_at, json.dumps(row))
        db.execute("INSERT INTO reminders VALUES (?, ?, ?, ?)", values)


def unindex_node(db: sqlite3.Connection, own: int) -> None:
    db.execute("DELETE FROM reminders WHERE node = ?", (own,))


def _anchors(db: sqlite3.Connection, node: Node) -> dict[str, str]:
    from tokenmizer_lsp.store.journal import EVENT_ROWS, event_of, writes_in

    by_path: dict[str, str] = {}
    for event_id in node.edits[:_MAX_EDITS]:
        for row in db.execute(f"{EVENT_ROWS}WHERE e.id = ?", (event_id,)):
            for edit in writes_in(event_of(row)):
                path = edit.final_path
                by_path[path] = f"{by_path.get(path, '')} {edit.anchors}"
    return by_path


def rows_for(folder: str, cue: str) -> list[Reminder]:
    """Newest first."""
    query = f"SELECT data FROM reminders WHERE cue = ? ORDER BY at DESC LIMIT {_MAX_ROWS}"
    return [json.loads(data) for data in peek(folder, query, cue)]


def reason_for(folder: str, edit_event: str, since: float, until: float) -> str:
    """The words that best explain an edit, if they were said in this time."""
    query = (
        "SELECT reason FROM change_edits JOIN events e ON e.id = reason_event "
        "WHERE event = ? AND e.at BETWEEN ? AND ?"
    )
    return next(iter(peek(folder, query, edit_event, since, until)), "")


def generation(folder: str) -> int | None:
    return next(iter(peek(folder, "SELECT value FROM meta WHERE key = 'generation'")), None)


def note_window(folder: str, session_or_model: str, tokens: int) -> None:
    peek(folder, "INSERT OR REPLACE INTO meta VALUES (?, ?)", f"window {session_or_model}", tokens)


def peek(folder: str, statement: str, *arguments: object) -> list[Any]:
    """One statement's first column, with no check or upgrade of the store. Empty if it fails."""
    path = os.path.join(folder, "memory.db")
    if not os.path.exists(path):
        return []
    try:
        db = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_S, isolation_level=None)
        try:
            return [row[0] for row in db.execute(statement, arguments)]
        finally:
            db.close()
    except (sqlite3.Error, UnicodeError):
        return []
