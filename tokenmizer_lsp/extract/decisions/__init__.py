"""Finding the decisions in a turn, with their reasons."""

from tokenmizer_lsp.extract.decisions.facts import decide
from tokenmizer_lsp.extract.decisions.selection import FIRM

__all__ = ["FIRM", "decide"]
