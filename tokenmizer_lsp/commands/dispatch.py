"""Running a command of the table on a memory."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.commands.handlers import checkpoints, status
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import COMMANDS, Result, checked
from tokenmizer_lsp.ingest.freshness import nothing_unread
from tokenmizer_lsp.store.recovery import guarded

_WORK_WHEN_OFF = ("status", "compact", "original")


def handler(name: str) -> Callable[..., Result]:
    module = import_module(f"{__package__}.handlers.{COMMANDS[name].module}")
    function: Callable[..., Result] = getattr(module, name)
    return function


def run(memory: Memory, name: str, argument: object = None, *, catch_up: bool = False) -> Result:
    """Raises UserError for anything that the user can put right.

    `catch_up` first imports what is unread, for a caller with no server to do that.
    """
    keywords = checked(name, argument)
    write = keywords.pop("write", False)
    if not memory.enabled and name not in _WORK_WHEN_OFF:
        raise UserError(status.turned_off(memory))

    def answer() -> Result:
        warning = _catch_up(memory) if catch_up and COMMANDS[name].reads_memory else ""
        result = handler(name)(memory, **keywords)
        if write:
            from tokenmizer_lsp.commands.handlers.model import written_answer

            result = written_answer(memory, result, keywords.get("query", ""))
        if name == "resume":
            result["askForDecisions"] = memory.settings.ask_for_decisions
            if not result["text"] and not memory.store.counts():
                result["explanation"] = status.why_empty(memory)
        return result | {"warning": warning} if warning else result

    return guarded(memory.store, answer)


def _catch_up(memory: Memory) -> str:
    """On a full or read-only disk, what is stored can still be served. Returns the fault."""

    def import_unread() -> None:
        if not nothing_unread(memory.checkout) or memory.store.stale_threads():
            memory.ingest([], False)
        checkpoints.checkpoint_full_contexts(memory)

    try:
        if memory.enabled:
            guarded(memory.store, import_unread)
    except UserError as error:
        return f"the newest history could not be stored: {error}"
    return ""
