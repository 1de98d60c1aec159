"""What recall may ask of a repository's memory. The store answers; recall does no I/O itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.events import Event
from tokenmizer_lsp.base.exchanges import Exchange
from tokenmizer_lsp.base.facts import Edge, Node, Session
from tokenmizer_lsp.base.turns import Turn


class Graph(Protocol):
    """Paths here are as recorded, relative to the root: renames are the workspace's business."""

    def newest_at(self) -> float:
        """The time of the newest event, from which every age counts back. 0 if there is none."""

    def node(self, node_id: str) -> Node | None: ...

    def nodes(
        self,
        types: Sequence[str] = (),
        *,
        statuses: Sequence[str] = (),
        session: str = "",
        files: Sequence[str] = (),
        pinned: bool = False,
        rules: bool = False,
        confirmed: bool = False,
        limit: int | None = None,
    ) -> list[Node]:
        """The nodes that meet every condition given, most recently updated first."""

    def nodes_citing(self, event_ids: Sequence[str]) -> list[Node]: ...

    def edges(self, node_id: str = "") -> list[Edge]:
        """The edges that start or end at a node, or all of them."""

    def sessions(
        self, *, branch: str = "", by_people: bool = False, limit: int | None = None
    ) -> list[Session]:
        """Conversations, most recently active first."""

    def session(self, id_or_prefix: str) -> Session | None: ...

    def last_turns(self, session: str, limit: int) -> list[Turn]:
        """The end of a session's main thread, oldest first, without abandoned turns."""

    def exchanges(self, session: str, limit: int) -> list[Exchange]:
        """The end of a session's main thread, oldest first, without abandoned turns."""

    def event(self, event_id: str) -> Event | None: ...

    def window_of(self, event_id: str, before: int = 0) -> list[Turn]:
        """The turn that holds an event, after up to `before` earlier turns of its thread."""

    def edits(self, paths: Sequence[str], limit: int | None = None) -> list[Event]:
        """The edits of these files, newest first. A command that wrote one comes as that Edit."""

    def changes(
        self,
        *,
        id: str = "",
        session: str = "",
        files: Sequence[str] = (),
        edits: Sequence[str] = (),
        since: float | None = None,
        until: float | None = None,
        limit: int | None = None,
    ) -> list[Change]:
        """The changes that meet every condition given, newest first. `edits` are events' ids."""

    def decisions_of(self, edits: Sequence[str]) -> list[Node]:
        """The decisions that any of these events carried out."""
