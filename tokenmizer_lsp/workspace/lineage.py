"""What a checkout's git history says of where it came from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property

from tokenmizer_lsp.workspace.git import run_git
from tokenmizer_lsp.workspace.working_tree import WorkingTree

_REFLOG_BYTES = 200_000
_MAX_REFLOG_ENTRIES = 200
_MAX_MERGES = "2000"
_REFLOG_ENTRY = re.compile(r"(?m)^[0-9a-f]+ ([0-9a-f]{40,64}) [^\t\n]*\t?(.*)$")
_MERGED_BRANCH = re.compile(
    r"(?m)^(?:Merge (?:remote-tracking )?branch '([^'\n]+)'|merge (\S+):"
    r"|Merge pull request \S+ from [^/\s]+/(\S+)|checkout: moving from \S+ to (\S+))"
)


class Lineage:
    """Each answer is read once, so this is for one piece of work."""

    def __init__(self, checkout: WorkingTree) -> None:
        self._checkout = checkout
        self._subjects: dict[str, str | None] = {}

    @cached_property
    def _reflog(self) -> list[tuple[str, str]]:
        """The commits that HEAD has stood at, oldest first, each with how it got there."""
        if not self._checkout.git_folder:
            return []
        try:
            with open(os.path.join(self._checkout.common_folder, "logs", "HEAD"), "rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _REFLOG_BYTES))
                return _REFLOG_ENTRY.findall(os.fsdecode(file.read()))
        except OSError:
            listed = self._git(
                "log", "--walk-reflogs", f"-{_MAX_REFLOG_ENTRIES}", "--format=%H %gs"
            )
            return [line.partition(" ")[::2] for line in reversed(listed.splitlines())]

    def head(self) -> str:
        return self._reflog[-1][0] if self._reflog else ""

    def made(self) -> list[str]:
        """The commits that were made in this checkout and not fetched, oldest first."""
        return [commit for commit, how in self._reflog if how.startswith("commit")]

    def subjects(self, commits: Iterable[str]) -> dict[str, str]:
        """The subject of each of these commits that this repository has. They may be shortened."""
        asked = [one for one in commits if re.fullmatch("[0-9a-f]{7,64}", one)]
        if new := [one for one in asked if one not in self._subjects]:
            options = ("--no-walk", "--ignore-missing", "--format=%H %s", "--stdin")
            listed = self._git("log", *options, stdin="\n".join(new) + "\n").split("\n")
            for one in new:
                held = (line.partition(" ")[2] for line in listed if line.startswith(one))
                self._subjects[one] = next(held, None)
        return {one: text for one in asked if (text := self._subjects[one]) is not None}

    @cached_property
    def branches(self) -> set[str]:
        """The branches that it has, and those that it merged or had checked out."""
        names = self._git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        found = {re.sub("^refs/(heads|remotes/[^/]+)/", "", name) for name in names.split()}
        merges = self._git("log", "--merges", f"-{_MAX_MERGES}", "--format=%s")
        told = "\n".join([merges, *(how for _, how in self._reflog)])
        return found | {"".join(groups) for groups in _MERGED_BRANCH.findall(told)}

    def _git(self, command: str, *options: str, stdin: str = "") -> str:
        in_git = self._checkout.git_folder
        return (
            (run_git(self._checkout.root, command, *options, stdin=stdin) or "") if in_git else ""
        )
