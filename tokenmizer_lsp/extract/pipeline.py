"""Everything that a turn yields on its own, and what a stretch of turns yields when read."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import NamedTuple, TypeVar, cast

from msgspec.structs import replace

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.events import NOT_CONVERSATIONS, Event, Statement, stable_id
from tokenmizer_lsp.base.exchanges import Exchange
from tokenmizer_lsp.base.facts import NODE_TYPES, Evidence, Fact, NodeType, Passage
from tokenmizer_lsp.base.turns import Stretch, Window
from tokenmizer_lsp.extract.changes import changes_of, pieces_of_work, unexplained_changes
from tokenmizer_lsp.extract.conversation import Conversation
from tokenmizer_lsp.extract.decisions.facts import decision_facts
from tokenmizer_lsp.extract.exchanges import exchange_in
from tokenmizer_lsp.extract.explanations import Explanations
from tokenmizer_lsp.extract.statements import stated_facts
from tokenmizer_lsp.extract.tools import tool_facts
from tokenmizer_lsp.extract.values import with_value
from tokenmizer_lsp.prose.labels import sides_of
from tokenmizer_lsp.prose.topics import topic_of
from tokenmizer_lsp.prose.weights import Weights, shipped
from tokenmizer_lsp.prose.words import wording_key

T = TypeVar("T")
Turns = TypeVar("Turns", Window, Stretch)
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


def read_stretch(stretch: Stretch, weights: Weights | None = None) -> Findings:
    def read(_: Stretch) -> Findings:
        conversation = Conversation(stretch, weights or shipped())
        if not conversation.sentences:
            return Findings([], unexplained_changes(conversation), [])
        explained = Explanations(conversation)
        pieces = pieces_of_work(explained)
        changes = changes_of(explained, pieces) if conversation.edits else []
        if first.agent:
            return Findings([], changes, [])
        decisions = [with_value(fact) for fact in decision_facts(explained, pieces)]
        return Findings(decisions, changes, conversation.passages())

    first = stretch.turns[0].events[0]
    if first.assistant in NOT_CONVERSATIONS or isinstance(first.body, Statement):
        return Findings([], [], [])
    return _guarded(read, stretch) or Findings([], [], [])


def comparable(fact: Fact) -> Fact:
    """A fact that a correction holds, with the fields by which later ones repeat or replace it."""
    if fact.type == "decision":
        choice, _ = sides_of(fact.label, fact.evidence.quote, firm=fact.grade == "confirmed")
        return replace(fact, choice=choice, restates=(wording_key(fact.label),))
    return replace(fact, topic=topic_of(fact.label)) if fact.type == "task" else fact


def _with_values(facts: list[Fact], window: Window) -> list[Fact]:
    def values(_: Window) -> list[Fact]:
        return [with_value(fact) for fact in facts]

    return _guarded(values, window) or facts


def _guarded(extractor: Callable[[Turns], T], part: Turns) -> T | None:
    # One turn that trips an extractor must not hold up the rest of the history. Its events stay
    # in the journal, so a mended extractor gets another chance.
    try:
        return extractor(part)
    except Exception:
        turn = part.turn if isinstance(part, Window) else part.turns[0]
        _log.exception("%s failed at event %s", extractor.__name__, turn.events[0].id)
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
    choice, rejected = sides_of(statement.label, statement.quote, firm=True)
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
        rejected=statement.rejected or rejected,
        choice=choice if statement.type == "decision" else None,
        replaces=replaces,
        restates=restates,
        ends=statement.ends,
        repeats=statement.repeats,
        rule=statement.rule,
        topic=topic_of(statement.label) if statement.type == "task" else None,
        grade="confirmed",
    )
