"""Errors that a speaker states, as opposed to those that a command's output shows."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.extract.statements.likeness import topic
from tokenmizer_lsp.extract.statements.paths import paths_in
from tokenmizer_lsp.extract.statements.reports import SURE, Report, only_paths, reports, reports_in
from tokenmizer_lsp.extract.statements.requests import requests
from tokenmizer_lsp.extract.statements.scene import Scene, asked, closing, edited, evidence
from tokenmizer_lsp.model.events import Command
from tokenmizer_lsp.model.facts import Fact
from tokenmizer_lsp.model.turns import Turn

_FAILING = re.compile(
    r"(?i)\b(?:fail(?:s|ed|ing)|crash|broken|hangs|tim(?:es|ing) out|throws|panics|segfault"
    r"|not working|(?:doesn't|does not|stopped) work|(?:returns?|returning|getting) an? [45]\d\d)"
)
_MENDED = re.compile(
    r"(?i)\b(?:fixed|resolved|solved|(?:works|working|passes|passing) now|now (?:works|passes))\b"
)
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
    said = [report for report in reports(scene.turn) if report.sentence not in orders]
    for report in said:
        if only_paths(report.thing) or not report.thing:
            continue
        if report.kind == "fixed":
            yield _error(scene, report, "resolved")
        elif report.kind == "error" and len(topic(report.thing)) + len(report.thing.split()) > 2:
            yield _error(scene, report, "resolved" if _said_fixed(scene, report) else "open")


def _said_fixed(scene: Scene, error: Report) -> bool:
    """A fix is reported before any other error is, and does not name something else."""
    turns = (scene.turn, *scene.window.after)
    later = [report for turn in turns for report in reports(turn)]
    for report in later[later.index(error) + 1 :]:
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
        if sentence in orders or not _FAILING.search(sentence.plain):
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
