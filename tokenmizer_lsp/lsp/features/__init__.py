"""What the editor shows: hovers, diagnostics, lenses, actions and symbols."""

from __future__ import annotations

from typing import Any


def register(server: Any) -> None:
    """Add the features' handlers to a server."""


def refresh(server: Any, memory: Any, paths: set[str] | None) -> None:
    """Show what changed: the graph if `paths` is None, else these files."""
