"""Commands that start from the code: a line, a file, the open errors, and the turn behind them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tokenmizer_lsp.base.display import assistant_name, clip, counted, day, iso, one_line
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.commands.handlers.code_lookup import CURRENT_DECISIONS, Lookup, Place
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall import cards, story, turn_document
from tokenmizer_lsp.recall.story import Story

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory

_MAX_STORIES = 10
_MAX_DECISIONS_LISTED = 2000


def why_here(memory: Memory, uri: str, line: int | None = None) -> Result:
    """The story of a line, from 0, or with no line, of its file."""
    if line is None:
        whole = file(memory, uri=uri)
        return {"text": whole["text"], "answers": whole["decisions"], "origin": None}
    lookup, path = Lookup(memory), _path(memory, uri)
    text = memory.tree.shown_text(path)
    if text is None:
        raise UserError(f"{one_line(path)} is missing, is not text, or is larger than 2 MB")
    if line > text.count("\n"):
        length = counted(len(text.removesuffix("\n").split("\n")), "line")
        raise BadArgument(f"{one_line(path)} has only {length}")
    card = lookup.card(path, line, whole_file=True)
    shown = cards.render(card, lookup.style())
    if not card.story:
        missing = f"No record of an assistant writing {one_line(path)}:{line + 1}."
        shown = f"{missing}\n---\n{shown}" if shown else missing
    return {
        "text": shown,
        "answers": [memory.as_json(node) for node in (*card.decisions, *card.fixed)],
        "origin": _origin(card.story) if card.story else None,
    }


def file(memory: Memory, *, uri: str) -> Result:
    lookup, path = Lookup(memory), _path(memory, uri)
    style = lookup.style()
    decisions, placed, edits = lookup.decisions(path), lookup.errors_in(path), lookup.edits(path)
    stories: dict[tuple[str, str], Story] = {}
    for edit in edits[: 4 * _MAX_STORIES]:
        told = lookup.story(edit)
        known = stories.get(key := (edit.session, told.request))
        if (known and told.reason and not known.reason) or (
            not known and len(stories) < _MAX_STORIES
        ):
            stories[key] = told
    sections = {
        "Decisions": [cards.decision_line(node, style) for node in decisions],
        "Open errors": [_error_line(node, place, style) for node, place in placed],
        "Edits": [
            "\n    ".join(cards.story_lines(told, (), style, "Edited")) for told in stories.values()
        ],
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
        "edits": [_origin(told) for told in stories.values()],
    }


def files(memory: Memory) -> Result:
    lookup = Lookup(memory)
    labels: dict[str, list[str]] = {}
    nodes = memory.store.nodes(
        ["decision"], statuses=CURRENT_DECISIONS, limit=_MAX_DECISIONS_LISTED
    )
    for node in nodes:
        for path in dict.fromkeys(filter(None, map(lookup.locate, node.files))):
            labels.setdefault(path, []).append(node.label)
    failing = {path: len(lookup.errors_in(path)) for path in lookup.open_errors() if path}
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
    lookup = Lookup(memory)
    by_path = lookup.open_errors()
    found: list[tuple[Node, Place | None]] = [
        each
        for path in sorted(filter(None, by_path))
        for each in sorted(lookup.errors_in(path), key=lambda error: error.place)
    ]
    placed = {node.id for node, _ in found}
    found += [
        (node, None)
        for nodes in by_path.values()
        for node in nodes
        if node.id not in placed and lookup.against_code(node).status == "open"
    ]
    lines = [_error_line(node, place, lookup.style()) for node, place in found]
    return {
        "text": "\n".join(lines) or "No open errors.",
        "errors": [_error_json(memory, node, place) for node, place in found],
    }


def turn(memory: Memory, *, id: str) -> Result:
    store = memory.store
    node = store.node(id)
    evidence = node and (node.evidence[0] if node.type == "decision" else node.latest)
    event = store.event(evidence.event if evidence else id)
    if not event:
        raise UserError(f"there is no node or event with the id {clip(id, 40)!r}")
    turns = store.window_of(event.id, story.TURNS_SEARCHED)
    if event.agent:
        request, shown = story.request_of(Lookup(memory).asking_turns(event))[0], turns[-1:]
    else:
        request, asked_in = story.request_of(turns)
        shown = list(asked_in) or turns[-1:]
    title = turn_document.title_of(event, request, store.newest_at())
    return {"text": turn_document.render(shown, event, title), "title": title}


def error_source(node: Node, style: cards.Style) -> str:
    """`pytest -q, Codex, 13 May`: what reported an error, and when."""
    command = [clip(node.check.command, 80)] if node.check and node.check.command else []
    seen = node.latest
    return ", ".join([*command, assistant_name(seen.assistant), day(seen.at, style.newest_at)])


def _path(memory: Memory, uri: str) -> str:
    path = memory.tree.relative(uri)
    if path is None:
        raise BadArgument(f"{clip(uri, 200)} is outside the workspace {memory.root}")
    if not path:
        raise BadArgument(f"{clip(uri, 200)} is the workspace itself; name a file in it")
    return memory.tree.locate(path) or path


def _origin(told: Story) -> dict[str, Any]:
    edit = told.edit
    return {
        "assistant": edit.assistant,
        "session": edit.session,
        "at": iso(edit.at),
        "request": told.request or None,
        "reason": told.reason or None,
        "event": edit.id,
    }


def _error_line(node: Node, place: Place | None, style: cards.Style) -> str:
    where = f"{place.path}:{place.line + 1}: " if place else ""
    return one_line(f"{where}{node.label} ({error_source(node, style)}) [{node.id}]")


def _error_json(memory: Memory, node: Node, place: Place | None) -> dict[str, Any]:
    return memory.as_json(node) | {
        "uri": (memory.root / place.path).as_uri() if place else None,
        "line": place.line if place else None,
        "column": place.column if place else None,
    }
