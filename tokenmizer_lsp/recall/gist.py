"""Saying a sentence in fewer words, all of them its own."""

from __future__ import annotations

import re

from tokenmizer_lsp.base.display import clip, one_line

_ADDRESS = re.compile(r"https?://\S{25,}")
_LONG_PATH = re.compile(r"(?<![\w./~:-])@?[/~]?(?:[\w.@-]+/){2,}(?=[\w-]+\.\w)")
_SENTENCE_END = re.compile(r"(?<=[^\s.])(?<!\.[eg])(?:[.;?!] |[。！？])")
_SLACK = 1.25
"""A text this much too long is kept whole: the last few words cost less than a broken thought."""


def shorten(text: str, max_chars: int) -> str:
    """About this long: whole sentences if one ends near the limit, else cut with an ellipsis.

    Long addresses keep their end, and long paths their file's name.
    """
    text = one_line(text).replace(" | ", " / ")
    text = text if text.endswith("/...") else text.rstrip(".:;, ")
    room = int(max_chars * _SLACK)
    if len(text) > room:
        text = _ADDRESS.sub(lambda found: "/".join(found[0].rstrip("/").split("/")[-2:]), text)
        text = _LONG_PATH.sub("", text)
    if len(text) <= room:
        return text
    for end in reversed(list(_SENTENCE_END.finditer(text, max_chars // 3, room))):
        if text.count("(", 0, end.start()) == text.count(")", 0, end.start()):
            return text[: end.end()].rstrip(".; ")
    first, _, rest = text.partition(" ")
    return (
        first + "…" * bool(rest)
        if first.isascii() and len(first) > max_chars
        else clip(text, max_chars)
    )
