"""Answers and lists of nodes as plain text for a person."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.base.display import assistant_name, clip, day, one_line
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.prose.sentences import plain
from tokenmizer_lsp.recall.question import Question

_HISTORY = {"superseded": "Replaced", "invalidated": "Withdrawn"}
_STATES = {"active": "current", "contested": "contested: another decision disagrees"}


def answer_text(question: Question, answers: Sequence[Node], newest_at: float, branch: str) -> str:
    """Each current answer with its reason, followed by the dated chain of what it replaced."""
    if not answers:
        return f'No record of "{clip(question.text, 200)}".'
    lines: list[str] = []
    waiting = list(answers)
    while waiting:
        node = waiting.pop(0)
        lines += _lines(node, newest_at, branch)
        earlier = [old for old in waiting if old.id in node.replaces]
        waiting = [*earlier, *(other for other in waiting if other not in earlier)]
    if unknown := question.unknown_words:
        words = " or ".join(f'"{clip(word, 40)}"' for word in unknown[:3])
        lines.append(f"Nothing remembered mentions {words}; this is the nearest.")
    return "\n".join(lines)


def _lines(node: Node, newest_at: float, branch: str) -> list[str]:
    first = node.evidence[0]
    source = f"{assistant_name(first.assistant)}, {day(node.at, newest_at)}"
    if branch and first.branch not in ("", branch):
        source += f", on {one_line(first.branch)}"
    mark = f"{_HISTORY[node.status]}: " if node.status in _HISTORY else ""
    if node.type == "passage":
        joint = "; " if node.rationale and node.label[-1] not in ".!?:;…" else " "
        said = f"{node.label}{joint}{node.rationale}".replace("… …", " ").strip()
        who = f"You to {source}" if first.speaker == "user" else source
        return [f'{mark}{who}: "{one_line(said)}"']
    label = one_line(node.label)
    label += "" if label[-1:] in ".?!…" else "."
    if mark:
        return [f"{mark}{label} {source}"]
    state = _STATES.get(node.status, f"{node.type}, {node.status.replace('_', ' ')}")
    lines = [f"{label} {source} ({state})"]
    if node.rationale:
        lines.append(f'  "{plain(one_line(node.rationale))}"')
    if others := [other for other in node.rejected if other.lower() not in label.lower()]:
        lines.append(f"  Instead of: {one_line(', '.join(others))}")
    return lines


def node_list(nodes: Sequence[Node], newest_at: float) -> str:
    """One aligned line a node, opening with the id that `pin`, `resolve` and `forget` take."""
    rows = [(node.id, node.type, node.status, day(node.updated_at, newest_at)) for node in nodes]
    return table([(*row, one_line(node.label)) for row, node in zip(rows, nodes, strict=True)])


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
