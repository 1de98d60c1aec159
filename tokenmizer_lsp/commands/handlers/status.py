"""What was found, what was skipped and why."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from tokenmizer_lsp import __version__
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import assistant_name, counted
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.ingest.freshness import nothing_unread
from tokenmizer_lsp.store.correction_file import Forget
from tokenmizer_lsp.store.sources import Source, event_count, offers, stored_sources
from tokenmizer_lsp.workspace.identity import socket_path

_BIG_BYTES = 200_000


def turned_off(memory: Memory) -> str:
    if fault := memory.settings.unreadable:
        return f"The memory is off until this is mended, since it may be a privacy setting: {fault}"
    return (
        f"The memory is off in {memory.root}: see the settings `enabled` and "
        f"`disabledRepositories` in {locations.settings_file()}, .tokenmizer.toml or your editor."
    )


def has_forgotten(memory: Memory) -> bool:
    return any(isinstance(each, Forget) for each in memory.corrections.read()[0])


def adoptable(memory: Memory) -> list[dict[str, Any]]:
    return [msgspec.structs.asdict(offer) for offer in offers(memory.store)]


def adoption_lines(offered: list[dict[str, Any]]) -> list[str]:
    lines = []
    for one in offered:
        folder = f'"{one["folder"]}"' if os.name == "nt" else shlex.quote(one["folder"])
        holds = [counted(one["sessions"], "transcript")] * (one["sessions"] > 0)
        holds += ["a memory"] * one["memory"]
        lines.append(
            f"{one['folder']} has {' and '.join(holds)}, and {one['why']}. "
            f"If it was this repository, run: tokenmizer-lsp adopt {folder}"
        )
    return lines


def why_empty(memory: Memory) -> str:
    if offered := adoption_lines(adoptable(memory)):
        return "\n".join([f"Nothing is remembered about {memory.root} yet.", *offered])
    if has_forgotten(memory):
        return (
            f"Nothing is remembered about {memory.root}. What `forget` erased is not read again; "
            "the memory fills as you work here with an assistant."
        )
    others = sum(not source.ours for source in stored_sources(memory.store).values())
    found = f"None of the {counted(others, 'transcript')}" if others else "No transcript"
    return (
        f"Nothing is remembered about {memory.root} yet. {found} on this machine "
        "adds anything for it. Use a coding assistant here, or import a transcript with "
        "`tokenmizer-lsp ingest PATH`; `tokenmizer-lsp doctor` shows where transcripts are sought."
    )


def status(memory: Memory) -> Result:
    # Every command imports this module, and only this one needs these.
    from tokenmizer_lsp.commands.handlers import model
    from tokenmizer_lsp.commands.handlers.compaction import savings
    from tokenmizer_lsp.commands.handlers.reading import backlog

    result: Result = {
        "version": __version__,
        "root": str(memory.root),
        "branch": memory.checkout.branch() or None,
        "data": str(memory.folder),
        "socket": socket_path(memory.checkout.root),
        "enabled": memory.enabled,
        "watching": memory.watching or None,
    }
    if not memory.enabled:
        return {**result, "text": turned_off(memory), "problems": memory.setting_problems}
    store = memory.store
    known = stored_sources(store)
    ours = {path: source for path, source in known.items() if source.ours}
    result |= {
        "sources": [_source_json(path, source) for path, source in sorted(ours.items())],
        "otherTranscripts": len(known) - len(ours),
        "adoptable": adoptable(memory),
        "unread": _unread(memory, known),
        "skipped": dict(sum((Counter(source.skipped) for source in ours.values()), Counter())),
        "sessions": len(store.sessions()),
        "events": event_count(store),
        "nodes": store.counts(),
        "bytes": sum(path.stat().st_size for path in memory.folder.glob("memory.db*")),
        "savings": savings(memory),
        "reading": backlog(memory),
        "model": (model_use := model.usage(memory)),
        "problems": [*_problems(memory, known), *model_use["problems"]],
    }
    return {**result, "text": _text(memory, result)}


def _unread(memory: Memory, known: dict[str, Source]) -> int:
    return 0 if nothing_unread(memory.checkout) else len(memory.importer().discovery.unread(known))


def _source_json(path: str, source: Source) -> dict[str, Any]:
    return {
        "path": path,
        "assistant": source.assistant,
        "exists": os.path.exists(path),
        "events": source.events,
        "skipped": source.skipped,
        "examples": source.examples,
    }


def _problems(memory: Memory, known: dict[str, Source]) -> list[str]:
    from tokenmizer_lsp.compact.rules import load_rules

    problems = [
        *memory.setting_problems,
        *memory.corrections.read()[1],
        *load_rules(memory.root).problems,
    ]
    problems += filter(None, (memory.worker_problem, memory.store.meta("recovered")))
    for path, source in sorted(known.items()):
        faults = {kind: count for kind, count in source.skipped.items() if kind != "unknown"}
        if faults and (source.ours or "unreadable" in faults) and Path(path).exists():
            problems.append(f"{path}: {_skipped(faults)} ({'; '.join(source.examples)})")
        if source.ours and not source.events and source.bytes_read > _BIG_BYTES:
            problems.append(f"{path}: this large transcript yielded nothing; is its format new?")
    return problems


def _skipped(kinds: dict[str, int]) -> str:
    return ", ".join(counted(count, f"{kind} record") for kind, count in sorted(kinds.items()))


def _text(memory: Memory, result: Result) -> str:
    by_assistant = Counter(assistant_name(source["assistant"]) for source in result["sources"])
    deleted = sum(not source["exists"] for source in result["sources"])
    transcripts = [f"{name} {count:,}" for name, count in by_assistant.most_common()] or ["none"]
    transcripts += [f"{deleted:,} no longer on disk"] if deleted else []
    transcripts += [f"{result['unread']:,} not read yet"] if result["unread"] else []
    rows = {
        "Repository": result["root"] + (f" ({result['branch']})" if result["branch"] else ""),
        "Transcripts": ", ".join(transcripts),
        "Skipped": _skipped(result["skipped"]),
        "Journal": ", ".join(counted(result[f"{noun}s"], noun) for noun in ("session", "event")),
        "Graph": ", ".join(f"{kind} {count:,}" for kind, count in result["nodes"].items()),
        "Compaction": result["savings"]["text"],
        "Model": result["model"]["text"],
        "To read": result["reading"]["text"],
        "Watching": result["watching"],
        "Data": f"{result['data']} ({result['bytes'] / 1e6:.1f} MB)",
    }
    lines = [f"{name + ':':13}{value}" for name, value in rows.items() if value]
    lines += [f"{'Problem:':13}{problem}" for problem in result["problems"]]
    if result["nodes"]:
        lines += [f"{'Not taken:':13}{line}" for line in adoption_lines(result["adoptable"])]
    return "\n".join([*lines, *([] if result["nodes"] else ["", why_empty(memory)])])
