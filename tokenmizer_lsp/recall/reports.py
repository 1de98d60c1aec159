"""Changes written up: for a pull request, for a stand-up note, and in answer to `why`."""

from __future__ import annotations

import posixpath
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.display import (
    WEEKDAYS,
    assistant_name,
    counted,
    day,
    markdown_code,
    markdown_text,
    one_line,
)
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.recall.cards import Row, Style, error_line, story_rows
from tokenmizer_lsp.recall.error_places import listed_errors
from tokenmizer_lsp.recall.lookup import Lookup
from tokenmizer_lsp.recall.referee import stands, verdict
from tokenmizer_lsp.recall.review import LineRange, Part
from tokenmizer_lsp.recall.story import (
    commits_of,
    decisions_of,
    name_of,
    repeats,
    subject_of,
    sureness,
    words_of,
)
from tokenmizer_lsp.workspace.commits import GitCommit
from tokenmizer_lsp.workspace.revisions import Span

_MAX_DECISIONS = 3
_MAX_COMMAND_CHARS = 40
_JOINED_GAP_LINES = 3
_MAX_INFERRED = 2
_MAX_CHECKS = 5
_MAX_FILES = 6
_MAX_NAMES = 4
_MAX_RANGES = 3
_MAX_COMMITS = 3
_MAX_UNEXPLAINED = 12
_LEAST_SHARED = 2
"""How many words a request must share with the title and reason to be quoted in a review."""


def review_text(
    lookup: Lookup, span: Span, parts: Sequence[Part], unexplained: Sequence[LineRange]
) -> str:
    if not span.diffs:
        return f"Nothing to review: no file differs from {span.base[:7]}."
    style = Style(lookup.newest_at, markdown=True)
    changes = [part.change for part in parts]
    commits = [counted(len(span.commits), "commit")] if span.commits else []
    scope = " and ".join([*commits, *([] if span.head else ["the uncommitted work"])])
    opening = f"{counted(len(span.diffs), 'file')}, from {scope} since {span.base[:7]}."
    if changes:
        assistants = dict.fromkeys(assistant_name(change.assistant) for change in changes)
        days = dict.fromkeys(
            day(each.until, lookup.newest_at) for each in (changes[0], changes[-1])
        )
        opening += f" Written with {' and '.join(assistants)}, {' to '.join(days)}."
    blocks = ["## What changed, and why", opening]
    lines = {part.change.id: part.lines for part in parts}
    told: set[Row] = set()
    for title, together in _by_title(lookup, changes, span.commits).items():
        together.sort(key=lambda change: -_size(lines[change.id]))
        rows = [row for row in _summary(lookup, title, together) if row not in told]
        told.update(rows)
        items = [f"- **{label}:** {style.text(text)}" for label, text in rows]
        own = [each for change in together for each in lines[change.id]]
        if names := _file_names(each[0].path for each in _by_file(own)):
            items.append(f"- **Files:** {names}")
        ids = ", ".join(_hashes(lookup, together, span.commits)[:_MAX_COMMITS])
        blocks += [f"### {style.text(title)} ({ids or 'uncommitted'})", "\n".join(items)]
    sessions, paths = {change.session for change in changes}, {diff.path for diff in span.diffs}
    failing = [
        "- "
        + (f"{markdown_code(f'{at.path}:{at.line + 1}')} " if at else "")
        + error_line(node, style)
        for node, at in listed_errors(lookup)
        if node.latest.session in sessions or (at and at.path in paths and not span.head)
    ]
    for heading, items in (
        ("Checks that passed", _passed(changes)),
        ("Still failing", failing),
        ("Not explained by any session", _unexplained(lookup, span, changes, unexplained)),
    ):
        blocks += [f"## {heading}", "\n".join(items)] if items else []
    return "\n\n".join(filter(None, blocks))


