"""The originals of compacted outputs: masked, for the owner alone, and kept for a limited time."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from hashlib import blake2b

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.files import AnyPath, replace_file

MAX_TOTAL_BYTES = 200_000_000
_ID = re.compile(r"[0-9a-f]{10}")


def id_of(masked: str) -> str:
    return blake2b(masked.encode(errors="replace"), digest_size=5).hexdigest()


def save(folder: AnyPath, masked: str, hours: float) -> None:
    """Keep a text under `id_of` it. Raises OSError."""
    store = _store(folder)
    locations.make_private(store)
    remove_expired(folder, hours)
    replace_file(os.path.join(store, id_of(masked)), masked.encode(errors="replace"), durable=False)


def fetch(folder: AnyPath, original_id: str, hours: float) -> str:
    original_id = original_id.strip()
    if not _ID.fullmatch(original_id):
        raise BadArgument("id: must be the ten characters given at the end of a compacted output")
    remove_expired(folder, hours)
    try:
        with open(os.path.join(_store(folder), original_id), "rb") as file:
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        raise UserError(
            f"the original {original_id} has expired, or is from another repository. Originals are "
            f"kept for {hours:g} hours. Asking again will not help: run the command again."
        ) from None
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}") from None


def remove_expired(folder: AnyPath, hours: float) -> None:
    """Also removes the oldest beyond MAX_TOTAL_BYTES. With 0 hours, all go."""
    files = []
    with suppress(OSError), os.scandir(_store(folder)) as entries:
        for entry in entries:
            with suppress(OSError):
                files.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    total = 0
    for saved_at, size, path in sorted(files, reverse=True):
        total += size
        if not hours or time.time() - saved_at > hours * 3600 or total > MAX_TOTAL_BYTES:
            with suppress(OSError):
                os.remove(path)


def _store(folder: AnyPath) -> str:
    return os.path.join(folder, "originals")
