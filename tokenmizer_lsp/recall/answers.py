"""The answers to a question as plain text, with the dated story of what was tried."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.display import assistant_name, clip, day, one_line
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.recall.lookup import Lookup
from tokenmizer_lsp.recall.question import Question
from tokenmizer_lsp.recall.referee import Verdict, verdict, verdict_on
from tokenmizer_lsp.recall.story import name_of, repeats, words_of

_HISTORY = {"superseded": "Replaced", "invalidated": "Withdrawn"}
_STATES = {"active": "current", "contested": "contested: another decision disagrees"}
_CODE = {"gone": "no longer in the code", "elsewhere": "not in this checkout"}
_MAX_TRIES = 6
_MAX_QUOTED_CHARS = 160


def answer_text(lookup: Lookup, answers: Sequence[Node]) -> str:
    """Each answer, as `Memory.present` gives it, followed by the chain of what it replaced."""
    lines: list[str] = []
    waiting = list(answers)
    while waiting:
        node = waiting.pop(0)
        lines += _lines(lookup, node)
        earlier = [old for old in waiting if old.id in node.replaces]
        waiting = [*earlier, *(other for other in waiting if other not in earlier)]
    return "\n".join(lines)


def changes_behind(lookup: Lookup, answers: Sequence[Node]) -> list[Change]:
    """The changes that carried the answers out, and those that undid them."""
    found = [
        change
        for node in answers
        for change in (*map(lookup.change_of, node.edits[:1]), verdict(lookup, node).change)
    ]
    return list({change.id: change for change in found if change}.values())


def changes_about(lookup: Lookup, question: Question) -> list[Change]:
    """The newest changes whose title or request has every telling word of a question."""
    telling = [topic for topic in question.topics if not topic.plain]
    wanted = [{*topic.forms, *words_of(topic.word)} for topic in telling]

    def is_about(change: Change) -> bool:
        words = words_of(f"{change.title} {change.request.text if change.request else ''}")
        return not any(map(words.isdisjoint, wanted))

    return list(filter(is_about, lookup.graph.changes()))[:_MAX_TRIES] if wanted else []


def story_text(
    lookup: Lookup, answers: Sequence[Node], changes: Sequence[Change], patience_s: float
) -> str:
    """What was decided, done and undone, oldest first. Empty if that adds nothing."""
    steps: dict[str, tuple[float, str]] = {}
    for node in answers:
        if node.type == "decision" and not node.edits:
            steps[node.id] = node.at, f"Decided: {node.label} [{node.id}]"
    for change in changes:
        said = change.reason or change.request
        name = name_of(lookup, change)
        quote = clip(said.text, _MAX_QUOTED_CHARS) if said and not repeats(said.text, name) else ""
        steps[change.id] = change.at, name + (f': "{quote}"' if quote else "") + f" [{change.id}]"
    for change in changes:
        found = verdict_on(lookup, [edit.event for edit in change.edits], patience_s)
        if found.code in _CODE:
            at, said_so = steps[change.id]
            steps[change.id] = at, f"{said_so} ({_fate(found, lookup)})"
        if found.code == "gone" and (commit := found.commit) and found.change not in changes:
            steps[commit.hash] = commit.at, f"{commit.subject} [{commit.hash[:7]}]"
    if len(steps) < 2 and (answers or not steps):
        return ""
    dated = [(day(at, lookup.newest_at), one_line(text)) for at, text in sorted(steps.values())]
    width = max(len(date) for date, _ in dated)
    return "\n".join(["In order:", *(f"  {date:>{width}}  {text}" for date, text in dated)])


def _fate(found: Verdict, lookup: Lookup) -> str:
    return ": ".join(filter(None, (_CODE[found.code], found.note(lookup.newest_at))))


def _lines(lookup: Lookup, node: Node) -> list[str]:
    first = node.evidence[0]
    source = f"{assistant_name(first.assistant)}, {day(node.at, lookup.newest_at)}"
    if lookup.branch and first.branch not in ("", lookup.branch) and not node.code:
        source += f", on {one_line(first.branch)}"
    mark = f"{_HISTORY[node.status]}: " if node.status in _HISTORY else ""
    if node.type == "passage":
        joint = "; " if node.rationale and node.label[-1] not in ".!?:;…" else " "
        said = f"{node.label}{joint}{node.rationale}".replace("… …", " ").strip()
        who = f"You to {source}" if first.speaker == "user" else source
        return [f'{mark}{who}: "{one_line(said)}"']
    label = one_line(node.label)
    label += "" if label[-1:] in ".?!…" else "."
    fate = ": ".join(filter(None, (_CODE.get(node.code), node.code_note)))
    if mark:
        return [f"{mark}{label} {source}" + (f" ({fate})" if node.code_note else "")]
    state = fate or _STATES.get(node.status, f"{node.type}, {node.status.replace('_', ' ')}")
    source += ", inferred" if node.type == "decision" and node.grade == "inferred" else ""
    lines = [f"{label} {source} ({state}) [{node.id}]"]
    if node.rationale:
        lines.append(f'  "{one_line(node.rationale)}"')
    if others := [other for other in node.rejected if other.lower() not in label.lower()]:
        lines.append(f"  Instead of: {one_line(', '.join(others))}")
    if node.type == "decision" and node.code == "present":
        lines.append(f"  In: {one_line(node.files[0])}:{node.line}")
    return lines
