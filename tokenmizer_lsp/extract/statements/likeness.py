"""Whether two short labels name the same thing."""

from __future__ import annotations

import re
from functools import lru_cache

from tokenmizer_lsp.prose.words import stem, terms


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


# Words that say that work happens or how it stands, and not which work.
_LIGHT = stems(
    """add implement create write wrote written make made build built finish complete done do get
    got set work start fix resolve handle support new task item thing part bit feature issue bug
    error problem need still yet first next ship land wire finally already fully"""
)
# Work about a thing is not the thing: testing the login form is not building it.
_ASPECTS = (
    stems("test spec coverage"),
    stems("document doc docs documentation readme changelog"),
    stems("review audit"),
    stems("remove delete drop revert undo uninstall disable"),
    stems("benchmark profile"),
    stems("deploy release publish"),
    stems("refactor rename rewrite"),
    stems("plan design"),
    stems("not no never without"),
)
_PAIRS = """increase raise/decrease lower reduce, upgrade/downgrade, import/export, encode/decode,
    encrypt/decrypt, read/write, show/hide, open/close, allow/deny block forbid, include/exclude,
    min minimum/max maximum, client/server, upload/download, login/logout, input/output,
    internal/external, public/private, staging/production prod, light/dark, push/pull,
    request/response"""
_OPPOSITES = tuple(tuple(map(stems, pair.split("/"))) for pair in _PAIRS.split(","))
_NEGATING_PREFIXES = ("un", "de", "dis", "non", "in", "a", "re")
_DIRECTION = re.compile(r"\bfrom (\S+) to (\S+)|\b(on|off|before|after)\b(?! (?:the|a|an)\b)")
_LETTER = re.compile(r"(?<![\w'/-])(?:[B-HJ-Z]|(?<= )A|A$)(?![\w'/+#-])")
TYPO_RATIO = 88


@lru_cache(maxsize=4096)
def label_terms(label: str) -> tuple[str, ...]:
    """Its terms, and letters that serve as names, as in "plan A"."""
    return (*terms(label), *(f"#{letter}" for letter in _LETTER.findall(label)))


@lru_cache(maxsize=4096)
def topic(label: str) -> frozenset[str]:
    """The terms that say what a label is about."""
    return frozenset(label_terms(label)) - _LIGHT


def shared(one: frozenset[str], other: frozenset[str]) -> int:
    """How many terms the two have in common, a slip of the keyboard aside."""
    from rapidfuzz.fuzz import ratio

    common = one & other
    near = sum(
        any(
            ratio(mine, theirs) >= TYPO_RATIO and not _negates(mine, theirs)
            for theirs in other - common
            if theirs.isalpha()
        )
        for mine in one - common
        if len(mine) > 4 and mine.isalpha()
    )
    return min(len(common) + near, len(one), len(other))


def _negates(one: str, other: str) -> bool:
    return any(one == prefix + other or other == prefix + one for prefix in _NEGATING_PREFIXES)


def differ(one: str, other: str) -> bool:
    """The labels are opposites, or hold different numbers, however alike they look."""
    mine, theirs = frozenset(label_terms(one)), frozenset(label_terms(other))
    only_mine, only_theirs = mine - theirs, theirs - mine
    return (
        all(any(not term.isalpha() for term in only) for only in (only_mine, only_theirs))
        or any(bool(mine & aspect) != bool(theirs & aspect) for aspect in _ASPECTS)
        or any(
            (only_mine & a and only_theirs & b) or (only_mine & b and only_theirs & a)
            for a, b in _OPPOSITES
        )
        or any(_negates(a, b) for a in only_mine for b in only_theirs)
        or _point_apart(one.lower(), other.lower())
    )


def _point_apart(one: str, other: str) -> bool:
    mine, theirs = _DIRECTION.findall(one), _DIRECTION.findall(other)
    return bool(mine and theirs) and mine != theirs


def alike(one: str, other: str) -> bool:
    """One label restates the other, at most with a little more detail."""
    mine, theirs = topic(one), topic(other)
    if not mine & theirs and min(len(mine), len(theirs)) != 1:
        return False
    common = shared(mine, theirs)
    contained = common == min(len(mine), len(theirs))
    return contained and common >= 0.6 * max(len(mine), len(theirs), 1) and not differ(one, other)


def refers(short: str, full: str) -> bool:
    """`short` names `full` by some of its words, as "the export" names "Add a CSV export"."""
    mine, theirs = topic(short), topic(full)
    return bool(mine) and shared(mine, theirs) == len(mine) and not differ(short, full)
