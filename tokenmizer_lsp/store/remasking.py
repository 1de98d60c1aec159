"""Masking again what was stored while fewer secrets were recognised."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from tokenmizer_lsp.base import files
from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.base.secrets import MASK, mask
from tokenmizer_lsp.store import checkpoints, correction_file, holds, schema
from tokenmizer_lsp.store.codec import PAYLOADS
from tokenmizer_lsp.store.store import Store
from tokenmizer_lsp.store.texts import rewritten, texts_in

MASKING = 1
"""Raised when `mask` learns new shapes. Stores are then masked again."""

_TOKEN = re.compile(r"[^\s\"'`=:,;()<>\[\]{}]{6,}(?<!\.)")


def remask(store: Store) -> None:
    """The caller holds the write lock, and sweeps afterwards."""
    db, secrets, masked = store.db, set[str](), cache(mask)
    # A label or a checkpoint may have a secret without the words beside it that gave it away.
    for event in store.every_event():
        for text in texts_in(event.body):
            if (left := masked(text)) != text:
                secrets.update(_hidden(text, left))
    longest_first = sorted(secrets, key=len, reverse=True)
    known = re.compile("|".join(map(re.escape, longest_first)) or "(?!)", re.IGNORECASE)

    def clean(text: str) -> str:
        return known.sub(MASK, masked(text))

    rows = db.execute("SELECT n, payload FROM events").fetchall()
    pairs = ((n, PAYLOADS.decode(payload)) for n, payload in rows)
    changed = [
        (PAYLOADS.encode(new), n) for n, old in pairs if (new := rewritten(old, clean)) != old
    ]
    if changed:
        db.executemany("UPDATE events SET payload = ? WHERE n = ?", changed)
        schema.reset_derived(db)
        store.advance_generation()
    for n, seen in holds.every(db).items():
        holds.rewrite(db, n, rewritten(seen, clean))
    for one in checkpoints.every(store):
        checkpoints.rewrite(store, rewritten(one, clean))
    corrections = correction_file.read(store.folder)[0]
    cleaned = [
        rewritten(one, clean)
        if isinstance(one, correction_file.Note | correction_file.Hold)
        else one
        for one in corrections
    ]
    if cleaned != corrections:
        correction_file.write(store.folder, cleaned)
    for path in (store.folder / "originals").glob("*"):
        _rewrite(path, clean(path.read_bytes().decode(errors="replace")))
    proxied = store.folder.parent.parent / "conversations"
    for path in proxied.glob(f"{stable_id(store.folder.name)}-*.jsonl"):
        lines = path.read_bytes().decode(errors="replace").split("\n")
        _rewrite(path, "\n".join(_masked_json(line, clean) for line in lines))
    for name in ("documents", "answers"):
        with suppress(OSError):
            files.remove(store.folder / name)
    store.set_meta("masking", MASKING)
    if rows or corrections:
        store.set_meta("unswept", 1)


def _hidden(text: str, masked: str) -> set[str]:
    """The hidden words that no prose would have, and so are safe to mask wherever they are."""
    gone = set(_TOKEN.findall(text)).difference(_TOKEN.findall(masked))
    mixed = (one for one in gone if re.search(r"\d", one) and re.search("[A-Za-z]", one))
    return {one for one in mixed if one not in masked}


def _masked_json(line: str, clean: Callable[[str], str]) -> str:
    with suppress(ValueError):
        record = json.loads(line)
        return line if (left := rewritten(record, clean)) == record else json.dumps(left)
    return clean(line)


def _rewrite(path: Path, text: str) -> None:
    if (content := text.encode()) != path.read_bytes():
        status = path.stat()
        files.replace_file(path, content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
