"""Errors that a speaker states, as opposed to those that a command's output shows."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.base.events import Command
from tokenmizer_lsp.base.facts import Fact
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.statements.exchanges import responds, trouble_status
from tokenmizer_lsp.extract.statements.grounds import grounded
from tokenmizer_lsp.extract.statements.lexicon import FAILING
from tokenmizer_lsp.extract.statements.likeness import topic
from tokenmizer_lsp.extract.statements.reports import SURE, Report, only_paths, reports, reports_in
from tokenmizer_lsp.extract.statements.requests import requests, tidied, without_prelude
from tokenmizer_lsp.extract.statements.scene import Scene, asked, closing, edited, evidence
from tokenmizer_lsp.prose.paths import paths_in

_MENDED = re.compile(
    r"(?i)\b(?:fixed|resolved|solved|(?:works|working|passes|passing) now|now (?:works|passes))\b"
)
_NO_SUBJECT = re.compile(r"(?i)(?:it|this|that|they|i|we|you|still|same|nothing|no)\b")
_GENERAL = re.compile(r"(?i)\b(?:if|whenever|unless|should|would|could|might|must|why|whether)\b")
_MEANS = re.compile(r"(?i)(?:by|with|in|add(?:ed|ing)) ")
_DENIED = re.compile(r"(?i)\b(?:not|never|still|once|until|if|be)\b|n't\b")


def error_facts(scene: Scene) -> Iterator[Fact]:
    yield from _narrated(scene) if scene.narrated else _complaints(scene)


def _error(scene: Scene, report: Report, status: str) -> Fact:
    files = tuple(path for path in paths_in(report.thing) if path[0] not in "/~.")
    return Fact(
        "error", scene.key(report.thing), report.thing, evidence(report.sentence), status,
        report.confidence, files=files,
    )  # fmt: skip


def _narrated(scene: Scene) -> Iterator[Fact]:
    orders = {request.sentence for request in requests(scene.turn)}
    said = [report for report in grounded(scene) if report.sentence not in orders]
    for complaint in _plain_complaint(scene.turn):
        read = [each for each in said if each.sentence is complaint.sentence and _is_error(each)]
        # The model may take the subject alone, which does not say what is wrong with it.
        if all(complaint.thing.startswith(e.thing) and not FAILING.search(e.thing) for e in read):
            said = [each for each in said if each not in read]
            yield _error(scene, complaint, trouble_status(scene, complaint.thing))
    for report in said:
        if only_paths(report.thing) or not report.thing:
            continue
        # "Fixed the typo" names what was asked for, and no failure that anyone met.
        if (
            report.kind == "fixed"
            and len(topic(report.thing)) > 1
            and not _MEANS.match(report.thing)
        ):
            yield _error(scene, report, "resolved")
        elif _is_error(report):
            yield _error(scene, report, _status(scene, report))


def _is_error(report: Report) -> bool:
    return report.kind == "error" and len(topic(report.thing)) + len(report.thing.split()) > 2


def _plain_complaint(turn: Turn) -> list[Report]:
    """The prompt opens by naming something and saying that it misbehaves."""
    orders = {request.sentence for request in requests(turn)}
    for sentence in asked(turn)[:2]:
        text = without_prelude(sentence.unquoted)
        if sentence.is_question or sentence in orders or _NO_SUBJECT.match(text):
            continue
        failing = FAILING.search(text)
        subject = text[: failing.start()] if failing else ""
        plain = len(subject.split()) <= 6 and not re.search("[,:;]", subject)
        if topic(subject) and plain and not _GENERAL.search(text):
            return [Report("error", tidied(without_prelude(sentence.plain)), SURE, sentence)]
    return []


def _status(scene: Scene, error: Report) -> str:
    if _said_fixed(scene, error):
        return "resolved"
    # A failure that is mentioned among other news is not what the next turns are about.
    if error.sentence.speaker == "user" or responds(scene):
        return trouble_status(scene, error.thing)
    return "open"


def _said_fixed(scene: Scene, error: Report) -> bool:
    """A fix is reported before any other error is, and does not name something else."""
    turns = (scene.turn, *scene.window.after)
    later = [report for turn in turns for report in reports(turn)]
    start = [(each.sentence, each.kind) for each in later].index((error.sentence, error.kind))
    for report in later[start + 1 :]:
        related = bool(topic(report.thing) & topic(error.thing))
        if report.kind == "error" and report.sentence.speaker == "user" and not related:
            return False
        in_reply = error.sentence.speaker == "user" and report in reports(scene.turn)
        if report.kind == "fixed" and (in_reply or not report.thing):
            return True
        if related and report.kind in ("done", "fixed") and _MENDED.search(report.sentence.plain):
            return True
        if report.kind in ("done", "error") and not related and not in_reply:
            return False
    return False


def _complaints(scene: Scene) -> Iterator[Fact]:
    """A failure that the user reports is kept only while it is plain what became of it."""
    turns = (scene.turn, *scene.window.after)
    if any(isinstance(e.body, Command) and e.body.failures for e in scene.turn.events):
        return
    orders = {request.sentence for request in requests(scene.turn)}
    for sentence in asked(scene.turn)[:3]:
        if sentence in orders or not FAILING.search(sentence.plain):
            continue
        for report in reports_in(sentence):
            if report.kind != "error" or report.confidence < SURE or len(topic(report.thing)) < 2:
                continue
            if re.match(r"(?i)it\b|this\b|that\b", report.thing):
                continue
            if _reports_fix(scene.turn):
                yield _error(scene, report, "resolved")
            elif not edited(turns) and len(turns) <= 2:
                yield _error(scene, report, "open")


def _reports_fix(turn: Turn) -> bool:
    said = [sentence.plain for sentence in closing(turn)[:4]]
    return any(_MENDED.search(text) and not _DENIED.search(text) for text in said)
