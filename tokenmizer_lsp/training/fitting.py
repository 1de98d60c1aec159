"""Fitting the six models. Those that see the dialogue learn from what the others, which see one
sentence, make of projects that they were not trained on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.turns import windows
from tokenmizer_lsp.extract.decisions.candidates import label_features
from tokenmizer_lsp.extract.decisions.dialogue import Dialogue
from tokenmizer_lsp.extract.decisions.model import Linear, Weights
from tokenmizer_lsp.extract.decisions.phrasing import phrasing
from tokenmizer_lsp.extract.decisions.reasons import neighbours
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.training.corpus import Session
from tokenmizer_lsp.training.invented import invented
from tokenmizer_lsp.training.measures import holds

LEAST_USES = 4
MENTION = 0.4
"""What a sentence that only touches on a decision is worth, beside one that states it."""
CLARITY = 0.5
"""The share of a sentence's worth that comes from its label's being clear to a stranger."""
CORE = 1.5
"""The weight of a sentence about one of a session's core decisions."""
INVENTED = 1.5
"""The weight of a made-up sentence."""
INVENTED_WORTH = 0.9

_UNTRAINED = Linear(0, {})


class Example(NamedTuple):
    features: Mapping[str, float]
    target: float
    """From 0 to 1."""
    weight: float = 1.0


