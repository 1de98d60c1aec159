"""Fitting the most useful items into a block of so many tokens."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tokenmizer_lsp.base.tokens import TokenCounter
from tokenmizer_lsp.prose.words import terms

_REPEATED_SHARE = 0.75
_REWORDED_SHARE = 0.6
_FEWEST_SHARED = 4


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    separator: str = " | "


@dataclass(frozen=True, slots=True)
class Item:
    section: Section
    wordings: Sequence[tuple[float, str]]
    """From shortest to fullest, each with what it is worth to say that much."""
    always: bool = False
    """It is said even if the block already has its words."""
    gist: str = ""
    """What it says, to tell repetition by, if its wordings also hold a reason or a source."""
    outdated: Callable[[], object] = lambda: False
    """A costly test, made only if the item is about to be taken."""


def fit(
    sections: Sequence[Section], items: Sequence[Item], budget_tokens: int, count: TokenCounter
) -> str:
    """Take wordings in order of worth while the whole text, as it will be shown, still fits."""
    offers = sorted(
        (-worth, number, length)
        for number, item in enumerate(items)
        for length, (worth, text) in enumerate(item.wordings)
        if text
    )
    chosen: dict[int, str] = {}
    told: dict[int, frozenset[str]] = {}
    text, spare = "", budget_tokens
    for _, number, length in offers:
        item = items[number]
        wording, before = item.wordings[length][1], chosen.get(number, "")
        # No token is anywhere near this long in ordinary text, so counting can be skipped.
        if not 0 < len(wording) - len(before) <= 8 * spare:
            continue
        if not (item.always or before) and any(
            _repeats(item, wording, other, items[said].section is item.section)
            for said, other in told.items()
        ):
            continue
        trial = _render(sections, items, {**chosen, number: wording})
        if (tokens := count(trial)) <= budget_tokens and (before or not item.outdated()):
            chosen[number] = wording
            told[number] = _words(item.gist or wording)
            text, spare = trial, budget_tokens - tokens
    # A header alone says nothing.
    return text if any(items[number].section.title for number in chosen) else ""


def _words(text: str) -> frozenset[str]:
    return frozenset(word for word in terms(text) if len(word) > 1 and word[0].isalpha())


def _repeats(item: Item, wording: str, told: frozenset[str], same_line: bool) -> bool:
    if item.gist and not same_line:
        # That a request was also decided, and against what and why, is worth a few words twice.
        return bool(_words(wording)) and _words(wording) <= told
    words = _words(item.gist or wording)
    shared = len(words & told)
    if shared >= _REPEATED_SHARE * len(words) > 0:
        return True
    share = _REWORDED_SHARE if same_line else _REPEATED_SHARE
    return (
        shared >= _FEWEST_SHARED
        and shared >= share * min(len(words), len(told))
        and (same_line or 2 * shared >= len(words))
    )


def _render(sections: Sequence[Section], items: Sequence[Item], chosen: dict[int, str]) -> str:
    parts: dict[Section, list[str]] = {section: [] for section in sections}
    for number in sorted(chosen):
        parts[items[number].section].append(chosen[number])
    return "\n".join(
        (f"{section.title}: " if section.title else "") + section.separator.join(texts)
        for section, texts in parts.items()
        if texts
    )
