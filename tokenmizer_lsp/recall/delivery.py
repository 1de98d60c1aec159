"""How far a session's work got in git, from the commands that it ran."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tokenmizer_lsp.compact.shell import commands
from tokenmizer_lsp.model.events import Command, Edit
from tokenmizer_lsp.model.turns import Turn

_COMMITTED = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)$", re.MULTILINE)
_PULL_REQUEST = re.compile(r"/(?:pull|merge_requests)/(\d+)\b")


@dataclass(slots=True)
class Delivery:
    commits: list[tuple[str, str]] = field(default_factory=list)
    """Hash and subject, oldest first."""
    pushed: bool = False
    pull_request: str = ""
    edited_since: bool = False
    """A file was edited after the last commit."""


def delivery(turns: Sequence[Turn]) -> Delivery:
    found = Delivery()
    for turn in turns:
        for event in turn.events:
            if isinstance(event.body, Edit):
                found.edited_since = True
            elif isinstance(event.body, Command):
                _note(found, event.body)
    return found


def _note(found: Delivery, ran: Command) -> None:
    if not any(word in ran.command for word in ("commit", "push", " pr ", " mr ")):
        return
    for command in commands(ran.command):
        if command.git_subcommand == "commit":
            if made := _COMMITTED.findall(ran.output):
                if "--amend" in command.argv:
                    del found.commits[-1:]
                found.commits += [commit for commit in made if commit not in found.commits]
                found.pushed = found.edited_since = False
        elif command.git_subcommand == "push":
            found.pushed = found.pushed or (not ran.exit_code and "rejected" not in ran.output)
        elif command.program in ("gh", "glab") and command.argv[1:2] in (("pr",), ("mr",)):
            numbers = set(_PULL_REQUEST.findall(ran.output))
            if len(numbers) == 1 and command.argv[2:3] in (
                ("create",),
                ("view",),
                ("checks",),
                ("edit",),
            ):
                found.pull_request = numbers.pop()
