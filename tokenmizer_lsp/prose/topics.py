"""What a short label is about, and how to say it without its courtesies."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, Topic
from tokenmizer_lsp.prose.labels import capitalised
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.prose.work_cues import ASKING, CLOSING_COURTESY, PRELUDE

# Words that say that work happens or how it stands, and not which work.
_LIGHT = frozenset(
    terms(
        """add implement create write wrote written make made build built finish complete done get
        got set work start fix resolve handle support new task item thing part bit feature issue
        bug error problem need still yet first next ship land wire finally already fully"""
    )
)
_ASPECTS = {
    term: words.split()[0]
    for words in (
        "test spec coverage", "document doc docs documentation readme changelog", "review audit",
        "remove delete drop revert undo uninstall disable", "benchmark profile",
        "deploy release publish", "refactor rename rewrite", "design plan", "not no never without",
    )
    for term in terms(words)
}  # fmt: skip
_LETTER = re.compile(r"(?<= )[A-HJ-Z](?![\w'/+#-])")


@lru_cache(maxsize=2048)
def topic_of(label: str) -> Topic:
    """Letters count as terms, as in "option A". What a thing is moved from is an aspect."""
    found = {*terms(label), *(f"#{letter}" for letter in _LETTER.findall(label))} - _LIGHT
    aspects = {_ASPECTS[term] for term in found & _ASPECTS.keys()}
    words = label.lower().split()
    if "to" in words:
        aspects |= {f"from {word}" for before, word in pairwise(words) if before == "from"}
    return Topic(tuple(sorted(found)), tuple(sorted(aspects)))


def without_courtesies(text: str) -> str:
    """ "OK, can you add a form, please?" gives "add a form". A real question keeps its mark."""
    bare = PRELUDE.regex.sub("", text, count=1)
    if asking := ASKING.search(bare):
        bare = bare[asking.end() :].removesuffix("?")
    ending = CLOSING_COURTESY.regex.search(bare, max(0, len(bare) - 40))
    return bare[: ending.start()] if ending else bare


def as_label(text: str) -> str:
    return clip(capitalised(text.rstrip(" .!:,")), MAX_LABEL_CHARS)
