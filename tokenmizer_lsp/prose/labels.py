"""A sentence as a label, in its speaker's words: the choice apart from its opening and reason."""

from __future__ import annotations

import re
from typing import NamedTuple

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, Choice
from tokenmizer_lsp.prose import cues
from tokenmizer_lsp.prose.words import terms

_PLACES = re.compile(
    r" \((?:[\w./-]{1,80} )?~?lines? [^()]{1,30}\)|(?<=\.[a-z]{2})[a-z]{0,2}(:\d+(?:-\d+)?)(?= |$)"
    r"| \([Rr]ecommended\)|(?<![\w/:.~])/(?:Users|home|tmp|private|root)/\S*/(?=[^\s/])"
)
_ASIDE = re.compile(r" \([^()]{1,200}\)")
_CLAUSE_END = re.compile(r"[;:] | — |, (?=and |but |which |while |then |with |\w+ing )|[；，]")
_ARTICLE = re.compile(r"^(?:the|an?|our|its|their) ", re.IGNORECASE)
_CHOOSING_WORDS = frozenset(
    terms(
        """add use make keep update new go switch change choose chose pick prefer adopt stick settle
        replace swap migrate move instead rather back only always never not no don doesn shouldn
        longer anymore stop avoid drop remove ditch abandon get got rid off away decide ever
        won aren going let"""
    )
)


class Label(NamedTuple):
    text: str
    reason: str = ""


def label_of(sentence: str) -> Label:
    """The sentence must be plain text."""
    text, reason = sentence.rstrip(" .:。："), ""
    if found := cues.THEREFORE.regex.search(text, 12):
        text, reason = text[found.end() :], bare(text[: found.start()])
    text = bare(text)
    if found := cues.AND_NEXT.regex.search(text, 25):
        text = text[: found.start()]
    for found in cues.BECAUSE.regex.finditer(text):
        choice = text[: found.start()]
        if len(terms(choice)) > 1 and choice.count("(") == choice.count(")"):
            text, reason = choice, text[found.end() :]
            if "(" in found[0]:
                reason, _, rest = reason.partition(")")
                text += rest
            break
    return Label(capitalised(fitted(text.rstrip(" ,;:?!"), MAX_LABEL_CHARS)), reason)


def bare(text: str) -> str:
    """Without the words that only introduce it, and without places that go stale."""
    text = _PLACES.sub(lambda found: found[0].removesuffix(found[1] or found[0]), text)
    opening = cues.OPENING.search(text)
    return (opening and text[opening.end() :]) or text


def capitalised(text: str) -> str:
    """With a capital, unless it may open with the name of a command, a file or a package."""
    first, _, rest = text.partition(" ")
    is_word = first.replace("'", "").isalpha() and first.islower() and not rest.startswith("-")
    return text[0].upper() + text[1:] if is_word else text


def fitted(text: str, limit: int) -> str:
    """The text within a limit: first without its asides, then up to the end of a clause."""
    for aside in sorted(_ASIDE.findall(text), key=len, reverse=True):
        text = text.replace(aside, "", 1) if len(text) > limit else text
    if len(text) <= limit:
        return text
    heads = [text[: cut.start()] for cut in _CLAUSE_END.finditer(text, limit // 2, limit + 2)]
    whole = [head for head in heads if head.count("(") == head.count(")")]
    return whole[-1] if whole else clip(text, limit)


def sides_of(label: str, said: str, *, firm: bool) -> tuple[Choice, tuple[str, ...]]:
    """What a label chooses, and the alternatives that it turns down, in its own words.

    `said` is the sentence that the label came from.
    """
    rejected = []
    for contrast in cues.CONTRASTS:
        if found := contrast.search(label):
            rejected.append(_ARTICLE.sub("", found["old"]).strip(' ".“”'))
            label = (label[: found.start("gone")] + label[found.end("gone") :]).strip()
    if (moved := cues.MOVES.search(label)) and content(moved["purpose"]):
        chosen, purpose = moved["choice"], moved["purpose"]
    else:
        chosen, purpose = [*cues.PURPOSE.regex.split(label, maxsplit=1), ""][:2]
    if negative := bool(cues.RULES_OUT.search(label)):
        # What follows a comma is often the thing to do instead.
        chosen = chosen.partition(", ")[0]
    rejected = [option for option in rejected if content(option)]
    choice = Choice(
        content(label),
        content(chosen.lower()) or content(label),
        content(purpose) if content(chosen) else (),
        tuple(map(content, rejected)),
        negative,
        bool(cues.CHANGES_COURSE.search(said)),
        firm,
    )
    return choice, tuple(rejected)


def content(text: str) -> tuple[str, ...]:
    """The terms that tell one choice from another, sorted."""
    return tuple(sorted(set(terms(text)) - _CHOOSING_WORDS))
