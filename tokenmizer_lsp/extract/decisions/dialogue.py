"""A remark among the others of its window: what restates it, answers it and carries it out."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from tokenmizer_lsp.extract.decisions.doubts import doubt
from tokenmizer_lsp.extract.decisions.lexicon import verb
from tokenmizer_lsp.extract.decisions.model import Linear, Weights, logistic
from tokenmizer_lsp.extract.decisions.phrasing import phrasing
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.extract.decisions.reversal import claim, goes_back, reverses
from tokenmizer_lsp.extract.decisions.shape import shape
from tokenmizer_lsp.extract.decisions.stance import option_of, stance
from tokenmizer_lsp.extract.decisions.work import touched
from tokenmizer_lsp.model.turns import Turn, Window

IDLE = -4.0
LEAST_PHRASING = -2.2
"""In log-odds. A remark that sounds less like a decision is not even worded as a label."""
LEAST_ODDS = -1.7
LEAST_REVERSED = -1.0
DOUBT = 1.0
MAX_CANDIDATES = 120
"""Of one turn. Comparing them is quadratic."""

_CHOOSING = re.compile(
    r"eci(?:sion|ded)|ECI|chose|opted|settled|agreed|picked|went with|oing with|witch|ll use"
    r"|going to use|(?:ll|going to) (?:go with|adopt|prefer|migrate|settle|standardi)"
    r"|tick(?:ing)? (?:with|to)|I'd |I would |suggest\b|recommend|propose|Sh\w+ I |me to "
)
_LOOKING = re.compile(
    r"(?:Now,? |First,? |Next,? )?(?:[Ll]et me|[Ll]et's|I'll|I'm|I need to) (?:also |first |now )?"
    r"(?:check|look|read|re-?run|run|see|verify|search|find|explore|inspect|examine|review|trac)"
)
_OPTIONS = re.compile(r"[Oo]ptions|[Aa]pproaches|[Aa]lternatives|[Cc]hoices|ways|[Yy]ou can")
_ORDERING = re.compile(
    r"\b(?:use|go with|stick|standardi|adopt|prefer|stop|migrate|replace|swap|instead|rather|never"
    r"|always|not|don'?t|avoid|no (?:more|new)|must|should|from now|going forward|rule)",
    re.IGNORECASE,
)

Measures = dict[str, float]


class Echo(NamedTuple):
    """Another remark, and the chance that it states the same decision."""

    chance: float
    remark: Remark


def candidates(turn: Turn, weights: Weights) -> list[Remark]:
    """The remarks that sound enough like decisions to be looked at closely."""
    found: list[Remark] | None = turn.memo.get("candidates")
    if found is None:
        said, likely = remarks(turn), []
        offers = _offers_a_choice(turn)
        for remark in said:
            remark.cued = _must_be_seen(remark, said[-1], offers)
            if not remark.cued and _is_idle(remark):
                remark.odds = IDLE
                continue
            features = phrasing(remark, turn)
            remark.odds = weights.phrasing.odds(features)
            if remark.cued or remark.odds >= LEAST_PHRASING:
                remark.odds = weights.label.odds(chain(features, label_features(remark)))
                if (remark.cued or remark.odds >= LEAST_ODDS) and remark.terms:
                    remark.doubt = doubt(remark)
                    remark.odds = max(remark.odds - DOUBT * bool(remark.doubt), LEAST_ODDS)
                    likely.append((not remark.cued, -remark.odds, remark.index))
        kept = sorted(index for *_, index in sorted(likely)[:MAX_CANDIDATES])
        found = turn.memo["candidates"] = [said[index] for index in kept]
    return found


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


def _must_be_seen(remark: Remark, last: Remark, offers: bool) -> bool:
    """Whether a cue or the user's reply can make a decision of it, however it is phrased."""
    text = remark.sentence.plain
    if remark.source == "answer" or _CHOOSING.search(text):
        return True
    if remark.source == "prompt":
        return remark.index < MAX_CANDIDATES and bool(_ORDERING.search(text))
    return (
        remark.position == last.position
        and not remark.sentence.place
        and offers
        and bool(option_of(remark.sentence))
    )


