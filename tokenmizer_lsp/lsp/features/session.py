"""The features' state for one client, and what each of its messages sets in motion."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.lsp.features import actions, hover, showing, symbols
from tokenmizer_lsp.lsp.features.diagnostics import Diagnostics
from tokenmizer_lsp.lsp.features.editor import Editor, Located
from tokenmizer_lsp.lsp.features.rule_files import RuleFiles
from tokenmizer_lsp.recall.hover import prepare

if TYPE_CHECKING:
    from tokenmizer_lsp.lsp.connection import Connection

_PAUSE_S = 0.3
_GIT_PATIENCE_S = 0.5

log = logging.getLogger(__name__)


class ClientSession:
    """Its public methods are the handlers of requests and notifications."""

    def __init__(self, server: Connection) -> None:
        self.editor = Editor(server)
        self.diagnostics = Diagnostics(self.editor)
        self._rule_files = RuleFiles(self.editor)
        self._showing: set[asyncio.Task[None]] = set()
        self._in_use: Located | None = None
        self._typing_timer: asyncio.TimerHandle | None = None
        self._lens_timer: asyncio.TimerHandle | None = None

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self._text_changed(
            self.editor.set_text(params.text_document.uri, params.text_document.text)
        )
        self._rule_files.check(params.text_document.uri)
        self._prepare_hovers()

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self.diagnostics.live.code_changed()
        self._text_changed(self.editor.apply(params.text_document.uri, params.content_changes))
        self._rule_files.check(params.text_document.uri)

    def did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        if located := self.editor.locate(params.text_document.uri):
            self.refresh(located.memory, {located.path})

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if located := self.editor.close(params.text_document.uri):
            self.diagnostics.live.did_close(located)
            self._text_changed(located)
        self._rule_files.check(params.text_document.uri)

    def did_rename(self, params: types.RenameFilesParams) -> None:
        for each in params.files:
            old, new = self.editor.locate(each.old_uri), self.editor.locate(each.new_uri)
            if old and new and old.memory is new.memory:
                old.memory.tree.renamed([(old.path, new.path)])
                self.refresh(old.memory, None)

    def did_change_diagnostics(self, params: Any) -> None:
        self.diagnostics.live.did_change(params)

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        return hover.hover(self.editor, params)

    def code_lenses(self, params: types.CodeLensParams) -> list[types.CodeLens]:
        return actions.code_lenses(self.editor, params)

    def code_actions(
        self, params: types.CodeActionParams
    ) -> list[types.Command | types.CodeAction]:
        return actions.code_actions(self.editor, params)

    def workspace_symbols(
        self, params: types.WorkspaceSymbolParams
    ) -> list[types.SymbolInformation]:
        return symbols.workspace_symbols(self.editor, params)

    def show(self, memory: Memory, name: str, result: Result) -> None:
        task = asyncio.ensure_future(showing.show(self.editor, memory, name, result))
        self._showing.add(task)
        task.add_done_callback(self._showing.discard)

    def warn(self, warning: str) -> None:
        showing.warn(self.editor, warning)

    def refresh(self, memory: Memory, changed: Iterable[str] | None) -> None:
        self.editor.share_texts()
        named = (memory.tree.relative(str(each)) for each in changed or ())
        paths = {path for path in named if path is not None}
        # The root stands for a new branch or a new watcher, and neither mends anything.
        for path in paths - {""}:
            self.diagnostics.live.code_changed()
            self.diagnostics.live.check_soon(Located(memory, path))
        everything = memory.tree.changed(paths) or changed is None
        self.diagnostics.republish(memory, None if everything else paths)
        if changed is None and memory.enabled:
            asyncio.get_running_loop().run_in_executor(None, _prepare, memory, "")
        if everything and not self._lens_timer:
            self._lens_timer = asyncio.get_running_loop().call_later(_PAUSE_S, self._settled)

    def _text_changed(self, located: Located | None) -> None:
        if located:
            self._in_use = located
            self.diagnostics.republish(located.memory, {located.path})
            if self._typing_timer:
                self._typing_timer.cancel()
            self._typing_timer = asyncio.get_running_loop().call_later(
                _PAUSE_S, self._prepare_hovers
            )

    def _settled(self) -> None:
        self._lens_timer = None
        if self.editor.texts and self.editor.can("workspace.code_lens.refresh_support"):
            self.editor.server.workspace_code_lens_refresh(None)
        self._prepare_hovers()

    def _prepare_hovers(self) -> None:
        """Do the work of the next hover in the document last used before it is asked for."""
        if self._in_use and self._in_use.memory in self.editor.server.memories():
            asyncio.get_running_loop().run_in_executor(None, _prepare, *self._in_use)


def _prepare(memory: Memory, path: str) -> None:
    """Have the new commits read, and then a file's hovers worked out, if one is named.

    During an import the work would be discarded, and would slow the hovers that are asked for.
    """
    try:
        if memory.enabled and memory.settings.hover != "off" and not memory.held_generation:
            with memory.tree.hurried(1):
                lookup = memory.lookup(_GIT_PATIENCE_S)
                if path:
                    prepare(lookup, path)
    except Exception:
        log.exception("Could not look up %s", path)
