"""A group of facts as one node."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.base.facts import STALE_AFTER_S, Fact, Node
from tokenmizer_lsp.graph import decisions
from tokenmizer_lsp.graph.citations import HELD_PREFIX, cites, is_held, is_note
from tokenmizer_lsp.graph.validator import MAX_FILES

MAX_ROUTINE_EVIDENCE = 4
"""A file or a check comes up again and again. Its node cites the first time and the latest few."""

_IMPORTANCE = {
    "goal": 0.9, "decision": 0.8, "error": 0.8, "task": 0.7, "environment": 0.6, "schema": 0.6,
    "dependency": 0.5, "endpoint": 0.5, "concept": 0.5, "file": 0.4, "api": 0.3, "test": 0.3,
    "project": 0.2, "agent": 0.1,
}  # fmt: skip
_FILE_STATUS_RANK = {"mentioned": 0, "read": 1, "edited": 2, "deleted": 2}


def merged(facts: Sequence[Fact]) -> Node | None:
    """The node that facts of one type, oldest first, make on their own. None if too doubtful."""
    held = [fact for fact in facts if is_held(fact)]
    if held:
        found = [fact for fact in facts if not is_held(fact)]
        lost = [one for one in held if not any(cites(one.repeats[0], fact) for fact in found)]
        facts = sorted((*found, *lost), key=lambda fact: fact.when)
    first, last = facts[0], facts[-1]
    confidence = max(fact.confidence for fact in facts)
    if first.type == "decision":
        if not confidence and not held:
            return None
        # The words that the user wrote, or saw when correcting it, are the ones that stay.
        written = [f for f in facts if is_note(f) or f.evidence.assistant == "record"]
        lead = held[-1] if held and not written else decisions.lead(facts)
    else:
        newest_leads = first.type not in ("task", "goal", "error") or last.failure is not None
        labelled = [fact for fact in facts if fact.label] or held
        if not labelled:
            return None
        lead = labelled[-1 if newest_leads else 0]
    preferred = [lead, *(fact for fact in reversed(facts) if fact is not lead)]
    evidence = tuple(dict.fromkeys(fact.evidence for fact in facts if fact.evidence.quote))
    if first.type != "decision" and len(evidence) > MAX_ROUTINE_EVIDENCE:
        evidence = (evidence[0], *evidence[1 - MAX_ROUTINE_EVIDENCE :])
    rule = any(fact.rule for fact in preferred)
    repeated = 0.03 * min(len(facts) - 1, 4)
    return Node(
        id=held[0].key.removeprefix(HELD_PREFIX) if held else stable_id(first.type, first.key)[:12],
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
        edits=_distinct(fact.edits for fact in preferred if fact in facts),
    )


def _distinct(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _status(facts: Sequence[Fact]) -> str:
    last = facts[-1]
    if last.type == "file":
        status = max(reversed(facts), key=lambda fact: _FILE_STATUS_RANK[fact.status]).status
        return "read" if (status, last.status) == ("deleted", "read") else status
    return "active" if last.type == "test" else last.status


def aged(node: Node, newest_at: float) -> Node:
    stale = node.status == "open" and newest_at - node.updated_at >= STALE_AFTER_S
    return replace(node, status="unverified") if stale else node
