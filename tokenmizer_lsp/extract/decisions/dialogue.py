"""A remark among the others of its window: what restates it, answers it and carries it out."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from tokenmizer_lsp.extract.decisions.lexicon import TOKEN, verb, word
from tokenmizer_lsp.extract.decisions.model import Linear, logistic
from tokenmizer_lsp.extract.decisions.phrasing import phrasing
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.extract.decisions.stance import option_of, stance
from tokenmizer_lsp.extract.decisions.work import touched, written_terms
from tokenmizer_lsp.model.turns import Turn, Window

LEAST_ODDS = -2.6
MAX_CANDIDATES = 120
"""Of one turn. Comparing them is quadratic."""

_CHOOSING = re.compile(
    r"[Dd]eci(?:sion|ded)|DECI|\b(?:chose|opted|settled|agreed|picked|went with|[Gg]oing with"
    r"|[Ss]witch"
    r"|ll use|will use|suggest|recommend|propose|Should I|Shall I|me to)"
)

Measures = dict[str, float]


class Echo(NamedTuple):
    """Another remark, and the chance that it states the same decision."""

    chance: float
    remark: Remark


def candidates(turn: Turn, model: Linear) -> list[Remark]:
    """The remarks that sound enough like decisions to be looked at closely."""
    found: list[Remark] | None = turn.memo.get("candidates")
    if found is None:
        said = remarks(turn)
        for remark, features in zip(said, phrasing(turn), strict=True):
            remark.odds = model.odds(features)
            if remark.odds < LEAST_ODDS and _must_be_seen(remark, said[-1]):
                remark.odds = LEAST_ODDS
        likely = sorted((r for r in said if r.odds >= LEAST_ODDS), key=lambda r: -r.odds)
        found = [remark for remark in likely[:MAX_CANDIDATES] if remark.terms]
        found = turn.memo["candidates"] = sorted(found, key=lambda remark: remark.index)
    return found


def _must_be_seen(remark: Remark, last: Remark) -> bool:
    """Whether a cue or the user's reply can make a decision of it, however it is phrased."""
    if remark.source in ("prompt", "answer") or _CHOOSING.search(remark.sentence.plain):
        return remark.index < MAX_CANDIDATES or remark.source != "prompt"
    return remark.position == last.position and not remark.sentence.place and _offers(remark, last)


def _offers(remark: Remark, last: Remark) -> bool:
    return last.sentence.is_question and bool(option_of(remark.sentence))


