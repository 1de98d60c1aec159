"""The trained weights, and scoring with them in plain Python."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache
from itertools import repeat
from operator import mul
from pathlib import Path

import msgspec

WEIGHTS_PATH = Path(__file__).with_name("weights.json")


class Linear(msgspec.Struct, frozen=True):
    """Logistic regression over named features."""

    bias: float
    weights: dict[str, float]

    def odds(self, present: Iterable[str]) -> float:
        """The log-odds, for features that are either there or not."""
        return self.bias + sum(map(self.weights.get, present, repeat(0.0)))

    def chance(self, measures: dict[str, float]) -> float:
        weights = map(self.weights.get, measures, repeat(0.0))
        return logistic(self.bias + sum(map(mul, weights, measures.values())))


class Weights(msgspec.Struct, frozen=True):
    phrasing: Linear
    """Whether a remark, taken alone, sounds like a decision."""
    label: Linear
    """Whether it does so once it is worded as a label."""
    explaining: Linear
    """Whether it sounds like a reason."""
    dialogue: Linear
    """Whether it is a decision, given what was said and done around it."""
    likeness: Linear
    """Whether two remarks state the same decision."""
    reason: Linear
    """Whether one remark is the reason for another."""


def logistic(odds: float) -> float:
    return 0.5 + math.tanh(odds / 2) / 2


@cache
def shipped() -> Weights:
    return msgspec.json.decode(WEIGHTS_PATH.read_bytes(), type=Weights)
