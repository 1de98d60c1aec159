"""A small linear model that reads a clause: what it speaks of, and what it says of that."""

from __future__ import annotations

import math
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import msgspec

from tokenmizer_lsp.extract.chats.clause_features import Token, gap_features, kind_features, tokens

ClauseKind = Literal[
    "done", "doing", "todo", "failed", "cancelled", "error", "fixed", "choice", "edit", "none"
]
KINDS: tuple[ClauseKind, ...] = get_args(ClauseKind)
WEIGHTS_PATH = Path(__file__).with_name("weights.json")
SCALE = 100
MAX_TOKENS = 60
SPANS_TRIED = 4
PLAUSIBLE = 0.4
EXPECTATION = 2 * SCALE


class ClauseReading(NamedTuple):
    kind: ClauseKind
    thing: str
    """The clause without its framing. Empty for a clause such as "That's done"."""
    confidence: float


class Model(msgspec.Struct, frozen=True):
    """Weights are whole numbers, in units of 1/SCALE."""

    vocabulary: frozenset[str]
    gaps: dict[str, tuple[int, int]]
    """For a gap between tokens: as the thing's start, and as its end."""
    kinds: dict[str, tuple[int, ...]]

    def read(self, text: str, *, expected: bool = False) -> ClauseReading:
        """`expected` says that the conversation has called for a report here."""
        clause = tokens(text, self.vocabulary)
        if not clause or len(clause) > MAX_TOKENS:
            return ClauseReading("none", "", 1.0)
        spans = self.spans(clause)
        joint = [
            [share * chance for chance in self._chances(clause, start, end, expected)]
            for share, start, end in spans
        ]
        totals = [sum(column) for column in zip(*joint, strict=True)]
        best = totals.index(max(totals))
        # Where the thing's edges are in doubt, a word of framing too many is the lesser harm.
        enough = PLAUSIBLE * max(row[best] for row in joint)
        plausible = [span for span, row in zip(spans, joint, strict=True) if row[best] >= enough]
        _, start, end = max(plausible, key=lambda span: span[2] - span[1])
        thing = text[clause[start].start : clause[end - 1].end] if end > start else ""
        return ClauseReading(KINDS[best], thing, totals[best])

    def spans(self, clause: list[Token]) -> list[tuple[float, int, int]]:
        """The likeliest stretches to be the thing, each with its share of the belief."""
        starts, ends = [], []
        for gap in range(len(clause) + 1):
            rows = [row for name in gap_features(clause, gap) if (row := self.gaps.get(name))]
            starts.append(sum(row[0] for row in rows))
            ends.append(sum(row[1] for row in rows))
        last = len(clause)
        # A clause that names no thing has the empty stretch at its end.
        scored = [(starts[last] + ends[last], last, last)]
        scored += [
            (starts[start] + ends[end], start, end)
            for start in range(last)
            for end in range(start + 1, last + 1)
        ]
        best = sorted(scored, reverse=True)[:SPANS_TRIED]
        shares = _softmax([score for score, _, _ in best])
        return [(share, start, end) for share, (_, start, end) in zip(shares, best, strict=True)]

    def _chances(self, clause: list[Token], start: int, end: int, expected: bool) -> list[float]:
        rows = [row for name in kind_features(clause, start, end) if (row := self.kinds.get(name))]
        prior = [-EXPECTATION if expected and kind == "none" else 0 for kind in KINDS]
        return _softmax([sum(column) for column in zip(prior, *rows, strict=True)])


def _softmax(scores: list[int]) -> list[float]:
    top = max(scores)
    powers = [math.exp((score - top) / SCALE) for score in scores]
    total = sum(powers)
    return [power / total for power in powers]


@cache
def shipped() -> Model:
    return msgspec.json.decode(WEIGHTS_PATH.read_bytes(), type=Model)
