"""Text from files as people save them."""

from __future__ import annotations

import json


def encoding_of(head: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, by the opening bytes. The codec drops any byte order mark."""
    return json.detect_encoding(head)


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), "replace")


def with_line_feeds(text: str) -> str:
    """A file's text with its lines ended by LF, whether they were by CRLF or by CR alone."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
