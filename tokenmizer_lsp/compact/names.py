"""An index of the names and paths that only the omitted text holds.

What a reader most often needs from the part that was cut is the exact spelling of a name.
"""

from __future__ import annotations

import math
import re
from collections import Counter

_WORD = re.compile(r"(?:https?:(?=//))?[\w.@/~+-]{6,}")
_ESCAPE = re.compile(r"(?<!\\)\\[nt]")
_CODE_LIKE = re.compile(r"[A-Za-z][_./]|[_./][A-Za-z]|[a-z][A-Z]|[a-z]-[a-z]+-[a-z]|[a-z]\d+\.\d")
_WORDLIKE = re.compile(r"[A-Za-z]{2}|^v\d")
_RANDOM = re.compile(r"(?:\d[A-Za-z]+){4}")
_FILE = re.compile(r"[A-Za-z]\.[a-z]{1,5}$")
_OF_THE_TOOLCHAIN = re.compile(
    r"^/(?:Applications|System|var/folders|rustc)/|/DerivedData/|^(?:process\.process|internal/timers)"
)
_MAX_NAME_CHARS = 200
_MAX_SCANNED_CHARS = 400_000


def name_index(omitted: str, shown: str, max_chars: int) -> str:
    """One line of at most `max_chars`, in order of appearance, or ""."""
    if max_chars < 60:
        return ""
    omitted = _ESCAPE.sub(" ", omitted[:_MAX_SCANNED_CHARS])
    counts = Counter(word.rstrip(".-") for word in _WORD.findall(omitted))
    known = set(_WORD.findall(shown))
    names = [
        name
        for name in counts
        if 6 <= len(name) <= _MAX_NAME_CHARS
        and name not in known
        and _CODE_LIKE.search(name)
        and not _OF_THE_TOOLCHAIN.search(name)
        and _WORDLIKE.search(name)
        and sum(map(str.isdigit, name)) * 2 <= len(name)
        and not _RANDOM.search(name.rpartition("/")[2])
    ]
    names = _without_numbered_series(names)
    chosen: set[str] = set()
    written, room, left_out = shown, max_chars - 50, 0
    for name in sorted(names, key=lambda name: _cost(name, counts[name])):
        if len(name) >= room:
            left_out += 1
        elif name not in written:
            chosen.add(name)
            written += " " + name
            room -= len(name) + 1
    if not chosen:
        return ""
    more = f" and {left_out:,} more" if left_out else ""
    return f"[Named in what is omitted: {' '.join(filter(chosen.__contains__, names))}{more}]"


def _cost(name: str, count: int) -> float:
    """Short names, files and names that recur are the best value for their room."""
    return (len(name) + 20) / (math.sqrt(min(count, 4)) * (2 if _FILE.search(name) else 1))


def _without_numbered_series(names: list[str]) -> list[str]:
    """Of `part_1` to `part_900`, the first few say all there is to say."""
    seen: Counter[str] = Counter()
    kept = []
    for name in names:
        series = re.sub(r"\d+", "0", name)
        seen[series] += 1
        if seen[series] <= 12:
            kept.append(name)
    return kept
