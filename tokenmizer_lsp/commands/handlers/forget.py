"""The one command that erases for good."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from tokenmizer_lsp.assistants.records import FOLDERS, MAX_RECORD_BYTES, session_of
from tokenmizer_lsp.base import files
from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.display import clip, counted
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.commands.handlers.model import forget_copies
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.store import checkpoints, forgetting
from tokenmizer_lsp.store.correction_file import Forget
from tokenmizer_lsp.store.erasure import Eraser
from tokenmizer_lsp.store.forgetting import ForgetPlan, Target
from tokenmizer_lsp.store.texts import texts_in
from tokenmizer_lsp.workspace import commits

_CACHES = ("documents", "answers")
_WORKSPACE_NOTES = ("renames.jsonl", "git-renames.jsonl", "marks.jsonl", commits.CACHE_FILE)
_LEAST_TEXT_CHARS = 4
_MAX_LISTED = 20


def forget(
    memory: Memory,
    *,
    id: str = "",
    text: str = "",
    session: str = "",
    all: bool = False,
    dry_run: bool = False,
) -> Result:
    id, text, store = id.strip(), text.strip(), memory.store
    if [bool(id), bool(text), bool(session), all].count(True) != 1:
        raise BadArgument("forget: give exactly one of id, text, session and all")
    if text and len(text) < _LEAST_TEXT_CHARS:
        raise BadArgument(f"forget: text must have at least {_LEAST_TEXT_CHARS} characters")
    if all or text:
        memory.ingest([], False)

    def work_out() -> tuple[str, Target]:
        if all:
            return f"everything about {memory.checkout.name}", Target(0)
        if text:
            return "that text", forgetting.of_text(store, text)
        return _named(memory, id) if id else _session(memory, session)

    what, target = work_out()
    outputs = _outputs(memory, target, id, text, whole=all or what.startswith("the session"))
    is_empty = not (all or outputs or target.phrases or target.events or target.emptied)
    if is_empty and not (target.node or checkpoints.load(store, id)):
        if text and not dry_run:
            forget_copies(memory, None)
        left = _still_held(_records(memory, target, text, []), named=dry_run)
        return {"text": "\n".join([f"Nothing remembered is left of {what}.", *left]), "changed": []}
    if not dry_run:
        # This may import the last of a session, which is then forgotten with the rest.
        forget_copies(memory, None if all or text else target.sessions)
        target = work_out()[1] if target.sessions else target
    plan = forgetting.everything(store) if all else forgetting.planned(store, target)
    changed = sorted(node.id for node in plan.gone)
    left = _still_held(_records(memory, target, text, plan.gone), named=dry_run)
    if dry_run:
        preview = _preview(what, target, plan, len(outputs), text)
        return {"text": "\n".join([preview, *left]), "changed": changed}
    memory.corrections.add(plan.corrections)
    for name in (*_CACHES, *(_WORKSPACE_NOTES if all else ())):
        files.remove(memory.folder / name)
    for path in outputs:
        files.remove(path)
    # This is shown, and may be saved, so it repeats none of the words.
    done = f"Forgot {what} ({counted(len(changed), 'node')})."
    return {"text": "\n".join([done, *left]), "changed": changed}


def _named(memory: Memory, id: str) -> tuple[str, Target]:
    store = memory.store
    if node := store.node(id):
        return f"the {node.type} {node.id}", forgetting.of_node(store, node)
    if event := store.event(id):
        return f"the event {id}", forgetting.of_event(event)
    for change in store.changes(id=id):
        return f"the change {id}", forgetting.of_change(store, change)
    if passage := forgetting.of_passage(store, id):
        return f"the passage {id}", passage
    if checkpoints.load(store, id):
        return f"the checkpoint {id}", Target(memory.now(), names={id})
    if id.isalnum() and (memory.folder / "originals" / id).is_file():
        return f"the saved output {id}", Target(memory.now())
    if Eraser(store).is_forgotten(id):
        return id, Target(0)
    if len(id) >= 8 and store.session(id):
        return _session(memory, id)
    raise BadArgument(f"id: there is no node {id!r}, nor anything else with it; `search` shows ids")


def _session(memory: Memory, id_or_prefix: str) -> tuple[str, Target]:
    found = memory.session(id_or_prefix)
    return f"the session {found.id}", forgetting.of_session(memory.store, found)


def _outputs(memory: Memory, target: Target, id: str, text: str, *, whole: bool) -> list[Path]:
    """The saved outputs that go. They name no session, so with one they all do."""
    phrases = {one.casefold() for one in (text, *(phrase for _, phrase in target.phrases)) if one}

    def goes(path: Path) -> bool:
        if whole or target.events or path.name == id:
            return True
        content = path.read_text("utf-8", "replace").casefold() if phrases else ""
        return any(phrase in content for phrase in phrases)

    return list(filter(goes, (memory.folder / "originals").glob("*")))


def _records(memory: Memory, target: Target, text: str, gone: list[Node]) -> list[Path]:
    """The repository's decision records that hold what goes. They are the user's to change."""

    def plain(words: str) -> str:
        return " ".join(words.replace("\\", "").casefold().split())

    events = {event.id for event in (*target.events, *target.emptied)}
    going = {node.id for node in gone}
    cited = [
        node
        for node in memory.store.nodes(["decision"])
        if node.id in going or any(evidence.event in events for evidence in node.evidence)
    ]
    phrases = {text} if text else {node.label for node in cited} | {p for _, p in target.phrases}
    wanted = [one for one in map(plain, phrases) if len(one) >= _LEAST_TEXT_CHARS]
    own = {evidence.session for node in cited for evidence in node.evidence}
    found = []
    for path in sorted(path for folder in FOLDERS for path in memory.root.glob(f"{folder}/*.md")):
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_RECORD_BYTES:
                content = plain(decode(path.read_bytes()))
                if (not text and session_of(path) in own) or any(one in content for one in wanted):
                    found.append(path.relative_to(memory.root))
    return found


def _still_held(records: list[Path], *, named: bool) -> list[str]:
    """A record's name is made of its words, so once they are forgotten only its folder is given."""
    places = [(path if named else path.parent).as_posix() for path in records]
    heading = (
        f"The words stay in {counted(len(records), 'decision record')}, and in git's history if "
        "committed. Edit or delete them yourself:"
    )
    return _listed(heading, list(dict.fromkeys(places)))


