"""What the model is shown, and what is kept of its reply."""

import json
import re
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from tests.benchmarks import model as benchmark
from tests.llm.scripted import DECLARED, LABEL, SAID, configure, fact, finds, read, shown
from tests.support.memory import ask, nodes, statuses
from tests.support.processes import children_of, running
from tests.support.provider import KEY, fenced_in, hangs
from tests.support.reader import read_next
from tests.support.server import Editor, cli, eventually
from tests.support.transcripts import Claude
from tokenmizer_lsp.base.events import Statement
from tokenmizer_lsp.cli.enrich import main
from tokenmizer_lsp.commands.memory import Memory


def test_what_the_model_finds_becomes_a_node(shop, provider):
    Claude(shop).user("Where is the ledger?").say(SAID).write("shop/ledger.py", "MONTHLY = True\n")
    provider.will(finds(fact(why=[SAID], edits=["ledger.py"])))
    assert (read(shop).facts, len(provider.requests)) == (1, 1)
    [node] = nodes(shop, "decision")
    assert (node["label"], node["rationale"], node["files"]) == (LABEL, SAID, ["shop/ledger.py"])
    assert [(one["speaker"], one["quote"]) for one in node["evidence"]] == [("assistant", SAID)]
    assert provider.requests[0]["response_format"]["json_schema"]["strict"]
    assert ask(shop, "why", query="parquet")["answers"][0]["id"] == node["id"]


def test_a_rebuild_or_a_second_run_calls_nothing(shop, provider):
    session = Claude(shop).user("Where is the ledger?").say(SAID)
    provider.will(finds(fact()))
    read(shop)
    graph = ask(shop, "export")
    session.path.unlink()
    ask(shop, "ingest", rebuild=True)
    assert (read(shop).read, len(provider.requests)) == (0, 1)
    assert ask(shop, "export") == graph and LABEL in json.dumps(graph)


def test_a_session_that_was_read_a_turn_at_a_time_is_not_paid_for_again(shop, provider):
    Claude(shop).user("Where is the ledger?").say(SAID)
    [session] = ask(shop, "sessions")["sessions"]
    store = Memory(shop).store
    first, last = store.session_events(session["id"])
    state = {"last_event": last.id, "state": "read", "at": last.at}
    store.set_meta(f"model turn {first.id}", json.dumps(state))
    stated = Statement("decision", LABEL, SAID, "assistant", about=last.id)
    Memory(shop).record([replace(last, id="stated", body=stated, agent="model")])
    assert (read(shop).read, provider.requests) == (0, [])
    assert ask(shop, "status")["model"]["turnsRead"] == 1
    assert LABEL in statuses(shop, "decision")
    read_next(shop, fact(statement="Monthly parquet"))
    assert statuses(shop, "decision") == {"Monthly parquet": "active"}


def test_the_daily_budget_stops_the_pass_and_status_shows_the_cost(shop, provider):
    configure(provider, modelDailyTokens=10_000)
    for number in range(4):
        Claude(shop).user(f"Question {number}?").say(f"Answer {number}.")
    provider.otherwise = finds(usage=(3_000, 1_000))
    outcome, status = read(shop), ask(shop, "status")
    assert (outcome.read, outcome.left, len(provider.requests)) == (2, 2, 2)
    assert "modelDailyTokens" in status["problems"][0]
    # The list prices are $0.15 and $0.60 for a million tokens.
    assert status["model"]["today"]["cost"] == pytest.approx(0.0021)
    assert "2 turns read; today 8,000 of 10,000 tokens, $0.0021" in status["text"]


def test_an_unknown_price_is_not_shown_as_free(shop, provider):
    configure(provider, model="my-own-model")
    Claude(shop).user("Where is the ledger?").say(SAID)
    read(shop)
    assert provider.requests[0]["model"] == "my-own-model"
    assert "120 tokens, price unknown" in ask(shop, "status")["text"]


