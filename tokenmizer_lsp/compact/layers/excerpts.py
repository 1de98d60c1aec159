"""Fitting any text into a budget by showing some of its lines exactly, with their numbers."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable

from tokenmizer_lsp.base.display import counted
from tokenmizer_lsp.compact.cuts import shortened
from tokenmizer_lsp.prose.words import terms

_OUTLINE = re.compile(
    r"#{1,6} |\s{0,4}(?:(?:export|pub|public|private|async|default|static) )*"
    r"(?:def|class|func|fn|function|interface|struct|enum|impl|trait|type|module)\b"
)
_MAX_LINE_CHARS = 1_000
_MAX_SHOWN_LINES = 20_000
_MAX_MATCHES = 200
_LINES_AROUND = (1, -1, 2, 3, -2, 4, 5, 6, 7, 8)


def excerpts(text: str, fits: Callable[[str], bool], query: str) -> str:
    """Lines that answer the query and their neighbours, then the outline, then the opening."""
    lines = text.removesuffix("\n").split("\n")
    matches = matching_lines(lines, query)
    wanted = [at for match in matches[:3] for at in (match, *(match + n for n in _LINES_AROUND))]
    wanted += matches
    wanted += range(3)
    wanted += [at for at, line in enumerate(lines) if _OUTLINE.match(line)]
    wanted += range(min(len(lines), _MAX_SHOWN_LINES))
    order = [at for at in dict.fromkeys(wanted) if 0 <= at < len(lines)][:_MAX_SHOWN_LINES]
    low, high = 0, len(order)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if fits(_written(lines, order[:middle])) else (low, middle - 1)
    return _written(lines, order[:low])


def matching_lines(lines: list[str], query: str) -> list[int]:
    """Best first: a word counts for more the fewer lines hold it."""
    wanted = set(terms(query))
    if not wanted:
        return []
    # A stem's last letter may not be the word's, as in `query` and `queries`.
    openings = re.compile("|".join(re.escape(term[: max(2, len(term) - 1)]) for term in wanted))
    held = {
        at: hits
        for at, line in enumerate(lines)
        if openings.search(line.lower()) and (hits := wanted.intersection(terms(line[:2_000])))
    }
    spread = Counter(term for hits in held.values() for term in hits)
    weights = {term: math.log(1 + len(lines) / number) for term, number in spread.items()}
    return sorted(held, key=lambda at: -math.fsum(weights[term] for term in held[at]))[
        :_MAX_MATCHES
    ]


def _written(lines: list[str], chosen: list[int]) -> str:
    out: list[str] = []
    done = 0
    for at in [*sorted(chosen), len(lines)]:
        if at == done + 1 and not lines[done].strip():
            out.append(lines[done])
        elif at > done:
            out.append(f"[… {counted(at - done, 'line')} omitted: {done + 1}-{at}]")
        out += [shortened(line, _MAX_LINE_CHARS) for line in lines[at : at + 1]]
        done = at + 1
    return "\n".join(out)
