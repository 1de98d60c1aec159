"""Training all models. Each learns from what the earlier ones make of owners they never saw."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tokenmizer_lsp.base.turns import Stretch
from tokenmizer_lsp.extract.conversation import Conversation
from tokenmizer_lsp.prose.lines import lines
from tokenmizer_lsp.prose.weights import Weights
from tokenmizer_lsp.training import fitting
from tokenmizer_lsp.training.examples import Example
from tokenmizer_lsp.training.stages import STAGES, Lesson
from tokenmizer_lsp.training.wording import regressions, word_rows

FOLDS = 5
SHORT_TURN_SENTENCES = 12
MAX_SHORT_TURNS = 8


def folds_of(examples: Sequence[Example], count: int) -> list[int]:
    """The fold of each example. An owner's sessions stay together. Made-up text is dealt out."""
    sizes, fold_of = [0] * count, dict[str, int]()
    for owner, size in Counter(one.owner for one in examples if one.owner).most_common():
        fold_of[owner] = smallest = sizes.index(min(sizes))
        sizes[smallest] += size
    return [fold_of.get(example.owner, at % count) for at, example in enumerate(examples)]


class Trainer:
    """`weights[k]` was trained without fold k, and the last of them on everything."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples, self.folds = examples, folds_of(examples, FOLDS)
        taught = list(zip(map(word_rows, examples), self.folds, strict=True))
        self.weights = [
            Weights(regressions([rows for rows, fold in taught if fold != left_out]))
            for left_out in range(FOLDS + 1)
        ]

    def lessons(self) -> list[tuple[Lesson, int]]:
        every = (
            (Lesson(example, Conversation(stretch, self.weights[fold])), fold)
            for example, fold in zip(self.examples, self.folds, strict=True)
            for stretch in _stretches(example)
        )
        return [(lesson, fold) for lesson, fold in every if lesson.conversation.sentences]

    def fit(self, name: str, lessons: Sequence[tuple[Lesson, int]]) -> None:
        stage = STAGES[name]
        parts = [(*rows, fold) for lesson, fold in lessons for rows in stage.rows(lesson)]
        measures = np.concatenate([part[0] for part in parts])
        targets = np.concatenate([np.array(part[1], float) for part in parts])
        folds = np.concatenate([np.full(len(part[1]), part[2]) for part in parts])
        for left_out, weights in enumerate(self.weights):
            used = (targets != fitting.UNLABELLED) & (folds != left_out)
            made = fitting.forest(measures[used], targets[used], stage.trees, stage.depth)
            weights.forests[name] = made


def _stretches(example: Example) -> list[Stretch]:
    """Its stretches, and its shortest turns alone, since a session is also read as it begins."""
    if not example.owner:
        return example.stretches * example.has_context
    turns = [turn for stretch in example.stretches for turn in stretch.turns if turn.prompt]
    short = [turn for turn in turns if len(lines(turn)) <= SHORT_TURN_SENTENCES]
    return [*example.stretches, *(Stretch((), (turn,)) for turn in short[:MAX_SHORT_TURNS])]


def train(examples: Sequence[Example]) -> Weights:
    trainer = Trainer(examples)
    lessons = trainer.lessons()
    for name in STAGES:
        trainer.fit(name, lessons)
    return trainer.weights[-1]
