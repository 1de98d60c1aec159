"""Keeping forgotten words out of the journal, without keeping the words."""

from __future__ import annotations

from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from tokenmizer_lsp.base.events import Command, Edit, Event, Read, Reading, Statement
from tokenmizer_lsp.store.correction_file import Erasure
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.reading_erasure import without_erased

# Fields that hold one of a fixed set of values, or an id.
_NOT_TEXT = frozenset(
    {"is", "change", "status", "verdict", "speaker", "type", "key", "anchors", "removed"}
)


class Eraser:
    """Valid for one transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._until = database.meta("forgotten_until", float("-inf"))
        self._any_forgotten = bool(database.value("SELECT 1 FROM forgotten"))
        self._erasures: dict[str, list[Erasure]] = {}
        for row in database.db.execute("SELECT * FROM erasures ORDER BY length DESC, digest"):
            self._erasures.setdefault(row[0], []).append(Erasure(*row))

    def is_forgotten(self, *ids: str) -> bool:
        return self._any_forgotten and any(
            self._database.value("SELECT 1 FROM forgotten WHERE id = ?", one) for one in ids
        )

    def scrubbed(self, event: Event) -> Event | None:
        """What may be kept of an event."""
        body = event.body
        if isinstance(body, Statement):
            if self.is_forgotten(event.id, body.about):
                return None
        elif event.at <= self._until or self.is_forgotten(event.id):
            return None
        if isinstance(body, Reading):
            is_gone = all(map(self.is_forgotten, body.events))
            body = without_erased(body, partial(self._is_erased, event.session))
            return None if is_gone else replace(event, body=body)
        scopes = (event.session, event.id, body.about if isinstance(body, Statement) else "")
        erasures = [one for scope in scopes for one in self._erasures.get(scope, ())]
        if not erasures:
            return event
        erasures.sort(key=lambda erasure: -erasure.length)
        left = msgspec.convert(_without(msgspec.to_builtins(body), erasures), type(body))
        if left == body:
            return event
        if isinstance(left, Statement) or (isinstance(left, Edit | Read) and not left.path):
            return None
        if isinstance(left, Command):
            if not left.command:
                return None
            changes = tuple(change for change in left.changes if change.path)
            left = replace(left, output="", changes=changes, reads=tuple(filter(None, left.reads)))
        return replace(event, body=left)

    def _is_erased(self, session: str, event: str, text: str) -> bool:
        erasures = (one for scope in ("", session, event) for one in self._erasures.get(scope, ()))
        return self.is_forgotten(event) or any(one.applied(text) != text for one in erasures)


def _without(value: Any, erasures: list[Erasure]) -> Any:
    if isinstance(value, str):
        for erasure in erasures:
            value = erasure.applied(value)
        return value
    if isinstance(value, dict):
        return {k: v if k in _NOT_TEXT else _without(v, erasures) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_without(item, erasures) for item in value]
    return value
