"""A working tree as the disk shows it. Hooks and prompts import this, so it stays light."""

from __future__ import annotations

import json
import os
import re
from hashlib import blake2b
from typing import Any

from tokenmizer_lsp.base import locations

_MAX_CONFIG_BYTES = 200_000
_REMOTE = r'(?m)^\s*\[remote "(.*)"\][^\[]*?^\s*url\s*=\s*"?(.*?)"?\s*$'


class WorkingTree:
    """A repository's worktrees have different roots and share a main root."""

    def __init__(self, root: str, main_root: str, git_folder: str = "") -> None:
        self.root, self.main_root, self.git_folder = root, main_root, git_folder
        self.common_folder = git_folder and _common_folder(git_folder)
        """The git folder that the worktrees share."""

    @property
    def name(self) -> str:
        return os.path.basename(self.main_root).removesuffix(".git") or "project"

    def noted_id(self) -> str:
        """The id in its record. Empty if there is none, or if the folder may have been replaced."""
        noted = read_record(record_path(self.main_root))
        if not noted or (noted.get("birth"), noted.get("remote")) != (self.birth(), self.remote()):
            return ""
        is_plain = not self.git_folder and os.path.isdir(self.root)
        return (
            "" if is_plain and os.stat(self.root).st_ino != noted.get("inode") else noted["memory"]
        )

    def path_id(self) -> str:
        """The id of a repository that is first met at this path."""
        readable = "".join(c if c.isascii() and c.isalnum() else "-" for c in self.name.lower())
        return f"{readable[:24]}-{path_digest(self.main_root)}"

    def birth(self) -> int:
        """When `git init` or `git clone` made it, in nanoseconds. 0 outside git."""
        # Nothing writes to these afterwards, and a move keeps their times.
        for name in ("description", "objects/info") if self.git_folder else ():
            if os.path.exists(path := os.path.join(self.common_folder, name)):
                return os.stat(path).st_mtime_ns
        return 0

    def remote(self) -> str:
        """The address of `origin`, or of its only remote."""
        if not self.git_folder:
            return ""
        try:
            with open(os.path.join(self.common_folder, "config"), "rb") as file:
                urls = dict(re.findall(_REMOTE, os.fsdecode(file.read(_MAX_CONFIG_BYTES))))
        except OSError:
            return ""
        url = urls.get("origin") or (next(iter(urls.values())) if len(urls) == 1 else "")
        return address_of(os.path.join(self.main_root, url) if url.startswith(".") else url)

    def branch(self) -> str:
        """Empty outside git and on a detached head."""
        head = _first_line(os.path.join(self.git_folder, "HEAD")) if self.git_folder else ""
        if head.endswith("/.invalid"):
            # The references are in a reftable, which only git can read.
            from tokenmizer_lsp.workspace.git import run_git

            head = (run_git(self.root, "symbolic-ref", "HEAD") or "").strip()
        return head.partition("refs/heads/")[2]

    def worktree_roots(self) -> list[str]:
        """Every worktree that git still lists, whether or not its folder exists."""
        roots = [self.root, self.main_root]
        listing = os.path.join(self.common_folder, "worktrees")
        for name in os.listdir(listing) if self.git_folder and os.path.isdir(listing) else ():
            if pointer := _first_line(os.path.join(listing, name, "gitdir")):
                marker = os.path.normpath(os.path.join(listing, name, pointer))
                roots.append(os.path.dirname(marker))
        return list(dict.fromkeys(roots))


def address_of(url: str) -> str:
    """A remote's host and path, the same over SSH and HTTPS, and without any credentials."""
    if found := re.match(r"(?!file:)(?:[\w+]+://(?:[^/]*@)?|(?:[^/@]*@)?(?=[\w.-]{2,}:))", url):
        url = re.sub(r":(?:\d+/|/)?", "/", url[found.end() :].partition("?")[0], count=1).lower()
    elif url:
        url = os.path.normpath(url.removeprefix("file://"))
    return url.rstrip("/").removesuffix(".git").rstrip("/\\")


def path_digest(path: str) -> str:
    return blake2b(os.fsencode(os.path.normcase(path)), digest_size=8).hexdigest()


def records_folder() -> str:
    return os.path.join(locations.data_folder(), "checkouts")


def record_path(root: str) -> str:
    """The file that says which memory the checkout at this path uses."""
    return os.path.join(records_folder(), f"{path_digest(root)}.json")


def read_record(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            found = json.load(file)
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) and found.get("memory") else {}


def git_tree(real_folder: str) -> WorkingTree | None:
    for root in project_ancestors(real_folder):
        marker = os.path.join(root, ".git")
        if os.path.isdir(marker):
            return WorkingTree(root, root, marker)
        if pointer := _first_line(marker).partition("gitdir:")[2].strip():
            git_folder = os.path.realpath(os.path.join(root, pointer))
            common = _common_folder(git_folder)
            if common == git_folder:
                return WorkingTree(root, root, git_folder)
            bare = os.path.basename(common) != ".git"
            return WorkingTree(root, common if bare else os.path.dirname(common), git_folder)
    return None


def project_ancestors(folder: str) -> list[str]:
    """The folder and its parents. A home or root folder does not own the projects under it."""
    home = os.path.realpath(os.path.expanduser("~"))
    found = [folder]
    while True:
        parent = os.path.dirname(found[-1])
        if home in (found[-1], parent) or parent == os.path.dirname(parent):
            return found
        found.append(parent)


def is_inside_project(real_folder: str, root: str) -> bool:
    return os.path.normcase(root) in map(os.path.normcase, project_ancestors(real_folder))


def _common_folder(git_folder: str) -> str:
    pointer = _first_line(os.path.join(git_folder, "commondir"))
    return os.path.realpath(os.path.join(git_folder, pointer)) if pointer else git_folder


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except (OSError, ValueError):
        return ""
