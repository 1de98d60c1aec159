"""Tracebacks, pytest, unittest, and Python's linters and type checkers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from tokenmizer_lsp.base.events import Failure, Frame
from tokenmizer_lsp.checks.failures.report import (
    PATH,
    OutputReport,
    failure,
    first,
    matches,
    numbered_line,
    pattern,
)

_FRAME = r'[ |]*File "(?P<path>[^"]+)", line (?P<line>\d+)'


def _ungrouped(lines: Sequence[str]) -> list[str]:
    """An exception group, which is drawn in a box, as a chain that ends with its members."""
    box = pattern(r"^ {2,}(?:\| ?|\+[-+ ].*)")
    if not first(r" +\+-\+-+ 1 -", lines):
        return list(lines)
    return [box.sub("", line) for line in lines]


def _traceback(report: OutputReport, lines: Sequence[str]) -> tuple[str, list[Frame | None]]:
    """The last exception of a chain, and the frames of them all, its own first."""
    message, frames, inside = "", list[Frame | None](), False
    for at, line in enumerate(lines):
        if match := pattern(_FRAME).match(line):
            below = lines[at + 1] if at + 1 < len(lines) else ""
            code = below if below.startswith("    ") and "File " not in below[:12] else ""
            frames.append(report.frame(match["path"], match["line"], code=code))
            inside = True
        elif inside and line[:1].strip():
            message, inside = line, False
    return message, frames[::-1]


def crashes(report: OutputReport) -> Iterator[Failure]:
    """Only the last traceback ended the program."""
    lines = _ungrouped(report.lines)
    places = [at for at, line in enumerate(lines) if line.startswith('  File "')]
    if places:
        start = places[-1]
        while start and lines[start - 1].startswith("  "):
            start -= 1
        message, frames = _traceback(report, lines[max(start, places[-1] - 400) : places[-1] + 12])
        if message and any(frames) and not message.startswith("KeyboardInterrupt"):
            yield failure("python", message, frames)


def _pytest_section(report: OutputReport, lines: Sequence[str]) -> tuple[str, list[Frame | None]]:
    message, frames, marked = "", list[Frame | None](), ""
    for at, line in enumerate(lines):
        if line.startswith("> "):
            marked = line[1:]
        elif line.startswith("E "):
            if match := pattern(_FRAME).match(line[1:]):
                frames.append(report.frame_at(match))
            elif lines[at - 1][:2] not in ("E ", "E") or (
                pattern(r"E {3}(?:Syntax|Indentation|Tab)Error").match(line)
            ):
                message = line[1:]
        elif match := pattern(PATH + r":(?P<line>\d+):(?: (?P<short>in )|$| \w+$)").match(line):
            code = "".join(lines[at + 1 : at + 2]) if match["short"] else marked
            frames.append(report.frame(match["path"], match["line"], code=code))
    return (message, frames[::-1]) if message else _traceback(report, _ungrouped(lines))


def pytest(report: OutputReport) -> Iterator[Failure]:
    sections: dict[str, tuple[str, list[Frame | None]]] = {}
    header = r"_+ (?:ERROR (?:at \w+ of|collecting) )?(?P<name>[^_ ].*) _+$"
    for match, lines in report.blocks(header, r"=+ \w|-+ Captured "):
        message, frames = _pytest_section(report, lines)
        if message:
            sections.setdefault(match["name"].partition("[")[0], (message, frames))
    summary = r"(?:FAILED|ERROR) (?P<path>\S+?\.py)(?:::(?P<test>[^\s\[]+))?(?:.*? - (?P<why>.*))?"
    listed = set()
    for match in matches(summary, report.lines):
        test = match["test"] or ""
        name = test.replace("::", ".") or match["path"]
        message, frames = sections.get(name, (match["why"] or "", []))
        file = report.frame(match["path"])
        own = [frame for frame in frames if frame]
        if file and not (own and own[-1].path == file.path):
            # Tests of one name in two files share a heading, so the section may be the other's.
            message, own = (match["why"] or message, []) if name in listed else (message, own)
            own.append(file)
        listed.add(name)
        if file:
            yield failure("pytest", message or ("" if test else "cannot be collected"), own, test)
    for name, (message, frames) in sections.items():
        if name not in listed and any(frames):
            test = "" if name.endswith(".py") else name.replace(".", "::")
            yield failure("pytest", message, frames, test)
    for _, lines in report.blocks("ImportError while loading conftest"):
        yield failure("pytest", *_pytest_section(report, lines))


def unittest(report: OutputReport) -> Iterator[Failure]:
    header = r"(?:FAIL|ERROR): (?P<name>[\w.]+) \((?P<owner>[\w.]+)\)"
    for match, lines in report.blocks(header, r"Ran \d+ test"):
        message, frames = _traceback(report, lines)
        owner = match["owner"].removesuffix("." + match["name"]).rpartition(".")[2]
        test = "" if owner == "_FailedTest" else f"{owner}.{match['name']}"
        if any(frames):
            yield failure("unittest", message, frames, test)


def type_errors(report: OutputReport) -> Iterator[Failure]:
    header = (
        r" *(?P<path>(?:[A-Za-z]:)?[^\s:][^:\n]{0,300}\.pyi?):(?P<line>\d+)(?::(?P<column>\d+))?"
        r"(?::\d+:\d+)?(?P<mark>:| -) error: (?P<message>.*)"
    )
    for match, lines in report.blocks(header):
        if frame := report.frame_at(match):
            message = " ".join([match["message"], *_wrapped(lines)])
            yield failure("mypy" if match["mark"] == ":" else "pyright", message, [frame])


def _wrapped(lines: Sequence[str]) -> Sequence[str]:
    """The rest of a message that `mypy --pretty` wrapped: what stands above its excerpt."""
    rest = list(takewhile(lambda line: line[:1].strip() and ": note: " not in line, lines[:5]))
    return rest if first(r" {4,}\^", lines[len(rest) + 1 : len(rest) + 2]) else []


def lints(report: OutputReport) -> Iterator[Failure]:
    tool = report.check.tool if report.check.tool in ("flake8", "pylint") else "ruff"
    rule = r"(?P<message>(?:[A-Z]{1,5}\d{1,4}:?|invalid-syntax:|SyntaxError:|unformatted:) .*)"
    place = r"(?P<path>(?:[A-Za-z]:)?[^\s:][^:\n]{0,300}\.pyi?):(?P<line>\d+):(?P<column>\d+)"
    for header in (f"{place}: {rule}", f"{rule}\n *--> {place}"):
        for match, lines in report.blocks(header):
            message = match["message"].replace(" [*] ", " ")
            if message.startswith("unformatted:"):
                yield from unformatted("ruff format", report, match["path"])
            elif frame := report.frame(
                match["path"], match["line"], match["column"], numbered_line(lines, match["line"])
            ):
                yield failure(tool, message, [frame])
    for match in matches(r"(?:(W)ould reformat:|would reformat) (.*)", report.lines):
        yield from unformatted("ruff format" if match[1] else "black", report, match[2])
    if first(r"\[warn\] Code style issues", report.lines):
        for match in matches(r"\[warn\] (\S+)$", report.lines):
            yield from unformatted("prettier", report, match[1])


def unformatted(tool: str, report: OutputReport, path: str) -> Iterator[Failure]:
    if frame := report.frame(path):
        yield failure(tool, f"{frame.path} is not formatted", [frame])
