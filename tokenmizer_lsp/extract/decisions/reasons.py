"""Finding a decision's reason in the sentences around it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.decisions.framing import bare
from tokenmizer_lsp.extract.decisions.lexicon import verb
from tokenmizer_lsp.extract.decisions.model import Linear, Weights
from tokenmizer_lsp.extract.decisions.phrasing import phrasing
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.extract.decisions.shape import shape
from tokenmizer_lsp.extract.decisions.wording import without_places

BEFORE, AFTER = 6, 4
STATED = 0.6
"""The confidence of a reason that is given in the same sentence, or is called one."""
LEAST_CHANCE = 0.2

_CALLED_A_REASON = re.compile(
    r"(?:(?:the )?reason(?:ing)?(?: is that| is|:)|rationale:|why:"
    r"|(?:that's |that is |this is )?because) ",
    re.IGNORECASE,
)
_FINDING = re.compile(
    r"(?:(?:i|we)(?:'ve| have)? )?(?:confirmed|found|noticed|verified|see)(?: that)? (?=the |an? )"
    r"|the (?:\w+ )?(?:issue|problem|cause|bug) (?:is|was)(?: that|:)? |(?:the )?root cause: ",
    re.IGNORECASE,
)
_NO_REASON = re.compile(
    r"(?:so |because )?(?:i(?! (?:want|need|prefer|like|don't|do not|can't|cannot|have to)\b)"
    r"|i'm|i'll|i've|let me|let's|you're|you can|here|should|will"
    r"|got|done|this one|those are)\b"
    r"|(?:that|this|it)(?: is|'s| makes| sounds| looks| seems) (?:\w+ ){0,2}"
    r"(?:good|great|solid|right|sense|correct|fine|nice|fair|valid|reasonable|it|done)\b"
    r"|(?:good|great|nice|fair|valid|excellent) \w+|.*\b(?:I'm|I'll|let me)\b",
    re.IGNORECASE,
)
_LISTS_WORK = re.compile(
    r"(?:changes?|wiring|reflected|is|are|lives?) in \S+\.\w|^(?:In \S+\.\w+,|Tests?:)"
    r"|\bcommits?,? \w*\d"
)


def reason_for(remark: Remark, turn: Turn, weights: Weights) -> tuple[str, float]:
    """The reason, in the speaker's words, and how sure it is that it is this decision's."""
    if stated := _as_reason(remark.wording.reason):
        return stated, STATED
    for other in remarks(turn)[remark.index + 1 : remark.index + 2]:
        called = _CALLED_A_REASON.match(other.sentence.plain)
        if called and other.position == remark.position:
            return other.sentence.plain[called.end() :].rstrip("."), STATED
    near = neighbours(remark, turn, weights.explaining)
    chances = [(weights.reason.chance(measures), other) for other, measures in near]
    for chance, other in sorted(chances, key=lambda pair: -pair[0]):
        if chance < LEAST_CHANCE:
            break
        # "That avoids a copy" is about this decision only if it comes straight after it.
        points_elsewhere = other.words[0].group == "this" and not 0 < other.index - remark.index < 3
        if not points_elsewhere and (reason := _borrowed(other)):
            return reason, round(chance, 2)
    return "", 0


def _as_reason(text: str) -> str:
    """The text without its frame, or nothing if it is praise or a report of the speaker's work."""
    if found := _FINDING.match(text):
        text = text[found.end() :]
    return "" if _NO_REASON.match(text) or _opens_with_work(text) else text


def _opens_with_work(text: str) -> bool:
    head = verb(text.partition(" ")[0])
    return head is not None and head.group in ("look", "run", "ship", "edit") and head.ending != "s"


def _borrowed(other: Remark) -> str:
    """A neighbour as a reason. Of one that gives an order, only its own reason can serve."""
    form = shape(other.wording.label)
    if form.mood == "order":
        return _as_reason(other.wording.reason)
    if other.doubt in ("finding", "advice") or _LISTS_WORK.search(other.sentence.plain):
        return ""
    text = without_places(other.sentence.plain).rstrip(".:!")
    if other.wording.reason and not _as_reason(text):
        return _as_reason(other.wording.reason)
    return _as_reason(text) and _as_reason(bare(text))


def neighbours(
    remark: Remark, turn: Turn, explaining: Linear
) -> Iterator[tuple[Remark, dict[str, float]]]:
    """The remarks that could be this one's reason, each with what speaks for that."""
    said = remarks(turn)
    explains: dict[int, float] = turn.memo.setdefault("explains", {})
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
        if shared > 0.75 * len(other.all_terms):
            continue
        if other.index not in explains:
            explains[other.index] = explaining.odds(phrasing(other, turn))
        yield other, {
            "explains": explains[other.index],
            "commit body": same_text and remark.source == "commit" and not sentence.block,
            "request": other.source == "prompt" and remark.source != "prompt",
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
            "decision odds": remark.odds,
        }  # fmt: skip
