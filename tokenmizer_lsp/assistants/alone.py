"""A hook's work when no server runs: open the memory, and catch up for as long as there is time."""

from __future__ import annotations

import time
from collections.abc import Iterator

from tokenmizer_lsp.assistants import stored
from tokenmizer_lsp.assistants.fence import session_context
from tokenmizer_lsp.commands.handlers.checkpoints import checkpoint
from tokenmizer_lsp.commands.handlers.recall import resume
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.store.recovery import guarded
from tokenmizer_lsp.text import tokens
from tokenmizer_lsp.workspace.identity import Checkout

# The estimate counts about half as much again as the tokenizer, so this is a standard block.
_ESTIMATED_BUDGET = 450
_BUSY_TIMEOUT_S = 0.2
_LISTING_PATIENCE_S = 0.05
_BLOCK_S = 0.08
"""The time to leave for making one block."""


def contexts(checkout: Checkout, session: str, deadline: float) -> Iterator[str]:
    """What is stored, at once, and then what is stored after catching up.

    One step of an import can outlast the deadline, and then the first of these is the answer.
    """
    made_at = stored.stamp(checkout)
    memory = _opened(checkout)
    if not memory.enabled:
        yield ""
        return
    generation = guarded(memory.store, memory.generation)
    if generation:
        yield (context := _context(memory, session))
    _catch_up(memory, deadline - _BLOCK_S)
    if not generation or generation != memory.generation():
        made_at = stored.stamp(checkout)
        yield (context := _context(memory, session))
    if not session:
        stored.save_context(checkout, made_at, context)


def take_checkpoint(checkout: Checkout, session: str, deadline: float) -> None:
    memory = _opened(checkout)
    if memory.enabled:
        _catch_up(memory, deadline - 3 * _BLOCK_S)
        with memory.tree.hurried(_LISTING_PATIENCE_S):
            guarded(memory.store, lambda: checkpoint(memory, session=session, reason="compaction"))


def _opened(checkout: Checkout) -> Memory:
    tokens.prefer_estimate()
    return Memory(checkout.root, busy_timeout_s=_BUSY_TIMEOUT_S)


def _catch_up(memory: Memory, until: float) -> None:
    # With no time to spare, one step is still tried, or a slow machine would never get anywhere.
    within_s = max(until - time.monotonic(), _BLOCK_S)
    guarded(memory.store, lambda: memory.importer().catch_up(within_s=within_s))


def _context(memory: Memory, session: str) -> str:
    def block() -> str:
        known = session if session and memory.store.session(session) else ""
        with memory.tree.hurried(_LISTING_PATIENCE_S):
            return str(resume(memory, budget=_ESTIMATED_BUDGET, session=known)["text"])

    asking = memory.settings.ask_for_decisions
    return session_context(guarded(memory.store, block), ask_for_decisions=asking)
