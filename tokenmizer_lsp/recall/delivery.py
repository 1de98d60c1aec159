"""How far a session's work got in git, from the commands that it ran."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from tokenmizer_lsp.base.events import Command, Edit
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.checks.shell import ShellCommand, commands

_COMMITTED = re.compile(r"^\[(\S+) (?:[^\]\n]{1,40} )?([0-9a-f]{7,40})\] (.+)$", re.MULTILINE)
_PULL_REQUEST = re.compile(r"/(?:pull|merge_requests)/(\d+)\b")
_ABOUT_OWN_REQUEST = ("create", "edit", "ready", "checks")


class Commit(NamedTuple):
    subject: str
    hash: str = ""
    branch: str = ""
    skipped_hooks: bool = False


@dataclass(slots=True)
class Delivery:
    commits: list[Commit] = field(default_factory=list)
    """Oldest first."""
    pushed: bool = False
    stashed: bool = False
    pull_request: str = ""
    """Its number, or `opened` if that was not printed."""
    edited_since: bool = False
    """A file was edited after the last commit."""


def delivery(turns: Sequence[Turn]) -> Delivery:
    found = Delivery()
    for turn in turns:
        for event in turn.events:
            if isinstance(event.body, Edit):
                found.edited_since = True
            elif isinstance(event.body, Command):
                _note(found, event.body, event.branch)
    return found


def _note(found: Delivery, ran: Command, branch_now: str) -> None:
    if not any(word in ran.command for word in ("commit", "push", "stash", " pr ", " mr ")):
        return
    printed = _COMMITTED.findall(ran.output)
    for command in commands(ran.command):
        worked = ran.exit_code == 0 and not command.piped and "--dry-run" not in command.argv
        if command.git_subcommand == "commit" and (printed or worked):
            branch, name, subject = printed.pop(0) if printed else ("", "", _subject(command))
            if "--amend" in command.argv:
                del found.commits[-1:]
            found.commits.append(Commit(subject, name, branch, "--no-verify" in command.argv))
            found.pushed = found.edited_since = False
        elif command.git_subcommand == "push":
            sent = ran.exit_code == 0 and "rejected" not in ran.output
            found.pushed = found.pushed or (sent and "--dry-run" not in command.argv)
        elif command.git_subcommand == "stash" and worked:
            if not {"pop", "drop", "apply", "clear"}.isdisjoint(command.argv):
                found.stashed = False
            elif {"list", "show"}.isdisjoint(command.argv):
                found.stashed = True
        elif command.program in ("gh", "glab") and command.argv[1:2] in (("pr",), ("mr",)):
            verb = "".join(command.argv[2:3])
            numbers = set(_PULL_REQUEST.findall(ran.output))
            # With no number given, `gh pr view` is about the present branch.
            own = (
                verb in _ABOUT_OWN_REQUEST
                or (verb == "view" and "".join(command.argv[3:4])[:1] in "-")
                or (verb == "list" and bool(branch_now) and branch_now in command.argv)
            )
            numbers = numbers or set(filter(str.isdigit, command.argv[3:4]))
            if own and len(numbers) == 1:
                found.pull_request = f"#{numbers.pop()}"
            elif verb == "create" and worked:
                found.pull_request = "opened"


def _subject(command: ShellCommand) -> str:
    flagged = (word for flag, word in pairwise(command.argv) if flag in ("-m", "-am", "--message"))
    lines = next(flagged, command.stdin).splitlines()
    return next((line for line in lines if line.strip() and not line.startswith("$(")), "")