def _offers_a_choice(turn: Turn) -> bool:
    """Whether the assistant's last words ask the user something, or speak of options."""
    said = remarks(turn)
    if not said or said[-1].source != "prose":
        return False
    closing = [remark.sentence for remark in said if remark.position == said[-1].position]
    return any(each.is_question for each in closing[-3:]) or any(
        _OPTIONS.search(each.lead_in or each.heading) for each in closing if each.number
    )


class Dialogue:
    def __init__(self, window: Window, weights: Weights) -> None:
        self.window, self.weights = window, weights
        turns = (*window.before, window.turn, *window.after)
        self.own = candidates(window.turn, weights)
        self._all = [remark for turn in turns for remark in candidates(turn, weights)]
        request = [r for r in remarks(window.turn)[:6] if r.source == "prompt"]
        self.offers_a_choice = _offers_a_choice(window.turn)
        self._asked = bool(request) and request[-1].sentence.is_question
        self.stance = stance(window.after[0] if window.after else None)
        self.second_thought = stance(window.after[1] if len(window.after) > 1 else None)
        self._last = remarks(window.turn)[-1].position if remarks(window.turn) else 0
        uses = Counter(chain.from_iterable(remark.all_terms | remark.terms for remark in self._all))
        total = len(self._all) + 8
        self._most_rarity = math.log(total)
        self._rarity = {
            term: math.log(total / count) * (0.5 if _is_general(term) else 1)
            for term, count in uses.items()
        }
        self._mass = {remark: self._weight(remark.terms) for remark in self._all}
        self._denying = set(filter(_may_reverse, self._all))
        self._lengths = Counter(remark.position for remark in remarks(window.turn))
        self._turn_mass = defaultdict[int, float](float)
        for remark in self._all:
            self._turn_mass[remark.turn] += logistic(remark.odds)

    def _weight(self, words: frozenset[str]) -> float:
        return sum(map(self._rarity.__getitem__, words))

    def length_of(self, remark: Remark) -> int:
        """How many sentences the remark's message has."""
        return self._lengths[remark.position]

    def is_proposal(self, remark: Remark) -> bool:
        """Whether it is in the assistant's last words of a turn that changed nothing."""
        closing = remark.source == "prose" and remark.position == self._last
        return closing and not touched(self.window.turn)

    def pairs(self, remark: Remark) -> Iterator[tuple[Remark, Measures]]:
        """The remarks that share words with this one, each with how alike the two are."""
        mass = self._mass[remark]
        for other in self._all:
            shared = remark.terms & other.terms
            if not shared or other is remark:
                continue
            weight, other_mass = self._weight(shared), self._mass[other]
            contained = weight / min(mass, other_mass)
            if contained < 0.2:
                continue
            one, two = remark.sentence, other.sentence
            wide = remark.all_terms & other.all_terms
            same_turn, same_text = remark.turn == other.turn, one.event is two.event
            speakers = one.speaker != two.speaker
            small = 1 / (1 + self._turn_mass[remark.turn] / 3)
            yield other, {
                "cosine": weight / math.sqrt(mass * other_mass),
                "contained": contained,
                "shared": math.log1p(weight),
                "rarest": max(map(self._rarity.__getitem__, shared)) / self._most_rarity,
                "whole sentences": (
                    len(wide) / math.sqrt(len(remark.all_terms) * len(other.all_terms) + 1)
                ),
                "names shared": min(len(remark.names & other.names), 2),
                "names differ": (
                    bool(remark.names and other.names and not remark.names & other.names)
                ),
                "same turn": same_turn,
                "same short turn": same_turn * small,
                "same text": same_text,
                "same block": same_text and one.block == two.block,
                "same list": (
                    same_text and one.block != two.block
                    and one.depth == two.depth > 0
                    and (one.lead_in, one.heading) == (two.lead_in, two.heading)
                ),
                "request and reply": same_turn and speakers,
                "short request and reply": (same_turn and speakers) * small,
                "two turns apart": abs(remark.turn - other.turn) > 1,
                "commit": (remark.source == "commit") != (other.source == "commit"),
                "dangling": remark.wording.dangling or other.wording.dangling,
                "negation differs": remark.negative != other.negative,
                "shorter": math.log(min(len(remark.terms), len(other.terms))),
            }  # fmt: skip

    def reversed_by(self, remark: Remark) -> list[Remark]:
        """The earlier turns' remarks whose choice this one turns down."""
        among = self._all if remark in self._denying else ()
        return [other for other in among if self._reverses(remark, other)]

    def is_reversed(self, remark: Remark) -> bool:
        return any(self._reverses(other, remark) for other in self._denying)

    def _reverses(self, newer: Remark, older: Remark) -> bool:
        if older.turn >= newer.turn or older.odds < LEAST_REVERSED:
            return False
        return reverses(newer, older, lambda words: self._weight(words) / self._most_rarity)

    def echoes(self, remark: Remark, likeness: Linear) -> list[Echo]:
        found = [Echo(likeness.chance(measures), other) for other, measures in self.pairs(remark)]
        return sorted(found, key=lambda echo: -echo.chance)

    def measures(self, remark: Remark, echoes: list[Echo]) -> Measures:
        """What the dialogue model sees. Few things, since six projects cannot teach many."""
        sentence, turn = remark.sentence, self.window.turn
        form = shape(remark.wording.label)
        by_user, edits = sentence.speaker == "user", bool(touched(turn))
        proposal = self.is_proposal(remark)
        elsewhere = [e for e in echoes[:12] if e.remark.sentence.event is not sentence.event]

        def echoed(among: Iterable[Echo]) -> float:
            return max((chance * logistic(other.odds) for chance, other in among), default=0)

        return {
            "odds": remark.odds,
            "outdone": max((c for c, other in echoes if other.odds > remark.odds), default=0),
            "echoed": echoed(elsewhere),
            "echoed in a later turn": echoed(e for e in elsewhere if e.remark.turn > remark.turn),
            "echoed by the other": echoed(
                e for e in elsewhere if e.remark.sentence.speaker != sentence.speaker
            ),
            "echoed by a commit": echoed(e for e in elsewhere if e.remark.source == "commit"),
            "crowded turn": math.log1p(self._turn_mass[remark.turn]),
            "long prompt": by_user * math.log(self.length_of(remark)),
            "user and edits": by_user and edits,
            "asked for": self._asked and not by_user and not edits,
            "proposal accepted": proposal and self.stance.verdict == "accepts",
            "proposal questioned": proposal and self.stance.verdict == "asks",
            "option": proposal and bool(option_of(sentence)),
            "doubted": bool(remark.doubt),
            "reason": bool(remark.wording.reason),
            "few terms": len(remark.terms) < 3,
            "rarity": self._mass[remark] / len(remark.terms) / self._most_rarity,
            "norm": form.mood == "norm",
            **{mark: mark in form.marks for mark in ("contrasts", "person", "lower case")},
        }


def _may_reverse(remark: Remark) -> bool:
    if remark.sentence.is_question:
        return False
    if remark.source == "prompt" and goes_back(remark):
        return True
    likely = remark.source == "prompt" or remark.odds > LEAST_REVERSED
    return (
        likely
        and not remark.doubt
        and bool(claim(remark.wording.label).denied or goes_back(remark))
    )


def _is_general(term: str) -> bool:
    found = verb(term)
    return found is not None and found.group in ("add", "edit", "choose", "keep")
