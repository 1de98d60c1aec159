"""A command's parameters as shell arguments."""

from __future__ import annotations

import argparse
import os
import re
import sys
from functools import partial
from typing import Any

from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.uris import from_uri, is_absolute
from tokenmizer_lsp.commands.table import COMMANDS, Parameter

IRREVERSIBLE = {"forget": "Nothing was erased.", "adopt": "Nothing was adopted."}
"""The commands that ask first on a terminal, and what each says if it is declined."""
_PATHS = ("uri", "path", "cwd")
_SENTENCES = ("query", "text")


def verb_parser(verb: str, description: str, *, json: bool = False) -> argparse.ArgumentParser:
    """A parser with the options that verbs share."""
    # Asking for the terminal's width would load shutil, which is a tenth of a whole call.
    layout = partial(argparse.HelpFormatter, width=80)
    parser = argparse.ArgumentParser(
        prog=f"tokenmizer-lsp {verb}", description=description, formatter_class=layout
    )
    parser.add_argument(
        "--workspace", metavar="DIR", type=_folder, default=".", help="default: this folder"
    )
    if json:
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def _folder(name: str) -> str:
    if not os.path.isdir(name):
        raise argparse.ArgumentTypeError(f"{name!r} is not a folder")
    return os.path.abspath(name)


def flag(parameter: Parameter) -> str:
    return "--" + re.sub("[A-Z]", lambda capital: f"-{capital[0].lower()}", parameter.name)


def command_parser(name: str) -> argparse.ArgumentParser:
    parser = verb_parser(name, COMMANDS[name].help, json=True)
    for parameter in COMMANDS[name].parameters:
        options: dict[str, Any] = {"help": parameter.help}
        if parameter.positional:
            many = parameter.kind is list or parameter.name in _SENTENCES
            nargs = {(True, True): "+", (True, False): "*", (False, False): "?"}
            parser.add_argument(
                parameter.name, nargs=nargs.get((many, parameter.required)), **options
            )
            continue
        if parameter.kind is bool:
            options |= {"action": "store_true", "default": None}
        elif parameter.kind is list:
            options |= {"action": "extend", "type": lambda text: text.split(","), "metavar": "A,B"}
        else:
            options |= {"type": parameter.kind, "choices": parameter.choices or None}
        spellings = dict.fromkeys((flag(parameter), f"--{parameter.name}"))
        parser.add_argument(*spellings, dest=parameter.name, **options)
    if name == "compact":
        parser.add_argument("file", nargs="?", help="a file; without one, standard input")
    if name in IRREVERSIBLE:
        parser.add_argument("--yes", "-y", action="store_true", help="do not ask first")
    return parser


def command_argument(name: str, given: argparse.Namespace) -> dict[str, Any]:
    """The command's JSON argument: paths made absolute, and lines counted from 0."""
    values = ((one.name, getattr(given, one.name)) for one in COMMANDS[name].parameters)
    argument = {key: value for key, value in values if value is not None and value != []}
    for key in argument.keys() & _SENTENCES:
        argument[key] = (
            " ".join(argument[key]) if isinstance(argument[key], list) else argument[key]
        )
    if name == "why" and (place := _place(argument.get("query", ""), given.workspace)):
        del argument["query"]
        argument |= place
    if name == "compact":
        if given.file and given.file != "-":
            argument["uri"] = os.path.abspath(given.file)
        if "output" not in argument and (given.file or "uri" not in argument):
            is_text = not (given.command or given.exitCode)
            argument["output"] = _compact_input(given.file, is_text)
    if "line" in argument:
        if argument["line"] < 1:
            raise BadArgument(f"{name}: lines count from 1")
        argument["line"] -= 1
    for key in argument.keys() & _PATHS:
        argument[key] = _absolute(argument[key], given.workspace if key == "uri" else ".")
    if name == "adopt" and not is_absolute(from_uri(argument.get("folder", "/"))):
        argument["folder"] = os.path.abspath(argument["folder"])
    if "paths" in argument:
        argument["paths"] = [_absolute(path, ".") for path in argument["paths"]]
    return argument


def _absolute(path: str, fallback_folder: str) -> str:
    if path.startswith("file:"):
        return path
    fallback = os.path.join(fallback_folder, path)
    return os.path.abspath(
        fallback if os.path.exists(fallback) or not os.path.exists(path) else path
    )


def _place(query: str, workspace: str) -> dict[str, Any] | None:
    """`PATH`, `PATH:LINE` or `PATH:FIRST-LAST`, where the query names a file that exists."""
    located = re.fullmatch(r"(.+?):(?:(\d+)(?::\d+)?|(\d+-\d+))", query)
    path = _absolute(located[1] if located else query, workspace)
    if not os.path.isfile(path):
        return None
    if located and located[3]:
        return {"query": f"{path}:{located[3]}"}
    return {"uri": path, "line": int(located[2])} if located else {"uri": path}


def _compact_input(file: str | None, is_text: bool) -> str:
    """A command's output may hold binary data, which the rules drop. Other text may not."""
    from tokenmizer_lsp.compact.analyze import MAX_FILE_BYTES
    from tokenmizer_lsp.compact.bounded import read_bounded

    file = None if file == "-" else file
    try:
        with open(file or sys.stdin.fileno(), "rb") as stream:
            if file and os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
                raise BadArgument(f"{file}: larger than {MAX_FILE_BYTES // 10**9} GB")
            text = read_bounded(stream)
    except OSError as error:
        raise UserError(f"{file or 'standard input'}: {error.strerror}") from None
    if is_text and "\0" in text[:8_192]:
        raise BadArgument(f"{file or 'standard input'}: binary data, not text")
    return text
