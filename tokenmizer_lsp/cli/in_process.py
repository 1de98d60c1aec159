"""Calling a command from the shell, which shows progress when there is no server."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.rpc import calling

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory
    from tokenmizer_lsp.ingest.report import Progress


@contextmanager
def progress_bar(description: str, unit: str) -> Iterator[Progress | None]:
    """A bar on a terminal's standard error, which appears only if the work takes a while."""
    bars: list[Any] = []

    def advance(done: int, total: int) -> None:
        if not bars:
            from tqdm import tqdm

            bars.append(
                stack.enter_context(tqdm(desc=description, unit=unit, delay=0.5, leave=False))
            )
        bars[0].total = total
        bars[0].update(done - bars[0].n)

    with ExitStack() as stack:
        yield advance if sys.stderr.isatty() else None


def call(folder: str, name: str, argument: object) -> dict[str, Any]:
    def open_memory(root: str) -> Memory:
        from tokenmizer_lsp.commands.memory import Memory

        memory = Memory(root)
        memory.progress = progress
        for problem in memory.setting_problems if name != "status" else ():
            if problem != memory.settings.unreadable:
                print(f"tokenmizer-lsp: {printable(problem)}", file=sys.stderr)
        return memory

    with progress_bar("Reading transcripts", "file") as progress:
        return calling.call(folder, name, argument, open_memory=open_memory)
