"""Train the reader on labelled sessions."""

from __future__ import annotations

import argparse
import json
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.prose.weights import WEIGHTS_PATH
from tokenmizer_lsp.training.examples import invented, labelled_chats, labelled_sessions


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tokenmizer_lsp.training", description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+", help="folders of labelled sessions")
    parser.add_argument(
        "--numbering", type=Path, required=True, help="a Python file whose lines(path) labels use"
    )
    parser.add_argument("--chats", type=Path, help="a folder of labelled chats without tools")
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH, help="where the weights go")
    parser.add_argument(
        "--leave-out",
        metavar="K/N",
        help="train without the Kth of N groups of owners, and list its sessions beside the output",
    )
    given = parser.parse_args(arguments)
    try:
        from tokenmizer_lsp.training.trainer import folds_of, train
    except ImportError as error:
        print(f"{error.name} is missing: install tokenmizer-lsp[training]", file=sys.stderr)
        return 2
    try:
        sys.path.insert(0, str(given.numbering.parent))
        numbering = runpy.run_path(str(given.numbering))["lines"]
        sessions = [one for folder in given.corpora for one in labelled_sessions(folder, numbering)]
        if given.leave_out:
            number, count = map(int, given.leave_out.split("/"))
            folds = list(zip(sessions, folds_of(sessions, count), strict=True))
            names = [session.name for session, fold in folds if fold == number - 1]
            given.output.with_suffix(".json").write_text(json.dumps(names), encoding="utf-8")
            sessions = [session for session, fold in folds if fold != number - 1]
        chats = labelled_chats(given.chats) if given.chats else ()
        train([*sessions, *chats, *invented()]).save(given.output)
    except (UserError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    print(f"wrote {given.output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
