"""`demo`: the real pipeline on a bundled project and two made-up transcripts."""

from __future__ import annotations

import argparse
import os
import shutil
import tempfile
import textwrap
from pathlib import Path

from tokenmizer_lsp.cli.verbs import VERBS
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.recall.cards import Style, render
from tokenmizer_lsp.recall.hover import card_at

_BUNDLE = Path(__file__).parents[1] / "demo"
_FILE, _LINE = "shop/discount.py", 6


def main(argv: list[str]) -> int:
    argparse.ArgumentParser(prog="tokenmizer-lsp demo", description=VERBS["demo"]).parse_args(argv)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Neither the user's settings nor their memory take part.
        os.environ["TOKENMIZER_LSP_HOME"] = os.path.join(scratch, "data")
        root = Path(scratch, "shop")
        shutil.copytree(_BUNDLE / "project", root, ignore=shutil.ignore_patterns("__pycache__"))
        memory = Memory(root)

        def show(title: str, name: str, **argument: object) -> None:
            _print(title, dispatch.run(memory, name, argument)["text"])

        show("Importing two sessions:", "ingest", paths=[str(_BUNDLE / "transcripts")])
        show("The resume block, for the next assistant session:", "resume")
        lookup = memory.lookup()
        card = card_at(lookup, _FILE, _LINE - 1, 0, memory.settings.hover)
        _print(f"The hover on {_FILE}:{_LINE}:", render(card, Style(lookup.newest_at)))
        show("The work log:", "log")
        show("The answer to `why SQLite`:", "why", query="SQLite")
        show("The diagnostic that the editor shows:", "errors")
        memory.store.close()
    print("Next, run `tokenmizer-lsp resume` in a repository where you have used an assistant.")
    return 0


def _print(title: str, text: str) -> None:
    print(f"{title}\n\n{textwrap.indent(text, '    ')}\n")
