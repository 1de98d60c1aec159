"""Made-up sentences, each placed in a turn of its own, to widen what the sentence models know."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tokenmizer_lsp.base.events import Body, Edit, Event, Prompt, Prose
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks

SENTENCES_PATH = Path(__file__).with_name("sentences.txt")


def invented() -> Iterator[tuple[Remark, Turn, bool]]:
    """Each sentence, its turn, and whether it states a decision."""
    stage = kind = ""
    for line in SENTENCES_PATH.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            stage, kind = line.strip("[]").split()
        elif line and not line.startswith("#"):
            edit = Edit("file")
            placed: dict[str, list[Body]] = {
                "prompt": [Prompt(line), edit],
                "editing": [Prose(line), edit],
                "report": [edit, Prose(line)],
            }
            events = (Event(str(n), "", "", 0, n, body) for n, body in enumerate(placed[stage]))
            turn = Turn(0, tuple(events))
            yield remarks(turn)[0], turn, kind == "decision"
