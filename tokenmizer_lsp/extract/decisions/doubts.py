"""Kinds of sentence that sound like decisions and are none, whatever a model makes of them."""

from __future__ import annotations

import re

from tokenmizer_lsp.extract.decisions.remarks import Remark
from tokenmizer_lsp.extract.decisions.shape import shape

_PROCEDURE = re.compile(
    r"\b(?:(?:sub-?|parallel )agents?|the \S+ (?:\S+ )?skill|(?:an?|new"
    r"|this) (?:\S+ ){0,2}branch (?:for|to|from)"
    r"|worktree is|line \d+|top to bottom|bottom to top|next(?:,|$)|as requested)",
    re.IGNORECASE,
)
_UPKEEP = re.compile(
    r"\w+ (?:(?!for |during |in )\S+ ){0,4}?"
    r"(?:tests?|Test\w+|assertions?|coverage|fixtures?|typos?|signature|call sites?"
    r"|unused (?:\w+ )?(?:import|variable)s?)(?![\w.-])"
)
_ERRAND = re.compile(
    r"(?:use|go|switch) (?:\S+ ){1,5}to "
    r"(?:check|find|look|see|search|verify|debug|inspect|review|figure|investigate)\b",
    re.IGNORECASE,
)
_MEANS = re.compile(r" (?:so|by|to|from|with) ")
_ADDRESSED = re.compile(r"\b[Yy]our?\b(?! asked| want| suggest| request| said| prefer|'re right)")
_SETTINGS = re.compile(r"\w=\S+ \w+=\S| --\w\S* \"")
_PLACING = re.compile(
    r"\S+ (?:the |an? |optional )?(?:\S+ ){1,3}(?:to|in|into) (?:the |both )?\S+(?: \w+)?"
)


def doubt(remark: Remark) -> str:
    """What the remark is instead of a decision, if its label alone shows that."""
    wording = remark.wording
    label, form = wording.label, shape(wording.label)
    by_user = remark.source == "prompt"
    if remark.source == "answer":
        return ""
    if wording.dangling:
        return "dangling"
    if form.mood in ("history", "guess") or _SETTINGS.search(label):
        return "description"
    if form.mood == "fragment" and not form.specific and len(remark.terms) < 6:
        return "fragment"
    is_errand = "chore" in form.marks and remark.source != "commit"
    if is_errand or _ERRAND.match(label) or (not by_user and _PROCEDURE.search(label)):
        return "chore"
    if form.mood == "order" and not by_user and form.head != "choose+" and _UPKEEP.match(label):
        return "chore"
    if not by_user and _ADDRESSED.search(remark.sentence.unquoted):
        return "advice"
    if form.mood == "order" and not form.specific and not wording.reason:
        swaps = form.head == "swap+" and _MEANS.search(label)
        plain_request = not swaps and form.head not in ("choose+", "keep+", "drop+")
        if by_user and plain_request and len(remark.terms) < 10:
            return "work order"
        if form.head == "edit+" and not _MEANS.search(label):
            return "work order"
        if form.head == "add+" and _PLACING.fullmatch(label):
            return "step"
    return ""
