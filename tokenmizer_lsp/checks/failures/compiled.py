"""Rust, C and C++, and Java."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from tokenmizer_lsp.base.events import Failure, Frame
from tokenmizer_lsp.checks.failures.report import (
    PATH,
    OutputReport,
    explanation,
    failure,
    first,
    matches,
    numbered_line,
    pattern,
    pointed_at,
)

_POSITION = r":(?P<line>\d+)(?::(?P<column>\d+))?"
_JAVA_LIBRARIES = (
    "java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "kotlin.", "scala.", "junit.",
    "org.junit.", "org.opentest4j.", "org.assertj.", "org.hamcrest.", "org.mockito.", "org.testng.",
    "org.apache.", "org.springframework.", "org.gradle.", "org.hibernate.", "com.google.",
    "com.fasterxml.", "io.netty.",
)  # fmt: skip


def rustc(report: OutputReport) -> Iterator[Failure]:
    for match, lines in report.blocks(r"error(?:\[E\d+\])?: (?P<message>.*)", r"warning\b"):
        places = list(matches(rf" *(?:-->|:::) {PATH}{_POSITION}", lines))
        frames = [report.frame_at(place, lines) for place in places]
        if any(frames) and places[0]["path"].endswith((".rs", ".toml")):
            message = match["message"]
            if detail := first(r"[ |_-]*\^+ (expected .*)", lines):
                message += f": {detail[1]}"
            is_lint = any("clippy::" in line or "rust-clippy" in line for line in lines)
            yield failure("cargo clippy" if is_lint else "cargo build", message, frames)
    for match, _ in report.blocks(rf"{PATH}{_POSITION}: error(?:\[E\d+\])?: (?P<message>.*)"):
        if match["path"].endswith(".rs") and (frame := report.frame_at(match)):
            yield failure("cargo build", match["message"], [frame])


def rust_panics(report: OutputReport) -> Iterator[Failure]:
    failed = [match[1] for match in matches(r"test (\S+) \.\.\. FAILED", report.lines)]
    failed += [match[1] for match in matches(r"---- (\S+) stdout ----", report.lines)]
    is_test = "test result:" in report.text or report.check.tool == "cargo test"
    header = rf" *thread '(?P<thread>[^']*)' (?:\(\d+\) )?panicked at {PATH}{_POSITION}:$"
    for match, lines in report.blocks(header, r"---- |failures:"):
        stack = [report.frame_at(at) for at in matches(rf" +at {PATH}{_POSITION}", lines)]
        frames = [report.frame_at(match), *stack]
        if is_test and (match["thread"] in failed or (not failed and "FAIL" in report.text)):
            yield failure("cargo test", explanation(lines), frames, match["thread"])
        elif not is_test and any(frames):
            yield failure("cargo run", explanation(lines), frames)
    for test in dict.fromkeys(failed):
        if f"thread '{test}'" not in report.text:
            yield failure("cargo test", "", [], test)


def c_compilers(report: OutputReport) -> Iterator[Failure]:
    source = (
        r"(?P<path>(?:[A-Za-z]:)?[^\s:][^:\n]{0,300}"
        r"(?:\.(?:[ch](?:c|h|pp|xx)?|mm?|cu|tcc|swift)|/\w+))"
    )
    start = 0
    for match, lines in report.blocks(rf"{source}{_POSITION}: (?:fatal )?error: (?P<message>.*)"):
        code = numbered_line(lines[:3], match["line"]) or pointed_at(lines)
        frames = [report.frame(match["path"], match["line"], match["column"], code)]
        if frames[0] is None:
            # An error inside a library's template: gcc names the caller above it, clang below.
            above = report.text[start : match.start()].split("\n")[-30:]
            caller = rf"{source}{_POSITION}: +(?:required (?:from|by)|note: in instantiation)"
            frames = [report.frame_at(found) for found in matches(caller, above + lines)]
        start = match.end()
        if any(frames):
            yield failure("cc", match["message"], frames)
    linker = r"""(?:.*: )?(undefined reference to .*|multiple definition of [^;]*)"""
    for match in matches(linker, report.lines):
        yield failure("cc", match[1], [])


def javac(report: OutputReport) -> Iterator[Failure]:
    header = (
        r"(?:\[ERROR\] )?(?P<path>(?:/?[A-Za-z]:)?[^\s:][^:\n]{0,300}\.java):\[?(?P<line>\d+)"
        r"(?:,(?P<column>\d+)\] (?:error: )?|: error: )(?P<message>.*)"
    )
    for match, lines in report.blocks(header):
        message = match["message"]
        if symbol := first(r"(?:\[ERROR\])? +symbol: +(.*)", lines[:3]):
            message += f": {symbol[1]}"
        frame = report.frame(match["path"], match["line"], match["column"], pointed_at(lines))
        if frame and not match["path"].startswith("["):
            yield failure("javac", message, [frame])


def _java_stack(report: OutputReport, lines: Sequence[str], owner: str = "") -> list[Frame | None]:
    """A trace names classes, not files, so the folder is the launched file's or the usual one."""
    organisation = ".".join(owner.split(".")[:-1][:2])
    frames = []
    for match in matches(r"\s+at (?:app//)?([\w.$]+)\.[\w$<>]+\((\w+\.(\w+)):(\d+)\)", lines):
        name, file, language, line = match.groups()
        if name.startswith(organisation) if organisation else not name.startswith(_JAVA_LIBRARIES):
            path = posixpath.join(*name.split(".")[:-1], file)
            launched = [target for target in report.check.targets if target.endswith(".java")]
            if launched and f"/{launched[0]}".endswith(f"/{path}"):
                frames.append(Frame(launched[0], int(line[:9])))
                continue
            kind = "test" if pattern(r"(?:Tests?|IT)\.").search(file) else "main"
            folder = f"src/{kind}/{'kotlin' if language == 'kt' else 'java'}/"
            if frame := report.frame(path if report.check.tool == "run" else folder + path, line):
                frames.append(frame)
    return list(frames)


