"""Which folder a client means, when it started the server somewhere else."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.workspace.identity import find_checkout
from tokenmizer_lsp.workspace.paths import from_uri

_PATIENCE_S = 3
_KEY = "roots"


class Roots:
    def __init__(self, started_in: str, *, fixed: bool) -> None:
        self.folder = self._started_in = started_in
        self._settled = fixed
        self._offered = False

    def note_client(self, context: ServerRequestContext[Any]) -> None:
        capabilities = context.session.client_capabilities
        self._offered = bool(capabilities and capabilities.roots is not None)

    def is_in_doubt(self) -> bool:
        """Whether the client could name a project, and the server was not started in one."""
        if self._settled or not self._offered:
            return False
        checkout = find_checkout(self._started_in)
        remembered = os.path.isdir(locations.repository_folder(checkout.repository_id))
        return not checkout.git_folder and not remembered

    async def ask(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.InputRequiredResult | None:
        """Bring `folder` up to date, or return the question that answers this call first.

        The newer protocol lets a server ask only in that way, so there it is asked once.
        """
        self.note_client(context)
        if self._settled or not self._offered:
            return None
        request, listed = types.ListRootsRequest(), (call.input_responses or {}).get(_KEY)
        if context.session.can_send_request:
            try:
                send = context.session.send_request
                listed = await send(request, types.ListRootsResult, _PATIENCE_S)
            except (MCPError, ValueError):
                self._settled = True
        elif call.request_state is None and not find_checkout(self._started_in).git_folder:
            return types.InputRequiredResult(input_requests={_KEY: request}, request_state=_KEY)
        else:
            self._settled = True
        if isinstance(listed, types.ListRootsResult):
            self.folder = self._chosen([from_uri(str(root.uri)) for root in listed.roots])
        return None

    def _chosen(self, roots: Sequence[str]) -> str:
        """The starting folder if it belongs with a root. Else the first root, preferring git's."""
        own = find_checkout(self._started_in)
        checkouts = [find_checkout(root) for root in roots if os.path.isdir(root)]
        around = (os.path.join(checkout.root, "") for checkout in checkouts)
        if not checkouts or os.path.join(own.root, "").startswith(tuple(around)):
            return self._started_in
        return min(checkouts, key=lambda checkout: not checkout.git_folder).root
