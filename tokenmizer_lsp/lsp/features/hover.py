"""The hover: a line's story, what the name under the cursor refers to, and the decisions."""

from __future__ import annotations

import json
from functools import partial
from urllib.parse import quote

from lsprotocol import types

from tokenmizer_lsp.commands.handlers.code_lookup import Lookup
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.lsp.features.editor import Editor
from tokenmizer_lsp.recall import cards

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
        lookup, line = Lookup(memory), params.position.line
        column = editor.column(lookup.line_text(path, line), params.position.character)
        card = lookup.card(path, line, column, whole_file=memory.settings.hover == "file")
    link = partial(_turn_link, memory) if editor.server.command_links else None
    text = cards.render(card, lookup.style(markdown=markdown, link=link))
    kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text)) if text else None


def _turn_link(memory: Memory, source_id: str) -> str:
    argument = json.dumps([{"id": source_id, "workspace": memory.root.as_uri()}])
    return f"command:tokenmizer.ui.openTurn?{quote(argument, safe='')}"
