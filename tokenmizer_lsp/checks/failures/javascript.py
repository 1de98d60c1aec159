"""Node's stack traces, TypeScript, the linters and the test runners."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Failure, Frame
from tokenmizer_lsp.checks.failures.python import unformatted
from tokenmizer_lsp.checks.failures.report import (
    OutputReport,
    explanation,
    failure,
    first,
    matches,
    pattern,
    pointed_at,
)

_FILE = r"(?P<path>(?:file://)?(?:/?[A-Za-z]:(?=[\\/]))?[^\s:][^:\n]{0,300})"
_POSITION = r":(?P<line>\d+):(?P<column>\d+)"
_STACK = (
    rf" *+(?:(?:at )?[^(\n]*\((?=.*\)(?: \{{)?$)|at (?:async )?|❯ (?:\S+ )?){_FILE}{_POSITION}"
    r"\)?(?: \{)?$"
)
_ERROR = r"(?:Uncaught )?(?:\w*(?:Error|Exception)(?: \[\w+\])?|error): .*"


def _stack(report: OutputReport, lines: Sequence[str], file: str = "") -> list[Frame | None]:
    """An excerpt is always of the first frame. `file` is the test's, which ends the stack."""
    frames: list[Frame] = []
    for match in matches(_STACK, (line for line in lines if line[-1:] in ")0123456789{")):
        if frame := report.frame_at(match, () if frames else lines):
            frames.append(frame)
    own = report.frame(file) if file else None
    return [*frames, None if own and frames and frames[-1].path == own.path else own]


def crashes(report: OutputReport) -> Iterator[Failure]:
    blocks = list(report.blocks(_ERROR))
    if not blocks:
        return
    # Runners add a line of their own, without a stack, after the program's.
    match, lines = next((block for block in blocks[::-1] if first(_STACK, block[1])), blocks[-1])
    above = report.text[: match.start()].rsplit("\n", 8)[-8:]
    frames = _stack(report, [*lines, *(line for line in above if "|" in line[:8])])
    for at, line in enumerate(above):
        thrown = pattern(_FILE + r":(?P<line>\d+)$").match(line)
        if thrown and (frame := report.frame_at(thrown)) and (code := pointed_at(above[at + 1 :])):
            same = frames[0] if frames[0] and frames[0].line == frame.line else frame
            frames.insert(0, replace(same, code=code.strip()))
    if any(frames):
        yield failure("node", match[0], frames)


def typescript(report: OutputReport) -> Iterator[Failure]:
    header = (
        r"(?P<path>\S.{0,300}?)[(:](?P<line>\d+)[,:](?P<column>\d+)(?:\):| -) "
        r"error (?P<message>TS\d+: .*)"
    )
    for match, lines in report.blocks(header):
        shown = first(r"(\d+) (.*)", lines[:8])
        code = shown[2] if shown and shown[1] == match["line"] else ""
        if frame := report.frame(match["path"], match["line"], match["column"], code):
            yield failure("tsc", match["message"], [frame])
    for match, lines in report.blocks(rf"{_FILE}{_POSITION}\nType error: (?P<message>.*)"):
        if frame := report.frame_at(match, lines[:12]):
            yield failure("tsc", match["message"], [frame])


def eslint(report: OutputReport) -> Iterator[Failure]:
    levels = "error|warning" if "too many warnings" in report.text else "error"
    for file, lines in report.blocks(r"(?:/|\./|[A-Za-z]:\\).*\.\w{1,6}$", r"$"):
        for match in matches(rf" *(\d+):(\d+) +(?i:{levels}):? +(.*)", lines):
            message, gap, rule = match[3].rpartition("  ")
            if frame := report.frame(file[0], match[1], match[2]):
                yield failure("eslint", f"{message.strip()} ({rule})" if gap else rule, [frame])


def biome(report: OutputReport) -> Iterator[Failure]:
    header = (
        r"(?: at )?(?P<path>[^\s:]+)(?::(?P<line>\d+):(?P<column>\d+))? (?P<rule>[\w/]+) "
        r"(?: FIXABLE  )?━"
    )
    marks = "×✖!⚠" if "Some warnings were emitted" in report.text else "×✖"
    for match, lines in report.blocks(header):
        said = first(rf"  [{marks}] (.*)", lines[:3])
        if match["rule"] == "format":
            yield from unformatted("biome", report, match["path"])
        elif said and (frame := report.frame_at(match, lines)):
            rule = match["rule"].rpartition("/")[2]
            yield failure("biome", f"{said[1].rstrip('.')} ({rule})", [frame])


