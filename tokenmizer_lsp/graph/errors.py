"""What became of an error: still open, unverified since its code changed, or resolved."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import Literal, NamedTuple

from tokenmizer_lsp.base.events import Failure
from tokenmizer_lsp.base.facts import Evidence, Fact
from tokenmizer_lsp.checks.coverage import concerns, disproves, is_prose_file, is_test_file
from tokenmizer_lsp.checks.table import COMPLETE, MOVED_TO, PROGRAM, TOOLS

MAX_FIXING_EDITS = 5
_ATTEMPT_WITHIN_S = 300
_BY_UNIT = frozenset({"go build", "cc", "cargo build", "javac", "cargo test"})
"""These stop at the first package, file or crate that fails, and say nothing of the next."""


class ErrorOutcome(NamedTuple):
    status: Literal["open", "unverified", "resolved"]
    resolved_at: float = 0
    fixed_by: tuple[Evidence, ...] = ()


def outcome(error: Fact, later_runs: Iterable[Fact], later_edits: Iterable[Fact]) -> ErrorOutcome:
    """`error` is the newest failure of its node, so no later run reported it again."""
    session = error.evidence.session
    closing: Fact | None = None
    carried: Fact | None = None
    is_doubtful = False
    attempts_end = error.evidence.at + _ATTEMPT_WITHIN_S
    for run in later_runs if error.check else ():
        if run.evidence.event == error.evidence.event:
            continue
        if run.evidence.session == session:
            attempts_end = min(attempts_end, run.evidence.at)
        if _closes(run, error):
            if _on_branch(run, error):
                closing = run
                break
            # A session that moves to a new branch takes its uncommitted work along.
            if run.evidence.session == session:
                carried = carried or run
        elif _explains(run, error):
            is_doubtful = True

    named: list[Evidence] = []
    near: list[Evidence] = []
    others: list[Evidence] = []
    for edit in later_edits:
        if closing and edit.when[:2] > closing.when[:2]:
            break
        is_same_session = edit.evidence.session == session
        is_relevant = is_same_session or _on_branch(edit, error)
        if edit.evidence.event == error.evidence.event or not is_relevant:
            continue
        if not closing and _removes(edit, error):
            return ErrorOutcome("resolved", edit.evidence.at, (edit.evidence,))
        is_named = edit.key in error.files
        if is_named and not (error.failure and error.failure.test):
            named.append(edit.evidence)
        elif is_named or (error.failure and concerns(edit.key, error.failure)):
            near.append(edit.evidence)
        elif is_same_session and not is_prose_file(edit.key):
            others.append(edit.evidence)
    if carried and not closing:
        # It was mended, and not merely left behind, if work on it or on that branch came first.
        passed = carried.evidence
        named, near, others = (
            [edit for edit in edits if edit.at <= passed.at] for edits in (named, near, others)
        )
        worked = named or any(edit.branch == passed.branch for edit in (*near, *others))
        closing, is_doubtful = (carried if worked else None), True
    if closing:
        fixed_by = tuple(named or near or others)[:MAX_FIXING_EDITS]
        return ErrorOutcome("resolved", closing.evidence.at, fixed_by)
    if others and error.check:
        # A failed assertion does not show which code it tests, but the very next edit does.
        is_attempt = others[0].at <= attempts_end and all(map(is_test_file, error.files))
        is_doubtful |= is_attempt or not error.files
    is_doubtful |= error.status == "unverified"
    return ErrorOutcome("unverified" if named or near or is_doubtful else "open")


def _on_branch(fact: Fact, error: Fact) -> bool:
    branches = fact.evidence.branch, error.evidence.branch
    return branches[0] == branches[1] or not all(branches)


def _removes(edit: Fact, error: Fact) -> bool:
    """The failing test or script is gone for good, and with it any way to run it again."""
    is_gone = edit.status == "deleted" and not edit.rationale.startswith(MOVED_TO)
    return is_gone and error.files[-1:] == (edit.key,) and _on_branch(edit, error)


def _explains(run: Fact, error: Fact) -> bool:
    """A rerun showed in detail what was known only as a failed command."""
    is_vague = error.failure is not None and not error.failure.tool
    is_detailed = bool(run.failure and run.failure.tool)
    return is_vague and is_detailed and _on_branch(run, error) and _is_rerun(run, error)


def _is_rerun(run: Fact, error: Fact) -> bool:
    return bool(run.check and error.check and disproves(run.check, error.check, error.failure))


def _closes(run: Fact, error: Fact) -> bool:
    if not _is_rerun(run, error):
        return False
    if run.status == "passed":
        return True
    return bool(
        run.value == COMPLETE
        and run.failure
        and error.failure
        and _got_past(run, run.failure, error.failure)
    )


def _got_past(run: Fact, new: Failure, old: Failure) -> bool:
    """Whether a run whose earliest failure is `new` would have reported `old` too."""
    if not (old.tool and new.tool):
        return False
    if old.tool not in TOOLS:
        # A program that now fails further down its own script has got past the earlier line.
        before, now = old.frames[-1:], new.frames[-1:]
        return bool(run.check and run.check.tool == PROGRAM and before and now) and (
            now[0].path == before[0].path
            and now[0].line > before[0].line
            and now[0].code not in ("", before[0].code)
        )
    if new.tool != old.tool:
        return new.tool in TOOLS and old.tool in TOOLS[new.tool].proves
    if TOOLS[old.tool].kind == "test" and not new.test:
        return False
    if old.tool not in _BY_UNIT:
        return True
    unit = posixpath.dirname if old.tool == "go build" else str
    return bool(old.frames) and unit(old.frames[0].path) in map(unit, run.files)
