"""Dates as people give them to a command. Without a zone they are local, like those shown."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from tokenmizer_lsp.base.display import WEEKDAYS, clip
from tokenmizer_lsp.base.errors import BadArgument

_AGO = re.compile(r"(?:(\d{1,6}|an?)[ .]|(last) )(minute|hour|day|week|month|year)s?(?:[ .]ago)?")
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def period(command: str, since: str, until: str) -> tuple[float, float]:
    """From the start of `since` to the end of `until`. An empty one sets no bound."""
    earliest = _moment(command, "since", since, time.min) if since else -math.inf
    latest = _moment(command, "until", until, time.max) if until else math.inf
    if earliest > latest:
        raise BadArgument(f"{command}: since is later than until ({since!r} and {until!r})")
    return earliest, latest


def _moment(command: str, name: str, text: str, time_of_day: time) -> float:
    try:
        when = _parsed(text.strip())
        return (
            when if isinstance(when, datetime) else datetime.combine(when, time_of_day)
        ).timestamp()
    except (ValueError, OverflowError, OSError):
        raise BadArgument(
            f"{command}: {name} must be an ISO 8601 date such as 2026-05-13, a weekday, "
            f"`yesterday` or `3 days ago`, not {clip(text, 40)!r}"
        ) from None


def _parsed(text: str) -> date:
    words, now = " ".join(text.lower().split()), datetime.now()
    today = now.date()
    if words in ("now", "today", "yesterday"):
        return now if words == "now" else today - timedelta(days=words == "yesterday")
    if (weekday := words.removeprefix("last ").title()) in WEEKDAYS:
        back = (today.weekday() - WEEKDAYS.index(weekday)) % 7
        return today - timedelta(days=back or 7 * words.startswith("last "))
    if ago := _AGO.fullmatch(words):
        count = int(ago[1]) if ago[1] and ago[1].isdigit() else 1
        if ago[3] in _DAYS:
            return today - timedelta(days=count * _DAYS[ago[3]])
        return now - timedelta(**{f"{ago[3]}s": count})
    with suppress(ValueError):
        return date.fromisoformat(text)
    return datetime.fromisoformat(text)
