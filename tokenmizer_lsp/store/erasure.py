"""Keeping forgotten words out of the store, without keeping the words."""

from __future__ import annotations

from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from tokenmizer_lsp.base.events import (
    NOT_CONVERSATIONS,
    Answer,
    Body,
    Citation,
    Command,
    Edit,
    Event,
    Prompt,
    Read,
    Reading,
    Statement,
)
from tokenmizer_lsp.store.correction_file import Erasure
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.holds import Seen
from tokenmizer_lsp.store.reading_erasure import without_erased
from tokenmizer_lsp.store.texts import has_words, rewritten

T = TypeVar("T")

EVERYWHERE = ""
STEMS = "stems"
"""The scope of the stems in `Edit.words`, which go whole."""


def words_name(event_id: str) -> str:
    """Forgetting this name empties a prompt, and leaves it in its place."""
    return f"{event_id} words"


def copy_name(seen: Seen) -> str:
    """Names what an id meant in one event."""
    return f"{seen.id} {seen.evidence[0].event}"


class Eraser:
    """Valid for one transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._until = database.meta("forgotten_until", float("-inf"))
        self._any_forgotten = bool(database.value("SELECT 1 FROM forgotten"))
        self._any_erased = bool(database.value("SELECT 1 FROM erasures"))
        self._by_scope: dict[str, list[Erasure]] = {}

    def _erasures(self, scope: str) -> list[Erasure]:
        if self._any_erased and scope not in self._by_scope:
            rows = self._database.db.execute("SELECT * FROM erasures WHERE scope = ?", (scope,))
            self._by_scope[scope] = [Erasure(*row) for row in rows]
        return self._by_scope.get(scope, [])

    def is_forgotten(self, *ids: str) -> bool:
        return self._any_forgotten and any(
            self._database.value("SELECT 1 FROM forgotten WHERE id = ?", one) for one in ids
        )

    def has_erased_from(self, event: Event) -> bool:
        return bool(self._erasures(event.id))

    def without(self, record: T, *scopes: str, instead: str = "") -> T:
        """A record without the phrases of these scopes, and of everywhere."""
        erasures = [one for scope in {EVERYWHERE, *scopes} for one in self._erasures(scope)]
        erasures.sort(key=lambda erasure: (-erasure.length, erasure.digest))

        def erased(text: str) -> str:
            for erasure in erasures:
                text = erasure.applied(text, instead)
            return text

        return rewritten(record, erased) if erasures else record

    def scrubbed(self, event: Event) -> Event | None:
        """What may be kept of an event."""
        body: Body | None
        if self.is_forgotten(event.id):
            return None
        if isinstance(event.body, Statement):
            body = self._statement(event, event.body)
        elif event.at <= self._until:
            return None
        elif isinstance(event.body, Reading):
            is_gone = all(map(self.is_forgotten, event.body.events))
            is_erased = partial(self._is_erased, event.session)
            body = None if is_gone else without_erased(event.body, is_erased)
        elif isinstance(event.body, Prompt) and self.is_forgotten(words_name(event.id)):
            body = replace(event.body, text="")
        elif self._any_erased:
            body = self._usable(event.body, self.without(event.body, event.session, event.id))
        else:
            return event
        if isinstance(body, Prompt) and (self.has_erased_from(event) or not body.text):
            body = replace(body, erased=body.erased or body != event.body)
        return replace(event, body=body) if body else None

    def seen(self, seen: Seen) -> Seen | None:
        """What may be kept of the record of a node."""
        parts = []
        for part in seen.by_event():
            first = part.evidence[0]
            names = (first.event, words_name(first.event), copy_name(part))
            if self.is_forgotten(*names) or (first.at <= self._until and not _is_note(part)):
                continue
            left = self.without(part, first.session, *names)
            pairs = zip(part.evidence, left.evidence, strict=True)
            if evidence := tuple(new for old, new in pairs if new == old or has_words(new.quote)):
                label = left.label if has_words(left.label) else evidence[0].quote
                files = tuple(path for path in left.files if path in part.files)
                parts.append(replace(left, label=label, evidence=evidence, files=files))
        evidence = tuple(one for part in parts for one in part.evidence)
        return replace(parts[0], evidence=evidence) if parts else None

    def _statement(self, event: Event, body: Statement) -> Statement | None:
        def standing(citations: tuple[Citation, ...]) -> tuple[Citation, ...]:
            return tuple(
                c for c in citations if not self._is_erased(event.session, c.event, c.quote)
            )

        body = replace(body, ends=standing(body.ends), repeats=standing(body.repeats))
        left = self.without(body, event.session, event.id, body.about)
        # A model's statement may put the erased words another way.
        is_gone = body.about and (left != body or self.is_forgotten(body.about))
        return None if is_gone or (left.label != body.label and not has_words(left.label)) else left

    def _usable(self, whole: Body, left: Body) -> Body | None:
        """An event that has lost its file, its command or its answer says nothing."""
        match whole, left:
            case (Edit() | Read(), Edit() | Read()) if left.path != whole.path:
                return None
            case _, Edit() if stems := self._erasures(STEMS):
                words = (word for word in left.words if Erasure.of(STEMS, word) not in stems)
                return replace(left, words=tuple(words))
            case Prompt(), Prompt() if left.text != whole.text and not has_words(left.text):
                return replace(left, text="")
            case Answer(), Answer() if left.answer != whole.answer and not has_words(left.answer):
                return None
            case Command(), Command():
                edits = map(self._usable, whole.changes, left.changes)
                command = replace(
                    left,
                    # The output may repeat an erased failure in any form.
                    output=left.output if left.failures == whole.failures else "",
                    changes=tuple(edit for edit in edits if isinstance(edit, Edit)),
                    reads=tuple(path for path in left.reads if path in whole.reads),
                )
                return command if command.command else None
        return left

    def _is_erased(self, session: str, event: str, text: str) -> bool:
        is_gone = self.is_forgotten(event, words_name(event))
        return is_gone or self.without(text, session, event) != text


def _is_note(seen: Seen) -> bool:
    return seen.evidence[0].assistant in NOT_CONVERSATIONS
