"""A hook's work when no server runs: open the memory, and catch up for as long as there is time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import suppress

from tokenmizer_lsp.base import tokens
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.commands.handlers.checkpoints import checkpoint
from tokenmizer_lsp.commands.handlers.recall import resume, sessions
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.hooks import hook_cache as stored
from tokenmizer_lsp.hooks.fence import NOT_READY, session_context
from tokenmizer_lsp.hooks.protocol import ListSessions
from tokenmizer_lsp.ingest.report import Progress
from tokenmizer_lsp.store.recovery import guarded
from tokenmizer_lsp.workspace.identity import Checkout, find_checkout

# The estimate counts about half as much again as the tokenizer, so this is a standard block.
_ESTIMATED_BUDGET = 450
_MAX_LOCK_WAIT_S = 2
_LISTING_PATIENCE_S = 0.05
_NEWEST_TRANSCRIPTS = 2
"""The session before this one, and this one if it has begun."""
_BLOCK_S = 0.08
"""The time to leave for making one block."""

ChooseSession = Callable[[ListSessions], str]
"""Chooses the session that the block is about. Empty is the newest work."""


def offer_contexts(
    checkout: Checkout, subject: ChooseSession, deadline: float, offer: Callable[[str], None]
) -> None:
    """Offer what is stored at once, again after the newest transcripts, and again at the end.

    One step of an import can outlast the deadline, and then the last offer is the answer.
    """
    memory = _opened(checkout, deadline)
    if not memory.enabled:
        offer("")
        return
    offered = [guarded(memory.store, memory.generation)]
    offer(_context(memory, subject) if offered[0] else NOT_READY)
    finished = 0

    def offer_news() -> None:
        if (generation := memory.generation()) != offered[-1]:
            offered.append(generation)
            offer(_context(memory, subject))

    def after_step(done: int, _: int) -> None:
        nonlocal finished
        if done > finished and len(offered) <= _NEWEST_TRANSCRIPTS:
            offer_news()
        finished = done

    caught_up = _catch_up(memory, deadline - _BLOCK_S, after_step)
    offer_news()
    if caught_up and not offered[-1]:
        offer(_context(memory, subject))


def prepare_context(root: str) -> None:
    """Save the block after an import, so that the next session's hook need not open the memory."""
    memory = _opened(find_checkout(root), math.inf)
    with suppress(UserError):
        if memory.enabled and not stored.saved_context(memory.checkout):
            _context(memory, lambda _: "")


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


def _catch_up(memory: Memory, until: float, progress: Progress | None = None) -> bool:
    """Returns whether it ended in time, and so has read everything."""
    # With no time to spare, one step is still tried, or a slow machine would never get anywhere.
    started = time.monotonic()
    within_s = max(until - started, _BLOCK_S)
    guarded(memory.store, lambda: memory.importer().catch_up(progress, within_s))
    return time.monotonic() - started < within_s


def _context(memory: Memory, subject: ChooseSession) -> str:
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
