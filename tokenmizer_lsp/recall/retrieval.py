"""Ranking the nodes and passages that might answer a question."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenmizer_lsp.extract.sentences import plain
from tokenmizer_lsp.model.facts import MAX_LABEL_CHARS, MAX_RATIONALE_CHARS, Node, Passage
from tokenmizer_lsp.recall.index import Block, Index, background_terms, shown_terms
from tokenmizer_lsp.recall.question import Question
from tokenmizer_lsp.text.words import terms

_NODES_READ = 30
_BLOCKS_READ = 24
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
    found = index.nodes(question.search_weights(), types, limit)
    return [node_match(question, node) for node in found]


def matching_passages(question: Question, index: Index) -> list[Match]:
    blocks = index.blocks(question.search_weights(), _BLOCKS_READ)
    return [match for block in blocks for match in _passage_matches(question, block)]


def coverage(question: Question, fits: Sequence[float]) -> float:
    """The share of the question's weight that is found."""
    found = sum(topic.weight * fit for topic, fit in zip(question.topics, fits, strict=True))
    return found / question.weight


def node_match(question: Question, node: Node) -> Match:
    shown, background = shown_terms(node), background_terms(node)
    fits = tuple(
        max(topic.match(shown), P["back"] * topic.match(background)) for topic in question.topics
    )
    text = f"{node.label} {node.rationale}"
    if node.type == "decision":
        standing = P["decision"] + P["reasoned"] * bool(node.rationale)
    else:
        standing = P["fact"] if node.type in _ANSWERING_TYPES else P["other"]
    reasoned = question.kind == "reason" and bool(node.rationale)
    bonus = standing + P["kind"] * (reasoned or suits(question, text))
    return Match(node, coverage(question, fits) * (1 + 2 * bonus), fits, text)


def _passage_matches(question: Question, block: Block) -> Iterator[Match]:
    message = block.message
    words = [set(terms(plain(passage.text))) for passage in message]
    held = [[topic.match(each) for topic in question.topics] for each in words]
    anywhere = [max(column) for column in zip(*held, strict=True)]
    asked = set(terms(" ".join(passage.text for passage in block.prompt)))
    prompted = [topic.match(asked) for topic in question.topics]
    replies = coverage(question, prompted) >= P["reply"]
    for place in block.places:
        if not (replies or any(held[place])):
            continue
        passage, stop, length = message[place], place + 1, len(message[place].text)
        while stop < len(message) and length < _QUOTED_CHARS - 60:
            length += len(message[stop].text) + 1
            stop += 1
        quoted = message[place:stop]
        fits = tuple(
            max(
                held[place][number],
                *(P["follow"] * each[number] for each in held[place + 1 : stop]),
                *(P["before"] * each[number] for each in held[max(place - 2, 0) : place]),
                P["around"] * anywhere[number],
                P["prompt"] * prompted[number],
            )
            for number in range(len(anywhere))
        )
        text = " ".join(each.text for each in quoted)[:_QUOTED_CHARS]
        bonus = (
            P["kind"] * suits(question, text)
            + P["prior"] * max(each.weight for each in quoted[:2])
            - P["ask"] * passage.text.endswith("?")
            - P["short"] * (len(text) < 100)
            + P["user"] * (passage.speaker == "user")
        )
        yield Match(quoted, coverage(question, fits) * (1 + 2 * bonus), fits, text)


def suits(question: Question, text: str) -> bool:
    """Whether the text holds the kind of thing that the question asks for."""
    wanted = {
        "reason": GIVES_REASON,
        "amount": _GIVES_AMOUNT,
        "duration": _GIVES_DURATION,
        "name": _GIVES_NAME,
    }
    return question.kind in wanted and wanted[question.kind].search(text) is not None
