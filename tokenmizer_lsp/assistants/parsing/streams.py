"""A transcript's bytes as UTF-8 lines, whether it is plain, compressed, UTF-16 or has CR ends."""

from __future__ import annotations

import codecs
import io
import os
import re
import stat
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from tokenmizer_lsp.assistants.parsing.reader import Batch, Cursor
from tokenmizer_lsp.base.decoding import encoding_of
from tokenmizer_lsp.base.events import Problem

CHUNK_BYTES = 1 << 18
_FIRST_LINE_BYTES = 1 << 20
_ABSOLUTE_PATH = re.compile(r'"((?:/|[A-Za-z]:)(?:[^"\\]|\\\\){1,400}+)"')
_ZSTANDARD = b"\x28\xb5\x2f\xfd"


class _Converted(io.RawIOBase):
    """Converted bytes, which can only be read forwards."""

    def __init__(self, file: IO[bytes], chunks: Iterator[bytes]) -> None:
        self._file, self._chunks, self._held = file, chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._held:
            if (chunk := next(self._chunks, None)) is None:
                return 0
            self._held = memoryview(chunk)
        size = min(len(buffer), len(self._held))
        buffer[:size] = self._held[:size]
        self._held = self._held[size:]
        return size

    def close(self) -> None:
        self._file.close()
        super().close()


def open_at(path: Path, offset: int = 0) -> IO[bytes]:
    """The UTF-8 bytes from this offset in them. Raises OSError, also for damaged compression."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(0, "not a regular file")
    file = path.open("rb", buffering=1 << 16)
    head = file.read(4) + file.readline(_FIRST_LINE_BYTES)
    file.seek(0)
    if head.startswith(_ZSTANDARD):
        chunks = _decompressed(file)
    elif (encoding := encoding_of(head)).startswith("utf-16"):
        chunks = _transcoded(file, encoding)
    elif _has_bare_returns(head):
        chunks = iter(partial(file.read, _FIRST_LINE_BYTES), b"")
    else:
        file.seek(offset)
        return file
    stream = io.BufferedReader(_Converted(file, _with_line_feeds(chunks)), CHUNK_BYTES)
    while offset > 0 and (skipped := len(stream.read(min(offset, CHUNK_BYTES)))):
        offset -= skipped
    return stream


def _has_bare_returns(opening: bytes) -> bool:
    """Whether lines end in CR alone. One at the very end may be the first half of a CRLF."""
    return b"\r" in opening.partition(b"\n")[0].rstrip(b"\r")


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    converts = _has_bare_returns(first)
    for chunk in chain([first], chunks):
        yield chunk.replace(b"\r", b"\n") if converts else chunk


def _decompressed(file: IO[bytes]) -> Iterator[bytes]:
    import zstandard

    reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
    try:
        while chunk := reader.read(CHUNK_BYTES):
            yield chunk
    except zstandard.ZstdError:
        raise OSError(0, "damaged zstandard data") from None


def _transcoded(file: IO[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    while chunk := file.read(CHUNK_BYTES):
        yield decoder.decode(chunk).encode()


def head_of(path: Path, size: int) -> bytes:
    with open_at(path) as stream:
        return stream.read(size).removeprefix(codecs.BOM_UTF8)


def stamp_of(status: os.stat_result) -> str:
    """Changes whenever the file does."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def unreadable(cursor: Cursor, error: OSError) -> Iterator[Batch]:
    """The report of a source that cannot be opened. One that was just deleted needs none."""
    if not isinstance(error, FileNotFoundError):
        cause = error.strerror or type(error).__name__
        yield Batch(cursor, problems=[Problem("unreadable", cause)], restarted=not cursor)


def files_under(folder: Path, *suffixes: str, depth: int) -> Iterator[Path]:
    """Files with these endings, at most this many folders down. Unreadable folders are empty."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry.name, entry.is_dir()) for entry in listing)
    except OSError:
        return
    for name, is_folder in entries:
        if is_folder:
            if depth:
                yield from files_under(folder / name, *suffixes, depth=depth - 1)
        elif name.endswith(suffixes):
            yield folder / name


def folders_named_in(path: Path) -> list[str]:
    """Every folder above an absolute path that the start of this JSON file mentions."""
    head = head_of(path, 1 << 20).decode("utf-8", "replace")
    folders: dict[str, None] = {}
    for named in list(dict.fromkeys(_ABSOLUTE_PATH.findall(head)))[:200]:
        named = named.replace("\\\\", "\\")
        ends = [separator.start() for separator in re.finditer(r"[/\\]|$", named)]
        folders.update(dict.fromkeys(named[:end] for end in ends if end))
    return list(folders)
