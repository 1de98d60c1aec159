"""When two facts other than decisions are one, and when one replaces the other."""

from __future__ import annotations

from tokenmizer_lsp.extract.statements.likeness import alike, refers, topic
from tokenmizer_lsp.model.facts import Fact, Relation

STATED = "said:"
MAX_KEYS = 8


def match_keys(fact: Fact) -> set[str]:
    """Two facts of one type are compared only if they share one of these."""
    if fact.subject:
        return {f"={fact.subject}"}
    if fact.type == "task":
        return {f"{fact.evidence.session}:{term}" for term in _telling(fact.label)}
    if fact.type == "error" and fact.key.startswith(STATED):
        return set(_telling(fact.label))
    return set()


def _telling(label: str) -> list[str]:
    return sorted(topic(label), key=lambda term: (-len(term), term))[:MAX_KEYS]


def relate(older: Fact, newer: Fact) -> Relation | None:
    """What the newer of two facts of one type is to the older."""
    if older.subject and older.subject == newer.subject:
        return "same" if older.value == newer.value else "supersedes"
    if newer.type in ("task", "error"):
        closes = newer.status in ("cancelled", "resolved") and refers(newer.label, older.label)
        return "same" if closes or alike(older.label, newer.label) else None
    return None
