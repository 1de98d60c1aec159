"""Small files of JSON rows that several processes share. They are aids, so a fault is ignored."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.files import replace_file

LogRow = Sequence[Any]


def _encoded(rows: Iterable[LogRow]) -> bytes:
    # The leading line break ends any row that a killed process left unfinished.
    return "".join(f"\n{json.dumps(row, separators=(',', ':'))}" for row in rows).encode()


def append(path: Path, rows: Iterable[LogRow]) -> None:
    """Add rows in one appending write, which needs no lock."""
    if data := _encoded(rows):
        with suppress(OSError):
            locations.make_private(path.parent)
            descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with os.fdopen(descriptor, "ab", buffering=0) as file:
                file.write(data)


def replace(path: Path, rows: Iterable[LogRow]) -> None:
    with suppress(OSError):
        locations.make_private(path.parent)
        replace_file(path, _encoded(rows), durable=False)


def read(path: Path, width: int) -> list[LogRow]:
    rows: list[LogRow] = []
    with suppress(OSError):
        for line in path.read_bytes().splitlines():
            with suppress(ValueError):
                row = json.loads(line)
                if isinstance(row, list) and len(row) == width:
                    rows.append(row)
    return rows


def size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
