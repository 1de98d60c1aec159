"""Running git. Nothing that a repository holds or configures can make it start another program."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import IO

TIMEOUT_S = 10.0

_SETTINGS = {
    "core.bigFileThreshold": "1m",
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "color.ui": "false",
    "diff.autoRefreshIndex": "false",
    "diff.relative": "false",
    "diff.suppressBlankEmpty": "false",
    "log.showSignature": "false",
    "log.follow": "false",
    "i18n.logOutputEncoding": "UTF-8",
}
_DIFFING = ("diff", "diff-tree", "log", "show")
_DIFF_OPTIONS = ("--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules")
_READING_THE_CHECKOUT = ("diff", "status", "blame")


def run_git(
    folder: str | os.PathLike[str],
    command: str,
    *options: str,
    revisions: Sequence[str] = (),
    paths: Sequence[str] = (),
    stdin: str = "",
    into: IO[bytes] | None = None,
    timeout_s: float = TIMEOUT_S,
) -> str | None:
    """What a git command prints, or None if git is missing, fails or runs out of time.

    `options` are the program's own. Whatever a user or a transcript gave goes in `revisions` or
    `paths`, where it cannot be taken for an option or a pattern. Output that may be large can go
    `into` a file, and the result is then empty.
    """
    import subprocess

    program = _program(os.environ.get("PATH", ""))
    if not program or any(revision.startswith("-") for revision in revisions):
        return None
    settings = dict(_SETTINGS)
    if command in _READING_THE_CHECKOUT:
        settings |= _without_filters(folder)
    if any("=" in name for name in settings):
        # `-c` would cut that filter's name short, and leave it on.
        return None
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    # A partial clone would otherwise fetch what it lacks.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    arguments = [program, "-C", os.fspath(folder), "--no-pager", "--literal-pathspecs"]
    for name, value in settings.items():
        arguments += ["-c", f"{name}={value}"]
    arguments += [command, *(_DIFF_OPTIONS if command in _DIFFING else ()), *options, *revisions]
    if paths or command in _DIFFING:
        arguments += ["--", *paths]
    try:
        done = subprocess.run(
            arguments,
            input=os.fsencode(stdin),
            stdout=into or subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            timeout=timeout_s,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return None if done.returncode else (done.stdout or b"").decode("utf-8", "surrogateescape")


@lru_cache(maxsize=4)
def _program(search_path: str) -> str | None:
    """Git's absolute path. Left to itself, Windows would try the current folder first."""
    name = "git.exe" if os.name == "nt" else "git"
    folders = (folder for folder in search_path.split(os.pathsep) if os.path.isabs(folder))
    candidates = (os.path.join(folder, name) for folder in folders)
    return next((c for c in candidates if os.path.isfile(c) and os.access(c, os.X_OK)), None)


def _without_filters(folder: str | os.PathLike[str]) -> dict[str, str]:
    """Settings that turn off each filter, which git would run on the checkout's files."""
    listed = run_git(folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
    filters = {name.rpartition(".")[0] for name in listed.split("\0") if name}
    blank = {"clean": "", "smudge": "", "process": "", "required": "false"}
    return {f"{name}.{key}": value for name in filters for key, value in blank.items()}
