"""Rewriting the nodes that a change of facts can affect, and no others.

A node is a connected group of keys, joined by facts that are the "same". Since a relation depends
on its two facts alone, the groups do not depend on the order in which facts arrived.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from tokenmizer_lsp.base.facts import Fact, Node, Relation
from tokenmizer_lsp.graph.nodes import Neighbour, affirmed_at, among, corrected, merged
from tokenmizer_lsp.store import for_hooks, search
from tokenmizer_lsp.store.codec import FACTS, NODES
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.error_status import Failing
from tokenmizer_lsp.store.keys import CHANGE, key_number, mark_targets

_RECENT_FACTS = 12
_NEVER = float("-inf")


@dataclass(eq=False, slots=True)
class _Group:
    keys: set[int]
    facts: list[Fact]
    node: Node | None
    relations: list[tuple[int, Relation, bool, float]]
    """The other key, the relation, whether the other fact is newer, and the newer one's time."""
    pinned: bool
    resolved_at: float


class Regrouping:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._db = database.db
        self._failing = Failing(database, self.decoded)
        self._changed: set[int] = set()
        self._groups: dict[int, _Group] = {}
        self._decoded: dict[bytes, Fact] = {}
        self._marks: dict[tuple[int, str], float] = {}

    def decoded(self, data: bytes) -> Fact:
        return self._decoded.get(data) or self._kept(data, FACTS.decode(data))

    def _kept(self, data: bytes, fact: Fact) -> Fact:
        if len(self._decoded) > 20_000:
            self._decoded.clear()
        self._decoded[data] = fact
        return fact

    def fact_changed(self, fact: Fact, data: bytes) -> None:
        self._kept(data, fact)
        self._changed.add(key_number(fact.type, fact.key))
        self._failing.fact_changed(fact)

    def keys_changed(self, keys: Iterable[int]) -> None:
        self._changed.update(keys)

    def finish(self) -> None:
        self._marks = {(t, mark): at for t, mark, at in self._db.execute("SELECT * FROM marks")}
        groups = {self._group(key) for key in self._changed | self._failing.affected()}
        # A change retires a neighbour, which in turn ends that neighbour's conflicts.
        for _ in range(2):
            groups |= {self._group(key) for group in groups for key, *_ in group.relations}
        numbers = "SELECT node FROM keys WHERE key = ?"
        old = {self._database.value(numbers, key) for group in groups for key in group.keys}
        written = {self._write(group) for group in groups}
        for gone in old - written - {None}:
            self._unlink(gone)
            search.unindex_node(self._db, gone)
            self._db.execute("DELETE FROM nodes WHERE n = ?", (gone,))

    def _group(self, key: int) -> _Group:
        if key in self._groups:
            return self._groups[key]
        keys, waiting, relations = {key}, [key], []
        while waiting:
            for other, relation, newer, at in self._db.execute(
                "SELECT r.other_key, r.relation, r.newer, max(f.at) FROM relations r JOIN facts f "
                "ON f.n = iif(r.newer, r.other_fact, r.fact) WHERE r.key = ? GROUP BY 1, 2, 3",
                (waiting.pop(),),
            ):
                if relation != "same":
                    relations.append((other, relation, bool(newer), at))
                elif other not in keys:
                    keys.add(other)
                    waiting.append(other)
        facts = sorted((f for one in keys for f in self._facts(one)), key=lambda fact: fact.when)
        targets = {target for fact in facts for target in mark_targets(fact)} if self._marks else ()

        def marked_at(mark: str) -> float:
            return max((self._marks.get((t, mark), _NEVER) for t in targets), default=_NEVER)

        group = _Group(
            keys,
            facts,
            merged(facts) if facts else None,
            [relation for relation in relations if relation[0] not in keys],
            pinned=marked_at("pin") > marked_at("unpin"),
            resolved_at=marked_at("resolve"),
        )
        self._groups.update(dict.fromkeys(keys, group))
        return group

    def _facts(self, key: int) -> list[Fact]:
        """All of a decision's facts. Of anything else the first, the latest, and its last edit."""
        query = "SELECT data FROM facts WHERE key = ? {0} ORDER BY at {1}, ord {1}, event {1}, data"

        def select(condition: str, order: str, limit: int) -> list[bytes]:
            return self._database.column(f"{query.format(condition, order)} LIMIT {limit}", key)

        found = select("", "DESC", _RECENT_FACTS)
        if len(found) == _RECENT_FACTS:
            node_type = self.decoded(found[0]).type
            found += select("", "ASC", -1 if node_type == "decision" else 1)
            if node_type == "file":
                found += select(f"AND role = {CHANGE}", "DESC", 1)
        return [self.decoded(data) for data in dict.fromkeys(found)]

    def _settled(self, group: _Group, node: Node, *, contests: bool = True) -> Node:
        neighbours = []
        for key, relation, is_newer, at in group.relations:
            other = self._group(key)
            if rival := other.node:
                if relation == "conflicts" and contests:
                    rival = self._settled(other, rival, contests=False)
                neighbours.append(Neighbour(rival, relation, is_newer, at, other.resolved_at))
        if not neighbours:
            return node
        return among(node, neighbours, group.resolved_at, affirmed_at(group.facts))

    def _write(self, group: _Group) -> int | None:
        keys = [(key,) for key in group.keys]
        if group.node is None or group.node.type == "error":
            self._db.executemany("DELETE FROM failing WHERE key = ?", keys)
        if group.node is None:
            self._db.executemany("DELETE FROM keys WHERE key = ?", keys)
            return None
        node = self._settled(group, group.node)
        if node.type == "error":
            node = self._failing.judged(node, group.facts[-1])
        node = corrected(node, pinned=group.pinned, resolved_at=group.resolved_at)
        own = self._put(node)
        self._db.executemany(f"INSERT OR REPLACE INTO keys VALUES (?, {own})", keys)
        self._db.execute("DELETE FROM edges WHERE node = ?", (own,))
        links = {link for fact in group.facts for link in fact.links}
        self._db.executemany(
            "INSERT INTO edges VALUES (?, ?, ?)",
            [(own, key_number(link.type, link.key), link.edge) for link in links],
        )
        return own

    def _put(self, node: Node) -> int:
        data = NODES.encode(node)
        query = "SELECT n, data FROM nodes WHERE id = ?"
        known, stored = self._db.execute(query, (node.id,)).fetchone() or (None, None)
        if known and stored == data:
            return int(known)
        if known:
            self._unlink(known)
        own = self._db.execute(
            "INSERT OR REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (known, node.id, node.type, node.status, node.updated_at, node.pinned, node.rule, data),
        ).lastrowid
        assert own is not None
        self._db.executemany("INSERT INTO node_files VALUES (?, ?, ?)", _file_rows(own, node))
        self._db.executemany("INSERT INTO node_edits VALUES (?, ?)", [(e, own) for e in node.edits])
        search.index_node(self._db, own, node)
        for_hooks.index_node(self._db, own, node)
        return own

    def _unlink(self, own: int) -> None:
        node = NODES.decode(self._database.value("SELECT data FROM nodes WHERE n = ?", own))
        for_hooks.unindex_node(self._db, own)
        self._db.execute("DELETE FROM edges WHERE node = ?", (own,))
        self._db.executemany(
            "DELETE FROM node_files WHERE file = ? AND type = ? AND node = ?", _file_rows(own, node)
        )
        self._db.executemany(
            "DELETE FROM node_edits WHERE event = ? AND node = ?", [(e, own) for e in node.edits]
        )


def _file_rows(own: int, node: Node) -> list[tuple[int, str, int]]:
    return [(key_number("file", path), node.type, own) for path in node.files]
