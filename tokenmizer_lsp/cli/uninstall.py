"""`uninstall ASSISTANT`."""

from __future__ import annotations

from tokenmizer_lsp.base.display import assistant_name
from tokenmizer_lsp.cli.install import apply, setup_parser
from tokenmizer_lsp.hooks.installation import Installation


def main(argv: list[str]) -> int:
    given = setup_parser("uninstall", "remove our hooks and MCP from an assistant").parse_args(argv)
    installation = Installation(given.assistant)
    installation.uninstall()
    if not apply(installation, dry_run=given.dry_run):
        print(f"Nothing of ours is in {assistant_name(given.assistant)}'s settings.")
    return 0
