"""A digest of one of the workspace's files, for an assistant that need not read it whole."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.compact.bounded import MAX_HELD_CHARS, is_binary, read_bounded
from tokenmizer_lsp.compact.layers.excerpts import excerpts
from tokenmizer_lsp.compact.layers.pipeline import DIGEST_TOKENS, LayerOptions, compress_text
from tokenmizer_lsp.compact.rules import built_in_rules

MAX_FILE_BYTES = 1_000_000_000
LEAST_BUDGET_TOKENS = 20


def analyze_file(
    root: str | os.PathLike[str], path: str, budget_tokens: int | None = None, query: str = ""
) -> dict[str, Any]:
    """`{text, path, kind, tokensBefore, tokensAfter, layers}`, in budget and with secrets masked.

    `path` is absolute or relative to `root`. One that leads outside, even by a link, is refused.
    """
    budget = DIGEST_TOKENS if budget_tokens is None else budget_tokens
    if budget < LEAST_BUDGET_TOKENS:
        raise BadArgument(f"budget: must be at least {LEAST_BUDGET_TOKENS} tokens")
    workspace = Path(os.path.realpath(root))
    try:
        file = Path(os.path.realpath(workspace / path))
    except ValueError:
        raise BadArgument(f"path: {path!r} is not a file name") from None
    if not file.is_relative_to(workspace):
        raise BadArgument(f"path: {path} is outside the workspace")
    source, name = read_file(file)
    options = LayerOptions(name, budget, query)
    result = compress_text(mask(source), options, built_in_rules(), count_tokens)
    text, layers = result.text, result.layers

    def fits(candidate: str) -> bool:
        return len(candidate) <= 20 * budget and count_tokens(candidate) <= budget

    if not fits(text):
        text = excerpts(text, fits, query)
        layers["excerpts"] = result.tokens_before - sum(layers.values()) - count_tokens(text)
    return {
        "text": printable(text),
        "path": file.relative_to(workspace).as_posix(),
        "kind": result.kind,
        "tokensBefore": result.tokens_before,
        "tokensAfter": count_tokens(text),
        "layers": layers,
    }


def read_file(file: Path) -> tuple[str, str]:
    """A text file's content, and the name to tell its kind by.

    Of a file too large to hold, only the ends and the failures are read, which makes it a log.
    """
    try:
        if not file.is_file():
            raise BadArgument(f"{file}: {'not a file' if file.exists() else 'no such file'}")
        size = file.stat().st_size
        if size > MAX_FILE_BYTES:
            raise BadArgument(f"{file}: larger than {MAX_FILE_BYTES // 10**9} GB")
        with file.open("rb") as stream:
            if is_binary(stream.read(8_192)):
                raise BadArgument(f"{file}: a binary file of {size:,} bytes, not text")
            stream.seek(0)
            return read_bounded(stream), file.name + ".log" * (size > MAX_HELD_CHARS)
    except OSError as error:
        raise BadArgument(f"{file}: {error.strerror}") from None
