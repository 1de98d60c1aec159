"""Everything that a turn yields on its own, and what a stretch of turns yields when read."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import NamedTuple, TypeVar, cast

from msgspec.structs import replace

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.events import NOT_CONVERSATIONS, Event, Statement, edits_in, stable_id
from tokenmizer_lsp.base.exchanges import Exchange
from tokenmizer_lsp.base.facts import NODE_TYPES, Evidence, Fact, NodeType, Passage
from tokenmizer_lsp.base.turns import Stretch, Window, windows
from tokenmizer_lsp.extract.changes import changes_of
from tokenmizer_lsp.extract.decisions import decide
from tokenmizer_lsp.extract.exchanges import exchange_in
from tokenmizer_lsp.extract.statements import stated_facts
from tokenmizer_lsp.extract.tools import tool_facts
from tokenmizer_lsp.extract.values import with_value
from tokenmizer_lsp.prose.topics import topic_of
from tokenmizer_lsp.prose.words import wording_key

T = TypeVar("T")
_log = logging.getLogger(__name__)


class Findings(NamedTuple):
    """What reading a stretch's prose yields."""

    decisions: list[Fact]
    changes: list[Change]
    passages: list[Passage]


def extract(window: Window) -> list[Fact]:
    events = window.turn.events
    ready = [_ready_fact(e, e.body) for e in events if isinstance(e.body, Statement)]
    facts = _with_values([fact for fact in ready if fact.type in NODE_TYPES], window)
    if len(ready) == len(events):
        return facts
    facts += _guarded(tool_facts, window) or []
    if events[0].assistant == "terminal":
        return [fact for fact in facts if fact.type == "test"]
    if window.turn.abandoned or events[0].agent:
        return facts
    return [*facts, *_with_values(_guarded(stated_facts, window) or [], window)]


def read_exchange(window: Window) -> Exchange | None:
    first = window.turn.events[0]
    is_aside = first.agent or first.assistant in NOT_CONVERSATIONS or window.turn.abandoned
    return None if is_aside else _guarded(exchange_in, window)


def read_stretch(stretch: Stretch) -> Findings:
    first = stretch.turns[0].events[0]
    found = Findings([], [], [])
    if first.assistant in NOT_CONVERSATIONS:
        return found
    found.changes.extend(changes_of(stretch))
    for window in () if first.agent else windows((*stretch.before, *stretch.turns)):
        if window.turn.index >= stretch.turns[0].index and not window.turn.abandoned:
            decided, passages = _guarded(decide, window) or ([], [])
            events = window.turn.events
            for fact in _with_values(decided, window):
                edits = tuple(e.id for e in events for x in edits_in(e) if x.path in fact.files)
                sure = fact.rule or "decision:" in fact.evidence.quote.lower()
                grade = "confirmed" if sure else "inferred"
                found.decisions.append(replace(fact, edits=edits, grade=grade))
            found.passages.extend(passages)
    return found


def _with_values(facts: list[Fact], window: Window) -> list[Fact]:
    def values(_: Window) -> list[Fact]:
        return [with_value(fact) for fact in facts]

    return _guarded(values, window) or facts


def _guarded(extractor: Callable[[Window], T], window: Window) -> T | None:
    # One turn that trips an extractor must not hold up the rest of the history. Its events stay
    # in the journal, so a mended extractor gets another chance.
    try:
        return extractor(window)
    except Exception:
        _log.exception("%s failed at event %s", extractor.__name__, window.turn.events[0].id)
        return None


def _ready_fact(event: Event, statement: Statement) -> Fact:
    evidence = Evidence(
        statement.about or event.id, event.assistant, event.session, statement.speaker,
        event.at, statement.quote, event.order, event.branch,
    )  # fmt: skip
    key = (statement.type != "file" and wording_key(statement.label)) or statement.label
    replaces, restates = statement.replaces, statement.restates
    if event.assistant == "record":
        replaces = tuple(map(wording_key, replaces))
    elif event.assistant in NOT_CONVERSATIONS:
        # A note is its words, reason and place, so two notes are one only if all of them agree.
        said = (statement.label.casefold(), statement.rationale, statement.files, statement.line)
        key, restates = f"note {stable_id(*said, replaces)}", (key,)
    return Fact(
        cast(NodeType, statement.type),
        key,
        statement.label,
        evidence,
        status=statement.status,
        confidence=statement.confidence,
        rationale=statement.rationale,
        files=statement.files,
        line=statement.line,
        rejected=statement.rejected,
        replaces=replaces,
        restates=restates,
        ends=statement.ends,
        repeats=statement.repeats,
        rule=statement.rule,
        topic=topic_of(statement.label) if statement.type == "task" else None,
        grade="confirmed",
    )
