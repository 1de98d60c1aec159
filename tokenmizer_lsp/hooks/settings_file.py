"""An assistant's settings file, edited in memory and written back as it was saved."""

from __future__ import annotations

import glob
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import dropwhile
from pathlib import Path
from typing import Any

import tomlkit

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.decoding import encoding_of
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.files import replace_file
from tokenmizer_lsp.hooks import json_edit
from tokenmizer_lsp.hooks.json_edit import Route

MAX_FILE_BYTES = 50_000_000


class SettingsFile:
    """JSON, with or without comments, or TOML. Raises UserError for a file that is neither."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._toml = path.suffix == ".toml"
        self._bytes = self._read()
        self._encoding = encoding_of(self._bytes or b"")
        try:
            text = (self._bytes or b"").decode(self._encoding)
            self.text = self.original = text
            self.data = self._original_data = self._parsed(text)
        except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
            kind = "TOML" if self._toml else "JSON"
            raise self.refusal(f"is not valid {kind} ({error})") from None
        if not isinstance(self.data, dict):
            raise self.refusal("does not hold a JSON object")

    @property
    def changed(self) -> bool:
        return bool(self.data != self._original_data)

    def refusal(self, cause: str) -> UserError:
        return UserError(f"{self.path} {cause}, so nothing was changed")

    def get(self, route: Route) -> Any:
        """None if there is no such value."""
        value = self.data
        for key in route:
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list) and isinstance(key, int) and key < len(value):
                value = value[key]
            else:
                return None
        return value

    def put(self, route: Route, value: object) -> None:
        """Set a value, with any containers that are missing. An array's length appends to it."""
        if self.get(route) == value:
            return
        *outer, key = route
        container, kind = self.get(outer), list if isinstance(key, int) else dict
        if container is None:
            self.put(outer, [value] if isinstance(key, int) else {key: value})
        elif not isinstance(container, kind):
            wanted = "a list" if kind is list else "a table" if self._toml else "an object"
            raise self.refusal(f"has a `{'.'.join(map(str, outer))}` that is not {wanted}")
        elif self._toml:
            self._edit_toml(outer, lambda table: table.__setitem__(key, value))
        else:
            self._take(json_edit.put(self.text if self.text.strip() else "{}\n", route, value))

    def remove(self, route: Route) -> None:
        """Remove a value, and the containers that it alone was in."""
        *outer, key = route
        if outer and len(self.get(outer)) == 1:
            self.remove(outer)
        elif self._toml:
            self._edit_toml(outer, lambda table: table.__delitem__(key))
        else:
            self._take(json_edit.remove(self.text, route))

    def check_writable(self) -> None:
        target = Path(os.path.realpath(self.path))
        folder = next(parent for parent in target.parents if parent.exists())
        read_only = target.exists() and not target.stat().st_mode & stat.S_IWUSR
        if read_only or not os.access(folder, os.W_OK):
            raise self.refusal("is read-only")

    def save(self) -> Path | None:
        """Write the change in one step, through any link. Returns the backup, if one was due."""
        if self._read() != self._bytes:
            raise UserError(f"{self.path} changed while it was being edited; try again")
        target = Path(os.path.realpath(self.path))
        try:
            needless = self._is_needless()
            backup = self._back_up()
            if needless:
                self.path.unlink()
                return backup
            locations.make_private(target.parent)
            before = target.stat() if self._bytes is not None else None
            replace_file(target, self.text.encode(self._encoding))
            if before:
                _restore_permissions(target, before)
        except (OSError, UnicodeError) as error:
            raise UserError(f"{self.path} could not be written: {error}") from None
        return backup

    def _read(self) -> bytes | None:
        try:
            if not stat.S_ISREG((status := self.path.stat()).st_mode):
                raise self.refusal("is not a file")
            if status.st_size > MAX_FILE_BYTES:
                raise self.refusal(f"is over the limit of {MAX_FILE_BYTES // 10**6} MB")
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self.refusal(f"could not be read ({error.strerror})") from None

    def _parsed(self, text: str) -> Any:
        if self._toml:
            return tomlkit.parse(text).unwrap()
        return json_edit.parsed(text) if text.strip() else {}

    def _take(self, text: str) -> None:
        self.text, self.data = text, self._parsed(text)

    def _edit_toml(self, route: Route, edit: Callable[[Any], None]) -> None:
        # tomlkit ends new lines with LF whatever the others end with.
        crlf = 0 < self.text.count("\r\n") == self.text.count("\n")
        before = self.text.replace("\r\n", "\n") if crlf else self.text
        table: Any = (document := tomlkit.parse(before))
        for key in route:
            table = table[key]
        edit(table)
        text = _with_lost_comments(before, tomlkit.dumps(document))
        if not before.endswith("\n\n") and text.endswith("\n\n"):
            text = text.rstrip("\n") + "\n"
        self._take(text.replace("\n", "\r\n") if crlf else text)

    def _is_needless(self) -> bool:
        """Whether only our entries were in it, and it did not exist before them."""
        if self.text.strip() not in ("", "{}") or self.path.is_symlink():
            return False
        backups = self.path.parent.glob(f"{glob.escape(self.path.name)}.tokenmizer-*.bak")
        return all(b"tokenmizer" in backup.read_bytes() for backup in backups)

    def _back_up(self) -> Path | None:
        if self._bytes is None:
            return None
        name, number = f"{self.path.name}.tokenmizer-{time.strftime('%Y%m%d-%H%M%S')}", 1
        while (backup := self.path.with_name(f"{name}-{number}.bak")).exists():
            number += 1
        with open(backup, "xb", opener=locations.open_private) as file:
            file.write(self._bytes)
        return backup


def _with_lost_comments(before: str, after: str) -> str:
    """We write no comments, but tomlkit removes with a table those that follow it."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lines = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += new[new_start:new_end]
        if change == "delete":
            remarks = (line for line in old[start:end] if line.lstrip()[:1] in ("#", ""))
            lines += dropwhile(str.isspace, remarks)
    return "".join(lines)


def _restore_permissions(path: Path, status: os.stat_result) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, status.st_uid, status.st_gid)
    path.chmod(stat.S_IMODE(status.st_mode))
