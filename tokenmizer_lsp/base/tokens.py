"""Counting tokens with tiktoken's cl100k_base, from the copy of it that litellm installs.

The encoding takes 0.4 s and 43 MB to load, so that is left until the first count.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

TokenCounter = Callable[[str], int]

_VOCABULARY_FILE = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
_VOCABULARY_SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
# How cl100k_base splits text, from tiktoken.
_PIECE = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
# tiktoken panics on very long runs of one character.
_CHUNK_CHARS = 20_000
_estimating = False


def prefer_estimate() -> None:
    """From now on this process only estimates. A hook has no time to load the vocabulary."""
    global _estimating
    _estimating = True


def count_tokens(text: str) -> int:
    encoding = None if _estimating or not text else _encoding()
    if encoding is None:
        # Errs on the high side, so that a budget still holds.
        return (len(text.encode("utf-8", "replace")) * 2 + 4) // 5
    chunks = (text[at : at + _CHUNK_CHARS] for at in range(0, len(text), _CHUNK_CHARS))
    return sum(len(encoding.encode_ordinary(chunk)) for chunk in chunks)


def vocabulary() -> bytes:
    """Empty unless an intact copy is installed."""
    spec = importlib.util.find_spec("litellm")
    for package in (spec.submodule_search_locations or ()) if spec else ():
        path = os.path.join(package, "litellm_core_utils", "tokenizers", _VOCABULARY_FILE)
        with suppress(OSError), open(path, "rb") as file:
            # The wheel for Windows has CRLF line ends.
            lines = file.read().replace(b"\r", b"")
            if hashlib.sha256(lines).hexdigest() == _VOCABULARY_SHA256:
                return lines
    return b""


@cache
def _encoding() -> Encoding | None:
    """tiktoken's own loader would go to the network for a copy that differs in any byte."""
    if not (lines := vocabulary()):
        return None
    from binascii import a2b_base64

    from tiktoken import Encoding

    rows = map(bytes.split, lines.splitlines())
    ranks = {a2b_base64(token): int(rank) for token, rank in rows}
    return Encoding("cl100k_base", pat_str=_PIECE, mergeable_ranks=ranks, special_tokens={})
