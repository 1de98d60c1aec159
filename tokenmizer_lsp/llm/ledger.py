"""What the model has read, spent and failed at, shared by every process through the store."""

from __future__ import annotations

import time
from operator import add, sub
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from tokenmizer_lsp.llm.failures import ModelError
from tokenmizer_lsp.store.store import Store

LEASE_S = 1800.0
"""How long a turn stays reserved for a process that may have died while reading it."""

_DAY, _TURN, _FAILURE, _SINCE = "model day ", "model turn ", "model failure", "model since"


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


class Reading(Struct):
    """How far the pass has got with one turn."""

    last_event: str
    state: Literal["reading", "read", "failed"]
    at: float


class Failure(Struct):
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
        days = [msgspec.json.decode(value, type=Spending) for value in self._all(_DAY).values()]
        return sum(days, Spending())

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

    def reading(self, turn: str) -> Reading | None:
        stored = self._store.meta(_TURN + turn)
        return msgspec.json.decode(stored, type=Reading) if stored else None

    def is_due(self, turn: str, last_event: str, *, retry: bool) -> bool:
        """A turn that has grown since it was read is due again. `retry` includes failed ones."""
        known = self.reading(turn)
        if known and known.state == "reading":
            return time.time() - known.at > LEASE_S
        return not known or known.last_event != last_event or (retry and known.state == "failed")

    def claim(self, turn: str, last_event: str, *, retry: bool) -> bool:
        """Of several processes that want a turn, one gets it."""
        with self._store.writing():
            if due := self.is_due(turn, last_event, retry=retry):
                self.mark(turn, last_event, "reading")
        return due

    def mark(self, turn: str, last_event: str, state: Literal["reading", "read", "failed"]) -> None:
        self._save(_TURN + turn, Reading(last_event, state, time.time()))

    def release(self, turn: str) -> None:
        self._store.db.execute("DELETE FROM meta WHERE key = ?", (_TURN + turn,))

    def turns_in_state(self, state: str) -> int:
        """Turns that were forgotten or rewound since are left out."""
        return int(
            self._store.value(
                "SELECT count(*) FROM turns u JOIN meta m ON m.key = ? || u.event "
                "WHERE NOT u.abandoned AND json_extract(m.value, '$.state') = ?",
                _TURN, state,
            )
        )  # fmt: skip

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

    def failure(self) -> Failure | None:
        stored = self._store.meta(_FAILURE)
        return msgspec.json.decode(stored, type=Failure) if stored else None

    def note_failure(self, model: str, error: ModelError) -> None:
        self._save(_FAILURE, Failure(model, error.kind, str(error), time.time()))

    def clear_failure(self) -> None:
        if self._store.meta(_FAILURE):
            self._store.db.execute("DELETE FROM meta WHERE key = ?", (_FAILURE,))

    def _spending(self, day: str) -> Spending:
        return msgspec.json.decode(self._store.meta(_DAY + day, "{}"), type=Spending)

    def _all(self, prefix: str) -> dict[str, str]:
        query = "SELECT key, value FROM meta WHERE key >= ?1 AND key < ?1 || '~'"
        return dict(self._store.db.execute(query, (prefix,)))

    def _save(self, key: str, value: Struct) -> None:
        self._store.set_meta(key, msgspec.json.encode(value).decode())


def _today() -> str:
    return time.strftime("%Y-%m-%d")
