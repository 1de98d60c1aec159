"""The labelled sessions, read as the product reads them, and our labels of their sentences."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import msgspec

from tokenmizer_lsp.assistants.registry import reader_for
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Event, stable_id
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.base.turns import Turn, split_turns
from tokenmizer_lsp.extract.decisions.remarks import Remark
from tokenmizer_lsp.ingest.digest import digest
from tokenmizer_lsp.ingest.placing import Exclusions, Place

LABELS_PATH = Path(__file__).with_name("labels.tsv")


class Decision(msgspec.Struct):
    """One of the corpus's own labels."""

    statement: str
    terms: list[str]
    core: bool
    current: bool
    files: list[str] = []
    reason: str | None = None


class _Labels(msgspec.Struct):
    decisions: list[Decision]


@dataclass
class Mark:
    """The decisions that a sentence states well, only mentions, or gives the reason for."""

    states: set[int] = field(default_factory=set)
    mentions: set[int] = field(default_factory=set)
    explains: set[int] = field(default_factory=set)
    clear: bool = False
    """Its label reads as a decision to someone who has not seen the session."""

    @property
    def decisions(self) -> set[int]:
        return self.states | self.mentions


@dataclass
class Session:
    name: str
    project: str
    turns: list[Turn]
    decisions: list[Decision]
    marks: dict[str, Mark]

    def mark(self, remark: Remark) -> Mark:
        return self.marks.get(sentence_id(remark.sentence.plain)) or Mark()

    def forget_scores(self) -> None:
        """Turns keep what the last weights made of them."""
        for turn in self.turns:
            turn.memo.pop("candidates", None)
            turn.memo.pop("explains", None)


@cache
def sentence_id(text: str) -> str:
    return stable_id(*re.findall(r"\w+", text.lower()))[:10]


def read_corpus(folder: Path, marks_path: Path = LABELS_PATH) -> list[Session]:
    paths = sorted(folder.glob("*.jsonl"))
    if not paths:
        raise UserError(f"{folder} holds no .jsonl transcripts")
    return [labelled(path, read_events(path), marks_path) for path in paths]


def labelled(path: Path, events: list[Event], marks_path: Path = LABELS_PATH) -> Session:
    labels_path = path.with_suffix(".labels.json")
    try:
        decisions = msgspec.json.decode(labels_path.read_bytes(), type=_Labels).decisions
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"{labels_path}: {error}") from error
    marks: dict[str, Mark] = defaultdict(Mark)
    for number, line in enumerate(marks_path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if not line.startswith(f"{path.stem}\t"):
            continue
        match line.split("\t")[1:]:
            case [sentence, "clear", _]:
                marks[sentence].clear = True
            case [sentence, "states" | "mentions" | "explains" as role, decision] if (
                decision.isdecimal() and int(decision) < len(decisions)
            ):
                getattr(marks[sentence], role).add(int(decision))
            case _:
                raise UserError(f"{marks_path}, line {number}: unknown role or decision")
    project = re.sub(r"-(?:claude-code|codex)-\d+$", "", path.stem)
    return Session(path.stem, project, list(split_turns(events)), decisions, dict(marks))


def read_events(path: Path) -> list[Event]:
    """The main thread of a transcript, digested."""
    events: dict[str, Event] = {}
    exclusions = Exclusions(Settings())
    for batch in reader_for(path).read(path, {}, lambda _: True):
        place = Place(batch.folder, [batch.folder], exclusions)
        for event in batch.events:
            if not event.agent and (digested := digest(event, place, lambda *_: "")):
                events[event.id] = digested
    return sorted(events.values(), key=lambda event: (event.at, event.order))
