"""What is shown about a line, a name or a file, as Markdown or as plain text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tokenmizer_lsp.base.display import assistant_name, clip, counted, day, markdown_text, one_line
from tokenmizer_lsp.base.events import NOT_CONVERSATIONS
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.recall.story import Story, repeats

MAX_DECISIONS = 3
_GLANCE_WORDS = 60
_ASKED_CHARS = 130
_WHY_CHARS = 180
_REASON_CHARS = 110
_ERROR_CHARS = 90
_SENTENCE_END = re.compile(r" … |(?<=[a-z]{2}[.?!]) (?=[A-Z])|(?<=[。？！])")

Row = tuple[str, str]
"""A label such as `Why`, and remembered text that is not yet escaped."""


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


@dataclass(frozen=True, slots=True)
class Card:
    story: Story | None = None
    decisions: Sequence[Node] = ()
    """Those of this very line."""
    fixed: Sequence[Node] = ()
    earlier_fix: EarlierFix | None = None
    subject: Subject | None = None
    about_file: Sequence[Node] = ()
    """Best first. Only the first few are shown."""


@dataclass(frozen=True, slots=True)
class Style:
    newest_at: float
    branch: str = ""
    """Decisions made on any other branch, and with no code to show for it, say so."""
    markdown: bool = False
    link: Callable[[str], str] | None = None
    """The address that opens the turn behind a node's or an event's id."""
    file_link: str = ""
    """The address that lists all the file's decisions."""

    def text(self, text: str) -> str:
        return markdown_text(one_line(text)) if self.markdown else one_line(text)

    def strong(self, text: str) -> str:
        return f"**{self.text(text)}**" if self.markdown else self.text(text)

    def date(self, at: float, source_id: str) -> str:
        shown = day(at, self.newest_at)
        if self.markdown and self.link:
            return f'[{shown}]({self.link(source_id)} "Open the conversation")'
        return shown


def render(card: Card, style: Style, *, asked: bool = False) -> str:
    """The line's own story first. Unless the user `asked`, a bare name and date is not shown."""
    sections: list[list[str]] = []
    if card.story:
        lines = story_lines(card.story, style, card.decisions, card.fixed, brief=not asked)
        sections.append(lines if asked or card.story.title or len(lines) > 1 else [])
    else:
        sections.append(_some(card.decisions, MAX_DECISIONS, style))
    if card.earlier_fix:
        sections.append(_earlier_fix_lines(card.earlier_fix, style))
    shown = {node.id for node in card.decisions}
    room = max(MAX_DECISIONS - len(shown), 1)
    if subject := card.subject:
        named = [node for node in subject.decisions if node.id not in shown]
        counts = style.text(f"{subject.name}: {tally(len(subject.decisions), subject.errors)}")
        sections.append([counts, *_some(named, min(room, 2), style)])
        shown.update(node.id for node in named)
        room -= len(named)
    if room > 0:
        others = [node for node in card.about_file if node.id not in shown]
        sections.append(_some(others, room, style, style.file_link))
    gap, rule = ("  \n", "\n\n---\n\n") if style.markdown else ("\n", "\n---\n")
    return rule.join(gap.join(lines) for lines in sections if lines)


def story_lines(
    story: Story,
    style: Style,
    decisions: Sequence[Node] = (),
    fixed: Sequence[Node] = (),
    *,
    brief: bool = True,
) -> list[str]:
    has_more = story.title or story.reason or decisions
    request = "" if brief and has_more and not story.request_is_sure else story.request
    rows = story_rows(story.title, request, story.reason, decisions)
    if fixed:
        more = f", and {counted(len(fixed) - 1, 'other error')}" if len(fixed) > 1 else ""
        rows.append(("Fixed", clip(fixed[0].label, _ERROR_CHARS).rstrip(".") + more))
    rows = _at_a_glance(story.title, rows) if brief else rows
    return [heading(story, style), *(f"{label}: {style.text(text)}" for label, text in rows)]


def heading(story: Story, style: Style) -> str:
    """`Apply discount codes · Claude Code, 13 May · 4be1c09`"""
    edit = story.edit
    source = f"{style.text(assistant_name(edit.assistant))}, {style.date(edit.at, edit.id)}"
    title = style.strong(story.title.rstrip(".")) if story.title else ""
    return " · ".join(filter(None, (title, source, style.text(story.commit[:7]))))


