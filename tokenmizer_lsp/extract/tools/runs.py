"""A fact for each run of a check, and for each failure that it reported."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import Check, Command, Event, Failure, Run, stable_id
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, Evidence, Fact, Link
from tokenmizer_lsp.base.turns import Window
from tokenmizer_lsp.checks.failures.report import UNEXPLAINED
from tokenmizer_lsp.checks.table import COMPLETE, ONLY, PART, PROGRAM, RUNNER, TOOLS, WITH
from tokenmizer_lsp.extract.tools.work import with_task

_INCIDENTAL = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{8,}\b|(?:/tmp|/var/folders)/\S+|(?<![\w'\"])\d+")
_MAX_TEST_CHARS = 80
_NAMED_PER_FILE = frozenset({"pytest", "jest", "vitest", "go test"})
"""These always show a test's file. The others may not, and their names include the suite's."""


def run_facts(window: Window) -> Iterator[Fact]:
    for event, task in with_task(window):
        if not isinstance(body := event.body, Command):
            continue
        facts: dict[tuple[str, str], Fact] = {}
        for run in body.runs:
            fact = _run_fact(event, body, run)
            facts[fact.type, fact.key] = fact
            for failure in failures_of(body, run):
                error = _error_fact(event, run.check, failure, task)
                facts.setdefault((error.type, error.key), error)
        yield from facts.values()


def failures_of(body: Command, run: Run) -> list[Failure]:
    """Without those that the user asked to forget."""
    return [body.failures[at] for at in run.failures if body.failures[at].message]


def check_key(check: Check) -> str:
    filters = () if check.tool == PROGRAM else check.filters
    if check.tool == RUNNER:
        # A failed task also carries the options of the tool inside it.
        filters = tuple(
            found for found in filters if not found.startswith((WITH, PART, f"{ONLY}-"))
        )
    return stable_id(check.tool, check.cwd, check.targets, filters)


def error_key(branch: str, check: Check, failure: Failure) -> str:
    """A failing test is one error whatever it says; any other error is its words in its file."""
    frames = failure.frames
    if failure.test:
        path = frames[-1].path if frames and failure.tool in _NAMED_PER_FILE else ""
        # Go names a test's helper as readily as its file, so there the package tells tests apart.
        owner = path.rpartition("/")[0] if failure.tool == "go test" else path
        return stable_id(branch, failure.test, owner)
    if not failure.tool:
        return stable_id(branch, check_key(check))
    return stable_id(
        branch, _INCIDENTAL.sub("#", failure.message), frames[0].path if frames else ""
    )


def _run_fact(event: Event, body: Command, run: Run) -> Fact:
    failures = [body.failures[at] for at in run.failures]
    # The failure of the earliest stage tells how far the run got.
    earliest = min(failures, key=_stage, default=None)
    quote = run.check.command if run.check.command in body.command else body.command[:200]
    is_complete = run.complete and not _is_syntax_error(earliest)
    return Fact(
        "test",
        check_key(run.check),
        clip(run.check.command, MAX_LABEL_CHARS),
        Evidence.of(event, "tool", quote),
        "passed" if run.passed else "failed",
        files=tuple(dict.fromkeys(frame.path for each in failures for frame in each.frames)),
        value=COMPLETE if is_complete else "",
        failure=earliest and Failure("", earliest.frames, earliest.test, earliest.tool),
        check=run.check,
    )


def _is_syntax_error(failure: Failure | None) -> bool:
    """A tool that cannot parse a file, or find an import, reports little else."""
    said = r"(?i)syntax|TS1\d{3}:|parsing error|\(parse\)|^expected |unclosed|unresolved import"
    return bool(failure and not failure.test and re.search(said, failure.message))


def _stage(failure: Failure) -> tuple[bool, bool, bool]:
    is_build = failure.tool in TOOLS and TOOLS[failure.tool].kind == "build"
    return bool(failure.test), not _is_syntax_error(failure), not is_build


def _error_fact(event: Event, check: Check, failure: Failure, task: str) -> Fact:
    frames = failure.frames
    links = [Link("related_to", "test", check_key(check))]
    if task:
        links.append(Link("blocks", "task", task))
    return Fact(
        "error",
        error_key(event.branch, check, failure),
        clip(_label(check, failure), MAX_LABEL_CHARS),
        Evidence.of(event, "tool", failure.message),
        "open",
        files=tuple(dict.fromkeys(frame.path for frame in frames if frame.path)),
        line=frames[0].line if frames else 0,
        failure=failure,
        check=check,
        links=tuple(links),
    )


def _label(check: Check, failure: Failure) -> str:
    if failure.tool and not failure.test:
        return failure.message
    name = (
        failure.test if len(failure.test) <= _MAX_TEST_CHARS else failure.test.rpartition(" > ")[2]
    )
    subject = clip(name or check.command, _MAX_TEST_CHARS)
    return f"{subject} failed" + ("" if failure.message == UNEXPLAINED else f": {failure.message}")
