"""A sentence as a person would note it down: the choice, apart from its framing and its reason."""

from __future__ import annotations

import re
from typing import NamedTuple

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS
from tokenmizer_lsp.extract.decisions.alternatives import content
from tokenmizer_lsp.extract.decisions.framing import SPEAKER, bare, imperative
from tokenmizer_lsp.extract.decisions.lexicon import is_name, verb, word


class Wording(NamedTuple):
    label: str
    reason: str = ""
    dangling: bool = False
    """The label leans on something said elsewhere, as in "move it there", or breaks off."""


_LINE_NUMBERS = re.compile(
    r" \((?:[\w./-]{1,80} )?(?:~?lines?|from line) [^()]{1,30}\)| (?:at|on) line \d+"
    r"|(?:(?<=\.\w\w)|(?<=\.\w\w\w)"
    r"|(?<=\.\w\w\w\w))(?<!\.com)(?<![\d.]{3}):\d+(?:-\d+)?(?=[\s),]|\.?$)"
    r"| \([Rr]ecommended\)| \([0-9a-f]{7,12}\)"
)
_ABSOLUTE = re.compile(
    r"(?<![\w/:.~%$])(?:/(?:Users|home|tmp|mnt|private|root)|[A-Z]:)[/\\]\S*[/\\](?=[^\s/\\])"
)
_CONSEQUENCE = re.compile(
    rf"(?:,| —| -)? so (?={SPEAKER}|(?:please |just )?(?:use|switch|keep|go|drop) )"
)
_COMPLAINT = re.compile(
    r"([^,;]{8,120}\b(?:is|are|was|needs|keeps|doesn't|isn't|won't)\b[^,;]{3,120})(?:[,;]| —) "
    r"(?=(?:let's |please )?(?:use|switch|go with|replace|move to) )"
)
_PURPOSE_FIRST = re.compile(
    rf"((?:To|Since|Because|Given) (?!me\b)[^,]{{8,160}}?)(?:, (?=\S+ \S+)| (?={SPEAKER}))", re.I
)
_CONTRAST_FIRST = re.compile(r"((?:Instead of|Rather than) [^,]{2,200}), (?=\S+ \S+)", re.I)
_BREAK = re.compile(rf"(?:,(?: and| but)?(?: then)?| and(?: then)?) (?={SPEAKER})|[;:] | [—-] ")
_CHORE_TAIL = re.compile(
    r"(?:,? and|,? then|,| plus|,? and then) (?:I(?:'m|'ll|'ve)? )?(?:also )?"
    r"(?:re-?run(?:ning)?|run(?:ning)? (?:the|all|tests)"
    r"|verify(?:ing)?|(?:add|updat|adjust)(?:e|ed|ing)? (?:[\w/-]+ ){0,3}?(?:tests?|coverage"
    r"|docs))\b"
    r"| before (?:I |re-?running|running)|, (?:please|thanks|ok|right)$| please$"
    r"| — the (?:change|fix) is in |, (?:also|and) (?:double[ -])?check "
)
_BECAUSE = re.compile(
    r"(?:,| —| -)? \(?(?=[abdfgistw])(?:"
    r"(?P<conjunction>because(?! of)|since(?! \d| then| the last)|given that|as(?= (?:it|they"
    r"|we)\b(?! used to)))"
    r"|because of|due to|so that|so(?! far| on\b| much| many)|in order to"
    r"|to (?:avoid|prevent|keep|preserve|ensure|reduce|minimi[sz]e|save|match|cut|make sure|stay"
    r"|eliminate|speed up|protect)"
    r"|for (?:\w+ )?(?:clarity|consistency|simplicity|safety|speed|performance|readability"
    r"|compatibility)(?=$|[,;])"
    r"|(?<=, )(?P<relative>which)(?= (?:also )?(?:keeps|avoids|prevents|lets|gives|matches|saves))"
    r"|(?:(?<=, )|(?<=[—-] ))(?P<remark>)(?=(?:it's|it is|they're|they are|it has|it keeps)\b)"
    r")\b"
)
_NOW = re.compile(
    r"(?<!for)(?<!right)(?<!from) now(?= (?!that|on\b)|[,:]|$)| (?:here|for this|then|too)$"
)
_ASIDE = re.compile(r" \([^()]{1,200}\)")
_CUTS = (
    (re.compile(r"; | — |, (?:and|but|which|while|then|with|\w+ing) "), 60),
    (re.compile(r"[:,] | \(| (?:and|while|but|which|with|when|instead|rather|alongside) "), 70),
)
"""Where a long label may end, best first, each with the least length that it must leave."""
_POINTING = re.compile(
    r"(?:it|it's|this|that|that's|these|those|they|both|same|the (?:two|same|other|former"
    r"|latter))\b"
    r"|(?:do not |don't |never )?\S+ (?:(?:to|with|on|for) )?(?:it|them|those|these"
    r"|(?:this|that)(?=$| -| (?:to|in|into|as|with|for|by|on|at|from|one|case|instead|too|way"
    r"|same)\b))\b|(?:replace|swap) with\b|[^,;:]{0,40} to \w+ this is\b",
    re.IGNORECASE,
)
_SPLICED = re.compile(
    r"((?:use|switch|go with|stick|drop|ditch|keep|replace|move to) [^,;:(]{2,60}), "
    r"((?:the|an?|it|they|we|our|there|nobody) [^,]{0,60}?"
    r"\b(?:is|are|was|has|have|only|can't|doesn't|don't|won't|needs?|already)\b[^,]*)$",
    re.IGNORECASE,
)
_VERDICT = re.compile(
    r"(.{2,60} (?:is|are) (?:the|a) (?:better|best|right) \w+)(?: here)?(?::| —) (.{8,})"
)
_ASKED_FOR = re.compile(r" for ((?!this|that|it\b|me\b|us\b|now\b)[\w -]{3,50})[.?]?$")
_OPEN_QUESTION = re.compile(
    r"(?:(?:How|What|Which|Where) .{5,70}|Should .{2,40} or .{2,30})\?", re.I
)
_REPLACED_IT = re.compile(r"^(?:replace|swap) (?:it|them|that|this|those) (?:with|for) ", re.I)
_CONDITION = re.compile(r"(?:if|when|once|after|for|with) ", re.IGNORECASE)
_SPECIFIC = re.compile(r" (?:to|by|with|from|instead|rather) |^[Mm]ak\w+ (?!the )")
_BROKEN_OFF = re.compile(
    r"…$| (?:the|an?|and|or|to|of|with|that|which|is|are|by|like|so|if|has|have)$"
)
_CHORES = ("look", "run", "ship", "talk")
_VAGUE_VERBS = frozenset(
    ["tighten", "adjust", "patch", "edit", "update", "fix", "implement", "apply", "clean",
     "address", "finish", "wire", "do", "narrow", "refactor", "simplify", "harden", "rework",
     "modify", "tweak", "correct", "improve"]
)  # fmt: skip


