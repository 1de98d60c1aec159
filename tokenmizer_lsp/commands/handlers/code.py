"""Commands that start from the code: a line, a range of lines, a file, and the open errors."""

from __future__ import annotations

from typing import Any

from tokenmizer_lsp.base.display import assistant_name, clip, counted, day, iso, one_line
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.facts import IN_FORCE, Node
from tokenmizer_lsp.commands.memory import GIT_PATIENCE_S, Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall import cards, error_places, hover, referee, reports, review
from tokenmizer_lsp.recall.lookup import Lookup, Place
from tokenmizer_lsp.recall.story import Story, commits_of, name_of, story_of
from tokenmizer_lsp.recall.wording import table

_MAX_STORIES = 10
_MAX_DECISIONS_LISTED = 2000
_BLAME_PATIENCE_S = 2.0
"""An editor asks for this at every pause in typing, and can do without the newest commit."""


def why_here(memory: Memory, uri: str, line: int | None = None) -> Result:
    """The story of a line, from 0, or with no line, of its file."""
    if line is None:
        whole = file(memory, uri=uri)
        found = {"answers": whole["decisions"], "changes": whole["changes"]}
        return {"text": whole["text"], "origin": None} | found
    path = _path_with_line(memory, uri, line)
    lookup = memory.lookup(GIT_PATIENCE_S)
    card = hover.card_at(lookup, path, line, None, "file")
    shown = cards.render(card, cards.Style(lookup.newest_at, lookup.branch), asked=True)
    change = card.story and card.story.change
    if not card.story:
        missing = f"No record of an assistant writing {one_line(path)}:{line + 1}."
        shown = f"{missing}\n---\n{shown}" if shown else missing
    elif change:
        head, newline, rest = shown.partition("\n")
        shown = f"{head} [{change.id}]{newline}{rest}"
    answers = (*card.decisions, *card.about_file, *card.fixed)
    return {
        "text": shown,
        "answers": [memory.as_json(node) for node in answers],
        "origin": _origin(memory, card.story) if card.story else None,
        "changes": [memory.change_json(change)] if change else [],
    }


def why_between(memory: Memory, uri: str, first: int, last: int) -> Result:
    """The changes that wrote a range of lines, from 0 and with both ends."""
    if first > last:
        raise BadArgument(f"why: the lines {first + 1}-{last + 1} run backwards")
    path = _path_with_line(memory, uri, last)
    lookup = memory.lookup(GIT_PATIENCE_S)
    parts: dict[str, review.Part] = {}
    for start, end, change in review.blame(lookup, path):
        if start <= last and end >= first:
            lines = review.LineRange(path, max(start, first), min(end, last))
            parts.setdefault(change.id, review.Part(change)).lines.append(lines)
    changes = [memory.change_json(part.change) for part in parts.values()]
    notes = [n for n in map(memory.present, hover.file_decisions(lookup, path)) if not n.edits]
    notes = [node for node in notes if node.files[0] == path and first < node.line <= last + 1]
    style = cards.Style(lookup.newest_at, lookup.branch)
    told = [reports.change_text(lookup, part.change, part.lines) for part in parts.values()]
    missing = f"No record of an assistant writing {one_line(path)}:{first + 1}-{last + 1}."
    answers = [*map(memory.as_json, notes), *(n for each in changes for n in each["decisions"])]
    return {
        "text": "\n\n".join(
            [*(told or [missing]), *(cards.decision_line(n, style) for n in notes)]
        ),
        "answers": list({node["id"]: node for node in answers}.values()),
        "origin": None,
        "changes": changes,
    }


def blame(memory: Memory, *, uri: str) -> Result:
    path = _path_with_line(memory, uri, 0)
    lookup = memory.lookup(_BLAME_PATIENCE_S if memory.watching else GIT_PATIENCE_S)
    runs = review.blame(lookup, path)
    rows = [
        (
            reports.line_span(start, end),
            change.id,
            next((commit.hash[:7] for commit in commits_of(lookup, change)), ""),
            f"{assistant_name(change.assistant)}, {day(change.until, lookup.newest_at)}",
            one_line(name_of(lookup, change)),
        )
        for start, end, change in runs
    ]
    changes = {change.id: change for _, _, change in runs}
    return {
        "text": table(rows) or f"No record of an assistant writing {one_line(path)}.",
        "ranges": [{"start": start, "end": end, "change": each.id} for start, end, each in runs],
        "changes": [memory.change_json(change) for change in changes.values()],
    }


