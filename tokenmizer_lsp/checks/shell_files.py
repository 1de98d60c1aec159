"""The files that a command line certainly changed or printed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Command, Edit, Hunk
from tokenmizer_lsp.checks import Locate, within
from tokenmizer_lsp.checks.shell import ShellCommand

_MAX_FILES = 20
_NOT_LITERAL = re.compile(r"[*?$`{]")
_FILE_NAME = re.compile(r"(?:^|/)(?:[^/]*\.[A-Za-z]\w{0,9}|Makefile|Dockerfile|LICENSE)$")
_NOT_SOURCE = re.compile(
    r"(?:^|/)(?:\.git|node_modules|\.venv|__pycache__|target|dist|tmp|\.\w*cache)(?:/|$)"
    r"|\.(?:log|out|tmp|bak|orig|pid)$"
)
_REMOVERS = frozenset({"rm", "remove-item", "del", "erase", "ri"})
_MOVERS = frozenset({"mv", "move-item", "move", "mi"})
_RENAMERS = frozenset({"rename-item", "ren", "rni"})
_CMDLET_WRITERS = frozenset({"set-content", "add-content", "out-file", "new-item"})
_CHANGERS = _REMOVERS | _MOVERS | _RENAMERS | _CMDLET_WRITERS | {"git", "tee", "sed", "perl"}
_WRITERS = frozenset({"cat", "echo", "printf", "write-output"})
_PRINTERS = frozenset({"cat", "nl", "sed", "head", "tail", "bat", "Get-Content"})
_PREPARATIONS = frozenset({"cd", "mkdir", "cat", "echo", "printf", "tee", "chmod", "export", "set"})
_NOT_DONE = frozenset({"--cached", "-n", "--dry-run", "-i", "-whatif"})
# PowerShell's names for a command's first and second operand.
_PATHS = ("-path", "-literalpath", "-filepath")
_SECOND = ("-destination", "-newname", "-value")
_VALUED = frozenset({*_PATHS, *_SECOND, "-encoding", "-erroraction", "-ea", "-itemtype", "-width"})
_SHELL_COMPLAINT = re.compile(
    r"^(?:\S*sh|\(eval\)|cd|mkdir|cat|tee):.*(?i:no such file|denied|not permitted|read-only"
    r"|file exists|syntax error|parse error|unexpected EOF)",
    re.MULTILINE,
)


def files_changed(body: Command, line: Sequence[ShellCommand], place: Locate) -> tuple[Edit, ...]:
    """An edit has a hunk for any text that the line itself holds, such as a here-document.

    A file that the line both wrote and removed was a scratch file, and is left out.
    """
    edits: dict[str, Edit] = {}
    may_be_skipped = False
    for at, command in enumerate(line):
        before = line[at - 1] if at else None
        if before and not before.piped:
            is_fallible = may_be_skipped or before.program not in _PREPARATIONS
            may_be_skipped = before.joiner == "&&" and is_fallible
        if command.program.lower() not in _CHANGERS and not command.writes:
            continue
        if command.cwd.startswith("$") or (before and before.joiner == "||"):
            continue
        piped_in = _printed(before) if before and before.piped else ""
        made = list(_edits(command, piped_in, within(command.cwd, place)))
        if not made or _complains(command, body.output[:20_000]):
            continue
        # A line that writes a test and then runs it fails, though the file was written.
        is_certain = body.exit_code == 0 or (
            not may_be_skipped
            and (made[0].hunks or made[0].path in edits)
            and not _SHELL_COMPLAINT.search(body.output[:20_000])
        )
        for edit in made if is_certain else ():
            earlier = edits.pop(edit.path, None)
            if earlier is None:
                edits[edit.path] = edit
            elif edit.change != "delete":
                edits[edit.path] = replace(edit, hunks=earlier.hunks + edit.hunks)
        if len(edits) > _MAX_FILES:
            break
    return tuple(edits.values())[:_MAX_FILES]


def files_read(body: Command, line: Sequence[ShellCommand], place: Locate) -> tuple[str, ...]:
    if body.exit_code != 0 or "No such file" in body.output[:2000]:
        return ()
    paths = (
        _file(word, within(command.cwd, place))
        for command in line[:_MAX_FILES]
        if command.program in _PRINTERS and not command.writes and not _is_in_place(command)
        for word in _operands(command)[command.program == "sed" : _MAX_FILES]
    )
    return tuple(dict.fromkeys(filter(None, paths)))[:_MAX_FILES]


def _complains(command: ShellCommand, output: str) -> bool:
    """Before a `;` or `||`, a failure does not show in the exit code, but in a complaint."""
    if command.program == "git":
        return "fatal: " in output
    return f"{command.program}: " in output or f"{command.program} : " in output


def _edits(command: ShellCommand, piped_in: str, place: Locate) -> Iterator[Edit]:
    verb = command.git_subcommand or command.program.lower()
    written, text = [], command.stdin or piped_in
    operands = _operands(command)
    if verb in _WRITERS:
        written, text = list(command.writes), _printed(command) or piped_in
    elif verb in _REMOVERS and _NOT_DONE.isdisjoint(map(str.lower, command.argv)):
        paths = (_file(word.rstrip(","), place) for word in operands)
        yield from (Edit(path, "delete") for path in paths if path)
    elif verb in _MOVERS | _RENAMERS and len(operands) > 1 and "-t" not in command.argv:
        *sources, target = (word.replace("\\", "/") for word in operands)
        if verb in _RENAMERS:
            target = posixpath.join(posixpath.dirname(sources[0]), posixpath.basename(target))
        for source in sources:
            is_folder = len(sources) > 1 or not _FILE_NAME.search(target)
            moved = posixpath.join(target, posixpath.basename(source)) if is_folder else target
            old, new = _file(source, place), _file(moved, place)
            if new:
                yield Edit(old, moved_to=new) if old else Edit(new)
    elif verb in _CMDLET_WRITERS:
        written, text = operands[:1], "".join(operands[1:2]) or text
        if verb == "new-item" and not text:
            return
    elif verb == "tee" and text:
        written = operands
    elif _is_in_place(command):
        written, text = operands[1:], ""
    hunks = (Hunk("", text),) if text.strip() else ()
    yield from (Edit(path, hunks=hunks) for word in written if (path := _file(word, place)))


def _printed(command: ShellCommand) -> str:
    """What a command prints, where its own words say so."""
    program, words = command.program.lower(), command.argv[1:]
    if program == "cat":
        return command.stdin
    if program == "printf" and words:
        form = words[0].replace("\\n", "\n").replace("\\t", "\t")
        if form.count("%") == form.count("%s") == 1 and len(form) < 100:
            return "".join(form.replace("%s", word) for word in words[1:])
        return "" if words[1:] else form
    if program not in _WRITERS:
        return ""
    text = " ".join(words[words[:1] in (("-e",), ("-n",)) :])
    return text.replace("\\n", "\n") if words[:1] == ("-e",) else text


def _operands(command: ShellCommand) -> list[str]:
    words = command.argv[1 : 4 * _MAX_FILES]
    if command.git_subcommand:
        words = command.argv[command.argv.index(command.git_subcommand) + 1 :]
    named = {option.lower(): value for option, value in pairwise(words)}
    plain = [
        word
        for before, word in pairwise(("", *words))
        if word and not word.startswith("-") and before.lower() not in _VALUED
    ]
    first, second = ([named[o] for o in part if o in named] for part in (_PATHS, _SECOND))
    return [*first, *plain, *second]


def _is_in_place(command: ShellCommand) -> bool:
    return command.program in ("sed", "perl") and any(
        re.match(r"-[0pEn]*i|--in-place", word) for word in command.argv
    )


def _file(word: str, place: Locate) -> str:
    if _NOT_LITERAL.search(word) or len(word) > 500 or re.match(r"s[/|#]|~", word):
        return ""
    path = place(word) if _FILE_NAME.search(word) else None
    return path if path and not _NOT_SOURCE.search(path) else ""
