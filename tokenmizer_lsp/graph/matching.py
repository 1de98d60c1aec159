"""Which facts are worth comparing, and what two of them are to each other."""

from __future__ import annotations

from tokenmizer_lsp.graph import decisions, statements
from tokenmizer_lsp.model.facts import Fact, Relation

REPLACEABLE = frozenset({"decision", "environment", "dependency", "concept"})


def match_keys(fact: Fact) -> set[str]:
    """Two facts are compared only if they share one of these."""
    if fact.type == "file":
        return set()
    keys = (decisions if fact.type == "decision" else statements).match_keys(fact)
    if fact.type in REPLACEABLE:
        keys = keys | {f"={key}" for key in (fact.key, *fact.replaces)}
    return {f"{fact.type} {key}" for key in keys}


def relate(older: Fact, newer: Fact) -> Relation | None:
    if older.key in newer.replaces:
        return "supersedes"
    if newer.type == "decision":
        return decisions.relate(older, newer)
    return statements.relate(older, newer)
