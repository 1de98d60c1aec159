"""The `export` command."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall.exports.document import graph_document
from tokenmizer_lsp.recall.exports.markdown import to_markdown
from tokenmizer_lsp.recall.exports.mermaid import to_mermaid
from tokenmizer_lsp.recall.exports.page import to_page

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory


def export(memory: Memory, *, format: str = "json") -> Result:
    document = graph_document(map(memory.as_json, memory.store.nodes()), memory.store.edges())
    match format:
        case "markdown":
            return {"text": to_markdown(document, memory.checkout.name)}
        case "mermaid":
            return {"text": to_mermaid(document)}
        case "html":
            return {"text": to_page(document, memory.checkout.name)}
    return dict(document)
