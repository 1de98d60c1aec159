"""Turning the model's findings into statements, keeping only what the turn bears out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tokenmizer_lsp.base.display import clip, one_line
from tokenmizer_lsp.base.events import Edit, Event, Statement, stable_id
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, MAX_RATIONALE_CHARS, Fact, Node
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.llm.prompt import Finding, Line
from tokenmizer_lsp.prose.sentences import plain
from tokenmizer_lsp.prose.words import terms, wording_key
from tokenmizer_lsp.store.codec import FACTS
from tokenmizer_lsp.store.model_statements import AGENT, bare_words
from tokenmizer_lsp.store.store import Store

CONFIDENCE = 0.8
"""Of a fact that the model alone found. Enough to be a node, with room for agreement to add."""

_LEAST_PARTIAL_WORDS = 3
_LEAST_SAID_SHARE = 0.5
_MAX_REJECTED = 4


class Found(NamedTuple):
    finding: Finding
    known: Sequence[Node]
    """The nodes that its numbers count."""


class _Quotation(NamedTuple):
    line: Line
    sentence: str


def statements(
    store: Store, found: Sequence[Found], lines: Sequence[Line], before: Sequence[Line]
) -> list[Event]:
    events: dict[str, Event] = {}
    taken: set[str] = set()
    said = {term for line in (*lines, *before) for term in terms(line.text)}
    for finding, known in found:
        quotation = _quotation(finding.quote, lines)
        label = clip(mask(plain(finding.label)), MAX_LABEL_CHARS)
        if quotation is None:
            continue
        line, sentence = quotation
        kind = "task" if finding.type == "task" else "decision"
        numbered = {n: node for n, node in enumerate(known, 1) if node.type == kind}
        repeated = numbered.get(finding.repeats or 0)
        if kind == "task":
            status = "pending" if finding.status == "active" else finding.status
            if status != "pending" and not repeated:
                continue
            # Tasks of one session with one label are one task.
            label = repeated.label if repeated else label
            if not (repeated or _is_borne_out(label, said)):
                continue
            body = Statement(kind, label, sentence, line.speaker, status, about=line.event.id,
                             confidence=CONFIDENCE)  # fmt: skip
        elif not _is_borne_out(label, said):
            continue
        else:
            ended = [numbered[n] for n in finding.replaces or () if n in numbered]
            agreeing = [] if repeated in ended or not repeated else store.facts_of(repeated.id)[:1]
            agreeing += _local_facts(store, quotation, label, taken)
            body = Statement(
                kind,
                label,
                sentence,
                line.speaker,
                rationale=_reason(finding.reason or "", [*lines, *before]),
                files=_files(finding.files or (), lines),
                confidence=CONFIDENCE,
                rejected=_rejected(finding.rejected or (), [*lines, *before], ended),
                replaces=_replaced_keys(store, ended, line),
                about=line.event.id,
                rule=finding.type == "rule" and line.speaker == "user",
                restates=tuple(fact.key for fact in agreeing),
            )
        source = line.event
        own = stable_id(AGENT, source.id, kind, wording_key(label))
        events[own] = Event(
            own, source.assistant, source.session, source.at, source.order, body,
            AGENT, source.cwd, source.branch,
        )  # fmt: skip
    return list(events.values())


def _quotation(quote: str, lines: Sequence[Line]) -> _Quotation | None:
    """The whole sentence that the model quoted, so that no "not" is cut off it."""
    wanted = bare_words(quote)
    if not wanted.strip():
        return None
    spoken = [_Quotation(line, sentence) for line in lines for sentence in line.quotable]
    worded = [(bare_words(each.sentence), each) for each in spoken]
    for words, each in worded:
        if words == wanted:
            return each
    if len(wanted.split()) < _LEAST_PARTIAL_WORDS:
        return None
    for words, each in worded:
        if wanted in words:
            return each
    # It may run over several sentences, or begin with the line's tag.
    for line in lines:
        if wanted in bare_words(line.text):
            inside = [sentence for sentence in line.quotable if bare_words(sentence) in wanted]
            if inside:
                return _Quotation(line, max(inside, key=len))
    return None


def _is_borne_out(label: str, said: set[str]) -> bool:
    """A weak model pairs a real quotation with a label about something else."""
    words = set(terms(label))
    return bool(words) and len(words & said) >= _LEAST_SAID_SHARE * len(words)


def _reason(reason: str, lines: Sequence[Line]) -> str:
    """A reason that nobody gave is left out."""
    wanted = bare_words(reason)
    spoken = (sentence for line in lines for sentence in line.quotable)
    if not terms(reason) or not any(wanted in bare_words(sentence) for sentence in spoken):
        return ""
    shown = clip(mask(reason.replace("`", "").replace("**", "")), MAX_RATIONALE_CHARS)
    return shown.removeprefix("because ").removeprefix("Because ").rstrip(".")


def _files(paths: Sequence[str], lines: Sequence[Line]) -> tuple[str, ...]:
    edits = (line.event.body for line in lines)
    edited = {edit.moved_to or edit.path for edit in edits if isinstance(edit, Edit)}
    return tuple(dict.fromkeys(path for path in paths if path in edited))


def _rejected(
    names: Sequence[str], lines: Sequence[Line], ended: Sequence[Node]
) -> tuple[str, ...]:
    said = " ".join([*(" ".join(line.quotable) for line in lines), *(one.label for one in ended)])
    words = bare_words(said)
    named = (name for name in names if terms(name) and bare_words(name) in words)
    return tuple(dict.fromkeys(clip(mask(one_line(name)), 60) for name in named))[:_MAX_REJECTED]


def _replaced_keys(store: Store, ended: Sequence[Node], line: Line) -> tuple[str, ...]:
    """An assistant's words cannot end what the user laid down."""

    def laid_down(node: Node) -> bool:
        written = any(each.assistant in ("note", "record") for each in node.evidence)
        return node.rule or node.pinned or written

    allowed = (node for node in ended if line.speaker == "user" or not laid_down(node))
    return tuple(sorted({fact.key for node in allowed for fact in store.facts_of(node.id)}))


def _local_facts(store: Store, quotation: _Quotation, label: str, taken: set[str]) -> list[Fact]:
    """The local extractor's reading of the same sentence, however doubtful.

    It goes to one finding only, or it would join two decisions that share a sentence.
    """
    rows = store.column(
        "SELECT f.data FROM facts f JOIN turns u ON u.n = f.turn JOIN threads t ON t.n = u.thread "
        "WHERE f.event = ? AND t.agent = ''",
        quotation.line.event.id,
    )
    words = set(terms(label))
    same = [
        fact
        for fact in map(FACTS.decode, rows)
        if fact.type == "decision"
        and fact.id not in taken
        and quotation.sentence.startswith(fact.evidence.quote)
    ]
    best = sorted(same, key=lambda fact: -len(words.intersection(terms(fact.label))))[:1]
    taken.update(fact.id for fact in best)
    return best
