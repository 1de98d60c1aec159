"""The facts that a turn's prose states: the goal, tasks, errors, files and values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Command, Todo
from tokenmizer_lsp.base.exchanges import Exchange, Request, requests_in
from tokenmizer_lsp.base.facts import IN_PROJECT, STATED, Evidence, Fact, Link, NodeType, Topic
from tokenmizer_lsp.base.turns import TURNS_AFTER, Window
from tokenmizer_lsp.extract.chats.reports import StatedReport, reports_in
from tokenmizer_lsp.extract.dialogue import Dialogue, dialogue_of
from tokenmizer_lsp.extract.exchanges import exchange_of, exchanges_from, is_listed_as_left
from tokenmizer_lsp.extract.values import value_facts
from tokenmizer_lsp.prose import work_cues as cues
from tokenmizer_lsp.prose.paths import paths_in
from tokenmizer_lsp.prose.topics import as_label, topic_of, without_courtesies
from tokenmizer_lsp.prose.words import terms

GOAL_WITHIN_TURNS = 6
MAX_FILES = 30
_OUTSIDE = re.compile(r"[/~]|[A-Za-z]:|(?:.*/)?\.\./|\.git/")
_REQUEST_STATUS = {
    "done": "completed", "unfinished": "in_progress", "not started": "pending",
    "failed": "failed", "cancelled": "cancelled",
}  # fmt: skip
_REPORT_STATUS = {
    "done": "completed", "fixed": "completed", "edit": "completed", "doing": "in_progress",
    "todo": "pending", "failed": "failed",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class _Context:
    window: Window
    said: Dialogue
    exchanges: Sequence[Exchange]
    """The turn's own, and those after it."""
    request: Request | None
    """What the turn's prompt asked for, followed through the turns after it."""
    is_chat: bool
    """No tool was used nearby, so there are no records to say what happened."""
    reports: Sequence[StatedReport]

    def fact(self, type_: NodeType, label: str, status: str, evidence: Evidence) -> Fact:
        """A stated task or error, which belongs to its session."""
        topic = topic_of(label)
        key = f"{STATED}{evidence.session}:{' '.join((*topic.terms, *topic.aspects))}"
        links = (Link("part_of", "goal", evidence.session),) if type_ == "task" else ()
        return Fact(type_, key, label, evidence, status, 0.8, links=links, topic=topic)


def stated_facts(window: Window) -> list[Fact]:
    exchanges, said = exchanges_from(window), dialogue_of(window.turn)
    turns = (*window.before, window.turn, *window.after)
    if exchanges[0].automated:
        return []
    is_chat = not any(dialogue_of(turn).used_tools for turn in turns)
    request = requests_in(exchanges)[0] if exchanges[0].words else None
    reports = reports_in(said) if is_chat and said.is_brief else []
    if said.orders:
        # "Done: three attempts" tells how the request was met, and names no task of its own.
        reports = [each for each in reports if not each.sentence.plain.startswith("Done:")]
    context = _Context(window, said, exchanges, request, is_chat, reports)
    extractors = (_goal, _requested, _reported, _left, _closed, _complaint, _files)
    facts = [fact for extractor in extractors for fact in extractor(context)]
    # Of two things that one message says about one thing, the later holds.
    return list({fact.id: fact for fact in (*facts, *value_facts(window))}.values())


def _goal(context: _Context) -> Iterator[Fact]:
    """The session's first request. Later ones have its key, and its node keeps the first label."""
    own, window = context.exchanges[0], context.window
    if window.turn.index >= GOAL_WITHIN_TURNS or not (own.words and own.evidence.quote):
        return
    if not any(exchange_of(turn, None).words for turn in window.before):
        label = context.said.orders[0].label if context.said.orders else as_label(own.words)
        yield Fact("goal", own.evidence.session, label, own.evidence, links=(IN_PROJECT,))


def _requested(context: _Context) -> Iterator[Fact]:
    request, window = context.request, context.window
    if not request or request.opening.kind != "request":
        return
    # A to-do list, or a reply that names the pieces of work, tracks them better than the request.
    listed = any(isinstance(event.body, Todo) for event in window.turn.events)
    if listed or any(report.is_titled for report in context.reports):
        return
    awaits_user = request.outcome == "answered" and request.exchanges[-1].question
    status = "pending" if awaits_user else _REQUEST_STATUS.get(request.outcome)
    # What became of it may lie out of sight, and an open task had better be really open.
    later = context.exchanges[1:]
    if request.is_open and (len(later) == TURNS_AFTER or any(e.used_tools for e in later)):
        return
    for label, sentence in context.said.orders if status else ():
        is_goal = context.is_chat and not window.turn.index and cues.UNDERTAKING.search(label)
        if status and not is_goal:
            yield context.fact("task", label, status, sentence.evidence)


