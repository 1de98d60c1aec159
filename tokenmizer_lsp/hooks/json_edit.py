"""Changing one value in a JSON text and no other character. Comments may stand in the text."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Route = Sequence[str | int]
"""The keys and indexes that lead to a value."""

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\r\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_GAP = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_decode_at = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def parsed(text: str) -> Any:
    """Raises ValueError."""
    return json.loads(_blanked(text))


def put(text: str, route: Route, value: object) -> str:
    """Replace a value, or add it at the end of the object or array that the route leads into."""
    bare = _blanked(text)
    opening, members, closing = _container(bare, route[:-1])
    style = _Style(bare)
    if found := _last(members, route[-1]):
        written = style.written(value, _margin(bare, found.start))
        return text[: found.value_start] + written + text[found.end :]
    label = f"{json.dumps(route[-1])}: " if isinstance(route[-1], str) else ""
    outer = _margin(bare, opening)
    if members and "\n" not in bare[opening:closing]:
        end = members[-1].end
        return f"{text[:end]}, {label}{json.dumps(value, ensure_ascii=False)}{text[end:]}"
    margin = _margin(bare, members[-1].start) if members else outer + style.unit
    addition = style.line_break(margin) + label + style.written(value, margin)
    # A comment after the last member stays beside it.
    at = len(text[:closing].rstrip())
    if members:
        end = members[-1].end
        return f"{text[:end]},{text[end:at]}{addition}{text[at:]}"
    ending = "" if "\n" in text[at:closing] else style.line_break(outer)
    return text[:at] + addition + ending + text[at:]


def remove(text: str, route: Route) -> str:
    """Take out a value with its key, its comma and the space before it."""
    bare = _blanked(text)
    opening, members, closing = _container(bare, route[:-1])
    found = _last(members, route[-1])
    assert found
    before, after = text[: found.start].rstrip(), text[found.end :]
    if len(before) == opening + 1 and not text[found.end : closing].strip():
        return before + text[closing:]
    if found is not members[-1]:
        comma = bare.index(",", found.end) - found.end
        after = after[:comma] + after[comma + 1 :]
    if bare[len(before) - 1] == " " and not after.startswith(("\r", "\n")):
        # What follows must not become part of the comment that comes before.
        before = text[: found.start]
    if found is members[-1] and len(members) > 1:
        comma = bare.index(",", members[-2].end)
        before = before[:comma] + before[comma + 1 :]
    return before + after


class _Style:
    def __init__(self, bare: str) -> None:
        self._newline = "\r\n" if "\r\n" in bare else "\n"
        indented = re.search(r'^([ \t]+)"', bare, re.MULTILINE)
        self.unit = indented[1] if indented else "  "

    def line_break(self, margin: str) -> str:
        return self._newline + margin

    def written(self, value: object, margin: str) -> str:
        lines = json.dumps(value, indent=self.unit, ensure_ascii=False)
        return lines.replace("\n", self.line_break(margin))


def _blanked(text: str) -> str:
    """The text with spaces for its comments, so that positions stay the same."""

    def blank(found: re.Match[str]) -> str:
        unclosed = found[0].startswith("/*") and not found[0].endswith("*/")
        return found[0] if found[0][0] == '"' or unclosed else re.sub(r"[^\r\n]", " ", found[0])

    return _STRING_OR_COMMENT.sub(blank, text)


def _container(bare: str, route: Route) -> tuple[int, list[_Member], int]:
    """Where an object or array opens, its members, and where it closes."""
    opening = _after_gap(bare, 0)
    for key in route:
        found = _last(_members(bare, opening)[0], key)
        assert found
        opening = found.value_start
    return opening, *_members(bare, opening)


def _members(bare: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    at = _after_gap(bare, opening + 1)
    while bare[at] not in "]}":
        key: str | int = len(members)
        value_start = at
        if bare[opening] == "{":
            key, key_end = _decode_at(bare, at)
            value_start = _after_gap(bare, key_end)
        members.append(_Member(key, at, value_start, _decode_at(bare, value_start)[1]))
        at = _after_gap(bare, members[-1].end)
    return members, at


def _last(members: list[_Member], key: str | int) -> _Member | None:
    """Of two members with one key, parsers take the later."""
    return next((member for member in reversed(members) if member.key == key), None)


def _after_gap(bare: str, at: int) -> int:
    gap = _GAP.match(bare, at)
    return gap.end() if gap else at


def _margin(bare: str, at: int) -> str:
    indent = _INDENT.match(bare, bare.rfind("\n", 0, at) + 1)
    return indent[0] if indent else ""
