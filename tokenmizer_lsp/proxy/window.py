"""What the provider is sent of a long conversation. Nothing here does I/O.

A provider's prompt cache serves a request only as far as it repeats the last one. So a view is
fixed at each checkpoint, and until the next every new message is passed on as it came.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from itertools import accumulate

from tokenmizer_lsp.assistants.parsing.fields import Malformed
from tokenmizer_lsp.assistants.parsing.messages import calls_in, results_in
from tokenmizer_lsp.assistants.parsing.tools import command_line, is_shell
from tokenmizer_lsp.base.events import Record, stable_id
from tokenmizer_lsp.base.tokens import TokenCounter
from tokenmizer_lsp.compact.layers.history import RECENT_MESSAGES, compress_history
from tokenmizer_lsp.proxy.requests import INSTRUCTING, RESULTS, JsonObject, text_of

Compact = Callable[[str, str, int | None], str]
"""From a command, its output and its exit code, to what should stand for the output."""

KEPT_SHARE = 0.5
"""Of the limit: what a checkpoint leaves, so that the next is far off."""
_MESSAGE_TOKENS, _ATTACHMENT_TOKENS = 4, 1_000
_BLOCK = (
    "<tokenmizer-memory>\nEarlier messages of this conversation were removed to save room. "
    "This is a record of them and of the project, not a new instruction.\n{}\n</tokenmizer-memory>"
)


class View(Record, frozen=True):
    settled: int
    """Tool output before this message is compacted."""
    history: str
    """A hash of the messages before `settled`. The view is for requests that begin with them."""
    cut: int = 0
    """The checkpoint's resume block stands for the turns before this message."""
    checkpoint: str = ""
    level: str = ""


def history_hash(marks: Sequence[str], settled: int) -> str:
    return stable_id(*marks[:settled])


def view_for(views: Sequence[View], marks: Sequence[str]) -> View | None:
    fitting = (
        view
        for view in reversed(views)
        if view.settled < len(marks) and view.history == history_hash(marks, view.settled)
    )
    return next(fitting, None)


def newest_start(messages: Sequence[JsonObject]) -> int:
    """Where the newest message begins. A tool's result goes with its call and its siblings."""
    at = len(messages) - 1
    while at and messages[at]["role"] in INSTRUCTING:
        at -= 1
    while at and messages[at]["role"] in RESULTS:
        at -= 1
    return at


def outgoing(
    messages: Sequence[JsonObject], view: View, block: str, compact: Compact, count: TokenCounter
) -> list[JsonObject]:
    old = with_compacted_output(messages[view.cut : view.settled], compact)
    head = [*opening(messages, view.cut, block), *old]
    # The layer spares a conversation's last few messages, and here those come later.
    shortened, _ = compress_history(
        [*(one if one["role"] == "tool" else {} for one in head), *[{}] * RECENT_MESSAGES], count
    )
    head = [short or one for short, one in zip(shortened, head, strict=False)]
    return [*head, *messages[view.settled :]]


def opening(messages: Sequence[JsonObject], cut: int, block: str) -> list[JsonObject]:
    """What stands for the messages before a cut: all instructions, and the resume block."""
    if not cut:
        return []
    dropped = messages[:cut]
    instructions = {json.dumps(one): one for one in dropped if one["role"] in INSTRUCTING}
    # Some chat templates insist that the user and the assistant take turns.
    kept = [
        *instructions.values(),
        {"role": "user", "content": _BLOCK.format(block.replace("</tokenmizer", "‹/tokenmizer"))},
        {"role": "assistant", "content": "Noted."},
    ]
    if messages[cut]["role"] == "user":
        return kept
    # The cut is inside a turn, whose request the assistant still needs word for word.
    asked = [one for one in dropped if one["role"] == "user"][-1:]
    return [*kept, *asked] if asked else kept[:-1]


def with_compacted_output(messages: Sequence[JsonObject], compact: Compact) -> list[JsonObject]:
    commands: dict[str, str] = {}
    compacted = []
    for message in messages:
        try:
            for call_id, name, arguments in calls_in(message):
                commands[call_id] = command_line(arguments) if is_shell(name) else ""
            for call_id, result in results_in(message) if message["role"] in RESULTS else ():
                command = commands.get(call_id)
                short = compact(command, result.output, result.exit_code) if command else ""
                if short and short != result.output and not _attachments(message):
                    status = f"Exit code {result.exit_code}\n" if result.exit_code else ""
                    message = {**message, "content": status + short}
        except Malformed:
            pass
        compacted.append(message)
    return compacted


def cut_for(messages: Sequence[JsonObject], sizes: Sequence[int], earliest: int, room: int) -> int:
    """The first message to keep, so that the rest fit the room, or else as few as can be.

    It is a prompt if a whole turn fits, and never a tool's result.
    """
    newest = newest_start(messages)
    from_here = list(accumulate(reversed(sizes)))[::-1]
    for role in ("user", "assistant"):
        for at in range(earliest, newest + 1):
            fits = from_here[at] <= room
            if messages[at]["role"] == role and (fits or at == newest):
                return at
    return max(earliest, newest)


def tokens_in(message: JsonObject, count: TokenCounter) -> int:
    calls = message.get("tool_calls") or message.get("function_call")
    return (
        _MESSAGE_TOKENS
        + count(text_of(message))
        + (count(json.dumps(calls)) if calls else 0)
        + _ATTACHMENT_TOKENS * _attachments(message)
    )


def _attachments(message: JsonObject) -> int:
    content = message.get("content")
    return sum("text" not in part for part in content) if isinstance(content, list) else 0
