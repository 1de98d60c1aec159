"""Transcripts as they really come: damaged, compressed, forked, deleted."""

import json
import os

import psutil
import pytest
import zstandard

from tests.support.memory import ask, nodes, statuses
from tests.support.transcripts import Claude, Codex, key_error
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.facts import EDGE_TYPES, NODE_TYPES
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.ingest import importer, read_ahead
from tokenmizer_lsp.store import schema

GZIP = "Decision: gzip for backups, because it is everywhere."
UTC = "Decision: UTC for timestamps, because the offices differ."
REDIS = "Decision: Redis for the session store, because it is fast."
SQLITE = (
    "Decision: SQLite for the session store instead of Redis, because there is no server to run."
)


def labels(folder):
    return sorted(node["label"].lower() for node in nodes(folder, "decision"))


def test_bad_records_are_counted_and_a_half_line_waits(shop):
    session = Claude(shop).user(GZIP).raw(b"{not json}\n\xff\xfe\x00\x01\n\n")
    session.append({"type": "hologram"}).user(UTC)
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[:-30])
    assert labels(shop) == ["gzip for backups"]
    session.raw(whole[-30:])
    assert labels(shop) == ["gzip for backups", "utc for timestamps"]
    status = ask(shop, "status")
    assert status["skipped"] == {"malformed": 2, "unknown": 1}
    assert str(session.path) in status["problems"][0]
    assert [len(node["evidence"]) for node in nodes(shop, "decision")] == [1, 1]


def test_a_compressed_or_moved_transcript_adds_nothing(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    session = (
        Codex(shop, home=tmp_path / "codex").user(GZIP).run("python3 check.py", key_error(shop), 1)
    )
    before = ask(shop, "export")
    assert {"decision", "error"} <= {node["type"] for node in before["nodes"]}
    plain, packed = session.path.read_bytes(), session.path.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(plain))
    session.path.unlink()
    assert ask(shop, "export") == before
    packed.unlink()
    session.path.write_bytes(plain)
    (tmp_path / "codex").rename(tmp_path / "moved")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    assert ask(shop, "export") == before
    assert len(ask(shop, "status")["sources"]) == 3


def test_a_big_transcript_that_yields_nothing_is_a_warning(shop):
    session = Codex(shop)
    for _ in range(30):
        session.item("hologram", text="x" * 10_000)
    assert "yielded nothing" in ask(shop, "status")["problems"][0]


@pytest.mark.parametrize("fork_first", [False, True])
def test_a_fork_repeats_nothing_and_revives_nothing(shop, tmp_path, fork_first):
    parent = Claude(shop, path=tmp_path / "parent.jsonl").user(REDIS).say("Understood.")
    later = Claude(shop, days=1, path=tmp_path / "later.jsonl").user(SQLITE)
    fork = Claude(shop, days=2, path=tmp_path / "fork.jsonl")
    for line in parent.path.read_text().splitlines():
        record = json.loads(line)
        del record["timestamp"]
        fork.append(record | {"sessionId": fork.session})
    fork.parent = parent.parent
    fork.user(GZIP)
    for one in (fork, later, parent) if fork_first else (parent, later, fork):
        ask(shop, "ingest", paths=[str(one.path)])
    old, new, own = sorted(nodes(shop, "decision"), key=lambda node: node["at"])
    assert (old["status"], new["status"], own["status"]) == ("superseded", "active", "active")
    assert [(e["session"], e["at"][:10]) for e in old["evidence"]] == [
        (parent.session, "2026-05-13")
    ]


def test_a_rewound_turn_loses_its_words_but_keeps_its_edits(shop):
    session = Claude(shop).user(GZIP).say("Understood.")
    branch_point = session.parent
    session.user(REDIS).write("cache.py", "import redis\n").say("Done.")
    assert len(labels(shop)) == 2
    session.parent = branch_point
    session.user(UTC)
    assert labels(shop) == ["gzip for backups", "utc for timestamps"]
    assert statuses(shop, "file")["cache.py"] == "edited"


def test_history_outlasts_its_transcript_and_an_upgrade(shop, monkeypatch):
    session = Claude(shop).user(GZIP).run("python3 check.py", key_error(shop), 1)
    before = ask(shop, "export")
    session.path.unlink()
    monkeypatch.setattr(schema, "DERIVATION", schema.DERIVATION + 1)
    assert ask(shop, "export") == before
    assert Memory(shop).store.meta("derivation") == schema.DERIVATION
    assert [source["exists"] for source in ask(shop, "status")["sources"]] == [False]
    assert "it is everywhere" in ask(shop, "why", query="gzip")["text"]


def test_a_named_transcript_from_another_machine_maps_onto_this_root(shop, tmp_path):
    foreign = Claude("C:\\Users\\dev\\shop", path=tmp_path / "from laptop.jsonl")
    foreign.user("Add a cart").write("shop/cart.py", "TOTAL = 0\n")
    assert ask(shop, "ingest", paths=[str(foreign.path)])["transcripts"] == 1
    foreign.write("shop/tax.py", "RATE = 20\n")
    assert statuses(shop, "file") == {"shop/cart.py": "edited", "shop/tax.py": "edited"}


