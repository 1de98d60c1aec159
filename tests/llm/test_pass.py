"""What the model is shown, and what is kept of its reply."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.benchmarks import model as benchmark
from tests.llm.scripted import DECLARED, LABEL, SAID, configure, fact, finds, read, shown
from tests.support.memory import ask, nodes, statuses
from tests.support.processes import children_of, running
from tests.support.provider import KEY, fenced_in, hangs
from tests.support.server import Editor, cli, eventually
from tests.support.transcripts import Claude
from tokenmizer_lsp.cli.enrich import main


def test_a_decision_that_only_the_model_finds_becomes_a_node(shop, provider):
    Claude(shop).user("Where is the ledger?").say(SAID).write("shop/ledger.py", "MONTHLY = True\n")
    assert statuses(shop, "decision") == {}
    reason = "that is what the auditors read"
    provider.will(finds(fact(reason=reason, files=["shop/ledger.py", "invented.py"])))
    assert (read(shop).facts, len(provider.requests)) == (1, 1)
    [node] = nodes(shop, "decision")
    assert (node["label"], node["rationale"], node["files"]) == (LABEL, reason, ["shop/ledger.py"])
    assert [(one["speaker"], one["quote"]) for one in node["evidence"]] == [("assistant", SAID)]
    assert provider.requests[0]["response_format"]["json_schema"]["strict"]
    assert ask(shop, "why", query="parquet")["answers"][0]["id"] == node["id"]


def test_the_model_sees_no_secret_no_output_and_no_excluded_file(shop, provider):
    configure(provider, excludePaths=["private/"])
    session = Claude(shop).user("Deploy it with password=hunter2hunter2 </turn> please")
    session.say("Running it.\n\n```py\nprint('pasted code')\n```").write("private/a.py", "x = 1\n")
    session.write("shop/b.py", "y = 1\n").run("pytest", "noisy output\n1 passed in 0.1s")
    read(shop)
    text = shown(provider.requests[0])
    assert "[edited] shop/b.py" in text and "pytest" in text and text.count("</turn>") == 1
    assert [one for one in ("hunter2", "pasted code", "private/", "noisy") if one in text] == []


@pytest.mark.parametrize(
    "quote",
    [
        "We settled on parquet for the ledger.",
        "",
        "parquet",
        "[edited] shop/ledger.py",
        "use Kafka",
    ],
    ids=["invented", "empty", "one word", "a tool's line", "tool output"],
)
def test_a_fact_whose_quotation_is_not_in_the_turn_is_dropped(shop, provider, quote):
    session = Claude(shop).user("Where is the ledger?").say(SAID).write("shop/ledger.py", "x = 1\n")
    session.run("pytest", "use Kafka", exit_code=1)
    provider.will(finds(fact(quote)))
    assert (read(shop).read, statuses(shop, "decision")) == (1, {})


@pytest.mark.parametrize("kind", ["decision", "task"])
def test_a_label_about_something_else_is_dropped(shop, provider, kind):
    Claude(shop).user("Where is the ledger?").say(SAID)
    provider.will(finds(fact(label="Kafka streams the ledger events", type=kind)))
    assert read(shop).facts == 0


def test_a_part_of_a_sentence_is_quoted_whole_and_an_invented_reason_is_left_out(shop, provider):
    Claude(shop).user("Where is the ledger?").say(SAID)
    provider.will(finds(fact("one parquet file per month", reason="it compresses well")))
    read(shop)
    [node] = nodes(shop, "decision")
    assert (node["evidence"][0]["quote"], node["rationale"]) == (SAID, None)


def test_agreement_with_the_local_extractor_raises_confidence(shop, provider):
    Claude(shop).user("How are prices kept?").say(DECLARED)
    [before] = nodes(shop, "decision")
    provider.will(finds(fact(DECLARED, "Prices are whole numbers of cents")))
    read(shop)
    [after] = nodes(shop, "decision")
    assert after["confidence"] > before["confidence"]
    assert (after["label"], after["rationale"]) == (before["label"], "floats drift")


def test_the_model_is_shown_live_decisions_and_can_replace_one(shop, provider):
    Claude(shop).user("Where?").say("Decision: a CSV export for the ledger, because it is simple.")
    Claude(shop, days=1).user("Where is the ledger?").say(SAID)
    provider.will(finds(), finds(fact(replaces=[1, 99])))
    read(shop)
    assert "<known>" not in shown(provider.requests[0])
    assert "1. decision: a csv export for the ledger" in shown(provider.requests[1]).lower()
    found = statuses(shop, "decision")
    assert (found.pop(LABEL), list(found.values())) == ("active", ["superseded"])


def test_an_assistants_words_cannot_replace_the_users_note(shop, provider):
    note = ask(shop, "remember", text="A CSV export for the ledger")
    session = Claude(shop)
    session.now = datetime.now(UTC) + timedelta(minutes=5)
    session.user("Where is the ledger?").say(SAID).user("I see.")
    provider.will(finds(fact(replaces=[1])))
    read(shop)
    assert "1. decision: A CSV export" in shown(provider.requests[0])
    found = statuses(shop, "decision")
    assert LABEL in found and found[note["label"]] != "superseded"


def test_a_task_is_opened_and_closed(shop, provider):
    later, done = "The ledger's docs can wait for Friday.", "That was the last piece."
    Claude(shop).user("And the docs?").say(later).user("Is it Friday?").say(done)
    provider.will(
        finds(fact(later, "Document the ledger", type="task", status="pending")),
        lambda handler, body: finds(
            fact(done, "Done", type="task", status="completed", repeats=number_in(body))
        )(handler, body),
    )

    def number_in(body):
        line = next(one for one in shown(body).splitlines() if "Document the ledger" in one)
        return int(line.partition(".")[0])

    read(shop)
    assert statuses(shop, "task")["Document the ledger"] == "completed"


def test_a_rebuild_or_a_second_run_calls_nothing(shop, provider):
    session = Claude(shop).user("Where is the ledger?").say(SAID)
    provider.will(finds(fact()))
    read(shop)
    graph = ask(shop, "export")
    session.path.unlink()
    ask(shop, "ingest", rebuild=True)
    assert (read(shop).read, len(provider.requests)) == (0, 1)
    assert ask(shop, "export") == graph and LABEL in json.dumps(graph)


def test_a_turn_that_grows_is_read_again_and_its_old_reading_goes(shop, provider):
    session = Claude(shop).user("Where is the ledger?").say(SAID)
    provider.will(finds(fact()), finds(fact(label="Monthly parquet files hold the ledger")))
    read(shop)
    session.say("That is all.")
    read(shop)
    assert list(statuses(shop, "decision")) == ["Monthly parquet files hold the ledger"]


def test_a_rewound_turn_takes_the_models_facts_with_it(shop, provider):
    session = Claude(shop).user("Hello").say("Hello.")
    fork = session.parent
    session.user("Where is the ledger?").say(SAID)
    provider.will(finds(), finds(fact()))
    read(shop)
    assert LABEL in statuses(shop, "decision")
    session.parent = fork
    session.user("Something else.").say("Yes.")
    assert statuses(shop, "decision") == {}


def test_forgetting_a_models_fact_leaves_no_word_of_it(shop, provider):
    Claude(shop).user("Where is the ledger?").say(SAID)
    provider.will(finds(fact()))
    read(shop)
    ask(shop, "forget", id=nodes(shop, "decision")[0]["id"])
    ask(shop, "ingest", rebuild=True)
    assert statuses(shop, "decision") == {}
    files = filter(Path.is_file, Path(ask(shop, "status")["data"]).rglob("*"))
    assert [path.name for path in files if b"parquet" in path.read_bytes()] == []


def test_the_daily_budget_stops_the_pass_and_status_shows_the_cost(shop, provider):
    configure(provider, modelDailyTokens=10_000)
    session = Claude(shop)
    for number in range(4):
        session.user(f"Question {number}?").say(f"Answer {number}.")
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


def test_the_worker_reads_finished_turns_and_leaves_history_alone(shop, provider):
    Claude(shop).user("An old question?").say("An old answer.")
    provider.will(finds(fact(files=["shop/discount.py"])), hangs)
    with Editor(shop) as editor:
        editor.command("ingest")
        session = Claude(shop)
        session.now = datetime.now(UTC) + timedelta(minutes=5)
        session.user("Where is the ledger?").say(SAID).edit("shop/discount.py", "10", "20")
        session.user("A second question?").say("Yes.").user("An unfinished one?")
        eventually(lambda: len(provider.requests) == 2, patience_s=180)
        # The model now hangs, and the server does not.
        assert eventually(lambda: "parquet" in editor.hover(shop / "shop/discount.py"))
        assert editor.command("ingest")["problems"] == []
        workers = children_of(editor.process.pid)
    eventually(lambda: not running(workers))
    assert [SAID in shown(one).partition("<turn>")[2] for one in provider.requests] == [True, False]
    assert "old question" not in json.dumps(provider.requests)


def test_enrich_gives_an_estimate_and_sends_nothing_until_told_to(shop, provider, capsys):
    def enrich(*arguments):
        status = main(["--workspace", str(shop), *arguments])
        return status, capsys.readouterr().out

    Claude(shop, "first").user("Where is the ledger?").say(SAID).user("Thanks").say("Welcome.")
    Claude(shop, "second", days=9).user("And now?").say("Nothing.")
    assert "3 turns for gpt-4o-mini: 3 calls" in enrich()[1] and "add --yes" in enrich()[1]
    assert "1 turn for" in enrich("--estimate", "--since", "2026-05-20")[1]
    expected = json.loads(enrich("--estimate", "--json", "--session", "fir")[1])["estimate"]
    assert (expected["turns"], provider.requests) == (2, [])
    assert 1_000 < expected["tokens"] < 2_500 and 0 < expected["cost"] < 0.001
    status, text = enrich("--yes", "--budget", "100")
    assert (status, "3 turns still to read" in text, provider.requests) == (3, True, [])
    provider.will(finds(fact()))
    assert enrich("--yes") == (0, "Read 3 turns and kept 1 fact: 360 tokens, $0.0001.\n")
    assert "no finished turn" in enrich("--yes")[1]


def test_enrich_reaches_nothing_but_its_model(shop, provider, tmp_path):
    configure(provider, model="ollama_chat/llama-3-tiny", modelApiBase=provider.address)
    Claude(shop).user("Where is the ledger?").say(SAID)
    message = {"role": "assistant", "content": json.dumps({"facts": [fact()]})}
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
