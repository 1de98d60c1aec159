"""What the model has spent and failed at, shared by every process through the store."""

from __future__ import annotations

import time
from operator import add, sub

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from tokenmizer_lsp.base.sheets import Backlog
from tokenmizer_lsp.llm.failures import ModelError
from tokenmizer_lsp.store.model_statements import meta_under
from tokenmizer_lsp.store.store import Store

_DAY, _UNREADABLE = "model day ", "model unreadable "
_FAILURE, _SINCE = "model failure", "model since"


class Spending(Struct):
    tokens: int = 0
    calls: int = 0
    cost: float = 0
    """In US dollars, for the calls whose price litellm knows."""
    unpriced: int = 0
    """The other calls."""

    def __add__(self, other: Spending) -> Spending:
        return Spending(*map(add, astuple(self), astuple(other)))

    def __sub__(self, other: Spending) -> Spending:
        return Spending(*map(sub, astuple(self), astuple(other)))


class LastFailure(Struct):
    model: str
    kind: str
    message: str
    at: float


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store

    def today(self) -> Spending:
        return self._spending(_today())

    def total(self) -> Spending:
        days = meta_under(self._store, _DAY)
        return sum((msgspec.json.decode(day, type=Spending) for day in days), Spending())

    def reserve(self, tokens: int, daily_tokens: int) -> str:
        """Count the most that a call can use before it is made. Returns the day, for `settle`."""
        day = _today()
        with self._store.writing():
            spent = self._spending(day)
            if spent.tokens + tokens > daily_tokens:
                raise ModelError(
                    "budget",
                    f"the next call could take {tokens:,} tokens, and {spent.tokens:,} of today's "
                    f"{daily_tokens:,} are used (setting modelDailyTokens)",
                )
            spent.tokens += tokens
            self._save(_DAY + day, spent)
        return day

    def settle(self, day: str, reserved: int, used: int, cost: float | None) -> None:
        with self._store.writing():
            spent = self._spending(day)
            spent.tokens = max(0, spent.tokens + used - reserved)
            if used:
                spent.calls += 1
                spent.cost += cost or 0
                spent.unpriced += cost is None
            self._save(_DAY + day, spent)

    def note_unreadable(self, due: Backlog) -> None:
        self._store.set_meta(_UNREADABLE + due.session, due.until)

    def is_unreadable(self, due: Backlog) -> bool:
        """Whether the model failed on this session, which has not changed since."""
        return bool(self._store.meta(_UNREADABLE + due.session) == due.until)

    def enabled_since(self) -> float:
        """When a server first ran the pass here. Whatever is older is history."""
        with self._store.writing():
            if not self._store.meta(_SINCE):
                self._store.set_meta(_SINCE, time.time())
            return float(self._store.meta(_SINCE))

    def reply_tokens(self, model: str) -> int:
        """The room for a reply that this model last proved to need, or 0."""
        return int(self._store.meta(f"model room {model}", 0))

    def note_reply_tokens(self, model: str, tokens: int) -> None:
        self._store.set_meta(f"model room {model}", tokens)

    def failure(self) -> LastFailure | None:
        stored = self._store.meta(_FAILURE)
        return msgspec.json.decode(stored, type=LastFailure) if stored else None

    def note_failure(self, model: str, error: ModelError) -> None:
        self._save(_FAILURE, LastFailure(model, error.kind, str(error), time.time()))

    def clear_failure(self) -> None:
        if self._store.meta(_FAILURE):
            self._store.set_meta(_FAILURE, "")

    def _spending(self, day: str) -> Spending:
        return msgspec.json.decode(self._store.meta(_DAY + day, "{}"), type=Spending)

    def _save(self, key: str, value: Struct) -> None:
        self._store.set_meta(key, msgspec.json.encode(value).decode())


def _today() -> str:
    return time.strftime("%Y-%m-%d")
