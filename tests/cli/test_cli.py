"""The commands as a shell user meets them."""

import json

import pytest

from tests.support.server import cli
from tests.support.transcripts import DISCOUNT, Claude, git
from tokenmizer_lsp.cli.verbs import VERBS
from tokenmizer_lsp.commands.dispatch import handler
from tokenmizer_lsp.commands.table import COMMANDS


def test_every_command_has_a_handler():
    assert [handler(name).__name__ for name in COMMANDS] == list(COMMANDS)


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_describes_itself(shop, verb):
    done = cli(shop, verb, "--help")
    assert (done.returncode, f"tokenmizer-lsp {verb}" in done.stdout) == (0, True)


def test_an_empty_memory_explains_itself(shop, tmp_path):
    Claude(tmp_path / "elsewhere").user("Hello")
    done = cli(shop, "resume")
    assert (done.returncode, done.stdout) == (0, "")
    assert "Nothing is remembered" in done.stderr
    doctor = cli(shop, "doctor")
    assert doctor.returncode == 0
    assert "1 skipped, as recorded in other folders" in doctor.stdout


def test_why_takes_words_or_a_place_and_says_when_there_is_no_record(shop, tmp_path):
    session = Claude(shop).user("Add discount codes").write("shop/discount.py", DISCOUNT)
    session.say("Decision: integer cents \x1b[31mfor prices, because floats drift.")
    found = cli(tmp_path, "--workspace", shop, "why", "integer", "cents")
    assert (found.returncode, "floats drift" in found.stdout, "\x1b" in found.stdout) == (
        0,
        True,
        False,
    )
    origin = json.loads(cli(shop / "shop", "why", "discount.py:5", "--json").stdout)["origin"]
    assert (origin["assistant"], origin["request"]) == ("claude-code", "Add discount codes")
    missing = cli(shop, "why", "Kafka")
    assert (missing.returncode, "no record" in missing.stdout.lower()) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        (["resumee"], 2, "resumee"),
        (["resume", "--budget", "0"], 2, "budget"),
        (["resume", "--workspace", "nowhere"], 2, "nowhere"),
        (["search", "--since", "a while ago"], 2, "since"),
        (["ingest", "missing.jsonl"], 3, "missing.jsonl"),
    ],
)
def test_a_mistake_is_named_without_a_traceback(shop, arguments, status, named):
    done = cli(shop, *arguments)
    assert (done.returncode, named in done.stderr, "Traceback" in done.stderr) == (
        status,
        True,
        False,
    )


def test_doctor_fails_on_a_broken_settings_file(shop):
    (shop / ".tokenmizer.toml").write_text("hover = \n")
    done = cli(shop, "doctor")
    assert done.returncode == 3
    assert ".tokenmizer.toml: Invalid value (at line 1" in done.stdout


def test_the_demo_shows_the_pipeline_and_leaves_nothing(tmp_path, home):
    shown = cli(tmp_path, "demo").stdout
    for expected in ("Last request", "Fixed: KeyError", "Replaced", "shop/discount.py:"):
        assert expected in shown
    assert list(home.iterdir()) == list(tmp_path.iterdir()) == []


def test_why_finds_a_line_by_a_partial_or_former_name(shop):
    session = Claude(shop).user("Add discount codes").write("shop/discount.py", DISCOUNT)
    session.say("Decision: cache.internal:6379 for the rate table, because it is near.")
    assert "Claude Code, 13 May · " in cli(shop, "why", "discount.py:5").stdout
    assert "it is near" in cli(shop, "why", "cache.internal:6379").stdout
    git(shop, "mv", "shop/discount.py", "shop/pricing.py")
    assert "Claude Code, 13 May · " in cli(shop, "why", "shop/discount.py:5").stdout


def test_why_a_file_succeeds_if_it_has_any_history(shop):
    (shop / "notes.txt").write_text("mine")
    Claude(shop).user("Add discount codes").write("shop/discount.py", DISCOUNT)
    assert [cli(shop, "why", n).returncode for n in ("shop/discount.py", "notes.txt")] == [0, 1]


def test_compact_refuses_a_binary_file_and_ends_its_last_line(shop):
    (shop / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" * 9)
    refused = cli(shop, "compact", "logo.png")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "logo.png: binary" in refused.stderr
    steps = "".join(f"step {number}\n" for number in range(900))
    assert cli(shop, "compact", "--command", "./deploy", stdin=steps).stdout.endswith("]\n")
