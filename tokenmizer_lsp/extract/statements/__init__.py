"""The facts that prose states: the goal, tasks, errors, files, plain facts and terms."""

from __future__ import annotations

from tokenmizer_lsp.extract.statements.choices import choice_facts
from tokenmizer_lsp.extract.statements.faults import error_facts
from tokenmizer_lsp.extract.statements.mentions import file_facts
from tokenmizer_lsp.extract.statements.plain_facts import plain_facts
from tokenmizer_lsp.extract.statements.requests import goal_facts
from tokenmizer_lsp.extract.statements.scene import Scene
from tokenmizer_lsp.extract.statements.tasks import task_facts
from tokenmizer_lsp.model.facts import Fact
from tokenmizer_lsp.model.turns import Window

_EXTRACTORS = (goal_facts, task_facts, error_facts, file_facts, plain_facts, choice_facts)


def stated_facts(window: Window) -> list[Fact]:
    scene = Scene.of(window)
    # Of two things that one message says about one thing, the later holds.
    latest = {fact.id: fact for extractor in _EXTRACTORS for fact in extractor(scene)}
    return list(latest.values())
