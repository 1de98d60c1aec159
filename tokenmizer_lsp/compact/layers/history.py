"""Compressing a chat's messages, in the shape that OpenAI or Anthropic gives them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tokenmizer_lsp.base.tokens import TokenCounter
from tokenmizer_lsp.compact.layers import prose

ChatMessage = dict[str, Any]
RECENT_MESSAGES = 3
_LEAST_REPEAT_CHARS = 200


def compress_history(
    messages: Sequence[ChatMessage], count: TokenCounter
) -> tuple[list[ChatMessage], dict[str, int]]:
    """The messages, and the tokens that each layer saved.

    Instructions and the last three messages stay as they are. A tool's result changes only if it
    repeats an earlier one whole. No message is removed, so calls keep their results.
    """
    saved = dict.fromkeys(("history", "whitespace", "filler"), 0)
    first_seen: dict[str, int] = {}

    def once(text: str, number: int) -> str:
        key = text.strip()
        first = first_seen.setdefault(key, number) if len(key) >= _LEAST_REPEAT_CHARS else number
        if first == number:
            return text
        ending = text[len(text.rstrip()) :]
        return f"[… {len(key):,} characters omitted: the same as in message {first}]{ending}"

    def changed(text: str, number: int, is_result: bool) -> str:
        steps: list[tuple[str, Callable[[str], str]]] = [("history", lambda all: once(all, number))]
        if not is_result:
            steps += [
                ("history", lambda all: prose.on_prose(all, lambda part: once(part, number))),
                ("whitespace", prose.without_spare_whitespace),
                ("filler", prose.without_filler),
            ]
        for layer, step in steps:
            shorter = step(text)
            if shorter != text and shorter.strip() and (gain := count(text) - count(shorter)) > 0:
                saved[layer] += gain
                text = shorter
        return text

    def content(value: Any, number: int, is_result: bool) -> Any:
        if isinstance(value, str):
            return changed(value, number, is_result)
        if isinstance(value, list):
            return [
                content(part, number, is_result) if isinstance(part, dict) else part
                for part in value
            ]
        if isinstance(value, dict) and value.get("type") == "text" and "text" in value:
            return {**value, "text": content(value["text"], number, is_result)}
        if isinstance(value, dict) and value.get("type") == "tool_result" and "content" in value:
            return {**value, "content": content(value["content"], number, True)}
        return value

    result = list(messages)
    for at, message in enumerate(messages[:-RECENT_MESSAGES]):
        role = message.get("role")
        if role in ("user", "assistant", "tool") and "content" in message:
            result[at] = {**message, "content": content(message["content"], at + 1, role == "tool")}
    return result, saved
