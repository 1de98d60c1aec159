"""Taking off the words with which a speaker introduces a choice: "OK, so I'm going to"."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise

from tokenmizer_lsp.extract.decisions.lexicon import Verb, verb

SPEAKER = r"(?:I'm|I'll|I've|I am|I will|I need|I \w+ed|let me|let's|we'll|we should|we need)\b"

_FILLER = (
    r"(?:ok(?:ay)?|yes|yeah|yep|sure|good(?: (?:point|catch|idea|news|call))?|great(?: idea)?|right"
    r"|got it|understood|agreed|done|fixed|perfect|cool|alright|hmm|well|wait|ah|oh|sorry|thanks"
    r"|you're right|all good|no|nope|again|for now|for instance|for example|in that case|important"
    r"|on second thoughts?|in the end|from (?:now|here) on|going forward|remember|change of plans?"
    r"|scratch that|also|if so)\s?(?:[,.!:—]|\s[-–])\s*"
    r"|(?:ok(?:ay)?|yes|yeah|now|also|and|but|so|then|next(?=,| I)|first(?=,| I| let)|finally|just"
    r"|actually|please|maybe|perhaps|basically|instead(?=,| I)|additionally|however|from (?:now"
    r"|here) on"
    r"|going forward|remember (?:to|that)|(?:that|this) means(?: that)?)\b,?\s+"
)
_TAG = (
    r"(?:feat|fix|chore|refactor|docs|test|perf|build|ci|style)(?:\([^)]{1,40}\))?!?: "
    r"|(?=[a-f]*\d)[0-9a-f]{7,12} (?:[-—] )?|\(?(?:\d{1,2}|[a-d])[.)] "
    r"|(?:step|phase|option|tier|part|fix|task|approach) (?:\d{1,2}(?:\.\d)?|[a-d])(?:[:.]| [-—]) "
    r"|(?:(?:the|my|our|one|an?) )?(?:(?:simplest|better|cleaner|proposed|final|key|design|new"
    r"|uniform|real) )?"
    r"(?:fix|solution|plan|goal|result|resolution|approach|decision|decided|suggestion"
    r"|recommendation|proposal|pick|note|summary|change|rule|after)(?::| —) "
)
_INTENT = (
    r"(?:the|my) (?:\w+ )?(?:fix|change|plan|idea|solution|approach|goal|option) (?:here )?"
    r"(?:is|was|would be)(?: to| that|(?= \w+ing )) "
    r"|(?:the|this) (?:fix|change|patch) (?:ensures(?: that)? |(?:now )?(?=uses|keeps|makes|adds"
    r"|replaces|moves|removes))"
    r"|(?:(?:i|we)(?:'ve| have)? )?(?:fix|solv|resolv|address|handl)(?:e|ed|ing)? (?:it |this "
    r"|that )?"
    r"(?:in \S+ )?by |do you think (?:you|we) (?:can|could|should) "
    r"|(?:the|one|my) (?:\w+ ){0,2}(?:change|fix|edit|patch|implementation)s? (?:is|are|lives?) "
    r"(?:in|inside) \S+(?: and \S+)?(?::|, where) "
    r"|(?:i|we) (?:think|guess|feel|believe|mean)(?: that)? "
    r"|(?:can|could|would|will) (?:you|we)(?: please| also| just| maybe)* |let(?: me|'?s| us) "
    r"|(?:should|shall) (?:i|we) |(?:(?:do|would) you )?(?:want|like) me to "
    r"|(?:i|we)(?:'d| would) (?:like|prefer)(?: you)? to |(?:i|we) want(?: you)? to "
    r"|the user wants (?:(?:me )?to )?"
    r"|(?:i|we)(?:'d| would)? (?:suggest|recommend|propose)(?: that)?(?: we| to)? "
    r"|it would be (?:nice|good|better|great) to |how about (?:we )?|make sure (?:that |to )?"
    r"|(?:(?:i|we)(?:'ve| have)? )?(?:decided|chose|opted|agreed) (?:to|that|on) "
    r"|(?:i|we)(?:'m|'re| am| are)(?: also| now)? going to |you (?:should|must|can)(?! not) "
    r"|(?:(?:i|we|you)(?:'ll| will)? )?(?:also |just |still )?(?:need|have) to "
    r"|(?:i|we)(?:'ll|'d| will| would| can| should| must)(?! not| have)(?: rather)? "
    r"|(?:i|we)(?:'m|'re| am| are)(?: also| now)? (?=\w+ing\b)"
    r"|(?:i|we)(?:'ve| have)?(?: also| now| deliberately| intentionally)? (?=(?:\w+[^e]ed|kept"
    r"|left|made|went|chose|built|put"
    r"|set|split|wrote|rewrote|use|keep|prefer|always|never|only|don't|do not)\b)"
)
_OPENING = re.compile(rf"(?:{_FILLER}|{_TAG}|{_INTENT}){{1,8}}", re.IGNORECASE)
_REFUSAL = re.compile(
    r"(?:i|we|you)(?: would| will| should| must|'d|'ll| did) not |(?:don'?t|do not) want to "
    r"|(?:i|we|you) (?:wouldn't|won't|shouldn't|mustn't|didn't) |not (?=\w+ )(?!only)",
    re.IGNORECASE,
)
_UNWANTED = re.compile(
    r"(?:don'?t|do not) (?:want|need) (?!to |you |it\b|th)(?:an?y? )?", re.IGNORECASE
)
_JOINED_VERB = re.compile(r"(,? and|,? then|,? but|,)( I'm| I'll| I've| I)?(?: also)? (\w+)(?= )")
_GOVERNED = re.compile(r"\b(?:of|by|than|without|while|for) \w+ing ")
_OBJECT = re.compile(r"(?:an?|the|all|each|every|back|only) ")
_PASSIVE = re.compile(r"(?:\w+ly )?(?:by|in|on|at|for|when|if|as|via|from|after|before|once) ")
_SUBORDINATORS = ("that", "which", "so", "when", "if", "where", "as", "—", "-")


@lru_cache(maxsize=256)
def bare(text: str) -> str:
    """The clause without the words that only introduce it."""
    if opening := _OPENING.match(text):
        text = text[opening.end() :] or text
    if unwanted := _UNWANTED.match(text):
        return "No " + text[unwanted.end() :]
    if (refusal := _REFUSAL.match(text)) and verb(text[refusal.end() :].partition(" ")[0]):
        return "Do not " + text[refusal.end() :]
    return text


def imperative(text: str) -> str:
    """`Replacing A and keeping B` and `Replaced A and kept B` become `Replace A and keep B`."""
    first, _, rest = text.partition(" ")
    if first.lower() == "going":
        return f"Go {rest}"
    head = verb(first)
    if head is None or not rest or (head.ending and not _takes_an_object(head, rest)):
        return text

    def joined(match: re.Match[str]) -> str:
        other = verb(match[3])
        in_step = head.ending and other and other.ending == head.ending
        listed = in_step and "(" not in rest[: match.start()].rpartition(")")[2]
        if other and (match[2] or (listed and not _GOVERNED.search(rest, 0, match.start()))):
            return f"{match[1]} {other.base}"
        return match[0]

    return f"{head.base if head.ending else first} {_JOINED_VERB.sub(joined, rest)}"


def _takes_an_object(head: Verb, rest: str) -> bool:
    """Whether an inflected verb reports an act, unlike those of `Called by X` and `Names are`."""
    if head.group in ("effect", "think", "talk") or _is_subject(rest):
        return False
    if head.ending == "s":
        return head.group in ("choose", "swap", "keep", "drop", "add") or bool(_OBJECT.match(rest))
    return head.ending == "ing" or head.group in ("choose", "swap") or not _PASSIVE.match(rest)


def _is_subject(rest: str) -> bool:
    """Whether the word before this text began a subject, as in `Selecting a row now opens it`."""
    words = rest.split()[:10]
    for token, following in pairwise(words):
        if token in _SUBORDINATORS or token[-1] in ",:;" or "(" in token:
            return False
        known, next_verb = verb(token), verb(following)
        if token in ("is", "are", "should", "will", "would") or (token == "now" and next_verb):
            return True
        if known and known.ending == "s" and known.group in ("effect", "keep"):
            return True
    return False
