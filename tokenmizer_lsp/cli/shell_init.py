"""`shell-init`: a shell's plugin, with completions made from the command table."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys

from tokenmizer_lsp.assistants.catalog import HOOKED
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.cli.arguments import flag
from tokenmizer_lsp.cli.shell_complete import named_by
from tokenmizer_lsp.cli.shell_event import state_folder
from tokenmizer_lsp.cli.verbs import VERBS
from tokenmizer_lsp.commands.table import COMMANDS

SHELLS = ("bash", "zsh", "fish", "powershell")
_FIRST_WORDS = {
    "shell-init": SHELLS,
    "install": tuple(HOOKED),
    "uninstall": tuple(HOOKED),
    "rules": ("list", "verify", "explain"),
}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser("tokenmizer-lsp shell-init", description=VERBS["shell-init"])
    parser.add_argument("shell", choices=SHELLS)
    shell = parser.parse_args(argv).shell
    preambles = {"fish": _fish_preamble, "powershell": _powershell_preamble}
    lines = preambles.get(shell, _posix_preamble)()
    plugin = os.path.join(locations.bundled("editors/shell"), f"tokenmizer.{shell}")
    with open(plugin, encoding="utf-8") as file:
        # Bytes, since on Windows text would get the CRLF that bash cannot read.
        sys.stdout.buffer.write(os.fsencode("\n".join([*lines, file.read()])))
    return 0


def _words() -> dict[str, tuple[str, ...]]:
    """What to offer: the verbs, a verb's flags, and by `verb:word`, what may follow that word."""
    words: dict[str, tuple[str, ...]] = {"verbs": (*COMMANDS, *VERBS)}
    words |= {f"{verb}:{verb}": choices for verb, choices in _FIRST_WORDS.items()}
    for name, spec in COMMANDS.items():
        options = [one for one in spec.parameters if not one.positional]
        words[name] = (*map(flag, options), "--json", "--workspace")
        words |= {f"{name}:{flag(one)}": one.choices for one in options if one.choices}
        if any(named_by(name, one) for one in spec.parameters):
            words["with-ids"] = (*words.get("with-ids", ()), name)
    words["setup"] = ("--yes", "--dry-run", "--workspace")
    return words


def _powershell_preamble() -> list[str]:
    # As JSON it is all ASCII, whatever code page the shell reads it in.
    known = {"program": locations.own_program(), "state": state_folder(), "words": _words()}
    quoted = json.dumps(known).replace("'", "''")
    return [f"$global:_tokenmizer = '{quoted}' | ConvertFrom-Json"]


def _posix_preamble() -> list[str]:
    return [
        f"_tokenmizer_program=({shlex.join(locations.own_program())})",
        f"_tokenmizer_state={shlex.quote(state_folder())}",
        "_tokenmizer_words() {",
        "  case $1 in",
        *(f"    {key}) printf '%s' '{' '.join(found)}' ;;" for key, found in _words().items()),
        "  esac",
        "}",
    ]


def _fish_preamble() -> list[str]:
    def quoted(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def after(verb: str) -> str:
        return f"complete -c tokenmizer-lsp -n '__fish_seen_subcommand_from {verb}'"

    lines = [
        f"set -g _tokenmizer_program {' '.join(map(quoted, locations.own_program()))}",
        f"set -g _tokenmizer_state {quoted(state_folder())}",
    ]
    for verb, text in ({name: spec.help for name, spec in COMMANDS.items()} | VERBS).items():
        lines.append(
            f"complete -c tokenmizer-lsp -n __fish_use_subcommand -fa {verb} -d {quoted(text)}"
        )
    lines += [f"{after(verb)} -fa '{' '.join(words)}'" for verb, words in _FIRST_WORDS.items()]
    for name, spec in COMMANDS.items():
        lines += [f"{after(name)} -l json", f"{after(name)} -l workspace -r"]
        if any(one.positional and named_by(name, one) for one in spec.parameters):
            lines.append(f"{after(name)} -fka '(_tokenmizer_ids)'")
        for one in (one for one in spec.parameters if not one.positional):
            offered = "(_tokenmizer_ids)" if named_by(name, one) else " ".join(one.choices)
            values = f"-xka '{offered}'" if offered else "-r" * (one.kind is not bool)
            lines.append(f"{after(name)} -l {flag(one)[2:]} {values} -d {quoted(one.help)}")
    return lines
