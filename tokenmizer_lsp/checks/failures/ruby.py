"""Ruby's exceptions, Minitest, RSpec and RuboCop."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tokenmizer_lsp.base.events import Failure, Frame
from tokenmizer_lsp.checks.failures.report import (
    OutputReport,
    explanation,
    failure,
    first,
    matches,
    pointed_at,
)

_PLACE = r"(?P<path>(?:[A-Za-z]:)?[^\s:][^:\n]{0,300}\.(?:rb|rake|erb)):(?P<line>\d+)"


def _stack(report: OutputReport, lines: Sequence[str]) -> list[Frame | None]:
    return [report.frame_at(match) for match in matches(rf"\s+(?:from |# )?{_PLACE}:in ", lines)]


def crashes(report: OutputReport) -> Iterator[Failure]:
    header = (
        rf"(?:\S+: )?{_PLACE}:(?:in [`'][^']*': (?P<message>.*) \((?P<kind>[A-Z][\w:]*)\)$"
        r"| (?P<syntax>syntax error.*))"
    )
    for match, lines in report.blocks(header):
        if any(frames := [report.frame_at(match), *_stack(report, lines)]):
            yield failure("ruby", match["syntax"] or f"{match['kind']}: {match['message']}", frames)


def minitest(report: OutputReport) -> Iterator[Failure]:
    header = r"(?: *\d+\) )?(?:Failure|Error):\n(?P<test>\S+#.*?)(?: \[(?P<place>.*)\])?:$"
    for match, lines in report.blocks(header, r"\d+ runs, "):
        place = first(_PLACE, [match["place"] or ""])
        frames = [report.frame_at(place)] if place else _stack(report, lines)
        yield failure("minitest", explanation(lines), frames, match["test"])


def rspec(report: OutputReport) -> Iterator[Failure]:
    header = r" +\d+\) (?P<test>.*)\n(?:.*\n)?? +Failure/Error:(?P<code>.*)"
    for match, lines in report.blocks(header, r"Finished in "):
        said = lines[lines.index("") :] if "" in lines[:8] else lines
        message = explanation([line for line in said if not line.lstrip().startswith("# ")])
        frames = [frame for frame in _stack(report, lines) if frame]
        if frames:
            frames[0] = Frame(frames[0].path, frames[0].line, code=match["code"].strip())
        yield failure("rspec", message, frames, match["test"])
    for match in matches(rf"rspec {_PLACE} # (?P<test>.*)", report.lines):
        if f") {match['test']}\n" not in report.text:
            yield failure("rspec", "", [report.frame_at(match)], match["test"])


def rubocop(report: OutputReport) -> Iterator[Failure]:
    header = rf"{_PLACE}:(?P<column>\d+): [CWEF]: (?:\[Correctable\] )?(?P<message>.*)"
    for match, lines in report.blocks(header):
        if frame := report.frame(match["path"], match["line"], match["column"], pointed_at(lines)):
            yield failure("rubocop", match["message"], [frame])
