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
from typing import Any

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.ingest.importer import Report

Message = dict[str, Any]
_HEALTHY_AFTER_S = 60
_LONGEST_PAUSE_S = 60


class WorkerClient:
    def __init__(self, root: str, settings: Settings, hear: Callable[[Message], None]) -> None:
        self._start = {"root": root, "settings": vars(settings)}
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
            _send(self._process, {"id": request, "paths": paths, "rebuild": rebuild})
        reply = waiting.result()
        if "error" in reply:
            raise UserError(reply["error"])
        return Report(**reply["report"])

    def stop(self) -> None:
        with self._lock:
            self._stopped.set()
            self._process.kill()
        self._process.wait()

    def _spawn(self) -> subprocess.Popen[bytes]:
        # -P keeps the workspace, which is the current folder, off the module path.
        command = [sys.executable, "-P", "-m", "tokenmizer_lsp.ingest.worker"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        _send(process, self._start)
        return process

    def _supervise(self) -> None:
        pause_s = 0.1
        while True:
            started = time.monotonic()
            while self._listen():
                pass
            problem = f"the import process ended with status {self._process.wait()}"
            with self._lock:
                while self._waiting:
                    self._waiting.popitem()[1].set_result({"error": problem})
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

    def _listen(self) -> bool:
        """Returns True if the worker was replaced at its own request, and False if it ended."""
        with suppress(OSError), self._process as process:
            for line in process.stdout or ():
                if not line.endswith(b"\n"):
                    break
                message = json.loads(line)
                if "reply" in message:
                    self._waiting.pop(message["id"]).set_result(message["reply"])
                elif "renew" not in message:
                    self._hear(message)
                elif self._renew():
                    return True
        return False

    def _renew(self) -> bool:
        with self._lock:
            if self._waiting or self._stopped.is_set():
                return False
            self._process.kill()
            self._process = self._spawn()
            return True


def _send(process: subprocess.Popen[bytes], message: object) -> None:
    # If the worker has died, the supervisor fails the request and starts another.
    with suppress(OSError, ValueError):
        assert process.stdin
        process.stdin.write(json.dumps(message).encode() + b"\n")
        process.stdin.flush()
