"""What a resume block says of the repository: pins, rules, decisions, dead ends and facts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from msgspec import structs

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.facts import Node, Session
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.recall import sections
from tokenmizer_lsp.recall.gist import shorten, substance, tidy
from tokenmizer_lsp.recall.history import successor
from tokenmizer_lsp.recall.scope import Present
from tokenmizer_lsp.recall.token_budget import Item, Section

_IN_FORCE = ("active", "contested")
_FACT_TYPES = ("environment", "dependency", "project", "concept")
_MAX_READ = 60
_RELATED_READ = 24
_FACTS_READ = 16
_SAME_REASON = 0.75
_SHORT_CHOICE = 5
_NAME = re.compile(r"^[A-Z@]|[a-z][A-Z]|\w[_./]\w|--\w")
"""Apart from its decision, a rejected option means something only if it names a thing."""
_SHARED_BRANCHES = ("", "main", "master")


def knowledge_items(
    graph: Graph,
    lead: Session | None,
    branch: str,
    present: Present,
    in_focus: Sequence[Node],
    most: int,
) -> list[Item]:
    """Up to `most` items of each kind."""
    session = lead.id if lead else ""
    branch = branch or (lead.branch if lead else "")
    offered: set[str] = set()
    reasons: list[frozenset[str]] = []

    def fresh(nodes: Iterable[Node]) -> Iterator[tuple[int, Node]]:
        unseen = {node.id: node for node in nodes if node.current and node.id not in offered}
        kept = list(unseen.values())[:most]
        offered.update(node.id for node in kept)
        return enumerate(kept)

    def elsewhere(node: Node) -> str:
        made_on = {evidence.branch for evidence in node.evidence}
        if not branch or branch in made_on or not made_on.isdisjoint(_SHARED_BRANCHES):
            return ""
        return f" [on {clip(node.latest.branch, 40)}]"

    def item(section: Section, node: Node, worth: float) -> Item:
        reason = substance(node.rationale)
        if any(len(reason & other) > _SAME_REASON * len(reason) for other in reasons):
            node = structs.replace(node, rationale="")
        reasons.append(reason)
        section = sections.CONTESTED if node.status == "contested" else section
        return _stated(section, node, worth, elsewhere(node))

    def own(node: Node) -> bool:
        return any(evidence.session == session for evidence in node.evidence)

    items = []
    for place, node in fresh(graph.nodes(pinned=True, limit=_MAX_READ)):
        pin = _stated(sections.PINNED, present(node), 96 - place / 2, elsewhere(node))
        items.append(Item(pin.section, pin.wordings, always=True))
    for place, node in fresh(node for node in in_focus if node.type == "decision"):
        items.append(item(sections.RULES if node.rule else sections.DECIDED, node, 91 - 4 * place))
    rules = graph.nodes(statuses=_IN_FORCE, rules=True, limit=_MAX_READ)
    for place, node in fresh(sorted(rules, key=lambda node: (not own(node), -node.importance))):
        worth = (94, 83, 72)[place] if place < 3 else 70 - 3 * place
        items.append(item(sections.RULES, node, worth))
    decided = (
        graph.nodes(["decision"], statuses=_IN_FORCE, session=session, limit=_MAX_READ)
        if session
        else []
    )
    of_session = _ranked(decided)
    for place, node in fresh(of_session):
        worth = 81 if place == 0 else 70 - 3 * place
        items.append(item(sections.DECIDED, node, worth - 25 * bool(in_focus)))
    start = max(70 - 4 * len(of_session), 46) - 25 * bool(in_focus)
    for place, node in fresh(_related(graph, session)):
        items.append(item(sections.DECIDED, node, start - 3 * place))
    laid_down = {(node.subject, node.value) for node in of_session}

    def fact(node: Node, worth: float) -> Item:
        # Two facts may differ in nothing but their numbers, which repetition is not told by.
        distinct = (node.subject, node.value) not in laid_down
        return replace(item(sections.FACTS, node, worth), always=distinct)

    for place, node in fresh(node for node in in_focus if node.value and node.type != "goal"):
        items.append(fact(node, 80 - 6 * place))
    facts = _newest(graph, _FACT_TYPES, ["active"], _FACTS_READ)
    stated = [node for node in facts if node.value and node.latest.speaker != "tool"]
    for place, node in fresh(stated):
        items.append(fact(node, (64 if own(node) else 52) - 4 * place))
    return [*items, *_dead_ends(graph, session, of_session)]


def _newest(graph: Graph, types: Sequence[str], statuses: Sequence[str], each: int) -> list[Node]:
    """Asked for one type and status at a time, which the store answers without sorting them all."""
    kinds = product(types, statuses)
    found = [
        node
        for name, status in kinds
        for node in graph.nodes([name], statuses=[status], limit=each)
    ]
    return sorted(found, key=lambda node: (-node.updated_at, node.id))


def _related(graph: Graph, session: str) -> list[Node]:
    """Decisions about the files that the session edited, then the newest of the rest."""
    edited = graph.nodes(["file"], statuses=["edited"], session=session, limit=8) if session else []
    paths = [node.label for node in edited]
    about = (
        graph.nodes(["decision"], statuses=_IN_FORCE, files=paths, limit=_RELATED_READ)
        if paths
        else []
    )
    return [*_ranked(about), *_ranked(_newest(graph, ["decision"], _IN_FORCE, _RELATED_READ))]


def _ranked(newest_first: Sequence[Node]) -> list[Node]:
    def worth(place: int, node: Node) -> float:
        by_user = any(evidence.speaker == "user" for evidence in node.evidence)
        recency = 1 - place / max(len(newest_first), 10)
        return node.importance + 0.1 * by_user + 0.15 * recency + 0.03 * bool(node.rationale)

    return [node for _, node in sorted(enumerate(newest_first), key=lambda pair: -worth(*pair))]


def _stated(section: Section, node: Node, worth: float, suffix: str) -> Item:
    label = tidy(node.label)
    brief, whole = shorten(label, 100), shorten(label, 160)
    wordings = [(worth, brief + suffix), (worth - 15, whole + suffix)]
    if node.rationale and not substance(node.rationale) <= substance(label):
        reason = tidy(node.rationale)
        # Half a reason explains nothing, so one that cannot be said briefly waits for more room.
        if not (short := shorten(reason, 64)).endswith("…"):
            wordings.append((worth - 17, f"{whole} ({short}){suffix}"))
        wordings.append((worth - 38, f"{whole} ({shorten(reason, 160)}){suffix}"))
    return Item(section, wordings, gist=whole)


def _dead_ends(graph: Graph, session: str, in_force: Sequence[Node]) -> Iterator[Item]:
    """What was tried or offered and then given up, so that nobody proposes it again."""
    retired = _newest(graph, ["decision"], ["superseded", "invalidated"], 6)
    retired.sort(key=lambda node: node.latest.session != session)
    named: list[frozenset[str]] = []
    for node in retired:
        label, new = shorten(tidy(node.label), 80), successor(node, graph)
        if node.value or label.endswith("…") or (new and not _turns_from(new, node)):
            continue
        worth = (61 if node.latest.session == session else 45) - 9 * len(named)
        named.append(substance(node.label))
        # The old choice's own rationale argued for it. The new one's says what was gained.
        reason = f" (now {shorten(tidy(new.label), 50)})" if new and new not in in_force else ""
        yield Item(sections.DROPPED, [(worth, label), (worth - 30, label + reason)], always=True)
    turned_down: list[str] = []
    for node in in_force:
        for option in map(tidy, node.rejected):
            words = substance(option)
            known = (substance(node.label), *named)
            named_thing = _NAME.search(option) and len(option.split()) <= _SHORT_CHOICE
            if named_thing and not any(words <= other for other in known):
                named.append(words)
                turned_down.append(option)
    for place, option in enumerate(turned_down[:4]):
        yield Item(sections.DROPPED, [(49 - 7 * place, shorten(option, 60))], always=True)


def _turns_from(new: Node, old: Node) -> bool:
    """The new decision gives up the old, and is not the same thing said better or taken further.

    A long decision is seldom given up whole, so that takes the user's word.
    """
    before = substance(old.label)
    rejected = [words for option in new.rejected if (words := substance(option))]
    named = [words for words in rejected if 2 * len(words & before) > len(words)]
    if len(before) > _SHORT_CHOICE:
        said = [substance(each.quote) for each in new.evidence if each.speaker == "user"]
        return any(len(words) > 1 and words <= quote for words in named for quote in said)
    return bool(named) or not before <= substance(new.label)
