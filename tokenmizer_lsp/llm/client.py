"""Calling the configured model: within the budget, patiently, and with room to finish."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Callable
from typing import Any

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.settings import Settings
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.llm.failures import TRANSIENT, ModelError, without_secrets
from tokenmizer_lsp.llm.ledger import Ledger
from tokenmizer_lsp.llm.library import litellm, price, refusal_in, server_options

Messages = list[dict[str, str]]

REPLY_TOKENS = (2_000, 8_000, 24_000)
"""The room given to a reply, in steps. A reasoning model spends most of it on thinking."""
RETRY_WAITS_S = (2.0, 8.0)
_LONGEST_WAIT_S = 60.0
_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_ABOUT_LENGTH = re.compile(
    r"context.{0,20}(?:length|size|window)|max_(?:completion_|output_)?tokens|too (?:long|large)",
    re.IGNORECASE,
)
_NO_KEY = re.compile(r"api[ _]?key|credentials", re.IGNORECASE)


class Client:
    """Raises ModelError, and nothing else, for whatever goes wrong with the model."""

    def __init__(
        self, settings: Settings, ledger: Ledger, wait: Callable[[float], object] = time.sleep
    ) -> None:
        self.model = settings.model
        self.daily_tokens = settings.model_daily_tokens
        self.on_call: Callable[[], object] = lambda: None
        self._settings = settings
        self._ledger = ledger
        self._wait = wait
        self._takes_schema = True

    def complete(self, messages: Messages, schema: dict[str, Any] | None = None) -> str:
        """A whole reply, without the model's thinking."""
        needed = self._ledger.reply_tokens(self.model)
        steps = [room for room in REPLY_TOKENS if room >= needed]
        for room in steps:
            try:
                text = self._patiently(messages, schema, room)
            except ModelError as error:
                if error.kind == "cut off" and room != steps[-1]:
                    continue
                if error.kind == "too long" and needed:
                    self._ledger.note_reply_tokens(self.model, 0)
                raise
            if room != steps[0]:
                self._ledger.note_reply_tokens(self.model, room)
            break
        return text

    def _patiently(self, messages: Messages, schema: dict[str, Any] | None, room: int) -> str:
        for wait_s in RETRY_WAITS_S:
            try:
                return self._with_any_format(messages, schema, room)
            except ModelError as error:
                if error.kind not in TRANSIENT or error.retry_after_s > _LONGEST_WAIT_S:
                    raise
                self._wait(max(wait_s, error.retry_after_s))
        return self._with_any_format(messages, schema, room)

    def _with_any_format(self, messages: Messages, schema: dict[str, Any] | None, room: int) -> str:
        """Some servers refuse a schema. The instructions describe the format too."""
        if schema and self._takes_schema:
            named = {"name": "reading", "schema": schema, "strict": True}
            try:
                return self._once(
                    messages, room, response_format={"type": "json_schema", "json_schema": named}
                )
            except ModelError as error:
                if error.kind != "refused":
                    raise
        text = self._once(messages, room)
        self._takes_schema = self._takes_schema and not schema
        return text

    def _once(self, messages: Messages, room: int, **options: object) -> str:
        asked = sum(count_tokens(message["content"]) for message in messages)
        self.on_call()
        day = self._ledger.reserve(asked + room, self.daily_tokens)
        used, cost = 0, None
        try:
            reply = litellm().completion(
                **server_options(self.model, self._settings.model_api_base),
                messages=messages,
                max_tokens=room,
                timeout=self._settings.model_timeout_seconds,
                max_retries=0,
                drop_params=True,
                **options,
            )
            choice = reply.choices[0]
            text = choice.message.content or ""
            usage = getattr(reply, "usage", None)
            read = getattr(usage, "prompt_tokens", 0) or asked
            written = getattr(usage, "completion_tokens", 0) or count_tokens(text)
            used, cost = read + written, price(self.model, read, written)
        except Exception as error:
            failure = self._failure(error)
            if failure.kind == "timeout":
                # The provider may have read it, and charged for that.
                used, cost = asked, price(self.model, asked, 0)
            raise failure from None
        finally:
            self._ledger.settle(day, asked + room, used, cost)
        text = _THINKING.sub("", text).strip()
        if choice.finish_reason == "length" or (not text and written >= room):
            raise ModelError("cut off", f"the reply was cut off at {room:,} tokens")
        return text

    def _failure(self, error: Exception) -> ModelError:
        library, refusal = litellm(), refusal_in(error)
        status = refusal.status if refusal else 0
        detail = clip(without_secrets(_message(refusal.body) if refusal else str(error)), 200)
        # Gemini refuses a wrong key with 400.
        about_key = _NO_KEY.search(detail if refusal else str(error))
        if status in (401, 403) or (status in (0, 400) and about_key):
            # The provider's own words often quote a part of the key.
            return ModelError(
                "key",
                "the API key is wrong or missing; set the provider's variable, such as "
                "OPENAI_API_KEY, where the editor or the shell starts",
            )
        if status == 429:
            wait_s = _seconds(refusal.retry_after if refusal else "")
            return ModelError("rate", f"the provider's rate limit was reached: {detail}", wait_s)
        if isinstance(error, library.Timeout):
            limit = self._settings.model_timeout_seconds
            return ModelError("timeout", f"no reply in {limit:g} s (setting modelTimeoutSeconds)")
        if (
            isinstance(error, library.ContextWindowExceededError)
            or status == 413
            or (status == 400 and _ABOUT_LENGTH.search(detail))
        ):
            return ModelError("too long", f"the request does not fit the model: {detail}")
        if isinstance(error, library.ContentPolicyViolationError):
            return ModelError("invalid", f"the provider declined the text: {detail}")
        if 400 <= (status or getattr(error, "status_code", 0)) < 500:
            return ModelError("refused", f"the request was refused: {detail}")
        if refusal:
            return ModelError("unavailable", f"the provider failed with status {status}: {detail}")
        where = without_secrets(self._settings.model_api_base) or "the provider"
        return ModelError("unavailable", f"{where} gave no usable reply: {detail}")


def _message(body: str) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return body


def _seconds(retry_after: str) -> float:
    try:
        seconds = float(retry_after)
    except ValueError:
        return 0
    return seconds if math.isfinite(seconds) else 0
