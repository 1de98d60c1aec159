"""A window's decisions as facts, and its sentences as passages."""

from __future__ import annotations

from tokenmizer_lsp.base.facts import Evidence, Fact, Passage
from tokenmizer_lsp.base.turns import Window
from tokenmizer_lsp.extract.decisions.alternatives import sides
from tokenmizer_lsp.extract.decisions.certainty import certainty
from tokenmizer_lsp.extract.decisions.cues import cues
from tokenmizer_lsp.extract.decisions.dialogue import Dialogue
from tokenmizer_lsp.extract.decisions.model import Weights, logistic, shipped
from tokenmizer_lsp.extract.decisions.reasons import reason_for
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.extract.decisions.selection import FIRM, Judged, Selected, select
from tokenmizer_lsp.extract.decisions.stance import option_of
from tokenmizer_lsp.extract.decisions.wording import in_answer_to
from tokenmizer_lsp.extract.decisions.work import files_concerned

LEAST_CONFIDENCE = 0.2
"""A remark that is less likely than this to be a decision is a passage only."""
LEAST_LINKED = 0.35
"""One that is less likely than this ties its decision to no file."""
MAX_BARE_TERMS = 4
MAX_RETRACTED = 3
"""After a turn with more decisions than this, there is no telling which "undo that" means."""


def decide(window: Window, weights: Weights | None = None) -> tuple[list[Fact], list[Passage]]:
    dialogue = Dialogue(window, weights or shipped())
    judged, confidences = [], {}
    for remark in dialogue.own:
        echoes = dialogue.echoes(remark, dialogue.weights.likeness)
        estimate = dialogue.weights.dialogue.chance(dialogue.measures(remark, echoes))
        confidences[remark] = estimate
        if estimate < LEAST_CONFIDENCE and not remark.cued:
            continue
        confidence = confidences[remark] = certainty(remark, estimate, dialogue)
        if confidence >= LEAST_CONFIDENCE:
            judged.append(Judged(remark, confidence, confidence != estimate, echoes))
    chosen = sorted(select(judged, dialogue), key=lambda each: each.remark.index)
    retracted = _retracted(chosen, dialogue)
    facts = [
        _fact(each, dialogue, retracted=each.remark in retracted)
        for each in chosen
        if each.confidence >= LEAST_LINKED or each.restates or each.replaces
    ]
    passages = [
        Passage(
            remark.sentence.plain,
            remark.sentence.event.id,
            remark.sentence.speaker,
            round(confidences.get(remark, logistic(remark.odds)), 1),
        )
        for remark in remarks(window.turn)
        if remark.part < 2
    ]
    return facts, passages


def _retracted(chosen: list[Selected], dialogue: Dialogue) -> set[Remark]:
    """What the user takes back: this turn's decisions, or the proposal accepted a prompt ago."""
    first, second = dialogue.stance, dialogue.second_thought
    said = {each.remark for each in chosen}
    if first.verdict == "retracts":
        standing = sum(each.confidence >= FIRM and not each.restates for each in chosen)
        undone, picked = said if standing <= MAX_RETRACTED else set(), first.option
    elif (first.verdict, second.verdict) == ("accepts", "retracts"):
        undone, picked = set(filter(dialogue.is_proposal, said)), second.option
    else:
        return set()
    return {remark for remark in undone if not picked or option_of(remark.sentence) != picked}


def _fact(selected: Selected, dialogue: Dialogue, *, retracted: bool) -> Fact:
    remark, window = selected.remark, dialogue.window
    found = cues(remark)
    sentence, label = remark.sentence, remark.wording.label
    linked = round(selected.confidence, 2) >= LEAST_LINKED
    said = sides(label)
    is_bare = len(said.kept) <= MAX_BARE_TERMS and not said.purpose and not said.rejected
    if is_bare and dialogue.request and dialogue.is_proposal(remark) and "declared" not in found:
        label = in_answer_to(dialogue.request, label)
    reason, reason_confidence = reason_for(remark, window.turn, dialogue.weights)
    files = files_concerned(remark, window, found) if linked else ()
    return Fact(
        "decision",
        remark.key,
        label,
        Evidence.of(sentence.event, sentence.speaker, sentence.text),
        status="invalidated" if retracted and "rule" not in found else "active",
        confidence=round(selected.confidence, 2),
        rationale=reason,
        rationale_confidence=reason_confidence,
        files=files,
        rejected=sides(label).rejected,
        rule="rule" in found,
        replaces=selected.replaces,
        restates=selected.restates,
    )