def jest(report: OutputReport) -> Iterator[Failure]:
    file = ""
    header = r" ?FAIL +(?:\S+ )??(?P<file>\S+\.\w+)(?: \(.*\))?$|  ● (?P<test>.*)"
    for match, lines in report.blocks(header, r" ?PASS |Test Suites:|Summary of all"):
        file, test = match["file"] or file, match["test"]
        if test and test != "Console" and not test.startswith(("Validation", "Deprecation")):
            test = "" if test == "Test suite failed to run" else test.replace(" › ", " > ")
            yield failure("jest", explanation(lines), _stack(report, lines, file), test)


def vitest(report: OutputReport) -> Iterator[Failure]:
    header = r" FAIL +(?:\S+ +)??(?P<file>\S+\.\w+)(?: > (?P<test>.*)| \[.*)$"
    waiting = []
    for match, lines in report.blocks(header, "⎯"):
        # Tests that failed alike are listed together above one explanation.
        waiting.append(match)
        if message := explanation(lines):
            for named in waiting:
                frames = _stack(report, lines, named["file"])
                yield failure("vitest", message, frames, named["test"] or "")
            waiting = []


def mocha(report: OutputReport) -> Iterator[Failure]:
    listing = pattern(r"^ *\d+ failing$").search(report.text)
    if listing is None:
        return
    rest = OutputReport(report.text[listing.end() :], report.place, report.check)
    for match, lines in rest.blocks(r" {0,2}\d+\) (?P<title>.*)"):
        lines = [match["title"], *lines]
        end = next((at + 1 for at, line in enumerate(lines[:8]) if line.endswith(":")), 1)
        test = " > ".join(line.strip() for line in lines[:end]).removesuffix(":")
        yield failure("mocha", explanation(lines[end:]), _stack(report, lines), test)


def bun(report: OutputReport) -> Iterator[Failure]:
    """The details come above the verdict, mixed with whatever the tests logged."""
    verdict = r"\((?P<verdict>pass|fail)\) (?P<test>.*?)(?: \[[\d.]+m?s\])?$"
    details, *recap = pattern(r"^\d+ tests? failed:$").split(report.text, 1)
    file, start, seen = "", 0, set()
    for match in pattern(rf"^(?:(?P<file>\S+[._](?:test|spec)\.\w+):$|{verdict})").finditer(
        details
    ):
        above, start = details[start : match.start()].split("\n")[-200:], match.end()
        file = match["file"] or file
        if match["verdict"] == "fail":
            errors = [at for at, line in enumerate(above) if pattern(_ERROR).match(line)]
            at = errors[-1] if errors else len(above)
            excerpt = [line for line in above[max(at - 8, 0) : at] if "|" in line[:8]]
            message = explanation(above[at:]).removeprefix("error: ")
            seen.add(match["test"])
            frames = _stack(report, above[at:] + excerpt, file)
            yield failure("bun test", message, frames, match["test"])
    for match in matches(verdict, "".join(recap).split("\n")):
        if match["test"] not in seen:
            yield failure("bun test", "", [], match["test"])


def node_test(report: OutputReport) -> Iterator[Failure]:
    for match, lines in report.blocks(r" *not ok \d+ - (?P<test>.*)", r" *\.\.\.$"):
        said = first(r" *error: (.*)", lines)
        if said and not first(r" *failureType: 'subtestsFailed'", lines):
            below = lines[lines.index(said.string) + 1 :]
            message = explanation(below[:3]) if said[1].startswith("|") else said[1].strip("'\"")
            yield failure("node test", message, _stack(report, lines), match["test"])
    for match, lines in report.blocks(r"test at (?P<file>.*?):\d+:\d+\n✖ (?P<test>.*) \(.*\)$"):
        frames = _stack(report, lines, match["file"])
        yield failure("node test", explanation(lines), frames, match["test"])