def _short_exception(line: str) -> str:
    return pattern(r"^(?:[a-z]\w*\.)+(?=[A-Z])").sub("", line.strip())


def java_crashes(report: OutputReport) -> Iterator[Failure]:
    for match, lines in report.blocks(r'Exception in thread "[^"]*" (?P<message>.*)', "Caused by"):
        if frames := _java_stack(report, lines):
            yield failure("java", _short_exception(match["message"]), frames)


def java_tests(report: OutputReport) -> Iterator[Failure]:
    header = (
        r"(?=.* <<< )(?:\[ERROR\] )?"
        r"(?:(?P<owner>[\w.$]+)\.)?(?P<name>\w+)(?:\((?P<older>[\w.$]*)[^ ]*)?"
        r"(?: --| ) Time elapsed: .* <<< (?:FAILURE|ERROR)!"
    )
    detailed = set()
    for match, lines in report.blocks(header, r"\[\w+\]"):
        owner = match["owner"] or match["older"] or ""
        detailed.add(test := f"{owner.rpartition('.')[2]}.{match['name']}")
        message = _short_exception(explanation(lines))
        yield failure("mvn test", message, _java_stack(report, lines, owner), test)
    for match in matches(r"\[ERROR\]   (\w+\.\w+):\d+\S* (?:» )?(.*)", report.lines):
        if match[1] not in detailed:
            yield failure("mvn test", match[2], [], match[1])
    for match, lines in report.blocks(r"(?P<owner>\w+) > (?P<name>.*?)(?:\(\))? FAILED$", "$"):
        message, _, place = _short_exception("".join(lines[:1])).partition(" at ")
        file, _, line = place.partition(":")
        frames = [Frame(file, int(line[:9]))] if line.isdecimal() and "/" not in file else []
        yield failure("gradle test", message, frames, f"{match['owner']}.{match['name']}")