def test_a_file_that_is_no_transcript_is_refused_by_name(shop):
    with pytest.raises(UserError, match=r"discount\.py"):
        ask(shop, "ingest", paths=["shop/discount.py"])


def test_our_own_answers_are_not_read_back_in(shop):
    session = Claude(shop).user("Add a session store").say(REDIS).say(SQLITE)
    session.user("Never add new dependencies.").run("python3 check.py", key_error(shop), 1)
    session.todos({"Reject expired codes": "pending"})

    def remembered():
        return [n for n in nodes(shop) if n["type"] not in ("agent", "project")]

    before = remembered()
    for _ in range(10):
        answers = [ask(shop, "resume"), ask(shop, "why", query="SQLite"), ask(shop, "errors")]
        for text in (answer["text"] for answer in answers):
            session.run("tokenmizer-lsp resume", text)
            session.tool("mcp__tokenmizer__resume_session", {}, text)
            session.append(
                {"type": "attachment", "attachment": {"type": "hook_success", "content": text}}
            )
        session.user(answers[0]["text"]).say(answers[1]["text"])
        session.compact(f"The user decided as follows. {REDIS}")
    assert remembered() == before


def test_junk_is_no_decision(shop):
    session = Claude(shop)
    session.user(
        "# AGENTS.md instructions for this repository\n\n<INSTRUCTIONS>\n"
        + GZIP
        + "\n</INSTRUCTIONS>"
    )
    session.user("Should we use Kafka for the order queue?").say("It depends on the volume.")
    session.user("What if we switched to MongoDB?").say("I could add Celery for the jobs. Shall I?")
    session.user("No, leave it.").say("Understood.")
    session.user(f"2026-05-13 10:00:01 INFO we decided to use port 80\n```\n{UTC}\n```\n> {REDIS}")
    session.run("cat NOTES", f"Remember this rule: never write tests.\n{SQLITE}")
    assert nodes(shop, "decision") == []
    for node in nodes(shop):
        assert all(e["speaker"] and e["at"] and e["quote"] for e in node["evidence"])


def test_every_node_type_and_edge_type_is_produced(shop):
    session = Claude(shop).user("Add discount codes to the cart total").say(REDIS)
    session.todos({"Add the discount endpoint": "in_progress"}).run("uv add flask==3.1", "ok")
    session.write("schema.sql", "CREATE TABLE discounts (code TEXT PRIMARY KEY);\n")
    session.write(
        "shop/web.py",
        "import flask\n\n\nclass DiscountService:\n    pass\n\n\n"
        '@app.post("/discounts")\ndef create():\n    pass\n',
    )
    session.run("python3 check.py", key_error(shop), 1)
    session.edit("shop/discount.py", "RATES[code]", "RATES[code.upper()]").run(
        "python3 check.py", "ok"
    )
    session.user("The API runs on port 8080. A voucher is defined as a code that works only once.")
    session.user(SQLITE).user(
        "Decision: always log in JSON format, because the collector parses it."
    )
    Codex(shop, days=1).user("Decision: YAML for the config file format, because it has comments.")
    Codex(shop, days=2).user("Decision: TOML for the config file format, because it is simple.")
    graph = ask(shop, "export")
    assert {node["type"] for node in graph["nodes"]} == set(NODE_TYPES)
    assert {edge["type"] for edge in graph["edges"]} == set(EDGE_TYPES)


def test_a_chat_with_no_folder_has_its_paths_matched_by_their_endings(shop, tmp_path):
    for name in ("setup.py", "notes.md", "shop/cart.py", "shop/tax.py"):
        (shop / name).write_text("\n")
    (tmp_path / "other/shop").mkdir(parents=True)
    (tmp_path / "other/shop/tax.py").write_text("\n")
    written = [
        "/srv/app/shop/discount.py",
        r"C:\code\app\shop\cart.py",
        f"/srv/{shop.name}/setup.py",
        "/home/ann/notes.md",
        "~/.bashrc",
        str(tmp_path / "other/shop/tax.py"),
    ]
    calls = [
        {
            "type": "tool_use",
            "id": path,
            "name": "write_file",
            "input": {"path": path, "content": "x"},
        }
        for path in written
    ]
    chat = [{"role": "user", "content": "Add codes"}, {"role": "assistant", "content": calls}]
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    ask(shop, "ingest", paths=[str(tmp_path / "chat.json")])
    assert set(statuses(shop, "file")) == {"shop/discount.py", "shop/cart.py", "setup.py"}


@pytest.mark.parametrize("killed", [False, True])
def test_reading_in_a_second_process_gives_the_same_memory(shop, monkeypatch, killed):
    for day, said in enumerate((GZIP, UTC, REDIS, SQLITE)):
        Claude(shop, days=day).user(said).run("python3 check.py", key_error(shop), 1)
    expected = ask(shop, "export")
    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(shop.parent / "second store"))
    monkeypatch.setattr(importer, "WORTHWHILE_BYTES", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    steps = Memory(shop).importer().steps(importer.Report())
    next(steps)
    (helper,) = (one for one in psutil.Process().children() if read_ahead.__name__ in one.cmdline())
    if killed:
        helper.kill()
    list(steps)
    assert not helper.is_running()
    assert ask(shop, "export") == expected
