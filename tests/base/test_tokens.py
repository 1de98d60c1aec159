import pytest

from tokenmizer_lsp.base.tokens import count_tokens


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("hello world", 2), ("<|endoftext|>", 7), ("\ud83d", 1)]
)
def test_any_text_is_counted_as_plain_text(text, tokens):
    assert count_tokens(text) == tokens


def test_a_run_of_one_character_too_long_for_tiktoken_is_counted():
    assert 1_000_000 / 128 <= count_tokens(" " * 1_000_000) < 10_000
