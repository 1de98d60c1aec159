"""Taking messages off the editor's pipe. pygls would read any size, and never answer a bad one."""

from __future__ import annotations

import json
import logging
import re
from typing import BinaryIO, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol

from tokenmizer_lsp.base import jsonrpc

MAX_MESSAGE_BYTES = 64_000_000
_MAX_HEADER_BYTES = 4096
_END_BYTES = 200
_SKIPPED_BYTES = 1 << 20
_LENGTH = re.compile(rb"content-length: *(\d{1,18})\s*", re.IGNORECASE)
_SCALAR = rb'(?:-?\d{1,18}|"[\w$/. -]*")'
_FIELD = rb'\s*"\w+"\s*:\s*' + _SCALAR + rb"\s*"
_ID = rb'\s*"id"\s*:\s*(' + _SCALAR + rb")\s*"
_OWN_ID = rb"\A\s*\{(?:%s,)*?%s,|,%s(?:,%s)*\}\s*\Z" % (_FIELD, _ID, _ID, _FIELD)

_log = logging.getLogger(__name__)


class RawMessage(NamedTuple):
    body: bytes
    """Of an oversized message, only both ends."""
    size: int


def read_message(stream: BinaryIO) -> RawMessage | None:
    """None once the editor has closed the pipe."""
    size = 0
    while (header := stream.readline(_MAX_HEADER_BYTES)).strip() or not size:
        if not header:
            return None
        if found := _LENGTH.fullmatch(header):
            size = int(found[1])
    if size <= MAX_MESSAGE_BYTES:
        body = stream.read(size)
        return RawMessage(body, size) if len(body) == size else None
    head, tail, left = stream.read(_END_BYTES), b"", size - _END_BYTES
    while left:
        if not (skipped := stream.read(min(left, _SKIPPED_BYTES))):
            return None
        tail, left = (tail + skipped[-_END_BYTES:])[-_END_BYTES:], left - len(skipped)
    return RawMessage(head + tail, size)


def handle(protocol: JsonRPCProtocol, message: RawMessage, *, is_shut_down: bool = False) -> None:
    codes = types.ErrorCodes
    if is_shut_down and b'"exit"' not in message.body:
        _refuse(protocol, message, codes.InvalidRequest, "the server has shut down")
        return
    if message.size > MAX_MESSAGE_BYTES:
        cause = f"the message is over {MAX_MESSAGE_BYTES:,} bytes"
        _refuse(protocol, message, codes.InvalidRequest, cause)
        return
    try:
        protocol.handle_message(json.loads(message.body, object_hook=protocol.structure_message))
    except RecursionError:
        _refuse(protocol, message, codes.ParseError, "the message is nested too deeply")
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        _refuse(protocol, message, codes.ParseError, f"the message is not JSON: {error}")
    except JsonRpcException:
        _refuse(protocol, message, codes.InvalidParams, "the message does not fit its method")
    except BrokenPipeError:
        raise
    except Exception:
        _log.exception("a message could not be handled")


def _refuse(protocol: JsonRPCProtocol, message: RawMessage, code: int, cause: str) -> None:
    """Answer a request, whose id stands before or after its parameters, and log anything else."""
    ends = message.body[:_END_BYTES] + message.body[-_END_BYTES:]
    found = re.search(_OWN_ID, ends) if b'"method"' in ends else None
    _log.warning("refused: %s", cause)
    if found and protocol.writer:
        written = (found[1] or found[2]).decode()
        body = jsonrpc.failure(
            written.strip('"') if written[0] == '"' else int(written), code, cause
        )
        protocol.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
