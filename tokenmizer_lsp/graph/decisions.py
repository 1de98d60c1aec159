"""When two decisions are one, when one ends another, and how a group of them reads."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import combinations

from msgspec.structs import replace
from rapidfuzz import fuzz

from tokenmizer_lsp.base.facts import MAX_RATIONALE_CHARS, Fact, Relation
from tokenmizer_lsp.extract.decisions.alternatives import Sides, content, sides
from tokenmizer_lsp.extract.decisions.opposition import MAX_CHOICE_TERMS, numbers, opposition
from tokenmizer_lsp.extract.decisions.selection import FIRM
from tokenmizer_lsp.graph.match_keys import held, named

ADMITTED = FIRM
"""A group that is less sure than this is no node, and retires nothing."""

ALIKE, ALIKE_ELSEWHERE = 0.6, 0.75
"""The share of their words that two long labels of one decision have, in one session or two."""
AGREEMENT = 0.15
"""The share of its confidence that a restatement adds to the surest statement's."""
FULLNESS = 0.45
"""What it adds to a statement's standing to have twelve content words, beside having none."""
SECOND_REASON = 0.3
"""How sure another statement's different reason must be to be given as well."""

_WRITTEN_DOWN = ("note", "record")
_CHANGE = re.compile(
    r"\b(?:instead|actually|switch\w*|chang\w+|mov(?:e|ed|ing)|migrat\w+|after all|from now on|now"
    r"|second thoughts?|scratch that|no longer)\b|^no\b",
    re.IGNORECASE,
)


def match_keys(fact: Fact) -> set[str]:
    """Labels find each other by pairs of their longest words, and a short choice by its purpose.

    One word is no key, since hundreds of decisions may have it, except between a decision that
    chooses a thing and one that turns it down. A doubtful remark has no keys: it points to one
    statement at most, and so cannot join two.
    """
    if fact.confidence < ADMITTED:
        return set()
    said = sides(fact.label)
    words = _longest(said.kept - numbers(said.kept), 5)
    keys = _pairs(words)
    if len(said.choice) <= MAX_CHOICE_TERMS:
        keys.update(map(named if said.negative else held, _longest(said.choice, 2)))
        keys.update(f"for {pair}" for pair in _pairs(_longest(said.purpose, 3)))
    for option in (*said.rejected, *fact.rejected)[:4]:
        gone = _longest(content(option), 2)
        keys.update(map(named, gone))
        keys.update(" ".join(sorted((one, other))) for one in gone for other in words[:4])
    return keys


def _pairs(words: list[str]) -> set[str]:
    return set(map(" ".join, combinations(sorted(words), 2)) if len(words) > 1 else words)


def _longest(words: frozenset[str], count: int) -> list[str]:
    return sorted(words, key=lambda word: (-len(word), word))[:count]


def relate(older: Fact, newer: Fact) -> Relation | None:
    if older.key in newer.restates or newer.key in older.restates:
        return "same"
    opposed = opposition(older.label, newer.label, newer.rejected)
    if opposed is None:
        least = ALIKE if older.evidence.session == newer.evidence.session else ALIKE_ELSEWHERE
        return "same" if _alike(sides(older.label), sides(newer.label), least) else None
    old, new = older.evidence, newer.evidence
    if old.event == new.event or newer.confidence < ADMITTED:
        return None
    # An assistant cannot set aside what the user laid down, so the user is asked.
    if new.speaker != "user" and (older.rule or old.assistant in _WRITTEN_DOWN):
        return "conflicts"
    if opposed == "rivals":
        follows_on = new.session == old.session and new.speaker == "user"
        meant = follows_on or new.assistant in _WRITTEN_DOWN or _CHANGE.search(new.quote)
        return "supersedes" if meant else "conflicts"
    return "invalidates" if opposed == "withdraws" else "supersedes"


def _alike(one: Sides, other: Sides, least: float) -> bool:
    if one.negative != other.negative or not one.kept or not other.kept:
        return False
    if numbers(one.kept) - other.kept and numbers(other.kept) - one.kept:
        return False
    shared = len(one.kept & other.kept)
    own, theirs = one.kept - other.kept, other.kept - one.kept
    shared += sum(any(_misspells(word, each) for each in theirs) for word in own if len(word) > 5)
    fewer, more = sorted((len(one.kept), len(other.kept)))
    if more <= 5:
        # Every word of a short label counts: "Redis for sessions" is not "Redis for the cache".
        return shared >= fewer and (fewer > 1 or more == 1)
    if (
        one.purpose
        and other.purpose
        and not one.purpose & other.kept
        and not other.purpose & one.kept
    ):
        return False
    return shared / math.sqrt(fewer * more) >= least


def _misspells(word: str, other: str) -> bool:
    return word[:3] == other[:3] and (word + other).isalpha() and fuzz.ratio(word, other) >= 85


def confidence(facts: Sequence[Fact]) -> float:
    """That of the surest statement, raised by each other message that agrees."""
    by_source: dict[tuple[str, str], float] = {}
    for fact in facts:
        # A model's reading of a message is a second opinion on it, and words it differently.
        source = (fact.evidence.event, fact.label if not fact.context else "")
        by_source[source] = max(fact.confidence, by_source.get(source, 0))
    surest, *others = sorted(by_source.values(), reverse=True)
    return 1 - (1 - surest) * math.prod(1 - AGREEMENT * each for each in others[:3])


def lead(facts: Sequence[Fact]) -> Fact:
    """The best statement, with the best reason that any of them gives."""
    best = max(facts, key=_standing)
    if best.rationale and best.evidence.assistant in _WRITTEN_DOWN:
        return best
    explained = sorted(
        (f for f in facts if f.rationale and (f is best or _explains(f.rationale, best.label))),
        key=lambda f: -(f.rationale_confidence + 0.1 * (f is best) + 0.2 * f.confidence),
    )
    if not explained:
        return best
    first = explained[0].rationale
    known = f"{best.label} {first}"
    for fact in explained[1:]:
        both, adds = f"{first}; {fact.rationale}", _explains(fact.rationale, known, 0.6)
        if adds and fact.rationale_confidence >= SECOND_REASON and len(both) <= MAX_RATIONALE_CHARS:
            return replace(best, rationale=both)
    return replace(best, rationale=first)


def _explains(reason: str, said: str, least: float = 0.3) -> bool:
    """Whether enough of the reason's words are new. One that only repeats explains nothing."""
    words = content(reason)
    return len(words - content(said)) > least * len(words)


def _standing(fact: Fact) -> tuple[int, float, float]:
    """A user's note leads, the newest first. Then a rule, or the surest that says enough."""
    if fact.evidence.assistant in _WRITTEN_DOWN:
        return 2 - _WRITTEN_DOWN.index(fact.evidence.assistant), fact.evidence.at, 0
    fullness = min(len(sides(fact.label).kept) + len(fact.rejected), 12) / 12
    return 0, fact.rule + fact.confidence + FULLNESS * fullness, -fact.evidence.at
