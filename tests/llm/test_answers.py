"""`why --write`: a short answer that cites the evidence."""

import json

import pytest

from tests.llm.scripted import DECLARED
from tests.support.memory import ask
from tests.support.provider import fails, says
from tests.support.server import cli
from tests.support.transcripts import Claude
from tokenmizer_lsp.llm import answers

ANSWER = "Prices are integer cents, since floats drift [1]."


@pytest.fixture(autouse=True)
def session(shop):
    return Claude(shop).user("How are prices kept?").say(DECLARED)


@pytest.fixture
def why(shop, monkeypatch):
    """In this process, which saves each test the start of a child that loads litellm."""

    def write(folder, settings, question, sources):
        return answers.write_here(folder, settings, question, [one.record for one in sources])

    monkeypatch.setattr(answers, "write", write)
    return lambda query: ask(shop, "why", query=query, write=True)


def test_an_answer_cites_its_evidence_and_is_cached(shop, provider):
    provider.will(says(ANSWER))
    run = cli(shop, "why", "integer cents", "--write")
    assert run.stdout.splitlines() == [
        ANSWER,
        "",
        "Written by gpt-4o-mini from this evidence:",
        f'[1] "{DECLARED}" (Claude Code, 2026-05-13)',
    ]
    assert DECLARED in provider.requests[0]["messages"][1]["content"]
    again = json.loads(cli(shop, "why", "integer cents", "--write", "--json").stdout)
    assert again["written"]["citations"] == [{"number": 1, "id": again["answers"][0]["id"]}]
    assert (again["written"]["cached"], len(provider.requests)) == (True, 1)
    assert ask(shop, "status")["model"]["today"]["tokens"] == 120


def test_with_no_evidence_or_no_request_nothing_is_called(shop, provider, why):
    assert "no record" in why("Kafka")["text"].lower()
    assert "written" not in ask(shop, "why", query="integer cents")
    assert provider.requests == []


@pytest.mark.parametrize(
    ("act", "warning"),
    [
        (says("Because floats drift."), "did not cite"),
        (says("Because floats drift [7]."), "did not cite"),
        (says("NO RECORD"), "found no answer"),
        (fails(401, "No."), "API key"),
    ],
    ids=["no citation", "an invented citation", "no answer", "a wrong key"],
)
def test_without_a_cited_answer_the_evidence_is_shown_as_usual(shop, provider, why, act, warning):
    provider.will(act)
    result = why("integer cents")
    assert warning in result.pop("warning")
    assert result == ask(shop, "why", query="integer cents")


def test_new_evidence_is_not_answered_from_the_cache(shop, provider, session, why):
    provider.otherwise = says(ANSWER)
    assert [why("integer cents")["written"]["cached"] for _ in range(2)] == [False, True]
    session.user("Decision: Decimal for prices instead of integer cents, because of tax rates.")
    assert not why("integer cents")["written"]["cached"]
