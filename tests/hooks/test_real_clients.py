"""Fresh copies of the real clients against a scripted model. See docs/architecture.md."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hooks.real_clients import program

CLIENTS = os.environ.get("TOKENMIZER_TEST_CLIENTS")
NAMESPACE = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.mark.skipif(not CLIENTS, reason="TOKENMIZER_TEST_CLIENTS names no folder of clients")
@pytest.mark.parametrize(
    "case",
    [
        "handover claude-code codex",
        "handover codex claude-code",
        "handover copilot-cli gemini-cli",
        "handover gemini-cli copilot-cli",
        "compaction claude-code",
        "compaction codex",
        "compaction copilot-cli",
        "resuming gemini-cli",
        "window claude-code",
        "output claude-code",
        "output copilot-cli",
        "reading claude-code",
        "reading codex",
        "reminder claude-code",
        "reminder codex",
        "reminder gemini-cli",
        "reminder copilot-cli",
    ],
)
def test_real_clients(case, tmp_path, monkeypatch):
    scenario, *assistants = case.split()
    for assistant in assistants:
        assert program(CLIENTS, assistant), f"{CLIENTS} has no copy of {assistant}"
    monkeypatch.delenv("TMPDIR", raising=False)
    monkeypatch.setenv("SHELL", "/bin/bash")
    script = [sys.executable, "-m", "tests.hooks.real_clients", os.path.abspath(CLIENTS)]
    command = [*NAMESPACE, *script, tmp_path, scenario, *assistants]
    root = Path(__file__).parents[2]
    assert subprocess.run(command, cwd=root, timeout=900).returncode == 0
