"""A command's text as a terminal shows it: wrapped to the width, and in colour."""

from __future__ import annotations

import os
import re
import shutil
import textwrap

_MARKDOWN = ("review", "log")
_TABLES = ("blame", "search", "sessions")
_BOLD, _DIM, _YELLOW, _CYAN, _RED = "1", "2", "33", "36", "31"
_PAINTS = (
    (_YELLOW, r"(?<![\w/.-])(?=[a-f]*\d)(?:[0-9a-f]{7}|[0-9a-f]{12,16})(?![\w/-]|\.\w)"),
    (
        _CYAN,
        r"(?:Asked|Why|Decided|Fixed|Files|Also|Turned down|Instead of|In)(?=:| \(\w+\):)",
    ),
    (_RED, r"no longer in the code|not in this checkout|Since undone|Replaced(?=:)|Withdrawn(?=:)"),
    (_DIM, r"\binferred\b"),
    (_BOLD, r"^[^\s-].*?(?= · )"),
)
_PAINTED = re.compile("|".join(f"({pattern})" for _, pattern in _PAINTS))
_MARKS = re.compile(r"\\([^\w\s]|_)|(`+) ?(.+?) ?\2|\*\*")
_INDENT = re.compile(r"\s*(?:- )?")


def for_terminal(text: str, command: str) -> str:
    """`text` must already be free of escapes. Colour is left out if NO_COLOR is set."""
    width = max(shutil.get_terminal_size().columns, 20)
    coloured = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    # Of Windows' consoles, only the newer one is sure to understand the codes.
    coloured &= os.name != "nt" or "WT_SESSION" in os.environ
    shown = []
    for line in text.split("\n"):
        heading = command in (*_MARKDOWN, "turn", "session") and re.match("#+ ", line)
        if command in _MARKDOWN:
            line = _MARKS.sub(
                lambda mark: mark[1] or mark[3] or "",
                line.lstrip("#").removeprefix(" ") if heading else line,
            )
        for row in _fitted(line, width, cut=command in _TABLES):
            if coloured:
                row = _paint(_BOLD, row) if heading else _PAINTED.sub(_paint_match, row)
            shown.append(row)
    return "\n".join(shown)


def _fitted(line: str, width: int, *, cut: bool) -> list[str]:
    if len(line) <= width:
        return [line]
    # A table keeps one row a line, unless that would cut into the columns that hold its ids.
    if cut and 0 <= line.rfind("  ") < width - 10:
        return [line[: width - 1] + "…"]
    opening = _INDENT.match(line)
    indent = " " * ((len(opening[0]) if opening else 0) + 2)
    return textwrap.wrap(line, width, subsequent_indent=indent, break_on_hyphens=False)


def _paint_match(found: re.Match[str]) -> str:
    return _paint(_PAINTS[(found.lastindex or 1) - 1][0], found[0])


def _paint(code: str, text: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m"
