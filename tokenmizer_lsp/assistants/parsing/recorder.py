"""Where a format's parser puts what it finds, and what it remembers between reads."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar

from msgspec import Struct

from tokenmizer_lsp.assistants.parsing.fields import Malformed, moment
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor
from tokenmizer_lsp.assistants.parsing.reading_turns import is_reading_command, is_reading_prompt
from tokenmizer_lsp.base.events import (
    Answer,
    Body,
    Command,
    Delegation,
    Edit,
    Event,
    Plan,
    Problem,
    Prompt,
    Prose,
    Read,
    Rewind,
    Todo,
    Usage,
    stable_id,
)
from tokenmizer_lsp.workspace.paths import from_uri

ORDERS_PER_RECORD = 10_000
_MAX_NAME_CHARS = 4096
_MAX_PLACED_PROBLEMS = 1000
_READING_STARTS_WITHIN_S = 300

_Value = TypeVar("_Value")


class State(Struct, omit_defaults=True):
    """The part of a cursor that describes the session: ids, offsets and hashes, never words."""

    session: str = ""
    agent: str = ""
    folder: str = ""
    cwd: str = ""
    branch: str = ""
    at: float = 0.0
    dated: bool = False
    automated: bool = False
    """A program sends this session's prompts."""
    asked: tuple[int, float] | None = None
    """The order and time of the last prompt, until something is edited or settled."""
    reading: bool = False
    """The assistant is reading the history for us, so what it says and does is left out."""
    calls: dict[str, int] = {}
    """The offset of each tool call that awaits its result."""
    todos: dict[str, dict[str, tuple[str, str]]] = {}
    """For each thread, the key and status of each listed item."""
    notes: dict[str, Any] = {}
    """Whatever else one format needs."""


class Foreign(Exception):
    """The session is about another repository."""


