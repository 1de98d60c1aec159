"""Ranking the nodes and passages that might answer a question.

A match's score is the share of the question that it covers, times its worth: 1, plus the chance
that it states a decision, plus the chance that it gives a reason, plus the chance that it gives
the kind of answer that was asked for.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, MAX_RATIONALE_CHARS, Node, Passage
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.prose.questions import FIGURES, answering_terms
from tokenmizer_lsp.prose.sentences import plain
from tokenmizer_lsp.recall.index import Index, PassageBlock, background_terms, shown_terms
from tokenmizer_lsp.recall.question import Question

_NODES_READ = 24
_BLOCKS_READ = 20
_MATCHES_FOLLOWED = 3
_CODE_TYPES = ("file", "api", "endpoint", "schema", "test")
_VALUE_TYPES = ("environment", "dependency", "project", "concept")
_QUOTED_CHARS = MAX_LABEL_CHARS + MAX_RATIONALE_CHARS - 60
"""Once a quotation is this long, no further sentence is added."""

# How much a word of the question counts when it is not in the opening sentence or the node itself.
_NEARBY = 0.6
"""In the rest of the quotation, in the prompt, in a node's background, or in a linked node."""
_IN_MESSAGE = 0.3

_NO_ANSWER = 0.5
"""The worth of what only names a subject: a file, a task, or a question."""
_NODE_REASON = 0.5
"""The chance, taken as even, that the reason given with a node is the one asked for."""


@dataclass(frozen=True, slots=True)
class Match:
    found: Node | Sequence[Passage]
    """A node, or a matching passage with those that follow it."""
    text: str
    fits: dict[int, float]
    """By a topic's number: how well it is found here or close by, up to 1."""
    coverage: float
    score: float


def ranked(question: Question, index: Index) -> list[Match]:
    """Best first. A decision is never behind its own sentence, nor is the very value asked for."""
    blocks = index.blocks(question.wanted(), _BLOCKS_READ)
    passages = [match for block in blocks for match in _passage_matches(question, block)]
    scores = {
        (match.found[0].event, match.found[0].text): match.score
        for match in passages
        if not isinstance(match.found, Node)
    }
    nodes = []
    for node in index.nodes(question.wanted(), (), _NODES_READ):
        match = node_match(question, node)
        if node.type == "decision" or (node.value and match.coverage == 1):
            said = (scores.get((each.event, plain(each.quote)), 0) for each in node.evidence)
            match = replace(match, score=max(match.score, *said))
        nodes.append(match)
    return sorted([*nodes, *passages], key=lambda match: -match.score)


def decisions_of_code(question: Question, matches: Sequence[Match], graph: Graph) -> list[Match]:
    """The decisions about the file of a function, route or test that the question names."""
    return [
        node_match(question, node, match.fits)
        for match in matches[:_MATCHES_FOLLOWED]
        if isinstance(code := match.found, Node) and code.type in _CODE_TYPES and code.files
        for node in graph.nodes(["decision"], files=code.files[:1], limit=5)
    ]


def node_match(question: Question, node: Node, linked: dict[int, float] | None = None) -> Match:
    fits = _best(
        (1, question.found_in(shown_terms(node))),
        (_NEARBY, question.found_in(background_terms(node))),
        (_NEARBY, linked or {}),
    )
    text = f"{node.label} {node.rationale}"
    if node.type == "decision" or node.type in _VALUE_TYPES:
        decision = 1 if node.grade == "confirmed" else node.confidence
        worth = _worth(question, text, decision, _NODE_REASON * bool(node.rationale))
    else:
        worth = _NO_ANSWER
    coverage = question.coverage(fits)
    return Match(node, text, fits, coverage, coverage * worth)


def _passage_matches(question: Question, block: PassageBlock) -> Iterator[Match]:
    """Each passage that could open an answer, with as many more as an answer has room for."""
    message = block.message
    held = [question.found_in(_words(passage.text)) for passage in message]
    prompted = _best(*((1, question.found_in(_words(each.text))) for each in block.prompt))
    around = _best((_NEARBY, prompted), *((_IN_MESSAGE, each) for each in held))
    is_reply = question.coverage(prompted) > 0.5
    for place in block.places:
        if not (held[place] or is_reply):
            continue
        stop, text = place + 1, message[place].text
        while stop < len(message) and len(text) < _QUOTED_CHARS:
            text += " " + message[stop].text
            stop += 1
        first, quoted = message[place], message[place:stop]
        fits = _best((1, held[place]), (1, around), *((_NEARBY, e) for e in held[place + 1 : stop]))
        worth = _worth(question, first.text, first.weight, max(each.reason for each in quoted))
        coverage = question.coverage(fits)
        # A question answers nothing, unless it is itself what is sought, word for word.
        is_question = first.text.endswith(("?", "？")) and first.text[:-1] != question.text
        yield Match(quoted, text, fits, coverage, coverage * (_NO_ANSWER if is_question else worth))


def _worth(question: Question, text: str, decision: float, reason: float) -> float:
    if figure := FIGURES.get(question.kind):
        return 2 + decision + reason if figure.search(text) else _NO_ANSWER
    return 1 + decision + reason * (2 if question.kind == "reason" else 1)


def _best(*sources: tuple[float, dict[int, float]]) -> dict[int, float]:
    """Each topic's best fit among several sources, each of which counts for a share."""
    fits: dict[int, float] = {}
    for share, found in sources:
        for number, fit in found.items():
            if share * fit > fits.get(number, 0):
                fits[number] = share * fit
    return fits


@lru_cache(maxsize=2000)
def _words(text: str) -> frozenset[str]:
    return frozenset(answering_terms(text))
