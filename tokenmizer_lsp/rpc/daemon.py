"""`serve --socket`: a server with no editor, which exits when nobody has called it for a while."""

from __future__ import annotations

import signal
import sys
import time

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.commands.handlers.status import turned_off
from tokenmizer_lsp.rpc.host import Host


class _Daemon(Host):
    def on_files(self, paths: set[str]) -> None:
        tree = self.memory.tree
        tree.changed(name for path in paths if (name := tree.relative(path)) is not None)

    def on_progress(self, step: tuple[int, int] | None) -> None:
        if step:
            self.listener.last_used = time.monotonic()

    def on_message(self, message: str) -> None:
        print(message, file=sys.stderr)


def serve_socket(folder: str, idle_s: float) -> None:
    """Returns at once if the checkout already has a server."""
    host = _Daemon(folder)
    if not host.memory.enabled:
        raise UserError(turned_off(host.memory))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        if host.listener.listen():
            host.start()
            while time.monotonic() - host.listener.last_used < idle_s:
                time.sleep(min(1, idle_s))
                host.tick()
    finally:
        host.stop()
