"""The tables of changes."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tokenmizer_lsp.base.changes import Change, Quote
from tokenmizer_lsp.store.codec import CHANGES
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.exchanges import last_exchanges
from tokenmizer_lsp.store.keys import key_number

_TURNS_SEARCHED = 6
_IN_LIST = "IN (SELECT value FROM json_each(?))"


def replace_changes(database: Database, turn: int, changes: Sequence[Change]) -> None:
    """Store the changes of the stretch that opens with this turn."""
    db = database.db
    wanted = {CHANGES.encode(change): change for change in changes}
    for own, data in db.execute("SELECT n, data FROM changes WHERE turn = ?", (turn,)).fetchall():
        if not wanted.pop(data, None):
            db.execute("DELETE FROM changes WHERE n = ?", (own,))
            db.execute("DELETE FROM change_edits WHERE change = ?", (own,))
    for data, change in wanted.items():
        own = db.execute(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (change.id, turn, change.session, change.at, change.until, data),
        ).lastrowid
        db.executemany(
            "INSERT OR IGNORE INTO change_edits VALUES (?, ?, ?, ?, ?)",
            [
                (own, e.event, key_number("file", path), *_said(e.reason))
                for e in change.edits
                for path in e.paths
            ],
        )


def _said(reason: Quote | None) -> tuple[str, str]:
    return (reason.text, reason.event) if reason else ("", "")


def changed_files(database: Database) -> tuple[float, set[str]]:
    """When the first change began, and every file of any change. One change a file is read."""
    query = (
        "SELECT data FROM changes WHERE n IN (SELECT min(change) FROM change_edits GROUP BY file)"
    )
    changes = (CHANGES.decode(data) for (data,) in database.db.execute(query))
    paths = {path for change in changes for edit in change.edits for path in edit.paths}
    return database.value("SELECT min(at) FROM changes") or 0, paths


def changes_where(
    database: Database,
    *,
    id: str = "",
    session: str = "",
    files: Sequence[str] = (),
    edits: Sequence[str] = (),
    since: float | None = None,
    until: float | None = None,
) -> Iterator[Change]:
    """The changes that meet every condition given, newest first."""
    holding = "n IN (SELECT change FROM change_edits WHERE {} " + _IN_LIST + ")"
    paths = [key_number("file", path) for path in files]
    conditions = {
        "id = ?": id or None,
        "session = ?": session or None,
        holding.format("file"): json.dumps(paths) if paths else None,
        holding.format("event"): json.dumps(list(edits)) if edits else None,
        "until >= ?": since,
        "at <= ?": until,
    }
    given = {condition: value for condition, value in conditions.items() if value is not None}
    query = f"SELECT data FROM changes WHERE {' AND '.join(given) or 1} ORDER BY until DESC, id"
    found = (CHANGES.decode(data) for (data,) in database.db.execute(query, list(given.values())))
    return (_with_parents_request(database, one) if one.by_sub_agent else one for one in found)


def _with_parents_request(database: Database, change: Change) -> Change:
    """A sub-agent works on the last thing that was asked for in the main thread."""
    earlier = last_exchanges(database, change.session, _TURNS_SEARCHED, until=change.at)
    asked = [one for one in earlier if one.words]
    asked = [one for one in asked if one.kind != "question"] or asked
    if change.request or not asked:
        return change
    request = Quote(asked[-1].words, asked[-1].evidence.event, asked[-1].evidence.speaker)
    edits = tuple(replace(edit, request=request) for edit in change.edits)
    return replace(change, request=request, edits=edits)
