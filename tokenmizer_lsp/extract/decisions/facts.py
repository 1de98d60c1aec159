"""A window's decisions as facts, and its sentences as passages."""

from __future__ import annotations

from tokenmizer_lsp.extract.decisions.alternatives import sides
from tokenmizer_lsp.extract.decisions.certainty import certainty
from tokenmizer_lsp.extract.decisions.cues import cues
from tokenmizer_lsp.extract.decisions.dialogue import Dialogue, Echo
from tokenmizer_lsp.extract.decisions.model import Weights, logistic, shipped
from tokenmizer_lsp.extract.decisions.opposition import opposition
from tokenmizer_lsp.extract.decisions.reasons import reason_for
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.extract.decisions.work import files_concerned
from tokenmizer_lsp.model.facts import Evidence, Fact, Passage
from tokenmizer_lsp.model.turns import Window

LEAST_CONFIDENCE = 0.2
"""A remark that is less likely than this to be a decision is a passage only."""
RESTATED = 0.4


def decide(window: Window, weights: Weights | None = None) -> tuple[list[Fact], list[Passage]]:
    weights = weights or shipped()
    dialogue = Dialogue(window, weights.phrasing)
    facts, confidences = [], {}
    for remark in dialogue.own:
        echoes = dialogue.echoes(remark, weights.likeness)
        estimate = weights.dialogue.chance(dialogue.measures(remark, echoes))
        found = cues(remark)
        confidence = confidences[remark] = certainty(remark, estimate, found, dialogue)
        if confidence < LEAST_CONFIDENCE:
            continue
        sentence, label = remark.sentence, remark.wording.label
        reason, reason_confidence = reason_for(remark, window.turn, weights)
        facts.append(
            Fact(
                "decision",
                remark.key,
                label,
                Evidence.of(sentence.event, sentence.speaker, sentence.text),
                confidence=round(confidence, 2),
                rationale=reason,
                rationale_confidence=reason_confidence,
                files=files_concerned(remark, window),
                rejected=sides(label).rejected,
                rule="rule" in found,
                restates=_restated(remark, echoes),
            )
        )
    passages = [
        Passage(
            remark.sentence.plain,
            remark.sentence.event.id,
            remark.sentence.speaker,
            round(confidences.get(remark, logistic(remark.odds)), 1),
        )
        for remark in remarks(window.turn)
    ]
    return facts, passages


def _restated(remark: Remark, echoes: list[Echo]) -> tuple[str, ...]:
    """Each remark points to one better statement at most, so none can join two decisions."""
    for chance, other in echoes:
        if chance < RESTATED:
            break
        if other.odds > remark.odds and other.key != remark.key:
            pair = sorted((remark, other), key=lambda each: (each.turn, each.index))
            if not opposition(pair[0].wording.label, pair[1].wording.label):
                return (other.key,)
    return ()
