"""Taking checkpoints, on request or as a session's context fills up, and showing them."""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import asdict

from tokenmizer_lsp.base.display import assistant_name, iso
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.events import Usage
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.store import checkpoints as stored
from tokenmizer_lsp.store.correction_file import new_id

_USUAL_WINDOW, _LARGE_WINDOW = 200_000, 1_000_000
_ACTIVE_S = 3600
_ROUTINE_TYPES = ("project", "agent", "test", "api")
_REASONS = {
    "request": "on request",
    "compaction": "before compaction",
    "context": "near the context limit",
}


class Crossing(NamedTuple):
    at: float
    message: str


def checkpoint(memory: Memory, *, session: str = "", reason: str = "request") -> Result:
    # Every command looks for full contexts, and few find one.
    from tokenmizer_lsp.commands.handlers.recall import resume
    from tokenmizer_lsp.recall.resume import LEVEL_TOKENS

    latest = memory.store.sessions(limit=1)
    owner = memory.session(session).id if session else latest[0].id if latest else ""
    blocks = {level: resume(memory, level=level, session=session)["text"] for level in LEVEL_TOKENS}
    with memory.store.writing():
        diff = stored.diff_since_last(memory.store)
        taken = stored.Checkpoint(new_id()[:12], owner, memory.now(), reason, blocks, diff)
        stored.save(memory.store, taken)
    return _shown(taken)


def checkpoints(memory: Memory, *, id: str = "", session: str = "") -> Result:
    if id:
        found = stored.load(memory.store, id)
        if found is None:
            raise BadArgument(f"id: there is no checkpoint {id!r}")
        return _shown(found)
    rows = stored.listing(memory.store, session and memory.session(session).id)
    lines = [f"{one}  {iso(at)}  {owner[:8]}  {_REASONS[why]}" for one, owner, at, why in rows]
    return {
        "text": "\n".join(lines) or "There are no checkpoints yet.",
        "checkpoints": [
            {"id": one, "session": owner, "at": iso(at), "reason": why}
            for one, owner, at, why in rows
        ],
    }


def checkpoint_full_contexts(memory: Memory) -> list[Crossing]:
    """Take a checkpoint for each active session that has newly passed the threshold."""
    store, crossings = memory.store, []
    for usage in store.usage(since=store.newest_at() - _ACTIVE_S):
        session, key = store.session(usage.session), f"full {usage.session}"
        if session is None:
            continue
        known = _known_window(memory, usage)
        window = known or (_LARGE_WINDOW if usage.tokens > _USUAL_WINDOW else _USUAL_WINDOW)
        full = usage.tokens >= window * memory.settings.checkpoint_at
        if full == bool(store.meta(key)):
            continue
        with store.writing():
            # Of several processes that see the same crossing, one acts on it.
            first = full != bool(store.meta(key))
            store.set_meta(key, full)
        if full and first:
            checkpoint(memory, session=session.id, reason="context")
            message = (
                f"A {assistant_name(session.assistant)} session has filled "
                f"{usage.tokens / window:.0%} of a {window:,}-token context. A checkpoint was "
                "taken, and `resume` can start a new session where this one is."
            )
            if not known:
                message += " That size is assumed; the setting contextWindow corrects it."
            crossings.append(Crossing(usage.at, message))
    return crossings


def _known_window(memory: Memory, usage: Usage) -> int:
    """From the settings, the transcript, or a hook of this session or its model. Else 0."""
    meta = memory.store.meta
    hooked = meta(f"window {usage.session}") or meta(f"window {usage.model}", 0)
    return int(memory.settings.context_window or usage.window or hooked)


def _shown(one: stored.Checkpoint) -> Result:
    diff = one.diff
    added = [change for change in diff.added if change.type not in _ROUTINE_TYPES]
    lines = [f"+ {change.type}: {change.label} ({change.status})" for change in added]
    lines += [f"~ {c.type}: {c.label} ({c.was} → {c.status})" for c in diff.changed]
    lines += [f"- {len(diff.removed):,} merged or forgotten"] if diff.removed else []
    lines += [f"and {diff.unlisted:,} more"] if diff.unlisted else []
    parts = [
        f"Checkpoint {one.id}, {iso(one.at)}, {_REASONS[one.reason]}",
        one.resume["standard"],
        "\n".join(["Since the last checkpoint:", *lines]) if lines else "Nothing has changed.",
    ]
    return {
        "text": "\n\n".join(filter(None, parts)),
        "id": one.id,
        "session": one.session,
        "at": iso(one.at),
        "reason": one.reason,
        "resume": one.resume,
        "diff": {
            "added": list(map(asdict, diff.added)),
            "changed": list(map(asdict, diff.changed)),
            "removed": list(diff.removed),
            "unlisted": diff.unlisted,
        },
    }
