"""Finding nodes by their words, without the judgement of whether they answer a question."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.recall.index import Index
from tokenmizer_lsp.recall.question import read_question
from tokenmizer_lsp.recall.retrieval import coverage, matching_nodes

_LEAST_COVERAGE = 0.3


def find_nodes(query: str, index: Index, types: Sequence[str], most: int) -> list[Node]:
    """Current nodes first, and the best match first among them."""
    question = read_question(query, index)
    matches = matching_nodes(question, index, types, most)
    found = [
        (match.found, match.score)
        for match in matches
        if isinstance(match.found, Node) and coverage(question, match.fits) >= _LEAST_COVERAGE
    ]
    found.sort(key=lambda pair: (not pair[0].current, -pair[1], -pair[0].updated_at, pair[0].id))
    return [node for node, _ in found]
