"""What an id meant when the user saw it: the events, the quotations and the wording shown.

A correction *holds* its node. A held fact joins whatever a reader finds in its quotation, and
exists even if no reader finds anything there. The ids of nodes that were regrouped or rebuilt are
recorded in the same way, without being held, so that they can still be looked up.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import cast

import msgspec
from msgspec.structs import replace

from tokenmizer_lsp.base.events import Citation, Event, Failure, Record
from tokenmizer_lsp.base.facts import REPLACED, Evidence, Fact, Grade, Node, NodeType
from tokenmizer_lsp.graph.citations import HELD_PREFIX, NAMED_TYPES, cites, likeness
from tokenmizer_lsp.store.codec import FACTS, Codec, DamagedRecord
from tokenmizer_lsp.store.keys import key_number


class Seen(Record, frozen=True):
    """A node as it was shown. This is a stored format, and any release's node can be read as it."""

    id: str
    type: str
    label: str
    status: str
    evidence: tuple[Evidence, ...]
    rationale: str = ""
    files: tuple[str, ...] = ()
    line: int = 0
    confidence: float = 1.0
    rule: bool = False
    rejected: tuple[str, ...] = ()
    failure: Failure | None = None
    grade: Grade = "inferred"
    edits: tuple[str, ...] = ()

    @classmethod
    def of(cls, node: Node) -> Seen:
        return msgspec.convert(node, cls, from_attributes=True)

    @property
    def target(self) -> int:
        """The number of its facts' key, to which marks apply."""
        return key_number(self.type, HELD_PREFIX + self.id)

    def by_event(self) -> list[Seen]:
        events = dict.fromkeys(evidence.event for evidence in self.evidence)
        return [
            replace(self, evidence=tuple(e for e in self.evidence if e.event == event))
            for event in events
        ]

    def facts_in(self, event: Event) -> list[Fact]:
        """Its facts, at the time and in the session that the journal now gives their event."""
        evidence = tuple(Evidence.of(event, one.speaker, one.quote) for one in self.evidence)
        return replace(self, evidence=evidence).facts()

    def facts(self) -> list[Fact]:
        # Whatever retired it is derived again.
        retired = self.status in (*REPLACED, "contested")
        return [
            Fact(
                cast(NodeType, self.type),
                HELD_PREFIX + self.id,
                self.label,
                evidence,
                status="active" if retired else self.status,
                confidence=self.confidence,
                rationale=self.rationale,
                files=self.files,
                line=self.line,
                rejected=self.rejected,
                rule=self.rule,
                failure=self.failure,
                repeats=(self._citation(evidence),),
                grade=self.grade,
                edits=self.edits,
            )
            for evidence in self.evidence
        ]

    def _citation(self, evidence: Evidence) -> Citation:
        quote = self.failure.message if self.failure else evidence.quote
        return Citation(evidence.event, quote, evidence.speaker)


SEEN = Codec(msgspec.json.Decoder(Seen))


def save(db: sqlite3.Connection, nodes: Iterable[Seen], *, held: bool) -> None:
    """What is already held keeps its first wording."""
    db.executemany(
        "INSERT INTO seen VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (id, event) DO UPDATE "
        "SET held = excluded.held, data = excluded.data WHERE NOT held",
        [
            (part.id, part.evidence[0].event, held, SEEN.encode(part))
            for node in nodes
            if node.type not in NAMED_TYPES
            for part in node.by_event()
        ],
    )


def save_ids(db: sqlite3.Connection, condition: str = "1", *arguments: object) -> None:
    """Record what these nodes' ids mean, before the nodes are deleted."""
    nodes = []
    for (data,) in db.execute(f"SELECT data FROM nodes WHERE {condition}", arguments).fetchall():
        with suppress(DamagedRecord):
            nodes.append(SEEN.decode(data))
    save(db, nodes, held=False)


def every(db: sqlite3.Connection) -> dict[int, Seen]:
    return {n: SEEN.decode(data) for n, data in db.execute("SELECT n, data FROM seen")}


def rewrite(db: sqlite3.Connection, n: int, left: Seen | None) -> None:
    if left:
        db.execute("UPDATE seen SET data = ? WHERE n = ?", (SEEN.encode(left), n))
    else:
        db.execute("DELETE FROM seen WHERE n = ?", (n,))


def held_by_event(db: sqlite3.Connection) -> dict[str, list[bytes]]:
    found: dict[str, list[bytes]] = {}
    for event, data in db.execute("SELECT event, data FROM seen WHERE held"):
        found.setdefault(event, []).append(data)
    return found


def former_facts(db: sqlite3.Connection, node_id: str) -> list[Fact]:
    """What an id stood for, oldest first, as far as its events are still in the journal."""
    query = "SELECT s.data FROM seen s JOIN events e ON e.id = s.event WHERE s.id = ?"
    facts = [f for (data,) in db.execute(query, (node_id,)) for f in SEEN.decode(data).facts()]
    return sorted(facts, key=lambda fact: fact.when)


def successor(db: sqlite3.Connection, former: Sequence[Fact]) -> str | None:
    """The id of the node that now has the likest fact in these facts' quotations."""
    query = (
        "SELECT f.data, n.id FROM facts f JOIN keys k ON k.key = f.key "
        "JOIN nodes n ON n.n = k.node WHERE f.event = ? AND n.type = ?"
    )

    def candidates() -> Iterator[tuple[float, str]]:
        for fact in former:
            for data, node_id in db.execute(query, (fact.evidence.event, fact.type)):
                if cites(fact.repeats[0], found := FACTS.decode(data)):
                    yield likeness(fact, found), node_id

    return max(candidates(), default=(0, None))[1]
