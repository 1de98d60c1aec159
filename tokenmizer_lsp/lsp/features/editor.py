"""What is known of the client: its abilities, its open documents, its URIs and its columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from lsprotocol import types

from tokenmizer_lsp.base.decoding import with_line_feeds
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.workspace import paths

if TYPE_CHECKING:
    from tokenmizer_lsp.lsp.connection import Connection

SOURCE = "tokenmizer"
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Located(NamedTuple):
    memory: Memory
    path: str


class Editor:
    def __init__(self, server: Connection) -> None:
        self.server = server
        self.texts: dict[str, str] = {}
        """By URI. pygls's copy is kept empty: it takes a form feed for the end of a line."""
        self._open_uris: dict[Located, str] = {}

    def can(self, capability: str) -> Any:
        """A client capability by its dotted name, or None."""
        value: Any = self.server.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    def locate(self, uri: str) -> Located | None:
        """The memory that serves a document, if any does, and the document's path in it."""
        memory = self.server.memory_for(uri) if uri[:5].lower() == "file:" else None
        path = memory.tree.relative(uri) if memory and memory.enabled else None
        if not memory or not path or memory.store.hides_path(path):
            return None
        return Located(memory, path)

    def set_text(self, uri: str, text: str) -> Located | None:
        self.texts[uri] = text = with_line_feeds(text)
        # pygls applies each change to its own copy, one character of the line at a time.
        self.server.workspace.put_text_document(types.TextDocumentItem(uri, "", 0, ""))
        if located := self.locate(uri):
            located.memory.tree.buffers[located.path] = text
            self._open_uris[located] = uri
        return located

    def apply(
        self, uri: str, changes: Sequence[types.TextDocumentContentChangeEvent]
    ) -> Located | None:
        text = self.texts.get(uri, "")
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = (
                    self._offset(text, at) for at in (change.range.start, change.range.end)
                )
                text = text[:start] + with_line_feeds(change.text) + text[end:]
            else:
                text = with_line_feeds(change.text)
        return self.set_text(uri, text)

    def close(self, uri: str) -> Located | None:
        self.texts.pop(uri, None)
        located = next((each for each, known in self._open_uris.items() if known == uri), None)
        if located:
            located.memory.tree.buffers.pop(located.path, None)
            del self._open_uris[located]
        return located

    def share_texts(self) -> None:
        """Give documents that were opened before their folder to its memory."""
        served = self.server.memories()
        self._open_uris = {at: uri for at, uri in self._open_uris.items() if at.memory in served}
        for uri in self.texts.keys() - self._open_uris.values():
            self.set_text(uri, self.texts[uri])

    def uri_of(self, memory: Memory, path: str) -> str:
        return self.uri_in_view(memory, path) or (memory.root / path).as_uri()

    def uri_in_view(self, memory: Memory, path: str) -> str | None:
        """A file's URI as the client spells it, if it is open or in one of the client's folders."""
        if uri := self._open_uris.get(Located(memory, path)):
            return uri
        workspace = self.server.workspace
        folders = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri]
        for folder in filter(None, folders):
            start = memory.tree.relative(folder)
            if start is None:  # The client's folder may hold the whole checkout.
                rest = paths.relative(str(memory.root / path), "", [folder])
            else:
                rest = paths.relative(f"/{path}", "", [f"/{start}"])
            if rest:
                return f"{folder.rstrip('/')}/{quote(rest, errors='surrogateescape')}"
        return None

    def units(self, text: str) -> int:
        """The length of a text in the agreed position encoding."""
        codec, size = self._codec()
        return len(text.encode(codec, "surrogatepass")) // size

    def column(self, line_text: str, units: int) -> int:
        """A client's column as a number of characters."""
        codec, size = self._codec()
        return len(line_text.encode(codec, "replace")[: units * size].decode(codec, "ignore"))

    def range_on(self, line: int, line_text: str, column: int = 0) -> types.Range:
        """From a column in characters, or else from the indentation, to the line's end."""
        indent, end = len(line_text) - len(line_text.lstrip()), len(line_text.rstrip())
        start = column if indent <= column < end else min(indent, end)
        return types.Range(
            types.Position(line, self.units(line_text[:start])),
            types.Position(line, self.units(line_text[:end])),
        )

    def _codec(self) -> tuple[str, int]:
        encoding = self.server.workspace.position_encoding
        return _CODECS.get(str(getattr(encoding, "value", encoding)), _CODECS["utf-16"])

    def _offset(self, text: str, position: types.Position) -> int:
        lines = text.split("\n", position.line)
        if position.line >= len(lines):
            return len(text)
        start = lines[-1][: position.character].partition("\n")[0]
        return len(text) - len(lines[-1]) + self.column(start, position.character)
