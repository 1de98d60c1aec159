"""Answering a question from nodes and passages, or finding that there is no record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tokenmizer_lsp.base.facts import REPLACED, STALE_AFTER_S, Node
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.prose.sentences import plain
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall import history
from tokenmizer_lsp.recall.abstention import on_record
from tokenmizer_lsp.recall.index import Index, shown_terms
from tokenmizer_lsp.recall.question import Question
from tokenmizer_lsp.recall.quoting import quote
from tokenmizer_lsp.recall.retrieval import Match, decisions_of_code, ranked

MAX_ANSWERS = 3
_MAX_HISTORY = 5
_MAX_CONSIDERED = 60
_MATCHES_DATED = 12
_RECENCY = 0.08
_NEAR_THE_BEST = 0.5
_REPEATED_SHARE = 0.6


def answer(question: Question, graph: Graph, index: Index) -> list[Node]:
    """The best answers, current ones first and then what they replaced. Empty for no record."""
    if not question.topics:
        return []
    matches = ranked(question, index)
    if not on_record(question, matches, index.size()):
        return []
    matches += decisions_of_code(question, matches, graph)
    matches = _newer_first(sorted(matches, key=lambda match: -match.score), graph)
    current: dict[str, Node] = {}
    retired: list[Node] = []
    for node in _distinct(matches, graph, history.Replacements(graph, index)):
        if node.status in REPLACED:
            live = history.successor(node, graph)
            # A passage may match by one thing and be out of date in another.
            if node.type == "passage" and current and not (live and live.id in current):
                continue
            retired.append(node)
        else:
            live = node
        if live:
            current.setdefault(live.id, live)
        # One side of a disagreement is no answer without the other.
        for rival in filter(None, map(graph.node, live.conflicts_with[:2] if live else ())):
            current.setdefault(rival.id, rival)
        if len(current) >= MAX_ANSWERS or len(retired) == _MAX_HISTORY:
            break
    earlier = [old for node in current.values() for old in history.predecessors(node, graph)]
    past = {node.id: node for node in (*earlier, *retired) if node.type != "goal"}
    return [*_once(list(current.values())), *_once(list(past.values()))[:_MAX_HISTORY]]


def _once(nodes: Sequence[Node]) -> list[Node]:
    """A sentence that gives a value may be a plain fact, a decision and a passage. One is shown."""
    valued = [node for node in nodes if node.value]
    quotes = {plain(evidence.quote) for node in valued for evidence in node.evidence}
    fullest = sorted(valued, key=lambda node: (bool(node.rationale), node.type != "decision"))
    chosen = {(node.subject, node.value): node for node in fullest}
    kept = [
        chosen.get((node.subject, node.value), node)
        for node in nodes
        if node.type != "passage" or node.rationale or node.label not in quotes
    ]
    return list({node.id: node for node in kept}.values())


def _newer_first(matches: Sequence[Match], graph: Graph) -> list[Match]:
    """Among matches that are about as good, what was said later is more likely to hold."""

    def said_at(match: Match) -> float:
        if isinstance(match.found, Node):
            return match.found.updated_at
        event = graph.event(match.found[0].event)
        return event.at if event else 0

    dated = [(said_at(match), match) for match in matches[:_MATCHES_DATED]]
    newest = max(at for at, _ in dated)

    def rank(at: float, match: Match) -> tuple[float, float, bool, str]:
        recency = 0.5 ** ((newest - at) / STALE_AFTER_S)
        return (
            -match.score * (1 + _RECENCY * recency),
            -at,
            not isinstance(match.found, Node),
            match.text,
        )

    dated.sort(key=lambda pair: rank(*pair))
    return [*(match for _, match in dated), *matches[_MATCHES_DATED:]]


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
        if not isinstance(found, Node):
            node = quote(found, graph, replacements)
        elif found.type in ("goal", "task") and replacements.held_in(found.label, found.latest):
            # It has no status by which to say that its words are out of date.
            node = None
        else:
            node = found
        if node:
            told.append(shown_terms(node))
            yield node
