"""Ranking, for each edit, the sentences that may be its request, its reason or its title."""

from __future__ import annotations

from functools import cached_property
from typing import Literal

import numpy as np

from tokenmizer_lsp.extract.conversation import (
    ANSWER,
    COMMIT,
    DECISION,
    PROMPT,
    REASON,
    REQUEST,
    TITLE,
    Conversation,
    group_means,
)
from tokenmizer_lsp.prose import cues
from tokenmizer_lsp.prose.reader import PROMPT_KINDS
from tokenmizer_lsp.prose.weights import Array, logistic, table

Role = Literal["request", "why", "title"]

CANDIDATES = {"request": 32, "why": 24, "title": 12}
"""How many sentences are weighed for each edit."""


class Explanations:
    """Matrices here have a row for each edit and a column for each sentence."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        edit, said = conversation.edit_at, conversation.said_at
        self.apart = {name: edit[name][:, None] - said[name] for name in edit.dtype.names or ()}
        """How many turns, edits and so on lie between. Negative for a sentence after the edit."""
        self.following = np.searchsorted(said["event"], edit["event"])
        """For each edit, the first sentence after it."""
        self._chances: dict[Role, Array] = {}

    @cached_property
    def local_alike(self) -> Array:
        """How alike a sentence is to the edits and the words just before and after an edit."""
        conversation, edit = self.conversation, self.conversation.edit_at
        steps = np.abs(edit["edits"][:, None] - edit["edits"])
        near = 0.7**steps * (edit["turn"][:, None] == edit["turn"])
        return np.asarray(near @ conversation.edit_alike / near.sum(axis=1, keepdims=True))

    @cached_property
    def narration_alike(self) -> Array:
        """How alike a sentence is to what the assistant said around an edit."""
        conversation = self.conversation
        steps = np.abs(np.arange(len(conversation.sentences)) - self.following[:, None] + 0.75)
        near = 0.6**steps * (self.apart["turn"] == 0) * (conversation.said_source != PROMPT)
        return np.asarray(near.astype(np.float32) @ conversation.alike)

    @cached_property
    def report_alike(self) -> Array:
        """How alike a sentence is to those that describe an edit, in its turn or its commit."""
        conversation = self.conversation
        is_near = (self.apart["turn"] == 0) | (
            (conversation.said_source == COMMIT) & (self.apart["commits"] == 0)
        )
        describing = (conversation.edit_alike + self.local_alike) ** 2 * is_near
        describing /= describing.sum(axis=1, keepdims=True) + 1e-3
        return np.asarray(describing.astype(np.float32) @ conversation.alike)

    @cached_property
    def _shared_measures(self) -> Array:
        """For each edit and sentence, a row of the measures that depend on both."""
        conversation = self.conversation
        alike, local, message = conversation.edit_alike, self.local_alike, conversation.said_message
        turn_alike = group_means(alike, conversation.edit_at["turn"])
        asked = np.cumsum(conversation.turn_kinds[:, 0])
        fits = (alike, local, turn_alike, self.narration_alike, self.report_alike)
        fit = local + self.report_alike
        wanted = logistic(conversation.said_odds[:, REQUEST]) * (self.apart["event"] > 0)
        by_user = conversation.said_source == PROMPT
        matrices = [
            *self.apart.values(),
            self.following[:, None] - np.arange(len(message)),
            asked[conversation.edit_at["turn"]][:, None] - asked[conversation.said_at["turn"]],
            *(scaled for one in fits for scaled in _scaled(one)),
            *_scaled(group_means(fit.T, message).T),
            conversation.path_vectors @ conversation.around_vectors.T,
            # Whether other edits suit the sentence better, and other requests the edit.
            fit / (fit.max(axis=0) + 1e-3),
            np.cumsum(fit**2, axis=0) / ((fit**2).sum(axis=0) + 1e-3),
            *_scaled(wanted * (0.05 + fit)),
            np.cumsum((wanted * by_user)[:, ::-1], axis=1)[:, ::-1],
            np.maximum.accumulate((wanted * fit)[:, ::-1], axis=1)[:, ::-1],
        ]
        return np.stack(matrices, dtype=np.float32).transpose(1, 2, 0)

    @cached_property
    def _message_odds(self) -> Array:
        return group_means(self.conversation.said_odds, self.conversation.said_message)

    @cached_property
    def _course(self) -> Array:
        """How the turn had gone. What follows an edit and a failure is mostly about a slip."""
        said, edit = self.conversation.said_at, self.conversation.edit_at
        first = said[np.searchsorted(said["turn"], said["turn"])]
        return table(
            said["failures"] - np.concatenate([[0], edit["failures"]])[said["edits"]],
            *(said[name] - first[name] for name in ("failures", "edits")),
        )

    def measures(self, edits: Array, sentences: Array) -> Array:
        """A row for each pair of an edit and a sentence."""
        conversation = self.conversation
        turns = conversation.edit_at["turn"]
        return table(
            self._shared_measures[edits, sentences],
            conversation.said_shape[sentences],
            conversation.said_chances[sentences],
            self._course[sentences],
            conversation.edit_shape[edits],
            conversation.turn_kinds[turns[edits]],
            np.bincount(turns)[turns[edits]],
            self._message_odds[sentences],
        )

    def candidates(self, role: Role) -> tuple[Array, Array, Array]:
        """The pairs that are worth weighing, by a rough score, and their measures."""
        conversation = self.conversation
        wording = logistic(conversation.said_odds)
        fit = (
            conversation.edit_alike
            + self.local_alike
            + self.report_alike
            + self.narration_alike / 2
        )
        turns = np.abs(self.apart["turn"])
        if role == "request":
            by_user = np.isin(conversation.said_source, (PROMPT, ANSWER))
            rough = (wording[:, REQUEST] + 0.15 * by_user) * (0.1 + fit) / (1 + 0.5 * turns)
            rough *= (self.apart["event"] > 0) & ~self._only_assents
            rough *= not conversation.turns[0].events[0].agent
        else:
            chances = conversation.said_chances
            own = chances[:, REASON] + 0.3 * chances[:, DECISION]
            own = own if role == "why" else wording[:, TITLE]
            rough = (own + 0.01) * (0.03 + fit) / (1 + turns + 0.03 * np.abs(self.apart["edits"]))
        rough *= self._within_reach & np.array(
            [one.form != "row" for one in conversation.sentences]
        )
        best = np.argsort(-rough, axis=1, kind="stable")[:, : CANDIDATES[role]]
        edits, ranks = np.nonzero(np.take_along_axis(rough, best, axis=1) > 0)
        sentences = best[edits, ranks]
        share = rough[edits, sentences] / rough.sum(axis=1)[edits]
        return edits, sentences, table(self.measures(edits, sentences), ranks, share)

    @cached_property
    def _only_assents(self) -> Array:
        """The sentences of an approval or a chore, and answers that only say yes or no."""
        conversation = self.conversation
        kinds = conversation.turn_kinds[conversation.said_at["turn"]]
        empty = kinds[:, [PROMPT_KINDS.index("approval"), PROMPT_KINDS.index("chore")]].sum(axis=1)
        found = (conversation.said_source == PROMPT) & (empty > 0.8)
        for at in np.flatnonzero(conversation.said_source == ANSWER):
            found[at] = bool(cues.YES_OR_NO.search(conversation.sentences[at].text))
        return np.asarray(found)

    @cached_property
    def _within_reach(self) -> Array:
        """Nothing is sought across an erased or rewound prompt, which may have been the one."""
        conversation = self.conversation
        lost = [t.abandoned or bool(t.prompt and t.prompt.erased) for t in conversation.turns]
        era = np.cumsum(lost)
        return np.asarray(
            era[conversation.edit_at["turn"]][:, None] == era[conversation.said_at["turn"]]
        )

    def chances(self, role: Role) -> Array:
        if role not in self._chances:
            edits, sentences, measures = self.candidates(role)
            found = self._chances[role] = np.zeros(self.conversation.edit_alike.shape, np.float32)
            found[edits, sentences] = self.conversation.weights.forests[role].chances(measures)
        return self._chances[role]


def _scaled(matrix: Array) -> tuple[Array, Array]:
    """The values, and each as a share of the largest in its row."""
    return matrix, matrix / (matrix.max(axis=1, keepdims=True) + 1e-3)
