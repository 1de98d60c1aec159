"""Taking in output of any size in bounded memory: both ends, and the failures in between."""

from __future__ import annotations

import codecs
from collections import deque
from typing import IO

from tokenmizer_lsp.base.decoding import decode, encoding_of
from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.compact import signals
from tokenmizer_lsp.compact.cuts import characters_cut, lines_cut, lines_stood_for, shortened

MAX_HELD_CHARS = 15_000_000
CHUNK_SIZE = 1 << 18
_LINES_AFTER_FAILURE = 3
_SAME_SHAPE_FAILURES = 3


class Collector:
    """Text within `max_chars` comes back whole; of more, about that much is kept."""

    def __init__(self, max_chars: int = MAX_HELD_CHARS) -> None:
        self._max_chars = max_chars
        self._end_chars = max_chars * 2 // 5
        self._room_for_failures = max_chars // 10
        self._head: list[str] = []
        self._head_chars = 0
        self._tail: deque[str] = deque()
        self._tail_chars = 0
        self._middle: list[str] = []
        self._shapes: dict[str, int] = {}
        self._lines_cut = 0
        self._open_line = ""
        self._open_line_cut = 0
        self.total_chars = 0

    def feed(self, text: str) -> None:
        size = min(CHUNK_SIZE, max(1, self._max_chars // 20))
        for at in range(0, len(text), size):
            self._take(text[at : at + size])

    def text(self) -> str:
        if self.total_chars <= self._max_chars:
            return "".join((*self._head, *self._tail))
        head, tail = "".join(self._head), "".join(self._tail)
        gap = [lines_cut(self._lines_cut) + "\n"] if self._lines_cut else []
        return "".join((head, *self._middle, *gap, self._started_line(), tail))

    def _take(self, piece: str) -> None:
        self.total_chars += len(piece)
        if self._head_chars < self._end_chars:
            self._head.append(piece)
            self._head_chars += len(piece)
            return
        self._tail.append(piece)
        self._tail_chars += len(piece)
        while self.total_chars > self._max_chars and self._tail_chars > self._end_chars:
            oldest = self._tail.popleft()
            self._tail_chars -= len(oldest)
            self._sift(oldest)

    def _started_line(self) -> str:
        cut = characters_cut(self._open_line_cut) if self._open_line_cut else ""
        return cut + self._open_line

    def _sift(self, piece: str) -> None:
        whole, newline, rest = piece.rpartition("\n")
        if not newline:
            line = self._open_line + piece
            self._open_line_cut += max(0, len(line) - 1_000)
            self._open_line = line[-1_000:]
            return
        whole = self._started_line() + whole
        self._open_line, self._open_line_cut = rest, 0
        lines = whole.split("\n")
        # The head stops in mid-line, and the first line sifted is the rest of that one.
        wanted = set() if self._middle else {0}
        if self._room_for_failures > 0:
            wanted |= self._failures(whole, lines)
        marked = "[…" in whole
        done = 0
        for number in [*sorted(wanted), len(lines)]:
            passed = lines[done:number]
            self._lines_cut += sum(map(lines_stood_for, passed)) if marked else len(passed)
            if number < len(lines):
                self._keep(lines[number])
            done = number + 1

    def _failures(self, text: str, lines: list[str]) -> set[int]:
        wanted: set[int] = set()
        for number in signals.suspect_lines(text):
            shape = signals.shape(lines[number])
            seen = self._shapes.get(shape, 0)
            if seen >= _SAME_SHAPE_FAILURES:
                continue
            failed = signals.severity(printable(lines[number])) == signals.FAILURE
            if failed or len(self._shapes) < 10_000:
                self._shapes[shape] = seen + 1 if failed else _SAME_SHAPE_FAILURES
            if failed and self._room_for_failures > 0:
                block = range(number, min(len(lines), number + 1 + _LINES_AFTER_FAILURE))
                self._room_for_failures -= sum(min(len(lines[at]), 1_000) + 30 for at in block)
                wanted.update(block)
        return wanted

    def _keep(self, line: str) -> None:
        if self._lines_cut:
            self._middle.append(lines_cut(self._lines_cut) + "\n")
            self._lines_cut = 0
        self._middle.append(shortened(line, 1_000) + "\n")


def bounded(text: str, max_chars: int) -> str:
    if len(text) <= max_chars:
        return text
    collector = Collector(max_chars)
    collector.feed(text)
    return collector.text()


def read_bounded(stream: IO[bytes]) -> str:
    """All of a stream as text, or about MAX_HELD_CHARS of it with the cuts marked."""
    data = stream.read(MAX_HELD_CHARS + 1)
    if len(data) <= MAX_HELD_CHARS:
        return decode(data)
    decoder = codecs.getincrementaldecoder(encoding_of(data))("replace")
    collector = Collector()
    while data:
        collector.feed(decoder.decode(data))
        data = stream.read(CHUNK_SIZE)
    collector.feed(decoder.decode(b"", final=True))
    return collector.text()


def is_binary(opening: bytes) -> bool:
    is_utf16 = encoding_of(opening) in ("utf-16", "utf-16-le")
    return "\0" in decode(opening) if is_utf16 else b"\0" in opening
