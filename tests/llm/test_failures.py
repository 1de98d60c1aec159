"""The pass fails in the open: it retries what can mend, keeps the local result, and says so."""

import json
import socket
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.llm.scripted import DECLARED, LABEL, SAID, configure, fact, finds, read, shown
from tests.support.memory import ask, statuses
from tests.support.provider import KEY, fails, hangs, says
from tests.support.transcripts import Claude
from tokenmizer_lsp.cli import doctor
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.llm.background import ModelPass

FOUND = json.dumps({"decisions": [fact(2)], "changes": []})
CUT_OFF = says("", finish="length", usage=(100, 2_000))


@pytest.fixture(autouse=True)
def session(shop):
    return Claude(shop).user("Where is the ledger?").say(SAID).say(DECLARED)


def rooms(provider):
    return [one.get("max_tokens") or one["max_completion_tokens"] for one in provider.requests]


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{FOUND}\n```",
        f"Here {{it}} is:\n```\n{FOUND}\n```\nAnything else?",
        f'<think>Perhaps {{"decisions": []}}?</think>{FOUND}',
    ],
    ids=["fenced", "among prose", "after thinking"],
)
def test_json_is_found_however_it_is_wrapped(shop, provider, reply):
    provider.will(says(reply))
    assert (read(shop).problems, len(provider.requests)) == ([], 1)
    assert LABEL in statuses(shop, "decision")


def test_a_faulty_answer_goes_back_once_with_what_is_wrong(shop, provider):
    provider.will(finds(fact(99)), says(FOUND))
    assert read(shop).facts == 1
    assert "there is no line 99" in provider.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "cut",
    [CUT_OFF, says(FOUND[:40], finish="length"), says("", usage=(100, 2_000))],
    ids=["spent on thinking", "half written", "empty and unannounced"],
)
def test_a_cut_off_reply_gets_more_room_and_so_does_the_next(shop, provider, cut):
    Claude(shop, days=-1).user("And then?").say("Nothing.")
    provider.will(cut, says(FOUND))
    assert (read(shop).facts, rooms(provider)) == (1, [2_000, 8_000, 8_000])


@pytest.mark.parametrize(
    "too_much",
    [CUT_OFF, says(FOUND[:40]), fails(400, "This model's maximum context length is 2048 tokens.")],
    ids=["cut off", "cut off unannounced", "too long"],
)
def test_a_stretch_that_is_too_much_is_read_in_parts(shop, provider, session, too_much):
    for number in range(100):
        session.say(f"This is remark number {number}, which only takes up some room in the turn.")

    def act(handler, body):
        found = [fact()] if SAID in shown(body) else []
        (too_much if len(shown(body)) > 5_000 else finds(*found))(handler, body)

    provider.otherwise = act
    assert read(shop).problems == []
    assert LABEL in statuses(shop, "decision")


def test_a_server_that_refuses_a_schema_is_asked_without_one(shop, provider):
    Claude(shop, days=-1).user("And then?").say("Nothing.")
    provider.will(fails(400, "response_format is not supported"), says(FOUND))
    assert read(shop).facts == 1
    assert ["response_format" in one for one in provider.requests] == [True, False, False]


def test_a_rate_limit_is_waited_out(shop, provider):
    provider.will(fails(429, "Slow down."), fails(429, "Slow.", {"Retry-After": "30"}), says(FOUND))
    waits = []
    assert (read(shop, waits).facts, waits) == (1, [2, 30])


def hangs_up(handler, _):
    handler.connection.shutdown(socket.SHUT_RDWR)


FAILURES = {
    "cut off": (CUT_OFF, "cut off at 24,000 tokens", []),
    "not json": (says("No idea."), "not the JSON", []),
    "rate limit": (fails(429, "Slow down."), "rate limit was reached: Slow down.", [2, 8]),
    "quota": (fails(429, "Tomorrow.", {"Retry-After": "3600"}), "rate limit", []),
    "time-out": (hangs, "no reply in 1 s (setting modelTimeoutSeconds)", [2, 8]),
    "wrong key": (fails(401, f"Incorrect key {KEY}"), "API key is wrong or missing", []),
    "wrong key as 400": (fails(400, "API key not valid."), "API key is wrong or missing", []),
    "no such model": (fails(404, f"No model for {KEY}"), "refused: No model for [masked]", []),
    "outage": (fails(503, "Overloaded."), "status 503: Overloaded.", [2, 8]),
    "connection lost": (hangs_up, "gave no usable reply", [2, 8]),
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_keeps_the_local_result_and_shows_in_doctor(shop, provider, capsys, name):
    provider.otherwise, told, expected_waits = FAILURES[name]
    configure(provider, modelTimeoutSeconds=1 if name == "time-out" else 60)
    local, waits = statuses(shop, "decision"), []
    assert (read(shop, waits).read, waits) == (0, expected_waits)
    assert statuses(shop, "decision") == local != {}
    assert doctor.main(["--workspace", str(shop)]) == 3
    report = capsys.readouterr()
    assert told in report.out and KEY not in report.out + report.err
    files = filter(Path.is_file, Path.home().rglob("*"))
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []

    provider.otherwise = finds(fact())
    configure(provider)
    assert read(shop).facts == 1
    assert doctor.main(["--workspace", str(shop)]) == 0


def test_the_worker_pauses_longer_after_each_failure_and_loses_no_turn(shop, provider, session):
    memory = Memory(shop)
    model_pass = ModelPass(memory.folder, memory.settings)
    memory.store.set_meta("model since", time.time() - 3600)
    session.now = datetime.now(UTC) - timedelta(minutes=30)
    session.user("Once more?").say(SAID).user("Thanks.")
    ask(shop, "ingest")
    provider.will(*[fails(401, "No.")] * 3, finds(fact()))
    assert [model_pass.read_due() for _ in range(4)] == [60, 120, 240, 0]
    assert LABEL in statuses(shop, "decision")
    assert ask(shop, "status")["problems"] == []
