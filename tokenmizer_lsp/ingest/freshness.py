"""Knowing that nothing is unread without loading the readers. Hooks import this, so it is light."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from tokenmizer_lsp import __version__
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.files import replace_file
from tokenmizer_lsp.workspace.identity import Checkout
from tokenmizer_lsp.workspace.working_tree import path_digest

_MAX_FOLDERS = 5000
_CLOCK_TICK_S = 0.02
_COARSE_CLOCK_TICK_S = 2


def signature(path: os.PathLike[str] | str) -> str:
    """Changes whenever a file does, or a database's write-ahead log. Empty if there is no file."""
    name = str(path)
    parts = []
    for one in (name, f"{name}-wal") if name.endswith("db") else (name,):
        try:
            status = os.stat(one)
        except OSError:
            break
        parts.append(f"{status.st_mtime_ns:020} {status.st_size} {status.st_ino}")
    return " ".join(sorted(parts, reverse=True))


def nothing_unread(checkout: Checkout) -> bool:
    """True only if all that the last whole scan looked at is as it was then."""
    try:
        with open(_path(checkout), "rb") as file:
            seen = json.load(file)
        return (
            seen["store"] == _store_stamp(checkout)
            and all(os.environ.get(name) == value for name, value in seen["environ"].items())
            and all(signature(path) == then for path, then in seen["paths"].items())
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def look(trees: Iterable[os.PathLike[str]], others: Iterable[str]) -> dict[str, str]:
    """The signatures of all folders in the trees, and of other paths. Take them before a scan.

    Empty if they could not be relied on to change when a transcript is added.
    """
    seen, pending = {}, list(map(str, trees))
    while pending:
        folder = pending.pop()
        seen[folder] = signature(folder)
        changed_at = int(seen[folder][:20] or 0) / 1e9
        tick_s = _CLOCK_TICK_S if changed_at % 1 else _COARSE_CLOCK_TICK_S
        if len(seen) > _MAX_FOLDERS or 0 <= time.time() - changed_at < tick_s:
            return {}
        with suppress(OSError), os.scandir(folder) as entries:
            pending += [entry.path for entry in entries if entry.is_dir()]
    return seen | {path: signature(path) for path in others}


def save(checkout: Checkout, paths: Mapping[str, str], environ: Mapping[str, str | None]) -> None:
    with suppress(OSError):
        seen = {"store": _store_stamp(checkout), "environ": environ, "paths": paths}
        replace_file(_path(checkout), json.dumps(seen).encode(), durable=False)


def discard(checkout: Checkout) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_path(checkout))


def _path(checkout: Checkout) -> str:
    folder = locations.repository_folder(checkout.repository_id)
    return os.path.join(folder, f"scan-{path_digest(checkout.root)}.json")


def _store_stamp(checkout: Checkout) -> list[object]:
    store = os.stat(os.path.join(locations.repository_folder(checkout.repository_id), "memory.db"))
    return [__version__, store.st_ino, store.st_size > 0]
