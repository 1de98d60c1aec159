import pytest

from tests.extract.chats.chats import chat, newest
from tests.support.memory import ask, statuses
from tests.support.transcripts import Claude


def working(shop):
    session = Claude(shop).user("Can you add a login form, please?")
    return session.write("shop/login.py", "FORM = 1\n")


def test_finish_one_cancel_another_and_ask_for_a_third(shop):
    session = working(shop).say("The form is in place.")
    session.user("Now add a CSV export of orders.").say("Starting on it.")
    session.user("Actually, forget the CSV export.").say("Dropped.")
    session.user("Never use floats for money.").say("Understood.")
    session.user("Add pagination to the orders list.").compact("We were building a CSV export.")
    assert statuses(shop, "task") == {
        "Add a login form": "completed",
        "Add a CSV export of orders": "cancelled",
        "Add pagination to the orders list": "pending",
    }
    block = ask(shop, "resume")["text"]
    assert "pagination" in block
    assert "Next: Add a CSV" not in block


def test_a_cancellation_reaches_an_item_of_the_to_do_list(shop):
    session = working(shop).todos({"Write the PDF export": "pending", "Style it": "completed"})
    session.say("Here is the first part.").user("Scrap the PDF export and add a logout button.")
    assert statuses(shop, "task") == {
        "Write the PDF export": "cancelled",
        "Style it": "completed",
        "Add a logout button": "pending",
    }


def test_leftover_work_stays_until_it_is_done(shop):
    session = working(shop).say(
        "Added the form. I haven't added the password reset yet.\n\n"
        "Remaining:\n- Translate the labels\n\nIf you want, I can add OAuth."
    )
    assert statuses(shop, "task") == {
        "Add a login form": "completed",
        "Translate the labels": "pending",
    }
    assert "password reset yet" in ask(shop, "resume")["text"]
    for _ in range(3):
        session.user("Why a form?").say("It is simple.")
    assert statuses(shop, "task")["Translate the labels"] == "pending"
    session.user("Carry on.").write("shop/labels.py", "FR = 1\n").say("The labels are translated.")
    assert statuses(shop, "task")["Translate the labels"] == "completed"


def test_narration_between_tool_calls_makes_no_task(shop):
    session = working(shop).say("I still need to check the imports. Next, the tests.")
    session.run("ls").say("All in place.")
    assert statuses(shop, "task") == {"Add a login form": "completed"}


@pytest.mark.parametrize(
    ("reply", "status"),
    [("I couldn't get the form to render.", "failed"), ("Now let me style it:", "in_progress")],
)
def test_edits_alone_do_not_complete_a_request(shop, reply, status):
    working(shop).say(reply)
    assert statuses(shop, "task") == {"Add a login form": status}


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("I've finished the tide table.", {"The tide table": "completed"}),
        ("The ferry timetable went live last night.", {"The ferry timetable": "completed"}),
        ("We're halfway through the harbour map.", {"The harbour map": "in_progress"}),
        ("The berth planner hasn't been started.", {"The berth planner": "pending"}),
        ("TODO: berth labels, tide alerts", {"Berth labels": "pending", "Tide alerts": "pending"}),
        (
            "I finished the tide table, but we still need a harbour map.",
            {"The tide table": "completed", "A harbour map": "pending"},
        ),
        ("Should I add a harbour map?", {}),
        ("You could add a harbour map.", {}),
        ("A mutex is a lock. Only one thread holds it at a time.", {}),
    ],
)
def test_reports_in_a_chat(report, expected):
    assert newest(chat("Hello", "Hello.", "Any news?", report), "task") == expected


@pytest.mark.parametrize(
    "reply",
    [
        "- [x] Tide table\n- [ ] Moon phase widget",
        "✅ Tide table\n☐ Moon phase widget",
    ],
)
def test_checklists(reply):
    assert newest(chat("status?", reply), "task") == {
        "Tide table": "completed",
        "Moon phase widget": "pending",
    }


def test_the_goal_is_the_first_real_request_and_no_open_task():
    events = chat("hi", "Hello.", "OK, let's build a ferry planner", "Starting on a ferry planner.")
    assert newest(events, "goal") == {"Build a ferry planner": "active"}
    events = chat("Let's build a ferry planner.", "Starting on a ferry planner.")
    assert newest(events, "task") == {}
