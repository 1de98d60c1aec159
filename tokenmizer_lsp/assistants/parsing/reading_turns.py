"""Knowing a turn in which an assistant reads the history for us, and so only repeats it."""

from __future__ import annotations

import re

OPENING = "Read this project's unread history for tokenmizer-lsp."
"""How our MCP prompt starts."""

_PROMPT = re.compile(rf"{re.escape(OPENING)}|/\S{{0,10}}tokenmizer\S{{0,10}}[_:.]read\b")
_TOOL = re.compile(r"tokenmizer.{0,20}(?:unread|annotate)$")
_COMMAND = re.compile(r"""(?:^|[;&|(]) ?\S{0,200}tokenmizer[-_]lsp["']? (?:unread|annotate)\b""")


def is_reading_prompt(typed: str) -> bool:
    return bool(_PROMPT.match(typed))


def is_reading_tool(name: str) -> bool:
    """`name` includes the server's, joined in whatever way the host joins them."""
    return bool(_TOOL.search(name[-80:]))


def is_reading_command(command: str) -> bool:
    return "tokenmizer" in command and bool(_COMMAND.search(command[:1000]))
