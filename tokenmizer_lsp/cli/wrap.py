"""`wrap -- COMMAND`: run a command, print its output compacted, and end as it ended."""

from __future__ import annotations

import argparse
import codecs
import logging
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import IO

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import one_line
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.settings import load_settings
from tokenmizer_lsp.cli.reader_of_output import is_read_by_person_or_assistant
from tokenmizer_lsp.compact.bounded import CHUNK_SIZE, Collector
from tokenmizer_lsp.compact.classify import reason_to_leave
from tokenmizer_lsp.compact.engine import status_line
from tokenmizer_lsp.compact.service import compact_and_keep
from tokenmizer_lsp.workspace.identity import find_checkout

_FORWARDED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_CMD_BUILT_INS = frozenset(
    "assoc copy date del dir echo erase ftype md mkdir mklink move rd ren rename rmdir set time "  # noqa: SIM905
    "type ver vol".split()
)
_NOT_FOUND, _NOT_RUNNABLE = 127, 126
_QUIET_SECONDS = 0.5
_MAX_LINGERING_ROUNDS = 10


class _Capture(threading.Thread):
    """Collects one of the command's streams. If it opens with binary data, it is copied through."""

    def __init__(self, source: IO[bytes], target: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._source, self.target = source, target
        self._collector = Collector()
        self._lock = threading.Lock()
        self.received_bytes = 0

    def run(self) -> None:
        # Bytes that are not UTF-8 survive this, so output that is left alone is exact.
        decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        is_binary = False
        while data := os.read(self._source.fileno(), CHUNK_SIZE):
            is_binary = is_binary or (not self.received_bytes and b"\0" in data)
            with self._lock:
                self.received_bytes += len(data)
                if not is_binary:
                    self._collector.feed(decoder.decode(data))
                elif not _write(self.target, data):
                    self._source.close()
                    return
        with self._lock:
            self._collector.feed(decoder.decode(b"", final=True))

    def finish(self) -> str:
        """A process left in the background may hold the pipe open, so silence also ends it."""
        for _ in range(_MAX_LINGERING_ROUNDS):
            before = self.received_bytes
            self.join(_QUIET_SECONDS)
            if not self.is_alive() or (self.received_bytes == before and not self._lock.locked()):
                break
        with self._lock:
            return self._collector.text()


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="tokenmizer-lsp wrap",
        usage="%(prog)s [options] -- COMMAND [ARGUMENT ...]",
        description="Run a command and compact its output. Output that is redirected to a file "
        "or piped to a program passes unchanged.",
    )
    parser.add_argument("--always", action="store_true", help="compact redirected output too")
    parser.add_argument("--debug", action="store_true", help="say on stderr what matched")
    parser.add_argument("--workspace", metavar="DIR", default=".", help="whose rules apply")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    given = parser.parse_args(argv)
    command = given.command[given.command[:1] == ["--"] :]
    if not command:
        parser.error("give a command after --")
    if not os.path.isdir(given.workspace):
        raise UserError(f"--workspace: {given.workspace} is not a folder")
    if given.debug:
        logging.basicConfig(format="tokenmizer-lsp: %(message)s")
        logging.getLogger("tokenmizer_lsp.compact").setLevel(logging.DEBUG)
    line = shlex.join(command)
    try:
        if reason_to_leave(line) or not (given.always or is_read_by_person_or_assistant()):
            return _run_untouched(command)
        return _run_compacted(command, line, given.workspace)
    except OSError as error:
        print(f"tokenmizer-lsp: {one_line(command[0])}: {error.strerror}", file=sys.stderr)
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_RUNNABLE


def _run_untouched(command: list[str]) -> int:
    if sys.platform == "win32":
        return subprocess.call(_located(command))
    # Python ignores these, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    return os.execvp(command[0], command)


def _run_compacted(command: list[str], line: str, workspace: str) -> int:
    # When both streams go to one place, one pipe keeps their order.
    merged = os.path.sameopenfile(1, 2)
    errors = subprocess.STDOUT if merged else subprocess.PIPE
    # A signal that comes while the command starts is held, or it would end us and not the command.
    early: list[int] = []
    _handle_signals(lambda number, _frame: early.append(number))
    child = subprocess.Popen(
        _located(command), stdout=subprocess.PIPE, stderr=errors, close_fds=False
    )
    _forward_signals(child)
    for number in early:
        child.send_signal(number)
    streams = ((child.stdout, sys.stdout.buffer), (child.stderr, sys.stderr.buffer))
    captures = [_Capture(source, target) for source, target in streams if source]
    for capture in captures:
        capture.start()
    checkout = find_checkout(os.path.abspath(workspace))
    settings = load_settings(Path(checkout.root))[0]
    is_on, hours = settings.enabled_in(checkout.root, checkout.main_root), settings.originals_hours
    folder = locations.repository_folder(checkout.repository_id) if is_on else None
    status = child.wait()

    status_shown = False
    problems: set[str] = set()
    for capture in captures:
        output = capture.finish()
        outcome = compact_and_keep(
            checkout.root, folder, line, output, status, originals_hours=hours
        )
        text = outcome.text + "\n" if outcome.rule else output
        _write(capture.target, text.encode("utf-8", "surrogateescape"))
        status_shown |= bool(outcome.rule)
        problems.update(outcome.problems)
    notes = [f"tokenmizer-lsp: {one_line(problem)}" for problem in sorted(problems)]
    notes += [status_line(status)] if status and not status_shown else []
    _write(sys.stderr.buffer, "".join(f"{note}\n" for note in notes).encode(errors="replace"))
    return _end_as(status)


def _located(command: list[str]) -> list[str]:
    """Windows finds `npm.cmd` for `npm` only when told its whole name, and `dir` only in cmd."""
    if sys.platform != "win32":
        return command
    if found := shutil.which(command[0]):
        return [found, *command[1:]]
    if command[0].lower() in _CMD_BUILT_INS:
        if any(char in word for word in command for char in '&|<>^%"\n'):
            raise UserError(f"cmd would interpret an argument of {command[0]}: run it with cmd /c")
        return [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/c", *command]
    return command


def _forward_signals(child: subprocess.Popen[bytes]) -> None:
    def forward(number: int, _frame: FrameType | None) -> None:
        # A terminal sends Ctrl-C to the command as well, and a second one often means "give up".
        if signal.Signals(number).name not in ("SIGINT", "SIGQUIT") or not _has_the_terminal():
            child.send_signal(number)

    _handle_signals(forward)


def _handle_signals(handler: Callable[[int, FrameType | None], None]) -> None:
    """One that is ignored, as under `nohup`, stays so for the command to inherit."""
    for name in _FORWARDED:
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), handler)


def _has_the_terminal() -> bool:
    if sys.platform == "win32":
        return True
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def _write(target: IO[bytes], data: bytes) -> bool:
    """False if the reader has gone, which must not cost the caller the exit status."""
    try:
        while data:
            data = data[os.write(target.fileno(), data) :]
    except OSError:
        return False
    return True


def _end_as(status: int) -> int:
    if status >= 0 or sys.platform == "win32":
        return status
    import resource

    # The command's crash is not ours to dump.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(OSError):
        signal.signal(-status, signal.SIG_DFL)
    os.kill(os.getpid(), -status)
    return 128 - status
