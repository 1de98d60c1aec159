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


@pytest.mark.parametrize("same_session", [True, False])
@pytest.mark.parametrize(
    ("said", "ends_it"),
    [
        ("Don't use Redis for the session store.", True),
        ("We won't use Redis.", True),
        ("We're not going to use Redis.", True),
        ("Let's not use Redis.", True),
        ("We are not going with Redis after all, keep the cookies.", True),
        ("Don't use Redis for the rate limiter.", False),
        ("We are not moving to Kafka.", False),
    ],
)
def test_the_user_rules_a_thing_out(shop, said, ends_it, same_session):
    session = Claude(shop).user(REDIS).say("Understood.")
    (session if same_session else Codex(shop, days=1)).user(said).say("Understood.")
    assert statuses(shop, "decision") == {
        "Use Redis for the session store": "invalidated" if ends_it else "active",
        said.rstrip("."): "active",
    }


@pytest.mark.parametrize(
    ("decided", "denial"),
    [
        ("move the API to GraphQL", "We are not moving to GraphQL."),
        ("keep bad rows as raw text in the report", "The report must never have raw text."),
    ],
)
def test_a_denial_is_no_evidence_for_what_it_denies(shop, decided, denial):
    session = Claude(shop).user("Plan the next release").say(f"Decision: {decided}.")
    session.user(denial).say("Understood.")
    [first] = [n for n in nodes(shop, "decision") if n["label"].lower() == decided.lower()]
    assert denial not in [evidence["quote"] for evidence in first["evidence"]]


def test_a_request_that_the_user_then_ruled_out_is_not_resumed_as_it_was(shop):
    session = Claude(shop).user("Let's use GraphQL for the public API.").say("OK.")
    session.user("Don't use GraphQL for the public API.").say("Understood.")
    assert "the public API (not started, since changed)" in ask(shop, "resume")["text"]


@pytest.mark.parametrize(
    ("between", "reply", "expected"),
    [
        ("Starting.", "no, do 2", "Read the rates from an HTTP service"),
        ("Starting.", "Actually, option 2", "Read the rates from an HTTP service"),
        ("1. Name it rates.\n2. Name it prices.", "no, do 2", "Keep the rates in a TOML file"),
    ],
)
def test_the_user_picks_again(shop, between, reply, expected):
    session = Claude(shop).user("Where should the rates live?")
    session.say(
        "1. Keep the rates in a TOML file.\n2. Read the rates from an HTTP service.\n\nWhich?"
    )
    session.user("option 1").say(between)
    ask(shop, "ingest")
    session.user(reply).say("Starting over.")
    assert [n["label"] for n in nodes(shop, "decision") if n["grade"] == "confirmed"] == [expected]