def log_text(lookup: Lookup, changes: Sequence[Change]) -> str:
    """A list for each day, newest first."""
    style, blocks = Style(lookup.newest_at, markdown=True), []
    told: set[str] = set()
    for date, of_day in groupby(changes, key=lambda change: day(change.until, lookup.newest_at)):
        items = []
        for title, together in _by_title(lookup, of_day).items():
            files = list(dict.fromkeys(path for each in together for path in lookup.files_of(each)))
            where = _file_names(files) if len(files) == 1 else counted(len(files), "file")
            name = next(iter(_hashes(lookup, together)), together[0].id)
            items.append(f"- {style.text(title)} ({where}, {name})")
            items += [f"  - {style.text(other)}" for other in _subtitles(title, together)]
            for node in (node for each in together for node in decisions_of(lookup, each)):
                if node.grade == "confirmed" and node.id not in told and stands(lookup, node):
                    told.add(node.id)
                    items.append(f"  - Decided: {style.text(node.label)}")
        weekday = WEEKDAYS[time.localtime(together[0].until).tm_wday]
        blocks += [f"## {weekday} {date}", "\n".join(items)]
    return "\n\n".join(blocks)


def _by_title(
    lookup: Lookup, changes: Iterable[Change], within: frozenset[str] | None = None
) -> dict[str, list[Change]]:
    """Changes that share a commit go under its subject, if that says something. No title recurs."""
    by_subject: dict[str, list[Change]] = {}
    for change in changes:
        subjects = (subject_of(lookup, each) for each in _commits(lookup, change, within)[:1])
        by_subject.setdefault(next(subjects, "") or name_of(lookup, change), []).append(change)
    by_title: dict[str, list[Change]] = {}
    for subject, together in by_subject.items():
        title = subject if len(together) > 1 else name_of(lookup, together[0])
        by_title.setdefault(title, []).extend(together)
    return by_title


def _subtitles(title: str, changes: Sequence[Change]) -> list[str]:
    """Only those that a model gave: a guessed title is seldom worth a line beside a commit's."""
    titles = dict.fromkeys(change.title for change in changes if change.grade == "confirmed")
    return [other for other in titles if other and not repeats(other, title)]


def _summary(lookup: Lookup, title: str, changes: Sequence[Change]) -> list[Row]:
    """One request, one reason and the decisions of some changes, which come largest first."""
    reason = next((change.reason.text for change in changes if change.reason), "")
    # "Run the review skill" did lead to edits, but tells a reader nothing about these.
    about = words_of(f"{title} {reason}")
    requests = [
        request.text
        for change in changes
        if (request := change.request)
        and not request.text.startswith("/")
        and (change.grade == "confirmed" or len(about & words_of(request.text)) >= _LEAST_SHARED)
    ]
    asked = max(requests, key=lambda text: len(about & words_of(text)), default="")
    decisions = {
        node.id: node
        for change in changes
        for node in decisions_of(lookup, change)
        if node.grade == "confirmed" or not repeats(node.label, f"{title} {reason}")
    }
    rows = _rows(lookup, title, asked, reason, sorted(decisions.values(), key=sureness), 1)
    return rows + [("Also", other) for other in _subtitles(title, changes)]


def _unexplained(
    lookup: Lookup, span: Span, changes: Sequence[Change], lines: Sequence[LineRange]
) -> list[str]:
    """The commits with no change behind them, other than merges, and then the lines."""
    explained = {commit.hash for change in changes for commit in commits_of(lookup, change)}
    others = (lookup.commits.named(each) for each in span.commits - explained if lines)
    commits = [
        f"{markdown_text(commit.subject)} ({commit.hash[:7]})"
        for commit in sorted(filter(None, others), key=lambda commit: (commit.at, commit.hash))
        if commit.files
    ]
    items = [f"- {each}" for each in commits[:_MAX_UNEXPLAINED]]
    if rest := commits[_MAX_UNEXPLAINED:]:
        items.append(f"- and {counted(len(rest), 'more commit')}")
    places = [markdown_code(_place(own)) for own in _by_file(lines)]
    return [*items, f"- **Lines:** {_first(places, _MAX_NAMES)}"] if lines else []


def change_text(lookup: Lookup, change: Change, lines: Sequence[LineRange] = ()) -> str:
    """One change as plain text, with the id that `turn` and `why` take."""
    name, hashes = name_of(lookup, change), ", ".join(_hashes(lookup, [change])[:_MAX_COMMITS])
    source = f"{assistant_name(change.assistant)}, {day(change.until, lookup.newest_at)}"
    head = f"{one_line(name)} · {source} · {f'{hashes} [{change.id}]' if hashes else change.id}"
    request, reason = (each.text if each else "" for each in (change.request, change.reason))
    rows = _rows(lookup, name, request, reason, decisions_of(lookup, change), _MAX_INFERRED)
    places = lines or [LineRange(path, 0, -1) for path in lookup.files_of(change)]
    rows.append(("Files", _first([_place(own) for own in _by_file(places)], _MAX_FILES)))
    return "\n".join([head, *(f"  {label}: {one_line(text)}" for label, text in rows)])


