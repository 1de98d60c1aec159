"""Messages in the shapes of the OpenAI and Anthropic APIs, which several formats store."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.fields import (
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
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt, typed
from tokenmizer_lsp.assistants.parsing.recorder import ORDERS_PER_RECORD, Recorder
from tokenmizer_lsp.assistants.parsing.tailing import LineParser
from tokenmizer_lsp.assistants.parsing.tools import (
    Call,
    ToolResult,
    exit_code_in,
    is_known,
    is_shell,
    record_call,
)
from tokenmizer_lsp.base.events import Rewind, stable_id

_USERS = ("user", "human")
_ASSISTANTS = ("assistant", "ai", "model")
_UNSPOKEN = ("system", "developer", "tool", "function")
_ITEMS = ("function_call", "custom_tool_call", "reasoning")
_CONTEXT_TOKENS = (
    *("prompt_tokens", "input_tokens"),
    *("cache_creation_input_tokens", "cache_read_input_tokens"),
)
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
    for index, use in enumerate(uses):
        function = child(use, "function") or child(use, "custom") or use
        name = text(function, "name")
        given = function.get("input") or function.get("arguments")
        arguments = embedded(given) or ({"input": given} if isinstance(given, str) else {})
        # A call with no id is answered by its tool's name.
        yield label(use, "call_id", "id") or f"{name}{index or ''}", name, arguments


def results_in(message: Json) -> Iterator[tuple[str, ToolResult]]:
    """Each tool result, with the id of its call."""
    if message.get("role") in ("tool", "function"):
        yield label(message, "tool_call_id", "name"), _result(message, "content")
    elif message.get("type") in ("function_call_output", "custom_tool_call_output"):
        yield label(message, "call_id"), _result(message, "output")
    else:
        for block in blocks(message, "content"):
            if block.get("type") == "tool_result":
                yield label(block, "tool_use_id"), _result(block, "content")


def _result(holder: Json, key: str) -> ToolResult:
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
    return ToolResult(
        output,
        failed or opening.startswith(_ERRORS + _REFUSALS),
        exit_code,
    )


def shell_result(result: ToolResult) -> ToolResult:
    """The result of a command. An error with no exit code is its output, unless it never ran."""
    opening = result.output.lstrip()[:60].lower()
    if opening.startswith((*_REFUSALS, "<tool_use_error>")):
        return ToolResult(failed=True)
    return ToolResult(result.output, exit_code=result.exit_code)


def is_header(record: Json) -> bool:
    spoken = "role" in record or "messages" in record
    return not spoken and ("session_id" in record or "cwd" in record)


class MessageParser(LineParser):
    """A conversation of such messages, one to a line."""

    def take_header(self, header: Json) -> None:
        self.state.session = self.state.session or label(header, "session_id", "sessionId")
        self.out.clock(header.get("timestamp"))
        self.out.place(text(header, "cwd"), text(header, "branch"))

    def take(self, record: Json) -> None:
        state, out = self.state, self.out
        self.take_header(record)
        if is_header(record):
            return
        role, said = text(record, "role").lower(), said_in(record)
        state.session = state.session or stable_id(self.path.resolve(), *said)
        origin = f"{state.session}:{out.order}"
        if role == "system" and 0 < (undone := number(record, "rewind_to_record") or 0) < 2**32:
            out.emit(origin, Rewind(undone * ORDERS_PER_RECORD))
        for call_id, result in results_in(record):
            state.notes["has_results"] = True
            self._finish(call_id, result)
        if role in _USERS + _ASSISTANTS and any(said):
            self.assume_results()
        if role in _USERS:
            record_prompt(out, origin, self.typed_in(said))
        elif role in _ASSISTANTS:
            out.prose(origin, "\n\n".join(said))
            usage = child(record, "usage")
            tokens = sum(number(usage, key) or 0 for key in _CONTEXT_TOKENS)
            out.usage(tokens, number(usage, "context_window"), text(record, "model"))
        elif role not in _UNSPOKEN and not text(record, "type").startswith(_ITEMS):
            out.problem("unknown", "a message with no known role")
        for call_id, name, _ in calls_in(record):
            if is_known(name):
                if call_id in state.calls and state.calls[call_id] != self.offset:
                    self.assume_results()
                self.open_call(call_id, record)

    def typed_in(self, said: list[str]) -> str:
        return "\n".join(filter(typed, said))

    def assume_results(self) -> None:
        """In a chat that records no tool results, each call counts as made."""
        if not self.state.notes.get("has_results"):
            for call_id in list(self.state.calls):
                self.out.attempt(self._finish, call_id, ToolResult())

    def _finish(self, call_id: str, result: ToolResult) -> None:
        for each_id, name, arguments in calls_in(self.close_call(call_id) or {}):
            if each_id == call_id:
                call = Call(f"{self.state.session}:{self.out.order}:{call_id}", name, arguments)
                record_call(self.out, call, shell_result(result) if is_shell(name) else result)


class ListParser(MessageParser):
    """The same messages in a list, where a record's index stands for its offset."""

    def __init__(self, path: Path, out: Recorder) -> None:
        super().__init__(path, out)
        self._records: list[Json] = []

    def take(self, record: Json) -> None:
        self.offset = len(self._records)
        self._records.append(record)
        super().take(record)

    def record_at(self, offset: int) -> Json:
        return self._records[offset]
