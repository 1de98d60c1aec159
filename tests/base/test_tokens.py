import sys

import pytest
import tiktoken

from tokenmizer_lsp.base.tokens import _VOCABULARY_FILE, count_tokens, vocabulary


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("hello world", 2), ("<|endoftext|>", 7), ("\ud83d", 1)]
)
def test_any_text_is_counted_as_plain_text(text, tokens):
    assert count_tokens(text) == tokens


def test_a_run_of_one_character_too_long_for_tiktoken_is_counted():
    assert 1_000_000 / 128 <= count_tokens(" " * 1_000_000) < 10_000


def test_counts_are_those_of_tiktokens_own_encoding(tmp_path, monkeypatch):
    assert vocabulary(), "tiktoken would go to the network"
    (tmp_path / _VOCABULARY_FILE).write_bytes(vocabulary())
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    text = "We'LL pay 1234567 cents:\r\n\n    total_cents(x) += 0.5;\n浮動小数点 café  \t "
    assert count_tokens(text) == len(tiktoken.get_encoding("cl100k_base").encode(text))


def test_the_vocabulary_may_have_windows_line_ends_but_no_other_change(tmp_path, monkeypatch):
    intact = vocabulary()
    (folder := tmp_path / "litellm/litellm_core_utils/tokenizers").mkdir(parents=True)
    (tmp_path / "litellm/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "litellm", raising=False)
    (folder / _VOCABULARY_FILE).write_bytes(intact.replace(b"\n", b"\r\n"))
    assert vocabulary() == intact != b""
    (folder / _VOCABULARY_FILE).write_bytes(intact[:-2])
    assert vocabulary() == b""
