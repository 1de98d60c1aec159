"""A hook's work when no server runs: open the memory, and catch up for as long as there is time."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

from tokenmizer_lsp.assistants import stored
from tokenmizer_lsp.assistants.fence import NOT_READY, session_context
from tokenmizer_lsp.assistants.protocol import ListSessions
from tokenmizer_lsp.commands.handlers.checkpoints import checkpoint
from tokenmizer_lsp.commands.handlers.recall import resume, sessions
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.store.recovery import guarded
from tokenmizer_lsp.text import tokens
from tokenmizer_lsp.workspace.identity import Checkout

# The estimate counts about half as much again as the tokenizer, so this is a standard block.
_ESTIMATED_BUDGET = 450
_MAX_LOCK_WAIT_S = 2
_LISTING_PATIENCE_S = 0.05
_BLOCK_S = 0.08
"""The time to leave for making one block."""

Subject = Callable[[ListSessions], str]
"""Chooses the session that the block is about. Empty is the newest work."""


def contexts(checkout: Checkout, subject: Subject, deadline: float) -> Iterator[str]:
    """What is stored, at once, and then what is stored after catching up.

    One step of an import can outlast the deadline, and then the first of these is the answer.
    """
    memory = _opened(checkout, deadline)
    if not memory.enabled:
        yield ""
        return
    generation = guarded(memory.store, memory.generation)
    yield _context(memory, subject) if generation else NOT_READY
    caught_up = _catch_up(memory, deadline - _BLOCK_S)
    if generation != memory.generation() or (caught_up and not generation):
        yield _context(memory, subject)


def take_checkpoint(checkout: Checkout, session: str, deadline: float) -> None:
    memory = _opened(checkout, deadline)
    if memory.enabled:
        _catch_up(memory, deadline - 3 * _BLOCK_S)
        with memory.tree.hurried(_LISTING_PATIENCE_S):
            guarded(memory.store, lambda: checkpoint(memory, session=session, reason="compaction"))


def _opened(checkout: Checkout, deadline: float) -> Memory:
    tokens.prefer_estimate()
    # Giving up before the deadline is what lets `doctor` name a lock as the cause.
    patience_s = min(max(deadline - time.monotonic(), 0) / 2, _MAX_LOCK_WAIT_S)
    return Memory(checkout.root, busy_timeout_s=patience_s)


def _catch_up(memory: Memory, until: float) -> bool:
    """Returns whether it ended in time, and so has read everything."""
    # With no time to spare, one step is still tried, or a slow machine would never get anywhere.
    started = time.monotonic()
    within_s = max(until - started, _BLOCK_S)
    guarded(memory.store, lambda: memory.importer().catch_up(within_s=within_s))
    return time.monotonic() - started < within_s


def _context(memory: Memory, subject: Subject) -> str:
    def make() -> str:
        made_at = stored.stamp(memory.checkout)
        memory.configure()
        session = subject(lambda limit: sessions(memory, limit=limit))
        session = session if session and memory.store.session(session) else ""
        with memory.tree.hurried(_LISTING_PATIENCE_S):
            block = resume(memory, budget=_ESTIMATED_BUDGET, session=session)["text"]
        context = session_context(block, ask_for_decisions=memory.settings.ask_for_decisions)
        if not session and memory.enabled:
            stored.save_context(memory.checkout, made_at, context)
        return context

    return guarded(memory.store, make)
