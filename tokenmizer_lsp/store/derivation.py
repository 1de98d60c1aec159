"""Bringing turns and facts up to date with the journal, from the first change onward."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tokenmizer_lsp.base.events import NOT_CONVERSATIONS, Reading, stable_id
from tokenmizer_lsp.base.facts import Fact, Passage
from tokenmizer_lsp.base.turns import (
    TURNS_AFTER,
    TURNS_BEFORE,
    Stretch,
    Turn,
    Window,
    split_turns,
    stretches,
    windows,
)
from tokenmizer_lsp.extract.pipeline import (
    Findings,
    comparable,
    extract,
    read_exchange,
)
from tokenmizer_lsp.extract.readings import with_readings
from tokenmizer_lsp.graph.citations import is_held
from tokenmizer_lsp.graph.match_keys import counterpart
from tokenmizer_lsp.graph.matching import match_keys, relate
from tokenmizer_lsp.graph.validator import validated
from tokenmizer_lsp.store import format1, holds, model_statements, readings, search
from tokenmizer_lsp.store.changes import replace_changes
from tokenmizer_lsp.store.codec import FACTS, PAYLOADS
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.erasure import Eraser
from tokenmizer_lsp.store.exchanges import replace_exchange
from tokenmizer_lsp.store.foreseen import findings_of
from tokenmizer_lsp.store.grouping import Regrouping
from tokenmizer_lsp.store.journal import START, Position, rewinds, thread_events
from tokenmizer_lsp.store.keys import key_number, number, role


class Derivation:
    """One transaction's update of everything derived."""

    def __init__(self, database: Database, foreseen: Mapping[bytes, Findings]) -> None:
        self._foreseen = foreseen
        self.regrouping = Regrouping(database)
        self._database = database
        self._db = database.db
        self._eraser = Eraser(database)
        self._held = holds.held_by_event(self._db)
        self._unmatched = format1.unmatched_targets(self._db)

    def run(self, changed: Mapping[int, Position]) -> None:
        changed = readings.with_covered(self._database, changed)
        for thread, position in model_statements.with_dependants(self._database, changed).items():
            self._derive(thread, position)
        self.regrouping.finish()
        self._database.advance_generation()

    def _derive(self, thread: int, changed: Position) -> None:
        session, assistant, stale = self._db.execute(
            "SELECT session, assistant, stale FROM threads WHERE n = ?", (thread,)
        ).fetchone()
        first_changed = not stale and self._database.value(
            "SELECT position FROM turns WHERE thread = ? AND (at, ord, event) < (?, ?, ?) "
            "ORDER BY position DESC", thread, *changed,
        )  # fmt: skip
        first_extracted = max(0, (first_changed or 0) - TURNS_AFTER)
        opening = self._database.value(
            "SELECT stretch FROM turns WHERE thread = ? AND position = ?", thread, first_extracted
        )
        count = opening or 0
        first_read = max(0, count - TURNS_BEFORE)
        start = self._db.execute(
            "SELECT at, ord, event FROM turns WHERE thread = ? AND position = ? AND position > 0",
            (thread, first_read),
        ).fetchone()
        events = thread_events(self._database, thread, start or START)
        events = (event for event in events if not isinstance(event.body, Reading))
        read = readings.readings_of(self._database, session)
        turns = split_turns(events, first_read, rewinds(self._database, thread))
        for run in stretches(w for w in windows(turns) if w.turn.index >= (opening or 0)):
            count += len(run)
            self._store_stretch(thread, run, first_extracted, read)
        beyond = "SELECT n FROM turns WHERE thread = ? AND position >= ?"
        for turn in self._database.column(beyond, thread, count):
            self._replace_facts(turn, [], of_stretch=False)
            self._store_findings(turn, Findings([], [], []))
            search.index_passages(self._db, turn, [])
            replace_exchange(self._database, turn, None)
            readings.note_unread(self._database, turn, None, set())
            self._db.execute("DELETE FROM turns WHERE n = ?", (turn,))
        if self._database.value("SELECT 1 FROM events WHERE thread = ?", thread):
            self._db.execute("UPDATE threads SET stale = 0 WHERE n = ? AND stale", (thread,))
        else:
            self._db.execute("DELETE FROM threads WHERE n = ?", (thread,))
        if assistant not in NOT_CONVERSATIONS:
            self._summarise(session)

    def _store_stretch(
        self, thread: int, run: Sequence[Window], first_extracted: int, read: Sequence[Reading]
    ) -> None:
        """What a stretch yields is kept under its first turn, and passages under their own."""
        stretch, covered = Stretch.of(run), readings.covered_by(read)
        findings = with_readings(findings_of(stretch, self._foreseen), stretch, read)
        opening = run[0].turn.index
        for window in run:
            turn = window.turn
            own = {event.id for event in turn.events}
            passages = [passage for passage in findings.passages if passage.event in own]
            number_ = self._store_turn(thread, turn, opening, passages)
            self._store_findings(number_, findings if window is run[0] else Findings([], [], []))
            if turn.index >= first_extracted:
                replace_exchange(self._database, number_, read_exchange(window))
                readings.note_unread(self._database, number_, turn, covered)
                facts = extract(window)
                if turn.events[0].agent == model_statements.AGENT:
                    facts = [
                        f for f in facts if model_statements.stands(self._database, f, covered)
                    ]
                facts += self._held_facts(turn, [*facts, *findings.decisions])
                self._replace_facts(number_, facts, of_stretch=False)

    def _held_facts(self, turn: Turn, found: list[Fact]) -> list[Fact]:
        """The facts that corrections hold in a turn, whether or not they were found again."""
        held = ((event, data) for event in turn.events for data in self._held.get(event.id, ()))
        facts = [fact for event, data in held for fact in holds.SEEN.decode(data).facts_in(event)]
        facts = list(map(comparable, facts))
        if self._unmatched:
            facts += format1.matched_facts(self._unmatched, turn.events, found)
        return facts

    def _store_turn(self, thread: int, turn: Turn, opening: int, passages: list[Passage]) -> int:
        first = turn.events[0]
        digest = stable_id(*passages) if passages else ""
        number_, indexed = self._db.execute(
            "SELECT n, passages FROM turns WHERE thread = ? AND position = ?", (thread, turn.index)
        ).fetchone() or (None, "")
        place = (thread, turn.index, first.at, first.order, first.id)
        inserted = self._db.execute(
            "INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (number_, *place, turn.abandoned, digest, opening),
        )
        number_ = number_ or inserted.lastrowid
        assert number_ is not None
        if digest != indexed:
            search.index_passages(self._db, number_, passages)
        return int(number_)

    def _store_findings(self, turn: int, findings: Findings) -> None:
        self._replace_facts(turn, findings.decisions, of_stretch=True)
        replace_changes(self._database, turn, findings.changes)

    def _replace_facts(self, turn: int, facts: list[Fact], *, of_stretch: bool) -> None:
        valid = filter(None, (fact if is_held(fact) else validated(fact) for fact in facts))
        wanted = {FACTS.encode(f): f for f in valid if not self._eraser.is_forgotten(f.id)}
        query = "SELECT n, data FROM facts WHERE turn = ? AND of_stretch = ?"
        for fact_number, data in self._db.execute(query, (turn, of_stretch)).fetchall():
            if not wanted.pop(data, None):
                self._remove_fact(fact_number, FACTS.decode(data))
        for data, fact in wanted.items():
            self._add_fact(turn, fact, data, of_stretch)

    def _add_fact(self, turn: int, fact: Fact, data: bytes, of_stretch: bool) -> None:
        key, evidence = key_number(fact.type, fact.key), fact.evidence
        own = self._db.execute(
            "INSERT INTO facts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (turn, key, evidence.at, evidence.order, evidence.event, role(fact), data, of_stretch),
        ).lastrowid
        self.regrouping.fact_changed(fact)
        matches = {match: number(match) for match in match_keys(fact)}
        if not matches:
            return
        sought = [matches.get(match) or number(match) for match in map(counterpart, matches)]
        candidates = self._db.execute(
            "SELECT n, key, data FROM facts WHERE key != ? AND n IN "
            f"(SELECT fact FROM matches WHERE match IN ({','.join('?' * len(sought))}))",
            (key, *sought),
        ).fetchall()
        rows = [(match, own) for match in matches.values()]
        self._db.executemany("INSERT INTO matches VALUES (?, ?)", rows)
        when = fact.when
        for other_number, other_key, other_data in candidates:
            other = self.regrouping.decoded(other_data)
            is_newer = other.when > when
            if relation := relate(fact, other) if is_newer else relate(other, fact):
                self._db.execute(
                    "INSERT INTO relations VALUES (?1, ?2, ?3, ?4, ?5, ?6), "
                    "(?3, ?4, ?1, ?2, ?5, NOT ?6)",
                    (key, own, other_key, other_number, relation, is_newer),
                )

    def _remove_fact(self, own: int, fact: Fact) -> None:
        key = key_number(fact.type, fact.key)
        self._db.execute("DELETE FROM facts WHERE n = ?", (own,))
        self._db.executemany(
            "DELETE FROM matches WHERE match = ? AND fact = ?",
            [(number(match), own) for match in match_keys(fact)],
        )
        related = self._db.execute(
            "SELECT other_key, other_fact, fact FROM relations WHERE key = ? AND fact = ?",
            (key, own),
        ).fetchall()
        self._db.execute("DELETE FROM relations WHERE key = ? AND fact = ?", (key, own))
        self._db.executemany(
            "DELETE FROM relations WHERE key = ? AND fact = ? AND other_fact = ?", related
        )
        self.regrouping.fact_changed(fact)
        self.regrouping.keys_changed(other_key for other_key, _, _ in related)

    def _summarise(self, session: str) -> None:
        ends = (
            "SELECT t.assistant, e.at, e.payload FROM threads t JOIN events e ON e.thread = t.n "
            "WHERE t.session = ? AND t.agent = '' ORDER BY e.at {0}, e.ord {0} LIMIT 1"
        )
        first = self._db.execute(ends.format("ASC"), (session,)).fetchone()
        if first is None:
            self._db.execute("DELETE FROM sessions WHERE id = ?", (session,))
            self._db.execute("DELETE FROM usage WHERE session = ?", (session,))
            return
        _, updated_at, payload = self._db.execute(ends.format("DESC"), (session,)).fetchone()
        self._db.execute(
            "INSERT OR REPLACE INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, (SELECT max(position) + 1 "
            "FROM turns WHERE thread = (SELECT n FROM threads WHERE session = ?1 AND agent = '')))",
            (session, first[0], first[1], updated_at, PAYLOADS.decode(payload)[1]),
        )
