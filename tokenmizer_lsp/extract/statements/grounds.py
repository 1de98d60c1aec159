"""Which of the clause model's readings the sentence and the dialogue bear out.

The model learnt from reports, so it finds one in many a sentence that only explains or advises.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from tokenmizer_lsp.extract.statements.deeds import (
    BEGUN,
    FINITE,
    UNDONE,
    clauses,
    is_past,
    is_work,
    tells_deed,
)
from tokenmizer_lsp.extract.statements.exchanges import bearing
from tokenmizer_lsp.extract.statements.lexicon import FAILING, IMPERATIVES, inflection, word_class
from tokenmizer_lsp.extract.statements.likeness import topic
from tokenmizer_lsp.extract.statements.reports import SURE, Report, reports
from tokenmizer_lsp.extract.statements.requests import tidied
from tokenmizer_lsp.extract.statements.scene import Scene

_TRUSTED_FROM = {"news": 0.0, "unclear": 0.93, "answer": math.inf}
"""The confidence from which an assistant's report needs no other support."""
_WORD = re.compile(r"n't|'ll|[\w-]+?(?=n't)|[\w-]+")
_TITLED = re.compile(r"(?:[\w'-]+ ){0,2}[\w'-]+(?::| [—–-]) $")
_SUBORDINATE = re.compile(r"(?i)\b(?:because|since|so|where|which|when|while|unless|if|as)\b")
_RELATIVE = re.compile(r"(?i) (?:that|which|who|when|where|if|so|because|until|unless) .*")
_POINTING = re.compile(
    r"(?i)(?:\w+ )?(?:it|its|them|their|they|one)\b(?!-)|.*\b(?:it|them|you|i|we)$"
)
_SPEAKER = re.compile(r"(?i)(?:(?:i|we)(?:'ve| have|'ll| will)? )?(?:(?:just|also|now|then) )*")
_SUBJECT = re.compile(r"(?i)^(?:the|this|our|your) \w+ (?=is|was|are|were)")
_SUPPOSED = re.compile(r"(?i)\b(?:can|will|usually|often|typically|common|means|likely)\b")
_VERB_AND_OBJECT = re.compile(r"(?i)\w+(?<!ing)(?<!all) (?:the|an?|my|our|all) ")
_ASIDE = re.compile(r"(?i)it \w+s |I left ")
_LEFT = {"remain", "defer", "later", "must", "will"}
_TROUBLE = {"fault", "problem", "struggle", "alas", "meet", "emerge"}
_TITLES = {
    "done": {"finish", "make", "alter"}, "fixed": {"mend"}, "doing": {"start"}, "todo": _LEFT,
    "error": _TROUBLE, "failed": {"fault"}, "cancelled": {"cancel"},
}  # fmt: skip


def grounded(scene: Scene) -> Iterator[Report]:
    """The turn's reports of work and failures, each with a label that stands on its own."""
    trusted_from = _TRUSTED_FROM[bearing(scene)]
    for report in reports(scene.turn):
        text = report.sentence.plain
        at = text.lower().find(report.thing[:40].lower())
        if not report.thing or at < 0 or _is_listed(report):
            yield report
            continue
        before, after = text[:at], text[at + len(report.thing) :]
        if report.kind in ("todo", "doing") and _is_aside(_lead(before), after):
            continue
        trusted = report.confidence >= trusted_from and report.sentence.speaker == "assistant"
        if trusted or _borne_out(report, before, after):
            yield _labelled(report, before)


def _is_listed(report: Report) -> bool:
    """A checklist's box or a list's title gave the kind, and the whole item is the thing."""
    return report.confidence == SURE and report.sentence.form == "item"


def _classes(text: str) -> set[str]:
    return {word_class(word) for word in _WORD.findall(text)}


def _lead(before: str) -> str:
    """The words before the thing that belong to its clause."""
    return clauses(before + "_")[-1].removesuffix("_")


def _borne_out(report: Report, before: str, after: str) -> bool:
    thing, kind = report.thing, report.kind
    if _TITLED.fullmatch(before) and _classes(before) & _TITLES.get(kind, set()):
        return True
    lead = _lead(before)
    # The thing is cut from an explanation, or leans on what was said before it.
    if _SUBORDINATE.search(lead) or _POINTING.match(thing) or re.search(r"(?i)\byou\b", lead):
        return False
    if lead and kind in ("todo", "doing") and _cuts_phrase(after):
        return False
    framing = f"{lead} _ {clauses('_' + after)[0]}"
    if kind == "error":
        return not tells_deed(lead + thing) and _shows_trouble(report, lead, framing)
    if kind in ("done", "fixed"):
        return _shows_deed(report, lead, after)
    if FINITE.search(_RELATIVE.sub("", thing)):
        return False
    if kind == "todo":
        cues = _classes(_SUBJECT.sub("", framing)) & _LEFT
        # "X will be slower" foretells, and only "I will" promises.
        cued = cues - {"will"} or (cues and "we" in _classes(lead)) or UNDONE.search(framing)
        return bool(cued) and not tells_deed(lead + thing)
    return kind != "doing" or bool(BEGUN.search(lead + thing) or "start" in _classes(framing))


def _is_aside(lead: str, after: str) -> bool:
    """The clause describes something, or tells what was let be, and puts off no work."""
    return (
        bool(_ASIDE.fullmatch(lead))
        and not _classes(after) & _LEFT
        and "must" not in _classes(lead)
    )


def _cuts_phrase(after: str) -> bool:
    word = after.split(" ")[1].rstrip(".,") if after.startswith(" ") else ""
    return bool(topic(word)) and not word_class(word) and not inflection(word)


def _shows_trouble(report: Report, lead: str, framing: str) -> bool:
    """An answer speaks of failures in general, so an assistant has to say that it met this one."""
    if len(lead.split()) > 6 or _VERB_AND_OBJECT.match(report.thing):
        return False
    if report.sentence.speaker == "user":
        return bool(
            _classes(f"{framing} {report.thing}") & _TROUBLE or FAILING.search(report.thing)
        )
    specific = len(topic(report.thing)) > 1 or "fault" in _classes(report.thing)
    return specific and bool(_classes(framing) & _TROUBLE) and not _SUPPOSED.search(framing)


def _shows_deed(report: Report, lead: str, after: str) -> bool:
    """The thing is the act itself, the object of the act or the subject of its result."""
    verb = _SPEAKER.sub("", lead, count=1).lower().split()
    if not verb and is_past(report.thing.partition(" ")[0].lower()):
        return tells_deed(lead + report.thing) and bool(lead or report.sentence.speaker != "user")
    if not lead:
        return tells_deed("it" + after) and not after.startswith(" now")
    is_object = bool(verb) and is_past(verb[0]) and verb[1:] in ([], ["up"], ["out"], ["off"])
    return is_object and tells_deed(lead + "the thing")


def _labelled(report: Report, before: str) -> Report:
    """With the verb that says what the work was, and without the clause that follows it."""
    thing = report.thing
    start = len(before)
    lead = _SPEAKER.sub("", _lead(before), count=1)
    verb = lead.strip().lower()
    if report.kind == "done":
        telling = is_past(verb) and is_work(verb) and word_class(verb) != "finish"
    else:
        telling = report.kind == "todo" and verb in IMPERATIVES
    if telling and verb.isalpha():
        thing = lead + report.sentence.plain[start] + thing[1:]
    return report._replace(thing=tidied(thing.partition("; ")[0]) if topic(thing) else thing)
