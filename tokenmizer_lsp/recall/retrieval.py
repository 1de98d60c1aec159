"""Ranking the nodes and passages that might answer a question."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, MAX_RATIONALE_CHARS, REPLACED, Node, Passage
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.prose.sentences import plain
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.index import Block, Index, background_terms, shown_terms
from tokenmizer_lsp.recall.question import Question

_NODES_READ = 24
_BLOCKS_READ = 20
_MATCHES_FOLLOWED = 3
_CODE_TYPES = ("file", "api", "endpoint", "schema", "test")
_STRETCHES_KEPT = 36
_QUOTED_CHARS = MAX_LABEL_CHARS + MAX_RATIONALE_CHARS

# How much a word of the question counts, by where it is found. In the label or the opening
# sentence it counts fully.
_IN_RATIONALE = 0.9
_NEARBY = 0.6
"""In the next or the last sentences, in a node's background, or in a linked node."""
_IN_PROMPT = 0.5
_IN_MESSAGE = 0.4
_PROMPT_ASKS_IT = 0.6
"""The coverage from which a prompt is the question, so that any of its reply may answer."""

# Shares by which a match's coverage is raised or lowered.
_SUITS_THE_QUESTION = 0.3
_STANDING = {
    "decision": 0.3, "environment": 0.1, "dependency": 0.1, "project": 0.1, "concept": 0.1,
}  # fmt: skip
_MERE_RECORD = -0.3
"""Files, tasks and the like name a subject but explain nothing."""
_HAS_REASON = 0.2
_RETIRED = -0.2
_IMPORTANCE = 0.6
_PASSAGE_WEIGHT = 0.2
_IS_QUESTION = -0.3
_TOO_SHORT = -0.2

_GIVES_REASON = re.compile(
    r"\b(?:because|since|so|due to|caused?|causes|causing|reason|avoids?|avoiding|otherwise"
    r"|prevents?|ensures?|keeps?|would|the (?:problem|issue|bug)|which means|that way|why)\b|—",
    re.IGNORECASE,
)
_GIVES_AMOUNT = re.compile(r"(?<![\w.:/-])[v~#]?\d|\b(?:two|three|four|five|six|ten|twice)\b")
_GIVES_DURATION = re.compile(
    r"\d ?(?:[mµn]?s|min|[mhd])\b|\b(?:\w*second|sec|minute|hour|day|week|month|year)s?\b"
    r"|\b(?:hourly|daily|nightly|weekly|monthly|forever|until|never)\b",
    re.IGNORECASE,
)
_GIVES_NAME = re.compile(r"`|\w[_./]\w|--\w|#\d|[a-z][A-Z]")


@dataclass(frozen=True, slots=True)
class Match:
    found: Node | Sequence[Passage]
    """A node, or a matching passage with those that follow it."""
    score: float
    fits: tuple[float, ...]
    """For each topic of the question: how well it is found here or close by, up to 1."""
    text: str


def matching_nodes(
    question: Question, index: Index, types: Sequence[str] = (), limit: int = _NODES_READ
) -> list[Match]:
    found = index.nodes(question.wanted(), types, limit)
    return [node_match(question, node) for node in found]


def matching_passages(question: Question, index: Index) -> list[Match]:
    blocks = index.blocks(question.wanted(), _BLOCKS_READ)
    stretches = [stretch for block in blocks for stretch in _stretches(question, block)]
    stretches.sort(key=lambda stretch: -coverage(question, stretch[1]))
    return [_passage_match(question, *stretch) for stretch in stretches[:_STRETCHES_KEPT]]


def neighbouring_decisions(
    question: Question, best: Sequence[Match], graph: Graph
) -> Iterator[Match]:
    """The decisions linked to the best nodes, such as those about a function that was named."""
    for match in best[:_MATCHES_FOLLOWED]:
        found = match.found
        if not isinstance(found, Node) or found.type == "decision":
            continue
        if found.type in _CODE_TYPES:
            linked = (
                graph.nodes(["decision"], files=found.files[:1], limit=5) if found.files else []
            )
        else:
            ends = [
                end for edge in graph.edges(found.id)[:10] for end in (edge.source, edge.target)
            ]
            linked = [node for end in ends if end != found.id and (node := graph.node(end))]
        for node in linked:
            if node.type == "decision":
                yield node_match(question, node, match.fits)


