"""How a question is worded: what only frames it, and the kind of answer that it asks for."""

from __future__ import annotations

import re
from typing import Literal

from tokenmizer_lsp.prose.cues import Cue
from tokenmizer_lsp.prose.words import terms, tokens

QuestionKind = Literal["reason", "amount", "duration", "other"]

FRAMING = frozenset(
    terms(
        """decide decision choose chose chosen choice pick settle agree reason rationale happen
        cause made make go went gone going get got gets use instead rather not no ever still
        actually really exactly currently anymore again many often far come came end thing things
        way tell told explain remind remember know think said say whether who whom whose versus vs
        only without unless like others anything something one own any else
        try tried attempt consider already pourquoi quel quelle warum"""
    )
)
"""Words that frame a question and say nothing of its subject."""

EVERYDAY = frozenset(
    terms(
        """able above accept achieve across actual add additional address adopt affect ahead allow
        almost alone along already although always among another anyway apart appear apply approach
        around arrive ask assume attempt available avoid away back bad based become begin behave
        behind below best better between beyond big bother break bring broke build call care carry
        case certain change check clear close common complete consider contain continue correct
        count cover create current day deal define depend describe despite detail determine
        different disappear discover discuss display down drop during each earlier early easy either
        enough ensure entire especially even every exist expect extra fail fall feel few figure
        final find fine finish first fit fix follow forever found full further gain general give
        given good great half handle hard help high hit hold idea ignore important include inside
        intend introduce involve issue keep kept kind large last late later latest lead learn least
        leave led left less little live long look lose lost lot low main manage matter maybe mean
        meant mention might miss move name near need never new next nobody normal notice obvious
        occur off offer old onto open opt ordinary original outside overall part particular
        pass per perform place plain point possible prefer present pretty prevent previous problem
        produce proper propose provide pull purpose put quite reach real receive recent recommend
        regular reject rely remain remove replace report require result return rid right run ran
        same saw see seem seen send sent separate serve set several share short show similar simple
        since single small solve soon sort specific split spot stand start stay step stick stop
        suggest suppose support sure switch take taken talk time today together took toward treat
        tried try turn two under until update upon usual various via want well whatever whenever
        whole wide within work worth write wrong wrote yet"""
    )
)
"""Everyday words, for which an answer may well use another."""

_WHY = "[为為]什[么麼]|[为為]何|なぜ|どうして|理由|왜|ทำไม"
_UNSPACED_FRAMING = re.compile(f"{_WHY}|什[么麼]|怎[么麼]|如何|哪[里裡]?|是否|어떻게|อะไร")
_CONTRACTION = re.compile(r"\b(?:\w{1,6}n['’]t|cannot)\b", re.IGNORECASE)

ASKS_REASON = Cue(
    "asks for a reason",
    rf"(?i)\b(?:why|how come|reasons?|rationale|what (?:caused|made|broke)|pourquoi)\b|{_WHY}",
    hit="How come the export is slow?",
    miss="How is the export run?",
)
ASKS_DURATION = Cue(
    "asks for a duration",
    r"(?i)\bhow (?:long|often|old)\b"
    r"|\b(?:what|which)(?:'s| is)?(?: the)? (?:timeout|interval|delay)\b",
    hit="How long do sessions last?",
    miss="What happens after a timeout?",
)
ASKS_AMOUNT = Cue(
    "asks for an amount",
    r"(?i)\bhow (?:many|much|far|big|large|fast)\b|\b(?:what|which)(?:'s| is| are)?"
    r"(?: [\w-]+){0,3}? (?:versions?|ports?|limits?|thresholds?|size|number|maximum|minimum)\b",
    hit="Which Node version do we need?",
    miss="Who raised the version?",
)
ASKS_HISTORY = Cue(
    "asks what was tried",
    r"(?i)\b(?:did|have|had|has)(?:n't)? \w+(?: \w+)?"
    r" (?:tr(?:y|ied)|attempt(?:ed)?|consider(?:ed)?)\b"
    r"|\b(?:was|were) [\w .-]{1,60} (?:ever )?tried\b|\b(?:what happened to|history of)\b",
    hit="Have we ever tried Redis?",
    miss="Should we try Redis?",
)
GIVES_DURATION = Cue(
    "gives a duration",
    r"(?i)\d ?(?:[mµn]?s|min|[mhd])\b|\b(?:\w*second|sec|minute|hour|day|week|month|year)s?\b"
    r"|\b(?:hourly|daily|nightly|weekly|monthly|forever|until|never)\b",
    hit="Sessions last 30 min.",
    miss="There are 30 sessions.",
)
GIVES_AMOUNT = Cue(
    "gives an amount",
    r"(?<![\w.:/#-])(?!^\d\W+\D)[v~]?\d|:\d{4}|\b(?:two|three|four|five|six|ten|twice)\b",
    hit="It retries three times.",
    miss="It is saved as utf-8.",
)
GIVES_VERSION = Cue(
    "gives a version",
    r"\d(?<![\d.]\d)(?:(?<=\bv\d)|\d*\.\d+\.\d+(?!\.?\d))",
    hit="Node is now at 25.0.1.",
    miss="It took 2.5 s on 10.0.0.1.",
)

_ASKS: dict[QuestionKind, Cue] = {
    "reason": ASKS_REASON,
    "duration": ASKS_DURATION,
    "amount": ASKS_AMOUNT,
}
FIGURES: dict[QuestionKind, Cue] = {"duration": GIVES_DURATION, "amount": GIVES_AMOUNT}
"""What an answer must hold, for the kinds of question that ask for a figure."""


def kind_of(question: str) -> QuestionKind:
    return next((kind for kind, cue in _ASKS.items() if cue.search(question)), "other")


def written_words(question: str) -> list[str]:
    """Its words as they were written. A run of an unspaced script is one, less its "why"."""
    bare = _UNSPACED_FRAMING.sub(" ", _CONTRACTION.sub(" ", question))
    return tokens(bare)


def answering_terms(text: str) -> set[str]:
    """The terms by which a question finds a text. `25.0.1` says "version" without the word."""
    return {*terms(text), *(["version"] if GIVES_VERSION.search(text) else [])}
