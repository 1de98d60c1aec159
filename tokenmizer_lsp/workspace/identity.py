"""Which repository a folder belongs to. Hooks and prompts import this, so it stays light."""

from __future__ import annotations

import os
import sys
from functools import cached_property

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.workspace.working_tree import (
    WorkingTree,
    git_tree,
    path_digest,
    project_ancestors,
    record_path,
)

_MAX_SOCKET_PATH_BYTES = 100
_PROJECT_FILES = frozenset(
    """.hg .svn .jj .tokenmizer.toml pyproject.toml setup.py requirements.txt package.json deno.json
    Cargo.toml go.mod pom.xml build.gradle build.gradle.kts Gemfile composer.json mix.exs
    pubspec.yaml Package.swift""".split()  # noqa: SIM905
)
_PART_NAMES = frozenset(["src", "lib", "test", "tests", "docs", "scripts", "include", "internal"])


class Checkout(WorkingTree):
    """A working tree and the memory that it uses, which a repository's worktrees share."""

    @cached_property
    def repository_id(self) -> str:
        """The name of its memory, which stays the same through moves and across clones."""
        if noted := self.noted_id():
            return noted
        from tokenmizer_lsp.workspace.recognition import recognise

        return recognise(self).memory


def socket_path(root: str) -> str:
    """Where the server for a checkout listens. On Windows, a file that names its pipe."""
    path = os.path.join(locations.data_folder(), "run", f"{path_digest(root)}.sock")
    if sys.platform != "win32" and len(os.fsencode(path)) > _MAX_SOCKET_PATH_BYTES:
        return f"/tmp/tokenmizer-lsp-{os.getuid()}/{path_digest(path)}.sock"
    return path


def find_checkout(folder: str) -> Checkout:
    """The git working tree around a folder; else a remembered project around it; else itself."""
    folder = os.path.realpath(folder)
    if tree := git_tree(folder):
        return Checkout(tree.root, tree.main_root, tree.git_folder)
    below = ""
    for parent in project_ancestors(folder):
        known = Checkout(parent, parent)
        is_known = os.path.exists(record_path(parent)) or os.path.isdir(
            locations.repository_folder(known.path_id())
        )
        if is_known and (not below or _is_part_of(below, parent)):
            return known
        below = parent
    return Checkout(folder, folder)


def _is_part_of(child: str, parent: str) -> bool:
    """Outside git, a folder may as well hold several projects, which have to stay apart."""
    return (
        os.path.basename(child) in _PART_NAMES
        or os.path.exists(os.path.join(child, "__init__.py"))
        or any(os.path.exists(os.path.join(parent, name)) for name in _PROJECT_FILES)
    )
