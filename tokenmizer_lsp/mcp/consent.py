"""A correction counts as the user's, so the host asks the user before an assistant makes one."""

from __future__ import annotations

from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from tokenmizer_lsp.base.errors import UserError

_KEY = "consent"


async def ask_user(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams, question: str
) -> types.InputRequiredResult | None:
    """None once the user has agreed. In the newer protocol, the question first answers the call.

    Raises UserError if the user declines, or the host has no way to ask.
    """
    capabilities = context.session.client_capabilities
    by_hand = f"The user can run `tokenmizer-lsp {call.name}` with the ids, or use the editor."
    if not capabilities or capabilities.elicitation is None:
        raise UserError(f"Only the user can do this, and this host cannot ask them. {by_hand}")
    form = {"type": "object", "properties": {}}
    params = types.ElicitRequestFormParams(message=question, requested_schema=form)
    request, reply = types.ElicitRequest(params=params), (call.input_responses or {}).get(_KEY)
    if context.session.can_send_request:
        try:
            reply = await context.session.send_request(request, types.ElicitResult)
        except MCPError as error:
            raise UserError(f"The user could not be asked: {error}. {by_hand}") from None
    elif call.request_state != question:
        return types.InputRequiredResult(input_requests={_KEY: request}, request_state=question)
    if not isinstance(reply, types.ElicitResult) or reply.action != "accept":
        raise UserError("The user did not agree, and nothing was changed.")
    return None
