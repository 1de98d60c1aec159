"""Which sessions belong to which repository."""

import pytest

from tests.support.memory import ask, nodes, statuses
from tests.support.transcripts import Claude, git, key_error, make_repository

GZIP = "Decision: gzip for backups, because it is everywhere."
UTC = "Decision: UTC for timestamps, because the offices differ."


def labels(folder):
    return sorted(node["label"].lower() for node in nodes(folder, "decision"))


@pytest.mark.parametrize("under_git", [True, False])
@pytest.mark.parametrize("names", [("a/api", "b/api"), ("my-app", "my/app"), ("app", "app2")])
def test_folders_with_like_names_stay_apart(tmp_path, names, under_git):
    one, other = (tmp_path / name for name in names)
    for folder, said in ((one, GZIP), (other, UTC)):
        make_repository(folder) if under_git else folder.mkdir(parents=True)
        Claude(folder).user(said)
    assert (labels(one), labels(other)) == (["gzip for backups"], ["utc for timestamps"])


def test_a_subfolder_and_a_link_join_the_repository_but_a_nested_one_does_not(shop, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(shop / "shop", target_is_directory=True)
    Claude(shop / "shop").user(GZIP).write("cart.py", "TOTAL = 0\n")
    Claude(link).user(UTC).write("tax.py", "RATE = 20\n")
    Claude(make_repository(shop / "vendor/lib")).user(
        "Decision: tabs in makefiles, because make needs them."
    )
    for folder in (shop, shop / "shop", link):
        assert labels(folder) == ["gzip for backups", "utc for timestamps"]
        assert set(statuses(folder, "file")) == {"shop/cart.py", "shop/tax.py"}


def test_a_repository_of_dotfiles_does_not_own_the_projects_under_home(home):
    make_repository(home)
    (home / "notes").mkdir()
    Claude(home / "notes").user(GZIP)
    assert (labels(home), labels(home / "notes")) == ([], ["gzip for backups"])


def test_worktrees_share_decisions_and_keep_their_own_work(shop, tmp_path):
    tree = tmp_path / "shop-refunds"
    git(shop, "worktree", "add", "-q", "-b", "refunds", tree)
    main = Claude(shop).user("Add discount codes").todos({"Reject expired codes": "pending"})
    side = Claude(tree, days=1, branch="refunds").user("Add refunds to the cart").say(GZIP)
    side.todos({"Email the refund receipt": "pending"}).write("shop/refund.py", "LIMIT = 30\n")
    side.run("python3 check.py", key_error(tree), 1).compact("Refunds are under way.")

    here, there = ask(shop, "resume")["text"], ask(tree, "resume")["text"]
    assert "gzip" in there.lower() and ask(shop, "why", query="gzip")["answers"]
    assert "expired" in here and "receipt" not in here and "KeyError" not in here
    assert "receipt" in there and "KeyError" in there and "expired" not in there
    assert nodes(shop, "decision")[0]["evidence"][0]["branch"] == "refunds"

    git(shop, "worktree", "remove", tree)
    Claude(tree, days=2, branch="refunds").user(UTC)
    assert labels(shop) == ["gzip for backups", "utc for timestamps"]
    assert nodes(shop, "error")[0]["files"][0] == "shop/discount.py"
    assert "expired" in ask(shop, "resume", session=main.session[:8])["text"]


def test_two_sessions_in_one_folder_keep_their_own_tasks(shop):
    one = Claude(shop).user("Add discount codes").todos({"Reject expired codes": "pending"})
    other = Claude(shop, days=0.001).user("Add refunds").todos({"Email the receipt": "pending"})
    assert "receipt" not in ask(shop, "resume", session=one.session)["text"]
    assert "expired" not in ask(shop, "resume", session=other.session)["text"]
