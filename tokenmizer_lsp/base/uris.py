"""Between URIs and paths, of whichever system wrote them. Hooks import this, so it stays light."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import PurePath

_REMOTE_HOST = re.compile(r"^vscode-remote://[^/]*")


def from_uri(uri_or_path: str) -> str:
    """The path of a `file:` or remote URI on its own machine. Anything else comes back as it is."""
    uri_or_path = _REMOTE_HOST.sub("file://", uri_or_path)
    if uri_or_path[:6].lower() != "file:/":
        return uri_or_path
    from urllib.parse import unquote

    path = uri_or_path[5:]
    if path.startswith("//"):
        host, slash, rest = path[2:].partition("/")
        if host.lower() in ("", "localhost"):
            path = slash + rest
    path = unquote(path, errors="surrogateescape")
    return path[1:] if re.match(r"/[A-Za-z]:(?:[/\\]|$)", path) else path


def is_absolute(path: str) -> bool:
    """Whether a path of any system needs no working folder."""
    return path.startswith(("/", "\\", "~/", "~\\")) or path[1:3] in (":", ":/", ":\\")


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so a Windows share's name has to be part of the path."""
    from urllib.parse import quote

    return f"file:///{quote(os.fsencode(path.as_posix().removeprefix('/')), safe='/:')}"
