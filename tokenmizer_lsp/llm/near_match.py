"""Whether two questions with close embeddings may share an answer.

Embeddings put a sentence beside its own negation, and "port 80" beside "port 8080", so closeness
alone proves little.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from operator import mul

from tokenmizer_lsp.text.words import stem, terms

THRESHOLD = 0.90
"""The least cosine. `python -m tokenmizer_lsp.benchmark.cache` shows what other values do."""

_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|neither|nor|without|cannot|except|unless|avoid\w*"
    r"|(?:do|does|did|is|are|was|ca|wo|should)nt)\b|n['’]t\b"
)
_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve twenty hundred thousand "
    "million once twice half first second third last"
)
# Small words that the embedding, and `terms`, take little notice of.
_POINTED = "who when where why before after all any only more most over under up down in out on off"
_COUNTED = frozenset(_NUMBERS.split())
_ASKED = frozenset(("who", "when", "where", "why"))
_OPPOSED = (
    ("before", "after"), ("all", "any"), ("to", "from"), ("over", "under"), ("up", "down"),
    ("on", "off"), ("and", "or"), ("was", "is"), ("will", "did"), ("must", "may"), ("my", "your"),
)  # fmt: skip
_LITERAL = re.compile(r"`[^`]+`|\"[^\"]+\"|[^\s,;?`\"()]+")
_CODE_LIKE = re.compile(r"[\d_/\\=<>+*#@$%&|^~!{}\[\]]|\w[.:]+\w|^[-.]|[a-z][A-Z]|^[`\"]")
_WORD = re.compile(r"[a-z]+")
_FRAMING = frozenset(
    map(stem, "tell explain show describe give know want need help way thank exactly".split())  # noqa: SIM905
)


def cosine(one: Sequence[float], other: Sequence[float]) -> float:
    """Of unit vectors."""
    return float(sum(map(mul, one, other)))


def difference(one: str, other: str) -> str:
    """What tells the two apart, or nothing if they may be paraphrases."""
    low, other_low = one.lower(), other.lower()
    if len(_NEGATION.findall(low)) != len(_NEGATION.findall(other_low)):
        return "a negation"
    if _literals(one) != _literals(other):
        return "a number or an identifier"
    words, other_words = set(_WORD.findall(low)), set(_WORD.findall(other_low))
    own, theirs = words - other_words, other_words - words
    if _names(one) & own or _names(other) & theirs:
        return "a name"
    if (own | theirs) & _ASKED or any(
        (a in own and b in theirs) or (b in own and a in theirs) for a, b in _OPPOSED
    ):
        return "a small word that matters"
    said, other_said = _content(one), _content(other)
    if set(said) != set(other_said):
        return "a word that only one has"
    return "the order of its parts" if _exchanges(said, other_said) else ""


def _literals(text: str) -> list[str]:
    tokens = (token.rstrip(".!:") for token in _LITERAL.findall(text))
    return [
        token.strip('`"')
        for token in tokens
        if _CODE_LIKE.search(token) or token.lower() in _COUNTED
    ]


def _names(text: str) -> set[str]:
    """The capitalised words that do not open a sentence."""
    return {name.lower() for name in re.findall(r"(?<=[\w,] )(?!I\b)[A-Z][A-Za-z]*", text)}


def _content(text: str) -> list[str]:
    return [term for term in dict.fromkeys(terms(text.lower())) if term not in _FRAMING]


def _exchanges(one: list[str], other: list[str]) -> bool:
    return one != other
