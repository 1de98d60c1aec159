"""Which changes explain a diff, and which of its hunks no session does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.events import Event
from tokenmizer_lsp.recall.lookup import Lookup, edit_of, writers_of
from tokenmizer_lsp.recall.story import CLOCK_SLACK_S, commits_of, commits_of_edit
from tokenmizer_lsp.workspace.anchors import essences
from tokenmizer_lsp.workspace.diffs import DiffHunk, FileDiff
from tokenmizer_lsp.workspace.line_keys import keys_of, unpacked_removals, weight, written_keys
from tokenmizer_lsp.workspace.revisions import Span

_LEAST_REMOVED = 0.5


class LineRange(NamedTuple):
    path: str
    start: int
    end: int
    """From 0, and included."""


@dataclass(slots=True)
class Part:
    """A change, and the lines of the diff that it accounts for."""

    change: Change
    lines: list[LineRange] = field(default_factory=list)


def explain(lookup: Lookup, span: Span) -> tuple[list[Part], list[LineRange]]:
    """The changes, oldest first, and what is left over."""
    parts: dict[str, Part] = {}
    unexplained: list[LineRange] = []
    for change in printing(lookup, span.commits):
        parts[change.id] = Part(change)
    for diff in span.diffs:
        if lookup.hides(diff.path):
            continue
        for start, end, owner in _file_runs(lookup, span, diff):
            if owner:
                parts.setdefault(owner.id, Part(owner)).lines.append(
                    LineRange(diff.path, start, end)
                )
            else:
                unexplained.append(LineRange(diff.path, start, end))
    return sorted(parts.values(), key=lambda part: (part.change.at, part.change.id)), unexplained


def printing(lookup: Lookup, hashes: Iterable[str]) -> list[Change]:
    """The changes whose sessions printed any of these hashes, whole or in part."""

    def by_prefix() -> dict[str, list[tuple[str, Change]]]:
        found: dict[str, list[tuple[str, Change]]] = {}
        for change in lookup.graph.changes():
            for commit in change.commits:
                found.setdefault(commit.hash[:7], []).append((commit.hash, change))
        return found

    printed = lookup.kept("printed commits", by_prefix)
    found = {
        change.id: change
        for name in hashes
        for own, change in printed.get(name[:7], ())
        if own.startswith(name) or name.startswith(own)
    }
    return list(found.values())


def blame(lookup: Lookup, path: str) -> list[tuple[int, int, Change]]:
    """Each run of lines that one change wrote."""
    lines = essences(lookup.tree.shown_text(path) or "")
    owners = _changes(lookup, lookup.writers(path))
    return [(a, b, change) for a, b, change in _runs(lines, range(len(lines)), owners) if change]


def _file_runs(
    lookup: Lookup, span: Span, diff: FileDiff
) -> Iterator[tuple[int, int, Change | None]]:
    edits = _edits_within(lookup, span, diff)
    if not diff.hunks or diff.deleted:
        whole = (e for e in edits if edit_of(e).change == "delete" or edit_of(e).moved_to)
        edit = next(whole, None)
        yield 0, 0, lookup.change_of(edit.id) if edit else _removing_file(lookup, span, diff)
        return
    text = "\n".join(diff.lines)
    lines, owners = essences(text), _changes(lookup, writers_of(edits, text) if edits else {})
    # Where an edit is too small or too common to be placed with certainty, the diff vouches for it.
    wrote = {key: e for e in reversed(edits) for key in written_keys(edit_of(e).anchors)}
    took = {key: e for e in reversed(edits) for key in unpacked_removals(edit_of(e).removed)}
    for hunk in diff.hunks:
        added = range(hunk.start, hunk.start + len(hunk.added))
        keys = zip(added, keys_of("\n".join(hunk.added)), strict=False)
        vouched = {line: wrote[key] for line, key in keys if key in wrote and line not in owners}
        owners |= _changes(lookup, vouched)
        runs = list(_runs(lines, added, owners))
        if runs:
            yield from runs
        elif any(essences("\n".join(hunk.removed))):
            edit = _remover(hunk, took)
            yield hunk.start, hunk.start, lookup.change_of(edit.id) if edit else None


def _edits_within(lookup: Lookup, span: Span, diff: FileDiff) -> list[Event]:
    """A file's edits, without those made after the span or committed before it."""

    def is_within(event: Event) -> bool:
        if event.at > span.base_at:
            return event.at <= span.head_at + CLOCK_SLACK_S
        linked = commits_of_edit(lookup, event, edit_of(event))
        # Commit times are whole seconds, so a squash of these commits may seem to precede them.
        if any(each.hash in span.commits for each in linked):
            return True
        if not linked and (change := lookup.change_of(event.id)):
            linked = commits_of(lookup, change)
        before = [each for each in linked if each.here and each.at < span.base_at + 1]
        return all(each.hash in span.commits for each in before)

    paths = {lookup.locate(name) or name for name in (diff.path, diff.old_path) if name}
    edits = {event.id: event for path in paths for event in lookup.edits(path)}
    return sorted(filter(is_within, edits.values()), key=lambda e: (-e.at, -e.order))


def _removing_file(lookup: Lookup, span: Span, diff: FileDiff) -> Change | None:
    """A file that a command removed or moved has no edit of its own, but its change lists it."""
    until = span.head_at + CLOCK_SLACK_S
    with_folders = [diff.path, *map(str, PurePosixPath(diff.path).parents[:-1])]
    found = lookup.graph.changes(files=with_folders, since=span.base_at, until=until, limit=1)
    return found[0] if found else None


def _remover(hunk: DiffHunk, took: Mapping[int, Event]) -> Event | None:
    keys = set(keys_of("\n".join(hunk.removed))) - {0}
    known = sorted(keys & took.keys())
    return took[known[0]] if weight(known) > _LEAST_REMOVED * weight(keys) else None


def _changes(lookup: Lookup, writers: Mapping[int, Event]) -> dict[int, Change]:
    found = ((line, lookup.change_of(edit.id)) for line, edit in writers.items())
    return {line: change for line, change in found if change}


def _runs(
    lines: Sequence[bytes], numbers: range, owners: Mapping[int, Change]
) -> Iterator[tuple[int, int, Change | None]]:
    """Unbroken runs of one owner, or of none. A line of bare punctuation breaks no run."""
    run: tuple[int, int, Change | None] | None = None
    for line in numbers:
        owner = owners.get(line)
        if not owner and not lines[line]:
            continue
        if run and (run[2] and run[2].id) == (owner and owner.id):
            run = run[0], line, owner
            continue
        if run:
            yield run
        run = line, line, owner
    if run:
        yield run
