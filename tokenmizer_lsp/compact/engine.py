"""Compacting a command's output: classify it, apply the rule, and check that nothing grew."""

from __future__ import annotations

import json
import re
import signal
import time
from collections.abc import Mapping
from typing import NamedTuple

from tokenmizer_lsp.base.display import one_line
from tokenmizer_lsp.compact.bounded import bounded
from tokenmizer_lsp.compact.classify import CHECKS, RuleChoice, choose, reason_to_leave
from tokenmizer_lsp.compact.cuts import characters_cut, lines_cut
from tokenmizer_lsp.compact.json_digest import json_digest, parse_json
from tokenmizer_lsp.compact.lines import OutputLines
from tokenmizer_lsp.compact.names import name_index
from tokenmizer_lsp.compact.rule_format import HeadAndTail, Rule
from tokenmizer_lsp.compact.selection import Selection
from tokenmizer_lsp.compact.signals import FAILURE

MAX_RESULT_CHARS = 24_000
PATTERN_SECONDS = 1.0
_MAX_EXAMINED_CHARS = 1_000_000
_MAX_EXAMINED_LINES = 40_000
_SHORT_CHARS = 600
_SHORT_LINES, _SHORT_LINES_CHARS = 12, 2_400
_LEAST_SAVING_CHARS = 150
_JSON_CHARS = 3_000
_NAMES_SHARE, _NAMES_LEAST_CHARS, _NAMES_MOST_CHARS = 0.2, 1_000, 8_000
_SAMPLED_LINES = 60
_STATUS_LINE = re.compile(r"Exit code:? \d+\n")


class Compacted(NamedTuple):
    text: str
    rule: str
    """The id of the rule that applied, or "" if the output is as it was."""
    trace: tuple[str, ...]
    """What matched, or why nothing was done. It quotes no output."""


def reason_to_keep(command: str, output: str) -> str:
    """Why this output is not compacted whatever the rules say, or ""."""
    few_lines = len(output) <= _SHORT_LINES_CHARS and output.count("\n") <= _SHORT_LINES
    if len(output) <= _SHORT_CHARS or few_lines:
        return "short"
    return reason_to_leave(command)


def compact_output(
    command: str,
    output: str,
    exit_code: int | None,
    rules: Mapping[str, Rule],
    max_chars: int = MAX_RESULT_CHARS,
) -> Compacted:
    """Raises patterns.TooSlow if a rule that is not built in takes too long."""
    if reason := reason_to_keep(command, output):
        return Compacted(output, "", (f"left alone: {reason}",))
    result = reduce_output(choose(command, rules), output, exit_code, rules, max_chars)
    if len(result.text) > len(output) - _LEAST_SAVING_CHARS:
        return Compacted(output, "", (*result.trace, "left alone: too little to save"))
    return result


def reduce_output(
    choice: RuleChoice,
    output: str,
    exit_code: int | None,
    rules: Mapping[str, Rule],
    max_chars: int,
    *,
    essentials_only: bool = False,
) -> Compacted:
    """At most `max_chars`. `essentials_only` saves time by not looking for names or odd lines."""
    rule = choice.rule
    status = status_line(exit_code)
    if status and (said := _STATUS_LINE.match(output)):
        output = output[said.end() :]
    room = max_chars - len(status) - 1
    trace = [f"rule {rule.id} ({rule.layer})"]
    digest = _json(rule, output, room) if len(output) <= _MAX_EXAMINED_CHARS else ""
    if digest:
        trace.append("digested as JSON")
        values = re.sub(r'"https?://[^"\s]*"|"\w+":', "", output)
        body = digest if essentials_only else _with_names(digest, values, _names_room(output), room)
    else:
        body = _by_lines(choice, output, exit_code, rules, room, trace, essentials_only)
    text = f"{status}\n{body}" if status else body
    return Compacted(within(text, max_chars), rule.id, tuple(trace))


def _names_room(output: str) -> int:
    return min(max(int(len(output) * _NAMES_SHARE), _NAMES_LEAST_CHARS), _NAMES_MOST_CHARS)


def _with_names(body: str, omitted: str, names_chars: int, room: int) -> str:
    names = name_index(omitted, body, min(names_chars, room - len(body) - 1))
    return f"{body}\n{names}" if names else body


def status_line(exit_code: int | None) -> str:
    """A negative status is a signal's number, as Python and Node report it."""
    if not exit_code:
        return ""
    number = -exit_code if exit_code < 0 else exit_code - 128
    if number not in list(signal.Signals):
        return f"exit {exit_code}"
    return f"exit {128 + number} ({signal.Signals(number).name})"


def within(text: str, max_chars: int, head_share: float = 0.6) -> str:
    """The last resort: both ends of a text, whatever lies between."""
    if len(text) <= max_chars:
        return text
    kept = max_chars - len(characters_cut(len(text)))
    if kept <= 0:
        return text[: max(0, max_chars)]
    head = int(kept * head_share)
    return text[:head] + characters_cut(len(text) - kept) + text[len(text) - kept + head :]


