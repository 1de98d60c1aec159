"""Where each assistant keeps its hooks and MCP servers, and the entries that we put there."""

from __future__ import annotations

import math
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.hooks.protocol import CLAUDE_CODE, CODEX, COPILOT_CLI, GEMINI_CLI

SERVER_NAME = "tokenmizer-lsp"
CAN_REPLACE_OUTPUT = (CLAUDE_CODE, COPILOT_CLI)
_HOST_PATIENCE_S = 10
_OWN_FOLDER = "TOKENMIZER_LSP_HOME"
# Codex gives an MCP server only the variables that are named for it.
_FOLDER_VARIABLES = [
    _OWN_FOLDER, "XDG_DATA_HOME", "XDG_CONFIG_HOME",
    "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME",
]  # fmt: skip

Entry = dict[str, Any]


class Places(NamedTuple):
    hooks: Path
    mcp: Path
    mcp_key: str = "mcpServers"


class Wanted(NamedTuple):
    """One hook. A `matcher` narrows the event to one tool or trigger."""

    event: str
    handler: Entry
    matcher: str = ""


def places(assistant: str) -> Places:
    def folder(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()

    if assistant == CLAUDE_CODE:
        settings = folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"
        return Places(settings, folder("CLAUDE_CONFIG_DIR", "") / ".claude.json")
    if assistant == CODEX:
        home = folder("CODEX_HOME", ".codex")
        return Places(home / "hooks.json", home / "config.toml", "mcp_servers")
    if assistant == GEMINI_CLI:
        settings = folder("GEMINI_CLI_HOME", "") / ".gemini/settings.json"
        return Places(settings, settings)
    home = folder("COPILOT_HOME", ".copilot")
    return Places(home / "hooks/tokenmizer-lsp.json", home / "mcp-config.json")


def wanted_hooks(assistant: str, *, compact_output: bool, deadline_s: float | None) -> list[Wanted]:
    patience_s = _HOST_PATIENCE_S + math.ceil(deadline_s or 0)

    def handler(*flags: str) -> Entry:
        argv = [*locations.own_program(), "hook", assistant, *flags]
        argv += ["--deadline", f"{deadline_s:g}"] if deadline_s else []
        if assistant == COPILOT_CLI:
            shell = "powershell" if sys.platform == "win32" else "bash"
            return {"type": "command", shell: _line(assistant, argv), "timeoutSec": patience_s}
        timeout = patience_s * 1000 if assistant == GEMINI_CLI else patience_s
        return {"type": "command", "command": _line(assistant, argv), "timeout": timeout}

    if assistant == GEMINI_CLI:
        # Context given at a session's start makes Gemini CLI lose the first prompt on resuming.
        return [
            Wanted("SessionStart", handler("--defer")),
            Wanted("BeforeAgent", handler()),
            Wanted("PreCompress", handler(), "manual"),
        ]
    if assistant == COPILOT_CLI:
        events = ("sessionStart", "preCompact", "userPromptSubmitted")
        hooks, after_tool = [Wanted(e, handler()) for e in events], Wanted("postToolUse", handler())
    else:
        hooks = [Wanted("SessionStart", handler()), Wanted("PreCompact", handler())]
        after_tool = Wanted("PostToolUse", handler(), "Bash")
    if assistant == CLAUDE_CODE:
        # It gives the size of the context window, which neither a start nor a transcript does.
        hooks.append(Wanted("Stop", handler()))
    return [*hooks, after_tool] if compact_output else hooks


def wanted_server(assistant: str) -> Entry:
    program, *arguments = locations.own_program()
    entry: Entry = {"command": program, "args": [*arguments, "mcp", "--assistant", assistant]}
    extras: dict[str, Entry] = {
        CLAUDE_CODE: {"type": "stdio"},
        CODEX: {"env_vars": _FOLDER_VARIABLES},
        COPILOT_CLI: {"type": "local", "tools": ["*"]},
    }
    if os.environ.get(_OWN_FOLDER):
        # Gemini CLI keeps from a server any variable with TOKEN in its name, as if it were a key.
        extras[GEMINI_CLI] = {"env": {_OWN_FOLDER: locations.data_folder()}}
    return entry | extras.get(assistant, {})


def _line(assistant: str, argv: list[str]) -> str:
    """A command line for the shell that this assistant runs its hooks in."""
    if sys.platform != "win32":
        return shlex.join(argv)
    program, *arguments = argv
    program = program.replace("\\", "/")
    if assistant == CODEX:
        return subprocess.list2cmdline([program, *arguments])
    if assistant == CLAUDE_CODE:
        return shlex.join([program, *arguments])
    return " ".join(["& '" + program.replace("'", "''") + "'", *arguments])
