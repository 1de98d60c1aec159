"""When two decisions are the same, and when one replaces another."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.model.facts import Fact, Relation
from tokenmizer_lsp.text.words import terms

ADMITTED = 0.5


def match_keys(fact: Fact) -> set[str]:
    return set(sorted(set(terms(fact.label)), key=lambda term: (-len(term), term))[:6])


def relate(older: Fact, newer: Fact) -> Relation | None:
    return "same" if set(terms(older.label)) == set(terms(newer.label)) else None


def confidence(facts: Sequence[Fact]) -> float:
    return max(fact.confidence for fact in facts)


def lead(facts: Sequence[Fact]) -> Fact:
    return max(facts, key=lambda fact: (fact.confidence, fact.when))
