"""Running a command with no server: open the memory, catch up, answer."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.ingest.importer import Progress


@contextmanager
def progress_bar(description: str, unit: str) -> Iterator[Progress | None]:
    """A bar on a terminal's standard error, which appears only if the work takes a while."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc=description, unit=unit, delay=0.5, leave=False) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def run_alone(folder: str, name: str, argument: object) -> Result:
    memory = Memory(folder)
    for problem in memory.setting_problems if name != "status" else ():
        if problem != memory.settings.unreadable:
            print(f"tokenmizer-lsp: {printable(problem)}", file=sys.stderr)
    with progress_bar("Reading transcripts", "file") as memory.progress:
        return dispatch.run(memory, name, argument, catch_up=True)
