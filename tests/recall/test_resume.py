import re
from pathlib import Path

import pytest

from tests.support.memory import ask
from tests.support.transcripts import DISCOUNT, Claude, Codex, git, key_error
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.workspace.live import LiveError


def block(folder, **argument):
    return ask(folder, "resume", **argument)["text"]


def line(text, title):
    found = [each for each in text.splitlines() if each.startswith(f"{title}: ")]
    return found[0].removeprefix(f"{title}: ") if found else ""


def discounts(shop, **more):
    session = Claude(shop, **more).user("Add discount codes to the cart total")
    session.say("Decision: integer cents for all amounts, because floats make totals drift.")
    session.write("shop/discount.py", DISCOUNT).say("A valid code takes its percentage off.")
    return session


def test_the_block_leads_with_the_newest_request_and_keeps_the_rule(shop):
    session = discounts(shop)
    session.user("Export the orders as a spreadsheet")
    session.todos({"Export the orders as a spreadsheet": "in_progress"})
    session.user("Never mind, cancel the spreadsheet export.").todos({}).say("Cancelled.")
    session.user("From now on, never add new dependencies.").say("Understood.")
    session.user("Show shipping costs on the receipt")
    session.compact("The user wants a spreadsheet export. Continue with discount codes.")

    for level in ("critical", "standard", "full"):
        text = block(shop, level=level)
        header, first = text.splitlines()[:2]
        assert "newest user message wins" in header
        assert first == "Last request: Show shipping costs on the receipt (not started)"
        assert "new dependencies" in line(text, "Rules")
        assert "spreadsheet" not in text and "discount" not in line(text, "Next")
    assert not line(text, "Goal") and "Add discount codes to the cart total (done)" in text


def test_the_goal_is_shown_while_work_on_it_goes_on(shop):
    session = Claude(shop).user("Build a loyalty scheme").say("Which rewards should it give?")
    session.user("Award ten points for each order").todos({"Store the points": "in_progress"})
    assert line(block(shop, level="critical"), "Goal") == "Build a loyalty scheme"


def test_earlier_commits_are_left_to_git(shop):
    session = Claude(shop).user("Add a wish list").todos({"Run the linter twice": "completed"})
    for n, page in enumerate(["cart", "invoice", "receipt", "basket", "search", "account"]):
        session.user(f"Print the {page} footer").write("pages.py", f"x = {n}\n")
        session.run(f'git commit -m "Foot the {page}"').say("Done.")
    text = block(shop, level="full")
    assert line(text, "Git") == 'committed "Foot the account"'
    assert "Foot the search" not in text


def test_a_decision_is_said_once_however_it_was_worded(shop):
    for text in (
        "Keep the basket in a signed browser cookie until checkout",
        "Until checkout, shoppers carry a signed basket cookie and nothing reaches our database",
    ):
        ask(shop, "remember", text=text)
    assert block(shop, level="full").count("cookie") == 1


def test_a_commit_is_not_the_request(shop):
    session = discounts(shop).user("ok, commit it and push please")
    session.run('git commit -m "Add discount codes"', "[main 1a2b3c4] Add discount codes")
    session.run("git push").say("Committed and pushed.")

    text = block(shop)
    assert line(text, "Last request") == "Add discount codes to the cart total (done)"
    assert line(text, "Result") == "A valid code takes its percentage off"
    assert re.fullmatch(r'committed (1a2b3c4 )?"Add discount codes"; pushed', line(text, "Git"))
    assert "(floats make totals drift)" in line(text, "Decided")
    assert line(text, "Files") == "shop/discount.py"


@pytest.mark.parametrize("request_", ["Implement pagination", "購入履歴のページを追加してください"])
def test_a_terse_request_is_a_request(shop, request_):
    discounts(shop).user(request_)
    assert line(block(shop), "Last request") == f"{request_} (not started)"


def test_a_list_that_the_session_moved_on_from_is_not_next(shop):
    session = discounts(shop).todos({"Wire the coupon form": "in_progress"}).say("The form works.")
    assert "coupon form" in line(block(shop), "Next")
    session.todos({"Wire the coupon form": "completed", "Style the coupon field": "pending"})
    session.user("Print the invoice footer").write("invoice.py", "x = 1\n").say("Done.")
    text = block(shop)
    assert not line(text, "Next") and "coupon field" in line(text, "Left on an earlier to-do list")
    session.user("Print the receipt footer").write("receipt.py", "x = 1\n").say("Done.")
    assert "coupon" not in block(shop)


def test_the_request_is_found_behind_a_long_run_of_nudges(shop):
    session = discounts(shop)
    for nudge in ("continue", "where are we?", "how far along are the discount codes?") * 10:
        session.user(nudge).say("Done.")
    assert line(block(shop), "Last request") == "Add discount codes to the cart total (done)"


