"""Tasks: what the user asked for, and what either speaker says is done, under way or left."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.extract.sentences import Sentence
from tokenmizer_lsp.extract.statements.likeness import alike, refers, topic
from tokenmizer_lsp.extract.statements.reports import (
    SURE,
    Report,
    announces_goal,
    only_paths,
    reports,
    reports_in,
)
from tokenmizer_lsp.extract.statements.requests import (
    CANCELLING,
    Request,
    redirection,
    requests,
    tidied,
)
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
from tokenmizer_lsp.model.turns import TURNS_AFTER, Turn

MAX_REQUESTS = 6
MAX_LEFTOVERS = 5
_STATUS = {
    "done": "completed", "fixed": "completed", "doing": "in_progress", "todo": "pending",
    "failed": "failed", "cancelled": "cancelled",
}  # fmt: skip
_LEFT_TITLE = re.compile(
    r"(?i)(?:what(?:'s| is) )?(?:still (?:to do|open|needed|missing|pending)|to[- ]?do"
    r"|left(?: to do)?|remaining(?: work| tasks| steps)?|not (?:yet )?(?:done|implemented)(?: yet)?"
    r"|pending|outstanding|next(?: steps?| up)?|follow[- ]ups?)(?::|$)"
)
_LEFT_OVER = re.compile(
    r"(?i)\b(?:still (?:needs?|have|has|to|pending|missing)|yet\b|remains? to|left to do|is next\b"
    r"|^next\b|haven't (?:start|done|add|writ|impl)|didn't get to|outstanding|to[- ]?do\b)"
)
_OFFER = re.compile(r"(?i)\b(?:if you|you (?:can|could|may|might)|i can|would|could|optional)")
_BEGUN = re.compile(
    r"(?i)^(?:(?:ok|okay|sure|now|next)\W+)*(?:(?:i've |i have |i )?(?:started|beg[au]n)|starting"
    r"|on it|let me (?!know)|i'll|i will|(?:i'm |i am |still )?(?:work|look)ing|i'm \w+ing)"
    r"|\b(?:in progress|halfway|partway|half done)\b"
)
_GAVE_UP = re.compile(r"(?i)\bI (?:couldn't|could not|was unable|wasn't able|failed to|can't)\b")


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
    """It is not the whole session's goal, a choice or the cancelling of other work."""
    if request.broad and scene.turn.index == 0 and not scene.has_records:
        return False
    text = request.sentence.plain
    if redirection(text)[1] or not (scene.narrated or CANCELLING.search(text)):
        return True
    return not any(
        report.kind == "choice" or (report.kind == "cancelled" and _meant(scene, report))
        for report in reports_in(request.sentence)
        if report.confidence >= SURE
    )


def _outcome(scene: Scene, request: Request) -> str | None:
    """How the request stands after its turn. None if that cannot be told."""
    turn, after = scene.turn, scene.window.after
    reply = closing(turn)
    if scene.narrated:
        return _narrated_outcome(scene, request)
    if _carried_out(turn):
        return None if request.enquires else "completed"
    if reply and not scene.has_records:
        return "completed" if turn.events[0].assistant == "chat" and not request.enquires else None
    # Whatever became of it later lies out of sight, and an open task had better be really open.
    if len(after) == TURNS_AFTER or edited(after) or any(map(ran, after)):
        return None
    if not reply or _BEGUN.search(reply[0].plain):
        return "in_progress" if len(turn.events) > 1 else "pending"
    if _GAVE_UP.search(reply[0].plain):
        return "failed"
    if request.enquires or (ran(turn) and not reply[-1].is_question):
        return None
    said = [report for report in reports_in(reply[0]) if _concerns(report, request)]
    if said and said[0].kind in _STATUS and said[0].confidence >= SURE:
        return _STATUS[said[0].kind]
    return "pending" if is_brief(turn) or (reply[-1].is_question and not after) else None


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
    if code:
        return "completed"
    # A longer reply may be the very thing asked for, such as a piece of writing.
    reply = closing(scene.turn)
    return (
        "pending"
        if len(reply) < 2 or reply[-1].is_question or _BEGUN.search(reply[0].plain)
        else None
    )


def _narrated(scene: Scene) -> Iterator[Fact]:
    own = requests(scene.turn)
    for report in reports(scene.turn):
        status, sentence = _STATUS.get(report.kind), report.sentence
        if not status or only_paths(report.thing):
            continue
        if status != "cancelled" and any(request.sentence is sentence for request in own):
            continue
        if status in ("cancelled", "failed") and report.confidence < SURE:
            continue
        if announces_goal(scene, report):
            continue
        if meant := _meant(scene, report):
            yield _task(scene, meant, status, sentence, report.confidence)
        elif report.thing and status == "cancelled":
            yield _change(scene, report.thing, status, sentence)
        elif report.thing:
            label = f"Fixed: {report.thing}" if report.kind == "fixed" else report.thing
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
    if not reply or not edited([turn]) or reply[-1].plain.endswith(":"):
        return False
    return not (_BEGUN.search(reply[0].plain) or _GAVE_UP.search(reply[0].plain))


def _cancellations(scene: Scene) -> Iterator[Fact]:
    for sentence in asked(scene.turn)[:MAX_REQUESTS]:
        if not CANCELLING.search(sentence.plain):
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
    if not _carried_out(scene.turn):
        return
    telling = [each for each in closing(scene.turn)[:2] if len(topic(each.plain)) > 1]
    if telling and not (_LEFT_OVER.search(telling[0].plain) or _LEFT_TITLE.match(telling[0].plain)):
        yield _change(scene, telling[0].plain, "completed", telling[0])