class Dialogue:
    def __init__(self, window: Window, phrasing: Linear) -> None:
        self.window = window
        turns = (*window.before, window.turn, *window.after)
        self.own = candidates(window.turn, phrasing)
        self._all = [remark for turn in turns for remark in candidates(turn, phrasing)]
        self._reply = window.after[0] if window.after else None
        self.stance = stance(self._reply)
        self._last = remarks(window.turn)[-1].position if remarks(window.turn) else 0
        uses = Counter(chain.from_iterable(remark.all_terms | remark.terms for remark in self._all))
        total = len(self._all) + 8
        self._rarity = {
            term: math.log(total / count) * (0.5 if _is_general(term) else 1)
            for term, count in uses.items()
        }
        self._mass = {remark: self._weight(remark.terms) for remark in self._all}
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
            if contained < 0.15:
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
                "rarest": max(map(self._rarity.__getitem__, shared)) / math.log(len(self._all) + 8),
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

    def echoes(self, remark: Remark, likeness: Linear) -> list[Echo]:
        found = [Echo(likeness.chance(measures), other) for other, measures in self.pairs(remark)]
        return sorted(found, key=lambda echo: -echo.chance)

    def measures(self, remark: Remark, echoes: list[Echo]) -> Measures:
        """What the second model sees."""
        sentence, wording, turn = remark.sentence, remark.wording, self.window.turn
        by_user = sentence.speaker == "user"
        edits = touched(turn)
        proposal = self.is_proposal(remark)
        option = option_of(sentence) if proposal else ""
        picked = self.stance.option

        def share(words: frozenset[str] | set[str]) -> float:
            return self._weight(remark.terms & words) / self._mass[remark]

        def echoed(among: list[Echo]) -> float:
            return max((chance * logistic(other.odds) for chance, other in among), default=0)

        elsewhere = [
            echo for echo in echoes[:12] if echo.remark.sentence.event is not sentence.event
        ]
        later = [
            e for e in elsewhere if (e.remark.turn, e.remark.index) > (remark.turn, remark.index)
        ]
        reply = [r for r in remarks(self._reply)[:6] if r.source == "prompt"] if self._reply else []
        request = [r for r in remarks(turn)[:6] if r.source == "prompt"]
        written_later = max((share(written_terms(t)) for t in self.window.after), default=0)
        peers = [r.odds for r in self.own if r.position == remark.position]
        return {
            "odds": remark.odds,
            "high odds": max(remark.odds, 0),
            "behind in text": min(max(peers) - remark.odds, 4),
            "behind in turn": min(max(r.odds for r in self.own) - remark.odds, 4),
            "rank in turn": math.log(1 + sum(r.odds > remark.odds for r in self.own)),
            "outdone": max((c for c, other in echoes if other.odds > remark.odds), default=0),
            "length of text": math.log(self._lengths[remark.position]),
            "long prompt": by_user * math.log(self._lengths[remark.position]),
            "asked for": (
                bool(request) and request[-1].sentence.is_question and not by_user and not edits
            ),
            "crowded text": math.log(len(peers)),
            "crowded turn": math.log1p(self._turn_mass[remark.turn]),
            "user": by_user,
            "plan": remark.source == "plan",
            "commit": remark.source == "commit",
            "answer": remark.source == "answer",
            "echoed": echoed(elsewhere),
            "echoes": math.log1p(sum(c * logistic(other.odds) for c, other in elsewhere)),
            "echoed later": echoed(later),
            "echoed in a later turn": echoed([e for e in later if e.remark.turn > remark.turn]),
            "echoed by the other": (
                echoed([e for e in elsewhere if e.remark.sentence.speaker != sentence.speaker])
            ),
            "echoed by a commit": echoed([e for e in elsewhere if e.remark.source == "commit"]),
            "user and echoed": by_user * echoed(elsewhere),
            "edits in turn": bool(edits),
            "user and edits": by_user and bool(edits),
            "written": share(written_terms(turn)),
            "proposal": proposal,
            "proposal written": proposal * written_later,
            "proposal then edits": proposal and bool(self._reply and touched(self._reply)),
            "proposal accepted": proposal and self.stance.verdict == "accepts",
            "proposal questioned": proposal and self.stance.verdict == "asks",
            "proposal taken up": proposal * max((share(r.all_terms) for r in reply), default=0),
            "option": bool(option),
            "option picked": bool(option) and option == picked,
            "option passed over": bool(option and picked) and option != picked,
            "requested": (not by_user) * max((share(r.all_terms) for r in request), default=0),
            "dangling": wording.dangling,
            "reason": bool(wording.reason),
            "terms": math.log(len(remark.terms)),
            "few terms": len(remark.terms) < 3,
            "many terms": max(len(remark.terms) - 12, 0) / 6,
            "names": min(len(remark.names), 2),
            "rarity": self._mass[remark] / len(remark.terms) / math.log(len(self._all) + 8),
            "label share": len(wording.label) / max(len(sentence.plain), len(wording.label)),
            **_label_measures(wording.label),
        }  # fmt: skip


def _label_measures(label: str) -> Measures:
    groups = [word(token).group for token in TOKEN.findall(label)]
    head = groups[0].partition("+")[0] if groups else ""
    return {
        "label opens with a choice": head in ("choose", "swap", "keep", "drop", "shape"),
        "label opens with a chore": head in ("look", "run", "ship", "talk"),
        "label opens with an edit": head == "edit",
        "label has a speaker": (
            any(g in ("we", "doing", "will", "you", "me", "would") for g in groups)
        ),
        "label is about tests": "chore" in groups or "run+" in groups,
        "label is about docs": "docs" in groups,
        "label contrasts": "instead" in groups or "not" in groups or "always" in groups,
        "label lists files": min(groups.count("<path>"), 3),
    }  # fmt: skip


def _is_general(term: str) -> bool:
    found = verb(term)
    return found is not None and found.group in ("add", "edit", "choose", "keep")
