"""Where the dialogue settles the matter, it overrules the model's estimate."""

from __future__ import annotations

from tokenmizer_lsp.base.events import Plan
from tokenmizer_lsp.extract.decisions.alternatives import content, sides
from tokenmizer_lsp.extract.decisions.cues import cues
from tokenmizer_lsp.extract.decisions.dialogue import Dialogue
from tokenmizer_lsp.extract.decisions.doubts import doubt
from tokenmizer_lsp.extract.decisions.lexicon import verb
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.extract.decisions.shape import shape
from tokenmizer_lsp.extract.decisions.stance import option_of
from tokenmizer_lsp.extract.decisions.work import touched

DECLARED = 0.99
PLAIN = 0.8
DOUBTFUL = 0.3
"""Enough to be cited by a decision that is stated better elsewhere, and no more."""

REASONED = -1.0
"""The log-odds above which an act of the assistant's, given with its reason, is a decision."""
SHORT_PROMPT = 8
"""In sentences. A longer prompt is often a document, whose wording is not the user's own."""


def certainty(remark: Remark, estimate: float, dialogue: Dialogue) -> float:
    """How sure it is that the remark is a decision, given the model's estimate and its cues."""
    sentence, found = remark.sentence, cues(remark)
    if _is_quoted(remark, dialogue) or (remark.source == "plan" and not _adopted(remark, dialogue)):
        return 0
    if "declared" in found and not sentence.is_question:
        return DECLARED
    if remark.source == "answer":
        return 0 if sentence.is_question else max(estimate, PLAIN)
    if dialogue.is_proposal(remark) and (settled := _proposal(remark, found, dialogue)) is not None:
        estimate = max(estimate, settled) if settled >= PLAIN else min(estimate, settled)
    elif (
        found & {"hypothetical", "hearsay"}
        or sentence.form == "row"
        or (sentence.is_question and not _is_granted_request(remark, found, dialogue))
    ):
        return 0
    elif _is_plain(remark, found, dialogue):
        estimate = max(estimate, PLAIN)
    elif remark.doubt or _reports_work_done(remark, dialogue):
        estimate = min(estimate, DOUBTFUL)
    if remark.wording.dangling or not content(remark.wording.label):
        return min(estimate, DOUBTFUL)
    return estimate


def _is_plain(remark: Remark, found: set[str], dialogue: Dialogue) -> bool:
    if "reported" in found:
        return True
    if remark.doubt in ("chore", "finding"):
        return False
    if remark.source == "prompt":
        ordered = found & {"choice", "committed", "prohibition", "requirement", "rule"}
        lasting = "passing" not in found or "choice" in found
        return bool(ordered) and lasting and dialogue.length_of(remark) <= SHORT_PROMPT
    said, form = sides(remark.wording.label), shape(remark.wording.label)
    acts = form.mood == "order" and form.head not in ("add+", "edit+") and not remark.doubt
    if acts and "reasoned" in found and remark.wording.reason and remark.odds > REASONED:
        return True
    return "committed" in found and bool(remark.wording.reason or said.rejected or said.purpose)


def _reports_work_done(remark: Remark, dialogue: Dialogue) -> bool:
    """Whether it only says again, as done, what a bare work order had asked for."""
    if remark.source == "prompt" or remark.wording.reason or shape(remark.wording.label).specific:
        return False
    own = content(remark.wording.label)
    orders = (other for other in remarks(dialogue.window.turn)[:3] if other.source == "prompt")
    return any(
        len(own - order.terms) < min(3, len(own) / 2) and doubt(order) == "work order"
        for order in orders
    )


def _proposal(remark: Remark, found: set[str], dialogue: Dialogue) -> float | None:
    """What the user's reply makes of something that the assistant put forward."""
    sentence, (verdict, picked) = remark.sentence, dialogue.stance
    second = dialogue.second_thought
    if picked and second.verdict == "retracts" and second.option == option_of(sentence) != "":
        picked = second.option
    if verdict in ("refuses", "retracts") and not picked:
        return 0 if not found & {"reported", "committed"} else None
    if picked and (option := option_of(sentence)):
        if option != picked:
            return 0
        names_it = not sentence.place and option_of(sentence, own=True)
        is_title = remark.words[-1].group == "choice" or len(remark.terms) < 2
        return PLAIN if names_it and not is_title else None
    if "advised" not in found:
        is_open = verdict != "accepts" and option_of(sentence) and dialogue.offers_a_choice
        return DOUBTFUL if is_open else None
    if verdict != "accepts" or picked:
        return 0 if sentence.is_question else DOUBTFUL if verdict == "none" else None
    head = verb(remark.wording.label.partition(" ")[0])
    chooses = head is not None and head.group in ("choose", "swap")
    shapes = head is not None and head.group in ("shape", "keep", "drop", "act")
    if sentence.is_question:
        return PLAIN if chooses and " or " not in sentence.plain else 0
    return (
        PLAIN
        if (chooses or shapes or not head) and dialogue.length_of(remark) <= SHORT_PROMPT
        else None
    )


def _adopted(remark: Remark, dialogue: Dialogue) -> bool:
    plan = remark.sentence.event.body
    if isinstance(plan, Plan) and plan.approved is not None:
        return plan.approved
    window, verdict = dialogue.window, dialogue.stance.verdict
    worked_on = any(map(touched, (window.turn, *window.after[:1])))
    return verdict == "accepts" or (worked_on and verdict not in ("refuses", "retracts"))


def _is_granted_request(remark: Remark, found: set[str], dialogue: Dialogue) -> bool:
    """Whether a question was a polite order, and was carried out."""
    return remark.source == "prompt" and "request" in found and bool(touched(dialogue.window.turn))


def _is_quoted(remark: Remark, dialogue: Dialogue) -> bool:
    """Whether the user only pastes a sentence of the assistant's, to ask about it."""
    if remark.source != "prompt" or not dialogue.window.before or len(remark.words) < 6:
        return False
    text = remark.sentence.plain
    return any(
        r.sentence.plain == text and r.source == "prose"
        for r in remarks(dialogue.window.before[-1])
    )
