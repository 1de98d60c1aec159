"""Labelled sessions as the product reads them, with each sentence tied to its numbered lines."""

from __future__ import annotations

import lzma
import re
import tempfile
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec

from tokenmizer_lsp.assistants.registry import reader_for
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Answer, Body, Edit, Event, Prompt, Prose
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.base.turns import Stretch, split_turns, stretches, windows
from tokenmizer_lsp.ingest.digest import digest
from tokenmizer_lsp.ingest.placing import SessionPlace
from tokenmizer_lsp.prose.lines import lines
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.words import terms

SENTENCES_PATH = Path(__file__).with_name("sentences.txt")
CLARITY_PATH = Path(__file__).with_name("clarity.tsv")
_SHORT_CHARS, _NEARBY_CHARS = 25, 3000

Numbering = Callable[[Path], Sequence[Any]]
"""A transcript as the lines that labels point to. Each has a `kind` and a `text`."""


class DecisionLabel(msgspec.Struct):
    best: int
    also: list[int] = []
    why: list[int] = []
    edits: list[int | str] = []
    core: bool = True

    @property
    def lines(self) -> set[int]:
        return {self.best, *self.also}


class ChangeLabel(msgspec.Struct):
    title: str
    request: list[int]
    why: list[int]
    edits: list[int | str]


class _State(msgspec.Struct):
    request: int | None = None
    open: list[int] = []


class Labels(msgspec.Struct):
    decisions: list[DecisionLabel]
    changes: list[ChangeLabel] = []
    prompts: dict[int, str] = {}
    state: _State = msgspec.field(default_factory=_State)


@dataclass
class Example:
    name: str
    owner: str
    """Empty for made-up text, which has labels of decisions only."""
    stretches: list[Stretch]
    labels: Labels
    numbers: dict[tuple[str, str], set[int]] = field(default_factory=dict)
    """The numbered lines of a sentence, by its event and its text, and of an edit, by its event."""
    has_context: bool = True
    """False for a lone sentence, which teaches wording only."""
    clear: dict[int, bool] = field(default_factory=dict)
    """For the lines that were judged, whether each reads alone as a choice."""

    def lines_of(self, sentence: Sentence) -> set[int]:
        return self.numbers.get((sentence.event.id, sentence.text), set())

    def is_among(self, edit: Event, ranges: Sequence[int | str]) -> bool:
        ends = ([int(end) for end in str(one).split("-")] for one in ranges)
        own = self.numbers.get((edit.id, ""), ())
        return any(first[0] <= number <= first[-1] for first in ends for number in own)

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [one for part in self.stretches for turn in part.turns for one in lines(turn)]


def labelled_sessions(folder: Path, numbering: Numbering) -> Iterator[Example]:
    """NAME.jsonl or NAME.jsonl.xz with NAME.labels.json, which may be in `lines`.

    SOURCES.tsv gives each NAME's OWNER/REPOSITORY. Without it the folder has one owner.
    """
    sources = folder / "SOURCES.tsv"
    rows = sources.read_text(encoding="utf-8-sig").splitlines() if sources.exists() else []
    owners = {row.split()[0]: row.split()[1].partition("/")[0] for row in rows if "\t" in row}
    paths, clarity = sorted(folder.glob("*.jsonl*")), dict(_clarity())
    if not paths:
        raise UserError(f"{folder} holds no .jsonl transcripts")
    for path in paths:
        name = path.name.partition(".")[0]
        place = folder / "lines" if (folder / "lines").is_dir() else folder
        labels = _decoded(place / f"{name}.labels.json", Labels)
        with tempfile.TemporaryDirectory() as scratch:
            opened = Path(scratch, f"{name}.jsonl")
            content = path.read_bytes()
            opened.write_bytes(lzma.decompress(content) if path.suffix == ".xz" else content)
            example = Example(name, owners.get(name, folder.name), _cut(_events(opened)), labels)
            _align(example, numbering(opened))
        example.clear = clarity.get(name, {})
        yield example


def _clarity() -> Iterator[tuple[str, dict[int, bool]]]:
    for row in CLARITY_PATH.read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            name, clear, unclear = row.split("\t")
            yield name, {int(n): n in clear.split() for n in f"{clear} {unclear}".split()}


