"""Lists of nodes as plain text for a person."""

from __future__ import annotations

from collections.abc import Sequence

from tokenmizer_lsp.base.display import day, one_line
from tokenmizer_lsp.base.facts import Node

NOTHING_YET = (
    "Nothing is remembered about this project yet. It fills as you work here with an assistant; "
    "`tokenmizer-lsp doctor` shows where transcripts were looked for."
)


def node_list(nodes: Sequence[Node], newest_at: float) -> str:
    """One aligned line a node, opening with the id that `pin`, `resolve` and `forget` take."""
    rows = [(node.id, node.type, node.status, day(node.updated_at, newest_at)) for node in nodes]
    return table([(*row, one_line(node.label)) for row, node in zip(rows, nodes, strict=True)])


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
