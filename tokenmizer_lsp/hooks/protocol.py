"""What each assistant sends to a hook, and the shapes of the replies that it accepts."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tokenmizer_lsp.assistants.catalog import HOOKED, Hook, Hooks
from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.errors import UserError

MAX_INPUT_BYTES = 16_000_000
_OUTPUT_FIELDS = ("stdout", "stderr", "output", "llmContent", "textResultForLlm")
_SESSIONS_WEIGHED = 8

Reply = dict[str, Any]
ListSessions = Callable[[int], Reply]
"""The result of the `sessions` command, given its limit."""


class HookCall(NamedTuple):
    assistant: str
    event: str
    """In the assistant's own spelling."""
    fields: dict[str, Any]

    @property
    def host(self) -> Hooks:
        return HOOKED[self.assistant]

    @property
    def hook(self) -> Hook | None:
        """None for an event that is none of our business."""
        return next((h for h in self.host.hooks if h.event.lower() == self.event.lower()), None)

    @property
    def moment(self) -> str:
        return self.hook.moment if self.hook else ""

    @property
    def session(self) -> str:
        return self.text("session_id") or self.text("sessionId")

    @property
    def folder(self) -> str:
        roots = self.fields.get("workspace_roots")
        if self.text("cwd") or not isinstance(roots, list):
            return self.text("cwd") or os.getcwd()
        # Cursor runs Claude Code's hooks too, from a folder of its own, and writes C: as /C:.
        root = str(roots[0]) if roots else ""
        return root[1:] if root[2:3] == ":" else root

    @property
    def tool_input(self) -> dict[str, Any]:
        return self.object("tool_input") or self.object("toolArgs")

    @property
    def command(self) -> str:
        """Empty unless the tool is a shell."""
        is_shell = (self.text("tool_name") or self.text("toolName")) in self.host.shell_tools
        command = self.tool_input.get("command") if is_shell else ""
        return command if isinstance(command, str) else ""

    @property
    def tool_output(self) -> str:
        result = self.object("tool_response") or self.object("toolResult")
        parts = [self.text("error"), self.text("tool_response"), *map(result.get, _OUTPUT_FIELDS)]
        return "\n".join(part for part in parts if part and isinstance(part, str))

    @property
    def window(self) -> int:
        """The context window in tokens, or 0. Claude Code's transcripts leave it out."""
        told = self.fields.get("context_window")
        tokens = told.get("context_window_size") if isinstance(told, dict) else 0
        return tokens if type(tokens) is int and 0 < tokens < 2**32 else 0

    def earlier_session(self, list_sessions: ListSessions) -> str:
        """The session to tell a new one of. Empty leaves the choice to `resume`."""
        if not self.host.logs_prompt_early:
            return ""
        listed = list_sessions(_SESSIONS_WEIGHED).get("sessions", ())
        own = next((one for one in listed if one["id"] == self.session), None)
        if own is None:
            return ""
        others = [one for one in listed if one is not own and one["title"]]
        on_branch = [one for one in others if one["branch"] == own["branch"]]
        return str((on_branch or others)[0]["id"]) if others else ""

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    def object(self, name: str) -> dict[str, Any]:
        """Some versions of Copilot CLI send a tool's arguments as JSON within a string."""
        value = self.fields.get(name)
        if isinstance(value, str) and value.startswith("{"):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        return value if isinstance(value, dict) else {}

    def reply(self, **answer: Any) -> Reply:
        if "hook_event_name" not in self.fields:
            return answer
        return {"hookSpecificOutput": {"hookEventName": self.event, **answer}}


def parse_call(assistant: str, data: bytes) -> HookCall:
    if len(data) > MAX_INPUT_BYTES:
        raise UserError(f"the input is over the limit of {MAX_INPUT_BYTES:,} bytes")
    try:
        fields = json.loads(decode(data))
    except (ValueError, RecursionError) as error:
        raise UserError(f"the input is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise UserError("the input is not a JSON object")
    event = fields.get("hook_event_name") or next(
        (hook.event for hook in HOOKED[assistant].hooks if hook.told_by and hook.told_by in fields),
        None,
    )
    if not isinstance(event, str):
        raise UserError("the input names no event")
    return HookCall(assistant, event, fields)
