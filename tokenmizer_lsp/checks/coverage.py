"""Whether a pass of one check shows that another would pass."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase

from tokenmizer_lsp.base.events import Failure
from tokenmizer_lsp.base.facts import Check
from tokenmizer_lsp.checks import table
from tokenmizer_lsp.checks.table import NAME, ONLY, PART, PROGRAM, RUNNER, TASK, TEST, WITH

_PARTS = re.compile(r"/|::|:(?=\d+$)|\[")
_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|__tests__|spec|e2e|fixtures?|testdata)/|(?:^|/)(?:test_|conftest)"
    r"|[._-](?:test|spec)s?\.\w+$|Tests?\.\w+$"
)
_PROSE_PATH = re.compile(r"(?!.*(?:requirements|constraints|CMakeLists)).*\.(?:mdx?|rst|txt|adoc)")


def is_test_file(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def is_prose_file(path: str) -> bool:
    return bool(_PROSE_PATH.fullmatch(path))


def values(check: Check, kind: str) -> set[str]:
    return {found[len(kind) :] for found in check.filters if found.startswith(kind)}


def covers(wider: Check, narrower: Check) -> bool:
    """True for the same check or a wider one. Never for a narrower one, nor in case of doubt."""
    if wider.tool == RUNNER:
        return (
            wider.cwd == narrower.cwd
            and values(wider, TASK) == values(narrower, TASK)
            and _selects(wider, narrower)
            and all(
                only in values(narrower, ONLY) or _is_named(only, narrower)
                for only in values(wider, ONLY)
            )
        )
    tool = table.TOOLS.get(wider.tool)
    if wider.tool != narrower.tool and not (tool and narrower.tool in tool.proves):
        return False
    if wider.tool == PROGRAM:
        return (wider.targets, wider.filters) == (narrower.targets, narrower.filters)
    if wider.tool in table.OWN_PROJECT and wider.cwd != narrower.cwd:
        return False
    only, added = values(wider, ONLY), values(wider, WITH)
    if tool and wider.tool != narrower.tool and narrower.tool != "unittest":
        # All of the code is compiled, whichever of its tests then run.
        only = {option for option in only if not option.startswith(("-short", "-skip", "--no-run"))}
    elif not _selects(wider, narrower):
        return False
    if wider.tool == "cargo test":
        added |= {"--tests ", "--all-targets "}
    return (
        only <= values(narrower, ONLY)
        and added >= values(narrower, WITH)
        and all(_turns_on(wider, part) for part in values(narrower, PART))
        and all(
            any(_holds(outer, inner) for outer in wider.targets or (wider.cwd,))
            for inner in narrower.targets or (narrower.cwd,)
        )
    )


def narrowed(check: Check, failure: Failure) -> Check:
    """The least that must be run to see this one failure of a check again."""
    tool = failure.tool if failure.tool in table.TOOLS else check.tool
    if tool not in table.TOOLS:
        return check
    filters = [] if check.tool == PROGRAM else list(check.filters)
    targets = () if check.tool == PROGRAM else check.targets
    if failure.test:
        filters.append(TEST + failure.test)
    # The frames of a test end in the test's own file; a compiler's begin at the fault.
    is_test = table.TOOLS[tool].kind == "test"
    if failure.frames and tool != "cc":
        path = failure.frames[-1 if is_test else 0].path
        targets = (path,)
        if tool in ("pytest", "unittest") and failure.test:
            targets = (f"{path}::{failure.test.replace('.', '::')}",)
        elif tool == "go build" and path.endswith("_test.go"):
            tool = "go test build"
    if tool != "cargo clippy":
        filters = [found for found in filters if not found.startswith(f"{WITH}-D ")]
    if tool == "cargo build" and check.tool == "cargo test":
        filters.append(f"{WITH}--tests ")
    return Check(tool, check.cwd, targets, tuple(filters), check.command)


def _turns_on(check: Check, task: str) -> bool:
    """Whether a check names the part of the suite that a task is for, like `-tags=integration`."""
    part = re.split(r"[:_-]", task)[-1]
    return any(part in word for word in (*check.targets, *values(check, WITH)))


def _is_named(word: str, check: Check) -> bool:
    """Whether a task's operand is the file, or a folder of the file, that a check is about."""
    path = posixpath.normpath(posixpath.join(check.cwd, word))
    return bool(check.targets) and all(_holds(path, target) for target in check.targets)


def _holds(outer: str, inner: str) -> bool:
    if outer in ("", inner):
        return True
    if outer.startswith("*") and outer.endswith("*"):
        return outer.strip("*") in inner
    if "*" in outer:
        if "**" in outer:
            return fnmatchcase(inner, outer.replace("**/", "*"))
        return outer.count("/") == inner.count("/") and fnmatchcase(inner.partition("::")[0], outer)
    start, whole = (
        [part.removesuffix(".py") for part in _PARTS.split(path)] for path in (outer, inner)
    )
    return whole[: len(start)] == start


def _selects(wider: Check, narrower: Check) -> bool:
    patterns = values(wider, NAME)
    if not patterns or (values(narrower, NAME) and values(narrower, NAME) <= patterns):
        return True
    return any(_matches(pattern, test) for pattern in patterns for test in values(narrower, TEST))


def _matches(pattern: str, test: str) -> bool:
    """The common part of the runners' selectors. A transcript's regex is never compiled."""
    if re.search(r"\bnot\b|[!/]", pattern):
        return False
    if grouped := re.fullmatch(r"([^()|]*)\(([^()]*)\)([^()|]*)", pattern):
        options = [grouped[1] + middle + grouped[3] for middle in grouped[2].split("|")]
    else:
        options = re.split(r"\||,| or ", pattern)
    # Runners join a suite and its test with a space when they match, whatever they print.
    name = test.replace(" > ", " ")
    for option in filter(None, options):
        glob = option.replace(".*", "*").replace("#", ".").replace("[", "[[]")
        glob = glob[1:] if glob.startswith("^") else "*" + glob
        if fnmatchcase(name, glob[:-1] if glob.endswith("$") else glob + "*"):
            return True
    return False


def disproves(passed: Check, check: Check, failure: Failure | None) -> bool:
    """Whether a pass shows that one failure of a check is gone."""
    return covers(passed, check) or bool(failure and covers(passed, narrowed(check, failure)))


def concerns(path: str, failure: Failure) -> bool:
    """Whether a file is in a failure's frames, or is the code that one of them tests."""
    folder, stem = _subject(path)
    return any(
        frame.path == path
        or (failure.test and _subject(frame.path)[1] == stem)
        or (
            path.endswith(".go")
            and frame.path.endswith(".go")
            and _subject(frame.path)[0] == folder
        )
        for frame in failure.frames
    )


def _subject(path: str) -> tuple[str, str]:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0].removeprefix("test_")
    return folder, stem.removesuffix("_test").removesuffix("_spec").removesuffix("Test")
