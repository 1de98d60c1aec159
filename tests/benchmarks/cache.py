"""How many paraphrases and near misses the semantic cache would serve, at each threshold.

    python -m tests.benchmarks.cache FILE...

Each line of a FILE holds `same` or `different`, and two questions, separated by tabs.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.llm.embeddings import Embedder
from tokenmizer_lsp.llm.near_match import THRESHOLD, cosine, difference

_THRESHOLDS = sorted({0.80, 0.85, 0.90, THRESHOLD, 0.95, 0.98})


class Pair(NamedTuple):
    same: bool
    one: str
    other: str


def read_pairs(path: Path) -> list[Pair]:
    pairs = []
    for number, line in enumerate(decode(path.read_bytes()).splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            label, *questions = line.split("\t")
            if label not in ("same", "different") or len(questions) != 2:
                raise UserError(f"{path}:{number}: expected same or different, and two questions")
            pairs.append(Pair(label == "same", *questions))
    return pairs


def _report(path: Path, pairs: Sequence[Pair], embed: Embedder) -> None:
    def closeness(pair: Pair) -> float:
        one, other = embed(pair.one), embed(pair.other)
        return cosine(one, other) if one and other else 0

    def tally(served: Sequence[Pair]) -> str:
        right = sum(pair.same for pair in served)
        return f"{right} right, {len(served) - right} wrong"

    scores, same = list(map(closeness, pairs)), sum(pair.same for pair in pairs)
    print(f"{path}: {same} paraphrases, {len(pairs) - same} near misses")
    print(f"{'cosine':8}{'alone':22}with the check of words")
    for threshold in _THRESHOLDS:
        close = [pair for pair, score in zip(pairs, scores, strict=True) if score >= threshold]
        checked = [pair for pair in close if not difference(pair.one, pair.other)]
        print(f"{threshold:<8.2f}{tally(close):22}{tally(checked)}")
    for pair, score in zip(pairs, scores, strict=True):
        if not pair.same and not difference(pair.one, pair.other):
            print(f"Only the cosine, {score:.3f}, can part: {pair.one} | {pair.other}")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks.cache",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    try:
        labelled = {path: read_pairs(path) for path in parser.parse_args(arguments).files}
        embed = Embedder()
    except (UserError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    for path, pairs in labelled.items():
        _report(path, pairs, embed)
    return 0


if __name__ == "__main__":
    sys.exit(main())
