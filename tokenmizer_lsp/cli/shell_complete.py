"""What the shell plugins run to complete an id: it prints each with a tab and a description.

The arguments are the words after the program's name, up to and with the one being typed. No
transcript is imported, since a key is waiting.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from tokenmizer_lsp.base.display import assistant_name, clip, day
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.cli.arguments import flag
from tokenmizer_lsp.commands.table import COMMANDS, Parameter

_MAX_OFFERED = 200
_PLAIN = re.compile(r"\w[\w.:-]*", re.ASCII)
_ABOUT_PARAMETERS = {"id": "node", "ids": "node", "replaces": "decision", "session": "session"}
# The commands whose id is not that of just any node.
_ABOUT_IDS = {
    "session": "session", "checkpoints": "checkpoint", "original": "", "annotate": "",
    "resolve": "open", "confirm": "decision", "share": "decision",
}  # fmt: skip
_UNSETTLED = ["open", "unverified", "pending", "in_progress", "contested"]
_NODES = {
    "node": (["decision", "task", "error", "goal"], []),
    "decision": (["decision"], []),
    "open": (["error", "task", "decision"], _UNSETTLED),
}


def named_by(command: str, parameter: Parameter) -> str:
    """What kind of thing this parameter is the id of. Empty if it is no id that we can list."""
    about = _ABOUT_PARAMETERS.get(parameter.name, "")
    return _ABOUT_IDS.get(command, about) if about == "node" else about


def main(argv: list[str]) -> int:
    if len(argv) < 2 or argv[0] not in COMMANDS or argv[-1].startswith("-"):
        return 0
    command, previous, typed = argv[0], argv[-2], argv[-1].strip()
    parameters = COMMANDS[command].parameters
    options = {flag(one): one for one in parameters if not one.positional and one.kind is not bool}
    wanted = options.get(previous) or next((one for one in parameters if one.positional), None)
    folder = argv[argv.index("--workspace") + 1] if "--workspace" in argv else "."
    if wanted and previous != "--workspace" and (kind := named_by(command, wanted)):
        with suppress(UserError):
            found = (pair for pair in _listed(folder, kind, typed) if pair[0] not in argv[:-1])
            for _, (value, about) in zip(range(_MAX_OFFERED), found, strict=False):
                if _PLAIN.fullmatch(value):
                    print(f"{value}\t{clip(about, 70)}")
    return 0


def _listed(folder: str, kind: str, typed: str) -> Iterator[tuple[str, str]]:
    """Newest first."""
    from tokenmizer_lsp.commands import dispatch
    from tokenmizer_lsp.commands.memory import Memory
    from tokenmizer_lsp.store.recovery import guarded

    memory = Memory(os.path.expanduser(folder), busy_timeout_s=1)
    store = memory.store
    if not (memory.enabled and store.path.exists()):
        return
    if kind == "session":
        for one in guarded(store, store.sessions):
            if one.id.startswith(typed):
                asked = [turn.prompt.text for turn in store.last_turns(one.id, 1) if turn.prompt]
                when = f"{assistant_name(one.assistant)}, {day(one.updated_at)}"
                yield one.id, ": ".join([when, *asked])
    elif kind == "checkpoint":
        taken = dispatch.run(memory, "checkpoints", {})["checkpoints"]
        yield from ((one["id"], one["reason"]) for one in taken if one["id"].startswith(typed))
    else:
        types, statuses = _NODES[kind]
        for node in guarded(store, lambda: store.nodes(types, statuses=statuses)):
            if node.id.startswith(typed):
                yield node.id, f"{node.type}: {node.label}"
