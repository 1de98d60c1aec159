"""What the shell plugins run in the background at each prompt.

The arguments are the shell's process id, the folder of its last command and its folder now.
Standard input has that command if it succeeded, which keeps it out of the list of processes.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.files import remove, remove_older, replace_file
from tokenmizer_lsp.commands.table import MAX_TEXT_CHARS, Result
from tokenmizer_lsp.rpc import calling, client
from tokenmizer_lsp.workspace.identity import Checkout, find_checkout

_PATIENCE_S = 30
_STATE_KEPT_S = 86400


def state_folder() -> str:
    return os.path.join(locations.data_folder(), "run", "prompts")


def main(argv: list[str]) -> int:
    if len(argv) != 3 or not argv[0].isdigit():
        raise BadArgument("shell-event is for the shell plugins; see shell-init")
    shell, then, now = argv
    line = sys.stdin.buffer.read(MAX_TEXT_CHARS + 1).decode("utf-8", "replace")
    if line.strip() and len(line) <= MAX_TEXT_CHARS:
        _ask(find_checkout(then), "passed", {"command": line, "cwd": then})
    checkout = find_checkout(now)
    counts = _ask(checkout, "summary", {})
    marks = (("☐", "tasks"), ("✗", "errors"))
    segment = " ".join(f"{mark}{counts[key]}" for mark, key in marks if counts.get(key))
    _leave_for_prompt(shell, _as_the_shell_spells(checkout.root, now), segment)
    return 0


def _ask(checkout: Checkout, name: str, argument: dict[str, str]) -> Result:
    """Merely entering a folder starts nothing, unless it already has a memory."""
    if os.path.isdir(locations.repository_folder(checkout.repository_id)):
        with suppress(UserError):
            result = calling.call(checkout.root, name, argument, _PATIENCE_S)
            if not client.is_served(checkout.root):
                client.start_daemon(checkout.root)
            return result
    return {}


def _as_the_shell_spells(root: str, folder: str) -> str:
    spelled = folder
    while os.path.realpath(spelled) != root:
        if spelled == os.path.dirname(spelled):
            return folder
        spelled = os.path.dirname(spelled)
    return spelled


def _leave_for_prompt(shell: str, root: str, segment: str) -> None:
    folder = state_folder()
    path = os.path.join(folder, shell)
    if not segment:
        remove(path)
        return
    locations.make_private(folder)
    replace_file(path, os.fsencode(root) + f"\n{segment}\n".encode(), durable=False)
    remove_older(folder, _STATE_KEPT_S)
