"""A change of mind within a few turns: a remark turns down what an earlier one had chosen.

So near together, two labels need not mirror each other as `opposition` asks. It is enough that
the thing turned down is, in its rarer words, a thing that the earlier label affirmed.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from tokenmizer_lsp.extract.decisions.alternatives import content, sides
from tokenmizer_lsp.extract.decisions.cues import cues
from tokenmizer_lsp.extract.decisions.lexicon import is_name, word
from tokenmizer_lsp.extract.decisions.opposition import MAX_CHOICE_TERMS, serve_other_ends
from tokenmizer_lsp.extract.decisions.remarks import Remark
from tokenmizer_lsp.prose.words import terms

LEAST_SHARE = 0.5
"""Of the weight of what is turned down, the share that the earlier label must have affirmed."""
LEAST_WEIGHT = 0.7
"""The least weight of those words, where a word that only one remark has weighs 1."""

_THING = (
    r"(?!(?:it|them|this|that|those|these)\b)([^,;:()—]{3,90}?)"
    r"(?=$|[,;:()—]| - | (?:and|but|so|that|which|when|if|as|because|from|in|for|at all)\b)"
)
_REMOVED = re.compile(
    r"(?:^|[,;:] | and )(?:remove|drop|delete|revert|undo|ditch|abandon|stop using|get rid of"
    rf"|clean up|no more) (?!(?:the )?(?:duplicate|extra|redundant))(?:the old )?{_THING}",
    re.IGNORECASE,
)
_RULED_OUT = re.compile(
    r"(?:\b(?:do|does|should|must|to|will) not|n't|\bnever|\bno longer|\bnothing to do with) "
    rf"(?:(?:have|be|want|need|use|show|include|keep|add) )?{_THING}",
    re.IGNORECASE,
)
_LACKED = re.compile(rf"\b(?:no|without) (?!longer|more){_THING}", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(r"^(?:actually|on second thought|wait|no)\b|\binstead\W*$", re.I)
_GOING_BACK = re.compile(
    r"[Rr]estor|[Rr]einstat|[Bb]ring back|(?:go|going|it|them|change|switch\w*|revert\w*) back to "
    r"|should (?:still be|stay|remain)|after all"
)
_WORD = re.compile(r"(?<![\w./-])[A-Za-z][\w]*(?![\w/-]|\.\w)")

Weigh = Callable[[frozenset[str]], float]


class Claim(NamedTuple):
    affirmed: frozenset[str]
    denied: tuple[frozenset[str], ...]
    """The words of each thing that the label turns down, less those that it also affirms."""
    phrases: tuple[tuple[str, ...], ...]
    """The words, in order, of each such thing that has a name of two or three."""
    names: frozenset[str]
    """The proper names and identifiers of what it replaces or removes, lower case."""


@lru_cache(maxsize=4096)
def claim(label: str) -> Claim:
    gone = [*sides(label).rejected, *_REMOVED.findall(label)]
    things, rest = [*gone, *_RULED_OUT.findall(label)], label
    for thing in (*things, *_LACKED.findall(label)):
        rest = rest.replace(thing, " ")
    affirmed = content(rest)
    denied = (content(thing) - affirmed for thing in things)
    names = _names(" ".join(gone)) - _names(rest) if gone else frozenset()
    phrases = (tuple(terms(thing)) for thing in things if content(thing) - affirmed)
    short = tuple(phrase for phrase in phrases if 2 <= len(phrase) <= 3)
    return Claim(affirmed, tuple(filter(None, denied)), short, names)


def _names(text: str) -> frozenset[str]:
    return frozenset(
        token.lower()
        for token in _WORD.findall(text)
        if len(token) > 3
        and (is_name(token) or (token[0].isupper() and word(token).name[0] == "<"))
    )


def reverses(newer: Remark, older: Remark, weigh: Weigh) -> bool:
    new, old = claim(newer.wording.label), claim(older.wording.label)
    if _brings_back(newer, old, older):
        return True
    if any(denied & other for denied in new.denied for other in old.denied):
        return False
    topic = new.affirmed & old.affirmed
    if len(topic) > max(1, 0.6 * len(new.affirmed)):
        return False
    if serve_other_ends(sides(older.wording.label), sides(newer.wording.label)):
        return False
    if new.names and new.names & _affirmed_names(older):
        return True
    # What is undone was done lately, so a rougher description of it will do.
    share = LEAST_SHARE / (2 if newer.wording.label.startswith(("Undo ", "Revert ")) else 1)
    for denied in new.denied:
        shared = denied & old.affirmed & older.terms
        weight = weigh(shared)
        if weight < share * weigh(denied & newer.terms):
            continue
        whole = shared == denied
        if len(shared) > 1 and weight >= LEAST_WEIGHT / (
            2 if (whole or share < LEAST_SHARE) and topic else 1
        ):
            return True
    # The user's own name for a thing is enough, however common its words are.
    return newer.source == "prompt" and any(_has_phrase(older, old, each) for each in new.phrases)


def denies(one: Remark, other: Remark) -> bool:
    """Whether one turns down most of a thing that the other affirms, so that they cannot agree."""
    own, theirs = claim(one.wording.label), claim(other.wording.label)
    return any(
        len(denied & theirs.affirmed) >= max(2, 0.75 * len(denied))
        and not any(denied & each for each in theirs.denied)
        for denied in own.denied
    )


def names_a_choice(remark: Remark) -> bool:
    said = sides(remark.wording.label)
    plain = remark.cued and cues(remark) & {"choice", "committed", "declared", "reported"}
    return bool(plain) and len(said.choice) <= MAX_CHOICE_TERMS and not said.negative


def is_bare_switch(remark: Remark) -> bool:
    """Whether the user names a new choice and leaves unsaid what for: "Actually, use MySQL"."""
    if remark.source != "prompt" or not names_a_choice(remark):
        return False
    said = sides(remark.wording.label)
    changes = _SECOND_THOUGHT.search(remark.sentence.plain)
    return bool(changes) and not said.purpose and not said.rejected


def goes_back(remark: Remark) -> bool:
    return bool(_GOING_BACK.search(remark.sentence.plain))


def _brings_back(newer: Remark, old: Claim, older: Remark) -> bool:
    """Whether it returns to what the older remark had turned down, and not to what that chose."""
    if not old.denied or not goes_back(newer):
        return False
    new = claim(newer.wording.label)
    chosen = sides(older.wording.label).choice - new.affirmed
    return bool(chosen) and any(
        denied <= new.affirmed and len(new.affirmed) <= 3 * len(denied) + 1 for denied in old.denied
    )


def _has_phrase(remark: Remark, said: Claim, phrase: tuple[str, ...]) -> bool:
    if not said.affirmed.issuperset(phrase):
        return False
    return f" {' '.join(phrase)} " in f" {' '.join(terms(remark.wording.label))} "


def _affirmed_names(remark: Remark) -> frozenset[str]:
    """What a decision rests on: the names in its label and its reason."""
    label, reason = remark.wording.label, remark.wording.reason
    return _names(f"{label.partition(' ')[2]} {reason}") - claim(label).names
