"""Edits become changes, each with the words that explain it."""

import pytest

from tests.support.memory import ask
from tests.support.transcripts import Claude

STOCK = "def is_nearly_out_of_stock(item):\n    return item.quantity <= LOW_STOCK_THRESHOLD\n"
SITEMAP = "def sitemap_entries(products):\n    return [one.canonical_url for one in products]\n"


def write(session, shop, name, text):
    (shop / name).write_text(text)
    return session.write(name, text)


def origin(shop, name):
    return ask(shop, "why", uri=name, line=1)["origin"]


def changes(shop):
    return ask(shop, "log", since="2000-01-01")["changes"][::-1]


def test_two_requests_are_two_changes(shop):
    session = Claude(shop).user("Add a warning for items that are nearly out of stock")
    write(session, shop, "stock.py", STOCK).user("Add a sitemap of the product pages")
    write(session, shop, "sitemap.py", SITEMAP)
    assert [(one["request"], one["files"]) for one in changes(shop)] == [
        ("Add a warning for items that are nearly out of stock", ["stock.py"]),
        ("Add a sitemap of the product pages", ["sitemap.py"]),
    ]


@pytest.mark.parametrize("reply", ["go ahaed", "yes please", "ok, do it", "all three"])
def test_the_request_is_found_back_through_an_approval(shop, reply):
    session = Claude(shop).user("The basket should warn when an item is nearly out of stock.")
    write(session.say("I can do that. Shall I?").user(reply), shop, "stock.py", STOCK)
    assert "nearly out of stock" in origin(shop, "stock.py")["request"]


def test_a_sub_agents_edit_has_the_request_that_its_parent_was_working_on(shop):
    session = Claude(shop).user("Add a warning for items that are nearly out of stock")
    agent = session.say("I will hand that over.").sub_agent()
    write(agent.user("You are a worker. Implement the predicate."), shop, "stock.py", STOCK)
    session.now = agent.now
    session.user("Add a sitemap of the product pages").say("Which pages?")
    assert "nearly out of stock" in origin(shop, "stock.py")["request"]


def test_the_reason_said_before_an_edit_and_the_commit_after_it(shop):
    session = Claude(shop).user("Add a warning for items that are nearly out of stock")
    reason = "Stock is counted overnight, so the warning comes a few items early."
    write(session.say(reason), shop, "stock.py", STOCK)
    session.run(
        "git commit -am 'feat: warn of low stock'", "[main 4be1c09] feat: warn of low stock"
    )
    found = origin(shop, "stock.py")
    assert (found["title"], found["reason"]) == ("Warn of low stock", reason)


def test_narration_is_no_reason(shop):
    session = Claude(shop).user("Add a warning for items that are nearly out of stock")
    write(session.say("Let me look at the file."), shop, "stock.py", STOCK).say("Done.")
    assert not origin(shop, "stock.py")["reason"]


def test_a_line_in_a_worktree_inside_the_checkout_has_its_story(shop):
    (shop / ".worktrees/stock").mkdir(parents=True)
    session = Claude(shop).user("Add a warning for items that are nearly out of stock")
    write(session, shop, ".worktrees/stock/stock.py", STOCK)
    assert "nearly out of stock" in origin(shop, ".worktrees/stock/stock.py")["request"]


def test_a_stretch_too_large_to_compare_whole_keeps_its_edits_and_its_request(shop):
    session = Claude(shop).user("Add a warning for items that are nearly out of stock")
    write(session, shop, "stock.py", STOCK)
    for batch in range(5):
        session.say("\n".join(f"- Shelf {batch}-{n} is listed." for n in range(300)))
        for n in range(50):
            session.write(f"shelves/shelf_{batch}_{n}.py", f"SHELF_NUMBER = {batch}{n}\n")
    assert len({path for one in changes(shop) for path in one["files"]}) == 251
    assert "nearly out of stock" in origin(shop, "stock.py")["request"]
