"""How far a turn's work got in git, from the commands that it ran."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Command, Event, edits_in
from tokenmizer_lsp.base.exchanges import GitStep
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.checks.commits import commits_made
from tokenmizer_lsp.checks.shell import ShellCommand, commands

_PULL_REQUEST = re.compile(r"/(?:pull|merge_requests)/(\d+)\b")
_DELIVERING = ("commit", "push", "stash", " pr ", " mr ")


def git_steps(turn: Turn) -> tuple[GitStep, ...]:
    return tuple(step for step, _ in groupby(s for event in turn.events for s in _steps(event)))


def _steps(event: Event) -> Iterator[GitStep]:
    ran = event.body
    if edits_in(event):
        yield GitStep("edit")
    if not isinstance(ran, Command) or not any(word in ran.command for word in _DELIVERING):
        return
    if event.cwd.startswith(".."):
        return
    line = list(commands(ran.command))
    # The first release's journals hold only the command and what git printed.
    for commit in ran.commits or commits_made(ran, line, _if_inside):
        subject = commit.message.partition("\n")[0]
        unchecked = any(c.git_subcommand == "commit" and "--no-verify" in c.argv for c in line)
        yield GitStep(
            "amend" if commit.amends else "commit", commit.hash, subject, commit.branch, unchecked
        )
    for command in line if ran.exit_code == 0 else ():
        if "--dry-run" not in command.argv and (step := _step(command, ran.output)):
            yield replace(step, branch=event.branch)


def _if_inside(path: str) -> str | None:
    return None if path.startswith(("/", "~", "$", "..")) else path


def _step(command: ShellCommand, output: str) -> GitStep | None:
    words = set(command.argv)
    if command.git_subcommand == "push":
        return None if "rejected" in output or words & {"--delete", "-d"} else GitStep("push")
    if command.git_subcommand == "stash" and not words & {"list", "show"}:
        return GitStep("unstash" if words & {"pop", "drop", "apply", "clear"} else "stash")
    if command.program in ("gh", "glab") and command.argv[1:2] in (("pr",), ("mr",)):
        numbers = set(_PULL_REQUEST.findall(output))
        if command.argv[2:3] == ("create",) and (numbers or not command.piped):
            return GitStep("pull request", numbers.pop() if len(numbers) == 1 else "")
        if command.argv[2:3] == ("merge",):
            return GitStep("merge")
    return None
