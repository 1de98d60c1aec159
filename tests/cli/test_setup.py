"""`setup` on a machine with some assistants, and stand-ins for its editors."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.server import cli
from tests.support.transcripts import DISCOUNT, Claude
from tokenmizer_lsp.cli import editor_setup, setup

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

PLUGIN = ".local/share/nvim/site/pack/tokenmizer/start/tokenmizer/plugin/tokenmizer.lua"


@pytest.fixture(autouse=True)
def machine(shop, tmp_path, monkeypatch):
    """Claude Code has been used, and Codex and Neovim are installed. Returns PATH's one folder."""
    Claude(shop).user("Add discount codes to the cart").write("shop/discount.py", DISCOUNT)
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    for name in ("codex", "nvim"):
        stand_in(programs / name, "exit 1")
    monkeypatch.setenv("PATH", str(programs))
    return programs


def stand_in(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_it_installs_imports_and_shows_a_hover(shop, home):
    done = cli(shop, "setup", "--yes")
    assert (done.returncode, done.stderr) == (0, "")
    assert "hook claude-code" in (home / ".claude/settings.json").read_text()
    assert "hook codex" in (home / ".codex/hooks.json").read_text() and "/hooks" in done.stdout
    assert (home / PLUGIN).is_file() and not (home / ".gemini").exists()
    hover = done.stdout.partition("the hover on shop/discount.py:")[2]
    assert "Add discount codes to the cart" in hover and "tokenmizer-lsp resume" in hover
    assert cli(shop, "setup").stdout.count("already set up") == 3


@pytest.mark.parametrize(("flags", "status"), [(["--dry-run", "--yes"], 0), ([], 2)])
def test_a_dry_run_and_a_missing_answer_change_nothing(shop, home, flags, status):
    before = files(home)
    done = cli(shop, "setup", *flags, stdin="y\n")
    assert (done.returncode, files(home)) == (status, before)
    assert str(home / ".codex/hooks.json") in done.stdout
    assert "nothing was changed" in done.stdout + done.stderr


def test_only_what_is_agreed_to_is_changed_and_earlier_options_stay(shop, home):
    cli(shop, "install", "claude-code", "--compact-output", "--no-reminders", "--deadline", 2.5)
    # As the first release wrote them, before there were reminders.
    settings = home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(" --no-reminders", ""))
    assert cli(shop, "setup", stdin="what\nn\n\nno\n").returncode == 0
    assert not (home / ".codex").exists() and not (home / PLUGIN).exists()
    (group,) = json.loads(settings.read_text())["hooks"]["PostToolUse"]
    assert group["hooks"][0]["command"].endswith("--remind --compact-output --deadline 2.5")


@pytest.mark.parametrize("flags", [[], ["--compact-output"]])
def test_reminders_that_were_declined_stay_out(shop, home, flags):
    cli(shop, "install", "claude-code", "--no-reminders", *flags)
    settings = home / ".claude/settings.json"
    declined = settings.read_text()
    assert cli(shop, "setup", "--yes").returncode == 0
    assert settings.read_text() == declined
    (group,) = json.loads(declined)["hooks"]["SessionStart"]
    event = {"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(shop)}
    words = group["hooks"][0]["command"].partition(" hook ")[2].split()
    assert "discount" in cli(shop, "hook", *words, "--deadline", 60, stdin=json.dumps(event)).stdout


def test_one_assistants_broken_settings_do_not_stop_the_rest(home, tmp_path):
    (home / ".claude.json").write_text("{")
    (empty := tmp_path / "empty").mkdir()
    done = cli(empty, "setup", "--yes")
    assert done.returncode == 3 and ".claude.json is not valid JSON" in done.stdout
    assert (home / ".codex/hooks.json").exists() and "No session has been" in done.stdout


def test_vs_code_gets_the_extension_or_the_user_is_told_how(machine, home, monkeypatch, capsys):
    vsix = Path(os.environ["HOME"], "tokenmizer.vsix")
    monkeypatch.setattr(editor_setup, "_VSIX", str(vsix))
    monkeypatch.chdir(home)
    stand_in(machine / "code", 'echo "$@" > "$HOME/asked"')
    stand_in(machine / "codium", "echo no display >&2; exit 1")
    assert setup.main(["--yes"]) == 0 and "run vsix" in capsys.readouterr().out
    vsix.touch()
    assert setup.main(["--yes"]) == 3
    assert (home / "asked").read_text() == f"--install-extension {vsix} --force\n"
    assert "no display" in (said := capsys.readouterr().err) and "Install from VSIX" in said
