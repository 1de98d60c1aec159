"""Checkpoints: the resume blocks at one moment, and how the graph had changed since the last."""

from __future__ import annotations

import msgspec

from tokenmizer_lsp.base.events import Record
from tokenmizer_lsp.store.codec import Codec
from tokenmizer_lsp.store.store import Store

MAX_LISTED = 200


class DiffEntry(Record, frozen=True):
    id: str
    type: str
    label: str
    status: str
    was: str = ""


class Diff(Record, frozen=True):
    """At most MAX_LISTED of each, the latest first."""

    added: tuple[DiffEntry, ...]
    changed: tuple[DiffEntry, ...]
    removed: tuple[str, ...]
    unlisted: int


class Checkpoint(Record, frozen=True):
    id: str
    session: str
    at: float
    reason: str
    resume: dict[str, str]
    diff: Diff


_CHECKPOINTS = Codec(msgspec.json.Decoder(Checkpoint))
_STATUSES = Codec(msgspec.json.Decoder(dict[str, str]))


def diff_since_last(store: Store) -> Diff:
    """Compare the graph with what the last call saw. Call it in the checkpoint's transaction."""
    stored = store.meta("checkpointed")
    before = _STATUSES.decode(stored) if stored else {}
    now = dict(store.db.execute("SELECT id, status FROM nodes ORDER BY updated_at DESC, id"))
    store.set_meta("checkpointed", _STATUSES.encode(now))
    added = [one for one in now if one not in before]
    changed = [one for one, status in now.items() if before.get(one, status) != status]
    removed = sorted(before.keys() - now.keys())

    def listed(ids: list[str]) -> tuple[DiffEntry, ...]:
        nodes = filter(None, map(store.node, ids[:MAX_LISTED]))
        return tuple(
            DiffEntry(n.id, n.type, n.label, n.status, before.get(n.id, "")) for n in nodes
        )

    unlisted = sum(max(0, len(ids) - MAX_LISTED) for ids in (added, changed, removed))
    return Diff(listed(added), listed(changed), tuple(removed[:MAX_LISTED]), unlisted)


def save(store: Store, one: Checkpoint) -> None:
    row = (one.id, one.session, one.at, one.reason, _CHECKPOINTS.encode(one))
    store.db.execute("INSERT INTO checkpoints VALUES (NULL, ?, ?, ?, ?, ?)", row)


def load(store: Store, checkpoint_id: str) -> Checkpoint | None:
    data = store.value("SELECT data FROM checkpoints WHERE id = ?", checkpoint_id)
    return _CHECKPOINTS.decode(data) if data else None


def every(store: Store) -> list[Checkpoint]:
    return list(map(_CHECKPOINTS.decode, store.column("SELECT data FROM checkpoints")))


def rewrite(store: Store, one: Checkpoint) -> None:
    row = (_CHECKPOINTS.encode(one), one.id)
    store.db.execute("UPDATE checkpoints SET data = ? WHERE id = ?", row)


def listing(store: Store, session: str = "") -> list[tuple[str, str, float, str]]:
    """Each one's id, session, time and reason, newest first."""
    query = "SELECT id, session, at, reason FROM checkpoints WHERE ? IN ('', session)"
    return store.db.execute(f"{query} ORDER BY at DESC, n DESC", (session,)).fetchall()
