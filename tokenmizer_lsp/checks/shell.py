"""Reading a shell command line: which programs it runs, where, and how they are joined.

Nothing is expanded or run, and no line is an error: what cannot be understood stays a plain word.
"""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tokenmizer_lsp.checks.wrappers import Argv, program_name, shell_body, unwrapped

_MAX_NESTING = 4
_MAX_COMMANDS = 2_000
_MAX_FOLDER_CHARS = 1_000
_TOKEN = re.compile(
    r"(?P<space>(?:[ \t\r]|\\\r?\n)+|\#[^\n]*)"
    r"|(?P<redirect>\d?(?:<<<|<<-?|>>|>&|<&|>\||[<>](?!\())|&>>?)"
    r"|(?P<operator>&&|\|\||\|&?|;;?|[&\n()])"
)
_PIECE = re.compile(
    r"(?P<nested>[$<>=]\()"
    r"|\$'(?P<escaped>(?:[^'\\]++|\\.)*+)'?"
    r"|(?P<plain>[^ \t\r\n'\"\\|&;()<>$=`]+|[$=]|`[^`]*`?)"
    r"|'(?P<single>[^']*)'?"
    r"|(?P<double>\")"
    r"|\\(?P<backslash>.?)",
    re.DOTALL,
)
_HERE_STRING = re.compile(r"""@(['"])[ \t]*\r?\n(.*?)(?:\r?\n\1@|\Z)""", re.DOTALL)
_SIMPLE_WORD = re.compile(r"[\w./-]++(?![^ \n])")
_IN_DOUBLE_QUOTES = re.compile(r'"|\$\(|\\.', re.DOTALL)
_IN_PARENTHESES = re.compile(
    r"""<<-?[ \t]*['"\\]?(\w+)['"]?|[()]|\\.|'[^']*'|"(?:[^"\\]++|\\.)*+\"""", re.DOTALL
)
_ABSOLUTE = re.compile(r"[/~$]|[A-Za-z]:")
_JOINERS = {"\n": ";", ";;": ";", "|&": "|", "(": ";", ")": ";"}
_KEYWORDS = frozenset({"if", "then", "elif", "else", "do", "while", "until", "{", "!"})
_NOT_COMMANDS = frozenset({"fi", "done", "}", "esac", "for", "case", "select", "function"})
_GIT_VALUED = frozenset({"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"})

_READERS = frozenset(
    "cat bat batcat sed nl head tail less more tac awk gawk jq yq zcat xxd od hexdump strings "  # noqa: SIM905
    "rg grep egrep fgrep zgrep ag ack ast-grep diff colordiff cmp comm "
    "type get-content gc select-string sls findstr".split()
)
_FILTERS = frozenset(
    "sort uniq cut tr wc column fold paste rev base64 select-object".split()  # noqa: SIM905
)
_SET_UP = frozenset(
    "cd pushd popd pwd set source . export unset trap true : echo printf sleep test [ [[ "  # noqa: SIM905
    "exit read continue break local shopt set-location".split()
)


@dataclass(frozen=True, slots=True)
class ShellCommand:
    argv: Argv
    """The words, unquoted, without redirections, leading variables or wrappers."""
    cwd: str = ""
    """Where earlier `cd`s led: absolute, or relative to where the line started."""
    stdin: str = ""
    """Its here-document or here-string."""
    joiner: str = ""
    """`&&`, `||`, `|`, `&` or `;` (a new line too), and "" after the last command."""
    writes: tuple[str, ...] = ()
    """The files that it is redirected to."""
    written: Argv = ()
    """The words with their wrappers still on."""

    @property
    def program(self) -> str:
        return program_name(self.argv[0])

    @property
    def piped(self) -> bool:
        return self.joiner == "|"

    @property
    def git_subcommand(self) -> str:
        if self.program != "git":
            return ""
        pairs = zip(self.argv, self.argv[1:], strict=False)
        plain = (word for before, word in pairs if word[:1] != "-" and before not in _GIT_VALUED)
        return next(plain, "")


