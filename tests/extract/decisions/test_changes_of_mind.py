"""When a decision ends, when it is contested, and when two may both hold."""

import pytest

from tests.support.memory import ask, nodes, statuses
from tests.support.transcripts import Claude, Codex

REDIS = "Use Redis for the session store, because it is fast."
SQLITE = "Switch the session store from Redis to SQLite, because there is no server to run."


def standing(shop):
    """The decisions' statuses, oldest first."""
    return [node["status"] for node in sorted(nodes(shop, "decision"), key=lambda n: n["at"])]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_redis_in_one_assistant_and_sqlite_in_another(shop, tmp_path, order):
    paths = [
        Claude(shop, path=tmp_path / "claude.jsonl").user(REDIS).say("Done.").path,
        Codex(shop, days=2, home=tmp_path).user(SQLITE).say("Done.").path,
    ]
    for number in order:
        ask(shop, "ingest", paths=[str(paths[number])])
    assert statuses(shop, "decision") == {
        "Use Redis for the session store": "superseded",
        "Switch the session store from Redis to SQLite": "active",
    }
    why = ask(shop, "why", query="why SQLite for sessions?")
    assert why["answers"][0]["rationale"] == "there is no server to run"
    assert why["text"].index("15 May") < why["text"].index("Replaced") < why["text"].index("13 May")
    assert "Use Redis" not in ask(shop, "resume")["text"]
    kafka = ask(shop, "why", query="why Kafka?")
    assert kafka["answers"] == []
    assert "no record" in kafka["text"].lower()


@pytest.mark.parametrize("same_session", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (REDIS, "Use SQLite instead of Redis for the session store.", ["superseded", "active"]),
        (REDIS, "Actually, use SQLite for the session store.", ["superseded", "active"]),
        (REDIS, "Replace Redis with SQLite.", ["superseded", "active"]),
        ("Use 3 retries for uploads.", "Use 5 retries for uploads.", ["superseded", "active"]),
        (REDIS, "Stop using Redis.", ["invalidated", "active"]),
        (REDIS, "Use Postgres for the order history.", ["active", "active"]),
        (REDIS, "Use Redis for the rate limiter.", ["active", "active"]),
        (REDIS, "Use SQLite for the job store instead of Redis.", ["active", "active"]),
        (REDIS, "Stop using Redis for the rate limiter.", ["active", "active"]),
    ],
)
def test_two_choices(shop, first, second, expected, same_session):
    session = Claude(shop).user(first).say("Done.")
    (session if same_session else Codex(shop, days=1)).user(second).say("Done.")
    assert standing(shop) == expected


def test_a_rival_from_another_session_is_contested(shop):
    Claude(shop).user(REDIS).say("Done.")
    Codex(shop, days=1).user("Use SQLite for the session store.").say("Done.")
    assert standing(shop) == ["contested", "contested"]


@pytest.mark.parametrize("same_session", [True, False])
def test_an_assistant_cannot_set_a_rule_aside(shop, same_session):
    session = Claude(shop).user("Always use Redis for the session store.").say("Understood.")
    (session if same_session else Codex(shop, days=1)).user("Go on").say(f"Decision: {SQLITE}")
    assert standing(shop) == ["contested", "contested"]


def test_going_back_revives_the_first_choice(shop):
    Claude(shop).user(REDIS)
    Claude(shop, days=1).user(SQLITE)
    Claude(shop, days=2).user("Use Redis for the session store instead of SQLite after all.")
    current = [label for label, status in statuses(shop, "decision").items() if status == "active"]
    assert len(current) == 1
    assert current[0].startswith("Use Redis")


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("Undo that.", "invalidated"),
        ("hmm, no, revert that please", "invalidated"),
        ("Revert that commit from last week", "active"),
        ("No problem, thanks", "active"),
    ],
)
def test_the_user_takes_back_the_last_turn(shop, reply, status):
    session = Claude(shop).user(REDIS).edit("shop/discount.py", "10", "20")
    session.user(reply).say("Done.")
    assert statuses(shop, "decision")["Use Redis for the session store"] == status


@pytest.mark.parametrize(
    "said", ["We dropped Redis for the session store.", "We no longer use Redis for sessions."]
)
def test_the_user_says_that_it_was_given_up(shop, said):
    Claude(shop).user(REDIS)
    Claude(shop, days=20).user(said)
    assert standing(shop) == ["invalidated", "active"]


def test_an_assistants_guess_retires_nothing(shop):
    session = Claude(shop).user(f"Decision: {REDIS}").say("Done.").user("Speed up the tests")
    session.say(
        "I'll use SQLite instead of Redis for the session store, because it needs no server."
    )
    session.edit("shop/discount.py", "10", "20")
    assert statuses(shop, "decision")["Use Redis for the session store"] == "active"
