"""Finding nodes by their words, without the judgement of whether they answer a question."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.recall.index import Index
from tokenmizer_lsp.recall.question import read_question
from tokenmizer_lsp.recall.retrieval import node_match

_LEAST_COVERAGE = 0.3


def find_nodes(query: str, index: Index, types: Sequence[str], most: int) -> list[Node]:
    """Current nodes first, and the best match first among them."""
    question = read_question(query, index)
    found = [
        (node, match.score)
        for node in index.nodes(question.wanted(), types, most)
        if (match := node_match(question, node)).coverage >= _LEAST_COVERAGE
    ]
    found.sort(key=lambda pair: (not pair[0].current, -pair[1], -pair[0].updated_at, pair[0].id))
    return [node for node, _ in found]