def commands(line: str) -> list[ShellCommand]:
    """Each simple command in order, `cd` included. A `$(…)` stays inside its word."""
    return list(_cached(line) if len(line) < 20_000 else _parse(line, "", 0))


def pipelines(line: str) -> list[list[ShellCommand]]:
    """The pipelines that do the line's work: not `cd`, `export`, `echo` and the like."""
    found: list[list[ShellCommand]] = [[]]
    for command in commands(line):
        if command.program.lower() not in _SET_UP:
            found[-1].append(command)
        if found[-1] and not command.piped:
            found.append([])
    return [pipeline for pipeline in found if pipeline]


def reads(pipeline: list[ShellCommand]) -> bool:
    """Whether a pipeline prints files, matches in files or differences between files."""
    first = pipeline[0]
    return (_prints_files(first) and not first.writes and not first.stdin) or any(
        _hands_files_to_reader(command) for command in pipeline
    )


def only_reads(line: str) -> bool:
    """Whether all that the line prints is the text of files: reads, searches and diffs."""
    found = pipelines(line)
    return any(map(reads, found)) and all(
        (reads(pipeline) or pipeline[0].program in _FILTERS)
        and all(_passes_text_on(command) for command in pipeline[1:])
        for pipeline in found
    )


def _passes_text_on(command: ShellCommand) -> bool:
    return command.program.lower() in _FILTERS or (
        _prints_files(command) or _hands_files_to_reader(command)
    )


def _prints_files(command: ShellCommand) -> bool:
    program, words = command.program.lower(), command.argv[1:]
    if program == "git":
        return command.git_subcommand in ("diff", "show", "grep", "blame", "cat-file") or (
            command.git_subcommand in ("log", "stash") and bool({"-p", "--patch"} & set(words))
        )
    if program == "gh":
        return words[:2] == ("pr", "diff")
    if program == "sed":
        return not any(word.startswith(("-i", "--in-place")) for word in words)
    return program in _READERS


def _hands_files_to_reader(command: ShellCommand) -> bool:
    words = command.argv
    if command.program == "find" and "-exec" in words:
        words = words[words.index("-exec") :]
    elif command.program != "xargs":
        return False
    # The reader may be inside a script, as in `xargs sh -c 'echo $0; cat $0'`.
    return not _READERS.isdisjoint(" ".join(words).split())


@dataclass(slots=True)
class _Draft:
    words: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    stdin: str = ""
    operator: str = ""


@lru_cache(maxsize=256)
def _cached(line: str) -> tuple[ShellCommand, ...]:
    return _parse(line, "", 0)


def _parse(line: str, cwd: str, nesting: int) -> tuple[ShellCommand, ...]:
    found: list[ShellCommand] = []
    outer_folders: list[str] = []
    for draft in _drafts(line):
        first = next((at for at, word in enumerate(draft.words) if word not in _KEYWORDS), None)
        written = () if first is None else tuple(draft.words[first:])
        argv, folders = unwrapped(written)
        joiner = _JOINERS.get(draft.operator, draft.operator)
        if argv and argv[0] not in _NOT_COMMANDS:
            here = cwd
            for folder in folders:
                here = _moved(here, folder)
            body = shell_body(argv) if nesting < _MAX_NESTING else None
            if inner := _parse(body, here, nesting + 1) if body else ():
                writes = (*inner[-1].writes, *draft.writes)
                found += [*inner[:-1], replace(inner[-1], joiner=joiner, writes=writes)]
            else:
                writes = tuple(draft.writes)
                found.append(ShellCommand(argv, here, draft.stdin, joiner, writes, written))
            cwd = _folder_after(argv, cwd, outer_folders)
        elif found and joiner not in (";", "") and found[-1].joiner == ";":
            # The operator follows a group, as in `(make) | tail`.
            found[-1] = replace(found[-1], joiner=joiner)
        if draft.operator == "(":
            outer_folders.append(cwd)
        elif draft.operator == ")" and outer_folders:
            cwd = outer_folders.pop()
    if found and found[-1].joiner == ";":
        found[-1] = replace(found[-1], joiner="")
    return tuple(found)


