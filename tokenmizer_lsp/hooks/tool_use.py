"""What a tool call in a hook's input is about to do: the text it replaces, the packages it adds."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_MAX_FILE_CHARS = 2_000_000
_INSTALL = (
    r"(?:^|[\s;&|(/])(?:(?:npm|pnpm|yarn|bun|deno|pip3?|pipenv|uv|poetry|pdm|conda|mamba|pixi|cargo"
    r"|go|gem|bundle|composer|dotnet|pub)(?: [^\s;&|]+){0,3}? (?:add|install|i|get|require)) "
    r"([^\n;&|<>#]*)"
)
_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "composer.json")


class Rewrite(NamedTuple):
    path: str
    old: str
    new: str


def rewrites(given: dict[str, Any], folder: str) -> Iterator[Rewrite]:
    """With absolute paths. What a whole file's text replaces is read from the disk."""
    patch = _text(given, "command", "input", "patch")
    if "*** Begin Patch" in patch:
        _, *parts = re.split(r"(?m)^\*\*\* (Update|Delete|Add) File: (.+?)\r?$", patch)
        for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            path, lines = os.path.join(folder, name), body.split("\n")
            old, new = ("\n".join(one[1:] for one in lines if one[:1] == sign) for sign in "-+")
            yield Rewrite(path, old if action == "Update" else _read(path), new)
    elif name := _text(given, "file_path", "path"):
        path, steps = os.path.join(folder, name), given.get("edits")
        if whole := _text(given, "content", "file_text"):
            yield Rewrite(path, _read(path), whole)
        for step in steps if isinstance(steps, list) else [given]:
            if isinstance(step, dict) and (old := _text(step, "old_string", "old_str")):
                yield Rewrite(path, old, _text(step, "new_string", "new_str"))


def installed_by(command: str) -> set[str]:
    """The packages that a command line installs, in lower case."""
    # The words in a message or a here-document are no command.
    bare = re.sub(r"""(?s)<<.*|"[^"]*\s[^"]*"|'[^']*\s[^']*'""", "", command[:5000])
    words = (word for listed in re.findall(_INSTALL, bare) for word in listed.split())
    return {name for word in words for name in _package_names(word)}


def added_by(rewrite: Rewrite) -> set[str]:
    """The packages that an edit adds to a list of dependencies."""
    name = os.path.basename(rewrite.path)
    if name not in _MANIFESTS and not (name.startswith("requirements") and name.endswith(".txt")):
        return set()

    def listed(text: str) -> set[str]:
        firsts = re.findall(r"(?m)^[ \t]*(?:(?:gem|require) )?(\S+)", text)
        return {name for word in firsts for name in _package_names(word)}

    return listed(rewrite.new) - listed(rewrite.old)


def _package_names(word: str) -> set[str]:
    """Its name without a version, and for a path such as Go's, the last part too."""
    found = re.match(r"""["']?(@?\w[\w./-]*)""", word)
    if not found:
        return set()
    name = re.sub(r"/v\d+$", "", found[1].lower())
    return {name} if name.startswith("@") else {name, name.rpartition("/")[2]}


def _text(given: dict[str, Any], *keys: str) -> str:
    return next((given[key] for key in keys if isinstance(given.get(key), str)), "")


def _read(path: str) -> str:
    try:
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(_MAX_FILE_CHARS)
    except OSError:
        pass
    return ""
