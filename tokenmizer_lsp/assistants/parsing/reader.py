"""What the importer needs from each assistant's reader."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from tokenmizer_lsp.assistants.catalog import ASSISTANTS
from tokenmizer_lsp.base.events import Event, Problem, Usage

Cursor = dict[str, Any]
"""JSON that says how far a source was read; empty at first. It is stored unmasked and outlives
`forget`, so it holds offsets, ids and hashes, never a transcript's words."""

Belongs = Callable[[str], bool]
"""Whether a session that started in this recorded folder is wanted."""


@dataclass(frozen=True, slots=True)
class Machine:
    """Where to look: the user's home, the variables that move things, and the checkouts."""

    home: Path
    environ: Mapping[str, str]
    roots: tuple[Path, ...] = ()

    def folder_of(self, assistant: str) -> Path:
        return Path(ASSISTANTS[assistant].home(self.home, self.environ))


@dataclass(slots=True)
class Batch:
    """A few megabytes of a source at most. Its events and its cursor are stored together."""

    cursor: Cursor
    folder: str = ""
    """The first working folder recorded for these events' session, or empty if there is none."""
    events: list[Event] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    bytes_read: int = 0
    restarted: bool = False
    """The source was read from its start, so the problems counted before no longer apply."""
    replaces_session: str = ""
    """This session now consists of these events alone. For documents, not conversations."""
    commit: str = ""
    """The commit that the session recorded as it began, in a read from the source's start."""
    remote: str = ""
    """The remote's URL, likewise. It is not masked."""


class Reader(Protocol):
    @property
    def assistant(self) -> str: ...

    def folders(self, host: Machine) -> list[Path]:
        """The folders to watch recursively. They need not exist, and never include a checkout."""

    def find(self, host: Machine) -> Iterator[Path]:
        """Every source that may belong to one of the checkouts, found without reading it."""

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        """The source to read again when this file changes, if it is one of this reader's."""

    def recognises(self, path: Path, head: bytes) -> bool:
        """Whether a file that opens with these bytes is in this reader's format."""

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        """What is new since the cursor. Of an unwanted session, as little as possible is read.

        An event may be given again with the same id; the later body replaces the earlier.
        Damaged content is a Problem, never an exception.
        """
