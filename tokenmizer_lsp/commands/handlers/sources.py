"""The commands that bring history in, and save it."""

from __future__ import annotations

from dataclasses import asdict

from tokenmizer_lsp.base.display import counted
from tokenmizer_lsp.commands.handlers.status import has_forgotten
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.store import recovery
from tokenmizer_lsp.workspace.paths import from_uri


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


def backup(memory: Memory, *, path: str) -> Result:
    target = memory.root / from_uri(path)
    events = recovery.back_up(memory.store, target)
    return {"text": f"Saved {counted(events, 'event')} to {target}.", "events": events}


def restore(memory: Memory, *, path: str) -> Result:
    events = recovery.restore(memory.store, memory.root / from_uri(path))
    return {"text": f"Restored {counted(events, 'event')}.", "events": events}
