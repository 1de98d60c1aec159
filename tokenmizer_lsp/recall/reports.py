"""Changes written up: for a pull request, for a stand-up note, and in answer to `why`."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from itertools import groupby

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.display import (
    WEEKDAYS,
    assistant_name,
    counted,
    day,
    markdown_code,
    one_line,
)
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.recall.cards import Row, Style, error_line, story_rows
from tokenmizer_lsp.recall.error_places import listed_errors
from tokenmizer_lsp.recall.lookup import Lookup
from tokenmizer_lsp.recall.referee import stands, verdict
from tokenmizer_lsp.recall.review import LineRange, Part
from tokenmizer_lsp.recall.story import commits_of, decisions_of, name_of, repeats
from tokenmizer_lsp.workspace.revisions import Span

_MAX_TOLD = 3
_MAX_DECISIONS = 3
_MAX_COMMAND_CHARS = 40
_JOINED_GAP_LINES = 3
_MAX_INFERRED = 2
_MAX_CHECKS = 3
_MAX_FILES = 6
_MAX_RANGES = 3
_MAX_COMMITS = 3
_MAX_UNEXPLAINED_FILES = 30


def review_text(
    lookup: Lookup, span: Span, parts: Sequence[Part], unexplained: Sequence[LineRange]
) -> str:
    if not span.diffs:
        return f"Nothing to review: no file differs from {span.base[:7]}."
    style = Style(lookup.newest_at, markdown=True)
    commits = [counted(len(span.commits), "commit")] if span.commits else []
    scope = " and ".join([*commits, *([] if span.head else ["the uncommitted work"])])
    counts = f"{counted(len(parts), 'change')} in {counted(len(span.diffs), 'file')}"
    blocks = ["## What changed, and why", f"{counts}, from {scope} since {span.base[:7]}."]
    by_commit: dict[str, list[Part]] = {}
    for part in parts:
        printed = (commit.subject for commit in part.change.commits)
        key = next(printed, "") or _ids(lookup, part.change, span.commits)[0]
        by_commit.setdefault(key, []).append(part)
    told: set[Row] = set()
    for together in by_commit.values():
        blocks += _section(lookup, span, together, told)
    sessions, paths = {part.change.session for part in parts}, {diff.path for diff in span.diffs}
    failing = [
        "- "
        + (f"{markdown_code(f'{at.path}:{at.line + 1}')} " if at else "")
        + error_line(node, style)
        for node, at in listed_errors(lookup)
        if node.latest.session in sessions or (at and at.path in paths and not span.head)
    ]
    blocks += ["## Still failing", "\n".join(failing)] if failing else []
    if unexplained:
        files = [list(lines) for _, lines in groupby(unexplained, key=lambda each: each.path)]
        items = [f"- {_places(lines, 1)}" for lines in files[:_MAX_UNEXPLAINED_FILES]]
        if more := files[_MAX_UNEXPLAINED_FILES:]:
            items.append(f"- and {counted(len(more), 'more file')}")
        blocks += ["## Not explained by any session", "\n".join(items)]
    return "\n\n".join(filter(None, blocks))


def _section(lookup: Lookup, span: Span, parts: Sequence[Part], told: set[Row]) -> list[str]:
    """The changes of one commit, told by the largest. Rows that are `told` are not repeated."""
    style = Style(lookup.newest_at, markdown=True)
    largest = sorted(parts, key=lambda part: -sum(e.end - e.start + 1 for e in part.lines))
    chief = largest[0].change
    items: list[str] = []
    for part in largest[: _MAX_TOLD if len(parts) <= _MAX_TOLD else 2]:
        name = name_of(lookup, part.change)
        rows = [row for row in _rows(lookup, part.change) if row not in told]
        told.update(rows)
        is_another = name != name_of(lookup, chief)
        items += [f"- **Also:** {style.text(name)}"] * is_another
        items += [f"{'  ' * is_another}- **{label}:** {style.text(text)}" for label, text in rows]
    items += _checks(parts[-1].change)
    if lines := sorted(each for part in parts for each in part.lines):
        items.append(f"- **Files:** {_places(lines, _MAX_FILES)}")
    title = style.text(name_of(lookup, chief))
    return [f"### {title}", _source(lookup, chief, span.commits), "\n".join(items)]


def log_text(lookup: Lookup, changes: Sequence[Change]) -> str:
    """A list for each day, newest first. Changes that share a name are one item."""
    style, blocks = Style(lookup.newest_at, markdown=True), []
    told: set[str] = set()
    for date, of_day in groupby(changes, key=lambda change: day(change.until, lookup.newest_at)):
        by_name: dict[str, list[Change]] = {}
        for change in of_day:
            by_name.setdefault(name_of(lookup, change), []).append(change)
        items = []
        for name, alike in by_name.items():
            files = list(dict.fromkeys(path for each in alike for path in lookup.files_of(each)))
            where = markdown_code(files[0]) if len(files) == 1 else counted(len(files), "file")
            ids = _ids(lookup, alike[0])[:1]
            items.append(f"- {style.text(name)} ({', '.join([where, *ids])})")
            for node in (node for each in alike for node in decisions_of(lookup, each)):
                if node.grade == "confirmed" and node.id not in told and stands(lookup, node):
                    told.add(node.id)
                    items.append(f"  - Decided: {style.text(node.label)}")
        weekday = WEEKDAYS[time.localtime(alike[0].until).tm_wday]
        blocks += [f"## {weekday} {date}", "\n".join(items)]
    return "\n\n".join(blocks)


def change_text(lookup: Lookup, change: Change, lines: Sequence[LineRange] = ()) -> str:
    """One change as plain text, with the id that `turn` and `why` take."""
    head = f"{one_line(name_of(lookup, change))} · {_source(lookup, change)}"
    head += "" if change.id in head else f" [{change.id}]"
    rows = _rows(lookup, change)
    places = lines or [LineRange(path, 0, -1) for path in lookup.files_of(change)]
    rows.append(("Files", _places(places, _MAX_FILES, markdown=False)))
    return "\n".join([head, *(f"  {label}: {one_line(text)}" for label, text in rows)])


def _rows(lookup: Lookup, change: Change) -> list[Row]:
    decisions = decisions_of(lookup, change)
    standing = [node for node in decisions if stands(lookup, node) or _is_unmerged(lookup, node)]
    request, reason = (each.text if each else "" for each in (change.request, change.reason))
    confirmed = sum(node.grade == "confirmed" for node in standing)
    shown = standing[: max(confirmed, _MAX_INFERRED)]
    rows = story_rows(name_of(lookup, change), request, reason, shown)
    said = " ".join(text for _, text in rows)
    rejected = dict.fromkeys(other for node in standing for other in node.rejected)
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


def _source(lookup: Lookup, change: Change, within: frozenset[str] | None = None) -> str:
    """`Claude Code, 13 May · 4be1c09`"""
    said = f"{assistant_name(change.assistant)}, {day(change.until, lookup.newest_at)}"
    return f"{said} · {', '.join(_ids(lookup, change, within)[:_MAX_COMMITS])}"


def _ids(lookup: Lookup, change: Change, within: frozenset[str] | None = None) -> list[str]:
    """What to give `why`: its commits, or its own id while it has none."""
    commits = commits_of(lookup, change)
    here = [each for each in commits if (each.hash in within if within else each.here)]
    return [each.hash[:7] for each in here or commits] or [change.id]


def _checks(change: Change) -> list[str]:
    """Those that passed. A later change may have mended the others, or else they still fail."""
    failed = {each.check.tool for each in change.checks if not each.passed}
    passed = (each.check for each in change.checks if each.check.tool not in failed)
    names = (c.command if 0 < len(c.command) <= _MAX_COMMAND_CHARS else c.tool for c in passed)
    said = [markdown_code(one_line(name)) for name in dict.fromkeys(names)]
    return [f"- **Passed:** {', '.join(said[-_MAX_CHECKS:])}"] if said else []


def _places(lines: Iterable[LineRange], most: int, *, markdown: bool = True) -> str:
    """`a.py:1-20,34`, for each of the files with the most lines."""
    by_path: dict[str, list[LineRange]] = {}
    for each in lines:
        own = by_path.setdefault(each.path, [])
        if own and each.start - own[-1].end <= _JOINED_GAP_LINES:
            own[-1] = own[-1]._replace(end=max(each.end, own[-1].end))
        else:
            own.append(each)
    largest = sorted(by_path.values(), key=lambda own: -sum(e.end - e.start for e in own))
    shown = []
    for own in largest[:most]:
        spans = [line_span(e.start, e.end) for e in own if e.end > 0]
        listed = ",".join(spans[:_MAX_RANGES] + ["…"] * (len(spans) > _MAX_RANGES))
        place = one_line(f"{own[0].path}:{listed}" if listed else own[0].path)
        shown.append(markdown_code(place) if markdown else place)
    return ", ".join(shown) + (f" and {len(largest) - most} more" if len(largest) > most else "")


def line_span(start: int, end: int) -> str:
    """Lines from 0 as people write them: `7` or `7-12`."""
    return f"{start + 1}-{end + 1}" if end > start else str(start + 1)