def _rows(
    lookup: Lookup, title: str, request: str, reason: str, decisions: Sequence[Node], most: int
) -> list[Row]:
    """Every confirmed decision is told, and inferred ones until there are `most` in all."""
    standing = [node for node in decisions if stands(lookup, node) or _is_unmerged(lookup, node)]
    confirmed = [node for node in standing if node.grade == "confirmed"]
    rows = story_rows(title, request, reason, standing[: max(len(confirmed), most)])
    said = " ".join(text for _, text in rows)
    rejected = dict.fromkeys(other for node in confirmed for other in node.rejected)
    if others := [other for other in rejected if not repeats(other, said)]:
        rows.append(("Turned down", "; ".join(others[:_MAX_DECISIONS])))
    undone = [n for n in decisions if n not in standing and _is_undone(lookup, n)][:_MAX_DECISIONS]
    return rows + [("Since undone", _undone(lookup, node)) for node in undone]


def _is_unmerged(lookup: Lookup, decision: Node) -> bool:
    return decision.current and verdict(lookup, decision).code == "elsewhere"


def _is_undone(lookup: Lookup, decision: Node) -> bool:
    return decision.grade == "confirmed" or bool(verdict(lookup, decision).note(0))


def _undone(lookup: Lookup, decision: Node) -> str:
    note = verdict(lookup, decision).note(lookup.newest_at)
    return decision.label.rstrip(" .") + (f" ({note})" if note else "")


def _commits(lookup: Lookup, change: Change, within: frozenset[str] | None) -> list[GitCommit]:
    """Those in the range, or else in this checkout, if there are any."""
    commits = commits_of(lookup, change)
    return [each for each in commits if (each.hash in within if within else each.here)] or commits


def _hashes(
    lookup: Lookup, changes: Iterable[Change], within: frozenset[str] | None = None
) -> list[str]:
    commits = (each for change in changes for each in _commits(lookup, change, within))
    return list(dict.fromkeys(each.hash[:7] for each in commits))


def _passed(changes: Sequence[Change]) -> list[str]:
    """For each tool, its last run, unless the last change to use that tool saw it fail."""
    last: dict[str, str] = {}
    for change in changes:
        failed = {each.check.tool for each in change.checks if not each.passed}
        for check in (each.check for each in change.checks):
            name = check.command if 0 < len(check.command) <= _MAX_COMMAND_CHARS else check.tool
            last[check.tool] = "" if check.tool in failed else name
    names = list(dict.fromkeys(filter(None, last.values())))[-_MAX_CHECKS:]
    return [", ".join(markdown_code(one_line(name)) for name in names)] if names else []


def _size(lines: Iterable[LineRange]) -> int:
    return sum(each.end - each.start + 1 for each in lines)


def _by_file(lines: Iterable[LineRange]) -> list[list[LineRange]]:
    """Each file's ranges, with near ones joined. The file with the most lines is first."""
    by_path: dict[str, list[LineRange]] = {}
    for each in sorted(lines):
        own = by_path.setdefault(each.path, [])
        if own and each.start - own[-1].end <= _JOINED_GAP_LINES:
            own[-1] = own[-1]._replace(end=max(each.end, own[-1].end))
        else:
            own.append(each)
    return sorted(by_path.values(), key=lambda own: -_size(own))


def _place(own: Sequence[LineRange]) -> str:
    """`a.py:1-20,34`"""
    spans = [line_span(each.start, each.end) for each in own if each.end > 0]
    listed = ",".join(spans[:_MAX_RANGES] + ["…"] * (len(spans) > _MAX_RANGES))
    return one_line(f"{own[0].path}:{listed}" if listed else own[0].path)


def _file_names(paths: Iterable[str]) -> str:
    """Without folders, except where two files share a name."""
    names = {path: posixpath.basename(path) for path in paths}
    uses = Counter(names.values())
    shown = (name if uses[name] == 1 else path for path, name in names.items())
    return _first([markdown_code(one_line(name)) for name in shown], _MAX_NAMES)


def _first(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


def line_span(start: int, end: int) -> str:
    """Lines from 0 as people write them: `7` or `7-12`."""
    return f"{start + 1}-{end + 1}" if end > start else str(start + 1)
