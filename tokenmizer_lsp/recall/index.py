"""What recall may ask of the search index. Words here are `prose.words.terms`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from tokenmizer_lsp.base.facts import Node, Passage
from tokenmizer_lsp.prose.questions import answering_terms
from tokenmizer_lsp.prose.words import terms

_MAX_CONTEXT_TERMS = 30


class Wanted(NamedTuple):
    """Words of which any one will do, and what it is worth to find one."""

    words: Collection[str]
    weight: float


class PassageBlock(NamedTuple):
    """A few consecutive passages of one message, the unit in which prose is indexed."""

    message: Sequence[Passage]
    """The block with what is said just before and after it in the message."""
    places: range
    """Where in `message` the block itself is."""
    prompt: Sequence[Passage]
    """For the assistant's words: how the user opened the turn."""


class Index(Protocol):
    def size(self) -> int:
        """How many blocks and nodes there are."""

    def frequency(self, word: str) -> int:
        """How many blocks and nodes hold the word."""

    def words_starting(self, prefix: str) -> dict[str, int]:
        """Each with its frequency."""

    def nodes(self, wanted: Sequence[Wanted], types: Sequence[str], limit: int) -> list[Node]:
        """The nodes that hold the greatest weight of these words, best first."""

    def replaced(self, words: Collection[str], limit: int) -> list[Node]:
        """The superseded and invalidated nodes that are stated in the most of these words."""

    def blocks(self, wanted: Sequence[Wanted], limit: int) -> list[PassageBlock]:
        """The blocks that hold the greatest weight of these words, and the replies to them."""


def shown_terms(node: Node) -> set[str]:
    """The words of what a reader is shown of a node."""
    return answering_terms(" ".join((node.label, node.rationale, *node.rejected)))


def background_terms(node: Node) -> set[str]:
    """Words that a node can be found by, though they are not shown."""
    quotes = (node.evidence[0].quote, node.latest.quote) if node.type == "decision" else ()
    return {
        *terms(" ".join((node.subject, *node.files[:2], *quotes))),
        *terms(node.context)[:_MAX_CONTEXT_TERMS],
    }
