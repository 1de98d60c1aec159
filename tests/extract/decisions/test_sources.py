"""Each place in a dialogue where a decision is made."""

import json

import pytest

from tests.support.memory import ask, nodes, statuses
from tests.support.transcripts import Claude, Codex

OPTIONS = """There are two ways to hold the rates:

1. Keep the rates in a TOML file that ships with the package.
2. Store the rates in a SQLite table that the admin page edits.

Which do you prefer?"""
PLAN = """# Expiring codes

## Design decisions
- Store expiry dates as UTC timestamps instead of local dates, because the shops differ in zone.

## Steps
1. Read shop/discount.py
2. Run the tests
"""


def only(shop):
    (node,) = nodes(shop, "decision")
    return node


def work(session):
    return session.edit("shop/discount.py", "RATES[code]", "rates()[code]")


def test_an_instruction(shop):
    session = Claude(shop).user("Use decimals for the tax rates, since floats round badly.")
    work(session).say("Done.")
    node = only(shop)
    assert (node["label"], node["rationale"]) == (
        "Use decimals for the tax rates",
        "floats round badly",
    )
    assert node["files"] == ["shop/discount.py"]
    assert [each["speaker"] for each in node["evidence"]] == ["user"]


def test_a_correction(shop):
    work(Claude(shop).user("Reject unknown codes").say("Looking at it.")).user(
        "No, return None instead of raising KeyError for unknown codes."
    )
    assert only(shop)["label"] == "Return None instead of raising KeyError for unknown codes"


def test_an_order_given_with_the_refusal_of_a_tool(shop):
    refusal = (
        "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it "
        "was a file edit, the new_string was NOT written to the file). To tell you how to proceed, "
        "the user said:\nUse pnpm instead of npm for installs"
    )
    Claude(shop).user("Set up the project").tool("Bash", {"command": "npm i"}, refusal, failed=True)
    assert only(shop)["label"] == "Use pnpm instead of npm for installs"


@pytest.mark.parametrize(
    ("reply", "taken"), [("ok", True), ("sounds good, go ahead", True), ("No, leave it.", False)]
)
def test_a_proposal_depends_on_the_reply(shop, reply, taken):
    session = Claude(shop).user("How should we hash the passwords?")
    session.say("I'd suggest using Argon2 for password hashing, because it is memory-hard.")
    assert nodes(shop, "decision") == []
    session.user(reply).say("Understood.")
    assert list(statuses(shop, "decision")) == ["Using Argon2 for password hashing"] * taken


@pytest.mark.parametrize(
    ("reply", "word"), [("option 2", "SQLite"), ("1", "TOML"), ("the second one", "SQLite")]
)
def test_only_the_option_that_was_picked(shop, reply, word):
    work(Claude(shop).user("Where should the rates live?").say(OPTIONS).user(reply))
    assert word in only(shop)["label"]


@pytest.mark.parametrize("reply", [None, "What about caching?", "Rename the cart module"])
def test_options_that_nobody_picked(shop, reply):
    session = Claude(shop).user("Where should the rates live?").say(OPTIONS)
    if reply:
        session.user(reply).say("Looking.")
    assert nodes(shop, "decision") == []


def test_an_answer_to_a_question_asked_through_a_tool(shop):
    question = "Which database should hold the orders?"
    options = [
        {"label": "Postgres (Recommended)", "description": "Several writers can work at once."},
        {"label": "SQLite", "description": "One file."},
    ]
    Claude(shop).user("Store the orders").answer(question, "Postgres (Recommended)", options)
    node = only(shop)
    assert node["label"] == f"{question} Postgres"
    assert node["rationale"] == "Several writers can work at once"


def test_an_approved_plan_gives_its_choices_and_not_its_steps(shop):
    session = Claude(shop).user("Make codes expire")
    work(session.tool("ExitPlanMode", {"plan": PLAN}, "User has approved your plan."))
    assert only(shop)["label"] == "Store expiry dates as UTC timestamps instead of local dates"


def test_a_rejected_plan(shop):
    refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected."
    Claude(shop).user("Make codes expire").tool("ExitPlanMode", {"plan": PLAN}, refusal, True)
    assert nodes(shop, "decision") == []


def test_a_choice_stated_beside_its_edit_and_not_the_work_order(shop):
    session = Claude(shop).user("Add discount codes to the cart total")
    session.say(
        "I'll keep prices as integer cents instead of floats, because float rounding would make "
        "totals drift."
    )
    work(session).say("Discount codes now apply to the cart total.")
    work(session.user("Now reject expired codes"))
    node = only(shop)
    assert node["label"] == "Keep prices as integer cents instead of floats"
    assert node["rationale"] == "float rounding would make totals drift"
    assert node["files"] == ["shop/discount.py"]
    assert [each["speaker"] for each in node["evidence"]] == ["assistant"]


