"""Train the decision models on a labelled corpus, and score them with each project left out."""

from __future__ import annotations

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.extract.decisions.model import WEIGHTS_PATH, Weights
from tokenmizer_lsp.training.corpus import LABELS_PATH, Session, read_corpus
from tokenmizer_lsp.training.measures import checks, facts_of, nodes_of


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tokenmizer_lsp.training", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of NAME.jsonl and NAME.labels.json")
    parser.add_argument("--labels", type=Path, default=LABELS_PATH, help="the sentences' labels")
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH, help="where the weights go")
    parser.add_argument("--folds", type=Path, help="a folder for each left-out project's weights")
    parser.add_argument("--no-validation", action="store_true", help="only train")
    given = parser.parse_args(arguments)
    try:
        from tokenmizer_lsp.training.fitting import Trainer
    except ImportError as error:
        print(f"{error.name} is missing: install tokenmizer-lsp[training]", file=sys.stderr)
        return 2
    try:
        sessions = read_corpus(given.corpus, given.labels)
        trainer = Trainer(sessions)
        if not given.no_validation:
            if len(trainer.projects) < 2:
                raise UserError(f"{given.corpus} holds one project: pass --no-validation")
            folds = {name: trainer.fit(trainer.projects - {name}) for name in trainer.projects}
            _report(sessions, folds)
            for name, weights in folds.items() if given.folds else ():
                _save(weights, given.folds / f"{name}.json")
        _save(trainer.fit(trainer.projects), given.output)
    except (UserError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"wrote {given.output}")
    return 0


def _report(sessions: Sequence[Session], folds: dict[str, Weights]) -> None:
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for session in sessions:
        nodes = nodes_of(facts_of(session, folds[session.project]))
        for measure, met, _ in checks(nodes, session.decisions):
            outcomes[measure].append(met)
    for measure, found in sorted(outcomes.items()):
        print(f"{measure:18}{sum(found) / len(found):.2f}  ({sum(found)} of {len(found)})")


def _save(weights: Weights, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.format(msgspec.json.encode(weights), indent=1) + b"\n")


if __name__ == "__main__":
    sys.exit(main())
