"""The facts that prose states: the goal, tasks, errors, files, plain facts and terms."""

from __future__ import annotations

import re

from tokenmizer_lsp.base.facts import Fact
from tokenmizer_lsp.base.turns import Window
from tokenmizer_lsp.extract.statements.choices import choice_facts
from tokenmizer_lsp.extract.statements.faults import error_facts
from tokenmizer_lsp.extract.statements.mentions import file_facts
from tokenmizer_lsp.extract.statements.plain_facts import plain_facts
from tokenmizer_lsp.extract.statements.requests import goal_facts
from tokenmizer_lsp.extract.statements.scene import Scene
from tokenmizer_lsp.extract.statements.tasks import task_facts

_STATE = re.compile(r" (?:is|are|runs|listens) ")
_EXTRACTORS = (goal_facts, task_facts, error_facts, file_facts, choice_facts)


def stated_facts(window: Window) -> list[Fact]:
    scene = Scene.of(window)
    plain = list(plain_facts(scene))
    facts = [fact for extractor in _EXTRACTORS for fact in extractor(scene)]
    if scene.narrated:
        # A sentence that gives a value is that fact, and no task or error besides.
        valued = {fact.evidence for fact in plain if fact.value}
        facts = [fact for fact in facts if fact.evidence not in valued or _outlasts_value(fact)]
    # Of two things that one message says about one thing, the later holds.
    return list({fact.id: fact for fact in (*facts, *plain)}.values())


def _outlasts_value(fact: Fact) -> bool:
    reported = fact.status == "completed" and fact.evidence.speaker == "assistant"
    return (reported and not _STATE.search(fact.label)) or fact.type in ("goal", "file")
