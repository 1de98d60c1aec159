"""What the regressions see of a text: its words, their pairs and their shapes."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import chain, pairwise

from tokenmizer_lsp.prose.lines import source_of
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.words import UNSPACED, stem, terms

MAX_PROMPT_CHARS = 600

_CODE = re.compile(r"`[^`\n]{1,300}`")
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:[-'./][^\W{UNSPACED}]+)*|\*\*|[^\w\s]")


def sentence_features(sentence: Sentence) -> set[str]:
    source = source_of(sentence)
    words = _words(sentence.plain if source == "answer" else sentence.text)
    found = {*words, *map(" ".join, pairwise(("^", *words, "$")))}
    found.update(map(_stem_feature, words))
    found.update((f"by:{source}", f"by:{source} {sentence.form}", _length(words)))
    found.update(f"by:{source} ^{word}" for word in words[:2])
    if source == "prompt":
        found.update(["user:" + word for word in words])
    found.update(_surroundings(sentence.heading, sentence.lead_in))
    return found


def prompt_features(text: str) -> set[str]:
    words = _words(text[:MAX_PROMPT_CHARS])
    found = {*words, *map(" ".join, pairwise(("^", *words, "$"))), _length(words)}
    found.update(["^" + word for word in words[:4]])
    found.update((f"chars:{len(text).bit_length()}", f"rows:{text.count(chr(10)).bit_length()}"))
    found.add(f"content:{min(len(terms(text[:100])), 6)}")
    if len(words) <= 3:
        # Pieces of words let a short reply be known despite a typing error.
        letters = f" {' '.join(words)} "
        found.update("~" + letters[at : at + 3] for at in range(len(letters) - 2))
    return found


@lru_cache(maxsize=64)
def _surroundings(heading: str, lead_in: str) -> tuple[str, ...]:
    return (
        *("under:" + word for word in _words(heading)[:6]),
        *("after:" + word for word in _words(lead_in)[-6:]),
    )


def _words(text: str) -> list[str]:
    if "`" in text:
        text = _CODE.sub(" c_o_d_e ", text)
    return list(chain.from_iterable(map(_tokens, text.split())))


@lru_cache(maxsize=30_000)
def _tokens(word: str) -> tuple[str, ...]:
    return tuple(map(_shape, _TOKEN.findall(word.replace("’", "'"))))


def _shape(token: str) -> str:
    if token[0].isdigit():
        return "<number>"
    if len(token) > 3 and ("/" in token or "." in token):
        return "<path>"
    is_name = "_" in token or (token[1:] != token[1:].lower() and not token.isupper())
    return "<code>" if is_name else token.lower()


@lru_cache(maxsize=30_000)
def _stem_feature(word: str) -> str:
    return "stem:" + stem(word)


def _length(words: list[str]) -> str:
    return f"length:{int(len(words) ** 0.5)}"
