"""`serve`: LSP on stdio, or the socket alone."""

from __future__ import annotations

import argparse

from tokenmizer_lsp.cli.arguments import verb_parser
from tokenmizer_lsp.cli.verbs import VERBS


def main(argv: list[str]) -> int:
    parser = verb_parser("serve", VERBS["serve"])
    parser.add_argument("--stdio", action="store_true", help="speak LSP on stdio (the default)")
    parser.add_argument("--socket", action="store_true", help="serve the socket, with no editor")
    parser.add_argument(
        "--idle", metavar="SECONDS", type=float, default=900, help="with --socket: when to exit"
    )
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    given = parser.parse_args(argv)
    if given.socket:
        from tokenmizer_lsp.rpc.daemon import serve_socket

        serve_socket(given.workspace, given.idle)
        return 0
    from tokenmizer_lsp.lsp.server import serve_stdio

    return serve_stdio()
