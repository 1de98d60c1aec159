"""The few remarks of a turn that are worth a close look, found by ever dearer tests."""

from __future__ import annotations

import re
from itertools import chain

from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.decisions.cues import cues
from tokenmizer_lsp.extract.decisions.doubts import doubt
from tokenmizer_lsp.extract.decisions.model import Weights
from tokenmizer_lsp.extract.decisions.phrasing import phrasing
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.extract.decisions.reversal import goes_back
from tokenmizer_lsp.extract.decisions.shape import shape
from tokenmizer_lsp.extract.decisions.stance import option_of

# These are log-odds.
IDLE = -4.0
LEAST_PHRASING = -1.6
"""A remark that sounds less like a decision is not even worded as a label."""
LEAST_LABEL = -1.2
BY_THE_USER = 1.0
"""How much lower both bars are for the user's remarks, which are few."""
DOUBT = 1.0
LEAST_ODDS = -2.5

MAX_CANDIDATES = 120
"""Of one turn. Comparing them is quadratic."""

_TELLING = frozenset(
    {
        "declared",
        "reported",
        "committed",
        "advised",
        "choice",
        "prohibition",
        "requirement",
        "rule",
        "reasoned",
    }
)
_CHOOSING = re.compile(
    r"eci(?:sion|ded)|ECI|chose|opted|settled|agreed|picked|went with|oing with|witch|ll use"
    r"|going to use|(?:ll|going to) (?:go with|adopt|prefer|migrate|settle|standardi)"
    r"|tick(?:ing)? (?:with|to)|I'd |I would |suggest\b|recommend|propose|Sh\w+ I |me to "
    r"|is (?:the|a) (?:be[st]|right)|makes more|way to go|so I|[Bb]ecause|[Ss]ince "
)
_LOOKING = re.compile(
    r"(?:Now,? |First,? |Next,? )?(?:[Ll]et me|[Ll]et's|I'll|I'm|I need to) (?:also |first |now )?"
    r"(?:check|look|read|re-?run|run|see|verify|search|find|explore|inspect|examine|review|trac)"
)
_OPTIONS = re.compile(r"[Oo]ptions|[Aa]pproaches|[Aa]lternatives|[Cc]hoices|ways|[Yy]ou can")
_ORDERING = re.compile(
    r"\b(?:use|go with|stick|standardi|adopt|prefer|stop|migrate|replace|swap|instead|rather|never"
    r"|always|not|don'?t|avoid|no (?:more|new)|must|should|from (?:now|here)|^(?:and )?no "
    r"|going forward|rule)",
    re.IGNORECASE,
)


def candidates(turn: Turn, weights: Weights) -> list[Remark]:
    found: list[Remark] | None = turn.memo.get("candidates")
    if found is None:
        said, likely = remarks(turn), []
        offered_at = said[-1].position if offers_a_choice(turn) else -1
        for remark in said:
            remark.cued = _must_be_seen(remark, offered_at)
            if _is_rated(remark, turn, weights) and remark.terms:
                remark.doubt = doubt(remark)
                remark.odds = max(remark.odds - DOUBT * bool(remark.doubt), LEAST_ODDS)
                likely.append((not remark.cued, -remark.odds, remark.index))
        kept = sorted(index for *_, index in sorted(likely)[:MAX_CANDIDATES])
        found = turn.memo["candidates"] = [said[index] for index in kept]
    return found


def _is_rated(remark: Remark, turn: Turn, weights: Weights) -> bool:
    """Set the remark's odds, and say whether they are high enough to go on with."""
    if not remark.cued and _is_idle(remark):
        remark.odds = IDLE
        return False
    features, allowance = phrasing(remark, turn), BY_THE_USER * (remark.source == "prompt")
    remark.odds = weights.phrasing.odds(features)
    if not remark.cued and remark.odds + allowance < LEAST_PHRASING:
        return False
    remark.odds = weights.label.odds(chain(features, label_features(remark)))
    return remark.cued or remark.odds + allowance >= LEAST_LABEL


def _is_idle(remark: Remark) -> bool:
    """Whether it is too plainly no decision to be worth scoring."""
    sentence = remark.sentence
    if sentence.form == "row" or (sentence.plain.count(" ") < 3 and not remark.items):
        return True
    return remark.source == "prose" and (
        sentence.is_question or bool(_LOOKING.match(sentence.plain))
    )


def label_features(remark: Remark) -> tuple[str, ...]:
    wording = remark.wording
    form = shape(wording.label)
    return (
        *form.features,
        f"label {remark.source} {form.mood}",
        f"label dangles {wording.dangling}",
        f"label explained {bool(wording.reason)} {form.mood}",
    )


def _must_be_seen(remark: Remark, offered_at: int) -> bool:
    """Whether a cue or the user's reply can make a decision of it, however it is phrased."""
    sentence = remark.sentence
    if remark.source == "answer":
        return True
    if remark.position == offered_at and not sentence.place and option_of(sentence):
        return True
    by_user = remark.source == "prompt" and remark.index < MAX_CANDIDATES
    if by_user and goes_back(remark):
        return True
    hinted = _CHOOSING.search(sentence.plain) or (by_user and _ORDERING.search(sentence.plain))
    return bool(hinted and cues(remark) & _TELLING)


def offers_a_choice(turn: Turn) -> bool:
    """Whether the assistant's last words ask the user something, or speak of options."""
    said = remarks(turn)
    if not said or said[-1].source != "prose":
        return False
    closing = [remark.sentence for remark in said if remark.position == said[-1].position]
    return any(each.is_question for each in closing[-3:]) or any(
        _OPTIONS.search(each.lead_in or each.heading) for each in closing if each.number
    )
