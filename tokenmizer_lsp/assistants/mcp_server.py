"""MCP on standard input and output."""

from __future__ import annotations

import asyncio
import threading
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from tokenmizer_lsp import __version__
from tokenmizer_lsp.assistants import activity
from tokenmizer_lsp.assistants.mcp_answers import Answers
from tokenmizer_lsp.assistants.mcp_tools import INSTRUCTIONS, TOOLS
from tokenmizer_lsp.rpc.listener import error_of

Context = ServerRequestContext[Any]


async def serve(folder: str, assistant: str | None) -> None:
    """Returns when the client closes the input. `assistant` is who to tell `doctor` it was."""
    answers = Answers(folder)

    async def list_tools(*_: object) -> types.ListToolsResult:
        if assistant:
            activity.record(assistant, "mcp")
        return types.ListToolsResult(tools=[_declared(name) for name in TOOLS])

    async def call_tool(_: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text = await asyncio.to_thread(answers.text, call.name, call.arguments or {})
        except Exception as error:
            return _result(error_of(error)[1], failed=True)
        return _result(text, failed=False)

    server = Server(
        "tokenmizer-lsp",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    threading.Thread(target=answers.follow, daemon=True).start()
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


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
