"""What the system reports of a checkout's files, by root-relative names.

Linux takes a watch for each folder, and watchdog cannot leave any out, so there inotify is used
directly. The other systems watch a whole tree at no cost.
"""

from __future__ import annotations

import logging
import os
import selectors
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tokenmizer_lsp.workspace import paths
from tokenmizer_lsp.workspace.ignored import IgnoredFolders

_PAIRING_MS = 10
_log = logging.getLogger(__name__)


class FileEvent(NamedTuple):
    kind: Literal["made", "changed", "moved", "gone"]
    name: str
    """Empty for the root, whose change stands for "anything"."""
    target: str = ""
    is_folder: bool = False


Hear = Callable[[FileEvent], None]


def watch(root: Path, ignored: Callable[[], IgnoredFolders], hear: Hear) -> Callable[[], None]:
    """Returns what stops it. Raises OSError if the system will not watch."""
    if sys.platform == "linux":
        return _Inotify(root, ignored, hear).stop
    return _with_watchdog(root, hear)


def _with_watchdog(root: Path, hear: Hear) -> Callable[[], None]:
    from watchdog import events
    from watchdog.observers import Observer

    roots = (str(root), os.path.realpath(root))

    class Handler(events.FileSystemEventHandler):
        def on_any_event(self, event: events.FileSystemEvent) -> None:
            reported = (event.src_path, event.dest_path)
            name, target = (paths.relative(os.fsdecode(path), "", roots) for path in reported)
            if isinstance(event, events.EventsLostEvent):
                hear(FileEvent("changed", ""))
            elif name and target and not event.is_synthetic:
                hear(FileEvent("moved", name, target, event.is_directory))
            elif name is not None and event.event_type == events.EVENT_TYPE_DELETED:
                hear(FileEvent("gone", name))
            elif name := target or name:
                is_new = event.event_type == events.EVENT_TYPE_CREATED
                hear(FileEvent("made" if is_new else "changed", name))

    # Opened and closed events are left out, or reading a changed file would report it again.
    wanted: list[type[events.FileSystemEvent]] = [
        events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent,
        events.FileMovedEvent, events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent,
        events.EventsLostEvent,
    ]  # fmt: skip
    observer = Observer()
    observer.schedule(Handler(), str(root), recursive=True, event_filter=wanted)
    observer.start()
    return observer.stop


class _Inotify:
    def __init__(self, root: Path, ignored: Callable[[], IgnoredFolders], hear: Hear) -> None:
        from inotify_simple import INotify, flags

        self._root, self._ignored, self._hear, self._flags = root, ignored, hear, flags
        self._mask = flags.CREATE | flags.MODIFY | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        self._mask |= flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR
        self._inotify = INotify()
        try:
            self._folders = {self._inotify.add_watch(root, self._mask): ""}
            self._enter("")
        except OSError:
            self._inotify.close()
            raise
        self._stopped, self._stopping = os.pipe()
        threading.Thread(target=self._run, name="inotify", daemon=True).start()

    def stop(self) -> None:
        os.close(self._stopping)

    def _run(self) -> None:
        waiting = selectors.DefaultSelector()
        for descriptor in (self._inotify.fileno(), self._stopped):
            waiting.register(descriptor, selectors.EVENT_READ)
        while all(key.fd != self._stopped for key, _ in waiting.select()):
            self._translate(self._read())
        waiting.close()
        self._inotify.close()
        os.close(self._stopped)

    def _read(self) -> list[Any]:
        events: list[Any] = self._inotify.read(0)
        # The two halves of a move come one after the other, but not always in one read.
        if events and events[-1].mask & self._flags.MOVED_FROM:
            events += self._inotify.read(_PAIRING_MS)
        return events

    def _translate(self, events: list[Any]) -> None:
        flags = self._flags
        leaving: dict[int, str] = {}
        found: list[str] = []
        for watch_id, mask, cookie, entry in events:
            folder = self._folders.get(watch_id)
            name, is_folder = f"{folder}/{entry}" if folder else entry, bool(mask & flags.ISDIR)
            if mask & flags.Q_OVERFLOW:
                self._enter_late("")
                self._hear(FileEvent("changed", ""))
            elif mask & flags.IGNORED:
                self._folders.pop(watch_id, None)
            elif folder is None or (folder and not entry):
                continue
            elif mask & flags.MOVED_FROM:
                leaving[cookie] = name
            elif mask & flags.MOVED_TO and cookie in leaving:
                self._moved(leaving.pop(cookie), name, is_folder)
            elif mask & (flags.CREATE | flags.MOVED_TO):
                self._hear(FileEvent("made", name))
                if is_folder:
                    found += self._enter_late(name)
                    # A file that was found may have left its old place since the last read.
                    events += self._read()
            else:
                self._hear(FileEvent("changed" if mask & flags.MODIFY else "gone", name))
            if entry == ".gitignore" and folder is not None:
                self._enter_late(folder)
        # What was moved into a folder before its watch began is known there by its own name.
        by_name = {name.rpartition("/")[2]: name for name in found}
        for name in leaving.values():
            if target := by_name.pop(name.rpartition("/")[2], None):
                found.remove(target)
                self._moved(name, target, (self._root / target).is_dir())
            else:
                self._hear(FileEvent("gone", name))
                for watch_id in self._under(name) if not (self._root / name).is_dir() else ():
                    del self._folders[watch_id]
                    with suppress(OSError):
                        self._inotify.rm_watch(watch_id)
        for name in found:
            self._hear(FileEvent("changed", name))

    def _moved(self, source: str, target: str, is_folder: bool) -> None:
        self._hear(FileEvent("moved", source, target, is_folder))
        if is_folder:
            for watch_id in self._under(source):
                self._folders[watch_id] = target + self._folders[watch_id][len(source) :]
            self._enter_late(target)

    def _under(self, folder: str) -> list[int]:
        return [n for n, name in self._folders.items() if f"{name}/".startswith(f"{folder}/")]

    def _enter(self, start: str) -> list[str]:
        """Watch a tree, and return what is in it.

        Each folder is listed after its watch begins, so what is written meanwhile is not missed.
        """
        if start in ("", ".git"):
            self._add(".git")
        found = []
        for folder, files in self._ignored().walk(start, self._add):
            found += [folder, *(f"{folder}/{name}" for name in files)] if start else []
        return found

    def _enter_late(self, start: str) -> list[str]:
        try:
            return self._enter(start)
        except OSError as error:
            _log.warning("%s is not watched: %s", self._root / start, error)
            return []

    def _add(self, folder: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            self._folders[self._inotify.add_watch(self._root / folder, self._mask)] = folder
