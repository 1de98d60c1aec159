"""The files that a command line certainly changed or printed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

from tokenmizer_lsp.base.events import Command, Edit
from tokenmizer_lsp.checks import Place, within
from tokenmizer_lsp.checks.shell import ShellCommand

_MAX_FILES = 20
_NOT_LITERAL = re.compile(r"[*?$`{]")
_FILE_NAME = re.compile(r"(?:^|/)(?:[^/]*\.[A-Za-z]\w{0,9}|Makefile|Dockerfile|LICENSE)$")
_NOT_SOURCE = re.compile(
    r"(?:^|/)(?:\.git|node_modules|\.venv|__pycache__|target|dist|tmp|\.\w*cache)(?:/|$)"
    r"|\.(?:log|out|tmp|bak|orig|pid)$"
)
_CHANGERS = frozenset({"git", "rm", "mv", "tee", "sed", "perl"})
_WRITERS = frozenset({"cat", "echo", "printf"})
_PRINTERS = frozenset({"cat", "nl", "sed", "head", "tail", "bat", "Get-Content"})


def files_changed(body: Command, line: Sequence[ShellCommand], place: Place) -> tuple[Edit, ...]:
    """A file that the line both wrote and removed was a scratch file, and is left out."""
    if body.exit_code != 0:
        return ()
    edits: dict[str, Edit] = {}
    for at, command in enumerate(line):
        if command.program not in _CHANGERS and not command.writes:
            continue
        if command.cwd.startswith("$") or (at and line[at - 1].joiner == "||"):
            continue
        made = list(_edits(command, within(command.cwd, place)))
        # Before a `;` or `||`, a failure would not show in the exit code, but in a complaint.
        complaint = "fatal: " if command.program == "git" else f"{command.program}: "
        for edit in made if made and complaint not in body.output[:20_000] else ():
            if edits.pop(edit.path, None) is None or edit.change != "delete":
                edits[edit.path] = edit
        if len(edits) > _MAX_FILES:
            break
    return tuple(edits.values())[:_MAX_FILES]


def files_read(body: Command, line: Sequence[ShellCommand], place: Place) -> tuple[str, ...]:
    if body.exit_code != 0 or "No such file" in body.output[:2000]:
        return ()
    paths = (
        _file(word, within(command.cwd, place))
        for command in line[:_MAX_FILES]
        if command.program in _PRINTERS and not command.writes and not _is_in_place(command)
        for word in _operands(command)[command.program == "sed" : _MAX_FILES]
    )
    return tuple(dict.fromkeys(filter(None, paths)))[:_MAX_FILES]


def _edits(command: ShellCommand, place: Place) -> Iterator[Edit]:
    verb = command.git_subcommand or command.program
    written = list(command.writes) if command.program in _WRITERS else []
    if verb == "rm" and {"--cached", "-n", "--dry-run", "-i"}.isdisjoint(command.argv):
        paths = (_file(word, place) for word in _operands(command))
        yield from (Edit(path, "delete") for path in paths if path)
    elif verb == "mv" and len(operands := _operands(command)) > 1 and "-t" not in command.argv:
        *sources, target = operands
        for source in sources:
            is_folder = len(sources) > 1 or not _FILE_NAME.search(target)
            moved = posixpath.join(target, posixpath.basename(source)) if is_folder else target
            old, new = _file(source, place), _file(moved, place)
            if new:
                yield Edit(old, moved_to=new) if old else Edit(new)
    elif verb == "tee" and command.stdin:
        written = _operands(command)
    elif _is_in_place(command):
        written = _operands(command)[1:]
    yield from (Edit(path) for word in written if (path := _file(word, place)))


def _operands(command: ShellCommand) -> list[str]:
    words = command.argv[1 : 4 * _MAX_FILES]
    if command.git_subcommand:
        words = command.argv[command.argv.index(command.git_subcommand) + 1 :]
    return [word for word in words if word and not word.startswith("-")]


def _is_in_place(command: ShellCommand) -> bool:
    return command.program in ("sed", "perl") and any(
        re.match(r"-[0pEn]*i|--in-place", word) for word in command.argv
    )


def _file(word: str, place: Place) -> str:
    if _NOT_LITERAL.search(word) or len(word) > 500 or re.match(r"s[/|#]|~", word):
        return ""
    path = place(word) if _FILE_NAME.search(word) else None
    return path if path and not _NOT_SOURCE.search(path) else ""
