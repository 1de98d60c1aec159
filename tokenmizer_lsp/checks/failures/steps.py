"""The checks on a command line, each with how much of its result the line lets through."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tokenmizer_lsp.base.events import Check, Command
from tokenmizer_lsp.checks import Locate, check_of, within
from tokenmizer_lsp.checks.shell import ShellCommand
from tokenmizer_lsp.checks.table import PROGRAM

_MAX_STEPS = 8
_MAX_COMMANDS = 200
_CANNOT_FAIL = frozenset({"cd", "pushd", "echo", "printf", "export", "set", "pwd", "true", "sleep"})
_PASS_ON = frozenset({"cat", "tee", "Out-String", "Tee-Object"})
_GREPS = frozenset({"grep", "egrep", "rg"})
_FOREIGN_LOGS = frozenset({"gh", "glab", "curl", "journalctl", "kubectl", "docker"})
_LOG_READERS = frozenset({"cat", "head", "tail", "sed"}) | _GREPS
_TROUBLE = re.compile(r"fail|error|test result", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Step:
    check: Check
    place: Locate
    command: ShellCommand
    exit_code: int | None
    """Its own, where the line shows that."""
    shows_end: bool
    """Whatever it said last about a failure is in the output."""
    shows_all: bool
    is_sifted: bool
    """A filter lets only trouble through, so silence is good news."""
    needs: tuple[int, ...]
    """The earlier steps that must have passed for this one to run."""
    among_logs: bool
    """The line also prints logs from elsewhere, whose errors are not this step's."""


def steps_of(body: Command, line: Sequence[ShellCommand], place: Locate) -> list[Step]:
    line = line[:_MAX_COMMANDS]
    checks = [check_of(command, place) for command in line]
    if not any(checks):
        return []
    unseen = iter(checks)
    pipelines: list[list[ShellCommand]] = []
    for at, command in enumerate(line):
        if not at or not line[at - 1].piped:
            pipelines.append([])
        pipelines[-1].append(command)
    steps: list[Step] = []
    needs: list[int] = []
    for at, pipeline in enumerate(pipelines):
        # A check on stashed or older code says nothing of the code in hand.
        if any(_sets_code_aside(command, line) for command in pipeline):
            break
        for position, command in enumerate(pipeline):
            own = next(unseen)
            if not own or pipeline[-1].joiner == "&":
                continue
            filters = pipeline[position + 1 :]
            is_own = not filters or "pipefail" in body.command
            before = tuple(needs)
            is_sifted = any(stage.program in _GREPS for stage in filters)
            for check in own[: _MAX_STEPS - len(steps)]:
                if check.tool == PROGRAM and _is_removed(check, line):
                    continue
                shows_end, shows_all = _visibility(body, command, filters, line)
                code = _exit_code(body, pipelines, at, is_own)
                needs += [len(steps)] if is_own else []
                step = Step(
                    check, within(command.cwd, place), command, code,
                    shows_end, shows_all, is_sifted, before, _prints_logs(pipelines),
                )  # fmt: skip
                steps.append(step)
        if pipeline[-1].joiner != "&&":
            needs = []
    return steps


def _is_removed(script: Check, line: Sequence[ShellCommand]) -> bool:
    name = script.targets[0].rpartition("/")[2]
    words = (word for command in line if command.program == "rm" for word in command.argv)
    return any(word.rpartition("/")[2] == name for word in words)


def _sets_code_aside(command: ShellCommand, line: Sequence[ShellCommand]) -> bool:
    verb = command.git_subcommand
    if verb == "stash":
        return {"pop", "apply", "list", "show", "drop"}.isdisjoint(command.argv)
    switches = ("checkout", "switch")
    return verb in switches and sum(other.git_subcommand in switches for other in line) > 1


def _exit_code(
    body: Command, pipelines: list[list[ShellCommand]], at: int, is_own: bool
) -> int | None:
    last = pipelines[at][-1]
    following = pipelines[at + 1][0] if at + 1 < len(pipelines) else None
    if following and following.program == "echo":
        said = " ".join(following.argv[1:])
        status = re.search(r"(\$\{?(?:PIPESTATUS\[0\]|pipestatus\[1\]))|\$\?", said)
        if status and (is_own or status[1]):
            shown = re.findall(
                rf"(?m)^{re.escape(said[: status.start()])}(\d{{1,3}})\b", body.output
            )
            if shown and (len(shown) == 1 or len(set(shown)) == 1):
                return int(shown[-1])
        elif is_own and last.joiner == "&&" and said and f"\n{said}\n" in f"\n{body.output}\n":
            return 0
    if not is_own or (at and pipelines[at - 1][-1].joiner == "||"):
        return None
    if any(pipeline[-1].joiner not in ("&&", "") for pipeline in pipelines[at:]):
        return None
    if not body.exit_code:
        return body.exit_code
    # Under `set -e` any earlier command may have ended the line.
    is_strict = re.search(r"(?m)^\s*set -[a-z]*e", body.command)
    start = at
    while start and (is_strict or pipelines[start - 1][-1].joiner == "&&"):
        start -= 1
    others = pipelines[start:at] + pipelines[at + 1 :]
    return body.exit_code if all(other[-1].program in _CANNOT_FAIL for other in others) else None


def _visibility(
    body: Command,
    command: ShellCommand,
    filters: Sequence[ShellCommand],
    line: Sequence[ShellCommand],
) -> tuple[bool, bool]:
    is_discarded = ">/dev/null" in body.command.replace("> /", ">/")
    if body.exit_code is None or is_discarded:
        return False, False
    if saved := (filters[-1] if filters else command).writes:
        readers = [other for other in line if saved[0] in other.argv[1:]]
        if not readers:
            return False, False
        filters = [*filters, readers[0]]
    shows_all = True
    for stage in filters:
        words = " ".join(stage.argv[1:])
        if stage.program in ("head", "tail"):
            count = re.search(r"(?:^|\s)-(?:n ?)?(\d{1,9})\b", words)
            if "-c" in words or body.output.strip().count("\n") + 3 >= int(
                count[1] if count else 10
            ):
                shows_all = False
                if stage.program == "head":
                    return False, False
        elif stage.program in _GREPS:
            is_inverted = re.search(r"(?:^|\s)-[A-Za-z]*v", words)
            if bool(is_inverted) == bool(_TROUBLE.search(words)):
                return False, False
            shows_all = False
        elif stage.program not in _PASS_ON:
            return False, False
    return True, shows_all


def _prints_logs(pipelines: list[list[ShellCommand]]) -> bool:
    saved = {word for pipeline in pipelines for part in pipeline for word in part.writes}
    saved |= {word for *_, last in pipelines if last.program == "tee" for word in last.argv}
    return any(
        first.program in _FOREIGN_LOGS
        or (
            first.program in _LOG_READERS
            and any(
                word.endswith((".log", ".out", ".output", ".txt")) and word not in saved
                for word in first.argv
            )
        )
        for first, *_ in pipelines
    )