def story_rows(title: str, request: str, reason: str, decisions: Sequence[Node]) -> list[Row]:
    """What was asked, why, and what was decided, without saying anything twice."""
    rows: list[Row] = []
    answers = (node.label for node in decisions if node.grade == "confirmed")
    if request and not any(repeats(request, other) for other in (title, *answers)):
        # A title that was cut from the request need not be read again.
        opening = title.removesuffix("…")
        rest = request.removeprefix(opening).lstrip(" .,:;") if opening else request
        rows.append(("Asked", f'"{request}"' if rest == request else f'"…{rest}"'))
    said = f"{title} {request}"
    decided: list[Row] = []
    # A reason that is a confirmed decision's own sentence is given with that decision.
    sure = (node for node in decisions if node.grade == "confirmed" and node.rationale)
    if any(repeats(node.label, reason) and repeats(node.rationale, reason) for node in sure):
        reason = ""
    for node in decisions:
        is_said = repeats(node.label, reason) or repeats(f"{node.label} {node.rationale}", said)
        if node.grade == "confirmed" or not is_said:
            label = "Decided" + (f" ({notes})" if (notes := ", ".join(_notes(node))) else "")
            decided.append((label, _with_reason(node, f"{said} {reason}")))
            said += f" {decided[-1][1]}"
    if reason and not repeats(reason, said):
        rows.append(("Why", reason))
    return rows + decided


def decision_line(node: Node, style: Style) -> str:
    label, reason = node.label.rstrip(" ."), _brief_reason(node)
    line = style.strong(label)
    if reason and reason.lower() not in label.lower():
        line += _joiner(label, reason) + style.text(reason)
    notes = _notes(node)
    elsewhere = all(each.branch not in ("", style.branch) for each in node.evidence)
    if style.branch and elsewhere and not node.edits:
        notes.append(f"on {style.text(node.latest.branch)}")
    ending = "" if (reason or label).endswith(("…", "!", "?")) else "."
    return f"{line}{ending} {', '.join([style.date(node.at, node.id), *notes])}"


def error_line(node: Node, style: Style) -> str:
    """`KeyError (pytest -q, Codex, 13 May)`: an error, what reported it, and when."""
    command = [clip(node.check.command, 80)] if node.check and node.check.command else []
    seen = [assistant_name(node.latest.assistant), day(node.latest.at, style.newest_at)]
    return style.text(f"{node.label} ({', '.join(command + seen)})")


def tally(decisions: int, errors: int, edits: int = 0) -> str:
    """`3 decisions · 1 open error`. Edits are counted only where there is nothing else."""
    counts = [(decisions, "decision"), (errors, "open error")]
    parts = [counted(number, noun) for number, noun in counts if number]
    return " · ".join(parts) or (counted(edits, "assistant edit") if edits else "")


def _at_a_glance(title: str, rows: list[Row]) -> list[Row]:
    """The rows cut to length. A second decision is left out if it would be too much."""
    kept: list[Row] = []
    words = len(title.split())
    for label, text in rows:
        if label == "Asked":
            text = f'"{_whole_sentences(text[1:-1], _ASKED_CHARS)}"'
        elif label == "Why":
            text = clip(text, _WHY_CHARS)
        words += len(text.split())
        is_second = label.startswith("Decided") and any("Decided" in other for other, _ in kept)
        if words <= _GLANCE_WORDS or not is_second:
            kept.append((label, text))
    return kept


def _whole_sentences(text: str, limit: int) -> str:
    """A request within a limit. The start of a further sentence would only puzzle."""
    ends = [end.start() for end in _SENTENCE_END.finditer(text, limit // 4, limit + 3)]
    return text[: ends[-1]] if ends and len(text) > limit else clip(text, limit)


def _notes(decision: Node) -> list[str]:
    inferred = decision.grade == "inferred" and not decision.pinned
    return ["inferred"] * inferred + ["contested"] * (decision.status == "contested")


def _brief_reason(decision: Node) -> str:
    """A long sentence that was inferred to be the reason is more often about something else."""
    if decision.latest.assistant in NOT_CONVERSATIONS:
        return decision.rationale.rstrip(" .")
    is_kept = decision.grade == "confirmed" or len(decision.rationale) <= _REASON_CHARS
    return clip(decision.rationale.rstrip(" ."), _REASON_CHARS) if is_kept else ""


def _with_reason(decision: Node, said: str) -> str:
    label, reason = decision.label.rstrip(" ."), _brief_reason(decision)
    return label if not reason or repeats(reason, f"{said} {label}") else f"{label} ({reason})"


def _joiner(label: str, reason: str) -> str:
    if reason.startswith(("so ", "to ", "for ", "because ", "since ")):
        return ", "
    if ": " not in label and ": " not in reason:
        return ": "
    return ". " if reason[0].isupper() else "; "


def _some(decisions: Sequence[Node], room: int, style: Style, link: str = "") -> list[str]:
    lines = [decision_line(node, style) for node in decisions[:room]]
    if len(decisions) > room:
        more = f"{len(decisions) - room} more"
        lines.append(f"[{more}]({link})" if link and style.markdown else more)
    return lines


def _earlier_fix_lines(fix: EarlierFix, style: Style) -> list[str]:
    when = style.date(fix.error.latest.at, fix.error.id)
    lines = [
        f"This error was seen before, on {when}, and fixed in {style.text(', '.join(fix.paths))}"
    ]
    return [*lines, *story_lines(fix.story, style)] if fix.story else lines
