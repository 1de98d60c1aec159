"""Cursor: the editor's database, or for a session that it lacks, the agent's thin transcript."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.databases import (
    SQLITE,
    SessionDatabase,
    Stored,
    database_of,
    database_stamp,
    has_tables,
    opened,
    table_names,
)
from tokenmizer_lsp.assistants.parsing.editor_storage import user_folders, workspace_folder
from tokenmizer_lsp.assistants.parsing.fields import (
    Json,
    Malformed,
    as_object,
    child,
    embedded,
    items,
    label,
    number,
    parse,
    text,
)
from tokenmizer_lsp.assistants.parsing.hunks import compared
from tokenmizer_lsp.assistants.parsing.messages import calls_in, said_in
from tokenmizer_lsp.assistants.parsing.prompts import record_prompt, tagged
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import Recorder
from tokenmizer_lsp.assistants.parsing.snapshots import each
from tokenmizer_lsp.assistants.parsing.streams import (
    files_under,
    folders_named_in,
    head_of,
    unreadable,
)
from tokenmizer_lsp.assistants.parsing.tailing import (
    MAX_LINE_BYTES,
    LineParser,
    first_records,
    tail,
)
from tokenmizer_lsp.assistants.parsing.tools import (
    Call,
    ToolResult,
    is_known,
    is_shell,
    record_call,
)
from tokenmizer_lsp.base.events import Compaction

# The login tokens share `ItemTable` with the older index, which is fetched by its key alone.
_TABLES = ("cursorDiskKV", "composerHeaders", "ItemTable")
_HUMAN, _COMPACTION = 1, 22


def _slug(folder: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", folder.lower()).strip("-")


class CursorEditor:
    assistant = "cursor"

    def __init__(self) -> None:
        # A thin transcript names its project only by a slug, which the checkouts are tried against.
        self._roots: set[str] = set()

    def folders(self, host: Machine) -> list[Path]:
        self._roots.update(map(str, host.roots))
        return [host.folder_of(self.assistant) / "projects", self._database(host).parent]

    def _database(self, host: Machine) -> Path:
        return user_folders(host, ("Cursor",))[0] / "globalStorage/state.vscdb"

    def find(self, host: Machine) -> Iterator[Path]:
        if self._database(host).is_file():
            yield self._database(host)
        for path in files_under(self.folders(host)[0], ".jsonl", depth=4):
            if self.source_of(path, host) == path:
                yield path

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        database = self._database(host)
        if database_of(changed) == database:
            return database
        inside = changed.is_relative_to(self.folders(host)[0])
        if not inside or changed.suffix != ".jsonl" or "agent-transcripts" not in changed.parts:
            return None
        try:
            placed = _placed(database, database_stamp(database))
            return database if changed.stem in placed else changed
        except (OSError, sqlite3.Error):
            return changed

    def recognises(self, path: Path, head: bytes) -> bool:
        thin = any("role" in one and "message" in one for one in first_records(head, 3))
        return thin or has_tables(path, head, ("cursorDiskKV",))

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        try:
            is_database = head_of(path, len(SQLITE)) == SQLITE or path.suffix == ".vscdb"
        except OSError as error:
            return unreadable(cursor, error)
        if is_database:
            database = SessionDatabase(self.assistant, _TABLES, _sessions, _version, _take_session)
            return database.read(path, cursor, belongs)
        return tail(self.assistant, partial(_ThinParser, roots=self._roots), path, cursor, belongs)


class _ThinParser(LineParser):
    def __init__(self, path: Path, out: Recorder, roots: set[str]) -> None:
        super().__init__(path, out)
        self._roots = roots

    def take(self, record: Json) -> None:
        state, out = self.state, self.out
        if not state.session:
            state.session = self.path.stem
            if self.path.parent.name == "subagents":
                state.session, state.agent = self.path.parent.parent.name, self.path.stem
            out.settle(self._folder())
        message, origin = child(record, "message"), f"{self.path.stem}:{out.order}"
        said = "\n\n".join(said_in(message))
        if record.get("role") == "user":
            record_prompt(out, origin, tagged(said, "user_query") or said)
        elif record.get("role") == "assistant":
            out.prose(origin, said.replace("[REDACTED]", ""))
            for _, name, arguments in calls_in(message):
                out.attempt(record_call, out, Call(origin, name, arguments), ToolResult())

    def _folder(self) -> str:
        """Several folders can share a slug, so the transcript's own paths are asked first."""
        above = (each for each in self.path.parents if each.name == "agent-transcripts")
        slug = _slug(next(above, self.path).parent.name)
        candidates = [*folders_named_in(self.path), *sorted(self._roots)]
        return next((folder for folder in candidates if _slug(folder) == slug), "")


def _value(db: sqlite3.Connection, key: str, table: str = "cursorDiskKV") -> str:
    query = f"SELECT CAST(value AS TEXT) FROM {table} WHERE key = ? AND length(value) <= ?"
    row = db.execute(query, (key, MAX_LINE_BYTES)).fetchone()
    return str(row[0]) if row else ""