def test_a_failed_commit_is_not_reported(shop):
    discounts(shop).user("commit").run("git commit -m Add", "error: gpg failed to sign", 128)
    assert not line(block(shop), "Git")


@pytest.mark.parametrize(
    ("offer", "reply"),
    [
        ("Want me to validate the coupon expiry?", "yes"),
        ("We could:\n1. Log every redemption\n2. Validate the coupon expiry", "option 2"),
    ],
)
def test_a_short_reply_stands_for_the_offer_that_it_took(shop, offer, reply):
    discounts(shop).say(offer).user(reply).say("Let me open the coupon table.")
    text = block(shop)
    assert line(text, "Last request") == "Add discount codes to the cart total (done)"
    assert line(text, "Then agreed to").lower() == "validate the coupon expiry (unfinished)"
    assert "coupon table" in line(text, "Stopped at")


def test_a_question_that_awaits_the_user_is_kept(shop):
    discounts(shop).say("Should staff codes stack with seasonal ones?")
    assert "staff codes stack" in line(block(shop), "Asked you")


def test_a_failure_stays_until_its_check_passes(shop):
    session = discounts(shop).run("python3 check.py", key_error(shop), 1)
    assert re.search(r"check\.py.*KeyError.*shop/discount\.py:5", line(block(shop), "Failing"))
    assert ask(shop, "summary")["errors"] == 1
    session.run("python3 check.py")
    assert "KeyError" not in block(shop)
    assert ask(shop, "summary")["errors"] == 0


def test_the_editors_errors_count_only_in_the_sessions_files(shop):
    discounts(shop)
    memory = Memory(shop)
    memory.live.replace("shop/discount.py", [LiveError("shop/discount.py", 3, "RATE is unbound")])
    memory.live.replace("legacy.py", [LiveError("legacy.py", 0, "bad indent")])
    text = dispatch.run(memory, "resume", catch_up=True)["text"]
    memory.store.close()
    assert line(text, "Failing") == "RATE is unbound at shop/discount.py:4 (in the editor)"


def test_a_replaced_choice_is_only_a_dead_end(shop):
    first = Claude(shop).user("Use Redis for the rate table").write("rates.py", "import redis\n")
    first.say("Decision: Redis for the rate table, because it is shared.")
    first.user("Decision: SQLite instead of Redis for the rate table, because it needs no server.")
    first.write("rates.py", "import sqlite3\n").say("Done.").user("Document the refund window")

    text = block(shop, level="full")
    assert "SQLite" in line(text, "Decided") and "Redis" in line(text, "Dropped")
    for each in text.splitlines():
        assert "Redis" not in each or "SQLite" in each or each.startswith("Dropped: ")


def test_a_decision_that_was_only_taken_further_is_no_dead_end(shop):
    old = ask(shop, "remember", text="Cache the rate table")
    ask(shop, "remember", text="Cache the rate table for an hour", replaces=old["id"])
    text = block(shop, level="full")
    assert "for an hour" in line(text, "Decided") and not line(text, "Dropped")


def test_it_follows_the_branch_and_drops_stale_work(shop):
    discounts(shop, days=-30).todos({"Translate the coupon page": "pending"})
    Claude(shop).user("Add gift wrapping").todos({"Price the ribbon": "pending"})
    other = Claude(shop, days=1, branch="refunds").user("Add partial refunds")
    other.todos({"Email the refund receipt": "pending"})

    on_main = block(shop)
    assert "ribbon" in line(on_main, "Next") and "integer cents" in on_main.lower()
    header, _, entries = on_main.partition("\n")
    assert "later work is on refunds, 14 May" in header
    assert "refund" not in entries and "Translate" not in entries
    git(shop, "checkout", "-q", "-b", "refunds")
    assert "receipt" in line(block(shop), "Next") and "ribbon" not in block(shop)
    assert "later work" not in block(shop)
    git(shop, "checkout", "-q", "-b", "untouched")
    assert "branch refunds (now on untouched)" in block(shop)
    assert "Translate the coupon page" in ask(shop, "search", statuses=["pending"])["text"]


def test_another_sessions_work_is_named_as_such(shop):
    earlier = Claude(shop).user("Add gift wrapping").todos({"Price the ribbon": "pending"})
    Codex(shop, days=1).user("Add partial refunds").say("Refunds need a ledger first.")
    Claude(shop, days=2).user("hello").say("Hello!")

    text = block(shop)
    assert "partial refunds" in line(text, "Last request") and not line(text, "Next")
    assert "Price the ribbon (Claude Code, 13 May)" in line(text, "Other sessions")
    assert "refunds" not in block(shop, session=earlier.session[:8])
    with pytest.raises(BadArgument, match="nonesuch"):
        block(shop, session="nonesuch")


