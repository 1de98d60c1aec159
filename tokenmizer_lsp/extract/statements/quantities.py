"""How values are written: numbers with units, versions, dates, regions and addresses."""

from __future__ import annotations

import re

UNIT = (
    r"ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?"
    r"|years?|[kmgt]i?b|[mg]i|[ap]m(?: utc)?"
    r"|bytes|(?:kilo|mega|giga)bytes|k|px|rps|qps|rpm|percent"
)
_SPELLED = "one two three four five six seven eight nine ten"
_COUNT = (
    r"\d+(?:[,_]\d{3})*(?:\.\d+)?(?:e-\d)?"
    rf"|(?:{_SPELLED.replace(' ', '|')})(?= (?:{UNIT}|times)\b)"
)
RATE = r"(?: ?[a-z]{3,12})?(?: per | an? |/)(?:second|sec|s|minute|min|hour|day)\b"
_REGION = (
    r"(?:us|eu|ap|sa|ca|me|af|europe|asia|australia)-(?:north|south|east|west|central){1,2}-?\d"
    r"|(?:east|west|north|south|central)(?:us|europe)\d?"
)
_MONTH = (
    r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(?:[a-z]{0,3}(?:ary|ber)|ch|il|e|y|ust)?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = rf"\d{{4}}-\d\d-\d\d|(?:{_MONTH} {_DAY}|{_DAY} {_MONTH})(?:,? \d{{4}})?"
VALUE = (
    rf"(?P<code>`[^`]{{1,100}}`)|(?<![\w.:/#@-])(?:(?P<address>[a-z]+://[^\s,]*[\w/])"
    rf"|(?P<date>{_DATE})|(?P<region>{_REGION})|(?P<rate>(?:{_COUNT})k?{RATE})"
    rf"|(?P<amount>[$€£](?:{_COUNT})|(?:{_COUNT})(?:%|[ -]?(?:{UNIT})\b))"
    rf"|(?P<dotted>v?\d+(?:\.(?:\d+|x)){{1,3}}|v\d+)|(?P<number>{_COUNT}))(?![\w/-]|[.:]\d)"
)
_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600,
            "hr": 3600, "hrs": 3600, "hou": 3600, "d": 86400, "day": 86400}  # fmt: skip


def canonical(value: str) -> str:
    """The same for every spelling of one value: `60s`, `60 seconds` and `1 minute`."""
    words = value.lower().split()
    if words and words[0] in _SPELLED.split():
        words[0] = str(_SPELLED.split().index(words[0]) + 1)
    text = re.sub(r"(?<=\d)[,_](?=\d{3})|^v(?=\d)", "", " ".join(words))
    match = re.fullmatch(rf"(\d+(?:\.\d+)?)[ -]?({UNIT})", text)
    if match and match[2][:3] in _SECONDS:
        return f"{float(match[1]) * _SECONDS[match[2][:3]]:.10g}s"
    return match[1] + match[2] if match else text


def bare_number(value: str) -> str:
    """`30` of `30 seconds`, since "from 30 to 60 seconds" leaves the first unit out."""
    match = re.search(r"(?<![\w-])v?(\d[\d.,]*)", value)
    return match[1] if match else value.lower()
