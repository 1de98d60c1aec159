"""Whether two questions with close embeddings may share an answer.

Embeddings put a sentence beside its own negation, "port 80" beside "port 8080" and "increase"
beside "decrease", so closeness alone proves little. The words must agree too.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations
from operator import mul

from tokenmizer_lsp.prose.words import STOP_WORDS, stem

THRESHOLD = 0.90
"""The least cosine. `python -m tests.benchmarks.cache` shows what other values do."""

_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|nobody|neither|nor|without|cannot|except|unless|avoid\w*"
    r"|(?:do|does|did|is|are|was|ca|wo|should)nt)\b|n['’]t\b"
)
_LITERAL = re.compile(r"`[^`]+`|\"[^\"]+\"|[^\s,;?`\"()]+")
_CODE_LIKE = re.compile(r"[\d_/\\=<>+*#@$%&|^~!{}\[\]]|\w[.:]+\w|^[-.]|[a-z][A-Z]|^[`\"]")
_WORD = re.compile(r"[^\W_]+")
_POLITE = re.compile(
    r"^(?:please |(?:can|could|would) you (?:please )?|i (?:want|need) to know )*"
    r"(?:(?:tell|show) me |explain )?"
)
_REWORDINGS = (
    (re.compile(r"n['’]t\b"), " not"),
    (re.compile(r"\bwhat(?: is|['’]s) (?:the|a) way\b"), "how"),
    (re.compile(r"\bwhat(?: is|['’]s| was) the reason(?: for| that)?\b"), "why"),
)
_SYNONYMS = {
    stem(word): stem(words[0])
    for words in map(
        str.split,
        (
            "choose chose chosen pick", "delete remove", "create make made", "start launch",
            "switch move", "fix repair solve", "big large", "several multiple", "fast quick",
            "show display", "change modify", "folder directory", "if whether", "to into",
            "what which", "can could", "did was were", "is are do does", "will would", "we i",
            "our my",
        ),
    )
    for word in words
}  # fmt: skip
_SMALL = frozenset(_SYNONYMS.get(stem(word), stem(word)) for word in STOP_WORDS)
# Small words that change a question by being there at all, and groups that exclude one another.
_POINTED = frozenset(
    map(
        stem,
        """who when where why before after all any only more most over under up down out off again
        once other both too by or from than""".split(),  # noqa: SIM905
    )
)
_MOODS = ("is", "did", "will", "can", "should", "must", "may", "might")
_PLACING = frozenset(("of", "in", "on", "at", "for", "with", "as", "about", "through"))
_LINKS = _PLACING | {"to", "from", "than", "over", "by"}
_EXCLUSIVE = (_PLACING, {"how", "what"}, {"we", "you", "they"}, {"our", "your", "their"})


def cosine(one: Sequence[float], other: Sequence[float]) -> float:
    """Of unit vectors."""
    return float(sum(map(mul, one, other)))


def difference(one: str, other: str) -> str:
    """What tells the two apart, or nothing if they may be paraphrases."""
    if len(_NEGATION.findall(one.lower())) != len(_NEGATION.findall(other.lower())):
        return "a negation"
    if _literals(one) != _literals(other):
        return "a number or an identifier"
    words, other_words = _words(one), _words(other)
    own, theirs = set(words) - set(other_words), set(other_words) - set(words)
    if (own | theirs) - _SMALL or _names(one) & own or _names(other) & theirs:
        return "a word that only one has"
    if (
        (own | theirs) & _POINTED
        or any(group & own and group & theirs for group in _EXCLUSIVE)
        or len({_mood(words), _mood(other_words)} - {""}) > 1
    ):
        return "a small word that matters"
    return "the order of its parts" if _exchanges(words, other_words) else ""


def _literals(text: str) -> list[str]:
    tokens = (token.rstrip(".!:") for token in _LITERAL.findall(text))
    return [token.strip('`"') for token in tokens if _CODE_LIKE.search(token)]


def _names(text: str) -> set[str]:
    """The capitalised words that do not open a sentence, such as the A of `plan A`."""
    return {name.lower() for name in re.findall(r"(?<=[\w,] )(?!I\b)[A-Z][A-Za-z]*", text)}


def _words(text: str) -> list[str]:
    text = _POLITE.sub("", text.strip().lower())
    for pattern, plain in _REWORDINGS:
        text = pattern.sub(plain, text)
    return [_SYNONYMS.get(word, word) for word in map(stem, _WORD.findall(text))]


def _mood(words: list[str]) -> str:
    """`Can we`, `should we` and `did we` are three questions, but `how can I` is `how do I`."""
    mood = next((word for word in words if word in _MOODS), "")
    return "is" if mood == "can" and words[0] == "how" else mood


def _exchanges(one: list[str], other: list[str]) -> bool:
    """Whether two words have changed roles, as in `A calls B` and `B calls A`.

    Neighbours may swap when the grammar changes too: `we dropped Redis`, `Redis was dropped`.
    """
    parts, other_parts = ([w for w in ws if w in _LINKS or w not in _SMALL] for ws in (one, other))
    content = [word for word in dict.fromkeys(parts) if word not in _SMALL]
    if sorted(one) == sorted(other) and parts != other_parts:
        return True
    return any(
        parts.index(second) - parts.index(first) > 1
        and other_parts.index(first) - other_parts.index(second) > 1
        for first, second in combinations(content, 2)
    )
