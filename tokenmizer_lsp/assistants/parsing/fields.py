"""Untrusted JSON: decoding it, and taking fields of a known type out of it.

A missing or null field is empty. A field of another type raises `Malformed`, which costs the
record that holds it and nothing else.
"""

from __future__ import annotations

import json
import re
from datetime import UTC, datetime
from typing import Any

import msgspec

from tokenmizer_lsp.workspace.paths import from_uri, is_absolute

Json = dict[str, Any]

MAX_VALUES = 4_000_000
TOO_MANY_VALUES = f"more than {MAX_VALUES:,} values or lines"
_decode = msgspec.json.Decoder().decode
_SURROGATE = re.compile("[\ud800-\udfff]")
_DIGITS = re.compile(r"\d{9,13}(?:\.\d+)?")
_YEAR_2100 = 4_102_444_800


class Malformed(ValueError):
    """A record cannot be used. The message never quotes it."""


def has_too_many_values(data: bytes | str) -> bool:
    """Decoded, `[[],[],…]` takes over twenty times its size, so a limit in bytes is not enough."""
    if len(data) <= MAX_VALUES:
        return False
    if isinstance(data, str):
        return sum(map(data.count, ",[{")) > MAX_VALUES
    return sum(map(data.count, b",[{")) > MAX_VALUES


def parse(data: bytes | str) -> Any:
    """The JSON value, with any bad UTF-8 or half of a surrogate pair replaced."""
    if has_too_many_values(data):
        raise Malformed(TOO_MANY_VALUES)
    try:
        try:
            return _decode(data)
        except ValueError:
            source = data if isinstance(data, str) else data.decode("utf-8", "replace")
            value = json.loads(source.lstrip("\ufeff").rstrip(), strict=False)
            return json.loads(scrubbed(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise Malformed("nested too deeply") from None
    except ValueError as error:
        line = getattr(error, "lineno", 1)
        place = f" (line {line})" if line > 1 else ""
        raise Malformed(f"not valid JSON{place}") from None


def scrubbed(value: str) -> str:
    return _SURROGATE.sub("\ufffd", value)


def as_object(value: object) -> Json:
    if not isinstance(value, dict):
        raise Malformed("not a JSON object")
    return value


def embedded(value: object) -> Json:
    """An object that may be written as a JSON string. Empty if it is anything else."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = parse(value)
        except Malformed:
            return {}
    return value if isinstance(value, dict) else {}


def text(record: Json, *keys: str) -> str:
    """The first of these fields that is not empty."""
    for key in keys:
        value = record.get(key)
        if isinstance(value, str):
            if value:
                return value
        elif value is not None:
            raise Malformed(f"`{key}` is not text")
    return ""


def label(record: Json, *keys: str) -> str:
    """An identifier, which some clients write as a number."""
    for key in keys:
        value = record.get(key)
        if found := str(value) if type(value) is int else text(record, key):
            return found[:200]
    return ""


def number(record: Json, *keys: str) -> int | None:
    for key in keys:
        value = record.get(key)
        if type(value) in (int, float) and abs(record[key]) < 2**48:
            return int(record[key])
        if value is not None:
            raise Malformed(f"`{key}` is not a number")
    return None


def child(record: Json, *keys: str) -> Json:
    """The object at the end of this path of keys."""
    for key in keys:
        value = record.get(key)
        if value is None:
            return {}
        if not isinstance(value, dict):
            raise Malformed(f"`{key}` is not an object")
        record = value
    return record


def items(record: Json, key: str) -> list[Any]:
    value = record.get(key)
    if value is None:
        return []
    if not isinstance(value, list):
        raise Malformed(f"`{key}` is not a list")
    return value


def children(record: Json, key: str) -> list[Json]:
    values = items(record, key)
    if not all(isinstance(value, dict) for value in values):
        raise Malformed(f"`{key}` holds something that is not an object")
    return values


def strings(record: Json, key: str) -> list[str]:
    values = items(record, key)
    if not all(isinstance(value, str) for value in values):
        raise Malformed(f"`{key}` holds something that is not text")
    return values


def blocks(record: Json, key: str) -> list[Json]:
    """A message's content as a list of blocks, also where it is one string or one block."""
    value = record.get(key)
    values = [value] if isinstance(value, str | dict) else items(record, key)
    return [
        {"type": "text", "text": each} if isinstance(each, str) else as_object(each)
        for each in values
    ]


def content(record: Json, key: str) -> str:
    """The text of a message's content, without its images or other blocks."""
    return "\n".join(filter(None, (text(block, "text") for block in blocks(record, key))))


def moment(value: object) -> float:
    """Seconds since the epoch from ISO 8601, seconds or milliseconds; 0 if it is no such time."""
    seconds = 0.0
    if isinstance(value, str):
        try:
            when = datetime.fromisoformat(value)
            seconds = (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            return moment(float(value)) if _DIGITS.fullmatch(value) else 0.0
    elif isinstance(value, int | float) and 1 < value < _YEAR_2100 * 1000:
        seconds = value / 1000 if value > _YEAR_2100 else float(value)
    return seconds if 0 < seconds < _YEAR_2100 else 0.0


def under(folder: str, path: str) -> str:
    """The path, taken from this folder if it is relative."""
    path = from_uri(path)
    if not path or not folder or is_absolute(path):
        return path or folder
    return folder if path == "." else f"{folder.rstrip('/')}/{path}"
