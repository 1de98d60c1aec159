"""What a sentence's grammar says of work: that it was done, is promised or is still undone."""

from __future__ import annotations

import re
from functools import lru_cache

from tokenmizer_lsp.extract.statements.lexicon import IMPERATIVES, inflection, word_class
from tokenmizer_lsp.extract.statements.likeness import stems
from tokenmizer_lsp.extract.statements.requests import without_prelude
from tokenmizer_lsp.prose.words import stem

BEGUN = re.compile(
    r"(?i)^(?:(?:ok|okay|sure|now|next)\W+)*(?:(?:i've |i have |i )?(?:started|beg[au]n)|starting"
    r"|on it|let me (?!know)|i'll|i will|(?:i'm |i am |still )?(?:work|look)ing|i'm \w+ing)"
    r"|\b(?:in progress|halfway|partway|half (?:done|are|is|of))\b"
)
GAVE_UP = re.compile(
    r"(?i)\bI (?:couldn't|could not|was unable|wasn't able|failed to|can't|cannot|tried\b.*\bbut)\b"
)
UNDONE = re.compile(
    r"(?i)\b(?:(?:have|has|did)(?: not|n't)|not yet|yet to|still (?:\w+ )?(?:to|needs?|fail\w*"
    r"|broken|missing|open|pending)|remains? to|left to do|(?:is|are)(?: not|n't) \w+ yet)\b"
)
FINITE = re.compile(
    r"(?i)\b(?:is|are|was|were|has|does|can|will|should|must)\b|n't\b|\b(?:it|there|that)'s\b|'re\b"
)

_CLAUSE = re.compile(r"[,;:] (?:and |but |so )?| [—–-] | (?:and|but|so) (?=(?:I|we|it|they|the)\b)")
_UNREAL = re.compile(r"(?i)\b(?:not|never|would|could|should|might|will|once|if)\b|n't\b|'ll\b")
_OWN_VERB = re.compile(
    r"(?i)(?:i|we)(?:'ve| have)? (?:(?:just|also|now|already|then|went ahead and) )*([a-z-]+)"
)
_PARTICIPLE = re.compile(r"(?i)\b(is|are|been|\w+'s|\w+'re) (?:(?:now|all|both|fully) )*([a-z]+)")
_IN_PLACE = re.compile(
    r"(?i)(?:\bis|\bare|'s|'re) (?:in(?: place)?|set up|there|off|on)\W*$|^all set\b"
)
_NOW = re.compile(r"(?i)(?<!\bfor)(?<!\bright) now\b|\bpass(?:es)? again\b")
_IMPROVED = re.compile(r"(?i)\b(?:from \d\S*(?: \w+)? (?:down )?to|down from) \d")
_OBJECT = re.compile(r"(?i)(?:the|an?|it|them|both|all|your|its|every|in|to|up|by|with|\d+)\b|$")
_WORK = stems(" ".join(IMPERATIVES))
_CHANGING = ("finish", "make", "alter", "mend")
_PLAIN_PAST = frozenset("put set split cut reset rebuilt reran redid undid".split())  # noqa: SIM905
# What one does before the work or instead of it.
_MUSING = stems(
    """look check try tried read saw seen found notice thought understood note agree start began
    begun consider assume suspect expect want need said ask review confirm reproduce investigate
    got gotten chose chosen decide pick left kept been ran test search trace spot miss mention
    suggest recommend acknowledge plan profile measure compare inspect hit"""
)


def is_past(word: str) -> bool:
    return word in _PLAIN_PAST or inflection(word) == "ed"


def is_work(verb: str) -> bool:
    """It is a form of a verb that changes something."""
    return word_class(verb) in _CHANGING or (stem(verb) in _WORK and stem(verb) not in _MUSING)


def clauses(text: str) -> list[str]:
    return _CLAUSE.split(without_prelude(text).rstrip(".! "))


@lru_cache(maxsize=1024)
def tells_deed(text: str) -> bool:
    """It says that a change was made, by naming the act or the new state of things."""
    if text.endswith("?"):
        return False
    return any(_tells_deed(clause) for clause in clauses(text))


def _tells_deed(clause: str) -> bool:
    unreal = _UNREAL.search(clause)
    real = clause[: unreal.start()] if unreal else clause
    words = real.lower().split()
    if not words:
        return False
    if _names_act(real) or _IN_PLACE.search(real) or _IMPROVED.search(real):
        return True
    if unreal or words[0] == "you":
        return False
    if _NOW.search(clause) and not BEGUN.search(clause) and words[0] not in IMPERATIVES:
        return True
    for verb, participle in _PARTICIPLE.findall(clause):
        # "The key is added to each request" describes, and "The key is added" reports.
        if is_past(participle) and re.search(rf"{participle} (?:too|as well)\b", clause):
            return True
        closes = verb == "been" or re.search(
            rf"{participle}(?: up| out| in)?(?: and\b.*)?$", clause
        )
        if participle in ("done", "fixed", "gone", "live", "ready", "complete", "implemented") or (
            closes and is_past(participle) and is_work(participle)
        ):
            return True
    return len(words) <= 3 and is_past(words[-1]) and is_work(words[-1])


def _names_act(clause: str) -> bool:
    """As in "I renamed it" or "Renamed it", but not in "Renamed files are skipped"."""
    if own := _OWN_VERB.match(clause):
        verb = own[1].lower()
        return is_past(verb) and stem(verb) not in _MUSING
    verb, _, rest = clause.lower().partition(" ")
    if not is_past(verb) or stem(verb) in _MUSING:
        return False
    return bool(_OBJECT.match(rest)) or (is_work(verb) and not FINITE.search(rest))
