"""Every reader, and which of them reads a given file."""

from __future__ import annotations

from pathlib import Path
from pkgutil import resolve_name

from tokenmizer_lsp.assistants.catalog import ASSISTANTS
from tokenmizer_lsp.assistants.parsing.reader import Reader
from tokenmizer_lsp.assistants.parsing.streams import head_of
from tokenmizer_lsp.assistants.parsing.tailing import array_as_lines
from tokenmizer_lsp.base.errors import UserError

_HEAD_BYTES = 1 << 20

READERS: tuple[Reader, ...] = tuple(
    resolve_name(f"{__package__}.{one.reader}")() for one in ASSISTANTS.values()
)


def reader_for(path: Path) -> Reader:
    """The reader for this file, told from its content."""
    try:
        head = head_of(path, _HEAD_BYTES)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from None
    if not head.strip():
        raise UserError(f"{path} is empty.")
    heads = [head, *filter(None, [array_as_lines(head)])]
    for reader in READERS:
        if any(reader.recognises(path, each) for each in heads):
            return reader
    known = ", ".join(reader.assistant for reader in READERS)
    raise UserError(f"{path} is not a transcript in a known format ({known}).")
