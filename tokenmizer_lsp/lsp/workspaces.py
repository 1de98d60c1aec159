"""A workspace folder's memory, tied to the editor: refreshes, progress and messages."""

from __future__ import annotations

import asyncio
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.hooks.hook_cache import ensure_saved
from tokenmizer_lsp.lsp.features import registration as features
from tokenmizer_lsp.rpc.host import Host

if TYPE_CHECKING:
    from tokenmizer_lsp.lsp.connection import Connection

_PROGRESS_AFTER_S = 0.2
_TICKS_BEFORE_SAVING = 3
_IMPORT_REFRESH_S = 2
"""An import commits many times a second. The editor's view of it moves on only this often."""


class Workspace(Host):
    """Everything sent to the editor is sent from the event loop, since pygls has no write lock."""

    def __init__(self, server: Connection, folder: str, settings: Mapping[str, Any]) -> None:
        super().__init__(folder, settings)
        self._server = server
        self._loop = asyncio.get_running_loop()
        self._refresh: asyncio.TimerHandle | None = None
        self._rest_until = 0.0
        self._import_began: float | None = None
        self._token = ""
        self._percentage: int | None = None
        self._quiet_ticks = 0

    def tick(self) -> None:
        """Also leaves a block for hooks that find this server slow, or gone."""
        super().tick()
        if self._worker and self.usable and not self._importing:
            self._quiet_ticks += 1
            if self._quiet_ticks == _TICKS_BEFORE_SAVING:
                with suppress(UserError):
                    ensure_saved(self.memory.checkout, self._resume)

    def _resume(self) -> Result:
        self._follow_settings()
        return self.run("resume", {})

    def on_change(self) -> None:
        self._quiet_ticks = 0
        self._soon(self._plan_refresh)

    def on_files(self, paths: set[str]) -> None:
        # The root stands for a new branch.
        if str(self.memory.root) in paths:
            self._quiet_ticks = 0
        if self.usable:
            self._soon(features.refresh, self._server, self.memory, paths)

    def on_progress(self, step: tuple[int, int] | None) -> None:
        self._soon(self._show_progress, step)

    def on_message(self, message: str) -> None:
        shown = types.ShowMessageParams(types.MessageType.Warning, printable(message))
        self._soon(self._server.window_show_message, shown)

    def flush(self) -> None:
        """Send now a refresh that is waiting, so that it comes before a command's reply."""
        if self._refresh:
            self._refresh.cancel()
            self._refresh = None
            self._rest_until = time.monotonic() + _IMPORT_REFRESH_S
            self.memory.held_generation = self._generation if self._token else None
            features.refresh(self._server, self.memory, None)
            changed = {"workspace": self.memory.root.as_uri()}
            self._server.protocol.notify("tokenmizer/didChangeMemory", changed)

    def _soon(self, call: Callable[..., object], *arguments: object) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(call, *arguments)

    def _plan_refresh(self) -> None:
        if self._refresh is None:
            delay = self._rest_until - time.monotonic() if self._token else 0
            self._refresh = self._loop.call_later(max(0, delay), self.flush)

    def _show_progress(self, step: tuple[int, int] | None) -> None:
        progress = self._server.work_done_progress
        if step is None:
            if self._percentage is not None:
                progress.end(self._token, types.WorkDoneProgressEnd())
            self._import_began, self._token, self._percentage = None, "", None
            if self.memory.held_generation:
                self._plan_refresh()
            self.flush()
            return
        done, total = step
        self._import_began = self._import_began or time.monotonic()
        if not self._token and (total > 1 or self._elapsed() > _PROGRESS_AFTER_S):
            self._token = token = uuid.uuid4().hex
            window = self._server.client_capabilities.window
            if window and window.work_done_progress:
                progress.create(token, lambda *_: self._begin_progress(token))
        if self._percentage is not None and self._percentage != 100 * done // total:
            self._percentage = 100 * done // total
            report = types.WorkDoneProgressReport(
                message=f"{done} of {total}", percentage=self._percentage
            )
            progress.report(self._token, report)

    def _elapsed(self) -> float:
        return time.monotonic() - (self._import_began or 0)

    def _begin_progress(self, token: str) -> None:
        progress = self._server.work_done_progress
        progress.begin(token, types.WorkDoneProgressBegin("Reading transcripts", percentage=0))
        if token == self._token:
            self._percentage = 0
        else:
            progress.end(token, types.WorkDoneProgressEnd())
