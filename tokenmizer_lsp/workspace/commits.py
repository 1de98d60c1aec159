"""Which commits added and removed which lines. Git is asked in a thread, and never by a look-up.

What a commit did never changes, so it is read once into a small database beside the memory. That
holds lines' keys and no text, and is made again if it is lost.
"""

from __future__ import annotations

import json
import logging
import os
import re
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple
from zlib import crc32

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.files import modified_ns
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.workspace.diffs import PATCH_OPTIONS, DiffHunk, FileDiff, parse_patch
from tokenmizer_lsp.workspace.git import run_git
from tokenmizer_lsp.workspace.line_keys import keys_of, removals
from tokenmizer_lsp.workspace.tree import Tree

CACHE_FILE = "commits-2.db"
MAX_COMMITS = 5000
MAX_UNTRACKED_FILES = 500
_MAX_LINES_A_FILE = 5000
_BATCH = 100
_BATCH_TIMEOUT_S = 60
_DAY_S = 86400
_MOVED_BY_GIT = ("HEAD", "index", "logs/HEAD", "FETCH_HEAD")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS commits (
    n INTEGER PRIMARY KEY, hash TEXT UNIQUE, at REAL, subject TEXT, files INTEGER,
    unread_paths TEXT
);
CREATE TABLE IF NOT EXISTS paths (n INTEGER PRIMARY KEY, path BLOB);
CREATE TABLE IF NOT EXISTS lines (
    key INTEGER, path INTEGER, commit_n INTEGER, successor INTEGER,
    PRIMARY KEY (key, path, commit_n)
) WITHOUT ROWID;
"""
_ADDED = -1
_ROUTINE_USES = 3
_NUMBER = re.compile(r"\d+")

log = logging.getLogger(__name__)


class GitCommit(NamedTuple):
    hash: str
    """Empty for the uncommitted work."""
    at: float
    subject: str = ""
    here: bool = True
    """It is in the history of this checkout's HEAD."""
    files: int = 0
    """How many files it touches."""


class Touch(NamedTuple):
    """A commit added or removed a line."""

    commit: GitCommit
    key: int
    path: str
    successor: int
    """Of a removed line: the key of the line that took its place and says the same, or 0."""

    @property
    def added(self) -> bool:
        return self.successor == _ADDED


UNCOMMITTED = GitCommit("", float("inf"))


@dataclass(frozen=True, slots=True)
class _State:
    commits: dict[int, GitCommit] = field(default_factory=dict)
    """Those that some branch or tag leads to, by their number in the database."""
    by_prefix: dict[str, GitCommit] = field(default_factory=dict)
    uncommitted: dict[int, list[Touch]] = field(default_factory=dict)
    subjects: Counter[str] = field(default_factory=Counter)
    """Those of this checkout's history, without their numbers."""