def coverage(question: Question, fits: Sequence[float]) -> float:
    """The share of the question's weight that is found."""
    found = sum(topic.weight * fit for topic, fit in zip(question.topics, fits, strict=True))
    return found / question.weight


def node_match(question: Question, node: Node, beside: Sequence[float] = ()) -> Match:
    fits = _fits(
        question,
        (1, question.found_in(_words(node.label))),
        (_IN_RATIONALE, question.found_in(shown_terms(node))),
        (_NEARBY, dict(enumerate(beside))),
        (_NEARBY, question.found_in(background_terms(node))),
    )
    text = f"{node.label} {node.rationale}"
    reasoned = node.type == "decision" and bool(node.rationale)
    bonus = (
        _STANDING.get(node.type, _MERE_RECORD)
        + _IMPORTANCE * (node.importance - 0.7) * (node.type == "decision")
        + _HAS_REASON * reasoned
        + _RETIRED * (node.status in REPLACED)
        + _SUITS_THE_QUESTION * ((reasoned and question.kind == "reason") or suits(question, text))
    )
    return Match(node, coverage(question, fits) * (1 + bonus), fits, text)


def _fits(question: Question, *sources: tuple[float, dict[int, float]]) -> tuple[float, ...]:
    """Each topic's best fit among several sources, each of which counts for a share."""
    fits = [0.0] * len(question.topics)
    for share, found in sources:
        for number, fit in found.items():
            if share * fit > fits[number]:
                fits[number] = share * fit
    return tuple(fits)


def _stretches(
    question: Question, block: Block
) -> Iterator[tuple[Sequence[Passage], tuple[float, ...]]]:
    """Each passage that could open an answer, with as many more as an answer has room for."""
    message = block.message
    held = [question.found_in(_words(passage.text)) for passage in message]
    anywhere = dict(enumerate(_fits(question, *((1, each) for each in held))))
    prompted = question.found_in({word for each in block.prompt for word in _words(each.text)})
    replies = coverage(question, _fits(question, (1, prompted))) >= _PROMPT_ASKS_IT
    for place in block.places:
        if not (replies or held[place]):
            continue
        stop, length = place + 1, len(message[place].text)
        while stop < len(message) and length < _QUOTED_CHARS - 60:
            length += len(message[stop].text) + 1
            stop += 1
        fits = _fits(
            question,
            (1, held[place]),
            *[(_NEARBY, each) for each in held[max(place - 2, 0) : stop]],
            (_IN_MESSAGE, anywhere),
            (_IN_PROMPT, prompted),
        )
        yield message[place:stop], fits


@lru_cache(maxsize=2000)
def _words(text: str) -> frozenset[str]:
    return frozenset(terms(plain(text) if "](" in text else text))


def _passage_match(question: Question, quoted: Sequence[Passage], fits: tuple[float, ...]) -> Match:
    text = " ".join(plain(each.text) for each in quoted)[:_QUOTED_CHARS]
    bonus = (
        _SUITS_THE_QUESTION * suits(question, text)
        + _PASSAGE_WEIGHT * max(each.weight for each in quoted[:2])
        + _IS_QUESTION * quoted[0].text.endswith("?")
        + _TOO_SHORT * (len(text) < 100)
    )
    return Match(quoted, coverage(question, fits) * (1 + bonus), fits, text)


def suits(question: Question, text: str) -> bool:
    """Whether the text holds the kind of thing that the question asks for."""
    wanted = {
        "reason": _GIVES_REASON,
        "amount": _GIVES_AMOUNT,
        "duration": _GIVES_DURATION,
        "name": _GIVES_NAME,
    }
    return question.kind in wanted and wanted[question.kind].search(text) is not None
