"""Holding each error against the runs and edits that came after it, in any session."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from tokenmizer_lsp.base.facts import Fact, Node
from tokenmizer_lsp.graph.errors import outcome
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.keys import CHANGE, RUN, key_number, role

HORIZON = 200
"""An error meets this many later runs and edits. Past them: only its own check and file."""

_OWN_COLUMN = {RUN: "run_key", CHANGE: "file"}


class Failing:
    def __init__(self, database: Database, decoded: Callable[[bytes], Fact]) -> None:
        self._database = database
        self._decoded = decoded
        self._changed: dict[int, list[tuple[float, int]]] = {}

    def fact_changed(self, fact: Fact) -> None:
        if kind := role(fact):
            change = (fact.evidence.at, key_number(fact.type, fact.key))
            self._changed.setdefault(kind, []).append(change)

    def affected(self) -> set[int]:
        """The keys of the errors whose outcome the changed facts may alter."""
        keys: set[int] = set()
        spanning = "SELECT key FROM failing WHERE {} AND at <= ? AND until >= ?"
        for kind, changes in self._changed.items():
            first, last = min(changes)[0], max(changes)[0]
            horizon = self._database.value(
                "SELECT at FROM facts WHERE role = ? AND at < ? ORDER BY at DESC LIMIT 1 OFFSET ?",
                kind, first, HORIZON,
            )  # fmt: skip
            keys.update(
                self._database.column(spanning.format("at >= ?"), horizon or 0, last, first)
            )
            for own in {key for _, key in changes}:
                query = spanning.format(f"{_OWN_COLUMN[kind]} = ?")
                keys.update(self._database.column(query, own, last, first))
        return keys

    def judged(self, node: Node, latest: Fact) -> Node:
        """An error's node with the status that later events give it."""
        if not node.current:
            return replace(node, resolved_at=node.updated_at)
        file = key_number("file", latest.files[0]) if latest.files else None
        run = self._run_key(latest)
        result = outcome(latest, self._later(latest, RUN, run), self._later(latest, CHANGE, file))
        until = result.resolved_at if result.status == "resolved" else float("inf")
        self._database.db.execute(
            "INSERT OR REPLACE INTO failing VALUES (?, ?, ?, ?, ?)",
            (key_number("error", latest.key), latest.evidence.at, until, file, run),
        )
        return replace(
            node, status=result.status, resolved_at=result.resolved_at, fixed_by=result.fixed_by
        )

    def _run_key(self, error: Fact) -> int | None:
        rows = self._database.db.execute(
            "SELECT key, data FROM facts WHERE event = ? AND +role = ? ORDER BY key",
            (error.evidence.event, RUN),
        ).fetchall()
        return next((key for key, data in rows if self._decoded(data).check == error.check), None)

    def _later(self, error: Fact, kind: int, own_key: int | None) -> Iterator[Fact]:
        last = error
        for condition, limit in (("role = ?1", HORIZON), ("key = ?2 AND +role = ?1", -1)):
            rows = self._database.db.execute(
                f"SELECT data FROM facts WHERE {condition} AND at >= ?3 AND (at, ord) > (?3, ?4) "
                "ORDER BY at, ord, event, data LIMIT ?5",
                (kind, own_key, last.evidence.at, last.evidence.order, limit),
            )
            for (data,) in rows:
                last = self._decoded(data)
                yield last
