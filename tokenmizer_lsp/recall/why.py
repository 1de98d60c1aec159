"""Answering a question from nodes and passages, or finding that there is no record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tokenmizer_lsp.model.facts import Node
from tokenmizer_lsp.model.view import Graph
from tokenmizer_lsp.recall import history
from tokenmizer_lsp.recall.evidence import on_record
from tokenmizer_lsp.recall.index import Index, shown_terms
from tokenmizer_lsp.recall.question import Question
from tokenmizer_lsp.recall.quoting import quote
from tokenmizer_lsp.recall.retrieval import (
    Match,
    matching_nodes,
    matching_passages,
    neighbouring_decisions,
)
from tokenmizer_lsp.text.words import terms

MAX_ANSWERS = 3
_MAX_HISTORY = 5
_MAX_CONSIDERED = 60
_NEAR_THE_BEST = 0.6
_REPEATED_SHARE = 0.6


def answer(question: Question, graph: Graph, index: Index) -> list[Node]:
    """The best answers, current ones first and then what they replaced. Empty for no record."""
    if not question.topics:
        return []
    matches = [*matching_nodes(question, index), *matching_passages(question, index)]
    matches.sort(key=lambda match: -match.score)
    if not on_record(question, matches, graph, index):
        return []
    matches += list(neighbouring_decisions(question, matches, graph))
    matches.sort(key=lambda match: -match.score)
    current: list[Node] = []
    retired: list[Node] = []
    for node in _distinct(matches, graph, history.Replacements(graph, index)):
        if node.status in ("superseded", "invalidated"):
            retired.append(node)
            live = history.successor(node, graph)
        else:
            live = node
        if live and all(live.id != other.id for other in current):
            current.append(live)
        if len(current) == MAX_ANSWERS or len(retired) == _MAX_HISTORY:
            break
    earlier = [old for node in current for old in history.predecessors(node, graph)]
    past = {node.id: node for node in (*earlier, *retired)}
    return [*current, *list(past.values())[:_MAX_HISTORY]]


def _distinct(
    matches: Sequence[Match], graph: Graph, replacements: history.Replacements
) -> Iterator[Node]:
    """The good matches as nodes, without those that repeat a better one."""
    told: list[set[str]] = []
    for match in matches[:_MAX_CONSIDERED]:
        if match.score < _NEAR_THE_BEST * matches[0].score:
            return
        words = set(terms(match.text))
        if any(len(words & other) > _REPEATED_SHARE * len(words) for other in told):
            continue
        found = match.found
        if node := found if isinstance(found, Node) else quote(found, graph, replacements):
            told.append(shown_terms(node))
            yield node
