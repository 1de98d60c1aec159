"""One name for a file, however a transcript, an editor or the user spells it."""

from __future__ import annotations

import os
import posixpath
import re
import sys
from collections.abc import Sequence
from functools import lru_cache

from tokenmizer_lsp.base.uris import from_uri as from_uri
from tokenmizer_lsp.base.uris import is_absolute as is_absolute

INNER_WORKTREES = re.compile(r"((?:.*/)?\.(?:\w+/(?:[^/]+/){0,3}?)?worktrees)/(.+)")
"""Where assistants make worktrees inside a checkout, and the rest of a path in one."""

# C:/x, /c:/x (from a URI), /c/x (Git Bash), /mnt/c/x (WSL) and /cygdrive/c/x.
_DRIVE = re.compile(r"/?([A-Za-z]):(?=/|$)")
_MOUNTED_DRIVE = re.compile(r"(?:/mnt|/cygdrive)?/([A-Za-z])(?=/|$)")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]+:/")
_IGNORES_CASE = sys.platform in ("win32", "darwin")
_MACOS_PRIVATE = re.compile(r"^/private(?=/(?:tmp|var)(?:/|$))")


@lru_cache(maxsize=4096)
def _canonical(spelling: str) -> str:
    path = from_uri(spelling).replace("\\", "/")
    if path.startswith("//?/"):
        path = "//" + path[8:] if path[4:8].upper() == "UNC/" else path[4:]
    if drive := _DRIVE.match(path):
        return f"{drive[1].lower()}:{posixpath.normpath(path[drive.end() :] or '/')}"
    return path if _SCHEME.match(path) else _MACOS_PRIVATE.sub("", posixpath.normpath(path))


def _has_drive(path: str) -> bool:
    return path[1:3] == ":/"


def _with_drive(path: str) -> str:
    mounted = _MOUNTED_DRIVE.match(path)
    return f"{mounted[1].lower()}:{path[mounted.end() :] or '/'}" if mounted else path


def _under(path: str, root: str) -> str | None:
    if _has_drive(path) != _has_drive(root):
        path, root = _with_drive(path), _with_drive(root)
    windows = _has_drive(root) or root.startswith("//")
    root = root.rstrip("/")
    head, rest = path[: len(root)], path[len(root) :]
    same = head.lower() == root.lower() if windows else head == root
    return rest[1:] if same and rest[:1] in ("", "/") else None


def relative(recorded_path: str, cwd: str, roots: Sequence[str]) -> str | None:
    """A path relative to the deepest root that holds it: "" for a root, None if it is outside.

    A relative path starts from `cwd`, and a relative or empty `cwd` from the root.
    """
    if not recorded_path or "\0" in recorded_path:
        return None
    path = _canonical(recorded_path)
    if _SCHEME.match(path) or path == "~" or path.startswith("~/"):
        return None
    if not is_absolute(path) and cwd:
        path = _canonical(posixpath.join(_canonical(cwd), path))
    if not is_absolute(path):
        if path == ".." or path.startswith("../"):
            return None
        return "" if path == "." else path
    inside = (_under(path, _canonical(root)) for root in roots if root)
    return min((name for name in inside if name is not None), key=len, default=None)


def as_on_disk(root: str | os.PathLike[str], name: str) -> str:
    """A root-relative name in the case that the disk has, where the system ignores case."""
    if not _IGNORES_CASE:
        return name
    parts = name.split("/")
    for at, part in enumerate(parts):
        try:
            listed = os.listdir(os.path.join(root, *parts[:at]))
        except (OSError, ValueError):
            break
        if part not in listed:
            parts[at] = next((one for one in listed if one.lower() == part.lower()), part)
    return "/".join(parts)


def suffixes(path: str) -> list[str]:
    """The shorter names by which prose or a tool may call a file: `b/c.py`, then `c.py`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(1, len(parts))]
