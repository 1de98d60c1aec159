"""A memory that is being served: kept up to date by a worker, and offered on the socket."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.settings import PROJECT_FILE
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.handlers.checkpoints import checkpoint_full_contexts
from tokenmizer_lsp.commands.handlers.status import turned_off
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.ingest.discovery import signature
from tokenmizer_lsp.rpc.listener import Listener
from tokenmizer_lsp.rpc.worker_client import Message, WorkerClient
from tokenmizer_lsp.store.recovery import guarded

_NEWS_FOR_S = 3600


class Host:
    """A front end overrides the `on_` methods, which may be called in any thread."""

    def __init__(self, folder: str, editor_settings: Mapping[str, Any] | None = None) -> None:
        self.memory = Memory(folder, editor_settings)
        self.listener = Listener(self.memory.checkout.root, self.run, self.memory.store.close)
        self.usable = False
        """Whether the memory is turned on and its store has opened."""
        self._editor_settings = editor_settings
        self._settings_seen = self._settings_signature()
        self._worker: WorkerClient | None = None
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
            if self._worker:
                self._worker.stop()
            self._worker, self.usable, self._generation = None, False, None
            if memory.enabled:
                self._worker = WorkerClient(memory.checkout.root, memory.settings, self._hear)
                memory.ingest = self._worker.ingest
            else:
                memory.watching = ""
                self.on_change()
        self._tell_setting_problems()
        self.tick()

    def stop(self) -> None:
        with self._lock:
            self.listener.close()
            self.usable = False
            if self._worker:
                self._worker.stop()
            self._worker = None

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
        if self._settings_signature() != self._settings_seen:
            self.configure(self._editor_settings)
        if self._worker:
            self.listener.listen()
            self._notice_change()
            self._check_contexts()

    def run(self, name: str, argument: object) -> Result:
        try:
            return dispatch.run(self.memory, name, argument)
        finally:
            self._notice_change()
            if name == "ingest":
                self._check_contexts()

    def tell(self, *messages: str) -> None:
        for message in messages:
            if message and message not in self._told:
                self._told.add(message)
                self.on_message(message)

    def _tell_setting_problems(self) -> None:
        memory = self.memory
        for problem in memory.setting_problems:
            self.tell(turned_off(memory) if problem == memory.settings.unreadable else problem)

    def _settings_signature(self) -> tuple[str, str]:
        return signature(locations.settings_file()), signature(self.memory.root / PROJECT_FILE)

    def _notice_change(self) -> None:
        # A store that cannot be opened is the worker's to report.
        with suppress(UserError):
            if self._worker:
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
        if "files" in message:
            self.on_files(set(message["files"]))
        if "changed" in message:
            self._notice_change()
