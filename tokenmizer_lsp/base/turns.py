"""Turns, and the bounded runs of them that extraction may look at."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tokenmizer_lsp.base.events import Event, Prompt, Rewind

TURNS_BEFORE = 2
TURNS_AFTER = 2
MAX_TURN_EVENTS = 200
STRETCH_TURNS = 40
STRETCH_EVENTS = 600


@dataclass(frozen=True, slots=True)
class Turn:
    """A prompt and what followed it in one thread. A very long turn is cut into several."""

    index: int
    events: tuple[Event, ...]
    abandoned: bool = False
    """The user rewound past it: its edits happened, but its words no longer hold."""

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


@dataclass(frozen=True, slots=True)
class Stretch:
    """The turns whose prose is read together, with the turns before them as context.

    Where a stretch ends depends only on what came before, so an append changes the last alone.
    """

    before: tuple[Turn, ...]
    turns: tuple[Turn, ...]

    @classmethod
    def of(cls, run: Sequence[Window]) -> Stretch:
        return cls(run[0].before, tuple(window.turn for window in run))


def stretches(windows: Iterable[Window]) -> Iterator[list[Window]]:
    """The windows of each stretch. The first window must open one."""
    run: list[Window] = []
    events = 0
    for window in windows:
        if len(run) == STRETCH_TURNS or events >= STRETCH_EVENTS:
            yield run
            run, events = [], 0
        run.append(window)
        events += len(window.turn.events)
    if run:
        yield run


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
