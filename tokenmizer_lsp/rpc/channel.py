"""A local connection that only its owner can make: a Unix socket, or on Windows a named pipe.

Other users can see a pipe, and take its name once it is free. So its name is random, and both ends
prove that they know a key, which lies with the name in a file of the user's own.
"""

from __future__ import annotations

import os
import socket
import stat
import sys
from contextlib import suppress
from typing import Any, Protocol

from tokenmizer_lsp.base.files import replace_file

MAX_REQUEST_BYTES = 64_000_000
_CHUNK_BYTES = 1 << 16
_USES_PIPES = sys.platform == "win32"


class Channel(Protocol):
    def send(self, line: bytes) -> None: ...

    def receive(self, timeout_s: float | None, limit: int | None = None) -> bytes:
        """A line, cut off once it is past the limit, or nothing at the end. May time out."""

    def close(self) -> None: ...


def connect(path: str, timeout_s: float) -> Channel:
    """Raises OSError if nobody listens there, or somebody else could."""
    return _Pipe.connect(path, timeout_s) if _USES_PIPES else _Socket.connect(path, timeout_s)


def listen(path: str) -> _SocketEnd | _PipeEnd:
    return _PipeEnd(path) if _USES_PIPES else _SocketEnd(path)


class _Socket:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._pending = bytearray()

    @classmethod
    def connect(cls, path: str, timeout_s: float) -> _Socket:
        connection = _unix_socket(path)
        try:
            connection.settimeout(timeout_s)
            connection.connect(path)
            if _peer_is_suspended(connection):
                raise ConnectionError(f"the server at {path} is suspended")
        except OSError:
            connection.close()
            raise
        return cls(connection)

    def send(self, line: bytes) -> None:
        self._connection.sendall(line)

    def receive(self, timeout_s: float | None, limit: int | None = None) -> bytes:
        self._connection.settimeout(timeout_s)
        pending, searched = self._pending, 0
        while not (end := pending.find(b"\n", searched) + 1):
            searched = end = len(pending)
            if (limit and end > limit) or not (more := self._connection.recv(_CHUNK_BYTES)):
                break
            pending += more
        self._pending = pending[end:]
        return bytes(pending[:end])

    def close(self) -> None:
        self._connection.close()


class _SocketEnd:
    def __init__(self, path: str) -> None:
        self._socket = _unix_socket(path)
        with suppress(FileNotFoundError):
            os.unlink(path)
        self._socket.bind(path)
        os.chmod(path, 0o600)
        self._socket.listen(64)

    def accept(self) -> Channel:
        return _Socket(self._socket.accept()[0])

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()


def _peer_is_suspended(connection: socket.socket) -> bool:
    """Linux can tell at once. Elsewhere it shows when the server does not answer."""
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        process = int.from_bytes(credentials[:4], sys.byteorder)
        with suppress(OSError), open(f"/proc/{process}/stat", "rb") as file:
            return file.read().rpartition(b")")[2].split()[0] == b"T"
    return False


def _unix_socket(path: str) -> socket.socket:
    if sys.platform == "win32":
        raise OSError("Python has no Unix sockets on Windows")
    folder = os.lstat(os.path.dirname(path))
    if not stat.S_ISDIR(folder.st_mode) or folder.st_uid != os.getuid() or folder.st_mode & 0o077:
        raise PermissionError(f"others can reach the folder of {path}")
    return socket.socket(socket.AF_UNIX)


class _Pipe:
    def __init__(self, connection: Any, unproven_key: bytes = b"") -> None:
        self._connection, self._unproven_key = connection, unproven_key

    @classmethod
    def connect(cls, path: str, timeout_s: float) -> _Pipe:
        from multiprocessing.connection import Client
        from threading import Thread

        with open(path, encoding="utf-8") as file:
            address, _, key = file.read().partition("\n")
        connected: list[Any] = []

        def attempt() -> None:
            with suppress(Exception):
                connected.append(Client(address, authkey=key.encode()))

        # `Client` has no time limit, and would wait for a suspended server.
        thread = Thread(target=attempt, daemon=True)
        thread.start()
        thread.join(timeout_s)
        if not connected:
            raise ConnectionError(f"no server with the key in {path} answers")
        return cls(connected[0])

    def send(self, line: bytes) -> None:
        self._connection.send_bytes(line)

    def receive(self, timeout_s: float | None, limit: int | None = None) -> bytes:
        from multiprocessing import AuthenticationError, connection

        with suppress(EOFError, AuthenticationError):
            if key := self._unproven_key:
                connection.deliver_challenge(self._connection, key)
                connection.answer_challenge(self._connection, key)
                self._unproven_key = b""
            if not self._connection.poll(timeout_s):
                raise TimeoutError
            return bytes(self._connection.recv_bytes(limit))
        return b""

    def close(self) -> None:
        self._connection.close()


class _PipeEnd:
    def __init__(self, path: str) -> None:
        from multiprocessing.connection import Listener

        address = rf"\\.\pipe\tokenmizer-lsp-{os.urandom(16).hex()}"
        self._key = os.urandom(32).hex().encode()
        self._listener = Listener(address if sys.platform == "win32" else None)
        replace_file(path, f"{self._listener.address}\n".encode() + self._key, durable=False)

    def accept(self) -> Channel:
        # The key is checked in the connection's own thread, where a silent caller holds up nobody.
        return _Pipe(self._listener.accept(), self._key)

    def close(self) -> None:
        self._listener.close()
