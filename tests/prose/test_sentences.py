"""Sentences and words, in any script."""

import pytest

from tokenmizer_lsp.base.events import Event, Prose
from tokenmizer_lsp.prose.sentences import split
from tokenmizer_lsp.prose.words import terms


def said(text, speaker="assistant"):
    return split(text, Event("e", "chat", "s", 0, 0, Prose(text)), speaker)


def test_only_the_speakers_own_words_are_sentences():
    text = (
        "## Rates\r\n\r\nTwo things changed:\r\n1. The table moved. It is shorter.\r\n"
        "   - Old rows stay\r\n\r\n```py\r\nrates = load()\r\n```\r\n\r\n> Somebody else said this."
        "\r\n\r\n<details>\r\nHidden text.\r\n</details>\r\nThat is all."
    )
    found = said(text)
    assert [(one.plain, one.form, one.depth) for one in found] == [
        ("Rates", "heading", 0),
        ("Two things changed:", "prose", 0),
        ("The table moved.", "item", 1),
        ("It is shorter.", "item", 1),
        ("Old rows stay", "item", 2),
        ("That is all.", "prose", 0),
    ]
    assert (found[2].lead_in, found[2].number) == ("Two things changed:", "1")
    assert all(one.text in text for one in found)


def test_a_full_width_stop_ends_a_sentence():
    assert [one.text for one in said("缓存放在内存里。这样更快！")] == [
        "缓存放在内存里。",
        "这样更快！",
    ]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("缓存", "我们把订单缓存放在Redis里"),
        ("Redis", "我们把订单缓存放在Redis里"),
        ("請求書", "請求書の金額は切り捨てにする"),
        ("재시도", "결제 재시도는 세 번까지만 합니다"),
        ("ฐานข้อมูล", "เราเก็บฐานข้อมูลไว้ในเครื่อง"),
        ("डेटाबेस", "हम डेटाबेस बदल रहे हैं"),
        ("cafe\u0301", "the café menu"),
    ],
)
def test_a_word_is_found_in_its_sentence(word, text):
    assert set() < set(terms(word)) <= set(terms(text))
