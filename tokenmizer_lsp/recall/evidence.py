"""Whether the memory has a record of what a question asks, or only of things near it."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.model.facts import Node
from tokenmizer_lsp.model.view import Graph
from tokenmizer_lsp.recall.index import Index
from tokenmizer_lsp.recall.question import Question
from tokenmizer_lsp.recall.retrieval import Match, coverage, suits

E = dict(enough=0.45, unsaid=0.5, kind=0.15)
_MATCHES_TRIED = 8


def on_record(question: Question, matches: Sequence[Match], graph: Graph, index: Index) -> bool:
    """One place must cover much of the question, in a conversation that touches on the rest.

    Any word turns up somewhere in a large memory. Asking what the match's own session said keeps
    the test the same for three sentences and for a thousand sessions.
    """
    for match in matches[:_MATCHES_TRIED]:
        support = coverage(question, match.fits)
        if question.kind in ("amount", "duration") and not suits(question, match.text):
            support -= E["kind"]
        if support < E["enough"]:
            continue
        session = _session(match, graph)
        unsaid = [
            topic
            for topic, fit in zip(question.topics, match.fits, strict=True)
            if not fit and not index.said_in(session, topic.forms)
        ]
        support -= E["unsaid"] * sum(topic.weight for topic in unsaid) / question.weight
        if support >= E["enough"] and not any(topic.name for topic in unsaid):
            return True
    return False


def _session(match: Match, graph: Graph) -> str:
    if isinstance(match.found, Node):
        return match.found.latest.session
    event = graph.event(match.found[0].event)
    return event.session if event else ""
