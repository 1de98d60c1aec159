"""Counting tokens with tiktoken's cl100k_base, from the copy of it that litellm installs.

The encoding takes 0.4 s and 43 MB to load, so that is left until the first count.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

TokenCounter = Callable[[str], int]

_VOCABULARY_FILE = "9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
_VOCABULARY_SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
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
    folder = None if _estimating or not text else vocabulary_folder()
    if folder is None:
        # Errs on the high side, so that a budget still holds.
        return (len(text.encode("utf-8", "replace")) * 2 + 4) // 5
    chunks = (text[at : at + _CHUNK_CHARS] for at in range(0, len(text), _CHUNK_CHARS))
    return sum(len(_encoding(folder).encode_ordinary(chunk)) for chunk in chunks)


@cache
def _encoding(folder: str) -> Encoding:
    import tiktoken

    os.environ["TIKTOKEN_CACHE_DIR"] = folder
    return tiktoken.get_encoding("cl100k_base")
