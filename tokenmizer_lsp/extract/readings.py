"""What a model is shown of a turn, and its reading laid over the local findings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from msgspec.structs import replace

from tokenmizer_lsp.base.changes import Change, ChangeCommit, ChangeEdit, Quote
from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import (
    NOT_CONVERSATIONS,
    Answer,
    Citation,
    Event,
    Plan,
    Prompt,
    ReadChange,
    ReadDecision,
    Reading,
    edits_in,
)
from tokenmizer_lsp.base.facts import MAX_QUOTE_CHARS, Evidence, Fact, Passage
from tokenmizer_lsp.base.sheets import Line, LineKind
from tokenmizer_lsp.base.turns import Stretch, Turn
from tokenmizer_lsp.extract.changes import change_id
from tokenmizer_lsp.extract.pipeline import Findings, comparable
from tokenmizer_lsp.prose import cues
from tokenmizer_lsp.prose.lines import LineSource, lines, source_of
from tokenmizer_lsp.prose.sentences import Sentence, plain

_KINDS: dict[LineSource, LineKind] = {
    "prompt": "USER", "prose": "AI", "plan": "PLAN", "answer": "ANSWER", "commit": "COMMIT",
}  # fmt: skip
_MESSAGE_BYTES: dict[LineKind, int] = {"USER": 6_000, "AI": 8_000, "PLAN": 12_000, "COMMIT": 2_000}
"""The rest of a longer message is left out."""
_REPORT_BYTES = 1_500
_LINE_CHARS, _WRITTEN_CHARS = 600, 80
_CORE_CONFIDENCE, _MINOR_CONFIDENCE = 0.95, 0.85


def sheet_lines(turn: Turn) -> list[Line]:
    """A turn's sentences and edits. Of a sub-agent: its edits, and its report on them."""
    first = turn.events[0]
    has_edits = any(map(edits_in, turn.events))
    if turn.abandoned or first.assistant in NOT_CONVERSATIONS or (first.agent and not has_edits):
        return []
    said = {key: list(run) for key, run in groupby(lines(turn), lambda one: one.event.id)}
    if first.agent:
        said = dict(list(said.items())[-1:])
    found = []
    for event in turn.events:
        if edits := edits_in(event):
            paths = tuple(edit.final_path for edit in edits)
            found.append(Line("EDIT", _edit_text(event), event.id, event.at, paths=paths))
        found += _spoken(said.get(event.id, ()))
    return found


def _edit_text(event: Event) -> str:
    edits = edits_in(event)
    edit = edits[0]
    if len(edits) > 1:
        return clip(", ".join(dict.fromkeys(e.final_path for e in edits)), _LINE_CHARS)
    if edit.moved_to:
        return f"{edit.path} moved to {edit.moved_to}"
    named = " ".join([*edit.outline[:1], *edit.names])
    others = (word for word in edit.words if word not in named.lower())
    written = clip(" ".join([named, *others]), _WRITTEN_CHARS)
    verb = {"create": " (new)", "delete": " (deleted)", "update": ""}[edit.change]
    return f"{edit.path}{verb}{written and f' :: {written}'}"


def _spoken(message: Sequence[Sentence]) -> Iterator[Line]:
    size = 0
    for sentence in message:
        kind, event, text = _KINDS[source_of(sentence)], sentence.event, sentence.plain
        if isinstance(answer := event.body, Answer):
            text = f"{clip(answer.question, 250)} -> {clip(answer.answer, 200)} {answer.detail}"
        elif not sentence.place:
            marks = {"heading": "# ", "item": f"{sentence.number}) " if sentence.number else "- "}
            text = marks.get(sentence.form, "") + text
        text = text if size else _remark(event) + text
        line = Line(kind, clip(text, _LINE_CHARS), event.id, event.at, sentence.text)
        size += line.size
        if size > (_REPORT_BYTES if event.agent else _MESSAGE_BYTES.get(kind, size)):
            return
        if line.quote:
            yield line


def _remark(event: Event) -> str:
    if isinstance(event.body, Plan) and event.body.approved is False:
        return "(This plan was turned down.) "
    if isinstance(event.body, Prompt) and event.body.automated:
        return "(Sent by a program.) "
    return "(A sub-agent's report.) " if event.agent else ""


def with_readings(found: Findings, stretch: Stretch, readings: Sequence[Reading]) -> Findings:
    """The findings once a session's readings have taken the place of guesses about their events."""
    if not readings:
        return found
    events = {event.id: event for turn in stretch.turns for event in turn.events}
    standing = {e.id: e for turn in stretch.turns if not turn.abandoned for e in turn.events}
    covered = {event for reading in readings for event in reading.events}
    decisions = [decision for reading in readings for decision in reading.decisions]
    changes = [change for reading in readings for change in reading.changes]
    return Findings(
        _decisions(found.decisions, decisions, standing, covered),
        _changes(found.changes, changes, events),
        _passages(found.passages, decisions, changes),
    )


