"""The commands by which the user corrects the memory."""

from __future__ import annotations

from tokenmizer_lsp.base.display import one_line
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.events import Event, Speaker, Statement, stable_id
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.graph.citations import HELD_PREFIX, NAMED_TYPES
from tokenmizer_lsp.graph.matching import REPLACEABLE
from tokenmizer_lsp.recall.error_places import place_of
from tokenmizer_lsp.store.correction_file import MarkKind, Note, new_id
from tokenmizer_lsp.store.corrections import holding


def remember(
    memory: Memory,
    *,
    text: str,
    because: str = "",
    uri: str = "",
    line: int | None = None,
    replaces: str = "",
    by: Speaker = "user",
) -> Result:
    path = memory.tree.relative(uri) if uri else None
    if uri and not path:
        raise BadArgument(f"remember: uri {uri!r} is not a file in {memory.root}")
    if line is not None and not path:
        raise BadArgument("remember: line needs a uri")
    held = [holding(memory.node(replaces))] if replaces else []
    replaced = memory.present(memory.node(replaces)) if replaces else None
    if replaced and replaced.type not in REPLACEABLE:
        raise BadArgument(f"remember: replaces must name a decision, and {replaces} is not one")
    label = one_line(mask(text))
    statement = Statement(
        replaced.type if replaced else "decision",
        label,
        quote=label,
        speaker=by,
        rationale=one_line(mask(because)),
        files=(path,) if path else replaced.files if replaced else (),
        line=line + 1 if line is not None else _line_of(memory, replaced, path),
        replaces=tuple(HELD_PREFIX + hold.seen.id for hold in held),
    )
    event_id, source = new_id(), "note" if by == "user" else "assistant-note"
    event = Event(
        event_id, source, f"note-{event_id}", memory.now(), 0, statement,
        branch=memory.checkout.branch(),
    )  # fmt: skip
    memory.corrections.add([*held, Note(stable_id("note", event_id), event)])
    for node in memory.store.nodes_citing([event_id]):
        # Finding the line once ties the note to its present text, which it then follows.
        memory.present(node)
        lines = [f"Remembered {node.id}: {node.label}"]
        for verb, ids in (("replaces", node.replaces), ("conflicts with", node.conflicts_with)):
            others = filter(None, map(memory.store.node, ids))
            lines += [f"It {verb} {other.id}: {other.label}" for other in others]
        if set(node.replaces) - {hold.seen.id for hold in held}:
            lines.append("If that still holds, `confirm` its id.")
        return {**memory.as_json(node), "text": "\n".join(lines)}
    raise BadArgument("remember: text has no words to remember")


def _line_of(memory: Memory, replaced: Node | None, path: str | None) -> int:
    """Where a replaced note is today, from 1, unless its replacement names another file."""
    place = place_of(memory.lookup(), replaced) if replaced and replaced.line else None
    return place.line + 1 if place and path in (None, place.path) else 0


def pin(memory: Memory, *, id: str, off: bool = False) -> Result:
    node = memory.node(id)
    kinds: list[MarkKind] = ["unpin" if off else "pin"]
    kinds += ["uphold"] if node.current and node.type == "decision" and not off else []
    memory.corrections.add(memory.corrections.marking(kinds, node, memory.now()))
    result = _changed(memory, "Unpinned" if off else "Pinned", node)
    if node.replaced_by and not off:
        newer = ", ".join(node.replaced_by)
        result["text"] += f"\nIt was replaced by {newer}, so it is not served as current."
    return result


def resolve(memory: Memory, *, id: str) -> Result:
    node = memory.node(id)
    memory.resolve(node.id)
    return _changed(memory, "Already resolved" if node.status == "resolved" else "Resolved", node)


def confirm(memory: Memory, *, ids: list[str], undo: bool = False) -> Result:
    nodes = _named(memory, "confirm", ids)
    for node in nodes:
        if node.type != "decision":
            raise BadArgument(f"confirm: {node.id} is a {node.type}, not a decision")
    verb = "No longer confirmed by you" if undo else "Confirmed"
    return _marked(memory, "unconfirm" if undo else "confirm", verb, nodes)


def retire(memory: Memory, *, ids: list[str], undo: bool = False) -> Result:
    nodes = _named(memory, "retire", ids)
    for node in nodes:
        if node.type in NAMED_TYPES:
            raise BadArgument(f"retire: {node.id} is a {node.type}, which only `forget` removes")
    verb = "No longer retired by you" if undo else "Retired"
    return _marked(memory, "unretire" if undo else "retire", verb, nodes)


def _named(memory: Memory, command: str, ids: list[str]) -> list[Node]:
    if not ids:
        raise BadArgument(f"{command}: ids is required")
    return list({node.id: node for node in map(memory.node, ids)}.values())


def _marked(memory: Memory, kind: MarkKind, verb: str, nodes: list[Node]) -> Result:
    corrections, at = memory.corrections, memory.now()
    corrections.add([one for node in nodes for one in corrections.marking([kind], node, at)])
    pairs = [(before, memory.node(before.id)) for before in nodes]
    lines = [f"{verb}: {node.id} {node.label} ({node.status})" for _, node in pairs]
    return {"text": "\n".join(lines), "changed": [n.id for old, n in pairs if _differs(old, n)]}


def _differs(one: Node, other: Node) -> bool:
    return (one.status, one.grade, one.pinned) != (other.status, other.grade, other.pinned)


def _changed(memory: Memory, verb: str, before: Node) -> Result:
    node = memory.node(before.id)
    return {
        "text": f"{verb} {node.id}: {node.label}",
        "changed": [node.id] if _differs(node, before) else [],
        "node": memory.as_json(node),
    }
