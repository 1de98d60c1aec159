"""The commands that read the memory back: resume, search, sessions and summary."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.base.dates import period
from tokenmizer_lsp.base.display import assistant_name, clip, counted, day, iso
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.facts import NODE_TYPES, RETIRED, Node, Session
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.commands.handlers.reading import backlog
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall import scope, wording
from tokenmizer_lsp.recall.error_places import listed_errors
from tokenmizer_lsp.recall.resume import LEVEL_TOKENS, Situation, resume_block
from tokenmizer_lsp.recall.search import find_nodes
from tokenmizer_lsp.recall.wording import NOTHING_YET

_STATUSES = RETIRED | {
    "active", "contested", "pending", "in_progress", "completed", "failed",
    "open", "unverified", "edited", "read", "mentioned",
}  # fmt: skip
_DEFAULT_LIMIT = 20
_FILTERED_CANDIDATES = 500
_MAX_IN_FOCUS = 12
_TITLE_TURNS = 5


def resume(
    memory: Memory,
    *,
    level: str = "standard",
    budget: int | None = None,
    session: str = "",
    focus: str = "",
) -> Result:
    with memory.store.snapshot():
        situation = Situation(
            project=memory.checkout.name,
            branch=memory.checkout.branch(),
            present=memory.present,
            session=_session(memory, session),
            focus=memory.tree.relative(focus) or focus if "/" in focus else focus,
            in_focus=_in_focus(memory, focus),
            live_errors=memory.live.errors(),
        )
        budget_tokens = budget or LEVEL_TOKENS[level]
        text = resume_block(
            memory.store,
            memory.store.index(),
            situation,
            budget_tokens=budget_tokens,
            count=count_tokens,
        )
    result: Result = {"text": text, "tokens": count_tokens(text)}
    if not text and budget_tokens < LEVEL_TOKENS["critical"] and memory.store.newest_at():
        result["explanation"] = f"Nothing fits in {counted(budget_tokens, 'token')}."
    elif not text:
        result["explanation"] = NOTHING_YET
    elif focus.strip() and not situation.in_focus:
        result["explanation"] = f'No record of "{clip(focus, 80)}", so this is the usual block.'
    return result


def search(
    memory: Memory,
    *,
    query: str = "",
    types: Sequence[str] = (),
    statuses: Sequence[str] = (),
    since: str = "",
    until: str = "",
    limit: int = _DEFAULT_LIMIT,
) -> Result:
    _check_among("types", types, NODE_TYPES)
    _check_among("statuses", statuses, sorted(_STATUSES))
    earliest, latest = period("search", since, until)
    if query.strip():
        filtered = bool(statuses or since or until)
        most = max(2 * limit, _FILTERED_CANDIDATES if filtered else 50)
        candidates = find_nodes(query, memory.store.index(), types, most)
    else:
        # An old error is stored as open and presented as unverified.
        stored = [*statuses, "open"] if "unverified" in statuses else statuses
        exact = not (since or until or "open" in stored)
        candidates = memory.store.nodes(types, statuses=stored, limit=limit if exact else None)
    found: list[Node] = []
    for node in candidates:
        dated = any(earliest <= evidence.at <= latest for evidence in node.evidence)
        if dated and (not statuses or memory.present(node).status in statuses):
            found.append(node)
            if len(found) == limit:
                break
    listing = wording.node_list([memory.present(node) for node in found], memory.store.newest_at())
    nothing = "No node matches." if memory.store.nodes(limit=1) else NOTHING_YET
    return {"text": listing or nothing, "nodes": [memory.as_json(node) for node in found]}


def sessions(memory: Memory, *, limit: int = 50) -> Result:
    store, newest_at = memory.store, memory.store.newest_at()
    listed, rows = [], []
    for each in store.sessions(limit=limit):
        goals = store.nodes(["goal"], session=each.id, limit=1)
        asked = (
            [] if goals else [e.words for e in store.exchanges(each.id, _TITLE_TURNS) if e.words]
        )
        title = goals[0].label if goals else clip(asked[0], 160) if asked else ""
        listed.append(
            {
                "id": each.id,
                "assistant": each.assistant,
                "branch": each.branch,
                "startedAt": iso(each.started_at),
                "updatedAt": iso(each.updated_at),
                "turns": each.turns,
                "title": title,
            }
        )
        when, who = day(each.updated_at, newest_at), assistant_name(each.assistant)
        turns = counted(each.turns, "turn")
        rows.append((clip(each.id, 80), when, who, clip(each.branch, 40), turns, clip(title, 70)))
    return {"text": wording.table(rows) or NOTHING_YET, "sessions": listed}


def summary(memory: Memory) -> Result:
    store = memory.store
    current = scope.current_scope(store, memory.checkout.branch())
    tasks = len(scope.open_tasks(store, current))
    errors = len(listed_errors(memory.lookup()))
    decisions = store.current_decision_count()
    parts = (
        counted(decisions, "decision"),
        counted(tasks, "open task"),
        counted(errors, "open error"),
    )
    return {
        "text": ", ".join(parts),
        "decisions": decisions,
        "tasks": tasks,
        "errors": errors,
        "unread": backlog(memory),
    }


def _session(memory: Memory, id_or_prefix: str) -> Session | None:
    if not id_or_prefix:
        return None
    if found := memory.store.session(id_or_prefix):
        return found
    raise BadArgument(
        f"resume: session {clip(id_or_prefix, 80)!r} is not one remembered session; "
        "`tokenmizer-lsp sessions` lists them"
    )


def _in_focus(memory: Memory, focus: str) -> list[Node]:
    """The current nodes about a file, or else about a topic."""
    if not focus.strip():
        return []
    found: list[Node] = []
    if path := memory.tree.relative(focus):
        names = memory.tree.names(path)
        for types in (["file"], ["decision"], ["error", "task"]):
            about = memory.store.nodes(types, files=names, limit=4 * _MAX_IN_FOCUS)
            about.sort(key=lambda node: (not set(node.files[:1]) & set(names), -node.importance))
            found += about[:_MAX_IN_FOCUS]
    found = found or find_nodes(focus, memory.store.index(), (), 50)[:_MAX_IN_FOCUS]
    return [node for node in found if node.current]


def _check_among(name: str, given: Sequence[str], known: Sequence[str]) -> None:
    for value in given:
        if value not in known:
            raise BadArgument(f"search: {name} has {value!r}, which is none of {', '.join(known)}")
