"""Replacing and removing files. Hooks and prompts import this, so it stays light."""

import os
import stat
import time
from _thread import get_ident
from contextlib import suppress

AnyPath = str | os.PathLike[str]


def replace_file(path: AnyPath, content: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Write a file whole or not at all. `durable` waits for the disk, which a cache need not."""
    draft = f"{os.fspath(path)}.{os.getpid()}-{get_ident()}.tmp"
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)


def remove(path: AnyPath) -> None:
    """Remove a file, or all the files in a folder, if it is there. Raises OSError if one stays."""
    with suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            for name in os.listdir(path):
                remove(os.path.join(path, name))
            return
        try:
            os.unlink(path)
        except PermissionError:
            # Windows does not delete a read-only file.
            os.chmod(path, 0o600)
            os.unlink(path)


def remove_older(folder: str, age_s: float) -> None:
    """Remove the files of a folder that were last written so long ago, as far as possible."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                if time.time() - entry.stat().st_mtime > age_s:
                    os.unlink(entry)


def modified_ns(path: str) -> int:
    """0 for a file that is missing."""
    try:
        return os.stat(path).st_mtime_ns
    except (OSError, ValueError):
        return 0
