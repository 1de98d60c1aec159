"""No event is later than when it was read, whatever its transcript says."""

from __future__ import annotations

import os
import sqlite3
import time
from contextlib import suppress

SLACK_S = 1.0
"""What the user does is stamped just after all else, which may be just ahead of the clock."""


def time_of_writing(db: sqlite3.Connection, thread: int) -> float:
    """The time for a thread's events from the future: when its transcript was last written."""
    now = written_at = time.time()
    source, latest = db.execute(
        "SELECT source, (SELECT max(at) FROM events WHERE thread = ?1 AND at <= ?2) "
        "FROM threads WHERE n = ?1",
        (thread, now + SLACK_S),
    ).fetchone()
    with suppress(OSError, ValueError):
        written_at = min(now, os.stat(source).st_mtime)
    return float(max(written_at, latest or 0))


def bring_back(db: sqlite3.Connection) -> None:
    """Mend the times that format 1 took as they came."""
    now = time.time()
    ahead = "SELECT thread FROM events WHERE at > ? GROUP BY thread ORDER BY max(at)"
    for (thread,) in db.execute(ahead, (now + SLACK_S,)).fetchall():
        row = (time_of_writing(db, thread), thread, now + SLACK_S)
        db.execute("UPDATE events SET at = ? WHERE thread = ? AND at > ?", row)
    db.execute("UPDATE usage SET at = min(at, ?)", (now,))
    db.execute("UPDATE checkpoints SET at = min(at, ?)", (now,))
    db.execute("UPDATE meta SET value = min(value, ?) WHERE key = 'forgotten_until'", (now,))
