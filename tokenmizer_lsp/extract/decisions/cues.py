"""What needs no model: words that plainly make a decision, and those that plainly make none."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from tokenmizer_lsp.extract.decisions.remarks import Remark


class Cue(NamedTuple):
    name: str
    pattern: str
    hit: str
    miss: str


_PICK = r"(?:use|go with|stick (?:with|to)|standardi[sz]e on|adopt|prefer|switch|migrate|settle on)"
_OPENING = (
    r"(?:[\w' ]{1,24}[,:!—] ?|(?:so|ok|okay|and|but|then|also|actually|please|just|now|no) ){0,3}"
)
_NO_ERRAND = (
    r"(?!.*\b(?:branch|main|master|(?:sub-?)?agents?|skills?|tool|mcp|your|my)\b"
    r"|.*\bto (?:check|find|look|see|search|read|verify|debug|inspect|review|get|list|figure)\b)"
)
_VERDICT = (
    r" (?:(?:is|are) (?:the|a) (?:better|best|right) (?:fit|choice|option|tool)|makes? more sense"
    r"|is the way to go)"
)
CUES = (
    Cue(
        "declared",
        r"^(?:\w+ ){0,2}?(?:decision|decided) ?: (?!(?:none|pending|tbd|n/a|not yet)\b)\S",
        "Design decision: tabs", "The decision is hard",
    ),
    Cue(
        "reported",
        rf"^{_OPENING}(?:i|we)(?:'ve| have)? (?:decided (?:to|on|against|that)|chose|chosen|opted"
        r"|settled on|agreed (?:to|on)|went with|picked(?! up)) (?!(?:check|look|run|read|start"
        r"|wait)\b)",
        "We chose tabs", "We chose",
    ),
    Cue(
        "committed",
        rf"^{_OPENING}(?:(?:i|we)(?:'ll| will|'m going to|'re going to) {_PICK}"
        r"|(?:(?:i'm|we're|we are|i am) )?(?:going with|switching (?:\S+ ){0,4}?from|sticking with)"
        rf"|(?:(?:i|we)(?:'ve| have)? )?switched (?:\S+ ){{0,4}}?from) {_NO_ERRAND}",
        "OK, we'll use tabs", "We could use tabs",
    ),
    Cue(
        "advised",
        r"\b(?:i|we)(?:'d| would)? (?:suggest|recommend|propose)|\bi(?:'d| would) (?!like)"
        r"|^my (?:suggestion|recommendation|pick)|^(?:should|shall) (?:i|we) |(?:want|like) me to ",
        "I'd suggest tabs", "I'd like tabs",
    ),
    Cue(
        "advised", _VERDICT, "Tabs are the better fit here", "Tabs are the default",
    ),
    Cue(
        "reasoned",
        r",? so I(?:'m|'ll|'ve)? |^(?:since|because) [^,]{8,160}, I(?:'m|'ll|'ve)? "
        r"|^I(?:'m|'ll|'ve)? .{10,200} (?:because|since) ",
        "Tabs are narrower, so I'm using tabs", "So I hear",
    ),
    Cue(
        "hypothetical",
        rf"^{_OPENING}(?:what if|suppose|supposing|imagine|hypothetically|in theory|i wonder"
        r"|i'm wondering"
        r"|(?:maybe |perhaps )?(?:we|you|i|one) (?:could|might)\b|one (?:option|idea|possibility)"
        r"|(?:another|an) (?:option|alternative)|alternatively|either\b|if you (?:want|like"
        r"|prefer|'d like)"
        r"|if (?:we|you|i) [^,]{1,120}, [^,]{0,60}(?:\b(?:would|could|might)\b|'d\b)"
        r"|(?:i'm|we're|i am|we are) (?:still )?(?:thinking (?:about|of)|considering|not sure))"
        r"|\b(?:haven't|not|yet to) decided?\b|\b(?:some ?day|one day)\b",
        "If we used tabs, it would be shorter", "If the file is empty, skip it",
    ),
    Cue(
        "hearsay",
        r"(?<!should )(?<!to )(?<!now )\b(?:says?|said|reads|wrote|claims?"
        r"|told \w+)(?: that)?:? \"\"|^according to",
        'The blog says ""', 'The button should say less',
    ),
    Cue(
        "request",
        rf"^{_OPENING}(?:(?:can|could|would|will) (?:you|we)|how about|let's|make|use|put|move)\b",
        "Could we use tabs?", "Should we use tabs?",
    ),
    Cue(
        "standing",
        r"^(?:\S+ ){0,4}?(?:never(?! mind)|always)\b|\b(?:from (?:now|here) on|going forward"
        r"|in (?:the )?future"
        r"|as a rule|under no circumstances|in this (?:repo|repository|project|codebase))\b"
        r"|^(?:new |house |ground )?rule:|\b(?:don'?t|do not) (?:ever |(?:\w+ ){1,2}any\b)",
        "Do not add any dependencies", "Do not add the name",
    ),
    Cue(
        "passing",
        r"\b(?:yet|for now|right now|this time|this once|for the moment|today|until (?:i|we)"
        r"|at the moment)\b",
        "Don't commit yet", "Don't commit secrets",
    ),
)  # fmt: skip
"""Each is looked for in a sentence whose quotations are blanked."""

ORDERS = (
    Cue(
        "choice",
        r"(?:use|go with|stick (?:with|to)|standardi[sz]e on|adopt|prefer|stop using|switch"
        r"|migrate(?=(?: \S+){0,6}? (?:to|from) )) "
        + _NO_ERRAND +
        r"|(?:replace|swap) .+ (?:with|for) |(?:make|keep|store|put|call|name"
        r"|return) .+ (?:instead of|rather than) ",
        "Use tabs for indentation", "Use grep to find the callers",
    ),
    Cue(
        "prohibition",
        r"(?:never|always|do not|don'?t|avoid|no more|no new|only use) "
        r"(?!(?:worry|bother|mind|care|know|think|see|understand|like|get|have|need|forget|be|want"
        r"|remember|do|ask|stop|answer|explain|reply|respond|\w+ing (?:an?|the))\b)",
        "Never add dependencies", "Don't worry about it",
    ),
    Cue(
        "prohibition",
        r"no (?!\S*(?:error|change|result|luck|issue|problem|warning))(?:\w+ ){0,2}\w+s in ",
        "No emojis in commit messages", "No errors in the console",
    ),
    Cue(
        "requirement",
        r"(?:\S+ ){1,6}(?:must|should (?:always|never|not|only)|shouldn't)\b(?! (?:happen|matter"
        r"|take|be (?:a|the|something|this|so|\w+ing)\b"
        r"|have (?:been|\w+ed)))",
        "All times must be in UTC", "It must be a bug",
    ),
)  # fmt: skip
"""Each is looked for at the start of the label of something that the user said."""

_GENERAL_BAN = re.compile(
    r"(?:do not|don'?t|avoid|no) (?:(?:touch|edit|modify|commit|push)\b"
    r"|(?!.*\b(?:the|this|that|an?)\b))",
    re.IGNORECASE,
)
_ABOUT_ONESELF = re.compile(
    r"(?i)i(?:'m|'ve| am| have| did| \w+ed| always| never| use|'ll| will)(?:n't)?\b"
)
_GENERAL_DUTY = re.compile(r"(?:all|every|each|any) .*\b(?:must|should)\b", re.IGNORECASE)


def cues(remark: Remark) -> set[str]:
    if remark.cues is None:
        remark.cues = _cues(remark)
    return remark.cues


def _cues(remark: Remark) -> set[str]:
    text = remark.sentence.unquoted
    skipped = {"hearsay"} if '"' not in text and "ccording" not in text else set()
    if remark.source != "prompt":
        skipped |= {"request", "standing", "passing"}
    found = {n for n, pattern in _compiled(CUES) if n not in skipped and pattern.search(text)}
    if remark.source == "prompt" and not _ABOUT_ONESELF.match(text):
        label = remark.wording.label
        found |= {name for name, pattern in _compiled(ORDERS) if pattern.match(label)}
    return found | {"rule"} if _is_rule(remark, found) else found


def _is_rule(remark: Remark, found: set[str]) -> bool:
    """Whether the user means it to hold beyond the task in hand."""
    if remark.source != "prompt" or "passing" in found or remark.sentence.is_question:
        return False
    label = remark.wording.label
    if "prohibition" in found:
        return "standing" in found or bool(_GENERAL_BAN.match(label))
    ordered = found & {"choice", "requirement"} or re.match(
        r"(?i)from (?:now|here) on|going forward|(?:\w+ )?rule:|(?:decision|decided): (?:always"
        r"|never)",
        remark.sentence.plain,
    )
    return bool(ordered and "standing" in found) or bool(_GENERAL_DUTY.match(label))


@cache
def _compiled(table: tuple[Cue, ...]) -> list[tuple[str, re.Pattern[str]]]:
    return [(cue.name, re.compile(cue.pattern, re.IGNORECASE)) for cue in table]
