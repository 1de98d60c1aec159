"""Finding transcripts, and telling which of them have changed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tokenmizer_lsp.assistants.parsing.reader import Machine, Reader
from tokenmizer_lsp.assistants.records import FOLDERS, RecordReader
from tokenmizer_lsp.assistants.registry import READERS, reader_for
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.settings import PROJECT_FILE, Settings
from tokenmizer_lsp.ingest import freshness
from tokenmizer_lsp.ingest.freshness import signature
from tokenmizer_lsp.store.sources import Source
from tokenmizer_lsp.workspace.identity import Checkout

Found = tuple[Reader, Path]
_SUFFIXES = (".json", ".jsonl", ".zst", ".db", ".vscdb", ".md")


class _Environment(dict[str, str]):
    """Notes which variables the readers depend on."""

    def __init__(self) -> None:
        super().__init__(os.environ)
        self.asked = {name: os.environ.get(name) for name in ("HOME", "USERPROFILE")}

    def get(self, name: str, default: Any = None, /) -> Any:
        self.asked[name] = super().get(name)
        return super().get(name, default)


class Discovery:
    def __init__(self, checkout: Checkout, settings: Settings) -> None:
        roots = tuple(Path(root) for root in checkout.worktree_roots())
        self._checkout = checkout
        self.environment = _Environment()
        self.host = Machine(Path.home(), self.environment, roots)
        readers: tuple[Reader, ...] = (*READERS, RecordReader())
        self.readers = {
            reader.assistant: reader
            for reader in readers
            if reader.assistant not in settings.exclude_assistants
        }
        # Some readers learn the checkouts here, and need them to read a file that the user names.
        self._folders = [
            one for reader in self.readers.values() for one in reader.folders(self.host)
        ]
        self._more_folders = [Path(name).expanduser() for name in settings.transcript_folders]

    def folders(self) -> list[Path]:
        return [*self._folders, *self._more_folders]

    def look(self, *more: str) -> dict[str, str]:
        """The state of every place in which a new source would show."""
        root, git = self._checkout.root, self._checkout.common_folder
        paths = [locations.settings_file(), *map(str, self.host.roots), *more]
        paths += [os.path.join(root, name) for name in (PROJECT_FILE, *FOLDERS)]
        paths += [os.path.join(git, name) for name in ("config", "worktrees") if git]
        return freshness.look(self.folders(), paths)

    def unread(self, known: Mapping[str, Source]) -> list[Found]:
        """The sources that have changed since they were read, newest first."""
        candidates = {path: r for r in self.readers.values() for path in r.find(self.host)}
        others = [
            Path(name)
            for name, source in known.items()
            if source.named or source.assistant == "record"
        ]
        others += [path for folder in self._more_folders for path in _files_under(folder)]
        for path in others:
            if path not in candidates and (found := self.source_of(path, known.get(str(path)))):
                candidates[found[1]] = found[0]
        changed = [
            (now, path)
            for path in candidates
            if (now := signature(path)) != getattr(known.get(str(path)), "signature", "")
        ]
        return [(candidates[path], path) for _, path in sorted(changed, reverse=True)]

    def source_of(self, changed: Path, known: Source | None) -> Found | None:
        if known:
            reader = self.readers.get(known.assistant)
            return (reader, changed) if reader else None
        for reader in self.readers.values():
            if source := reader.source_of(changed, self.host):
                return reader, source
        if any(changed.is_relative_to(folder) for folder in self._more_folders):
            return next(iter(self.named([str(changed)], [])), None)
        return None

    def named(self, paths: Iterable[str], problems: list[str]) -> list[Found]:
        """The transcripts among these files and under these folders, told by their content."""
        found = []
        for name in paths:
            path = Path(os.path.abspath(name))
            if os.path.isdir(path):
                inside = self.named(map(str, _files_under(path)), [])
                problems += [] if inside else [f"{path}: there is no transcript in this folder"]
                found += inside
                continue
            try:
                reader = reader_for(path)
            except UserError as error:
                problems.append(str(error))
                continue
            if reader.assistant in self.readers:
                found.append((reader, path))
            else:
                problems.append(f"{path}: {reader.assistant} is in the setting excludeAssistants")
        return found


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(_SUFFIXES))
