"""The listings behind the editors' views."""

import pytest

from tests.support.long_history import GIFT_CARDS, ISSUING, REMOVED
from tests.support.memory import ask
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.recall.areas import TOP, areas_of


@pytest.fixture
def shop(long_history, home):
    return long_history(home)


def test_pages_hold_every_decision_that_the_summary_counts_once(shop):
    pages = [ask(shop, "decisions", offset=offset, limit=300) for offset in (0, 300)]
    ids = [node["id"] for page in pages for node in page["nodes"]]
    summary = ask(shop, "summary")
    assert len(ids) == len(set(ids)) == pages[0]["total"] == summary["decisions"]
    assert len(ask(shop, "tasks")["tasks"]) == summary["tasks"] == 2


@pytest.mark.parametrize(
    ("group", "first"),
    [("area", "src/billing"), ("file", "src/billing/disputes.py"), ("change", "Spend a gift card")],
)
def test_groups_share_out_the_decisions(shop, group, first):
    whole = ask(shop, "decisions", group=group, limit=0)
    assert sum(one["count"] for one in whole["groups"]) == whole["total"]
    one = whole["groups"][0]
    assert first in one["label"]
    within = ask(shop, "decisions", group=group, within=one["key"])["nodes"]
    assert [node["group"] for node in within] == [one["key"]] * one["count"]


def test_a_filter_takes_words_in_any_case_and_the_state_of_the_code(shop):
    [found] = ask(shop, "decisions", query="TABS gift_cards")["nodes"]
    assert found["label"].startswith("Lock the card")
    gone = ask(shop, "decisions", only="gone")["nodes"]
    assert gone and {node["files"][0] for node in gone} == {REMOVED}
    ask(shop, "retire", ids=[found["id"]])
    assert ask(shop, "decisions", query="tabs")["total"] == 0
    assert ask(shop, "decisions", query="tabs", only="past")["total"] == 1


def test_a_file_is_given_as_a_commit_had_it(shop):
    assert ask(shop, "revision", uri=GIFT_CARDS, commit="HEAD~")["text"] == ISSUING
    for commit in ("main", "--output=x", "no-such-commit"):
        assert ask(shop, "revision", uri=GIFT_CARDS, commit=commit) == {"text": "", "found": False}
    with pytest.raises(BadArgument, match="not a file of the workspace"):
        ask(shop, "revision", uri="../outside", commit="HEAD")


def test_only_a_busy_folder_is_split_into_areas():
    paths = ["app/ui/a.ts"] * 9 + ["app/db/b.ts"] * 9 + ["app/rare/c.ts", "docs/x/d.md", "README"]
    assert list(areas_of(paths).values()) == ["app/ui", "app/db", "app", "docs", TOP]
