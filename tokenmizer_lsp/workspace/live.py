"""The errors that other language servers report right now, as the editor forwards them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

MAX_ERRORS_PER_FILE = 100


class LiveError(NamedTuple):
    path: str
    line: int
    """From 0."""
    message: str
    source: str = ""


class LiveDiagnostics:
    """Held in memory only. One thread replaces, and any thread may read."""

    def __init__(self) -> None:
        self._by_path: dict[str, tuple[LiveError, ...]] = {}

    def replace(self, path: str, errors: Sequence[LiveError]) -> None:
        if errors:
            self._by_path[path] = tuple(errors[:MAX_ERRORS_PER_FILE])
        else:
            self._by_path.pop(path, None)

    def in_file(self, path: str) -> tuple[LiveError, ...]:
        return self._by_path.get(path, ())

    def errors(self) -> list[LiveError]:
        return sorted(error for errors in self._by_path.copy().values() for error in errors)
