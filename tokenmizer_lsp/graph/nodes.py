"""A group of facts as one node, and what its neighbours and the user make of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.base.facts import STALE_AFTER_S, Fact, Node, Relation
from tokenmizer_lsp.graph import decisions
from tokenmizer_lsp.graph.validator import MAX_FILES

MAX_ROUTINE_EVIDENCE = 4
"""A file or a check comes up again and again. Its node cites the first time and the latest few."""

_IMPORTANCE = {
    "goal": 0.9, "decision": 0.8, "error": 0.8, "task": 0.7, "environment": 0.6, "schema": 0.6,
    "dependency": 0.5, "endpoint": 0.5, "concept": 0.5, "file": 0.4, "api": 0.3, "test": 0.3,
    "project": 0.2, "agent": 0.1,
}  # fmt: skip
_FILE_STATUS_RANK = {"mentioned": 0, "read": 1, "edited": 2, "deleted": 2}


class Neighbour(NamedTuple):
    """Another node, one of whose facts is related to one of this node's."""

    node: Node
    relation: Relation
    is_newer: bool
    """Whether the neighbour's fact is the newer of the two."""
    at: float
    """The time of the newer fact."""
    settled_at: float
    """When the user last resolved the neighbour."""


def merged(facts: Sequence[Fact]) -> Node | None:
    """The node that facts of one type, oldest first, make on their own. None if too doubtful."""
    first, last = facts[0], facts[-1]
    if first.type == "decision":
        confidence = decisions.confidence(facts)
        if confidence < decisions.ADMITTED:
            return None
        lead = decisions.lead(facts)
    else:
        confidence = max(fact.confidence for fact in facts)
        newest_leads = first.type not in ("task", "goal", "error") or last.failure is not None
        labelled = [fact for fact in facts if fact.label]
        if not labelled:
            return None
        lead = labelled[-1 if newest_leads else 0]
    preferred = [lead, *(fact for fact in reversed(facts) if fact is not lead)]
    evidence = tuple(dict.fromkeys(fact.evidence for fact in facts if fact.evidence.quote))
    if first.type != "decision" and len(evidence) > MAX_ROUTINE_EVIDENCE:
        evidence = (evidence[0], *evidence[1 - MAX_ROUTINE_EVIDENCE :])
    rule = any(fact.rule for fact in facts)
    repeated = 0.03 * min(len(facts) - 1, 4)
    return Node(
        id=stable_id(first.type, first.key)[:12],
        type=first.type,
        label=lead.label,
        status=_status(facts),
        at=first.evidence.at,
        updated_at=last.evidence.at,
        evidence=evidence or (lead.evidence,),
        rationale=next((fact.rationale for fact in preferred if fact.rationale), ""),
        files=_distinct(fact.files for fact in preferred)[:MAX_FILES]
        or ((lead.key,) if lead.type == "file" else ()),
        line=lead.line,
        confidence=round(confidence, 3),
        importance=round(
            min(1, _IMPORTANCE[first.type] * (0.5 + confidence / 2) + repeated + 0.1 * rule), 3
        ),
        rule=rule,
        rejected=_distinct(fact.rejected for fact in preferred),
        subject=lead.subject,
        value=lead.value,
        context=lead.context,
        failure=lead.failure,
        check=lead.check,
        grade="confirmed" if any(fact.grade == "confirmed" for fact in facts) else "inferred",
        edits=_distinct(fact.edits for fact in preferred),
    )


def _distinct(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _status(facts: Sequence[Fact]) -> str:
    last = facts[-1]
    if last.type == "file":
        status = max(reversed(facts), key=lambda fact: _FILE_STATUS_RANK[fact.status]).status
        return "read" if (status, last.status) == ("deleted", "read") else status
    return "active" if last.type == "test" else last.status


def among(node: Node, neighbours: Iterable[Neighbour], settled_at: float, held_at: float) -> Node:
    """The node once its neighbours have had their say.

    `held_at` is when it was last affirmed: whatever was said against it before then is answered.
    """
    replaces, replaced_by, conflicts = set[str](), dict[str, Relation](), set[str]()
    for other in neighbours:
        wins, relation = other.is_newer, other.relation
        if relation == "conflicts":
            if max(settled_at, other.settled_at) < other.at:
                if other.node.current:
                    conflicts.add(other.node.id)
                continue
            wins, relation = other.settled_at > settled_at, "supersedes"
        elif wins and other.at < held_at:
            continue
        if not wins:
            replaces.add(other.node.id)
        elif replaced_by.get(other.node.id) != "supersedes":
            replaced_by[other.node.id] = relation
    status = node.status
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


def affirmed_at(facts: Sequence[Fact]) -> float:
    """When the group was last really stated. A doubtful echo does not revive a decision."""
    sure = [f for f in facts if f.type != "decision" or f.confidence >= decisions.ADMITTED]
    return (sure or facts[:1])[-1].evidence.at


def corrected(node: Node, *, pinned: bool, resolved_at: float) -> Node:
    """The node with the user's marks. One that has come up again since it was resolved is open."""
    if resolved_at >= node.updated_at and node.current:
        if node.type == "error":
            node = replace(node, status="resolved", resolved_at=resolved_at)
        elif node.type == "task":
            node = replace(node, status="completed")
    return replace(node, pinned=True, importance=1.0) if pinned else node


def aged(node: Node, newest_at: float) -> Node:
    stale = node.status == "open" and newest_at - node.updated_at >= STALE_AFTER_S
    return replace(node, status="unverified") if stale else node
