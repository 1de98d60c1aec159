"""What the clause model sees of a clause. Training and inference share it."""

from __future__ import annotations

import re
from collections.abc import Container
from itertools import pairwise
from typing import NamedTuple

from tokenmizer_lsp.extract.chats.word_classes import inflection, word_class
from tokenmizer_lsp.prose.paths import as_path
from tokenmizer_lsp.prose.words import STOP_WORDS, stem

_TOKEN = re.compile(
    r"\w+(?=n't\b)|n't\b|'(?:s|re|m|ve|ll|d)\b|[./]?\w+(?:[-./]\w+)*(?:\(\))?%?|[^\w\s]", re.I
)


class Token(NamedTuple):
    start: int
    end: int
    word: str
    """In lower case if it is a common word, else its shape: no project's names are learnt."""
    sort: str
    """Its class and inflection if it has a class, else the same as `word`."""
    group: str
    shape: str


def tokens(text: str, vocabulary: Container[str]) -> list[Token]:
    found = []
    for match in _TOKEN.finditer(text.rstrip(".! ")):
        written = match[0]
        lower = "—" if written in "–-" else written.lower()
        shape = _shape(written, first=match.start() == 0)
        group = word_class(written)
        word = lower if lower in vocabulary else shape
        sort = f"{group}+{inflection(lower)}" if group else word
        found.append(Token(match.start(), match.end(), word, sort, group, shape))
    return found


def _shape(word: str, *, first: bool) -> str:
    if not word[-1].isalnum() and len(word) == 1:
        return "<mark>"
    if as_path(word):
        return "<path>"
    if word[0].isdigit():
        return "<number>"
    if not word[int(first) :].islower() and len(word) > 1:
        return "<name>"
    return f"<{inflection(word.lower())}>"


_GRAMMAR = STOP_WORDS | {"'s", "'m", ",", ":", ";", "(", "—", '"', "=", "instead"}
_EDGE = Token(0, 0, "|", "|", "|", "|")
_SLOT = Token(0, 0, "_", "_", "_", "_")


def gap_features(clause: list[Token], gap: int) -> list[str]:
    """Of the place before token `gap`, as the start or the end of the thing spoken of."""
    padded = [_EDGE, _EDGE, _EDGE, *clause, _EDGE, _EDGE, _EDGE]
    far, second, left, right, third, beyond = padded[gap : gap + 6]
    before, after = clause[:gap], clause[gap:]
    return [
        f"l {left.word}", f"r {right.word}", f"L {left.sort}", f"R {right.sort}",
        f"ls {left.shape}", f"rs {right.shape}", f"ss {left.shape} {right.shape}",
        f"l2 {second.sort}", f"r2 {third.sort}", f"l3 {far.sort}", f"r3 {beyond.sort}",
        f"ll {second.word} {left.word}", f"rr {right.word} {third.word}",
        f"LL {second.sort} {left.sort}", f"RR {right.sort} {third.sort}",
        f"LR {left.sort} {right.sort}", f"Ls {left.sort} {right.shape}",
        f"sR {left.shape} {right.sort}",
        f"b# {_uncommon(before)}", f"a# {_uncommon(after)}",
        f"ba# {_uncommon(before)} {_uncommon(after)}",
        f"bn {min(gap, 8)}", f"an {min(len(after), 8)}",
        *{f"b {token.group or token.word}" for token in before},
        *{f"a {token.group or token.word}" for token in after},
    ]  # fmt: skip


def _uncommon(stretch: list[Token]) -> int:
    return min(3, sum(token.word == token.shape and not token.group for token in stretch))


def kind_features(clause: list[Token], start: int, end: int) -> list[str]:
    """Of a clause whose tokens from `start` to `end` are the thing spoken of."""
    thing = clause[start:end]
    framing = [*clause[:start], *([_SLOT] if thing else []), *clause[end:]]
    found = {f"size {min(len(framing), 4)}", f"uncommon {_uncommon(framing)}"}
    for token in framing:
        found |= {f"w {stem(token.word)}", f"S {token.sort}", f"g {token.group}", token.shape}
    for one, other in pairwise([_EDGE, *framing, _EDGE]):
        found |= {f"ww {one.word} {other.word}", f"SS {one.sort} {other.sort}"}
    groups = [token.group for token in framing if token.group not in ("", "the", "we")]
    found |= {f"gg {one} {other}" for at, one in enumerate(groups) for other in groups[at + 1 :]}
    if thing:
        bare = "bare" if len(framing) == 1 else "framed"
        found |= {f"first {thing[0].shape}", f"{bare} first {thing[0].shape} {thing[0].group}"}
        found |= {f"in {token.group or token.shape}" for token in thing}
        found |= {f"{bare} in {token.sort}" for token in thing if token.group}
        found |= {f"{bare} in {token.word}" for token in thing if token.word in _GRAMMAR}
        if all(token.shape == "<path>" or token.word in (",", "and") for token in thing):
            found.add("only paths")
        found |= {f"length {min(len(thing) // 3, 6)}", f"last {thing[-1].shape}"}
    return sorted(found)
