"""JSON-RPC with one message a line, as the socket and the worker speak it. It stays light."""

from __future__ import annotations

import json
from typing import Any

from tokenmizer_lsp.base.errors import BadArgument, UserError

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, BAD_ARGUMENT = -32700, -32600, -32601, -32602
INTERNAL_ERROR, REQUEST_FAILED = -32603, -32803

Message = dict[str, Any]


def encode(**fields: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n"


def failure(request_id: object, code: int, message: str) -> bytes:
    return encode(id=request_id, error={"code": code, "message": message})


def error_of(error: Exception) -> tuple[int, str]:
    """The code and message for a command that raised."""
    if isinstance(error, UserError):
        return BAD_ARGUMENT if isinstance(error, BadArgument) else REQUEST_FAILED, str(error)
    import logging

    logging.getLogger(__name__).error("a command failed", exc_info=error)
    return INTERNAL_ERROR, f"internal error ({type(error).__name__}); see the server's log"


def result_of(reply: Message) -> dict[str, Any]:
    """Raises UserError as the command did."""
    if error := reply.get("error"):
        raise (BadArgument if error["code"] == BAD_ARGUMENT else UserError)(error["message"])
    result: dict[str, Any] = reply["result"]
    return result
