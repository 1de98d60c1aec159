"""Passages as answers: cut to a node's shape, cited, and marked if what they say was replaced."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.base.display import clip, one_line
from tokenmizer_lsp.base.facts import (
    MAX_LABEL_CHARS,
    MAX_QUOTE_CHARS,
    MAX_RATIONALE_CHARS,
    Evidence,
    Node,
    Passage,
)
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.graph.citations import passage_id
from tokenmizer_lsp.prose.sentences import plain
from tokenmizer_lsp.recall.history import Replacements


def quote(passages: Sequence[Passage], graph: Graph, replacements: Replacements) -> Node | None:
    """The first passage, continued by the others. None if its event has been forgotten."""
    first = passages[0]
    event = graph.event(first.event)
    if event is None:
        return None
    evidence = Evidence.of(event, first.speaker, first.text[:MAX_QUOTE_CHARS])
    texts = [_readable(passage.text) for passage in passages]
    replaced = replacements.held_in(texts[0], evidence)
    kept = texts[:1]
    for text in texts[1:]:
        # A current answer does not run on into a value that no longer holds.
        if not replaced and replacements.held_in(text, evidence):
            break
        kept.append(text)
    label, rationale = _label_and_rest(kept)
    return Node(
        id=passage_id(event.id, (passage.text for passage in passages[: len(kept)])),
        type="passage",
        label=label,
        status="superseded" if replaced else "active",
        at=event.at,
        updated_at=event.at,
        evidence=(evidence,),
        rationale=rationale,
        confidence=first.weight,
        replaced_by=replaced.replaced_by if replaced else (),
    )


def _readable(text: str) -> str:
    text = one_line(plain(text))
    if text.startswith("|"):
        return ", ".join(filter(None, map(str.strip, text.split("|"))))
    return text


def _label_and_rest(texts: list[str]) -> tuple[str, str]:
    """Whole sentences for the label while they fit, and what follows as the rationale."""
    ended = [text if text[-1:] in ".!?:;" else f"{text};" for text in texts[:-1]] + texts[-1:]
    label, *rest = ended
    while rest and len(label) + 1 + len(rest[0]) <= MAX_LABEL_CHARS:
        label += " " + rest.pop(0)
    if len(label) > MAX_LABEL_CHARS:
        head = clip(label, MAX_LABEL_CHARS)
        label, rest = head, ["…" + label[len(head) - 1 :].lstrip(), *rest]
    return label.removesuffix(";"), clip(" ".join(rest), MAX_RATIONALE_CHARS)
