"""When two facts other than decisions are one, and when one replaces the other."""

from __future__ import annotations

from tokenmizer_lsp.base.facts import OPEN_TASK, STATED, Fact, Relation, Setting
from tokenmizer_lsp.graph.match_keys import held, named

MAX_KEYS = 8
_OPEN = (*OPEN_TASK, "open")
# Attributes that may be one thing: "the upload size" is often its limit.
_BOUNDS = ({"threshold", "limit"}, {"size", "limit"})


def match_keys(fact: Fact) -> set[str]:
    """Two facts of one type are compared only if they share one of these."""
    if not fact.topic:
        return set()
    telling = sorted(fact.topic.terms, key=lambda term: (-len(term), term))[:MAX_KEYS]
    return {f"{fact.evidence.session}:{term}" if fact.type == "task" else term for term in telling}


def value_keys(fact: Fact) -> set[str]:
    """Facts that hold values are compared whatever their types."""
    keys = {fact.subject} if fact.subject else set()
    if setting := fact.setting:
        keys |= {*setting.owner, held(f"={setting.number}")}
        keys |= {named(f"={setting.former}")} if setting.former else set()
    return {f"value {key}" for key in keys}


def outdates(older: Fact, newer: Fact) -> bool:
    """A newer value ends the decision or the goal that laid down the older, and the reverse."""
    if not (older.subject and newer.subject) or older.evidence.event == newer.evidence.event:
        return False
    is_confirmed = older.type == "decision" and (older.rule or older.grade == "confirmed")
    is_guess = newer.evidence.speaker != "user" and newer.grade != "confirmed"
    if newer.type == "goal" or (is_confirmed and is_guess):
        return False
    return _relate_values(older, newer) == "supersedes"


def relate(older: Fact, newer: Fact) -> Relation | None:
    """What the newer of two facts of one type is to the older."""
    if older.subject and newer.subject and newer.type != "goal":
        return _relate_values(older, newer)
    if newer.type == "task" and older.evidence.session != newer.evidence.session:
        return None
    return "same" if _same_work(older, newer) else None


def _relate_values(older: Fact, newer: Fact) -> Relation | None:
    old, new = older.setting, newer.setting
    equal = old.value == new.value if old and new else older.value == newer.value
    if older.subject == newer.subject:
        return "same" if equal else "supersedes"
    if equal or not (old and new):
        return None
    if old.number == new.former:
        return "supersedes" if _within(new, old) or _within(old, new) else None
    # A shorter or fuller name means the same thing only if the sentence announces a change.
    nested = (_within(new, old) or _within(old, new)) and old.variant == new.variant
    owned = old.owner and new.owner and (old.attribute == new.attribute or old.owner == new.owner)
    return "supersedes" if nested and owned and new.announced else None


def _within(one: Setting, other: Setting) -> bool:
    """The first subject says nothing that the second does not."""
    alike = one.attribute in ("", other.attribute) or {one.attribute, other.attribute} in _BOUNDS
    return alike and set(one.owner) <= set(other.owner)


def _same_work(older: Fact, newer: Fact) -> bool:
    old, new = older.topic, newer.topic
    if not (old and new and older.label):
        return False
    is_stated = older.key.startswith(STATED)
    if not newer.label:
        # It only gives a new status to the open task that it names.
        if newer.status == "cancelled":
            return older.status in _OPEN and new.names(old)
        return older.status in _OPEN and is_stated and len(old.terms) > 1 and old.names(new)
    if not (is_stated or newer.key.startswith(STATED)):
        # Two items of a to-do list are two tasks, however close, unless one repeats the other.
        return older.label.lower() == newer.label.lower()
    closes = older.status in _OPEN and newer.status not in _OPEN
    return old.restates(new) or (closes and len(new.terms) > 1 and new.names(old))
