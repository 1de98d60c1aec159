"""The HTTP side: who may call, the routes, and server-sent events."""

from __future__ import annotations

import asyncio
import hmac
import json
import logging
import re
import socket
from collections.abc import AsyncGenerator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import partial
from typing import NamedTuple, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from tokenmizer_lsp import __version__
from tokenmizer_lsp.base.errors import BadArgument, UserError
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.llm.library import litellm
from tokenmizer_lsp.proxy.provider import Provider
from tokenmizer_lsp.proxy.replies import assembled, chunks_of, completion_of
from tokenmizer_lsp.proxy.requests import MAX_BODY_BYTES, ApiError, JsonObject, parse_request
from tokenmizer_lsp.proxy.sessions import Forwarding, Sessions

T = TypeVar("T")

_LOOPBACK = r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?"
_HOST, _ORIGIN = re.compile(_LOOPBACK, re.I), re.compile(f"https?://{_LOOPBACK}", re.I)
_log = logging.getLogger(__name__)


class ProxyOptions(NamedTuple):
    token: str
    api_base: str = ""
    context_window: int = 0
    caches: bool = True


class Proxy:
    def __init__(self, memory: Memory, options: ProxyOptions) -> None:
        self._memory = memory
        self._token = options.token.encode("utf-8", "replace")
        self._provider = Provider(options.api_base)
        self._sessions = Sessions(memory, options.api_base, options.context_window, options.caches)
        self._memory_thread = ThreadPoolExecutor(1, "memory")

    def application(self) -> web.Application:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            return await self._guarded(request, handler)

        application = web.Application(middlewares=[guard], client_max_size=MAX_BODY_BYTES + 1)
        application.router.add_get("/health", self._health)
        application.router.add_get("/v1/models", self._models)
        application.router.add_post("/v1/chat/completions", self._chat)
        application.router.add_get("/api/resume/{session:.+}", self._resume)
        return application

    async def _guarded(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self._admit(request)
            return await handler(request)
        except ApiError as error:
            failure = error
        except web.HTTPRequestEntityTooLarge:
            failure = _too_large()
        except web.HTTPException as error:
            failure = ApiError.of(error.status, f"{error.reason}.")
        except web.RequestPayloadError:
            failure = ApiError.of(400, "The body could not be decoded.", "invalid_json")
        except UserError as error:
            failure = ApiError.of(400 if isinstance(error, BadArgument) else 503, str(error))
        except ConnectionError:
            return web.Response(status=499)
        except Exception as error:
            # Its message could quote the request.
            _log.error("a request failed: %s", type(error).__name__)
            failure = ApiError.of(500, f"The proxy failed: {type(error).__name__}.")
        return web.json_response(failure.body, status=failure.status, headers=failure.headers)

    def _admit(self, request: web.Request) -> None:
        """A web page can reach loopback too, under a name of its own or from its own origin."""
        origin = request.headers.get("Origin")
        if not _HOST.fullmatch(request.host) or (origin and not _ORIGIN.fullmatch(origin)):
            raise ApiError.of(403, "Only programs on this machine may call.", "forbidden_origin")
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        is_right = hmac.compare_digest(offered.strip().encode("utf-8", "replace"), self._token)
        if request.path != "/health" and not (is_right and scheme.lower() == "bearer"):
            message = "Give the proxy's token as the API key: `Authorization: Bearer TOKEN`."
            raise ApiError.of(401, message, "invalid_api_key")
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise _too_large()

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok", "version": __version__})

    async def _models(self, _: web.Request) -> web.Response:
        return web.json_response(await self._provider.models(self._memory.settings.model))

    async def _resume(self, request: web.Request) -> web.Response:
        session, level = request.match_info["session"], request.query.get("level") or "standard"
        result = await self._with_memory(partial(self._sessions.resume, session, level))
        if result is None:
            raise ApiError.of(404, "There is no such session.", "session_not_found", "session")
        return web.json_response({"session": session, "level": level, **result})

    async def _chat(self, http: web.Request) -> web.StreamResponse:
        request = parse_request(await http.read(), http.headers)
        exchange = Forwarding(request.messages)
        if request.session:
            fresh = "no-cache" in http.headers.get("Cache-Control", "").lower()
            exchange = await self._with_memory(partial(self._sessions.begin, request, fresh=fresh))
        cached = exchange.hit and completion_of(exchange.hit.reply, request.model)
        if not request.stream:
            completion = cached or await self._provider.complete(request, exchange.messages)
            await self._finish(exchange, completion)
            return web.json_response(completion, headers=exchange.headers)
        if cached:
            with_usage = bool((request.options.get("stream_options") or {}).get("include_usage"))
            chunks = _one_by_one(chunks_of(cached, with_usage=with_usage))
        else:
            chunks = self._provider.stream(request, exchange.messages)
        async with aclosing(chunks):
            return await self._stream(http, exchange, chunks)

    async def _stream(
        self, http: web.Request, exchange: Forwarding, chunks: AsyncGenerator[JsonObject]
    ) -> web.StreamResponse:
        """The status waits for the first chunk, so that a refusal keeps its own."""
        kind = {"Content-Type": "text/event-stream", "Cache-Control": "no-cache"}
        response, seen = web.StreamResponse(headers=kind | exchange.headers), []

        async def send(data: str) -> None:
            await response.prepare(http)
            await response.write(f"data: {data}\n\n".encode())

        try:
            async for chunk in chunks:
                await send(json.dumps(chunk))
                seen += [chunk] if exchange.session else []
        except ApiError as error:
            if not response.prepared:
                raise
            await send(json.dumps(error.body))
        else:
            await self._finish(exchange, assembled(seen))
            await send("[DONE]")
        return response

    async def _finish(self, exchange: Forwarding, completion: JsonObject) -> None:
        if exchange.session:
            await self._with_memory(partial(self._sessions.finish, exchange, completion))

    async def _with_memory(self, work: Callable[[], T]) -> T:
        """The work is done even if the client hangs up meanwhile."""
        loop = asyncio.get_running_loop()
        return await asyncio.shield(loop.run_in_executor(self._memory_thread, work))


async def _one_by_one(chunks: Iterable[JsonObject]) -> AsyncGenerator[JsonObject]:
    for chunk in chunks:
        yield chunk


def _too_large() -> ApiError:
    return ApiError.of(413, f"The body is over {MAX_BODY_BYTES >> 20} MB.", "request_too_large")


def serve(
    memory: Memory, options: ProxyOptions, listener: socket.socket, on_ready: Callable[[], None]
) -> None:
    """Serve until interrupted or terminated."""
    litellm()
    # aiohttp would log the lines of a request that it cannot parse, and they may hold the token.
    logging.getLogger("aiohttp.server").disabled = True
    web.run_app(
        Proxy(memory, options).application(),
        sock=listener,
        print=lambda *_: on_ready(),
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=2,
    )
