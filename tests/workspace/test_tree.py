import os
import queue
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.support.server import PATIENCE_S
from tokenmizer_lsp.ingest import folder_events
from tokenmizer_lsp.ingest.workspace_watch import WorkspaceWatcher
from tokenmizer_lsp.workspace import renames
from tokenmizer_lsp.workspace.ignored import IgnoredFolders
from tokenmizer_lsp.workspace.tree import Tree


@pytest.fixture
def root(tmp_path):
    (tmp_path / "my app").mkdir()
    return tmp_path / "my app"


def write(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"The text of {name}\n" * 5)


def tree_of(root, **options):
    return Tree(root, root.parent / "data", **options)


def git(root, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "-C", root, *identity, *arguments], check=True, capture_output=True)


def test_a_partial_name_links_only_when_it_is_unique(root):
    write(root, "shop/cart.py", "shop/util.py", "admin/util.py")
    tree = tree_of(root)
    assert tree.locate("cart.py") == "shop/cart.py"
    assert tree.locate("util.py") is None
    assert tree.locate("art.py") is None
    assert tree.names("shop/cart.py") == ["shop/cart.py", "cart.py"]
    assert tree.names("shop/util.py") == ["shop/util.py"]


def test_a_new_twin_makes_a_name_ambiguous(root):
    write(root, "shop/cart.py")
    tree = tree_of(root)
    assert tree.locate("cart.py") == "shop/cart.py"
    write(root, "admin/cart.py")
    assert tree.changed(["admin/cart.py"])
    assert tree.locate("cart.py") is None
    assert not tree.changed(["shop/cart.py"])


def test_ignored_folders_do_not_make_a_name_ambiguous(root):
    write(root, "web/app.js", "node_modules/x/app.js", "dist/app.js", "web/out/app.js")
    write(root, "env/pyvenv.cfg", "env/app.js", "trees/fix/web/app.js")
    (root / "trees/fix/.git").write_text("gitdir: ../../.git/worktrees/fix\n")
    (root / ".gitignore").write_bytes(b"\xef\xbb\xbf/dist\r\n!\r\n[\r\n")
    (root / "web/.gitignore").write_text("out/\n")
    assert tree_of(root).locate("app.js") == "web/app.js"


def test_moves_from_every_source_form_one_chain(root):
    write(root, "a.py")
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "First")
    git(root, "mv", "a.py", "b é.py")
    assert tree_of(root).locate("a.py") == "b é.py"
    git(root, "commit", "-m", "Second")
    assert tree_of(root).locate("a.py") == "b é.py"
    git(root, "mv", "b é.py", "c.py")
    git(root, "commit", "-m", "Third")
    (root / "store").mkdir()
    (root / "c.py").rename(root / "store/d.py")
    tree_of(root).renamed([("shop", "store")])
    tree = tree_of(root, moves=lambda: [("c.py", "shop/d.py")])
    assert tree.locate("a.py") == "store/d.py"
    assert {"a.py", "b é.py", "c.py", "shop/d.py", "d.py"} <= set(tree.names("store/d.py"))


def test_a_name_that_exists_again_is_itself(root):
    write(root, "old.py", "new.py")
    tree = tree_of(root, moves=lambda: [("old.py", "new.py"), ("x", "y"), ("y", "x"), ("p", "p/q")])
    assert tree.locate("old.py") == "old.py"
    assert tree.names("new.py") == ["new.py"]
    assert tree.locate("x") is None
    assert tree.locate("p/a.py") is None


def test_a_torn_log_loses_only_its_last_row(root):
    write(root, "b.py", "d.py")
    tree = tree_of(root)
    tree.renamed([("a.py", "b.py")])
    with open(root.parent / "data" / renames.LOG_FILE, "ab") as log:
        log.write(b'\n["half\xff')
    tree_of(root).renamed([("c.py", "d.py")])
    assert (tree.locate("a.py"), tree.locate("c.py")) == ("b.py", "d.py")


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_nothing_outside_the_root_is_opened(root):
    write(root.parent, "outside/secret.txt")
    write(root, "real.txt")
    (root / "link.txt").symlink_to(root.parent / "outside/secret.txt")
    (root / "linked").symlink_to(root.parent / "outside")
    (root / "alias.txt").symlink_to("real.txt")
    os.mkfifo(root / "pipe")
    tree = tree_of(root)
    outside = str(root.parent / "outside/secret.txt")
    for name in ("link.txt", "linked/secret.txt", "../outside/secret.txt", outside, "secret.txt"):
        assert (tree.text(name), tree.locate(name)) == (None, None)
    assert tree.text("pipe") is None
    assert tree.text("alias.txt").startswith("The text of real.txt")
    (root.parent / "shortcut").symlink_to(root)
    assert tree.relative((root.parent / "shortcut/real.txt").as_uri()) == "real.txt"


