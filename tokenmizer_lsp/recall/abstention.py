"""Whether the memory has a record of what a question asks, or only of things near it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.recall.index import Index
from tokenmizer_lsp.recall.question import Question
from tokenmizer_lsp.recall.retrieval import Match, coverage, suits

_ENOUGH = 0.42
"""The support needed in a memory of about one session."""
_SESSION_ROWS = 150
_MORE_PER_TENFOLD = 0.06
"""A larger memory has more places that fit a question by chance."""
_MOST_NEEDED = 0.54
_UNSAID_COST = 0.5
_NO_FIGURE_COST = 0.15
_MATCHES_TRIED = 8


def on_record(question: Question, matches: Sequence[Match], graph: Graph, index: Index) -> bool:
    """One place must cover much of the question, in a conversation that touches on the rest.

    Any word turns up somewhere in a large memory. Asking what the match's own session said keeps
    the test meaningful for three sentences and for a thousand sessions.
    """
    if names := question.identifiers:
        # The words of `retry_count`, found apart, are no record of it.
        said = " ".join(_letters(match.text) for match in matches)
        if not any(_letters(name) in said for name in names):
            return False
    growth = math.log10(max(index.size() / _SESSION_ROWS, 1))
    needed = min(_ENOUGH + _MORE_PER_TENFOLD * growth, _MOST_NEEDED)
    for match in matches[:_MATCHES_TRIED]:
        support = coverage(question, match.fits)
        if question.kind in ("amount", "duration") and not suits(question, match.text):
            support -= _NO_FIGURE_COST
        if support < needed:
            continue
        session = _session(match, graph)
        unsaid = [
            topic
            for topic, fit in zip(question.topics, match.fits, strict=True)
            if not fit and not index.said_in(session, topic.forms)
        ]
        support -= _UNSAID_COST * sum(topic.weight for topic in unsaid) / question.weight
        if support >= needed and not any(topic.name for topic in unsaid):
            return True
    return False


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _session(match: Match, graph: Graph) -> str:
    if isinstance(match.found, Node):
        return match.found.latest.session
    event = graph.event(match.found[0].event)
    return event.session if event else ""
