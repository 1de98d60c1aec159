"""What a command's record says: which checks ran, how each ended, and what they found."""

from __future__ import annotations

from typing import Literal

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Command
from tokenmizer_lsp.checks import Locate
from tokenmizer_lsp.checks.commits import commits_made
from tokenmizer_lsp.checks.failures.steps import steps_of
from tokenmizer_lsp.checks.failures.tasks import TextOf
from tokenmizer_lsp.checks.failures.verdicts import runs_of
from tokenmizer_lsp.checks.shell import commands
from tokenmizer_lsp.checks.shell_files import files_changed, files_read

RunVerdict = Literal["passed", "failed", "unknown"]


def examined(body: Command, place: Locate, text_of: TextOf = lambda _: None) -> Command:
    """The command with its digest fields filled in. It must still have its whole output."""
    line = commands(body.command)
    steps = steps_of(body, line, place)
    runs, failures = runs_of(body, steps, text_of) if steps else ((), ())
    verdict: RunVerdict = "unknown"
    if runs:
        verdict = "passed" if all(run.passed for run in runs) else "failed"
    return replace(
        body,
        verdict=verdict,
        failures=failures,
        runs=runs,
        changes=files_changed(body, line, place),
        reads=files_read(body, line, place),
        commits=commits_made(body, line, place),
    )
