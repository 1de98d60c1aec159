"""What replaced what: the chain behind a node, and text that still holds a replaced value."""

from __future__ import annotations

import re
from dataclasses import dataclass

from tokenmizer_lsp.base.facts import Evidence, Node
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.prose.questions import EVERYDAY, FRAMING
from tokenmizer_lsp.prose.sentences import plain
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.index import Index

_MAX_CHAIN = 50
_CANDIDATES = 6
_TELLING_NUMBER = re.compile(r"\d{4,5}|v?\d+(?:\.\d+)+")


def successor(node: Node, graph: Graph) -> Node | None:
    """The current node at the end of the chain that replaced this one."""
    return next((each for each in _chain(node, graph, forward=True) if each.current), None)


def predecessors(node: Node, graph: Graph) -> list[Node]:
    """What this node replaced, and what that replaced, newest first."""
    return [each for each in _chain(node, graph, forward=False) if not each.current]


def _chain(node: Node, graph: Graph, *, forward: bool) -> list[Node]:
    seen, waiting = {node.id: node}, [node]
    while waiting and len(seen) <= _MAX_CHAIN:
        last = waiting.pop(0)
        if forward and last.current:
            continue
        for other_id in (last.replaced_by if forward else last.replaces)[:_MAX_CHAIN]:
            if other_id not in seen and (other := graph.node(other_id)):
                seen[other_id] = other
                waiting.append(other)
    del seen[node.id]
    return sorted(seen.values(), key=lambda each: (-each.updated_at, -each.latest.order, each.id))


@dataclass(frozen=True, slots=True)
class _Change:
    old: Node
    gone: frozenset[str]
    """The words that set the old value apart from the new."""
    came: frozenset[str]
    subject: frozenset[str]
    when: tuple[float, int]


class Replacements:
    """Tells whether a sentence states a value that has since been replaced."""

    def __init__(self, graph: Graph, index: Index) -> None:
        self._graph = graph
        self._index = index
        self._changes: dict[str, _Change] = {}

    def held_in(self, text: str, said: Evidence) -> Node | None:
        """The replaced node whose value the text gives, without giving the new one."""
        words = set(terms(text))
        for old in self._index.replaced(sorted(words - FRAMING - EVERYDAY)[:30], _CANDIDATES):
            cites = any(evidence.event == said.event for evidence in old.evidence)
            if not cites and words.isdisjoint(_telling(f"{old.label} {old.value}")):
                continue
            if old.id not in self._changes:
                self._changes[old.id] = self._change(old)
            if _holds(self._changes[old.id], text, words, said):
                return old
        return None

    def _change(self, old: Node) -> _Change:
        new = successor(old, self._graph)
        before = _telling(old.label)
        if new is None:
            never = (float("inf"), 0)
            return _Change(old, before, frozenset(), frozenset(), never)
        after = _telling(new.label)
        rejected = _telling(" ".join(new.rejected))
        gone = frozenset(terms(old.value)) or before & rejected or before - after
        came = frozenset(terms(new.value)) or after - before - rejected
        subject = (_telling(old.subject) or before) - gone
        return _Change(old, gone - came, came - gone, subject, (new.latest.at, new.latest.order))


def _telling(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - FRAMING - EVERYDAY


def _holds(change: _Change, text: str, words: set[str], said: Evidence) -> bool:
    if (said.at, said.order) > change.when or (change.came and change.came <= words):
        return False
    if text.rstrip(".") == change.old.label:
        return True
    for evidence in change.old.evidence:
        quoted = plain(evidence.quote)
        if evidence.event == said.event and quoted and quoted in text:
            return True
    if len(change.gone & words) * 3 < len(change.gone) * 2 or not change.gone:
        return False
    same_message = any(evidence.event == said.event for evidence in change.old.evidence)
    # In the conversation that gave it, a number such as 8080 or 3.11 needs no subject.
    same_number = _TELLING_NUMBER.fullmatch(change.old.value) and any(
        evidence.session == said.session for evidence in change.old.evidence
    )
    return same_message or bool(same_number) or not change.subject or bool(change.subject & words)
