import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenmizer_lsp.compact import signals
from tokenmizer_lsp.compact.bounded import Collector, bounded
from tokenmizer_lsp.compact.cuts import lines_stood_for
from tokenmizer_lsp.compact.engine import compact_output
from tokenmizer_lsp.compact.journal import for_journal
from tokenmizer_lsp.compact.rules import built_in_rules

THINGS = ("cart", "total", "coupon", "refund", "stock", "order", "basket", "invoice", "rate")
STEPS = ("packing", "sorting", "weighing", "copying", "linking", "sealing", "sending")
FAILURES = (
    "ERROR the rate table is locked",
    "shop/discount.py:5: error: Name 'rates' is not defined",
    "src/cart.ts(3,7): error TS2322: Type 'string' is not assignable",
    "./cart.go:9:2: declared and not used: rate",
    "KeyError: 'save10'",
    "E   assert 100 == 90",
    "--- FAIL: TestCodes (0.00s)",
    "thread 'main' panicked at src/main.rs:2:5:",
    "Segmentation fault (core dumped)",
    "bash: deploy: command not found",
    "fatal: bad object HEAD",
    "  ✕ takes a lower-case code",
    '{"level":"error","msg":"no rates"}',
    "make: *** [all] Stop.",
    "Killed",
)


def chatter(number):
    return [
        f"{STEPS[at % 7]} the {THINGS[at % 9]} after the {THINGS[at // 63 % 9]}, item {at}"
        for at in range(number)
    ]


def shown(command, lines, exit_code=0):
    output = lines if isinstance(lines, str) else "\n".join(lines) + "\n"
    return compact_output(command, output, exit_code, built_in_rules()).text


def test_many_passes_do_not_hide_an_import_error_or_its_status():
    passes = [f"tests/test_cart.py::test_{at} PASSED [ 50%]" for at in range(400)]
    text = shown("pytest -v", [*passes, "ImportError: no module named rates", *passes], 2)
    assert text.splitlines()[:3] == [
        "exit 2",
        "[… 400 lines omitted: passed]",
        "ImportError: no module named rates",
    ]


@pytest.mark.parametrize("exit_code", [-9, 137])
def test_a_killed_run_names_its_signal(exit_code):
    assert shown("pytest", chatter(300), exit_code).startswith("exit 137 (SIGKILL)\n")


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_buried_in_5000_lines_survives(failure):
    lines = chatter(5_000)
    lines.insert(2_345, failure)
    text = shown("./deploy.sh", lines)
    assert failure in text.splitlines()
    assert len(text) < 4_000
    assert sum(map(lines_stood_for, text.splitlines())) == 5_001
    assert failure in for_journal("./deploy.sh", "\n".join(lines), 1, 600)


@pytest.mark.parametrize(
    "line", ["  ✓ reports an Error: once", "0 errors, 0 failed", "compiling src/error.rs"]
)
def test_talk_of_errors_is_no_failure(line):
    assert signals.severity(line) == 0


def test_an_odd_line_stands_out_without_any_known_word():
    lines = [f"batch {at} stored" for at in range(5_000)]
    lines[3_000] = "the disk is nearly full"
    assert "the disk is nearly full" in shown("./load", lines)


def test_a_flood_of_one_error_does_not_hide_another():
    lines = [f"ERROR request {at} was too slow" for at in range(5_000)]
    lines[4_000] = "FATAL the database is gone"
    assert "FATAL the database is gone" in shown("./serve", lines, 1)


def test_a_failure_inside_one_huge_line_survives():
    text = shown("./build", "x " * 20_000 + "TypeError: rate is null " + "y " * 20_000, 1)
    assert "TypeError: rate is null" in text
    assert text.count("characters omitted") == 2


def test_each_command_of_a_chain_is_heard():
    tests = [f"--- PASS: TestCase{at} (0.00s)" for at in range(300)]
    middle = ["On branch discounts", "nothing to commit, working tree clean"]
    output = [*chatter(900), *middle, *chatter(900), *tests, "coverage: 81.0% of statements"]
    text = shown("./pack.sh; git status; ./pack.sh && go test -v ./...", output)
    assert all(line in text for line in (output[0], *middle, output[-1]))
    assert "TestCase150" not in text


