"""The memory as seen from the code: a file's edits, and which of them wrote each of its lines."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.events import Edit, Event
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.recall.index import Index, Wanted
from tokenmizer_lsp.workspace.authorship import Authorship
from tokenmizer_lsp.workspace.commits import Commits
from tokenmizer_lsp.workspace.line_tracking import Marks
from tokenmizer_lsp.workspace.live import LiveDiagnostics
from tokenmizer_lsp.workspace.paths import INNER_WORKTREES
from tokenmizer_lsp.workspace.tree import Tree

MAX_EDITS_PER_FILE = 400

T = TypeVar("T")

_authorship = lru_cache(maxsize=8)(Authorship)


class Place(NamedTuple):
    path: str
    line: int
    """From 0."""
    column: int = 0
    """In characters, from 0."""


@dataclass(frozen=True, slots=True, eq=False)
class Lookup:
    """Keeps its answers, for one state of the graph. Paths are today's; lines count from 0."""

    graph: Graph
    index: Callable[[], Index]
    tree: Tree
    commits: Commits
    marks: Marks
    live: LiveDiagnostics
    hides: Callable[[str], bool]
    """Whether the settings exclude a path."""
    branch: str
    generation: int
    answers: dict[Hashable, Any] = field(default_factory=dict)

    def kept(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self.answers:
            self.answers[key] = work()
        answer: T = self.answers[key]
        return answer

    @property
    def newest_at(self) -> float:
        return self.kept("newest", self.graph.newest_at)

    def names(self, path: str) -> list[str]:
        return self.kept(("names", path), lambda: self.tree.names(path))

    def locate(self, recorded: str) -> str | None:
        return self.kept(("path", recorded), lambda: self.tree.locate(recorded))

    def files_of(self, change: Change) -> list[str]:
        located = (self.locate(path) or path for path in change.files)
        return [path for path in dict.fromkeys(located) if not self.hides(path)]

    def line_text(self, path: str, line: int) -> str:
        lines = split_lines(self.tree.shown_text(path) or "")
        return lines[line] if 0 <= line < len(lines) else ""

    def edits(self, path: str) -> list[Event]:
        """Newest first. Each one's body is its Edit of this file."""

        def find() -> list[Event]:
            # A file in an inner worktree is remembered under its name in that worktree.
            inner = INNER_WORKTREES.fullmatch(path)
            own = (inner and inner[2].partition("/")[2]) or path
            return [] if self.hides(own) else self.graph.edits(self.names(own), MAX_EDITS_PER_FILE)

        return self.kept(("edits", path), find)

    def writers(self, path: str) -> Mapping[int, Event]:
        """The edit that wrote each line that an assistant wrote."""
        if not (edits := self.edits(path)) or not (text := self.tree.shown_text(path)):
            return {}
        known: tuple[str, Mapping[int, Event]] | None = self.answers.get(("writers", path))
        if not known or known[0] != text:
            known = self.answers["writers", path] = text, writers_of(edits, text)
        return known[1]

    def change_of(self, event_id: str) -> Change | None:
        if ("change", event_id) not in self.answers:
            change = next(iter(self.graph.changes(edits=[event_id], limit=1)), None)
            self.answers["change", event_id] = change
            for edit in change.edits if change else ():
                self.answers["change", edit.event] = change
        found: Change | None = self.answers["change", event_id]
        return found

    def search(self, words: Sequence[str], node_type: str, limit: int) -> list[Node]:
        wanted = [Wanted((word,), 1.0) for word in words]
        return self.index().nodes(wanted, [node_type], limit) if words else []


def edit_of(event: Event) -> Edit:
    assert isinstance(event.body, Edit)
    return event.body


def writers_of(edits: Sequence[Event], text: str) -> dict[int, Event]:
    owners = _owners(tuple(edit_of(each).anchors for each in edits), text)
    return {line: edits[index] for line, index in owners.items()}


@lru_cache(maxsize=16)
def _owners(fingerprints: tuple[str, ...], text: str) -> dict[int, int]:
    return _authorship(fingerprints).attribute(text)


@lru_cache(maxsize=16)
def split_lines(text: str) -> list[str]:
    return text.split("\n")
