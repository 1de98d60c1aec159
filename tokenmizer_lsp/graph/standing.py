"""A node's status, given the user's marks and the nodes that replace or contest it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tokenmizer_lsp.base.facts import Fact, Node, Relation
from tokenmizer_lsp.graph.citations import is_held, is_note

NEVER = float("-inf")
_RETIRED_AS = {"task": "cancelled", "error": "resolved"}


class MarkedNode(NamedTuple):
    """A node with the user's marks, and the times that decide whether another replaces it."""

    node: Node
    stated_at: float
    """When it was last stated. A mere restatement, which has no confidence, does not count."""
    insisted_at: float
    """When the user last stated it."""
    upheld_at: float
    """When the user last confirmed it, or pinned it while it was current."""
    resolved_at: float


class Neighbour(NamedTuple):
    """Another node, one of whose facts is related to one of this node's."""

    standing: MarkedNode
    relation: Relation
    is_newer: bool
    """Whether the neighbour's fact is the newer of the two."""
    newer: Fact


def standing(node: Node, facts: Sequence[Fact], marked_at: Callable[[str], float]) -> MarkedNode:
    """`marked_at` gives the last time of each kind of mark on the node, or NEVER."""

    def in_force(mark: str) -> float:
        return marked_at(mark) if marked_at(mark) > marked_at(f"un{mark}") else NEVER

    sure = [
        fact for fact in facts if not is_held(fact) and (fact.type != "decision" or fact.confidence)
    ]
    users = [fact for fact in sure if fact.evidence.speaker == "user"]
    pinned, confirmed_at = in_force("pin") > NEVER, in_force("confirm")
    upheld_at = max(confirmed_at, marked_at("uphold") if pinned else NEVER)
    # A retired node comes back only on the user's plain word, or if a tool reports it again.
    reviving = [f for f in sure if f.evidence.speaker == "tool" or f in users]
    reviving = [f for f in reviving if f.type != "decision" or f.grade == "confirmed"]
    revived_at = max(confirmed_at, _last_at(reviving))
    if in_force("retire") > revived_at:
        status = _RETIRED_AS.get(node.type, "invalidated")
        node = replace(node, status=status, resolved_at=in_force("retire") * (status == "resolved"))
    elif marked_at("overrule") >= max(confirmed_at, _last_at(users), 0):
        node = replace(node, status="superseded")
    elif upheld_at >= node.updated_at:
        node = replace(node, status="active")
    if confirmed_at > NEVER:
        node = replace(node, grade="confirmed")
    if pinned:
        node = replace(node, pinned=True, importance=1.0)
    stated_at = _last_at(sure or facts[:1])
    return MarkedNode(node, stated_at, _last_at(users), upheld_at, marked_at("resolve"))


def _last_at(facts: Sequence[Fact]) -> float:
    return facts[-1].evidence.at if facts else NEVER


def _effect(relation: Relation, older: MarkedNode, newer: Fact) -> Relation | None:
    """What is left of a relation, given what the user has said about the older node."""
    if relation == "conflicts":
        return relation
    said = newer.evidence
    restated_at = older.insisted_at if said.assistant == "note" else older.stated_at
    if said.at < max(restated_at, older.upheld_at):
        return None
    is_users = older.upheld_at > NEVER or any(e.assistant == "note" for e in older.node.evidence)
    is_meant = said.speaker == "user" or (is_note(newer) and newer.replaces)
    return "conflicts" if is_users and not is_meant and older.node.type == "decision" else relation


def among(own: MarkedNode, neighbours: Iterable[Neighbour]) -> Node:
    """The node with its status, and the ids of those that it replaces, yields to or contests."""
    replaces, replaced_by, conflicts = set[str](), dict[str, Relation](), set[str]()
    for other, declared, wins, newer in neighbours:
        relation = _effect(declared, own if wins else other, newer)
        if relation is None:
            continue
        if relation == "conflicts":
            if max(own.resolved_at, other.resolved_at) < newer.evidence.at:
                if other.node.current:
                    conflicts.add(other.node.id)
                continue
            wins, relation = other.resolved_at > own.resolved_at, "supersedes"
            winner, loser = (other, own) if wins else (own, other)
            if loser.upheld_at > winner.resolved_at >= winner.upheld_at:
                continue
        if not wins:
            replaces.add(other.node.id)
        elif replaced_by.get(other.node.id) != "supersedes":
            replaced_by[other.node.id] = relation
    node, status = own.node, own.node.status
    if replaced_by and node.type == "task":
        status = "cancelled"
    elif replaced_by and node.type != "error":
        only_refuted = node.type == "decision" and "supersedes" not in replaced_by.values()
        status = "invalidated" if only_refuted else "superseded"
    elif conflicts and node.type == "decision" and node.current:
        status = "contested"
    return replace(
        node,
        status=status,
        replaces=tuple(sorted(replaces - replaced_by.keys())),
        replaced_by=tuple(sorted(replaced_by)),
        conflicts_with=tuple(sorted(conflicts - replaces - replaced_by.keys())),
    )


def resolved(node: Node, resolved_at: float) -> Node:
    """An error or a task that has come up again since the user resolved it stays open."""
    if resolved_at >= node.updated_at and node.current:
        if node.type == "error":
            return replace(node, status="resolved", resolved_at=resolved_at)
        if node.type == "task":
            return replace(node, status="completed")
    return node
