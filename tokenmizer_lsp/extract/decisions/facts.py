"""A window's decisions as facts, and its quotable sentences as passages."""

from __future__ import annotations

import re

from tokenmizer_lsp.extract.sentences import sentences
from tokenmizer_lsp.model.facts import Evidence, Fact, Passage
from tokenmizer_lsp.model.turns import Window
from tokenmizer_lsp.text.display import clip
from tokenmizer_lsp.text.words import terms

_DECLARED = re.compile(r"(?i)(?:decision|decided):\s*(.+?)(?:,? because (.+?))?\.?$")


def decide(window: Window) -> tuple[list[Fact], list[Passage]]:
    facts, passages = [], []
    for sentence in sentences(window.turn):
        if match := _DECLARED.match(sentence.plain):
            evidence = Evidence.of(sentence.event, sentence.speaker, sentence.text[:400])
            label, reason = clip(match[1], 160), clip(match[2] or "", 240)
            facts.append(
                Fact("decision", " ".join(terms(label)), label, evidence, rationale=reason)
            )
        if len(sentence.plain) >= 25 and not sentence.is_question:
            passages.append(Passage(sentence.plain, sentence.event.id, sentence.speaker))
    return facts, passages
