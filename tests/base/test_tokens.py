from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from tokenmizer_lsp.base.tokens import count_tokens, vocabulary_folder, whole_encoding

PARTS = [
    " ", "\n", "\r\n", "\t", "\xa0", "\x1c", "'ll", "'S", "the", "SQLite", "getUserById", "1234",
    "é", "你好", "🙂", "\ud83d", "─", "--", "<|endoftext|>", "src/a.py", "٣",
]  # fmt: skip


@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join))
@example(Path(__file__).read_text(encoding="utf-8"))
@example(" " * 1000 + "─" * 300 + "a" * 1000)
def test_a_short_text_counts_as_it_does_with_the_whole_vocabulary(text):
    assert count_tokens(text) == len(whole_encoding(vocabulary_folder()).encode_ordinary(text))


def test_a_run_of_one_character_too_long_for_tiktoken_is_counted():
    assert 1_000_000 / 128 <= count_tokens(" " * 1_000_000) < 10_000
