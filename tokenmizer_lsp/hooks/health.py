"""For `doctor`: whether each assistant is set up, and whether it has really called us."""

from __future__ import annotations

import shutil
from typing import Any

from tokenmizer_lsp.assistants.catalog import HOOKED
from tokenmizer_lsp.base.display import assistant_name, iso
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.hooks import activity
from tokenmizer_lsp.hooks.installation import Installation


def health(assistant: str) -> dict[str, Any]:
    hook, fault, mcp = (activity.latest(assistant, kind) for kind in ("hook", "fault", "mcp"))
    name, problems = assistant_name(assistant), []
    hook_programs, server_program = [], ""
    try:
        installation = Installation(assistant)
        hook_programs = installation.hook_programs()
        server_program = installation.server_program()
        if hook_programs and installation.hooks_are_off():
            problems.append(f"{name}'s settings turn all hooks off")
    except (UserError, ValueError) as error:
        problems.append(str(error).removesuffix(", so nothing was changed"))
    for program in dict.fromkeys(filter(None, (*hook_programs, server_program))):
        if not shutil.which(program):
            remedy = f"run `tokenmizer-lsp install {assistant}` again"
            problems.append(f"{name} is set to run {program}, which is gone; {remedy}")
    if hook_programs and hook.get("fault"):
        problems.append(f"{name}'s last hook failed: {hook['fault']}")
    return {
        "assistant": assistant,
        "hooks": {"installed": bool(hook_programs), "lastRun": _when(hook)},
        "mcp": {"installed": bool(server_program), "lastRun": _when(mcp)},
        "lastFault": {**fault, "at": _when(fault)} if fault else None,
        "problems": problems,
    }


def health_lines(found: dict[str, Any]) -> list[str]:
    assistant, hooks, mcp = found["assistant"], found["hooks"], found["mcp"]
    if any((*hooks.values(), *mcp.values())):
        lines = [f"hooks: {_state(hooks)}", f"MCP: {_state(mcp)}"]
    else:
        lines = [f"not installed; `tokenmizer-lsp install {assistant}` sets it up"]
    if HOOKED[assistant].approval and hooks["installed"] and not hooks["lastRun"]:
        lines.append(HOOKED[assistant].approval)
    if fault := found["lastFault"]:
        place = " in ".join(filter(None, (fault["at"], fault.get("event"))))
        lines.append(f"last hook fault, {place}: {fault.get('fault')}")
    return lines


def _when(note: activity.HookNote) -> str | None:
    return iso(note["at"]) if note else None


def _state(part: dict[str, Any]) -> str:
    if part["lastRun"]:
        return (
            f"{'installed' if part['installed'] else 'not installed'}, last ran {part['lastRun']}"
        )
    return "installed, but has never run" if part["installed"] else "not installed"