def _decisions(
    local: Sequence[Fact],
    read: Sequence[ReadDecision],
    events: Mapping[str, Event],
    covered: set[str],
) -> list[Fact]:
    """A `Decision:` line is no guess, so it stays, as one with any read decision that cites it."""
    facts = [fact for fact in local if fact.evidence.event not in covered]
    declared = [
        fact
        for fact in local
        if fact.evidence.event in covered and cues.DECLARES.search(plain(fact.evidence.quote))
    ]
    for decision in read:
        restates = list(decision.restates)
        for at, fact in enumerate(declared):
            if _cites(decision, fact):
                restates.append(fact.key)
                declared[at] = replace(fact, status=decision.status)
        own = [
            Fact(
                "decision",
                decision.id,
                decision.statement,
                Evidence.of(events[citation.event], citation.speaker, citation.quote),
                status=decision.status,
                confidence=_CORE_CONFIDENCE if decision.core else _MINOR_CONFIDENCE,
                rationale=plain(decision.why[0].quote) if decision.why else "",
                files=decision.files,
                rejected=decision.rejected,
                rule=decision.rule,
                replaces=decision.replaces,
                restates=tuple(restates),
                ends=decision.ends,
                repeats=decision.repeats,
                grade="confirmed",
                edits=decision.edits,
                read=True,
            )
            for citation in decision.stated
            if citation.event in events
        ]
        # With its sides known, the user's later words can end it before any model reads them.
        facts += [*(replace(one, choice=comparable(one).choice) for one in own[:1]), *own[1:]]
    return [*facts, *declared]


def _cites(decision: ReadDecision, fact: Fact) -> bool:
    source = fact.evidence
    return any(one.event == source.event and source.quote in one.quote for one in decision.stated)


def _changes(
    local: Sequence[Change], read: Sequence[ReadChange], events: Mapping[str, Event]
) -> list[Change]:
    """A read change belongs to the stretch of its first edit. Edits that it omits stay guesses."""
    taken = {edit.event for change in read for edit in change.edits}
    found = []
    for change in local:
        edits = tuple(edit for edit in change.edits if edit.event not in taken)
        if edits == change.edits:
            found.append(change)
        elif edits:
            first, last = events[edits[0].event], events[edits[-1].event]
            found.append(
                replace(change, id=change_id(first), at=first.at, until=last.at, edits=edits)
            )
    guessed = {edit.event: change for change in local for edit in change.edits}
    for one in read:
        if opening := events.get(one.edits[0].event):
            request, reason = _quote(one.request), _quote(one.why)
            edits = tuple(ChangeEdit(e.event, e.paths, request, reason) for e in one.edits)
            own = [edit.event for edit in edits if edit.event in guessed]
            commits = (_next_commit(guessed[edit], events[edit], events) for edit in own)
            found.append(
                Change(
                    change_id(opening), one.title, opening.assistant, opening.session, opening.at,
                    one.edits[-1].at, edits, request, reason,
                    tuple(dict.fromkeys(filter(None, commits))),
                    guessed[own[-1]].checks if own else (), opening.branch,
                    bool(opening.agent), "confirmed",
                )
            )  # fmt: skip
    return found


def _next_commit(change: Change, edit: Event, events: Mapping[str, Event]) -> ChangeCommit | None:
    later = (c for c in change.commits if events.get(c.event, edit).order >= edit.order)
    return next(later, None)


def _quote(cited: Sequence[Citation]) -> Quote | None:
    if not cited:
        return None
    return Quote(clip(plain(cited[0].quote), MAX_QUOTE_CHARS), cited[0].event, cited[0].speaker)


def _passages(
    local: Sequence[Passage], decisions: Sequence[ReadDecision], changes: Sequence[ReadChange]
) -> list[Passage]:
    """What the reader took for a decision or a reason ranks as one."""
    stated = {(one.event, plain(one.quote)) for each in decisions for one in each.stated}
    reasons = [one for each in decisions for one in each.why]
    reasons += [one for each in changes for one in each.why]
    explaining = {(one.event, plain(one.quote)) for one in reasons}
    return [
        replace(
            passage,
            weight=1.0 if (passage.event, passage.text) in stated else passage.weight,
            reason=1.0 if (passage.event, passage.text) in explaining else passage.reason,
        )
        for passage in local
    ]
