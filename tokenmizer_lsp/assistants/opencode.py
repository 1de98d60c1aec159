"""OpenCode: a SQLite database whose rows are updated in place, or one session's export."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.databases import (
    SQLITE,
    SessionDatabase,
    Stored,
    database_of,
    has_tables,
)
from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    as_object,
    child,
    items,
    label,
    number,
    parse,
    text,
)
from tokenmizer_lsp.assistants.parsing.hunks import diff_hunks
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import Recorder
from tokenmizer_lsp.assistants.parsing.snapshots import document, each, reread
from tokenmizer_lsp.assistants.parsing.streams import files_under, head_of, unreadable
from tokenmizer_lsp.assistants.parsing.tailing import MAX_LINE_BYTES
from tokenmizer_lsp.assistants.parsing.tools import Call, ToolResult, is_known, record_call
from tokenmizer_lsp.base.events import Compaction

_TABLES = ("session", "message", "part")
_EXPORT = re.compile(rb'\s*\{\s*"info"\s*:\s*\{.{0,4000}?"(?:projectID|directory)"', re.DOTALL)
_MAX_AGENT_DEPTH = 10


class OpenCode:
    assistant = "opencode"

    def folders(self, host: Machine) -> list[Path]:
        # A database that `OPENCODE_DB` moves may lie in any folder, so the rescan alone finds it.
        return [host.folder_of(self.assistant)]

    def find(self, host: Machine) -> Iterator[Path]:
        folder = self.folders(host)[0]
        candidates = [*files_under(folder, ".db", depth=0), self._moved(host)]
        for path in dict.fromkeys(candidates):
            if path.is_file() and self.source_of(path, host):
                yield path

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        path = database_of(changed)
        usual = path.parent == self.folders(host)[0] and path.match("opencode*.db")
        return path if usual or path == self._moved(host) else None

    def _moved(self, host: Machine) -> Path:
        return self.folders(host)[0] / (host.environ.get("OPENCODE_DB") or "opencode.db")

    def recognises(self, path: Path, head: bytes) -> bool:
        return bool(_EXPORT.match(head)) or has_tables(path, head, _TABLES)

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        try:
            is_database = head_of(path, len(SQLITE)) == SQLITE or path.suffix == ".db"
        except OSError as error:
            return unreadable(cursor, error)
        if is_database:
            database = SessionDatabase(self.assistant, _TABLES, _sessions, _version, _take_rows)
            return database.read(path, cursor, belongs)
        return reread(self.assistant, _take_export, path, cursor, belongs)


def _sessions(db: sqlite3.Connection, path: Path) -> Iterator[Stored]:
    # Oldest first, so that a fork's shared events stay with the original.
    rows = db.execute("SELECT id, parent_id, directory FROM session ORDER BY time_created, id")
    known = {str(key): (str(parent or ""), str(folder or "")) for key, parent, folder in rows}
    for key, (parent, folder) in known.items():
        root = key
        for _ in range(_MAX_AGENT_DEPTH):
            root = known.get(root, ("",))[0] or root
        yield Stored(key, folder, root, key if parent else "")


def _version(db: sqlite3.Connection, key: str) -> object:
    query = "SELECT count(*), total(time_updated) FROM {} WHERE session_id = ?"
    return [db.execute(query.format(table), (key,)).fetchone() for table in ("message", "part")]


def _take_rows(db: sqlite3.Connection, key: str, out: Recorder) -> None:
    def take(row: Json) -> None:
        parts = db.execute(
            "SELECT CASE WHEN length(data) <= ? THEN data END FROM part"
            " WHERE message_id = ? ORDER BY id",
            (MAX_LINE_BYTES, row["id"]),
        )
        _message(out, as_object(parse(row["data"])), [data for (data,) in parts])

    rows = db.execute(
        "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", (key,)
    )
    each(out, "message", ({"id": name, "data": data} for name, data in rows), take)


def _take_export(path: Path, out: Recorder) -> None:
    export = as_object(document(path))
    info = child(export, "info")
    own, parent = label(info, "id") or path.stem, label(info, "parentID")
    out.state.session, out.state.agent = parent or own, own if parent else ""
    out.settle(text(info, "directory"))

    def take(message: Json) -> None:
        _message(out, child(message, "info"), items(message, "parts"))

    each(out, "message", items(export, "messages"), take)


def _message(out: Recorder, info: Json, parts: list[object]) -> None:
    times = child(info, "time")
    out.clock(times.get("created"))
    out.place(text(child(info, "path"), "cwd"))
    # A fork gives every row a new id, but keeps its time.
    origin = label(times, "created") or f"{out.state.session}:{out.order}"
    is_user = info.get("role") == "user"
    if not is_user and info.get("summary") is True:
        return
    finished = bool(times.get("completed") or info.get("finish") or info.get("error"))
    typed: list[str] = []

    def take(stored: object) -> None:
        part = as_object(parse(stored) if isinstance(stored, str | bytes) else stored)
        kind = part.get("type")
        if kind == "text" and not part.get("synthetic") and not part.get("ignored"):
            if is_user:
                typed.append(_unquoted(text(part, "text")))
            elif finished or child(part, "time").get("end"):
                out.prose(origin, text(part, "text"))
        elif kind == "tool" and is_known(text(part, "tool")):
            _tool(out, f"{origin}:{label(part, 'callID')}", part)
        elif kind == "compaction":
            out.emit(origin, Compaction())

    for stored in parts:
        if stored is None:
            out.problem("oversized", f"a part is longer than {MAX_LINE_BYTES >> 20} MB")
        else:
            out.attempt(take, stored)
    record_prompt(out, origin, "\n".join(typed))
    if finished:
        tokens, cached = child(info, "tokens"), child(info, "tokens", "cache")
        counts = (number(tokens, "input"), number(cached, "read"), number(cached, "write"))
        out.usage(sum(filter(None, counts)), model=text(info, "modelID"))


def _unquoted(prompt: str) -> str:
    """`opencode run` stores its argument in quotation marks."""
    inner = prompt.strip()[1:-1]
    whole = prompt.strip() == f'"{inner}"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if whole else prompt


def _tool(out: Recorder, origin: str, part: Json) -> None:
    state = child(part, "state")
    if state.get("status") != "completed":
        return
    details = child(state, "metadata")
    result = ToolResult(
        text(state, "output"),
        exit_code=number(details, "exit"),
        hunks=diff_hunks(text(details, "diff")),
        created=not details["exists"] if "exists" in details else None,
        agent=label(details, "sessionId"),
        answers={str(index): answer for index, answer in enumerate(items(details, "answers"))},
    )
    record_call(out, Call(origin, text(part, "tool"), child(state, "input")), result)
