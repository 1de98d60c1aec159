"""Every assistant, declared once: its folder, reader, hooks and how to reopen a session.

Hooks import this, so it names each reader without importing it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

START, PROMPT, BEFORE_COMPACTION, END_OF_TURN = "start", "prompt", "compaction", "end"
BEFORE_TOOL, AFTER_TOOL, AFTER_FAILURE = "before tool", "after tool", "after failure"
TOOL_MOMENTS = (BEFORE_TOOL, AFTER_TOOL, AFTER_FAILURE)

# An id comes from a transcript, so only what every shell reads as one plain word is passed on.
_PLAIN_ID = r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}"


class Hook(NamedTuple):
    event: str
    moment: str
    matcher: str = ""
    """The tools or the trigger that the event is narrowed to."""
    flag: str = ""
    told_by: str = ""
    """Where the input does not name its event: a field that the later hooks' inputs lack."""


class Hooks(NamedTuple):
    """How an assistant is set up to call us. Files are named from its folder."""

    file: str
    hooks: tuple[Hook, ...]
    shell_tools: tuple[str, ...]
    mcp_file: str
    """`~/` is the home folder, or the assistant's own if its variable moves that."""
    mcp_key: str = "mcpServers"
    mcp_fields: Mapping[str, object] = {}
    mcp_variables_key: str = ""
    """It gives an MCP server only the variables that are listed under this key."""
    hides_token_variables: bool = False
    """It keeps from an MCP server any variable with TOKEN in its name, as ours has."""
    flat: bool = False
    """Its file has a version, and handlers that are in no groups and name their shell."""
    timeout_key: str = "timeout"
    timeout_per_s: int = 1
    takes_args: bool = False
    """A handler may give its arguments as a list, which needs no shell."""
    replaces_output: bool = False
    """It accepts another text for a command's output, and does not show that as an error."""
    told_with_prompt: bool = False
    """No hook follows its compaction, so the block waits for the session's next prompt."""
    summary_mark: bytes = b""
    """What its transcript shows after a compaction that no hook announced."""
    logs_prompt_early: bool = False
    """The first prompt is in the transcript while the hook of the session's start still runs."""
    approval: str = ""
    """What the user must do before it runs a new hook."""


class Assistant(NamedTuple):
    reader: str
    """Its module in this package, and the class there."""
    folder: str = ""
    """Its own folder, from the home folder."""
    variable: str = ""
    """What moves that folder."""
    variable_suffix: str = ""
    """Where the folder is from the one that the variable names."""
    reopen: str = ""
    """The command that reopens a session, which `{}` stands for."""
    hooks: Hooks | None = None

    def home(self, user_home: str | os.PathLike[str], environ: Mapping[str, str]) -> str:
        if moved := environ.get(self.variable):
            return os.path.join(os.path.expanduser(moved), self.variable_suffix)
        return os.path.join(user_home, self.folder)


# The first that recognises a file reads it, so the loosest formats come last.
ASSISTANTS = {
    "aider": Assistant("aider:Aider"),
    "codex": Assistant(
        "codex:Codex",
        ".codex",
        "CODEX_HOME",
        reopen="codex resume {}",
        hooks=Hooks(
            "hooks.json",
            (
                Hook("SessionStart", START),
                Hook("PreCompact", BEFORE_COMPACTION),
                Hook("PreToolUse", BEFORE_TOOL, "Bash|apply_patch"),
                Hook("PostToolUse", AFTER_TOOL, "Bash"),
            ),
            shell_tools=("Bash",),
            mcp_file="config.toml",
            mcp_key="mcp_servers",
            mcp_variables_key="env_vars",
            approval="Codex skips a hook until you trust it: start Codex and approve ours "
            "(see /hooks).",
        ),
    ),
    "copilot-cli": Assistant(
        "copilot_cli:CopilotCli",
        ".copilot",
        "COPILOT_HOME",
        reopen="copilot --resume={}",
        hooks=Hooks(
            "hooks/tokenmizer-lsp.json",
            (
                Hook("postToolUse", AFTER_TOOL, told_by="toolResult"),
                Hook("preCompact", BEFORE_COMPACTION, told_by="trigger"),
                Hook("sessionStart", START, told_by="source"),
                Hook("userPromptSubmitted", PROMPT, told_by="prompt"),
            ),
            shell_tools=("bash", "powershell"),
            mcp_file="mcp-config.json",
            mcp_fields={"type": "local", "tools": ["*"]},
            flat=True,
            timeout_key="timeoutSec",
            replaces_output=True,
            told_with_prompt=True,
            logs_prompt_early=True,
        ),
    ),
    "gemini-cli": Assistant(
        "gemini_cli:GeminiCli",
        ".gemini",
        "GEMINI_CLI_HOME",
        variable_suffix=".gemini",
        reopen="gemini --resume {}",
        hooks=Hooks(
            "settings.json",
            (
                # Context given at a session's start makes it lose the first prompt on resuming.
                Hook("SessionStart", START, flag="--defer"),
                Hook("BeforeAgent", PROMPT),
                # It is also sent before every request, whether or not a compression follows.
                Hook("PreCompress", BEFORE_COMPACTION, "manual"),
                Hook("AfterTool", AFTER_TOOL, "replace|run_shell_command"),
            ),
            shell_tools=("run_shell_command",),
            mcp_file="settings.json",
            hides_token_variables=True,
            timeout_per_s=1000,
            told_with_prompt=True,
            summary_mark=b'"<state_snapshot>',
        ),
    ),
    "claude-code": Assistant(
        "claude_code:ClaudeCode",
        ".claude",
        "CLAUDE_CONFIG_DIR",
        reopen="claude --resume {}",
        hooks=Hooks(
            "settings.json",
            (
                Hook("SessionStart", START),
                Hook("PreCompact", BEFORE_COMPACTION),
                # It gives the size of the context window, which no start or transcript does.
                Hook("Stop", END_OF_TURN),
                Hook("PreToolUse", BEFORE_TOOL, "Edit|MultiEdit|Write|Bash|PowerShell"),
                Hook("PostToolUse", AFTER_TOOL, "Bash|PowerShell"),
                Hook("PostToolUseFailure", AFTER_FAILURE, "Bash|PowerShell"),
            ),
            shell_tools=("Bash", "PowerShell"),
            mcp_file="~/.claude.json",
            mcp_fields={"type": "stdio"},
            takes_args=True,
            replaces_output=True,
        ),
    ),
    "copilot-chat": Assistant("copilot_chat:CopilotChat"),
    "opencode": Assistant(
        "opencode:OpenCode",
        ".local/share/opencode",
        "XDG_DATA_HOME",
        variable_suffix="opencode",
        reopen="opencode --session {}",
    ),
    "cursor": Assistant("cursor:CursorEditor", ".cursor"),
    "cline": Assistant("cline:Cline", ".cline", "CLINE_DIR", reopen="cline --id {}"),
    "chat": Assistant("chat:Chat"),
}
HOOKED = {name: one.hooks for name, one in sorted(ASSISTANTS.items()) if one.hooks}


def reopen_command(assistant: str, session: str) -> str | None:
    """What to type in the project's folder to go on with this session, if anything does that."""
    known = ASSISTANTS.get(assistant)
    if known and known.reopen and re.fullmatch(_PLAIN_ID, session):
        return known.reopen.format(session)
    return None
