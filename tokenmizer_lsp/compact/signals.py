"""What a line of any tool's output looks like: a failure, a warning, a stack frame, a repeat."""

from __future__ import annotations

import re
from collections.abc import Iterator

_CHECKED_CHARS = 500

# Every failure or warning holds one of these, or a `path:line` position. Looking for them with
# `str.find` is many times quicker than running the patterns below on every line.
_CLUES = (
    *("err", "fail", "fatal", "panic", "exception", "traceback", "assert", "warn", "critical"),
    *("denied", "refused", "not ", "n't ", "no such", "unable", "invalid", "unexpected"),
    *("timed out", "timeout", "fault", "abort", "killed", "conflict", "reject", "undefined"),
    *("missing", "deprecat", "out of memory", "crash", "backoff", "caused by", "vulnerab"),
    *("\ne  ", "✖", "✗", "✘", "✕", "×", "❌", "●", "⨯", "***"),
)
_POSITION_CLUE = re.compile(r":\d+:|\(\d+,\d+\)")
POSITION = re.compile(
    r"(?P<path>\s*+(?:[A-Za-z]:)?[^\s:(]*\.[A-Za-z]\w{0,9})"
    r"(?P<place>:\d+:(?:\d+:?)?|\(\d+,\d+\):) "
)
LISTED = re.compile(r"\s+\d+:\d+ +(?:error|warning)\b")
"""A diagnostic whose file is named by the heading above it."""
ARROW = re.compile(r" *--> ")
"""The place of the diagnostic on the line above."""
_INNOCENT = re.compile(
    r"\s*+(?:[✓✔√]|ok\b|PASS\b|--- (?:PASS|SKIP)|=== [A-Z]+ |\(pass\)|test \S+ \.\.\. ok$)"
    r"|\S+::.* PASSED\b"
    # Source quoted with its line number.
    r"|[\s>]*+\d+ +[|│] "
)
_FAILURE_START = re.compile(
    r"E  |\s*+(?:[✖✗✘✕×❌●⨯]|not ok\b|Traceback \(|Caused by\b|CONFLICT\b|! \[.{0,9}rejected"
    r"|(?:[│|] )?(?:Error|Failure|Failed|Fatal|Exception|Uncaught|Unhandled|Killed|Aborted)\b"
    r"|npm (?:ERR!|error)|\d+:\d+ +error\b|(?:\(fail\)|error) |g?make(?:\[\d+\])?: \*\*\*)"
)
_FAILURE = re.compile(
    r"\b(?:ERROR|FATAL|CRITICAL|PANIC|FAIL(?:ED|URES?)?|ERR_[A-Z_]+|SIG(?:SEGV|ABRT|KILL|BUS))\b(?![./]\w)"
    r"|(?<![\w.\"'])(?:[Ee]rror|[Ff]atal|panic)(?:\[\w+\]| [A-Z]+\d+)?:(?!:)"
    r"|(?:Error|Exception)(?: \[\w+\])?(?::(?!:)|$)"
    r"|\[(?:error|fatal)\]|level\"?[=:] ?\"?(?:error|fatal)"
    r"|\b[1-9]\d* (?:\w+ )?(?:errors?|fail(?:ed|ing|ures?)?)\b"
    r"|panicked at|[Ss]egmentation fault|core dumped|undefined reference|[Oo]ut of memory"
    r"|command not found|No such file or directory|[Pp]ermission denied|[Cc]onnection refused"
    r"|[Aa]ssertion .{0,200}failed|(?:failed|exited) with (?:exit )?(?:code|status) [1-9]"
)
_WARNING = re.compile(
    r"(?<![\w/.-])(?:err(?:ors?)?|fail(?:ed|s|ures?|ing)?|fatal|panic|exception|warn(?:ings?)?"
    r"|denied|refused|cannot|can't|could not|couldn't|not found|no such|unable to|invalid"
    r"|unexpected|timed out|aborted|killed|conflicts?|rejected|undefined|missing|deprecated"
    r"|crash(?:ed)?|\w+backoff|\w+warning|vulnerabilit\w+)(?![\w/-]|\.\w)"
)
_NONE_OF_THEM = re.compile(r"\b(?:0|no) (?:errors?|fail\w*|warnings?)\b|\w+[:=] ?0\b")
TALLY = re.compile(
    r"\b\d+ (?:pass(?:ed|ing)?|fail(?:ed|ing)?|tests?|examples?|runs|problems?|errors?)\b"
    r"|\bFixed \d+ file|\bTests run: |# (?:pass|fail) \d|BUILD [A-Z]+|^OK\b"
    r"|^\[\S+ [0-9a-f]{7,40}\] "
)
"""A test runner's or a linter's totals, or the commit that follows them from a hook."""
VERDICT = re.compile(
    r"FAIL|\(fail\)|not ok|(?:^\s*|[,:;=|] +|Found )[1-9]\d* (?:\w+ )?(?:fail|error)"
)
"""Among failures, one that no run which went well would print."""
COMMIT = re.compile(r"commit ([0-9a-f]{7,12})[0-9a-f]*(?= |$)")
ONE_LINE_COMMIT = re.compile(r"[*| ]*+[0-9a-f]{7,40} \S")
COMMIT_TOTALS = re.compile(r"[*| ]*+\d+ files? changed")
FILE_ROW = re.compile(r" \S.* \| +(?:\d+|Bin)|(?:[ACDMRT]\d*|\d+\t\d+)\t|[^\s:]+\.\w+$")
EXCERPT = re.compile(r" *\d* *[|=](?: |$)|\.\.\.")
"""A line of the source that rustc and Ruff draw under a diagnostic's place."""
ITEM = re.compile(r" +\d+\) ")
"""A failed test in a runner's numbered list."""
CLOSING = re.compile(
    r"\W*+(?:Found )?\d+ (?:\w+ )?(?:fail|error|problem)\w*\W*$|FAIL(?:\t.*)?$| ?ELIFECYCLE"
    r"|.*(?:exited|failed) with (?:exit )?(?:code|status) \d+\W*$|.*ERROR task failed$"
)
"""A failure that only sums up others."""
FRAME = re.compile(r"\s+(?:at |File \"|from \S+:\d|/\S+\.go:\d)")
LIBRARY = re.compile(
    r"node_modules|node:|(?:site|dist)-packages|/lib/python\d|<frozen |/gems/|/rustc/|\.cargo/"
    r"|at (?:java|jdk|sun|kotlin|org\.(?:junit|gradle|apache|springframework))\."
)
RUNTIME_FRAME = re.compile(r"\(node:|at node:")
GO_RUNTIME = re.compile(r"\t\S*/src/(?:runtime|testing)/\S+:\d")
_NUMBER = re.compile(r"\d[\da-f]*")

