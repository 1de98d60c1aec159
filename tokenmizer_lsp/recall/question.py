"""A question, read as the things that it asks about and the kind of answer that it wants."""

from __future__ import annotations

import math
import re
from collections.abc import Set
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import OSA

from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.index import Index, Wanted
from tokenmizer_lsp.recall.vocabulary import ASKING, PLAIN, SYNONYMS, relatives

Kind = Literal["reason", "amount", "duration", "name", "other"]

_MAX_TOPICS = 16
_MAX_WORDS = 200
_PLAIN_SHARE = 0.35
"""How much an everyday word counts, since an answer is free to put it another way."""
_SYNONYM_FIT = 0.6
_TYPO_FIT = 0.9
_UNSEEN_ROWS = 20
"""Added to the memory's size: in a memory of three sentences, no word is known to be common."""

_STARTS = ((0, 1, 2), (1, 0, 2), (0, 2, 1), (0, 1, 3), (0, 2, 3))

_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
_IDENTIFIER = re.compile(r"\b[^\W_]+_\w*[^\W_]|\b[a-z]+[A-Z][a-z]\w*")
_CONTRACTION = re.compile(r"\b(?:\w{1,6}n['’]t|cannot)\b", re.IGNORECASE)
_REASON = re.compile(r"\b(?:why|how come|reasons?|rationale|what (?:caused|made|broke))\b")
_AMOUNT = re.compile(
    r"\bhow (?:many|much|far|big|large|fast)\b"
    r"|\b(?:what|which)(?:'s| is| are)?(?: [\w-]+){0,3}? "
    r"(?:versions?|ports?|limits?|thresholds?|size|number|maximum|minimum)\b"
)
_DURATION = re.compile(
    r"\bhow (?:long|often|old|many (?:seconds|minutes|hours|days|weeks))\b"
    r"|\b(?:what|which)(?:'s| is)?(?: the)? (?:timeout|interval|delay)\b"
)
_NAME = re.compile(r"^\W*(?:\w+ )?(?:which|where|who)\b")
_THE_PAST = re.compile(
    r"\b(?:did|have|had|has)(?:n't)? \w+(?: \w+)? (?:tr(?:y|ied)|attempt(?:ed)?|consider(?:ed)?)\b"
    r"|\b(?:was|were) [\w .-]{1,60} (?:ever )?tried\b|\b(?:what happened to|history of)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Topic:
    """One word of a question."""

    word: str
    """As it was written."""
    forms: dict[str, float]
    """The words in the memory that stand for it, and how well, up to 1. Empty if there is none."""
    weight: float
    name: bool
    """It is written as a name, so no other word can stand for it."""
    plain: bool


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    topics: tuple[Topic, ...]
    kind: Kind
    forms: dict[str, list[tuple[int, float]]]
    """For each word that stands for a topic: the topic's number and the fit."""

    @property
    def weight(self) -> float:
        return sum(topic.weight for topic in self.topics)

    @property
    def about_the_past(self) -> bool:
        """It asks whether something was tried, so the answer is a dated story."""
        return bool(_THE_PAST.search(self.text))

    @property
    def identifiers(self) -> list[str]:
        return _IDENTIFIER.findall(self.text)

    @property
    def unknown_words(self) -> list[str]:
        """The telling words that nothing in the memory has."""
        return list(dict.fromkeys(t.word for t in self.topics if not (t.forms or t.plain)))

    def wanted(self) -> list[Wanted]:
        found = [topic for topic in self.topics if topic.forms]
        return [Wanted(topic.forms, topic.weight * max(topic.forms.values())) for topic in found]

    def found_in(self, words: Set[str]) -> dict[int, float]:
        """How well these words hold each topic, by its number. Topics not held are left out."""
        fits: dict[int, float] = {}
        for form in words & self.forms.keys():
            for number, fit in self.forms[form]:
                fits[number] = max(fit, fits.get(number, 0))
        return fits


def read_question(text: str, index: Index) -> Question:
    written = _WORD.findall(_CONTRACTION.sub(" ", text))
    shouted = not any(word.islower() for word in written)
    spellings: dict[str, tuple[str, bool]] = {}
    for place, word in enumerate(written[:_MAX_WORDS]):
        capital = any(map(str.isupper, word[1:] if place == 0 else word))
        whole, *parts = terms(word) or [""]
        # Either half of `parseConfig` is another thing, unless the memory spells it in two words.
        for term in parts if parts and not index.frequency(whole) else filter(None, [whole]):
            spellings.setdefault(term, (word, capital and not shouted and word.isalpha()))
    asked = [term for term in spellings if term not in ASKING] or list(spellings)
    size = index.size() + _UNSEEN_ROWS
    topics = tuple(_topic(word, *spellings[word], index, size) for word in asked[:_MAX_TOPICS])
    forms: dict[str, list[tuple[int, float]]] = {}
    for number, topic in enumerate(topics):
        for form, fit in topic.forms.items():
            forms.setdefault(form, []).append((number, fit))
    return Question(text, topics, _kind(text.lower()), forms)


def _kind(text: str) -> Kind:
    if _REASON.search(text):
        return "reason"
    if _DURATION.search(text):
        return "duration"
    if _AMOUNT.search(text):
        return "amount"
    return "name" if _NAME.search(text) else "other"


def _topic(word: str, written: str, name: bool, index: Index, size: int) -> Topic:
    fits = {**dict.fromkeys(SYNONYMS.get(word, ()), _SYNONYM_FIT), **relatives(word), word: 1.0}
    counts = {form: count for form in fits if (count := index.frequency(form))}
    plain = (word in PLAIN or word.endswith(("ally", "tly", "ely", "sly"))) and not name
    if not counts and not plain and (meant := _meant(word, index)):
        fits[meant], counts[meant] = _TYPO_FIT, index.frequency(meant)
    rows = min(sum(count * fits[form] for form, count in counts.items()), size - 1)
    weight = math.log(1 + size / (rows + 1)) * (_PLAIN_SHARE if plain else 1)
    return Topic(written, {form: fits[form] for form in counts}, weight, name, plain)


def _meant(word: str, index: Index) -> str:
    """The word in the memory of which this is a mistyping, if there is one."""
    if len(word) < 5 or not word.isalpha():
        return ""
    slips = 2 if len(word) >= 9 else 1
    # The first three letters as typed, with two swapped, or with a stray one left out.
    starts = {"".join(word[at] for at in places) for places in _STARTS}
    near = [
        (distance, other)
        for start in starts
        for other in index.words_starting(start)
        if (distance := OSA.distance(word, other, score_cutoff=slips)) <= slips
        and other.isalpha()
        # A short word with one letter changed is more often another word than a slip.
        and (len(word) >= 6 or sorted(word) == sorted(other) or len(other) > len(word))
    ]
    return min(near)[1] if near else ""
