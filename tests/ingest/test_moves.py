"""A repository is not its path: renames, clones, removed worktrees and parent folders."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.memory import ask, nodes, statuses
from tests.support.server import at_a_terminal
from tests.support.transcripts import Claude, Codex, git, make_repository
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.workspace.identity import find_checkout
from tokenmizer_lsp.workspace.working_tree import address_of

GZIP = "Decision: gzip for backups, because it is everywhere."
UTC = "Decision: UTC for timestamps, because the offices differ."
FEES = "def shipping_fee(parcel_count):\n    return parcel_count * FLAT_FEE_IN_CENTS\n"


def known(folder):
    """The first word of each decision."""
    return {node["label"].lower().split()[0] for node in nodes(folder, "decision")}


def offered(folder):
    return [Path(one["folder"]).name for one in ask(folder, "status")["adoptable"]]


def lived_in(folder):
    """Leave a decision, a forgotten one and a note."""
    Claude(folder).user(GZIP)
    Claude(folder, days=1).user(UTC)
    (utc,) = (node for node in nodes(folder, "decision") if "UTC" in node["label"])
    ask(folder, "forget", id=utc["id"])
    ask(folder, "remember", text="Cents for prices")
    return {"gzip", "cents"}


def clone(source, target):
    git(source, "clone", "-q", source, target)
    return target


def commit(folder, subject, files=None):
    """Returns what git printed."""
    for name, text in (files or {}).items():
        (folder / name).write_text(text)
    git(folder, "add", "-A")
    return git(folder, "commit", "--allow-empty", "-m", subject)


def drop_records():
    """As the first release left things."""
    shutil.rmtree(Path(locations.data_folder(), "checkouts"))


@pytest.mark.parametrize("under_git", [True, False])
def test_the_memory_follows_a_move_and_the_old_path_is_free_again(shop, tmp_path, under_git):
    if not under_git:
        (shop / ".git").rename(tmp_path / "no git")
    expected = lived_in(shop)
    moved = shop.rename(tmp_path / "store")
    assert known(moved) == expected
    make_repository(shop, {"blog.md": "Hello"}) if under_git else shop.mkdir()
    Claude(shop, days=2).user("Decision: Hugo for the blog, because it is fast.")
    assert (known(shop), known(moved)) == ({"hugo"}, expected)


@pytest.mark.parametrize("under_git", [True, False])
def test_a_newcomer_does_not_get_the_memory_of_a_project_that_moved(tmp_path, under_git):
    def start(name):
        folder = tmp_path / "app"
        make_repository(folder, {name: "Hello"}) if under_git else folder.mkdir()
        return folder

    expected = lived_in(first := start("cart.py"))
    moved = first.rename(tmp_path / "store")
    assert known(start("blog.md")) == set()
    assert known(moved) == expected


def test_a_folder_outside_git_that_is_restored_keeps_its_memory(shop, tmp_path):
    (shop / ".git").rename(tmp_path / "no git")
    expected = lived_in(shop)
    shutil.copytree(shop.rename(tmp_path / "backup"), shop)
    assert known(shop) == expected


def test_a_second_clone_that_was_never_opened_has_its_sessions_taken(shop, tmp_path):
    second = clone(shop, tmp_path / "shop-2")
    Claude(second).user(GZIP).write("fees.py", FEES)
    assert (known(shop), list(statuses(shop, "file"))) == ({"gzip"}, ["fees.py"])


@pytest.mark.parametrize(("keep", "name"), [(False, "shop"), (False, "other"), (True, "other")])
def test_the_memory_follows_a_fresh_clone(shop, tmp_path, keep, name):
    git(shop, "clone", "-q", "--bare", shop, tmp_path / "origin.git")
    git(shop, "remote", "add", "origin", tmp_path / "origin.git")
    expected = lived_in(shop)
    if not keep:
        shop.rename(tmp_path / "deleted")
    assert known(clone(tmp_path / "origin.git", shop.with_name(name))) == expected


@pytest.mark.parametrize("how", ["clone", "clone without remote", "copy"])
@pytest.mark.parametrize("deleted", [False, True])
def test_projects_from_one_template_stay_apart(shop, tmp_path, how, deleted):
    acme, blog = tmp_path / "acme", tmp_path / "blog"
    for folder in (acme, blog):
        shutil.copytree(shop, folder) if how == "copy" else clone(shop, folder)
        if how == "clone without remote":
            git(folder, "remote", "remove", "origin")
        commit(folder, f"Start {folder.name}")
    lived_in(acme)
    if deleted:
        acme.rename(tmp_path / "deleted")
    assert known(blog) == set()


def test_a_clone_that_gets_a_remote_of_its_own_leaves_the_memory(shop, tmp_path):
    expected = lived_in(shop)
    blog = clone(shop, tmp_path / "blog")
    assert known(blog) == expected
    git(blog, "remote", "set-url", "origin", "https://example.com/ann/blog.git")
    Claude(blog, days=2).user("Decision: Hugo for the blog, because it is fast.")
    assert (known(blog), known(shop)) == ({"hugo"}, expected)


@pytest.mark.parametrize("evidence", ["commit", "branch", "merged branch", "lines", "codex"])
def test_a_removed_worktree_is_taken_on_firm_evidence(shop, tmp_path, evidence):
    gone = tmp_path / "trees" / ("x1" if evidence in ("commit", "lines") else "shop")
    receipt = commit(shop, "Add the fees", {"fees.py": FEES})
    if evidence == "codex":
        session = Codex(gone)
        session.path.unlink()
        head = {"commit_hash": git(shop, "rev-parse", "HEAD").strip()}
        session.item("session_meta", id=session.session, cwd=str(gone), git=head).user(GZIP)
    else:
        session = Claude(gone, branch="fees").user(GZIP)
    if evidence == "commit":
        session.run("git commit -m 'Add the fees'", receipt)
    elif evidence == "lines":
        session.write("fees.py", FEES)
    elif evidence == "branch":
        git(shop, "branch", "fees")
    elif evidence == "merged branch":
        git(shop, "switch", "-qc", "fees")
        git(shop, "switch", "-q", "main")
        git(shop, "branch", "-d", "fees")
    Claude(gone, days=1).user(UTC)
    stranger = Claude(gone, days=2).user("Decision: Hugo for the blog, because it is fast.")
    for name in ("config.toml", "posts/one.md", "theme.css"):
        stranger.edit(name, "old", "new")
    Claude(tmp_path / "trees/blog", branch="fees").user(
        "Decision: Sass for styles, because why not."
    )
    assert known(shop) == {"gzip", "utc"}
    assert "fees.py" in statuses(shop, "file") or evidence != "lines"


def test_a_name_alone_is_offered_and_adopt_takes_it(shop, tmp_path):
    former = tmp_path / "old disk" / "shop"
    Claude(former / "shop").user(GZIP).edit("discount.py", "10", "20")
    Claude(tmp_path / "old disk" / "blog").user(UTC)
    assert (known(shop), offered(shop)) == (set(), ["shop"])
    assert f"adopt '{former}'" in ask(shop, "resume")["explanation"].replace('"', "'")
    assert ask(shop, "adopt", folder=str(former))["sessions"] == 1
    assert (known(shop), offered(shop)) == ({"gzip"}, [])
    assert list(statuses(shop, "file")) == ["shop/discount.py"]
    for wrong in (shop.parent, tmp_path / "nowhere"):
        with pytest.raises(BadArgument, match="folder: "):
            ask(shop, "adopt", folder=str(wrong))


def test_a_folder_of_another_system_can_be_adopted(shop):
    Claude("D:\\work\\store").user(GZIP).write("fees.py", "FEE = 1\n")
    ask(shop, "adopt", folder="D:\\work\\store")
    assert (known(shop), list(statuses(shop, "file"))) == ({"gzip"}, ["fees.py"])


def test_a_released_memory_of_a_renamed_folder_is_offered_and_moves_whole(shop):
    expected = lived_in(shop)
    drop_records()
    moved = shop.rename(shop.with_name("store"))
    assert offered(moved) == ["shop"]
    ask(moved, "adopt", folder=str(shop))
    assert known(moved) == expected
    assert len(list(Path(locations.data_folder()).rglob("memory.db"))) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("reply", "declined"), [(b"\n", 1), (b"y\n", 0)])
def test_at_a_terminal_adopt_names_the_store_that_will_go_and_asks(shop, tmp_path, reply, declined):
    other = make_repository(tmp_path / "blog")
    git(other, "remote", "add", "origin", "git@example.com:ann/blog.git")
    git(shop, "remote", "add", "origin", "git@example.com:ann/shop.git")
    ask(other, "remember", text="Tabs in makefiles")
    store = ask(other, "status")["data"]
    status, shown = at_a_terminal(shop, reply, "adopt", other)
    assert f"{store} deleted" in shown
    assert (status, Path(store).exists()) == (declined, bool(declined))
    assert known(shop) == (set() if declined else {"tabs"})


def test_the_released_memories_of_two_clones_become_one(shop, tmp_path):
    second = make_repository(tmp_path / "shop-2")
    expected = lived_in(shop)
    Claude(second).user("Decision: Hugo for the blog, because it is fast.")
    ask(second, "forget", all=True)
    ask(second, "remember", text="Tabs in makefiles")
    drop_records()
    git(shop, "remote", "add", "origin", "git@example.com:ann/shop.git")
    git(second, "remote", "add", "origin", "https://example.com/ann/shop")
    assert known(shop) == known(second) == expected | {"tabs"}


def test_a_disabled_folder_is_neither_taken_nor_offered(shop, tmp_path):
    commit(shop, "Add the fees", {"fees.py": FEES})
    Claude(tmp_path / "clients/shop").user(GZIP).write("fees.py", FEES)
    settings = Path(locations.settings_file())
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text(f"disabledRepositories = ['{tmp_path / 'clients'}']")
    assert (known(shop), offered(shop)) == (set(), [])


@pytest.mark.parametrize("live", [False, True])
def test_of_a_session_in_a_parent_folder_only_our_part_is_taken(shop, live):
    def look():
        return known(shop) if live else None

    session = Claude(shop.parent).user("Set up the blog").say(UTC).write("blog/a.md", "Hello\n")
    look()
    session.user("Add a fee to the shop").say(GZIP)
    look()
    session.write("shop/fees.py", FEES)
    look()
    session.say("Decision: Hugo for the blog, because it is fast.")
    look()
    session.write("blog/hugo.toml", "title = 1\n").user("Decision: Sass for it, because why not.")
    assert (known(shop), list(statuses(shop, "file"))) == ({"gzip"}, ["fees.py"])
    resumed = ask(shop, "resume")["text"]
    assert "blog" not in resumed and "Add a fee" in resumed


def test_outside_git_a_parent_joins_only_the_parts_of_one_project(tmp_path):
    for name in ("acme/src", "acme/app", "blog"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "acme/package.json").write_text("{}")
    Claude(tmp_path / "acme").user(GZIP)
    ask(tmp_path, "status")
    assert known(tmp_path / "blog") == set()
    assert known(tmp_path / "acme") == known(tmp_path / "acme/app") == {"gzip"}


@pytest.mark.parametrize(
    "tree", [".claude/worktrees/w1", ".worktrees/fix/cart", ".a/team/b/worktrees/c"]
)
@pytest.mark.parametrize("entered", [False, True])
def test_files_of_a_removed_worktree_inside_the_checkout_keep_their_names(shop, tree, entered):
    session = Claude(shop if entered else shop / tree, branch="fix/cart").user("Add a cart")
    session.cwd = str(shop / tree)
    session.write("shop/cart.py", FEES).write("new.py", FEES)
    assert set(statuses(shop, "file")) == {"shop/cart.py", "new.py"}


def test_a_remote_is_the_same_however_it_is_reached():
    urls = [
        "git@Host.org:ann/shop.git",
        "https://ann:word@host.org/ann/shop/",
        "ssh://git@host.org:22/ann/shop",
    ]
    assert set(map(address_of, urls)) == {"host.org/ann/shop"}


def test_the_branch_of_a_reftable_repository(tmp_path):
    command = ["git", "init", "-q", "--ref-format=reftable", "-b", "fees", str(tmp_path)]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs git 2.45")
    assert find_checkout(str(tmp_path)).branch() == "fees"
