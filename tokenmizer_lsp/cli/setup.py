"""`setup`: install into the assistants and editors on this machine, and read this repository."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from textwrap import indent

from tokenmizer_lsp.assistants.catalog import ASSISTANTS, HOOKED
from tokenmizer_lsp.assistants.parsing.reader import Machine
from tokenmizer_lsp.assistants.registry import READERS
from tokenmizer_lsp.base.display import assistant_name, printable
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.cli import install
from tokenmizer_lsp.cli.arguments import verb_parser
from tokenmizer_lsp.cli.editor_setup import SetupStep, editor_steps, find_program
from tokenmizer_lsp.cli.in_process import call
from tokenmizer_lsp.cli.verbs import EXIT_FAILED, VERBS
from tokenmizer_lsp.hooks.in_process import prepare_context
from tokenmizer_lsp.hooks.installation import Installation
from tokenmizer_lsp.hooks.setups import folder_of
from tokenmizer_lsp.workspace.identity import find_checkout

_CHANGES_TRIED = 20


def main(argv: list[str]) -> int:
    parser = verb_parser("setup", VERBS["setup"])
    parser.add_argument("--yes", "-y", action="store_true", help="make every change, unasked")
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    given = parser.parse_args(argv)
    failures: list[str] = []
    steps = [*_assistant_steps(failures), *editor_steps()]
    for step in steps:
        print(printable(f"{step.name}\n" + indent("\n".join(step.changes), "  ")))
    if not steps:
        print("No assistant or editor that we know was found on this machine.")
    root = find_checkout(given.workspace).root
    is_project = Path(root) not in (Path.home().resolve(), Path(Path(root).anchor))
    if given.dry_run:
        print(f"Then the sessions of {root} would be read.\n" * is_project, end="")
        print("This was a dry run: nothing was changed.")
        return 0
    print()
    # Every answer comes first, so that stopping halfway through the questions changes nothing.
    for step in [step for step in steps if step.apply and (given.yes or _agreed(step.name))]:
        try:
            if step.apply:
                step.apply()
            print(f"{step.name} is set up.")
        except UserError as error:
            print(printable(f"{step.name} was not set up: {error}"), file=sys.stderr)
            failures.append(step.name)
    if is_project:
        _show_memory(root)
        prepare_context(root)
    else:
        print("\nTo see what is remembered, run `tokenmizer-lsp setup` in a project's folder.")
    return EXIT_FAILED if failures else 0


def _assistant_steps(failures: list[str]) -> Iterator[SetupStep]:
    host = Machine(Path.home(), os.environ)
    for reader in READERS:
        assistant, name = reader.assistant, assistant_name(reader.assistant)
        if assistant not in HOOKED:
            if next(reader.find(host), None):
                yield SetupStep(f"{name}'s sessions", ["are read with no set-up"])
        elif folder_of(assistant).is_dir() or find_program(ASSISTANTS[assistant].reopen.split()[0]):
            try:
                installation = Installation(assistant)
                installation.update()
            except UserError as error:
                failures.append(name)
                yield SetupStep(name, [f"{error}; mend it and run `setup` again"])
                continue
            if files := installation.changed_files():
                changes = [
                    f"add our hooks and MCP server to {' and '.join(str(f.path) for f in files)}"
                ]
                changes.append(f"(`tokenmizer-lsp install {assistant} --dry-run` shows every line)")
                yield SetupStep(name, changes, partial(_install, assistant))
            else:
                yield SetupStep(name, ["already set up"])


def _install(assistant: str) -> None:
    # The files are read again: the assistant may have written to them while we waited for answers.
    installation = Installation(assistant)
    installation.update()
    install.apply(installation, dry_run=False)
    install.print_advice(installation)


def _agreed(name: str) -> bool:
    while True:
        try:
            answer = input(f"Set up {name}? [Y/n] ").strip().lower()
        except EOFError:
            raise BadArgument("setup: no answer came, so nothing was changed; use --yes") from None
        if answer in ("", "y", "yes", "n", "no"):
            return not answer.startswith("n")


def _show_memory(root: str) -> None:
    print(printable(f"\nReading the sessions of {root}"), flush=True)
    print(printable(call(root, "ingest", {})["text"]))
    tries = {"doctor": "what was found, what was skipped and why"}
    if example := _example(root):
        place, card = example
        about_line = card.partition("\n---\n")[0]
        print(printable(f"\nThis is the hover on {place}:\n\n{indent(about_line, '    ')}"))
        tries = {
            f"why {shlex.quote(place)}": "why a line is as it is",
            "log": "the work done here",
        } | tries
    if call(root, "sessions", {"limit": 1})["sessions"]:
        tries = {"resume": "what your assistant is told as a session starts"} | tries
    else:
        print("No session has been recorded here yet. The next one will be remembered.")
        tries = {"demo": "see it at work on a small project"} | tries
    print("\nTry next:")
    for words, purpose in tries.items():
        print(printable(f"  tokenmizer-lsp {words:8}  # {purpose}"))


def _example(root: str) -> tuple[str, str] | None:
    """A line that is in the code today, and its story. One with a reason is preferred."""
    changes = call(root, "log", {"since": "1971-01-01"})["changes"][:_CHANGES_TRIED]
    for change in sorted(changes, key=lambda one: (not one["request"], not one["reason"])):
        for path in change["files"][:3]:
            with suppress(UserError):
                uri = os.path.join(root, path)
                runs = call(root, "blame", {"uri": uri})["ranges"]
                if own := [run for run in runs if run["change"] == change["id"]]:
                    line = max(own, key=lambda run: run["end"] - run["start"])["start"]
                    return f"{path}:{line + 1}", call(root, "why", {"uri": uri, "line": line})[
                        "text"
                    ]
    return None
