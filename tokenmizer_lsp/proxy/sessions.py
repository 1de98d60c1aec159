"""The memory's part in a request that names a session: recording it, and fitting it."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, TypeVar

from tokenmizer_lsp.assistants.chat import Chat
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import stable_id
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.compact.service import compact_and_keep
from tokenmizer_lsp.llm.cache import Cache, Embed, Hit, digest
from tokenmizer_lsp.llm.conversations import conversation_path
from tokenmizer_lsp.llm.embeddings import Embedder
from tokenmizer_lsp.llm.library import listed
from tokenmizer_lsp.proxy import window
from tokenmizer_lsp.proxy.requests import INSTRUCTING, ChatRequest, JsonObject
from tokenmizer_lsp.proxy.transcript import Transcript, mark_of
from tokenmizer_lsp.proxy.window import View
from tokenmizer_lsp.recall.resume import LEVEL_TOKENS
from tokenmizer_lsp.store import checkpoints
from tokenmizer_lsp.store.recovery import guarded

T = TypeVar("T")

DEFAULT_WINDOW = 128_000
_OPEN_SESSIONS = 64
_BLOCK_SHARE = 0.2
_WRAPPING_TOKENS = 50
_MAX_SCALE = 2.0
_NOT_CACHED = ("logprobs", "audio", "modalities", "web_search_options")
_log = logging.getLogger(__name__)


class _Memo(Generic[T]):
    """Results by a hash of their inputs, since every request repeats the earlier ones' texts."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._results: dict[str, T] = {}

    def get(self, key: str, work: Callable[[], T]) -> T:
        result = self._results.pop(key) if key in self._results else work()
        self._results[key] = result
        if len(self._results) > self._limit:
            del self._results[next(iter(self._results))]
        return result


@dataclass
class _Session:
    id: str
    transcript: Transcript
    scale: float = 1.0
    """The provider's count of the last request's tokens, over ours."""


@dataclass
class Forwarding:
    """One request on its way. With no session, it is passed on untouched."""

    messages: list[JsonObject]
    session: _Session | None = None
    after: int = 0
    tokens: int = 0
    cache_key: tuple[str, str] | None = None
    hit: Hit | None = None
    headers: dict[str, str] = field(default_factory=dict)


