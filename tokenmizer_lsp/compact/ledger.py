"""What compaction has really saved: against what the host would have shown, less what we added.

It counts characters, since a hook has no time to load a tokenizer.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.files import AnyPath

HOST_MAX_CHARS = 30_000
"""What an assistant is taken to show of one output, when it does not say."""


class Totals(NamedTuple):
    outputs: int = 0
    saved_chars: int = 0
    reread_chars: int = 0
    injected_chars: int = 0

    @property
    def net_chars(self) -> int:
        return self.saved_chars - self.reread_chars - self.injected_chars


def record_compaction(
    folder: AnyPath, before_chars: int, after_chars: int, host_max_chars: int = HOST_MAX_CHARS
) -> None:
    _append(folder, "saved", min(before_chars, host_max_chars) - min(after_chars, host_max_chars))


def record_reread(folder: AnyPath, text: str) -> None:
    _append(folder, "reread", min(len(text), HOST_MAX_CHARS))


def record_injection(folder: AnyPath, text: str) -> None:
    """Count text that we put into an assistant's context, such as a resume block."""
    if text:
        _append(folder, "injected", len(text))


def totals(folder: AnyPath) -> Totals:
    outputs, sums = 0, {b"saved": 0, b"reread": 0, b"injected": 0}
    with suppress(OSError), open(_path(folder), "rb") as file:
        for line in file:
            kind, _, chars = line.partition(b" ")
            with suppress(KeyError, ValueError):
                sums[kind] += int(chars)
                outputs += kind == b"saved"
    return Totals(outputs, *sums.values())


def _append(folder: AnyPath, kind: str, chars: int) -> None:
    """One short append needs no lock, and a full disk must not cost the caller its answer."""
    with suppress(OSError):
        locations.make_private(folder)
        with open(
            _path(folder), "ab", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(f"{kind} {chars}\n".encode())


def _path(folder: AnyPath) -> str:
    return os.path.join(folder, "savings.txt")
