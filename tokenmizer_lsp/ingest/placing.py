"""Whether a recorded folder is this repository's, and what its paths mean here."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from functools import lru_cache

from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.workspace import paths
from tokenmizer_lsp.workspace.identity import Checkout, git_checkout, is_inside_project

# Assistants make worktrees inside the checkout, and remove them when they are done.
_INNER_WORKTREE = re.compile(r".*[/\\]\.(?:\w+[/\\])?worktrees[/\\][^/\\]+")
_MAX_ENDING_PARTS = 20


class Exclusions:
    def __init__(self, settings: Settings) -> None:
        self.covers: Callable[[str], bool] = lambda path: False
        if settings.exclude_paths:
            import pathspec

            spec = pathspec.GitIgnoreSpec.from_lines(settings.exclude_paths)
            self.covers = lru_cache(maxsize=4096)(spec.match_file)


class Place:
    """The roots that one session's paths are measured from."""

    def __init__(
        self, folder: str, roots: list[str], exclusions: Exclusions, *, recorded: bool = True
    ) -> None:
        self.folder = folder
        self._recorded = recorded
        self._roots = sorted(set(roots), key=len, reverse=True)
        self._exclusions = exclusions
        self.relative = lru_cache(maxsize=4096)(self._relative)
        spellings = "|".join(re.escape(root) for root in self._roots if len(root) > 3)
        self._prefix = re.compile(rf"(?:{spellings})[/\\](?=[\w.])") if spellings else None

    def _relative(self, path: str, cwd: str) -> str | None:
        cwd = cwd or self.folder
        found = paths.relative(path, cwd, self._roots)
        if found is None and _is_native(path):
            whole = os.path.join(cwd, path)
            if os.path.isabs(whole) and "\0" not in whole:
                found = paths.relative(os.path.realpath(whole), cwd, self._roots)
        if found is None and not self._recorded:
            found = self._by_ending(path)
        return None if found and self._exclusions.covers(found) else found

    def _by_ending(self, path: str) -> str | None:
        """With no folder on record, another machine's path is the file here that it ends in."""
        if "\0" in path or os.path.lexists(path):
            return None
        parts = path.replace("\\", "/").split("/")[-_MAX_ENDING_PARTS:]
        for start in range(1, len(parts)):
            # A name alone could be any project's.
            telling = start < len(parts) - 1 or parts[start - 1] == os.path.basename(self.folder)
            name = paths.relative("/".join(parts[start:]), "", ())
            if telling and name and os.path.isfile(os.path.join(self.folder, name)):
                return name
        return None

    def shortened(self, text: str) -> str:
        """The text with the paths of the checkout's files made relative."""
        return self._prefix.sub("", text) if self._prefix else text


def _is_native(path: str) -> bool:
    """False for `~/x`, a URL or another system's path, which would pass for relative here."""
    return os.path.isabs(path) or path.startswith("..") or paths.relative(path, "", ()) is not None


class Places:
    """Valid for one import, since worktrees come and go."""

    def __init__(self, checkout: Checkout, database: Database, exclusions: Exclusions) -> None:
        self._checkout = checkout
        self._exclusions = exclusions
        self._worktrees = _remembered_worktrees(checkout, database)
        self.of = lru_cache(maxsize=256)(self._of)

    def belongs(self, folder: str) -> bool:
        return self._root_of(folder) is not None

    def _of(self, folder: str) -> Place:
        """For a session recorded elsewhere, its first working folder stands for the root."""
        recorded = bool(folder)
        folder = paths.from_uri(folder) or self._checkout.root
        roots = [self._root_of(folder) or folder, *self._worktrees]
        if inner := _INNER_WORKTREE.match(folder):
            roots.append(inner[0])
        return Place(folder, roots, self._exclusions, recorded=recorded)

    def _root_of(self, folder: str) -> str | None:
        folder = paths.from_uri(folder)
        if not os.path.isabs(folder) or "\0" in folder:
            return None
        real = os.path.realpath(folder)
        found = git_checkout(real)
        if found and found.repository_id == self._checkout.repository_id:
            return found.root
        # Unless a repository lies in between, a folder belongs to the known root above it.
        for root in sorted(self._worktrees, key=len, reverse=True):
            claimed = found is not None and len(found.root) >= len(root)
            if not claimed and is_inside_project(real, root):
                return root
        return None


def _remembered_worktrees(checkout: Checkout, database: Database) -> list[str]:
    """Every worktree ever seen, so that one's sessions are still ours once it is removed."""
    known: list[str] = json.loads(database.meta("worktrees", "[]"))
    roots = sorted({*known, *checkout.worktree_roots()})
    if roots != known:
        with database.writing():
            database.set_meta("worktrees", json.dumps(roots))
    return roots
