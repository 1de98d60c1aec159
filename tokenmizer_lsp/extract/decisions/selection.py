"""Of the many sentences about one choice, picking one to stand for it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokenmizer_lsp.extract.decisions.alternatives import sides
from tokenmizer_lsp.extract.decisions.cues import cues
from tokenmizer_lsp.extract.decisions.dialogue import Dialogue, Echo
from tokenmizer_lsp.extract.decisions.model import logistic
from tokenmizer_lsp.extract.decisions.opposition import (
    MAX_CHOICE_TERMS,
    opposition,
    serve_other_ends,
)
from tokenmizer_lsp.extract.decisions.remarks import Remark
from tokenmizer_lsp.extract.decisions.reversal import denies

FIRM = 0.5
"""The confidence at which a remark makes a node by itself."""
RESTATED = 0.33
"""The chance above which two remarks are taken to state one decision."""
SURELY_RESTATED = 0.55
"""The same, for a remark that is no decision by itself, and across turns, where a correction has
most of the words of what it corrects."""
CROWDING = 0.2
"""What it costs, in log-odds, each time that the surer decisions of a message double in number."""
LENIENCY = 0.1
"""Added to the log-odds. More finds more decisions, and more that are none."""


class Judged(NamedTuple):
    remark: Remark
    confidence: float
    settled: bool
    """The dialogue, and not a model, gave the confidence."""
    echoes: list[Echo]


class Selected(NamedTuple):
    remark: Remark
    confidence: float
    restates: tuple[str, ...]
    replaces: tuple[str, ...]


def select(judged: Sequence[Judged], dialogue: Dialogue) -> Iterator[Selected]:
    """Surest first. A remark points to one better statement at most, and within its turn only to
    one that points to no other there, so that a chain of likenesses cannot join two decisions."""
    leaders: dict[Remark, float] = {}
    reversals = {each.remark: dialogue.reversed_by(each.remark) for each in judged}
    # A turn and its correction share most of their words, and must not merge through any of them.
    at_odds = {older.turn for found in reversals.values() for older in found}
    at_odds |= dialogue.correcting_turns()
    for remark, confidence, settled, echoes in sorted(judged, key=lambda each: -each.confidence):
        restated = None
        for chance, other in echoes:
            if chance < RESTATED:
                break
            if chance < SURELY_RESTATED and (remark.doubt or other.turn != remark.turn):
                continue
            if other.turn == remark.turn:
                better = other in leaders
            else:
                better = other.odds > remark.odds and other.turn not in at_odds
            if better and _agree(remark, other):
                restated = other
                break
        if not settled:
            surer = sum(sure for r, sure in leaders.items() if r.position == remark.position)
            odds = math.log(confidence / (1.001 - confidence)) - CROWDING * math.log2(1 + surer)
            confidence = logistic(odds + LENIENCY)
        if restated is None or restated.turn != remark.turn:
            leaders[remark] = confidence
        replaces = tuple(dict.fromkeys(_ended(remark, confidence, reversals[remark])))
        yield Selected(remark, confidence, (restated.key,) if restated else (), replaces)


def _ended(remark: Remark, confidence: float, reversed_: list[Remark]) -> Iterator[str]:
    """The graph judges labels that mirror each other, and an assistant's word against a rule."""
    for older in reversed_:
        mirrored = confidence >= FIRM and opposition(older.wording.label, remark.wording.label)
        if not mirrored and (remark.sentence.speaker == "user" or "rule" not in cues(older)):
            yield older.key


def _agree(remark: Remark, better: Remark) -> bool:
    """Whether the remark can be cited for the better one's choice."""
    own, said = sides(remark.wording.label), sides(better.wording.label)
    if max(len(own.choice), len(said.choice)) <= MAX_CHOICE_TERMS and serve_other_ends(own, said):
        return False
    named = said.purpose and len(said.choice) <= 1
    if remark.key == better.key or (named and not said.choice & remark.all_terms):
        return False
    older, newer = sorted((remark, better), key=lambda each: (each.turn, each.index))
    if older.turn != newer.turn and denies(newer, older):
        return False
    return not opposition(older.wording.label, newer.wording.label)
