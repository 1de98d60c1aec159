"""The little that a hook reads from and writes to a memory before, or without, opening it.

Importing the store takes about half of a hook's second, and more on a busy machine.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tokenmizer_lsp import __version__
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.files import modified_ns
from tokenmizer_lsp.hooks.activity import read_note, write_note
from tokenmizer_lsp.hooks.fence import session_context
from tokenmizer_lsp.ingest.freshness import nothing_unread
from tokenmizer_lsp.store import for_hooks
from tokenmizer_lsp.workspace.identity import Checkout
from tokenmizer_lsp.workspace.working_tree import path_digest

if TYPE_CHECKING:
    from tokenmizer_lsp.base.settings import Settings


def stamp(checkout: Checkout) -> list[object]:
    """All that a resume block depends on. Take it before the settings or the graph are read."""
    generation = for_hooks.generation(locations.repository_folder(checkout.repository_id))
    return [__version__, generation, checkout.branch(), _settings_stamp(checkout)]


def save_context(checkout: Checkout, made_at: list[object], context: str) -> None:
    # Something may have been forgotten while the block was being made.
    if made_at == stamp(checkout):
        note = {"stamp": made_at, "context": context, "code": _code_stamp(checkout, context)}
        write_note(_context_path(checkout), note)


def ensure_saved(checkout: Checkout, resume: Callable[[], dict[str, Any]]) -> None:
    """Unless one is saved, save the block of `resume`, which must read the settings afresh."""
    if not saved_context(checkout):
        made_at, block = stamp(checkout), resume()
        context = session_context(block["text"], ask_for_decisions=block["askForDecisions"])
        save_context(checkout, made_at, context)


def saved_context(checkout: Checkout) -> str:
    """What a new session was last given, if nothing that it depends on has changed since."""
    note = read_note(_context_path(checkout))
    return str(note.get("context", "")) if note and note.get("stamp") == stamp(checkout) else ""


def is_up_to_date(checkout: Checkout) -> bool:
    """Whether the saved block could be no better: nothing is unread, and the code is as it was."""
    note = read_note(_context_path(checkout))
    same_code = note.get("code") == _code_stamp(checkout, str(note.get("context")))
    return same_code and nothing_unread(checkout)


def is_surely_on(checkout: Checkout) -> bool:
    """Whether no settings could turn the memory off, or a block was made under today's."""
    if not any(_settings_stamp(checkout)):
        return True
    note = read_note(_context_path(checkout))
    same_settings = list(note.get("stamp", ()))[-1:] == [_settings_stamp(checkout)]
    return same_settings and "<tokenmizer-memory>" in str(note.get("context"))


def settings_if_any(checkout: Checkout) -> Settings | None:
    """None where there is no settings file, and so no need to load what reads one."""
    if not any(_settings_stamp(checkout)):
        return None
    from pathlib import Path

    from tokenmizer_lsp.base.settings import load_settings

    return load_settings(Path(checkout.root))[0]


def note_window(checkout: Checkout, session: str, model: str, tokens: int) -> None:
    """Tell the checkpoints how large this session's context is, and so that of its model's next."""
    # Transcripts name a model without a suffix such as [1m].
    for name in filter(None, (session, model.partition("[")[0])):
        for_hooks.note_window(locations.repository_folder(checkout.repository_id), name, tokens)


def _context_path(checkout: Checkout) -> str:
    # `forget` empties this folder.
    folder = os.path.join(locations.repository_folder(checkout.repository_id), "answers")
    return os.path.join(folder, f"session-start-{path_digest(checkout.root)}.json")


def _code_stamp(checkout: Checkout, context: str) -> list[int]:
    """Changes with each commit or checkout, and with any file that the block names."""
    words = {word.strip("`\"'().,;").partition(":")[0] for word in context.split() if "." in word}
    named = (os.path.join(checkout.root, word) for word in sorted(words) if word[:1].isalnum())
    return [*map(modified_ns, (os.path.join(checkout.git_folder, "logs", "HEAD"), *named))]


def _settings_stamp(checkout: Checkout) -> list[int]:
    project_file = os.path.join(checkout.root, ".tokenmizer.toml")
    return [modified_ns(locations.settings_file()), modified_ns(project_file)]
