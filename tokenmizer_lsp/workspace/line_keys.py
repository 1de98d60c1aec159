"""Lines as numbers, by which edits, commits and files are compared without keeping any text.

A line's key is the checksum and the length of its essence, as in an anchor. Keys are stored.
"""

from __future__ import annotations

import binascii
import re
import struct
from collections.abc import Iterable, Sequence
from zlib import crc32

from tokenmizer_lsp.base.events import Hunk
from tokenmizer_lsp.workspace.anchors import CHECKSUM_MASK, MAX_LENGTH, essences, unpack

_MIN_BYTES = 8
_MAX_REMOVALS = 1000
_MAX_COMPARED_PAIRS = 40_000
_REWORDED = 0.7
_TOKEN = re.compile(r"\w+|\S")
_PAIR = struct.Struct(">II")


def keys_of(text: str) -> list[int]:
    """Each line's key, or 0 for a line too short to tell from others."""
    return [
        _key(crc32(each[:MAX_LENGTH]) & CHECKSUM_MASK, min(len(each), MAX_LENGTH))
        for each in essences(text)
    ]


def written_keys(anchors: str) -> frozenset[int]:
    written = (anchor for stretch in unpack(anchors) for anchor in stretch if anchor.written)
    return frozenset(_key(anchor.checksum, anchor.length) for anchor in written) - {0}


def weight(keys: Iterable[int]) -> int:
    """How much text these lines hold."""
    return sum(key & MAX_LENGTH for key in keys)


def removals(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """The key of each line that is gone, to that of the line that says the same now, or to 0.

    A line says the same if it was wrapped again, or if only a few of its names changed.
    """
    old_text, new_text = "\n".join(old), "\n".join(new)
    before = dict(zip(keys_of(old_text), old, strict=False))
    after = dict(zip(keys_of(new_text), new, strict=False))
    gone = [key for key in before if key and key not in after]
    came = [key for key in after if key and key not in before]
    if came and b"".join(essences(old_text)) == b"".join(essences(new_text)):
        return dict.fromkeys(gone, came[0])
    if not 0 < len(gone) * len(came) <= _MAX_COMPARED_PAIRS:
        return dict.fromkeys(gone, 0)
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import extractOne

    candidates = [_TOKEN.findall(after[key][:MAX_LENGTH]) for key in came]

    def successor(line: str) -> int:
        tokens = _TOKEN.findall(line[:MAX_LENGTH])
        best = extractOne(
            tokens, candidates, scorer=Indel.normalized_similarity, score_cutoff=_REWORDED
        )
        # Another number is another choice.
        return came[best[2]] if best and {*filter(str.isdigit, tokens)} <= {*best[0]} else 0

    return {key: successor(before[key]) for key in gone}


def packed_removals(hunks: Sequence[Hunk]) -> str:
    found: dict[int, int] = {}
    for hunk in hunks:
        old, new = hunk.old.split("\n"), hunk.new.split("\n")
        if hunk.old and not set(new).issuperset(old):
            found |= removals(old, new)
    packed = b"".join(_PAIR.pack(*pair) for pair in list(found.items())[:_MAX_REMOVALS])
    return binascii.b2a_base64(packed, newline=False).decode()


def unpacked_removals(packed: str) -> dict[int, int]:
    try:
        return dict(_PAIR.iter_unpack(binascii.a2b_base64(packed)))
    except (ValueError, struct.error):
        return {}


def _key(checksum: int, length: int) -> int:
    return checksum * (MAX_LENGTH + 1) + length if length >= _MIN_BYTES else 0
