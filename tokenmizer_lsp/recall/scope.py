"""Which sessions' work is still going on, and what is open in them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tokenmizer_lsp.base.facts import OPEN_TASK, STALE_AFTER_S, UNRESOLVED_ERROR, Node, Session
from tokenmizer_lsp.base.view import Graph

Present = Callable[[Node], Node]
"""Gives a node as it stands today: its files by their present names, an old error unverified."""

_MAX_SESSIONS = 8
_MAX_OPEN = 100


@dataclass(frozen=True, slots=True)
class Scope:
    sessions: Sequence[Session]
    """Newest first. A resume block continues the first in which something was asked."""
    now: float
    """The time from which ages count back."""


def current_scope(graph: Graph, branch: str) -> Scope:
    """The recent sessions on this branch, or, if it has none, on the branch last worked on.

    Sessions that a program drove count only in a repository that has no others.
    """
    by_people = bool(graph.sessions(by_people=True, limit=1))
    newest = graph.sessions(by_people=by_people, limit=4 * _MAX_SESSIONS)
    if not newest:
        return Scope((), graph.newest_at())
    now = newest[0].updated_at

    def recent_on(name: str) -> list[Session]:
        named = (
            graph.sessions(branch=name, by_people=by_people, limit=_MAX_SESSIONS) if name else []
        )
        # A format that records no branch may have been on any.
        found = {each.id: each for each in (*named, *newest) if each.branch in (name, "")}
        recent = [each for each in found.values() if now - each.updated_at <= STALE_AFTER_S]
        return sorted(recent, key=lambda each: (-each.updated_at, each.id))[:_MAX_SESSIONS]

    return Scope((recent_on(branch) if branch else []) or recent_on(newest[0].branch), now)


def session_scope(session: Session) -> Scope:
    return Scope((session,), session.updated_at)


def open_tasks(graph: Graph, scope: Scope) -> list[Node]:
    return _recent(graph, scope, "task", OPEN_TASK)


def unresolved_errors(graph: Graph, scope: Scope, present: Present) -> list[Node]:
    """The open and the unverified ones."""
    return [present(node) for node in _recent(graph, scope, "error", UNRESOLVED_ERROR)]


def _recent(graph: Graph, scope: Scope, node_type: str, statuses: Sequence[str]) -> list[Node]:
    found = {
        node.id: node
        for session in scope.sessions
        for node in graph.nodes([node_type], statuses=statuses, session=session.id, limit=_MAX_OPEN)
        if scope.now - node.updated_at <= STALE_AFTER_S
    }
    return list(found.values())
