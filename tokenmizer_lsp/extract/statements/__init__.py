"""The facts other than decisions that prose states."""

from __future__ import annotations

from tokenmizer_lsp.extract.statements.paths import paths_in
from tokenmizer_lsp.model.events import Prompt
from tokenmizer_lsp.model.facts import Evidence, Fact
from tokenmizer_lsp.model.turns import Window


def stated_facts(window: Window) -> list[Fact]:
    return [
        Fact("file", path, path, Evidence.of(event, "user", path), "mentioned", files=(path,))
        for event in window.turn.events
        if isinstance(event.body, Prompt)
        for path in paths_in(event.body.text[:2000])
        if not path.startswith(("/", "~", ".."))
    ]