def _folder_after(argv: Argv, cwd: str, outer_folders: list[str]) -> str:
    if argv[0] == "popd" or argv == ("cd", "-"):
        return outer_folders.pop() if outer_folders else ""
    if argv[0] == "pushd":
        outer_folders.append(cwd)
    elif argv[0].lower() not in ("cd", "set-location"):
        return cwd
    return _moved(cwd, next((word for word in argv[1:] if word[:1] != "-" and word != "/d"), "~"))


def _moved(cwd: str, folder: str) -> str:
    folder = folder.replace("\\", "/")
    path = posixpath.normpath(folder if _ABSOLUTE.match(folder) else posixpath.join(cwd, folder))
    return "" if path == "." else path[:_MAX_FOLDER_CHARS]


def _drafts(line: str) -> list[_Draft]:
    drafts = [_Draft()]
    documents: list[tuple[_Draft, str]] = []
    redirect, at = "", 0
    while at < len(line) and len(drafts) < _MAX_COMMANDS:
        draft = drafts[-1]
        if token := _TOKEN.match(line, at):
            at = token.end()
            if token.lastgroup == "redirect":
                redirect = token[0].lstrip("0123456789")
            elif token.lastgroup == "operator":
                draft.operator, redirect = token[0], ""
                drafts.append(_Draft())
                while token[0] == "\n" and documents:
                    owner, delimiter = documents.pop(0)
                    owner.stdin, at = _here_document(line, at, delimiter)
            continue
        if line[at] == "@" and (text := _HERE_STRING.match(line, at)):
            # PowerShell prints a string that stands alone.
            draft.words += [text[2]] if draft.words else ["echo", text[2]]
            at = text.end()
            continue
        word, at = _word(line, at)
        if not redirect:
            draft.words.append(word)
        elif redirect == "<<<":
            draft.stdin = word
        elif redirect.startswith("<<"):
            documents.append((draft, word))
        elif ">" in redirect and redirect != ">&" and not word.startswith(("/dev/", "$null")):
            draft.writes.append(word)
        redirect = ""
    return drafts


def _here_document(line: str, start: int, delimiter: str) -> tuple[str, int]:
    at = start
    while at < len(line):
        end = line.find("\n", at) + 1 or len(line)
        if line[at:end].strip() == delimiter:
            return line[start:at], end
        at = end
    return line[start:], len(line)


def _word(line: str, start: int) -> tuple[str, int]:
    if simple := _SIMPLE_WORD.match(line, start):
        return simple[0], simple.end()
    pieces: list[str] = []
    at = start
    while piece := _PIECE.match(line, at):
        kind = piece.lastgroup or ""
        text, at = piece[kind], piece.end()
        if kind == "nested":
            at = _closing_parenthesis(line, at)
            text = line[piece.start() : at]
        elif kind == "double":
            text, at = _double_quoted(line, at)
        elif kind == "escaped":
            text = text.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
        elif kind == "backslash":
            # Before a letter it is far more often a Windows path than a needless escape.
            text = piece[0] if text.isalnum() or text in "._" else text.strip("\n")
        pieces.append(text)
    return "".join(pieces), max(at, start + 1)


def _double_quoted(line: str, at: int) -> tuple[str, int]:
    pieces: list[str] = []
    while mark := _IN_DOUBLE_QUOTES.search(line, at):
        pieces.append(line[at : mark.start()])
        at = mark.end()
        if mark[0] == '"':
            return "".join(pieces), at
        if mark[0] == "$(":
            at = _closing_parenthesis(line, at)
            pieces.append(line[mark.start() : at])
        else:
            pieces.append(mark[0][1].strip("\n") if mark[0][1] in '"\\$`\n' else mark[0])
    return "".join(pieces) + line[at:], len(line)


def _closing_parenthesis(line: str, at: int) -> int:
    depth = 1
    while depth and (mark := _IN_PARENTHESES.search(line, at)):
        at = mark.end()
        if mark[1] and not mark[1].isdigit():
            at = _here_document(line, line.find("\n", at) + 1 or len(line), mark[1])[1]
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
    return len(line) if depth else at
