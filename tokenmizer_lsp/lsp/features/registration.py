"""Tying the features to the protocol's methods.

This module is imported before the `initialize` reply, so it loads the rest on first use.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from lsprotocol import types

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory
    from tokenmizer_lsp.commands.table import Result
    from tokenmizer_lsp.lsp.connection import Connection
    from tokenmizer_lsp.lsp.features.session import ClientSession

_CLIENTS_THAT_DISCARD_RESULTS = ("helix",)

log = logging.getLogger(__name__)


@cache
def _session(server: Connection) -> ClientSession:
    from tokenmizer_lsp.lsp.features.session import ClientSession

    return ClientSession(server)


def register(server: Connection) -> None:
    def on(
        method: str, pick: Callable[[ClientSession], Callable[[Any], Any]], options: Any = None
    ) -> None:
        def handle(params: Any) -> Any:
            # A damaged store must not put an error on the screen at every move of the mouse.
            try:
                return pick(_session(server))(params)
            except Exception:
                log.exception("%s failed", method)
                return None

        server.feature(method, options)(handle)

    any_file = types.FileOperationFilter(types.FileOperationPattern("**/*"), scheme="file")
    renames = types.FileOperationRegistrationOptions([any_file])
    kinds = types.CodeActionOptions([types.CodeActionKind.QuickFix, types.CodeActionKind.Empty])
    on(types.TEXT_DOCUMENT_DID_OPEN, lambda session: session.did_open)
    on(types.TEXT_DOCUMENT_DID_CHANGE, lambda session: session.did_change)
    on(types.TEXT_DOCUMENT_DID_SAVE, lambda session: session.did_save)
    on(types.TEXT_DOCUMENT_DID_CLOSE, lambda session: session.did_close)
    on(types.WORKSPACE_DID_RENAME_FILES, lambda session: session.did_rename, renames)
    on("tokenmizer/didChangeDiagnostics", lambda session: session.did_change_diagnostics)
    on(types.TEXT_DOCUMENT_HOVER, lambda session: session.hover)
    on(types.TEXT_DOCUMENT_CODE_LENS, lambda session: session.code_lenses)
    on(types.TEXT_DOCUMENT_CODE_ACTION, lambda session: session.code_actions, kinds)
    on(types.WORKSPACE_SYMBOL, lambda session: session.workspace_symbols)


def refresh(server: Connection, memory: Memory, paths: Iterable[str] | None) -> None:
    """Show what changed: these files, or with None, the graph or the settings. Call on the loop."""
    _session(server).refresh(memory, paths)


async def settled(server: Connection) -> None:
    """Return once the diagnostics of the last refresh have been sent."""
    await _session(server).diagnostics.published()


def present(server: Connection, memory: Memory, name: str, result: Result, *, show: bool) -> None:
    """Put a command's result on the screen, if asked to or if the client never would."""
    if warning := result.get("warning"):
        _session(server).warn(warning)
    if show or server.client_name.lower() in _CLIENTS_THAT_DISCARD_RESULTS:
        _session(server).show(memory, name, result)
