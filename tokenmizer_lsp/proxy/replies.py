"""A reply whole and in chunks, each made from the other."""

from __future__ import annotations

import secrets
import time
from collections.abc import Sequence

from tokenmizer_lsp.proxy.requests import JsonObject


def assembled(chunks: Sequence[JsonObject]) -> JsonObject:
    """The first choice of a streamed reply, as if it had come whole."""
    choices = [
        choice for chunk in chunks for choice in chunk.get("choices", ()) if not choice.get("index")
    ]
    deltas = [choice.get("delta") or {} for choice in choices]
    message: JsonObject = {"role": "assistant", "content": _joined(deltas, "content")}
    pieces: dict[int, list[JsonObject]] = {}
    for piece in (call for delta in deltas for call in delta.get("tool_calls") or ()):
        pieces.setdefault(piece.get("index") or 0, []).append(piece)
    if pieces:
        message["tool_calls"] = [
            {
                "id": next(filter(None, (piece.get("id") for piece in call)), ""),
                "type": "function",
                "function": _function([piece.get("function") or {} for piece in call]),
            }
            for call in pieces.values()
        ]
    if legacy := [delta["function_call"] for delta in deltas if delta.get("function_call")]:
        message["function_call"] = _function(legacy)
    reason = next(filter(None, (choice.get("finish_reason") for choice in choices[::-1])), None)
    return {
        "model": chunks[0].get("model") if chunks else None,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": next(filter(None, (chunk.get("usage") for chunk in chunks[::-1])), None),
    }


def _function(pieces: list[JsonObject]) -> JsonObject:
    name = next(filter(None, (piece.get("name") for piece in pieces)), "")
    return {"name": name, "arguments": _joined(pieces, "arguments")}


def _joined(pieces: list[JsonObject], key: str) -> str:
    return "".join(piece.get(key) or "" for piece in pieces)


def completion_of(text: str, model: str) -> JsonObject:
    """A cached reply, which took no tokens."""
    message = {"role": "assistant", "content": text}
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
    }


def chunks_of(completion: JsonObject, *, with_usage: bool) -> list[JsonObject]:
    head = {key: completion[key] for key in ("id", "created", "model")}
    head["object"] = "chat.completion.chunk"
    message = completion["choices"][0]["message"]
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        *([{**head, "choices": [], "usage": completion["usage"]}] if with_usage else []),
    ]
