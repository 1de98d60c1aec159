"""A remark among the others of its window: what restates it, answers it and carries it out."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from tokenmizer_lsp.base.turns import Window
from tokenmizer_lsp.extract.decisions.alternatives import sides
from tokenmizer_lsp.extract.decisions.candidates import candidates, offers_a_choice
from tokenmizer_lsp.extract.decisions.lexicon import GENERAL_VERBS
from tokenmizer_lsp.extract.decisions.model import Linear, Weights, logistic
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.extract.decisions.reversal import (
    claim,
    goes_back,
    is_bare_switch,
    names_a_choice,
    reverses,
)
from tokenmizer_lsp.extract.decisions.shape import shape
from tokenmizer_lsp.extract.decisions.stance import option_of, stance
from tokenmizer_lsp.extract.decisions.work import touched

LEAST_REVERSING = -1.0
"""The least log-odds of a remark that can end another."""

Measures = dict[str, float]


class Echo(NamedTuple):
    """Another remark, and the chance that it states the same decision."""

    chance: float
    remark: Remark


class Dialogue:
    def __init__(self, window: Window, weights: Weights) -> None:
        self.window, self.weights = window, weights
        turns = (*window.before, window.turn, *window.after)
        self.own = candidates(window.turn, weights)
        self._all = [remark for turn in turns for remark in candidates(turn, weights)]
        request = [r for r in remarks(window.turn)[:6] if r.source == "prompt"]
        self.offers_a_choice = offers_a_choice(window.turn)
        self.request = request[-1].sentence.plain if 0 < len(request) <= 2 else ""
        self._asked = bool(request) and request[-1].sentence.is_question
        self.stance = stance(window.after[0] if window.after else None)
        self.second_thought = stance(window.after[1] if len(window.after) > 1 else None)
        self._last = remarks(window.turn)[-1].position if remarks(window.turn) else 0
        uses = Counter(chain.from_iterable(remark.all_terms for remark in self._all))
        total = len(self._all) + 8
        self._most_rarity = math.log(total)
        self._rarity = {
            term: math.log(total / uses.get(term, 1)) * (0.5 if term in GENERAL_VERBS else 1)
            for term in set().union(*(remark.terms for remark in self._all))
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
            if contained < (0.2 if remark.turn == other.turn else 0.33):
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
        if is_bare_switch(remark):
            return self._last_choice(remark)
        among = self._all if remark in self._denying else ()
        return [other for other in among if self._reverses(remark, other)]

    def _last_choice(self, remark: Remark) -> list[Remark]:
        """The previous turn's choice, if it made just one."""
        chosen = [r for r in self._all if r.turn == remark.turn - 1 and names_a_choice(r)]
        options = {sides(each.wording.label).choice for each in chosen}
        return chosen if len(options) == 1 and not options.pop() <= remark.terms else []

    def correcting_turns(self) -> set[int]:
        """The later turns that turn down something of this one's."""
        return {new.turn for new in self._denying for old in self.own if self._reverses(new, old)}

    def _reverses(self, newer: Remark, older: Remark) -> bool:
        if older.turn >= newer.turn or (older.doubt and not older.cued):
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
    likely = remark.source == "prompt" or remark.odds > LEAST_REVERSING
    return (
        likely
        and not remark.doubt
        and bool(claim(remark.wording.label).denied or goes_back(remark))
    )