@pytest.mark.parametrize("focus", ["shop/discount.py", "discount codes"])
def test_a_focus_goes_back_to_the_work_on_it(shop, focus):
    discounts(shop)
    later = Codex(shop, days=1).user("Add partial refunds")
    later.say("Decision: a ledger table for refunds, because audits need every entry.")

    assert "partial refunds" in line(block(shop), "Last request")
    focused = block(shop, level="critical", focus=focus)
    assert "discount codes" in line(focused, "Last request") and "integer cents" in focused.lower()
    unknown = ask(shop, "resume", focus="Kafka")
    assert unknown["text"] == block(shop) and "Kafka" in unknown["explanation"]


def test_a_focus_passes_over_a_session_that_only_mentioned_it(shop):
    first = discounts(shop).say("Decision: one discount per order, because stacking is abused.")
    first.user("Decision: discount codes ignore case, because people type them.").say("OK.")
    later = Codex(shop, days=1).user("Add partial refunds")
    later.say("Decision: refunds ignore any discount, because the ledger holds net amounts.")
    assert "refund" not in line(block(shop, focus="discount"), "Last request")


def test_a_decision_is_kept_beside_the_request_that_it_answers(shop):
    session = Claude(shop).user("Move the cart store to SQLite")
    session.say("Decision: SQLite instead of Redis for the cart store, because it is one file.")
    session.write("store.py", "import sqlite3\n").say("Done.")
    session.user("Decision: argparse for the command line, because it ships with Python.")
    session.write("cli.py", "import argparse\n").say("Done.")
    text = block(shop)
    assert line(text, "Last request") == "Move the cart store to SQLite (done)"
    assert "instead of Redis" in line(text, "Decided") and "argparse" in text.lower()


def test_a_command_is_named_once_and_whole(shop):
    output = "shop/discount.py:1: error: Bad operand\nshop/discount.py:2: error: Missing return\n"
    discounts(shop).user("Tighten the annotations of discounts").run("mypy shop", output, 1)
    failing = line(block(shop), "Failing")
    assert failing.count("mypy shop") == 1 and "operand" in failing and "Missing" in failing
    Claude(shop, days=1).user("Port the ledger service").run("go test ./other/...")
    assert line(block(shop), "Stopped at") == "ran go test ./other/..."


def test_a_header_alone_is_no_block(shop):
    discounts(shop)
    assert block(shop, budget=5) == ""


def test_a_pin_is_kept_in_the_smallest_tier(shop):
    note = ask(shop, "remember", text="Prices include VAT")
    ask(shop, "pin", id=note["id"])
    discounts(shop)
    assert line(block(shop, level="critical"), "Pinned") == "Prices include VAT"


def test_every_budget_holds_and_no_word_is_cut(shop):
    session = discounts(shop).todos({"Überprüfe die Gutscheine 🎁 <|endoftext|>": "pending"})
    session.user("Reject " + " ".join(f"unredeemable{n}" for n in range(60)))
    session.run("python3 check.py", key_error(shop), 1)
    whole = set(re.findall(r"\w+", block(shop, budget=2**32 - 1) + session.path.read_text()))
    memory = Memory(shop)
    for budget in (*range(1, 130), 300, 600):
        result = dispatch.run(memory, "resume", {"budget": budget})
        assert result["tokens"] == count_tokens(result["text"]) <= budget
        assert set(re.findall(r"\w+", result["text"])) <= whole
        assert result["text"] or (budget < 25 and "fits" in result["explanation"])
    memory.store.close()


def test_many_sessions_give_one_small_steady_block(shop, monkeypatch):
    for number in range(40):
        session = Claude(shop, days=number / 10).user(f"Add report{number} to the dashboard")
        session.say(f"Decision: chart{number} for report{number}, because it reads well.")
    for number in range(120):
        session.user(f"Rename column{number} in the export").say(f"Renamed column{number}.")

    first = ask(shop, "resume")
    assert first["tokens"] <= 300 and "column119" in line(first["text"], "Last request")
    for number in range(10):
        ask(shop, "why", query=f"unrelated question {number}")
    monkeypatch.setattr("time.time", lambda: 4e9)
    ask(shop, "ingest", rebuild=True)
    assert ask(shop, "resume") == first


def test_an_empty_memory_costs_nothing_and_explains_itself(shop):
    result = ask(shop, "resume")
    assert (result["text"], result["tokens"]) == ("", 0) and result["explanation"]


@pytest.mark.parametrize(
    ("closing", "state"),
    [
        ("The check passes the code in lower case, and the table has capitals.", "unfinished"),
        ("The codes work. The KeyError in the check is a pre-existing failure.", "done"),
    ],
)
def test_a_request_whose_check_still_fails_is_not_done(shop, closing, state):
    session = Claude(shop).user("Fix the discount codes").write("shop/discount.py", DISCOUNT)
    session.run("python3 check.py", key_error(shop), 1).say(closing)
    text = block(shop)
    assert (line(text, "Last request"), line(text, "Next")) == (
        f"Fix the discount codes ({state})",
        "",
    )
    assert ("pre-existing" in line(text, "Noted")) == (state == "done")


