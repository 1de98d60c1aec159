"""What a turn's sentences say of work, failures and choices, as the clause model reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.statements.likeness import alike, refers, topic
from tokenmizer_lsp.extract.statements.model import Kind, Reading, shipped
from tokenmizer_lsp.extract.statements.requests import purpose, redirection, requests, tidied
from tokenmizer_lsp.extract.statements.scene import Scene, asked, closing
from tokenmizer_lsp.prose.paths import paths_in
from tokenmizer_lsp.prose.sentences import Sentence, sentences

LIKELY = 0.4
FAIRLY_SURE = 0.55
SURE = 0.8
MAX_SENTENCES = 40
MAX_SENTENCE_CHARS = 320

_JOINT = re.compile(r"; |,? (?:but|and) (?=(?:I|we|the|still|now)\b)|, (?:but|and|so) | [—–] ")
_MODAL = re.compile(r"(?i)\b(?:would|might|may|could)\b(?! not)")
_ANY_THING = "the import step"
_BOX = re.compile(r"\[[ xX]\]|[☐☑✅✔✓]")
_HEADED = re.compile(r"[\w' -]{2,20}: ")
_REAL_QUESTION = re.compile(
    r"(?i)(?:wh\w+|how|is|are|was|do|does|did|have|has|can|could|shall|should|would|will|want|any\w*)\b"
)
_SUPPOSING = re.compile(
    r"(?i)(?:what if|if|suppose|imagine|assuming|in case|unless|when(?:ever)?)\b"
)


class Report(NamedTuple):
    kind: Kind
    thing: str
    """Empty where the sentence says only "it" or "that"."""
    confidence: float
    sentence: Sentence


def reports(turn: Turn) -> list[Report]:
    """Of every sentence in the turn."""
    if "reports" not in turn.memo:
        said = sentences(turn)[:MAX_SENTENCES]
        expected = _is_update(turn)
        turn.memo["reports"] = [
            _with_topic(report, before)
            for before, each in zip((None, *said), said, strict=False)
            for report in reports_in(each, expected=expected and each.speaker == "assistant")
        ]
    found: list[Report] = turn.memo["reports"]
    return found


def _with_topic(report: Report, before: Sentence | None) -> Report:
    """In "The export? Done.", a speaker names the thing as a question and then answers it."""
    if report.thing or not before or before.event is not report.sentence.event:
        return report
    if not before.is_question or _REAL_QUESTION.match(before.plain) or not topic(before.plain):
        return report
    return report._replace(thing=tidied(before.plain))


def _is_update(turn: Turn) -> bool:
    """A few words prompt a short reply on some other subject, as "any news?" does."""
    prompt, reply = (" ".join(each.plain for each in part(turn)) for part in (asked, closing))
    brief = len(prompt.split()) <= 12 and len(closing(turn)) <= 3
    return brief and not requests(turn) and not topic(prompt) & topic(reply)


def reports_in(sentence: Sentence, *, expected: bool = False) -> Iterator[Report]:
    text = sentence.plain
    if sentence.form in ("heading", "row") or text.endswith(":") or len(text) > MAX_SENTENCE_CHARS:
        return
    if ticked := _tick(sentence):
        yield Report(ticked, tidied(_BOX.sub("", text).strip()), SURE, sentence)
        return
    title = (sentence.lead_in or sentence.heading).rstrip(":")
    if sentence.form == "item" and sentence.place == 0 and (listed := _list_kind(title)):
        yield Report(listed, tidied(text), SURE, sentence)
        return
    least = LIKELY if sentence.form == "prose" and sentence.speaker == "assistant" else FAIRLY_SURE
    for kind, thing, confidence in _readings(redirection(text)[0], expected):
        if kind == "none" or confidence < least:
            continue
        if kind == "edit" and not only_paths(thing):
            kind = "done"
        unreal = sentence.is_question or _MODAL.search(text.replace(thing, ""))
        if unreal and kind != "choice":
            continue
        if _SUPPOSING.match(text) and (kind not in ("todo", "choice") or confidence < SURE):
            continue
        if '"' in text and thing not in sentence.unquoted and kind in ("error", "choice"):
            continue
        for item in _items(thing) if _HEADED.match(text) and kind == "todo" else [thing]:
            yield Report(kind, tidied(item) if topic(item) else "", confidence, sentence)


def _tick(sentence: Sentence) -> Kind | None:
    """What the box or the tick before an item of a checklist says."""
    box = _BOX.match(sentence.text)
    if not box and sentence.form == "item" and sentence.place == 0:
        whole = getattr(sentence.event.body, "text", "")
        at = whole.find(f"] {sentence.text}")
        box = _BOX.match(whole, at - 2) if at >= 2 else None
    if not box or not topic(sentence.plain):
        return None
    return "todo" if box[0] in ("[ ]", "☐") else "done"


@lru_cache(maxsize=256)
def _list_kind(title: str) -> Kind | None:
    """What a title such as "Remaining" says of every item under it."""
    if not 0 < len(title.split()) <= 4:
        return None
    kind, thing, confidence = shipped().read(f"{title}: {_ANY_THING}")
    listed = kind not in ("none", "choice") and thing == _ANY_THING and confidence >= SURE
    return kind if listed else None


def _readings(text: str, expected: bool) -> list[Reading]:
    """One reading for each clause if each stands on its own, else one for the whole."""
    model = shipped()
    clauses = _JOINT.split(text)
    whole = model.read(text, expected=expected)
    if 1 < len(clauses) <= 4 and not _SUPPOSING.match(text):
        parts = [model.read(clause) for clause in clauses]
        clear = [
            part
            for part in parts
            if part.kind != "none"
            and part.confidence >= FAIRLY_SURE
            and _names_something(part.thing)
        ]
        if len(clear) > 1 or (clear and ", but " in whole.thing):
            return clear
    return [whole]


def _names_something(thing: str) -> bool:
    return len(topic(thing)) > 1 or (bool(topic(thing)) and thing.startswith("the "))


def _items(thing: str) -> list[str]:
    """The members of a list such as "the docs, the tests and a changelog entry"."""
    if ", " not in thing or "(" in thing:
        return [thing]
    items = re.split(r", (?:and )?| and ", thing)
    return items if all(len(item.split()) > 1 for item in items) else [thing]


def only_paths(thing: str) -> bool:
    rest = " ".join(word for word in thing.split() if not paths_in(word))
    return rest != thing and len(topic(rest)) <= 1


def announces_goal(scene: Scene, report: Report) -> bool:
    """It only names what the session is about to be for, which the goal already says."""
    if scene.turn.index > 0 or report.kind not in ("doing", "todo", "choice"):
        return False
    if own := requests(scene.turn):
        return any(
            alike(report.thing, each.label)
            or (report.kind != "choice" and refers(report.thing, each.label))
            for each in own
            if each.broad
        )
    goal = purpose(scene.turn)
    if goal and report.kind != "choice" and refers(report.thing, goal.label):
        return True
    return any(
        other.sentence.speaker != report.sentence.speaker
        and "doing" in (report.kind, other.kind)
        and alike(report.thing, other.thing)
        for other in reports(scene.turn)
    )