class Sessions:
    """For use from one thread. A fault of the memory is logged, and the request goes on."""

    def __init__(self, memory: Memory, api_base: str, window_tokens: int, caches: bool) -> None:
        self._memory = memory
        self._api_base = api_base
        self._window_tokens = window_tokens
        self._cache = Cache(memory.folder, self._embedder()) if caches else None
        self._session = lru_cache(maxsize=_OPEN_SESSIONS)(self._open)
        self._counts = _Memo[int](100_000)
        self._outputs = _Memo[str](2_000)

    def begin(self, request: ChatRequest, *, fresh: bool) -> Forwarding:
        memory = self._memory
        memory.configure()
        if not memory.enabled or Chat.assistant in memory.settings.exclude_assistants:
            return Forwarding(request.messages)
        begun = self._attempt(lambda: self._begin(request, fresh))
        return begun or Forwarding(request.messages, headers={"X-Tokenmizer-Memory": "failed"})

    def finish(self, exchange: Forwarding, completion: JsonObject) -> None:
        self._attempt(lambda: self._finish(exchange, completion))

    def resume(self, session: str, level: str) -> JsonObject | None:
        """None if there is no such session. Raises UserError."""
        memory = self._memory
        memory.configure()
        if memory.enabled:
            guarded(memory.store, lambda: self._import(session))
            if guarded(memory.store, lambda: memory.store.session(session)) is None:
                return None
        return dispatch.run(memory, "resume", {"session": session, "level": level})

    def _attempt(self, work: Callable[[], T]) -> T | None:
        try:
            return guarded(self._memory.store, work)
        except UserError as error:
            _log.warning("the conversation was not remembered: %s", error)
        except Exception as error:
            # Its message could quote the request.
            _log.warning("the conversation was not remembered: %s", type(error).__name__)
        return None

    def _embedder(self) -> Embed | None:
        try:
            return Embedder() if self._memory.settings.semantic_cache else None
        except UserError as error:
            _log.warning("%s; only exact matches are cached", error)
            return None

    def _open(self, session: str) -> _Session:
        checkout = self._memory.checkout
        path = conversation_path(checkout.repository_id, session)
        return _Session(session, Transcript(path, session, self._memory.root, checkout.branch))

    def _import(self, session: str) -> None:
        path = conversation_path(self._memory.checkout.repository_id, session)
        self._memory.corrections.catch_up()
        self._memory.importer().update([path] if path.exists() else [])

    def _begin(self, request: ChatRequest, fresh: bool) -> Forwarding:
        session, messages = self._session(request.session), request.messages
        marks = ["" if one["role"] in INSTRUCTING else mark_of(one) for one in messages]
        with self._memory.store.writing():
            after = session.transcript.add_request(messages, marks)
        exchange = Forwarding(messages, session, after)
        if self._cache and (key := self._cache_key(request)):
            exchange.cache_key = key
            exchange.hit = None if fresh else self._cache.get(*key)
            found = exchange.hit and ("exact" if exchange.hit.exact else "near")
            exchange.headers["X-Tokenmizer-Cache"] = found or "miss"
        if not exchange.hit:
            self._fit(exchange, session, request, marks)
        return exchange

    def _fit(
        self, exchange: Forwarding, session: _Session, request: ChatRequest, marks: list[str]
    ) -> None:
        messages, newest = request.messages, window.newest_start(request.messages)
        known = window.view_for(session.transcript.views, marks)
        view = known or View(newest, window.history_hash(marks, newest))
        block = self._block(view)
        tools = request.options.get("tools") or request.options.get("functions")
        fixed = self._count(json.dumps(tools)) if tools else 0

        def send(view: View, block: str) -> None:
            exchange.messages = window.outgoing(messages, view, block, self._compact, self._count)
            exchange.tokens = fixed + sum(map(self._tokens_in, exchange.messages))

        send(view, block or "")
        limit = int(self._window(request) * self._memory.settings.checkpoint_at / session.scale)
        # `forget` removes the checkpoints that may hold what was forgotten.
        if block is None or exchange.tokens >= limit:
            levels = [name for name, size in LEVEL_TOKENS.items() if size <= limit * _BLOCK_SHARE]
            level = levels[-1] if levels else "critical"
            instructions = {json.dumps(one): one for one in messages if one["role"] in INSTRUCTING}
            room = limit - fixed - sum(map(self._tokens_in, instructions.values()))
            room = int((room - LEVEL_TOKENS[level] - _WRAPPING_TOKENS) * window.KEPT_SHARE)
            kept = window.with_compacted_output(messages[view.cut : newest], self._compact)
            sizes = [*[0] * view.cut, *map(self._tokens_in, [*kept, *messages[newest:]])]
            cut = window.cut_for(messages, sizes, view.cut, room)
            cut = cut if any(marks[:cut]) else 0
            if block is None or cut > view.cut or newest > view.settled:
                self._import(session.id)
                argument = {"session": session.id, "reason": "context"}
                taken = dispatch.run(self._memory, "checkpoint", argument)
                view = View(newest, window.history_hash(marks, newest), cut, taken["id"], level)
                send(view, taken["resume"][level])
                exchange.headers["X-Tokenmizer-Checkpoint"] = taken["id"]
        if view != known:
            with self._memory.store.writing():
                session.transcript.add_view(view)

    def _block(self, view: View) -> str | None:
        if not view.cut:
            return ""
        taken = checkpoints.load(self._memory.store, view.checkpoint)
        return taken.resume.get(view.level) if taken else None

    def _window(self, request: ChatRequest) -> int:
        """The room for the prompt: the reply's is set aside, up to half of the window."""
        whole = self._window_tokens or self._memory.settings.context_window
        whole = whole or int(listed(request.model).get("max_input_tokens") or DEFAULT_WINDOW)
        return whole - min(max(request.reply_tokens, 0), whole // 2)

    def _finish(self, exchange: Forwarding, completion: JsonObject) -> None:
        session, choices = exchange.session, completion.get("choices")
        if session is None or not choices:
            return
        message = {**choices[0]["message"], "role": "assistant"}
        with self._memory.store.writing():
            session.transcript.add_reply(message, exchange.after)
        reported = (completion.get("usage") or {}).get("prompt_tokens")
        if reported and exchange.tokens:
            session.scale = min(max(reported / exchange.tokens, 1), _MAX_SCALE)
        calls = message.get("tool_calls") or message.get("function_call")
        is_plain = (
            choices[0].get("finish_reason") == "stop" and message.get("content") and not calls
        )
        if self._cache and exchange.cache_key and is_plain and not exchange.hit:
            self._cache.put(*exchange.cache_key, message["content"])

    def _cache_key(self, request: ChatRequest) -> tuple[str, str] | None:
        """The scope and the question, if the request ends in a question of plain text."""
        *earlier, last = request.messages
        options = {k: v for k, v in request.options.items() if k != "stream_options"}
        is_special = (options.get("n") or 1) > 1 or any(map(options.get, _NOT_CACHED))
        if is_special or last["role"] != "user" or not isinstance(last["content"], str):
            return None
        scope = digest(self._api_base, request.model, options, earlier, last.get("name"))
        return scope, last["content"]

    def _count(self, text: str) -> int:
        return self._counts.get(stable_id(text), lambda: count_tokens(text))

    def _tokens_in(self, message: JsonObject) -> int:
        return window.tokens_in(message, self._count)

    def _compact(self, command: str, output: str, exit_code: int | None) -> str:
        memory = self._memory

        def compacted() -> str:
            outcome = compact_and_keep(
                memory.root, memory.folder, command, output, exit_code,
                originals_hours=memory.settings.originals_hours,
            )  # fmt: skip
            return outcome.text if outcome.rule else ""

        return self._outputs.get(stable_id(command, output, exit_code), compacted) or output
