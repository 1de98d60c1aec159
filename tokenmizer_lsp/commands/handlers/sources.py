"""The commands that bring history in, and save it."""

from __future__ import annotations

import os
from dataclasses import asdict

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import counted
from tokenmizer_lsp.commands.handlers.status import adoptable, adoption_lines, has_forgotten
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.store import recovery
from tokenmizer_lsp.store.sources import event_count
from tokenmizer_lsp.workspace.paths import from_uri, is_absolute


def ingest(memory: Memory, *, paths: list[str] | None = None, rebuild: bool = False) -> Result:
    report = memory.ingest([str(memory.root / from_uri(path)) for path in paths or ()], rebuild)
    nodes = sum(memory.store.counts().values())
    text = (
        f"Read {counted(report.events, 'new event')} from "
        f"{counted(report.transcripts, 'transcript')}. The graph has {counted(nodes, 'node')}."
    )
    if report.skipped:
        text += f" Skipped {counted(report.skipped, 'record')}."
    if paths and not report.events and has_forgotten(memory):
        text += " What `forget` erased is not read again."
    return {"text": "\n".join([text, *report.problems]), **asdict(report), "nodes": nodes}


def adopt(memory: Memory, *, folder: str = "", dry_run: bool = False) -> Result:
    if not folder.strip():
        offers = adoptable(memory)
        text = "\n".join(adoption_lines(offers)) or "No other folder seems to be this repository's."
        return {"text": text, "adoptable": offers}
    folder = os.path.expanduser(from_uri(folder))
    if os.path.isabs(folder) or not is_absolute(folder):
        folder = os.path.realpath(memory.root / folder)
    if dry_run:
        return {"text": _adoption_preview(memory, folder), "sessions": 0, "events": 0}
    before = len(memory.store.sessions()), event_count(memory.store)
    memory.importer().adoption.adopt(folder)
    memory.ingest([], False)
    sessions = len(memory.store.sessions()) - before[0]
    events = event_count(memory.store) - before[1]
    text = f"Adopted {folder}: {counted(sessions, 'new session')}, {counted(events, 'event')}."
    return {"text": text, "sessions": sessions, "events": events}


def _adoption_preview(memory: Memory, folder: str) -> str:
    if not (roots := memory.importer().adoption.roots_in(folder)):
        return f"{folder} already belongs to this repository."
    lines = []
    for root, apart in roots.items():
        lines.append(f"The sessions of {root}, past and future, will belong to {memory.root}.")
        if apart:
            lines.append(
                f"Its memory will be merged into this one, and {locations.repository_folder(apart)}"
                " deleted, so that `forget` leaves no copy."
            )
    way_back = f"There is no undo. To keep a way back, first copy {locations.data_folder()}."
    return "\n".join([*lines, way_back])


def backup(memory: Memory, *, path: str) -> Result:
    target = memory.root / from_uri(path)
    events = recovery.back_up(memory.store, target)
    return {"text": f"Saved {counted(events, 'event')} to {target}.", "events": events}


def restore(memory: Memory, *, path: str) -> Result:
    events = recovery.restore(memory.store, memory.root / from_uri(path))
    return {"text": f"Restored {counted(events, 'event')}.", "events": events}
