"""The resume block: what a new session needs in order to carry on, within a budget."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tokenmizer_lsp.base.display import assistant_name, clip, day
from tokenmizer_lsp.base.exchanges import Exchange
from tokenmizer_lsp.base.facts import Node, Session
from tokenmizer_lsp.base.tokens import TokenCounter
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.recall import sections
from tokenmizer_lsp.recall.history import Replacements
from tokenmizer_lsp.recall.index import Index
from tokenmizer_lsp.recall.resume_knowledge import knowledge_items
from tokenmizer_lsp.recall.resume_work import Work, work_items
from tokenmizer_lsp.recall.scope import Present, Scope, current_scope, session_scope
from tokenmizer_lsp.recall.token_budget import Item, fit
from tokenmizer_lsp.workspace.live import LiveError

LEVEL_TOKENS = {"critical": 100, "standard": 300, "full": 600}
PRECEDENCE = "the newest user message wins"
_TOKENS_PER_ENTRY = 20
_FEWEST_OFFERED = 8
_EXCHANGES_READ = 200


@dataclass(frozen=True, slots=True)
class Situation:
    """Where a block is asked for, and about what."""

    project: str
    branch: str
    present: Present
    session: Session | None = None
    focus: str = ""
    in_focus: Sequence[Node] = ()
    """The current nodes about the focus, best first."""
    live_errors: Sequence[LiveError] = ()


def resume_block(
    graph: Graph, index: Index, situation: Situation, *, budget_tokens: int, count: TokenCounter
) -> str:
    """Empty if nothing is remembered or nothing fits."""
    scope = _scope(graph, situation)
    lead, exchanges = _lead(graph, scope)
    items, work = [], None
    if lead and exchanges:
        work = Work(graph, Replacements(graph, index), scope, lead, exchanges, situation.present)
        items += work_items(work, situation.live_errors, situation.in_focus)
    most = max(budget_tokens // _TOKENS_PER_ENTRY, _FEWEST_OFFERED)
    items += knowledge_items(
        graph, work, situation.branch, situation.present, situation.in_focus, most
    )
    header = _header(situation, lead, graph) if items else []
    return fit(sections.SECTIONS, [*header, *items], budget_tokens, count)


def _scope(graph: Graph, situation: Situation) -> Scope:
    if situation.session:
        return session_scope(situation.session)
    scope = current_scope(graph, situation.branch)
    cited = Counter(
        session for node in situation.in_focus for session in {e.session for e in node.evidence}
    )
    # A session that mentioned the focus in passing is not the work on it.
    most = max(cited.values(), default=0)
    about = [name for name, times in cited.items() if 2 * times > most]
    if recent := [session for session in scope.sessions if session.id in about]:
        return Scope(recent, scope.now)
    older = list(filter(None, map(graph.session, about)))
    last = max(older, key=lambda session: (session.updated_at, session.id), default=None)
    return Scope([last], scope.now) if last else scope


def _lead(graph: Graph, scope: Scope) -> tuple[Session | None, list[Exchange]]:
    """The session to continue. One that only said hello or made a commit is passed over."""
    for session in scope.sessions:
        exchanges = graph.exchanges(session.id, _EXCHANGES_READ)
        if any(exchange.words for exchange in exchanges):
            return session, exchanges
    if not scope.sessions:
        return None, []
    return scope.sessions[0], graph.exchanges(scope.sessions[0].id, _EXCHANGES_READ)


def _later_work(graph: Graph, lead: Session | None) -> str:
    """Says that the session to continue is not the last, which may since have been merged."""
    for newest in graph.sessions(by_people=True, limit=1):
        if lead and newest.updated_at > lead.updated_at and newest.branch not in ("", lead.branch):
            when = day(newest.updated_at, graph.newest_at())
            return f"later work is on {clip(newest.branch, 60)}, {when}"
    return ""


def _header(situation: Situation, lead: Session | None, graph: Graph) -> list[Item]:
    newest_at = graph.newest_at()
    branch = (lead and lead.branch) or situation.branch
    where = f"branch {clip(branch, 80)}" if branch else ""
    moved = situation.branch not in ("", branch)
    if moved:
        where += f" (now on {clip(situation.branch, 80)})"
    parts = (
        (75, clip(situation.project, 60)),
        (97 if moved else 76, where),
        (
            77,
            f"{assistant_name(lead.assistant)}, {day(lead.updated_at, newest_at)}" if lead else "",
        ),
        (85, _later_work(graph, lead)),
        (78, f"focus: {clip(situation.focus, 60)}" if situation.in_focus else ""),
        (98, PRECEDENCE),
    )
    return [Item(sections.HEADER, [part], always=True) for part in parts]
