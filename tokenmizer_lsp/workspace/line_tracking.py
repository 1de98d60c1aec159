"""Following one line, such as an error's, as the text around it changes.

A mark is the checksum of the line and of its neighbours when it was first seen. Marks are kept
in the data folder, so that every process, and the next, follows the same line.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from tokenmizer_lsp.base.secrets import MASK
from tokenmizer_lsp.workspace import log_file
from tokenmizer_lsp.workspace.anchors import forms

LOG_FILE = "marks.jsonl"
_MAX_MARKS = 4000
_NEIGHBOURS = 3
_MIN_PREFIX_BYTES = 24
_CUT_OR_MASKED = re.compile(f"…|{re.escape(MASK)}")
# A comment's marker, or the first half of one that is being typed.
_COMMENTS = {
    **dict.fromkeys(("py", "pyi", "rb", "sh", "ex", "exs", "pl", "r", "toml", "yaml", "yml"), "#"),
    **dict.fromkeys(("sql", "lua", "hs"), r"--|- *$"),
}
_C_COMMENT = r"(?<!:)/[/*]|/ *$"


class LineMark(NamedTuple):
    line: int
    checksum: int
    above: Sequence[int]
    below: Sequence[int]
    unique: bool


class ComparedLines:
    """A text's lines in the form in which they are compared."""

    def __init__(self, text: str, path: str = "") -> None:
        self._forms = forms(text)
        self._whole = list(map(crc32, self._forms))
        marker = _COMMENTS.get(path.rpartition(".")[2].lower(), _C_COMMENT)
        self._comment = re.compile(rf"(?:{marker}).*", re.MULTILINE)
        bare = forms(self._comment.sub("", text))
        # A line is known by its code, so that a comment after it can be typed or changed.
        self._bare = [code or whole for code, whole in zip(bare, self._forms, strict=True)]
        self._checksums = list(map(crc32, self._bare))

    def mark(self, line: int, code: str = "") -> LineMark | None:
        """The line with this code that is nearest to `line`; with no code, that line itself."""
        if code.strip():
            known, *rest = _CUT_OR_MASKED.split(code.strip().partition("\n")[0], 1)
            form = forms(self._comment.sub("", known))[0] or forms(known)[0]
            same = [
                number
                for number, other in enumerate(self._bare)
                if other == form
                or (other.startswith(form) and len(form) >= _MIN_PREFIX_BYTES)
                or (other.startswith(form) and rest and number == line)
            ]
            if not same:
                return None
            line = min(same, key=lambda number: abs(number - line))
        if not 0 <= line < len(self._forms):
            return None
        checksum = self._checksums[line]
        return LineMark(line, checksum, *self._around(line), self._checksums.count(checksum) == 1)

    def find(self, mark: LineMark) -> int | None:
        """Where the marked line is now. A line with twins is known by its neighbours."""

        def likeness(line: int) -> int:
            above, below = self._around(line)
            pairs = (*zip(above, mark.above, strict=False), *zip(below, mark.below, strict=False))
            in_place = sum(one == other for one, other in pairs)
            return in_place + len({*above} & {*mark.above}) + len({*below} & {*mark.below})

        both = enumerate(zip(self._checksums, self._whole, strict=True))
        same = [line for line, checksums in both if mark.checksum in checksums]
        best = max(same, key=lambda line: (likeness(line), -abs(line - mark.line)), default=None)
        if best is None or mark.unique:
            return best
        return best if likeness(best) > len(mark.above) + len(mark.below) else None

    def _around(self, line: int) -> tuple[list[int], list[int]]:
        above = filter(None, reversed(self._checksums[max(line - 20, 0) : line]))
        below = filter(None, self._checksums[line + 1 : line + 21])
        return list(above)[:_NEIGHBOURS], list(below)[:_NEIGHBOURS]


class Marks:
    def __init__(self, data_folder: Path) -> None:
        self._path = data_folder / LOG_FILE
        self._marks: dict[str, LineMark] = {}
        self._size_read = 0

    def follow(self, key: str, lines: ComparedLines, line: int, code: str = "") -> int | None:
        """Today's line for a remembered one, both from 0, or None if it is gone."""
        if not self.has(key):
            if not (mark := lines.mark(line, code)):
                return None
            self._marks[key] = mark
            log_file.append(self._path, [[key, *mark]])
        return lines.find(self._marks[key])

    def has(self, key: str) -> bool:
        """Whether this line was ever found."""
        if key not in self._marks:
            self._read()
        return key in self._marks

    def _read(self) -> None:
        size = log_file.size(self._path)
        if size == self._size_read:
            return
        self._size_read = size
        rows = log_file.read(self._path, width=1 + len(LineMark._fields))
        for key, *fields in rows:
            self._marks.setdefault(str(key), LineMark(*fields))
        if len(rows) > _MAX_MARKS:
            log_file.replace(self._path, rows[-_MAX_MARKS // 2 :])
