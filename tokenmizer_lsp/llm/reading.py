"""The reading protocol: a stretch goes out as a sheet, and its reading comes back as an answer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.events import Event, Reading, stable_id
from tokenmizer_lsp.base.sheets import Backlog, Sheet
from tokenmizer_lsp.llm.grounding import grounded
from tokenmizer_lsp.llm.prompt import answer_in
from tokenmizer_lsp.llm.sheets import MAX_BYTES, next_sheet, stretch_count
from tokenmizer_lsp.store import readings
from tokenmizer_lsp.store.model_statements import AGENT
from tokenmizer_lsp.store.store import Store

_BYTES_A_TOKEN = 4
_TOKENS_A_SHEET = 1_200
"""The instructions, and what is shown beside the stretch."""
_ANSWER_SHARE = 0.15


class Workload(NamedTuple):
    """An estimate of what reading takes, with no allowance for a model's thinking."""

    stretches: int
    tokens_read: int
    tokens_written: int

    @property
    def tokens(self) -> int:
        return self.tokens_read + self.tokens_written


def unread_sessions(
    store: Store, *, since: float = 0, session: str = "", quiet_s: float = readings.QUIET_S
) -> list[Backlog]:
    """The most useful first."""
    found = readings.backlog(store, since, quiet_s)
    shown = (due for due in found if due.assistant not in store.hidden_assistants)
    return [due for due in shown if session in ("", due.session)]


def workload(sessions: Iterable[Backlog], max_bytes: int = MAX_BYTES) -> Workload:
    stretches = tokens = 0
    for due in sessions:
        stretches += stretch_count(due, max_bytes)
        tokens += due.size // _BYTES_A_TOKEN
    return Workload(stretches, tokens + stretches * _TOKENS_A_SHEET, int(tokens * _ANSWER_SHARE))


def hand_out(
    store: Store, sessions: Iterable[Backlog], since: float = 0, max_bytes: int = MAX_BYTES
) -> Sheet | None:
    """Reserve the next stretch of the first of these sessions that no other reader has."""
    with store.writing():
        reserved = readings.reserved_sessions(store)
        for due in sessions:
            if due.session not in reserved and (sheet := next_sheet(store, due, since, max_bytes)):
                readings.reserve(store, sheet)
                return sheet
    return None


def sheet_named(store: Store, sheet_id: str) -> Sheet:
    sheet = readings.sheet_named(store, sheet_id.strip())
    if sheet is None:
        raise BadArgument(
            f"no stretch with the id {sheet_id[:40]!r} is waiting for an answer: it may have been "
            "answered, or changed since. `unread` gives the next"
        )
    return sheet


def take_answer(store: Store, sheet_id: str, reply: str) -> Reading:
    """Journal a reading. Raises BadArgument, and changes nothing, if the answer has a fault."""
    with store.changing() as writer:
        sheet = sheet_named(store, sheet_id)
        reading = grounded(sheet, answer_in(reply))
        # Its time is that of the first line that it can cite, from which the graph is derived anew.
        at = min(line.at for line in sheet.lines if line.event)
        own = stable_id("reading", *reading.events)
        writer.add([Event(own, sheet.assistant, sheet.session, at, 0, reading, AGENT)])
        readings.release(store, sheet.id)
    return reading
