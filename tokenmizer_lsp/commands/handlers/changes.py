"""Commands about pieces of work: review, log, and the conversations behind them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tokenmizer_lsp.assistants.catalog import reopen_command
from tokenmizer_lsp.base.dates import period
from tokenmizer_lsp.base.display import clip, day, iso, one_line
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.events import Event, Rewind
from tokenmizer_lsp.base.turns import Turn, split_turns
from tokenmizer_lsp.commands.handlers.code import path_in
from tokenmizer_lsp.commands.memory import GIT_PATIENCE_S, Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall import reports, turn_document
from tokenmizer_lsp.recall.review import explain
from tokenmizer_lsp.recall.story import name_of
from tokenmizer_lsp.workspace.revisions import span_of_range

_MAX_TURNS_SHOWN = 4


def review(memory: Memory, *, range: str = "") -> Result:
    span = span_of_range(memory.tree, range.strip())
    lookup = memory.lookup(GIT_PATIENCE_S)
    parts, unexplained = explain(lookup, span)
    return {
        "text": reports.review_text(lookup, span, parts, unexplained),
        "changes": [
            memory.change_json(part.change) | {"ranges": [each._asdict() for each in part.lines]}
            for part in parts
        ],
        "unexplained": [each._asdict() for each in unexplained],
        "base": span.base,
        "head": span.head or None,
        "renamed": {diff.path: diff.old_path for diff in span.diffs if diff.old_path},
    }


def log(
    memory: Memory, *, since: str = "", until: str = "", uri: str = "", limit: int | None = None
) -> Result:
    earliest, latest = period("log", since, until)
    lookup = memory.lookup(GIT_PATIENCE_S)
    path = path_in(memory, uri) if uri else ""
    in_folder = bool(path) and (memory.root / path).is_dir()
    names = lookup.names(path) if path and not in_folder else []
    changes = [
        change
        for change in memory.store.changes(files=names, since=earliest, until=latest)
        if any(not in_folder or each.startswith(f"{path}/") for each in lookup.files_of(change))
    ][:limit]
    if path and not changes and not memory.tree.exists(path) and not lookup.edits(path):
        raise BadArgument(f"log: there is no file or folder {one_line(path)}")
    scope = [f"to {one_line(path)}"] if path else []
    scope += [f"since {day(earliest, lookup.newest_at)}"] if earliest > -math.inf else []
    scope += [f"until {day(latest, lookup.newest_at)}"] if latest < math.inf else []
    nothing = " ".join(["No changes", *scope, "are on record."])
    return {
        "text": reports.log_text(lookup, changes) or nothing,
        "changes": [memory.change_json(change) for change in changes],
    }


def session(memory: Memory, *, id: str) -> Result:
    store = memory.store
    event = None if store.session(id.strip()) else _event_named(memory, id.strip())
    found = memory.session(event.session if event else id.strip())
    turns = _thread(memory, found.id, "")
    if not turns:
        raise UserError(f"only the sub-agents of the session {clip(found.id, 80)} are remembered")
    changes = store.changes(session=found.id)
    about = name_of(memory.lookup(), changes[-1]) if changes else _asked(turns)
    title = turn_document.title_of(turns[0].events[0], about, store.newest_at())
    reopen = reopen_command(found.assistant, found.id)
    return {
        "id": found.id,
        "title": title,
        "text": turn_document.render(turns, None, title, reopen or ""),
        "reopen": reopen,
        "turns": [
            {
                "id": each.events[0].id,
                "title": clip(_asked([each]), 100),
                "at": iso(each.events[0].at),
            }
            for each in turns
            if each.prompt
        ],
    }


def turn(memory: Memory, *, id: str) -> Result:
    if not (event := _event_named(memory, id.strip())):
        raise UserError(f"there is no node, change or event with the id {clip(id, 40)!r}")
    turns, lookup = _thread(memory, event.session, event.agent), memory.lookup()
    places = {each.id: one.index for one in turns for each in one.events}
    last = places[event.id]
    change = lookup.change_of(event.id)
    edit = next((each for each in change.edits if each.event == event.id), None) if change else None
    # After a bare approval, the turn makes no sense without the request before it.
    asked = places.get(edit.request.event, last) if edit and edit.request else last
    first = asked if 0 <= last - asked < _MAX_TURNS_SHOWN else last
    shown = turns[first : last + 1]
    about = name_of(lookup, change) if change else _asked(shown)
    title = turn_document.title_of(event, about, lookup.newest_at)
    return {
        "text": turn_document.render(shown, event, title),
        "title": title,
        "session": event.session,
        "previous": turns[first - 1].events[0].id if first else None,
        "next": turns[last + 1].events[0].id if last + 1 < len(turns) else None,
    }


def _event_named(memory: Memory, name: str) -> Event | None:
    """The event with this id, or the one that stands for the node or the change with it."""
    store = memory.store
    if node := store.node(name):
        name = (node.evidence[0] if node.type == "decision" else node.latest).event
    elif changes := store.changes(id=name):
        name = changes[0].edits[0].event
    return store.event(name)


def _thread(memory: Memory, session_id: str, agent: str) -> list[Turn]:
    events = [each for each in memory.store.session_events(session_id) if each.agent == agent]
    return list(split_turns(events, rewinds=[e for e in events if isinstance(e.body, Rewind)]))


def _asked(turns: Sequence[Turn]) -> str:
    return next((each.prompt.text[:400] for each in turns if each.prompt), "")
