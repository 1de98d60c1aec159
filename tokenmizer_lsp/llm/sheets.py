"""Cutting the next stretch of a session to size, and choosing what is shown beside it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby

from msgspec.structs import replace

from tokenmizer_lsp.base.display import clip, inert, one_line
from tokenmizer_lsp.base.events import WRITTEN_BY_USER, stable_id
from tokenmizer_lsp.base.facts import IN_FORCE, Node
from tokenmizer_lsp.base.sheets import Backlog, Line, Sheet
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.graph.citations import citation_of, is_held
from tokenmizer_lsp.llm.failures import without_secrets
from tokenmizer_lsp.llm.prompt import INSTRUCTIONS
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.store import readings
from tokenmizer_lsp.store.store import Store

MAX_BYTES = 32_000
"""Codex cuts a tool's output at about 40,000 bytes, and Claude Code warns at 10,000 tokens."""
LEAST_BYTES = 8_000

_FIXED_BYTES = len(INSTRUCTIONS.encode()) + 600
_CONTEXT_SHARE, _STANDING_SHARE = 0.08, 0.12
_KIND_BYTES = 8
_CONTEXT_TURNS = 3
_STANDING_CONSIDERED = 2_000
_LEAST_CLOSENESS = 0.5


def own_bytes(max_bytes: int) -> int:
    """How much of a sheet is for the stretch itself."""
    return int((max_bytes - _FIXED_BYTES) * (1 - _CONTEXT_SHARE - _STANDING_SHARE))


def stretch_count(due: Backlog, max_bytes: int = MAX_BYTES) -> int:
    """An estimate: a stretch ends at a prompt where it can, and so is seldom quite full."""
    room = own_bytes(max_bytes)
    return 1 if due.size <= room else math.ceil(due.size / (0.85 * room))


def next_sheet(store: Store, due: Backlog, since: float, max_bytes: int) -> Sheet | None:
    """The session's oldest unread lines, in at most this many bytes with the instructions."""
    room = max_bytes - _FIXED_BYTES
    covered = readings.covered_by(readings.readings_of(store, due.session))
    turns: list[Turn] = []
    size = 0
    for first_event, at in list(readings.unread_turns(store, due.session, since)):
        if size > room and all(turn.events[-1].at < at for turn in turns):
            break
        turns += (loaded := store.window_of(first_event))
        size += _size(line for line in readings.lines_in(loaded) if line.event not in covered)
    unread = [_shown(store, one) for one in readings.lines_in(turns) if one.event not in covered]
    if not unread:
        return None
    before = readings.lines_in(store.window_of(unread[0].event, before=_CONTEXT_TURNS))
    context = [_shown(store, line) for line in _context(before, unread[0], room * _CONTEXT_SHARE)]
    own = _cut(unread, room * (1 - _STANDING_SHARE) - _size(context))
    lines = (*context, *own, *_standing(store, due.session, own, room * _STANDING_SHARE))
    shown = {line.event for line in own}
    left = {line.event: line.at for line in unread if line.event not in shown}
    finished = sum(not any(event.id in left for event in turn.events) for turn in turns)
    end = min(left.values(), default=math.inf)
    spanned = (event for turn in turns for event in turn.events if event.id not in covered)
    events = tuple(event.id for event in spanned if event.id in shown or event.at < end)
    sheet_id = stable_id(due.session, *lines)[:12]
    return Sheet(sheet_id, due.assistant, due.session, finished, lines, events)


def _size(lines: Iterable[Line]) -> int:
    messages = [list(run) for _, run in groupby(lines, lambda line: line.event)]
    return sum(_KIND_BYTES + sum(line.size for line in message) for message in messages)


def _shown(store: Store, line: Line) -> Line:
    if any(map(store.hides_path, line.paths)):
        return replace(line, text="(an excluded file)")
    return replace(line, text=inert(one_line(without_secrets(line.text))))


def _fitting(lines: Sequence[Line], room: float) -> list[Line]:
    sizes = accumulate(line.size + _KIND_BYTES for line in lines)
    return [line for line, size in zip(lines, sizes, strict=True) if size <= room]


def _cut(lines: Sequence[Line], room: float) -> list[Line]:
    """Whole messages, ending before a prompt if one is in the last third of the room."""
    kept: list[Line] = []
    size = before_prompt = 0
    for _, run in groupby(lines, lambda line: line.event):
        message = list(run)
        if message[0].kind == "USER" and size > room * 2 / 3:
            before_prompt = len(kept)
        size += _size(message)
        if size > room:
            return kept[: before_prompt or None] or _fitting(message, room) or message[:1]
        kept += message
    return kept


def _context(lines: Sequence[Line], first: Line, room: float) -> list[Line]:
    """The opening of the last prompt before a line, and the last words said."""
    end = next(at for at, line in enumerate(lines) if line.event == first.event)
    said = [line for line in lines[:end] if line.quote]
    prompts = [line for line in said if line.kind == "USER"]
    asked = _fitting([line for line in prompts if line.event == prompts[-1].event], room / 2)
    chosen = {*asked, *_fitting(said[::-1], room - _size(asked))}
    return [replace(line, context=True) for line in dict.fromkeys(said) if line in chosen]


def _standing(store: Store, session: str, own: Sequence[Line], room: float) -> list[Line]:
    """The decisions that these lines are most likely to end, to repeat, or to be ended by.

    Those that a guess here has replaced come first: they stand again unless the reader agrees.
    """
    start, end, events = own[0].at, own[-1].at, {line.event for line in own}
    words = set(terms(" ".join(line.text for line in own)))
    paths = {path for line in own for path in line.paths}
    guesses = (node for node in store.nodes_citing(list(events)) if node.type == "decision")
    linked = {other for node in guesses for other in (*node.replaces, *node.replaced_by)}

    def closeness(node: Node) -> float:
        named = set(terms(node.label))
        return (
            len(named & words) / (len(named) + 1)
            + 2 * (node.id in linked)
            + 0.3 * bool(paths.intersection(node.files))
            + 0.5 * any(each.session == session for each in node.evidence)
            - 0.2 * (node.grade == "inferred")
        )

    def is_outside(node: Node) -> bool:
        elsewhere = node.latest.session != session
        is_later = node.grade == "confirmed" and node.updated_at > end and elsewhere
        return node.evidence[0].event not in events and (node.at <= start or is_later)

    live = store.nodes(["decision"], statuses=IN_FORCE, limit=_STANDING_CONSIDERED)
    known = {node.id: node for node in (*live, *map(store.node, sorted(linked))) if node}
    scored = ((closeness(node), node) for node in known.values() if is_outside(node))
    ranked = sorted(scored, key=lambda pair: -pair[0])
    close = (node for score, node in ranked[:60] if score >= _LEAST_CLOSENESS)
    lines = _fitting([_shown(store, _line_of(store, node, start)) for node in close], room)
    return sorted(lines, key=lambda line: line.at)


def _line_of(store: Store, node: Node, start: float) -> Line:
    facts = store.facts_of(node.id)
    ids = tuple(sorted({fact.key for fact in facts if fact.read}))
    is_the_users = any(
        fact.evidence.assistant in WRITTEN_BY_USER or is_held(fact) for fact in facts
    )
    return Line(
        "EARLIER" if node.at <= start else "LATER",
        clip(node.label, 140),
        at=node.at,
        ids=ids,
        cited=() if ids else tuple(dict.fromkeys(map(citation_of, facts))),
        ended_by="nobody" if is_the_users else "user" if node.rule else "anyone",
    )
