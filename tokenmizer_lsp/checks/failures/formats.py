"""Each output format: who prints it, how it is parsed, and the closing lines of a pass."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from tokenmizer_lsp.base.events import Failure
from tokenmizer_lsp.checks.failures import compiled, go, javascript, python, ruby
from tokenmizer_lsp.checks.failures.report import OutputReport, pattern


class Format(NamedTuple):
    parse: Callable[[OutputReport], Iterable[Failure]]
    cues: tuple[str, ...]
    """Output without any of these is not worth parsing."""
    tools: tuple[str, ...]
    """Besides task runners and the project's own programs, which may print anything."""


_MAX_PARSED = 100
_CARGO = ("cargo build", "cargo clippy", "cargo test")
_GO = ("go build", "go vet", "go test", "golangci-lint")
_JVM = ("mvn compile", "mvn test", "gradle compile", "gradle test")

FORMATS = (
    Format(python.pytest, ("___ ", "FAILED ", "ERROR ", "loading conftest"), ("pytest",)),
    Format(python.unittest, ("FAIL: ", "ERROR: "), ("unittest",)),
    Format(python.type_errors, (".py:", ".pyi:"), ("mypy", "pyright")),
    Format(
        python.lints,
        (".py", "[warn] "),
        ("ruff", "flake8", "pylint", "ruff format", "black", "prettier"),
    ),
    Format(javascript.typescript, ("error TS", "Type error: "), ("tsc",)),
    Format(javascript.eslint, ("  error ", "  warning ", " Error: "), ("eslint",)),
    Format(javascript.biome, ("━",), ("biome",)),
    Format(javascript.jest, ("  ● ",), ("jest",)),
    Format(javascript.vitest, (" FAIL ",), ("vitest",)),
    Format(javascript.mocha, (" failing",), ("mocha",)),
    Format(javascript.bun, ("(fail) ",), ("bun test",)),
    Format(javascript.node_test, ("not ok ", "test at "), ("node test",)),
    Format(go.diagnostics, (".go:",), _GO),
    Format(go.tests, ("FAIL",), ("go test",)),
    Format(compiled.rustc, (".rs:", ".toml:"), _CARGO),
    Format(compiled.rust_panics, ("panicked at", "FAILED"), ("cargo test",)),
    Format(
        compiled.c_compilers,
        ("error: ", "undefined reference"),
        ("cc", "cmake", "ninja", "swift build", "swift test", "xcodebuild"),
    ),
    Format(compiled.javac, (".java:",), ("javac", *_JVM)),
    Format(compiled.java_tests, ("[ERROR]", "<<< ", " FAILED"), _JVM),
    Format(ruby.minitest, ("Failure:", "Error:"), ("minitest",)),
    Format(ruby.rspec, ("Failure/Error:", "rspec ./"), ("rspec",)),
    Format(ruby.rubocop, (".rb:",), ("rubocop",)),
)

CRASHES = (
    Format(python.crashes, ('  File "',), ("pytest", "unittest")),
    Format(javascript.crashes, ("Error", "error: "), ("mocha",)),
    Format(go.panics, ("goroutine ",), ()),
    Format(compiled.java_crashes, ("Exception in thread",), ()),
    Format(ruby.crashes, (".rb:", ".rake:"), ("minitest", "rspec")),
)
"""Tests often log stack traces, so these count only where nothing else explains a failure."""

