"""What is shown about a line, a name or a file, as Markdown or as plain text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tokenmizer_lsp.base.display import assistant_name, clip, counted, day, markdown_text, one_line
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.story import Story

MAX_DECISIONS = 3


@dataclass(frozen=True, slots=True)
class EarlierFix:
    """How an error like the present one was put right before."""

    error: Node
    paths: tuple[str, ...]
    story: Story | None


@dataclass(frozen=True, slots=True)
class Subject:
    """A file or dependency that the cursor names."""

    name: str
    decisions: Sequence[Node]
    errors: int = 0
    last_edit: Story | None = None


@dataclass(frozen=True, slots=True)
class Card:
    story: Story | None = None
    fixed: Sequence[Node] = ()
    earlier_fix: EarlierFix | None = None
    subject: Subject | None = None
    decisions: Sequence[Node] = ()
    """Best first. Only the first few are shown."""


@dataclass(frozen=True, slots=True)
class Style:
    newest_at: float
    markdown: bool = False
    link: Callable[[str], str] | None = None
    """The address that opens the turn behind a node's or an event's id."""
    branch: str = ""
    """Decisions made on any other branch say so."""

    def text(self, text: str) -> str:
        return markdown_text(one_line(text)) if self.markdown else one_line(text)

    def strong(self, text: str) -> str:
        return f"**{self.text(text)}**" if self.markdown else self.text(text)

    def date(self, at: float, source_id: str) -> str:
        shown = day(at, self.newest_at)
        if self.markdown and self.link:
            return f'[{shown}]({self.link(source_id)} "Open the conversation")'
        return shown


def render(card: Card, style: Style) -> str:
    """The line's own story first, then at most three decisions. Empty if there is nothing."""
    sections: list[list[str]] = []
    room = MAX_DECISIONS
    if story := card.story:
        shown = card.decisions[:room] if not card.subject else ()
        if any(_repeats(story.reason, f"{node.label} {node.rationale}") for node in shown):
            story = replace(story, reason="")
        sections.append(story_lines(story, card.fixed, style))
    if card.earlier_fix:
        sections.append(_earlier_fix_lines(card.earlier_fix, style))
    named = card.subject.decisions if card.subject else ()
    if card.subject:
        sections.append([*_subject_lines(card.subject, style), *_some(named, room, style)])
        room = max(room - len(named), 0)
    if room:
        others = [node for node in card.decisions if all(node.id != each.id for each in named)]
        sections.append(_some(others, room, style))
    gap, rule = ("\n\n", "\n\n---\n\n") if style.markdown else ("\n", "\n---\n")
    return rule.join(gap.join(lines) for lines in sections if lines)


def story_lines(
    story: Story, fixed: Sequence[Node], style: Style, verb: str = "Written"
) -> list[str]:
    edit = story.edit
    head = f"{verb} by {style.text(assistant_name(edit.assistant))}, {style.date(edit.at, edit.id)}"
    if story.request:
        head += f', for "{style.text(story.request)}"'
    told = [_sentence(story.reason)] if story.reason else []
    if fixed:
        more = f", and {counted(len(fixed) - 1, 'other error')}" if len(fixed) > 1 else ""
        label = clip(fixed[0].label, 120).rstrip(".")
        # An exception's name reads on from the verb; a sentence does not.
        colon = "" if label.partition(" ")[0].endswith(":") else ":"
        told.append(_sentence(f"Fixed{colon} {label}{more}"))
    return [head, style.text(" ".join(told))] if told else [head]


def decision_line(node: Node, style: Style) -> str:
    label, reason = node.label.rstrip(" ."), node.rationale.rstrip(" .")
    line = style.strong(label)
    if reason and reason.lower() not in label.lower():
        line += _joiner(label, reason) + style.text(reason)
    notes = ["contested"] if node.status == "contested" else []
    if style.branch and all(each.branch not in ("", style.branch) for each in node.evidence):
        notes.append(f"on {style.text(node.latest.branch)}")
    ending = "" if (reason or label).endswith(("…", "!", "?")) else "."
    return f"{line}{ending} {', '.join([style.date(node.at, node.id), *notes])}"


def tally(decisions: int, errors: int, edits: int = 0) -> str:
    """`3 decisions · 1 open error`. Edits are counted only where there is nothing else."""
    counts = [(decisions, "decision"), (errors, "open error")]
    parts = [counted(number, noun) for number, noun in counts if number]
    return " · ".join(parts) or (counted(edits, "assistant edit") if edits else "")


def _joiner(label: str, reason: str) -> str:
    if reason.startswith(("so ", "to ", "for ", "because ", "since ")):
        return ", "
    if ": " not in label and ": " not in reason:
        return ": "
    return ". " if reason[0].isupper() else "; "


def _repeats(sentence: str, other: str) -> bool:
    words = set(terms(sentence))
    return len(words.intersection(terms(other))) >= 0.8 * len(words)


def _some(decisions: Sequence[Node], room: int, style: Style) -> list[str]:
    lines = [decision_line(node, style) for node in decisions[:room]]
    return [*lines, f"{len(decisions) - room} more"] if len(decisions) > room else lines


def _subject_lines(subject: Subject, style: Style) -> list[str]:
    counts = tally(len(subject.decisions), subject.errors)
    lines = [style.text(f"{subject.name}: {counts}" if counts else subject.name)]
    if subject.last_edit:
        lines.append(story_lines(subject.last_edit, (), style, "Last edited")[0])
    return lines


def _earlier_fix_lines(fix: EarlierFix, style: Style) -> list[str]:
    when = style.date(fix.error.latest.at, fix.error.id)
    lines = [
        f"This error was seen before, on {when}, and fixed in {style.text(', '.join(fix.paths))}"
    ]
    return [*lines, *story_lines(fix.story, (), style, "Fixed")] if fix.story else lines


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."