def _reported(context: _Context) -> Iterator[Fact]:
    """In a chat. A reply that tells how it did what was asked makes no task of its own."""
    turns = (*context.window.before[-1:], context.window.turn)
    own = context.exchanges[0]
    continues = own.kind in ("approval", "report") and dialogue_of(turns[0]).orders
    for report in context.reports:
        evidence, status = report.sentence.evidence, _REPORT_STATUS.get(report.kind)
        if report.names_only_files:
            continue
        # "Fixed: added a timeout" names the remedy, and no failure.
        is_fault = " " in report.thing and not cues.DEED.search(report.thing)
        if report.kind in ("error", "fixed") and is_fault and not context.said.orders:
            yield context.fact("error", report.thing, _trouble(context, report), evidence)
        repeats = own.kind == "request" and own.topic and topic_of(report.thing).names(own.topic)
        if status and (report.is_titled or not (context.said.orders or continues or repeats)):
            label = f"Fixed: {report.thing}" if report.kind == "fixed" else report.thing
            yield context.fact("task", label, status, evidence)


def _trouble(context: _Context, report: StatedReport) -> str:
    fixed = report.kind == "fixed" or any(each.works for each in context.exchanges[1:2])
    return "resolved" if fixed else "open"


def _left(context: _Context) -> Iterator[Fact]:
    """Work that a working turn lists as left, unless the next turns go on editing."""
    if context.exchanges[0].edited and not any(each.edited for each in context.exchanges[1:]):
        for sentence in context.said.closing:
            if is_listed_as_left(sentence) and sentence.plain in context.exchanges[0].left:
                yield context.fact("task", as_label(sentence.plain), "pending", sentence.evidence)


def _closed(context: _Context) -> Iterator[Fact]:
    """New statuses for earlier tasks. A fact with no label makes no node by itself."""
    own, closing = context.exchanges[0], context.said.closing

    def closing_fact(topic: Topic, status: str, evidence: Evidence) -> Fact:
        key = f"{STATED}{evidence.event}:{status}"
        return Fact("task", key, "", evidence, status, 0.7, topic=topic)

    if own.outcome == "done" and closing and not cues.UNDONE.search(closing[0].plain):
        yield closing_fact(topic_of(closing[0].plain), "completed", closing[0].evidence)
    if own.cancels is None:
        return
    evidence = context.said.asked[0].evidence
    yield closing_fact(own.cancels, "cancelled", evidence)
    # Calling off a request calls off the to-do list that was made for it.
    for turn in context.window.before[-1:]:
        asked = exchange_of(turn, None).topic
        if not own.cancels.terms or (asked and own.cancels.is_mostly_in(asked)):
            todos = {e.body.key: e.body.status for e in turn.events if isinstance(e.body, Todo)}
            for key in (key for key in todos if todos[key] in ("pending", "in_progress")):
                yield replace(closing_fact(Topic(), "cancelled", evidence), key=key)


def _complaint(context: _Context) -> Iterator[Fact]:
    """The prompt opens by naming something and saying that it misbehaves."""
    request, events = context.request, context.window.turn.events
    if not request or any(isinstance(e.body, Command) and e.body.failures for e in events):
        return
    for sentence in context.said.asked[:2]:
        text = without_courtesies(sentence.unquoted)
        failing = cues.FAILING.search(text)
        subject = text[: failing.start()] if failing else ""
        is_plain = len(subject.split()) <= 6 and not re.search("[,:;]", subject)
        unreal = (
            sentence.is_question
            or request.opening.kind == "question"
            or cues.SUPPOSING.search(text)
            or cues.ORDER.search(text)
        )
        if terms(subject) and is_plain and not unreal:
            moved_on = len(request.exchanges) < len(context.exchanges)
            lost = moved_on or len(request.exchanges) > TURNS_AFTER or request.edited
            status = "unverified" if lost else "open"
            if context.is_chat or not lost or not request.is_open:
                label = as_label(without_courtesies(sentence.plain))
                status = status if request.is_open else "resolved"
                yield context.fact("error", label, status, sentence.evidence)
            return


def _files(context: _Context) -> Iterator[Fact]:
    # Beside tool records, which give whole paths, a bare name would be a second node for one file.
    event = context.window.turn.events[0]
    whole_only = not context.is_chat or not (context.said.is_brief or event.assistant == "chat")
    changing = {
        report.sentence
        for report in context.reports
        if report.kind in ("edit", "done", "fixed") and report.sentence.speaker == "assistant"
    }
    found: dict[str, Fact] = {}
    for sentence in (*context.said.asked, *([] if whole_only else context.said.closing)):
        for path in paths_in(sentence.text):
            if _OUTSIDE.match(path) or (whole_only and "/" not in path):
                continue
            is_short_form = any(other.endswith(f"/{path}") for other in found)
            if not is_short_form and (sentence in changing or path not in found):
                status = "edited" if sentence in changing else "mentioned"
                evidence = sentence.evidence
                found[path] = Fact("file", path, path, evidence, status, 0.7, files=(path,))
    yield from list(found.values())[:MAX_FILES]
