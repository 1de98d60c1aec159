"""Words as they are compared: lower case, stemmed, with identifiers split.

Scripts that put no spaces between words, or that join particles to them, are compared by pairs of
neighbouring characters.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import chain

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing for from had has have having he her here him his how i if in
    into is it its just let lets ll m may me might more most much must my now of on once or other
    our out over please re s she should so some such t than that the their them then there these
    they this those through to too up us ve very was we were what when where which while who why
    will with would you your""".split()  # noqa: SIM905
)
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
)
"""Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean, as the ranges of a character class."""
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_TOKEN = re.compile(rf"([{UNSPACED}]+)|(\d+(?:\.\d+)+|(?:[^\W_{UNSPACED}]|[{_MARKS}])+)")
_HUMP = re.compile(r"[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|[A-Z]\d*|\d+")
_IDENTIFIER = re.compile(r"\b(?:\w*(?:[a-z][A-Z][a-z]|_)\w*|\w{3,}(?=\(\)))", re.ASCII)
_SUFFIXES = (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("es", ""), ("s", ""))


@lru_cache(maxsize=30_000)
def stem(word: str) -> str:
    """A lower-case word without its inflection: `caching`, `cached` and `caches` give `cach`."""
    if len(word) < 4 or not word.isalpha():
        return word
    if word in ("uses", "used", "using"):
        return "use"
    for suffix, ending in _SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) >= 3:
            if suffix == "s" and word[-2] in "su":
                break
            word = word[: -len(suffix)] + ending
            if suffix in ("ing", "ed") and len(word) > 3 and word[-1] == word[-2] not in "lsfz":
                word = word[:-1]
            break
    return word[:-1] if len(word) > 3 and word.endswith("e") else word


def _token_terms(token: str) -> tuple[str, ...]:
    whole = token.lower()
    humps = _HUMP.findall(token) if token[1:] != whole[1:] and token.isascii() else []
    parts = [whole, *map(str.lower, humps)] if len(humps) > 1 else [whole]
    return tuple(stem(part) for part in parts if part not in STOP_WORDS)


@lru_cache(maxsize=30_000)
def _word_terms(word: str) -> tuple[str, ...]:
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", word))
    return tuple(t for run, token in tokens for t in (pairs(run) if run else _token_terms(token)))


def pairs(run: str) -> tuple[str, ...]:
    """Each two neighbouring characters of a run of an unspaced script."""
    return tuple(run[at : at + 2] for at in range(max(1, len(run) - 1)))


def tokens(text: str) -> list[str]:
    """The words, dotted numbers and runs of unspaced scripts, as they are written."""
    return [run or token for run, token in _TOKEN.findall(unicodedata.normalize("NFKC", text))]


def terms(text: str) -> list[str]:
    """The content words in order. `parseConfig` gives itself and both halves; `3.12` is one."""
    return list(chain.from_iterable(map(_word_terms, text.split())))


def identifiers(text: str) -> list[str]:
    """The words that are written as code is: `parseConfig`, `MAX_ROWS` and `close()`."""
    return _IDENTIFIER.findall(text)


def wording_key(text: str) -> str:
    """The same for two texts that differ only in case, inflection and small words."""
    return " ".join(terms(text))
