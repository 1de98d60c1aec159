"""What each resume tier carries of a labelled corpus, beside the last messages at the same budget.

    python -m tests.benchmarks.tiers FOLDER

FOLDER holds the TokenMizer study's sessions: JSON files with `messages` and `ground_truth`.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.commands.handlers.recall import resume
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.resume import LEVEL_TOKENS

KINDS = {
    "open tasks": "pending_tasks",
    "done tasks": "completed_tasks",
    "decisions": "decisions",
    "files": "files",
}
_ENOUGH = 0.6
_BETWEEN_ENTRIES = re.compile(r"\n| \| |(?<=[.!?]) ")


@dataclass
class Tally:
    blocks: int = 0
    tokens: int = 0
    labelled: Counter[str] = field(default_factory=Counter)
    reached: Counter[str] = field(default_factory=Counter)

    def add(self, block: str, truth: dict[str, list[str]]) -> None:
        self.blocks += 1
        self.tokens += count_tokens(block)
        for kind, key in KINDS.items():
            for label in truth.get(key, ()):
                self.labelled[kind] += 1
                self.reached[kind] += label in block if kind == "files" else reaches(label, block)

    def share(self, *kinds: str) -> float:
        labelled = sum(self.labelled[kind] for kind in kinds)
        return sum(self.reached[kind] for kind in kinds) / max(labelled, 1)


def reaches(label: str, block: str) -> bool:
    """One entry or sentence of the block holds 60% of the label's content words."""
    wanted = set(terms(label))
    entries = _BETWEEN_ENTRIES.split(block)
    return any(len(wanted & set(terms(entry))) >= _ENOUGH * len(wanted) > 0 for entry in entries)


def last_messages(messages: Sequence[str], budget_tokens: int) -> str:
    """The baseline: as many whole messages from the end as fit."""
    kept = ""
    for message in reversed(messages):
        longer = f"{message}\n{kept}".strip()
        if count_tokens(longer) > budget_tokens:
            break
        kept = longer
    return kept


def measure(folder: Path) -> dict[tuple[str, str], Tally]:
    """By tier and method. Each session is imported into a scratch memory of its own."""
    paths = sorted(folder.glob("*.json"))
    if not paths:
        raise UserError(f"{folder}: there are no .json sessions here")
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    for path in paths:
        try:
            session = json.loads(decode(path.read_bytes()))
            truth = dict(session["ground_truth"])
            messages = [f"{each['role']}: {each['content']}" for each in session["messages"]]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path}: not a session with ground_truth ({error!r})") from None
        for level, block in _blocks(path):
            tallies[level, "resume"].add(block, truth)
            tallies[level, "last messages"].add(last_messages(messages, LEVEL_TOKENS[level]), truth)
    return tallies


def _blocks(transcript: Path) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "project")
        workspace.mkdir()
        with mock.patch.dict(os.environ, TOKENMIZER_LSP_HOME=str(Path(scratch, "data"))):
            memory = Memory(workspace)
            try:
                memory.ingest([str(transcript.resolve())], False)
                return [(level, resume(memory, level=level)["text"]) for level in LEVEL_TOKENS]
            finally:
                memory.store.close()


def markdown_rows(tallies: dict[tuple[str, str], Tally]) -> Iterator[str]:
    yield "| Tier | Method | Mean tokens | Tasks | Open tasks | Decisions | Files |"
    yield "|" + " --- |" * 7
    columns = (("open tasks", "done tasks"), ("open tasks",), ("decisions",), ("files",))
    for (level, method), tally in tallies.items():
        shares = " | ".join(f"{tally.share(*kinds):.0%}" for kinds in columns)
        yield f"| {level} | {method} | {tally.tokens / tally.blocks:.0f} | {shares} |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what each resume tier carries.")
    parser.add_argument("folder", type=Path, help="labelled sessions, one JSON file each")
    try:
        print("\n".join(markdown_rows(measure(parser.parse_args().folder))))
    except UserError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
