"""What each assistant sends to a hook, and the shapes of the replies that it accepts."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.errors import UserError

CLAUDE_CODE, CODEX, GEMINI_CLI, COPILOT_CLI = "claude-code", "codex", "gemini-cli", "copilot-cli"
ASSISTANTS = (CLAUDE_CODE, CODEX, GEMINI_CLI, COPILOT_CLI)
MAX_INPUT_BYTES = 16_000_000

START, PROMPT, BEFORE_COMPACTION = "start", "prompt", "compaction"
AFTER_TOOL, END_OF_TURN = "tool", "end"
_MOMENTS = {
    "sessionstart": START,
    "beforeagent": PROMPT,
    "userpromptsubmitted": PROMPT,
    "precompact": BEFORE_COMPACTION,
    "precompress": BEFORE_COMPACTION,
    "posttooluse": AFTER_TOOL,
    "stop": END_OF_TURN,
}
# Copilot CLI does not name the event, but each has a field that the others lack.
_TELLING_FIELDS = {
    "toolResult": "postToolUse",
    "trigger": "preCompact",
    "source": "sessionStart",
    "prompt": "userPromptSubmitted",
}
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
    def moment(self) -> str:
        """Empty for an event that is none of our business."""
        return _MOMENTS.get(self.event.lower(), "")

    @property
    def session(self) -> str:
        return self.text("session_id") or self.text("sessionId")

    @property
    def folder(self) -> str:
        return self.text("cwd") or os.getcwd()

    @property
    def window(self) -> int:
        """The context window in tokens, or 0. Claude Code's transcripts leave it out."""
        told = self.fields.get("context_window")
        tokens = told.get("context_window_size") if isinstance(told, dict) else 0
        return tokens if type(tokens) is int and 0 < tokens < 2**32 else 0

    def earlier_session(self, list_sessions: ListSessions) -> str:
        """The session to tell a new one of. Empty leaves the choice to `resume`.

        Copilot CLI logs the first prompt while this hook runs, which makes it the newest work.
        """
        if self.assistant != COPILOT_CLI:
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

    def reply(self, **answer: object) -> Reply:
        if self.assistant == COPILOT_CLI and "hook_event_name" not in self.fields:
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
        (name for field, name in _TELLING_FIELDS.items() if field in fields), None
    )
    if not isinstance(event, str):
        raise UserError("the input names no event")
    return HookCall(assistant, event, fields)