def _json(rule: Rule, output: str, room: int) -> str:
    value = parse_json(output) if "digestJson" in rule.transforms else None
    if value is None:
        return ""
    wanted = min(room, max(_JSON_CHARS, len(output) // 4))
    return json_digest(value, lambda text: len(text) <= wanted, is_short=len(output) <= _JSON_CHARS)


def _by_lines(
    choice: RuleChoice,
    output: str,
    exit_code: int | None,
    rules: Mapping[str, Rule],
    room: int,
    trace: list[str],
    essentials_only: bool,
) -> str:
    rule = choice.rule
    if "prettyPrintJson" in rule.transforms:
        output = _pretty(output)
    mean_line = len(output) // (output.count("\n") + 1) + 1
    lines = OutputLines(bounded(output, min(_MAX_EXAMINED_CHARS, _MAX_EXAMINED_LINES * mean_line)))
    deadline = time.process_time() + PATTERN_SECONDS
    lines.trim(rule, deadline)
    applied = _with_tools_seen(choice, lines, rules, deadline)
    trace += [f"noise of {other.id} ({other.layer})" for other in applied[1:]]
    for each in applied:
        if each is not rule:
            lines.trim(each, deadline)
        lines.protect(each, deadline)
    healthy = not exit_code and FAILURE not in lines.severities
    if healthy and (message := _whole_output_message(rule, lines, deadline)):
        return f"{message}\n{lines_cut(len(lines.texts))}"
    # A run failed in words that are not known as a failure's: no line may be ruled out for that.
    unexplained = bool(exit_code) and FAILURE not in lines.severities
    counts = _filtered(lines, applied, deadline, keeps_all=unexplained)
    if healthy and rule.on_empty and not lines.live():
        counts.append(one_line(rule.on_empty))
    heading = "".join(f"[{note}]\n" for note in lines.notes)
    heading += f"{', '.join(counts)}\n" if counts else ""

    families = set() if choice.chained else {each.family for each in applied}
    # A script may carry on after an error and still exit 0. A test runner does not.
    passed = "test" in families and exit_code == 0 and not choice.hides_status
    passed = passed and not lines.has_verdict_of_failure()
    is_check = choice.asks_for_check and not families.isdisjoint(CHECKS)
    selection = Selection(lines, room - len(heading))
    selection.add_failures(succeeded=passed)
    has_tallies = selection.add_tallies()
    if not passed:
        selection.add_context()
    window = _widest_window((rule, *choice.others), failed=bool(exit_code))
    is_folded = "foldRepeats" in rule.transforms
    if is_folded and is_check and (passed or FAILURE in lines.severities):
        # Its failures and totals say what a check found, so its first lines are not needed.
        window = HeadAndTail(0, 1 if has_tallies else 4)
    selection.add_window(window, by_size=is_folded)
    selection.add_commits()
    selection.add_labelled(choice.echoed)
    if (is_folded or unexplained) and not essentials_only:
        selection.add_warnings(succeeded=passed)
        selection.add_odd_lines(chained=choice.chained)
    trace.append(
        f"{len(lines.texts):,} lines: {lines.severities.count(FAILURE):,} failures, "
        f"{len(lines.noise):,} noise, {len(selection.shown):,} shown"
    )
    body = heading + selection.written()
    if essentials_only or (passed and is_check):
        return body
    # Of a check, the names that matter are mostly in the failures shown.
    names_chars = _names_room(output) // (5 if is_check or passed else 1)
    return _with_names(body, selection.omitted(), names_chars, room)


def _filtered(
    lines: OutputLines, applied: list[Rule], deadline: float, *, keeps_all: bool
) -> list[str]:
    """Apply the rules' filters and folds, and give what the first rule's counters found."""
    rule = applied[0]
    for each in applied:
        lines.skip(each, deadline)
    counts = lines.counts(rule, deadline) if rule.counts_before_keep else None
    if not keeps_all:
        lines.keep_only(rule, deadline)
    if "dedupeAdjacent" in rule.transforms:
        lines.drop_adjacent_repeats()
    if counts is None:
        counts = lines.counts(rule, deadline)
    if "foldRepeats" in rule.transforms:
        lines.fold_repeats()
    if "foldWhitespace" in rule.transforms:
        lines.fold_whitespace()
    return counts


def _with_tools_seen(
    choice: RuleChoice, lines: OutputLines, rules: Mapping[str, Rule], deadline: float
) -> list[Rule]:
    """The chosen rules, and those of the tools that a script or task runner turns out to run."""
    applied = {rule.id: rule for rule in (choice.rule, *choice.others)}
    if "recognizeTools" in choice.rule.transforms and not choice.filtered:
        lines.fold_shared_prefix()
        texts = [text[:200] for text in lines.texts if text]
        sample = "\n".join(("", *texts[:: len(texts) // _SAMPLED_LINES + 1], *texts[-15:], ""))
        for rule in rules.values():
            if rule.recognize and rule.recognize.finder(deadline)(sample):
                applied.setdefault(rule.id, rule)
    return list(applied.values())


def _whole_output_message(rule: Rule, lines: OutputLines, deadline: float) -> str:
    text = "\n".join(lines.texts).strip() if rule.match_output else ""
    found = (message for message, pattern in rule.match_output if pattern.finder(deadline)(text))
    return next(found, "")


def _widest_window(rules: tuple[Rule, ...], *, failed: bool) -> HeadAndTail:
    windows = [rule.failure_window if failed else rule.window for rule in rules]
    if (0, 0) in windows:
        return HeadAndTail(0, 0)
    return HeadAndTail(max(head for head, _ in windows), max(tail for _, tail in windows))


def _pretty(output: str) -> str:
    if len(output) > _MAX_EXAMINED_CHARS or not output.lstrip().startswith(("{", "[")):
        return output
    try:
        return json.dumps(json.loads(output), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return output
