"""Ranking the nodes and passages that might answer a question."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tokenmizer_lsp.extract.sentences import plain
from tokenmizer_lsp.model.facts import MAX_LABEL_CHARS, MAX_RATIONALE_CHARS, Node, Passage
from tokenmizer_lsp.recall.index import Block, Index, background_terms, shown_terms
from tokenmizer_lsp.recall.question import Question
from tokenmizer_lsp.text.words import terms

_NODES_READ = 30
_BLOCKS_READ = 24
_STRETCHES_KEPT = 50
_QUOTED_CHARS = MAX_LABEL_CHARS + MAX_RATIONALE_CHARS

P = dict(
    follow=0.7,
    prompt=0.5,
    reply=0.6,
    before=0.5,
    around=0.3,
    back=0.5,
    kind=0.15,
    prior=0.15,
    decision=0.15,
    reasoned=0.1,
    other=-0.1,
    ask=0.15,
    fact=0.05,
    short=0.1,
    user=0.0,
)

GIVES_REASON = re.compile(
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
_ANSWERING_TYPES = ("decision", "environment", "dependency", "project", "concept")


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


def coverage(question: Question, fits: Sequence[float]) -> float:
    """The share of the question's weight that is found."""
    found = sum(topic.weight * fit for topic, fit in zip(question.topics, fits, strict=True))
    return found / question.weight


def node_match(question: Question, node: Node) -> Match:
    fits = _fits(
        question,
        (1, question.found_in(shown_terms(node))),
        (P["back"], question.found_in(background_terms(node))),
    )
    text = f"{node.label} {node.rationale}"
    if node.type == "decision":
        standing = P["decision"] + P["reasoned"] * bool(node.rationale)
    else:
        standing = P["fact"] if node.type in _ANSWERING_TYPES else P["other"]
    reasoned = question.kind == "reason" and bool(node.rationale)
    bonus = standing + P["kind"] * (reasoned or suits(question, text))
    return Match(node, coverage(question, fits) * (1 + 2 * bonus), fits, text)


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
    replies = coverage(question, _fits(question, (1, prompted))) >= P["reply"]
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
            *[(P["follow"], each) for each in held[place + 1 : stop]],
            *[(P["before"], each) for each in held[max(place - 2, 0) : place]],
            (P["around"], anywhere),
            (P["prompt"], prompted),
        )
        yield message[place:stop], fits


@lru_cache(maxsize=2000)
def _words(text: str) -> frozenset[str]:
    return frozenset(terms(plain(text) if "](" in text else text))


def _passage_match(question: Question, quoted: Sequence[Passage], fits: tuple[float, ...]) -> Match:
    text = " ".join(plain(each.text) for each in quoted)[:_QUOTED_CHARS]
    bonus = (
        P["kind"] * suits(question, text)
        + P["prior"] * max(each.weight for each in quoted[:2])
        - P["ask"] * quoted[0].text.endswith("?")
        - P["short"] * (len(text) < 100)
        + P["user"] * (quoted[0].speaker == "user")
    )
    return Match(quoted, coverage(question, fits) * (1 + 2 * bonus), fits, text)


def suits(question: Question, text: str) -> bool:
    """Whether the text holds the kind of thing that the question asks for."""
    wanted = {
        "reason": GIVES_REASON,
        "amount": _GIVES_AMOUNT,
        "duration": _GIVES_DURATION,
        "name": _GIVES_NAME,
    }
    return question.kind in wanted and wanted[question.kind].search(text) is not None
