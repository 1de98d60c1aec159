"""One repository's memory, as everything above the store sees it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from msgspec.structs import replace

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.events import Event, Usage, edits_in
from tokenmizer_lsp.base.exchanges import Exchange
from tokenmizer_lsp.base.facts import IN_FORCE, REPLACED, Edge, Fact, Node, Session
from tokenmizer_lsp.base.settings import PathTest, Settings
from tokenmizer_lsp.base.turns import Turn, split_turns
from tokenmizer_lsp.graph.nodes import merged
from tokenmizer_lsp.store import holds, journal
from tokenmizer_lsp.store.changes import changes_where
from tokenmizer_lsp.store.codec import FACTS, NODES
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.exchanges import SESSIONS_OF_PEOPLE, last_exchanges
from tokenmizer_lsp.store.journal import EVENT_ROWS, START, JournalWriter, event_of
from tokenmizer_lsp.store.keys import key_number
from tokenmizer_lsp.store.search import SearchIndex

_IN_LIST = "IN (SELECT value FROM json_each(?))"
_NODES_OF_FACTS = "n IN (SELECT k.node FROM facts f JOIN keys k ON k.key = f.key WHERE {})"


class Store(Database):
    """Implements `base.view.Graph`."""

    hidden_assistants: frozenset[str] = frozenset()
    hides_path: PathTest = staticmethod(lambda path: False)

    def hide(self, settings: Settings) -> None:
        """Serve nothing that was stored before a setting excluded it."""
        self.hidden_assistants = frozenset(settings.exclude_assistants)
        self.hides_path = settings.exclusions()

    @contextmanager
    def changing(
        self, source: str = "", foreseen: Mapping[bytes, Any] | None = None
    ) -> Iterator[JournalWriter]:
        """A transaction on the journal. The graph is brought up to date before it commits."""
        with self.writing():
            writer = JournalWriter(self, source)
            yield writer
            if writer.changed or writer.marked:
                # It loads the extractors and numpy, which a look-up has no use for.
                from tokenmizer_lsp.store.derivation import Derivation

                derivation = Derivation(self, foreseen or {})
                derivation.regrouping.keys_changed(writer.marked)
                derivation.run(writer.changed)

    def stale_threads(self) -> list[int]:
        """The threads that wait to be derived again, most recently active first."""
        return self.column(
            "SELECT n FROM threads WHERE stale "
            "ORDER BY (SELECT max(at) FROM events WHERE thread = threads.n) DESC"
        )

    def derive(self, thread: int) -> None:
        with self.changing() as writer:
            if self.value("SELECT stale FROM threads WHERE n = ?", thread):
                writer.changed[thread] = START
        if not self.value("SELECT 1 FROM threads WHERE stale"):
            self.db.execute("DELETE FROM seen WHERE NOT held AND id IN (SELECT id FROM nodes)")

    def newest_at(self) -> float:
        return float(self.value("SELECT max(updated_at) FROM sessions") or 0)

    def node(self, node_id: str) -> Node | None:
        """An id that was once shown leads to the node that has its facts, or to what it was."""
        if found := self.present_id(node_id):
            return next(self._nodes("id = ?", found), None)
        former = holds.former_facts(self.db, node_id)
        node = merged(former) if former else None
        return node if node and self._shown(node) else None

    def present_id(self, node_id: str) -> str | None:
        if self.value("SELECT 1 FROM nodes WHERE id = ?", node_id):
            return node_id
        return holds.successor(self.db, holds.former_facts(self.db, node_id))

    def node_ids(self) -> set[str]:
        return set(self.column("SELECT id FROM nodes"))

    def nodes(
        self,
        types: Sequence[str] = (),
        *,
        statuses: Sequence[str] = (),
        session: str = "",
        files: Sequence[str] = (),
        pinned: bool = False,
        rules: bool = False,
        confirmed: bool = False,
        limit: int | None = None,
    ) -> list[Node]:
        flags = {"pinned": pinned, "rule": rules, "confirmed": confirmed}
        conditions = [flag for flag, wanted in flags.items() if wanted]
        arguments: list[object] = []
        # The plus keeps SQLite off the wide index by type when a narrower one applies.
        plus = "+" if session or files or conditions else ""
        for column, values in (("type", types), ("status", statuses)):
            if values:
                conditions.append(f"{plus}{column} IN ({_marks(values)})")
                arguments += values
        if session:
            turns = "SELECT u.n FROM threads t JOIN turns u ON u.thread = t.n WHERE t.session = ?"
            conditions.append(_NODES_OF_FACTS.format(f"f.turn IN ({turns})"))
            arguments.append(session)
        if files:
            of_types = f" AND type IN ({_marks(types)})" if types else ""
            conditions.append(f"n IN (SELECT node FROM node_files WHERE file {_IN_LIST}{of_types})")
            arguments += [json.dumps([key_number("file", path) for path in files]), *types]
        return list(islice(self._nodes(" AND ".join(conditions) or "1", *arguments), limit))

    def nodes_numbered(self, numbers: Iterable[int]) -> dict[int, Node]:
        query = f"SELECT n, data FROM nodes WHERE n {_IN_LIST}"
        rows = self.db.execute(query, (json.dumps(list(numbers)),))
        return {n: node for n, data in rows if self._shown(node := NODES.decode(data))}

    def nodes_citing(self, event_ids: Sequence[str]) -> list[Node]:
        condition = _NODES_OF_FACTS.format(f"f.event {_IN_LIST}")
        return list(self._nodes(condition, json.dumps(list(event_ids))))

    def facts_of(self, node_id: str) -> list[Fact]:
        query = (
            "SELECT f.data FROM nodes n JOIN keys k ON k.node = n.n JOIN facts f ON f.key = k.key "
            "WHERE n.id = ?"
        )
        facts = sorted(map(FACTS.decode, self.column(query, node_id)), key=lambda fact: fact.when)
        return facts or holds.former_facts(self.db, node_id)

    def counts(self) -> dict[str, int]:
        """Nodes by type."""
        return dict(self.db.execute("SELECT type, count(*) FROM nodes GROUP BY type"))

    def current_decision_count(self) -> int:
        query = f"SELECT count(*) FROM nodes WHERE type = 'decision' AND status {_IN_LIST}"
        return int(self.value(query, json.dumps(IN_FORCE)))

    def index(self) -> SearchIndex:
        """The search index, for one request."""
        return SearchIndex(self.db, self.nodes_numbered)

    def edges(self, node_id: str = "") -> list[Edge]:
        linked = (
            "SELECT a.id, b.id, e.type FROM edges e JOIN keys k ON k.key = e.target "
            "JOIN nodes a ON a.n = e.node JOIN nodes b ON b.n = k.node WHERE {0}"
        )
        about_files = (
            "SELECT a.id, b.id, 'related_to' FROM {1} JOIN nodes b ON b.n = k.node "
            "WHERE a.type IN ('decision', 'error', 'task', 'test', 'concept') AND {0}"
        )
        files = "node_files f JOIN keys k ON k.key = f.file JOIN nodes a ON a.n = f.node"
        if node_id:
            own = self.node(node_id)
            query = f"{linked.format('a.id = ?1')} UNION {linked.format('b.id = ?1')} UNION "
            query += about_files.format("b.id = ?1", files) + " UNION "
            query += about_files.format(f"a.id = ?1 AND k.key {_IN_LIST}", "keys k, nodes a")
            paths = [key_number("file", path) for path in own.files] if own else []
            rows = self.db.execute(query, (node_id, json.dumps(paths))).fetchall()
            nodes = [own] if own else []
        else:
            query = f"{linked.format(1)} UNION {about_files.format(1, files)}"
            rows = self.db.execute(query).fetchall()
            nodes = self.nodes(statuses=(*REPLACED, "contested", "cancelled"))
        for node in nodes:
            rows += [(node.id, old, "supersedes") for old in node.replaces]
            rows += [(new, node.id, "supersedes") for new in node.replaced_by]
            rows += [(*sorted((node.id, other)), "conflicts_with") for other in node.conflicts_with]
        return [Edge(*row) for row in sorted(set(rows)) if row[0] != row[1]]

    def sessions(
        self, *, branch: str = "", by_people: bool = False, limit: int | None = None
    ) -> list[Session]:
        condition = "?1 IN ('', branch)" + f" AND id IN ({SESSIONS_OF_PEOPLE})" * by_people
        return list(islice(self._sessions(condition, branch), limit))

    def session(self, id_or_prefix: str) -> Session | None:
        found = list(self._sessions("id >= ?1 AND id < ?1 || x'ff'", id_or_prefix))
        exact = [session for session in found if session.id == id_or_prefix] or found
        return exact[0] if len(exact) == 1 else None

    def usage(self, since: float = 0) -> list[Usage]:
        """How full each session's context last was, newest first."""
        rows = self.db.execute("SELECT * FROM usage WHERE at >= ? ORDER BY at DESC", (since,))
        return [Usage(*row) for row in rows]

    def last_turns(self, session: str, limit: int) -> list[Turn]:
        rows = self.db.execute(
            "SELECT u.thread, u.position FROM turns u JOIN threads t ON t.n = u.thread WHERE "
            "t.session = ? AND t.agent = '' AND NOT u.abandoned ORDER BY u.position DESC LIMIT ?",
            (session, limit),
        ).fetchall()
        return [turn for thread, at in reversed(rows) for turn in self._turns(thread, at, 1)]

    def exchanges(self, session: str, limit: int) -> list[Exchange]:
        return last_exchanges(self, session, limit)

    def event(self, event_id: str) -> Event | None:
        return next(self._events("e.id = ?", event_id), None)

    def every_event(self) -> Iterator[Event]:
        """Including those that the settings hide."""
        return map(event_of, self.db.execute(EVENT_ROWS))

    def session_events(self, session: str) -> Iterator[Event]:
        return self._events("t.session = ? ORDER BY e.at, e.ord", session)

    def window_of(self, event_id: str, before: int = 0) -> list[Turn]:
        found = self.db.execute(
            "SELECT u.thread, u.position FROM events e JOIN turns u ON u.thread = e.thread "
            "WHERE e.id = ? AND (u.at, u.ord, u.event) <= (e.at, e.ord, e.id) "
            "ORDER BY u.position DESC LIMIT 1",
            (event_id,),
        ).fetchone()
        if found is None:
            return []
        thread, position = found
        first = max(0, position - before)
        return self._turns(thread, first, position - first + 1)

    def edits(self, paths: Sequence[str], limit: int | None = None) -> list[Event]:
        condition = (
            f"e.n IN (SELECT n FROM events WHERE path {_IN_LIST} UNION ALL "
            "SELECT n FROM events, json_each(?1) j WHERE events.path >= char(10) AND "
            "events.path < char(11) AND instr(events.path, char(10) || j.value || char(10))) "
            "ORDER BY e.at DESC, e.ord DESC"
        )
        found = (
            replace(event, body=edit)
            for event in self._events(condition, json.dumps(list(paths)))
            for edit in journal.writes_in(event)
            if edit.final_path in paths
        )
        return list(islice(found, limit))

    def changes(
        self,
        *,
        id: str = "",
        session: str = "",
        files: Sequence[str] = (),
        edits: Sequence[str] = (),
        since: float | None = None,
        until: float | None = None,
        limit: int | None = None,
    ) -> list[Change]:
        found = changes_where(
            self, id=id, session=session, files=files, edits=edits, since=since, until=until
        )
        return list(islice((c for c in found if c.assistant not in self.hidden_assistants), limit))

    def decisions_of(self, edits: Sequence[str]) -> list[Node]:
        condition = f"n IN (SELECT node FROM node_edits WHERE event {_IN_LIST})"
        return list(self._nodes(condition, json.dumps(list(edits))))

    def moves(self) -> list[tuple[str, str]]:
        """The renames that assistants made, oldest first."""
        events = self._events("e.kind = 'move' ORDER BY e.at, e.ord")
        edits = (edit for event in events for edit in edits_in(event))
        return [(edit.path, edit.moved_to) for edit in edits if edit.moved_to]

    def _turns(self, thread: int, first: int, count: int) -> list[Turn]:
        query = "SELECT at, ord, event FROM turns WHERE thread = ? AND position = ?"
        start = self.db.execute(query, (thread, first)).fetchone()
        events = journal.thread_events(self, thread, start) if start else ()
        return list(islice(split_turns(events, first, journal.rewinds(self, thread)), count))

    def _events(self, condition: str, *arguments: object) -> Iterator[Event]:
        rows = self.db.execute(f"{EVENT_ROWS}WHERE {condition}", arguments)
        return (event_of(row) for row in rows if row[1] not in self.hidden_assistants)

    def _sessions(self, condition: str, argument: str) -> Iterator[Session]:
        query = f"SELECT * FROM sessions WHERE {condition} ORDER BY updated_at DESC, id DESC"
        rows = self.db.execute(query, (argument,))
        return (Session(*row) for row in rows if row[1] not in self.hidden_assistants)

    def _nodes(self, condition: str, *arguments: object) -> Iterator[Node]:
        query = f"SELECT data FROM nodes WHERE {condition} ORDER BY updated_at DESC, id"
        found = (NODES.decode(data) for (data,) in self.db.execute(query, arguments))
        return filter(self._shown, found)

    def _shown(self, node: Node) -> bool:
        home = node.files[0] if node.files and node.type != "decision" else ""
        if home and self.hides_path(home):
            return False
        return not self.hidden_assistants.issuperset(e.assistant for e in node.evidence)


def _marks(values: Sequence[Any]) -> str:
    return ",".join("?" * len(values))
