"""What a task runner's output shows of the commands inside a task."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from itertools import islice

import msgspec

from tokenmizer_lsp.base.events import Check
from tokenmizer_lsp.checks import check_of, checks_in, within
from tokenmizer_lsp.checks.coverage import values
from tokenmizer_lsp.checks.failures.report import OutputReport, pattern
from tokenmizer_lsp.checks.recognition import task_kind
from tokenmizer_lsp.checks.shell import commands
from tokenmizer_lsp.checks.table import CALLS, PROGRAM, RUNNER, TASK, TOOLS

TextOf = Callable[[str], str | None]
"""The present text of a file, by its root-relative path."""

_MAX_ECHOES = 24
_MAX_SCRIPT_DEPTH = 3
_MAX_FOLDERS = 50
_FOLDER = r"^(?:> \S+@\S* \S+ (?=/|[A-Z]:)|g?make\[?\d*\]?: Entering directory ['`])([^'\n]+)"
_TASK_FAILED = (
    r"^(?:error: script \"(?P<bun>[^\"]+)\" exited|\[(?P<mise>[^\]\s]+)\] ERROR task failed"
    r"|g?make(?:\[\d+\])?: \*\*\* .*Error \d| ?ELIFECYCLE|npm (?:ERR!|error) Lifecycle"
    r"|error Command failed with exit|error: Recipe `(?P<just>[^`]+)` failed|task: Failed to run"
    r"|rake aborted!)"
)
_PROGRAMS = "|".join(sorted({call.split()[0].replace("+", r"\+") for call in CALLS}))
_ANNOUNCE_FAILURE = frozenset({"bun", "mise", "make", "just", "task", "pnpm", "rake"})


class _Package(msgspec.Struct):
    scripts: dict[str, str] = {}


def name_of(task: Check) -> str:
    return "".join(values(task, TASK)).rpartition(" ")[2]


def kind_of(check: Check) -> str:
    if check.tool == RUNNER:
        return task_kind(name_of(check))
    return TOOLS[check.tool].kind if check.tool in TOOLS else ""


def is_plain(task: Check) -> bool:
    """Whether the name gives only the kind of check, like `test`, and no part, like `test:db`."""
    words = "".join(values(task, TASK)).split()
    return len(words) == 2 and all(map(task_kind, pattern(r"[:_-]").split(words[1]))) and (
        "e2e" not in words[1]
    )  # fmt: skip


def announces_failure(argv: tuple[str, ...]) -> bool:
    return argv[0] in _ANNOUNCE_FAILURE and {"-s", "--silent", "-q", "--quiet"}.isdisjoint(argv)


def failed_tasks(text: str) -> list[str]:
    """The names of the tasks that the runner reported as failed; empty where it gave none."""
    found = pattern(_TASK_FAILED).finditer(text)
    return [match["bun"] or match["mise"] or match["just"] or "" for match in found]


def without_prefixes(text: str) -> str:
    """Runners that work in parallel put the task's name before each line of its output."""
    if pattern(r"^\[[^\]\s]+\] (?:\$ |ERROR task failed|Finished in )").search(text):
        return pattern(r"^\[[a-z][\w:./-]*\] (?!\$ |ERROR task failed)").sub("", text)
    if pattern(r"^ *Tasks: +\d+ successful").search(text):
        return pattern(r"^[\w@/.-]+:[a-z][\w:-]*:(?: |$)").sub("", text)
    return text


def by_folder(report: OutputReport) -> Iterator[OutputReport]:
    """The output cut where the runner moves to another folder, to which paths are then relative."""
    first, *rest = pattern(_FOLDER).split(report.text, _MAX_FOLDERS)
    yield OutputReport(first, report.place, report.check)
    for folder, text in zip(rest[::2], rest[1::2], strict=True):
        yield OutputReport(text, within(folder, report.place), report.check)


def echoed(report: OutputReport) -> list[Check]:
    """The checks that the runner printed as it started them, in order."""
    bare = rf"|(?=(?:\S*/)?(?:{_PROGRAMS}|python3?|uv|poetry|npx|cd) )"
    is_make = "".join(values(report.check, TASK)).startswith(("make ", "just "))
    echo = pattern(rf"^(?:(?:task: )?\[(\S+)\] \$ |task: \[\S+\] |[$>] {bare * is_make})(\S.*)")
    found: dict[Check, None] = {}
    for part in by_folder(report):
        for match in islice(echo.finditer(part.text), 10 * _MAX_ECHOES):
            if len(found) > _MAX_ECHOES:
                break
            line = f"mise run {match[1]} && {match[2]}" if match[1] else match[2]
            inner = commands(line.removesuffix("…"))
            if all(command.joiner in ("&&", "") for command in inner) and "…" not in line:
                checks = (check for command in inner for check in check_of(command, part.place))
                found.update((check, None) for check in checks if check.tool != PROGRAM)
    own = values(report.check, TASK)
    return [check for check in found if values(check, TASK) != own]


def declared(task: Check, text_of: TextOf, depth: int = 0) -> list[Check]:
    """The checks that `package.json` gives for a script which was run with no arguments."""
    if task.filters != (f"{TASK}npm {name_of(task)}",) or depth > _MAX_SCRIPT_DEPTH:
        return []
    manifest = text_of(posixpath.join(task.cwd, "package.json")) or "{}"
    try:
        line = msgspec.json.decode(manifest, type=_Package).scripts.get(name_of(task), "")
    except (ValueError, msgspec.DecodeError, RecursionError):
        return []
    if any(command.joiner not in ("&&", "") for command in commands(line)):
        return []
    checks = [check for check in checks_in(line, task.cwd) if check.tool != PROGRAM]
    nested = (each for check in checks[:8] for each in declared(check, text_of, depth + 1))
    return [*checks, *nested][:_MAX_ECHOES]
