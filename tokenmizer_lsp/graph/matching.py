"""Which facts are worth comparing, and what two of them are to each other."""

from __future__ import annotations

from tokenmizer_lsp.base.facts import Fact, Relation
from tokenmizer_lsp.graph import decisions, statements
from tokenmizer_lsp.graph.citations import are_unrelated, citation_keys, cited_relation
from tokenmizer_lsp.graph.match_keys import held, named

REPLACEABLE = frozenset({"decision", "environment", "dependency", "concept"})


def match_keys(fact: Fact) -> set[str]:
    """Two facts are compared only if a key of one is the counterpart of a key of the other."""
    if fact.type == "file":
        return set()
    keys = decisions.match_keys(fact) if fact.type == "decision" else statements.match_keys(fact)
    if fact.type in REPLACEABLE:
        keys |= {held(f"={fact.key}"), *(named(f"={key}") for key in fact.replaces + fact.restates)}
    keys |= citation_keys(fact)
    return {f"{fact.type} {key}" for key in keys} | statements.value_keys(fact)


def relate(older: Fact, newer: Fact) -> Relation | None:
    if (cited := cited_relation(older, newer)) or are_unrelated(older, newer):
        return cited
    if statements.outdates(older, newer):
        return "supersedes"
    if older.type != newer.type:
        return None
    if older.key in newer.replaces:
        return "supersedes"
    if newer.type == "decision":
        relation = decisions.relate(older, newer)
        # A model's reading says for itself what it replaces.
        return None if newer.read and relation != "same" else relation
    return statements.relate(older, newer)