@lru_cache(maxsize=1)
def _placed(path: Path, stamp: str) -> set[str]:
    """The sessions that the database holds, and whose folder it can tell."""
    with opened(path, _TABLES) as db:
        return {each.key for each in _sessions(db, path) if each.folder} & _held(db)


def _held(db: sqlite3.Connection) -> set[str]:
    query = "SELECT key FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'"
    return {str(key).partition(":")[2] for (key,) in db.execute(query)}


def _index(db: sqlite3.Connection, key: str) -> dict[str, Json]:
    index = embedded(_value(db, key, "ItemTable")).get("allComposers")
    headers = map(embedded, index if isinstance(index, list) else ())
    return {str(header.get("composerId")): header for header in headers}


@lru_cache(maxsize=4096)
def _workspace_index(path: Path, stamp: str) -> frozenset[str]:
    with opened(path, ("ItemTable",)) as db:
        return frozenset(_index(db, "composer.composerData"))


def _older_headers(keys: set[str], storage: Path) -> dict[str, Json]:
    """Before Cursor 3 each workspace's own database listed its sessions, and they stay there."""
    headers: dict[str, Json] = {key: {} for key in sorted(keys)}
    for path in files_under(storage, "state.vscdb", depth=1) if keys else ():
        with suppress(OSError, sqlite3.Error):
            for key in keys & _workspace_index(path, database_stamp(path)):
                headers[key] = {"workspaceId": path.parent.name}
    return headers


def _sessions(db: sqlite3.Connection, path: Path) -> Iterator[Stored]:
    tables = table_names(db)
    headers = _index(db, "composer.composerHeaders") if "ItemTable" in tables else {}
    if "composerHeaders" in tables:
        query = (
            "SELECT composerId, workspaceId, isSubagent, CAST(value AS TEXT) FROM composerHeaders"
        )
        for key, workspace, is_agent, value in db.execute(query):
            headers[str(key)] = {
                **embedded(value),
                "workspaceId": workspace,
                "isSubagent": is_agent,
            }
    storage, folders = path.parent.parent / "workspaceStorage", dict[str, str]()
    headers |= _older_headers(_held(db) - headers.keys(), storage)
    for key, header in headers.items():
        try:
            folder = text(child(header, "workspaceIdentifier", "uri"), "fsPath", "path")
            parent = label(child(header, "subagentInfo"), "parentComposerId")
            workspace = Path(label(header, "workspaceId")).name
        except Malformed:
            continue
        if not folder and workspace and workspace not in folders:
            folders[workspace] = workspace_folder(storage / workspace)
        agent = key if parent or header.get("isSubagent") else ""
        yield Stored(key, folder or folders.get(workspace, ""), parent or key, agent)


def _version(db: sqlite3.Connection, key: str) -> object:
    # Cursor replaces a row to change it, which gives the row a new number.
    bubbles = db.execute(
        "SELECT count(*), total(rowid), total(length(value)) FROM cursorDiskKV"
        " WHERE key >= ? AND key < ?",
        (f"bubbleId:{key}:", f"bubbleId:{key};"),
    )
    return bubbles.fetchone(), _value(db, f"composerData:{key}")


def _take_session(db: sqlite3.Connection, key: str, out: Recorder) -> None:
    def take(header: Json) -> None:
        origin = label(header, "bubbleId")
        stored = _value(db, f"bubbleId:{key}:{origin}")
        bubble = as_object(parse(stored)) if stored else header
        out.clock(bubble.get("createdAt"))
        if bubble.get("capabilityType") == _COMPACTION:
            out.emit(origin, Compaction())
        elif bubble.get("type") == _HUMAN:
            record_prompt(out, origin, text(bubble, "text"))
        else:
            out.prose(origin, text(bubble, "text"), revisable=True)
            _tool(db, out, origin, child(bubble, "toolFormerData"))

    session = as_object(parse(_value(db, f"composerData:{key}") or "{}"))
    out.clock(session.get("createdAt"))
    order = items(session, "fullConversationHeadersOnly") or items(session, "conversation")
    each(out, "message", order, take)


def _tool(db: sqlite3.Connection, out: Recorder, origin: str, tool: Json) -> None:
    name, result = text(tool, "name"), embedded(tool.get("result"))
    refused = result.get("rejected") or tool.get("userDecision") == "rejected"
    if not is_known(name) or refused or tool.get("status") not in ("completed", "error"):
        return
    arguments = {**embedded(tool.get("params")), **embedded(tool.get("rawArgs"))}
    before, after = (label(result, f"{side}ContentId") for side in ("before", "after"))
    exit_code = number(result, "exitCode", "exitCodeV2")
    detached = arguments.get("isBackground") or arguments.get("is_background")
    # Cursor may leave out an exit code of 0.
    if exit_code is None and result.get("notInterrupted") and not detached:
        exit_code = 0 if tool["status"] == "completed" else None
    outcome = ToolResult(
        text(result, "output") if is_shell(name) else "",
        failed=tool.get("status") == "error",
        exit_code=exit_code,
        hunks=compared(_value(db, before), _value(db, after)) if after else (),
        created=not before if after else None,
    )
    record_call(out, Call(origin, name, arguments), outcome)
