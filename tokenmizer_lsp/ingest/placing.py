"""Whether a recorded folder is this repository's, and what its paths mean here."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache

from tokenmizer_lsp.base.settings import PathTest
from tokenmizer_lsp.store.sources import Claim, Source
from tokenmizer_lsp.workspace import paths
from tokenmizer_lsp.workspace.identity import Checkout
from tokenmizer_lsp.workspace.working_tree import WorkingTree, git_tree, is_inside_project

_MAX_ENDING_PARTS = 20


class SessionPlace:
    """The roots that one session's paths are measured from."""

    def __init__(
        self,
        folder: str,
        roots: list[str],
        exclusions: PathTest,
        *,
        recorded: bool = True,
        here: str = "",
        branch: str = "",
    ) -> None:
        """`here` is the checkout, in which names are looked up."""
        self.folder = folder
        self._recorded, self._here, self._branch = recorded, here, branch
        roots = [*roots, *self._inner_worktree(folder)]
        self._roots = sorted(set(roots), key=len, reverse=True)
        self._exclusions = exclusions
        self.relative = lru_cache(maxsize=4096)(self._relative)
        spellings = "|".join(re.escape(root) for root in self._roots if len(root) > 3)
        self._prefix = re.compile(rf"(?:{spellings})[/\\](?=[\w.])") if spellings else None

    def _relative(self, path: str, cwd: str) -> str | None:
        cwd = cwd or self.folder
        found = paths.relative(path, cwd, [*self._roots, *self._inner_worktree(cwd)])
        if found and (inner := self._inner_worktree(found)):
            found = found[len(inner[0]) + 1 :]
        if found is None and _is_native(path):
            whole = os.path.join(cwd, path)
            if os.path.isabs(whole) and "\0" not in whole:
                found = paths.relative(os.path.realpath(whole), cwd, self._roots)
        if found is None and not self._recorded:
            found = self._by_ending(path)
        found = paths.as_on_disk(self._here, found) if found and self._here else found
        return None if found and self._exclusions(found) else found

    def _inner_worktree(self, path: str) -> list[str]:
        """The root of the worktree inside a checkout that holds this path, if there is one."""
        found = "worktrees" in path and paths.INNER_WORKTREES.fullmatch(path.replace("\\", "/"))
        if not found:
            return []
        if self._branch and f"{found[2]}/".startswith(f"{self._branch}/"):
            return [path[: found.start(2) + len(self._branch)]]
        # A worktree that is named after a branch such as `fix/cart` lies two folders deep.
        parts = found[2].split("/")
        is_deep = len(parts) > 2 and not self._has(parts[1]) and self._has(parts[2])
        return [path[: found.start(2) + len("/".join(parts[: 1 + is_deep]))]]

    def _has(self, name: str) -> bool:
        return os.path.lexists(os.path.join(self._here, name))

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

    def __init__(self, checkout: Checkout, claims: dict[str, Claim], exclusions: PathTest) -> None:
        self.checkout = checkout
        self.claims = claims
        self._exclusions = exclusions
        self.of = lru_cache(maxsize=256)(self._of)
        self._root_of = lru_cache(maxsize=4096)(self._find_root)
        self._is_ours = lru_cache(maxsize=4096)(self._is_still_ours)

    def belongs(self, folder: str) -> bool:
        return self._root_of(folder) is not None

    def takes(self, folder: str, source: Source) -> bool:
        """In a folder that was taken on evidence, a session that speaks against it is left out."""
        is_against = "against" in source.skipped_folders.get(folder, ())[:1]
        return self.belongs(folder) and (not is_against or self.claim(folder).adopted)

    def is_above(self, folder: str) -> bool:
        """Whether this is a parent folder, whose sessions may concern the repository in part."""
        folder = paths.from_uri(folder)
        if not _is_local(folder) or self.belongs(folder):
            return False
        return bool(paths.relative(self.checkout.root, "", [os.path.realpath(folder)]))

    def claim(self, folder: str) -> Claim:
        return self.claims.get(self._root_of(folder) or "", Claim())

    def _of(self, folder: str, branch: str = "", whole: bool = False) -> SessionPlace:
        """For a session recorded elsewhere, its first working folder stands for the root."""
        recorded, here = bool(folder), self.checkout.root
        is_shared = not whole and self.is_above(folder)
        own = [] if is_shared else [self._root_of(folder) or paths.from_uri(folder)]
        roots = [root for root in (*own, *filter(self._is_ours, self.claims)) if root]
        folder = paths.from_uri(folder) or here
        return SessionPlace(
            folder, roots, self._exclusions, recorded=recorded, here=here, branch=branch
        )

    def _find_root(self, folder: str) -> str | None:
        folder, found = paths.from_uri(folder), None
        if is_local := _is_local(folder):
            folder = os.path.realpath(folder)
            found = living_tree(folder)
            if found and self._is_this_repository(found):
                return found.root
        # Unless a repository lies in between, a folder belongs to the known root above it.
        for root in sorted(self.claims, key=len, reverse=True):
            if is_local and (found is None or len(found.root) < len(root)):
                if is_inside_project(folder, root) and self._is_ours(root):
                    return root
            elif not is_local and folder and paths.relative(folder, "", [root]) is not None:
                return root
        return None

    def _is_this_repository(self, other: WorkingTree) -> bool:
        with suppress(OSError):
            # This also holds for two spellings of a path, where case is ignored.
            if os.path.samefile(other.main_root, self.checkout.main_root):
                return True
        return other.noted_id() == self.checkout.repository_id

    def _is_still_ours(self, root: str) -> bool:
        """False for a former folder in which another project has been started since."""
        if root == self.checkout.root or not os.path.isdir(root):
            return True
        found = living_tree(root)
        if found and found.root == root:
            return self._is_this_repository(found)
        return not self.claims[root].left


def living_tree(real_folder: str) -> WorkingTree | None:
    """Not a worktree whose repository has moved away from under it."""
    found = git_tree(real_folder)
    return found if found and os.path.isdir(found.git_folder) else None


def _is_local(folder: str) -> bool:
    return os.path.isabs(folder) and "\0" not in folder
