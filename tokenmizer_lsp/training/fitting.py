"""Fitting the five models. The later learn from what the earlier make of unseen projects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from tokenmizer_lsp.extract.decisions.dialogue import Dialogue, candidates
from tokenmizer_lsp.extract.decisions.model import Linear, Weights
from tokenmizer_lsp.extract.decisions.phrasing import phrasing
from tokenmizer_lsp.extract.decisions.reasons import neighbours
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks
from tokenmizer_lsp.model.turns import windows
from tokenmizer_lsp.training.corpus import Session
from tokenmizer_lsp.training.measures import holds


class Example(NamedTuple):
    features: Mapping[str, float]
    target: float
    """From 0 to 1."""
    weight: float = 1.0


def fit(sessions: Sequence[Session]) -> Weights:
    phrased = {session.name: list(_phrasing_examples(session)) for session in sessions}

    def first_models(among: Iterable[Session]) -> tuple[Linear, Linear]:
        pairs = [pair for session in among for pair in phrased[session.name]]
        deciding, explaining = zip(*pairs, strict=True)
        return _regression(deciding, 0.15, least_uses=3), _regression(explaining, 0.1, least_uses=3)

    dialogues: list[tuple[Session, Dialogue]] = []
    reasons: list[Example] = []
    for project in sorted({session.project for session in sessions}):
        deciding, explaining = first_models(s for s in sessions if s.project != project)
        for session in (s for s in sessions if s.project == project):
            for turn in session.turns:
                turn.memo.pop("candidates", None)
            dialogues += [(session, Dialogue(w, deciding)) for w in windows(session.turns)]
            reasons += _reason_examples(session, deciding, explaining)
    likeness = _regression([e for pair in dialogues for e in _likeness_examples(*pair)], 1)
    in_context = [
        Example(
            dialogue.measures(remark, dialogue.echoes(remark, likeness)), *_worth(session, remark)
        )
        for session, dialogue in dialogues
        for remark in dialogue.own
    ]
    return Weights(
        *first_models(sessions),
        _regression(in_context, 0.3),
        likeness,
        _regression(reasons, 1),
    )


def _worth(session: Session, remark: Remark) -> tuple[float, float]:
    """How good a statement of a decision the remark is, and how much that matters."""
    mark = session.mark(remark)
    core = any(session.decisions[number].core for number in mark.decisions)
    target = 1.0 if mark.states else 0.4 if mark.mentions else 0.0
    return target, 1.5 if core else 1.0


def _explained(session: Session, remark: Remark, among: Iterable[int]) -> set[int]:
    """Which of these decisions the remark gives the reason for."""
    marked = session.mark(remark).explains
    return {
        number
        for number in among
        if number in marked
        or ((reason := session.decisions[number].reason) and holds(remark.sentence.plain, [reason]))
    }


def _phrasing_examples(session: Session) -> Iterator[tuple[Example, Example]]:
    for turn in session.turns:
        said = remarks(turn)
        stated = [session.mark(remark).decisions for remark in said]
        for remark, features in zip(said, phrasing(turn), strict=True):
            present = dict.fromkeys(features, 1.0)
            near = set().union(*stated[max(0, remark.index - 4) : remark.index + 7])
            explains = session.mark(remark).explains or _explained(
                session, remark, near - stated[remark.index]
            )
            yield Example(present, *_worth(session, remark)), Example(present, bool(explains))


def _likeness_examples(session: Session, dialogue: Dialogue) -> Iterator[Example]:
    for remark in dialogue.own:
        own = session.mark(remark).decisions
        for other, measures in dialogue.pairs(remark) if own else ():
            if theirs := session.mark(other).decisions:
                yield Example(measures, bool(own & theirs))


def _reason_examples(session: Session, deciding: Linear, explaining: Linear) -> Iterator[Example]:
    for turn in session.turns:
        for remark in candidates(turn, deciding):
            own = session.mark(remark).decisions
            # The corpus gives reasons for core decisions only, so silence about others means less.
            weight = 1.0 if any(session.decisions[number].core for number in own) else 0.4
            for other, measures in neighbours(remark, turn, explaining) if own else ():
                yield Example(measures, bool(_explained(session, other, own)), weight)


def _regression(examples: Sequence[Example], freedom: float, least_uses: int = 0) -> Linear:
    """Logistic regression. A target between 0 and 1 counts as partly a yes and partly a no."""
    uses = Counter(name for example in examples for name in example.features)
    rows = [{k: float(v) for k, v in e.features.items() if uses[k] >= least_uses} for e in examples]
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(rows)
    targets = np.array([example.target for example in examples], dtype=float)
    weights = np.array([example.weight for example in examples])
    yes, no = np.flatnonzero(targets > 0), np.flatnonzero(targets < 1)
    model = LogisticRegression(C=freedom, max_iter=1000, tol=1e-5).fit(
        matrix[np.concatenate([yes, no])],
        np.concatenate([np.ones(len(yes)), np.zeros(len(no))]),
        sample_weight=np.concatenate([(weights * targets)[yes], (weights * (1 - targets))[no]]),
    )
    named = zip(vectorizer.feature_names_, model.coef_[0].round(3).tolist(), strict=True)
    return Linear(round(float(model.intercept_[0]), 3), dict(named))
