"""Current decisions as workspace symbols, each at its line or at the top of its file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from lsprotocol import types

from tokenmizer_lsp.base.display import one_line
from tokenmizer_lsp.base.facts import IN_FORCE
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.lsp.features.editor import Editor
from tokenmizer_lsp.lsp.features.hover import LISTING_PATIENCE_S
from tokenmizer_lsp.prose.words import terms

_MAX_SYMBOLS = 50
_MAX_CANDIDATES = 200


def workspace_symbols(
    editor: Editor, params: types.WorkspaceSymbolParams
) -> list[types.SymbolInformation]:
    found: list[types.SymbolInformation] = []
    for memory in editor.server.memories():
        if memory.enabled:
            with memory.tree.hurried(LISTING_PATIENCE_S):
                found += _symbols(editor, memory, params.query[:200])
    return found


def _symbols(editor: Editor, memory: Memory, query: str) -> Iterator[types.SymbolInformation]:
    lookup, typed = memory.lookup(), query.lower().split()
    # The last word may be half typed, which the index does not find but the newest may show.
    candidates = [*lookup.search(terms(query), "decision", _MAX_CANDIDATES)]
    candidates += memory.store.nodes(["decision"], statuses=IN_FORCE, limit=_MAX_CANDIDATES)
    matching = {
        node.id: node
        for node in candidates
        if node.current and all(word in node.label.lower() for word in typed)
    }
    standing = (n for n in map(memory.present, matching.values()) if n.code in ("present", ""))
    for node in islice(standing, _MAX_SYMBOLS):
        if path := next(filter(memory.tree.exists, node.files), None):
            start = types.Position(max(node.line - 1, 0) if path == node.files[0] else 0, 0)
            yield types.SymbolInformation(
                location=types.Location(editor.uri_of(memory, path), types.Range(start, start)),
                name=one_line(node.label),
                kind=types.SymbolKind.String,
                container_name="decision",
            )
