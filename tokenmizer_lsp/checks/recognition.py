"""From a command's words to the check that it runs."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable, Sequence
from functools import cache

from msgspec.structs import replace

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.facts import Check
from tokenmizer_lsp.checks import table
from tokenmizer_lsp.checks.shell import ShellCommand, commands
from tokenmizer_lsp.checks.table import NAME, ONLY, PROGRAM, RUNNER, TASK, WITH, Tool

Locate = Callable[[str], str | None]
"""From a path as it was written to the root-relative one, or None if it is outside."""

_MAX_WORDS = 200
_MAX_COMMAND_CHARS = 200
_ABSOLUTE = re.compile(r"[/\\~$%]|[A-Za-z]:[/\\]")
_INTERPRETER = re.compile(r"(?:python|pypy)[\d.]*|py|node|tsx|ts-node|bun|ruby|java|bash|sh|zsh")
_SCRIPT = re.compile(r".+\.(?:py|[cm]?[jt]sx?|rb|java|sh)")
_NOT_A_RUN = frozenset({"--help", "-h", "-help", "--version", "--watch", "--init", "--dry-run"})
_EVERYDAY = frozenset({
    "git", "gh", "cd", "echo", "sed", "rg", "grep", "head", "tail", "cat", "ls", "nl", "find", "wc",
    "sort", "pwd", "printf", "true", "awk", "jq",
})  # fmt: skip
"""Most of what is run, and never a check."""
_PYTHON_TOOLS = frozenset({"pip", "build", "twine", "coverage", "isort", "pipx", "playwright"})
_THROW_AWAY = re.compile(r"(?:^|/)[._]?(?:tmp|temp|scratch|debug|repro)(?:[_./-]|\d)")
_OTHER_CHECKOUT = re.compile(r"(?:^|/)\.[^/]+/(?:[^/]+/){0,4}worktrees/")
"""A tool's own worktree inside the checkout. No later run here could clear its errors."""
_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_RUNNERS = _PACKAGE_MANAGERS | {
    "make", "gmake", "just", "task", "mise", "rake", "turbo", "nx", "poe", "composer", "tox", "nox",
}  # fmt: skip
_RUNNER_FOLDERS = frozenset({"-C", "--dir", "--cwd", "--prefix", "--directory"})
_RUNNER_SCOPES = frozenset({"--filter", "-F", "-w", "--workspace", "workspace", "-f", "-e"})
_SHELL_WORDS = re.compile(r"[^a-z0-9]+")


def checks_in(command: str, cwd: str = "") -> list[Check]:
    """The checks on a command line that starts in a root-relative folder."""

    def place(path: str) -> str | None:
        joined = posixpath.normpath(posixpath.join(cwd, path.replace("\\", "/")))
        if _ABSOLUTE.match(path) or joined.partition("/")[0] == "..":
            return None
        return "" if joined == "." else joined

    return [check for simple in commands(command) for check in check_of(simple, place)]


def may_check(command: str) -> bool:
    """False, and quickly, for most lines that have no check."""
    others = (simple for simple in commands(command) if simple.program not in _EVERYDAY)
    return any(_recogniser(_words(simple), simple) for simple in others)


def within(folder: str, place: Locate) -> Locate:
    """`place`, for paths that are written from another folder."""
    if not folder:
        return place
    return lambda path: place(path if _ABSOLUTE.match(path) else f"{folder}/{path}")


def task_kind(name: str) -> str:
    """What a task's name says that it does: a tool's kind, `any`, or nothing if it is no check."""
    kinds = [table.TASK_KINDS.get(word) for word in _SHELL_WORDS.split(name.lower())]
    return next((kind for kind in kinds if kind and kind != "any"), "any" if any(kinds) else "")


def check_of(command: ShellCommand, place: Locate) -> list[Check]:
    """What one simple command checks: several things only if it names several tasks."""
    if command.program in _EVERYDAY:
        return []
    words = _words(command)
    recognise = _recogniser(words, command)
    if recognise is None or not _NOT_A_RUN.isdisjoint(words) or command.cwd.startswith("$"):
        return []
    place = within(command.cwd, place)
    cwd = place(".")
    if cwd is None or _OTHER_CHECKOUT.search(cwd):
        return []
    shown = [word for word in command.written or command.argv if word]
    while len(shown) > 1 and (shown[0] == "env" or "=" in shown[0]):
        del shown[0]
    text = " ".join(f"'{word}'" if re.search(r"[\s|]", word) else word for word in shown)
    start = Check("", cwd, command=clip(text, _MAX_COMMAND_CHARS))
    return recognise(start, [command.argv[0], *words[1:]], place)


def _words(command: ShellCommand) -> list[str]:
    return [command.program, *(word for word in command.argv[1:_MAX_WORDS] if word[:1] != "+")]