class Commits:
    """Safe in any thread. `edited` gives the time of the first edit, and the edited files."""

    def __init__(
        self,
        tree: Tree,
        git_folder: str,
        data_folder: Path,
        edited: Callable[[], tuple[float, Collection[str]]],
    ) -> None:
        self.version = 0
        """Changes when an answer may have."""
        self.in_git = bool(git_folder)
        self._tree, self._edited = tree, edited
        self._watched = [os.path.join(git_folder, name) for name in _MOVED_BY_GIT]
        self._file = data_folder / CACHE_FILE
        self._state = _State()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._wanted: object = None
        self._due = False
        self._asked_at = self._busy_since = 0.0

    def refresh(self, generation: int, patience_s: float = 0, changed_at: float = 0) -> None:
        """Ask git again if it, the memory or a file has changed since. The wait is bounded.

        Patience counts from when the work began, so many callers wait no longer than one.
        """
        if not self.in_git:
            return
        stamp, now = (generation, *map(modified_ns, self._watched)), time.time()
        with self._lock:
            if stamp != self._wanted or self._asked_at < changed_at <= now:
                self._wanted, self._asked_at, self._due = stamp, now, True
                if not self._thread:
                    self._busy_since = now
                    self._thread = threading.Thread(target=self._work, name="git", daemon=True)
                    self._thread.start()
            thread = self._thread
        if thread and patience_s:
            thread.join(max(self._busy_since + patience_s - now, 0))

    def named(self, hash_or_prefix: str) -> GitCommit | None:
        found = self._state.by_prefix.get(hash_or_prefix[:7])
        return found if found and found.hash.startswith(hash_or_prefix) else None

    def is_routine(self, subject: str) -> bool:
        """Whether many commits share this subject, as those that a script makes do."""
        return self._state.subjects[_NUMBER.sub("", subject)] >= _ROUTINE_USES

    def touches(self, keys: Collection[int], paths: Sequence[str] = ()) -> list[Touch]:
        """What was done to these lines, in these files or in any, oldest first."""
        state = self._state
        found = [each for key in keys for each in state.uncommitted.get(key, ())]
        found = [each for each in found if not paths or each.path in paths]
        if keys and state.commits:
            query = (
                "SELECT l.commit_n, l.key, p.path, l.successor FROM lines l JOIN paths p "
                "ON p.n = l.path WHERE l.key IN (SELECT value FROM json_each(?))"
            )
            arguments = [json.dumps(list(keys))]
            if paths:
                query += " AND l.path IN (SELECT value FROM json_each(?))"
                arguments.append(json.dumps(list(map(_number, paths))))
            with suppress(sqlite3.Error), self._reading() as db:
                for number, key, path, successor in db.execute(query, arguments):
                    if commit := state.commits.get(number):
                        found.append(Touch(commit, key, os.fsdecode(path), successor))
        return sorted(found, key=lambda touch: (touch.commit.at, touch.added))

    def _reading(self) -> closing[sqlite3.Connection]:
        if not self._file.exists():
            raise sqlite3.OperationalError("the cache was removed")
        return closing(sqlite3.connect(self._file, timeout=0.02))

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._due:
                    self._thread = None
                    return
                self._due = False
            try:
                state = self._read()
            except Exception:
                log.info("Could not read the commits of %s", self._tree.root, exc_info=True)
                continue
            if state != self._state:
                self._state = state
                self.version += 1

    def _read(self) -> _State:
        first_at, edited = self._edited()
        if not edited:
            return _State()
        root = self._tree.root
        recent = (f"--max-age={max(int(first_at) - _DAY_S, 0)}", f"-n{MAX_COMMITS}", "--no-merges")
        here = (run_git(root, "rev-list", *recent, "--reverse", "HEAD", "--") or "").split()
        others = run_git(root, "rev-list", *recent, "--branches", "--remotes", "--tags") or ""
        hashes = list(dict.fromkeys([*here, *others.split()]))
        try:
            rows = self._indexed(hashes, edited)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            self._file.unlink()
            rows = self._indexed(hashes, edited)
        order = {name: place for place, name in enumerate(here)}
        # Commits of one second are told apart by their order.
        commits = {
            number: GitCommit(name, at + order.get(name, 0) / 1e6, subject, name in order, files)
            for number, name, at, subject, files in rows
        }
        uncommitted: dict[int, list[Touch]] = {}
        for path, key, successor in _line_rows(uncommitted_diffs(self._tree, "HEAD") or ()):
            uncommitted.setdefault(key, []).append(Touch(UNCOMMITTED, key, path, successor))
        by_prefix = {each.hash[:7]: each for each in commits.values()}
        subjects = Counter(_NUMBER.sub("", e.subject) for e in commits.values() if e.here)
        return _State(commits, by_prefix, uncommitted, subjects)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        locations.make_private(self._file.parent)
        with closing(sqlite3.connect(self._file, timeout=_BATCH_TIMEOUT_S)) as db:
            # Look-ups then never wait for this writer.
            db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
            yield db

    def _indexed(
        self, hashes: list[str], edited: Collection[str]
    ) -> list[tuple[int, str, float, str, int]]:
        """Read the new commits, and the lines of those that touch an edited file."""
        if not hashes:
            return []
        listed = "FROM commits WHERE hash IN (SELECT value FROM json_each(?))"
        wanted = (json.dumps(hashes),)
        with self._writing() as db:
            known = {name for (name,) in db.execute(f"SELECT hash {listed}", wanted)}
            new = [name for name in hashes if name not in known]
            with db:
                rows = list(self._headers(new))
                db.executemany("INSERT OR IGNORE INTO commits VALUES (NULL, ?, ?, ?, ?, ?)", rows)
            waiting = db.execute(f"SELECT n, hash, unread_paths {listed} ORDER BY at DESC", wanted)
            unread = {
                name: (number, shared)
                for number, name, paths in waiting.fetchall()
                if paths and (shared := [path for path in json.loads(paths) if path in edited])
            }
            names = iter(unread)
            while batch := list(islice(names, _BATCH)):
                numbers = {name: unread[name][0] for name in batch}
                if not self._store_lines(db, numbers):
                    for name, number in numbers.items():
                        # A partial clone may lack one file of a commit, which stops git.
                        if not self._store_lines(db, {name: number}):
                            self._store_lines(db, {name: number}, unread[name][1])
                done = [(number,) for number in numbers.values()]
                db.executemany("UPDATE commits SET unread_paths = NULL WHERE n = ?", done)
                db.commit()
            return db.execute(f"SELECT n, hash, at, subject, files {listed}", wanted).fetchall()

    def _headers(self, hashes: Sequence[str]) -> Iterator[tuple[str, float, str, int, str]]:
        printed = hashes and self._log(hashes, "--format=%x00%H %ct %s", "--name-only")
        for entry in f"\n{printed or ''}".split("\n\0")[1:]:
            header, *paths = filter(None, entry.split("\n"))
            name, at, subject = header.split(" ", 2)
            subject = clip(mask(subject[:1000]), 200)
            yield name, float(at), subject, len(paths), json.dumps(paths)

    def _store_lines(
        self, db: sqlite3.Connection, numbers: dict[str, int], paths: Sequence[str] = ()
    ) -> bool:
        """False if git fails. One commit can be hundreds of megabytes, so it is read by file."""
        from tempfile import TemporaryFile

        with TemporaryFile(dir=self._file.parent) as printed:
            options = ("--format=%x00%H", *PATCH_OPTIONS)
            if self._log(numbers, *options, paths=paths, into=printed) is None:
                return False
            printed.seek(0)
            for name, patch in _file_patches(printed):
                _store(db, numbers[name], parse_patch(patch))
        return True

    def _log(
        self,
        hashes: Iterable[str],
        *options: str,
        paths: Sequence[str] = (),
        into: IO[bytes] | None = None,
    ) -> str | None:
        options = ("--no-walk", "--stdin", "--root", "--no-renames", "--no-notes", *options)
        given = "".join(f"{name}\n" for name in hashes)
        return run_git(
            self._tree.root, "log", *options,
            paths=paths, stdin=given, into=into, timeout_s=_BATCH_TIMEOUT_S,
        )  # fmt: skip


