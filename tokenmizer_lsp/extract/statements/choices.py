"""Choices reported in a brief exchange that has no tool records to read them by."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.base.facts import Fact
from tokenmizer_lsp.extract.statements.reports import (
    Report,
    announces_goal,
    only_paths,
    reports,
    reports_in,
)
from tokenmizer_lsp.extract.statements.requests import requests
from tokenmizer_lsp.extract.statements.scene import Scene, asked, closing, evidence
from tokenmizer_lsp.prose.words import terms

MAX_ASSENT_CHARS = 60
_TENTATIVE = re.compile(
    r"(?i)^(?:try|run)\b|\?|'d\b"
    r"|\b(?:maybe|perhaps|might|could|would|think|wonder|should|suggest|recommend|propose)\b"
)
_AGREEING = re.compile(
    r"(?i)\b(?:ok(?:ay)?|yes|yep|yeah|sure|agreed?|good|great|fine|works|makes sense|will do|deal"
    r"|fair|right|alright|let's|on board|no objection|(?:with|for|do|use) (?:it|that))\b"
)
_OBJECTING = re.compile(
    r"(?i)\b(?:no(?! objection| problem)|not|nope|but|however|rather|instead|depends|maybe|avoid"
    r"|against|question|let me)\b|n't|\?"
)
_NAMES_NO_CHOICE = re.compile(r"(?i)^(?:please )?(?:(?:pick|choose|select) an?|stop using) ")
_REJECTED = re.compile(r" (?:instead of|rather than|over) ([\w .+-]+?)(?: for |,| because|$)")
_REASON = re.compile(r",? (?:because|since) |, (?:so|as) ")


def choice_facts(scene: Scene) -> Iterator[Fact]:
    if not scene.narrated:
        return
    for report in (*reports(scene.turn), *_agreed_to(scene)):
        if announces_goal(scene, report) or report.sentence.plain.startswith("Decision:"):
            continue
        if report.kind != "choice" or not report.thing or only_paths(report.thing):
            continue
        # A change of mind has two sides, which the decision extractor reads and this does not.
        if re.search(rf"(?i)\bfrom {re.escape(report.thing)}", report.sentence.plain):
            continue
        if report.sentence.speaker == "user" and _NAMES_NO_CHOICE.search(report.sentence.plain):
            continue
        if _TENTATIVE.search(report.sentence.plain.replace(report.thing, "")) and not _accepted(
            scene, report
        ):
            continue
        rejected = _REJECTED.search(report.thing)
        reason = "".join(_REASON.split(report.sentence.plain, maxsplit=1)[1:]).rstrip(".")
        label = _REASON.split(report.thing)[0]
        yield Fact(
            "decision", " ".join(terms(label)), label, evidence(report.sentence),
            confidence=min(report.confidence, 0.9), rationale=reason,
            rejected=(rejected[1],) if rejected else (),
        )  # fmt: skip


def _agreed_to(scene: Scene) -> Iterator[Report]:
    """Assent in the reply makes it likelier that the prompt's last sentence was a proposal."""
    prompt = asked(scene.turn)[-1:]
    if not requests(scene.turn) and any(map(_AGREEING.search, _remarks(scene))):
        yield from (report for each in prompt for report in reports_in(each, expected=True))


def _remarks(scene: Scene) -> list[str]:
    """The reply's sentences that report nothing."""
    busy = {report.sentence for report in reports(scene.turn) if report.thing}
    return [each.plain for each in closing(scene.turn) if each not in busy]


def _accepted(scene: Scene, proposal: Report) -> bool:
    """The other speaker agrees, or lets a user's suggestion pass with a brief word."""
    if proposal.sentence.speaker == "user":
        answer = _remarks(scene)
        tacit = not proposal.sentence.is_question
    else:
        answer = [turn.prompt.text for turn in scene.window.after[:1] if turn.prompt]
        tacit = False
    if any(map(_OBJECTING.search, answer)):
        return False
    return any(
        len(text) <= MAX_ASSENT_CHARS and (tacit or _AGREEING.search(text)) for text in answer
    )
