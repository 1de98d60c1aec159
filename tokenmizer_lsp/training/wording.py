"""Fitting the models that see words: of sentences, of prompts, and of how common a term is."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tokenmizer_lsp.base.events import Prompt
from tokenmizer_lsp.prose.features import prompt_features, sentence_features
from tokenmizer_lsp.prose.reader import PROMPT_KINDS, Scores
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.weights import Regression
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.training import fitting
from tokenmizer_lsp.training.examples import Example


class WordingRow(NamedTuple):
    owner: str
    features: set[str]
    targets: Sequence[float]


class WordRows(NamedTuple):
    """What one example teaches."""

    sentences: list[WordingRow]
    prompts: list[WordingRow]
    terms: list[WordingRow]


def word_rows(example: Example) -> WordRows:
    said = [sentence for sentence in example.sentences if example.lines_of(sentence)]
    owner = example.owner
    return WordRows(
        [WordingRow(owner, sentence_features(one), sentence_targets(example, one)) for one in said],
        list(_prompt_rows(example, said)),
        [WordingRow(owner, set(terms(one.plain)), ()) for one in said],
    )


def regressions(taught: Sequence[WordRows]) -> dict[str, Regression]:
    def fitted(rows: list[WordingRow], strength: float) -> Regression:
        owners, texts, targets = zip(*rows, strict=True)
        return fitting.regression(owners, texts, np.array(targets), strength)

    return {
        "sentence": fitted([row for one in taught for row in one.sentences], 0.4),
        "prompt": fitted([row for one in taught for row in one.prompts], 5),
        "rarity": _rarity([row for one in taught for row in one.terms]),
    }


def sentence_targets(example: Example, sentence: Sentence) -> Scores:
    own, labels = example.lines_of(sentence), example.labels
    decision = any(own & one.lines for one in labels.decisions)
    statement = any(one.best in own for one in labels.decisions)
    if not example.owner:
        return Scores(decision, statement, *[fitting.UNLABELLED] * 5)
    reasons = [*(one.why for one in labels.decisions), *(one.why for one in labels.changes)]
    return Scores(
        decision,
        statement,
        reason=any(own.intersection(why) for why in reasons),
        request=any(own.intersection(one.request) for one in labels.changes)
        or labels.state.request in own,
        open=bool(own.intersection(labels.state.open)),
        title=any(reads_like(one.title, sentence) for one in labels.changes),
        clear=example.clear.get(min(own), fitting.UNLABELLED),
    )


def reads_like(title: str, sentence: Sentence) -> bool:
    one, other = set(terms(title)), set(terms(sentence.plain))
    return 2 * len(one & other) >= 0.45 * (len(one) + len(other)) > 0


def _prompt_rows(example: Example, said: list[Sentence]) -> Iterator[WordingRow]:
    kinds: dict[str, str] = {}
    for sentence in said:
        if isinstance(body := sentence.event.body, Prompt):
            for number in example.lines_of(sentence) & example.labels.prompts.keys():
                kinds[body.text] = example.labels.prompts[number]
    for text, kind in kinds.items():
        yield WordingRow(
            example.owner, prompt_features(text), [kind == one for one in PROMPT_KINDS]
        )


def _rarity(rows: list[WordingRow]) -> Regression:
    """Each common term's inverse frequency among sentences. Row 0 is that of all other terms."""
    known = fitting.vocabulary((row.owner for row in rows), (row.features for row in rows))
    counts = Counter(term for row in rows for term in row.features)
    rarities = [
        math.log(len(rows) / (count + 10)) for count in (0, *map(counts.__getitem__, known))
    ]
    return Regression(known, np.array(rarities, np.float32)[:, None])
