"""The model pass in a thread of the worker, on sessions as they fall quiet."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.llm.client import Client
from tokenmizer_lsp.llm.enrichment import ModelReader, due_sessions
from tokenmizer_lsp.llm.failures import OF_THE_INPUT, ModelError
from tokenmizer_lsp.llm.ledger import Ledger
from tokenmizer_lsp.store.recovery import guarded
from tokenmizer_lsp.store.store import Store

RECENT_S = 86_400.0
"""A turn that ended longer ago than this is history, and is read only by `enrich`."""
PAUSE_S = 600.0
"""A session is read once it has paused for this long, or has a full stretch unread."""
_LOOK_EVERY_S = 60.0
_SETTLE_S = 1.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 60.0, 3600.0
_BAD_SESSIONS_IN_A_ROW = 3
_log = logging.getLogger(__name__)


class ModelPass:
    """What it journals changes the store's generation, by which the worker learns of it."""

    def __init__(
        self, folder: Path, settings: Settings, wait: Callable[[float], object] = time.sleep
    ) -> None:
        self._store = Store(folder)
        self._store.hide(settings)
        self._ledger = Ledger(self._store)
        self._model = settings.model
        self._reader = ModelReader(self._store, Client(settings, self._ledger, wait))
        self._poked = threading.Event()
        self._thread = threading.Thread(target=self._run, name="model pass", daemon=True)
        self._failures = 0

    def poke(self) -> None:
        """Say that the journal may have grown. Never blocks."""
        if self._thread.ident is None:
            self._thread.start()
        self._poked.set()

    def read_due(self) -> float:
        """Read what is due. Returns how long to pause before the next try."""
        since = max(self._ledger.enabled_since(), time.time() - RECENT_S)
        for due in due_sessions(self._store, since=since, quiet_s=PAUSE_S):
            if self._ledger.is_unreadable(due):
                continue
            try:
                for _ in self._reader.read(due, since):
                    self._failures = 0
            except ModelError as error:
                self._failures += 1
                if error.kind not in OF_THE_INPUT or self._failures >= _BAD_SESSIONS_IN_A_ROW:
                    return max(self._pause_s(), min(error.retry_after_s, RECENT_S))
        return 0

    def _pause_s(self) -> float:
        return min(_FIRST_PAUSE_S * 2.0 ** min(self._failures - 1, 10), _LONGEST_PAUSE_S)

    def _run(self) -> None:
        while True:
            # A session's last turn finishes by falling quiet, which nobody announces.
            self._poked.wait(_LOOK_EVERY_S)
            self._poked.clear()
            try:
                pause_s = guarded(self._store, self.read_due)
            except Exception as error:
                _log.exception("the model pass failed")
                self._failures += 1
                pause_s = self._pause_s()
                self._tell(error)
            time.sleep(max(pause_s, _SETTLE_S))

    def _tell(self, error: Exception) -> None:
        fault = ModelError("unavailable", f"the pass stopped on a {type(error).__name__}")
        try:
            guarded(self._store, partial(self._ledger.note_failure, self._model, fault))
        except UserError:
            _log.warning("the failure could not be stored")
