"""Choosing one of several processes for a job. A lock ends with the process that holds it."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress

from tokenmizer_lsp.base import locations

_HEARTBEAT_S = 2
_SILENT_S = 8


class Lock:
    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = -1

    def take(self) -> bool:
        """Whether this process now holds it. Never waits."""
        if self._descriptor >= 0:
            return True
        try:
            locations.make_private(os.path.dirname(self._path))
            self._descriptor = descriptor = os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600)
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.release()
        return self._descriptor >= 0

    def release(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor = -1


class Duty(Lock):
    """A lock whose holder shows that it is alive, since a suspended process keeps its locks."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._beat = 0.0
        self._heard_at = time.monotonic()

    def is_mine(self) -> bool:
        """Call every second or two. Also true for as long as the holder is silent."""
        with suppress(OSError):
            now = time.monotonic()
            if self.take():
                if now - self._heard_at >= _HEARTBEAT_S:
                    self._heard_at = now
                    os.utime(self._path)
                return True
            if (beat := os.stat(self._path).st_mtime) != self._beat:
                self._beat, self._heard_at = beat, now
            return now - self._heard_at > _SILENT_S
        return True
