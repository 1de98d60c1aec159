"""A memory that is being served: kept up to date by a worker, and offered on the socket."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.jsonrpc import Message
from tokenmizer_lsp.base.settings import PROJECT_FILE
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.handlers.checkpoints import checkpoint_full_contexts
from tokenmizer_lsp.commands.handlers.status import turned_off
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.ingest.freshness import signature
from tokenmizer_lsp.ingest.report import Report
from tokenmizer_lsp.ingest.workspace_watch import WorkspaceWatcher
from tokenmizer_lsp.rpc.listener import Listener
from tokenmizer_lsp.rpc.locks import Duty
from tokenmizer_lsp.rpc.worker_client import WorkerClient
from tokenmizer_lsp.store.recovery import guarded
from tokenmizer_lsp.workspace.identity import find_checkout
from tokenmizer_lsp.workspace.lineage import Lineage
from tokenmizer_lsp.workspace.working_tree import path_digest

_NEWS_FOR_S = 3600
_FOLLOW_S = 0.2
_CLONING_TICKS = 30
_log = logging.getLogger(__name__)


class Host:
    """A front end overrides the `on_` methods, which may be called in any thread.

    Of the servers that have one checkout open with the same settings, only one runs a worker.
    """

    def __init__(self, folder: str, editor_settings: Mapping[str, Any] | None = None) -> None:
        self.memory = Memory(folder, editor_settings)
        self.listener = Listener(self.memory.checkout.root, self.run, self._release)
        self.usable = False
        """Whether the memory is turned on and its store has opened."""
        self._editor_settings = editor_settings
        self._settings_seen = self._settings_signature()
        self._worker: WorkerClient | None = None
        self._duty: Duty | None = None
        """None while the memory is off."""
        self._watcher: WorkspaceWatcher | None = None
        self._displaced_ticks = 0
        self._generation: int | None = None
        self._importing, self._was_idle = True, False
        self._told: set[str] = set()
        self._lock = threading.RLock()

    def on_change(self) -> None:
        """The graph or the settings changed."""

    def on_files(self, paths: set[str]) -> None:
        """These files of the workspace changed."""

    def on_progress(self, step: tuple[int, int] | None) -> None:
        """An import has done so many steps of so many, or has ended."""

    def on_message(self, message: str) -> None:
        """Something that the user should hear of. Each is passed on once."""

    def start(self) -> None:
        with self._lock:
            memory = self.memory
            self._end_work()
            self._generation, memory.ingest = None, self._ingest
            memory.watching = "events" if memory.enabled else ""
            if memory.enabled:
                name = path_digest(f"{memory.root} {memory.folder} {memory.settings}")
                self._duty = Duty(os.path.join(locations.data_folder(), "run", f"{name}.lock"))
                threading.Thread(target=self._follow, args=(self._duty,), daemon=True).start()
            else:
                self.on_change()
        self._tell_setting_problems()
        self.tick()

    def stop(self) -> None:
        with self._lock:
            self.listener.close()
            self._end_work()

    def configure(self, editor_settings: Mapping[str, Any] | None) -> None:
        with self._lock:
            before = self.memory.settings
            self._editor_settings, self._settings_seen = editor_settings, self._settings_signature()
            self.memory.configure(editor_settings)
            self._tell_setting_problems()
            if self.memory.settings != before:
                self.start()

    def tick(self) -> None:
        """Call about once a second, to notice what others did to the store and the settings."""
        self._follow_settings()
        with self._lock:
            if not self._duty:
                return
            if self._is_displaced():
                self.memory = Memory(self.memory.root, self._editor_settings)
                self.start()
                return
            self.listener.listen()
            self._share_importing(self._duty)
            self._watch_workspace()
        self._notice_change()
        self._check_contexts()

    def run(self, name: str, argument: object) -> Result:
        # A command sees the store as it is, and the next hover sees what the command did.
        self.memory.held_generation = None
        try:
            return dispatch.run(self.memory, name, argument)
        finally:
            self._notice_change()
            self.memory.held_generation = None
            if name == "ingest":
                self._check_contexts()

    def tell(self, *messages: str) -> None:
        for message in messages:
            if message and message not in self._told:
                self._told.add(message)
                self.on_message(message)

    def _release(self) -> None:
        self.memory.store.close()

    def _end_work(self) -> None:
        if self._worker:
            self._worker.close()
        if self._watcher:
            self._watcher.stop()
        if self._duty:
            self._duty.release()
        self._worker, self._watcher, self._duty, self.usable = None, None, None, False

    def _is_displaced(self) -> bool:
        """Whether the folder now has another memory, as when another project has replaced it."""
        checkout = find_checkout(str(self.memory.root))
        is_same = checkout.repository_id == self.memory.folder.name
        self._displaced_ticks = 0 if is_same else self._displaced_ticks + 1
        # A clone that is still under way cannot be recognised yet.
        has_waited = self._displaced_ticks > _CLONING_TICKS
        return not is_same and (has_waited or bool(Lineage(checkout).head()))

    def _share_importing(self, duty: Duty) -> None:
        memory, is_mine = self.memory, duty.is_mine()
        if is_mine and not self._worker:
            self._worker = WorkerClient(memory.checkout.root, memory.settings, self._hear)
        elif self._worker and not is_mine:
            self._worker.close()
            self._worker = None
            self.on_progress(None)

    def _follow(self, duty: Duty) -> None:
        """Notice soon what another server's worker stores."""
        while duty is self._duty:
            time.sleep(1 if self._worker else _FOLLOW_S)
            if not self._worker:
                self._notice_change()

    def _ingest(self, paths: list[str], rebuild: bool) -> Report:
        if worker := self._worker:
            return worker.ingest(paths, rebuild)
        root, settings = self.memory.checkout.root, self.memory.settings
        with closing(WorkerClient(root, settings, self._hear, watch=False)) as own:
            return own.ingest(paths, rebuild)

    def _watch_workspace(self) -> None:
        """Start watching, and again once the folder has been deleted and made anew."""
        root = self.memory.root
        if (self._watcher and not self._watcher.is_lost()) or not root.is_dir():
            return
        if self._watcher:
            self._watcher.stop()
        self._watcher = watcher = WorkspaceWatcher(root, self.memory.folder, self._files_changed)

        def start() -> None:
            try:
                watcher.start()
            except OSError as error:
                _log.warning("%s is not watched: %s", root, error)
            # Anything may have changed while there was no watcher.
            self._files_changed({root})

        threading.Thread(target=start, daemon=True).start()

    def _files_changed(self, paths: set[Path]) -> None:
        self.on_files(set(map(str, paths)))
        if worker := self._worker:
            worker.tell_files(sorted(map(str, paths)))

    def _tell_setting_problems(self) -> None:
        memory = self.memory
        for problem in memory.setting_problems:
            self.tell(turned_off(memory) if problem == memory.settings.unreadable else problem)

    def _follow_settings(self) -> None:
        if self._settings_signature() != self._settings_seen:
            self.configure(self._editor_settings)

    def _settings_signature(self) -> tuple[str, str]:
        return signature(locations.settings_file()), signature(self.memory.root / PROJECT_FILE)

    def _notice_change(self) -> None:
        # A store that cannot be opened is the worker's to report.
        with suppress(UserError):
            if self._duty:
                generation = guarded(self.memory.store, self.memory.generation)
                self.usable = True
                if generation != self._generation:
                    self._generation = generation
                    self.on_change()

    def _check_contexts(self) -> None:
        if not self.usable or self._importing:
            return
        with suppress(UserError):
            memory = self.memory
            # What was full long before this server started is no news.
            for crossing in guarded(memory.store, lambda: checkpoint_full_contexts(memory)):
                if self._was_idle or crossing.at > time.time() - _NEWS_FOR_S:
                    self.on_message(crossing.message)
            self._was_idle = True

    def _hear(self, message: Message) -> None:
        memory = self.memory
        memory.watching = message.get("watching", memory.watching)
        if "problem" in message or "crashed" in message:
            memory.worker_problem = message.get("problem") or message.get("crashed", "")
            self.tell(message.get("problem", ""))
        if "progress" in message:
            self._importing = message["progress"] is not None
            self.on_progress(message["progress"])
        if "changed" in message:
            self._notice_change()
