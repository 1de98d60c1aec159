"""Where the proxy's transcripts are, and how their words are removed."""

from __future__ import annotations

import json
from pathlib import Path

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.base.files import replace_file

_WORDLESS = ("session_id", "cwd", "mark", "after", "spoken_by", "view", "rewind_to_record")


def _folder() -> Path:
    return Path(locations.data_folder()) / "conversations"


def conversation_path(repository_id: str, session: str) -> Path:
    return _folder() / f"{stable_id(repository_id)}-{stable_id(session)}.jsonl"


def conversations_of(repository_id: str) -> list[Path]:
    return sorted(_folder().glob(f"{stable_id(repository_id)}-*.jsonl"))


def blank(path: Path, up_to_byte: int) -> None:
    """Remove every word from the lines that start before a byte. The caller holds the write lock.

    Each line keeps its place, which orders later events, and its hash, by which the proxy knows a
    message when the client sends it again, and so does not write it down again.
    """
    lines, offset = [], 0
    for line in path.read_bytes().splitlines(keepends=True):
        lines.append(_blanked(line) if offset < up_to_byte and line.strip() else line)
        offset += len(line)
    replace_file(path, b"".join(lines))


def _blanked(line: bytes) -> bytes:
    try:
        record = dict(json.loads(line))
    except (ValueError, TypeError):
        record = {}
    kept = {key: record[key] for key in _WORDLESS if key in record}
    return json.dumps(kept if "session_id" in kept else {"role": "system", **kept}).encode() + b"\n"