def test_a_failure_behind_a_pipe_is_not_taken_for_a_pass():
    errors = [f"{thing}Error: no {step}" for thing in THINGS for step in STEPS[:3]]
    text = shown("pytest | tail -900", [*chatter(300), *errors, *chatter(300)], 0)
    assert all(error in text for error in errors)


def test_lines_that_the_caller_filtered_for_are_not_noise():
    lines = [f"--- PASS: Test{thing}{step} (0.00s)" for thing in THINGS for step in STEPS]
    assert lines[0] in shown("go test -v | grep PASS", lines)
    assert lines[0] not in shown("go test -v | tail -99", lines)


def test_a_script_is_compacted_by_the_rules_of_the_tools_in_it():
    crates = [f"   Compiling {thing}-{step} v1.0.0" for thing in THINGS for step in STEPS]
    assert shown("./build.sh", [*crates, "done"]) == "[… 63 lines omitted: crates]\ndone"


def test_a_prefix_is_said_once_but_stays_on_a_failure():
    lines = [f"shop:build: {line}" for line in (*chatter(200), "error: no rates", *chatter(200))]
    kept = shown("./build.sh", lines).splitlines()
    assert kept[0] == "[`shop:build:` omitted from the start of 400 lines]"
    assert "shop:build: error: no rates" in kept


def test_names_in_the_cut_are_listed():
    lines = chatter(400)
    lines[200] += " with shop/rate_table.py and loadRates"
    lines = [f"{line} {THINGS[at * at % 9]}" for at, line in enumerate(lines)]
    text = shown("./pack.sh", lines)
    assert "shop/rate_table.py" in text
    assert "loadRates" in text


def test_an_error_keeps_the_file_that_heads_it():
    def file(name, kind):
        return [name, *(f"  {at}:1  {kind}  Unused {at}  no-unused" for at in range(1, 40)), ""]

    lines = [*file("a.js", "warning"), *file("b.js", "warning"), *file("c.js", "warning")]
    lines[70] = "  30:1  error  'totl' is not defined  no-undef"
    kept = [line for line in shown("npx eslint .", lines, 1).splitlines() if line[:1].isalpha()]
    assert "b.js" in kept


@pytest.mark.parametrize(
    "command",
    [
        "cat shop/cart.py",
        "cat pytest.ini",
        "cd shop && rg -n cart",
        "bash -lc 'sed -n 1,900p cart.py'",
        "git diff",
        "git log -p",
        "pytest -q; cat cart.py",
        "ssh box 'cat /etc/shop.conf'",
        "tokenmizer-lsp original 0123456789",
    ],
)
def test_reads_searches_and_diffs_are_untouched(command):
    output = "\x1b[1m" + "\r\n".join(chatter(900))
    assert shown(command, output, 1) == output


def test_a_log_that_the_line_itself_wrote_is_no_read():
    assert "omitted" in shown("make > log 2>&1; tail -900 log", chatter(900))


def test_ten_lines_are_untouched():
    output = "".join(f"Collecting {thing * 20}\n" for thing in (*THINGS, "rate"))
    assert shown("pip install shop", output, 1) == output


def test_json_keeps_its_numbers_and_its_troubled_items():
    jobs = [{"name": f"job{at}", "status": "done", "log": None} for at in range(900)]
    jobs[500]["status"] = "failed"
    output = json.dumps({"price": "@", "jobs": jobs}, indent=2).replace(
        '"@"', "0.10000000000000000001"
    )
    digest = shown("curl localhost/jobs", output).splitlines()[0]
    assert "0.10000000000000000001" in digest
    assert "job500" in [job["name"] for job in json.loads(digest)["jobs"] if isinstance(job, dict)]


def test_binary_output_is_counted_and_its_error_kept():
    junk = ["\x00\x01\ufffd\x02" * 50] * 300
    text = shown("./dump", [*junk, "error: short write"], 1)
    assert text == "exit 1\n[… 300 lines omitted: binary data]\nerror: short write"


def test_endless_output_takes_bounded_memory():
    block = "\n".join(chatter(1_000)) + "\n"
    collector = Collector(200_000)
    tracemalloc.start()
    for number in range(200):
        collector.feed(block + "panic: no rates\n" * (number == 100))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000
    assert "\npanic: no rates\n" in collector.text()
    assert sum(map(lines_stood_for, collector.text().splitlines())) == 200_001


