import pytest

from tests.support.recordings import examine, recording

TRACEBACK = recording("python")[1]
PYTEST = recording("pytest")[1]
OK = "ok  \texample.com/shop/cart\t0.004s\n"
DENIED = (
    "--- FAIL: TestServer (0.00s)\n"
    "    cart_test.go:9: listen tcp 127.0.0.1:0: bind: operation not permitted\n"
    "FAIL\nFAIL\texample.com/shop/cart\t0.004s\n"
)


@pytest.mark.parametrize(
    ("command", "output", "exit_code"),
    [
        ("grep -rn discount src", "", 1),
        ("gti status", "bash: gti: command not found", 127),
        ("pytest", "bash: pytest: command not found", 127),
        ("python -m pytest", "/usr/bin/python: No module named pytest", 1),
        ("pytest tests/test_crat.py", "ERROR: file or directory not found: tests/test_crat.py", 4),
        ("pytest -k nothing", "4 deselected in 0.01s", 5),
        ("pytest --fats", "ERROR: usage: pytest [options]", 4),
        ("npm run tests", 'npm error Missing script: "tests"', 1),
        ("make tests", "make: *** No rule to make target 'tests'.  Stop.", 2),
        ("go test ./...", DENIED, 1),
        ("go build ./...", "open /home/dev/.cache/go-build/0: operation not permitted", 1),
        ("cargo build", "error: failed to get `serde`\n  Could not resolve host: example.com", 101),
        ("python3 -c 'import check'", TRACEBACK, 1),
        ("python3 - <<'END'\nimport check\nEND", TRACEBACK, 1),
        ("python3 /tmp/try.py", TRACEBACK, 1),
        ("python3 debug_rates.py", TRACEBACK, 1),
        ("python3 try.py; rm try.py", TRACEBACK, 0),
        ("python3 report.py --bad", "report.py: error: bad flag", 2),
        ("python3 serve.py", TRACEBACK.replace("KeyError: 'save10'", "KeyboardInterrupt"), 130),
        ("cd /srv/other && pytest", PYTEST, 1),
        ("git stash && pytest; git stash pop", PYTEST, 0),
        ("pytest", "collected 4 items", 137),
        ("pytest &", "", 0),
        ("pytest --help", "usage: pytest", 0),
        ("go test ./...", OK, None),
        ("go test ./... | head -1", OK, 0),
        ("go test ./... | grep ok", OK, 0),
        ("go test ./... | wc -l", "12", 0),
        ("go build ./... 2>/dev/null | tail", "", 0),
        ("pytest || true", "", 0),
        ("biome check src/[id].ts", "(eval):1: no matches found: src/[id].ts", 1),
        ("cargo test -p x", "error: package ID specification `x` did not match any packages", 101),
        ("set -e\npython - <<END\nx\nEND\ngo test ./...", "ValueError: substring not found", 1),
        ("cd .agent/team/worktrees/one && pytest", PYTEST, 1),
    ],
)
def test_neither_a_failure_nor_a_pass(command, output, exit_code):
    judged = examine(command, output, exit_code)
    assert (judged.verdict, judged.failures, judged.runs) == ("unknown", (), ())


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("python3 check.py", TRACEBACK),
        ("pytest -s", PYTEST),
        ("npm test | tail -30", "Error: boom\n    at run (src/cart.js:2:1)\n\n  3 passing (5ms)\n"),
        ("go vet ./... 2>&1 | head -40", ""),
        ("npx tsc --noEmit 2>&1 | head -20", ""),
        ("go test ./... 2>&1 | grep -v ^ok", ""),
        ('pytest >/dev/null; echo "exit=$?"', "exit=0\n"),
        ('pytest | wc -l; echo "code ${PIPESTATUS[0]}"', "9\ncode 0\n"),
        ("set -o pipefail; pytest | wc -l", "9"),
        ("mypy . && echo fine || echo broken", "fine\n"),
        ("go test ./... > /tmp/log 2>&1; tail -5 /tmp/log", OK),
    ],
)
def test_a_pass(command, output):
    judged = examine(command, output, 0)
    assert (judged.verdict, judged.failures) == ("passed", ())


