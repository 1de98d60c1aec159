"""The trained reader: what a sentence or a prompt is, going by its wording alone."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np

from tokenmizer_lsp.base.facts import PromptKind
from tokenmizer_lsp.prose.features import prompt_features, sentence_features
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.weights import Array, Regression, Weights, logistic, shipped

PROMPT_KINDS: tuple[PromptKind, ...] = get_args(PromptKind)


class Scores(NamedTuple):
    """The chance that a sentence is each of these."""

    decision: float
    statement: float
    """It states a decision well enough to be read alone."""
    reason: float
    request: float
    open: float
    """It names work that is left undone."""
    title: float
    """It would do as the subject of a commit."""
    clear: float
    """If it may state a decision: it reads as a choice, and not as a change log or a finding."""


def sentence_odds(sentences: Sequence[Sentence], weights: Weights) -> Array:
    """A row for each sentence, of the log-odds of each field of `Scores`."""
    model = weights.regressions["sentence"]
    return model.odds([_sentence_rows(one, model) for one in sentences])


@lru_cache(maxsize=2048)
def _sentence_rows(sentence: Sentence, model: Regression) -> list[int]:
    """Kept, since each line that is appended to a session has its whole stretch read again."""
    return model.known(sentence_features(sentence))


@lru_cache(maxsize=64)
def _prompt_rows(text: str, model: Regression) -> list[int]:
    return model.known(prompt_features(text))


def prompt_chances(texts: Sequence[str], weights: Weights) -> Array:
    """A row for each prompt, of the chance of each of `PROMPT_KINDS`."""
    model = weights.regressions["prompt"]
    chances = logistic(model.odds([_prompt_rows(text, model) for text in texts]))
    shares: Array = chances / np.sum(chances, axis=1, keepdims=True)
    return shares


def scores(sentence: Sentence) -> Scores:
    return Scores(*logistic(sentence_odds([sentence], shipped()))[0].tolist())


@lru_cache(maxsize=256)
def prompt_kinds(text: str) -> dict[PromptKind, float]:
    return dict(zip(PROMPT_KINDS, prompt_chances([text], shipped())[0].tolist(), strict=True))