def file(memory: Memory, *, uri: str) -> Result:
    path, lookup = path_in(memory, uri), memory.lookup(GIT_PATIENCE_S)
    style = cards.Style(lookup.newest_at, lookup.branch)
    decisions, edits = hover.file_decisions(lookup, path), lookup.edits(path)
    placed = error_places.errors_in(lookup, path)
    stories: dict[str, Story] = {}
    for edit in edits:
        change = lookup.change_of(edit.id)
        known = stories.get(key := change.id if change else edit.session)
        if (known and not known.reason) or (not known and len(stories) < _MAX_STORIES):
            told = story_of(lookup, edit)
            stories[key] = told if told.reason or not known else known
    sections = {
        "Decisions": [f"{cards.decision_line(node, style)} [{node.id}]" for node in decisions],
        "Open errors": [_error_line(lookup, node, place) for node, place in placed],
        "Changes": ["\n    ".join(cards.story_lines(told, style)) for told in stories.values()],
    }
    counts = cards.tally(len(decisions), len(placed), len(edits))
    lines = [f"{one_line(path)}: {counts}" if counts else f"No record of {one_line(path)}."]
    for heading, items in sections.items():
        lines += ["", heading, *(f"  {item}" for item in items)] if items else []
    return {
        "text": "\n".join(lines),
        "path": path,
        "decisions": [memory.as_json(node) for node in decisions],
        "errors": [_error_json(memory, node, place) for node, place in placed],
        "edits": [_origin(memory, told) for told in stories.values()],
        "changes": [memory.change_json(told.change) for told in stories.values() if told.change],
    }


def files(memory: Memory) -> Result:
    lookup = memory.lookup()
    labels: dict[str, list[str]] = {}
    nodes = memory.store.nodes(["decision"], statuses=IN_FORCE, limit=_MAX_DECISIONS_LISTED)
    for node in nodes:
        if referee.stands(lookup, node, memory.tree.patience_s()):
            for path in dict.fromkeys(filter(None, map(lookup.locate, node.files))):
                labels.setdefault(path, []).append(node.label)
    by_path = error_places.open_errors(lookup)
    failing = {path: len(error_places.errors_in(lookup, path)) for path in by_path if path}
    paths = sorted({*labels, *(path for path, count in failing.items() if count)})
    listed = [(path, labels.get(path, []), failing.get(path, 0)) for path in paths]
    lines = [f"{one_line(path)}: {cards.tally(len(said), count)}" for path, said, count in listed]
    return {
        "text": "\n".join(lines) or "No file has a decision or an open error.",
        "files": [
            {"path": path, "uri": (memory.root / path).as_uri(), "decisions": said, "errors": count}
            for path, said, count in listed
        ],
    }


def errors(memory: Memory) -> Result:
    lookup = memory.lookup()
    found = error_places.listed_errors(lookup)
    lines = [_error_line(lookup, node, place) for node, place in found]
    return {
        "text": "\n".join(lines) or "No open errors.",
        "errors": [_error_json(memory, node, place) for node, place in found],
    }


def path_in(memory: Memory, uri: str) -> str:
    path = memory.tree.relative(uri)
    if path is None:
        raise BadArgument(f"{clip(uri, 200)} is outside the workspace {memory.root}")
    if not path:
        raise BadArgument(f"{clip(uri, 200)} is the workspace itself; name a file in it")
    return memory.tree.locate(path) or path


def _path_with_line(memory: Memory, uri: str, line: int) -> str:
    path = path_in(memory, uri)
    text = memory.tree.shown_text(path)
    if text is None:
        raise UserError(f"{one_line(path)} is missing, is not text, or is larger than 2 MB")
    if line > text.count("\n"):
        length = counted(len(text.removesuffix("\n").split("\n")), "line")
        raise BadArgument(f"{one_line(path)} has only {length}, so no line {line + 1}")
    return path


def _origin(memory: Memory, told: Story) -> dict[str, Any]:
    edit = told.edit
    decided = (n for n in memory.store.decisions_of([edit.id]) if n.grade == "confirmed")
    reasons = (told.reason, *(node.rationale for node in decided))
    return {
        "assistant": edit.assistant,
        "session": edit.session,
        "at": iso(edit.at),
        "request": told.request or None,
        "reason": next(filter(None, reasons), None),
        "event": edit.id,
        "change": told.change.id if told.change else None,
        "title": told.title or None,
        "commit": told.commit or None,
    }


def _error_line(lookup: Lookup, node: Node, place: Place | None) -> str:
    where = one_line(f"{place.path}:{place.line + 1}:") + " " if place else ""
    return f"{where}{cards.error_line(node, cards.Style(lookup.newest_at))} [{node.id}]"


def _error_json(memory: Memory, node: Node, place: Place | None) -> dict[str, Any]:
    return memory.as_json(node) | {
        "uri": (memory.root / place.path).as_uri() if place else None,
        "line": place.line if place else None,
        "column": place.column if place else None,
    }
