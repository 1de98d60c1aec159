"""The code lens and the code actions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.lsp.features.editor import Editor
from tokenmizer_lsp.lsp.features.hover import LISTING_PATIENCE_S
from tokenmizer_lsp.recall import cards
from tokenmizer_lsp.recall.error_places import errors_in
from tokenmizer_lsp.recall.hover import card_at, file_decisions
from tokenmizer_lsp.recall.lookup import Lookup

_TITLE_CHARS = 60
_MAX_COMMENT_LINES = 6
_COMMENT = re.compile(r"\s*(?:#+ |//[/!]? ?|-- |;+ |/?\*+ |<!-- )(.*)")
_BECAUSE = re.compile(r",? because ", re.IGNORECASE)


def code_lenses(editor: Editor, params: types.CodeLensParams) -> list[types.CodeLens]:
    uri = params.text_document.uri
    located = editor.locate(uri)
    if not located or not located.memory.settings.code_lens:
        return []
    memory, path = located
    with memory.tree.hurried(LISTING_PATIENCE_S):
        lookup = memory.lookup()
        decisions, errors = file_decisions(lookup, path), errors_in(lookup, path)
        title = cards.tally(len(decisions), len(errors), len(lookup.edits(path)))
    if not title:
        return []
    if editor.server.command_links:
        command = types.Command(title, "tokenmizer.ui.fileDecisions", arguments=[{"uri": uri}])
    else:
        command = _shown(memory, title, "tokenmizer.file", uri=uri)
    top = types.Range(types.Position(0, 0), types.Position(0, 0))
    return [types.CodeLens(top, command)]


def code_actions(
    editor: Editor, params: types.CodeActionParams
) -> list[types.Command | types.CodeAction]:
    located = editor.locate(params.text_document.uri)
    if not located:
        return []
    memory, path = located
    with memory.tree.hurried(LISTING_PATIENCE_S):
        offered = [
            (types.CodeActionKind.QuickFix, each)
            for each in _for_errors(editor, memory, path, params.range)
        ]
        # Offered unasked, these would light the editor's bulb on nearly every line.
        if params.context.trigger_kind != types.CodeActionTriggerKind.Automatic:
            offered += [
                (types.CodeActionKind.Empty, each)
                for each in _for_line(editor, memory, path, params)
            ]
    if only := params.context.only:
        offered = [(kind, command) for kind, command in offered if kind in only]
    if not editor.can("text_document.code_action.code_action_literal_support"):
        return [command for _, command in offered]
    return [
        types.CodeAction(command.title, kind=kind, command=command) for kind, command in offered
    ]


def _command(memory: Memory, title: str, name: str, **argument: Any) -> types.Command:
    return types.Command(title, name, arguments=[{**argument, "workspace": memory.root.as_uri()}])


def _shown(memory: Memory, title: str, name: str, **argument: Any) -> types.Command:
    return _command(memory, title, name, **argument, show=True)


def _open_turn(editor: Editor, memory: Memory, title: str, source_id: str) -> types.Command:
    if editor.server.command_links:
        return _command(memory, title, "tokenmizer.ui.openTurn", id=source_id)
    return _shown(memory, title, "tokenmizer.turn", id=source_id)


def _for_errors(
    editor: Editor, memory: Memory, path: str, selection: types.Range
) -> Iterator[types.Command]:
    here = range(selection.start.line, selection.end.line + 1)
    errors = [node for node, place in errors_in(memory.lookup(), path) if place.line in here]
    for node in errors[: cards.MAX_DECISIONS] if memory.settings.diagnostics else ():
        label = clip(node.label, _TITLE_CHARS)
        yield _command(memory, f"Mark resolved: {label}", "tokenmizer.resolve", id=node.id)
        yield _open_turn(editor, memory, f"Open the conversation: {label}", node.id)
        yield _command(memory, f"Forget for good: {label}", "tokenmizer.forget", id=node.id)


def _for_line(
    editor: Editor, memory: Memory, path: str, params: types.CodeActionParams
) -> Iterator[types.Command]:
    lookup, uri, line = memory.lookup(), params.text_document.uri, params.range.start.line
    card = card_at(lookup, path, line, None, "file")
    if card.story:
        yield _open_turn(
            editor, memory, "Open the conversation that wrote this line", card.story.edit.id
        )
    if editor.server.command_links:
        yield _command(
            memory, "Record a decision here", "tokenmizer.ui.remember", uri=uri, line=line
        )
    elif comment := _comment(lookup, path, params.range):
        # LSP cannot ask for text, so in a bare client the decision is written as a comment.
        text, *reason = _BECAUSE.split(comment, 1)
        yield _shown(
            memory, "Record this comment as a decision", "tokenmizer.remember",
            text=text, uri=uri, line=line, **({"because": reason[0]} if reason else {}),
        )  # fmt: skip
    for node in [*card.decisions, *card.about_file][: cards.MAX_DECISIONS]:
        label, verb = clip(node.label, _TITLE_CHARS), "Unpin" if node.pinned else "Pin"
        yield _shown(memory, f"{verb}: {label}", "tokenmizer.pin", id=node.id, off=node.pinned)
        yield _shown(memory, f"Retire: {label}", "tokenmizer.retire", ids=[node.id])
        # Our plugins ask first, but a bare client cannot, so the title is the only warning.
        yield _command(memory, f"Forget for good: {label}", "tokenmizer.forget", id=node.id)


def _comment(lookup: Lookup, path: str, selection: types.Range) -> str:
    """The text of the comment that starts at the selection, if it has a few words."""
    words: list[str] = []
    for line in range(selection.start.line, selection.start.line + _MAX_COMMENT_LINES):
        found = _COMMENT.match(lookup.line_text(path, line)[:500])
        if not found or not found[1].strip():
            break
        words += found[1].rstrip().removesuffix("*/").removesuffix("-->").split()
    return " ".join(words) if len(words) >= 3 else ""