def uncommitted_diffs(tree: Tree, base: str, *options: str) -> list[FileDiff] | None:
    """The checkout against a commit, with the files that git neither tracks nor ignores."""
    patch = run_git(tree.root, "diff", *PATCH_OPTIONS, "--no-renames", *options, revisions=[base])
    listed = run_git(tree.root, "ls-files", "-z", "--others", "--exclude-standard")
    if listed is None or (patch is None and base != "HEAD"):
        return None
    diffs = list(parse_patch(patch or ""))
    for path in filter(None, listed.split("\0")[:MAX_UNTRACKED_FILES]):
        lines = (tree.text(path) or "").removesuffix("\n").split("\n")
        diffs.append(FileDiff(path, hunks=[DiffHunk(0, added=lines)], lines=lines))
    return diffs


def _file_patches(log: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    """Each file's patch, with the hash of its commit."""
    name, lines = "", list[bytes]()
    for line in chain(log, [b"\0"]):
        if lines and line.startswith((b"\0", b"diff --git ")):
            yield name, b"".join(lines).decode("utf-8", "surrogateescape")
            lines = []
        if line[0]:
            lines.append(line)
        else:
            name = line[1:].strip().decode()


def _line_rows(diffs: Iterable[FileDiff]) -> Iterator[tuple[str, int, int]]:
    """Each line's file and key, with its successor or `_ADDED`."""
    for diff in diffs:
        if sum(len(hunk.added) + len(hunk.removed) for hunk in diff.hunks) > _MAX_LINES_A_FILE:
            continue
        lines: dict[int, int] = {}
        for hunk in diff.hunks:
            lines |= removals(hunk.removed, hunk.added) if hunk.removed else {}
        added = "\n".join(line for hunk in diff.hunks for line in hunk.added)
        lines |= dict.fromkeys(filter(None, keys_of(added)), _ADDED)
        yield from ((diff.path, key, successor) for key, successor in lines.items())


def _store(db: sqlite3.Connection, number: int, diffs: Iterable[FileDiff]) -> None:
    rows = list(_line_rows(diffs))
    paths = {path: _number(path) for path in {row[0] for row in rows}}
    db.executemany(
        "INSERT OR IGNORE INTO paths VALUES (?, ?)",
        [(own, os.fsencode(path)) for path, own in paths.items()],
    )
    db.executemany(
        "INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?)",
        [(key, paths[path], number, successor) for path, key, successor in rows],
    )


def _number(path: str) -> int:
    return crc32(os.fsencode(path))
