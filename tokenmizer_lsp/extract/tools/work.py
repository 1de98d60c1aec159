"""Who worked on what: the project, the assistants and their to-do lists."""

from __future__ import annotations

from collections.abc import Iterator

from tokenmizer_lsp.base.display import assistant_name, clip
from tokenmizer_lsp.base.events import Delegation, Event, Todo
from tokenmizer_lsp.base.facts import (
    IN_PROJECT,
    MAX_LABEL_CHARS,
    MAX_QUOTE_CHARS,
    Evidence,
    Fact,
    Link,
)
from tokenmizer_lsp.base.turns import Window
from tokenmizer_lsp.prose.topics import topic_of

_NOT_AGENTS = frozenset({"terminal", "note", "record"})


def work_facts(window: Window) -> Iterator[Fact]:
    turn = window.turn
    opening = turn.events[0]
    if turn.index == 0 and not opening.agent and opening.assistant not in _NOT_AGENTS:
        evidence = Evidence.of(opening, "tool", opening.assistant)
        yield Fact("project", "project", "project", evidence)
        name = assistant_name(opening.assistant)
        yield Fact("agent", opening.assistant, name, evidence, links=(IN_PROJECT,))
    for event in turn.events:
        body = event.body
        if isinstance(body, Delegation):
            yield Fact(
                "agent",
                f"{event.assistant}/{body.agent}",
                clip(f"{body.agent or 'A'} sub-agent of {assistant_name(event.assistant)}", 100),
                Evidence.of(event, "assistant", body.purpose[:MAX_QUOTE_CHARS] or body.agent),
                links=(Link("part_of", "agent", event.assistant),),
            )
        elif isinstance(body, Todo) and not turn.abandoned and not event.agent:
            yield Fact(
                "task",
                body.key,
                clip(body.text, MAX_LABEL_CHARS),
                Evidence.of(event, "assistant", body.text[:MAX_QUOTE_CHARS] or body.status),
                body.status,
                topic=topic_of(body.text),
                links=(Link("part_of", "goal", event.session),),
            )


def with_task(window: Window) -> Iterator[tuple[Event, str]]:
    """Each event of the turn, and the key of the to-do in progress, if there is exactly one."""
    started: set[str] = set()
    for turn in (*window.before, window.turn):
        if turn.prompt and turn is window.turn and len(turn.prompt.text) > 80:
            # A new request of some length, unlike "go on", leaves an unfinished to-do behind.
            started.clear()
        for event in turn.events:
            if isinstance(event.body, Todo) and not event.agent and not turn.abandoned:
                is_started = event.body.status == "in_progress"
                (started.add if is_started else started.discard)(event.body.key)
            if turn is window.turn:
                yield event, next(iter(started)) if len(started) == 1 else ""
