"""Commits and ranges as people name them, and the diffs that they stand for."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.workspace.commits import GitCommit, uncommitted_diffs
from tokenmizer_lsp.workspace.diffs import PATCH_OPTIONS, FileDiff, parse_patch
from tokenmizer_lsp.workspace.git import run_git
from tokenmizer_lsp.workspace.tree import Tree

_WHOLE_FILES = ("-U1000000", "-M")
_TRUNKS = ("origin/HEAD", "main", "master", "origin/main", "origin/master", "trunk", "develop")


@dataclass(frozen=True, slots=True)
class Span:
    """The work between two commits, or between a commit and the checkout."""

    base: str
    head: str
    """Empty for the checkout as it is."""
    base_at: float
    head_at: float
    commits: frozenset[str]
    diffs: list[FileDiff]
    """With the whole of each file's new text."""


def find_commit(tree: Tree, name: str) -> GitCommit | None:
    found = run_git(tree.root, "rev-parse", "-q", "--verify", revisions=[f"{name}^{{commit}}"])
    if not found or not found.strip().isalnum():
        return None
    shown = run_git(tree.root, "log", "-1", "--format=%ct %s", revisions=[found.strip()]) or "0"
    at, _, subject = shown.partition(" ")
    return GitCommit(found.strip(), float(at), clip(mask(subject[:1000]), 200))


def span_of_commit(tree: Tree, commit: GitCommit) -> Span:
    return _span(tree, find_commit(tree, f"{commit.hash}^"), commit)


def span_of_range(tree: Tree, name: str) -> Span:
    """`A..B` is what B has since it left A. `A` runs to the checkout; nothing is this branch."""

    def commit(part: str) -> GitCommit:
        if found := find_commit(tree, part or "HEAD"):
            return found
        within = f" in the range {clip(name, 80)!r}" if part != name else ""
        raise BadArgument(f"review: there is no commit or branch {clip(part, 80)!r}{within}")

    if run_git(tree.root, "rev-parse", "--git-dir") is None:
        raise UserError(f"review: {tree.root} is not a git repository, or git is not installed")
    if not name:
        return _span(tree, _branch_point(tree), None)
    first, *rest = re.split(r"\.{2,3}", name, maxsplit=1)
    start, head = commit(first), commit(rest[0] if rest else "")
    if not (base := _merge_base(tree, start.hash, head.hash)):
        raise BadArgument(f"review: the two ends of {clip(name, 80)!r} share no history")
    return _span(tree, base, head if rest else None)


def _branch_point(tree: Tree) -> GitCommit | None:
    """Where this branch left the main one. On that one itself, what is not pushed counts."""
    branch = (run_git(tree.root, "symbolic-ref", "-q", "--short", "HEAD") or "").strip()
    trunks = ["@{upstream}"] if branch in _TRUNKS else _TRUNKS
    points = filter(None, (_merge_base(tree, trunk, "HEAD") for trunk in trunks))
    return max(points, key=lambda point: point.at, default=None) or find_commit(tree, "HEAD")


def _merge_base(tree: Tree, one: str, other: str) -> GitCommit | None:
    found = run_git(tree.root, "merge-base", revisions=[one, other])
    return find_commit(tree, found.strip()) if found else None


def _span(tree: Tree, base: GitCommit | None, head: GitCommit | None) -> Span:
    """With no base, it starts from an empty repository."""
    root = tree.root
    start = base.hash if base else (run_git(root, "hash-object", "-ttree", "--stdin") or "").strip()
    end = head.hash if head else "HEAD"
    listed = run_git(root, "rev-list", revisions=[end, *([f"^{start}"] if base else [])]) or ""
    if head:
        patch = run_git(root, "diff", *PATCH_OPTIONS, *_WHOLE_FILES, revisions=[start, end])
        diffs = None if patch is None else list(parse_patch(patch))
    else:
        diffs = uncommitted_diffs(tree, start, *_WHOLE_FILES)
    if diffs is None:
        raise UserError(f"git could not compare {start[:7]} with {end[:7]}, or took too long")
    base_at, head_at = base.at if base else 0, head.at if head else math.inf
    return Span(
        start, head.hash if head else "", base_at, head_at, frozenset(listed.split()), diffs
    )
