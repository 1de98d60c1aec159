"""The plugin in headless Neovim, against the real server."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.memory import statuses
from tests.support.programs import require
from tests.support.server import PROGRAM
from tests.support.transcripts import DISCOUNT, Claude, key_error

SCRIPTS = Path(__file__).parent / "nvim"
PLUGIN = Path(__file__).parents[2] / "editors/nvim"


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


@pytest.mark.parametrize(
    ("script", "error_status"),
    [("commands", "open"), ("beside_another_server", "resolved"), ("recovery", "open")],
)
def test_scenario(shop, script, error_status):
    (shop / "NOTES").write_text("A file with no file type.\n")
    session = Claude(shop).user("Add discount codes to the cart total")
    session.say("Decision: integer cents in shop/discount.py, because floats drift when rounded.")
    session.write("shop/discount.py", DISCOUNT).run("python3 check.py", key_error(shop), 1)
    nvim(shop, "--cmd", f"luafile {SCRIPTS / 'prelude.lua'}", "-l", SCRIPTS / f"{script}.lua")
    assert list(statuses(shop, "error").values()) == [error_status]


def test_the_help_file_has_its_tags(tmp_path):
    shutil.copytree(PLUGIN / "doc", tmp_path / "doc")
    nvim(tmp_path, "-c", "helptags doc", "-c", "quit")
    assert ":Tokenmizer\t" in (tmp_path / "doc/tags").read_text()
