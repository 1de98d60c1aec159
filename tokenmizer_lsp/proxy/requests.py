"""A chat request, checked, and the errors that the proxy answers with."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from tokenmizer_lsp.llm.failures import without_secrets

JsonObject = dict[str, Any]

MAX_BODY_BYTES = 32 << 20
MAX_MESSAGES = 20_000
SESSION_HEADERS = ("X-Session-Id", "X-Tokenmizer-Session")
INSTRUCTING = ("system", "developer")
RESULTS = ("tool", "function")
_ROLES = (*INSTRUCTING, "user", "assistant", *RESULTS)
_MAX_NAME_CHARS = 200
_MAX_DEPTH = 100
_TYPES: dict[str, tuple[type | tuple[type, ...], str]] = {
    "stream": (bool, "true or false"),
    "stream_options": (dict, "an object"),
    "tools": (list, "a list"),
    "response_format": (dict, "an object"),
    "stop": ((str, list), "a string or a list"),
    **dict.fromkeys(("n", "max_tokens", "max_completion_tokens"), (int, "a whole number")),
    **dict.fromkeys(("temperature", "top_p"), ((int, float), "a number")),
}


class ApiError(Exception):
    """A reply in the shape of OpenAI's errors."""

    def __init__(
        self, status: int, body: JsonObject, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status)
        self.status = status
        self.body = body
        self.headers = dict(headers or {})

    @classmethod
    def of(cls, status: int, message: str, code: str = "", param: str = "") -> ApiError:
        kind = "invalid_request_error" if status < 500 else "server_error"
        error = {"message": message, "type": kind, "param": param or None, "code": code or None}
        return cls(status, {"error": error})


@dataclass(frozen=True, slots=True)
class ChatRequest:
    model: str
    messages: list[JsonObject]
    session: str
    stream: bool
    options: JsonObject
    """Every other field of the body."""

    @property
    def reply_tokens(self) -> int:
        return int(self.options.get("max_completion_tokens") or self.options.get("max_tokens") or 0)


def parse_request(body: bytes, headers: Mapping[str, str]) -> ChatRequest:
    try:
        given = json.loads(body, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError):
        raise ApiError.of(400, "The body is not valid JSON.", "invalid_json") from None
    if not isinstance(given, dict):
        raise ApiError.of(400, "The body must be a JSON object.", "invalid_json")
    _check_values(given)
    model, messages = given.pop("model", None), given.pop("messages", None)
    if not isinstance(model, str) or not 0 < len(model.strip()) <= _MAX_NAME_CHARS:
        _refuse("model", "must be the name of a model")
    if not isinstance(messages, list) or not 0 < len(messages) <= MAX_MESSAGES:
        _refuse("messages", f"must be a list of 1 to {MAX_MESSAGES:,} messages")
    for index, message in enumerate(messages):
        _check_message(message, f"messages[{index}]")
    for name, (kind, described) in _TYPES.items():
        if not isinstance(given.get(name), kind) and given.get(name) is not None:
            _refuse(name, f"must be {described}")
    if not all(isinstance(tool, dict) for tool in given.get("tools") or ()):
        _refuse("tools", "must be a list of objects")
    session = given.pop("session_id", None)
    if session in (None, ""):
        session = next(filter(None, map(headers.get, SESSION_HEADERS)), "")
    if not isinstance(session, str) or len(session) > _MAX_NAME_CHARS or not session.isprintable():
        _refuse("session_id", f"must be a string of up to {_MAX_NAME_CHARS} printable characters")
    if without_secrets(session) != session:
        _refuse("session_id", "looks like a secret, and a session's id is stored")
    return ChatRequest(model, messages, session.strip(), bool(given.pop("stream", None)), given)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _check_values(value: Any, depth: int = 0) -> None:
    if depth > _MAX_DEPTH:
        raise ApiError.of(400, f"The body is nested over {_MAX_DEPTH} deep.", "invalid_json")
    if isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_values(item, depth + 1)
    elif isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeError:
            raise ApiError.of(400, "The body has half a surrogate pair.", "invalid_json") from None


def _check_message(message: object, name: str) -> None:
    if not isinstance(message, dict):
        _refuse(name, "must be an object")
    if message.get("role") not in _ROLES:
        _refuse(f"{name}.role", f"must be one of {', '.join(_ROLES)}")
    content = message.get("content")
    if content is None and message["role"] not in ("assistant", "function"):
        _refuse(f"{name}.content", "is required")
    if not isinstance(content, str | None) and not (
        _are_objects(content) and all(isinstance(part.get("text", ""), str) for part in content)
    ):
        _refuse(f"{name}.content", "must be a string or a list of content parts")
    calls = message.get("tool_calls")
    if calls is not None and not _are_objects(calls):
        _refuse(f"{name}.tool_calls", "must be a list of objects")
    if message["role"] == "tool" and not isinstance(message.get("tool_call_id"), str):
        _refuse(f"{name}.tool_call_id", "must be a string")


def _are_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _refuse(param: str, fault: str) -> NoReturn:
    raise ApiError.of(400, f"`{param}` {fault}.", "invalid_value", param)


def text_of(message: JsonObject) -> str:
    """A message's words, without its images or files."""
    content = message.get("content")
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("text"))
    return content or ""
