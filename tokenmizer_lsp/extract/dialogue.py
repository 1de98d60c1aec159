"""The parts of a turn that say what was wanted and what came of it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tokenmizer_lsp.base.events import Command, Compaction, Edit, Prompt, Prose, Rewind
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.prose import work_cues as cues
from tokenmizer_lsp.prose.sentences import Sentence, split
from tokenmizer_lsp.prose.topics import as_label, topic_of, without_courtesies

BRIEF_CHARS = 600
MAX_READ_CHARS = 12_000
MAX_ORDERS = 6


class Order(NamedTuple):
    """A piece of work that the user asked for in words that make sense alone."""

    label: str
    sentence: Sentence


@dataclass(frozen=True, slots=True)
class Dialogue:
    asked: list[Sentence]
    orders: list[Order]
    closing: list[Sentence]
    """The assistant's last message, if no command or edit follows it."""
    used_tools: bool
    is_brief: bool
    """The reply is short enough to be a report, and not an essay or advice."""


@lru_cache(maxsize=8)
def dialogue_of(turn: Turn) -> Dialogue:
    """Cached, since a turn is in the windows of its neighbours too."""
    first = turn.events[0]
    asked = split(turn.prompt.text[:MAX_READ_CHARS], first, "user") if turn.prompt else []
    # Past its opening, a long prompt is mostly pasted matter or the details of one request.
    orders = list(filter(None, map(_order, asked if len(asked) <= MAX_ORDERS else asked[:3])))
    acts = Prose if turn.ends_with_its_edits else (Prose, Command, Edit)
    last = next((event for event in reversed(turn.events) if isinstance(event.body, acts)), None)
    closing = []
    if last and isinstance(last.body, Prose):
        closing = split(last.body.text[:MAX_READ_CHARS], last, "assistant")
    bodies = [event.body for event in turn.events]
    used_tools = not all(isinstance(body, Prompt | Prose | Compaction | Rewind) for body in bodies)
    length = sum(len(body.text) for body in bodies if isinstance(body, Prose))
    return Dialogue(asked, orders, closing, used_tools, length <= BRIEF_CHARS)


def without_cancellation(sentence: Sentence) -> str:
    """What a sentence asks for, which in "forget X and do Y" is Y."""
    text = without_courtesies(sentence.plain)
    while cancelling := cues.CANCELLING.search(text):
        text = without_courtesies(cancelling["rest"] or "")
    return text


def _order(sentence: Sentence) -> Order | None:
    text = without_cancellation(sentence)
    if sentence.form == "row" or text.endswith("?") or not cues.ORDER.search(text):
        return None
    label = as_label(cues.REASON_AFTER_ORDER.regex.sub("", text))
    return Order(label, sentence) if topic_of(label).terms else None
