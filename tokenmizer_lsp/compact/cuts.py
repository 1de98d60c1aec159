"""How a cut is written, so that a reader, and a second pass, can tell how much is missing."""

from __future__ import annotations

import re
from collections.abc import Iterable

from tokenmizer_lsp.base.display import counted
from tokenmizer_lsp.compact.signals import failure_within

LINES_CUT = re.compile(r"\[… ([\d,]{1,15}) lines? omitted(?:: [^\]]*)?\]")


def lines_cut(number: int, kinds: Iterable[str] = ()) -> str:
    said = ", ".join(kinds)
    return f"[… {counted(number, 'line')} omitted{': ' if said else ''}{said}]"


def characters_cut(number: int) -> str:
    return f"[… {counted(number, 'character')} omitted]"


def lines_stood_for(line: str) -> int:
    """1, or for the mark of an earlier cut, the number that it gives."""
    found = LINES_CUT.fullmatch(line) if line.startswith("[…") else None
    return int(found[1].replace(",", "") or 1) if found else 1


def shortened(line: str, max_chars: int) -> str:
    """Both ends of a long line, and any failure reported between them."""
    if len(line) <= max_chars + 60:
        return line
    head, tail = max_chars * 3 // 4, len(line) - max_chars // 4
    middle = line[head:tail]
    at = failure_within(middle) if len(middle) > 400 else -1
    if at < 0:
        return line[:head] + characters_cut(len(middle)) + line[tail:]
    start, end = max(0, at - 40), min(len(middle), at + 160)
    before = characters_cut(start) if start else ""
    after = characters_cut(len(middle) - end) if end < len(middle) else ""
    return line[:head] + before + middle[start:end] + after + line[tail:]
