import gc
import tracemalloc

import pytest

from tests.support.transcripts import Claude, git
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.recall.lookup import Lookup
from tokenmizer_lsp.recall.referee import verdict_on
from tokenmizer_lsp.workspace.line_keys import keys_of

LINE = "LOW_STOCK_THRESHOLD = warehouse.minimum()\n"


@pytest.fixture
def memory(shop):
    (shop / "stock.py").write_text(LINE)
    Claude(shop).user("Warn when an item is low on stock.").write("stock.py", LINE)
    opened = Memory(shop)
    opened.ingest([], False)
    return opened


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Warn of low stock")


def subjects_of_the_line(memory):
    return [touch.commit.subject for touch in memory.lookup(60).commits.touches(keys_of(LINE)[:1])]


def test_a_large_commit_is_never_held_whole(shop, memory):
    for number in range(40):
        (shop / f"vendored{number}.js").write_text(f"{'word ' * 1000}{number}\n" * 40)
    commit(shop)
    tracemalloc.start()
    try:
        assert subjects_of_the_line(memory) == ["Warn of low stock"]
        assert tracemalloc.get_traced_memory()[1] < 40 * 40 * 5000 / 2
    finally:
        tracemalloc.stop()


def test_a_commit_is_read_although_the_clone_lacks_another_of_its_files(shop, memory):
    (shop / "absent.txt").write_text("Only the remote has this.\n")
    commit(shop)
    blob = git(shop, "rev-parse", "HEAD:absent.txt").strip()
    (shop / ".git/objects" / blob[:2] / blob[2:]).chmod(0o600)
    (shop / ".git/objects" / blob[:2] / blob[2:]).unlink()
    git(shop, "rm", "-qf", "absent.txt")
    git(shop, "commit", "-qm", "Remove the other file")
    assert subjects_of_the_line(memory) == ["Warn of low stock"]


def test_a_replaced_lookup_is_freed_without_a_collection(memory):
    gc.disable()
    try:
        (edit,) = memory.lookup().edits("stock.py")
        assert verdict_on(memory.lookup(), [edit.id]).code == "present"
        memory.tree.version += 1
        newer = memory.lookup()
        lookups = [one for one in gc.get_objects() if type(one) is Lookup]
        assert [one for one in lookups if one.tree is memory.tree] == [newer]
    finally:
        gc.enable()
