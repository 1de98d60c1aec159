"""Commands in this process, for scenarios that need no server."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.store.codec import Codec


def ask(folder, name, /, **argument):
    """Open the memory, catch up and run a command, as the CLI does when it is alone."""
    memory = Memory(folder)
    try:
        return dispatch.run(memory, name, argument, catch_up=True)
    finally:
        memory.store.close()


def nodes(folder, *types):
    found = ask(folder, "export")["nodes"]
    return [node for node in found if not types or node["type"] in types]


def statuses(folder, *types):
    return {node["label"]: node["status"] for node in nodes(folder, *types)}


def everything_stored():
    """Every byte in the data folder, and every compressed record unpacked, in lower case."""
    files = [path for path in Path(locations.data_folder()).rglob("*") if path.is_file()]
    found = [path.read_bytes().decode("utf-8", "ignore") for path in files]
    unpacked = Codec(msgspec.json.Decoder()).decode
    for path in (path for path in files if path.name == "memory.db"):
        with closing(sqlite3.connect(path)) as db:
            tables = db.execute("SELECT name FROM sqlite_master WHERE rootpage AND type = 'table'")
            rows = [row for (name,) in tables for row in db.execute(f"SELECT * FROM {name}")]
        blobs = (value for row in rows for value in row if isinstance(value, bytes))
        found += [repr(unpacked(blob)) for blob in blobs if blob.startswith(b"\x28\xb5\x2f\xfd")]
    return "\n".join(found).lower()
