"""Tying a decision to the sentence that gives its reason, and to the edits that carried it out."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from tokenmizer_lsp.extract.conversation import REASON, group_means
from tokenmizer_lsp.extract.decisions.restatements import Group
from tokenmizer_lsp.extract.explanations import Explanations
from tokenmizer_lsp.prose import cues
from tokenmizer_lsp.prose.weights import Array, table

MAX_REASONS = 30
MAX_EDITS = 60
"""How many sentences and edits are weighed for each decision."""


def reason_candidates(explained: Explanations, group: Group) -> tuple[Array, Array]:
    """The sentences that may give its reason, and their measures."""
    conversation = explained.conversation
    own, lead, at = np.array(group.members), group.lead, conversation.said_at
    every = np.arange(len(at))
    steps = every - own[:, None]
    nearest = steps[np.abs(steps).argmin(axis=0), every]
    alike = conversation.alike[own]
    reason = conversation.said_chances[:, REASON]
    rough = (reason + 0.01) * (0.02 + alike.max(axis=0) + 0.5 / (1 + np.abs(nearest)))
    best = np.argsort(-rough, kind="stable")[:MAX_REASONS]
    blocks = np.array([conversation.sentences[one].block for one in best])
    company = conversation.alike[best] @ alike.mean(axis=0)
    of_edits = np.zeros(len(at))
    if conversation.edits:
        why = explained.chances("why")
        concerned = (conversation.edit_alike[:, own].max(axis=1) + why[:, own].max(axis=1)) ** 3
        of_edits = concerned @ why / (concerned.sum() + 1e-3)
    clauses = [_gives_reason(conversation.sentences[one].plain) for one in best]
    return best, table(
        of_edits[best], clauses, (best == own[:, None]).any(axis=0),
        reason[best] / reason[own].max(),
        np.arange(len(best)), rough[best] / rough.sum(), nearest[best], best - lead,
        conversation.alike[lead, best], alike.max(axis=0)[best], alike.mean(axis=0)[best],
        company, company / (company.max() + 1e-3),
        conversation.around_vectors[best] @ conversation.around_vectors[lead],
        (at["event"][best] == at["event"][own, None]).any(axis=0),
        (at[best] == at[lead]) & (blocks == conversation.sentences[lead].block),
        *(at[name][best] - at[name][lead] for name in ("turn", "event", "edits")),
        at["turn"][best] - at["turn"][own].min(),
        conversation.said_chances[best], conversation.said_shape[best],
        np.tile(conversation.said_chances[lead], (len(best), 1)),
        conversation.said_source[lead], len(own),
    )  # fmt: skip


@lru_cache(maxsize=1024)
def _gives_reason(text: str) -> bool:
    return bool(cues.BECAUSE.search(text))


def edit_candidates(explained: Explanations, pieces: Array, group: Group) -> tuple[Array, Array]:
    """The edits that may have carried it out, and their measures."""
    conversation, own = explained.conversation, np.array(group.members)
    turns, steps = explained.apart["turn"][:, own], explained.apart["edits"][:, own]
    fits = table(
        conversation.edit_alike[:, own].max(axis=1),
        conversation.edit_alike[:, own].mean(axis=1),
        (explained.narration_alike[:, own] + explained.report_alike[:, own]).max(axis=1),
        explained.chances("why")[:, own].max(axis=1),
        explained.chances("request")[:, own].max(axis=1),
        (turns == 0).any(axis=1),
        1 / (1 + np.abs(steps).min(axis=1)),
    )
    in_change = group_means(fits, pieces)
    rough = fits[:, [0, 2, 3, 6]].sum(axis=1) + in_change[:, 0] + 0.1 * fits[:, 5]
    best = np.argsort(-rough, kind="stable")[:MAX_EDITS]
    return best, table(
        np.arange(len(best)), fits[best], in_change[best],
        (fits / (fits.max(axis=0) + 1e-3))[best],
        (in_change / (in_change.max(axis=0) + 1e-3))[best],
        turns.min(axis=1)[best], turns.max(axis=1)[best], np.bincount(pieces)[pieces[best]],
        explained.measures(best, np.full(len(best), group.lead)),
        len(own), group.chance,
    )  # fmt: skip