def test_the_worker_reads_sessions_that_have_paused_and_leaves_history_alone(shop, provider):
    def begun(minutes_ago):
        session = Claude(shop)
        session.now = datetime.now(UTC) - timedelta(minutes=minutes_ago)
        return session

    Memory(shop).store.set_meta("model since", time.time() - 3600)
    begun(90).user("An old question?").say("An old answer.")
    begun(30).user("Where is the ledger?").say(SAID).edit("shop/discount.py", "10", "20")
    begun(40).user("A second question?").say("Yes.")
    begun(5).user("Still going?").say("Yes.").user("And on?")
    provider.will(finds(fact(edits=["EDIT"])), hangs)
    with Editor(shop) as editor:
        editor.command("ingest")
        eventually(lambda: len(provider.requests) == 2, patience_s=180)
        # The model now hangs, and the server does not.
        assert eventually(lambda: "parquet" in editor.hover(shop / "shop/discount.py"))
        assert editor.command("ingest")["problems"] == []
        workers = children_of(editor.process.pid)
    eventually(lambda: not running(workers))
    assert [SAID in shown(one) for one in provider.requests] == [True, False]
    assert not re.search("old question|Still going", json.dumps(provider.requests))


def test_enrich_gives_an_estimate_and_sends_nothing_until_told_to(shop, provider, capsys):
    def enrich(*arguments):
        status = main(["--workspace", str(shop), *arguments])
        return status, capsys.readouterr().out

    Claude(shop, "first").user("Where is the ledger?").say(SAID).user("Thanks").say("Welcome.")
    Claude(shop, "second", days=9).user("And now?").say("Nothing.")
    assert "3 turns for gpt-4o-mini: 2 calls" in enrich()[1] and "add --yes" in enrich()[1]
    assert "1 turn for" in enrich("--estimate", "--since", "2026-05-20")[1]
    expected = json.loads(enrich("--estimate", "--json", "--session", "fir")[1])["estimate"]
    assert (expected["turns"], provider.requests) == (2, [])
    assert 1_000 < expected["tokens"] < 2_500 and 0 < expected["cost"] < 0.001
    status, text = enrich("--yes", "--budget", "100")
    assert (status, "3 turns still to read" in text, provider.requests) == (3, True, [])
    provider.will(finds(), finds(fact()))
    assert enrich("--yes") == (0, "Read 3 turns and kept 1 fact: 240 tokens, $0.0001.\n")
    assert "no finished turn" in enrich("--yes")[1]


def test_enrich_reaches_nothing_but_its_model(shop, provider, tmp_path):
    configure(provider, model="ollama_chat/llama-3-tiny", modelApiBase=provider.address)
    Claude(shop).user("Where is the ledger?").say(SAID)
    message = {"role": "assistant", "content": json.dumps({"decisions": [fact(2)], "changes": []})}
    reply = {"model": "llama-3-tiny", "message": message, "done": True, "done_reason": "stop"}
    provider.otherwise = lambda handler, _: handler.reply(200, reply)
    command = [*fenced_in(provider, tmp_path / "attempts"), "enrich", "--yes"]
    run = subprocess.run(command, cwd=shop, capture_output=True, text=True, check=True)
    assert run.stdout.startswith("Read 1 turn and kept 1 fact")
    assert (tmp_path / "attempts").read_text() == ""
    assert "/api/chat" in provider.paths and KEY not in str([*map(str, provider.headers)])


def test_with_nothing_configured_litellm_is_never_imported(shop, monkeypatch, capfd):
    Claude(shop).user("How are prices kept?").say(DECLARED)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    with Editor(shop) as editor:
        editor.command("ingest")
        assert editor.command("why", query="cents")["answers"]
        assert editor.command("status")["model"]["model"] is None
    imports = capfd.readouterr().err
    # Only the worker loads the watcher.
    assert "watchdog" in imports and "litellm" not in imports
    for refused in (cli(shop, "why", "cents", "--write"), cli(shop, "enrich")):
        assert "No model is configured" in refused.stderr and "litellm" not in refused.stderr


def test_the_benchmark_scores_a_model_beside_the_local_extractor(
    provider, tmp_path, capsys, monkeypatch
):
    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path / "unused"))
    Claude(tmp_path, path=tmp_path / "one.jsonl").user("And?").say(SAID).say(DECLARED)
    labels = [{"terms": ["parquet|arrow", "ledger"]}, {"terms": ["cents"]}, {"terms": ["Kafka"]}]
    (tmp_path / "one.labels.json").write_text(json.dumps({"decisions": labels}))
    provider.will(finds(fact()))
    assert benchmark.main([str(tmp_path), "--model", "any", "--api-base", provider.url]) == 0
    report = capsys.readouterr().out
    assert "Local:       precision 1.00 (1 of 1), recall 0.33 (1 of 3)" in report
    assert "With model:  precision 1.00 (2 of 2), recall 0.67 (2 of 3)" in report