def wording(text: str) -> Wording:
    text = without_places(text).rstrip(" .:!?")
    text, reason = _without_leading_reason(text)
    text = _main_clauses(text)
    if tail := _CHORE_TAIL.search(text, 12):
        text = text[: tail.start()]
    contrast = _CONTRAST_FIRST.match(text)
    text, stated = _choice_and_reason(bare(text[contrast.end() :]) if contrast else text)
    if contrast:
        text = f"{text} {contrast[1][0].lower()}{contrast[1][1:]}"
    text = _REPLACED_IT.sub("Use ", imperative(text))
    if " now" in text or text.endswith((" here", " this", " then", " too")):
        text = _NOW.sub("", text)
    label = _fitted(
        text.replace(" please ", " ").rstrip(" ,;:.—-").removesuffix(" and").rstrip(",")
    )
    dangling = bool(_POINTING.match(label) or _BROKEN_OFF.search(label[-12:]))
    return Wording(capitalised(label), (stated or reason).rstrip(" ,;:."), dangling)


def in_answer_to(request: str, label: str) -> str:
    """A bare choice, such as "Go with RabbitMQ", with what it was asked for."""
    if purpose := _ASKED_FOR.search(request):
        return f"{label} for {purpose[1]}"
    says_enough = content(request) & content(label) and " or " not in request
    return f"{request} {label}" if _OPEN_QUESTION.fullmatch(request) and not says_enough else label


def without_places(text: str) -> str:
    """Without line numbers, commit hashes and the folders of absolute paths, which all go stale."""
    if "(" in text or ":" in text or "line" in text:
        text = _LINE_NUMBERS.sub("", text)
    return _ABSOLUTE.sub("", text) if "/" in text or "\\" in text else text


def answered(question: str, answer: str, detail: str) -> Wording:
    """A choice among the assistant's options. It reads only together with the question."""
    answer, reason = without_reason(_LINE_NUMBERS.sub("", answer).rstrip(".?"))
    answer = clip(answer, 100)
    question = clip(question.rpartition(". ")[2], MAX_LABEL_CHARS - len(answer) - 1)
    return Wording(f"{question} {answer}", reason or detail.rstrip("."))


def capitalised(text: str) -> str:
    """With a capital, unless it may open with the name of a command or a package."""
    first, _, rest = text.partition(" ")
    common = first.replace("'", "").isalpha() and not word(first).name.startswith("<")
    if first.islower() and rest[:1] != "-" and (common or rest.startswith(("the ", "a ", "all "))):
        return text[0].upper() + text[1:]
    return text


