"""The model pass: finding the turns that are due, and having the model read one."""

from __future__ import annotations

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokenmizer_lsp.base.events import Event
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.llm import grounding, prompt
from tokenmizer_lsp.llm.client import Client
from tokenmizer_lsp.llm.failures import OF_THE_INPUT, ModelError
from tokenmizer_lsp.llm.grounding import Found
from tokenmizer_lsp.llm.ledger import Ledger
from tokenmizer_lsp.llm.prompt import Line
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.index import shown_terms
from tokenmizer_lsp.store.model_statements import AGENT
from tokenmizer_lsp.store.store import Store

QUIET_S = 120.0
"""A session's last turn is finished once nothing has been added to it for this long."""
PART_CHARS = 24_000
_BEFORE_CHARS = 2_500
_MAX_HALVINGS = 3
_KNOWN_SHOWN = 20
_KNOWN_CONSIDERED = 2_000
_OPEN_TASKS_SHOWN = 10
_CORRECTION = 'That was not valid. Reply with only the JSON object, {"facts": [...]}.'


class Due(NamedTuple):
    ended_at: float
    first_event: str
    last_event: str


def due_turns(store: Store, *, since: float = 0, session: str = "", retry: bool) -> list[Due]:
    """The finished turns that ended after a time and are still to be read, oldest first."""
    ledger, found = Ledger(store), []
    threads = store.db.execute(
        "SELECT t.n, t.assistant FROM sessions s JOIN threads t ON t.session = s.id "
        "WHERE t.agent = '' AND s.updated_at >= ?1 AND ?2 IN ('', s.id)",
        (since, session),
    ).fetchall()
    for thread, assistant in threads:
        if assistant not in store.hidden_assistants:
            found += [
                due
                for due in _finished(store, thread, since)
                if ledger.is_due(due.first_event, due.last_event, retry=retry)
            ]
    return sorted(found, key=lambda due: due.ended_at)


def _finished(store: Store, thread: int, since: float) -> Iterator[Due]:
    starts = store.db.execute(
        "SELECT at, ord, event, abandoned FROM turns WHERE thread = ? ORDER BY position", (thread,)
    ).fetchall()
    events = store.db.execute(
        "SELECT at, ord, id FROM events WHERE thread = ? AND at >= ? ORDER BY at, ord, id",
        (thread, since),
    ).fetchall()
    ends = [*(bisect_left(events, start[:3]) for start in starts[1:]), len(events)]
    for (_, _, first, abandoned), end in zip(starts, ends, strict=False):
        if end and not abandoned:
            at, _, last = events[end - 1]
            if end < len(events) or time.time() - at >= QUIET_S:
                yield Due(at, first, last)


class Shown(NamedTuple):
    lines: list[Line]
    before: list[Line]


def shown(store: Store, due: Due) -> Shown:
    """The turn as it stands in the journal now. Empty if it is gone, or nobody spoke in it."""
    window = store.window_of(due.first_event, before=1)
    if not window or window[-1].abandoned:
        return Shown([], [])
    *earlier, turn = window
    lines = [line for line in prompt.lines_of(turn) if not _is_hidden(store, line)]
    if not any(line.quotable for line in lines):
        return Shown([], [])
    context = [line for one in earlier if not one.abandoned for line in prompt.lines_of(one)]
    return Shown(lines, _ending(context, _BEFORE_CHARS))


def _is_hidden(store: Store, line: Line) -> bool:
    path = getattr(line.event.body, "path", "")
    return bool(path and store.hides_path and store.hides_path(path))


def _ending(lines: Sequence[Line], max_chars: int) -> list[Line]:
    kept = []
    for line in reversed([line for line in lines if line.quotable]):
        max_chars -= len(line.text)
        if max_chars < 0:
            break
        kept.append(line)
    return kept[::-1]


def parts(turn: Shown, max_chars: int = PART_CHARS) -> Iterator[Shown]:
    """A long turn in pieces, each with the end of what came before it."""
    start = size = 0
    for end, line in enumerate([*turn.lines, None]):
        if line is None or (size and size + len(line.text) > max_chars):
            if any(one.quotable for one in turn.lines[start:end]):
                earlier = [*turn.before, *turn.lines[:start]]
                yield Shown(turn.lines[start:end], _ending(earlier, min(_BEFORE_CHARS, max_chars)))
            start, size = end, 0
        size += len(line.text) if line else 0


