"""The configured model as the reader: what that would take, and doing it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.events import Reading
from tokenmizer_lsp.base.sheets import Backlog, Sheet
from tokenmizer_lsp.llm import prompt, reading
from tokenmizer_lsp.llm.client import Client
from tokenmizer_lsp.llm.failures import OF_THE_INPUT, ModelError
from tokenmizer_lsp.llm.ledger import Ledger
from tokenmizer_lsp.llm.library import price
from tokenmizer_lsp.llm.sheets import LEAST_BYTES, MAX_BYTES, own_bytes
from tokenmizer_lsp.store import model_statements, readings
from tokenmizer_lsp.store.store import Store

_BAD_SESSIONS_IN_A_ROW = 5


@dataclass
class Estimate:
    turns: int
    calls: int
    tokens: int
    cost: float | None


@dataclass
class Enrichment:
    """`facts` counts decisions, and the other numbers count turns."""

    read: int = 0
    facts: int = 0
    failed: int = 0
    left: int = 0
    problems: list[str] = field(default_factory=list)


def due_sessions(
    store: Store, *, since: float = 0, session: str = "", quiet_s: float = readings.QUIET_S
) -> list[Backlog]:
    """What is unread, less the sessions that were already paid for, one turn at a time."""
    paid_for = model_statements.sessions_read_by_turn(store)
    found = reading.unread_sessions(store, since=since, session=session, quiet_s=quiet_s)
    return [due for due in found if due.session not in paid_for]


def estimate(model: str, sessions: Sequence[Backlog]) -> Estimate:
    work = reading.workload(sessions)
    cost = price(model, work.tokens_read, work.tokens_written) if sessions else 0.0
    return Estimate(sum(due.turns for due in sessions), work.stretches, work.tokens, cost)


class ModelReader:
    def __init__(self, store: Store, client: Client) -> None:
        self._store = store
        self._client = client
        self._ledger = Ledger(store)
        self._max_bytes = MAX_BYTES

    def read(self, due: Backlog, since: float = 0) -> Iterator[Reading]:
        """Journal a session's readings. Of one that is going on, only full stretches are read."""
        store, left = self._store, due.size
        while due.is_quiet or left > own_bytes(self._max_bytes):
            sheet = reading.hand_out(store, [due], since, self._max_bytes)
            if sheet is None:
                return
            try:
                found = self._ask(sheet)
            except ModelError as error:
                if error.kind in ("cut off", "too long") and self._shrink(sheet):
                    continue
                self._ledger.note_failure(self._client.model, error)
                if error.kind in OF_THE_INPUT:
                    self._ledger.note_unreadable(due)
                    self._max_bytes = MAX_BYTES
                raise
            finally:
                readings.release(store, sheet.id)
            self._ledger.clear_failure()
            left -= sheet.size
            yield found

    def _shrink(self, sheet: Sheet) -> bool:
        """Halve the sheets from now on, if this one would then be smaller."""
        while self._max_bytes > LEAST_BYTES:
            self._max_bytes = max(LEAST_BYTES, self._max_bytes // 2)
            if own_bytes(self._max_bytes) < sheet.size:
                return True
        return False

    def _ask(self, sheet: Sheet) -> Reading:
        """An answer with a fault goes back once, with what is wrong."""
        self._client.on_call = lambda: readings.renew(self._store, sheet.id)
        messages = [
            {"role": "system", "content": prompt.INSTRUCTIONS},
            {"role": "user", "content": prompt.fenced_lines(sheet)},
        ]
        while True:
            reply = self._client.complete(messages, prompt.SCHEMA)
            try:
                return reading.take_answer(self._store, sheet.id, reply)
            except prompt.UnfinishedAnswer as error:
                # Not every server says that it stopped early.
                raise ModelError("cut off", str(error)) from None
            except BadArgument as error:
                # A sheet is gone when a part of it may have been forgotten: it is not sent again.
                if len(messages) > 2 or not readings.sheet_named(self._store, sheet.id):
                    raise ModelError("invalid", str(error)) from None
                messages += [
                    {"role": "assistant", "content": reply or "(nothing)"},
                    {"role": "user", "content": f"That is not valid: {error}. Send it all again."},
                ]


def enrich(
    reader: ModelReader,
    sessions: Sequence[Backlog],
    since: float = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Enrichment:
    """Each stretch is saved as it is read, so a run that stops loses nothing."""
    outcome, in_a_row, total = Enrichment(), 0, sum(due.turns for due in sessions)
    progress = progress or (lambda done, total: None)
    for due in sessions:
        before = outcome.read
        progress(before + outcome.failed, total)
        try:
            for found in reader.read(due._replace(is_quiet=True), since):
                outcome.read += found.turns
                outcome.facts += len(found.decisions)
                progress(outcome.read + outcome.failed, total)
        except ModelError as error:
            outcome.problems = list(dict.fromkeys([*outcome.problems, str(error)]))
            if error.kind not in OF_THE_INPUT:
                break
            outcome.failed += due.turns - (outcome.read - before)
            if (in_a_row := in_a_row + 1) == _BAD_SESSIONS_IN_A_ROW:
                break
        else:
            in_a_row = 0
    outcome.left = max(0, total - outcome.read - outcome.failed)
    return outcome
