"""Adding our hooks and MCP server to an assistant's settings, finding them, and removing them."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import Any

from tokenmizer_lsp.assistants.catalog import AFTER_TOOL, HOOKED
from tokenmizer_lsp.hooks import setups
from tokenmizer_lsp.hooks.json_edit import Route
from tokenmizer_lsp.hooks.settings_file import SettingsFile
from tokenmizer_lsp.hooks.setups import SERVER_NAME, WantedHook

# The whole command: a pipeline or a script that merely includes ours is the user's.
_OUR_COMMAND = re.compile(
    r"""(?:& )?(?P<program>(?:'[^']*+'|"[^"]*+"|[^\s'";&|])++)"""
    r"(?P<module>(?: -P)? -m tokenmizer_lsp)? hook [a-z-]+"
    r"(?: --(?:defer|remind|no-reminders|compact-output|deadline [\d.]+))*"
)
_OUR_PROGRAM = re.compile(r"""tokenmizer-lsp(?:\.exe)?['"]?$""")


class Installation:
    """Every file is read first and changed in memory, so a refusal leaves all of them alone."""

    def __init__(self, assistant: str) -> None:
        self.assistant, self.host = assistant, HOOKED[assistant]
        hooks, mcp = (setups.file_of(assistant, n) for n in (self.host.file, self.host.mcp_file))
        self._hooks = SettingsFile(hooks)
        self._mcp = self._hooks if mcp == hooks else SettingsFile(mcp)
        self._server: Route = (self.host.mcp_key, SERVER_NAME)

    def changed_files(self) -> list[SettingsFile]:
        return [file for file in dict.fromkeys((self._hooks, self._mcp)) if file.changed]

    def hook_programs(self) -> list[str]:
        """The program of each of our hooks."""
        return [_program(self._hooks.get(route)) for route in self._our_hooks()]

    def server_program(self) -> str:
        return str(self._mcp.get([*self._server, "command"]) or "")

    def hooks_are_off(self) -> bool:
        get = self._hooks.get
        return get(["disableAllHooks"]) is True or get(["hooksConfig", "enabled"]) is False

    def update(self) -> None:
        """Install, keeping the options of an earlier installation."""
        lines = {route[1]: _line(self._hooks.get(route)) for route in self._our_hooks()}
        after_tool = [lines.get(one.event) for one in self.host.hooks if one.moment == AFTER_TOOL]
        compacts = any(o and ("--compact-output" in o or "--remind" not in o) for o in after_tool)
        every = " ".join(lines.values())
        deadline = re.search(r"--deadline (\d+\.?\d*)", every)
        self.install(
            compact_output=compacts,
            reminders="--no-reminders" not in every,
            deadline_s=float(deadline[1]) if deadline else None,
        )

    def install(
        self,
        *,
        compact_output: bool = False,
        reminders: bool = True,
        deadline_s: float | None = None,
    ) -> None:
        wanted = setups.wanted_hooks(
            self.assistant,
            compact_output=compact_output,
            reminders=reminders,
            deadline_s=deadline_s,
        )
        if self.host.flat and "version" not in self._hooks.data:
            self._hooks.put(["version"], 1)
        # Ours are changed where they stand, since Codex trusts a hook by its position.
        firsts = {route[1]: route for route in reversed(self._our_hooks())}
        kept = [firsts.get(hook.event) for hook in wanted]
        for route in reversed(self._our_hooks()):
            if route not in kept:
                self._remove_hook(route)
        for hook in wanted:
            self._put_hook(hook)
        self._put_server()

    def uninstall(self) -> None:
        ours = self._our_hooks()
        for route in reversed(ours):
            self._remove_hook(route)
        if ours and self.host.flat and list(self._hooks.data) == ["version"]:
            self._hooks.remove(["version"])
        if self._mcp.get(self._server) is not None:
            self._mcp.remove(self._server)

    def _our_hooks(self) -> list[Route]:
        return [route for route in self._all_hooks() if _program(self._hooks.get(route))]

    def _all_hooks(self) -> Iterator[Route]:
        events = self._hooks.get(["hooks"])
        for event in events if isinstance(events, dict) else ():
            for index in self._indexes(("hooks", event)):
                group: Route = ("hooks", event, index)
                yield group
                yield from ((*group, "hooks", at) for at in self._indexes((*group, "hooks")))

    def _indexes(self, route: Route) -> range:
        found = self._hooks.get(route)
        return range(len(found) if isinstance(found, list) else 0)

    def _put_hook(self, hook: WantedHook) -> None:
        for route in self._our_hooks():
            if route[1] == hook.event:
                kept = {k: v for k, v in self._hooks.get(route).items() if k != "args"}
                self._hooks.put(route, kept | hook.handler)
                if hook.matcher and self._is_alone_in_group(route):
                    self._hooks.put((*route[:3], "matcher"), hook.matcher)
                return
        entry: dict[str, Any] = hook.handler
        if not self.host.flat:
            entry = ({"matcher": hook.matcher} if hook.matcher else {}) | {"hooks": [entry]}
        event = ("hooks", hook.event)
        self._hooks.put((*event, len(self._indexes(event))), entry)

    def _remove_hook(self, route: Route) -> None:
        self._hooks.remove(route[:3] if self._is_alone_in_group(route) else route)

    def _is_alone_in_group(self, route: Route) -> bool:
        return len(route) > 3 and len(self._indexes(route[:-1])) == 1

    def _put_server(self) -> None:
        wanted, present = setups.wanted_server(self.assistant), self._mcp.get(self._server)
        if not isinstance(present, dict):
            self._mcp.put(self._server, wanted)
            return
        # The user may have narrowed the tools or added variables.
        for key, value in wanted.items():
            if key in ("command", "args") or key not in present:
                self._mcp.put((*self._server, key), value)
        for name, value in wanted.get("env", {}).items():
            self._mcp.put((*self._server, "env", name), value)


def _line(handler: object) -> str:
    if not isinstance(handler, dict):
        return ""
    line = str(handler.get("command") or handler.get("bash") or handler.get("powershell"))
    arguments = handler.get("args")
    return shlex.join(map(str, [line, *arguments])) if isinstance(arguments, list) else line


def _program(handler: object) -> str:
    """Empty unless the hook is one of ours."""
    found = _OUR_COMMAND.fullmatch(_line(handler))
    if not (found and (found["module"] or _OUR_PROGRAM.search(found["program"]))):
        return ""
    if found[0].startswith("& '"):
        return found["program"][1:-1].replace("''", "'")
    return shlex.split(found["program"].replace("\\", "/"))[0]
