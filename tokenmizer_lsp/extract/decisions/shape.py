"""The grammar of a label: whether it lays something down, or only describes, reports or lists."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from tokenmizer_lsp.extract.decisions.alternatives import sides
from tokenmizer_lsp.extract.decisions.lexicon import Word, words_of

Mood = Literal["order", "norm", "behaviour", "history", "guess", "fragment"]

_ORDERING = frozenset({"choose+", "swap+", "keep+", "drop+", "shape+", "act+", "add+", "edit+"})
_CHORES = frozenset({"look+", "run+", "ship+", "talk+"})
_FINITE = frozenset({"be", "will", "have", "can", "not", "must"})
_TIMELESS = frozenset({"existing", "old", "legacy", "current", "yet", "already"})
_DETERMINERS = frozenset({"the", "a", "an", "all", "each", "every"})
_NOUNS = frozenset({"<word>", "<s>", "<name>", "code"})
_OPENERS = frozenset({":", "—", "(", "with", "for", "if", "unless", "what", "this"})
_HISTORY = re.compile(r"(?:previously|currently|before|originally|today|right now)\b", re.I)
_PLACE_FIRST = re.compile(r"\S+\.\w{1,5}(?: \([^()]*\))?(?::| [—-]) ")
_CODE = re.compile(r"[=<>{}\[\]|]|\w\(\w|\?:")
_TEST = re.compile(r"\b[Tt]ests?\b|\bTest[A-Z]|[._]test\.|\b(?:assertion|coverage|fixture)s?\b")
_NARROWING = frozenset({"always", "not", "instead", "unless", "fallback", "deliberately"})
_PERSONS = frozenset({"we", "doing", "you", "me", "would"})


class Shape(NamedTuple):
    mood: Mood
    head: str
    """The class of its first word."""
    specific: bool
    """It draws a line: it has an alternative, a condition, an exception or a value."""
    marks: frozenset[str]
    features: tuple[str, ...]


@lru_cache(maxsize=4096)
def shape(label: str) -> Shape:
    words = words_of(label) or words_of(",")
    groups = [each.group for each in words]
    present = set(groups)
    head = "drop+" if label.startswith(("Do not ", "Don't ", "Never ")) else groups[0]
    mood = _mood(label, words)
    names = min(groups.count("<name>") + groups.count("<path>"), 4)
    contrasts = bool(sides(label).rejected)
    specific = contrasts or bool(present & _NARROWING or present & {"if", "must", "<number>"})
    tests = {
        "contrasts": contrasts,
        "specific": specific,
        "opens with a file": _PLACE_FIRST.match(label),
        "code": _CODE.search(label),
        "tests": present & {"chore", "run+"} and _TEST.search(label),
        "person": present & _PERSONS,
        "lower case": label[:1].islower(),
        "chore": head in _CHORES,
    }
    marks = frozenset(name for name, found in tests.items() if found)
    size = min(len(words) // 3, 8)
    return Shape(
        mood,
        head,
        specific,
        marks,
        (
            *(f"label {name}" for name in marks),
            f"label is {mood}", f"label is {mood} {specific}", f"label size {size}",
            f"label is {mood} {min(size, 3)}", f"label opens {head}",
            f"label opens {head} {specific}", f"label opens {head} {bool(names)}",
            f"label word {words[0].name}", f"label names {names}",
            f"label goes {head} {groups[min(1, len(groups) - 1)]}",
            f"label breaks {min(groups.count(':') + groups.count('—'), 2)}",
        ),
    )  # fmt: skip


def _mood(label: str, words: tuple[Word, ...]) -> Mood:
    first = words[0]
    if _HISTORY.match(label):
        return "history"
    unknown_verb = (
        first.group in ("<word>", "<ing>") and len(words) > 2 and words[1].name in _DETERMINERS
    )
    if (
        unknown_verb
        or first.group in _ORDERING
        or first.group in _CHORES
        or first.name in ("never", "don't")
    ):
        return "order"
    if any(each.group == "must" for each in words[:12]):
        return "norm"
    for each, following in pairwise(words):
        group = following.group
        if group in _OPENERS or first.group in _OPENERS:
            break
        if (group == "<ed>" or group.endswith("+ed")) and each.group in _NOUNS:
            return "history"
        if group in _FINITE or group.endswith("+s"):
            break
    for each in words[1:]:
        group = each.group
        if group in ("was", "didn't", "today") and each.name not in _TIMELESS:
            return "history"
        if group in ("may", "would"):
            return "guess"
        if group in _FINITE or group.endswith("+s"):
            return "behaviour"
    verbal = any(each.group in _ORDERING for each in words[1:])
    return "behaviour" if verbal else "fragment"
