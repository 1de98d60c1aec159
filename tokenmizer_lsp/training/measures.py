"""The corpus's measures of a session's decisions, by the definitions that come with it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from tokenmizer_lsp.base.facts import Fact, Node
from tokenmizer_lsp.base.turns import windows
from tokenmizer_lsp.extract.decisions import decide
from tokenmizer_lsp.extract.decisions.model import Weights
from tokenmizer_lsp.graph.match_keys import counterpart
from tokenmizer_lsp.graph.matching import match_keys, relate
from tokenmizer_lsp.graph.nodes import Neighbour, affirmed_at, among, merged
from tokenmizer_lsp.graph.validator import validated
from tokenmizer_lsp.training.corpus import Decision, Session

Check = tuple[str, bool, str]
"""The measure, whether it was met, and of what."""

_NEVER = float("-inf")


def holds(text: str, wanted: Sequence[str]) -> bool:
    """Whether the text has one of the `|`-separated spellings of each wanted term."""
    text = _comparable(text)
    return all(any(_comparable(way) in text for way in term.split("|")) for term in wanted)


def _comparable(text: str) -> str:
    return re.sub(r"\s+", " ", re.sub(r'[`*"“”]', "", text.lower()))


def facts_of(session: Session, weights: Weights) -> list[Fact]:
    session.forget_scores()
    found = (fact for window in windows(session.turns) for fact in decide(window, weights)[0])
    return sorted(filter(None, map(validated, found)), key=lambda fact: fact.when)


def nodes_of(facts: Sequence[Fact]) -> list[Node]:
    """What the store makes of these facts, oldest first, worked out in memory."""
    keyed = [
        (fact, keys, set(map(counterpart, keys))) for fact in facts for keys in [match_keys(fact)]
    ]
    relations = [
        (older, newer, relation)
        for (older, keys, _), (newer, _, others) in combinations(keyed, 2)
        if older.key != newer.key and keys & others and (relation := relate(older, newer))
    ]
    group_of = {fact.key: frozenset({fact.key}) for fact in facts}
    for older, newer, relation in relations:
        if relation == "same":
            joined = group_of[older.key] | group_of[newer.key]
            group_of.update(dict.fromkeys(joined, joined))
    groups: dict[frozenset[str], list[Fact]] = defaultdict(list)
    for fact in facts:
        groups[group_of[fact.key]].append(fact)
    nodes = {keys: node for keys, group in groups.items() if (node := merged(group))}
    neighbours: dict[frozenset[str], list[Neighbour]] = defaultdict(list)
    for older, newer, relation in relations:
        old, new = group_of[older.key], group_of[newer.key]
        if old != new and old in nodes and new in nodes:
            neighbours[old].append(Neighbour(nodes[new], relation, True, newer.evidence.at, _NEVER))
            neighbours[new].append(
                Neighbour(nodes[old], relation, False, newer.evidence.at, _NEVER)
            )
    return [
        among(node, neighbours[keys], _NEVER, affirmed_at(groups[keys]))
        for keys, node in nodes.items()
    ]


def checks(nodes: Sequence[Node], decisions: Sequence[Decision]) -> Iterator[Check]:
    texts = [f"{node.label} {node.rationale}" for node in nodes]
    fits = [
        {n for n, wanted in enumerate(decisions) if holds(text, wanted.terms)} for text in texts
    ]
    claimed: set[int] = set()
    for fit, node, text in sorted(
        zip(fits, nodes, texts, strict=True), key=lambda row: len(row[0])
    ):
        yield "precision", bool(fit - claimed), text
        claimed |= set(sorted(fit - claimed)[:1])
        standing = {decisions[number].current for number in fit}
        if standing == {True}:
            yield "current kept", node.status == "active", text
        elif standing == {False}:
            yield "reversed retired", node.status != "active", text
    for number, wanted in enumerate(decisions):
        if not wanted.core:
            continue
        found = [index for index, fit in enumerate(fits) if number in fit]
        yield "recall", bool(found), wanted.statement
        if wanted.reason:
            kept = any(holds(texts[index], [wanted.reason]) for index in found)
            yield "reason recall", kept, wanted.statement
        if found and wanted.files:
            linked = [f"/{path}" for index in found for path in nodes[index].files[:5]]
            paths = [f"/{path}" for path in wanted.files]
            right = any(a.endswith(b) or b.endswith(a) for a in linked for b in paths)
            yield "file link", right, wanted.statement
