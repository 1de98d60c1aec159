"""The program's entry point. Each verb's module is imported only when it is the one asked for."""

from __future__ import annotations

import errno
import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from tokenmizer_lsp import __version__
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.cli.verbs import EXIT_FAILED, EXIT_INTERRUPTED, EXIT_USAGE, VERBS


def main() -> NoReturn:
    # We make few cycles, and at the default rate the search for them takes a tenth of a start-up.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace", encoding=None if stream.isatty() else "utf-8")
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except UserError as error:
        from tokenmizer_lsp.base.display import printable

        print(f"tokenmizer-lsp: {printable(str(error))}", file=sys.stderr)
        status = EXIT_USAGE if isinstance(error, BadArgument) else EXIT_FAILED
    except KeyboardInterrupt:
        status = EXIT_INTERRUPTED
    except OSError as error:
        # Windows reports a write to a closed pipe as an invalid argument, with no file's name.
        closed = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
        if not (closed or isinstance(error, BrokenPipeError)):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    sys.exit(status)


def _run(argv: list[str]) -> int:
    argv = _verb_first(argv)
    verb = argv[0]
    if verb in ("-V", "--version"):
        print(f"tokenmizer-lsp {__version__}")
        return 0
    if verb in VERBS or verb in ("shell-event", "shell-complete"):
        from importlib import import_module

        module = import_module(f"{__package__}.{verb.replace('-', '_')}")
        run: Callable[[list[str]], int] = module.main
        return run(argv[1:])
    from tokenmizer_lsp.cli import command

    return command.main(verb, argv[1:])


def _verb_first(argv: list[str]) -> list[str]:
    """The options that every command shares may also come before the verb."""
    at = 0
    while at < len(argv) and argv[at].partition("=")[0] in ("--workspace", "--json", "--stdio"):
        at += 2 if argv[at] == "--workspace" else 1
    return [*argv[at : at + 1], *argv[:at], *argv[at + 1 :]] if argv[at:] else ["serve", *argv]
