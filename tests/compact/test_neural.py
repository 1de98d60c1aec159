"""Both neural layers on their real models, which are downloaded on the first run (1 GB)."""

import os
from itertools import product

import pytest

from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.compact.layers.pipeline import LayerOptions, compress_text
from tokenmizer_lsp.compact.rules import built_in_rules

pytestmark = pytest.mark.skipif(
    "TOKENMIZER_TEST_NEURAL" not in os.environ,
    reason="install the neural extra and set TOKENMIZER_TEST_NEURAL to a folder for the models",
)
HUB_SETTINGS = {name: value for name, value in os.environ.items() if name.startswith("HF_HUB_")}
TRUST_SETTINGS = {name: value for name, value in os.environ.items() if name == "SSL_CERT_FILE"}
CODE = "```python\nif not  code:\n    return the_total\n```\n\n"
ANSWER = (
    "Refunds are paid back to the card that the customer used, and a refund does not take "
    "longer than 14 days, because `pay_back` is run for all of the refunds every night.\n\n"
)
FILLING = [
    f"In the {season} the {who} walked along the {where} for most of the morning, and it was "
    f"agreed by all of them that the view over the {where} had been well worth the long climb, "
    "even though there was a cold wind and the sandwiches had been left behind in the car.\n\n"
    for season, who, where in product(
        ("spring", "summer", "autumn", "winter"),
        ("painters", "cousins", "singers", "students", "neighbours"),
        ("river", "ridge", "coast", "valley"),
    )
]


@pytest.fixture(autouse=True)
def models(home, monkeypatch):
    monkeypatch.setenv("HF_HOME", os.environ["TOKENMIZER_TEST_NEURAL"])
    for name, value in (HUB_SETTINGS | TRUST_SETTINGS).items():
        monkeypatch.setenv(name, value)


def compressed(paragraphs, query=""):
    options = LayerOptions("notes.md", query=query, neural=True)
    return compress_text("".join(paragraphs), options, built_in_rules(), count_tokens)


def test_llmlingua2_drops_words_but_no_code_number_or_negation():
    result = compressed([*FILLING[:6], CODE, ANSWER])
    assert result.layers["llmlingua2"] > result.tokens_before / 5
    assert all(part in result.text for part in (CODE, " not ", "14", "`pay_back`"))


def test_longllmlingua_keeps_the_paragraph_that_answers():
    question = "How many days does a refund to the customer's card take?"
    result = compressed([*FILLING[:60], ANSWER, CODE, *FILLING[60:]], question)
    assert result.layers["longllmlingua"] > result.tokens_before / 3
    assert all(part in result.text for part in (CODE, ANSWER, "omitted]"))
