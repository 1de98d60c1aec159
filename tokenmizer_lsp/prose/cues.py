"""Patterns as named data, each with a hit and a miss, and the few that bear on decisions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Cue:
    name: str
    pattern: str
    hit: str
    miss: str

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def search(self, text: str) -> re.Match[str] | None:
        return self.regex.search(text)


def _cue(name: str, pattern: str, hit: str, miss: str) -> Cue:
    return Cue(name, f"(?i){pattern}", hit, miss)


_FILLER = (
    r"(?:ok(?:ay)?|yes|yeah|yep|sure|good(?: \w+)?|great|right|got it|understood|agreed|done|fixed"
    r"|perfect|hmm+|well|wait|ah|oh|no|you're right|for now|on second thoughts?)\s?(?:[,.!:—]| -) *"
    r"|(?:ok(?:ay)?|now|also|and|but|so|then|finally|just|actually|please|maybe|however),? "
)
_START = rf"^(?:{_FILLER}){{0,3}}"
_WE_WILL_NOT = r"(?:let'?s not|we (?:won'?t|will not|aren'?t)|we(?:'re| are) not)(?: going to)?"

# What a sentence does.

DECLARES = _cue(
    "declares",
    r"^(?:\w+ )?(?:decision|decided) ?: (?!(?:none|pending|tbd|n/a|not yet)\b)(?=\S)",
    "Design decision: tabs", "The decision is hard",
)  # fmt: skip
CHOOSES = _cue(
    "chooses",
    rf"{_START}(?:let'?s |(?:i|we)(?:'ll| will| should) )?(?:(?:use|go with|stick (?:with|to)"
    r"|switch|standardi[sz]e on) .*\b(?:for|instead|rather than|because|since|from .+ to)\b"
    r"|switch (?:over )?to [a-z]\w+(?:,|$)"
    r"|(?:replace|swap) \S+(?: \S+)? (?:with|for) \S+(?: \S+)?$|stop using "
    r"|(?:keep|store|return) .+(?: instead of| rather than|, because) )"
    rf"|{_START}(?:i|we)(?:'ve| have|'re| are)? (?:decided|chose|opted|settled on|went with|dropped"
    r"|ditched|abandoned|got rid of|stopped using|no longer us|(?:switched|moved|migrated) "
    r"(?:off|away|.*from)|replaced .+ with)"
    rf"|{_START}(?:do(?:n'?t| not) use .+ for "
    rf"|{_WE_WILL_NOT} (?:use|(?:mov|migrat|switch)\w* to|go(?:ing)? with) )",
    "We dropped Redis for the counters", "Use your judgement",
)  # fmt: skip
COMMITS_TO = _cue(
    "commits_to",
    r"(?:^|, so )(?:i|we)(?:'ll|'m|'re| will) (?:(?:keep|stor|us)\w* .+ (?:instead of|rather than)"
    r"|switch\w* .*from .+ to )|^we'll (?:use|go with) .+ for "
    r"|^(?:i|we) (?:went with|chose) .+ (?:instead of|rather than|over) ",
    "I'll keep cents instead of floats", "I'll keep looking",
)  # fmt: skip
ERRAND = _cue(
    "errand",
    r"\b(?:branch|(?:main|master)$|worktree|agents?|subagents?|skills?|tool|mcp"
    r"|your|this|that|it|them)\b"
    r"|\b(?:to|for) (?:check|find|look|see|view|search|read|verify|debug|inspect|review|now)\b",
    "Use grep to find the callers", "Use tabs for indentation",
)  # fmt: skip
FOR_GOOD = _cue(
    "for_good",
    rf"\bfrom (?:now|here) on\b|{_START}(?:going forward|in (?:the )?future,|as a rule|rule:)"
    rf"|{_START}(?:(?:we|you) (?:should |must )?|remember to )?"
    r"(?:always|never|do(?:n'?t| not) ever) (?!mind\b|\w+(?:ing|[^e]ed|[^s]s) )\w+ ",
    "Never log addresses", "always getting a 500 here",
)  # fmt: skip
FOR_NOW = _cue(
    "for_now",
    r"\b(?:yet|for now|right now|this (?:time|once|session|task|pr|branch)|for the moment|today"
    r"|until (?:i|we))\b",
    "Never mind the lint for now", "Never commit secrets",
)  # fmt: skip
SUPPOSES = _cue(
    "supposes",
    rf"{_START}(?:what if|suppose|imagine|(?:maybe )?(?:we|you|i) (?:could|might)\b|alternatively"
    r"|if (?:we|you|i) [^,]{1,120}, .{0,60}\b(?:would|could|might)\b)"
    r"|\b(?:haven't|not|yet to) decided?\b",
    "If we used tabs, it would be shorter", "If the file is empty, skip it",
)  # fmt: skip
ADVISES = _cue(
    "advises",
    r"\b(?:i|we)(?:'d| would)? (?:suggest|recommend|propose)|\bi(?:'d| would) |^my recommendation",
    "I'd suggest tabs", "I use tabs",
)  # fmt: skip
SIDE_WORK = _cue(
    "side_work",
    r"^(?:\S+\.(?:mdx?|rst)|readme|test_\w+)(?: \S+)?(?::| —) |^(?:\w+: )?(?:add|updat|new|fix)\w* "
    r"(?:\S+ ){0,4}?(?:tests?|assertions?|docs|documentation|guide|readme|changelog)\b",
    "Update the cart tests for the new total", "Tests use a real database",
)  # fmt: skip
RELAYS = _cue(
    "relays",
    r"^(?:according to|(?:from|per|based on|in) (?:my|the|your|our) (?:\w+ )?(?:memory|notes)\b"
    r"|i (?:remember|recall)\b|(?:here(?:'s| is) what )?(?:\S+ ){0,2}?(?:\S+\.\w{2,4}|readme|notes"
    r"|memory|docs?|file|instructions|guide|blog) (?:says?|states?|reads|lists|mentions)\b)",
    "NOTES.md says the following:", "The button says less now",
)  # fmt: skip
ASKS_TO_RELAY = _cue(
    "asks_to_relay",
    r"\bwhat (?:do|can) you (?:remember|recall)\b|\bwhat (?:did|have) we (?:decided?|agreed?)\b"
    r"|\bwhat (?:does \S+(?: \S+)? say|it says)\b|\bread (?:me |out |back )",
    "What do you remember about the cart?", "Remember to run the tests",
)  # fmt: skip
CHANGES_COURSE = _cue(
    "changes_course",
    r"\b(?:instead|actually|switch\w*|after all|from now on|second thoughts?|no longer)\b|^no\b",
    "Actually, use tabs", "Use tabs",
)  # fmt: skip
YES_OR_NO = _cue("yes_or_no", r"^(?:yes|no|ok|skip)\W*(?:\(.*\))?$", "Yes (all)", "No cache")
WHICH_ONE = _cue(
    "which_one", r"^which [^?]{1,80} should (?!i |we (?:start|do|tackle|work)\b)",
    "Which format should the export use?", "Which task should I start with?",
)  # fmt: skip
REFUSES = _cue(
    "refuses",
    rf"^(?:no|nope|nah)\b(?! problem| worries)|{_START}(?:leave|skip|forget|cancel) (?:it|that)\b",
    "No, leave it.", "No problem, thanks",
)  # fmt: skip
RETRACTS = _cue(
    "retracts",
    rf"{_START}(?:(?:undo|revert|scratch|roll back) (?:that|this|it)(?: change)?(?: please)?"
    r"(?:$|[.,;!]| and )|(?:change|put) (?:it|that) back)",
    "hmm, no, revert that please", "Revert that commit from last week",
)  # fmt: skip
PICKS = _cue(
    "picks",
    rf"{_START}(?:let'?s )?(?:(?:do|go with|take|pick) )?(?:option |approach )?#?(?P<number>[1-9])"
    rf"(?:\W{{0,2}}$|,| please)|{_START}the (?P<ordinal>first|second|third)(?: one| option)?\W?$",
    "ok, go with option 2", "2 tests fail",
)  # fmt: skip

# The parts of a sentence.

OPENING = _cue(
    "opening",
    rf"^(?:{_FILLER}|(?:from now on|going forward),? |\(?(?:\d{{1,2}}|[a-d])[.)] "
    r"|(?:feat|fix|chore|refactor|docs|test|perf|build|ci|style)(?:\([^)]{1,40}\))?!?: "
    r"|(?:(?:implement )?the |my )?(?:\w+ )?(?:fix|solution|plan|approach|decision"
    r"|decided|recommendation|note|change|rule)(?::| —| is to| is:) |additionally, "
    r"|(?:(?:step|option|phase|stream) \w{1,3}|(?:fix|bug|issue|task|item|layer|part) #?\d{1,2})"
    r"(?::| —) "
    r"|(?:i|we) (?:think|believe)(?: that)? |(?:can|could) (?:you|we)(?: please| also| just)* "
    r"|let(?: me|'?s) (?!not )|(?:i|we)(?:'d| would)? (?:like|want|need)(?: you)? to "
    r"|(?:i|we)(?:'d| would)? (?:suggest|recommend) |(?:i|we)(?:'m|'re| am| are) going to "
    r"|(?:i|we)(?:'ll|'d| will| should| can)(?! not| have) "
    r"|(?:i|we)(?:'m|'re| am| are)(?: also| now)? (?=\w+ing )"
    r"|(?:i|we)(?:'ve| have)?(?: also)? (?=(?:\w+[^e]ed|kept|left|made|chose|set) )){1,6}",
    "OK, so I'm going to use tabs", "Use tabs",
)  # fmt: skip
BECAUSE = _cue(
    "because",
    r"(?:,| —| -)? \(?(?:(?:because(?! of)|since(?! \d| then)|parce que) |(?=(?:because of|due to"
    r"|so that|in order to|to (?:avoid|prevent|preserve|ensure|reduce|match|keep))\b))"
    r"|(?<![,—]) (?=so (?!far|on\b|m(?:uch|any)|i\b|we\b)\S+ \S+ \S)"
    r"|, (?=(?:which (?:avoid|prevent|keep|mean)s|(?:avoid|prevent|eliminat|ensur)ing) )"
    r"|[，,]?(?:因为|因為)",
    "Store cents, because floats drift", "Unchanged since 2020",
)  # fmt: skip
EXPLAINS = _cue(
    "explains",
    r"^(?!.*\b(?:i|let me)\b).*\b(?:because|cause (?:is|was)|, so (?:that|it|the|they|we)) ",
    "Codes come in lower case, so they are raised", "It failed, so I'm looking",
)  # fmt: skip
VERDICT = _cue(
    "verdict", r"^(?:not )?(?:rejected|accepted|chosen|deferred|adopted|skipped)\b",
    "Rejected as too slow", "Reject empty carts",
)  # fmt: skip
THEREFORE = _cue(
    "therefore",
    r"(?:,| —)? so (?=(?:i|we)(?:'\w+| will| am)? |let(?: me|'s) )",
    "It is stale, so I'm dropping it", "Keep it so small",
)  # fmt: skip
AND_NEXT = _cue(
    "and_next",
    r"(?:,(?: and| then| and then)?|;| and then) (?=(?:i|we)(?:'m|'ll| will| am) |let me )"
    r"|,? (?:and )?then (?:re-?run|run|verif)",
    "Treat it as free, and I'm updating the tests", "Treat it as free and fast",
)  # fmt: skip
RULES_OUT = _cue(
    "rules_out",
    r"^(?:do not|don'?t|never|no(?: more)?|stop(?:ped)?|avoid|(?:drop|remov|ditch|abandon)\w*"
    rf"|g[eo]t rid of|moved? (?:off|away from)|{_WE_WILL_NOT})\b"
    r"|^[^,;:]{0,60}?\b(?:(?:should|must) (?:not|never)|no longer)\b",
    "Stop using Redis", "Use Redis",
)  # fmt: skip
PURPOSE = _cue("purpose", r" (?:for|as|in) ", "Redis for sessions", "Redis everywhere")
MOVES = _cue(
    "moves",
    r"^(?:switch|mov|migrat|chang|convert|stor|keep)\w* (?P<purpose>.{3,60}?) +(?:to|in|as) "
    r"(?P<choice>.+)",
    "Switch the cache to memory", "Switch to memory",
)  # fmt: skip

_OLD = (
    r"(?P<old>[^,;:()—]{1,80}?)"
    r"(?=[,;:()]| [—-] |$| (?:for|and|so|when|while|but|which|to|in|as|on|if)\b)"
)
CONTRASTS = (
    _cue("instead",
        rf"(?P<gone>\b(?:instead of|rather than|in place of) (?:using |just )?{_OLD})",
        "Use tabs instead of spaces", "Use tabs instead"),
    _cue("from_to",
        r"\b(?:switch|mov|migrat|chang|convert|renam|upgrad|downgrad|bump|rais|lower)\w*"
        r"(?: \S+){0,6}? (?P<gone>from (?P<old>[^;—]{1,80}?)) (?:back |over )?(?:to|into) ",
        "Switch the cache from disk to memory", "Copy rows from disk to memory"),
    _cue("replace",
        r"\b(?:replac(?:e|ed|ing)|swap(?:ped|ping)?) (?P<gone>(?P<old>[^;—]{1,80}?) (?:with|for)) ",
        "Replace the loop with a map", "Replacements come with a log"),
    _cue("in_favour",
        r"(?P<gone>^(?:drop|ditch|remov)\w* (?P<old>[^;—]{1,80}?) in favou?r of)",
        "Drop the queue in favour of cron", "Drop the queue"),
    _cue("but_not",
        rf"(?P<gone>(?:, |\(|[—-] | and )(?:not|never) (?:just |only )?{_OLD})",
        "Store cents, not floats", "Do not store floats"),
    _cue("over",
        rf"^(?:prefer|cho+se|pick|go with|use) (?:\S+ ){{1,3}}?(?P<gone>over {_OLD})",
        "Prefer tabs over spaces", "Loop over the rows"),
)  # fmt: skip
"""In each, `gone` is the part about the alternative, and `old` the alternative itself."""
