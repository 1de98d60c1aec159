"""Saying a sentence in fewer words, all of them its own."""

from __future__ import annotations

import re
from functools import lru_cache

from tokenmizer_lsp.base.display import clip, one_line
from tokenmizer_lsp.prose.words import STOP_WORDS, terms
from tokenmizer_lsp.recall.vocabulary import ROUTINE

_OPENING = re.compile(
    r"(?:(?:ok(?:ay)?|yes|yeah|yep|so|and|also|now|then|great|perfect|good|thanks|done|please"
    r"|alright|got it|all good|one (?:last|more) \w+)\b[,.:!\s—–-]+"
    r"|(?:do you think you can|(?:can|could|would|will) (?:you|we)|let'?s|let us"
    r"|i(?:'d| would) like (?:you )?to|i (?:want|need) (?:you )?to)"
    r"(?: (?:please|maybe|also|just))* )+",
    re.IGNORECASE,
)
_REPORTING = re.compile(r"I(?:'ve| have)?(?: also)? (?=\w+ed\b)")
_ADDRESS = re.compile(r"https?://\S{25,}")
_LONG_PATH = re.compile(r"(?<![\w./~:-])[/~]?(?:[\w.@-]+/){2,}(?=[\w-]+\.\w)")
_CLAUSE_END = re.compile(
    r"(?<=[^\s.])(?:(?<!\.[eg])[.;?!] |: | [—–(]"
    r"|, (?=(?:so|but|and|which|while|since|because|then|especially)\b))"
)
_ASIDE = re.compile(r" \((?!not |no |never |except |only )[^()]{1,200}\)")
_NUMBERING = re.compile(r"\d{1,2}[.)] ")
_SLACK = 1.25
"""A text this much too long is kept whole: the last few words cost less than a broken thought."""


@lru_cache(maxsize=1000)
def substance(text: str) -> frozenset[str]:
    """The words that say what the work is about."""
    return frozenset(word for word in terms(text) if len(word) > 1 and word[0].isalpha()) - ROUTINE


def tidy(text: str) -> str:
    """Without opening courtesies, the folders of long paths and the middle of long addresses."""
    text = one_line(text)
    opening = _OPENING.match(text) or _NUMBERING.match(text) or _REPORTING.match(text)
    if opening and text[opening.end() :]:
        asked = text.endswith("?") and re.search(r"\b(?:you|we)\b", opening[0], re.IGNORECASE)
        capital, text = text[0].isupper(), text[opening.end() : -1 if asked else None]
        if capital and (first := text.partition(" ")[0]).isalpha() and first.islower():
            text = text[0].upper() + text[1:]
    text = _ADDRESS.sub(lambda found: "/".join(found[0].rstrip("/").split("/")[-2:]), text)
    return _LONG_PATH.sub("", text)


def shorten(text: str, max_chars: int) -> str:
    """About this long: cut where a clause ends if one does near the limit, else between words."""
    text = one_line(text)
    text = text if text.endswith("/...") else text.rstrip(".:;, ")
    room = int(max_chars * _SLACK)
    if len(text) > room:
        text = _ASIDE.sub("", text)
    if len(text) <= room:
        return text
    ends = [found.start() for found in _CLAUSE_END.finditer(text, max_chars * 2 // 5, room)]
    for end in reversed(ends):
        if text.count("(", 0, end) == text.count(")", 0, end):
            return text[:end].rstrip("…") + {"?": "?", ":": "…"}.get(text[end], "")
    if " " not in text[:max_chars]:
        first, _, rest = text.partition(" ")
        return first + "…" * bool(rest)
    words = clip(text, max_chars).removesuffix("…").split()
    while len(words) > 1 and words[-1].lower() in STOP_WORDS:
        words.pop()
    return " ".join(words).rstrip(",;:…") + "…"
