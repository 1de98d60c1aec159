"""Which edit wrote each line of a text, found from the edits' anchors alone.

An anchor whose head is met at the start of a line is a seed. The seed is extended both ways,
across any line breaks, into a *run*. The longest runs are believed first, and each anchor is
used once, so a copy of a line elsewhere in the file gets no credit.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from tokenmizer_lsp.workspace.anchors import (
    CHECKSUM_MASK,
    HEAD_BYTES,
    HEAD_MASK,
    Anchor,
    essences,
    squeezed_lines,
    unpack,
)

_MAX_INDEXED_ANCHORS = 30_000
_MAX_SEED_PAIRS = 400
_DISTINCTIVE_BYTES = 16
_CONVINCING_BYTES = 60
_NEAR_ANCHORS = 3
_NEIGHBOUR_GAP_BYTES = 400
_IMPORT = re.compile(rb"import|from[\w.]+import|use[\w:]+$|using[\w.]+$|package|#include|require")


def is_import(essence: bytes) -> bool:
    return bool(_IMPORT.match(essence))


class _Run(NamedTuple):
    stretch: int
    first: int
    last: int
    """The range of anchors, inclusive."""
    start: int
    end: int
    """The range of the text's essence."""


class _Text:
    def __init__(self, text: str) -> None:
        self.lines = essences(text)
        self.stream = b"".join(self.lines)
        self.starts = [0, *accumulate(map(len, self.lines))]
        self.counts = Counter(self.lines)

    def lines_within(self, start: int, end: int) -> Iterator[int]:
        """The lines that lie wholly in a range of the stream and have an essence."""
        for line in range(bisect_left(self.starts, start), bisect_right(self.starts, end) - 1):
            if self.lines[line]:
                yield line

    def is_distinctive(self, line: int) -> bool:
        essence = self.lines[line]
        rare = len(essence) >= _DISTINCTIVE_BYTES and self.counts[essence] == 1
        return rare and not is_import(essence)


