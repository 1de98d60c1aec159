"""Tasks: what the user asked for, and what either speaker says is done, under way or left."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.extract.sentences import Sentence
from tokenmizer_lsp.extract.statements.likeness import alike, refers, topic
from tokenmizer_lsp.extract.statements.reports import SURE, Report, only_paths, reports, reports_in
from tokenmizer_lsp.extract.statements.requests import Request, requests, tidied
from tokenmizer_lsp.extract.statements.scene import (
    Scene,
    asked,
    closing,
    edited,
    evidence,
    is_brief,
    ran,
)
from tokenmizer_lsp.model.events import Prose, Todo
from tokenmizer_lsp.model.facts import Fact, Link
from tokenmizer_lsp.model.turns import Turn

MAX_REQUESTS = 6
MAX_LEFTOVERS = 5
_STATUS = {
    "done": "completed", "fixed": "completed", "doing": "in_progress", "todo": "pending",
    "failed": "failed", "cancelled": "cancelled",
}  # fmt: skip
_CANCELLING = re.compile(
    r"(?i)\b(?:cancel|scrap|skip|abandon|ditch|forget|never ?mind|scratch|drop|bother|stop work"
    r"|no longer|any ?more|after all|no need|don't (?:need|do)|not needed|out of scope)"
)
_LEFT_TITLE = re.compile(
    r"(?i)(?:what(?:'s| is) )?(?:still (?:to do|open|needed|missing|pending)|to[- ]?do|left(?: to do)?"
    r"|remaining(?: work| tasks| steps)?|not (?:yet )?(?:done|implemented)(?: yet)?|pending"
    r"|outstanding|next(?: steps?| up)?|follow[- ]ups?)(?::|$)"
)
_LEFT_OVER = re.compile(
    r"(?i)\b(?:still (?:needs?|have|has|to|pending|missing)|yet\b|remains? to|left to do|is next\b|^next\b"
    r"|haven't (?:start|done|add|writ|impl)|didn't get to|outstanding|to[- ]?do\b)"
)
_OFFER = re.compile(r"(?i)\b(?:if you|you (?:can|could|may|might)|i can|would|could|optional)")
_UNFINISHED = re.compile(
    r"(?i)\b(?:start(?:ed|ing)|beg[aui]n|working on|in progress|half|part(?:ly|ial|way)|so far"
    r"|couldn't|could not|unable|wasn't able|failed to|didn't|haven't|i'll|will|on it|yet)"
)


def task_facts(scene: Scene) -> Iterator[Fact]:
    yield from _requested(scene)
    if scene.narrated:
        yield from _narrated(scene)
    else:
        yield from _cancellations(scene)
        yield from _leftovers(scene)
        yield from _accomplished(scene)


def _task(scene: Scene, label: str, status: str, sentence: Sentence, confidence: float) -> Fact:
    return Fact(
        "task", scene.key(label), label, evidence(sentence), status, confidence,
        links=(Link("part_of", "goal", scene.session),),
    )  # fmt: skip


def _change(scene: Scene, words: str, status: str, sentence: Sentence) -> Fact:
    """A new status for the task that these words name. With no such task, it makes no node."""
    key = scene.key(words) + f":{sentence.event.id}"
    return Fact("task", key, "", evidence(sentence), status, 0.7, context=words)


def _requested(scene: Scene) -> Iterator[Fact]:
    # A to-do list breaks the request down and tracks it better than its wording can.
    if any(isinstance(event.body, Todo) for event in scene.turn.events):
        return
    for request in requests(scene.turn)[:MAX_REQUESTS]:
        if _is_work(scene, request) and (status := _outcome(scene, request)):
            yield _task(scene, request.label, status, request.sentence, 0.8)


def _is_work(scene: Scene, request: Request) -> bool:
    if request.broad and scene.turn.index == 0 and not scene.has_records:
        return False
    if not scene.narrated and not _CANCELLING.search(request.sentence.plain):
        return True
    said = [report for report in reports_in(request.sentence) if report.confidence >= SURE]
    return not any(
        report.kind == "choice" or (report.kind == "cancelled" and _meant(scene, report))
        for report in said
    )


def _outcome(scene: Scene, request: Request) -> str | None:
    """How the request stands after its turn. None if that cannot be told."""
    turn, after = scene.turn, scene.window.after
    reply = closing(turn)
    if not reply:
        if after:
            return None if scene.has_records else "pending"
        return "in_progress" if len(turn.events) > 1 else "pending"
    if scene.narrated:
        return _narrated_outcome(scene, request)
    if is_brief(turn) or _UNFINISHED.search(reply[0].plain):
        doubtful = [each for each in reply[:3] if _UNFINISHED.search(each.plain)]
        for report in (report for each in doubtful for report in reports_in(each)):
            status = _STATUS.get(report.kind)
            if status and report.confidence >= SURE and _concerns(report, request):
                return status
    if request.enquires or not (scene.has_records or turn.events[0].assistant == "chat"):
        return None
    if edited([turn]) or not scene.has_records:
        return "completed"
    if reply[-1].is_question or not ran(turn):
        return None if after else "pending"
    return None if after or not is_brief(turn) else "completed"


def _concerns(report: Report, request: Request) -> bool:
    return not report.thing or refers(report.thing, request.label)


def _narrated_outcome(scene: Scene, request: Request) -> str | None:
    told = [
        report
        for report in reports(scene.turn)
        if report.sentence.speaker == "assistant" and report.kind in _STATUS
    ]
    for report in reversed(told):
        if _concerns(report, request):
            return _STATUS[report.kind]
    # A reply that names the work in its own words makes the task itself.
    if told or request.enquires:
        return None
    code = any("```" in e.body.text for e in scene.turn.events if isinstance(e.body, Prose))
    return "completed" if code else "pending"


def _narrated(scene: Scene) -> Iterator[Fact]:
    own = requests(scene.turn)
    for report in reports(scene.turn):
        status, sentence = _STATUS.get(report.kind), report.sentence
        if not status or only_paths(report.thing):
            continue
        if status != "cancelled" and any(request.sentence is sentence for request in own):
            continue
        by_user = sentence.speaker == "user"
        if (by_user or status in ("cancelled", "failed")) and report.confidence < SURE:
            continue
        if report.thing and any(each.broad and refers(report.thing, each.label) for each in own):
            continue
        if meant := _meant(scene, report):
            yield _task(scene, meant, status, sentence, report.confidence)
        elif report.thing and status == "cancelled":
            yield _change(scene, report.thing, status, sentence)
        elif report.thing:
            label = report.thing
            if report.kind == "fixed":
                label = f"Fix {label[0].lower() if label[1:2].islower() else label[0]}{label[1:]}"
            yield _task(scene, label, status, sentence, report.confidence)


def _meant(scene: Scene, report: Report) -> str:
    """The label of the recent request that a report speaks of, if there is just one."""
    by_user = report.sentence.speaker == "user"
    turns = [*scene.window.before, *([] if by_user else [scene.turn])]
    if not report.thing:
        if by_user and report.kind != "cancelled":
            return ""
        turns = turns[-1:]
    labels = {
        request.label
        for turn in turns
        for request in requests(turn)
        if _concerns(report, request) and not (request.broad and turn.index == 0)
        if report.thing or not (by_user and _carried_out(turn))
    }
    return labels.pop() if len(labels) == 1 else ""


def _carried_out(turn: Turn) -> bool:
    reply = closing(turn)
    return bool(reply) and edited([turn]) and not _UNFINISHED.search(reply[0].plain)


def _cancellations(scene: Scene) -> Iterator[Fact]:
    for sentence in asked(scene.turn)[:MAX_REQUESTS]:
        if not _CANCELLING.search(sentence.plain):
            continue
        for report in reports_in(sentence):
            if report.kind != "cancelled" or report.confidence < SURE:
                continue
            if meant := _meant(scene, report):
                yield _task(scene, meant, "cancelled", sentence, report.confidence)
            elif report.thing:
                yield _change(scene, report.thing, "cancelled", sentence)


def _leftovers(scene: Scene) -> Iterator[Fact]:
    """Work that the closing message of a working turn, or the user, says is still to do."""
    turn, after = scene.turn, scene.window.after
    said = [each for each in asked(turn) if _LEFT_TITLE.match(each.lead_in or each.plain)]
    if edited([turn]) or is_brief(turn):
        said += closing(turn)
    elif turn.events[0].assistant == "chat":
        said += [each for each in closing(turn) if each.form == "item"]
    found = [(sentence, label) for sentence in said if (label := _left_over(sentence))]
    for sentence, label in found[:MAX_LEFTOVERS]:
        own = any(alike(label, request.label) for request in requests(turn))
        since = (turn, *after) if sentence.speaker == "user" else after
        if not own and not any(_takes_up(later, label) for later in since):
            yield _task(scene, label, "pending", sentence, 0.7)


def _left_over(sentence: Sentence) -> str:
    text = sentence.plain
    listed = sentence.depth == 1 and sentence.place == 0
    if listed and _LEFT_TITLE.fullmatch(sentence.lead_in or sentence.heading):
        label = tidied(text)
    elif title := _LEFT_TITLE.match(text):
        label = tidied(text[title.end() :].strip())
    elif sentence.form == "prose" and _LEFT_OVER.search(text):
        left = [r for r in reports_in(sentence) if r.kind == "todo" and r.confidence >= SURE]
        label = left[0].thing if left and not _LEFT_OVER.search(left[0].thing) else ""
    else:
        return ""
    return "" if sentence.is_question or _OFFER.search(text) or not topic(label) else label


def _takes_up(turn: Turn, label: str) -> bool:
    """The turn worked on this, or on whatever had just been proposed."""
    if not (edited([turn]) or ran(turn)):
        return False
    words = topic(label)
    said = " ".join(sentence.plain for sentence in (*asked(turn)[:5], *closing(turn)[:12]))
    return 2 * len(words & topic(said)) >= len(words) or (edited([turn]) and not requests(turn))


def _accomplished(scene: Scene) -> Iterator[Fact]:
    """The opening of a working turn's last message closes any earlier task that it names."""
    if _carried_out(scene.turn):
        for sentence in closing(scene.turn)[:2]:
            if len(topic(sentence.plain)) > 1 and not _LEFT_OVER.search(sentence.plain):
                if not _UNFINISHED.search(sentence.plain) and not _left_over(sentence):
                    yield _change(scene, sentence.plain, "completed", sentence)
                return
