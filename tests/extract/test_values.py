import json

import pytest

from tests.extract.chats.chats import chat, stated
from tests.support.memory import ask, statuses
from tests.support.transcripts import Claude, Codex
from tokenmizer_lsp.graph.match_keys import counterpart
from tokenmizer_lsp.graph.matching import match_keys, relate


def relation(earlier, later):
    """What the later sentence's fact is to the earlier's, when they are in two sessions."""
    (older,), (newer,) = (
        [fact for fact in stated(chat(text, "Noted.", session=text)) if fact.subject]
        for text in (earlier, later)
    )
    compared = match_keys(older) & set(map(counterpart, match_keys(newer)))
    return relate(older, newer) if compared else None


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("The API runs on port 8080.", "We moved the API to port 9090."),
        ("The API runs on port 8080.", "We changed the port from 8080 to 9090."),
        ("The API runs on port 8080.", "The API is no longer on 8080, it's on 9090."),
        ("The API runs on port 8080.", "Can you change the API port to 9090?"),
        ("The dev server runs on localhost:3000.", "The dev server is on port 4000 now."),
        ("The request timeout is 30 seconds.", "Requests now time out after 60s."),
        ("Uploads are limited to 10 MB.", "The max upload size is now 25MB."),
        ("The API rate limit is 100/min.", "The rate limit is now 250."),
        ("We keep logs for 30 days.", "Log retention is now 90 days."),
        ("We run 3 replicas.", "We scaled to 5 replicas."),
        ("We're on Node 18.", "Bumped Node.js from 18 to 20."),
        ("The Postgres version is 15.", "We're running PostgreSQL 16 now."),
        ("The production region is us-east-1.", "Prod now runs in eu-central-1."),
        ("Run the tests with `pytest -q`.", "The test command is now `make test`."),
        ("Priya owns the billing service.", "Tom took over billing from Priya."),
        ("The default branch is master.", "We renamed the default branch to main."),
        ("The release date is March 3.", "The release date is now March 10."),
        ("The project needs Node 18.", "We've moved to Node 22."),
        ("React is pinned at 18.2.0.", "React is now 19.0.1."),
        ("Set the batch size to 64.", "Let's make the batch size 128."),
        ("Sessions expire after 30 minutes.", "Sessions now last 2 hours."),
        ("The app port is 3000.", "App port 3000 -> 3500."),
        ("Coverage must be at least 80%.", "We raised the coverage threshold to 90%."),
        ("We support up to 8 parallel jobs.", "We support up to 32 parallel jobs now."),
        ("Start the dev server with `npm run dev`.", "Use `bun dev` instead of `npm run dev`."),
        ("The config lives in config/app.yaml.", "The config now lives in settings/app.toml."),
    ],
)
def test_a_new_value_replaces_the_old_however_it_is_worded(earlier, later):
    assert relation(earlier, later) == "supersedes"


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("The API runs on port 8080.", "The admin UI runs on port 3000."),
        ("The API runs on port 8080.", "We moved the admin API to port 9090."),
        ("The API runs on port 8080.", "The API timeout is 8080 ms."),
        ("The request timeout is 30 seconds.", "Set the database timeout to 5 seconds."),
        ("Access tokens are valid for 15 minutes.", "Refresh tokens are valid for 30 days."),
        ("The worker uses Python 3.11.", "The API uses Python 3.12."),
        ("Staging is in us-east-1.", "Production is in eu-west-1."),
        ("We allow up to 5 projects.", "We now allow up to 3 seats."),
        ("Priya owns billing.", "Tom owns search."),
    ],
)
def test_unrelated_facts_both_hold(earlier, later):
    assert relation(earlier, later) is None


def test_one_value_spelt_twice_is_one_fact():
    assert relation("The cache TTL is 60s.", "The cache expires after 1 minute.") == "same"


