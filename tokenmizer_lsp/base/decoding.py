"""Text from files as people save them."""

from __future__ import annotations

import codecs


def encoding_of(head: bytes) -> str:
    """The codec for a file that opens with these bytes. It drops any byte order mark."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(head) >= 4 and head[0] and head[2] and not head[1] and not head[3]:
        return "utf-16-le"
    return "utf-8-sig"


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16, or else the Windows code page that older editors write."""
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError:
        lenient = data.decode("utf-8-sig", "replace")
        mostly_utf8 = any(ord(char) > 127 and char != "\ufffd" for char in lenient[:100_000])
        return lenient if mostly_utf8 else data.decode("cp1252", "replace")


def with_line_feeds(text: str) -> str:
    """A file's text with its lines ended by LF, whether they were by CRLF or by CR alone."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
