"""All that was said in a turn, in order: prompts, replies, plans, answers and commit messages."""

from __future__ import annotations

import re
from typing import Literal, get_args

from tokenmizer_lsp.base.events import Answer, Command, Event, Plan, Prompt, Prose
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.checks.commits import commits_of
from tokenmizer_lsp.prose.sentences import Sentence, plain, split

LineSource = Literal["prompt", "prose", "plan", "answer", "commit"]
SOURCES: tuple[LineSource, ...] = get_args(LineSource)

_SOURCES: dict[type, LineSource] = {
    Prompt: "prompt",
    Plan: "plan",
    Answer: "answer",
    Command: "commit",
}
_TRAILER = re.compile(r"^(?:[A-Z][\w-]+-(?:[bB]y|[A-Z]\w+): |\W*Generated with ).*$", re.MULTILINE)


def source_of(sentence: Sentence) -> LineSource:
    return _SOURCES.get(type(sentence.event.body), "prose")


def lines(turn: Turn) -> list[Sentence]:
    """An answer is one sentence: its `text` is the answer, and `plain` opens with the question."""
    found: list[Sentence] = []
    for event in turn.events:
        match body := event.body:
            case Prompt():
                found += split(body.text, event, "user")
            case Prose() | Plan():
                found += split(body.text, event, "assistant")
            case Answer():
                shown = plain(f"{body.question} {body.answer}")
                found.append(Sentence(body.answer, shown, event, "user", "prose", 0, 0))
            case Command():
                if message := commit_message(event):
                    found += split(message, event, "assistant", filled=True)
    return found


def commit_message(event: Event) -> str:
    """What a command that succeeded gave to `git commit`, without its trailers."""
    return _TRAILER.sub("", "\n\n".join(commit.message for commit in commits_of(event))).strip()