class Trainer:
    """Fits models to any choice of a corpus's projects, and does no work twice."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        self._sessions = sessions
        self.projects = frozenset(session.project for session in sessions)
        rows = [row for session in sessions for row in _sentence_examples(session)]
        rows += [("", examples) for examples in _invented_examples()]
        self._project_of = [project for project, _ in rows]
        self._tables = [_Table([examples[column] for _, examples in rows]) for column in range(3)]
        self._fitted: dict[frozenset[str], Weights] = {}

    def fit(self, projects: frozenset[str]) -> Weights:
        dialogues = [
            pair
            for project in sorted(projects)
            for pair in self.dialogues(project, self.of_sentences(projects - {project} or projects))
        ]
        return with_dialogue_models(self.of_sentences(projects), dialogues)

    def of_sentences(self, projects: frozenset[str]) -> Weights:
        """Only the models that see one sentence."""
        if projects not in self._fitted:
            chosen = [not project or project in projects for project in self._project_of]
            first, label, explaining = (table.fitted(0.15, chosen) for table in self._tables)
            self._fitted[projects] = Weights(first, label, explaining, *[_UNTRAINED] * 3)
        return self._fitted[projects]

    def dialogues(self, project: str, weights: Weights) -> Iterator[tuple[Session, Dialogue]]:
        for session in self._sessions:
            if session.project == project:
                session.forget_scores()
                yield from ((session, Dialogue(w, weights)) for w in windows(session.turns))


def with_dialogue_models(
    weights: Weights, dialogues: Sequence[tuple[Session, Dialogue]]
) -> Weights:
    likeness = _Table([e for pair in dialogues for e in _likeness_examples(*pair)]).fitted(1)
    in_context = [
        Example(
            dialogue.measures(remark, dialogue.echoes(remark, likeness)), *_worth(session, remark)
        )
        for session, dialogue in dialogues
        for remark in dialogue.own
    ]
    reasons = [example for pair in dialogues for example in _reason_examples(*pair)]
    return replace(
        weights,
        dialogue=_Table(in_context).fitted(0.5),
        likeness=likeness,
        reason=_Table(reasons).fitted(1),
    )


def _worth(session: Session, remark: Remark) -> tuple[float, float]:
    """How good a statement of a decision the remark is, and how much that matters."""
    mark = session.mark(remark)
    core = any(session.decisions[number].core for number in mark.decisions)
    stated = 1.0 if mark.states else MENTION if mark.mentions else 0.0
    return (1 - CLARITY) * stated + CLARITY * mark.clear, CORE if core else 1.0


def _explained(session: Session, remark: Remark, among: Iterable[int]) -> set[int]:
    """Which of these decisions the remark gives the reason for."""
    marked = session.mark(remark).explains
    return {
        number
        for number in among
        if number in marked
        or ((reason := session.decisions[number].reason) and holds(remark.sentence.plain, [reason]))
    }


def _sentence_examples(session: Session) -> Iterator[tuple[str, tuple[Example, ...]]]:
    """For each remark: its project, and an example for the phrasing, label and reason models."""
    for turn in session.turns:
        said = remarks(turn)
        stated = [session.mark(remark).decisions for remark in said]
        for remark in said:
            present = dict.fromkeys(phrasing(remark, turn), 1.0)
            labelled = present | dict.fromkeys(label_features(remark), 1.0)
            near = set().union(*stated[max(0, remark.index - 4) : remark.index + 7])
            explains = session.mark(remark).explains or _explained(
                session, remark, near - stated[remark.index]
            )
            worth = _worth(session, remark)
            deciding = Example(present, *worth), Example(labelled, *worth)
            yield session.project, (*deciding, Example(present, bool(explains)))


def _invented_examples() -> Iterator[tuple[Example, ...]]:
    for remark, turn, decides in invented():
        present = dict.fromkeys(phrasing(remark, turn), 1.0)
        labelled = present | dict.fromkeys(label_features(remark), 1.0)
        target = INVENTED_WORTH * decides
        yield (
            Example(present, target, INVENTED),
            Example(labelled, target, INVENTED),
            Example({}, 0, 0),
        )


def _likeness_examples(session: Session, dialogue: Dialogue) -> Iterator[Example]:
    for remark in dialogue.own:
        own = session.mark(remark).decisions
        for other, measures in dialogue.pairs(remark) if own else ():
            if theirs := session.mark(other).decisions:
                yield Example(measures, bool(own & theirs))


def _reason_examples(session: Session, dialogue: Dialogue) -> Iterator[Example]:
    turn, explaining = dialogue.window.turn, dialogue.weights.explaining
    for remark in dialogue.own:
        own = session.mark(remark).decisions
        # The corpus gives reasons for core decisions only, so silence about others means less.
        weight = 1.0 if any(session.decisions[number].core for number in own) else 0.4
        for other, measures in neighbours(remark, turn, explaining) if own else ():
            yield Example(measures, bool(_explained(session, other, own)), weight)


class _Table:
    """Examples as a matrix."""

    def __init__(self, examples: Sequence[Example]) -> None:
        if not examples:
            raise UserError("the corpus has too few labelled sentences to train on")
        vectorizer = DictVectorizer()
        self._matrix = vectorizer.fit_transform(
            {name: float(value) for name, value in example.features.items()} for example in examples
        )
        self._names = vectorizer.feature_names_
        self._targets = np.array([example.target for example in examples], dtype=float)
        self._weights = np.array([example.weight for example in examples])

    def fitted(self, freedom: float, chosen: Sequence[bool] | bool = True) -> Linear:
        """Logistic regression. A target between 0 and 1 counts as partly a yes and partly a no."""
        targets, weights = self._targets, self._weights
        among = np.broadcast_to(chosen, targets.shape)
        yes, no = np.flatnonzero(among & (targets > 0)), np.flatnonzero(among & (targets < 1))
        if not len(yes) or not len(no):
            raise UserError("the corpus has too few labelled sentences to train on")
        used = np.flatnonzero(self._matrix[np.flatnonzero(among)].getnnz(axis=0) >= LEAST_USES)
        model = LogisticRegression(C=freedom, max_iter=1000).fit(
            self._matrix[np.concatenate([yes, no])][:, used],
            np.concatenate([np.ones(len(yes)), np.zeros(len(no))]),
            sample_weight=np.concatenate([(weights * targets)[yes], (weights * (1 - targets))[no]]),
        )
        named = zip(used, model.coef_[0].round(3).tolist(), strict=True)
        return Linear(
            round(float(model.intercept_[0]), 3),
            {self._names[column]: weight for column, weight in named if weight},
        )
