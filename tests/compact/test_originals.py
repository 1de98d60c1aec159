import os
import subprocess
import sys
import time

import pytest

from tests.support.memory import ask
from tests.support.server import cli
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.commands.handlers.compaction import savings
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.compact import ledger
from tokenmizer_lsp.compact.service import compact_for_host

OUTPUT = "".join(f"stored batch {at} of the orders\n" for at in range(300))
SECRET = "ghp_" + "Zk3vQ9xL2mN8pR4tW7yB1cD6fH0jS5aE2uGq"


def compacted(shop, output=OUTPUT):
    return ask(shop, "compact", command="./load", output=output, exitCode=0)


def test_the_original_comes_back_masked_in_another_process(shop):
    result = compacted(shop, f"signing in with {SECRET}\n{OUTPUT}")
    assert result["text"].endswith(f"tokenmizer-lsp original {result['original']}]")
    assert result["tokensAfter"] < result["tokensBefore"] / 5
    fetched = cli(shop, "original", result["original"]).stdout
    assert OUTPUT in fetched
    files = [path for path in Memory(shop).folder.rglob("*") if path.is_file()]
    assert SECRET not in result["text"] + fetched + "".join(p.read_text("latin-1") for p in files)
    assert {path.stat().st_mode & 0o077 for path in (*files, *(p.parent for p in files))} == {0}


def test_an_expired_original_is_deleted_and_the_answer_is_final(shop):
    original_id = compacted(shop)["original"]
    path = Memory(shop).folder / "originals" / original_id
    os.utime(path, (0, time.time() - 25 * 3600))
    with pytest.raises(UserError, match=r"has expired.*run the command again"):
        ask(shop, "original", id=original_id)
    assert not path.exists()


def test_an_id_is_never_a_path(shop):
    with pytest.raises(BadArgument):
        ask(shop, "original", id="../savings.txt")


def test_nothing_is_compacted_twice(shop):
    listing = "".join(f"error: part_{at}.c:{at}: no {'rate ' * (at % 9)}\n" for at in range(900))
    once = compacted(shop, listing)["text"]
    assert len(once) > 2_400
    assert compacted(shop, once)["text"] == once


def test_savings_count_only_what_the_host_would_have_shown(shop):
    result = compacted(shop, OUTPUT * 200)
    memory = Memory(shop)
    assert savings(memory)["netChars"] == 30_000 - len(result["text"])
    ask(shop, "original", id=result["original"])
    ledger.record_injection(memory.folder, "x" * 4_000)
    assert savings(memory)["netChars"] == -len(result["text"]) - 4_000
    assert "about -1," in savings(memory)["text"]


def test_nothing_is_written_where_the_memory_is_off(shop):
    (shop / ".tokenmizer.toml").write_text("enabled = false\n")
    assert "original" not in compacted(shop)["text"]
    assert not Memory(shop).folder.exists()


def test_output_is_not_cut_when_its_original_cannot_be_kept(tmp_path):
    (tmp_path / "data").write_text("a file, where a folder should be")
    assert compact_for_host(tmp_path, tmp_path / "data", "./load", OUTPUT, 0, 30_000) is None


def test_a_hook_gets_text_that_fits_its_host_or_nothing(tmp_path):
    errors = "".join(f"a.py:{at}: error: no {'rate ' * (at % 50)}{at}\n" for at in range(900))
    assert len(compact_for_host(tmp_path, tmp_path, "mypy", errors, 1, 5_000)) <= 5_000
    assert compact_for_host(tmp_path, tmp_path, "cat a.py", errors, 0, 5_000) is None


def test_a_hook_loads_nothing_heavy():
    code = "import sys, tokenmizer_lsp.compact.service; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "tiktoken", "regex", "pygments"} & set(loaded)
