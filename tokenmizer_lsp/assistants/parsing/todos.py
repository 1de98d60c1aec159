"""Following an assistant's to-do items, so that each keeps one key for its whole life."""

from __future__ import annotations

from collections.abc import Iterable

from tokenmizer_lsp.assistants.parsing.fields import Json, text
from tokenmizer_lsp.assistants.parsing.recorder import Recorder, keep
from tokenmizer_lsp.base.events import TaskStatus, Todo, stable_id

_MAX_ITEMS = 100
_MAX_THREADS = 8
_STATUSES: dict[str, TaskStatus] = {
    "in_progress": "in_progress",
    "completed": "completed",
    "complete": "completed",
    "done": "completed",
    "closed": "completed",
    "failed": "failed",
    "cancelled": "cancelled",
    "canceled": "cancelled",
    "deleted": "cancelled",
}
_OPEN = ("pending", "in_progress")


def status_of(word: str) -> TaskStatus:
    return _STATUSES.get(word.lower().replace("-", "_").removeprefix("todo_status_"), "pending")


def listed(entries: Iterable[Json]) -> list[tuple[str, TaskStatus]]:
    return [
        (text(entry, "content", "step", "title", "description"), status_of(text(entry, "status")))
        for entry in entries
    ]


def checklist(markdown: str) -> list[tuple[str, TaskStatus]]:
    marks: dict[str, TaskStatus] = {"[ ]": "pending", "[x]": "completed", "[-]": "in_progress"}
    lines = (line.lstrip(" \t-*") for line in markdown.splitlines())
    return [(line[3:], marks[line[:3].lower()]) for line in lines if line[:3].lower() in marks]


def replace_list(out: Recorder, origin: str, entries: list[tuple[str, TaskStatus]]) -> None:
    """The whole list was written again. An open item that it leaves out was given up."""
    thread = f"list:{out.state.agent}"
    before = out.state.todos.get(thread, {})
    now: dict[str, tuple[str, str]] = {}
    for wording, status in entries[:_MAX_ITEMS]:
        name = stable_id(*wording.lower().split())[:10]
        if not wording.strip() or name in now:
            continue
        key, previous = before.get(name) or (stable_id(out.assistant, origin, name), "")
        now[name] = key, status
        if status != previous:
            out.emit(origin, Todo(key, status, wording.strip()))
    for name, (key, previous) in before.items():
        if name not in now and previous in _OPEN:
            out.emit(origin, Todo(key, "cancelled"))
    keep(out.state.todos, thread, now, _MAX_THREADS)


def change_item(
    out: Recorder, origin: str, item_id: str, wording: str, status: str, *, new: bool = False
) -> None:
    """One item, which the host numbers, was added or changed."""
    known = out.state.todos.get("numbered", {})
    keep(out.state.todos, "numbered", known, _MAX_THREADS)
    name = stable_id(item_id)[:10]
    if new or name not in known:
        if not wording.strip():
            return
        key, previous = stable_id(out.assistant, origin, name, wording), ""
    else:
        key, previous = known[name]
    current = status_of(status or previous)
    if current == "cancelled" and previous == "completed":
        # Clearing finished items off the list does not undo them.
        return
    keep(known, name, (key, current), _MAX_ITEMS)
    if current != previous or wording:
        out.emit(origin, Todo(key, current, wording.strip()))
