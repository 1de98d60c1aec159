"""Gathering the sentences that say one thing, and judging which of those groups are decisions."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from tokenmizer_lsp.extract.conversation import DECISION, PROMPT, REASON, STATEMENT, Conversation
from tokenmizer_lsp.extract.decisions.structure import Standing, standings
from tokenmizer_lsp.prose import cues
from tokenmizer_lsp.prose.labels import bare
from tokenmizer_lsp.prose.lines import SOURCES
from tokenmizer_lsp.prose.weights import Array, table

LEAST_CANDIDATE = 0.12
MAX_CANDIDATES = 150
CLARITY = 0.25
"""How much it counts, in choosing who leads a group, that a sentence reads well alone."""
SAME = 0.5
"""The chance from which a sentence joins the group of a better one."""


@dataclass
class Group:
    members: list[int]
    """Sentences, the one that says it best first."""
    standing: Standing
    rivalry: list[float] = field(default_factory=list)
    """How likely it is that its first sentence only restates each better group."""
    chance: float = 0.0

    @property
    def lead(self) -> int:
        return self.members[0]


class Candidates:
    """The sentences that may state a decision, best first."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        chances = conversation.said_chances
        likely = chances[:, DECISION] >= LEAST_CANDIDATE
        self.standings = np.array(standings(conversation, likely.tolist()))
        settled = self.standings >= Standing.CHOSEN
        worth = (
            chances[:, DECISION] ** (1 - CLARITY) * chances[:, STATEMENT] ** CLARITY
            + settled * self.standings
        )
        order = np.argsort(-worth, kind="stable")
        order = order[(self.standings > Standing.OPEN - likely)[order]]
        self.sentences: Array = order[: max(MAX_CANDIDATES, int(settled.sum()))]

    def pairs(self, among: Array | bool = True) -> tuple[Array, Array, Array]:
        """The pairs that have anything in common, as places in `sentences`, and their measures."""
        conversation, chosen = self.conversation, self.sentences
        alike = conversation.alike[np.ix_(chosen, chosen)]
        around = conversation.around_vectors[chosen] @ conversation.around_vectors[chosen].T
        # Two wordings of one thing are alike to the same other sentences, and to the same edits.
        company = conversation.alike[chosen]
        company[np.arange(len(chosen)), chosen] = 0.5
        company = _unit(company)
        company = company @ company.T
        edits = _unit(conversation.edit_alike.T[chosen] ** 2)
        one, other = np.nonzero(np.triu(((company > 0.15) | (alike > 0.1)) & among, 1))
        first, second = (
            np.minimum(chosen[one], chosen[other]),
            np.maximum(chosen[one], chosen[other]),
        )
        vectors = conversation.said_vectors[chosen]
        present = (vectors > 0).astype(np.float32)
        held = vectors**2 @ present.T
        at, said = conversation.said_at, conversation.sentences
        blocks, best = np.array([s.block for s in said]), alike.max(axis=1, initial=0) + 1e-3
        own = table(
            conversation.said_source, conversation.said_terms, conversation.said_chances,
            [s.depth for s in said], [s.place for s in said],
        )  # fmt: skip
        measures = table(
            alike[one, other], around[one, other], company[one, other],
            (edits @ edits.T)[one, other], (present @ present.T)[one, other],
            np.maximum(held, held.T)[one, other], np.minimum(held, held.T)[one, other],
            alike[one, other] / np.maximum(best[one], best[other]),
            alike[one, other] / np.minimum(best[one], best[other]),
            second - first,
            (blocks[second] - blocks[first]) * (at["event"][first] == at["event"][second]),
            *(at[name][second] - at[name][first] for name in at.dtype.names or ()),
            own[first], own[second],
        )  # fmt: skip
        return one, other, measures

    def groups(self) -> list[Group]:
        if not len(self.sentences):
            return []
        one, other, measures = self.pairs(self._may_join())
        same = np.zeros((len(self.sentences),) * 2)
        same[one, other] = self.conversation.weights.forests["same"].chances(measures)
        same += same.T
        groups: list[Group] = []
        leads: list[int] = []
        for place, sentence in enumerate(self.sentences.tolist()):
            standing = Standing(self.standings[sentence])
            rivalry = same[place, leads]
            if leads and rivalry.max() >= SAME:
                groups[rivalry.argmax()].members.append(sentence)
            else:
                groups.append(Group([sentence], standing, rivalry.tolist()))
                leads.append(place)
        return groups

    def _may_join(self) -> Array:
        """For each candidate, the later ones that may join it.

        Two plain statements are two decisions, unless one speaker repeats the other's.
        """
        conversation, chosen = self.conversation, self.sentences
        turns, sources = conversation.said_at["turn"][chosen], conversation.said_source[chosen]
        is_echo = (turns[:, None] == turns) & (sources[:, None] != sources)
        is_echo &= conversation.alike[np.ix_(chosen, chosen)] > 0.4
        may_join = is_echo | [not Standing(one).is_settled for one in self.standings[chosen]]
        return np.asarray(may_join & ~self._denials())

    def _denials(self) -> Array:
        """The pairs in which the user rules a thing out after a turn that did not.

        A sentence and its denial have nearly all their words in common.
        """
        conversation, chosen = self.conversation, self.sentences
        turns = conversation.said_at["turn"][chosen]
        said = [conversation.sentences[at] for at in chosen]
        rules_out = np.array([bool(cues.RULES_OUT.search(bare(one.plain))) for one in said])
        denies = rules_out & (conversation.said_source[chosen] == PROMPT)
        pairs = denies[:, None] & ~rules_out & (turns[:, None] > turns)
        return np.asarray(pairs | pairs.T)


def group_measures(conversation: Conversation, groups: list[Group]) -> Array:
    chances, at = conversation.said_chances, conversation.said_at
    leads = np.array([group.lead for group in groups])
    strengths = chances[leads, DECISION]
    in_edits = conversation.edit_alike.max(axis=0, initial=0)
    rows = []
    for rank, group in enumerate(groups):
        own = group.members
        rivalry = np.array(group.rivalry)
        rows.append([
            rank, len(own), len(set(at["event"][own])), np.ptp(at["turn"][own]),
            *chances[own].max(axis=0), *chances[own].sum(axis=0), in_edits[own].max(),
            *np.bincount(conversation.said_source[own], minlength=len(SOURCES)),
            rivalry.max(initial=0), (rivalry * strengths[:rank]).sum(),
            (conversation.alike[group.lead] * chances[:, REASON]).max(),
            (at["event"][leads[:rank]] == at["event"][group.lead]).sum(),
            (at["turn"][leads[:rank]] == at["turn"][group.lead]).sum(),
        ])  # fmt: skip
    prompts = sum(bool(turn.prompt) for turn in conversation.turns)
    return table(
        rows, chances[leads], conversation.said_shape[leads], len(conversation.edits), prompts
    )


def judged_groups(conversation: Conversation) -> list[Group]:
    """Every group, with the chance that it is a decision which no better group has stated."""
    groups = Candidates(conversation).groups()
    if groups:
        chances = conversation.weights.forests["group"].chances(
            group_measures(conversation, groups)
        )
        for group, chance in zip(groups, chances.tolist(), strict=True):
            group.chance = chance
    return groups


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6))
