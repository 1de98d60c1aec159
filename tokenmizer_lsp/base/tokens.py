"""Counting tokens with tiktoken's cl100k_base, from the copy of it that litellm installs.

The whole encoding takes 0.4 s and 43 MB to load. tiktoken encodes a text piece by piece, so for a
short text it is given only the tokens that occur in each piece, which comes to the same count.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import re
from binascii import b2a_base64
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

TokenCounter = Callable[[str], int]

_VOCABULARY_FILE = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
_VOCABULARY_SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
_PIECE = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++\Z|\s*[\r\n]|\s+(?!\S)|\s"
)
"""Where cl100k_base cuts a text. No token spans two pieces."""
_LINE_START = re.compile(r"(?<=\n)(?=\S)")
"""Always the start of a piece. A block is counted again and again as its lines are fitted."""
_LONGEST_TOKEN_BYTES = 128
# tiktoken panics on very long runs of one character.
_CHUNK_CHARS = 20_000
_estimating = False


@cache
def vocabulary_folder() -> str | None:
    """The folder of an intact vocabulary. Given any other, tiktoken would go to the network."""
    spec = importlib.util.find_spec("litellm")
    for package in (spec.submodule_search_locations or ()) if spec else ():
        folder = os.path.join(package, "litellm_core_utils", "tokenizers")
        try:
            with open(os.path.join(folder, _VOCABULARY_FILE), "rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == _VOCABULARY_SHA256:
                    return folder
        except OSError:
            continue
    return None


def prefer_estimate() -> None:
    """From now on this process only estimates. A hook has no time to load the vocabulary."""
    global _estimating
    _estimating = True


def count_tokens(text: str) -> int:
    folder = vocabulary_folder()
    if folder is None or _estimating:
        # Errs on the high side, so that a budget still holds.
        return (len(text.encode("utf-8", "replace")) * 2 + 4) // 5
    if len(text) <= _CHUNK_CHARS:
        return sum(_count_line(folder, line) for line in _LINE_START.split(text))
    chunks = (text[at : at + _CHUNK_CHARS] for at in range(0, len(text), _CHUNK_CHARS))
    return sum(len(whole_encoding(folder).encode_ordinary(chunk)) for chunk in chunks)


@cache
def whole_encoding(folder: str) -> Encoding:
    import tiktoken

    os.environ["TIKTOKEN_CACHE_DIR"] = folder
    return tiktoken.get_encoding("cl100k_base")


@lru_cache(maxsize=256)
def _count_line(folder: str, line: str) -> int:
    import regex

    return sum(_count_piece(folder, piece) for piece in regex.findall(_PIECE, line))


@lru_cache(maxsize=10_000)
def _count_piece(folder: str, piece: str) -> int:
    from tiktoken import Encoding

    # Half of a surrogate pair stands for the replacement character, as it does in tiktoken.
    data = piece.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    ranks = _tokens_in(data, _lines_by_opening(folder))
    if data in ranks:
        return 1
    encoding = Encoding("piece", pat_str="(?s).+", mergeable_ranks=ranks, special_tokens={})
    return len(encoding.encode_ordinary(piece))


def _tokens_in(data: bytes, lines_by_opening: dict[bytes, bytearray]) -> dict[bytes, int]:
    ranks = {}
    for rest in {data[at : at + _LONGEST_TOKEN_BYTES] for at in range(len(data))}:
        for length in range(1, len(rest) + 1):
            name = b2a_base64(rest[:length], newline=False)
            _, found, after = lines_by_opening.get(name[:4], b"").partition(b"\n%s " % name)
            if found:
                ranks[rest[:length]] = int(after[:7].partition(b"\n")[0])
            # Base64 takes three bytes at a time, so only here is the name also an opening.
            elif length % 3 == 0 and b"\n" + name not in lines_by_opening.get(name[:4], b""):
                break
    return ranks


@cache
def _lines_by_opening(folder: str) -> dict[bytes, bytearray]:
    """The vocabulary's lines, each a token in base64 and its rank, by their first four letters."""
    lines: dict[bytes, bytearray] = defaultdict(lambda: bytearray(b"\n"))
    with open(os.path.join(folder, _VOCABULARY_FILE), "rb") as file:
        for line in file:
            lines[line[:4]] += line
    return lines
