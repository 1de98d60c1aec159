"""Open errors as diagnostics. They are found in a thread and published on the loop."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterator
from typing import NamedTuple

from lsprotocol import types

from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.lsp.features.editor import SOURCE, Editor, Located
from tokenmizer_lsp.lsp.features.live import LiveLinks
from tokenmizer_lsp.recall.cards import Style, error_line
from tokenmizer_lsp.recall.error_places import PlacedError, callers, errors_in, open_errors
from tokenmizer_lsp.recall.lookup import Lookup, Place

_PAUSE_S = 0.02
_LISTING_PATIENCE_S = 1.0

log = logging.getLogger(__name__)


class _Finding(NamedTuple):
    error: PlacedError
    message: str
    line_text: str
    callers: list[tuple[Place, str]]


class Diagnostics:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.live = LiveLinks(editor, self.republish)
        self._published: dict[Located, tuple[str, list[types.Diagnostic]]] = {}
        self._waiting: dict[Memory, set[str] | None] = {}
        self._task: asyncio.Task[None] | None = None

    def republish(self, memory: Memory, paths: set[str] | None) -> None:
        """Soon bring these files' diagnostics up to date, or with None, every file's."""
        before = self._waiting.get(memory, set())
        self._waiting[memory] = None if paths is None or before is None else before | paths
        if not self._task or self._task.done():
            self._task = asyncio.get_running_loop().create_task(self._work())

    async def published(self) -> None:
        """Wait, though not for long, until all that is due has been sent."""
        if self._task:
            await asyncio.wait([self._task], timeout=2 * _LISTING_PATIENCE_S)

    async def _work(self) -> None:
        while self._waiting:
            await asyncio.sleep(_PAUSE_S)
            memory = next(iter(self._waiting))
            paths = self._waiting.pop(memory)
            try:
                await self._update(memory, paths)
            except Exception:
                log.exception("Could not publish the diagnostics of %s", memory.root)

    async def _update(self, memory: Memory, paths: set[str] | None) -> None:
        served = self._editor.server.memories()
        found: dict[str, list[_Finding]] = {}
        if memory in served and memory.enabled and memory.settings.diagnostics:
            version = memory.tree.version
            found = await asyncio.to_thread(self._find, memory, paths)
            if memory.tree.is_being_listed or memory.tree.version != version:
                self.republish(memory, None)
        else:
            paths = None
        for located in list(self._published):
            stale = located.memory is memory and (paths is None or located.path in paths)
            if (stale and located.path not in found) or located.memory not in served:
                self._publish(located, [])
        for path, findings in found.items():
            located = Located(memory, path)
            own = [each for each in findings if not self.live.stands_in(located, each.error)]
            self._publish(located, [self._diagnostic(memory, each) for each in own])

    def _find(self, memory: Memory, paths: set[str] | None) -> dict[str, list[_Finding]]:
        with memory.tree.hurried(_LISTING_PATIENCE_S):
            lookup = memory.lookup()
            wanted = open_errors(lookup).keys() - {""}
            return {
                path: list(_findings(lookup, path))
                for path in sorted(wanted if paths is None else wanted & paths)
            }

    def _diagnostic(self, memory: Memory, finding: _Finding) -> types.Diagnostic:
        editor, (node, place) = self._editor, finding.error
        related = [
            types.DiagnosticRelatedInformation(
                types.Location(editor.uri_of(memory, at.path), editor.range_on(at.line, text)),
                "reached from here",
            )
            for at, text in finding.callers
            if editor.can("text_document.publish_diagnostics.related_information")
        ]
        return types.Diagnostic(
            range=editor.range_on(place.line, finding.line_text, place.column),
            message=finding.message,
            severity=types.DiagnosticSeverity.Error,
            source=SOURCE,
            related_information=related or None,
            data={"id": node.id},
        )

    def _publish(self, located: Located, diagnostics: list[types.Diagnostic]) -> None:
        def send(uri: str, shown: list[types.Diagnostic]) -> None:
            params = types.PublishDiagnosticsParams(uri, shown)
            self._editor.server.text_document_publish_diagnostics(params)

        uri = self._editor.uri_in_view(*located) if diagnostics else None
        before = self._published.pop(located, None)
        if before and before[0] != uri:
            send(before[0], [])
        if uri:
            self._published[located] = uri, diagnostics
            if before != (uri, diagnostics):
                send(uri, diagnostics)


def _findings(lookup: Lookup, path: str) -> Iterator[_Finding]:
    for error in errors_in(lookup, path):
        node, place = error
        message = error_line(node, Style(lookup.newest_at))
        reached = [(at, lookup.line_text(at.path, at.line)) for at in callers(lookup, node)]
        yield _Finding(error, message, lookup.line_text(path, place.line), reached)
