"""Models' readings in the journal, what is still unread, and the sheets that are with a reader."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from tokenmizer_lsp.base.events import Reading
from tokenmizer_lsp.base.sheets import Backlog, Line, Sheet
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.journal import EVENT_ROWS, Position, event_of
from tokenmizer_lsp.store.model_statements import AGENT

QUIET_S = 120.0
"""A session's last turn is finished once nothing has been added to it for this long."""
RESERVED_S = 900.0
"""How long a session is kept from other readers, for one that may have died."""

_LAST_TURN = (
    "(SELECT max(u.at) FROM turns u JOIN threads t ON t.n = u.thread "
    "WHERE t.session = s.id AND t.agent = '')"
)
_FINISHED = (
    "unread r JOIN sessions s ON s.id = r.session WHERE r.until >= :since "
    f"AND (s.updated_at <= :quiet OR r.at < {_LAST_TURN} AND r.until <= {_LAST_TURN})"
)


def readings_of(database: Database, session: str) -> list[Reading]:
    query = f"{EVENT_ROWS}WHERE t.session = ? AND t.agent = ? ORDER BY e.at, e.id"
    bodies = (event_of(row).body for row in database.db.execute(query, (session, AGENT)))
    return [body for body in bodies if isinstance(body, Reading)]


def covered_by(readings: Sequence[Reading]) -> set[str]:
    return {event for reading in readings for event in reading.events}


def with_covered(database: Database, changed: Mapping[int, Position]) -> dict[int, Position]:
    """The changed threads, and those that a changed reading is about."""
    found = dict(changed)
    for thread, (at, _, _) in changed.items():
        for other in database.column(
            "SELECT t.n FROM threads m JOIN threads t ON t.session = m.session AND t.n != m.n "
            "WHERE m.n = ? AND m.agent = ? "
            "AND EXISTS (SELECT 1 FROM events WHERE thread = t.n AND at >= ?)",
            thread, AGENT, at,
        ):  # fmt: skip
            found[other] = min((at, 0, ""), found.get(other, (at, 0, "")))
    return found


def note_unread(database: Database, number: int, turn: Turn | None, covered: set[str]) -> None:
    """Record how much of the turn with this number is unread. None is a turn that is gone."""
    lines = [line for line in _lines_of(turn) if line.event not in covered] if turn else []
    if turn and lines:
        first, size = turn.events[0], sum(line.size for line in lines)
        has_edits = any(line.kind == "EDIT" for line in lines)
        database.db.execute(
            "INSERT OR REPLACE INTO unread VALUES (?, ?, ?, ?, ?, ?, ?)",
            (number, first.session, first.id, first.at, turn.events[-1].at, size, has_edits),
        )
    else:
        database.db.execute("DELETE FROM unread WHERE turn = ?", (number,))


def backlog(database: Database, since: float, quiet_s: float = QUIET_S) -> list[Backlog]:
    """Sessions that changed files come first, and then the newest."""
    rows = database.db.execute(
        "SELECT s.id, s.assistant, sum(r.size), count(*), max(r.until), s.updated_at <= :quiet "
        f"FROM {_FINISHED} GROUP BY s.id ORDER BY max(r.has_edits) DESC, s.updated_at DESC, s.id",
        {"since": since, "quiet": time.time() - quiet_s},
    )
    return [Backlog(*row) for row in rows]


def unread_turns(database: Database, session: str, since: float) -> Iterator[tuple[str, float]]:
    """The first event of each finished turn that is still to be read, and its time, in order."""
    return database.db.execute(
        f"SELECT r.event, r.at FROM {_FINISHED} AND s.id = :session ORDER BY r.at, r.turn",
        {"since": since, "quiet": time.time() - QUIET_S, "session": session},
    )


def lines_in(turns: Sequence[Turn]) -> list[Line]:
    """The lines of turns that are in order, with sub-agents' among those of the same time."""
    return sorted((line for turn in turns for line in _lines_of(turn)), key=lambda line: line.at)


def turns_read(database: Database) -> int:
    query = f"{EVENT_ROWS}WHERE t.agent = ?"
    bodies = (event_of(row).body for row in database.db.execute(query, (AGENT,)))
    return sum(body.turns for body in bodies if isinstance(body, Reading))


def reserved_sessions(database: Database) -> set[str]:
    return set(database.column("SELECT session FROM sheets WHERE until > ?", time.time()))


def reserve(database: Database, sheet: Sheet) -> None:
    """A session has one sheet out at a time, since each reading is context for the next."""
    row = (sheet.session, sheet.id, time.time() + RESERVED_S, msgspec.json.encode(sheet))
    database.db.execute("INSERT OR REPLACE INTO sheets VALUES (?, ?, ?, ?)", row)


def renew(database: Database, sheet_id: str) -> None:
    until = time.time() + RESERVED_S
    database.db.execute("UPDATE sheets SET until = ? WHERE id = ?", (until, sheet_id))


def release(database: Database, sheet_id: str) -> None:
    database.db.execute("DELETE FROM sheets WHERE id = ?", (sheet_id,))


def sheet_named(database: Database, sheet_id: str) -> Sheet | None:
    """An answer is still taken after its reservation ends, until another sheet takes its place."""
    data = database.value("SELECT data FROM sheets WHERE id = ?", sheet_id)
    return msgspec.json.decode(data, type=Sheet) if data else None


def _lines_of(turn: Turn) -> list[Line]:
    # Every command counts what is unread, and must not load the extractors for that.
    from tokenmizer_lsp.extract.readings import sheet_lines

    return sheet_lines(turn)
