"""The server's life cycle and commands. Nothing heavy is imported before the `initialize` reply."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.io_ import StdoutWriter

from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.base.jsonrpc import error_of
from tokenmizer_lsp.commands.table import COMMANDS, Result
from tokenmizer_lsp.lsp import framing
from tokenmizer_lsp.lsp.connection import Connection
from tokenmizer_lsp.lsp.features import registration as features
from tokenmizer_lsp.workspace.identity import find_checkout
from tokenmizer_lsp.workspace.paths import from_uri

if TYPE_CHECKING:
    from tokenmizer_lsp.lsp.workspaces import Workspace

_TICK_S = 1
_log = logging.getLogger(__name__)


class Server(Connection):
    def __init__(self) -> None:
        self.workspaces: dict[str, Workspace] = {}
        """By the checkout's root. Two folders of one checkout share a workspace."""
        super().__init__(self.workspaces)
        self.editor_settings: dict[str, Any] = {}
        self.editor_process: int | None = None
        self.was_shut_down = False
        self.folders: list[str] = []
        self.ticking: asyncio.Task[None] | None = None

    def workspace_for(self, argument: dict[str, Any]) -> Workspace:
        """The workspace that a command's `workspace` or `uri` names, or else the first."""
        if (named := argument.pop("workspace", None)) is not None:
            if found := isinstance(named, str) and self._workspace_holding(named):
                return found
            raise BadArgument(f"workspace: {named!r} is not one of the open folders")
        if not self.workspaces:
            raise UserError("no folder is open, and the memory belongs to a folder")
        uri = argument.get("uri")
        found = self._workspace_holding(uri) if isinstance(uri, str) else None
        return found or next(iter(self.workspaces.values()))

    def _workspace_holding(self, uri: str) -> Workspace | None:
        return self.workspaces.get(self.root_holding(uri))

    def open_folders(self) -> None:
        """Make the workspaces match the folders."""
        from tokenmizer_lsp.lsp.workspaces import Workspace

        roots = [find_checkout(folder).root for folder in self.folders]
        for root in self.workspaces.keys() - set(roots):
            closed = self.workspaces.pop(root)
            closed.stop()
            features.refresh(self, closed.memory, None)
        for root in roots:
            if root not in self.workspaces:
                self.workspaces[root] = Workspace(self, root, self.editor_settings)
                self.workspaces[root].start()

    def leave(self, status: int) -> NoReturn:
        for workspace in self.workspaces.values():
            workspace.stop()
        # Threads may be blocked on the editor's pipe, and there is nothing to save.
        os._exit(status)


def _initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.client_name = params.client_info.name if params.client_info else ""
    options = params.initialization_options
    ls.command_links = isinstance(options, dict) and options.get("commandLinks") is True
    ls.editor_settings = _our_section(options) or {}
    uris = [folder.uri for folder in params.workspace_folders or ()]
    ls.folders = [
        from_uri(uri) for uri in uris or [params.root_uri or params.root_path or ""] if uri
    ]
    # An editor in another container gives an id that means nothing here.
    ls.editor_process = params.process_id if _is_running(params.process_id) else None


def _initialized(ls: Server, _: types.InitializedParams) -> None:
    ls.open_folders()
    ls.ticking = asyncio.ensure_future(_tick(ls))


async def _tick(ls: Server) -> None:
    while ls.editor_process is None or _is_running(ls.editor_process):
        await asyncio.sleep(_TICK_S)
        for workspace in list(ls.workspaces.values()):
            try:
                await asyncio.to_thread(workspace.tick)
            except Exception:
                _log.exception("could not check %s", workspace.memory.root)
    ls.leave(1)


def _is_running(process_id: int | None) -> bool:
    if not process_id or process_id < 0:
        return False
    try:
        if sys.platform == "win32":
            # There os.kill cannot merely ask: 0 is the signal for Ctrl+C.
            import _winapi

            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process_id)
            state = _winapi.WaitForSingleObject(handle, 0)
            _winapi.CloseHandle(handle)
            return state == _winapi.WAIT_TIMEOUT
        os.kill(process_id, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _our_section(settings: object) -> dict[str, Any] | None:
    section = settings.get("tokenmizer") if isinstance(settings, dict) else None
    return section if isinstance(section, dict) else {} if section == [] else None


def _configuration_changed(ls: Server, params: types.DidChangeConfigurationParams) -> None:
    if (section := _our_section(params.settings)) is not None:
        ls.editor_settings = section
        for workspace in ls.workspaces.values():
            workspace.configure(section)


def _folders_changed(ls: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = {from_uri(folder.uri) for folder in params.event.removed}
    ls.folders = [folder for folder in ls.folders if folder not in removed]
    ls.folders += [from_uri(folder.uri) for folder in params.event.added]
    ls.open_folders()


def _shutdown(ls: Server, _: None) -> None:
    ls.was_shut_down = True
    for workspace in ls.workspaces.values():
        workspace.stop()


def _exit(ls: Server, _: None) -> None:
    ls.leave(0 if ls.was_shut_down else 1)


def _command(name: str) -> Callable[..., Coroutine[Any, Any, Result]]:
    async def execute(ls: Server, *arguments: Any) -> Result:
        try:
            argument = arguments[0] if arguments else None
            if len(arguments) > 1 or not (isinstance(argument, dict) or argument in (None, [])):
                raise BadArgument(f"{name}: the argument must be one JSON object")
            argument = dict(argument or {})
            workspace, show = ls.workspace_for(argument), argument.pop("show", None)
            result = await asyncio.to_thread(workspace.run, name, argument)
        except Exception as error:
            code, message = error_of(error)
            raise JsonRpcException(message, code) from None
        workspace.flush()
        await features.settled(ls)
        features.present(ls, workspace.memory, name, result, show=show is True)
        return result

    return execute


def create_server() -> Server:
    server = Server()
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(_configuration_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(_folders_changed)
    server.feature(types.SHUTDOWN)(_shutdown)
    server.feature(types.EXIT)(_exit)
    for name in COMMANDS:
        server.command(f"tokenmizer.{name}")(_command(name))
    features.register(server)
    return server


def serve_stdio() -> NoReturn:
    # The protocol gets streams of its own, out of reach of any stray print or child process.
    reading, writing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # pygls logs a refused command with its traceback and its arguments, which may be private.
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_fault)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server = create_server()
    loop = asyncio.new_event_loop()
    loop.run_until_complete(_converse(server, reading, writing))
    server.leave(0)


def _is_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


async def _converse(server: Server, reading: BinaryIO, writing: BinaryIO) -> None:
    """Like `start_io`, which would wait for running commands once the editor has gone."""
    server.protocol.set_writer(StdoutWriter(writing))
    loop, pool = asyncio.get_running_loop(), server.thread_pool
    with suppress(BrokenPipeError):
        while message := await loop.run_in_executor(pool, framing.read_message, reading):
            framing.handle(server.protocol, message, is_shut_down=server.was_shut_down)
