"""A question, as the words of the memory that it asks about and how much each one tells."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import takewhile

from tokenmizer_lsp.prose import questions
from tokenmizer_lsp.prose.words import UNSPACED, terms
from tokenmizer_lsp.recall.index import Index, Wanted

_MAX_TOPICS = 24
_MAX_WORDS = 200
_PLAIN_SHARE = 0.5
_INEXACT_FIT = 0.8
"""For a word with the same root, or the one that a mistyped word was meant to be."""
_UNSEEN_ROWS = 20
"""Added to the memory's size: in a memory of three sentences, no word is known to be common."""

_STARTS = ((0, 1, 2), (1, 0, 2), (0, 2, 1), (0, 1, 3), (0, 2, 3))
_IDENTIFIER = re.compile(r"\b[^\W_]+_\w*[^\W_]|\b[a-z]+[A-Z][a-z]\w*", re.ASCII)
_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True, slots=True)
class QuestionWord:
    """One word of a question, or one pair of characters of an unspaced script."""

    word: str
    """As it was written."""
    forms: dict[str, float]
    """The words in the memory that stand for it, and how well, up to 1. Empty if there is none."""
    weight: float
    name: bool
    """It is written as a name, so an answer cannot do without it."""
    plain: bool
    """An answer is free to put it another way, so it counts for less."""


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    topics: tuple[QuestionWord, ...]
    kind: questions.QuestionKind
    forms: dict[str, list[tuple[int, float]]]
    """For each word that stands for a topic: the topic's number and the fit."""

    @property
    def about_the_past(self) -> bool:
        """It asks whether something was tried, so the answer is a dated story."""
        return bool(questions.ASKS_HISTORY.search(self.text))

    @property
    def identifiers(self) -> list[str]:
        return _IDENTIFIER.findall(self.text)

    @property
    def unknown_words(self) -> list[str]:
        """The telling words that nothing in the memory has."""
        return list(dict.fromkeys(t.word for t in self.topics if not (t.forms or t.plain)))

    def wanted(self) -> list[Wanted]:
        return [Wanted(topic.forms, topic.weight) for topic in self.topics if topic.forms]

    def found_in(self, words: Set[str]) -> dict[int, float]:
        """How well these words hold each topic, by its number. Topics not held are left out."""
        fits: dict[int, float] = {}
        for form in words & self.forms.keys():
            for number, fit in self.forms[form]:
                fits[number] = max(fit, fits.get(number, 0))
        return fits

    def coverage(self, fits: dict[int, float]) -> float:
        """The share of the question's weight that is found."""
        found = sum(self.topics[number].weight * fit for number, fit in fits.items())
        return found / sum(topic.weight for topic in self.topics)


def read_question(text: str, index: Index) -> Question:
    spellings: dict[str, tuple[str, bool]] = {}
    for term, word, name in _terms(text, index):
        spellings.setdefault(term, (word, name))
    asked = [term for term in spellings if term not in questions.FRAMING] or list(spellings)
    topics = tuple(_topic(term, *spellings[term], index) for term in asked[:_MAX_TOPICS])
    forms: dict[str, list[tuple[int, float]]] = {}
    for number, topic in enumerate(topics):
        for form, fit in topic.forms.items():
            forms.setdefault(form, []).append((number, fit))
    return Question(text, topics, questions.kind_of(text), forms)


def rarity(rows: float, size: int) -> float:
    """The weight of a word that this many of a memory's rows hold."""
    return math.log(1 + (size + _UNSEEN_ROWS) / (min(rows, size) + 1))


def _terms(text: str, index: Index) -> Iterator[tuple[str, str, bool]]:
    """Each term, how it was written, and whether as a name."""
    written = questions.written_words(text)[:_MAX_WORDS]
    shouted = all(word[0].isupper() or word[0].isdigit() for word in written)
    for place, word in enumerate(written):
        found = terms(word)[:_MAX_TOPICS]
        if _UNSPACED.match(word):
            known = [True, *map(index.frequency, found), True]
            # An unknown pair between two known ones is only the joint of two words.
            joints = {at for at in range(1, len(found) - 1) if known[at] and known[at + 2]}
            pairs = (pair for at, pair in enumerate(found) if known[at + 1] or at not in joints)
            yield from ((pair, pair, False) for pair in pairs)
        elif found:
            capital = any(map(str.isupper, word[1:] if place == 0 else word))
            # Either half of `parseConfig` is another thing, unless the memory has only the halves.
            halves = [] if len(found) == 1 or index.frequency(found[0]) else found[1:]
            for term in halves or found[:1]:
                yield term, word, capital and not shouted and word.isalpha()


def _topic(term: str, written: str, name: bool, index: Index) -> QuestionWord:
    counts = _same_root(term, 6 if name else 4, index)
    plain = not name and (term in questions.EVERYDAY or (not counts and _UNSPACED.match(term)))
    if not counts and not plain:
        counts = _meant(term, index)
    forms = {form: 1.0 if form == term else _INEXACT_FIT for form in counts}
    rows = sum(counts[form] * fit for form, fit in forms.items())
    weight = rarity(rows, index.size()) * (_PLAIN_SHARE if plain else 1)
    return QuestionWord(written, forms, weight, name, bool(plain))


def _same_root(term: str, least: int, index: Index) -> dict[str, int]:
    """The term and those that differ from it only in their ending, as `compil` and `compiler`."""
    if len(term) < least or not term.isalpha():
        return {term: count} if (count := index.frequency(term)) else {}

    def is_related(other: str) -> bool:
        shared = sum(takewhile(bool, map(str.__eq__, term, other)))
        shorter, longer = sorted((len(term) - shared, len(other) - shared))
        # Few letters are in common by chance: `shard` is not `shar(e)`.
        return other.isalpha() and (
            shorter <= 2 and longer <= 4 if shared > 4 else shorter == 0 and longer in (0, 2)
        )

    found = index.words_starting(term[: max(least, len(term) - 4)])
    return {other: count for other, count in found.items() if is_related(other)}


def _meant(term: str, index: Index) -> dict[str, int]:
    """The word in the memory of which this is a mistyping, if there is one."""
    if len(term) < 5 or not term.isalpha():
        return {}
    # Most questions have no unknown word, and need not wait for this to load.
    from rapidfuzz.distance import OSA

    slips = 2 if len(term) >= 9 else 1
    # The first three letters as typed, with two swapped, or with a stray one left out.
    starts = {"".join(term[at] for at in places) for places in _STARTS}
    near = [
        (distance, other, count)
        for start in starts
        for other, count in index.words_starting(start).items()
        if (distance := OSA.distance(term, other, score_cutoff=slips)) <= slips
        and other.isalpha()
        # A short word with one letter changed is more often another word than a slip.
        and (len(term) >= 6 or sorted(term) == sorted(other) or len(other) > len(term))
    ]
    return {other: count for _, other, count in sorted(near)[:1]}
