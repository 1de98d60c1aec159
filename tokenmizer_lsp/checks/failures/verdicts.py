"""How each check on a command line ended. In doubt, it neither passed nor failed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Check, Command, Failure, Run
from tokenmizer_lsp.checks import covers, narrowed
from tokenmizer_lsp.checks.coverage import values
from tokenmizer_lsp.checks.failures import formats, tasks
from tokenmizer_lsp.checks.failures.report import (
    CUT,
    OutputReport,
    cleaned,
    explanation,
    failure,
    first,
    pattern,
)
from tokenmizer_lsp.checks.failures.steps import Step
from tokenmizer_lsp.checks.recognition import task_kind
from tokenmizer_lsp.checks.table import ONLY, PART, PROGRAM, RUNNER, TASK, TOOLS, WITH

MAX_FAILURES = 10
MAX_FAILURES_PER_FILE = 5
_LAST_LINES = 40
_MAX_TERSE_LINES = 5
_PIECEMEAL = ("go test", "cargo test")

_NOT_THE_CODE = (
    r"(?i)operation not permitted|\bE(?:PERM|ACCES|ROFS|NOTFOUND|AI_AGAIN|ADDRINUSE)\b"
    r"|read-only file system|permission denied \(os error|\[Errno 13\]|: permission denied$"
    r"|could not resolve|name resolution|no such host|network is unreachable|dial tcp: lookup"
    r"|nodename nor servname|name or service not known|no space left on device"
)
"""The machine, a sandbox or the network stood in the way."""
_NEVER_RAN = (
    r"(?i)command not found|^\S*sh: .*: not found$|is not recognized as|no module named \w+$"
    r"|unrecognized (?:subcommand|argument|option)|unknown (?:option|flag|command|argument)"
    r"|^(?:error: )?usage:|flag provided but not|unexpected argument|no such (?:command|option)"
    r"|missing script|script not found|command \S+ not found|no task \S+ found|no rule to make"
    r"|no tests? (?:files )?(?:found|ran|matched)|file or directory not found|can't open file"
    r"|no such file or directory$|no go files in|directory not found|named files must be"
    r"|matched no packages|does not contain main module|could not find `Cargo.toml`"
    r"|^=* ?\d+ deselected in|^ran 0 tests"
    r"|no targets specified|failed to spawn|could not determine executable|not trusted"
    r"|does not match go tool version|requires (?:go|rustc|python|node)\b|unsupported engine"
    r"|timed out after \d+[ms]\b|running in (?:the )?background"
    r"|no matches found: |could not locate executable|exited with code 12[67]$|no tests collected"
    r"|did not match any packages|no (?:packages|projects) matched"
)
"""The command itself was wrong, or its tool is missing."""
_INCOMPLETE = (
    *(f"{what} truncated" for what in ("characters", "chars", "tokens", "output", " lines")),
    *("output too large", "too many errors", "diagnostics not shown", "stopping after"),
    *("interrupted", "\npanic: ", "fatal error", CUT),
)
_TROUBLE = (
    r"(?i)(?<!\b0 )(?<!\bno )(?<![\w/-])(?:\w*errors?|fail(?:ed|ures?)?|fatal|panic)\b(?![/-])"
)


def runs_of(
    body: Command, steps: Sequence[Step], text_of: tasks.TextOf
) -> tuple[tuple[Run, ...], tuple[Failure, ...]]:
    needs_text = any(step.exit_code != 0 or step.check.tool == RUNNER for step in steps)
    text = tasks.without_prefixes(cleaned(body.output)) if needs_text else ""
    found = _attributed(text, steps)
    passed: list[bool | None] = []
    for step, own in zip(steps, found, strict=True):
        was_skipped = any(passed[earlier] is False for earlier in step.needs)
        passed.append(None if was_skipped else _has_passed(body, step, own, text, steps))
        if passed[-1] or (passed[-1] is False and own):
            for earlier in step.needs:
                passed[earlier] = True

    runs: list[Run] = []
    failures: list[Failure] = []
    for step, own, has_passed in zip(steps, found, passed, strict=True):
        report = OutputReport(text, step.place, step.check)
        if has_passed:
            runs += [Run(check, True) for check in (step.check, *_inside(report, steps, text_of))]
        elif has_passed is False:
            real = [each for each in own if not pattern(_NOT_THE_CODE).search(each.message)]
            kept = _bounded(real, MAX_FAILURES - len(failures)) or [_unparsed(report)]
            is_whole = step.shows_all and kept == own and not _stops_early(step, text)
            check, earlier_passes = _failed_task(report, kept, steps)
            runs += [Run(earlier, True) for earlier in earlier_passes]
            indexes = tuple(range(len(failures), len(failures) + len(kept)))
            runs.append(Run(check, False, indexes, is_whole))
            failures += kept
    return tuple(dict.fromkeys(runs)), tuple(failures)


def _failures(text: str, step: Step) -> list[Failure]:
    if step.exit_code == 0 or (step.among_logs and step.exit_code is None):
        return []
    text = _without_logs(text, step)
    report = OutputReport(text, step.place, step.check)
    tool = step.check.tool if step.check.tool in TOOLS else ""
    parts = list(tasks.by_folder(report)) if step.check.tool == RUNNER else [report]
    found = [each for part in parts for each in formats.parsed(formats.FORMATS, part, tool)]
    if step.check.tool == PROGRAM and step.exit_code is None and not _is_named_check(step.check):
        # A program may print any text, such as a report on some other code.
        found = [each for each in found if each.tool in ("go build", "cargo build", "cargo run")]
    if not found and not formats.tools_that_passed(text.replace(" Finished ", "")):
        if step.exit_code is None:
            report = OutputReport("\n".join(report.lines[-_LAST_LINES:]), step.place, step.check)
        found = formats.parsed(formats.CRASHES, report, tool)[:1]
    distinct: dict[tuple[str, str], Failure] = {}
    for each in found:
        path = each.frames[-1].path if each.frames else ""
        distinct.setdefault((each.test or each.message, path), each)
    return list(distinct.values())


def _without_logs(text: str, step: Step) -> str:
    is_in_doubt = step.exit_code is None and step.shows_end and not step.is_sifted
    is_test = tasks.kind_of(step.check) == "test" and step.check.tool not in _PIECEMEAL
    if is_in_doubt and is_test and not tasks.failed_tasks(text):
        return formats.from_green_summary(text)
    return text


def _attributed(text: str, steps: Sequence[Step]) -> list[list[Failure]]:
    """Each failure goes to the first step that can have caused it, or else that can print it."""
    seen = [_failures(text, step) for step in steps]
    if len(steps) == 1:
        return seen

    def suits(step: Step, found: Failure) -> bool:
        if step.check.tool != RUNNER:
            return covers(step.check, narrowed(step.check, found))
        kind = TOOLS[found.tool].kind if found.tool in TOOLS else ""
        return tasks.kind_of(step.check) == kind

    owned: list[list[Failure]] = [[] for _ in steps]
    for found in dict.fromkeys(each for own in seen for each in own[:100]):
        takers = [at for at, own in enumerate(seen) if found in own[:100]]
        owned[next((at for at in takers if suits(steps[at], found)), takers[0])].append(found)
    return owned


def _has_passed(
    body: Command, step: Step, own: list[Failure], text: str, steps: Sequence[Step]
) -> bool | None:
    if step.exit_code == 0:
        return True
    if own:
        return False if any(not pattern(_NOT_THE_CODE).search(f.message) for f in own) else None
    check, kind = step.check, tasks.kind_of(step.check)
    is_killed = step.exit_code is not None and not 0 < step.exit_code < 124
    if is_killed or (step.among_logs and step.exit_code is None):
        return None
    failed = tasks.failed_tasks(text) if check.tool == RUNNER else []
    name = tasks.name_of(check)
    is_alone = sum(other.exit_code != 0 for other in steps) == 1
    is_blamed = any(task.startswith(name) if task else is_alone for task in failed)
    closes_badly = check.tool != PROGRAM and formats.says_failed(kind, _without_logs(text, step))
    rivals = [other for other in steps if other is not step and other.exit_code != 0]
    if closes_badly and any(tasks.kind_of(other.check) in (kind, "build") for other in rivals):
        return None
    if step.exit_code or is_blamed or closes_badly:
        if check.tool == PROGRAM and not _is_named_check(check):
            return None
        return None if _was_hindered(text) else False
    if "" in failed:
        return None
    if check.tool == RUNNER:
        shown = [t for t in formats.tools_that_passed(text) if kind in ("any", TOOLS[t].kind)]
        is_quiet = tasks.announces_failure(step.command.argv) or kind in ("lint", "build")
    else:
        shown = [check.tool] if formats.says_passed(check.tool, text) else []
        is_quiet = check.tool == PROGRAM or TOOLS[check.tool].quiet
    # Go, cargo and tasks close each package or step separately, so the end must be in sight.
    is_piecemeal = check.tool in (*_PIECEMEAL, RUNNER)
    if shown and (step.shows_end or not is_piecemeal):
        return True
    is_quiet = is_quiet or step.is_sifted
    if not (is_quiet and step.shows_end) or _was_hindered(text):
        return None
    # Unless the exit code is a filter's that found nothing, this step may never have started.
    if body.exit_code and not (step.is_sifted and body.exit_code == 1 and not text.strip()):
        return None
    return None if pattern(rf"{_TROUBLE}|^\S+:\d+:\d+").search(text) else True


def _was_hindered(text: str) -> bool:
    return bool(pattern(_NEVER_RAN).search(text) or pattern(_NOT_THE_CODE).search(text))


def _is_named_check(check: Check) -> bool:
    return bool(task_kind(check.targets[0].rpartition("/")[2]))


def _stops_early(step: Step, text: str) -> bool:
    flags = r"(?:^| )(?:-[a-z]*x[a-z]*|--maxfail|--?bail|-failfast|--fail-?fast|--exitfirst)\b"
    lowered = "\n" + text.lower()
    is_cut = any(phrase in lowered for phrase in _INCOMPLETE)
    return is_cut or bool(pattern(flags).search(step.check.command))


def _bounded(found: Sequence[Failure], room: int) -> list[Failure]:
    counts = Counter[str]()
    kept = []
    for each in found:
        path = each.frames[0].path if each.frames else ""
        counts[path] += 1
        if counts[path] <= MAX_FAILURES_PER_FILE:
            kept.append(each)
    return kept[: max(room, 1)]


def _unparsed(report: OutputReport) -> Failure:
    """The most telling line of a failure in no known format."""
    lines = [line.strip(" \t×✖✗") for line in report.lines[-2000:]]
    own = [line for line in lines if line and not pattern(r"(?:\[\S+\] )?[$>] ").match(line)]
    own = [line for line in own if not tasks.failed_tasks(line)]
    telling = first(r"(?i)(?:\S+ )?(?:\w*error|fatal|fail(?:ed)?)\b.*\w{3}.*\w{3}", own)
    telling = telling or first(
        r"Diff in \S+:\d+|Found \d+ |.*\b[1-9]\d* (?:fail|error|problem|issue)", own
    )
    telling = telling or first(r"(?i).*(?<!no )\b(?:errors?|failed|cannot|could not)\b", own)
    if not telling and len(own) > _MAX_TERSE_LINES:
        # The first line of a long output is a banner.
        return failure("", "", [])
    start = own.index(telling.string) if telling else 0
    return failure("", explanation(own[start : start + 2]), [])


def _inside(report: OutputReport, steps: Sequence[Step], text_of: tasks.TextOf) -> list[Check]:
    """The checks that passed as part of a task that did."""
    task = report.check
    if task.tool != RUNNER:
        return []
    kind = tasks.kind_of(task)
    inner = tasks.echoed(report)
    if len(steps) > 1:
        inner = [check for check in inner if tasks.kind_of(check) == kind]
    inner = inner or tasks.declared(task, text_of)
    if not inner and tasks.is_plain(task):
        filters = tuple(found for found in task.filters if not found.startswith(TASK))
        shown = [t for t in formats.tools_that_passed(report.text) if TOOLS[t].kind == kind]
        inner = [Check(tool, task.cwd, (), filters, task.command) for tool in shown]
    return inner


def _failed_task(
    report: OutputReport, found: Sequence[Failure], steps: Sequence[Step]
) -> tuple[Check, list[Check]]:
    """A task's check with the options of the tool that failed, and what had passed before it."""
    task = report.check
    if task.tool != RUNNER:
        return task, []
    failing = {each.tool for each in found}
    inner = [check for check in tasks.echoed(report) if check.tool != RUNNER]
    culprits = [check for check in inner if failing & {check.tool, *TOOLS[check.tool].proves}]
    filters = {
        each for check in culprits for each in check.filters if each.startswith((ONLY, WITH))
    }
    if not culprits and not tasks.is_plain(task) and any(each.test for each in found):
        filters = {PART + tasks.name_of(task)}
    is_in_order = len(steps) == 1 and not "".join(values(task, TASK)).startswith(("mise", "turbo"))
    earlier = inner[: inner.index(culprits[0])] if culprits and is_in_order else []
    return replace(task, filters=tuple(sorted({*task.filters, *filters}))), earlier