FAILURE, WARNING = 2, 1


def severity(line: str) -> int:
    """FAILURE for a line that reports one, WARNING for one that may, and otherwise 0."""
    if len(line) > 2 * _CHECKED_CHARS:
        line = f"{line[:_CHECKED_CHARS]} {line[-_CHECKED_CHARS:]}"
    if _INNOCENT.match(line):
        return 0
    if _FAILURE_START.match(line) or _FAILURE.search(line):
        return FAILURE
    lowered = line.lower()
    if not line[:1].isspace() and (position := POSITION.match(line)):
        mild = lowered[position.end() :].startswith(("warn", "note", "info", "hint", "in "))
        return WARNING if mild or "warning:" in lowered else FAILURE
    return (
        WARNING
        if _WARNING.search(lowered) and _WARNING.search(_NONE_OF_THEM.sub("", lowered))
        else 0
    )


def suspect_lines(text: str) -> Iterator[int]:
    """The numbers, from 0 and in order, of the only lines for which `severity` can be above 0."""
    lowered = "\n" + text.lower()
    ends = set()
    for clue in _CLUES:
        at = lowered.find(clue)
        while at >= 0:
            end = lowered.find("\n", at + 1)
            ends.add(end if end >= 0 else len(lowered))
            at = lowered.find(clue, end) if end >= 0 else -1
    at = 0
    while found := _POSITION_CLUE.search(lowered, at):
        at = lowered.find("\n", found.end())
        at = at if at >= 0 else len(lowered)
        ends.add(at)
    number, counted_to = -1, 0
    for end in sorted(ends):
        number += lowered.count("\n", counted_to, end)
        counted_to = end
        yield number


def failure_within(text: str) -> int:
    """Where a very long line reports a failure, or -1."""
    found = _FAILURE.search(text, 0, 1_000_000)
    return found.start() if found else -1


def shape(line: str) -> str:
    """The same for lines that differ only in their numbers."""
    return _NUMBER.sub("0", line[:_CHECKED_CHARS])


def outline(line: str) -> str:
    """The same for lines that open alike but for their numbers, names and paths."""
    words = line[:200].split(None, 3)[:3]
    return " ".join(word if word.strip(":[]()").isalpha() else "*" for word in words)
