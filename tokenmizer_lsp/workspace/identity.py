"""Which repository a folder belongs to. Hooks and prompts import this, so it stays light."""

from __future__ import annotations

import os
import sys
from hashlib import blake2b
from typing import NamedTuple

from tokenmizer_lsp.base import locations

_MAX_SOCKET_PATH_BYTES = 100


class Checkout(NamedTuple):
    """One working tree. A repository's worktrees have different roots and share an id."""

    root: str
    main_root: str
    git_folder: str = ""

    @property
    def name(self) -> str:
        return os.path.basename(self.main_root).removesuffix(".git") or "project"

    @property
    def repository_id(self) -> str:
        readable = "".join(c if c.isascii() and c.isalnum() else "-" for c in self.name.lower())
        return f"{readable[:24]}-{path_digest(self.main_root)}"

    def branch(self) -> str:
        """Empty outside git and on a detached head."""
        head = _first_line(os.path.join(self.git_folder, "HEAD")) if self.git_folder else ""
        return head.partition("refs/heads/")[2].removeprefix(".invalid")

    def worktree_roots(self) -> list[str]:
        """Every worktree that git still lists, whether or not its folder exists."""
        roots = [self.root, self.main_root]
        listing = os.path.join(_common_folder(self.git_folder), "worktrees")
        for name in os.listdir(listing) if self.git_folder and os.path.isdir(listing) else ():
            if pointer := _first_line(os.path.join(listing, name, "gitdir")):
                marker = os.path.normpath(os.path.join(listing, name, pointer))
                roots.append(os.path.dirname(marker))
        return list(dict.fromkeys(roots))


def path_digest(path: str) -> str:
    return blake2b(os.fsencode(os.path.normcase(path)), digest_size=8).hexdigest()


def socket_path(root: str) -> str | None:
    """Where the server for a checkout listens. None on Windows, which has no socket."""
    if sys.platform == "win32":
        return None
    data = locations.data_folder()
    path = os.path.join(data, "run", f"{path_digest(root)}.sock")
    if len(os.fsencode(path)) > _MAX_SOCKET_PATH_BYTES:
        return f"/tmp/tokenmizer-lsp-{os.getuid()}/{path_digest(path)}.sock"
    return path


def find_checkout(folder: str) -> Checkout:
    """The git working tree around a folder; else a remembered project around it; else itself."""
    folder = os.path.realpath(folder)
    if checkout := git_checkout(folder):
        return checkout
    for parent in _project_ancestors(folder):
        known = Checkout(parent, parent)
        if os.path.isdir(locations.repository_folder(known.repository_id)):
            return known
    return Checkout(folder, folder)


def git_checkout(real_folder: str) -> Checkout | None:
    for root in _project_ancestors(real_folder):
        marker = os.path.join(root, ".git")
        if os.path.isdir(marker):
            return Checkout(root, root, marker)
        if pointer := _first_line(marker).partition("gitdir:")[2].strip():
            git_folder = os.path.realpath(os.path.join(root, pointer))
            common = _common_folder(git_folder)
            if common == git_folder:
                return Checkout(root, root, git_folder)
            bare = os.path.basename(common) != ".git"
            return Checkout(root, common if bare else os.path.dirname(common), git_folder)
    return None


def _project_ancestors(folder: str) -> list[str]:
    """The folder and its parents. A home or root folder does not own the projects under it."""
    home = os.path.realpath(os.path.expanduser("~"))
    found = [folder]
    while True:
        parent = os.path.dirname(found[-1])
        if home in (found[-1], parent) or parent == os.path.dirname(parent):
            return found
        found.append(parent)


def is_inside_project(real_folder: str, root: str) -> bool:
    return os.path.normcase(root) in map(os.path.normcase, _project_ancestors(real_folder))


def _common_folder(git_folder: str) -> str:
    pointer = _first_line(os.path.join(git_folder, "commondir"))
    return os.path.realpath(os.path.join(git_folder, pointer)) if pointer else git_folder


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except (OSError, ValueError):
        return ""
