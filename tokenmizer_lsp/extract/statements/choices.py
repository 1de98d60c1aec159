"""Choices reported in a brief exchange that has no tool records to read them by."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.extract.statements.likeness import alike
from tokenmizer_lsp.extract.statements.reports import Report, only_paths, reports
from tokenmizer_lsp.extract.statements.requests import requests
from tokenmizer_lsp.extract.statements.scene import Scene, closing, evidence
from tokenmizer_lsp.model.facts import Fact
from tokenmizer_lsp.text.words import terms

_TENTATIVE = re.compile(
    r"(?i)\?|\b(?:maybe|perhaps|might|could|would|think|wonder|should|suggest|recommend|propose)\b"
)
_AGREEING = re.compile(
    r"(?i)\b(?:ok(?:ay)?|yes|yep|yeah|sure|agreed?|good|great|fine|works|makes sense|will do|deal"
    r"|fair|on board|(?:go(?:ing)?|do(?:ing)?|us(?:e|ing)) (?:with |for )?(?:it|that))\b"
)
_OBJECTING = re.compile(r"(?i)\b(?:no(?! objection| problem)|not|but|however|rather|instead)\b|n't")
_REASON = re.compile(r",? (?:because|since) |, (?:so|as) ")


def choice_facts(scene: Scene) -> Iterator[Fact]:
    if not scene.narrated:
        return
    undertakings = [request.label for request in requests(scene.turn) if request.broad]
    for report in reports(scene.turn):
        if any(alike(report.thing, undertaking) for undertaking in undertakings):
            continue
        if report.kind != "choice" or not report.thing or only_paths(report.thing):
            continue
        if _TENTATIVE.search(report.sentence.plain) and not _accepted(scene, report):
            continue
        reason = "".join(_REASON.split(report.sentence.plain, maxsplit=1)[1:]).rstrip(".")
        label = _REASON.split(report.thing)[0]
        yield Fact(
            "decision", " ".join(terms(label)), label, evidence(report.sentence),
            confidence=min(report.confidence, 0.9), rationale=reason,
        )  # fmt: skip


def _accepted(scene: Scene, proposal: Report) -> bool:
    if proposal.sentence.speaker == "user":
        answer = [sentence.plain for sentence in closing(scene.turn)]
    else:
        prompts = [turn.prompt for turn in scene.window.after[:1]]
        answer = [prompt.text for prompt in prompts if prompt]
    return any(
        len(text) <= 60 and _AGREEING.search(text) and not _OBJECTING.search(text)
        for text in answer
    )
