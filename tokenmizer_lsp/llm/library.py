"""litellm, loaded on first use and kept quiet, and what its errors hide."""

from __future__ import annotations

import importlib
import json
import logging
import os
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

_NO_KEY = "none"


@cache
def litellm() -> Any:
    """The import takes seconds and a quarter of a gigabyte."""
    # Otherwise it fetches price lists and tokenizers, and loads any .env file that it finds.
    os.environ["LITELLM_OFFLINE_MODE"] = os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    library: Any = importlib.import_module("litellm")
    library.suppress_debug_info = True
    # To count tokens it would download the images that a message links.
    library.disable_token_counter = True
    # It takes a hundred equal chunks, as in a table of zeros, for a fault.
    library.REPEATED_STREAMING_CHUNK_LIMIT = sys.maxsize
    # Its log lines can hold whole requests.
    logging.getLogger("LiteLLM").disabled = True
    return library


def server_options(model: str, api_base: str) -> dict[str, Any]:
    """How to reach a model. A name with no provider, at a given address, speaks OpenAI's API."""
    if not api_base:
        return {"model": model}
    provider = model.partition("/")[0]
    if "/" in model and provider != "openai" and provider in litellm().provider_list:
        return {"model": model, "api_base": api_base}
    return compatible_options(f"openai/{model.removeprefix('openai/')}", api_base)


def compatible_options(model: str, api_base: str) -> dict[str, Any]:
    # A local server wants no key, but the client refuses to call without one.
    key = os.environ.get("OPENAI_API_KEY") or _NO_KEY
    return {"model": model, "api_base": api_base, "api_key": key}


def listed(model: str) -> dict[str, Any]:
    """The model's entry in litellm's bundled table of prices and limits, or an empty one."""
    table = litellm().model_cost
    return dict(table.get(model) or table.get(model.partition("/")[2]) or {})


def price(model: str, input_tokens: int, output_tokens: int) -> float | None:
    """In US dollars, at the list price. None if the price is not known."""
    entry = listed(model)
    if "input_cost_per_token" not in entry:
        return None
    each_output = entry.get("output_cost_per_token", 0)
    return float(input_tokens * entry["input_cost_per_token"] + output_tokens * each_output)


class Refusal(NamedTuple):
    """An error as the provider sent it."""

    status: int
    body: str
    retry_after: str


def refusal_in(error: BaseException) -> Refusal | None:
    """litellm rewords a provider's error, and the original is the deepest of its causes."""
    for cause in reversed(list(_causes(error))):
        if type(cause).__module__.startswith("litellm"):
            continue
        response: Any = getattr(cause, "response", None)
        if getattr(response, "status_code", 0) >= 400:
            retry_after = response.headers.get("retry-after", "")
            return Refusal(response.status_code, _body(response, cause), retry_after)
        if isinstance(body := getattr(cause, "body", None), dict):
            # It came in the middle of a stream.
            return Refusal(502, json.dumps({"error": body}), "")
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _body(response: Any, cause: BaseException) -> str:
    try:
        return str(response.text)
    except RuntimeError:
        # The body of a stream's response is read into the error instead.
        kept = getattr(cause, "text", "") or str(cause)
        return kept.decode("utf-8", "replace") if isinstance(kept, bytes) else str(kept)
