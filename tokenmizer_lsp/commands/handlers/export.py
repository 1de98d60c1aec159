"""The `export` command."""

from __future__ import annotations

from typing import Any

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.commands.memory import GIT_PATIENCE_S, Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall.exports.document import graph_document
from tokenmizer_lsp.recall.exports.markdown import to_markdown
from tokenmizer_lsp.recall.exports.mermaid import to_mermaid
from tokenmizer_lsp.recall.exports.page import to_page
from tokenmizer_lsp.recall.story import commits_of


def export(memory: Memory, *, format: str = "json") -> Result:
    # Without git's answer, a decision whose code is gone would be exported as if it stood.
    memory.lookup(GIT_PATIENCE_S)
    document = graph_document(map(memory.as_json, memory.store.nodes()), memory.store.edges())
    match format:
        case "markdown":
            return {"text": to_markdown(document, memory.checkout.name)}
        case "mermaid":
            return {"text": to_mermaid(document)}
        case "html":
            # A change to excluded files alone has no files to show, and is left out.
            shown = filter(memory.lookup().files_of, memory.store.changes())
            changes = [_for_page(memory, change) for change in shown]
            return {"text": to_page(document, changes, memory.checkout.name)}
    return dict(document)


def _for_page(memory: Memory, change: Change) -> dict[str, Any]:
    public, lookup = memory.change_json(change), memory.lookup()
    reasons = {
        lookup.locate(path) or path: edit.reason.text
        for edit in reversed(change.edits)
        for path in edit.paths
        if edit.reason
    }
    commits = commits_of(lookup, change)
    return public | {
        "branch": change.branch,
        "fileReasons": [(path, reasons[path]) for path in public["files"] if path in reasons],
        "commits": [{"hash": commit.hash, "subject": commit.subject} for commit in commits],
        "decisions": [decision["id"] for decision in public["decisions"]],
    }
