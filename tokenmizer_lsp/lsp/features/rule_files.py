"""What is wrong in a compaction rule file, shown while it is open."""

from __future__ import annotations

from lsprotocol import types

from tokenmizer_lsp.base.display import one_line
from tokenmizer_lsp.lsp.features.editor import SOURCE, Editor
from tokenmizer_lsp.workspace import paths


class RuleFiles:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._with_problems: set[str] = set()

    def check(self, uri: str) -> None:
        """After a document was opened, changed or closed."""
        diagnostics = self._diagnostics(uri) if uri.endswith(".json") and "rules" in uri else []
        if diagnostics or uri in self._with_problems:
            params = types.PublishDiagnosticsParams(uri, diagnostics)
            self._editor.server.text_document_publish_diagnostics(params)
        (self._with_problems.add if diagnostics else self._with_problems.discard)(uri)

    def _diagnostics(self, uri: str) -> list[types.Diagnostic]:
        from tokenmizer_lsp.compact.rules import is_rule_file, problems_in

        editor, path = self._editor, paths.from_uri(uri)
        if located := editor.locate(uri):
            path = str(located.memory.root / located.path)
        text = editor.texts.get(uri)
        if text is None or not any(
            is_rule_file(each.root, path) for each in editor.server.memories()
        ):
            return []
        lines = text.split("\n")
        placed = ((min(line, len(lines) - 1), message) for line, message in problems_in(path, text))
        return [
            types.Diagnostic(
                editor.range_on(line, lines[line]),
                one_line(message),
                types.DiagnosticSeverity.Error,
                source=SOURCE,
            )
            for line, message in placed
        ]
