"""The editor at the other end and the memories open for it: all that the features see."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pygls.lsp.server import LanguageServer

from tokenmizer_lsp import __version__
from tokenmizer_lsp.workspace.paths import from_uri

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory
    from tokenmizer_lsp.rpc.host import Host


class Connection(LanguageServer):
    def __init__(self, hosts: Mapping[str, Host]) -> None:
        """`hosts` is by the checkout's root, and changes as folders are opened and closed."""
        super().__init__("tokenmizer-lsp", __version__)
        self.command_links = False
        self.client_name = ""
        self._hosts = hosts

    def memories(self) -> list[Memory]:
        return [one.memory for one in self._hosts.values() if one.usable]

    def memory_for(self, uri: str) -> Memory | None:
        found = self._hosts.get(self.root_holding(uri))
        return found.memory if found and found.usable else None

    def root_holding(self, uri: str) -> str:
        """The root of the open checkout that a file is in. Empty if there is none."""
        hosts = self._hosts.items()
        holding = [root for root, host in hosts if host.memory.tree.relative(uri) is not None]
        if not os.path.isabs(from_uri(uri)):
            return next(iter(holding), "")
        return max(holding, key=len, default="")

    def report_server_error(self, error: Exception, source: Any) -> None:
        """pygls has logged it. A second server has no business raising pop-ups."""
