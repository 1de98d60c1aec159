"""JSON-RPC, one message a line, on a socket that only its owner can reach."""

from __future__ import annotations

import json
import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.commands.table import COMMANDS, Result
from tokenmizer_lsp.rpc import client

MAX_REQUEST_BYTES = 64_000_000
_log = logging.getLogger(__name__)


def error_of(error: Exception) -> tuple[int, str]:
    """The JSON-RPC code and message for a command that raised."""
    if isinstance(error, UserError):
        bad = isinstance(error, BadArgument)
        return client.BAD_ARGUMENT if bad else client.REQUEST_FAILED, str(error)
    _log.error("a command failed", exc_info=error)
    return client.INTERNAL_ERROR, f"internal error ({type(error).__name__}); see the server's log"


class Listener:
    """Of several servers for one checkout, the one that holds the lock listens."""

    def __init__(
        self, root: str, run: Callable[[str, object], Result], release: Callable[[], None]
    ) -> None:
        """Each connection has a thread, which calls `release` as it ends."""
        self.path = client.socket_path(root)
        self.last_used = time.monotonic()
        self._run, self._release = run, release
        self._socket: socket.socket | None = None
        self._lock = -1

    def listen(self) -> bool:
        """Whether this server now has the socket. Call again to take over from one that left."""
        if self._socket or self.path is None or sys.platform == "win32":
            return self._socket is not None
        import fcntl

        try:
            folder = os.path.dirname(self.path)
            locations.make_private(folder)
            if not client.is_private(folder):
                return False
            if self._lock < 0:
                self._lock = os.open(f"{self.path}.lock", os.O_CREAT | os.O_RDWR, 0o600)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            with suppress(FileNotFoundError):
                os.unlink(self.path)
            listening = socket.socket(socket.AF_UNIX)
            listening.bind(self.path)
            os.chmod(self.path, 0o600)
            listening.listen(64)
        except OSError:
            return False
        self._socket = listening
        threading.Thread(target=self._accept, args=(listening,), daemon=True).start()
        return True

    def close(self) -> None:
        if self._socket and self.path:
            with suppress(OSError):
                os.unlink(self.path)
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
        if self._lock >= 0:
            os.close(self._lock)
        self.path = self._socket = None
        self._lock = -1

    def _accept(self, listening: socket.socket) -> None:
        with suppress(OSError):
            while True:
                connection, _ = listening.accept()
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            self._converse(connection)
        finally:
            self._release()

    def _converse(self, connection: socket.socket) -> None:
        with suppress(OSError), connection, connection.makefile("rb") as lines:
            while line := lines.readline(MAX_REQUEST_BYTES + 1):
                self.last_used = time.monotonic()
                if reply := line.strip() and self._reply(line):
                    connection.sendall(json.dumps({"jsonrpc": "2.0", **reply}).encode() + b"\n")
                if len(line) > MAX_REQUEST_BYTES:
                    return

    def _reply(self, line: bytes) -> dict[str, Any] | None:
        def failure(request_id: object, code: int, message: str) -> dict[str, Any]:
            return {"id": request_id, "error": {"code": code, "message": message}}

        if len(line) > MAX_REQUEST_BYTES:
            return failure(None, client.INVALID_REQUEST, f"over {MAX_REQUEST_BYTES:,} bytes")
        try:
            request = json.loads(line)
        except RecursionError:
            return failure(None, client.PARSE_ERROR, "nested too deeply")
        except ValueError as error:
            return failure(None, client.PARSE_ERROR, f"not JSON: {error}")
        if not isinstance(request, dict) or not isinstance(request.get("method"), str):
            return failure(None, client.INVALID_REQUEST, "a request is an object with a method")
        name, request_id = request["method"].removeprefix("tokenmizer."), request.get("id")
        if name not in COMMANDS:
            reply = failure(request_id, client.NO_SUCH_METHOD, f"there is no command {name!r}")
        else:
            try:
                reply = {"id": request_id, "result": self._run(name, request.get("params"))}
            except Exception as error:
                reply = failure(request_id, *error_of(error))
        return reply if "id" in request else None
