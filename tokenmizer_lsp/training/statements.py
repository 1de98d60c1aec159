"""Train the clause model, or measure it on framings that it was not trained on.

python -m tokenmizer_lsp.training.statements [--corpus DIR] [--prose DIR] [--measure]
"""

from __future__ import annotations

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from tokenmizer_lsp.extract.chats.clause_features import Token, gap_features, kind_features, tokens
from tokenmizer_lsp.extract.chats.clause_model import KINDS, SCALE, WEIGHTS_PATH, Model
from tokenmizer_lsp.training.statements_examples import (
    FOLDS,
    ClauseExample,
    Fillers,
    Framing,
    corpus_framings,
    example,
    ordinary_prose,
    own_fillers,
    own_framings,
)

EXAMPLES_PER_FRAMING = 60
PROSE_WEIGHT = 2
HIDDEN_SHARE = 0.12
SMALLEST_WEIGHT = 6


class _Everything:
    def __contains__(self, word: object) -> bool:
        return True


def train(framings: Sequence[Framing], fillers: Fillers, prose: Sequence[str]) -> Model:
    chance = random.Random(0)
    wording = [framing.words for framing in framings] + fillers["opening"] + fillers["closing"]
    vocabulary = frozenset(token.word for text in wording for token in tokens(text, _Everything()))
    examples = [
        example(framing, fillers, chance)
        for framing in framings
        for _ in range(EXAMPLES_PER_FRAMING)
    ]
    clauses = [_hide_some(tokens(each.text, vocabulary), chance) for each in examples]
    spans = [_span(each, clause) for each, clause in zip(examples, clauses, strict=True)]

    gaps = [(number, gap) for number in range(0, len(spans), 2)
            for gap in range(len(clauses[number]) + 1)]  # fmt: skip
    names, matrix = _vectors([gap_features(clauses[number], gap) for number, gap in gaps])
    sides = [
        LogisticRegression(C=0.3, solver="liblinear", random_state=0)
        .fit(matrix, [spans[number][side] == gap for number, gap in gaps])
        .coef_[0]
        for side in (0, 1)
    ]
    gap_weights = {name: (row[0], row[1]) for name, row in _table(names, np.array(sides)).items()}

    rows = [
        kind_features(clause, *_blur(span, len(clause), chance))
        for clause, span in zip(clauses, spans, strict=True)
    ]
    kinds = [KINDS.index(each.kind) for each in examples]
    finder = Model(vocabulary, gap_weights, {})
    for clause in (tokens(text, vocabulary) for text in prose):
        rows.append(kind_features(clause, *finder.spans(clause)[0][1:]))
        kinds.append(KINDS.index("none"))
    names, matrix = _vectors(rows)
    fitted = LogisticRegression(C=0.3, fit_intercept=False, max_iter=300)
    fitted.fit(matrix, kinds, sample_weight=[1] * len(examples) + [PROSE_WEIGHT] * len(prose))
    return Model(vocabulary, gap_weights, _table(names, fitted.coef_))


def _hide_some(clause: list[Token], chance: random.Random) -> list[Token]:
    """Treat some words as never seen, so that classes and shapes have to carry weight too."""
    return [
        token._replace(word=token.shape, sort=token.sort if token.group else token.shape)
        if token.end - token.start > 3 and chance.random() < HIDDEN_SHARE
        else token
        for token in clause
    ]


def _span(each: ClauseExample, clause: list[Token]) -> tuple[int, int]:
    return (
        sum(token.start < each.start for token in clause),
        sum(token.start < each.end for token in clause),
    )


def _blur(span: tuple[int, int], length: int, chance: random.Random) -> tuple[int, int]:
    """The span is sometimes found a little wide or narrow, and the kind must survive that."""
    if chance.random() > 0.25:
        return span
    start = min(max(span[0] + chance.randint(-2, 1), 0), length)
    return start, min(max(span[1] + chance.randint(-1, 2), start), length)


def _vectors(rows: list[list[str]]) -> tuple[list[str], Any]:
    counter = CountVectorizer(analyzer=list, min_df=3, dtype=np.float64)
    matrix = counter.fit_transform(rows)
    return list(counter.get_feature_names_out()), matrix


def _table(names: list[str], weights: Any) -> dict[str, tuple[int, ...]]:
    rows = np.rint(weights.T * SCALE).astype(int).tolist()
    return {
        name: tuple(row)
        for name, row in zip(names, rows, strict=True)
        if max(map(abs, row)) >= SMALLEST_WEIGHT
    }


def measure(own: list[Framing], others: list[Framing], fillers: Fillers, prose: list[str]) -> None:
    """Leave out each fifth of our framings in turn, with every other filler, and read them."""
    slots = fillers.keys() - {"opening", "closing"}
    known, unseen = (
        {**fillers, **{slot: fillers[slot][half::2] for slot in slots}} for half in (0, 1)
    )
    chance = random.Random(1)
    tried, right, exact = Counter[str](), Counter[str](), Counter[str]()
    for fold in range(FOLDS):
        model = train([framing for framing in own if framing.fold != fold] + others, known, prose)
        for framing in [framing for framing in own if framing.fold == fold] * 20:
            each = example(framing, unseen, chance)
            reading = model.read(each.text)
            for name in (each.kind, "all"):
                tried[name] += 1
                right[name] += reading.kind == each.kind
                exact[name] += reading[:2] == (each.kind, each.text[each.start : each.end])
    print(f"{'':10} kind  kind and label")
    for name in (*KINDS, "all"):
        print(f"{name:10} {right[name] / tried[name]:.2f}  {exact[name] / tried[name]:.2f}")


def save(model: Model, path: Path) -> None:
    fields = {"vocabulary": sorted(model.vocabulary), "gaps": model.gaps, "kinds": model.kinds}
    text = json.dumps(fields, separators=(",", ":"), ensure_ascii=False, sort_keys=True)
    path.write_text(text + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a folder of the TokenMizer study's sessions")
    parser.add_argument("--prose", type=Path, help="a folder of real transcripts")
    parser.add_argument("--measure", action="store_true", help="cross-validate, and write nothing")
    given = parser.parse_args()
    fillers, others = own_fillers(), list[Framing]()
    if given.corpus:
        others, labels = corpus_framings(given.corpus)
        if not others:
            parser.error(f"no labelled sessions in {given.corpus}")
        fillers = {slot: items + labels.get(slot, []) for slot, items in fillers.items()}
    prose = ordinary_prose(sorted(given.prose.glob("*.jsonl"))) if given.prose else []
    if given.measure:
        measure(own_framings(), others, fillers, prose)
    else:
        save(train(own_framings() + others, fillers, prose), WEIGHTS_PATH)


if __name__ == "__main__":
    main()
