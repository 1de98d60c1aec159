"""A look-up skips the scan only while nothing that the scan would find has changed."""

import re
import subprocess
import sys

import pytest

from tests.support.memory import ask
from tests.support.server import PROGRAM, eventually
from tests.support.transcripts import Claude, Codex
from tokenmizer_lsp.ingest.freshness import nothing_unread
from tokenmizer_lsp.workspace.identity import find_checkout


def add_record(shop, **_):
    (shop / "docs/adr").mkdir()
    (shop / "docs/adr/0001-tabs.md").write_text("# Use tabs")


CHANGES = {
    "a line": lambda session, **_: session.user("Add refunds"),
    "a session": lambda shop, **_: Claude(shop).user("Add refunds"),
    "another assistant": lambda shop, **_: Codex(shop).user("Add refunds"),
    "a parent's line": lambda parent, **_: parent.write("shop/a.py", "A = 1"),
    "a record": add_record,
    "aider": lambda shop, **_: (shop / ".aider.chat.history.md").touch(),
    "a variable": lambda monkeypatch, **_: monkeypatch.setenv("CODEX_HOME", "elsewhere"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_new_history_is_noticed(shop, tmp_path, monkeypatch, change):
    (shop / "docs").mkdir()
    session, parent = Claude(shop).user("Add codes"), Claude(shop.parent).user("Hello")
    other = Claude(tmp_path / "blog").user("Hello")
    checkout = find_checkout(str(shop))
    assert not nothing_unread(checkout)
    eventually(lambda: ask(shop, "summary") and nothing_unread(checkout))
    other.user("Carry on")
    assert nothing_unread(checkout)
    CHANGES[change](shop=shop, session=session, parent=parent, monkeypatch=monkeypatch)
    assert not nothing_unread(checkout)


def test_a_look_up_loads_neither_readers_nor_extractors(shop):
    Claude(shop).user("Decision: gzip for backups, because it is everywhere.")
    eventually(lambda: ask(shop, "summary") and nothing_unread(find_checkout(str(shop))))
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "why", "gzip"]
    done = subprocess.run(command, cwd=shop, capture_output=True, text=True)
    assert "everywhere" in done.stdout
    heavy = r"\b(?:numpy|tokenmizer_lsp\.(?:extract\.pipeline|assistants\.registry))$"
    assert not re.findall(heavy, done.stderr, re.MULTILINE)
