"""What a resume block says of the repository: pins, rules, decisions, dead ends and facts.

An assistant acts on what it is told here, so a guess is shown only beside its own work, as a guess.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from tokenmizer_lsp.base.display import clip, one_line
from tokenmizer_lsp.base.events import NOTES, Answer
from tokenmizer_lsp.base.facts import IN_FORCE, STALE_AFTER_S, Node
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.recall import sections
from tokenmizer_lsp.recall.gist import shorten
from tokenmizer_lsp.recall.history import predecessors
from tokenmizer_lsp.recall.resume_work import Work
from tokenmizer_lsp.recall.scope import Present
from tokenmizer_lsp.recall.token_budget import Item, Section

_FACT_TYPES = ("environment", "dependency", "concept")
_SHARED_BRANCHES = ("", "main", "master")
_MAX_READ = 60
_RECENT_SESSIONS = 4
_MAX_INFERRED = 2
_INFERRED_FROM = 0.6
_MAX_FROM_OTHER_WORK = 3
_LONGEST_REASON = 120
_MAX_FACTS = 4


class _Offers:
    """Offers each node once, and only if it holds in this checkout."""

    def __init__(self, branches: Iterable[str], present: Present) -> None:
        self._branches = set(filter(None, branches))
        self._present = present
        self._seen: set[str] = set()

    def take(self, nodes: Iterable[Node], most: int) -> Iterator[tuple[int, Node]]:
        return enumerate(islice(filter(self._admit, nodes), most))

    def pass_over(self, nodes: Iterable[Node]) -> None:
        self._seen.update(node.id for node in nodes)

    def _admit(self, node: Node) -> bool:
        if node.id in self._seen or not node.current:
            return False
        self._seen.add(node.id)
        return node.pinned or node.rule or self._present(node).code not in ("gone", "elsewhere")

    def is_here(self, node: Node) -> bool:
        """It was not made on some other feature branch."""
        made_on = {evidence.branch for evidence in node.evidence}
        return not self._branches or not made_on.isdisjoint({*self._branches, *_SHARED_BRANCHES})

    def item(self, section: Section, node: Node, worth: float) -> Item:
        suffix = "" if self.is_here(node) else f" [on {clip(node.latest.branch, 40)}]"
        # Half a rule or half a reason can say the opposite of the whole, so neither is cut.
        label = one_line(node.label).rstrip(".")
        wordings = [(worth, label + suffix)]
        if section in (sections.DECIDED, sections.PINNED) and node.rationale not in label:
            reason = one_line(node.rationale).rstrip(".")
            if len(reason) <= _LONGEST_REASON or _is_a_note(node):
                wordings.append((worth - 17, f"{label} ({reason}){suffix}"))
        if node.status == "contested" and node.grade == "confirmed" and not node.pinned:
            section = sections.CONTESTED
        return Item(section, wordings, gist=label)


def knowledge_items(
    graph: Graph,
    work: Work | None,
    branch: str,
    present: Present,
    in_focus: Sequence[Node],
    most: int,
) -> list[Item]:
    """Up to `most` items of each kind."""
    offers = _Offers((branch, work.session.branch if work else ""), present)
    items = [
        replace(offers.item(sections.PINNED, present(node), 96 - place / 2), always=True)
        for place, node in offers.take(graph.nodes(pinned=True, limit=_MAX_READ), most)
    ]
    rules = graph.nodes(statuses=IN_FORCE, rules=True, confirmed=True, limit=_MAX_READ)
    rules.sort(key=lambda node: node not in in_focus)
    for place, node in offers.take(rules, most):
        items.append(
            offers.item(sections.RULES, node, (94, 83, 72)[place] if place < 3 else 70 - place)
        )
    for node, worth in _decisions(graph, work, offers, in_focus, most):
        is_confirmed = node.grade == "confirmed"
        items.append(
            offers.item(sections.DECIDED if is_confirmed else sections.INFERRED, node, worth)
        )
        # What was given up for it, so that nobody proposes that again.
        for old in predecessors(node, graph)[:1] if is_confirmed and node.rejected else ():
            if not old.value:
                items.append(
                    Item(sections.DROPPED, [(worth - 20, shorten(old.label, 160))], always=True)
                )
    laid_down = {(n.subject, n.value) for n in (work.nodes("decision", *IN_FORCE) if work else ())}
    for place, node in offers.take(_facts(graph, work, in_focus), _MAX_FACTS):
        # Two facts may differ in nothing but their numbers, which repetition is not told by.
        item = offers.item(sections.FACTS, node, (80 if node in in_focus else 62) - 4 * place)
        items.append(replace(item, always=(node.subject, node.value) not in laid_down))
    return items


def _confirmed(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if node.grade == "confirmed"]


def _decisions(
    graph: Graph, work: Work | None, offers: _Offers, in_focus: Sequence[Node], most: int
) -> Iterator[tuple[Node, float]]:
    """Each with its worth: those in focus, the session's, those about its files, the newest."""
    focused = [node for node in in_focus if node.type == "decision"]
    for place, node in offers.take(_confirmed(focused), most):
        yield node, 91 - 4 * place
    lowered = 25 * bool(in_focus)
    paths = []
    if work:
        own = work.nodes("decision", *IN_FORCE, limit=_MAX_READ)
        offers.pass_over(node for node in own if work.was_called_off(node) and not node.rule)
        offers.pass_over(
            node for node in own if _answers_a_question(graph, node) and not work.is_in_hand(node)
        )
        for place, node in offers.take(_confirmed(own), most):
            yield node, (81 if place == 0 else 70 - 3 * place) - lowered
        guesses = [node for node in own if work.is_chat or _is_worth_a_guess(work, node)]
        guesses.sort(key=lambda node: (node not in focused, -node.confidence))
        for place, node in offers.take(guesses, most if work.is_chat else _MAX_INFERRED):
            yield node, 66 - 3 * place
        paths = [path for request in work.in_hand for path in request.edited]

    def confirmed(files: Sequence[str] = ()) -> Iterator[Node]:
        found = graph.nodes(
            ["decision"], statuses=IN_FORCE, files=files, confirmed=True, limit=_MAX_READ
        )
        return (node for node in found if not _answers_a_question(graph, node))

    about = [node for node in confirmed(paths) if node.files[0] in paths] if paths else []
    for place, node in offers.take(about, _MAX_FROM_OTHER_WORK):
        yield node, 62 - 3 * place - lowered
    recent = {each.id for each in graph.sessions(by_people=True, limit=_RECENT_SESSIONS)}
    newest = (
        node
        for node in confirmed()
        if not work or _is_a_note(node) or (node.latest.session in recent and offers.is_here(node))
    )
    for place, node in offers.take(newest, most):
        yield node, 50 - 3 * place - lowered


