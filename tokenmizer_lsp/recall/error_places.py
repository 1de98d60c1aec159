"""Where the open errors, and the notes recorded at a line, are in the code today."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Frame
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.graph.nodes import aged
from tokenmizer_lsp.recall.lookup import Lookup, Place
from tokenmizer_lsp.workspace.line_tracking import ComparedLines

MAX_OPEN_ERRORS = 200
_MAX_FRAMES = 8

_lines = lru_cache(maxsize=16)(ComparedLines)


class PlacedError(NamedTuple):
    node: Node
    place: Place


def open_errors(lookup: Lookup) -> dict[str, list[Node]]:
    """This branch's open errors, newest first, by their file; "" for those with none."""
    return lookup.kept("open errors", lambda: _open_errors(lookup))


def errors_in(lookup: Lookup, path: str) -> list[PlacedError]:
    """A file's open errors, without those whose line is gone."""
    found = lookup.kept(("errors", path), lambda: _open_errors(lookup, lookup.names(path)))
    placed = ((node, place_of(lookup, node)) for node in found.get(path, ()))
    return [PlacedError(node, place) for node, place in placed if place]


def listed_errors(lookup: Lookup) -> list[tuple[Node, Place | None]]:
    """The one list of open errors that every count is taken from: the placed ones first."""
    by_path = open_errors(lookup)
    found: list[tuple[Node, Place | None]] = [
        each
        for path in sorted(filter(None, by_path))
        for each in sorted(errors_in(lookup, path), key=lambda error: error.place)
    ]
    placed = {node.id for node, _ in found}
    return found + [
        (node, None)
        for nodes in by_path.values()
        for node in nodes
        if node.id not in placed and against_code(lookup, node).status == "open"
    ]


def place_of(lookup: Lookup, node: Node) -> Place | None:
    frame = _deepest_frame(lookup, node)
    return _followed(lookup, node, frame) if frame else None


def against_code(lookup: Lookup, error: Node) -> Node:
    """An open error at its present line, or unverified if that code was changed or deleted."""
    if not _is_on_this_branch(lookup, error):
        return error
    if place := place_of(lookup, error):
        moved = error.line and error.files and lookup.locate(error.files[0]) == place.path
        return replace(error, line=place.line + 1) if moved else error
    return replace(error, status="unverified") if _had_code_of(lookup, error) else error


def callers(lookup: Lookup, node: Node) -> list[Place]:
    """Where an error's other frames are now."""
    deepest = _deepest_frame(lookup, node)
    frames = node.failure.frames[:_MAX_FRAMES] if node.failure else ()
    places = (_followed(lookup, node, each) for each in frames if each != deepest and each.line)
    return list(dict.fromkeys(filter(None, places)))


def _open_errors(lookup: Lookup, files: Sequence[str] = ()) -> dict[str, list[Node]]:
    by_path: dict[str, list[Node]] = {}
    found = lookup.graph.nodes(["error"], statuses=["open"], files=files, limit=MAX_OPEN_ERRORS)
    for node in found:
        if _is_on_this_branch(lookup, node) and aged(node, lookup.newest_at).status == "open":
            frame = _deepest_frame(lookup, node)
            by_path.setdefault((frame and lookup.locate(frame.path)) or "", []).append(node)
    return by_path


def _had_code_of(lookup: Lookup, error: Node) -> bool:
    """Whether its line was once here. If not, this checkout may merely be behind."""
    frames = error.failure.frames if error.failure else ()
    if any(lookup.marks.has(_mark_key(error, each)) for each in frames[:1]):
        return True
    frame = _deepest_frame(lookup, error)
    path = frame and lookup.locate(frame.path)
    if not path or (lookup.tree.modified_at(path) or 0) <= error.latest.at:
        return False
    return any(edit.session == error.latest.session for edit in lookup.writers(path).values())


def _is_on_this_branch(lookup: Lookup, node: Node) -> bool:
    return not lookup.branch or node.latest.branch in ("", "HEAD", lookup.branch)


def _deepest_frame(lookup: Lookup, node: Node) -> Frame | None:
    if node.failure and node.failure.frames:
        return next((each for each in node.failure.frames if lookup.locate(each.path)), None)
    # A file that is merely named along with a stated error is not where it is.
    has_place = node.files and (node.line or node.failure)
    return Frame(node.files[0], node.line) if has_place else None


def _followed(lookup: Lookup, node: Node, frame: Frame) -> Place | None:
    path = lookup.locate(frame.path)
    text = lookup.tree.shown_text(path) if path else None
    if not path or text is None:
        return None
    if not frame.line:
        return Place(path, _test_line(text, node.failure.test if node.failure else ""))
    lines = _lines(text, path)
    line = lookup.marks.follow(_mark_key(node, frame), lines, frame.line - 1, frame.code)
    return None if line is None else Place(path, line, max(frame.column - 1, 0))


def _mark_key(node: Node, frame: Frame) -> str:
    seen = node.latest if node.type == "error" else node.evidence[0]
    return f"{seen.event} {frame.line} {frame.path}"


def _test_line(text: str, test: str) -> int:
    """For a failure that names a file but no line: where its test is declared, else the top."""
    name = re.split("::| > | › ", test)[-1].partition("[")[0].strip()
    found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) if name else None
    return text.count("\n", 0, found.start()) if found else 0
