"""MCP on standard input and output."""

from __future__ import annotations

import asyncio
import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from tokenmizer_lsp import __version__
from tokenmizer_lsp.base.jsonrpc import error_of
from tokenmizer_lsp.hooks import activity
from tokenmizer_lsp.mcp.consent import ask_user
from tokenmizer_lsp.mcp.prompts import READ, prompt_for
from tokenmizer_lsp.mcp.roots import Roots
from tokenmizer_lsp.mcp.tools import INSTRUCTIONS, TOOLS

if TYPE_CHECKING:
    from tokenmizer_lsp.mcp.answers import Answers

_HANDSHAKE_S = 2

Context = ServerRequestContext[Any]


async def serve(roots: Roots, assistant: str | None) -> None:
    """Returns when the client closes the input. `assistant` is who to tell `doctor` it was."""
    answers: Future[Answers] = Future()
    wanted = threading.Event()

    def open_and_follow() -> None:
        # Codex starts without a server that is slow to list its tools, so that goes first.
        wanted.wait(_HANDSHAKE_S)
        try:
            from tokenmizer_lsp.mcp.answers import Answers

            if roots.is_in_doubt():
                wanted.wait()
            answers.set_result(Answers(roots.folder))
        except Exception as error:
            answers.set_exception(error)
        else:
            answers.result().follow()

    def opened() -> Answers:
        wanted.set()
        answers.result().move_to(roots.folder)
        return answers.result()

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        roots.note_client(context)
        if assistant:
            activity.record(assistant, "mcp")
        return types.ListToolsResult(tools=[_declared(name) for name in TOOLS])

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            if question := await roots.ask(context, call):
                return question
            ready, given = await asyncio.to_thread(opened), call.arguments or {}
            if call.name in TOOLS and TOOLS[call.name].asks_user:
                asked = await asyncio.to_thread(ready.question, call.name, given)
                if question := await ask_user(context, call, asked):
                    return question
            text = await asyncio.to_thread(ready.text, call.name, given)
        except Exception as error:
            return _result(error_of(error)[1], failed=True)
        return _result(text, failed=False)

    async def list_prompts(*_: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[READ])

    async def get_prompt(_: Context, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        return prompt_for(asked)

    server = Server(
        "tokenmizer-lsp",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    threading.Thread(target=open_and_follow, daemon=True).start()
    await _converse(server)
    if answers.done() and not answers.exception():
        answers.result().release_stretches()


async def _converse(server: Server[Any]) -> None:
    """Serve stdio, starting afresh at an `initialize`.

    A client that tires of waiting for `server/discover` falls back to that older handshake,
    which the SDK refuses on a connection that opened with the newer one.
    """
    options = server.create_initialization_options()
    async with stdio_server() as (reading, writing), writing, asyncio.TaskGroup() as tasks:
        relay = None
        async for item in reading:
            method = getattr(getattr(item, "message", None), "method", "")
            if relay is None or method == "initialize":
                if relay:
                    relay.close()
                relay, relayed = anyio.create_memory_object_stream[SessionMessage | Exception]()
                tasks.create_task(server.run(relayed, writing.clone(), options))
            await relay.send(item)
        if relay:
            relay.close()


def _declared(name: str) -> types.Tool:
    tool = TOOLS[name]
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(
        name=name, description=tool.description, input_schema=tool.schema(), annotations=hints
    )


def _result(text: str, *, failed: bool) -> types.CallToolResult:
    encodable = text.encode("utf-8", "replace").decode()
    return types.CallToolResult(content=[types.TextContent(text=encodable)], is_error=failed)
