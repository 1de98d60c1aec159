"""JSON without what a reader skips: indentation, empty values, links, repeats and long lists."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from tokenmizer_lsp.compact import signals
from tokenmizer_lsp.compact.cuts import shortened
from tokenmizer_lsp.prose.words import terms

# Items of a list, keys of an object, characters of a string and depth, from lenient to harsh.
_LIMITS = (
    (1_000, 1_000, 4_000, 12),
    (50, 100, 1_500, 10),
    (20, 60, 700, 8),
    (10, 40, 300, 6),
    (5, 30, 160, 5),
    (3, 20, 80, 4),
    (2, 12, 60, 3),
    (1, 8, 40, 2),
)
_LINKS_OF_AN_API = 4
_MAX_SEARCHED_ITEMS = 20_000
_TROUBLE = ("error", "failed", "failure", "fatal")


class _Number(str):
    """A number as it was written: a float would round it."""


def parse_json(text: str, *, exact_numbers: bool = True) -> Any:
    """An object or array, or a list of them if there are several in a row. Otherwise None."""
    text = text.strip()
    number = _Number if exact_numbers else None
    decoder = json.JSONDecoder(parse_float=number, parse_int=number, parse_constant=number)
    values, at = [], 0
    try:
        while at < len(text):
            if text[at] not in "[{":
                return None
            value, at = decoder.raw_decode(text, at)
            values.append(value)
            while text[at : at + 1].isspace():
                at += 1
    except (ValueError, RecursionError):
        return None
    return values[0] if len(values) == 1 else values or None


def json_digest(
    value: Any, fits: Callable[[str], bool], query: str = "", *, is_short: bool = False
) -> str:
    """The fullest digest that fits, or the shortest there is. A short reply keeps its values."""
    text = _Writer(*_LIMITS[0], frozenset(), True).write(value, 0) if is_short else ""
    if text and fits(text):
        return text
    for limits in _LIMITS:
        text = _Writer(*limits, frozenset(terms(query))).write(value, 0)
        if fits(text):
            break
    return text


def _is_link(value: Any) -> bool:
    return (
        isinstance(value, str)
        and value.startswith("http")
        and "://" in value[:8]
        and " " not in value
    )


def _reports_trouble(item: Any) -> bool:
    if isinstance(item, dict):
        return any(
            (key.lower() in ("error", "errors") and value not in (None, False, "", "0", [], {}))
            or (isinstance(value, str) and value.lower() in _TROUBLE)
            or (isinstance(value, str) and value.startswith(("Error", "ERROR", "FAIL")))
            for key, value in item.items()
        )
    return isinstance(item, str) and signals.severity(item) == signals.FAILURE


class _Writer:
    def __init__(
        self,
        items: int,
        keys: int,
        chars: int,
        depth: int,
        query: frozenset[str],
        is_whole: bool = False,
    ) -> None:
        self._items, self._keys, self._chars, self._depth = items, keys, chars, depth
        self._query, self._is_whole = query, is_whole
        self._first_keys: dict[str, str] = {}

    def write(self, value: Any, depth: int) -> str:
        if isinstance(value, _Number):
            return shortened(value, self._chars)
        if isinstance(value, str):
            return json.dumps(shortened(value, self._chars), ensure_ascii=False)
        if not value or not isinstance(value, dict | list):
            return json.dumps(value)
        if depth >= self._depth:
            return f'"[… {len(value):,} {"keys" if isinstance(value, dict) else "items"} omitted]"'
        return self._object(value, depth) if isinstance(value, dict) else self._list(value, depth)

    def _object(self, value: dict[str, Any], depth: int) -> str:
        links = [
            key for key, item in value.items() if _is_link(item) and key.lower().endswith("url")
        ]
        # An API that gives an object's own address also links to all that is related to it.
        is_linked = "url" in links and len(links) >= _LINKS_OF_AN_API
        is_linked = is_linked and (depth > 0 or not self._is_whole)
        spare = set(links) - {"html_url"} if is_linked else set()
        keys = [
            key
            for key, item in value.items()
            if (self._is_whole or item not in (None, "", [], {})) and key not in spare
        ]
        chosen = self._chosen([{key: value[key]} for key in keys], self._keys)
        parts = []
        for key in (keys[at] for at in chosen):
            text = self.write(value[key], depth + 1)
            if len(text) > 80 and not self._is_whole:
                if text in self._first_keys:
                    text = json.dumps(f"[the same as an earlier {self._first_keys[text]}]")
                else:
                    self._first_keys[text] = key[:40]
            parts.append(f"{self.write(key, depth)}:{text}")
        if len(parts) < len(value):
            parts.append(f'"…":"{len(value) - len(parts):,} omitted"')
        return "{" + ",".join(parts) + "}"

    def _list(self, value: list[Any], depth: int) -> str:
        parts, done = [], 0
        for at in [*self._chosen(value, self._items), len(value)]:
            if at > done:
                parts.append(f'"[… {at - done:,} items omitted]"')
            if at < len(value):
                parts.append(self.write(value[at], depth + 1))
            done = at + 1
        return "[" + ("," if depth else ",\n").join(parts) + "]"

    def _chosen(self, items: list[Any], limit: int) -> list[int]:
        """The first items and the last, and those that report trouble or answer the query."""
        if len(items) <= limit + 1:
            return list(range(len(items)))
        searched = items[:_MAX_SEARCHED_ITEMS]
        troubled = [at for at, item in enumerate(searched) if _reports_trouble(item)]
        asked: list[int] = []
        if self._query:
            hits = [len(self._query.intersection(terms(str(item)[:2_000]))) for item in searched]
            most = max(hits)
            asked = [at for at, number in enumerate(hits) if number == most > 0]
        return sorted({*range(limit), len(items) - 1, *troubled[: max(limit, 5)], *asked[:limit]})
