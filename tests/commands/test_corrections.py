"""What the user says about the memory holds, whatever happens to the database."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.extractors import READERS, use_reader
from tests.support.memory import ask, nodes, statuses
from tests.support.reader import read_next
from tests.support.transcripts import Claude, Codex, key_error
from tokenmizer_lsp.base.errors import UserError

REDIS = "Decision: Redis for the session store, because it is fast."


def test_corrections_survive_a_rebuild_and_the_loss_of_the_database(shop):
    session = Claude(shop).user(REDIS).todos({"Reject expired codes": "pending"})
    session.run("python3 check.py", key_error(shop), 1)
    (old,), (error,) = nodes(shop, "decision"), nodes(shop, "error")
    task = next(node for node in nodes(shop, "task") if "expired" in node["label"])
    note = ask(
        shop, "remember", text="Keep logins in signed cookies", because="nothing to run",
        uri=(shop / "shop/discount.py").as_uri(), line=3, replaces=old["id"],
    )  # fmt: skip
    assert (note["files"], note["line"], note["replaces"]) == (["shop/discount.py"], 3, [old["id"]])
    ask(shop, "pin", id=note["id"])
    ask(shop, "resolve", id=error["id"])
    ask(shop, "resolve", id=task["id"])

    graph = ask(shop, "export")
    by_id = {node["id"]: node for node in graph["nodes"]}
    assert [by_id[n["id"]]["status"] for n in (old, error, task)] == [
        "superseded",
        "resolved",
        "completed",
    ]
    assert by_id[note["id"]]["pinned"]

    ask(shop, "ingest", paths=[str(session.path)], rebuild=True)
    assert ask(shop, "export") == graph
    for path in Path(ask(shop, "status")["data"]).glob("memory.db*"):
        path.unlink()
    assert ask(shop, "export") == graph
    assert not ask(shop, "pin", id=note["id"], off=True)["node"]["pinned"]


def test_a_resolved_error_that_happens_again_is_open(shop):
    session = Claude(shop).user("Run it").run("python3 check.py", key_error(shop), 1)
    ask(shop, "resolve", id=nodes(shop, "error")[0]["id"])
    session.run("python3 check.py", key_error(shop), 1)
    assert list(statuses(shop, "error").values()) == ["open"]


def test_an_error_ages_by_the_newest_event_and_not_by_the_clock(shop):
    Claude(shop).user("Run it").run("python3 check.py", key_error(shop), 1)
    ask(shop, "remember", text="Prices are integer cents")
    assert list(statuses(shop, "error").values()) == ["open"]
    Claude(shop, days=15).user("Write the changelog")
    assert list(statuses(shop, "error").values()) == ["unverified"]


def test_resolving_a_contested_decision_makes_it_prevail(shop):
    Codex(shop).user("Decision: YAML for the config file format, because it has comments.")
    Codex(shop, days=1).user("Decision: TOML for the config file format, because it is simple.")
    newer, older = nodes(shop, "decision")
    assert (newer["status"], older["status"]) == ("contested", "contested")
    ask(shop, "resolve", id=older["id"])
    assert [node["status"] for node in nodes(shop, "decision")] == ["superseded", "active"]
    with pytest.raises(UserError, match="nothing to resolve"):
        ask(shop, "resolve", id=older["id"])


def test_a_replacement_takes_the_files_of_what_it_replaces(shop):
    old = ask(shop, "remember", text="Prices are floats", uri="shop/discount.py")
    new = ask(shop, "remember", text="Money is kept in integer cents", replaces=old["id"])
    assert [each["id"] for each in ask(shop, "file", uri="shop/discount.py")["decisions"]] == [
        new["id"]
    ]
    assert f"replaced by {new['id']}" in ask(shop, "pin", id=old["id"])["text"]
    assert "Decided: Money is kept in integer cents\n" in ask(shop, "resume")["text"] + "\n"


def test_importing_what_was_forgotten_says_why_nothing_came(shop):
    session = Claude(shop).user(REDIS)
    ask(shop, "forget", all=True)
    assert "`forget` erased" in ask(shop, "ingest", paths=[str(session.path)])["text"]
    assert "`forget` erased" in ask(shop, "resume")["explanation"]


def only(shop, word):
    (found,) = (node for node in nodes(shop, "decision") if word in repr(node["evidence"]))
    return found


@pytest.mark.parametrize("reader", READERS)
def test_corrections_outlast_another_reader(shop, monkeypatch, reader):
    session = Claude(shop).user(REDIS)
    for word in ("gzip for backups", "UTC for timestamps", "semver for releases", "tabs for code"):
        session.user(f"Decision: {word}, because the team knows it.")
    ids = {word: only(shop, word)["id"] for word in ("Redis", "gzip", "UTC", "semver", "tabs")}
    ask(shop, "remember", text="Keep logins in signed cookies", replaces=ids["Redis"])
    ask(shop, "pin", id=ids["gzip"])
    ask(shop, "retire", ids=[ids["UTC"]])
    ask(shop, "confirm", ids=[ids["semver"]])
    corrected = ("Redis", "gzip", "UTC", "semver")

    def shown():
        fields = ("id", "label", "status", "pinned", "replacedBy")
        return [[only(shop, word)[field] for field in fields] for word in corrected]

    before = shown()
    use_reader(monkeypatch, reader)
    ask(shop, "ingest", rebuild=True)
    assert shown() == before
    assert only(shop, "semver")["grade"] == "confirmed"
    assert ask(shop, "pin", id=ids["tabs"])["changed"] == [only(shop, "tabs")["id"]]


def test_an_id_still_works_once_older_history_has_regrouped_its_node(shop):
    Claude(shop, days=1).user("Decision: gzip for the nightly backups, because it is fast.")
    shown = only(shop, "gzip")["id"]
    Claude(shop).user("Decision: the nightly backups in gzip, because it is fast.")
    assert only(shop, "gzip")["id"] != shown
    assert ask(shop, "retire", ids=[shown])["changed"] == [only(shop, "gzip")["id"]]


def test_retire_and_confirm_take_many_ids_and_can_be_undone(shop, monkeypatch):
    use_reader(monkeypatch, "other words")
    Claude(shop).user(REDIS).user("We will have gzip for the nightly backups")
    graph = ask(shop, "export")
    ids = [node["id"] for node in nodes(shop, "decision")]
    for command, field, value in (
        ("retire", "status", "invalidated"),
        ("confirm", "grade", "confirmed"),
    ):
        assert ask(shop, command, ids=ids)["changed"] == ids
        assert [node[field] for node in nodes(shop, "decision")] == [value, value]
        assert ask(shop, command, ids=ids)["changed"] == []
        assert ask(shop, command, ids=ids, undo=True)["changed"] == ids
        with pytest.raises(UserError, match="there is no node"):
            ask(shop, command, ids=[ids[0], "0123456789ab"])
        assert ask(shop, "export") == graph


def test_remember_says_what_it_replaced_and_confirm_brings_it_back(shop):
    Claude(shop).user(REDIS)
    old = only(shop, "Redis")
    note = ask(shop, "remember", text="SQLite for the session store")
    assert note["replaces"] == [old["id"]]
    assert f"It replaces {old['id']}: {old['label']}" in note["text"]
    ask(shop, "confirm", ids=[old["id"]])
    assert set(statuses(shop, "decision").values()) == {"active"}


def test_an_assistant_neither_revives_nor_replaces_what_the_user_corrected(shop):
    gzip = "Decision: gzip for backups, because it is everywhere."
    session = Claude(shop).user("Set up the shop").say(REDIS).say(gzip)
    ask(shop, "retire", ids=[only(shop, "gzip")["id"]])
    ask(shop, "confirm", ids=[only(shop, "Redis")["id"]])
    session.now = datetime.now(UTC) + timedelta(hours=1)
    session.user("Carry on").say(gzip).say("Decision: SQLite for the session store.")
    assert only(shop, "gzip")["status"] == "invalidated"
    assert only(shop, "Redis")["status"] == "contested"
    session.user(gzip)
    assert only(shop, "gzip")["status"] == "active"


def test_notes_keep_their_own_lines_reasons_and_history(shop):
    def note(text, **more):
        return ask(shop, "remember", text=text, **more)["id"]

    first = note("Do not cache this", because="rates change", uri="shop/discount.py", line=0)
    note("Do not cache this", because="codes expire", uri="shop/discount.py", line=4)
    note("Cache this for a minute", replaces=first)
    step = note("Use Redis for the cart store", because="it is fast")
    assert note("Use Redis for the cart store", because="it is fast") == step
    for store in ("SQLite", "Redis"):
        step = note(f"Use {store} for the cart store", because="we changed", replaces=step)
    shown = [(n["label"], n["rationale"], n["line"], n["status"]) for n in nodes(shop, "decision")]
    assert shown[::-1] == [
        ("Do not cache this", "rates change", 0, "superseded"),
        ("Do not cache this", "codes expire", 4, "active"),
        ("Cache this for a minute", None, 0, "active"),
        ("Use Redis for the cart store", "it is fast", None, "superseded"),
        ("Use SQLite for the cart store", "we changed", None, "superseded"),
        ("Use Redis for the cart store", "we changed", None, "active"),
    ]


def test_a_session_from_the_future_is_dated_by_its_transcript(shop):
    ahead = Claude(shop, days=40_000).user(REDIS)
    written_at = Claude(shop).now.timestamp() - 86400
    os.utime(ahead.path, (written_at, written_at))
    Claude(shop).user("Fix the rounding of refunds in the ledger")
    assert only(shop, "Redis")["at"].startswith("2026-05-12")
    assert "Last request: Fix the rounding" in ask(shop, "resume")["text"]


@pytest.mark.parametrize(
    ("command", "status"),
    [("retire", "invalidated"), ("remember", "superseded"), ("pin", "active")],
)
def test_a_models_reading_does_not_overrule_a_correction(shop, command, status):
    said = "We'll use Redis instead of Memcached for the session cache, because it persists."
    later = "The sessions moved into the database."
    Claude(shop).user(said).write("shop/cache.py", "x = 1\n").say("Done.").user(later)
    guess = only(shop, "Redis")["id"]
    arguments = {
        "retire": {"ids": [guess]},
        "remember": {"text": "Keep logins in signed cookies", "replaces": guess},
        "pin": {"id": guess},
    }
    ask(shop, command, **arguments[command])
    found = {"statement": "Sessions are cached in one shared server", "best": said}
    read_next(shop, found | {"ended": later} if command == "pin" else found)
    assert ask(shop, "unread")["id"] is None
    assert (only(shop, "Redis")["id"], only(shop, "Redis")["status"]) == (guess, status)
