"""Putting a command's result on the screen, for clients that would discard it."""

from __future__ import annotations

import asyncio
import os
import re
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.base.files import remove
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.lsp.features.editor import Editor

DOCUMENTS_FOLDER = "documents"
_MAX_DOCUMENTS = 20
_MAX_SHORT_CHARS = 160
_MAX_MESSAGE_CHARS = 2000
_REPLY_TIMEOUT_S = 5
_MARKDOWN = ("turn", "session", "review", "log")
_LINK = re.compile(r"\]\(")


async def show(editor: Editor, memory: Memory, name: str, result: Result) -> None:
    """A short result is a message. A long one is a read-only document, if the client opens one."""
    text = printable(str(result.get("text") or result.get("explanation", ""))).strip()
    is_short = len(text) <= _MAX_SHORT_CHARS and "\n" not in text
    if not is_short and editor.can("window.show_document.support"):
        with suppress(OSError, JsonRpcException, TimeoutError):
            path = _write(memory, name, text)
            params = types.ShowDocumentParams(path.as_uri(), take_focus=True)
            asked = editor.server.window_show_document_async(params)
            reply = await asyncio.wait_for(asked, _REPLY_TIMEOUT_S)
            if reply and reply.success:
                return
    if len(text) > _MAX_MESSAGE_CHARS:
        text = f"{text[:_MAX_MESSAGE_CHARS]}…\n(`tokenmizer-lsp {name}` prints the rest)"
    if text:
        _message(editor, text, types.MessageType.Info)


def warn(editor: Editor, warning: str) -> None:
    _message(editor, printable(warning)[:_MAX_MESSAGE_CHARS], types.MessageType.Warning)


def _message(editor: Editor, text: str, level: types.MessageType) -> None:
    # Some editors make links, even to commands, of Markdown in a message.
    editor.server.window_show_message(types.ShowMessageParams(level, _LINK.sub("] (", text)))


def _write(memory: Memory, name: str, text: str) -> Path:
    """Named by its content, so that an editor never shows a stale copy."""
    folder = memory.folder / DOCUMENTS_FOLDER
    locations.make_private(folder)
    path = folder / f"{name}-{stable_id(text)[:8]}.{'md' if name in _MARKDOWN else 'txt'}"
    with suppress(FileExistsError):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o400)
        with os.fdopen(descriptor, "wb") as file:
            file.write(f"{text}\n".encode("utf-8", "replace"))
    others = sorted((each for each in folder.iterdir() if each != path), key=os.path.getmtime)
    for old in others[:-_MAX_DOCUMENTS]:
        remove(old)
    return path