_PASSED = {
    "pytest": r"^=* ?\d+ passed(?:, \d+ (?!error|fail)\w+(?: passed)?)* in \d",
    "unittest": r"^Ran [1-9]\d* tests? in .*\n\nOK",
    "mypy": r"^Success: no issues found",
    "pyright": r"^0 errors, \d+ warnings?",
    "ruff": r"^All checks passed!|^Found \d+ errors? \(\d+ fixed, 0 remaining",
    "ruff format": r"^\d+ files? (?:already formatted|left unchanged|reformatted)",
    "black": r"^All done! ✨",
    "prettier": r"^All matched files use Prettier",
    "eslint": r"^✖ \d+ problems? \(0 errors",
    "biome": r"^Checked \d+ files? in .*$(?!\nFound \d+ error)",
    "jest": r"^Test(?:s| Suites): +(?:\d+ (?:skipped|todo), )*\d+ passed",
    "vitest": r"^ +(?:Test Files|Tests) +\d+ passed",
    "mocha": r"^ *[1-9]\d* passing\b",
    "bun test": r"^ 0 fail$|^ \d+ expect\(\) calls\nRan \d+ tests",
    "node test": r"^[#ℹ] fail 0$",
    "playwright": r"^ +\d+ passed \(",
    "go test": r"^ok  ?\t\S+\t(?!.*no tests to run)|^\?   \t",
    "golangci-lint": r"^0 issues\.$",
    "cargo build": r"^ +Finished .* target\(s\) in",
    "cargo test": r"^test result: ok\.",
    "mvn compile": r"^\[INFO\] BUILD SUCCESS",
    "gradle compile": r"^BUILD SUCCESSFUL",
    "xcodebuild": r"^\*\* (?:BUILD|TEST) SUCCEEDED",
    "rspec": r"^[1-9]\d* examples?, 0 failures(?!.*error)",
    "minitest": r"^[1-9]\d* runs, \d+ assertions, 0 failures, 0 errors",
    "rubocop": r"inspected, no offenses detected",
}
_COUNT_ONCE = ("pytest", "unittest", "jest", "vitest", "mocha", "bun test", "rspec", "minitest")
_SAME_CLOSE = {
    "cargo clippy": "cargo build",
    "mvn test": "mvn compile",
    "gradle test": "gradle compile",
}
_COUNTED_FAILURES = (
    r"^(?:--- FAIL|FAIL\t|test result: FAILED|error: test failed|[#ℹ] fail [1-9]|FAILED \()"
    r"|^(?:[ =]*|Test(?:s| Suites): +| +(?:Tests|Test Files) +)[1-9]\d* fail(?:ed|ing|$)"
    r"|^=* ?(?:\d+ \w+, )*\d+ errors? in \d|^ +Errors +\d+ error"
    r"|^\d+ (?:examples?|runs), (?:\d+ assertions, )?+(?:[1-9]|0 failures, [1-9]\d* error)"
)
_FAILED = {
    "test": rf"^(?:FAIL(?:ED)?\b|panic: )|{_COUNTED_FAILURES}",
    "lint": (
        r"^Found [1-9]\d* errors?\b(?!.*, 0 remaining)|^✖ \d+ problems? \([1-9]|^[1-9]\d* issues:"
        r"|× Some (?:errors|warnings) were emitted"
    ),
    "build": r"^Found [1-9]\d* errors? in |^error: could not compile|BUILD FAIL(?:URE|ED)",
}


def _is_in(closing: str, text: str) -> bool:
    # A search skips ahead to a line break, but tries `^` at every character.
    return bool(pattern(closing.replace("^", "\n")).search("\n" + text))


def says_passed(tool: str, text: str) -> bool:
    source = _PASSED.get(_SAME_CLOSE.get(tool, tool))
    return bool(source and _is_in(source, text))


def tools_that_passed(text: str) -> list[str]:
    return [tool for tool in _PASSED if says_passed(tool, text)]


def from_green_summary(text: str) -> str:
    """The text from a test runner's closing count of no failures on, or else all of it.

    What a green run printed before that is its tests' logs, however alarming they look.
    """
    closings = (
        pattern(_PASSED[tool]).search(text) for tool in _COUNT_ONCE if says_passed(tool, text)
    )
    start = min((found.start() for found in closings if found), default=0)
    return text if not start or _is_in(_COUNTED_FAILURES, text) else text[start:]


def says_failed(kind: str, text: str) -> bool:
    """Whether a tool of this kind printed the closing line of a failure. Any needs a build."""
    kinds = (kind, "build") if kind in _FAILED else _FAILED
    return any(_is_in(_FAILED[each], text) for each in set(kinds))


def parsed(formats: Iterable[Format], report: OutputReport, tool: str = "") -> list[Failure]:
    """The failures in the formats that a tool prints, or in all of them."""
    return [
        found
        for each in formats
        if (not tool or tool in each.tools) and any(cue in report.text for cue in each.cues)
        for found in islice(each.parse(report), _MAX_PARSED)
    ]
