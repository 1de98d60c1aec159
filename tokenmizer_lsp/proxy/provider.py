"""Passing a request on through litellm, and the provider's reply or error back."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import AsyncGenerator
from typing import Any

import aiohttp

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.llm.failures import without_own_keys, without_secrets
from tokenmizer_lsp.llm.library import Refusal, compatible_options, litellm, refusal_in
from tokenmizer_lsp.proxy.requests import ApiError, ChatRequest, JsonObject

TIMEOUT_S = 600
# Under `openai/`, litellm refuses or rewrites the fields of a model whose name it knows.
_AS_IT_IS = "custom_openai/"
# Only these reach litellm as its own arguments, because others, such as `api_base`, would let a
# request send the user's key elsewhere.
_TRANSLATED = frozenset(
    """audio frequency_penalty function_call functions logit_bias logprobs max_completion_tokens
    max_tokens modalities n parallel_tool_calls prediction presence_penalty prompt_cache_key
    reasoning_effort response_format safety_identifier seed service_tier stop store stream_options
    temperature thinking tool_choice tools top_k top_logprobs top_p user verbosity
    web_search_options""".split()  # noqa: SIM905
)


class Provider:
    def __init__(self, api_base: str) -> None:
        self.api_base = api_base

    async def complete(self, request: ChatRequest, messages: list[JsonObject]) -> JsonObject:
        try:
            reply = await litellm().acompletion(**self._arguments(request, messages))
        except Exception as error:
            raise _api_error(error) from None
        return _as_json(reply)

    async def stream(
        self, request: ChatRequest, messages: list[JsonObject]
    ) -> AsyncGenerator[JsonObject]:
        """Closing the generator hangs up on the provider, which then stops writing."""
        chunks = None
        try:
            chunks = await litellm().acompletion(**self._arguments(request, messages), stream=True)
            async for chunk in chunks:
                yield _as_json(chunk)
        except Exception as error:
            raise _api_error(error) from None
        finally:
            if inspect.iscoroutinefunction(close := getattr(chunks, "aclose", None)):
                await close()

    async def models(self, configured: str) -> JsonObject:
        """The server's own list, or else the known models of each provider that has a key."""
        if not self.api_base:
            names = dict.fromkeys(filter(None, [configured, *litellm().get_valid_models()]))
            listed = [
                {"id": n, "object": "model", "created": 0, "owned_by": "system"} for n in names
            ]
            return {"object": "list", "data": listed}
        key = os.environ.get("OPENAI_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(30), trust_env=True) as client,
                client.get(f"{self.api_base}/models", headers=headers) as reply,
            ):
                body = await reply.text(errors="replace")
            if reply.status >= 400:
                raise _passed_on(Refusal(reply.status, body, reply.headers.get("Retry-After", "")))
            return dict(json.loads(body))
        except (aiohttp.ClientError, TimeoutError, ValueError, TypeError) as error:
            message = f"The provider gave no list of models: {type(error).__name__}."
            raise ApiError.of(502, message, "provider_unavailable") from None

    def _arguments(self, request: ChatRequest, messages: list[JsonObject]) -> dict[str, Any]:
        options = {name: value for name, value in request.options.items() if value is not None}
        # litellm changes messages in place, and the originals are still needed.
        copied = json.loads(json.dumps(messages))
        common = {"messages": copied, "timeout": TIMEOUT_S, "max_retries": 0}
        if not self.api_base:
            known = {name: value for name, value in options.items() if name in _TRANSLATED}
            return {**known, **common, "model": request.model}
        # A compatible server judges the fields itself, its own extensions included.
        own: JsonObject = {
            name: options.pop(name) for name in ("stream_options", "n") if name in options
        }
        return {
            **own,
            **common,
            **compatible_options(_AS_IT_IS + request.model, self.api_base),
            "extra_body": {**options, "messages": messages},
        }


def _as_json(reply: Any) -> JsonObject:
    """Without litellm's empty fields, which a client would send back and a provider may refuse."""
    whole = dict(json.loads(reply.model_dump_json(exclude_unset=True, warnings=False)))
    whole["model"] = (whole.get("model") or "").removeprefix(_AS_IT_IS)
    for choice in whole.get("choices") or ():
        message = choice.get("message") or choice.get("delta") or {}
        for name in [name for name, value in message.items() if value in (None, {})]:
            if name != "content":
                del message[name]
    return whole


def _api_error(error: Exception) -> ApiError:
    if refusal := refusal_in(error):
        return _passed_on(refusal)
    message = clip(without_secrets(str(error)), 500)
    if isinstance(error, litellm().Timeout):
        return ApiError.of(504, f"The provider did not reply in {TIMEOUT_S} s.", "provider_timeout")
    if 400 <= (status := getattr(error, "status_code", 0)) < 500:
        return ApiError.of(status, message)
    return ApiError.of(502, f"The provider gave no usable reply: {message}", "provider_unavailable")


def _passed_on(refusal: Refusal) -> ApiError:
    text = without_own_keys(refusal.body)
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    if not (isinstance(body, dict) and "error" in body):
        body = ApiError.of(refusal.status, clip(text, 2_000) or "The provider gave no reason.").body
    headers = {"Retry-After": refusal.retry_after} if refusal.retry_after else {}
    return ApiError(refusal.status, body, headers)
