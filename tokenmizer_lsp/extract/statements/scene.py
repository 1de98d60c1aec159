"""What kind of conversation a turn belongs to, which decides how far its prose is trusted."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from tokenmizer_lsp.base.events import Command, Compaction, Edit, Prompt, Prose, Rewind
from tokenmizer_lsp.base.facts import Evidence
from tokenmizer_lsp.base.turns import Turn, Window
from tokenmizer_lsp.extract.statements.likeness import label_terms
from tokenmizer_lsp.prose.sentences import Sentence, sentences

STATED = "said:"
"""Opens the key of a task or an error that comes from prose."""
BRIEF_CHARS = 600
_TALK = (Prompt, Prose, Compaction, Rewind)


@dataclass(frozen=True, slots=True)
class Scene:
    window: Window
    has_records: bool
    """Tools were used nearby, so their records say what happened."""
    narrated: bool
    """There are no records and the reply is brief: a report, and not an essay or advice."""

    @classmethod
    def of(cls, window: Window) -> Scene:
        turns = (*window.before, window.turn, *window.after)
        recorded = any(not isinstance(e.body, _TALK) for turn in turns for e in turn.events)
        return cls(window, recorded, not recorded and is_brief(window.turn))

    @property
    def turn(self) -> Turn:
        return self.window.turn

    @property
    def session(self) -> str:
        return self.turn.events[0].session

    def key(self, label: str) -> str:
        """The key of a stated task or error, which belongs to its session."""
        return f"{STATED}{self.session}:{' '.join(label_terms(label))}"


def is_brief(turn: Turn) -> bool:
    return sum(len(e.body.text) for e in turn.events if isinstance(e.body, Prose)) <= BRIEF_CHARS


def edited(turns: Iterable[Turn]) -> bool:
    return any(isinstance(event.body, Edit) for turn in turns for event in turn.events)


def ran(turn: Turn) -> bool:
    return any(isinstance(event.body, Command) for event in turn.events)


def asked(turn: Turn) -> list[Sentence]:
    return [sentence for sentence in sentences(turn) if sentence.speaker == "user"]


def closing(turn: Turn) -> list[Sentence]:
    """The assistant's last message, if the turn ends with one."""
    for event in reversed(turn.events):
        if isinstance(event.body, Prose):
            return [sentence for sentence in sentences(turn) if sentence.event is event]
        if isinstance(event.body, Command | Edit):
            break
    return []


def evidence(sentence: Sentence) -> Evidence:
    return Evidence.of(sentence.event, sentence.speaker, sentence.text)


def capitalised(text: str) -> str:
    """With a capital, unless it opens with a name such as `iOS` or `main.py`."""
    first = text.partition(" ")[0]
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text
