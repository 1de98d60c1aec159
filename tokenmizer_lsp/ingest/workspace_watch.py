"""Watching a checkout for changed and renamed files, without entering its ignored folders."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from tokenmizer_lsp.ingest import folder_events
from tokenmizer_lsp.ingest.folder_events import FileEvent
from tokenmizer_lsp.workspace import renames
from tokenmizer_lsp.workspace.ignored import IgnoredFolders

_QUIET_S = 0.15
_LONGEST_WAIT_S = 1.0
_MAX_REPORTED = 2000
_HEAD = ".git/HEAD"

log = logging.getLogger(__name__)


class WorkspaceWatcher:
    """Logs renames, then reports what changed. The root itself stands for "anything"."""

    def __init__(
        self, root: Path, data_folder: Path, on_change: Callable[[set[Path]], None]
    ) -> None:
        self._root, self._data_folder, self._on_change = root, data_folder, on_change
        self._inode: int | None = self._root_inode()
        self._ignored = IgnoredFolders(root)
        self._stop_events: Callable[[], None] | None = None
        self._activity = threading.Condition()
        self._stopped = False
        self._changed: set[str] = set()
        self._first_names: dict[str, str | None] = {}
        """For each file made or moved since the last report: its name before, if it had one."""

    def start(self) -> None:
        stop_events = folder_events.watch(self._root, lambda: self._ignored, self._hear)
        with self._activity:
            self._stop_events = stop_events
        if self._stopped:
            self.stop()
        threading.Thread(target=self._report_forever, name="workspace watch", daemon=True).start()

    def stop(self) -> None:
        with self._activity:
            stop_events, self._stop_events, self._stopped = self._stop_events, None, True
            self._activity.notify()
        if stop_events:
            stop_events()

    def is_lost(self) -> bool:
        """Whether the folder that it watched was deleted or moved away."""
        return self._inode != self._root_inode()

    def _root_inode(self) -> int:
        return self._root.stat().st_ino if self._root.is_dir() else 0

    def _hear(self, event: FileEvent) -> None:
        reported = (event.name, event.target) if event.target else (event.name,)
        names = [name for name in reported if self._is_kept(name)]
        if not names:
            return
        with self._activity:
            self._changed.update(names)
            if any(name.rpartition("/")[2] == ".gitignore" for name in names):
                self._ignored = IgnoredFolders(self._root)
            if event.kind == "moved" and len(names) == 2:
                self._note_move(event.name, event.target, event.is_folder)
            elif event.kind == "made":
                self._first_names[event.name] = None
            elif event.kind == "gone" and not event.name:
                self._inode = None
            self._activity.notify()

    def _note_move(self, source: str, target: str, is_folder: bool) -> None:
        known = self._first_names if is_folder else ()
        inside = [name for name in known if name.startswith(f"{source}/")]
        for name in (*inside, source):
            self._first_names[target + name[len(source) :]] = self._first_names.pop(name, name)

    def _is_kept(self, name: str) -> bool:
        return name == _HEAD or not (name == ".git" or name.rpartition("/")[0] in self._ignored)

    def _report_forever(self) -> None:
        while True:
            with self._activity:
                self._activity.wait_for(lambda: self._changed or self._stopped)
                deadline = time.monotonic() + _LONGEST_WAIT_S
                while not self._stopped and time.monotonic() < deadline:
                    if not self._activity.wait(_QUIET_S):
                        break
                if self._stopped:
                    return
                changed, self._changed = self._changed, set()
                first_names, self._first_names = self._first_names, {}
            try:
                self._report(changed, first_names)
            except Exception:
                log.exception("Could not report the changes in %s", self._root)

    def _report(self, changed: set[str], first_names: dict[str, str | None]) -> None:
        def exists(name: str) -> bool:
            return os.path.lexists(self._root / name)

        # A save moves a file that was just made, or puts a new one where the moved one was.
        moves = [
            (old, new)
            for new, old in first_names.items()
            if old and exists(new) and not exists(old)
        ]
        renames.record(self._data_folder, moves)
        if len(changed) > _MAX_REPORTED or _HEAD in changed:
            changed = {""}
        self._on_change({self._root / name for name in changed})