def _is_worth_a_guess(work: Work, node: Node) -> bool:
    """What the assistant merely did shows in the code. The user's say and the rejected do not."""
    unseen = node.rejected or any(evidence.speaker == "user" for evidence in node.evidence)
    is_clear = node.confidence >= _INFERRED_FROM and not node.label.endswith("…")
    return bool(unseen) and is_clear and (work.is_in_hand(node) or work.is_about_its_files(node))


def _is_a_note(node: Node) -> bool:
    return any(evidence.assistant in NOTES for evidence in node.evidence)


def _answers_a_question(graph: Graph, node: Node) -> bool:
    """An answer, such as "all of them", is about the work in hand, and later talk may undo it."""
    events = (graph.event(evidence.event) for evidence in node.evidence)
    return not _is_a_note(node) and any(e and isinstance(e.body, Answer) for e in events)


def _facts(graph: Graph, work: Work | None, in_focus: Sequence[Node]) -> list[Node]:
    """The values that the user stated, and the changes that the assistant reported in this work."""
    # One type at a time, which the store answers without sorting them all.
    found = [n for name in _FACT_TYPES for n in graph.nodes([name], statuses=["active"], limit=24)]
    found.sort(key=lambda node: (-node.updated_at, node.id))

    def holds(node: Node) -> bool:
        if node.latest.speaker != "user":
            return node.latest.speaker == "assistant" and bool(work and work.is_in_hand(node))
        # Versions move on without anybody saying so.
        now = work.scope.now if work else graph.newest_at()
        return node.type != "dependency" or abs(now - node.updated_at) <= STALE_AFTER_S

    focused = [node for node in in_focus if node.type in _FACT_TYPES]
    # A value with no owner, such as "the timeout", means nothing away from its conversation.
    owned = [node for node in found if node.subject[:1] != "/" or (work and work.owns(node))]
    return [node for node in (*focused, *filter(holds, owned)) if node.value]
