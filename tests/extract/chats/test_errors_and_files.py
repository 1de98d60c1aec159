import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.extract.chats.chats import chat, newest, stated
from tests.support.memory import statuses
from tests.support.transcripts import Claude


def test_a_stated_error_is_open_until_it_is_said_to_be_fixed():
    messages = ["The build fails on Windows.", "Let me look.", "Any luck?", "Fixed it."]
    assert newest(chat(*messages[:2]), "error") == {"The build fails on Windows": "open"}
    assert newest(chat(*messages), "error") == {"The build fails on Windows": "resolved"}


@pytest.mark.parametrize(
    "text",
    [
        "If the upload fails, retry it.",
        "That could cause a deadlock in the planner.",
        "Add error handling to the importer.",
        "No errors so far.",
        "Is there a memory leak in the planner?",
        "The lock prevents a race between the two writers.",
        "```\nThe build fails on Windows.\n```",
    ],
)
def test_talk_about_failure_is_no_error(text):
    assert newest(chat(text, text), "error") == {}


def test_among_tool_records_a_complaint_does_not_outlive_the_edits(shop):
    session = Claude(shop).user("Look around.").run("ls").say("A small shop.")
    session.user("The checkout page crashes on empty carts.")
    assert statuses(shop, "error") == {"The checkout page crashes on empty carts": "open"}
    session.write("shop/cart.py", "EMPTY = ()\n").say("Fixed: an empty cart now totals zero.")
    assert statuses(shop, "error") == {"The checkout page crashes on empty carts": "resolved"}


def test_a_chat_says_which_files_were_edited():
    events = chat("Look at docs/plan.md and /etc/app.conf", "I updated src/tides.py.")
    assert newest(events, "file") == {"docs/plan.md": "mentioned", "src/tides.py": "edited"}


WORDS = 'add cancel the it port is 8080 to from 1.2 ` " fixed still need , . ? : \n - a.py é and'


@given(st.lists(st.lists(st.sampled_from(WORDS.split(" "))).map(" ".join), min_size=1, max_size=6))
def test_every_fact_quotes_its_event(messages):
    events = chat(*messages)
    texts = {event.id: event.body.text for event in events}
    facts = stated(events)
    assert all(fact.evidence.quote in texts[fact.evidence.event] for fact in facts)
    assert len({fact.id for fact in facts}) == len(facts)
