"""Whether a session that was recorded in an unknown folder was work on this repository."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tokenmizer_lsp.assistants.parsing.reader import Batch
from tokenmizer_lsp.base.events import Command, Edit, Event, Read
from tokenmizer_lsp.store.sources import Kinship
from tokenmizer_lsp.workspace import paths
from tokenmizer_lsp.workspace.anchors import essences
from tokenmizer_lsp.workspace.identity import Checkout
from tokenmizer_lsp.workspace.lineage import Lineage
from tokenmizer_lsp.workspace.tree import Tree
from tokenmizer_lsp.workspace.working_tree import address_of

_COMMIT_RECEIPT = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.{1,40})", re.MULTILINE)
_COMMON_BRANCHES = frozenset(
    ["", "main", "master", "trunk", "dev", "develop", "development", "staging", "next", "test"]
)
_DISTINCTIVE_BRANCH_WORDS = 4
_DISTINCTIVE_LINE_BYTES = 20
_MAX_DEPTH = 5
"""How far below its checkout's root a session may have been started."""


class Finding(NamedTuple):
    verdict: Kinship
    root: str
    """The recorded folder, or one above it, that stood where the checkout's root does."""
    why: str = ""


class Examiner:
    def __init__(self, checkout: Checkout, tree: Tree) -> None:
        self.lineage = Lineage(checkout)
        self._checkout, self._tree = checkout, tree
        self._remote = checkout.remote()
        hosted = "" if os.path.isabs(self._remote) else self._remote.rpartition("/")[2]
        names = "|".join(re.escape(name) for name in (checkout.name, hosted) if name)
        self._name = re.compile(rf"(?:^|[/\\])(?:{names})(?![a-z])", re.IGNORECASE)

    def has_our_name(self, folder: str) -> bool:
        """As in `shop`, `shop-2` or `worktrees/shop/fix`, outside what it shares with our path."""
        above = map(str, Path(self._checkout.main_root).parents)
        own = next(filter(None, (paths.relative(folder, "", [one]) for one in above)), folder)
        return bool(self._name.search(own))

    def examine(self, folder: str, batches: Sequence[Batch]) -> Finding:
        events = [event for batch in batches for event in batch.events]
        root = self._root(folder, events)
        remotes = {address_of(batch.remote) for batch in batches if batch.remote}
        is_named = self.has_our_name(folder)
        firm, likely = list[str](), ["it has this repository's name"] * is_named

        def weigh(why: str, *, is_firm: object) -> None:
            (firm if is_firm else likely).append(why)

        if self._made_a_commit(root, events):
            firm.append("it made a commit of this repository")
        elif self._is_unfamiliar(root, events):
            return Finding("against", root)
        if self._remote in remotes:
            firm.append("it had this repository's remote")
        # Projects that began from one template also share commits, branch names and some lines.
        if self.lineage.subjects(batch.commit for batch in batches):
            weigh("it started from a commit of this repository", is_firm=is_named)
        branches = {event.branch for event in events} - _COMMON_BRANCHES
        for branch in sorted(branches and branches & self.lineage.branches):
            words = len(re.findall(r"[^\W_]+", branch))
            is_firm = is_named or words >= _DISTINCTIVE_BRANCH_WORDS
            if is_firm or folder.endswith(branch):
                weigh(f"it worked on this repository's branch {branch}", is_firm=is_firm)
        kept, written, files = self._surviving_lines(root, events)
        if kept and kept * 4 >= written:
            is_much = kept >= 8 or files > 1 or (is_named and kept > 1) or kept == written > 1
            is_firm = is_much and kept * 3 >= written * 2 and not os.path.isdir(folder)
            weigh("lines that it wrote are in this checkout", is_firm=is_firm)
        if firm and not (self._remote and remotes and self._remote not in remotes):
            return Finding("firm", root, firm[0])
        reasons = firm or likely
        return Finding("likely", root, reasons[-1]) if reasons else Finding("none", root)

    def _root(self, folder: str, events: list[Event]) -> str:
        """The choice of root that puts most of the session's files in this checkout."""
        candidates = [folder]
        while len(candidates) <= _MAX_DEPTH:
            above = re.sub(r"[/\\][^/\\]*$", "", candidates[-1])
            below = paths.relative(folder, "", [above])
            if not below:
                break
            candidates.append(above)

        def score(root: str) -> tuple[int, bool]:
            below = paths.relative(folder, "", [root]) or ""
            if not Path(self._checkout.root, below).is_dir():
                return -1, False
            found = sum(map(self._tree.exists, _files(root, events)))
            return found, re.split(r"[/\\]", root)[-1] == self._checkout.name

        return max(candidates, key=score)

    def _made_a_commit(self, root: str, events: list[Event]) -> bool:
        receipts: dict[str, str] = {}
        for event in events:
            body = event.body
            if isinstance(body, Command) and "commit" in body.command:
                # A session about another project may have stepped over here to commit.
                targets = re.findall(r"(?:\bcd|\s-C) +[\"']?([^\s\"';&]+)", body.command)
                if all(
                    paths.relative(one, event.cwd, [root]) is not None for one in (".", *targets)
                ):
                    receipts |= dict(_COMMIT_RECEIPT.findall(body.output))
        held = self.lineage.subjects(receipts)
        return any(text.startswith(receipts[commit].rstrip()) for commit, text in held.items())

    def _is_unfamiliar(self, root: str, events: list[Event]) -> bool:
        """Whether the files that the session found in its folder are, nearly all, not here."""
        found = [name for name, first in _files(root, events).items() if not _creates(first)]
        return len(found) >= 3 and sum(map(self._tree.exists, found)) * 4 < len(found)

    def _surviving_lines(self, root: str, events: list[Event]) -> tuple[int, int, int]:
        """How many distinctive lines that it wrote are here, of how many, and in how many files."""
        written: dict[str, set[bytes]] = {}
        for event in events:
            edit = event.body
            if isinstance(edit, Edit) and (name := paths.relative(edit.path, event.cwd, [root])):
                lines = written.setdefault(name, set())
                for hunk in edit.hunks:
                    old, new = set(essences(hunk.old)), set(essences(hunk.new))
                    lines -= old - new
                    lines |= {line for line in new - old if len(line) >= _DISTINCTIVE_LINE_BYTES}
        kept = [
            len(lines.intersection(essences(self._tree.text(name) or "")))
            for name, lines in written.items()
        ]
        return sum(kept), sum(map(len, written.values())), sum(map(bool, kept))


def _files(root: str, events: list[Event]) -> dict[str, Edit | Read]:
    """The files under a root that a session touched, each with its first use."""
    found: dict[str, Edit | Read] = {}
    for event in events:
        body = event.body
        if isinstance(body, Edit | Read) and (name := paths.relative(body.path, event.cwd, [root])):
            found.setdefault(name, body)
    return found


def _creates(use: Edit | Read) -> bool:
    return isinstance(use, Edit) and (use.change == "create" or not any(h.old for h in use.hunks))
