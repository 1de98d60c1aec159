"""The checkout as it is today, and which of its files a recorded name means."""

from __future__ import annotations

import os
import stat
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tokenmizer_lsp.base.decoding import decode, with_line_feeds
from tokenmizer_lsp.workspace import log_file, paths, renames
from tokenmizer_lsp.workspace.ignored import IgnoredFolders
from tokenmizer_lsp.workspace.renames import Move, Renames

MAX_FILE_BYTES = 2_000_000
MAX_LISTED_FILES = 300_000
_SURVEY_LIFE_S = 120
_PATIENCE_S = 3.0


@dataclass(slots=True)
class _Survey:
    """What takes a walk of the tree and a call of git to learn."""

    ignored: IgnoredFolders
    folders_by_name: dict[str, list[str]] = field(default_factory=dict)
    moves: list[Move] = field(default_factory=list)
    complete: bool = False


class Tree:
    """Opens nothing outside the root. Safe in any thread, and does no work until it is asked.

    `moves` gives the assistants' own moves, and `generation` changes whenever they may have.
    """

    def __init__(
        self,
        root: Path,
        data_folder: Path,
        moves: Callable[[], Sequence[Move]] = tuple,
        generation: Callable[[], int] = int,
    ) -> None:
        self.root = root
        self.version = 0
        """Changes when a name may have come to mean another file."""
        self.buffers: dict[str, str] = {}
        """The text of the files that are open in the editor, saved or not."""
        self._real_root = os.path.realpath(root)
        self._data_folder = data_folder
        self._moves, self._generation = moves, generation
        self._survey = _Survey(IgnoredFolders(root))
        self._survey_due = 0.0
        self._surveyed = threading.Event()
        self._listing = threading.Lock()
        self._local = threading.local()
        self._missed: set[str] = set()
        """Names that were sought and not found. A listing may not have seen them go."""
        self._renames: tuple[object, Renames] = (None, Renames(()))

    def relative(self, uri_or_path: str) -> str | None:
        """The root-relative name of a file that need not exist, or None if it is outside."""
        name = paths.relative(uri_or_path, "", (str(self.root), self._real_root))
        path = paths.from_uri(uri_or_path)
        if name is None and os.path.isabs(path) and "\0" not in path:
            # The editor may have opened the checkout through a symbolic link.
            return paths.relative(os.path.realpath(path), "", (self._real_root,))
        return name and paths.as_on_disk(self.root, name)

    def exists(self, path: str) -> bool:
        return self._stat(path) is not None

    def modified_at(self, path: str) -> float | None:
        status = self._stat(path)
        return status.st_mtime if status else None

    def stamp(self, path: str) -> object:
        """A value that differs whenever the text that the user sees does."""
        if (text := self.buffers.get(path)) is not None:
            return text
        try:
            status = os.stat(os.path.join(self._real_root, path))
        except (OSError, ValueError):
            return None
        return status.st_mtime_ns, status.st_size

    def changed_at(self, path: str) -> float:
        """When a file was last written, or for a missing one, when its folder was."""
        while (at := self.modified_at(path)) is None and path:
            path = path.rpartition("/")[0]
        return at or 0

    def files(self, suffix: str) -> Iterator[str]:
        """The files, outside ignored folders, whose names end so."""
        for name, folders in self._current_survey().folders_by_name.copy().items():
            if name.endswith(suffix):
                yield from (f"{folder}/{name}" if folder else name for folder in folders)

    def text(self, path: str) -> str | None:
        """A file's saved text. None if it is missing, outside, binary or very large."""
        status = self._stat(path)
        if not status or not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return None
        try:
            text = decode((self.root / path).read_bytes())
        except OSError:
            return None
        return None if "\0" in text else text

    def shown_text(self, path: str) -> str | None:
        """The text as the user sees it, with line feeds alone."""
        if (text := self.buffers.get(path)) is not None:
            return text
        text = self.text(path)
        return text and with_line_feeds(text)

    def locate(self, recorded: str) -> str | None:
        """Today's path: the name itself, else where it moved, else the one path that ends in it."""
        if paths.relative(recorded, "", ()) != recorded:
            return None
        if self.exists(recorded):
            return recorded
        self._missed.add(recorded)
        survey, moves = self._current_survey(), self._current_renames()
        if moved := self._moved(recorded, moves):
            return moved
        if not survey.complete:
            return None
        base = recorded.rpartition("/")[2]
        listed = (f"{folder}/{base}" for folder in survey.folders_by_name.get(base, ()))
        found = set[str]()
        for path in (*listed, *moves.former_paths(base)):
            if path.endswith("/" + recorded):
                found.add(path if self.exists(path) else self._moved(path, moves) or "")
                found.discard("")
                if len(found) > 1:
                    return None
        return found.pop() if found else None

    def names(self, path: str) -> list[str]:
        """Every recorded name that means this file, its own first."""
        self._current_survey()
        full = [path, *self._current_renames().earlier(path)]
        others = dict.fromkeys([*full, *(end for name in full for end in paths.suffixes(name))])
        return [path, *(name for name in others if name != path and self.locate(name) == path)]

    def renamed(self, moves: Sequence[Move]) -> None:
        """Remember renames, for every process."""
        renames.record(self._data_folder, moves)
        self.changed(name for move in moves for name in move)

    def changed(self, changed_paths: Iterable[str]) -> bool:
        """Take note of changed files and folders. True if a name may now mean another file."""
        survey, version = self._survey, self.version
        for path in changed_paths:
            folder, _, base = path.rpartition("/")
            status = self._stat(path)
            if status and path in self._missed:
                self._missed.discard(path)
                self.version += 1
            if status and stat.S_ISDIR(status.st_mode):
                self._survey_due = 0
            elif status and folder not in survey.ignored:
                folders = survey.folders_by_name.setdefault(base, [])
                if folder in folders:
                    continue
                folders.append(folder)
            elif status:
                continue
            elif folder in (listed := survey.folders_by_name.get(base, [])):
                survey.folders_by_name[base] = [each for each in listed if each != folder]
            self.version += 1
        return self.version != version

    @property
    def is_being_listed(self) -> bool:
        return self._listing.locked()

    @contextmanager
    def hurried(self, patience_s: float = 0) -> Iterator[None]:
        """Within this, wait at most so long for the first listing; partial names may then miss."""
        before = getattr(self._local, "deadline", None)
        self._local.deadline = time.monotonic() + patience_s
        try:
            yield
        finally:
            self._local.deadline = before

    def patience_s(self) -> float:
        """How long this thread may still wait for slow work, such as git's."""
        deadline: float | None = getattr(self._local, "deadline", None)
        return max(deadline - time.monotonic(), 0) if deadline else _PATIENCE_S

    def _stat(self, path: str) -> os.stat_result | None:
        full = os.path.join(self._real_root, path)
        try:
            status = os.stat(full)
            real = os.path.realpath(full)
        except (OSError, ValueError):
            return None
        return status if (real + os.sep).startswith(os.path.join(self._real_root, "")) else None

    def _moved(self, path: str, moves: Renames) -> str | None:
        return next(filter(self.exists, moves.later(path)), None)

    def _current_renames(self) -> Renames:
        log_size = log_file.size(self._data_folder / renames.LOG_FILE)
        survey = self._survey
        key = (log_size, self._generation(), survey.moves)
        if key != self._renames[0]:
            seen = renames.recorded(self._data_folder)
            self._renames = key, Renames([*survey.moves, *self._moves(), *seen])
        return self._renames[1]

    def _current_survey(self) -> _Survey:
        now = time.monotonic()
        if now >= self._survey_due and self._listing.acquire(blocking=False):
            self._survey_due = now + _SURVEY_LIFE_S
            threading.Thread(target=self._take_survey, name="tree survey", daemon=True).start()
        if not self._surveyed.is_set():
            deadline = getattr(self._local, "deadline", None)
            if not self._surveyed.wait(deadline - now if deadline else _PATIENCE_S):
                # One long wait is enough: later questions are answered with what is known.
                return self._stop_waiting() if deadline is None else self._survey
        return self._survey

    def _stop_waiting(self) -> _Survey:
        self._surveyed.set()
        return self._survey

    def _take_survey(self) -> None:
        survey = _Survey(IgnoredFolders(self.root))
        try:
            count = 0
            for folder, files in survey.ignored.walk():
                for name in files:
                    survey.folders_by_name.setdefault(name, []).append(folder)
                count += len(files)
                if count > MAX_LISTED_FILES:
                    break
            # Only a complete listing can show that a partial name is unambiguous.
            survey.complete = count <= MAX_LISTED_FILES
            survey.moves = renames.in_git(self.root, self._data_folder)
        finally:
            self._survey = survey
            self.version += 1
            self._listing.release()
            self._surveyed.set()
