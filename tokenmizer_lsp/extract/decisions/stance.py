"""How the user's next prompt took what the assistant had put forward."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.prose.sentences import Sentence, sentences


class Stance(NamedTuple):
    verdict: Literal["accepts", "refuses", "retracts", "asks", "other", "none"]
    option: str = ""
    """The number or letter of the option that it picks."""


_ACCEPTS = re.compile(
    r"(?:y(?:es|ea|eah|ep|up)?|ok(?:ay)?|sure|agreed?|approved?|perfect|great|cool|fine|good|lgtm"
    r"|proceed|continue|both|oui|ja|s[ií]|da)\b"
    r"|.{0,40}?\b(?:go ahead|go for it|do (?:it|that|this|both)|(?:sounds|looks|all) (?:good"
    r"|great|right)"
    r"|ship it|implement (?:it|this|that|both|the plan)|makes sense|(?:that|this) works|perfect"
    r"|i (?:like|agree)|give it a try|go with (?:that|it|your))\b",
    re.IGNORECASE,
)
_REFUSES = re.compile(
    r"(?:(?:hmm+|actually|well|wait)\W{1,3})?(?:no(?:pe)?\b(?! (?:problem|worries))|nah\b"
    r"|never ?mind"
    r"|(?:please )?(?:don'?t|do not) (?:do|bother|change)|not (?:that|now|yet|really)\b|stop\b"
    r"|i (?:don'?t|do not) (?:like|want|think)|i'd rather not|let'?s not\b|(?:leave|skip"
    r"|forget) (?:it|that))",
    re.IGNORECASE,
)
_RETRACTS = re.compile(
    r"(?:(?:hmm+|actually|well|wait|no|oh|sorry|please|ok|let's|can you)\W{1,3}){0,3}"
    r"(?:(?:undo|revert|scratch|roll back) (?:that|this|it|the last \w+|your (?:last )?changes?)"
    r"(?: change)?(?: please)?(?:$|[.,;!?]| and | [—-])|(?:change|put|roll) (?:it|that) back"
    r"|go back to (?:how|what|the (?:old|previous|original))|i(?:'ve)? changed my mind)"
    r"|(?:or|actually|wait|oh),? no\b",
    re.IGNORECASE,
)
_PICKS = re.compile(
    r"\b(?:options?|approach|alternative|variant|choice|number|do|go with|pick|take|prefer|choose)"
    r" [#(]?([1-9]|[b-d]|a(?=\W{0,2}$|[.,)]))(?![\w-]|\.\d)|^\(?([1-9a-d])(?:\W{0,2}$|,| and"
    r"| please)"
    r"|\bthe (first|second|third|fourth)(?: one| option| approach|[.,!]|\W{0,2}$)",
    re.IGNORECASE,
)
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_OPTION = re.compile(
    r"(?:option|approach|alternative) ([1-9a-d])\b|\(?([1-9a-d])[.)] ", re.IGNORECASE
)


def stance(reply: Turn | None) -> Stance:
    if reply is None or reply.prompt is None:
        return Stance("none")
    found: Stance | None = reply.memo.get("stance")
    if found is None:
        said = [each.plain for each in sentences(reply)[:3] if each.speaker == "user"]
        text = " ".join(said)[:300] or reply.prompt.text.strip()[:20]
        found = reply.memo["stance"] = _stance(text, refusal=reply.prompt.refusal)
    return found


def _stance(text: str, *, refusal: bool) -> Stance:
    picks, option = _PICKS.search(text[:80]), ""
    if picks and not (text.endswith("?") and picks.start()):
        option = next(filter(None, picks.groups())).lower()
        option = _as_number(_ORDINALS.get(option, option))
    if _RETRACTS.match(text):
        return Stance("retracts", option)
    if option:
        return Stance("accepts", option)
    if _REFUSES.match(text):
        return Stance("refuses")
    if _ACCEPTS.match(text):
        return Stance("accepts")
    if refusal:
        return Stance("refuses")
    return Stance("asks" if "?" in text else "other")


def option_of(sentence: Sentence, *, own: bool = False) -> str:
    """The number of the option that a sentence opens or, unless `own`, stands under."""
    named = _OPTION.match(sentence.plain)
    if not named and not own:
        named = _OPTION.match(sentence.lead_in) or _OPTION.match(sentence.heading)
    if named:
        return _as_number((named[1] or named[2]).lower())
    return _as_number(sentence.number.lower()) if sentence.depth == 1 else ""


def _as_number(option: str) -> str:
    return str(ord(option) - ord("a") + 1) if option.isalpha() else option
