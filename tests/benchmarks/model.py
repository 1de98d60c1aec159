"""The precision and recall of decisions in labelled sessions, before and after the model pass.

    python -m tests.benchmarks.model FOLDER --model MODEL [--api-base URL]

FOLDER holds transcripts, NAME.jsonl, each with a NAME.labels.json. They are sent to the model.
Your own memory and settings are neither read nor changed.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.display import counted, printable
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.commands.handlers.model import cost_text
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.llm.client import Client
from tokenmizer_lsp.llm.enrichment import ModelReader, due_sessions, enrich
from tokenmizer_lsp.llm.ledger import Ledger, Spending


class Label(msgspec.Struct):
    terms: list[str]
    """A node matches if it holds each term, in one of its `|`-separated spellings."""
    core: bool = True
    """Only core decisions count towards recall."""

    def matches(self, text: str) -> bool:
        text = text.lower().replace("`", "")
        return all(any(way in text for way in term.lower().split("|")) for term in self.terms)


class _Labels(msgspec.Struct):
    decisions: list[Label]


@dataclass
class Tally:
    nodes: int = 0
    right: int = 0
    labelled: int = 0
    found: int = 0

    def add(self, texts: Sequence[str], labels: Sequence[Label]) -> None:
        """Each label makes one node right, so a duplicate counts against precision."""
        fits = [{n for n, label in enumerate(labels) if label.matches(text)} for text in texts]
        taken: set[int] = set()
        for fit in sorted(fits, key=len):
            taken.update(sorted(fit - taken)[:1])
        core = {n for n, label in enumerate(labels) if label.core}
        self.nodes += len(texts)
        self.right += len(taken)
        self.labelled += len(core)
        self.found += len(core & set().union(*fits))

    def __str__(self) -> str:
        return (
            f"precision {self.right / (self.nodes or 1):.2f} ({self.right} of {self.nodes}), "
            f"recall {self.found / (self.labelled or 1):.2f} ({self.found} of {self.labelled})"
        )


def _labelled(folder: Path) -> dict[Path, list[Label]]:
    sessions = {}
    for transcript in sorted(folder.glob("*.jsonl")):
        path = transcript.with_suffix(".labels.json")
        try:
            labels = msgspec.json.decode(decode(path.read_bytes()), type=_Labels)
        except (OSError, msgspec.DecodeError) as error:
            raise UserError(f"{path}: {error}") from None
        sessions[transcript.resolve()] = labels.decisions
    if not sessions:
        raise UserError(f"{folder} holds no .jsonl transcripts")
    return sessions


def _decisions(memory: Memory) -> list[str]:
    nodes = memory.store.nodes(["decision"])
    return [f"{node.label} ({node.rationale})" if node.rationale else node.label for node in nodes]


def _measure(sessions: dict[Path, list[Label]], settings: Settings, scratch: Path) -> bool:
    """Returns whether the model read every turn."""
    local, hybrid, spent, unread = Tally(), Tally(), Spending(), 0
    for number, (transcript, labels) in enumerate(sessions.items()):
        (root := scratch / str(number)).mkdir()
        memory = Memory(root)
        memory.ingest([str(transcript)], False)
        store, ledger, before = memory.store, Ledger(memory.store), _decisions(memory)
        client = Client(settings, ledger)
        client.daily_tokens -= spent.tokens
        outcome = enrich(ModelReader(store, client), due_sessions(store))
        after, spent = _decisions(memory), spent + ledger.total()
        store.close()
        local.add(before, labels)
        hybrid.add(after, labels)
        unread += outcome.failed + outcome.left
        print(f"{transcript.stem}: {counted(outcome.read, 'turn')} read", flush=True)
        changes = [f"- {text}" for text in before if text not in after]
        changes += [f"+ {text}" for text in after if text not in before]
        for line in [*changes, *(f"Problem: {problem}" for problem in outcome.problems)]:
            print(printable(f"  {line}"))
    print(f"Local:       {local}\nWith model:  {hybrid}")
    print(f"Spent:       {spent.tokens:,} tokens, {cost_text(spent)}")
    if unread:
        print(f"{counted(unread, 'turn')} went unread, so this understates the model.")
    return not unread


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks.model",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--model", required=True, help="as in the setting `model`")
    parser.add_argument("--api-base", metavar="URL", default="", help="as in `modelApiBase`")
    parser.add_argument(
        "--budget", metavar="TOKENS", type=int, default=200_000, help="default: %(default)s"
    )
    given = parser.parse_args(arguments)
    own = {"model": given.model, "model_api_base": given.api_base}
    settings = Settings(**own, model_daily_tokens=given.budget)
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            os.environ["TOKENMIZER_LSP_HOME"] = os.path.join(scratch, "data")
            return 0 if _measure(_labelled(given.folder), settings, Path(scratch)) else 3
    except UserError as error:
        print(printable(str(error)), file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
