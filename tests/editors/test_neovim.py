"""The plugin in headless Neovim, against the real server."""

import json
import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.editors.code_server import Installation, path_without_server
from tests.editors.packages import PROJECT, only_from, stock_libraries
from tests.editors.shop_story import ESCAPES
from tests.support.memory import statuses
from tests.support.programs import require
from tests.support.server import PROGRAM
from tests.support.transcripts import DISCOUNT, Claude, key_error

SCRIPTS = Path(__file__).parent / "nvim"
PLUGIN = PROJECT / "editors/nvim"
LOAD_PLUGIN = (
    "vim.opt.runtimepath:append(vim.env.PLUGIN)\n"
    "vim.g.tokenmizer = { cmd = vim.json.decode(vim.env.SERVER) }\n"
)


def nvim(folder, *arguments):
    environment = os.environ | {
        "PLUGIN": str(PLUGIN),
        "SERVER": json.dumps(PROGRAM),
        "CHECKER": json.dumps([sys.executable, str(SCRIPTS / "checker.py")]),
    }
    command = [require("nvim"), "--clean", "-n", "--headless", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr


def play(shop, script, init=LOAD_PLUGIN):
    (Path.home() / "init.lua").write_text(init)
    prelude = f"luafile {SCRIPTS / 'prelude.lua'}"
    nvim(shop, "--cmd", prelude, "-u", Path.home() / "init.lua", "-l", SCRIPTS / f"{script}.lua")


def leave_a_failure(shop, reason="floats drift when rounded", message="'save10'"):
    session = Claude(shop).user("Add discount codes to the cart total")
    session.say(f"Decision: integer cents in shop/discount.py, because {reason}.")
    output = key_error(shop).replace("KeyError: 'save10'", f"KeyError: {message}")
    return session.write("shop/discount.py", DISCOUNT).run("python3 check.py", output, 1)


@pytest.mark.parametrize(
    ("script", "error_status"),
    [("commands", "open"), ("beside_another_server", "resolved"), ("recovery", "open")],
)
def test_scenario(shop, script, error_status):
    (shop / "NOTES").write_text("A file with no file type.\n")
    leave_a_failure(shop)
    play(shop, script)
    assert list(statuses(shop, "error").values()) == [error_status]


def test_a_former_folder_is_adopted_after_a_warning(shop, tmp_path):
    Claude(tmp_path / "old/shop").user("Decision: gzip for backups, because it is everywhere.")
    play(shop, "adopt")
    assert list(statuses(shop, "decision").values()) == ["active"]


def test_four_months_of_history_are_read_and_tidied(long_history, home):
    play(long_history(home), "long_history")


def test_one_command_installs_the_server(shop, home, monkeypatch):
    for name, value in only_from(home / "libraries").items():
        monkeypatch.setenv(name, value)
    stock_libraries(home / "libraries")
    (home / "tools").mkdir()
    (home / "tools" / "nvim").symlink_to(require("nvim"))
    monkeypatch.setenv("PATH", path_without_server(home / "tools"))
    leave_a_failure(shop)
    play(shop, "install", init="vim.opt.runtimepath:append(vim.env.PLUGIN)")


def test_a_session_that_nears_its_limit_is_announced(shop, monkeypatch):
    session = leave_a_failure(shop).say("Starting.", tokens=1000)
    before = session.path.read_bytes()
    session.now = datetime.now(UTC)
    session.say("Still going.", tokens=175_000)
    monkeypatch.setenv("TRANSCRIPT", str(session.path))
    monkeypatch.setenv("NEXT_RECORD", session.path.read_bytes()[len(before) :].decode().strip())
    session.path.write_bytes(before)
    play(shop, "near_the_limit")


def test_remembered_text_holds_no_terminal_escape(shop):
    leave_a_failure(shop, reason=f"it is {ESCAPES}", message=ESCAPES)
    play(shop, "hostile_text")


@pytest.mark.parametrize("holding", ["runtimepath", "vim.lsp.start"])
def test_the_manuals_snippets_work_as_written(shop, home, monkeypatch, holding):
    manual = (PROJECT / "docs/editors.md").read_text(encoding="utf-8")
    [snippet] = [one for one in re.findall(r"```lua\n(.*?)```", manual, re.S) if holding in one]
    shutil.copytree(PLUGIN, home / "src/tokenmizer-lsp/editors/nvim")
    server = Installation(home)
    server.real()
    monkeypatch.setenv("PATH", str(server.path.parent), prepend=os.pathsep)
    leave_a_failure(shop)
    play(shop, "from_the_manual", init=snippet)


def test_the_help_file_has_its_tags(tmp_path):
    shutil.copytree(PLUGIN / "doc", tmp_path / "doc")
    nvim(tmp_path, "-c", "helptags doc", "-c", "quit")
    assert ":Tokenmizer\t" in (tmp_path / "doc/tags").read_text()
