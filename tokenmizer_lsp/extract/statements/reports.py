"""What a turn's sentences say of work, failures and choices, as the clause model reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tokenmizer_lsp.extract.sentences import Sentence, sentences
from tokenmizer_lsp.extract.statements.likeness import topic
from tokenmizer_lsp.extract.statements.model import Kind, Reading, shipped
from tokenmizer_lsp.extract.statements.paths import paths_in
from tokenmizer_lsp.extract.statements.requests import tidied
from tokenmizer_lsp.model.turns import Turn

LIKELY = 0.4
SURE = 0.8
MAX_SENTENCES = 40
MAX_SENTENCE_CHARS = 320

_JOINT = re.compile(r"; |,? (?:but|and) (?=(?:I|we|the|still|now)\b)|, (?:but|and|so) | [—–] ")
_HEADED = re.compile(r"[\w' -]{2,20}: ")
_SUPPOSING = re.compile(
    r"(?i)(?:what if|if|suppose|imagine|assuming|in case|unless|when(?:ever)?)\b"
)


class Report(NamedTuple):
    kind: Kind
    thing: str
    """Empty where the sentence says only "it" or "that"."""
    confidence: float
    sentence: Sentence


def reports(turn: Turn) -> list[Report]:
    """Of every sentence in the turn."""
    if "reports" not in turn.memo:
        said = sentences(turn)[:MAX_SENTENCES]
        turn.memo["reports"] = [report for each in said for report in reports_in(each)]
    found: list[Report] = turn.memo["reports"]
    return found


def reports_in(sentence: Sentence) -> Iterator[Report]:
    text = sentence.plain
    if sentence.form in ("heading", "row") or text.endswith(":") or len(text) > MAX_SENTENCE_CHARS:
        return
    title = (sentence.lead_in or sentence.heading).rstrip(":")
    if sentence.form == "item" and sentence.place == 0 and 0 < len(title.split()) <= 4:
        readings = _readings(f"{title}: {text}")
    else:
        readings = _readings(text)
    for kind, thing, confidence in readings:
        if kind == "none" or confidence < LIKELY:
            continue
        if sentence.is_question and kind != "choice":
            continue
        if _SUPPOSING.match(text) and (kind not in ("todo", "choice") or confidence < SURE):
            continue
        if '"' in text and thing not in sentence.unquoted and kind in ("error", "choice"):
            continue
        for item in _items(thing) if _HEADED.match(text) and kind == "todo" else [thing]:
            yield Report(kind, tidied(item) if topic(item) else "", confidence, sentence)


def _readings(text: str) -> list[Reading]:
    """One reading for each clause if each stands on its own, else one for the whole."""
    model = shipped()
    clauses = _JOINT.split(text)
    if 1 < len(clauses) <= 4 and not _SUPPOSING.match(text):
        parts = [model.read(clause) for clause in clauses]
        clear = [
            part
            for part in parts
            if part.kind != "none" and part.confidence >= SURE and _names_something(part.thing)
        ]
        if len(clear) > 1:
            return clear
    return [model.read(text)]


def _names_something(thing: str) -> bool:
    return len(topic(thing)) > 1 or (bool(topic(thing)) and thing.startswith("the "))


def _items(thing: str) -> list[str]:
    """The members of a list such as "the docs, the tests and a changelog entry"."""
    if ", " not in thing or "(" in thing:
        return [thing]
    items = re.split(r", (?:and )?| and ", thing)
    return items if all(len(item.split()) > 1 for item in items) else [thing]


def only_paths(thing: str) -> bool:
    found = paths_in(thing)
    return bool(found) and len(topic(thing) - topic(" ".join(found))) <= 1
