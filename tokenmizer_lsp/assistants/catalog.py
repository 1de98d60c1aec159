"""Every assistant that we know, each declared once. Hooks import this, so it imports little."""

from __future__ import annotations

import re
from typing import NamedTuple

# An id comes from a transcript, so only what every shell reads as one plain word is passed on.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}")


class Assistant(NamedTuple):
    reopen: str = ""
    """The command that reopens a session, which `{}` stands for."""


ASSISTANTS = {
    "codex": Assistant(reopen="codex resume {}"),
    "copilot-cli": Assistant(reopen="copilot --resume={}"),
    "gemini-cli": Assistant(reopen="gemini --resume {}"),
    "claude-code": Assistant(reopen="claude --resume {}"),
    "opencode": Assistant(reopen="opencode --session {}"),
    "cline": Assistant(reopen="cline --id {}"),
}


def reopen_command(assistant: str, session: str) -> str | None:
    """What to type in the project's folder to go on with this session, if anything does that."""
    known = ASSISTANTS.get(assistant)
    if known and known.reopen and _PLAIN_ID.fullmatch(session):
        return known.reopen.format(session)
    return None
