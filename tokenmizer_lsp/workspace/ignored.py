"""Which folders of a checkout are never listed or watched."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tokenmizer_lsp.base.decoding import decode

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ALWAYS = frozenset(
    {
        ".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".venv", ".tox", ".nox",
        ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".gradle", ".next", ".cache",
    }
)  # fmt: skip
_MAX_IGNORE_FILE_BYTES = 200_000


class IgnoredFolders:
    """Caches, environments, nested worktrees and the folders that `.gitignore` files name."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._rules: dict[str, GitIgnoreSpec | None] = {}
        self._verdicts: dict[str, bool] = {"": False}

    def __contains__(self, folder: str) -> bool:
        """Whether a root-relative folder, or one above it, is ignored."""
        verdict = self._verdicts.get(folder)
        if verdict is None:
            parent, _, name = folder.rpartition("/")
            verdict = name in _ALWAYS or parent in self or self._is_ignored(folder)
            self._verdicts[folder] = verdict
        return verdict

    def walk(
        self, start: str = "", entering: Callable[[str], None] | None = None
    ) -> Iterator[tuple[str, list[str]]]:
        """Each kept folder with the names of its files. Links to folders are not followed.

        `entering` is called with each folder before it is listed.
        """
        pending = [start]
        while pending:
            folder = pending.pop()
            if folder in self:
                continue
            if entering:
                entering(folder)
            files = []
            try:
                with os.scandir(os.path.join(self._root, folder)) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(f"{folder}/{entry.name}" if folder else entry.name)
                        else:
                            files.append(entry.name)
            except OSError:
                continue
            yield folder, files

    def _is_ignored(self, folder: str) -> bool:
        above = folder
        while above:
            above = above.rpartition("/")[0]
            if rules := self._rules_in(above):
                verdict = rules.check_file(folder[len(above) :].lstrip("/") + "/").include
                if verdict:
                    return True
                if verdict is not None:
                    break
        path = os.path.join(self._root, folder)
        is_environment = os.path.exists(os.path.join(path, "pyvenv.cfg"))
        return is_environment or "/worktrees/" in _small_text(os.path.join(path, ".git"))

    def _rules_in(self, folder: str) -> GitIgnoreSpec | None:
        if folder not in self._rules:
            text = _small_text(os.path.join(self._root, folder, ".gitignore"))
            if not folder:
                text = _small_text(os.path.join(self._root, ".git/info/exclude")) + "\n" + text
            self._rules[folder] = _compiled(text.splitlines()) if text.strip() else None
        return self._rules[folder]


def _compiled(lines: list[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except Exception:
            return False
        return True

    # A pattern with many wildcards compiles to an expression that can take very long.
    lines = [line for line in lines if line.count("*") <= 6]
    try:
        return GitIgnoreSpec.from_lines(lines)
    except Exception:  # Besides ValueError, the errors of whichever regex engine pathspec uses.
        return GitIgnoreSpec.from_lines(filter(is_valid, lines))


def _small_text(path: str) -> str:
    if not os.path.isfile(path) or os.path.islink(path):
        return ""
    try:
        with open(path, "rb") as file:
            return decode(file.read(_MAX_IGNORE_FILE_BYTES))
    except OSError:
        return ""
