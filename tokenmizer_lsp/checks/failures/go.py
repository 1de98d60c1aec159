"""Go's compiler, vet, tests and panics, and golangci-lint."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

from tokenmizer_lsp.base.events import Failure, Frame
from tokenmizer_lsp.checks import within
from tokenmizer_lsp.checks.failures.report import (
    OutputReport,
    failure,
    first,
    matches,
    pattern,
    pointed_at,
)

_FILE = r"(?P<path>(?:[A-Za-z]:)?[^\s:][^:\n]{0,300}\.go):(?P<line>\d+)"
_COMPILER = (
    r"^(?:cannot|not enough|too many|syntax error|invalid|assignment mismatch|unknown field"
    r"|expected|missing|no required module|no new variables)|undefined|redeclared|and not used"
)
_VET_IN_TESTS = r" format %| call (?:needs|has) |arg list ends with|non-constant format"
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org")


def diagnostics(report: OutputReport) -> Iterator[Failure]:
    for match, lines in report.blocks(
        rf"(?P<vet>vet: )?{_FILE}:(?:(?P<column>\d+):)? (?P<message>[^:].*)"
    ):
        message = match["message"].removesuffix(" (typecheck)")
        linted = report.check.tool in ("golangci-lint", "task") and (
            pattern(r" \([a-z][a-z0-9_]+\)$").search(message)
        )
        if not linted and not match["column"]:
            continue
        # Vet's findings look like the compiler's, but a build that passes does not disprove them.
        if report.check.tool == "go vet":
            vetted = not match["vet"] and not pattern(_COMPILER).search(message)
        else:
            vetted = bool(pattern(_VET_IN_TESTS).search(message))
        tool = "golangci-lint" if linted else "go vet" if vetted else "go build"
        frame = report.frame(match["path"], match["line"], match["column"], pointed_at(lines))
        if frame and not message.startswith("too many errors"):
            yield failure(tool, message, [frame])


def _stack(report: OutputReport, lines: Sequence[str]) -> list[Frame | None]:
    """The first goroutine's, which is the one that failed."""
    start = next((at for at, line in enumerate(lines) if line.startswith("goroutine ")), len(lines))
    end = next((at for at in range(start, len(lines)) if not lines[at]), len(lines))
    return [report.frame_at(match) for match in matches(rf"\t{_FILE}", lines[start:end])]


def panics(report: OutputReport) -> Iterator[Failure]:
    for match, lines in report.blocks(r"(?:panic|fatal error): .*"):
        if any(frames := _stack(report, lines)):
            yield failure("go run", match[0].partition(" [recovered")[0], frames)


def package_folder(report: OutputReport, package: str) -> str | None:
    """Where a package lies below the folder of the run. Tests name their files without it."""
    parts = package.split("/")[:20]
    folders = [
        posixpath.dirname(target) if ".go" in target else target for target in report.check.targets
    ]
    here = report.place(".")
    for at in range(1, len(parts)):
        if any(
            report.place("/".join(parts[at:end])) in folders
            for end in range(at + 1, len(parts) + 1)
        ):
            return "/".join(parts[at:])
    if here in folders and len(folders) == 1 and report.check.targets[0].endswith(".go"):
        return "."
    # A module is nearly always named after its folder, and otherwise follows a convention.
    named = [at + 1 for at, part in enumerate(parts) if report.place(f"../{part}") == here]
    usual = [at for at, part in enumerate(parts) if at and part in ("cmd", "internal", "pkg")]
    start = 3 if parts[0] in _FORGES else min(named[:1] + usual[:1], default=1 + ("." in parts[0]))
    if parts[start:] and pattern(r"v\d+$").match(parts[start]):
        start += 1
    return "/".join(parts[start:]) or "." if package else None


def tests(report: OutputReport) -> Iterator[Failure]:
    start = 0
    for ending in pattern(r"^(?:FAIL|ok  ?)\t(?P<package>\S+).*|\Z").finditer(report.text):
        text, start = report.text[start : ending.start()], ending.end()
        if "--- FAIL" in text or "panic: " in text:
            folder = package_folder(report, ending["package"] or "")
            package = OutputReport(text, within(folder or "", report.place), report.check)
            yield from _package_failures(package, folder is not None)


def _complaint(lines: Sequence[str]) -> re.Match[str] | None:
    """Go prints a test's logs and its complaints alike, so the words must tell them apart."""
    logged = list(matches(rf" +{_FILE}:(?: (?P<message>.*))?", lines))
    complains = pattern(r"(?i)\b(?:want|got|expect|unexpected|should|fail|mismatch|missing)")
    likely = (match for match in logged if complains.search(match["message"] or "failed"))
    return next(likely, logged[-1] if logged else None)


def _package_failures(report: OutputReport, is_located: bool) -> Iterator[Failure]:
    """One failure for each top-level test. With `-v` a test's log comes above its verdict."""
    logs: dict[str, list[str]] = {}
    failed: dict[str, list[str]] = {}
    header = r" *(?:--- (?P<verdict>\w+):|=== (?:RUN|CONT|NAME)) +(?P<name>\S+)"
    current: list[str] = []
    for line in report.lines:
        if match := pattern(header).match(line):
            current = logs.setdefault(match["name"], [])
            if match["verdict"] == "FAIL":
                failed.setdefault(match["name"].partition("/")[0], []).append(match["name"])
        elif len(current) < 200:
            current.append(line)
    for test, names in failed.items():
        lines = [
            line for name in sorted(names, key=lambda name: name == test) for line in logs[name]
        ]
        logged = _complaint(lines)
        if panic := first(r"panic: .*", lines):
            message = panic[0].partition(" [recovered")[0]
            yield failure("go test", message, _stack(report, lines), test)
        elif logged:
            testify = first(r"\s+Error: +\t(.*)", lines)
            below = "".join(lines[lines.index(logged.string) + 1 :][:1])
            message = logged["message"] or (testify[1] if testify else below)
            frame = report.frame_at(logged)
            if frame and not is_located:
                frame = Frame(posixpath.basename(frame.path), frame.line)
            yield failure("go test", message, [frame], test)
        else:
            yield failure("go test", "", [], test)
    if not failed:
        for crash in panics(report):
            yield failure("go test", crash.message, crash.frames)
