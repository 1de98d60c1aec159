"""A check that passes in the user's own terminal closes the errors that it covers."""

from __future__ import annotations

from tokenmizer_lsp.base.display import counted
from tokenmizer_lsp.base.events import Command, Event, stable_id
from tokenmizer_lsp.base.facts import UNRESOLVED_ERROR
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.base.turns import Turn, Window
from tokenmizer_lsp.checks.failures import examined
from tokenmizer_lsp.checks.shell import commands
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.extract.pipeline import extract
from tokenmizer_lsp.graph.errors import outcome


def passed(memory: Memory, *, command: str, cwd: str = "") -> Result:
    """Of the command line, only a check that closes an error is journalled."""
    folder = memory.root / cwd
    ran = examined(
        Command(mask(command), "", 0), lambda path: memory.tree.relative(str(folder / path))
    )
    runs = [run for run in ran.runs if run.passed] if _all_succeeded(command) else []
    unresolved = memory.store.nodes(["error"], statuses=UNRESOLVED_ERROR) if runs else []
    at, closed = memory.now(), list[str]()
    for run in runs:
        event_id = stable_id("terminal", at, run)
        body = Command(run.check.command, exit_code=0, verdict="passed", runs=(run,))
        event = Event(
            event_id, "terminal", f"terminal-{event_id}", at, 0, body,
            cwd=run.check.cwd, branch=memory.checkout.branch(),
        )  # fmt: skip
        facts = extract(Window((), Turn(0, (event,)), ()))
        covered = [
            error.id
            for error in unresolved
            if error.check and error.id not in closed
            and outcome(memory.store.facts_of(error.id)[-1], facts, ()).status == "resolved"
        ]  # fmt: skip
        if covered:
            memory.record([event])
            closed += covered
    return {"text": f"Closed {counted(len(closed), 'error')}.", "changed": closed}


def _all_succeeded(command: str) -> bool:
    """Whether an exit status of 0 speaks for every check in the line. Nothing else is known."""
    chained = all(
        one.joiner in ("&&", "") or one.program in ("cd", "clear") for one in commands(command)
    )
    return chained and "!" not in command.split()