@pytest.fixture
def watched(root):
    write(root, "a.py", "pkg/b.py", "node_modules/x/c.js")
    reports = queue.Queue()
    watcher = WorkspaceWatcher(root, root.parent / "data", reports.put)
    watcher.start()

    def changes_until(name):
        seen = set()
        while root / name not in seen:
            seen |= reports.get(timeout=PATIENCE_S)
        return {path.relative_to(root).as_posix() for path in seen}

    yield changes_until
    watcher.stop()


def test_the_watcher_logs_renames_of_files_and_folders(root, watched):
    (root / "a.py").rename(root / "pkg/z.py")
    watched("pkg/z.py")
    (root / "pkg").rename(root / "lib")
    watched("lib")
    assert renames.recorded(root.parent / "data") == [("a.py", "pkg/z.py"), ("pkg", "lib")]
    assert tree_of(root).locate("a.py") == "lib/z.py"


def test_a_file_and_its_new_folder_may_move_in_one_go(root, watched):
    (root / "a.py").rename(root / "pkg/z.py")
    (root / "pkg").rename(root / "lib")
    watched("lib")
    assert tree_of(root).locate("a.py") == "lib/z.py"


def test_a_save_is_no_rename(root, watched):
    write(root, "a.py.tmp")
    (root / "a.py.tmp").replace(root / "a.py")
    (root / "pkg/b.py").rename(root / "pkg/b.py~")
    write(root, "pkg/b.py")
    assert "a.py" in watched("pkg/b.py")
    assert renames.recorded(root.parent / "data") == []


def test_the_watcher_enters_new_folders_but_no_ignored_ones(root, watched):
    write(root, "node_modules/x/c.js", "web/node_modules/y.js", "web/deep/d.js")
    seen = watched("web/deep/d.js")
    write(root, "web/node_modules/y.js", "web/deep/e.js")
    seen |= watched("web/deep/e.js")
    assert not [name for name in seen if "node_modules/" in name]


def test_a_file_moved_into_a_folder_just_made_is_followed(root, watched):
    (root / "new/deep").mkdir(parents=True)
    (root / "a.py").rename(root / "new/deep/a.py")
    watched("new/deep/a.py")
    assert renames.recorded(root.parent / "data") == [("a.py", "new/deep/a.py")]


@pytest.mark.skipif(sys.platform != "linux", reason="inotify")
def test_so_is_one_that_moves_between_the_news_of_the_folder_and_its_watch(root):
    write(root, "a.py")

    def ignored():
        if (root / "new").exists() and (root / "a.py").exists():
            (root / "a.py").rename(root / "new/a.py")
        return IgnoredFolders(root)

    heard = queue.Queue()
    stop = folder_events.watch(root, ignored, heard.put)
    try:
        (root / "new").mkdir()
        events = [heard.get(timeout=PATIENCE_S)[:3] for _ in range(2)]
    finally:
        stop()
    assert events == [("made", "new", ""), ("moved", "a.py", "new/a.py")]


def test_the_watcher_of_other_systems_reports_the_same(root, monkeypatch, request):
    monkeypatch.setattr(folder_events, "sys", SimpleNamespace(platform="darwin"))
    watched = request.getfixturevalue("watched")
    write(root, "node_modules/x/c.js")
    (root / "pkg").rename(root / "lib")
    assert not [name for name in watched("lib") if "node_modules/" in name]
    assert renames.recorded(root.parent / "data") == [("pkg", "lib")]


def test_a_missing_root_cannot_be_watched(tmp_path):
    with pytest.raises(OSError, match="No such file"):
        WorkspaceWatcher(tmp_path / "gone", tmp_path / "data", print).start()
