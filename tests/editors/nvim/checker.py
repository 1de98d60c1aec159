"""A second language server, which reports each line that looks a code up as it was typed."""

from lsprotocol import types
from pygls.lsp.server import LanguageServer

server = LanguageServer("checker", "1")


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def check(params):
    document = server.workspace.get_text_document(params.text_document.uri)
    found = [
        types.Diagnostic(
            types.Range(types.Position(number, 4), types.Position(number, 10)),
            "KeyError: 'save10'",
            types.DiagnosticSeverity.Error,
            source="checker",
        )
        for number, line in enumerate(document.lines)
        if "RATES[code]" in line
    ]
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, found))


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(_):
    return types.Hover("from the checker")


server.start_io()
