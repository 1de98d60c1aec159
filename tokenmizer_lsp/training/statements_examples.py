"""Training examples for the clause model: our own framings, and those of a labelled corpus."""

from __future__ import annotations

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tokenmizer_lsp.assistants.registry import reader_for
from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.base.turns import split_turns
from tokenmizer_lsp.extract.chats.clause_model import KINDS, ClauseKind
from tokenmizer_lsp.extract.chats.word_classes import inflection, word_class
from tokenmizer_lsp.prose.lines import lines

DATA = Path(__file__).with_name("statements_data")
FOLDS = 5
_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")
_CORPUS_SLOTS: dict[str, tuple[ClauseKind, str]] = {
    "completed_tasks": ("done", "work"),
    "pending_tasks": ("todo", "work"),
    "decisions": ("choice", "option"),
    "errors": ("error", "fault"),
    "files": ("edit", "file"),
}
_REPORTING = {"finish", "mend", "remain", "defer", "later", "cancel", "choose", "problem", "fault"}
Fillers = dict[str, list[str]]


class Framing(NamedTuple):
    kind: ClauseKind
    pattern: str

    @property
    def fold(self) -> int:
        return int(stable_id(self.pattern), 16) % FOLDS

    @property
    def words(self) -> str:
        return re.sub(r"[(|)]", " ", _SLOT.sub(" ", self.pattern))


class ClauseExample(NamedTuple):
    kind: ClauseKind
    text: str
    start: int
    end: int
    """The thing spoken of is `text[start:end]`."""


def _sections(path: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            section = found[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            section.append(line)
    return found


def own_framings() -> list[Framing]:
    sections = _sections(DATA / "framings.txt")
    return [Framing(kind, pattern) for kind in KINDS for pattern in sections[kind]]


def own_fillers() -> Fillers:
    fillers = {
        slot: [item.strip() for line in lines for item in line.split(";")]
        for slot, lines in _sections(DATA / "fillers.txt").items()
    }
    actions = [action.partition(" ") for action in fillers.pop("action")]
    bare, ongoing, past = (
        [f"{forms.split('|')[form]} {rest}" for forms, _, rest in actions] for form in range(3)
    )
    return {**fillers, "verb": bare, "past": past, "work": fillers["thing"] + ongoing}


def corpus_framings(folder: Path) -> tuple[list[Framing], Fillers]:
    """The sentences of a labelled corpus that recur around different labels, and those labels."""
    seen: dict[Framing, set[str]] = defaultdict(set)
    for path in sorted(folder.glob("*.json")):
        session = json.loads(path.read_text(encoding="utf-8"))
        labels = [(text, name) for name, texts in session["ground_truth"].items() for text in texts]
        labels.sort(key=lambda label: -len(label[0]))
        for message in session["messages"]:
            for sentence in re.split(r"(?<=[.?!]) +", message["content"]):
                for label, name in labels:
                    if name in _CORPUS_SLOTS and (at := sentence.lower().find(label.lower())) >= 0:
                        kind, slot = _CORPUS_SLOTS[name]
                        pattern = f"{sentence[:at]}{{{slot}}}{sentence[at + len(label) :]}"
                        seen[Framing(kind, pattern.rstrip("."))].add(label)
                        break
    recurring = {framing: labels for framing, labels in seen.items() if len(labels) >= 3}
    fillers: Fillers = defaultdict(list)
    for framing, found in recurring.items():
        fillers[_SLOT.findall(framing.pattern)[0]] += found
    return sorted(recurring), {slot: sorted(set(found)) for slot, found in fillers.items()}


def ordinary_prose(transcripts: Iterable[Path]) -> list[str]:
    """Sentences of real sessions that report nothing: those with no sign that they might."""
    found = set()
    for path in transcripts:
        batches = reader_for(path).read(path, {}, lambda _: True)
        events = [event for batch in batches for event in batch.events if not event.agent]
        found |= {each.plain for turn in split_turns(events) for each in lines(turn)}
    return sorted(text for text in found if 2 < len(text.split()) < 30 and not _may_report(text))


def _may_report(text: str) -> bool:
    words = re.findall(r"[A-Za-z]+", text)
    # A long sentence is explanation, whatever words it holds.
    classes = {word_class(word) for word in words} if len(words) < 16 else set()
    if text.endswith("?") and {"about", "we"} & set(words[:2]):
        return True
    opens_with_deed = bool(words) and inflection(words[0].lower()) in ("ed", "ing")
    return opens_with_deed or bool(classes & _REPORTING) or bool({"I", "We", "we"} & set(words[:2]))


def _worded(pattern: str, chance: random.Random) -> str:
    return " ".join(_CHOICE.sub(lambda match: chance.choice(match[1].split("|")), pattern).split())


def example(framing: Framing, fillers: Fillers, chance: random.Random) -> ClauseExample:
    text = _worded(framing.pattern, chance)
    if chance.random() < 0.2:
        lowered = text if re.match(r"I\b|[A-Z]{2}", text) else text[0].lower() + text[1:]
        text = f"{chance.choice(fillers['opening'])} {lowered}"
    if chance.random() < 0.15 and not text.endswith("?"):
        text = f"{text} {chance.choice(fillers['closing'])}".replace(" ,", ",")
    start = end = len(text)
    if slot := _SLOT.search(text):
        items = fillers[slot[1]]
        # A filler with choices in it stands for many.
        thing = _worded(
            chance.choices(items, [1 + 2 * item.count("(") for item in items])[0], chance
        )
        text = text[: slot.start()] + thing + text[slot.end() :]
        start, end = slot.start(), slot.start() + len(thing)
    return ClauseExample(framing.kind, text[0].upper() + text[1:], start, end)
