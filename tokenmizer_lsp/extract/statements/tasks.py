"""Tasks: what the user asked for, and what either speaker says is done, under way or left."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.base.events import Todo
from tokenmizer_lsp.base.facts import Fact, Link
from tokenmizer_lsp.base.turns import TURNS_AFTER, Turn
from tokenmizer_lsp.extract.statements.deeds import BEGUN, GAVE_UP, UNDONE, clauses, tells_deed
from tokenmizer_lsp.extract.statements.exchanges import request_status, responds, stance, thread
from tokenmizer_lsp.extract.statements.grounds import grounded
from tokenmizer_lsp.extract.statements.likeness import alike, refers, topic
from tokenmizer_lsp.extract.statements.reports import (
    SURE,
    Report,
    announces_goal,
    only_paths,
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
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.words import STOP_WORDS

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
_HEADED = re.compile(r"(?!Done)[\w' -]{2,20}: ")
_CONDITION = re.compile(r"(?i) if (?:\w+ ){0,2}(?:needed|necessary|possible|unused)\b")
_OFFER = re.compile(r"(?i)\b(?:if you|you (?:can|could|may|might)|i can|would|could|optional)")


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


def _is_goal(turn: Turn, request: Request) -> bool:
    return request.broad and turn.index == 0


def _is_work(scene: Scene, request: Request) -> bool:
    """It is not the whole session's goal, a choice or the cancelling of other work."""
    if _is_goal(scene.turn, request) and not scene.has_records:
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
        return None if request.enquires or _CONDITION.search(request.label) else "completed"
    if reply and not scene.has_records:
        return "completed" if turn.events[0].assistant == "chat" and not request.enquires else None
    # Whatever became of it later lies out of sight, and an open task had better be really open.
    if len(after) == TURNS_AFTER or edited(after) or any(map(ran, after)):
        return None
    if not reply or BEGUN.search(reply[0].plain):
        return "in_progress" if len(turn.events) > 1 else "pending"
    if GAVE_UP.search(reply[0].plain):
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
    status = request_status(scene, request.label)
    told = [
        report
        for report in grounded(scene)
        if report.sentence.speaker == "assistant" and report.kind in _STATUS
    ]
    named = [report for report in told if _concerns(report, request)]
    if named and status not in ("completed", "cancelled"):
        return _STATUS[named[-1].kind] if status or named[-1].thing else None
    # A reply that names unfinished work in its own words makes the task itself.
    renamed = status == "pending" and any(report.thing for report in told)
    return None if renamed or request.enquires else status


def _narrated(scene: Scene) -> Iterator[Fact]:
    own = requests(scene.turn)
    fulfilled = _fulfils_request(scene)
    for report in grounded(scene):
        status, sentence = _STATUS.get(report.kind), report.sentence
        if not status or only_paths(report.thing):
            continue
        if status != "cancelled" and any(request.sentence is sentence for request in own):
            continue
        if status in ("cancelled", "failed") and report.confidence < SURE:
            continue
        if announces_goal(scene, report):
            continue
        meant = _meant(scene, report)
        if status in ("pending", "in_progress"):
            if _done_next(scene, meant or report.thing):
                status = "completed"
            elif own and not report.thing:
                continue
        if meant:
            yield _task(scene, meant, status, sentence, report.confidence)
        elif report.thing and status == "cancelled":
            yield _change(scene, report.thing, status, sentence)
        elif status == "completed" and fulfilled and not _HEADED.match(sentence.plain):
            continue
        elif report.thing:
            yield _task(scene, _label(report), status, sentence, report.confidence)
    for sentence in closing(scene.turn)[:2]:
        deeds = ", ".join(filter(tells_deed, clauses(sentence.plain)))
        if topic(deeds) and _names_finished_work(sentence):
            yield _change(scene, deeds, "completed", sentence)


def _done_next(scene: Scene, work: str) -> bool:
    """The reply leaves this work open, and a reply that follows on from it reports it done."""
    unfinished = responds(scene) and stance(scene.turn, work) in ("promised", "partly")
    return unfinished and request_status(scene, work) == "completed"


def _label(report: Report) -> str:
    if report.kind != "fixed":
        return report.thing
    first, _, rest = report.thing.partition(" ")
    return f"Fixed {first.lower() if first.lower() in STOP_WORDS else first} {rest}".rstrip()


def _fulfils_request(scene: Scene) -> bool:
    """The reply tells how it did what was asked, which is one task and not several."""
    turns = (*scene.window.before, scene.turn)
    for start in reversed(range(len(turns))):
        for request in requests(turns[start]):
            own = list(thread(turns[start:], request.label))
            if own[-1] is not scene.turn or request.enquires or _is_goal(turns[start], request):
                continue
            if all(stance(turn, request.label) in ("asking", "partly") for turn in own[:-1]):
                return stance(scene.turn, request.label) == "done"
    return False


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
        if _concerns(report, request) and not _is_goal(turn, request)
        if report.thing or not (by_user and _carried_out(turn))
    }
    return labels.pop() if len(labels) == 1 else ""


def _carried_out(turn: Turn) -> bool:
    if turn.ends_with_its_edits:
        return bool(edited([turn]))
    reply = closing(turn)
    if not reply or not edited([turn]) or reply[-1].plain.endswith(":"):
        return False
    return not (BEGUN.search(reply[0].plain) or GAVE_UP.search(reply[0].plain))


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
    if telling and _names_finished_work(telling[0]):
        yield _change(scene, telling[0].plain, "completed", telling[0])


def _names_finished_work(sentence: Sentence) -> bool:
    text = sentence.plain
    left = _LEFT_OVER.search(text) or _LEFT_TITLE.match(text) or UNDONE.search(text)
    return len(topic(text)) > 1 and not left
