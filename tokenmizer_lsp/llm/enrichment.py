"""Reading old history on request: what it would take, and doing it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tokenmizer_lsp.llm.failures import OF_THE_INPUT, ModelError
from tokenmizer_lsp.llm.library import price
from tokenmizer_lsp.llm.reading import Due, Reader, input_tokens
from tokenmizer_lsp.store.store import Store

# Allowances for each call, beside the instructions and the turn, which are counted.
_KNOWN_TOKENS, _REPLY_TOKENS = 250, 150
_BAD_TURNS_IN_A_ROW = 5


@dataclass
class Estimate:
    turns: int
    calls: int
    tokens: int
    cost: float | None


@dataclass
class Outcome:
    read: int = 0
    facts: int = 0
    failed: int = 0
    left: int = 0
    problems: list[str] = field(default_factory=list)


def estimate(store: Store, model: str, turns: Sequence[Due]) -> Estimate:
    calls = [tokens for due in turns for tokens in input_tokens(store, due)]
    read, written = sum(calls) + _KNOWN_TOKENS * len(calls), _REPLY_TOKENS * len(calls)
    cost = price(model, read, written) if calls else 0.0
    return Estimate(len(turns), len(calls), read + written, cost)


def enrich(
    reader: Reader, turns: Sequence[Due], progress: Callable[[int, int], None] | None = None
) -> Outcome:
    """Each turn is saved as it is read, so a run that stops loses nothing."""
    outcome, in_a_row = Outcome(), 0
    for done, due in enumerate(turns):
        if progress:
            progress(done, len(turns))
        try:
            facts = reader.read(due, retry=True)
        except ModelError as error:
            outcome.problems = list(dict.fromkeys([*outcome.problems, str(error)]))
            outcome.failed += error.kind in OF_THE_INPUT
            in_a_row += 1
            if error.kind not in OF_THE_INPUT or in_a_row == _BAD_TURNS_IN_A_ROW:
                outcome.left = len(turns) - done - (error.kind in OF_THE_INPUT)
                break
        else:
            outcome.read += facts is not None
            outcome.facts += facts or 0
            in_a_row = 0
    return outcome
