"""`mcp`: the memory as tools for an assistant."""

from __future__ import annotations

import asyncio
import gc
import os

from tokenmizer_lsp.assistants.catalog import HOOKED
from tokenmizer_lsp.cli.arguments import verb_parser
from tokenmizer_lsp.cli.verbs import VERBS


def main(argv: list[str]) -> int:
    parser = verb_parser("mcp", VERBS["mcp"])
    parser.add_argument(
        "--assistant", choices=HOOKED, help="who starts it, so that `doctor` can say it has"
    )
    parser.set_defaults(workspace=None)
    given = parser.parse_args(argv)
    # The SDK makes hundreds of models as it is imported, and none of them is garbage.
    gc.disable()
    from tokenmizer_lsp.mcp.roots import Roots
    from tokenmizer_lsp.mcp.server import serve

    gc.freeze()
    gc.enable()
    roots = Roots(given.workspace or os.getcwd(), fixed=bool(given.workspace))
    asyncio.new_event_loop().run_until_complete(serve(roots, given.assistant))
    # A normal exit would wait for an import that nobody wants the answer to any more.
    os._exit(0)