@pytest.mark.parametrize(
    "text",
    [
        "Does the API run on port 9090?",
        "What if we moved the API to port 9090?",
        "If the timeout is 30 seconds, we lose requests.",
        "Don't use port 8080 for the API.",
        "The API used to run on port 7000.",
        "Port 8080 is already in use.",
        "The run took 30 seconds.",
        "Main PID: 27918",
        "[Proxy] GET /api/orders/6e47 -> http://localhost:3001/api/orders/6e47",
        "The line count is 412.",
        'The docs claim "the timeout is 30 seconds".',
        "That means we are late.",
        "```\nThe API runs on port 8080.\n```",
    ],
)
def test_what_states_nothing(text):
    assert [fact.label for fact in stated(chat(text, "I see.")) if fact.subject] == []


def test_it_takes_the_subject_and_the_unit_just_named():
    facts = stated(chat("The request timeout is 30 seconds.", "Noted.", "Make it 60.", "OK."))
    labels = [fact.label for fact in facts if fact.subject]
    assert labels == ["Request timeout: 30 seconds", "Request timeout: 60 seconds"]


def test_a_term_is_defined():
    text = 'A "tenant" is a paying organisation.'
    facts = {fact.type: fact for fact in stated(chat(text))}
    assert facts["concept"].label == "tenant: a paying organisation"


def test_a_value_changes_across_assistants_and_back(shop):
    Claude(shop).user("The API runs on port 8080 and the admin UI on port 3000.").say("Noted.")
    Codex(shop, days=1).user("We moved the API to port 9090.").say("Noted.")
    assert statuses(shop, "environment") == {
        "API port: 8080": "superseded",
        "API port: 9090": "active",
        "Admin UI port: 3000": "active",
    }
    assert ask(shop, "why", query="API port")["answers"][0]["label"] == "API port: 9090"

    Claude(shop, days=2).user("The API is back on port 8080.").say("Noted.")
    found = statuses(shop, "environment")
    assert (found["API port: 8080"], found["API port: 9090"]) == ("active", "superseded")


@pytest.mark.parametrize(
    "first",
    [
        "Set the admin port to 8500",
        "Decision: the admin port is 8500, because the usual one is taken.",
        "Let's use port 8500 for the admin UI.",
    ],
)
def test_whatever_laid_down_the_old_value_is_retired_with_it(shop, first):
    Claude(shop).user(first).say("Noted.").user("The docs site runs on port 1313.").say("Noted.")
    Codex(shop, days=1).user("The admin port is 8600 now.").say("Noted.")

    held = ask(shop, "search", statuses=["active", "contested"])["text"]
    block = ask(shop, "resume", level="full")["text"]
    for text in (held, block):
        assert "8600" in text and "1313" in text
        assert all("since changed" in line for line in text.splitlines() if "8500" in line)
    answers = ask(shop, "why", query="admin port")["answers"]
    assert answers[0]["label"] == "Admin port: 8600"
    assert {each["status"] for each in answers if "8500" in each["label"]} == {"superseded"}


def test_a_note_and_a_chat_replace_each_others_values(shop, tmp_path):
    path = tmp_path / "chat.json"
    path.write_text(json.dumps([{"role": "user", "content": "The upload limit is 10 MB."}]))
    ask(shop, "ingest", paths=[str(path)])
    ask(shop, "remember", text="The upload limit is 20 MB")
    ask(shop, "remember", text="The upload limit is 50 MB")
    assert statuses(shop, "environment", "decision") == {
        "Upload limit: 10 MB": "superseded",
        "The upload limit is 20 MB": "superseded",
        "The upload limit is 50 MB": "active",
    }


def test_a_declaration_is_neither_a_goal_nor_a_request(shop):
    Claude(shop).user("Decision: gzip for backups, because zstd is not on the server.")
    assert not statuses(shop, "goal")
    assert "Last request" not in ask(shop, "resume")["text"]


def test_a_stated_fact_is_neither_a_goal_nor_a_request(shop):
    Claude(shop).user("The API runs on port 8080.").say("Noted.")
    assert not statuses(shop, "goal")
    assert ask(shop, "resume")["text"].splitlines()[1:] == ["Facts: API port: 8080"]


def test_a_version_that_the_assistant_reports_is_a_fact_and_a_passing_number_is_not(shop):
    session = Claude(shop).user("Update the test browser").run("npm update")
    session.say(
        "jsdom is now at 25.0.1. The report is served on port 49731. We are on Phase 2 now."
    )
    assert statuses(shop, "environment", "dependency") == {"jsdom version: 25.0.1": "active"}
