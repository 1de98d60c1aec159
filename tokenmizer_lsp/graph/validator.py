"""The last gate before the graph: whatever proposed a fact, junk stops here."""

from __future__ import annotations

import re

from msgspec.structs import replace

from tokenmizer_lsp.base.display import clip, printable
from tokenmizer_lsp.base.events import WRITTEN_BY_USER
from tokenmizer_lsp.base.facts import (
    MAX_LABEL_CHARS,
    MAX_QUOTE_CHARS,
    MAX_RATIONALE_CHARS,
    Fact,
)
from tokenmizer_lsp.prose.words import terms

MAX_FILES = 8
_DEBRIS = re.compile(r"```|^\s*[|{}]|</?(?:system|tool|command|function)[-_]\w+>")
_PROSE_TYPES = ("decision", "task", "goal", "concept")


def validated(fact: Fact) -> Fact | None:
    """The fact within the limits of a node, or None if it would say nothing to a reader."""
    if not fact.key or not (fact.label or fact.type == "task"):
        return None
    if fact.type == "file":
        if printable(fact.label) != fact.label or "\n" in fact.label:
            return None
        label = fact.label
    else:
        label = clip(fact.label, MAX_LABEL_CHARS)
    chosen_by_user = fact.evidence.assistant in WRITTEN_BY_USER
    if label and fact.type in _PROSE_TYPES and not chosen_by_user and _is_junk(fact, label):
        return None
    evidence = fact.evidence
    if len(evidence.quote) > MAX_QUOTE_CHARS:
        opening = evidence.quote[:MAX_QUOTE_CHARS]
        evidence = replace(evidence, quote=opening.rpartition(" ")[0] or opening)
    return replace(
        fact,
        label=label,
        evidence=evidence,
        rationale=fact.rationale and clip(fact.rationale, MAX_RATIONALE_CHARS),
        files=tuple(dict.fromkeys(fact.files))[:MAX_FILES],
    )


def _is_junk(fact: Fact, label: str) -> bool:
    if fact.type == "decision" and (fact.evidence.speaker == "tool" or label.endswith("?")):
        return True
    return not terms(label) or bool(_DEBRIS.search(label))
