"""The blocks of a Markdown message that hold its speaker's own words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Literal, NamedTuple

from tokenmizer_lsp.prose.own_words import OffsetLine, own_lines, without_tagged

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Form = Literal["prose", "item", "heading", "row"]

MAX_TEXT_CHARS = 100_000
MAX_LINES = 3000

_MARKER = re.compile(
    r"\s*(?:#{1,6}\s+|(?:[-*+•]|(\d{1,2}|[a-dA-D](?=\)))[.)])\s+(?:\[[ xX]\]\s+)?)"
)
_BOLD_LINE = re.compile(r"(?:\d{1,2}[.)] )?\*\*[^*]{1,120}\*\*:?")
_FIELD = re.compile(r"[A-Z][\w-]{1,20}: ")
_LATE_FENCE = re.compile(r"^([^`\n]{1,2000}) (```\w*)$", re.MULTILINE)


class Block(NamedTuple):
    form: Form
    depth: int
    """For an item: 1 in a top-level list."""
    number: str
    """For an item of an ordered list: its number or letter."""
    text: str
    """Verbatim, without its marker."""


def blocks(text: str, pasted: bool, filled: bool) -> Iterator[Block]:
    """Each line of prose is a block, unless it is hard-wrapped, as `filled` text is known to be."""
    text = without_tagged(text[:MAX_TEXT_CHARS])
    if "```" in text:
        text = _LATE_FENCE.sub(r"\1\n\2", text)
    rows = text.split("\n")[:MAX_LINES]
    depths = _prose_depths(rows)
    lines = list(zip(accumulate((len(row) + 1 for row in rows), initial=0), rows, strict=False))
    depth_at = {lines[row][0]: depth for row, depth in depths.items()}
    for is_prose, run in groupby(lines, lambda line: line[0] in depth_at):
        if is_prose:
            yield from _joined(text, own_lines(list(run), pasted=pasted), depth_at, filled)


def _prose_depths(rows: list[str]) -> dict[int, int]:
    """The rows that are neither code nor quoted, each with how many lists it is in."""
    if not any(row.startswith((" ", "\t", ">", "```", "~~~")) for row in rows):
        # Nothing is nested, and parsing would take longer than all that follows.
        return {number: 0 for number, row in enumerate(rows) if row.strip()}
    depths: dict[int, int] = {}
    lists = quotes = 0
    for token in _parser().parse("\n".join(rows).replace("\r", " ").lstrip(" \t")):
        lists += token.nesting * token.type.startswith("list_item")
        quotes += token.nesting * token.type.startswith("blockquote")
        if token.type == "inline" and token.map and not quotes:
            depths.update(dict.fromkeys(range(*token.map), lists))
    return depths


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    rules = ["blockquote", "code", "fence", "heading", "hr", "list"]
    return MarkdownIt("zero").enable(rules).disable(["inline", "text_join"])


def _joined(
    text: str, lines: list[OffsetLine], depths: dict[int, int], filled: bool
) -> Iterator[Block]:
    held: tuple[Form, int, str] = ("prose", 0, "")
    start = end = -1
    wrapped = False
    for offset, line in lines:
        body, marker = line.strip(), _MARKER.match(line)
        form: Form = "row" if body.startswith("|") else "item" if marker else "prose"
        if (marker and body.startswith("#")) or _BOLD_LINE.fullmatch(body):
            form = "heading"
        if not (wrapped and form == "prose") or (filled and _FIELD.match(body)):
            if start >= 0:
                yield Block(*held, text[start:end])
            depth = max(depths[offset], 1) if form == "item" else 0
            held = (form, depth, (marker and marker[1]) or "")
            start = offset + (marker.end() if marker else len(line) - len(line.lstrip()))
        end = offset + len(line.rstrip())
        wrapped = (
            held[0] in ("prose", "item")
            and (35 if filled else 50) <= len(line) <= 125
            and not body.endswith((".", "!", "?", ":", "。"))
            and (
                filled
                or text[end : end + 12].lstrip()[:1].islower()
                or (len(line) >= 60 and (len(line) <= 80 or body.endswith(",")))
            )
        )
    if start >= 0:
        yield Block(*held, text[start:end])