def input_tokens(store: Store, due: Due) -> list[int]:
    """Of each call that reading the turn would take, were nothing known and nothing retried."""
    requests = (prompt.request(*part, ()) for part in parts(shown(store, due)))
    return [sum(count_tokens(message["content"]) for message in each) for each in requests]


class Reader:
    def __init__(self, store: Store, client: Client) -> None:
        self._store = store
        self._client = client
        self._ledger = Ledger(store)

    def read(self, due: Due, *, retry: bool = False) -> int | None:
        """Journal what the model finds, and count it. None if another process has the turn."""
        ledger, turn = self._ledger, (due.first_event, due.last_event)
        if not ledger.claim(*turn, retry=retry):
            return None
        self._client.on_call = lambda: ledger.mark(*turn, "reading")
        try:
            pieces = list(parts(shown(self._store, due)))
            found = [each for part in pieces for each in self._ask(part)]
            kept = self._journal(due, found)
        except BaseException as error:
            if isinstance(error, ModelError):
                ledger.note_failure(self._client.model, error)
            if isinstance(error, ModelError) and error.kind in OF_THE_INPUT:
                ledger.mark(*turn, "failed")
            else:
                ledger.release(due.first_event)
            raise
        if pieces:
            ledger.clear_failure()
        return kept

    def _ask(self, part: Shown, halvings: int = 0) -> list[Found]:
        known = self._known(part, _KNOWN_SHOWN >> halvings)
        try:
            findings = self._findings(prompt.request(*part, known))
        except ModelError as error:
            smaller = list(parts(part, sum(len(line.text) for line in part.lines) * 6 // 10))
            can_shrink = halvings < _MAX_HALVINGS and smaller != [part]
            if error.kind not in ("cut off", "too long") or not can_shrink:
                raise
            return [each for half in smaller for each in self._ask(half, halvings + 1)]
        return [Found(finding, known) for finding in findings]

    def _findings(self, messages: list[dict[str, str]]) -> list[prompt.Finding]:
        reply = self._client.complete(messages, prompt.SCHEMA)
        try:
            return prompt.findings_in(reply)
        except ModelError as error:
            if error.kind != "invalid":
                raise
        again = [
            {"role": "assistant", "content": reply[:1000] or "(nothing)"},
            {"role": "user", "content": _CORRECTION},
        ]
        return prompt.findings_in(self._client.complete([*messages, *again], prompt.SCHEMA))

    def _known(self, part: Shown, limit: int) -> list[Node]:
        """The earlier decisions that this part is most likely to touch, and the open tasks."""
        first = part.lines[0].event
        said = (line.text for line in (*part.before, *part.lines))
        words = set(terms(" ".join(said)))

        def closeness(node: Node) -> float:
            own = shown_terms(node)
            recent = any(each.session == first.session for each in node.evidence)
            return len(own & words) / (len(own) + 2) + 0.1 * recent

        def earlier(nodes: list[Node]) -> list[Node]:
            start = (first.at, first.order)
            return [one for one in nodes if (one.evidence[0].at, one.evidence[0].order) < start]

        nodes = self._store.nodes
        live = nodes(["decision"], statuses=["active", "contested"], limit=_KNOWN_CONSIDERED)
        tasks = nodes(["task"], statuses=["pending", "in_progress"], session=first.session)
        close = sorted(filter(closeness, earlier(live)), key=closeness, reverse=True)
        return [*close[:limit], *earlier(tasks)[: min(limit, _OPEN_TASKS_SHOWN)]]

    def _journal(self, due: Due, found: list[Found]) -> int:
        store = self._store
        with store.changing() as writer:
            # Read afresh: the user may have forgotten or rewound a part of it meanwhile.
            lines, before = shown(store, due)
            events = grounding.statements(store, found, lines, before)
            kept = {event.id for event in events}
            writer.remove([one for one in self._earlier_reading(lines) if one not in kept])
            writer.add(events)
            self._ledger.mark(due.first_event, due.last_event, "read")
        return len(events)

    def _earlier_reading(self, lines: Sequence[Line]) -> list[str]:
        if not lines:
            return []
        first: Event = lines[0].event
        last: Event = lines[-1].event
        return self._store.column(
            "SELECT e.id FROM events e JOIN threads t ON t.n = e.thread WHERE t.session = ? AND "
            "t.agent = ? AND (e.at, e.ord) >= (?, ?) AND (e.at, e.ord) <= (?, ?)",
            first.session, AGENT, first.at, first.order, last.at, last.order,
        )  # fmt: skip
