"""Finding the decisions in a turn, with their reasons."""

from tokenmizer_lsp.extract.decisions.facts import decide

__all__ = ["decide"]
