"""Pointing at a fact by its event and quotation, which outlast any extractor's wording."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from tokenmizer_lsp.base.events import NOTES, Citation, stable_id
from tokenmizer_lsp.base.facts import Fact, Relation
from tokenmizer_lsp.graph.match_keys import held, named

NAMED_TYPES = frozenset({"file", "test", "project", "agent"})
"""A fact of these types is known by a path or a name, so it needs no citation."""

HELD_PREFIX = "#"
"""Opens the key of a fact that a correction holds. The id that the user saw follows."""

NOTE_PREFIX = "note "
"""Opens the key of a note."""

_LEAST_OVERLAP = 0.6
_NOT_WORD = re.compile(r"[\W_]+")


def is_held(fact: Fact) -> bool:
    return fact.key.startswith(HELD_PREFIX) and bool(fact.repeats)


def is_note(fact: Fact) -> bool:
    return fact.key.startswith(NOTE_PREFIX) and _is_from_note(fact)


def _is_from_note(fact: Fact) -> bool:
    return fact.evidence.assistant in NOTES


def citation_of(fact: Fact) -> Citation:
    # The failures of one run share their evidence, and differ in their messages.
    quote = fact.failure.message if fact.failure else fact.evidence.quote
    return Citation(fact.evidence.event, quote, fact.evidence.speaker)


def overlap(one: str, other: str) -> float:
    """The share of the shorter quotation that is one unbroken stretch of the longer."""
    shorter, longer = sorted((_NOT_WORD.sub("", one), _NOT_WORD.sub("", other)), key=len)
    if not shorter or shorter in longer:
        return float(bool(shorter) or not longer)
    shared = SequenceMatcher(None, shorter, longer, autojunk=False).find_longest_match()
    return shared.size / len(shorter)


def cites(citation: Citation, fact: Fact) -> bool:
    own = citation_of(fact)
    return own.event == citation.event and overlap(own.quote, citation.quote) >= _LEAST_OVERLAP


def likeness(one: Fact, other: Fact) -> float:
    """Tells which of the facts in one quotation is meant."""
    quotes = SequenceMatcher(None, citation_of(one).quote, citation_of(other).quote).quick_ratio()
    return quotes + SequenceMatcher(None, one.label.lower(), other.label.lower()).ratio()


def citation_keys(fact: Fact) -> set[str]:
    """The match keys by which a fact and those that point at it find each other."""
    if fact.type in NAMED_TYPES:
        return set()
    events = {citation.event for citation in (*fact.ends, *fact.repeats)}
    keys = {held(f"@{fact.evidence.event}"), *(named(f"@{event}") for event in events)}
    keys.update(named(key) for key in fact.replaces if key.startswith(HELD_PREFIX))
    return keys | {held(fact.key)} if is_held(fact) else keys


def cited_relation(older: Fact, newer: Fact) -> Relation | None:
    """What one of two facts declares of the other."""
    if older.type != newer.type:
        return None
    if is_held(older) and older.key in newer.replaces:
        return "supersedes"
    if any(cites(citation, older) for citation in newer.ends):
        return "supersedes"
    for one, other in ((older, newer), (newer, older)):
        if not is_held(other) and any(cites(citation, other) for citation in one.repeats):
            return "cites"
    return None


def are_unrelated(older: Fact, newer: Fact) -> bool:
    """Holding a fact changes no other, and neither does a note on another place."""
    if is_held(newer) or (is_held(older) and older.evidence.event == newer.evidence.event):
        return older.key not in newer.restates
    placed = all(_is_from_note(fact) and fact.files for fact in (older, newer))
    return placed and (older.files[0], older.line) != (newer.files[0], newer.line)


def passage_id(event: str, sentences: Iterable[str]) -> str:
    """The start of an event's id and a hash of each sentence, so that `forget` can find them."""
    return event[:8] + "".join(stable_id(sentence)[:5] for sentence in sentences)
