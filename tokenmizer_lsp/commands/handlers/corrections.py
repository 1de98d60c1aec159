"""The commands by which the user corrects the memory."""

from __future__ import annotations

import shutil
import time

from tokenmizer_lsp.base.display import counted, one_line
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.events import Event, Speaker, Statement, stable_id
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.commands.handlers.code_lookup import Lookup
from tokenmizer_lsp.commands.handlers.model import forget_copies
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.graph.matching import REPLACEABLE
from tokenmizer_lsp.store.corrections import Forget, Note, forgetting, marking, new_id

# Folders and files beside the store that may hold copies of remembered text, or of paths.
_COPIES = ("documents", "originals", "answers")
_WORKSPACE_NOTES = ("renames.jsonl", "git-renames.jsonl", "marks.jsonl")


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
        line=0 if line is None else line + 1,
        replaces=tuple(sorted({fact.key for fact in memory.store.facts_of(replaces.strip())})),
    )
    event_id, source = new_id(), "note" if by == "user" else "assistant-note"
    event = Event(
        event_id, source, f"note-{event_id}", memory.now(), 0, statement,
        branch=memory.checkout.branch(),
    )  # fmt: skip
    memory.corrections.add([Note(stable_id("note", event_id), event)])
    for node in memory.store.nodes_citing([event_id]):
        # Finding the line once ties the note to its present text, which it then follows.
        Lookup(memory).place_of(node)
        return {**memory.as_json(node), "text": f"Remembered {node.id}: {node.label}"}
    raise BadArgument("remember: text has no words to remember")


def pin(memory: Memory, *, id: str, off: bool = False) -> Result:
    node = memory.node(id)
    facts = memory.store.facts_of(node.id)
    memory.corrections.add([marking("unpin" if off else "pin", facts, time.time())])
    result = _changed(memory, "Unpinned" if off else "Pinned", node)
    if node.replaced_by and not off:
        newer = ", ".join(node.replaced_by)
        result["text"] += f"\nIt was replaced by {newer}, so it is not served as current."
    return result


def resolve(memory: Memory, *, id: str) -> Result:
    node = memory.node(id)
    memory.resolve(node.id)
    return _changed(memory, "Already resolved" if node.status == "resolved" else "Resolved", node)


def _changed(memory: Memory, verb: str, before: Node) -> Result:
    node = memory.node(before.id)
    return {
        "text": f"{verb} {node.id}: {node.label}",
        "changed": [node.id] if node != before else [],
        "node": memory.as_json(node),
    }


def forget(memory: Memory, *, id: str = "", session: str = "", all: bool = False) -> Result:
    if [bool(id), bool(session), all].count(True) != 1:
        raise BadArgument("forget: give exactly one of id, session and all")
    store = memory.store
    before = set(store.column("SELECT id FROM nodes"))
    if id:
        node = memory.node(id)
        facts = store.facts_of(node.id)
        forget_copies(memory, {fact.evidence.session for fact in facts})
        correction, what = forgetting(facts), f"the {node.type} {node.id}"
    elif session:
        found = memory.session(session)
        forget_copies(memory, {found.id})
        events = tuple(event.id for event in store.session_events(found.id))
        correction = Forget(new_id(), events, since=found.started_at)
        what = f"the session {found.id}"
    else:
        memory.ingest([], False)
        forget_copies(memory, None)
        events = tuple(store.column("SELECT id FROM events"))
        correction = Forget(new_id(), events, until=store.newest_at())
        what = f"everything about {memory.checkout.name}"
    memory.corrections.add([correction])
    for name in _COPIES:
        shutil.rmtree(memory.folder / name, ignore_errors=True)
    for name in _WORKSPACE_NOTES if all else ():
        (memory.folder / name).unlink(missing_ok=True)
    gone = sorted(before - set(store.column("SELECT id FROM nodes")))
    return {"text": f"Forgot {what} ({counted(len(gone), 'node')}).", "changed": gone}
