"""Running a command of the table from the shell: through a server if one is there, else alone."""

from __future__ import annotations

import json
import sys
from contextlib import suppress

from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.cli.arguments import IRREVERSIBLE, command_argument, command_parser
from tokenmizer_lsp.cli.in_process import call
from tokenmizer_lsp.cli.verbs import EXIT_NOTHING_FOUND, VERBS
from tokenmizer_lsp.commands.table import COMMANDS, Result

_VERBATIM = ("compact", "original", "export")


def main(name: str, argv: list[str]) -> int:
    if name in ("-h", "--help", "help"):
        print(_usage())
        return 0
    if name not in COMMANDS:
        raise BadArgument(f"there is no command {name!r}; see --help")
    given = command_parser(name).parse_intermixed_args(argv)
    argument = command_argument(name, given)
    asks = name in IRREVERSIBLE and argument and not (given.yes or given.json)
    if asks and not _agrees(given.workspace, name, argument):
        print(IRREVERSIBLE[name], file=sys.stderr)
        return 1
    result = call(given.workspace, name, argument)
    if name == "ingest":
        from tokenmizer_lsp.hooks.in_process import prepare_context

        prepare_context(given.workspace)
    if "warning" in result:
        print(f"tokenmizer-lsp: {printable(result['warning'])}", file=sys.stderr)
    if given.json or "text" not in result:
        print(json.dumps(result, indent=2))
    elif name in _VERBATIM and not sys.stdout.isatty():
        ending = "\n" if result.get("rule") and not result["text"].endswith("\n") else ""
        sys.stdout.buffer.write((result["text"] + ending).encode("utf-8", "replace"))
    elif result["text"] and sys.stdout.isatty() and name not in _VERBATIM:
        from tokenmizer_lsp.cli.terminal import for_terminal

        print(for_terminal(printable(result["text"]).removesuffix("\n"), name))
    elif result["text"]:
        print(printable(result["text"]).removesuffix("\n"))
    elif "explanation" in result:
        print(printable(result["explanation"]), file=sys.stderr)
    return 0 if given.json else _exit_status(name, argument, result)


def _agrees(folder: str, name: str, argument: dict[str, object]) -> bool:
    """A person at a terminal is first shown all that the command will do."""
    if argument.get("dryRun") or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return True
    print(printable(call(folder, name, argument | {"dryRun": True})["text"]))
    with suppress(EOFError):
        return input("Go on? [y/N] ").strip().lower() in ("y", "yes")
    return False


def _exit_status(name: str, argument: dict[str, object], result: Result) -> int:
    if name == "why" and not (result["answers"] or result["origin"] or result.get("changes")):
        # A file's edits and errors are a record, though they are no answers.
        has_history = "uri" in argument and not result["text"].startswith("No record")
        return 0 if has_history else EXIT_NOTHING_FOUND
    return EXIT_NOTHING_FOUND if name == "search" and not result["nodes"] else 0


def _usage() -> str:
    def section(title: str, entries: dict[str, str]) -> str:
        return "\n".join([title, *(f"  {name:13}{text}" for name, text in entries.items())])

    return "\n\n".join(
        [
            "usage: tokenmizer-lsp [COMMAND] [ARGUMENTS] [--workspace DIR] [--json]",
            section("commands:", {name: spec.help for name, spec in COMMANDS.items()}),
            section("other verbs:", VERBS),
            "`tokenmizer-lsp COMMAND --help` describes one.",
        ]
    )
