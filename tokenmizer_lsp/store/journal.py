"""The journal: digested events, each once, in threads."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Command, Edit, Event, Rewind, Statement, Usage, edits_in
from tokenmizer_lsp.store import clock, format1
from tokenmizer_lsp.store.codec import PAYLOADS
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.erasure import Eraser

Position = tuple[float, int, str]
"""An event's time, order and id."""

START: Position = (float("-inf"), 0, "")

_INDEXED_KINDS: dict[type, str] = {Rewind: "rewind", Statement: "statement"}

EVENT_ROWS = (
    "SELECT e.id, t.assistant, t.session, e.at, e.ord, t.agent, e.payload "
    "FROM events e JOIN threads t ON t.n = e.thread "
)


def event_of(row: tuple[Any, ...]) -> Event:
    event_id, assistant, session, at, order, agent, payload = row
    cwd, branch, body = PAYLOADS.decode(payload)
    return Event(event_id, assistant, session, at, order, body, agent, cwd, branch)


def thread_events(database: Database, thread: int, start: Position = START) -> Iterator[Event]:
    rows = database.db.execute(
        EVENT_ROWS + "WHERE e.thread = ? AND e.at >= ? AND (e.at, e.ord, e.id) >= (?, ?, ?) "
        "ORDER BY e.at, e.ord, e.id",
        (thread, start[0], *start),
    )
    return map(event_of, rows)


def rewinds(database: Database, thread: int) -> list[Event]:
    rows = database.db.execute(EVENT_ROWS + "WHERE e.kind = 'rewind' AND e.thread = ?", (thread,))
    return [event_of(row) for row in rows]


class JournalWriter:
    """Changes to the journal within one transaction, and where each thread was first changed."""

    def __init__(self, database: Database, source: str = "") -> None:
        self.changed: dict[int, Position] = {}
        self.marked: set[int] = set()
        """The keys on which the user has put a mark."""
        self._database = database
        self._source = source
        self.eraser = Eraser(database)
        self._threads: dict[tuple[str, str], int] = {}

    def add(self, events: Iterable[Event]) -> int:
        """Journal events, less whatever was forgotten. Returns how many were new."""
        kept = filter(None, map(self.eraser.scrubbed, events))
        return sum(self._add(event) for event in kept)

    def remove(self, event_ids: Iterable[str]) -> None:
        for event_id in event_ids:
            found = self._database.db.execute(
                "SELECT thread, at, ord, kind FROM events WHERE id = ?", (event_id,)
            ).fetchone()
            if found:
                thread, at, order, kind = found
                self._database.db.execute("DELETE FROM events WHERE id = ?", (event_id,))
                self._touch(thread, START if kind == "rewind" else (at, order, event_id))

    def scrub(self, events: Iterable[Event]) -> None:
        """Apply the erasures to events that are already journalled."""
        for event in events:
            left = self.eraser.scrubbed(event)
            if left != event:
                self.remove([event.id])
                if left:
                    self._insert(left)

    def touch(self, event_id: str) -> None:
        """Have an unchanged event's facts derived again, if it is in the journal."""
        query = "SELECT thread, at, ord FROM events WHERE id = ?"
        for thread, at, order in self._database.db.execute(query, (event_id,)):
            self._touch(thread, (at, order, event_id))

    def note_usage(self, usage: Usage) -> None:
        self._database.db.execute(
            "INSERT INTO usage VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET at = excluded.at, "
            "tokens = excluded.tokens, window = excluded.window, model = excluded.model "
            "WHERE excluded.at >= at",
            (usage.session, min(usage.at, time.time()), usage.tokens, usage.window, usage.model),
        )

    def _add(self, event: Event) -> bool:
        row = self._database.db.execute(EVENT_ROWS + "WHERE e.id = ?", (event.id,)).fetchone()
        if row:
            known = event_of(row)
            # A new reader or mask may give other words, in which an erasure finds nothing.
            event = known if self.eraser.has_erased_from(known) else _preferred(known, event)
            if event == known:
                return False
            self.remove([event.id])
        elif event.at > time.time() + clock.SLACK_S:
            thread = self._thread(event)
            event = replace(event, at=clock.time_of_writing(self._database.db, thread))
        self._insert(event)
        return not row

    def _insert(self, event: Event) -> None:
        body, thread = event.body, self._thread(event)
        moves = any(edit.moved_to for edit in edits_in(event))
        kind = "move" if moves else _INDEXED_KINDS.get(type(body))
        if isinstance(body, Statement) and event.assistant != "record" and format1.labels_in(body):
            kind = format1.KIND
        path = _indexed_path(event)
        payload = PAYLOADS.encode((event.cwd, event.branch, body))
        self._database.db.execute(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (event.id, thread, event.at, event.order, kind, path, payload),
        )
        self._touch(thread, START if kind == "rewind" else (event.at, event.order, event.id))

    def _thread(self, event: Event) -> int:
        name = (event.session, event.agent)
        if name not in self._threads:
            self._database.db.execute(
                "INSERT INTO threads (session, agent, assistant, source) VALUES (?1, ?2, ?3, ?4) "
                "ON CONFLICT DO UPDATE SET source = ?4 WHERE ?4 != '' AND source != ?4",
                (*name, event.assistant, self._source),
            )
            self._threads[name] = self._database.value(
                "SELECT n FROM threads WHERE session = ? AND agent = ?", *name
            )
        return self._threads[name]

    def _touch(self, thread: int, position: Position) -> None:
        self.changed[thread] = min(position, self.changed.get(thread, position))


def _indexed_path(event: Event) -> str | None:
    """The file that an event wrote lines to. Several are joined, with a line feed around each."""
    paths = [edit.final_path for edit in writes_in(event)]
    return "\n".join(["", *paths, ""]) if len(paths) > 1 else next(iter(paths), None)


def writes_in(event: Event) -> list[Edit]:
    return [edit for edit in edits_in(event) if edit is event.body or edit.anchors]


def _preferred(known: Event, offered: Event) -> Event:
    """Which of two copies of an event to keep, whichever of them was read first."""
    if (known.session, known.agent) != (offered.session, offered.agent):
        return min(known, offered, key=lambda event: (event.at, event.agent, event.session))
    if isinstance(known.body, Command) and known.body.exit_code is not None:
        # Its failures may hold lines of code as they were then, which a re-read cannot recover.
        if not isinstance(fresh := offered.body, Command):
            return known
        body = replace(known.body, changes=fresh.changes, commits=fresh.commits)
        return replace(known, body=body)
    return replace(known, body=offered.body)