class Authorship:
    """The index of one file's edits, given as their fingerprints, newest first."""

    def __init__(self, fingerprints: Sequence[str]) -> None:
        self._stretches: list[list[Anchor]] = []
        self._edit_of: list[int] = []
        self._seeds: dict[int, dict[int, dict[int, list[tuple[int, int]]]]] = {}
        room = _MAX_INDEXED_ANCHORS
        for edit, fingerprint in enumerate(fingerprints):
            for stretch in unpack(fingerprint) if room > 0 else ():
                number = len(self._stretches)
                self._stretches.append(stretch)
                self._edit_of.append(edit)
                room -= len(stretch)
                for index, (head, checksum, length, _, _) in enumerate(stretch):
                    by_checksum = self._seeds.setdefault(head, {}).setdefault(length, {})
                    by_checksum.setdefault(checksum, []).append((number, index))

    def attribute(self, text: str) -> dict[int, int]:
        """For each line (from 0) that an edit wrote, that edit's index."""
        if not self._stretches:
            return {}
        subject = _Text(text)
        owners: dict[int, int] = {}
        closers: dict[int, int] = {}
        for run in self._believed(sorted(self._runs(subject), key=self._rank), subject):
            for start, end in self._written_spans(run, closers):
                lines = list(subject.lines_within(start, end))
                # A formatter may have joined a written line to an unchanged one.
                for edge in (start, end - 1):
                    line = bisect_right(subject.starts, edge) - 1
                    if run.start <= subject.starts[line] and subject.starts[line + 1] <= run.end:
                        lines.append(line)
                for line in lines:
                    owners.setdefault(line, self._edit_of[run.stretch])
        _add_closers(owners, closers, squeezed_lines(text), subject)
        return owners

    def _runs(self, text: _Text) -> Iterator[_Run]:
        stream, seeds = text.stream, self._seeds
        covered: set[tuple[int, int, int]] = set()
        for essence, position in zip(text.lines, text.starts, strict=False):
            if not essence:
                continue
            by_length = seeds.get(crc32(stream[position : position + HEAD_BYTES]) & HEAD_MASK)
            for length, by_checksum in by_length.items() if by_length else ():
                checksum = crc32(stream[position : position + length]) & CHECKSUM_MASK
                places = by_checksum.get(checksum, ())
                if len(places) * text.counts[essence] > _MAX_SEED_PAIRS:
                    continue
                for number, index in places:
                    if (number, index, position) not in covered:
                        yield self._extended(stream, number, index, position, covered)

    def _extended(
        self, stream: bytes, number: int, index: int, at: int, covered: set[tuple[int, int, int]]
    ) -> _Run:
        stretch = self._stretches[number]
        first, start = index, at
        while first:
            _, checksum, length, _, _ = stretch[first - 1]
            if length > start or crc32(stream[start - length : start]) & CHECKSUM_MASK != checksum:
                break
            first, start = first - 1, start - length
        last, end = index, at + stretch[index].length
        while last + 1 < len(stretch):
            _, checksum, length, _, _ = stretch[last + 1]
            if crc32(stream[end : end + length]) & CHECKSUM_MASK != checksum:
                break
            covered.add((number, last + 1, end))
            last, end = last + 1, end + length
        return _Run(number, first, last, start, end)

    def _rank(self, run: _Run) -> tuple[int, int]:
        return run.start - run.end, self._edit_of[run.stretch]

    def _believed(self, runs: list[_Run], text: _Text) -> list[_Run]:
        """The runs that are no coincidence, in the order in which they may claim lines."""
        kept: list[_Run] = []
        taken: dict[int, dict[int, _Run]] = {}
        for found in runs:
            by_anchor = taken.setdefault(found.stretch, {})
            run = self._untaken(found, by_anchor)
            near = (
                *range(run.first - _NEAR_ANCHORS, run.first),
                *range(run.last + 1, run.last + 1 + _NEAR_ANCHORS),
            )
            if run.first <= run.last and (
                any(_are_close(run, by_anchor[index]) for index in near if index in by_anchor)
                or self._is_convincing(run, text)
            ):
                kept.append(run)
                by_anchor.update(dict.fromkeys(range(run.first, run.last + 1), run))

        def precedence(run: _Run) -> tuple[int, int]:
            # An edit found whole, context and all, is certain; of those the newest has the line.
            return (
                (0, self._edit_of[run.stretch]) if self._is_whole(run) else (1, run.start - run.end)
            )

        return sorted(kept, key=precedence)

    def _is_convincing(self, run: _Run, text: _Text) -> bool:
        if any(map(text.is_distinctive, text.lines_within(run.start, run.end))):
            return True
        if run.first == run.last:
            return False
        long_or_whole = run.end - run.start >= _CONVINCING_BYTES or self._is_whole(run)
        return long_or_whole and text.stream.count(text.stream[run.start : run.end]) == 1

    def _is_whole(self, run: _Run) -> bool:
        return run.first == 0 and run.last == len(self._stretches[run.stretch]) - 1

    def _untaken(self, run: _Run, taken: dict[int, _Run]) -> _Run:
        """The first part of a run whose anchors no longer run has used. It may be empty."""
        stretch = self._stretches[run.stretch]
        first, start = run.first, run.start
        while first <= run.last and first in taken:
            first, start = first + 1, start + stretch[first].length
        last, end = first - 1, start
        while last < run.last and last + 1 not in taken:
            last, end = last + 1, end + stretch[last + 1].length
        return _Run(run.stretch, first, last, start, end)

    def _written_spans(self, run: _Run, closers: dict[int, int]) -> Iterator[tuple[int, int]]:
        """Each unbroken range that the edit wrote. Notes the closers after each anchor's end."""
        start = position = run.start
        for anchor in self._stretches[run.stretch][run.first : run.last + 1]:
            if anchor.written:
                position += anchor.length
                closers.setdefault(position, anchor.closers)
                continue
            if start < position:
                yield start, position
            start = position = position + anchor.length
        if start < position:
            yield start, position


def _are_close(one: _Run, other: _Run) -> bool:
    """Whether two runs of one stretch are close in the text, and in the edit's order."""
    before, after = (one, other) if one.first < other.first else (other, one)
    return 0 <= after.start - before.end <= _NEIGHBOUR_GAP_BYTES


def _add_closers(
    owners: dict[int, int], closers: dict[int, int], squeezed: list[bytes], text: _Text
) -> None:
    """Lines such as `}` go with the line before them, as many as its edit wrote there."""
    for line, edit in list(owners.items()):
        following = line + 1
        while following < len(text.lines) and not text.lines[following]:
            following += 1
        if following > line + 1:
            bare = [number for number in range(line + 1, following) if squeezed[number]]
            owners.update(dict.fromkeys(bare[: closers.get(text.starts[following], 0)], edit))
