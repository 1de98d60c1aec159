"""Turns, and the bounded window of them that extraction may look at."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tokenmizer_lsp.base.events import Event, Prompt, Rewind

TURNS_BEFORE = 2
TURNS_AFTER = 2
MAX_TURN_EVENTS = 200


@dataclass(frozen=True, slots=True)
class Turn:
    """A prompt and what followed it in one thread. A very long turn is cut into several."""

    index: int
    events: tuple[Event, ...]
    abandoned: bool = False
    """The user rewound past it: its edits happened, but its words no longer hold."""
    memo: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """For work that depends on this turn alone, which neighbouring windows would repeat."""

    @property
    def prompt(self) -> Prompt | None:
        body = self.events[0].body
        return body if isinstance(body, Prompt) else None

    @property
    def ends_with_its_edits(self) -> bool:
        """Aider gives its one reply first and then applies it, so no report is to be waited for."""
        return self.events[0].assistant == "aider"


@dataclass(frozen=True, slots=True)
class Window:
    """The turn to extract from, with its neighbours, oldest first, as context."""

    before: tuple[Turn, ...]
    turn: Turn
    after: tuple[Turn, ...]


def split_turns(
    events: Iterable[Event], first_index: int = 0, rewinds: Sequence[Event] = ()
) -> Iterator[Turn]:
    """Cut one thread's events, in order, into turns. `rewinds` are the thread's Rewind events."""

    def close(index: int, run: list[Event]) -> Turn:
        first = run[0]
        undone = any(
            isinstance(rewind.body, Rewind)
            and first.order >= rewind.body.from_order
            and (first.at, first.order) < (rewind.at, rewind.order)
            for rewind in rewinds
        )
        return Turn(index, tuple(run), undone)

    index, run = first_index, list[Event]()
    for event in events:
        if run and (isinstance(event.body, Prompt) or len(run) == MAX_TURN_EVENTS):
            yield close(index, run)
            index, run = index + 1, []
        run.append(event)
    if run:
        yield close(index, run)


def windows(turns: Iterable[Turn]) -> Iterator[Window]:
    """Each turn's window, holding only a few turns in memory. Abandoned turns are no context."""
    held: list[Turn] = []
    position = 0

    def window() -> Window:
        before, after = held[:position], held[position + 1 :]
        return Window(
            tuple(turn for turn in before if not turn.abandoned),
            held[position],
            tuple(turn for turn in after if not turn.abandoned),
        )

    def advance() -> None:
        nonlocal position
        if position == TURNS_BEFORE:
            del held[0]
        else:
            position += 1

    for turn in turns:
        held.append(turn)
        if len(held) - position > TURNS_AFTER:
            yield window()
            advance()
    while position < len(held):
        yield window()
        advance()