_Recogniser = Callable[[Check, list[str], Locate], list[Check]]


def _recogniser(words: list[str], command: ShellCommand) -> _Recogniser | None:
    program, as_written = words[0], command.argv[0]
    # These package managers also start a dependency's program by its name.
    skip = int(program in ("pnpm", "yarn", "bun") and words[1:2] != ["test"])
    for end in range(min(skip + 3, len(words)), skip, -1):
        if tool := table.CALLS.get(" ".join(words[skip:end])):
            return lambda start, argv, place: _tool_check(tool, start, argv[end:], place)
    if words[:2] == ["pre-commit", "run"]:
        return lambda start, argv, place: _task_checks(program, start, ["check", *argv[2:]], place)
    if program in ("mvn", "mvnw", "gradle", "gradlew"):
        return lambda start, argv, place: _jvm_check(program.removesuffix("w"), start, argv, place)
    is_script = program == "bun" and any(_SCRIPT.fullmatch(word) for word in words[1:3])
    if program in _RUNNERS and not is_script:
        return lambda start, argv, place: _task_checks(program, start, argv[1:], place)
    if words[:2] in (["go", "run"], ["cargo", "run"]):
        return _built_program
    if _INTERPRETER.fullmatch(program):
        return _interpreted_program
    if as_written.startswith(("./", ".\\")) or (_SCRIPT.fullmatch(program) and "/" in as_written):
        return _program
    is_module = command.written[-len(command.argv) - 1 :][:1] == ("-m",)
    package = program.partition(".")[0]
    if is_module and package not in sys.stdlib_module_names and package not in _PYTHON_TOOLS:
        return lambda start, argv, place: _program(
            start, [program.replace(".", "/"), *argv[1:]], place
        )
    return None


@cache
def _options(tool: Tool) -> dict[str, tuple[bool, list[str]]]:
    """For each option, whether it takes a value and which kinds of filter it gives."""
    options: dict[str, tuple[bool, list[str]]] = {}
    listed = (("", tool.ignored), (NAME, tool.names), (ONLY, tool.only), (WITH, tool.adds))
    for kind, names in listed:
        for name in names.split():
            kinds = options.setdefault(name.rstrip("="), (name.endswith("="), []))[1]
            kinds += [kind] if kind else []
    return options


