"""The process that watches and imports for a server, so that no request waits for either.

It speaks JSON-RPC with `rpc.worker_client`, and ends when its standard input closes.
"""

from __future__ import annotations

import gc
import json
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from tokenmizer_lsp.base import jsonrpc, locations
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.compact.originals import remove_expired
from tokenmizer_lsp.ingest.adoption import Displaced
from tokenmizer_lsp.ingest.freshness import signature
from tokenmizer_lsp.ingest.importer import Importer
from tokenmizer_lsp.ingest.report import Report
from tokenmizer_lsp.ingest.transcript_watch import TranscriptWatcher
from tokenmizer_lsp.store.recovery import guarded
from tokenmizer_lsp.store.sources import latest_sources
from tokenmizer_lsp.store.store import Store
from tokenmizer_lsp.workspace.identity import find_checkout

TICK_S = 1.0
RESCAN_S = 60.0
RETRY_S = 5.0
_SCAN_SHARE = 1 / 250
"""Rescans are spaced so that they take no more than this share of a core."""
_ACTIVE_SOURCES = 16


class Worker:
    def __init__(self, root: str, settings: Settings, replies: IO[bytes]) -> None:
        checkout = find_checkout(root)
        self._root = Path(checkout.root)
        self._store = Store(Path(locations.repository_folder(checkout.repository_id)))
        self._importer = Importer(checkout, self._store, settings)
        self._replies = replies
        self._originals_hours = settings.originals_hours
        self.inbox: queue.SimpleQueue[dict[str, Any] | Path | set[Path] | None] = (
            queue.SimpleQueue()
        )
        """A request, a changed transcript, changed workspace files, or None for a rescan."""
        self._watcher: TranscriptWatcher | None = None
        self._scan: Iterator[tuple[int, int]] | None = None
        self._scan_due = self._tick_due = 0.0
        self._active: dict[Path, str] = {}
        self._generation = -1
        self._problem = ""
        self._poke_model: Callable[[], None] = lambda: None
        if settings.model:
            from tokenmizer_lsp.llm.background import ModelPass

            self._poke_model = ModelPass(self._store.folder, settings).poke

    def run(self) -> None:
        self._watcher = TranscriptWatcher(self._importer.discovery.folders(), self.inbox.put)
        self._send(watching="events")
        while True:
            messages = self._wait()
            self._attempt(lambda: self._handle_changes(messages))  # noqa: B023
            for request in (message for message in messages if isinstance(message, dict)):
                self._answer(request)
            self._attempt(self._carry_on)

    def answer_only(self) -> None:
        while True:
            if isinstance(request := self.inbox.get(), dict):
                self._answer(request)

    def _wait(self) -> list[dict[str, Any] | Path | set[Path] | None]:
        messages = []
        timeout = 0 if self._scan else max(0, self._tick_due - time.monotonic())
        try:
            messages.append(self.inbox.get(timeout=timeout))
            while True:
                messages.append(self.inbox.get_nowait())
        except queue.Empty:
            return messages

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            guarded(self._store, work)
        except UserError as error:
            self._scan, self._scan_due = None, time.monotonic() + RETRY_S
            self._send(progress=None)
            self._tell_problem("" if isinstance(error, Displaced) else str(error))

    def _handle_changes(self, messages: list[Any]) -> None:
        transcripts = {message for message in messages if isinstance(message, Path)}
        files = {path for message in messages if isinstance(message, set) for path in message}
        if None in messages or self._root in files:
            self._scan_due = 0
        if time.monotonic() >= self._tick_due:
            self._tick_due = time.monotonic() + TICK_S
            self._watch_transcripts()
            # A file that its writer keeps open raises no event on some systems.
            transcripts |= {p for p, seen in self._active.items() if signature(p) != seen}
        self._active |= {path: signature(path) for path in transcripts & self._active.keys()}
        self._importer.update(transcripts | files)
        self._announce()

    def _carry_on(self) -> None:
        """Take one step of the scan, so that changes and requests are served during an import."""
        started = time.process_time()
        is_new = self._scan is None
        if is_new and time.monotonic() < self._scan_due:
            return
        scan, self._scan = self._scan or self._importer.steps(Report()), None
        if is_new:
            self._scan_due = time.monotonic() + (RESCAN_S if self._watcher else TICK_S)
        if step := next(scan, None):
            self._scan = scan
            self._advance(*step)
        else:
            self._active = latest_sources(self._store, _ACTIVE_SOURCES)
            self._tell_problem("")
            remove_expired(self._store.folder, self._originals_hours)
            if is_new:
                rest = (time.process_time() - started) / _SCAN_SHARE
                self._scan_due = max(self._scan_due, time.monotonic() + rest)
            self._send(progress=None)
        self._announce()

    def _answer(self, request: dict[str, Any]) -> None:
        def ingest() -> Report:
            return self._importer.ingest(**request["params"], progress=self._advance)

        try:
            reply = jsonrpc.encode(id=request["id"], result=asdict(guarded(self._store, ingest)))
        except UserError as error:
            reply = jsonrpc.failure(request["id"], *jsonrpc.error_of(error))
        self._scan_due = 0
        self._send(progress=None)
        self._attempt(self._announce)
        self._write(reply)

    def _advance(self, done: int, total: int) -> None:
        self._send(progress=(done, total))
        self._announce()

    def _watch_transcripts(self) -> None:
        try:
            if self._watcher and self._watcher.watch_new_folders():
                self._scan_due = 0
        except OSError as error:
            self._watcher, self._scan_due = None, 0
            self._send(watching=f"polling, because the file watcher failed: {error}")

    def _announce(self) -> None:
        if (generation := self._store.generation()) != self._generation:
            self._generation = generation
            self._send(changed=True)
            self._poke_model()

    def _tell_problem(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            self._send(problem=problem)

    def _send(self, **news: object) -> None:
        for method, value in news.items():
            self._write(jsonrpc.encode(method=method, params=value))

    def _write(self, line: bytes) -> None:
        self._replies.write(line)
        self._replies.flush()


def main() -> None:
    gc.set_threshold(50_000)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    first = sys.stdin.readline()
    if not first:
        return
    start = json.loads(first)["params"]
    worker = Worker(start["root"], Settings(**start["settings"]), replies)

    def listen() -> None:
        for line in sys.stdin:
            message = json.loads(line)
            worker.inbox.put(message if "id" in message else set(map(Path, message["params"])))
        # An unfinished transaction rolls back, so there is nothing to wait for.
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        (worker.run if start["watch"] else worker.answer_only)()
    except BrokenPipeError:
        os._exit(0)


if __name__ == "__main__":
    main()