def _listed(heading: str, entries: list[str]) -> list[str]:
    rest = [f"and {len(entries) - _MAX_LISTED:,} more"] * (len(entries) > _MAX_LISTED)
    return [heading, *(f"  {one}" for one in (*entries[:_MAX_LISTED], *rest))] * bool(entries)


def _preview(what: str, target: Target, plan: ForgetPlan, outputs: int, text: str) -> str:
    phrases = set() if text else {phrase for _, phrase in target.phrases}
    words = [one for one in phrases if not any(one in other for other in phrases - {one})]
    words += [one for event in target.emptied for one in texts_in(event.body)]
    events = sum(len(one.events) for one in plan.corrections if isinstance(one, Forget))
    amounts = [
        (events, "event", "be deleted from the journal"),
        (plan.checkpoints, "checkpoint", "lose those words and keep the rest"),
        (plan.checkpoints_deleted, "checkpoint", "be deleted"),
        (outputs, "saved output", "be deleted"),
    ]
    gone = sorted(plan.gone, key=lambda node: (node.type != "decision", node.type))
    return "\n".join(
        [
            f"This will erase {what}, for good.",
            *_listed("These words will go:", [f'"{clip(one, 200)}"' for one in sorted(words)]),
            *_listed("These nodes will go:", [f"{n.id}  {n.type}: {n.label}" for n in gone]),
            *_listed("These will be current again:", [f"{n.id}  {n.label}" for n in plan.revived]),
            *(f"{counted(count, noun)} will {fate}." for count, noun, fate in amounts if count),
        ]
    )
