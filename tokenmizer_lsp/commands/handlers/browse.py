"""What an editor's views list: every decision, the open tasks, and a file's earlier text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from tokenmizer_lsp.base.display import clip, counted, day, one_line
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall import scope, wording
from tokenmizer_lsp.recall.areas import areas_of
from tokenmizer_lsp.recall.story import name_of
from tokenmizer_lsp.workspace.git import run_git

_MAX_REVISION_BYTES = 5_000_000


class _Group(NamedTuple):
    rank: float
    """Changes come newest first and folders by name. The decisions that have neither come last."""
    key: str
    label: str


def decisions(
    memory: Memory,
    *,
    query: str = "",
    only: str = "",
    group: str = "",
    within: str = "",
    offset: int = 0,
    limit: int = 100,
) -> Result:
    if within and not group:
        raise BadArgument("decisions: within needs a group")
    past = only == "past"
    nodes = [node for node in memory.store.nodes(["decision"]) if node.current != past]
    # Grouping comes first, so that a filter does not change what the areas are.
    groups = _groups(memory, nodes, group) if group else {}
    words = query.casefold().split()
    nodes = [
        node
        for node in nodes
        if (not within or groups[node.id].key == within)
        and _holds(node, words)
        and (only not in ("confirmed", "inferred") or node.grade == only)
        and (only != "gone" or memory.present(node).code == "gone")
    ]
    nodes.sort(key=lambda node: (groups.get(node.id, ()), not node.pinned))
    counts = Counter(groups[node.id] for node in nodes if group)
    page = nodes[offset : offset + limit]
    listed = [memory.as_json(node) | {"group": group and groups[node.id].key} for node in page]

    newest_at, rows = memory.store.newest_at(), []
    for node, shown in zip(page, listed, strict=True):
        state = "gone" if shown["code"] == "gone" else node.status if past else node.grade
        place = [clip(groups[node.id].label, 40)] if group else []
        rows.append((node.id, state, day(node.at, newest_at), *place, one_line(node.label)))
    total = counted(len(nodes), "decision")
    ending = total if len(page) == len(nodes) else f"{len(page):,} of {total}"
    return {
        "text": f"{wording.table(rows)}\n{ending}".lstrip(),
        "total": len(nodes),
        "groups": [{"key": g.key, "label": g.label, "count": count} for g, count in counts.items()],
        "nodes": listed,
    }


def _holds(node: Node, words: Sequence[str]) -> bool:
    text = " ".join((node.label, node.rationale, *node.files)).casefold()
    return all(word in text for word in words)


def _groups(memory: Memory, nodes: Sequence[Node], by: str) -> dict[str, _Group]:
    """Each node's group, by its id."""
    if by == "change":
        newest_at = memory.store.newest_at()
        changes = memory.store.changes()
        of_edit = {edit.event: change for change in changes for edit in change.edits}
        name = partial(name_of, memory.lookup())
        found = {
            node.id: _Group(-one.until, one.id, f"{day(one.at, newest_at)}: {name(one)}")
            for node in nodes
            if (one := next(filter(None, map(of_edit.get, node.edits)), None))
        }
    else:
        hides = memory.store.hides_path
        paths = {
            node.id: memory.tree.locate(path) or path
            for node in nodes
            if (path := next((each for each in node.files if not hides(each)), ""))
        }
        areas = areas_of(list(paths.values())) if by == "area" else {}
        names = {node_id: areas.get(path, path) for node_id, path in paths.items()}
        found = {node_id: _Group(0, name, name) for node_id, name in names.items()}
    rest = _Group(1, "/", "No change" if by == "change" else "No file")
    return {node.id: found.get(node.id, rest) for node in nodes}


def tasks(memory: Memory) -> Result:
    store = memory.store
    found = scope.open_tasks(store, scope.current_scope(store, memory.checkout.branch()))
    return {
        "text": wording.node_list(found, store.newest_at()) or "No open tasks.",
        "tasks": [memory.as_json(node) for node in found],
    }


def revision(memory: Memory, *, uri: str, commit: str) -> Result:
    """A file that the commit lacks is empty, as the old side of a diff should be."""
    path = memory.tree.relative(uri)
    if not path:
        raise BadArgument(f"{clip(uri, 200)} is not a file of the workspace {memory.root}")
    blob = [f"{commit}:./{path}"]
    size = run_git(memory.root, "cat-file", "-s", revisions=blob)
    if size and int(size) > _MAX_REVISION_BYTES:
        raise BadArgument(f"{one_line(path)} is larger than 5 MB at {clip(commit, 40)}")
    text = run_git(memory.root, "cat-file", "blob", revisions=blob) if size else None
    shown = (text or "").encode("utf-8", "replace").decode("utf-8-sig")
    return {"text": shown, "found": text is not None}
