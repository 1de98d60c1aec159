"""Other servers' diagnostics: one that matches a remembered error stands in for it."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tokenmizer_lsp.base.decoding import with_line_feeds
from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.lsp.features.editor import SOURCE, Editor, Located
from tokenmizer_lsp.lsp.features.hover import LISTING_PATIENCE_S
from tokenmizer_lsp.recall.error_places import PlacedError, errors_in
from tokenmizer_lsp.workspace.live import MAX_ERRORS_PER_FILE, LiveError, same_error

_SETTLE_S = 1.0
"""Servers clear their diagnostics for a moment while they check again."""
_AFTER_CLOSE_S = 5.0
"""Servers also clear those of a file that is closed, which fixes nothing."""
_AFTER_CHANGE_S = 10.0
"""A report this soon after a change may still describe the code before it."""
_TOGETHER_S = 2.0
_NEAR_LINES = 2
_MAX_MESSAGE_CHARS = 400
_ERROR, _WARNING = 1, 2

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _File:
    reported: list[LiveError] = field(default_factory=list)
    """Errors and warnings: what fails a linter's run is often a warning in the editor."""
    links: dict[str, tuple[Node, LiveError]] = field(default_factory=dict)
    """By a remembered error's id: that error, and the live one that stands in for it."""
    sources: Counter[str] = field(default_factory=Counter)
    """How many diagnostics each server reports, of any severity."""
    reported_at: float = 0
    withdrawn: dict[str, tuple[float, int]] = field(default_factory=dict)
    """For each server that cleared the file though no code had changed: when, and how many."""
    closed_at: float = -_AFTER_CLOSE_S
    timer: asyncio.TimerHandle | None = None

    def lapsed(self) -> list[Node]:
        """The linked errors that are no longer reported."""
        reported = {live.message for live in self.reported}
        return [node for node, live in self.links.values() if live.message not in reported]

    def count(self, sources: Counter[str], changed_at: float) -> None:
        now = time.monotonic()
        for source in sources:
            self.withdrawn.pop(source, None)
        if changed_at < self.reported_at - _AFTER_CHANGE_S:
            for source in self.sources.keys() - sources.keys():
                self.withdrawn[source] = now, self.sources[source]
        self.sources, self.reported_at = sources, now

    def drop_lapsed(self) -> None:
        for node in self.lapsed():
            del self.links[node.id]


class LiveLinks:
    def __init__(
        self, editor: Editor, republish: Callable[[Memory, set[str] | None], None]
    ) -> None:
        self._editor = editor
        self._republish = republish
        self._files: dict[Located, _File] = {}
        self._changed_at = -math.inf

    def code_changed(self) -> None:
        self._changed_at = time.monotonic()

    def did_change(self, params: Any) -> None:
        uri, diagnostics = _field(params, "uri"), _field(params, "diagnostics")
        if not isinstance(uri, str) or not (located := self._editor.locate(uri)):
            return
        memory, path = located
        graded = list(_understood(path, diagnostics))
        memory.live.replace(path, [error for error, severity in graded if severity == _ERROR])
        sources = Counter(map(_source, diagnostics if isinstance(diagnostics, list) else ()))
        del sources[SOURCE]
        if not sources and located not in self._files:
            return
        state = self._files.setdefault(located, _File())
        state.count(sources, self._changed_at)
        state.reported = [error for error, _ in graded]
        with memory.tree.hurried(LISTING_PATIENCE_S):
            for error in errors_in(memory.lookup(), path):
                self.stands_in(located, error)
        just_closed = time.monotonic() - state.closed_at < _AFTER_CLOSE_S
        if just_closed and path not in memory.tree.buffers:
            state.drop_lapsed()
        self.check_soon(located)
        self._republish(memory, {path})

    def stands_in(self, located: Located, error: PlacedError) -> bool:
        """Whether a live diagnostic shows this error, or did until a moment ago."""
        if not (state := self._files.get(located)):
            return False
        node = error.node
        message = node.failure.message if node.failure else node.label
        for live in state.reported:
            distance = abs(live.line - error.place.line)
            if distance <= _NEAR_LINES and same_error(
                message, live.message, same_line=not distance
            ):
                state.links[node.id] = node, live
                return True
        return node.id in state.links and state.links[node.id][0].latest == node.latest

    def did_close(self, located: Located) -> None:
        if state := self._files.get(located):
            state.closed_at = time.monotonic()
            state.drop_lapsed()

    def check_soon(self, located: Located) -> None:
        if (state := self._files.get(located)) and state.links:
            if state.timer:
                state.timer.cancel()
            state.timer = asyncio.get_running_loop().call_later(_SETTLE_S, self._check, located)

    def _check(self, located: Located) -> None:
        (memory, path), state = located, self._files[located]
        lapsed = state.lapsed()
        if unfixed := [n for n in lapsed if self._has_stopped(state, state.links[n.id][1].source)]:
            self._unlink(located, unfixed)
        if (gone := state.lapsed()) and _is_saved(memory, path):
            resolving = asyncio.get_running_loop().run_in_executor(None, _resolve, memory, gone)
            resolving.add_done_callback(lambda _: self._unlink(located, gone))

    def _has_stopped(self, state: _File, source: str) -> bool:
        """A server that stops clears several diagnostics at once, with no change to the code."""
        if source not in state.withdrawn:
            return False
        cleared_at, _ = state.withdrawn[source]
        everywhere = filter(None, (each.withdrawn.get(source) for each in self._files.values()))
        return sum(count for at, count in everywhere if abs(at - cleared_at) < _TOGETHER_S) > 1

    def _unlink(self, located: Located, errors: list[Node]) -> None:
        for node in errors:
            self._files[located].links.pop(node.id, None)
        self._republish(located.memory, None)


def _is_saved(memory: Memory, path: str) -> bool:
    shown, saved = memory.tree.shown_text(path) or "", memory.tree.text(path) or ""
    return shown.rstrip() == with_line_feeds(saved).rstrip()


def _resolve(memory: Memory, errors: list[Node]) -> None:
    for error in errors:
        now = memory.store.node(error.id)
        try:
            if now and now.current and now.latest == error.latest:
                memory.resolve(error.id)
        except UserError as problem:
            log.warning("Could not resolve %s: %s", error.id, problem)


def _field(value: Any, name: str) -> Any:
    # pygls gives the objects of a custom notification as named tuples.
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)


def _source(diagnostic: Any) -> str:
    return clip(str(_field(diagnostic, "source") or ""), 40)


def _understood(path: str, diagnostics: Any) -> Iterator[tuple[LiveError, int]]:
    """Each well-formed error or warning of another server, errors first."""
    found = []
    for each in diagnostics if isinstance(diagnostics, list) else ():
        line = _field(_field(_field(each, "range"), "start"), "line")
        message, severity = _field(each, "message"), _field(each, "severity") or _ERROR
        source = _source(each)
        well_formed = type(line) is int and line >= 0 and isinstance(message, str)
        if well_formed and severity in (_ERROR, _WARNING) and source != SOURCE:
            found.append((severity, line, message, source))
    for severity, line, message, source in sorted(found)[:MAX_ERRORS_PER_FILE]:
        shown = clip(mask(message[: 10 * _MAX_MESSAGE_CHARS]), _MAX_MESSAGE_CHARS)
        yield LiveError(path, line, shown, source), severity
