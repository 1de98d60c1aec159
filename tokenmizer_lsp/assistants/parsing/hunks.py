"""The ways in which assistants write down an edit, as Hunks and Edits."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from tokenmizer_lsp.base.events import Edit, Hunk

_CONTEXT_LINES = 3
_MAX_COMPARED_LINES = 20_000
_PATCH_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_CHANGES: dict[str, Literal["create", "update", "delete"]] = {
    "Add": "create",
    "Update": "update",
    "Delete": "delete",
}
_SEARCH = re.compile(r"[<-]{3,} SEARCH>?\s*")
_DIVIDER = re.compile(r"={3,}\s*")
_REPLACE = re.compile(r"[>+]{3,} REPLACE>?\s*")


def hunk_of(lines: Iterable[str]) -> Hunk:
    """One hunk from lines that open with a space, a plus or a minus."""
    old, new = [], []
    for line in lines:
        mark, rest = line[:1], line[1:].removesuffix("\r") + "\n"
        if mark in " -":
            old.append(rest)
        if mark in " +":
            new.append(rest)
    return Hunk("".join(old), "".join(new))


def diff_hunks(diff: str, *, headed: bool = True) -> tuple[Hunk, ...]:
    """The hunks of one file's unified diff. If `headed`, all before the first `@@` is a header."""
    groups: list[list[str]] = [] if headed else [[]]
    for line in diff.rstrip("\r\n").split("\n"):
        if line.startswith("@@"):
            groups.append([])
        elif groups:
            groups[-1].append(line)
    return tuple(hunk for hunk in map(hunk_of, groups) if hunk.old != hunk.new)


def patch_edits(patch: str) -> list[Edit]:
    """The edits in `*** Begin Patch` text, which may stand inside a shell command."""
    body = patch.partition("*** Begin Patch")[2].partition("\n*** End Patch")[0]
    pieces = _PATCH_FILE.split(body)[1:]
    edits = []
    for verb, path, lines in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        moved_to = ""
        if lines.startswith("*** Move to: "):
            moved_to, _, lines = lines.removeprefix("*** Move to: ").partition("\n")
        hunks = diff_hunks(lines, headed=False)
        edits.append(Edit(path.strip(), _CHANGES[verb], hunks, moved_to.strip()))
    return edits


def replacement_hunks(text: str) -> Iterator[tuple[int, Hunk]]:
    """Each SEARCH/REPLACE block, with the index of its first line."""
    sides: list[list[str]] = []
    start = 0
    for index, line in enumerate(text.split("\n")):
        if _SEARCH.fullmatch(line):
            start, sides = index, [[]]
        elif len(sides) == 1 and _DIVIDER.fullmatch(line):
            sides.append([])
        elif len(sides) == 2 and _REPLACE.fullmatch(line):
            yield start, Hunk("".join(sides[0]), "".join(sides[1]))
            sides = []
        elif sides:
            sides[-1].append(line + "\n")


def compared(before: str, after: str) -> tuple[Hunk, ...]:
    """The hunks between two versions of a whole file."""
    from rapidfuzz.distance import Indel

    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    if min(len(old), len(new)) > _MAX_COMPARED_LINES:
        return (Hunk(before, after),)
    spans: list[list[int]] = []
    for tag, old_start, old_end, new_start, new_end in Indel.opcodes(old, new).as_list():
        if tag == "equal":
            continue
        if spans and old_start - spans[-1][1] <= 2 * _CONTEXT_LINES:
            spans[-1][1], spans[-1][3] = old_end, new_end
        else:
            spans.append([old_start, old_end, new_start, new_end])

    def around(lines: list[str], start: int, end: int) -> str:
        return "".join(lines[max(0, start - _CONTEXT_LINES) : end + _CONTEXT_LINES])

    return tuple(Hunk(around(old, *span[:2]), around(new, *span[2:])) for span in spans)
