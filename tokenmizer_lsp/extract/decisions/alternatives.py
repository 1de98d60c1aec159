"""The sides of a label: what it chooses, for what purpose, and what it turns down."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import NamedTuple

from tokenmizer_lsp.extract.decisions.lexicon import verb
from tokenmizer_lsp.prose.words import terms


class Contrast(NamedTuple):
    pattern: str
    """Its group `gone` is the part about the alternative, and `old` the alternative itself."""
    hit: str
    miss: str
    sign: str
    """A pattern that is quick to look for, without which it cannot match a lower-case label."""


_PHRASE = (
    r"(?P<old>[^,;:()—]{1,80}?)"
    r"(?=[,;:()]| [—-] |$| (?:for|and|so|when|while|but|which|because|to|in|as|on|if)\b)"
)
_OLD = r"(?P<old>[^;—]{1,80}?)"
CONTRASTS = (
    Contrast(
        rf"(?P<gone>\b(?:instead of|rather than|in place of) (?:using |just )?{_PHRASE})",
        "Use tabs instead of spaces", "Use tabs instead",
        "instead of|rather than|in place of",
    ),
    Contrast(
        r"\b(?:switch|mov|migrat|chang|convert|renam|go|port|upgrad|downgrad|bump|rais|lower"
        r"|increas"
        rf"|reduc)\w*(?: \S+){{0,6}}? (?P<gone>from {_OLD}) (?:back |over )?(?:to|into) ",
        "Switch the cache from disk to memory", "Copy rows from disk to memory",
        " from .* (?:to|into) ",
    ),
    Contrast(
        rf"\b(?:switch|mov|migrat)\w* to (?:\S+ ){{1,3}}(?P<gone>from {_PHRASE})",
        "Switch to tabs from spaces", "Switch to the next tab",
        " to .* from ",
    ),
    Contrast(
        rf"\b(?:replac(?:e|ed|ing)|swap(?:ped|ping)?) (?:out )?(?P<gone>{_OLD} (?:with|by|for)) ",
        "Replace the loop with a map", "Replacements come with a log",
        "replac|swap",
    ),
    Contrast(
        rf"(?P<gone>^(?:drop|ditch|abandon|remove|forget|stop using) {_OLD}"
        r"(?: in favou?r of|(?:,| and|, and|;) (?=use|go with|switch)))",
        "Drop the queue in favour of cron", "Drop the queue",
        "^(?:drop|ditch|abandon|remove|forget|stop) ",
    ),
    Contrast(
        rf"(?P<gone>^(?:do not|don't|never) use {_OLD}[,;] )(?=use )",
        "Never use floats, use cents", "Never use floats",
        "^(?:do not|don't|never) use ",
    ),
    Contrast(
        r"\brenam(?:e|ed|ing) (?P<gone>(?P<old>\S{1,60})) (?:to|as|→|->) ",
        "Rename total to sum", "Rename every total that has to change",
        "renam",
    ),
    Contrast(
        rf"(?P<gone>(?:, |\(|[—-] | and )not (?:just |only )?{_PHRASE})",
        "Store cents, not floats", "Do not store floats",
        "not ",
    ),
    Contrast(
        rf"(?P<gone>\b(?:replaces|supersedes) {_PHRASE})",
        "A map replaces the loop", "Nothing is replaced",
        "replaces|supersedes",
    ),
    Contrast(
        r"^(?:prefer|choose|pick|go with|favou?r) (?:\S+ ){1,4}?"
        rf"(?P<gone>over {_PHRASE})",
        "Prefer tabs over spaces", "Loop over the rows",
        " over ",
    ),
)  # fmt: skip
_ARTICLE = re.compile(r"^(?:the|an?|our|its|their) ", re.IGNORECASE)
_NEGATIVE = re.compile(
    r"(?:do not|don'?t|never|no(?: more)?|stop|avoid|drop|remove|delete|revert|undo|ditch|abandon"
    r"|disable|skip|forget|get rid of)\b|[^,;:]{0,60}?\b(?:(?:should|must|does|do|is|are"
    r"|will) (?:not|never)"
    r"|no longer|shouldn't|doesn't)\b",
    re.IGNORECASE,
)
_PURPOSE = re.compile(
    r" (?:for|as|in|to (?=store|hold|handle|manage|run|build|parse|format|test)) ?"
)
_MOVED = re.compile(
    r"(?:switch|move|migrate|change|convert|port|set|store|keep) (.{3,60}?) +(?:to|in|as) (.+)",
    re.I,
)
_EMPTY = frozenset(
    terms(
        """add use make keep update new go switch change choose pick prefer adopt stick settle
        replace swap migrate move instead rather back only always never not no don doesn shouldn
        longer anymore stop avoid drop remove delete revert undo ditch abandon forget get rid
        implement create set decide decision ever still"""
    )
)


class Sides(NamedTuple):
    kept: frozenset[str]
    """The label's content words, less those of the alternatives."""
    choice: frozenset[str]
    """In a label such as "X for Y", the whole words of X. Otherwise all of `kept`."""
    purpose: frozenset[str]
    rejected: tuple[str, ...]
    negative: bool
    """It rules something out and chooses nothing in its place."""


@lru_cache(maxsize=8192)
def sides(label: str) -> Sides:
    rejected = []
    lower = label.lower()
    for sign, pattern in _contrasts():
        if sign.search(lower) and (found := pattern.search(label)):
            rejected.append(_ARTICLE.sub("", found["old"]).strip(' ".“”'))
            label = (label[: found.start("gone")] + label[found.end("gone") :]).strip()
    if (moved := _MOVED.match(label)) and content(moved[1]):
        purpose, choice = moved.groups()
    else:
        choice, purpose = [*_PURPOSE.split(label, maxsplit=1), ""][:2]
    kept = content(label)
    return Sides(
        kept,
        content(choice.lower()) & kept or kept,
        content(purpose) if content(choice) else frozenset(),
        tuple(option for option in rejected if content(option) and not _is_bare_verb(option)),
        bool(_NEGATIVE.match(label)),
    )


@lru_cache(maxsize=8192)
def content(text: str) -> frozenset[str]:
    """The words that tell one choice from another."""
    return frozenset(terms(text)) - _EMPTY


def _is_bare_verb(option: str) -> bool:
    """In "instead of showing it as a row" the words up to "as" name no alternative."""
    first, _, rest = option.partition(" ")
    return first.endswith("ing") and bool(verb(first)) and rest in ("", "it", "them")


@cache
def _contrasts() -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    return [(re.compile(each.sign), re.compile(each.pattern, re.IGNORECASE)) for each in CONTRASTS]
