"""What a hover leaves out, because it is about other code or a passing step."""

import pytest

from tests.support.memory import ask, nodes
from tests.support.transcripts import Claude, git
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.recall import cards
from tokenmizer_lsp.recall.hover import card_at

PARSING = "def parse_amount(text):\n    return Decimal(text.replace(',', '.'))\n"
PRINTING = "def print_receipt(order):\n    return RECEIPT_TEMPLATE.render(order=order)\n"
FAILED = "FAILED tests/test_codes.py::test_lower_case - KeyError: 'save10'\n1 failed in 0.02s"
GAP = "\n" * 60


def hover(root, path, line, column=4):
    memory = Memory(root)
    memory.ingest([], False)
    lookup = memory.lookup(git_patience_s=30)
    card = card_at(lookup, path, line, column, "change")
    return cards.render(card, cards.Style(lookup.newest_at))


def written(session, root, path, text):
    (root / path).write_text(text)
    return session.write(path, text)


def test_a_reason_that_names_code_is_shown_beside_that_code_and_always_when_asked_for(shop):
    reason = "German tills send a decimal comma, so that parse_amount has to accept one."
    session = Claude(shop).user("Add a module for the till.").say(reason)
    written(session, shop, "till.py", PARSING + GAP + PRINTING).say("Done.")
    assert f"Why: {reason}" in hover(shop, "till.py", 1)
    far = hover(shop, "till.py", 63)
    assert "Add a module for the till" in far
    assert "Why" not in far
    assert ask(shop, "why", uri="till.py", line=63)["origin"]["reason"] == reason


def test_a_reason_that_names_another_file_is_not_shown(shop):
    reason = "The printer is slow, so that queue.py has to hold the jobs."
    session = Claude(shop).user("Add a module for the till.").say(reason)
    written(session, shop, "till.py", PRINTING).say("Done.")
    assert "Why" not in hover(shop, "till.py", 1)
    assert ask(shop, "why", uri="till.py", line=1)["origin"]["reason"] == reason


@pytest.mark.parametrize("failed_before", [True, False])
def test_a_test_explains_a_line_only_if_it_failed_before_the_change(shop, failed_before):
    session, path = Claude(shop).user("Accept vouchers in lower case."), "shop/discount.py"
    old, first, second = "RATES[code]", "RATES[code.strip()]", "RATES[code.strip().upper()]"
    text = (shop / path).read_text()
    (row,) = [row for row in text.split("\n") if old in row]
    if failed_before:
        session.run("pytest", FAILED, 1)
    session.edit(path, row, row.replace(old, first)).run("pytest", FAILED, 1)
    session.edit(path, row.replace(old, first), row.replace(old, second))
    session.run("pytest", "1 passed in 0.01s")
    (shop / path).write_text(text.replace(old, second))
    shown = hover(shop, path, text.split("\n").index(row))
    assert "Accept vouchers in lower case" in shown
    assert ("Fixed: " in shown) == failed_before


@pytest.mark.parametrize(
    ("subject", "is_title"),
    [("Print receipts at the till, and tidy up", True), ("Move the blog to a new host", False)],
)
def test_a_large_commit_names_a_change_only_if_it_speaks_of_it(shop, subject, is_title):
    session = Claude(shop).user("The till should print a receipt after each order.")
    written(session, shop, "till.py", PRINTING).say("Done.")
    for number in range(5):
        (shop / f"page{number}.md").write_text(f"This is page {number} of the blog.\n")
    git(shop, "add", "-A")
    git(shop, "commit", "-m", subject)
    assert (subject in hover(shop, "till.py", 1)) == is_title


def test_a_long_request_is_cut_at_the_end_of_a_sentence(shop):
    first = "Add a receipt for every order that is paid for at the till of the shop."
    second = "It has to list each item with its price, then the tax, and then the total amount."
    session = written(Claude(shop).user(f"{first} {second}"), shop, "till.py", PRINTING)
    session.run('git commit -m "Print from a template"').say("Done.")
    assert second in ask(shop, "why", uri="till.py", line=1)["origin"]["request"]
    shown = hover(shop, "till.py", 1)
    assert first.rstrip(".") in shown
    assert "It has to list" not in shown


def test_an_import_shows_the_files_confirmed_decisions_and_no_guess(shop):
    session = Claude(shop).user("Keep carts between visits")
    session.say("I'll use SQLite instead of Redis for the cart store, because it needs no server.")
    written(session, shop, "store.py", "import sqlite3  # the cart store\n").say("Done.")
    (shop / "app.py").write_text("from store import carts\n")
    assert hover(shop, "app.py", 0, column=6) == ""
    ask(shop, "confirm", ids=[node["id"] for node in nodes(shop, "decision")])
    assert "SQLite instead of Redis" in hover(shop, "app.py", 0, column=6)


def test_a_guessed_decision_is_shown_only_on_the_lines_that_it_speaks_of(shop):
    session = Claude(shop).user("Keep carts between visits")
    session.say("I'll use SQLite instead of Redis for the cart store, because it needs no server.")
    opening = "def open_cart_store():\n    return sqlite3.connect(CART_STORE)\n"
    written(session, shop, "store.py", opening + GAP + PRINTING).say("Done.")
    assert "Decided (inferred): Use SQLite" in hover(shop, "store.py", 1)
    assert "Decided" not in hover(shop, "store.py", 63)