def _arguments(tool: Tool, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The operands and the filters."""
    operands, filters = [], []
    rest = list(reversed(words))
    while rest:
        word = rest.pop()
        if not word.startswith("-"):
            operands.append(word)
            continue
        option, equals, value = word.partition("=")
        valued, kinds = _options(tool).get(option, (False, []))
        if valued and not equals and rest and not rest[-1].startswith("-"):
            value = rest.pop()
        filters += [kind + (value if kind == NAME else f"{option} {value}") for kind in kinds]
    return [word for word in operands if word and not word.isdigit()], filters


def _tool_check(name: str, start: Check, words: list[str], place: Locate) -> list[Check]:
    tool, cwd = table.TOOLS[name], start.cwd
    extra: list[str] = []
    for option in {"tsc": ("-p", "--project"), "cargo": ("--manifest-path",)}.get(
        name.split()[0], ()
    ):
        if option in words[:-1]:
            at = words.index(option)
            project, words = place(words[at + 1]), words[:at] + words[at + 2 :]
            if project is None:
                return []
            cwd, file = posixpath.split(project) if "." in project[-5:] else (project, "")
            if file not in ("", "tsconfig.json", "Cargo.toml"):
                extra = [ONLY + file, WITH + file]
    operands, filters = _arguments(tool, words)
    if tool.operands == "packages" and not operands and name != "golangci-lint":
        operands = ["."]
    targets: list[str | None] = []
    for word in operands:
        if tool.operands in ("names", "words"):
            filters.append((NAME if tool.operands == "names" else ONLY) + word)
        else:
            targets.append(_target(tool, word, place))
    inside = {target for target in targets if target is not None}
    if targets and not inside:
        return []
    if cwd in inside:
        inside = set()
    filters = sorted({*filters, *extra})
    return [Check(name, cwd, tuple(sorted(inside)), tuple(filters), start.command)]


def _target(tool: Tool, word: str, place: Locate) -> str | None:
    """A Go package is `folder/*.go`, and a pattern that any part of a path may match `*text*`."""
    if "$" in word:
        return word
    if tool.operands == "packages" and not word.endswith(".go"):
        if word.endswith("..."):
            return place(word.removesuffix("...").rstrip("/") or ".")
        return place(word.rstrip("/") + "/*.go")
    if tool.operands == "patterns" and not _ABSOLUTE.match(word) and word[:1] != ".":
        return f"*{word.strip('*')}*"
    if tool.operands == "modules" and not word.endswith(".py") and word[:1] != ".":
        word = word.replace(".", "/")
    path, mark, test = word.partition("::")
    placed = place(path)
    return None if placed is None else placed + mark + test


def _jvm_check(program: str, start: Check, argv: list[str], place: Locate) -> list[Check]:
    goals, filters = _arguments(table.TOOLS["mvn test"], argv[1:])
    names = " ".join(goal.rpartition(":")[2].lower() for goal in goals)
    skips = re.search(r"-DskipTests|-Dmaven\.test\.skip|-x test", " ".join(argv))
    if not re.search(r"test|verify|check|build|package|install|compile|assemble", names):
        return []
    tests = not skips and re.search(r"test(?!-?c)|verify|check|build|package|install", names)
    filters += [ONLY + goal for goal in goals if goal.startswith(":")]
    if skips:
        filters = [found for found in filters if found != f"{ONLY}-x test"]
    tool = f"{program} {'test' if tests else 'compile'}"
    return [replace(start, tool=tool, filters=tuple(sorted(filters)))]


def _task_checks(runner: str, start: Check, words: list[str], place: Locate) -> list[Check]:
    scope: list[str] = []
    if runner == "npm":
        # npm reads its own options anywhere before `--`.
        own = words[: words.index("--")] if "--" in words else words
        for at, word in enumerate(own):
            if word.partition("=")[0] in _RUNNER_FOLDERS | _RUNNER_SCOPES:
                end = at + (1 if "=" in word else 2)
                words = [*words[at:end], *words[:at], *words[end:]]
                break
    while words and (
        words[0].startswith("-") or words[0] in ("run", "run-script", "r", "workspace")
    ):
        word, *words = words
        option, equals, value = word.partition("=")
        if option in _RUNNER_FOLDERS | _RUNNER_SCOPES and not equals and words:
            value, *words = words
        if option in _RUNNER_FOLDERS:
            place = within(value, place)
        elif option in _RUNNER_SCOPES or option in ("-r", "--recursive", "--workspaces"):
            scope.append(value or "recursive")
    cwd = place(".")
    if cwd is None:
        return []
    family = "npm" if runner in _PACKAGE_MANAGERS else runner.removeprefix("g")
    if family == "make":
        names = [word for word in words if word[:1] != "-" and "=" not in word]
        names, words = [name for name in names if not name.isdigit()] or ["all"], [
            word for word in words if "=" in word and word[:1] != "-"
        ]  # fmt: skip
    elif family in ("tox", "nox", "rake") and not words:
        names = ["test"]
    else:
        names, words = words[:1], words[1:]
    operands, filters = _arguments(table.SCRIPT_TESTS, words)
    filters = [found for found in filters if not found.startswith(WITH)]
    filters += [ONLY + word for word in operands]
    checks = []
    for name in names:
        # `npm ci` installs. A task that also fixes what it can still reports all the rest.
        if task_kind(name) and not (family == "npm" and name == "ci") and "watch" not in name:
            task = " ".join((family, *scope, re.sub(r"[:_-]fix$", "", name)))
            checks.append(Check(RUNNER, cwd, (), (TASK + task, *sorted(filters)), start.command))
    return checks


def _interpreted_program(start: Check, argv: list[str], place: Locate) -> list[Check]:
    if "--test" in argv[1:3]:
        return _tool_check("node test", start, argv[1:], place)
    for at, word in enumerate(argv[1:], 1):
        if word in ("-c", "-e", "-p", "-", "--eval"):
            break
        if posixpath.basename(word) == "manage.py" and argv[at + 1 : at + 2] == ["test"]:
            return _tool_check("unittest", start, argv[at + 2 :], place)
        if re.search(r"(?:_test|\btest_\w+)\.rb$", word[-200:]):
            return _tool_check("minitest", start, argv[at:], place)
        if _SCRIPT.fullmatch(word):
            return _program(start, argv[at:], place)
        if argv[0].endswith("java") and re.fullmatch(r"(?:\w+\.)*[A-Z]\w*", word):
            return _program(start, [word.replace(".", "/"), *argv[at + 1 :]], place)
    return []


def _built_program(start: Check, argv: list[str], place: Locate) -> list[Check]:
    if posixpath.basename(argv[0]) != "go":
        return _program(start, [".", *(word for word in argv[2:] if word[:1] != "-")], place)
    words = argv[2:]
    while words and words[0].startswith("-"):
        words = words[1:]
    is_ours = words and (words[0].startswith(".") or words[0].endswith(".go"))
    return _program(start, words, place) if is_ours else []


def _program(start: Check, argv: list[str], place: Locate) -> list[Check]:
    script = place(argv[0])
    if script is None or _THROW_AWAY.search(script):
        return []
    given = " ".join(argv[1:])[:_MAX_COMMAND_CHARS]
    filters = (ONLY + given, WITH + given) if given else ()
    return [replace(start, tool=PROGRAM, targets=(script,), filters=filters)]
