"""Fingerprints of the lines that an edit wrote, from which the text cannot be read back.

A line is reduced to its *essence*: what is left without the white space, quotes, brackets and
separators that formatters change. Joined, a file's essences are the same however its lines are
wrapped. An anchor is six bytes: the essence's length and checksum, and a checksum of the first
few bytes from its start onward, by which it is looked up. This is a stored format.
"""

from __future__ import annotations

import binascii
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

# Hooks read anchors, and have no time to load the events.
if TYPE_CHECKING:
    from tokenmizer_lsp.base.events import Hunk

HEAD_BYTES = 12
HEAD_MASK = 0x7FFF
CHECKSUM_MASK = 0xFFFFF
MAX_ANCHORS = 5000
CONTEXT_LINES = 3
MAX_LENGTH = 0x3FF
_MAX_CLOSERS = 3
_ANCHOR_BYTES = 6
_SPACE = b" \t\r\f\v"
_PUNCTUATION = b"\"'`,;(){}[]\\"


class Anchor(NamedTuple):
    head: int
    checksum: int
    length: int
    written: bool
    """False for an unchanged line that only helps to find its neighbours."""
    closers: int
    """How many written lines of bare punctuation, such as `}`, come straight after it."""


def squeezed_lines(text: str) -> list[bytes]:
    """Each line without its white space."""
    return text.encode("utf-8", "replace").translate(None, _SPACE).split(b"\n")


def essences(text: str) -> list[bytes]:
    return text.encode("utf-8", "replace").translate(None, _SPACE + _PUNCTUATION).split(b"\n")


def forms(text: str) -> list[bytes]:
    """Each line's essence, or for a line that has none, its punctuation."""
    return [a or b for a, b in zip(essences(text), squeezed_lines(text), strict=True)]


def fingerprint(hunks: Sequence[Hunk]) -> str:
    """An edit's anchors as text: a word for each stretch of written lines with its context."""
    words: list[str] = []
    room = MAX_ANCHORS
    for hunk in hunks:
        for stretch in _stretches(hunk):
            if room <= 0:
                return " ".join(words)
            words.append(_packed(stretch[:room]))
            room -= len(stretch)
    return " ".join(words)


def unpack(anchors: str) -> list[list[Anchor]]:
    """The stretches of a fingerprint. A damaged one is left out."""
    stretches = []
    for word in anchors.split():
        try:
            data = binascii.a2b_base64(word)
        except ValueError:
            continue
        numbers = (
            int.from_bytes(data[at : at + _ANCHOR_BYTES])
            for at in range(0, len(data) - _ANCHOR_BYTES + 1, _ANCHOR_BYTES)
        )
        stretches.append(
            [
                Anchor(n >> 33, n >> 13 & CHECKSUM_MASK, n >> 3 & MAX_LENGTH, n & 4 > 0, n & 3)
                for n in numbers
            ]
        )
    return stretches


_Line = tuple[bytes, bool, int]


def _stretches(hunk: Hunk) -> Iterator[list[_Line]]:
    present = [
        (essence or squeezed, essence)
        for essence, squeezed in zip(essences(hunk.new), squeezed_lines(hunk.new), strict=True)
        if squeezed
    ]
    changes = _written(list(filter(None, forms(hunk.old))), [form for form, _ in present])
    lines: list[bytes] = []
    written: list[bool] = []
    closers: list[int] = []
    counting = False
    for (_, essence), is_new in zip(present, changes, strict=True):
        if essence:
            lines.append(essence)
            written.append(is_new)
            closers.append(0)
            counting = True
        elif counting := counting and is_new:
            closers[-1] += 1
    spans: list[list[int]] = []
    for index in (index for index, is_new in enumerate(written) if is_new):
        if spans and index - CONTEXT_LINES <= spans[-1][1]:
            spans[-1][1] = index + CONTEXT_LINES + 1
        else:
            spans.append([max(index - CONTEXT_LINES, 0), index + CONTEXT_LINES + 1])
    for start, end in spans:
        yield list(zip(lines[start:end], written[start:end], closers[start:end], strict=True))


def _written(old: list[bytes], new: list[bytes]) -> list[bool]:
    if not old or len(old) * len(new) > MAX_ANCHORS**2:
        before = set(old)
        return [line not in before for line in new]
    if b"".join(old).translate(None, _PUNCTUATION) == b"".join(new).translate(None, _PUNCTUATION):
        return [False] * len(new)
    from rapidfuzz.distance import Indel

    def inserted(step: int) -> set[int]:
        changes = Indel.editops(old[::step], new[::step])
        return {change.dest_pos for change in changes if change.tag == "insert"}

    # Where repeated lines leave it open which copy is the new one, neither is called written.
    forward, backward = inserted(1), inserted(-1)
    return [n in forward and len(new) - 1 - n in backward for n in range(len(new))]


def _packed(stretch: list[_Line]) -> str:
    stream = b"".join([line[0] for line in stretch])
    packed = []
    position = 0
    for essence, written, closers in stretch:
        flags = written << 2 | min(closers, _MAX_CLOSERS)
        # A line too long for one anchor takes several; a generated one is not worth them.
        length = len(essence)
        for start in (
            range(0, min(length, 4 * MAX_LENGTH), MAX_LENGTH) if length > MAX_LENGTH else (0,)
        ):
            piece = essence[start : start + MAX_LENGTH]
            head = crc32(stream[position + start : position + start + HEAD_BYTES]) & HEAD_MASK
            number = head << 33 | (crc32(piece) & CHECKSUM_MASK) << 13 | len(piece) << 3 | flags
            packed.append(number.to_bytes(_ANCHOR_BYTES))
        position += length
    return binascii.b2a_base64(b"".join(packed), newline=False).decode()
