"""Rewriting the nodes that a change of facts can affect, and no others.

A node is a connected group of keys, joined by facts that are the "same". Since a relation depends
on its two facts alone, the groups do not depend on the order in which facts arrived.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from msgspec.structs import replace

from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.base.facts import Fact, Node, Relation
from tokenmizer_lsp.graph.citations import HELD_PREFIX, cites, is_held
from tokenmizer_lsp.graph.groups import Pointer, split
from tokenmizer_lsp.graph.nodes import merged
from tokenmizer_lsp.graph.standing import NEVER, MarkedNode, Neighbour, among, resolved, standing
from tokenmizer_lsp.store import for_hooks, holds, search
from tokenmizer_lsp.store.codec import FACTS, NODES
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.error_status import Failing
from tokenmizer_lsp.store.keys import CHANGE, key_number, mark_targets

_RECENT_FACTS = 12
_DECODED_FACTS = 20_000
_REPLACED = ("supersedes", True)


_Relation = tuple[int, Relation, bool, bytes]
"""The other key, the relation, whether the other fact is newer, and the newer fact."""


@dataclass(eq=False, slots=True)
class _Group:
    keys: set[int]
    connected: Collection[int]
    """Its keys, and those of the groups that it was split from."""
    facts: list[Fact]
    standing: MarkedNode | None
    relations: list[_Relation]


class Regrouping:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._db = database.db
        self.decoded = lru_cache(maxsize=_DECODED_FACTS)(FACTS.decode)
        self._failing = Failing(database, self.decoded)
        self._changed: set[int] = set()
        self._groups: dict[int, _Group] = {}
        self._marks: dict[tuple[int, str], float] = {}
        self._held_ids: set[str] = set()

    def fact_changed(self, fact: Fact) -> None:
        self._changed.add(key_number(fact.type, fact.key))
        self._failing.fact_changed(fact)
        if is_held(fact):
            owners = "SELECT k.key FROM nodes n JOIN keys k ON k.node = n.n WHERE n.id = ?"
            self._changed.update(self._database.column(owners, fact.key.removeprefix(HELD_PREFIX)))

    def keys_changed(self, keys: Iterable[int]) -> None:
        self._changed.update(keys)

    def finish(self) -> None:
        self._marks = {(t, mark): at for t, mark, at in self._db.execute("SELECT * FROM marks")}
        self._held_ids = set(self._database.column("SELECT id FROM seen WHERE held"))
        groups = self._groups_around(self._changed | self._failing.affected())
        # A change retires a neighbour, which in turn ends that neighbour's conflicts.
        for _ in range(2):
            groups |= self._groups_around({key for group in groups for key, *_ in group.relations})
        numbers = "SELECT node FROM keys WHERE key = ?"
        old = {self._database.value(numbers, key) for group in groups for key in group.keys}
        written = {self._write(group) for group in groups}
        for gone in old - written - {None}:
            holds.save_ids(self._db, "n = ?", gone)
            self._unlink(gone)
            search.unindex_node(self._db, gone)
            self._db.execute("DELETE FROM nodes WHERE n = ?", (gone,))

    def _groups_around(self, keys: Iterable[int]) -> set[_Group]:
        groups = set(map(self._group, keys))
        return {self._group(key) for group in groups for key in group.connected}

    def _group(self, key: int) -> _Group:
        if key not in self._groups:
            self._regroup(key)
        return self._groups[key]

    def _regroup(self, start: int) -> None:
        relations: dict[int, list[_Relation]] = {start: []}
        waiting, same, citing = [start], set[tuple[int, int]](), set[int]()
        while waiting:
            key = waiting.pop()
            for other, relation, newer, _, data in self._db.execute(
                "SELECT r.other_key, r.relation, r.newer, max(f.at), f.data FROM relations r JOIN "
                "facts f ON f.n = iif(r.newer, r.other_fact, r.fact) WHERE r.key = ? "
                "GROUP BY 1, 2, 3",
                (key,),
            ):
                if relation == "same":
                    same.add((min(key, other), max(key, other)))
                elif relation == "cites":
                    citing.add(key)
                else:
                    relations[key].append((other, relation, bool(newer), data))
                    continue
                if other not in relations:
                    relations[other] = []
                    waiting.append(other)
        facts = {key: sorted(self._facts(key), key=lambda fact: fact.when) for key in relations}
        pointers = [pointer for key in citing for pointer in self._pointers(key)]
        replaced = [k for k, own in relations.items() if any(r[1:3] == _REPLACED for r in own)]
        for keys in split(facts, same, pointers, replaced):
            own = sorted((fact for key in keys for fact in facts[key]), key=lambda fact: fact.when)
            outward = [one for key in keys for one in relations[key] if one[0] not in keys]
            group = _Group(keys, facts.keys(), own, self._standing(own), outward)
            self._groups.update(dict.fromkeys(keys, group))

    def _pointers(self, key: int) -> Iterator[Pointer]:
        for data, found_key, found_data, turn in self._db.execute(
            "SELECT f.data, o.key, o.data, o.turn FROM relations r JOIN facts f ON f.n = r.fact "
            "JOIN facts o ON o.n = r.other_fact WHERE r.key = ? AND r.relation = 'cites'",
            (key,),
        ):
            fact, found = self.decoded(data), self.decoded(found_data)
            if not is_held(found) and any(cites(citation, found) for citation in fact.repeats):
                yield Pointer(key, fact, found_key, found, turn)

    def _standing(self, facts: list[Fact]) -> MarkedNode | None:
        node = merged(facts) if facts else None
        if node is None:
            return None
        if node.id in self._held_ids and not any(map(is_held, facts)):
            # The id stays with what the user corrected, from which these facts have been parted.
            held = key_number(node.type, HELD_PREFIX + node.id)
            if self._database.value("SELECT 1 FROM facts WHERE key = ?", held):
                node = replace(node, id=stable_id(node.id)[:12])
        targets = {target for fact in facts for target in mark_targets(fact)} if self._marks else ()

        def marked_at(mark: str) -> float:
            return max((self._marks.get((t, mark), NEVER) for t in targets), default=NEVER)

        return standing(node, facts, marked_at)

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

    def _settled(self, group: _Group, own: MarkedNode, *, contests: bool = True) -> Node:
        neighbours = []
        for key, relation, is_newer, data in group.relations:
            other = self._group(key)
            if rival := other.standing:
                if contests and (relation == "conflicts" or own.node.type == "decision"):
                    rival = rival._replace(node=self._settled(other, rival, contests=False))
                neighbours.append(Neighbour(rival, relation, is_newer, self.decoded(data)))
        return among(own, neighbours) if neighbours else own.node

    def _write(self, group: _Group) -> int | None:
        keys = [(key,) for key in group.keys]
        if group.standing is None or group.standing.node.type == "error":
            self._db.executemany("DELETE FROM failing WHERE key = ?", keys)
        if group.standing is None:
            self._db.executemany("DELETE FROM keys WHERE key = ?", keys)
            return None
        node = self._settled(group, group.standing)
        if node.type == "error":
            found = [fact for fact in group.facts if not is_held(fact)] or group.facts
            node = self._failing.judged(node, found[-1])
        own = self._put(resolved(node, group.standing.resolved_at))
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
        flags = (node.pinned, node.rule, node.grade == "confirmed")
        own = self._db.execute(
            "INSERT OR REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (known, node.id, node.type, node.status, node.updated_at, *flags, data),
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
