from tests.benchmarks.anchors import STAGES, measure
from tests.support.transcripts import Claude


def test_the_replay_benchmark_counts_written_and_other_lines(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(tmp_path))

    def lines(name):
        return "".join(
            f'    {name}_{n} = look_up("{name}", first_argument, second_argument, {n})\n'
            for n in range(30)
        )

    session = Claude("/home/dev/shop", path=tmp_path / "session.jsonl").user("Add the tables.")
    session.write("a.py", lines("price")).edit("b.py", lines("old"), lines("old") + lines("rate"))
    results = measure([session.path])
    assert list(results) == list(STAGES)
    assert (results["as written"]["written"], results["as written"]["other"]) == (60, 30)
    for counts in results.values():
        assert counts["distinctive right"] >= 0.95 * counts["distinctive"] > 0
        assert counts["other wrong"] <= 0.05 * counts["other"]
    assert results["as written"]["other wrong"] == 0