def test_an_aider_request_is_done_once_its_edits_are_applied(shop):
    ask(shop, "ingest", paths=[str(Path(__file__).parents[1] / "fixtures/transcripts/aider.md")])
    assert line(block(shop), "Last request").endswith("(done)")
    assert {task["status"] for task in ask(shop, "search", types=["task"])["nodes"]} == {
        "completed"
    }


def test_a_session_that_a_program_drove_is_not_resumed(shop):
    discounts(shop)
    for number in range(10):
        template = f"You are a summariser of session {number}. " + "Keep every name. " * 100
        Claude(shop, days=1 + number / 10).user(template).say("A cart got discounts.")
    text = block(shop, level="full")
    assert line(text, "Last request").startswith("Add discount codes") and "summariser" not in text


def test_a_cancelled_plan_leaves_no_work_and_no_decision(shop):
    session = Claude(shop).user("Plan the move of the cart to GraphQL")
    session.say("Decision: Strawberry for the GraphQL schema, because it is typed.")
    session.todos({"Add the schema": "in_progress", "Delete the REST routes": "pending"})
    session.user("Stop, cancel that plan. We are not moving to GraphQL.").say("Understood.")
    assert block(shop, level="full").splitlines()[1:] == [
        "Last request: Plan the move of the cart to GraphQL (cancelled)"
    ]
    session.user("Fix the typo in the checkout footer").say("Looking at the footer now.")
    text = block(shop, level="full")
    assert "GraphQL" not in text and "REST" not in text and ask(shop, "summary")["tasks"] == 1


def test_orders_for_the_moment_and_passing_numbers_stay_in_their_session(shop):
    old = Claude(shop, days=-7).user("Why is search slow? Don't implement, just investigate.")
    old.say("It has no index.").user("Do not commit settings.py, I changed it for a test")
    old.say("I left it out. The coverage report is served on port 49731.")
    Claude(shop).user("Add an index on the product names")
    assert block(shop, level="full").splitlines()[1:] == [
        "Last request: Add an index on the product names (not started)"
    ]


def test_an_inferred_decision_is_marked_and_shown_only_with_its_work(shop):
    session = Claude(shop).user("Keep carts between visits")
    chosen = "I'll use SQLite instead of Redis for the cart store, because it needs no server."
    session.say(chosen).write("store.py", "import sqlite3  # the cart store\n")
    session.say("A shopper who comes back finds everything as it was.")
    text = block(shop)
    assert "SQLite" in line(text, "Seems decided (inferred)") and not line(text, "Decided")
    Claude(shop, days=1).user("Add gift wrapping")
    assert "SQLite" not in block(shop, level="full")


def test_a_brief_follow_up_comes_with_the_request_before_it(shop):
    discounts(shop).user("Update the README too").write("README.md", "Codes\n").say("Done.")
    assert line(block(shop), "Before that") == "Add discount codes to the cart total (done)"


def test_an_answer_is_given_only_while_its_request_is_in_hand(shop):
    session = Claude(shop).user("Keep the orders between restarts")
    session.answer("Which database should hold the orders?", "Postgres")
    session.write("orders.py", "import psycopg\n").say("Orders are saved now.")
    assert "Postgres" in line(block(shop), "Decided")
    session.user("Add gift wrapping to the checkout").write("gifts.py", "PRICE = 3\n").say("Done.")
    assert "Postgres" not in block(shop, level="full")


@pytest.mark.parametrize(
    ("ending", "state"),
    [("Der Fehler liegt im Cache. Ich behebe ihn:", "unfinished"), ("Hier:\n```\nok\n```", "done")],
)
def test_a_message_that_announces_a_step_leaves_the_work_unfinished(shop, ending, state):
    Claude(shop).user("Make the checks pass").write("cache.py", "SIZE = 3\n").say(ending)
    assert line(block(shop), "Last request") == f"Make the checks pass ({state})"


def test_a_chore_that_turns_into_more_work_gives_the_result(shop):
    session = discounts(shop).user("run the tests").write("shop/rates.py", "RATES = {}\n")
    session.say("The rates now live in a module of their own.")
    assert line(block(shop), "Result") == "The rates now live in a module of their own"


def test_what_was_left_is_noted_until_more_work_follows(shop):
    session = discounts(shop).say("The coupon form is still to do.")
    assert line(block(shop), "Noted") == "The coupon form is still to do"
    session.user("go on").write("shop/form.py", "FORM = 1\n").say("Done.")
    assert not line(block(shop), "Noted")
