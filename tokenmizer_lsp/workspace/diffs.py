"""Reading the patches that git prints."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

PATCH_OPTIONS = ("-p", "-U0", "--src-prefix=a/", "--dst-prefix=b/", "--inter-hunk-context=0")

_HEADER = re.compile(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@")


@dataclass(slots=True)
class DiffHunk:
    start: int
    """Its first added line, from 0. With none, the line after which the others were removed."""
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


@dataclass(slots=True)
class FileDiff:
    path: str
    old_path: str = ""
    """Empty unless the file was renamed."""
    deleted: bool = False
    hunks: list[DiffHunk] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """The new lines that the patch shows: the whole file, if it has enough context."""


def parse_patch(patch: str) -> Iterator[FileDiff]:
    """Each file of a patch, with one hunk for each unbroken run of changed lines."""
    for section in f"\n{patch}".split("\ndiff --git ")[1:]:
        head, marker, body = section.partition("\n@@ ")
        names, *headers = head.split("\n")
        # Without a rename both names are the same, which tells where the first ends.
        diff = FileDiff(_unquoted(names[: len(names) // 2])[2:])
        for header in headers:
            if header.startswith("rename from "):
                diff.old_path = _unquoted(header.removeprefix("rename from "))
            elif header.startswith("rename to "):
                diff.path = _unquoted(header.removeprefix("rename to "))
            diff.deleted |= header.startswith("deleted file")
        _read_hunks(diff, (marker + body).rstrip("\n").split("\n")[1:])
        yield diff


def _read_hunks(diff: FileDiff, rows: list[str]) -> None:
    line, hunk = 0, None
    for row in rows:
        sign, text = row[:1], row[1:]
        if sign in ("+", "-"):
            if hunk is None:
                diff.hunks.append(hunk := DiffHunk(max(line - 1, 0)))
            if sign == "-":
                hunk.removed.append(text)
                continue
            hunk.start = hunk.start if hunk.added else line
            hunk.added.append(text)
        elif sign == "\\":
            continue
        elif header := _HEADER.match(row):
            line, hunk = int(header[1]) - (header[2] != "0"), None
            continue
        else:
            hunk = None
        diff.lines.append(text)
        line += 1


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    escaped = os.fsencode(name.strip('"'))
    return os.fsdecode(
        codecs.decode(escaped, "unicode_escape", "replace").encode("latin-1", "replace")
    )