def ended(command, output, exit_code):
    return [(run.check.tool, run.passed) for run in examine(command, output, exit_code).runs]


def test_a_chain_has_a_verdict_for_each_check_that_ran():
    assert ended("ruff check && pytest && mypy .", PYTEST, 1) == [("ruff", True), ("pytest", False)]
    both = recording("mypy")[1] + "3 passed in 0.01s\n"
    assert ended("mypy .; pytest", both, 0) == [("mypy", False), ("pytest", True)]


def test_another_command_s_failure_is_not_the_check_s():
    assert ended("pytest && git push", "3 passed in 0.1s\nerror: failed to push", 1) == [
        ("pytest", True)
    ]
    assert ended("cp a b && go build ./...", "cp: cannot stat 'a'", 1) == []


def test_a_search_of_the_output_that_finds_no_error_is_a_pass():
    assert ended("npx tsc | grep 'error TS'", "", 1) == [("tsc", True)]
    assert ended("npx tsc | grep Cart", "", 1) == []


def test_a_task_passes_for_the_tools_that_it_shows():
    echo = "> shop@1.0.0 check\n> tsc --noEmit && eslint src\n"
    assert ended("npm run check", echo, 0) == [("task", True), ("tsc", True), ("eslint", True)]
    assert ended("npm run check", "", 0) == [("task", True)]
    assert ended(*recording("make-lint")) == [("ruff", True), ("task", False)]


def test_a_failure_in_no_known_format_keeps_its_telling_line():
    output = "Building\nerror CS0103: The name 'cents' does not exist\nTime Elapsed 00:00:01\n"
    (failure,) = examine("dotnet build", output, 1).failures
    assert failure.message == "error CS0103: The name 'cents' does not exist"


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        (
            "git mv a.py b.py && rm -f old.py",
            [("a.py", "update", "b.py"), ("old.py", "delete", "")],
        ),
        (
            "cd src && mv a.py b.py lib/",
            [("src/a.py", "update", "src/lib/a.py"), ("src/b.py", "update", "src/lib/b.py")],
        ),
        ("cat > notes.md <<'END'\nrm a.py\nEND", [("notes.md", "update", "")]),
        ("sed -i '' 's/a.b/c.d/' a.py", [("a.py", "update", "")]),
        ("echo 1 > try.py && rm try.py", []),
        ("rm *.py $FILE.py /tmp/a.py ../a.py; git rm --cached a.py", []),
        ("pytest > result.txt; test -f a.py || rm b.py", []),
    ],
)
def test_files_changed_by_the_shell(command, changes):
    assert [(edit.path, edit.change, edit.moved_to) for edit in examine(command).changes] == changes
    assert examine(f"make && {command}", "", 1).changes == ()


def test_a_hidden_failure_of_rm_removes_nothing():
    assert examine("rm a.py; ls", "rm: cannot remove 'a.py': No such file").changes == ()


def test_files_printed_by_the_shell():
    assert examine("sed -n '1,9p' a.py; nl -ba src/b.go | head; cat /etc/x.conf").reads == (
        "a.py",
        "src/b.go",
    )


@pytest.mark.parametrize(
    ("command", "summary"),
    [
        ("rake test", "48 runs, 108 assertions, 0 failures, 0 errors, 0 skips"),
        ("pytest -s", "12 passed in 0.31s"),
        ("npm test", "Tests:       9 passed, 9 total"),
    ],
)
def test_a_green_run_passes_whatever_its_tests_logged(command, summary):
    logs = "FAILED to send, retrying\nERROR app.py - boom\nsrc/a.c:3:1: error: expected ';'\n"
    judged = examine(f"{command} 2>&1 | tail -8", logs + summary)
    assert (judged.verdict, judged.failures) == ("passed", ())


def test_a_banner_is_not_given_as_the_cause():
    (failure,) = examine("npm run verify", "turbo 2.8\n" + "working\n" * 9, 1).failures
    assert "turbo" not in failure.message
