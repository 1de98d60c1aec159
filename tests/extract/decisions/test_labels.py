"""Labels that a person would write, with their reasons, alternatives and sources."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.memory import ask, nodes
from tests.support.transcripts import Claude, Codex
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS
from tokenmizer_lsp.extract.decisions.alternatives import CONTRASTS, sides
from tokenmizer_lsp.extract.decisions.cues import CUES, ORDERS
from tokenmizer_lsp.extract.decisions.wording import wording
from tokenmizer_lsp.prose.sentences import plain

WORDED = [
    ("OK, so I'm going to use **tabs** in `Makefile`.", "Use tabs in Makefile", ""),
    ("Replaced the loop with a map and kept the order.",
     "Replace the loop with a map and keep the order", ""),
    ("Let's store cents, because floats drift.", "Store cents", "floats drift"),
    ("The cache is stale, so I'm dropping the cache.", "Drop the cache", "The cache is stale"),
    ("Keep the limit in /home/ann/shop/limits.py:40.", "Keep the limit in limits.py", ""),
    ("Instead of polling, we'll use a webhook.", "Use a webhook instead of polling", ""),
    ("I'm treating empty carts as free, and I'm updating the tests to match.",
     "Treat empty carts as free", ""),
    ("I fixed that in cart.py by rounding each line once.", "Round each line once", ""),
    ("I'm tightening the parser so only digits are accepted.",
     "Tighten the parser so only digits are accepted", ""),
    ("When the cart has one item, it's selected at once.",
     "When the cart has one item, it's selected at once", ""),
    ("Treats a missing file as empty.", "Treat a missing file as empty", ""),
    ("Names are read from the git config.", "Names are read from the git config", ""),
    ("We shouldn't retry on a 400.", "Do not retry on a 400", ""),
]  # fmt: skip


@pytest.mark.parametrize(("said", "label", "reason"), WORDED)
def test_wording(said, label, reason):
    assert wording(plain(said)) == (label, reason, False)


@pytest.mark.parametrize("said", ["Let's move it there.", "That stays as it is.", "Use that one."])
def test_a_label_that_leans_on_its_context_is_no_node(shop, said):
    Claude(shop).user(said).edit("shop/discount.py", "10", "20")
    assert nodes(shop, "decision") == []


@given(st.lists(st.sampled_from(" ".join(said for said, *_ in WORDED).split()), max_size=90))
def test_any_run_of_words_gives_a_label_within_the_limit(words):
    assert len(wording(plain(" ".join(words))).label) <= MAX_LABEL_CHARS


def test_a_long_label_ends_where_a_clause_does():
    first = "Keep the rates of every region in one table that the admin page edits directly"
    said = f"{first}, and load them (all of them, in one query) at start, {'again and ' * 9}again"
    assert wording(said).label == first


@pytest.mark.parametrize("entry", [*CUES, *ORDERS, *CONTRASTS], ids=lambda entry: entry.hit)
def test_each_pattern_has_its_example_and_counterexample(entry):
    pattern = re.compile(entry.pattern, re.IGNORECASE)
    find = pattern.match if entry in ORDERS else pattern.search
    assert find(entry.hit)
    assert not find(entry.miss)


@pytest.mark.parametrize(
    "label",
    ["Store cents, not floats", "Switch from floats to cents", "Replace floats with cents"],
)
def test_the_rejected_alternative(label):
    assert sides(label).rejected == ("floats",)


def test_restatements_are_one_node_with_every_source(shop):
    session = Claude(shop).user("Use integer cents instead of floats for prices.")
    session.say("I'll store prices as integer cents rather than floats, because floats drift.")
    session.edit("shop/discount.py", "/ 100", "// 100")
    Codex(shop, days=1).user("Decision: integer cents instead of floats for prices.")
    (node,) = nodes(shop, "decision")
    assert node["rationale"] == "floats drift"
    assert [(each["assistant"], each["speaker"]) for each in node["evidence"]] == [
        ("claude-code", "user"),
        ("claude-code", "assistant"),
        ("codex", "user"),
    ]


@pytest.mark.parametrize("remark", ["That makes sense.", "Good idea!", "I'm reading the cart now."])
def test_praise_and_narration_are_no_reason(shop, remark):
    Claude(shop).user("Use decimals for the tax rates.").say(remark)
    assert [node["rationale"] for node in nodes(shop, "decision")] == [None]


@pytest.mark.parametrize(
    ("said", "is_rule"),
    [
        ("Never add dependencies without asking.", True),
        ("From now on use tabs for indentation.", True),
        ("Use tabs for indentation.", False),
    ],
)
def test_standing_rules(shop, said, is_rule):
    Claude(shop).user(said).say("Understood.").user("Add discount codes")
    assert len(nodes(shop, "decision")) == 1
    assert ("Rules:" in ask(shop, "resume")["text"]) == is_rule


def test_a_doubtful_remark_stays_a_passage(shop):
    Claude(shop).user("Any ideas?").say("We could use Memcached for the price cache some day.")
    assert nodes(shop, "decision") == []
    assert [each["type"] for each in ask(shop, "why", query="Memcached")["answers"]] == ["passage"]


def test_a_rule_keeps_the_users_own_words(shop):
    session = Claude(shop).user("Never log customer addresses.")
    session.say("Decision: never log the customer addresses in the checkout or in the mailer.")
    assert [node["label"] for node in nodes(shop, "decision")] == ["Never log customer addresses"]
