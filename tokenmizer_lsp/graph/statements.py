"""When two facts other than decisions are one, and when one replaces the other."""

from __future__ import annotations

from tokenmizer_lsp.base.facts import Fact, Relation
from tokenmizer_lsp.extract.statements.likeness import alike, refers, topic
from tokenmizer_lsp.extract.statements.quantities import bare_number, canonical
from tokenmizer_lsp.extract.statements.scene import STATED
from tokenmizer_lsp.extract.statements.subjects import Subject
from tokenmizer_lsp.extract.statements.values import speaks_of_change
from tokenmizer_lsp.graph.match_keys import held, named

MAX_KEYS = 8
_OPEN = ("pending", "in_progress", "failed", "open")


def match_keys(fact: Fact) -> set[str]:
    """Two facts of one type are compared only if they share one of these."""
    if fact.type == "task":
        return {f"{fact.evidence.session}:{term}" for term in _telling(fact)}
    if fact.type == "error" and fact.key.startswith(STATED):
        return set(_telling(fact))
    return set()


def value_keys(fact: Fact) -> set[str]:
    """Facts that hold values are compared whatever their types."""
    if not fact.subject:
        return set()
    values = {held(f"={bare_number(fact.value)}")}
    values |= {named(f"={bare_number(value)}") for value in fact.rejected}
    return {f"value {key}" for key in (fact.subject, *Subject.of_key(fact.subject).owner, *values)}


def outdates(older: Fact, newer: Fact) -> bool:
    """A newer value ends the decision or the goal that laid down the older, and the reverse."""
    if not (older.subject and newer.subject) or older.evidence.event == newer.evidence.event:
        return False
    if newer.type == "goal" or (older.rule and newer.evidence.speaker != "user"):
        return False
    return _relate_values(older, newer) == "supersedes"


def _telling(fact: Fact) -> list[str]:
    words = topic(fact.label or fact.context)
    return sorted(words, key=lambda term: (-len(term), term))[:MAX_KEYS]


def relate(older: Fact, newer: Fact) -> Relation | None:
    """What the newer of two facts of one type is to the older."""
    if older.subject and newer.subject and newer.type != "goal":
        return _relate_values(older, newer)
    if newer.type == "task" and older.evidence.session == newer.evidence.session:
        return "same" if _same_task(older, newer) else None
    if newer.type == "error" and older.key.startswith(STATED) and newer.key.startswith(STATED):
        return "same" if _restates(older, newer) else None
    return None


def _relate_values(older: Fact, newer: Fact) -> Relation | None:
    equal = canonical(older.value) == canonical(newer.value)
    if older.subject == newer.subject:
        return "same" if equal else "supersedes"
    if equal:
        return None
    old, new = Subject.of_key(older.subject), Subject.of_key(newer.subject)
    if bare_number(older.value) in map(bare_number, newer.rejected):
        return "supersedes" if new.within(old) or old.within(new) else None
    if not (new.abbreviates(old) or old.abbreviates(new)):
        return None
    # A shorter or fuller name means the same thing only if the sentence announces a change.
    owned = old.owner and new.owner and (old.attribute == new.attribute or old.owner == new.owner)
    return "supersedes" if owned and speaks_of_change(newer.evidence.quote) else None


def _same_task(older: Fact, newer: Fact) -> bool:
    if not older.label:
        return False
    if not newer.label:
        if older.status not in _OPEN:
            return False
        if newer.status == "cancelled":
            return refers(newer.context, older.label)
        told = older.key.startswith(STATED) and len(topic(older.label)) > 1
        return told and refers(older.label, newer.context)
    if not (older.key.startswith(STATED) or newer.key.startswith(STATED)):
        # Two items of a to-do list are two tasks, however close, unless one repeats the other.
        return older.label.lower() == newer.label.lower()
    return _restates(older, newer)


def _restates(older: Fact, newer: Fact) -> bool:
    if alike(older.label, newer.label):
        return True
    closes = older.status in _OPEN and newer.status not in _OPEN
    return closes and len(topic(newer.label)) > 1 and refers(newer.label, older.label)