def without_reason(text: str) -> tuple[str, str]:
    """A clause, and the reason that follows it after "because", "so that" or the like."""
    for found in _BECAUSE.finditer(text):
        choice = text[: found.start()]
        if choice.count('"') % 2 or (" " not in choice and not found["conjunction"]):
            continue
        if found["remark"] is not None and _CONDITION.match(choice) and "," not in choice:
            continue
        start = found.end() if found["conjunction"] else found.start()
        reason = text[start:].lstrip(" ,—-(")
        if "(" in found[0] or choice.count("(") > choice.count(")"):
            reason, _, rest = reason.partition(")")
            choice += ("" if "(" in found[0] else ")") + rest
        if found["relative"]:
            reason = "it" + reason.removeprefix("which")
        if reason.count(" ") > reason.startswith(("to ", "so ")) or found["conjunction"]:
            return choice, reason
    return text, ""


def _choice_and_reason(text: str) -> tuple[str, str]:
    """In "update the parser so that X", X is the choice, and no reason for it."""
    choice, reason = without_reason(text)
    head = verb(choice.partition(" ")[0])
    if not reason and (spliced := _SPLICED.match(text) or _VERDICT.match(text)):
        return spliced[1], spliced[2]
    vague = head and (head.base in _VAGUE_VERBS or head.base in ("change", "make"))
    if not vague or not reason.startswith("so ") or _SPECIFIC.search(choice):
        return choice, reason
    outcome = reason.removeprefix("so ").removeprefix("that ")
    if len(text) > MAX_LABEL_CHARS and not _POINTING.match(outcome):
        return without_reason(outcome)
    outcome, reason = without_reason(outcome)
    return f"{choice} so {outcome}", reason


def _without_leading_reason(text: str) -> tuple[str, str]:
    consequence = " so " in text and _CONSEQUENCE.search(text)
    if consequence and not _is_chore(bare(text[consequence.end() :])):
        cause = bare(text[: consequence.start()].rpartition(": ")[2])
        return text[consequence.end() :], cause if " " in cause else ""
    plain = bare(text)
    if found := _PURPOSE_FIRST.match(plain) or _COMPLAINT.match(plain):
        return plain[found.end() :], re.sub(r"(?i)^(?:since|because) ", "", found[1])
    return text, ""


def _is_chore(clause: str) -> bool:
    head = verb(clause.partition(" ")[0])
    return head is not None and head.group in _CHORES and head.ending in ("", "ing")


def _is_preamble(clause: str) -> bool:
    """Whether a clause only announces what follows it."""
    words = clause.split()
    head = verb(words[0])
    if head and head.base in _VAGUE_VERBS and head.ending in ("", "ing"):
        return len(words) <= 12
    if any(map(is_name, words)):
        return False
    groups = {word(token).group for token in words}
    announces = groups & {"problem", "choice", "summary", "swap+", "edit+", "edit+s", "act+"}
    opens = words[0] in ("The", "One", "There", "First", "Two", "Another")
    return bool(groups & {"we", "here"} or (opens and announces and len(words) <= 10)) or (
        words[-1] == "now"
    )


def _main_clauses(text: str) -> str:
    """From the first clause that says something, up to the next that is about the work itself."""
    text = bare(text)
    start = 0
    for found in _BREAK.finditer(text):
        head = text[: found.start()]
        if head.count("(") > head.count(")") or head.count('"') % 2:
            continue
        before, following = bare(head[start:]), text[found.end() :]
        after = bare(following)
        if not before.strip():
            continue
        if _is_chore(after) if after != following else False:
            return before
        if (_is_preamble(before) or _is_chore(before)) and after.count(" ") >= 3:
            start = found.end()
        elif "then" in found[0]:
            return before
    return bare(text[start:]) if start else text


def _fitted(label: str) -> str:
    """The label within its limit: first without its asides, then up to the end of a clause."""
    if len(label) <= MAX_LABEL_CHARS:
        return label
    for aside in sorted(_ASIDE.findall(label), key=len, reverse=True):
        label = label.replace(aside, "", 1)
        if len(label) <= MAX_LABEL_CHARS:
            return label
    for pattern, least in _CUTS:
        heads = [
            label[: cut.start()] for cut in pattern.finditer(label, least, MAX_LABEL_CHARS + 9)
        ]
        for head in reversed(heads):
            closed = head.count("(") == head.count(")") and not head.count('"') % 2
            if closed and len(head) <= MAX_LABEL_CHARS:
                return head.rstrip(",")
    return clip(label, MAX_LABEL_CHARS)
