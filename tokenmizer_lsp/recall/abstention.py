"""Whether the memory has a record of what a question asks, or only of things near it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tokenmizer_lsp.prose.questions import FIGURES
from tokenmizer_lsp.recall.question import Question, rarity
from tokenmizer_lsp.recall.retrieval import Match

_NEARLY_ALL = 0.75
_ENOUGH = 1.15
"""The support needed in a memory of about one session."""
_SESSION_ROWS = 150
_MORE_PER_TENFOLD = 0.2
"""A larger memory has more places that fit a question by chance."""
_MATCHES_TRIED = 8


def on_record(question: Question, matches: Sequence[Match], size: int) -> bool:
    """One place must cover nearly all of the question, or more of it than chance would.

    Its support is its score times the weight of the words found, counted in the rarest of words.
    So half of a long question may do, where half of a short one does not.
    """
    if names := question.identifiers:
        # The words of `retry_count`, found apart, are no record of it.
        said = " ".join(_letters(match.text) for match in matches)
        if not any(_letters(name) in said for name in names):
            return False
    needed = _ENOUGH + _MORE_PER_TENFOLD * math.log10(max(size / _SESSION_ROWS, 1))
    asked = sum(topic.weight for topic in question.topics) / rarity(0, size)
    return any(
        match.coverage >= _NEARLY_ALL or match.score * match.coverage * asked >= needed
        for match in matches[:_MATCHES_TRIED]
        if _has_essentials(question, match)
    )


def _has_essentials(question: Question, match: Match) -> bool:
    """Every name in the question, and a figure if it asks for one."""
    figure = FIGURES.get(question.kind)
    names = {number for number, topic in enumerate(question.topics) if topic.name}
    return names <= match.fits.keys() and (not figure or bool(figure.search(match.text)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))
