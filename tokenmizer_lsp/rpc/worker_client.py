"""The server's end of the worker process: starting it, asking it, and starting it again."""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from tokenmizer_lsp.base import jsonrpc
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.jsonrpc import Message
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.ingest.report import Report

_HEALTHY_AFTER_S = 60
_LONGEST_PAUSE_S = 60


class WorkerClient:
    def __init__(
        self, root: str, settings: Settings, hear: Callable[[Message], None], *, watch: bool = True
    ) -> None:
        """Without `watch`, the worker only does what it is asked."""
        self._start = {"root": root, "settings": vars(settings), "watch": watch}
        self._hear = hear
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._ids = itertools.count()
        self._waiting: dict[int, Future[Message]] = {}
        self._process = self._spawn()
        threading.Thread(target=self._supervise, daemon=True).start()

    def ingest(self, paths: list[str], rebuild: bool) -> Report:
        with self._lock:
            if self._process.poll() is not None:
                raise UserError("the import process has stopped and is being restarted; try again")
            request = next(self._ids)
            waiting = self._waiting[request] = Future()
            given = {"paths": paths, "rebuild": rebuild}
            _send(self._process, id=request, method="ingest", params=given)
        return Report(**jsonrpc.result_of(waiting.result()))

    def tell_files(self, paths: list[str]) -> None:
        with self._lock:
            _send(self._process, method="files", params=paths)

    def close(self) -> None:
        # This comes before the lock, which a write to a full pipe may be holding.
        self._stopped.set()
        self._process.kill()
        with self._lock:
            self._process.kill()
        self._process.wait()

    def _spawn(self) -> subprocess.Popen[bytes]:
        # -P keeps the workspace, which is the current folder, off the module path. In a session of
        # its own, the worker is not suspended with its editor while it holds the store's lock.
        command = [sys.executable, "-P", "-m", "tokenmizer_lsp.ingest.worker"]
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        _send(process, method="start", params=self._start)
        return process

    def _supervise(self) -> None:
        pause_s = 0.1
        while True:
            started = time.monotonic()
            self._listen()
            problem = f"the import process ended with status {self._process.wait()}"
            with self._lock:
                while self._waiting:
                    error = {"code": jsonrpc.REQUEST_FAILED, "message": problem}
                    self._waiting.popitem()[1].set_result({"error": error})
            if self._stopped.is_set():
                return
            self._hear({"progress": None, "crashed": problem})
            healthy = time.monotonic() - started > _HEALTHY_AFTER_S
            pause_s = 0.1 if healthy else min(pause_s * 2, _LONGEST_PAUSE_S)
            self._stopped.wait(pause_s)
            with self._lock:
                if self._stopped.is_set():
                    return
                self._process = self._spawn()

    def _listen(self) -> None:
        with suppress(OSError), self._process as process:
            for line in process.stdout or ():
                if not line.endswith(b"\n"):
                    break
                message = json.loads(line)
                if "id" in message:
                    self._waiting.pop(message["id"]).set_result(message)
                else:
                    self._hear({message["method"]: message["params"]})


def _send(process: subprocess.Popen[bytes], **message: object) -> None:
    # If the worker has died, the supervisor fails the request and starts another.
    with suppress(OSError, ValueError):
        assert process.stdin
        process.stdin.write(jsonrpc.encode(**message))
        process.stdin.flush()
