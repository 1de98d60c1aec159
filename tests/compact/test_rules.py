import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.server import cli
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.compact import engine
from tokenmizer_lsp.compact.classify import choose
from tokenmizer_lsp.compact.fixtures import fixture_problems
from tokenmizer_lsp.compact.journal import for_journal
from tokenmizer_lsp.compact.rules import built_in_rules, is_rule_file, load_rules, problems_in
from tokenmizer_lsp.compact.service import compact_and_keep

OUTPUT = "".join(f"step {at} of the long way to production\n" for at in range(60))


def rule(**fields):
    return {"id": "shop/ship", "family": "deploy", "match": {"argv0": ["ship"]}, **fields}


def write(folder, content, name="ship.json"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder / name


@pytest.fixture
def project(tmp_path):
    return tmp_path / ".tokenjuice" / "rules"


@pytest.fixture
def user(home):
    return home / ".config" / "tokenjuice" / "rules"


@pytest.fixture
def applied(tmp_path, project):
    def apply(output=OUTPUT, exit_code=0, **fields):
        write(project, rule(**fields))
        outcome = compact_and_keep(tmp_path, None, "ship it", output, exit_code)
        assert outcome.problems == ()
        return outcome.text.splitlines()

    return apply


@pytest.mark.parametrize("rule_id", built_in_rules())
def test_each_built_in_rule_is_valid_and_passes_its_fixture(rule_id):
    path = Path(locations.bundled("rules"), f"{rule_id}.json")
    assert problems_in(path, path.read_text(encoding="utf-8")) == []
    assert fixture_problems(str(path.with_suffix(".fixture.json")), built_in_rules()) == []


@pytest.mark.parametrize(
    ("command", "rule_id"),
    [
        ("uv run python -m pytest", "python/pytest"),
        ("env A=1 /usr/bin/git -C x status | head", "git/status"),
        ('git commit -m "fix pytest"', "git/commit"),
        ("pip install pytest", "python/pip"),
        ("pnpm exec vitest run", "javascript/vitest"),
        ("pytest --help", "generic/help"),
        ("ruff check && pytest", "generic/fallback"),
    ],
)
def test_the_program_that_runs_chooses_the_rule(command, rule_id):
    assert choose(command, built_in_rules()).rule.id == rule_id


def test_text_matches_mind_words_and_quotes(tmp_path, project):
    write(project, rule(match={"toolNames": ["exec"], "commandIncludes": ["ship"]}))
    rules = load_rules(tmp_path).rules
    chosen = [choose(line, rules).rule.id for line in ("./ship now", "shipping", "say 'a ship'")]
    assert chosen == ["shop/ship", "generic/fallback", "generic/fallback"]


def test_later_layers_override_by_id_and_changes_are_picked_up(tmp_path, project, user):
    def layer():
        return load_rules(tmp_path).rules["git/status"].layer

    write(user / "git", rule(id="git/status"))
    assert layer() == "user"
    path = write(project, rule(id="git/status"))
    assert layer() == "project"
    assert is_rule_file(tmp_path, path)
    assert not is_rule_file(tmp_path, tmp_path / "package.json")
    write(project, rule(id="another"))
    assert layer() == "user"


def test_windows(applied):
    assert applied(summarize={"head": 1, "tail": 0})[1:] == ["[… 59 lines omitted]"]
    failure = {"preserveOnFailure": True, "head": 2, "tail": 3}
    assert applied(exit_code=1, failure=failure)[3] == "[… 55 lines omitted]"
    assert applied(summarize={"head": 0, "tail": 0}) == OUTPUT.splitlines()


def test_filters_and_counters(applied):
    filters = {"skipPatterns": ["step 1"], "keepPatterns": [r"^step (?<n>\d)\k<n> "]}
    counters = [{"name": "entry", "pattern": "STEP", "flags": "i"}]
    lines = applied(filters=filters, counters=counters)
    assert [line.split()[1] for line in lines if line.startswith("step")] == [
        "22",
        "33",
        "44",
        "55",
    ]
    assert lines[0] == "4 entries"
    assert applied(filters=filters, counters=counters, counterSource="preKeep")[0] == "49 entries"


def test_sections_repeats_and_padding(applied):
    output = "start\n" + OUTPUT + "a      b\n" * 9
    sections = [{"name": "steps", "start": "^step 0", "body": "^step"}]
    transforms = {"dedupeAdjacent": True, "foldWhitespace": True}
    assert applied(output, sections=sections, transforms=transforms) == [
        "start",
        "[… 60 lines omitted: steps]",
        "a  b",
        "[… 8 lines omitted: repeats]",
    ]


def test_no_rule_can_make_a_failure_read_as_a_success(applied):
    fields = {
        "matchOutput": [{"pattern": "step 59", "message": "shipped"}],
        "filters": {"skipPatterns": ["."]},
        "trims": [{"name": "labels", "pattern": "^error: "}],
        "onEmpty": "all is well",
    }
    assert applied(**fields)[0] == "shipped"
    assert applied(exit_code=3, **fields) == ["exit 3", "[… 60 lines omitted]"]
    assert applied(OUTPUT + "error: no rates\n", **fields)[1:] == ["error: no rates"]


def test_keep_patterns_do_not_hide_a_failure_in_unknown_words(applied):
    lines = applied(OUTPUT + "the harbour is shut\n", 1, filters={"keepPatterns": ["^step"]})
    assert lines[-1] == "the harbour is shut"


def test_the_journal_ignores_the_users_rules(user):
    before = for_journal("ship", OUTPUT, 0, 600)
    write(user, rule(filters={"skipPatterns": ["."]}))
    assert for_journal("ship", OUTPUT, 0, 600) == before
    assert "step 59" in before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        # In Python 3.15 the size of the stack decides whether this is too deep.
        ("[" * 100_000, "JSON"),
        (" " * 200_000, "larger than"),
        ([], "must be an object"),
        ({"id": "a", "family": "b"}, "match is required"),
        (rule(summarize={"head": -1}), "summarize.head"),
        (rule(priority="high"), "priority"),
        (rule(match={"argvIncludes": ["a"]}), "match.argvIncludes[0]"),
        (rule(counters=[{"name": "a", "pattern": "("}]), "counters[0].pattern"),
        (rule(filters={"skipPatterns": ["((a{999}){999}){999}"]}), "repeats too much"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_an_invalid_rule_is_named_and_the_others_apply(tmp_path, project, content, cause):
    bad = write(project, content, "bad.json")
    (project / "ship.json").write_text(json.dumps(rule(), indent=1), "utf-16", newline="\r\n")
    rules, (problem,) = load_rules(tmp_path)
    assert problem.startswith(str(bad))
    assert cause in problem
    assert "shop/ship" in rules


def test_a_diagnostic_points_at_the_field():
    text = json.dumps(rule(filters={"skipPatterns": ["a,]", "b", "(", "c"]}), indent=2)
    ((line, message),) = problems_in("ship.json", text)
    assert text.splitlines()[line].strip() == '"(",'
    assert "filters.skipPatterns[2]" in message


def test_a_runaway_pattern_is_set_aside_until_its_file_changes(tmp_path, project, monkeypatch):
    monkeypatch.setattr(engine, "PATTERN_SECONDS", 0.05)
    write(project, rule(filters={"skipPatterns": ["^(a|aa|a?a)+$"]}))
    outcome = compact_and_keep(tmp_path, None, "ship", "a" * 90 + "!\n" + OUTPUT, 0)
    assert outcome.rule == "generic/fallback"
    assert "too slow" in outcome.problems[0]
    assert "shop/ship" not in load_rules(tmp_path).rules
    write(project, rule())
    assert "shop/ship" in load_rules(tmp_path).rules


def test_links_are_not_followed(tmp_path, home):
    write(home / "elsewhere" / "rules", rule())
    (tmp_path / ".tokenjuice").symlink_to(home / "elsewhere")
    rules, (problem,) = load_rules(tmp_path)
    assert "shop/ship" not in rules
    assert "outside the workspace" in problem


def test_list_explain_and_verify(tmp_path, project):
    write(project, rule(description="Ours."))
    assert "project   Ours." in cli(tmp_path, "rules", "list").stdout
    assert "Rule: shop/ship" in cli(tmp_path, "rules", "explain", "timeout 9 ship it").stdout
    fixture = {"ruleId": "shop/ship", "input": {"argv": ["ship"]}, "expect": {"contains": ["x"]}}
    write(project, fixture, "ship.fixture.json")
    assert cli(tmp_path, "rules", "verify").returncode == 0
    failed = cli(tmp_path, "rules", "verify", "--fixtures")
    assert (failed.returncode, "'x' is missing" in failed.stderr) == (1, True)


@pytest.mark.skipif(
    "TOKENMIZER_TEST_TOKENJUICE" not in os.environ,
    reason="set TOKENMIZER_TEST_TOKENJUICE to the dist/rules folder of the npm package tokenjuice",
)
def test_tokenjuices_own_rules_load_and_run(tmp_path, user):
    shutil.copytree(os.environ["TOKENMIZER_TEST_TOKENJUICE"], user)
    verified = json.loads(cli(tmp_path, "rules", "verify", "--json").stdout)
    assert verified["problems"] == []
    assert verified["rules"]["user"] >= 130
    rules = load_rules(tmp_path).rules
    for each in rules.values():
        output = OUTPUT + "error: no rates\n" + OUTPUT
        text = engine.reduce_output(engine.Choice(each), output, 1, rules, 24_000).text
        assert "error: no rates" in text
