"""Sessions as the lines that a model reads. All of this is derived."""

from __future__ import annotations

from typing import Literal, NamedTuple

from tokenmizer_lsp.base.events import Citation, Record, Speaker

LineKind = Literal["USER", "AI", "PLAN", "ANSWER", "COMMIT", "EDIT", "EARLIER", "LATER"]
"""The last two are standing decisions, from before and after the lines that they come with."""

_NUMBER_BYTES = 6


class Line(Record, frozen=True):
    kind: LineKind
    text: str
    event: str = ""
    at: float = 0
    quote: str = ""
    """The words as the event holds them. Empty for an edit and for a standing decision."""
    paths: tuple[str, ...] = ()
    context: bool = False
    """It belongs to an earlier stretch, and is shown to make sense of this one."""
    ids: tuple[str, ...] = ()
    """For a standing decision: its ids in other readings."""
    cited: tuple[Citation, ...] = ()
    """For a standing decision that no reading has: its quotations."""
    ended_by: Literal["anyone", "user", "nobody"] = "anyone"
    """For a standing decision: whose words in a session can end it."""

    @property
    def speaker(self) -> Speaker:
        return "user" if self.kind in ("USER", "ANSWER") else "assistant"

    @property
    def size(self) -> int:
        """About how many bytes it takes once numbered."""
        return len(self.text.encode("utf-8", "replace")) + _NUMBER_BYTES


class Sheet(Record, frozen=True):
    """One stretch of a session, as it was handed to a reader. Its lines count from 1."""

    id: str
    assistant: str
    session: str
    turns: int
    lines: tuple[Line, ...]
    events: tuple[str, ...]
    """All that it spans, so that a later release which finds lines in more of them adds none."""

    @property
    def own(self) -> list[Line]:
        return [line for line in self.lines if line.event and not line.context]

    @property
    def size(self) -> int:
        return sum(line.size for line in self.own)


class Backlog(NamedTuple):
    """The finished turns of one session that no model has read."""

    session: str
    assistant: str
    size: int
    turns: int
    until: float
    """When the last of them ended."""
    is_quiet: bool
