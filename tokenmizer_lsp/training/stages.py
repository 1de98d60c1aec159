"""The boosted models in the order in which they build on each other, and what each learns from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokenmizer_lsp.extract.changes import boundaries, pieces_of_work
from tokenmizer_lsp.extract.conversation import DECISION, REASON, STATEMENT, Conversation
from tokenmizer_lsp.extract.decisions.restatements import (
    Candidates,
    Group,
    group_measures,
    judged_groups,
)
from tokenmizer_lsp.extract.decisions.ties import edit_candidates, reason_candidates
from tokenmizer_lsp.extract.explanations import Explanations, Role
from tokenmizer_lsp.prose.weights import Array
from tokenmizer_lsp.training.examples import Example
from tokenmizer_lsp.training.fitting import UNLABELLED
from tokenmizer_lsp.training.wording import reads_like, sentence_targets

Rows = Iterator[tuple[Array, list[float]]]
"""Measures, and for each row 0, 1 or UNLABELLED."""


@dataclass
class Lesson:
    """One stretch of an example, read with weights that were trained without its owner."""

    example: Example
    conversation: Conversation

    @cached_property
    def context(self) -> Array:
        return self.conversation.context()

    @cached_property
    def explained(self) -> Explanations:
        return Explanations(self.conversation)

    @cached_property
    def lines(self) -> list[set[int]]:
        return [self.example.lines_of(sentence) for sentence in self.conversation.sentences]

    @cached_property
    def stated(self) -> list[set[int]]:
        """For each sentence, the labelled decisions that it states."""
        labels = [label.lines for label in self.example.labels.decisions]
        return [{n for n, lines in enumerate(labels) if own & lines} for own in self.lines]

    @cached_property
    def change_of(self) -> list[int]:
        """For each edit, its labelled change, or UNLABELLED."""
        labels, among = self.example.labels.changes, self.example.is_among
        return [
            next((n for n, label in enumerate(labels) if among(edit, label.edits)), UNLABELLED)
            for edit in self.conversation.edits
        ]

    @cached_property
    def decisions_near(self) -> list[set[int]]:
        """For each labelled change, the labelled decisions that some edit of it carried out."""
        near: list[set[int]] = [set() for _ in self.example.labels.changes]
        for edit, change in zip(self.conversation.edits, self.change_of, strict=True):
            for n, label in enumerate(self.example.labels.decisions):
                if change != UNLABELLED and self.example.is_among(edit, label.edits):
                    near[change].add(n)
        return near

    @cached_property
    def groups(self) -> list[Group]:
        return judged_groups(self.conversation)

    @property
    def has_changes(self) -> bool:
        return bool(self.example.owner and self.conversation.edits)


def _in_context(column: int, lesson: Lesson) -> Rows:
    said = zip(lesson.conversation.sentences, lesson.lines, strict=True)
    targets = [
        sentence_targets(lesson.example, s)[column] if own else UNLABELLED for s, own in said
    ]
    yield lesson.context, targets


def _explanations(role: Role, lesson: Lesson) -> Rows:
    if not lesson.has_changes:
        return
    labels, said = lesson.example.labels, lesson.conversation.sentences
    wanted: list[set[int]] = []
    for change, near in zip(labels.changes, lesson.decisions_near, strict=True):
        why = {*change.why, *(line for n in near for line in labels.decisions[n].why)}
        wanted.append(set(change.request) if role == "request" else why)

    def target(change: int, sentence: int) -> float:
        if change == UNLABELLED:
            return UNLABELLED
        if role == "title":
            return reads_like(labels.changes[change].title, said[sentence])
        return bool(lesson.lines[sentence] & wanted[change])

    edits, sentences, measures = lesson.explained.candidates(role)
    # A change of fifty edits teaches no more than one of six.
    changes = np.array(lesson.change_of)
    sizes = (changes[:, None] == changes).sum(axis=1)
    used = edits % (sizes // 6 + 1)[edits] == 0
    yield measures[used], list(map(target, changes[edits[used]], sentences[used]))


def _boundaries(lesson: Lesson) -> Rows:
    if lesson.has_changes and len(lesson.conversation.edits) > 1:
        pairs = pairwise(lesson.change_of)
        targets = [UNLABELLED if UNLABELLED in pair else pair[0] != pair[1] for pair in pairs]
        yield boundaries(lesson.explained), list(targets)


def _restatements(lesson: Lesson) -> Rows:
    candidates = Candidates(lesson.conversation)
    if len(candidates.sentences):
        one, other, measures = candidates.pairs()
        stated = [lesson.stated[at] for at in candidates.sentences]
        pairs = ((stated[a], stated[b]) for a, b in zip(one, other, strict=True))
        yield measures, [bool(a & b) if a and b else UNLABELLED for a, b in pairs]


def _groups(lesson: Lesson) -> Rows:
    if groups := Candidates(lesson.conversation).groups():
        taken: set[int] = set()
        targets: list[float] = []
        for group in groups:
            new = sorted(lesson.stated[group.lead] - taken)
            taken.update(new[:1])
            targets.append(bool(new))
        yield group_measures(lesson.conversation, groups), targets


def _reasons(lesson: Lesson) -> Rows:
    for group in lesson.groups if lesson.example.owner else ():
        if stated := lesson.stated[group.lead]:
            why = {line for n in stated for line in lesson.example.labels.decisions[n].why}
            sentences, measures = reason_candidates(lesson.explained, group)
            yield measures, [bool(lesson.lines[at] & why) for at in sentences]


def _carried_out(lesson: Lesson) -> Rows:
    if lesson.has_changes:
        pieces = pieces_of_work(lesson.explained)
        for group in (group for group in lesson.groups if group.chance > 0.2):
            edits, measures = edit_candidates(lesson.explained, pieces, group)
            stated, near = lesson.stated[group.lead], lesson.decisions_near
            changes = [lesson.change_of[at] for at in edits]
            yield measures, [c if c == UNLABELLED else bool(stated & near[c]) for c in changes]


class Stage(NamedTuple):
    rows: Callable[[Lesson], Rows]
    trees: int = 100
    depth: int = 5


STAGES = {
    "decision": Stage(partial(_in_context, DECISION)),
    "statement": Stage(partial(_in_context, STATEMENT), 80, 4),
    "reason": Stage(partial(_in_context, REASON), 80, 4),
    "request": Stage(partial(_explanations, "request")),
    "why": Stage(partial(_explanations, "why")),
    "title": Stage(partial(_explanations, "title"), 60, 4),
    "boundary": Stage(_boundaries, 80, 4),
    "same": Stage(_restatements, 80, 5),
    "group": Stage(_groups, 150, 3),
    "because": Stage(_reasons),
    "carried": Stage(_carried_out, 100, 4),
}
