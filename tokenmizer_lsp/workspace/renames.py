"""Renames of files and folders: the log of those that were seen, git's, and following them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from tokenmizer_lsp.workspace import log_file
from tokenmizer_lsp.workspace.git import run_git

Move = tuple[str, str]
"""The old and the new root-relative name of a file or a folder."""

LOG_FILE = "renames.jsonl"
GIT_CACHE_FILE = "git-renames.jsonl"
_GIT_COMMITS = 1000
_MAX_NAMES = 64


class Renames:
    """Moves, given oldest first, as chains that can be followed either way."""

    def __init__(self, moves: Iterable[Move]) -> None:
        self._forward: dict[str, list[str]] = {}
        self._backward: dict[str, list[str]] = {}
        self._old_by_base: dict[str, set[str]] = {}
        for old, new in moves:
            if old and new and old != new:
                self._forward.setdefault(old, []).append(new)
                self._backward.setdefault(new, []).append(old)
                self._old_by_base.setdefault(old.rpartition("/")[2], set()).add(old)

    def later(self, path: str) -> Iterator[str]:
        """The names that a file went on to have, the newest move first."""
        return _reachable(path, self._forward)

    def earlier(self, path: str) -> Iterator[str]:
        return _reachable(path, self._backward)

    def former_paths(self, base_name: str) -> set[str]:
        return self._old_by_base.get(base_name, set())


def _reachable(path: str, steps: dict[str, list[str]]) -> Iterator[str]:
    seen, pending = {path}, [path] if steps else []
    while pending and len(seen) < _MAX_NAMES:
        name = pending.pop()
        if name != path:
            yield name
        ends = [index for index, char in enumerate(name) if char == "/"]
        for end in (*ends, len(name)):
            for other in steps.get(name[:end], ()):
                if (moved := other + name[end:]) not in seen:
                    seen.add(moved)
                    pending.append(moved)


def record(data_folder: Path, moves: Iterable[Move]) -> None:
    log_file.append(data_folder / LOG_FILE, moves)


def recorded(data_folder: Path) -> list[Move]:
    return _read(data_folder / LOG_FILE)


def _read(path: Path) -> list[Move]:
    return [(str(old), str(new)) for old, new in log_file.read(path, width=2)]


def in_git(root: Path, data_folder: Path) -> list[Move]:
    """The renames in recent commits, which are read once, and those that are staged."""
    if not (root / ".git").exists():
        return []
    head = (run_git(root, "rev-parse", "--verify", "-q", "HEAD") or "").strip()
    if not head:
        return []
    # The first row names the commit up to which the rest were read.
    (known_head, _), *moves = _read(data_folder / GIT_CACHE_FILE) or [("", "")]
    options = ("-M", "--diff-filter=R", "--name-status", "-z")
    if known_head != head:
        log = ("log", "--reverse", "--format=", f"-n{_GIT_COMMITS}")
        since = [f"^{known_head}"] if known_head.isalnum() else []
        listed = run_git(root, *log, *options, "--ignore-missing", revisions=[head, *since])
        moves = list(dict.fromkeys([*moves, *_parsed(listed)]))
        log_file.replace(data_folder / GIT_CACHE_FILE, [(head, ""), *moves])
    return [*moves, *_parsed(run_git(root, "diff", "--cached", *options))]


def _parsed(listed: str | None) -> list[Move]:
    fields = (listed or "").split("\0")
    return list(zip(fields[1::3], fields[2::3], strict=False))
