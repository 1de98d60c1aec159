"""Putting a shell command's compacted output in the place of the whole.

This happens after the command has run, so it changes no pipe and no permission. Codex and
Gemini CLI are left out, since they show a replaced output as an error.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.compact.engine import reason_to_keep
from tokenmizer_lsp.compact.ledger import HOST_MAX_CHARS
from tokenmizer_lsp.hooks.protocol import CLAUDE_CODE, COPILOT_CLI, HookCall, Reply
from tokenmizer_lsp.workspace.identity import Checkout

# With any of these, `stdout` is not the whole text of a finished command.
_PARTIAL = ("interrupted", "isImage", "backgroundTaskId", "persistedOutputPath")
_COPILOT_TRAILER = re.compile(r"<[^<>\n]{0,80}exit code (-?\d{1,10})>")


def compacted_reply(call: HookCall, checkout: Checkout) -> Reply | None:
    if call.assistant == CLAUDE_CODE and call.text("tool_name") == "Bash":
        return _for_claude_code(call, checkout)
    if call.assistant == COPILOT_CLI and call.text("toolName") == "bash":
        return _for_copilot_cli(call, checkout)
    return None


def _for_claude_code(call: HookCall, checkout: Checkout) -> Reply | None:
    response = _object(call.fields.get("tool_response"))
    if any(map(response.get, _PARTIAL)):
        return None
    # A failure comes as another event, unless the host takes its status for a mere finding.
    exit_code = None if response.get("returnCodeInterpretation") else 0
    command = _object(call.fields.get("tool_input")).get("command")
    text = _compacted(checkout, command, response.get("stdout"), exit_code)
    return call.reply(updatedToolOutput=response | {"stdout": text}) if text else None


def _for_copilot_cli(call: HookCall, checkout: Checkout) -> Reply | None:
    result = _object(call.fields.get("toolResult"))
    output, _, last_line = str(result.get("textResultForLlm")).rstrip().rpartition("\n")
    trailer = _COPILOT_TRAILER.fullmatch(last_line)
    if trailer is None:
        return None
    command = _object(call.fields.get("toolArgs")).get("command")
    text = _compacted(checkout, command, output, int(trailer[1]))
    replaced = result | {"textResultForLlm": f"{text}\n{last_line}"}
    return call.reply(modifiedResult=replaced) if text else None


def _compacted(
    checkout: Checkout, command: object, output: object, exit_code: int | None
) -> str | None:
    if not (isinstance(command, str) and isinstance(output, str)):
        return None
    if reason_to_keep(command, output):
        return None
    # Most commands never get this far, and do not wait for these imports.
    from tokenmizer_lsp.base.settings import load_settings
    from tokenmizer_lsp.compact.service import compact_for_host

    root = Path(checkout.root)
    settings, _ = load_settings(root)
    if not settings.enabled_in(root):
        return None
    folder, hours = locations.repository_folder(checkout.repository_id), settings.originals_hours
    return compact_for_host(root, folder, command, output, exit_code, HOST_MAX_CHARS, hours)


def _object(value: object) -> dict[str, Any]:
    """Some versions of Copilot CLI send a tool's arguments as JSON within a string."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}
