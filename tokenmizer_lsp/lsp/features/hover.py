"""The hover: a line's story, what the name under the cursor refers to, and the decisions."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from lsprotocol import types

from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.lsp.features.editor import Editor
from tokenmizer_lsp.recall import cards
from tokenmizer_lsp.recall.hover import card_at

LISTING_PATIENCE_S = 0.05
"""How long a request waits for the first listing of the tree, which only partial names need."""


def hover(editor: Editor, params: types.HoverParams) -> types.Hover | None:
    located = editor.locate(params.text_document.uri)
    if not located or located.memory.settings.hover == "off":
        return None
    memory, path = located
    formats = editor.can("text_document.hover.content_format") or ()
    markdown = types.MarkupKind.Markdown in formats
    with memory.tree.hurried(LISTING_PATIENCE_S):
        lookup, line = memory.lookup(), params.position.line
        lookup.commits.refresh(lookup.generation)
        column = editor.column(lookup.line_text(path, line), params.position.character)
        card = card_at(lookup, path, line, column, memory.settings.hover)
    style = cards.Style(lookup.newest_at, lookup.branch, markdown)
    if markdown and editor.server.command_links:
        file_link = _link("fileDecisions", uri=params.text_document.uri)
        style = replace(style, link=partial(_turn_link, memory), file_link=file_link)
    text = cards.render(card, style)
    kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text)) if text else None


def _turn_link(memory: Memory, source_id: str) -> str:
    return _link("openTurn", id=source_id, workspace=memory.root.as_uri())


def _link(command: str, **argument: str) -> str:
    return f"command:tokenmizer.ui.{command}?{quote(json.dumps([argument]), safe='')}"
