import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenmizer_lsp.checks.shell import commands, only_reads


@pytest.mark.parametrize(
    "line",
    [
        "pytest -q",
        "cd api && pytest -q",
        "/bin/zsh -lc 'pytest -q 2>&1'",
        "A=1 env -u B C=2 timeout -k 5 60 pytest -q",
        "uv run --with hypothesis python -X dev -m pytest -q",
        "mise exec python@3.12 -- pytest -q",
        "poetry run pytest -q > log.txt",
        "sudo -u ci nice -n 5 pytest \\\n -q  # quietly",
        "if true; then pytest -q; fi",
        'powershell.exe -Command "pytest -q"',
    ],
)
def test_wrappers_are_seen_through(line):
    assert commands(line)[-1].argv == ("pytest", "-q")


def test_a_runner_that_runs_its_own_verb_stays():
    assert commands("uv sync")[0].argv == ("uv", "sync")
    assert commands("command -v rg")[0].program == "command"
    assert commands("npx -y eslint@9 .")[0].argv == ("eslint", ".")
    assert commands(r".\venv\Scripts\mypy.exe .")[0].program == "mypy"


def test_folders_follow_cd_and_end_with_a_subshell():
    found = commands("cd a; (cd ../b && make) | tail; pnpm -C web exec tsc; cd /srv; ls")
    folders = {command.program: command.cwd for command in found}
    assert [folders[name] for name in ("make", "tail", "tsc", "ls")] == ["b", "a", "a/web", "/srv"]
    assert [command.program for command in found if command.piped] == ["make"]


def test_a_here_document_is_text_and_not_commands():
    write, run = commands("cat > a.sh <<'END'\nrm -rf x && it's\nEND\nsh a.sh 2>/dev/null")
    assert (write.stdin, write.writes) == ("rm -rf x && it's\n", ("a.sh",))
    assert (run.argv, run.writes) == (("sh", "a.sh"), ())


def test_a_commit_message_stays_one_word():
    commit, push = commands("git commit -m \"$(cat <<'EOF'\nDon't (ever\nEOF\n)\" && git -C x push")
    assert len(commit.argv) == 4
    assert (commit.joiner, push.git_subcommand) == ("&&", "push")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("nl -ba a.py | sed -n 1,9p", True),
        ("for f in a b; do echo $f; cat $f; done", True),
        ("find . -name '*.py' | xargs grep -n cart", True),
        ("git --no-pager diff HEAD~1", True),
        ("sed -i s/a/b/ a.py", False),
        ("cat a.py | python", False),
        ("pytest | grep FAILED", False),
        ("cat a.py; make", False),
        ("", False),
    ],
)
def test_only_reads(line, expected):
    assert only_reads(line) is expected


@given(st.text("ab '\"\\$()<>|&;`#\n=-", max_size=60))
def test_any_line_gives_whole_commands(line):
    assert all(command.argv for command in commands(line))


@given(st.lists(st.text("ab '\"\\$()<>|&;`#\n", min_size=1), max_size=4))
def test_quoted_words_come_back(words):
    assert commands(shlex.join(["tool", *words]))[0].argv == ("tool", *words)
