"""Writing a file whole or not at all. Hooks and prompts import this, so it stays light."""

import os
from _thread import get_ident


def replace_file(
    path: str | os.PathLike[str], content: bytes, *, mode: int = 0o600, durable: bool = True
) -> None:
    """`durable` waits for the disk, which a cache has no need of."""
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
