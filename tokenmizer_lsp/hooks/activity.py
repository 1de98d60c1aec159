"""Small notes that outlast a hook: when it last ran, its last fault, and who was told what."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import Any

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.files import remove_older, replace_file
from tokenmizer_lsp.workspace.working_tree import path_digest

_SESSIONS_KEPT_S = 30 * 86400

HookNote = dict[str, Any]


def read_note(path: str) -> HookNote:
    """Empty if it is missing or damaged."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        if isinstance(note := json.load(file), dict):
            return note
    return {}


def write_note(path: str, note: HookNote) -> None:
    """A full or read-only disk must not cost the caller its answer."""
    with suppress(OSError):
        locations.make_private(os.path.dirname(path))
        replace_file(path, json.dumps(note).encode(), durable=False)


def record(assistant: str, kind: str, **details: str) -> None:
    """Note the latest `hook` run, hook `fault` or `mcp` connection of an assistant."""
    write_note(_path(f"{assistant}.{kind}.json"), {"at": time.time(), **details})


def latest(assistant: str, kind: str) -> HookNote:
    note = read_note(_path(f"{assistant}.{kind}.json"))
    return note if isinstance(note.get("at"), float) else {}


def session_note(session: str) -> HookNote:
    return read_note(_path("sessions", path_digest(session)))


def note_session(session: str, **note: object) -> None:
    write_note(_path("sessions", path_digest(session)), note)
    drop_old_sessions()


def is_first_time(occasion: str) -> bool:
    """True once, also among hooks that run together. False if that cannot be noted."""
    try:
        locations.make_private(_path("sessions"))
        open(_path("sessions", path_digest(occasion)), "x", opener=locations.open_private).close()
    except OSError:
        return False
    return True


def drop_old_sessions() -> None:
    remove_older(_path("sessions"), _SESSIONS_KEPT_S)


def _path(*names: str) -> str:
    return os.path.join(locations.data_folder(), "assistants", *names)
