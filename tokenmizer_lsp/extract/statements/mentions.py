"""Files that the speakers name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.base.facts import Fact
from tokenmizer_lsp.extract.statements.reports import reports
from tokenmizer_lsp.extract.statements.scene import Scene, asked, evidence
from tokenmizer_lsp.prose.paths import paths_in
from tokenmizer_lsp.prose.sentences import sentences

MAX_FILES = 30
_OUTSIDE = re.compile(r"[/~]|[A-Za-z]:|(?:.*/)?\.\./|\.git/")
_LINK_TARGET = re.compile(r"\]\(([^()\s]{1,200})\)")


def file_facts(scene: Scene) -> Iterator[Fact]:
    # Beside tool records, which give whole paths, a bare name would be a second node for one file.
    whole_only = scene.has_records or not (
        scene.narrated or scene.turn.events[0].assistant == "chat"
    )
    changing = {
        report.sentence
        for report in (reports(scene.turn) if scene.narrated else ())
        if report.kind in ("edit", "done", "fixed") and report.sentence.speaker == "assistant"
    }
    found: dict[str, Fact] = {}
    for sentence in asked(scene.turn) if whole_only else sentences(scene.turn):
        linked = paths_in(" ".join(_LINK_TARGET.findall(sentence.text)))
        for path in linked + paths_in(sentence.plain):
            if _OUTSIDE.match(path) or (whole_only and "/" not in path):
                continue
            if any(other.endswith(f"/{path}") for other in found):
                continue
            if sentence in changing or path not in found:
                status = "edited" if sentence in changing else "mentioned"
                found[path] = Fact(
                    "file", path, path, evidence(sentence), status, 0.7, files=(path,)
                )
    yield from list(found.values())[:MAX_FILES]