def test_a_choice_worded_as_narration(shop):
    Codex(shop).user("The export times out").say(
        "The export holds every row in memory, so I'm switching the writer from lists to streaming."
    )
    node = only(shop)
    assert node["label"] == "Switching the writer from lists to streaming"
    assert node["rationale"] == "The export holds every row in memory"


def test_a_commit_message(shop):
    message = (
        "Compare codes in upper case instead of as typed\n\n"
        "Customers type codes in lower case, which caused failed look-ups."
    )
    work(Claude(shop).user("commit it")).run(f"git commit -m \"$(cat <<'EOF'\n{message}\nEOF\n)\"")
    node = only(shop)
    assert node["label"] == "Compare codes in upper case instead of as typed"
    assert node["files"] == ["shop/discount.py"]


@pytest.mark.parametrize("speak", ["user", "say"])
def test_a_declaration_is_always_taken_with_the_file_that_it_names(shop, speak):
    session = Claude(shop).user("Keep a customer's cart between visits.")
    getattr(session, speak)(
        "Decision: Redis for the cart store in shop/cart.py, because it expires."
    )
    (node,) = [each for each in nodes(shop, "decision") if "Redis" in each["label"]]
    assert (node["rationale"], node["files"]) == ("it expires", ["shop/cart.py"])
    assert all("Redis" in each["quote"] for each in node["evidence"])


def test_a_chat_without_tools(shop, tmp_path):
    said = [
        "We need a queue for the order emails.",
        "I'd recommend RabbitMQ for the email queue, because it retries failed messages.",
        "Sounds good.",
        "What else?",
        "Never log customer addresses.",
        "Understood. We'll use Jinja for the email templates, since the site already has it.",
    ]
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": text} for n, text in enumerate(said)]
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages}))
    ask(shop, "ingest", paths=[str(tmp_path / "chat.json")])
    assert {node["label"]: node["rationale"] for node in nodes(shop, "decision")} == {
        "RabbitMQ for the email queue": "it retries failed messages",
        "Never log customer addresses": None,
        "Use Jinja for the email templates": "the site already has it",
    }


@pytest.mark.parametrize(
    ("request_", "proposal", "reply", "label"),
    [
        ("We need a queue for the export jobs.", "I'd go with RabbitMQ since ops runs it.", "ok",
         "We need a queue for the export jobs. Go with RabbitMQ"),
        ("How should we do auth?", "1. Signed tokens\n2. Cookie sessions\n\nWhich?", "The second.",
         "How should we do auth? Cookie sessions"),
    ],
)  # fmt: skip
def test_a_bare_answer_gets_the_subject_of_the_request(shop, request_, proposal, reply, label):
    work(Claude(shop).user(request_).say(proposal).user(reply))
    assert only(shop)["label"] == label


def test_a_rule_is_not_tied_to_the_edits_that_follow_it(shop):
    work(Claude(shop).user("We need late fees. Never touch the migrations folder."))
    assert only(shop)["files"] == []


def test_a_reason_in_the_first_person(shop):
    work(Claude(shop).user("Use JSON files for the recipes, since I want them in version control."))
    assert only(shop)["rationale"] == "I want them in version control"


@pytest.mark.parametrize(
    ("said", "grade", "is_rule"),
    [
        ("Never add dependencies without asking.", "confirmed", True),
        ("From now on use tabs for indentation.", "confirmed", True),
        ("Decision: tabs for indentation.", "confirmed", False),
        ("Use tabs for indentation.", "inferred", False),
    ],
)
def test_grades_and_standing_rules(shop, said, grade, is_rule):
    Claude(shop).user(said).say("Understood.").user("Add discount codes")
    node = only(shop)
    assert (node["grade"], node["rule"]) == (grade, is_rule)


@pytest.mark.parametrize("remark", ["That makes sense.", "Good idea!", "I'm reading the cart now."])
def test_praise_and_narration_are_no_reason(shop, remark):
    Claude(shop).user("Use decimals for the tax rates.").say(remark)
    assert only(shop)["rationale"] is None


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        ("What is in the guide?", "GUIDE.md says:\n\n- Use Vitest instead of Jest for unit tests."),
        ("What do you remember?", "We use Kafka instead of Redis for events, because it replays."),
    ],
)
def test_reading_out_or_recalling_decides_nothing(shop, asked, told):
    Claude(shop).user(asked).say(told)
    assert nodes(shop, "decision") == []
