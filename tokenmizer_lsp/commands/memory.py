"""One checkout's memory, opened: what every command, hover and hook works on."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import iso
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.events import Event
from tokenmizer_lsp.base.facts import Evidence, Node, Session
from tokenmizer_lsp.base.settings import load_settings
from tokenmizer_lsp.graph.nodes import aged
from tokenmizer_lsp.ingest.placing import Exclusions
from tokenmizer_lsp.ingest.report import Progress, Report
from tokenmizer_lsp.store.corrections import Corrections
from tokenmizer_lsp.store.store import Store
from tokenmizer_lsp.workspace.identity import find_checkout
from tokenmizer_lsp.workspace.live import LiveDiagnostics
from tokenmizer_lsp.workspace.tree import Tree

if TYPE_CHECKING:
    from tokenmizer_lsp.ingest.importer import Importer

Ingest = Callable[[list[str], bool], Report]
"""Imports the given paths, or all that is unread, after discarding the graph if asked to."""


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
        roots = {self.root, Path(self.checkout.main_root)}
        self.enabled = all(map(self.settings.enabled_in, roots))
        self.store.hidden_assistants = frozenset(self.settings.exclude_assistants)
        excluding = bool(self.settings.exclude_paths)
        self.store.hides_path = Exclusions(self.settings).covers if excluding else None

    def importer(self) -> Importer:
        from tokenmizer_lsp.ingest.importer import Importer

        return Importer(self.checkout, self.store, self.settings)

    def ingest_here(self, paths: list[str], rebuild: bool) -> Report:
        return self.importer().ingest(paths, rebuild, self.progress)

    def generation(self) -> int:
        return self.store.generation()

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
            from tokenmizer_lsp.commands.handlers.code_lookup import Lookup

            node = Lookup(self).against_code(node)
        hides = self.store.hides_path
        located = (self.tree.locate(path) or path for path in node.files)
        files = tuple(dict.fromkeys(path for path in located if not (hides and hides(path))))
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
            "rejected": list(node.rejected),
            "replaces": list(node.replaces),
            "replacedBy": list(node.replaced_by),
            "conflictsWith": list(node.conflicts_with),
            "evidence": [_evidence_json(evidence) for evidence in node.evidence],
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