class Recorder:
    """Collects one source's events, giving each its id, time, order and place."""

    def __init__(self, assistant: str, state: State, belongs: Belongs, modified_at: float) -> None:
        self.assistant = assistant
        self.state = state
        self.events: list[Event] = []
        self.usages: list[Usage] = []
        self.problems: list[Problem] = []
        self.where = ""
        """What a problem's number counts, such as `line`."""
        self.number = 0
        self.order = 0
        self.commit = self.remote = ""
        self._belongs = belongs
        self._modified_at = modified_at
        self._used_ids: dict[str, int] = {}

    def begin(self, position: int) -> None:
        """Start on the record at this position in the thread."""
        self.order = position * ORDERS_PER_RECORD
        self._used_ids.clear()

    def attempt(self, take: Callable[..., object], *arguments: object) -> None:
        """Run one record's step, so that a damaged record costs nothing but itself."""
        try:
            take(*arguments)
        except Malformed as error:
            self.problem("malformed", str(error))
        except (
            TypeError,
            ValueError,
            LookupError,
            ArithmeticError,
            AttributeError,
            RecursionError,
            StopIteration,
        ):
            self.problem("malformed", "a record of an unexpected shape")

    def problem(self, kind: Literal["malformed", "oversized", "unknown"], cause: str) -> None:
        if len(self.problems) < _MAX_PLACED_PROBLEMS:
            place = f"{self.where} {self.number}: " if self.where else ""
            self.problems.append(Problem(kind, place + cause))
        else:
            self.problems.append(_further_problem(kind))

    def unknown(self, kind: str) -> None:
        plain = len(kind) <= 40 and kind.replace("-", "_").replace(".", "_").isidentifier()
        self.problem("unknown", f"unknown record type `{kind}`" if plain else "unknown record")

    def clock(self, timestamp: object) -> None:
        if at := moment(timestamp):
            self.state.at = max(at, self.state.at)
            self.state.dated = True

    def place(self, cwd: str, branch: str = "") -> None:
        """Note the working folder. The first one decides whether the session is wanted."""
        state = self.state
        if max(len(cwd), len(branch)) > _MAX_NAME_CHARS or "\0" in cwd:
            raise Malformed("the working folder or branch is not a usable name")
        if branch:
            state.branch = "" if branch == "HEAD" else branch
        if cwd:
            state.cwd = from_uri(cwd)
            if not state.folder:
                state.folder = state.cwd
                if not self._belongs(state.folder):
                    raise Foreign

    def settle(self, folder: str) -> None:
        """The session's only folder, or none: then nothing later can make the session wanted."""
        self.place(folder)
        if not self.state.folder and not self._belongs(""):
            raise Foreign

    def emit(self, origin: str, body: Body, *, cwd: str = "", revisable: bool = False) -> None:
        """Add an event. `origin` names its record in a way that a fork's copy keeps.

        The id also depends on what the event says, so that sessions with careless ids stay apart,
        unless it is `revisable`: written again as it grows.
        """
        state = self.state
        if not state.folder and not self._belongs(""):
            return
        if isinstance(body, Prompt):
            state.asked, state.reading = (self.order, self.now()), is_reading_prompt(body.text)
        elif isinstance(body, Edit | Plan | Answer):
            state.asked, state.reading = None, state.reading and not isinstance(body, Edit)
        elif isinstance(body, Command) and is_reading_command(body.command):
            self.start_reading(origin)
        if state.reading and isinstance(body, Prompt | Prose | Todo | Read | Command | Delegation):
            return
        gist = "" if revisable else _gist(body)
        event_id = stable_id(self.assistant, origin, type(body).__name__, gist)
        repeats = self._used_ids[event_id] = self._used_ids.get(event_id, -1) + 1
        self.events.append(
            Event(
                id=stable_id(event_id, repeats) if repeats else event_id,
                assistant=self.assistant,
                session=state.session,
                at=self.now(),
                order=self.order,
                body=body,
                agent=state.agent,
                cwd=cwd or state.cwd,
                branch=state.branch,
            )
        )
        self.order += 1

    def prose(self, origin: str, said: str, *, revisable: bool = False) -> None:
        if said := said.strip():
            self.emit(origin, Prose(said), revisable=revisable)

    def prompt(self, origin: str, typed: str, *, refusal: bool = False) -> None:
        """What a human typed. No human types into a sub-agent's thread."""
        if (typed := typed.strip()) and not self.state.agent:
            self.emit(origin, Prompt(typed, refusal, self.state.automated and not refusal))

    def start_reading(self, origin: str) -> None:
        """At a call of `unread` or `annotate`. A prompt that asked only for that is taken back."""
        state = self.state
        if state.asked and not state.reading:
            order, at = state.asked
            if self.now() - at <= _READING_STARTS_WITHIN_S:
                self.emit(origin, Rewind(order))
        state.asked, state.reading = None, True

    def usage(self, tokens: int | None, window: int | None = None, model: str = "") -> None:
        if tokens and tokens > 0 and not (self.state.agent or self.state.reading):
            self.usages.append(Usage(self.state.session, self.now(), tokens, window or 0, model))

    def now(self) -> float:
        state = self.state
        if not state.dated:
            state.at = max(state.at, self._modified_at)
        return state.at

    def flush(self, cursor: Cursor, bytes_read: int, restarted: bool) -> Batch:
        batch = Batch(
            cursor,
            self.state.folder,
            self.events,
            self.usages,
            self.problems,
            bytes_read,
            restarted,
            commit=self.commit,
            remote=self.remote,
        )
        self.events, self.usages, self.problems = [], [], []
        return batch


@cache
def _further_problem(kind: Literal["malformed", "oversized", "unknown"]) -> Problem:
    """One object stands for any number, which are only counted."""
    return Problem(kind, "and further records")


def keep(recent: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    """Add to a table of the cursor that holds only its newest entries."""
    recent.pop(key, None)
    recent[key] = value
    while len(recent) > limit:
        del recent[next(iter(recent))]


def _gist(body: Body) -> str:
    if isinstance(body, Prompt | Prose | Plan):
        return body.text
    if isinstance(body, Command):
        return body.command
    if isinstance(body, Edit | Read):
        return body.path
    return body.key + body.status if isinstance(body, Todo) else ""
