"""Reading sessions from another program's live SQLite database, and changing nothing in it."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor
from tokenmizer_lsp.assistants.parsing.recorder import Recorder, State, keep
from tokenmizer_lsp.assistants.parsing.snapshots import AlreadyRead, in_batches, keep_changes
from tokenmizer_lsp.assistants.parsing.streams import unreadable
from tokenmizer_lsp.base.events import Problem, stable_id
from tokenmizer_lsp.base.uris import sqlite_uri

SQLITE = b"SQLite format 3\0"
_BUSY_SECONDS = 2
_RECENT_SESSIONS = 8


@dataclass(frozen=True, slots=True)
class Stored:
    """A session as the database lists it."""

    key: str
    folder: str
    session: str
    agent: str = ""


class _Progress(Struct, omit_defaults=True):
    stamp: str = ""
    foreign: list[str] = []
    versions: dict[str, str] = {}
    recent: dict[str, AlreadyRead] = {}
    """Kept for the sessions that changed last. Any other is given whole if it changes."""


@contextmanager
def opened(path: Path, tables: Collection[str]) -> Iterator[sqlite3.Connection]:
    """A read-only connection that SQLite itself bars from every other table."""

    def authorize(action: int, table: str | None, *_: str | None) -> int:
        barred = action == sqlite3.SQLITE_READ and table not in (*tables, "sqlite_master")
        return sqlite3.SQLITE_DENY if barred else sqlite3.SQLITE_OK

    with path.open("rb") as file:
        uses_log = file.read(19)[18:] == b"\x02"
    # Even a reader would create the log and its index beside a database that nobody has open.
    idle = uses_log and not Path(f"{path}-wal").exists()
    uri = f"{sqlite_uri(path.resolve())}?mode=ro{'&immutable=1' if idle else ''}"
    with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS)) as db:
        db.text_factory = lambda data: data.decode("utf-8", "replace")
        db.set_authorizer(authorize)
        yield db


def table_names(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def has_tables(path: Path, head: bytes, tables: Collection[str]) -> bool:
    if not head.startswith(SQLITE):
        return False
    try:
        with opened(path, ()) as db:
            return table_names(db).issuperset(tables)
    except (sqlite3.Error, OSError):
        return False


def database_of(changed: Path) -> Path:
    return changed.with_name(changed.name.removesuffix("-wal") or changed.name)


def database_stamp(path: Path) -> str:
    log = Path(f"{path}-wal")
    files = [path, log] if log.exists() else [path]
    return stable_id(*((s.st_size, s.st_mtime_ns, s.st_ino) for s in map(Path.stat, files)))


@dataclass(frozen=True, slots=True)
class SessionDatabase:
    assistant: str
    tables: tuple[str, ...]
    sessions: Callable[[sqlite3.Connection, Path], Iterable[Stored]]
    version: Callable[[sqlite3.Connection, str], object]
    """Something cheap that changes whenever the session does."""
    take: Callable[[sqlite3.Connection, str, Recorder], None]

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        try:
            progress = msgspec.convert(cursor, _Progress)
        except msgspec.ValidationError:
            progress = _Progress()
        try:
            stamp = database_stamp(path)
            if stamp == progress.stamp and not any(map(belongs, progress.foreign)):
                return
            with opened(path, self.tables) as db:
                for batch in self._batches(db, path, progress, belongs):
                    cursor = batch.cursor
                    yield batch
            progress.stamp = stamp
            yield Batch(_as_cursor(progress))
        except OSError as error:
            yield from unreadable(cursor, error)
        except sqlite3.Error as error:
            cause = getattr(error, "sqlite_errorname", "an unexpected value")
            yield Batch(cursor, problems=[Problem("unreadable", f"the database gave {cause}")])

    def _batches(
        self, db: sqlite3.Connection, path: Path, progress: _Progress, belongs: Belongs
    ) -> Iterator[Batch]:
        sessions = list(self.sessions(db, path))
        foreign = {folder for folder in {each.folder for each in sessions} if not belongs(folder)}
        progress.stamp, progress.foreign = "", sorted(foreign)
        for stored in sessions:
            if stored.folder in foreign:
                continue
            version = stable_id(self.version(db, stored.key))
            if progress.versions.get(stored.key) == version:
                continue
            state = State(stored.session, stored.agent, stored.folder, stored.folder)
            out = Recorder(self.assistant, state, belongs, path.stat().st_mtime)
            out.attempt(self.take, db, stored.key, out)
            before = _as_cursor(progress)
            seen = keep_changes(out, progress.recent.get(stored.key, AlreadyRead()))
            keep(progress.recent, stored.key, seen, _RECENT_SESSIONS)
            progress.versions[stored.key] = version
            yield from in_batches(out, before, _as_cursor(progress), 0, restarted=False)


def _as_cursor(progress: _Progress) -> Cursor:
    cursor: Cursor = msgspec.json.decode(msgspec.json.encode(progress))
    return cursor
