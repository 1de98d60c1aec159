"""The `export` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall.exports.document import graph_document

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory


def export(memory: Memory, *, format: str = "json") -> Result:
    document = graph_document(map(memory.as_json, memory.store.nodes()), memory.store.edges())
    return dict(document)
