"""A digest of a CSV or TSV file: what each column holds, and a few rows."""

from __future__ import annotations

import csv
import io
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tokenmizer_lsp.base.display import clip, counted
from tokenmizer_lsp.compact.cuts import shortened
from tokenmizer_lsp.prose.words import terms

_MAX_DISTINCT = 1_000
_MAX_COLUMNS = 200
_MAX_MATCHES = 20


@dataclass(slots=True)
class _Column:
    name: str
    values: Counter[str] = field(default_factory=Counter)
    empty: int = 0
    numbers: int = 0
    others: int = 0
    total: float = 0
    least: tuple[float, str] = (math.inf, "")
    most: tuple[float, str] = (-math.inf, "")

    def add(self, cell: str) -> None:
        if not cell:
            self.empty += 1
            return
        if cell in self.values or len(self.values) < _MAX_DISTINCT:
            self.values[cell] += 1
        try:
            number = float(cell)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            self.others += 1
            return
        self.numbers += 1
        self.total += number
        self.least, self.most = min(self.least, (number, cell)), max(self.most, (number, cell))

    def described(self) -> str:
        if self.numbers > 4 * self.others:
            facts = [f"{self.least[1]} to {self.most[1]}, mean {self.total / self.numbers:.6g}"]
            facts += [f"{self.others:,} not numbers"] * bool(self.others)
        elif len(self.values) == _MAX_DISTINCT:
            facts = [f"{_MAX_DISTINCT:,} or more values"]
        else:
            common = [f"{clip(v, 40)} ×{n:,}" for v, n in self.values.most_common(5) if n > 1]
            facts = [counted(len(self.values), "value"), *common]
        facts += [f"{self.empty:,} empty"] * bool(self.empty)
        return f"{clip(self.name, 60)}: {', '.join(facts)}"


def delimiter_of(text: str) -> str:
    """The character that parts each of the first rows into the same number of cells, or ""."""
    for delimiter in ("\t", ",", ";"):
        try:
            rows = list(_rows(text[:20_000], delimiter))[:-1][:20]
        except csv.Error:
            continue
        if len(rows) >= 3 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1:
            return delimiter
    return ""


def table_digest(text: str, delimiter: str, fits: Callable[[str], bool], query: str) -> str | None:
    """None if the text is not a table after all."""
    wanted = set(terms(query))
    first: list[tuple[int, list[str]]] = []
    matches: list[tuple[int, list[str]]] = []
    number, most_hits, last = 0, 1, []
    try:
        rows = _rows(text, delimiter)
        header = next(rows, [])
        columns = [_Column(name) for name in header[:_MAX_COLUMNS]]
        for number, row in enumerate(rows, 1):
            for column, cell in zip(columns, row, strict=False):
                column.add(cell.strip())
            last = [(number, row)]
            first += last * (number <= 3)
            hits = len(wanted.intersection(terms(" ".join(row)))) if wanted else 0
            if hits > most_hits:
                most_hits, matches = hits, []
            matches += last * (hits == most_hits and len(matches) < _MAX_MATCHES)
    except csv.Error:
        return None
    heading = [f"{counted(number, 'row')}, {counted(len(header), 'column')}"]
    heading += [column.described() for column in columns]
    digest = ""
    for shown in (first + matches + last, matches[:5] + first[:1], matches[:1]):
        digest = "\n".join(heading) + "\n" + _written(header, dict(shown), number, delimiter)
        if fits(digest):
            break
    return digest


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def _written(header: list[str], rows: dict[int, list[str]], total: int, delimiter: str) -> str:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    writer.writerows([header] if rows else [])
    done = 0
    for number in [*sorted(rows), total + 1]:
        if number > done + 1:
            out.write(f"[… {counted(number - done - 1, 'row')} omitted]\n")
        if number in rows:
            writer.writerow(shortened(cell, 120) for cell in rows[number])
        done = number
    return out.getvalue().rstrip("\n")
