"""Where an assistant keeps its hooks and MCP servers, and the entries that we put there."""

from __future__ import annotations

import math
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from tokenmizer_lsp.assistants.catalog import AFTER_TOOL, ASSISTANTS, HOOKED, TOOL_MOMENTS, Hooks
from tokenmizer_lsp.base import locations

SERVER_NAME = "tokenmizer-lsp"
_HOST_PATIENCE_S = 10
_OWN_FOLDER = "TOKENMIZER_LSP_HOME"
_PLAIN_PATH = re.compile(r"[A-Za-z0-9_.:/-]+")

SettingsEntry = dict[str, Any]


class WantedHook(NamedTuple):
    event: str
    handler: SettingsEntry
    matcher: str


def folder_of(assistant: str) -> Path:
    return Path(ASSISTANTS[assistant].home(Path.home(), os.environ)).absolute()


def file_of(assistant: str, name: str) -> Path:
    at_home = name.startswith("~/") and not os.environ.get(ASSISTANTS[assistant].variable)
    return (Path.home() if at_home else folder_of(assistant)) / name.removeprefix("~/")


def wanted_hooks(
    assistant: str, *, compact_output: bool, reminders: bool, deadline_s: float | None
) -> list[WantedHook]:
    host, wanted = HOOKED[assistant], []
    patience = (_HOST_PATIENCE_S + math.ceil(deadline_s or 0)) * host.timeout_per_s
    for hook in host.hooks:
        flags = [hook.flag] if hook.flag else []
        compacts = compact_output and hook.moment == AFTER_TOOL
        if hook.moment in TOOL_MOMENTS and reminders:
            flags += ["--remind", "--compact-output"] if compacts else ["--remind"]
        elif hook.moment in TOOL_MOMENTS and not compacts:
            continue
        elif not reminders:
            # `setup` can then tell this choice from an installation that predates reminders.
            flags.append("--no-reminders")
        flags += ["--deadline", f"{deadline_s:g}"] if deadline_s else []
        command = _command(host, [*locations.own_program(), "hook", assistant, *flags])
        handler = {"type": "command", **command, host.timeout_key: patience}
        wanted.append(WantedHook(hook.event, handler, hook.matcher))
    return wanted


def wanted_server(assistant: str) -> SettingsEntry:
    host, (program, *arguments) = HOOKED[assistant], locations.own_program()
    entry: SettingsEntry = {
        "command": program,
        "args": [*arguments, "mcp", "--assistant", assistant],
    }
    if host.mcp_variables_key:
        theirs = (one.variable for one in ASSISTANTS.values() if one.variable)
        entry[host.mcp_variables_key] = sorted({_OWN_FOLDER, "XDG_CONFIG_HOME", *theirs})
    if host.hides_token_variables and os.environ.get(_OWN_FOLDER):
        entry["env"] = {_OWN_FOLDER: locations.data_folder()}
    return entry | dict(host.mcp_fields)


def _command(host: Hooks, argv: list[str]) -> SettingsEntry:
    """The fields of a handler that say what to run."""
    if sys.platform != "win32":
        return {"bash" if host.flat else "command": shlex.join(argv)}
    # The shell may be Git Bash, cmd or PowerShell. They read only a plain path alike.
    program, arguments = argv[0].replace("\\", "/"), argv[1:]
    if not _PLAIN_PATH.fullmatch(program):
        if host.takes_args:
            return {"command": program, "args": arguments}
        program = "& '" + re.sub("['‘’]", r"\g<0>\g<0>", program) + "'"
    return {"powershell" if host.flat else "command": " ".join([program, *arguments])}
