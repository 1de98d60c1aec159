"""What the user said about the memory. It has a file of its own, which outlasts the database."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.events import Event, Record, stable_id
from tokenmizer_lsp.base.files import replace_file
from tokenmizer_lsp.base.locations import open_private
from tokenmizer_lsp.store.holds import Seen

FILE_NAME = "corrections.jsonl"

MarkKind = Literal[
    "pin", "unpin", "confirm", "unconfirm", "retire", "unretire", "resolve", "uphold", "overrule"
]
"""A decision is upheld when it is pinned while current, and overruled when its rival prevails."""


class Erasure(Record, frozen=True):
    """A phrase to remove, known only by its hash."""

    scope: str
    """An event, a session, a checkpoint, a `copy_name`, or empty for everywhere."""
    opening: str
    length: int
    digest: str

    @classmethod
    def of(cls, scope: str, phrase: str) -> Erasure:
        return cls(scope, phrase[:2], len(phrase), stable_id(phrase))

    def applied(self, text: str, instead: str = "") -> str:
        at = text.find(self.opening)
        while 0 <= at <= len(text) - self.length:
            if stable_id(text[at : at + self.length]) == self.digest:
                text = text[:at] + instead + text[at + self.length :]
                at += len(instead)
            else:
                at += 1
            at = text.find(self.opening, at)
        return text


class _Correction(Record, frozen=True, tag=True, tag_field="is"):
    id: str


class Note(_Correction, frozen=True):
    event: Event


class Hold(_Correction, frozen=True):
    """Keeps a node as the user saw it, for the marks and notes that name it."""

    seen: Seen


class Mark(_Correction, frozen=True):
    mark: MarkKind
    targets: tuple[int, ...]
    at: float
    lasting: bool = False
    """False in format 1, where a target could stand for an extractor's wording."""


class Forget(_Correction, frozen=True):
    """It holds ids and hashes only."""

    events: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    """Also the ids of nodes and checkpoints, and the names of copies and of prompts' words."""
    erasures: tuple[Erasure, ...] = ()
    since: float = 0
    """The time of the oldest thing forgotten. Checkpoints from then on may hold it."""
    until: float = 0
    """Everything said up to this time is forgotten, whether or not it has been read."""
    checkpoints: tuple[str, ...] = ()
    """Those that the erasures make clean. Any other from `since` on is deleted."""


Correction = Note | Hold | Mark | Forget
_DECODER = msgspec.json.Decoder(Correction)


def new_id() -> str:
    return secrets.token_hex(8)


def raw(folder: Path) -> bytes:
    path = folder / FILE_NAME
    return path.read_bytes() if path.exists() else b""


def read(folder: Path) -> tuple[list[Correction], list[str]]:
    return parse(raw(folder), folder / FILE_NAME)


def parse(content: bytes, origin: Path) -> tuple[list[Correction], list[str]]:
    """The readable corrections, and a message for each line that is not."""
    found: list[Correction] = []
    problems = []
    for number, line in enumerate(decode(content).split("\n"), 1):
        try:
            found += [_DECODER.decode(line)] if line.strip() else []
        except ValueError as error:
            problems.append(f"{origin}: line {number} was skipped: {error}")
    return found, problems


def append(folder: Path, corrections: Iterable[Correction]) -> None:
    with open(folder / FILE_NAME, "ab", opener=open_private) as file:
        # The leading line break ends any line that a crash left half written.
        file.write(b"\n" + _lines(corrections))
        file.flush()
        os.fsync(file.fileno())


def write(
    folder: Path, corrections: Iterable[Correction], *, keep_unreadable: bool = False
) -> None:
    """A line that cannot be read may hold anything, so it goes whenever words are erased."""
    lines = [line.encode() for line in decode(raw(folder)).split("\n")] if keep_unreadable else []
    unreadable = b"".join(line + b"\n" for line in lines if parse(line, folder)[1])
    replace_file(folder / FILE_NAME, _lines(corrections) + unreadable)


def _lines(corrections: Iterable[Correction]) -> bytes:
    return b"".join(msgspec.json.encode(one) + b"\n" for one in corrections)