def test_an_endless_line_is_bounded_too():
    text = bounded("x" * 3_000_000, 100_000)
    assert len(text) <= 100_000
    assert "characters omitted" in text


LINES = st.sampled_from([*FAILURES, *chatter(12), "", "  at f (node:x:1:1)", "\x1b[31m", "a\rb"])


@given(
    st.sampled_from(["./run", "make", "npm test", "ls", "a; b", "pytest", "gh api x"]),
    st.lists(LINES | st.text(max_size=40), min_size=20, max_size=150),
    st.sampled_from([1, 2, -15]),
    st.integers(0, 900),
)
def test_output_never_grows_and_never_loses_a_failure(command, lines, exit_code, max_chars):
    output = "\n".join(lines)
    text = shown(command, output, exit_code)
    assert len(text) <= len(output)
    assert text == output or text.startswith("exit ")
    assert all(failure.strip() in text for failure in FAILURES if failure in lines)
    assert len(for_journal(command, output, exit_code, max_chars)) <= max_chars


def test_a_listing_says_its_usual_owner_once_and_keeps_any_other():
    rows = [f"-rw-r--r--  1 ann  staff  120 May 13 10:00 {a}_{b}.py" for a in THINGS for b in STEPS]
    kept = shown("ls -l", [*rows, "-rw-------  1 root  wheel  9 May 13 10:00 key"]).splitlines()
    assert "[owner `ann staff` omitted from 63 lines]" in kept
    assert kept[-2:] == [
        "-rw-r--r--  120 May 13 10:00 rate_sending.py",
        "-rw------- root  wheel  9 May 13 10:00 key",
    ]


def test_only_the_first_diagnostic_quotes_its_source_but_each_keeps_its_explanation():
    lines = [
        line
        for thing in THINGS
        for line in (f"shop/{thing}.go:9:2: unused {thing}", "\terr := load(ctx, key)", "\t^")
    ]
    text = shown("golangci-lint run", [*lines * 2, "a.go:1:1: too few", "\twant (int, int)"], 1)
    assert all(f"shop/{thing}.go:9:2: unused {thing}" in text for thing in THINGS)
    assert text.count("err := load") == 1
    assert "want (int, int)" in text


def test_the_lines_above_a_closing_line_stay_when_nothing_else_explains_it():
    lines = [*chatter(300), "no rates for Norway", "deploy exited with code 3", *chatter(300)]
    assert "no rates for Norway" in shown("./ship.sh", lines, 3)


def test_a_place_is_never_shown_without_its_message():
    kinds = ("error[E0308]: mismatched types", "error[E0382]: use of moved value")
    lines = [
        line
        for at, thing in enumerate(THINGS)
        for line in (kinds[at % 2], f" --> src/{thing}.rs:3:9", *(f"  | {c}" for c in chatter(9)))
    ]
    text = shown("cargo build", lines, 101)
    assert all(f"{kinds[at % 2]}\n --> src/{thing}.rs" in text for at, thing in enumerate(THINGS))


def test_one_line_said_many_times_stays_whole():
    line = "step 0: waiting for the lock"
    assert shown("./ship.sh", [line] * 60) == f"{line}\n[… 59 lines omitted: repeats]"


@pytest.mark.parametrize("one_line", [False, True])
def test_every_commit_keeps_its_subject_and_totals(one_line):
    log = ""
    for step in range(6):
        name = f"{step}be1c09" + "d" * 33
        long_form = f"commit {name}\nAuthor: Dev\nDate: today\n\n    Step {step}\n\n"
        log += f"{name[:7]} Step {step}\n" if one_line else long_form
        log += "".join(f" src/part_{n}.py | 2 +-\n" for n in range(50 + step))
        log += f" {50 + step} files changed, 9 insertions(+)\n\n"
    text = compact_output("git log --stat", log, 0, built_in_rules()).text
    assert len(text) < len(log) / 2
    for step in range(6):
        assert f"Step {step}" in text and f"{50 + step} files changed" in text


def test_a_short_json_reply_keeps_every_value():
    links = {f"{name}url": f"https://example.com/{name}" for name in ("", "a_", "b_", "c_", "d_")}
    reply = {**links, "error": None, "roles": [f"role {n}" for n in range(40)]}
    text = compact_output("curl example.com", json.dumps(reply, indent=4), 0, built_in_rules()).text
    assert "\n" not in text and json.loads(text) == reply
