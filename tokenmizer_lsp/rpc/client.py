"""Calling a running server. Hooks and prompts import this, so it stays light."""

from __future__ import annotations

import json
import os
import sys
import time
from contextlib import closing
from typing import TYPE_CHECKING, Any

from tokenmizer_lsp.base import jsonrpc, locations
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.workspace.identity import socket_path as socket_path

if TYPE_CHECKING:
    from tokenmizer_lsp.rpc.channel import Channel

_GREETING_S = 1.0
_GREETING_SHARE = 0.25
_WATCH_S = 5.0


class NoServer(Exception):
    """No server is there that knows the command, so the caller should do the work itself."""


def call(root: str, name: str, argument: object, timeout_s: float | None = None) -> dict[str, Any]:
    """A command's result. Raises TimeoutError, UserError as the command did, or NoServer."""
    deadline = time.monotonic() + (timeout_s or float("inf"))
    greeting_s = min(_GREETING_S, (timeout_s or float("inf")) * _GREETING_SHARE)
    with closing(_greeted(root, greeting_s)) as channel:
        try:
            channel.send(jsonrpc.encode(id=1, method=f"tokenmizer.{name}", params=argument))
            reply = json.loads(_awaited(channel, root, deadline))
        except TimeoutError:
            raise
        except (OSError, ValueError):
            raise NoServer from None
    if reply.get("error", {}).get("code") == jsonrpc.NO_SUCH_METHOD:
        raise NoServer
    return jsonrpc.result_of(reply)


def is_served(root: str) -> bool:
    try:
        _greeted(root, _GREETING_S).close()
    except NoServer:
        return False
    return True


def _greeted(root: str, patience_s: float) -> Channel:
    """A suspended server takes connections too. It is sent no command, to run when it wakes."""
    if not os.path.exists(path := socket_path(root)):
        raise NoServer
    from tokenmizer_lsp.rpc.channel import connect

    channel = None
    try:
        channel = connect(path, patience_s)
        # Any reply will do, even that there is no such command.
        channel.send(jsonrpc.encode(id=0, method="hello"))
        channel.receive(patience_s)
    except OSError:
        if channel:
            channel.close()
        raise NoServer from None
    return channel


def _awaited(channel: Channel, root: str, deadline: float) -> bytes:
    """A command may take as long as it needs, while its server is seen to be running."""
    while (left_s := deadline - time.monotonic()) > 0:
        try:
            return channel.receive(min(left_s, _WATCH_S))
        except TimeoutError:
            if left_s > 2 * _WATCH_S:
                try:
                    _greeted(root, _WATCH_S).close()
                except NoServer:
                    raise UserError("the server stopped in mid-command; is it suspended?") from None
    raise TimeoutError


def start_daemon(root: str) -> None:
    """Start `serve --socket` without waiting for it. It exits when idle, or if it is not needed."""
    import subprocess

    nothing, flags = subprocess.DEVNULL, 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [*locations.own_program(), "serve", "--socket", "--workspace", root],
        stdin=nothing, stdout=nothing, stderr=nothing, cwd="/",
        start_new_session=True, creationflags=flags,
    )  # fmt: skip
