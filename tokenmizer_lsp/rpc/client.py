"""Calling a running server over its socket. Hooks and prompts import this, so it stays light."""

from __future__ import annotations

import json
import os
import socket
import stat
from typing import Any

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.workspace.identity import socket_path as socket_path

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, BAD_ARGUMENT = -32700, -32600, -32601, -32602
INTERNAL_ERROR, REQUEST_FAILED = -32603, -32803


class NoServer(Exception):
    """No server is there that knows the command, so the caller should do the work itself."""


def is_private(folder: str) -> bool:
    status = os.lstat(folder)
    owned = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    return owned and not status.st_mode & 0o077


def call(root: str, name: str, argument: object, timeout_s: float | None = None) -> dict[str, Any]:
    """A command's result. Raises TimeoutError, UserError as the command did, or NoServer."""
    path = socket_path(root)
    if path is None:
        raise NoServer
    request = {"jsonrpc": "2.0", "id": 1, "method": f"tokenmizer.{name}", "params": argument}
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout_s)
        try:
            if not is_private(os.path.dirname(path)):
                raise NoServer
            connection.connect(path)
            connection.sendall(json.dumps(request).encode() + b"\n")
            reply = json.loads(connection.makefile("rb").readline())
        except TimeoutError:
            raise
        except (OSError, ValueError):
            raise NoServer from None
    if error := reply.get("error"):
        if error["code"] == NO_SUCH_METHOD:
            raise NoServer
        raise (BadArgument if error["code"] == BAD_ARGUMENT else UserError)(error["message"])
    result: dict[str, Any] = reply["result"]
    return result


def start_daemon(root: str) -> None:
    """Start `serve --socket` without waiting for it. It exits when idle, or if it is not needed."""
    import subprocess

    if socket_path(root):
        nothing = subprocess.DEVNULL
        subprocess.Popen(
            [*locations.own_program(), "serve", "--socket", "--workspace", root],
            stdin=nothing, stdout=nothing, stderr=nothing, cwd="/", start_new_session=True,
        )  # fmt: skip
