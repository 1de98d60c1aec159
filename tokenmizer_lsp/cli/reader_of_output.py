"""Whether standard output goes to someone who reads it, or to a program that needs every byte."""

from __future__ import annotations

import os
import stat

from tokenmizer_lsp.checks.wrappers import SHELLS

_MAX_ANCESTORS = 20


def is_read_by_person_or_assistant() -> bool:
    """True for a terminal, and for a pipe that a host made to capture a whole command line.

    A file, or a pipe that a shell made (`| sort`, `$(…)`), holds bytes meant for a program.
    Telling the two kinds of pipe apart takes /proc; without it, a pipe is taken for a program's.
    """
    if os.isatty(1):
        return True
    mode = os.fstat(1).st_mode
    if not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
        return False
    try:
        return _maker_of_pipe() not in SHELLS
    except (OSError, ValueError):
        # Node captures through a socket, which these shells do not use for pipes.
        return stat.S_ISSOCK(mode)


def _maker_of_pipe() -> str:
    """The program of the nearest ancestor that does not write to our standard output itself."""
    ours, process = os.readlink("/proc/self/fd/1"), os.getppid()
    for _ in range(_MAX_ANCESTORS):
        if os.readlink(f"/proc/{process}/fd/1") != ours:
            return os.path.basename(os.readlink(f"/proc/{process}/exe")).partition("-")[0]
        with open(f"/proc/{process}/stat", "rb") as file:
            process = int(file.read().rpartition(b")")[2].split()[1])
    raise ValueError("too many ancestors")