def labelled_chats(folder: Path) -> Iterator[Example]:
    """Chats whose `ground_truth` lists their decisions as phrases."""
    for path in sorted(folder.glob("*.json")):
        chat = _decoded(path, dict)
        bodies = [
            (Prompt if m["role"] == "user" else Prose)(m["content"]) for m in chat["messages"]
        ]
        yield _made_up(path.stem, bodies, chat["ground_truth"].get("decisions", []))


def invented() -> Iterator[Example]:
    """Our own sentences, each in a turn of its own, in styles that real sessions have few of."""
    stage = kind = ""
    for number, line in enumerate(SENTENCES_PATH.read_text(encoding="utf-8").splitlines()):
        if line.startswith("["):
            stage, kind = line.strip("[]").split()
        elif line and not line.startswith("#"):
            edit = Edit("file")
            placed: dict[str, list[Body]] = {
                "prompt": [Prompt(line), edit],
                "editing": [Prose(line), edit],
                "report": [edit, Prose(line)],
            }
            example = _made_up(f"invented-{number}", placed[stage], [line] * (kind == "decision"))
            if stage == "prompt" and kind != "other":
                example.labels.prompts[0] = "request" if kind == "decision" else kind
            example.has_context = False
            yield example


def _made_up(name: str, bodies: Sequence[Body], decisions: Sequence[str]) -> Example:
    events = [Event(f"{name}-{n}", "chat", name, n, n, body) for n, body in enumerate(bodies)]
    example = Example(name, "", _cut(events), Labels([]))
    said = example.sentences
    example.numbers = {(one.event.id, one.text): {n} for n, one in enumerate(said)}
    for wanted in (set(terms(phrase)) for phrase in decisions):
        shares = [len(wanted & set(terms(one.plain))) / max(len(wanted), 1) for one in said]
        if stating := [n for n, share in enumerate(shares) if share >= max(0.6, *shares)]:
            example.labels.decisions.append(DecisionLabel(stating[0], stating[1:]))
    return example


def _decoded(path: Path, kind: Any) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError) as error:
        raise UserError(f"{path}: {error}") from error


def _events(path: Path) -> list[Event]:
    """The main thread of a transcript, digested."""
    events: dict[str, Event] = {}
    exclusions = Settings().exclusions()
    for batch in reader_for(path).read(path, {}, lambda _: True):
        place = SessionPlace(batch.folder, [batch.folder], exclusions)
        for event in batch.events:
            if not event.agent and (digested := digest(event, place, lambda *_: "")):
                events[event.id] = digested
    return sorted(events.values(), key=lambda event: (event.at, event.order))


def _cut(events: Sequence[Event]) -> list[Stretch]:
    return [Stretch.of(run) for run in stretches(windows(split_turns(events)))]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def _align(example: Example, numbered: Sequence[Any]) -> None:
    """Find each sentence in the numbered lines by its letters, and each edit by its file."""
    letters = ["" if line.kind == "EDIT" else _letters(line.text) for line in numbered]
    whole, starts = "".join(letters), list(accumulate(map(len, letters), initial=0))
    position = 0
    for sentence in example.sentences:
        is_answer = isinstance(sentence.event.body, Answer)
        own = _letters(sentence.plain if is_answer else sentence.text)
        is_short = len(own) < _SHORT_CHARS
        at = whole.find(own[:60], position, position + _NEARBY_CHARS if is_short else None)
        at = whole.find(own[:60]) if at < 0 and not is_short else at
        if at >= 0 and own:
            end = at + next(
                (n for n, c in enumerate(own) if whole[at + n : at + n + 1] != c), len(own)
            )
            covered = range(bisect_right(starts, at) - 1, bisect_right(starts, end - 1))
            example.numbers[sentence.event.id, sentence.text] = {n for n in covered if letters[n]}
            position = position if is_short else end
    turns = [turn for stretch in example.stretches for turn in stretch.turns]
    ours = [(e.id, e.body.path) for turn in turns for e in turn.events if isinstance(e.body, Edit)]
    theirs = [(n, line.text) for n, line in enumerate(numbered) if line.kind == "EDIT"]
    own_names, names = ([re.split(r"[/\\]", p)[-1] for _, p in side] for side in (ours, theirs))
    for one, other, size in SequenceMatcher(None, own_names, names, False).get_matching_blocks():
        for step in range(size):
            example.numbers[ours[one + step][0], ""] = {theirs[other + step][0]}
