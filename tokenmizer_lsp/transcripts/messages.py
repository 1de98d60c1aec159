"""Messages in the shapes of the OpenAI and Anthropic APIs, which several formats store."""

from __future__ import annotations

from collections.abc import Iterator

from tokenmizer_lsp.transcripts.fields import (
    Json,
    blocks,
    child,
    children,
    content,
    embedded,
    label,
    number,
    text,
)
from tokenmizer_lsp.transcripts.tools import Result, exit_code_in

_TEXT_BLOCKS = (None, "text", "input_text", "output_text")
_ERRORS = ("error", "<tool_use_error>", "failed", "apply_patch verification failed")
_REFUSALS = ("the user doesn't want", "the user denied", "the user rejected", "user rejected")


def said_in(message: Json) -> list[str]:
    key = next((key for key in ("content", "parts", "text") if key in message), "content")
    spoken = (block for block in blocks(message, key) if block.get("type") in _TEXT_BLOCKS)
    return [text(block, "text") for block in spoken if not block.get("thought")]


def calls_in(message: Json) -> Iterator[tuple[str, str, Json]]:
    """Each tool call's id, name and arguments."""
    uses = [block for block in blocks(message, "content") if block.get("type") == "tool_use"]
    uses += children(message, "tool_calls")
    if message.get("type") in ("function_call", "custom_tool_call"):
        uses.append(message)
    if legacy := child(message, "function_call"):
        uses.append(legacy)
    for use in uses:
        function = child(use, "function") or child(use, "custom") or use
        name = text(function, "name")
        given = function.get("input") or function.get("arguments")
        arguments = embedded(given) or ({"input": given} if isinstance(given, str) else {})
        yield label(use, "call_id", "id") or name, name, arguments


def results_in(message: Json) -> Iterator[tuple[str, Result]]:
    """Each tool result, with the id of its call."""
    if message.get("role") in ("tool", "function"):
        yield label(message, "tool_call_id", "name"), _result(message, "content")
    elif message.get("type") in ("function_call_output", "custom_tool_call_output"):
        yield label(message, "call_id"), _result(message, "output")
    else:
        for block in blocks(message, "content"):
            if block.get("type") == "tool_result":
                yield label(block, "tool_use_id"), _result(block, "content")


def _result(holder: Json, key: str) -> Result:
    output = content(holder, key)
    exit_code = number(holder, "exit_code")
    fields = embedded(holder.get(key)) or embedded(output)
    for name in ("exit_code", "exitCode", "returncode"):
        if type(fields.get(name)) is int:
            exit_code = number(fields, name)
            streams = (fields.get(stream) for stream in ("output", "stdout", "stderr"))
            output = "\n".join(each for each in streams if each and isinstance(each, str))
    if exit_code is None:
        exit_code = exit_code_in(output)
    opening = output.lstrip()[:60].lower()
    failed = bool(holder.get("is_error") or fields.get("error") or exit_code)
    return Result(
        output,
        failed or opening.startswith(_ERRORS + _REFUSALS),
        exit_code,
    )


def shell_result(result: Result) -> Result:
    """The result of a command. An error with no exit code is its output, unless it never ran."""
    opening = result.output.lstrip()[:60].lower()
    if opening.startswith((*_REFUSALS, "<tool_use_error>")):
        return Result(failed=True)
    return Result(result.output, exit_code=result.exit_code)
