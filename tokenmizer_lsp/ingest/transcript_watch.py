"""Hearing at once of changes in the assistants' folders."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

# Opened and closed events are left out, or reading a transcript would report it again.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent,
    events.DirMovedEvent, events.EventsLostEvent,
]  # fmt: skip


class TranscriptWatcher(events.FileSystemEventHandler):
    """Calls back with a changed file, or with None when anything may have changed."""

    def __init__(self, folders: Iterable[Path], on_change: Callable[[Path | None], None]) -> None:
        self._folders = list(folders)
        self._on_change = on_change
        self._watched: dict[Path, int] = {}
        self._observer = Observer()

    def watch_new_folders(self) -> bool:
        """Watch the folders that have come to exist. Raises OSError if the system will not."""
        if not self._observer.is_alive():
            self._observer.start()
        added = False
        for folder in self._folders:
            inode = os.stat(folder).st_ino if os.path.isdir(folder) else None
            if inode is not None and self._watched.get(folder) != inode:
                self._observer.schedule(self, str(folder), recursive=True, event_filter=_EVENTS)
                self._watched[folder] = inode
                added = True
        return added

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        lost = isinstance(event, events.EventsLostEvent) or event.is_directory
        self._on_change(None if lost else Path(os.fsdecode(event.dest_path or event.src_path)))
