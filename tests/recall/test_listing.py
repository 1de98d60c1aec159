import json

import pytest

from tests.benchmarks import tiers
from tests.support.memory import ask
from tests.support.transcripts import Claude, Codex
from tokenmizer_lsp.base.errors import BadArgument, UserError


@pytest.fixture
def history(shop):
    old = Claude(shop, days=-30).user("Add nightly backups")
    old.say("Decision: gzip for backups, because every host has it.")
    old.todos({"Rotate old backups": "pending"})
    new = Claude(shop).user("Shrink the backups").todos({"Measure restore time": "pending"})
    new.say("Decision: zstd instead of gzip for backups, because it halves their size.")
    Codex(shop, days=-1, branch="clock").user("Decision: UTC for timestamps, because hosts differ.")
    return shop


def found(folder, **argument):
    nodes = ask(folder, "search", **argument)["nodes"]
    return [node["label"].split()[0].lower() for node in nodes]


def test_search_puts_current_nodes_first_and_filters(history):
    assert found(history, query="gzip backups", types=["decision"]) == ["zstd", "gzip"]
    assert found(history, query="backups", statuses=["superseded"]) == ["gzip"]
    assert found(history, types=["decision"]) == ["zstd", "utc", "gzip"]
    assert found(history, types=["decision"], limit=1) == ["zstd"]
    assert found(history, types=["decision"], since="2026-05-01", until="2026-05-12") == ["utc"]
    assert found(history, query="kafka") == []


@pytest.mark.parametrize(
    ("argument", "named"),
    [
        ({"types": ["decisions"]}, "types has 'decisions'"),
        ({"statuses": ["live"]}, "statuses has 'live'"),
        ({"since": "a while ago"}, "since must be"),
        ({"until": "2026-02-30"}, "until must be"),
        ({"since": "2026-02-01", "until": "2026-01-01"}, "since is later"),
    ],
)
def test_a_wrong_filter_is_named(shop, argument, named):
    with pytest.raises(BadArgument, match=named):
        ask(shop, "search", **argument)


def test_sessions_are_listed_newest_first(history):
    listed = ask(history, "sessions")["sessions"]
    assert [each["branch"] for each in listed] == ["main", "clock", "main"]
    assert listed[0]["title"] == "Shrink the backups"
    assert listed[0]["startedAt"].startswith("2026-05-13T10:00")


def test_the_summary_leaves_out_stale_work(history):
    counts = ask(history, "summary")
    pending = ask(history, "search", types=["task"], statuses=["pending", "in_progress"])["nodes"]
    recent = [node for node in pending if node["updatedAt"] >= "2026-05-13"]
    assert 0 < counts["tasks"] == len(recent) < len(pending)
    assert counts["decisions"] == 2 and counts["text"].startswith("2 decisions, ")


def test_the_tier_benchmark_sets_the_block_beside_the_last_messages(tmp_path):
    said = ["Decision: gzip for backups, because every host has it.", *["Thanks, go on."] * 60]
    session = {
        "messages": [{"role": "user", "content": text} for text in said],
        "ground_truth": {"decisions": ["gzip for backups", "tabs in makefiles"]},
    }
    with pytest.raises(UserError, match="sessions"):
        tiers.measure(tmp_path)
    (tmp_path / "one.json").write_text(json.dumps(session))
    tallies = tiers.measure(tmp_path)
    assert tallies["critical", "resume"].share("decisions") == 0.5
    assert tallies["critical", "last messages"].share("decisions") == 0
