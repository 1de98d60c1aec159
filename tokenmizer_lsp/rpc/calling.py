"""The one way to call a command: through the checkout's server, or else in this process."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.rpc import client
from tokenmizer_lsp.workspace.identity import find_checkout

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory


def call(
    folder: str,
    name: str,
    argument: object,
    timeout_s: float | None = None,
    *,
    open_memory: Callable[[str], Memory] | None = None,
) -> dict[str, Any]:
    """Raises UserError. With no server, what is unread is imported first, and there is no limit."""
    root = find_checkout(folder).root
    try:
        return client.call(root, name, argument, timeout_s)
    except TimeoutError:
        raise UserError(f"the server did not answer in {timeout_s or 0:g} s") from None
    except client.NoServer:
        pass
    from tokenmizer_lsp.commands import dispatch
    from tokenmizer_lsp.commands.memory import Memory

    return dispatch.run((open_memory or Memory)(root), name, argument, catch_up=True)
