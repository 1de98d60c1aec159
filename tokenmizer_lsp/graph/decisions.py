"""When two decisions are one, when one ends another, and how a group of them reads.

Only evidence ends a decision: the user's words, or a confirmed decision. Sharing words is none.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from tokenmizer_lsp.base.events import WRITTEN_BY_USER
from tokenmizer_lsp.base.facts import Choice, Fact, Relation
from tokenmizer_lsp.graph.match_keys import held, named

Opposition = Literal["replaces", "withdraws", "reinstates", "revalues", "rivals"]

MAX_CHOICE_TERMS = 3
"""A longer choice is a description, and two descriptions for one purpose may both hold."""


def match_keys(fact: Fact) -> set[str]:
    """Keys that many decisions share are held, so only one that names them pays for the search."""
    choice = fact.choice
    if choice is None or not choice.kept:
        return set()
    sign = "-" if choice.negative else "+"
    keys = {f"{sign} {' '.join(choice.kept)}"}
    is_short = len(choice.chosen) <= MAX_CHOICE_TERMS
    if is_short:
        keys.update(held(sign + term) for term in choice.chosen)
    keys.update(held(f"{fact.evidence.session} {term}") for term in _longest(choice.kept, 8))
    if choice.firm or fact.evidence.speaker == "user":
        for option in choice.rejected[:4]:
            for term in _longest(option, 2):
                keys.update((named(f"+{term}"), named(f"{fact.evidence.session} {term}")))
    if choice.firm:
        if is_short:
            opposite = "+" if choice.negative else "-"
            keys.update(named(opposite + term) for term in _longest(choice.chosen, 2))
        if is_short and choice.purpose:
            keys.add(f"for {' '.join(choice.purpose)}")
        if numbers := _numbers(choice.kept):
            keys.add(f"# {' '.join(term for term in choice.kept if term not in numbers)}")
    return keys


def relate(older: Fact, newer: Fact) -> Relation | None:
    if older.key in newer.restates or newer.key in older.restates:
        return "same"
    old, new = older.choice, newer.choice
    if old is None or new is None or older.evidence.event == newer.evidence.event:
        return None
    is_note = newer.evidence.assistant in WRITTEN_BY_USER
    opposed = _opposition(old, new, older.evidence.session == newer.evidence.session)
    if opposed is None:
        is_alike = (old.kept, old.negative) == (new.kept, new.negative) and len(new.kept) > 1
        return "same" if is_alike and not is_note else None
    if not (new.firm or (newer.evidence.speaker == "user" and opposed == "replaces")):
        return None
    # An assistant cannot set aside what the user laid down, so the user is asked.
    if newer.evidence.speaker != "user" and (
        older.rule or older.evidence.assistant in WRITTEN_BY_USER
    ):
        return "conflicts"
    if opposed == "rivals":
        follows_on = newer.evidence.session == older.evidence.session
        return "supersedes" if follows_on or is_note or new.changes_course else "conflicts"
    return "invalidates" if opposed == "withdraws" else "supersedes"


def _opposition(old: Choice, new: Choice, same_session: bool) -> Opposition | None:
    if any(_replaces(old, new, set(option), same_session) for option in new.rejected):
        return "replaces"
    if old.negative != new.negative:
        if _rules_out(new, old) if new.negative else _rules_out(old, new):
            return "withdraws" if new.negative else "reinstates"
        return None
    if not old.firm:
        return None
    before, after = _numbers(old.kept), _numbers(new.kept)
    if before and after and before != after and set(old.kept) - before == set(new.kept) - after:
        return "revalues"
    are_short = max(len(old.chosen), len(new.chosen)) <= MAX_CHOICE_TERMS
    are_apart = not (set(old.chosen) & set(new.kept) or set(new.chosen) & set(old.kept))
    has_one_purpose = old.purpose and old.purpose == new.purpose
    return "rivals" if are_short and are_apart and has_one_purpose and not old.negative else None


def _replaces(old: Choice, new: Choice, option: set[str], same_session: bool) -> bool:
    gone = option - set(new.kept)
    if not gone or old.negative or not option <= set(old.kept):
        return False
    if len(old.chosen) <= MAX_CHOICE_TERMS and 2 * len(gone & set(old.chosen)) >= len(old.chosen):
        return not _serve_other_ends(old, new)
    # A long label mentions many things, so it must be of this session and on the same topic.
    topic = (set(old.kept) & set(new.kept)) - option
    return same_session and len(topic) >= 2 and len(topic) < 0.6 * len(new.kept)


def _rules_out(negative: Choice, positive: Choice) -> bool:
    if not set(positive.chosen) <= set(negative.kept) or not set(negative.chosen) <= set(
        positive.kept
    ):
        return False
    return not _serve_other_ends(negative, positive)


def _serve_other_ends(one: Choice, other: Choice) -> bool:
    """Redis may go as the session store and stay as the job store."""
    if not one.purpose or not other.purpose:
        return False
    shared = len(set(one.purpose) & set(other.purpose))
    return 2 * shared <= min(len(one.purpose), len(other.purpose))


def _numbers(terms: Iterable[str]) -> set[str]:
    return {term for term in terms if term.removeprefix("v")[:1].isdigit()}


def _longest(terms: Iterable[str], count: int) -> list[str]:
    return sorted(terms, key=lambda term: (-len(term), term))[:count]


def lead(facts: Sequence[Fact]) -> Fact:
    """The best statement, with a reason from another if it gives none."""
    ranked = sorted(facts, key=_standing, reverse=True)
    return replace(ranked[0], rationale=next((f.rationale for f in ranked if f.rationale), ""))


def _standing(fact: Fact) -> tuple[float, ...]:
    """A user's note leads, the newest first. Then a rule, a confirmed statement, or the surest."""
    if fact.evidence.assistant in WRITTEN_BY_USER:
        return 2 - WRITTEN_BY_USER.index(fact.evidence.assistant), fact.evidence.at
    return 0, fact.rule, fact.grade == "confirmed", fact.confidence, -fact.evidence.at
