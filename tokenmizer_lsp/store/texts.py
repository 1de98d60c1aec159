"""The free text in stored records: reading all of it, rewriting it, and finding phrases in it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

T = TypeVar("T")

_NOT_TEXT = frozenset(
    """about anchors assistant change edits event events grade hash id key reason removed replaces
    restates session speaker status type verdict was words""".split()  # noqa: SIM905
)
"""A string in one of these fields is an id, a hash, a stem or one of a fixed set of values."""

# Scripts that have no spaces are compared a character at a time.
_WORD = re.compile(r"[0-9A-Za-z\u00c0-\u052f]+|[^\W_]")
_BETWEEN_WORDS = r"(?:\]\([^()\s]*\)|[\W_])*"
_LEAST_RUN = 4


def rewritten(value: T, change: Callable[[str], str]) -> T:
    """A record with every text in it changed. Whatever stays the same is not copied."""

    def walk(part: Any, is_text: bool) -> Any:
        if isinstance(part, str):
            return change(part) if is_text and part else part
        if isinstance(part, tuple | list):
            return type(part)(walk(item, is_text) for item in part)
        if isinstance(part, dict):
            return {name: walk(item, is_text) for name, item in part.items()}
        if isinstance(part, Struct):
            fields = ((name, getattr(part, name)) for name in part.__struct_fields__)
            new = {name: walk(old, name not in _NOT_TEXT) for name, old in fields if old}
            changed = {name: item for name, item in new.items() if item != getattr(part, name)}
            return replace(part, **changed) if changed else part
        return part

    result: T = walk(value, True)
    return result


def texts_in(value: object) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    rewritten(value, note)
    return found


def has_words(text: str) -> bool:
    return bool(_WORD.search(text))


def bare(text: str) -> str:
    """The words, each between spaces, so that `in` finds a phrase whatever its punctuation."""
    return f" {' '.join(_WORD.findall(text)).casefold()} "


def spellings(phrase: str, texts: Iterable[str]) -> set[str]:
    """A phrase as these texts have it, in any case and with any Markdown between its words."""
    words, wanted = _WORD.findall(phrase), phrase.casefold()
    if not words:
        return set()
    found, longest = set(), max(words, key=len).casefold()
    pattern = rf"(?<![a-z0-9]){_BETWEEN_WORDS.join(words)}(?![a-z0-9])"
    for text in texts:
        if longest in text.casefold():
            for match in re.finditer(pattern, text, re.IGNORECASE):
                is_verbatim = phrase in text and match[0].casefold() in wanted
                found.add(phrase if is_verbatim else match[0])
    return found


class Remnants:
    """Finds what a copy, such as a checkpoint, took from erased text, perhaps clipped."""

    def __init__(self, erased: Iterable[str], stays: Callable[[str], bool]) -> None:
        """`stays` tells whether bare words also belong to something that was not erased."""
        self._whole = set(map(bare, erased))
        self._erased = "\n".join(self._whole)
        self._stays = stays
        self._known: dict[str, list[str]] = {}

    def within(self, record: object) -> set[str]:
        lines = {line for text in texts_in(record) for line in text.splitlines()}
        for line in lines - self._known.keys():
            self._known[line] = list(self._in_line(line))
        return {remnant for line in lines for remnant in self._known[line]}

    def _in_line(self, line: str) -> Iterator[str]:
        words = list(_WORD.finditer(line))
        first = 0
        while first < len(words):
            run, end = " ", first
            while (
                end < len(words) and (more := f"{run}{words[end][0].casefold()} ") in self._erased
            ):
                run, end = more, end + 1
            if end > first:
                start, stop = words[first].start(), words[end - 1].end()
                is_clipped = end - first > 1 and line[stop : stop + 1] == "…"
                is_long = end - first >= min(_LEAST_RUN, len(words))
                if (is_long or is_clipped or run in self._whole) and not self._stays(run):
                    yield line[start:stop]
                    first = end
                    continue
            first += 1
