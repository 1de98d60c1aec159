"""Watching a checkout for changed and renamed files, without entering its ignored folders."""

from __future__ import annotations

import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from tokenmizer_lsp.workspace import paths, renames
from tokenmizer_lsp.workspace.ignored import IgnoredFolders

_QUIET_S = 0.15
_LONGEST_WAIT_S = 1.0
_MAX_REPORTED = 2000
_HEAD = ".git/HEAD"
# Opened and closed events are left out, or reading a changed file would report it again.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent,
    events.FileMovedEvent, events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent,
    events.EventsLostEvent,
]  # fmt: skip

log = logging.getLogger(__name__)


class WorkspaceWatcher(events.FileSystemEventHandler):
    """Logs renames, then reports what changed. The root itself stands for "anything"."""

    def __init__(
        self, root: Path, data_folder: Path, on_change: Callable[[set[Path]], None]
    ) -> None:
        self._root, self._data_folder, self._on_change = root, data_folder, on_change
        self._roots = (str(root), os.path.realpath(root))
        self._ignored = IgnoredFolders(root)
        self._observer: BaseObserver | None = None
        self._activity = threading.Condition()
        self._stopped = False
        self._changed: set[str] = set()
        self._first_names: dict[str, str | None] = {}
        """For each file made or moved since the last report: its name before, if it had one."""

    def start(self) -> None:
        observer = self._new_observer()
        try:
            observer.schedule(self, str(self._root), recursive=True, event_filter=_EVENTS)
            if sys.platform == "linux" and (self._root / _HEAD).is_file():
                observer.schedule(self, str(self._root / ".git"), event_filter=_EVENTS)
            observer.start()
        except OSError:
            observer.stop()
            raise
        self._observer = observer
        threading.Thread(target=self._report_forever, name="workspace watch", daemon=True).start()

    def stop(self) -> None:
        with self._activity:
            self._stopped = True
            self._activity.notify()
        if self._observer:
            self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        lost = isinstance(event, events.EventsLostEvent)
        source, target = "" if lost else self._name(event.src_path), self._name(event.dest_path)
        names = {name for name in (source, target) if name is not None}
        if not names:
            return
        with self._activity:
            self._changed |= names
            if any(name.rpartition("/")[2] == ".gitignore" for name in names):
                self._ignored = IgnoredFolders(self._root)
            if event.is_synthetic:
                pass  # The move of its folder says it all.
            elif source and target:
                self._note_move(source, target, event.is_directory)
            elif source and event.event_type == events.EVENT_TYPE_CREATED:
                self._first_names[source] = None
            self._activity.notify()

    def _note_move(self, source: str, target: str, is_folder: bool) -> None:
        known = self._first_names if is_folder else ()
        inside = [name for name in known if name.startswith(f"{source}/")]
        for name in (*inside, source):
            self._first_names[target + name[len(source) :]] = self._first_names.pop(name, name)

    def _name(self, reported: str | bytes) -> str | None:
        name = paths.relative(os.fsdecode(reported), "", self._roots)
        if name and name != _HEAD and (name == ".git" or name.rpartition("/")[0] in self._ignored):
            return None
        return name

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

    def _new_observer(self) -> BaseObserver:
        observer = Observer()
        if sys.platform == "linux":
            self._prune(observer)
        return observer

    def _prune(self, observer: BaseObserver) -> None:
        """inotify takes a watch for each folder, and watchdog has no public way to skip some."""
        from watchdog.observers.inotify import InotifyEmitter, InotifyWatchGroup

        watcher = self

        class PrunedGroup(InotifyWatchGroup):
            def _add_all_callbacks(self, path: bytes) -> None:
                start = paths.relative(os.fsdecode(path), "", watcher._roots)
                if path == self.path:
                    self._add_callback(path)
                if self.is_recursive and start is not None:
                    for folder, _ in watcher._ignored.walk(start):
                        self._add_callback(os.fsencode(watcher._root / folder))

        class PrunedEmitter(InotifyEmitter):
            def on_thread_start(self) -> None:
                self._inotify = PrunedGroup(
                    self._inotify_fd,
                    os.fsencode(self.watch.path),
                    is_recursive=self.watch.is_recursive,
                    event_mask=self.get_event_mask_from_filter(),
                )

        observer._emitter_class = PrunedEmitter
