"""A turn, or a whole conversation, as a Markdown document, made from the journal."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.base import events
from tokenmizer_lsp.base.display import (
    assistant_name,
    backticks,
    clip,
    day,
    iso,
    markdown_code,
    markdown_text,
    one_line,
    printable,
)
from tokenmizer_lsp.base.events import Event
from tokenmizer_lsp.base.turns import Turn

_MAX_OUTPUT_LINES = 20


def title_of(cited: Event, request: str, newest_at: float) -> str:
    head = f"{assistant_name(cited.assistant)}, {day(cited.at, newest_at)}"
    return f"{head}: {clip(request, 60)}" if request else head


def render(turns: Sequence[Turn], cited: Event | None, title: str, reopen: str = "") -> str:
    """Whatever was said stands in fenced blocks, so none of it can act as Markdown or HTML."""
    first = cited or turns[0].events[0]
    facts = [f"Session {first.session}", iso(first.at)]
    facts += [f"branch {first.branch}"] if first.branch else []
    facts += ["a sub-agent's work"] if first.agent else []
    blocks = [f"# {_inline(title)}", _inline(" · ".join(facts))]
    blocks += [f"To carry on with it, run {markdown_code(reopen)}"] if reopen else []
    rewound = {turn.events[0].id for turn in turns if turn.abandoned}
    speaker = ""
    for event in (event for turn in turns for event in turn.events):
        if not (block := _block(event)):
            continue
        by_user = isinstance(event.body, events.Prompt | events.Answer)
        name = "You" if by_user else assistant_name(event.assistant)
        if name != speaker or event.id in rewound:
            speaker = name
            blocks.append(f"## {_inline(name)}" + " (rewound afterwards)" * (event.id in rewound))
        if cited and event.id == cited.id:
            blocks.append("**▶ This step**")
        if block.startswith("- ") and blocks[-1].startswith("- "):
            blocks[-1] += f"\n{block}"
        else:
            blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def _block(event: Event) -> str:
    match event.body:
        case events.Prompt(text=text) | events.Prose(text=text):
            return _fenced(text, "markdown")
        case events.Plan(text=text, approved=approved):
            verdict = {True: ", approved", False: ", refused", None: ""}[approved]
            return f"Plan{verdict}:\n\n{_fenced(text, 'markdown')}"
        case events.Answer(question=question, answer=answer):
            return _fenced(f"{question}\n-> {answer}", "text")
        case events.Statement(quote=quote, rationale=reason):
            return _fenced(quote if reason in quote else f"{quote}\n{reason}", "markdown")
        case events.Command() as command:
            return _command(command)
        case events.Edit(path=path, change=change, moved_to=target):
            verb = {"create": "Created", "update": "Edited", "delete": "Deleted"}[change]
            return _item(f"Moved {path} to {target}" if target else f"{verb} {path}")
        case events.Read(path=path):
            return _item(f"Read {path}")
        case events.Todo(text=text, status=status) if text:
            return _item(f"To do ({status.replace('_', ' ')}): {text}")
        case events.Delegation(purpose=purpose) if purpose:
            return _item(f"Started a sub-agent: {purpose}")
    return ""


def _command(command: events.Command) -> str:
    if command.verdict != "failed":
        passed = " (passed)" if command.verdict == "passed" else ""
        return f"- Ran {markdown_code(clip(command.command, 160))}{passed}"
    lines = command.output.strip().splitlines() or [each.message for each in command.failures]
    if len(lines) > _MAX_OUTPUT_LINES:
        left_out = len(lines) - _MAX_OUTPUT_LINES
        lines = [f"[{left_out} earlier lines left out]", *lines[left_out:]]
    status = f"[failed with status {command.exit_code}]" if command.exit_code else "[failed]"
    return _fenced("\n".join([f"$ {clip(command.command, 400)}", *lines, status]), "console")


def _inline(text: str) -> str:
    return markdown_text(one_line(text))


def _item(text: str) -> str:
    return f"- {_inline(text)}"


def _fenced(text: str, language: str) -> str:
    text = printable(text).strip("\n")
    fence = backticks(text, 3)
    return f"{fence}{language}\n{text}\n{fence}" if text else ""
