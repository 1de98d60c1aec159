"""One checkout's memory, opened: what every command, hover and hook works on."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.display import iso
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.events import Event
from tokenmizer_lsp.base.facts import Evidence, Node, Session
from tokenmizer_lsp.base.settings import load_settings
from tokenmizer_lsp.graph.nodes import aged
from tokenmizer_lsp.ingest.report import Progress, Report
from tokenmizer_lsp.recall import error_places, referee, story
from tokenmizer_lsp.recall.lookup import Lookup
from tokenmizer_lsp.store.changes import changed_files
from tokenmizer_lsp.store.corrections import Corrections
from tokenmizer_lsp.store.store import Store
from tokenmizer_lsp.workspace.commits import Commits
from tokenmizer_lsp.workspace.identity import find_checkout
from tokenmizer_lsp.workspace.line_tracking import Marks
from tokenmizer_lsp.workspace.live import LiveDiagnostics
from tokenmizer_lsp.workspace.tree import Tree

if TYPE_CHECKING:
    from tokenmizer_lsp.ingest.importer import Importer

Ingest = Callable[[list[str], bool], Report]
"""Imports the given paths, or all that is unread, after discarding the graph if asked to."""

GIT_PATIENCE_S = 45.0
"""How long a command waits for commits to be read. Only the first reading takes long."""
_LEAST_GIT_PATIENCE_S = 0.25
_LOOKUP_LIFE_S = 60
"""Bounds how long a change to the tree that no watcher saw goes unnoticed."""
_MAX_KEPT_ANSWERS = 30_000


class Memory:
    """Safe to use from several threads. Nothing is created on disk until the store is used."""

    def __init__(
        self,
        folder: str | Path,
        editor_settings: Mapping[str, Any] | None = None,
        *,
        busy_timeout_s: float = 30,
    ) -> None:
        self.checkout = find_checkout(str(folder))
        self.root = Path(self.checkout.root)
        self.folder = Path(locations.repository_folder(self.checkout.repository_id))
        self.store = Store(self.folder, busy_timeout_s)
        self.corrections = Corrections(self.store)
        self.tree = Tree(self.root, self.folder, moves=self.store.moves, generation=self.generation)
        self.live = LiveDiagnostics()
        self._commits = Commits(self.tree, self.checkout.git_folder, self.folder, self._edited)
        self._marks = Marks(self.folder)
        self._lookup: tuple[object, Lookup] | None = None
        self.held_generation: int | None = None
        """While this is set, a look-up keeps its answers although the store moves on."""
        self.ingest: Ingest = self.ingest_here
        """A server replaces this, to have its worker process do the importing."""
        self.progress: Progress | None = None
        self.watching = ""
        """How a server's worker learns of changes. Empty when there is no server."""
        self.worker_problem = ""
        self.configure(editor_settings)

    def configure(self, editor_settings: Mapping[str, Any] | None = None) -> None:
        """Read the settings again."""
        self.settings, self.setting_problems = load_settings(self.root, editor_settings)
        self.enabled = self.settings.enabled_in(self.checkout.root, self.checkout.main_root)
        self.store.hide(self.settings)

    def importer(self) -> Importer:
        from tokenmizer_lsp.ingest.importer import Importer

        return Importer(self.checkout, self.store, self.settings)

    def ingest_here(self, paths: list[str], rebuild: bool) -> Report:
        return self.importer().ingest(paths, rebuild, self.progress)

    def generation(self) -> int:
        return self.store.generation()

    def lookup(self, git_patience_s: float = 0) -> Lookup:
        """The memory as seen from the code. Given patience, it first waits for what git knows."""
        generation, branch = self.held_generation or self.generation(), self.checkout.branch()
        if git_patience_s:
            self._commits.refresh(generation, git_patience_s)
        period = time.monotonic() // _LOOKUP_LIFE_S
        stamp = generation, branch, self.tree.version, self._commits.version, period, self.settings
        known = self._lookup
        if not known or known[0] != stamp or len(known[1].answers) > _MAX_KEPT_ANSWERS:
            store = self.store
            fresh = Lookup(
                store, store.index, self.tree,
                self._commits, self._marks, self.live, store.hides_path,
                branch, generation,
            )  # fmt: skip
            known = self._lookup = stamp, fresh
        return known[1]

    def _edited(self) -> tuple[float, set[str]]:
        """When assistants first edited anything, and every name that their files have had."""
        try:
            first_at, paths = changed_files(self.store)
            missing = [path for path in paths if self.tree.stamp(path) is None]
            return first_at, paths.union(filter(None, map(self.tree.locate, missing)))
        finally:
            self.store.close()

    def node(self, node_id: str) -> Node:
        node = self.store.node(node_id.strip())
        if node is None:
            raise BadArgument(f"id: there is no node {node_id!r}; `search` shows ids")
        return node

    def session(self, id_or_prefix: str) -> Session:
        found = self.store.session(id_or_prefix)
        if found is None:
            raise BadArgument(
                f"session: no one session starts with {id_or_prefix!r}; see `sessions`"
            )
        return found

    def now(self) -> float:
        """The time for something that the user does: after all else, even if a clock was ahead."""
        latest = self.store.nodes(limit=1)
        newest_at = max(self.store.newest_at(), latest[0].updated_at if latest else 0)
        return max(time.time(), newest_at + 0.001)

    def record(self, events: Iterable[Event]) -> None:
        """Journal events that are already digested."""
        with self.store.changing() as writer:
            writer.add(events)

    def resolve(self, node_id: str) -> None:
        """Close an error or a task, or let a contested decision prevail."""
        node = self.node(node_id)
        if node.type not in ("error", "task") and node.status != "contested":
            raise UserError(f"{node.id} is a {node.type} with nothing to resolve")
        # An error that has happened again, in a transcript not yet read, stays open.
        at = self.now() if node.type == "decision" else node.updated_at
        marks = self.corrections.marking(["resolve"], node, at)
        for rival in filter(None, map(self.store.node, node.conflicts_with)):
            marks += self.corrections.marking(["overrule"], rival, at)
        self.corrections.add(marks)

    def present(self, node: Node) -> Node:
        """The node as it stands today: at its present paths, aged, and held against the code."""
        if node.status == "open":
            node = aged(node, self.store.newest_at())
        if node.status == "open" and node.files:
            node = error_places.against_code(self.lookup(), node)
        if node.type == "decision" and (node.edits or node.line) and not node.code:
            patience_s = max(self.tree.patience_s(), _LEAST_GIT_PATIENCE_S)
            node = referee.against_code(self.lookup(), node, patience_s)
        located = (self.tree.locate(path) or path for path in node.files)
        files = tuple(dict.fromkeys(path for path in located if not self.store.hides_path(path)))
        label = node.label
        if node.type == "file" and files:
            label = files[0]
        elif node.type == "project":
            label = self.checkout.name
        return replace(node, files=files, label=label)

    def as_json(self, node: Node) -> dict[str, Any]:
        """The public form of a node."""
        node = self.present(node)
        return {
            "id": node.id,
            "type": node.type,
            "label": node.label,
            "status": node.status,
            "rationale": node.rationale or None,
            "files": list(node.files),
            "line": node.line - 1 if node.line else None,
            "at": iso(node.at),
            "updatedAt": iso(node.updated_at),
            "confidence": node.confidence,
            "importance": node.importance,
            "pinned": node.pinned,
            "rule": node.rule,
            "grade": node.grade if node.type == "decision" else None,
            "code": node.code or None,
            "codeNote": node.code_note or None,
            "rejected": list(node.rejected),
            "replaces": list(node.replaces),
            "replacedBy": list(node.replaced_by),
            "conflictsWith": list(node.conflicts_with),
            "evidence": [_evidence_json(evidence) for evidence in node.evidence],
        }

    def change_json(self, change: Change) -> dict[str, Any]:
        """The public form of a change."""
        lookup = self.lookup()
        return {
            "id": change.id,
            "title": story.name_of(lookup, change),
            "request": change.request.text if change.request else None,
            "reason": change.reason.text if change.reason else None,
            "at": iso(change.at),
            "until": iso(change.until),
            "assistant": change.assistant,
            "session": change.session,
            "event": change.edits[0].event,
            "files": lookup.files_of(change),
            "commits": [commit.hash for commit in story.commits_of(lookup, change)],
            "decisions": [self.as_json(node) for node in story.decisions_of(lookup, change)],
        }


def _evidence_json(evidence: Evidence) -> dict[str, Any]:
    return {
        "assistant": evidence.assistant,
        "session": evidence.session,
        "speaker": evidence.speaker,
        "at": iso(evidence.at),
        "quote": evidence.quote,
        "event": evidence.event,
        "branch": evidence.branch or None,
    }
