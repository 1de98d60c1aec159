"""A sentence as a label and a reason, and the sides of a label."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS
from tokenmizer_lsp.prose.labels import label_of, sides_of
from tokenmizer_lsp.prose.sentences import plain

WORDED = [
    ("OK, so I'm going to use **tabs** in `Makefile`.", "Use tabs in Makefile", ""),
    ("Let's store cents, because floats drift.", "Store cents", "floats drift"),
    ("The cache is stale, so I'm dropping the cache.", "Dropping the cache", "The cache is stale"),
    ("Keep the limit in /home/ann/shop/limits.py:40.", "Keep the limit in limits.py", ""),
    ("I'm treating empty carts as free, and I'm updating the tests to match.",
     "Treating empty carts as free", ""),
    ("fix(cart): round each line once to avoid drift", "Round each line once", "to avoid drift"),
    ("Decision: 金额按分存储，因为浮点数会漂移。", "金额按分存储", "浮点数会漂移"),
    ("When the cart has one item, it's selected at once.",
     "When the cart has one item, it's selected at once", ""),
]  # fmt: skip


@pytest.mark.parametrize(("said", "label", "reason"), WORDED)
def test_a_label_keeps_the_speakers_words(said, label, reason):
    assert label_of(plain(said)) == (label, reason)


@given(st.lists(st.sampled_from(" ".join(said for said, *_ in WORDED).split()), max_size=90))
def test_any_run_of_words_gives_a_label_within_the_limit(words):
    assert len(label_of(plain(" ".join(words))).text) <= MAX_LABEL_CHARS


def test_a_long_label_ends_where_a_clause_does():
    first = "Keep the rates of every region in one table that the admin page edits very directly"
    said = f"{first}, and load them (all of them, in one query) at start, {'again and ' * 9}again"
    assert label_of(said).text == first


@pytest.mark.parametrize(
    "label",
    ["Store cents, not floats", "Switch from floats to cents", "Replace floats with cents"],
)
def test_the_rejected_alternative(label):
    choice, rejected = sides_of(label, label, firm=True)
    assert (rejected, choice.rejected) == (("floats",), (("float",),))
    assert "cent" in choice.kept and "float" not in choice.kept
