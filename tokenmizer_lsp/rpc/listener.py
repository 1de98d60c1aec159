"""Serving the commands on a checkout's local channel."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress

from tokenmizer_lsp.base import jsonrpc
from tokenmizer_lsp.commands.table import COMMANDS, Result
from tokenmizer_lsp.rpc import channel
from tokenmizer_lsp.rpc.channel import MAX_REQUEST_BYTES
from tokenmizer_lsp.rpc.locks import Lock
from tokenmizer_lsp.workspace.identity import socket_path


class Listener:
    """Of several servers for one checkout, the one that holds the lock listens."""

    def __init__(
        self, root: str, run: Callable[[str, object], Result], release: Callable[[], None]
    ) -> None:
        """Each connection has a thread, which calls `release` as it ends."""
        self.last_used = time.monotonic()
        self._path = socket_path(root)
        self._run, self._release = run, release
        self._lock = Lock(f"{self._path}.lock")
        self._stop: Callable[[], None] | None = None
        self._is_closed = False

    def listen(self) -> bool:
        """Whether this server now has the channel. Call again to take over from one that left."""
        with suppress(OSError):
            if not self._stop and not self._is_closed and self._lock.take():
                end = channel.listen(self._path)
                self._stop = end.close
                threading.Thread(target=self._accept, args=(end.accept,), daemon=True).start()
        return self._stop is not None

    def close(self) -> None:
        if self._stop:
            with suppress(OSError):
                os.unlink(self._path)
            self._stop()
        self._lock.release()
        self._stop, self._is_closed = None, True

    def _accept(self, accept: Callable[[], channel.Channel]) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(accept(),), daemon=True).start()

    def _serve(self, connection: channel.Channel) -> None:
        try:
            with suppress(OSError), closing(connection):
                while line := connection.receive(None, MAX_REQUEST_BYTES):
                    self.last_used = time.monotonic()
                    if reply := line.strip() and self._reply(line):
                        connection.send(reply)
                    if len(line) > MAX_REQUEST_BYTES:
                        return
        finally:
            self._release()

    def _reply(self, line: bytes) -> bytes:
        failure = jsonrpc.failure
        if len(line) > MAX_REQUEST_BYTES:
            return failure(None, jsonrpc.INVALID_REQUEST, f"over {MAX_REQUEST_BYTES:,} bytes")
        try:
            request = json.loads(line)
        except RecursionError:
            return failure(None, jsonrpc.PARSE_ERROR, "nested too deeply")
        except ValueError as error:
            return failure(None, jsonrpc.PARSE_ERROR, f"not JSON: {error}")
        if not isinstance(request, dict) or not isinstance(request.get("method"), str):
            return failure(None, jsonrpc.INVALID_REQUEST, "a request is an object with a method")
        name, request_id = request["method"].removeprefix("tokenmizer."), request.get("id")
        if name not in COMMANDS:
            reply = failure(request_id, jsonrpc.NO_SUCH_METHOD, f"there is no command {name!r}")
        else:
            try:
                reply = jsonrpc.encode(id=request_id, result=self._run(name, request.get("params")))
            except Exception as error:
                reply = failure(request_id, *jsonrpc.error_of(error))
        return reply if "id" in request else b""
