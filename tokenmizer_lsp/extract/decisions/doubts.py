"""Kinds of sentence that sound like decisions and are none, whatever a model makes of them."""

from __future__ import annotations

import re

from tokenmizer_lsp.extract.decisions.remarks import Remark
from tokenmizer_lsp.extract.decisions.shape import Shape, shape

_PROCEDURE = re.compile(
    r"(?:sub-?|parallel )agents?|the \S+ (?:\S+ )?skill|(?:an?|new"
    r"|this) (?:\S+ ){0,2}branch (?:for|to|from)"
    r"|line \d|top to bottom|bottom to top| next(?:,|$)|as requested"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7}\b"
    r"|(?:and|then) (?:check|see|verify) "
)
_ERRAND = re.compile(
    r"(?:use|go|switch) (?-i:[a-z]+ ){1,5}to "
    r"(?:check|find|look|see|search|verify|debug|inspect|review|figure|investigate)\b"
    r"|(?:continue|start|keep|finish) (?:with|\w+ing(?: and| the|$))|use the attached"
    r"|use (?:the )?(?:grep|rg|find|sed|cat|\S+ (?:mcp|tool))\b|get(?:ting)? (?:an?|the) "
    r"|bump (?:the )?version\b|keep (?:this"
    r"|the) (?:change|diff|edit|patch)"
    r"|(?:do not|don't) (?:make|edit|change|modify|write|touch) "
    r"(?:any(?:thing| changes| edits| files| code)|code)(?:$|,| yet| [—-])"
    r"|(?:switch|go) (?:back )?to (?:the )?(?:main|master|\S+ (?:branch|tab|window|mode))\b",
    re.IGNORECASE,
)
_UPKEEP = re.compile(
    r"\w+ (?:(?!for |during |in )\S+ ){0,4}?"
    r"(?:tests?|Test\w+|assertions?|coverage|fixtures?|typos?|signature|call sites?|remaining"
    r"|comments(?= to)|a note"
    r"|unused (?:\w+ )?(?:import|variable)s?)(?![\w.-])"
)
_OUTCOME = re.compile(
    r" (?:(?:should|will)(?: then| all| also)? (?:work|pass|succeed|compile|be fine|be fixed)"
    r"|must (?:come|have been|be some\w+)|will then|is (?:complete|done|ready|in place|fixed)"
    r"|correctly|already (?:does|has|is"
    r"|handles|uses)|the same (?:size )?as)\b"
)
_FINDING = re.compile(
    r"\[?(?:High|Medium|Low|Critical|Minor|Major|Nit|P\d|(?:Comment|Finding) \d+)\b\W"
)
_HABIT = re.compile(r"(?:i|we|it) keeps? \w+ing ", re.IGNORECASE)
_WORK_LOG = re.compile(
    r"\S+\.\w{1,5}(?: \w+)?(?::| [—-]) \w+ed |(?:[^:]{1,60}: )?\w+\(\) [—-] [A-Z]\w+s "
    r"|Update .{1,80} to (?:handle|accept|pass|include|call|reflect|match|mention) "
)
_ASKS_TO_CHOOSE = re.compile(
    r"(?:Pick|Choose|Select|Suggest|Recommend|Decide on) (?:an?|some|which) "
)
_RESOLVE = re.compile(
    r"\b(?:will|always|never|only|want|needs?|stays?|default|instead|rather|enough|fine|belongs?"
    r"|go(?:es)? (?:in|to)|lives?|gets|ha(?:s|ve) to)\b|'ll |, not "
)
_MEANS = re.compile(r" (?:so|by|to|from|with) ")
_ADDRESSED = re.compile(r"\b[Yy]our?\b(?! asked| want| suggest| request| said| prefer|'re right)")
_SETTINGS = re.compile(r"\w=(?:\"[^\"]*\"|\S+) \w+=\S| --\w\S* \"")
_PLACING = re.compile(
    r"(?:Add|Pass|Insert|Create) (?:(?:the |an? |optional )?(?:\S+ ){1,3}(?:to|in|into) "
    r"(?:the |both )?\S+(?: \w+)?$|[a-z]+[A-Z_]\S* (?:to|in|into) |(?:a )?new files?\b)"
)


def doubt(remark: Remark) -> str:
    """What the remark is instead of a decision, if its label alone shows that."""
    if remark.source == "answer":
        return ""
    label = remark.wording.label
    form, by_user = shape(label), remark.source == "prompt"
    if remark.wording.dangling or len(remark.terms) < 2:
        return "dangling"
    if _FINDING.match(label) or _FINDING.match(remark.sentence.plain):
        return "finding"
    if not by_user and _ADDRESSED.search(remark.sentence.unquoted):
        return "advice"
    if form.head.endswith("+ing") or _HABIT.match(remark.sentence.plain):
        return "description"
    reports = " already does " in label if form.mood == "order" else _OUTCOME.search(label)
    if reports and "contrasts" not in form.marks:
        return "description"
    if not by_user and _WORK_LOG.match(label) and not form.specific:
        return "work log"
    if _ERRAND.match(label) or (not by_user and _PROCEDURE.search(label)):
        return "chore"
    return (_of_order if form.mood == "order" else _of_statement)(remark, form)


def _of_statement(remark: Remark, form: Shape) -> str:
    label = remark.wording.label
    if form.mood in ("history", "guess") or _SETTINGS.search(label):
        return "description"
    if form.mood == "fragment":
        return "" if form.specific or len(remark.terms) > 5 else "fragment"
    observes = remark.source == "prompt" and form.mood == "behaviour"
    return "observation" if observes and not _RESOLVE.search(remark.sentence.plain) else ""


def _of_order(remark: Remark, form: Shape) -> str:
    label, by_user = remark.wording.label, remark.source == "prompt"
    if "chore" in form.marks and remark.source != "commit":
        return "chore"
    if not by_user and form.head != "choose+" and _UPKEEP.match(label):
        return "chore"
    if form.head == "edit+" and not _MEANS.search(label) and "contrasts" not in form.marks:
        return "work order"
    if by_user and _ASKS_TO_CHOOSE.match(label):
        return "work order"
    if form.specific or remark.wording.reason:
        return ""
    swaps = form.head == "swap+" and _MEANS.search(label)
    chooses = (
        swaps
        or form.head in ("choose+", "keep+", "drop+")
        or _RESOLVE.search(remark.sentence.plain)
    )
    if by_user and not chooses and len(remark.terms) < 10:
        return "work order"
    return "step" if _PLACING.match(label) else ""
