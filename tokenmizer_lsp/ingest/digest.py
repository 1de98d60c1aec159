"""An event as the journal keeps it: secrets masked, paths relative, bulk reduced to its meaning."""

from __future__ import annotations

import re
from collections.abc import Callable

from msgspec.structs import replace

from tokenmizer_lsp.base.events import (
    Answer,
    Body,
    Command,
    Delegation,
    Edit,
    Event,
    Failure,
    Hunk,
    Plan,
    Prompt,
    Prose,
    Read,
    Statement,
    Todo,
)
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.checks import may_check
from tokenmizer_lsp.checks.failures import examined
from tokenmizer_lsp.checks.failures.tasks import TextOf
from tokenmizer_lsp.compact.journal import for_journal
from tokenmizer_lsp.extract.outline import outline
from tokenmizer_lsp.ingest.placing import SessionPlace
from tokenmizer_lsp.workspace.anchors import fingerprint
from tokenmizer_lsp.workspace.line_keys import packed_removals

MAX_PROSE_CHARS = 100_000
MAX_COMMAND_CHARS = 3000
FAILED_OUTPUT_CHARS = 1200
PASSED_OUTPUT_CHARS = 160
OUTSIDE = ".."
"""The `cwd` of an event that happened outside the repository."""

_DELIVERING = re.compile(
    r"\b(?:gh|glab) |\bgit .{0,200}?\b(?:commit|push|merge|cherry-pick|revert|rebase)\b"
)
# The lines that say what became of the work: a commit made, a push refused, a pull request opened.
_RECEIPT = re.compile(
    r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] .{1,200}|^ ?! \[(?:remote )?rejected\]"
    r"|https?://\S{1,200}/(?:pull|merge_requests)/\d+",
    re.MULTILINE,
)
_MAX_RECEIPTS = 4

CodeAt = Callable[[str, int, float], str]
"""The text of a file's line as it was at a time, or nothing if that cannot be known."""


def digest(
    event: Event, place: SessionPlace, code_at: CodeAt, text_of: TextOf = lambda _: None
) -> Event | None:
    """None for an event that concerns a file outside the repository, or an excluded one."""
    cwd = place.relative(".", event.cwd)
    body = _body(event, place, code_at, text_of)
    return replace(event, body=body, cwd=OUTSIDE if cwd is None else cwd) if body else None


def _body(event: Event, place: SessionPlace, code_at: CodeAt, text_of: TextOf) -> Body | None:
    def words(text: str) -> str:
        return place.shortened(mask(text))[:MAX_PROSE_CHARS]

    def located(path: str) -> str | None:
        return place.relative(path, event.cwd)

    match body := event.body:
        case Prompt() | Prose() | Plan() | Todo():
            return replace(body, text=words(body.text))
        case Answer():
            question, answer, detail = map(words, (body.question, body.answer, body.detail))
            return Answer(question, answer, detail, tuple(map(words, body.others)))
        case Delegation():
            return replace(body, purpose=words(body.purpose))
        case Statement():
            label, quote, rationale = map(words, (body.label, body.quote, body.rationale))
            files = tuple(filter(None, map(located, body.files)))
            rejected = tuple(map(words, body.rejected))
            return replace(
                body, label=label, quote=quote, rationale=rationale, files=files, rejected=rejected
            )
        case Read():
            path = located(body.path)
            return Read(path) if path else None
        case Edit():
            return _edit(body, located)
        case Command():
            command = mask(body.command)
            # Most output is the text of files. None of that is kept, so it needs no masking.
            is_kept = body.exit_code or may_check(command) or _receipts(command, body.output)
            output = mask(body.output) if is_kept else body.output
            judged = examined(Command(command, output, body.exit_code), located, text_of)
            return replace(
                judged,
                command=place.shortened(judged.command)[:MAX_COMMAND_CHARS],
                output=_kept_output(judged, place) if is_kept else "",
                failures=tuple(_with_code(f, event.at, place, code_at) for f in judged.failures),
                changes=tuple(map(_summarised, judged.changes)),
            )
        case _:
            return body


def _edit(edit: Edit, located: Callable[[str], str | None]) -> Edit | None:
    path = located(edit.path)
    if not path:
        return None
    masked = tuple(Hunk(mask(hunk.old), mask(hunk.new)) for hunk in edit.hunks)
    moved_to = (edit.moved_to and located(edit.moved_to)) or ""
    return _summarised(Edit(path, edit.change, masked, moved_to))


def _summarised(edit: Edit) -> Edit:
    """An edit, already masked, with its text replaced by anchors, an outline, names and words."""
    if not edit.hunks:
        return edit
    declared, names, words = outline(edit.path, edit.hunks)
    anchors, removed = fingerprint(edit.hunks), packed_removals(edit.hunks)
    return replace(
        edit, hunks=(), anchors=anchors, outline=declared, names=names, words=words, removed=removed
    )


def _receipts(command: str, output: str) -> list[str]:
    may_hold = "] " in output or "/pull/" in output or "/merge_requests/" in output
    return (
        _RECEIPT.findall(output)[:_MAX_RECEIPTS] if may_hold and _DELIVERING.search(command) else []
    )


def _kept_output(command: Command, place: SessionPlace) -> str:
    receipts = _receipts(command.command, command.output)
    if command.verdict == "unknown" and not command.exit_code:
        return "\n".join(receipts)
    room = FAILED_OUTPUT_CHARS if command.verdict == "failed" else PASSED_OUTPUT_CHARS
    kept = for_journal(command.command, place.shortened(command.output), command.exit_code, room)
    return "\n".join([*(receipt for receipt in receipts if receipt not in kept), kept])


def _with_code(failure: Failure, at: float, place: SessionPlace, code_at: CodeAt) -> Failure:
    frames = failure.frames
    if frames and frames[0].line and not frames[0].code:
        deepest = frames[0]
        frames = (replace(deepest, code=mask(code_at(deepest.path, deepest.line, at))), *frames[1:])
    return replace(failure, message=place.shortened(failure.message), frames=frames)
