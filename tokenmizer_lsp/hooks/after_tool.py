"""Putting a shell command's compacted output in the place of the whole.

This happens after the command has run, so it changes no pipe and no permission. Codex and
Gemini CLI are left out, since they show a replaced output as an error.
"""

from __future__ import annotations

import re
from pathlib import Path

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.compact.engine import reason_to_keep
from tokenmizer_lsp.compact.ledger import HOST_MAX_CHARS
from tokenmizer_lsp.hooks.protocol import HookCall, Reply
from tokenmizer_lsp.workspace.identity import Checkout

# With any of these, `stdout` is not the whole text of a finished command.
_PARTIAL = ("interrupted", "isImage", "backgroundTaskId", "persistedOutputPath")
_TRAILER = re.compile(r"<[^<>\n]{0,80}exit code (-?\d{1,10})>")


def compacted_output(call: HookCall, checkout: Checkout) -> Reply:
    """The fields of the reply, in the shape in which the output came. Empty to leave it alone."""
    if not (call.host.replaces_output and call.command):
        return {}
    return (_for_text if "toolResult" in call.fields else _for_streams)(call, checkout)


def _for_streams(call: HookCall, checkout: Checkout) -> Reply:
    response = call.object("tool_response")
    if any(map(response.get, _PARTIAL)):
        return {}
    # A failure comes as another event, unless the host takes its status for a mere finding.
    exit_code = None if response.get("returnCodeInterpretation") else 0
    text = _compacted(checkout, call.command, response.get("stdout"), exit_code)
    return {"updatedToolOutput": response | {"stdout": text}} if text else {}


def _for_text(call: HookCall, checkout: Checkout) -> Reply:
    result = call.object("toolResult")
    output, _, last_line = str(result.get("textResultForLlm")).rstrip().rpartition("\n")
    trailer = _TRAILER.fullmatch(last_line)
    text = trailer and _compacted(checkout, call.command, output, int(trailer[1]))
    return {"modifiedResult": result | {"textResultForLlm": f"{text}\n{last_line}"}} if text else {}


def _compacted(
    checkout: Checkout, command: str, output: object, exit_code: int | None
) -> str | None:
    if not isinstance(output, str) or reason_to_keep(command, output):
        return None
    # Most commands never get this far, and do not wait for these imports.
    from tokenmizer_lsp.base.settings import load_settings
    from tokenmizer_lsp.compact.service import compact_for_host

    root = Path(checkout.root)
    settings, _ = load_settings(root)
    if not settings.enabled_in(checkout.root, checkout.main_root):
        return None
    folder, hours = locations.repository_folder(checkout.repository_id), settings.originals_hours
    return compact_for_host(root, folder, command, output, exit_code, HOST_MAX_CHARS, hours)
