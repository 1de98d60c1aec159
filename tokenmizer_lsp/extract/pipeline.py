"""Everything that one turn yields."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import TypeVar, cast

from tokenmizer_lsp.base.events import Event, Statement
from tokenmizer_lsp.base.facts import NODE_TYPES, Evidence, Fact, NodeType, Passage
from tokenmizer_lsp.base.turns import Window
from tokenmizer_lsp.extract.decisions import FIRM, decide
from tokenmizer_lsp.extract.statements import stated_facts
from tokenmizer_lsp.extract.statements.plain_facts import with_value
from tokenmizer_lsp.extract.tools import tool_facts
from tokenmizer_lsp.prose.words import wording_key

T = TypeVar("T")
_log = logging.getLogger(__name__)


def extract(window: Window) -> tuple[list[Fact], list[Passage]]:
    events = window.turn.events
    ready = [_ready_fact(e, e.body) for e in events if isinstance(e.body, Statement)]
    facts = _with_values([fact for fact in ready if fact.type in NODE_TYPES], window)
    if len(ready) == len(events):
        return facts, []
    facts += _guarded(tool_facts, window) or []
    if events[0].assistant == "terminal":
        return [fact for fact in facts if fact.type == "test"], []
    if window.turn.abandoned or events[0].agent:
        return facts, []
    decided, passages = _guarded(decide, window) or ([], [])
    said = [*decided, *_unless_decided(_guarded(stated_facts, window) or [], decided)]
    return [*facts, *_with_values(said, window)], passages


def _with_values(facts: list[Fact], window: Window) -> list[Fact]:
    def values(_: Window) -> list[Fact]:
        return [with_value(fact) for fact in facts]

    return _guarded(values, window) or facts


def _unless_decided(stated: list[Fact], decided: list[Fact]) -> list[Fact]:
    """One sentence is one decision. The decision extractor knows more of it, if it is sure."""
    sure = {fact.evidence for fact in decided if fact.confidence >= FIRM}
    return [fact for fact in stated if fact.type != "decision" or fact.evidence not in sure]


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
    return Fact(
        cast(NodeType, statement.type),
        (statement.type != "file" and wording_key(statement.label)) or statement.label,
        statement.label,
        evidence,
        status=statement.status,
        confidence=statement.confidence,
        rationale=statement.rationale,
        files=statement.files,
        line=statement.line,
        rejected=statement.rejected,
        replaces=statement.replaces,
        restates=statement.restates,
        rule=statement.rule,
    )
