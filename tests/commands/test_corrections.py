"""What the user says about the memory holds, whatever happens to the database."""

from pathlib import Path

import pytest

from tests.support.memory import ask, nodes, statuses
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
