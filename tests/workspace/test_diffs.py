"""What is read from git's patches agrees with the files that they were made from."""

import random

import pytest

from tests.support.transcripts import git, make_repository
from tokenmizer_lsp.workspace.diffs import PATCH_OPTIONS, parse_patch
from tokenmizer_lsp.workspace.git import run_git

NAMES = ["plain.py", "a b/é b/c.txt", 'quo"te\t.txt', "diff --git a.txt"]
ROWS = ["", "-- a", "++ b", "@@ -1 +1 @@", "diff --git a/x b/x", "\\ c", "crlf\r", "word"]


@pytest.mark.parametrize("context", ["-U0", "-U1000"])
def test_each_hunk_is_where_its_lines_are(tmp_path, context):
    chance = random.Random(1)
    old, new = ({name: [*chance.choices(ROWS, k=30), "end"] for name in NAMES} for _ in range(2))
    make_repository(tmp_path, {name: "\n".join(rows) for name, rows in old.items()})
    for name, rows in new.items():
        (tmp_path / name).write_bytes("\n".join(rows).encode())
    git(tmp_path, "commit", "-qam", "Second")
    patch = run_git(tmp_path, "diff", *PATCH_OPTIONS, context, revisions=["HEAD~1", "HEAD"])
    diffs = {diff.path: diff for diff in parse_patch(patch)}
    assert diffs.keys() == new.keys()
    for name, diff in diffs.items():
        grown = sum(len(hunk.added) - len(hunk.removed) for hunk in diff.hunks)
        assert grown == len(new[name]) - len(old[name])
        for hunk in diff.hunks:
            assert hunk.added == new[name][hunk.start : hunk.start + len(hunk.added)]
        assert context == "-U0" or diff.lines == new[name]
