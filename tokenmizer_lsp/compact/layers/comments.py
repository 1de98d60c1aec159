"""Removing comments from source code, with a real lexer so that strings are safe."""

from __future__ import annotations

import re
from typing import Any

MAX_SOURCE_CHARS = 500_000
# Comments that a compiler, a linter or a licence gives meaning to.
_DIRECTIVE = re.compile(
    r"^#!|coding[:=]|noqa|type:|pragma|pylint|pyright|mypy:|fmt:|nolint|eslint|prettier-|biome-"
    r"|@ts-|@jsx|<reference|^//go:|\+build|^//export |#include|#cgo|frozen_string_literal|rubocop"
    r"|shellcheck|__PURE__|webpack[A-Z]|^/\*[!+]|SPDX-|^# ?syntax="
)


def lexer_for(name: str) -> Any:
    """The Pygments lexer for a file name, or None."""
    from pygments.lexers import find_lexer_class_for_filename

    kind = find_lexer_class_for_filename(name)
    return kind() if kind else None


def without_comments(text: str, name: str) -> str:
    """The text as it is, if its language is unknown or the lexer cannot follow it."""
    from pygments.token import Comment, Error

    lexer = lexer_for(name) if len(text) <= MAX_SOURCE_CHARS else None
    if lexer is None:
        return text
    source = text.replace("\r\n", "\n") + "\n"
    tokens = [(kind, value) for _, kind, value in lexer.get_tokens_unprocessed(source)]
    if "\0" in text or "".join(value for _, value in tokens) != source:
        return text
    if any(kind is Error for kind, _ in tokens):
        return text
    pieces: list[str] = []
    comment = ""
    # Some lexers give one comment as several tokens.
    for kind, value in [*tokens, (None, "")]:
        if kind in (Comment, Comment.Single, Comment.Multiline):
            comment += value
            continue
        if comment:
            pieces.append(comment if _DIRECTIVE.search(comment) else _hole(comment))
        pieces.append(value)
        comment = ""
    lines = "".join(pieces).removesuffix("\n").split("\n")
    kept = (_closed(line) for line in lines if "\0" not in line or line.strip("\0 \t"))
    return ("\r\n" if "\r\n" in text else "\n").join(kept)


def _hole(comment: str) -> str:
    """A comment's line breaks may end a statement, so they stay."""
    ending = "\n" if comment.endswith("\n") else ""
    return ("\0\n\0" if "\n" in comment.removesuffix("\n") else "\0") + ending


def _closed(line: str) -> str:
    if line.endswith("\0"):
        line = line.rstrip("\0 \t")
    return line.replace("\0", " ")
