"""`install ASSISTANT`, and what `uninstall` shares with it."""

from __future__ import annotations

import argparse
from difflib import unified_diff

from tokenmizer_lsp.assistants.catalog import HOOKED
from tokenmizer_lsp.base.display import assistant_name, printable
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.cli.verbs import VERBS
from tokenmizer_lsp.hooks.installation import Installation

_MAX_DIFF_LINE_CHARS = 2_000


def main(argv: list[str]) -> int:
    parser = setup_parser("install", VERBS["install"])
    compacting = [name for name, host in HOOKED.items() if host.replaces_output]
    parser.add_argument(
        "--compact-output",
        action="store_true",
        help=f"also compact long shell output, in {' and '.join(compacting)}",
    )
    parser.add_argument(
        "--deadline", metavar="SECONDS", type=float, help="how long a hook may take; default: 1"
    )
    parser.add_argument(
        "--no-reminders", action="store_true", help="add no hooks around edits and commands"
    )
    given = parser.parse_args(argv)
    name = assistant_name(given.assistant)
    if given.compact_output and given.assistant not in compacting:
        raise BadArgument(f"--compact-output: {name} would show a replaced output as an error")
    if given.deadline is not None and not 0.2 <= given.deadline <= 60:
        raise BadArgument("--deadline: must be from 0.2 to 60 seconds")
    installation = Installation(given.assistant)
    installation.install(
        compact_output=given.compact_output,
        reminders=not given.no_reminders,
        deadline_s=given.deadline,
    )
    if not (changed := apply(installation, dry_run=given.dry_run)):
        print(f"{name} is already set up.")
    elif not given.dry_run:
        print(f"{name} is set up from its next session. `tokenmizer-lsp doctor` shows if it ran.")
    print_advice(installation, changed=changed and not given.dry_run)
    return 0


def print_advice(installation: Installation, *, changed: bool = True) -> None:
    if changed and installation.host.approval:
        print(installation.host.approval)
    if installation.hooks_are_off():
        name = assistant_name(installation.assistant)
        print(f"{name}'s settings turn all hooks off, so only MCP will work.")


def setup_parser(verb: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"tokenmizer-lsp {verb}", description=f"{description}, for every repository"
    )
    # Every verb accepts this, but here it makes no difference.
    parser.add_argument("--workspace", help=argparse.SUPPRESS)
    parser.add_argument("assistant", choices=HOOKED)
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    return parser


def apply(installation: Installation, *, dry_run: bool) -> bool:
    """Write or show the changes. Returns whether there were any."""
    files = installation.changed_files()
    for file in files:
        file.check_writable()
    for file in files:
        if dry_run:
            path = str(file.path)
            sides = file.original.splitlines(), file.text.splitlines()
            for line in unified_diff(*sides, path, path, n=1, lineterm=""):
                print(printable(mask(line))[:_MAX_DIFF_LINE_CHARS])
        else:
            backup = file.save()
            done = "Removed" if not file.path.exists() else "Changed" if backup else "Created"
            print(f"{done} {file.path}" + (f" (backup: {backup.name})" if backup else ""))
    if files and dry_run:
        print("This was a dry run: nothing was changed.")
    return bool(files)
