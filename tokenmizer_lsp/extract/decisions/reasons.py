"""Finding a decision's reason in the sentences around it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from tokenmizer_lsp.extract.decisions.framing import bare
from tokenmizer_lsp.extract.decisions.model import Linear, Weights
from tokenmizer_lsp.extract.decisions.phrasing import phrasing
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.model.turns import Turn

BEFORE, AFTER = 6, 4
STATED = 0.6
"""The confidence of a reason that is given in the same sentence, or is called one."""
LEAST_CHANCE = 0.25

_CALLED_A_REASON = re.compile(
    r"(?:(?:the )?reason(?:ing)?(?: is that| is|:)|rationale:|why:|(?:that's |that is "
    r"|this is )?because) ",
    re.I,
)


def reason_for(remark: Remark, turn: Turn, weights: Weights) -> tuple[str, float]:
    """The reason, in the speaker's words, and how sure it is that it is this decision's."""
    if remark.wording.reason:
        return remark.wording.reason, STATED
    for other in remarks(turn)[remark.index + 1 : remark.index + 2]:
        if other.position == remark.position and (
            called := _CALLED_A_REASON.match(other.sentence.plain)
        ):
            return other.sentence.plain[called.end() :].rstrip("."), STATED
    near = neighbours(remark, turn, weights.explaining)
    chances = ((weights.reason.chance(measures), other) for other, measures in near)
    chance, best = max(chances, key=lambda pair: pair[0], default=(0, remark))
    if chance < LEAST_CHANCE:
        return "", 0
    return bare(best.sentence.plain).rstrip(".:!"), round(chance, 2)


def neighbours(
    remark: Remark, turn: Turn, explaining: Linear
) -> Iterator[tuple[Remark, dict[str, float]]]:
    """The remarks that could be this one's reason, each with what speaks for that."""
    said, features = remarks(turn), phrasing(turn)
    sentence = remark.sentence
    near = said[max(0, remark.index - BEFORE) : remark.index + AFTER + 1]
    for other in near:
        if (
            other is remark
            or other.sentence.form in ("heading", "row")
            or other.sentence.is_question
        ):
            continue
        if len(other.words) < 3 or other.items:
            continue
        offset = other.index - remark.index
        same_text = other.sentence.event is sentence.event
        same_block = same_text and other.sentence.block == sentence.block
        shared = len(remark.all_terms & other.all_terms)
        yield other, {
            "explains": explaining.odds(features[other.index]),
            "decides": max(other.odds, -3),
            "next": offset == 1 and same_text,
            "next in block": offset == 1 and same_block,
            "previous": offset == -1 and same_text,
            "previous in block": offset == -1 and same_block,
            "distance": math.log(abs(offset)),
            "later": offset > 0,
            "same text": same_text,
            "same block": same_block,
            "same speaker": other.sentence.speaker == sentence.speaker,
            "its item": bool(remark.items) and other.sentence.lead_in == sentence.plain,
            "sibling item": not same_block and other.sentence.depth == sentence.depth > 0,
            "shared": math.log1p(shared),
            "repeats": shared / (len(other.all_terms) + 1),
            "points back": offset > 0 and other.words[0].group == "this",
            "has its own": bool(remark.wording.reason),
            "decision odds": remark.odds,
        }  # fmt: skip
