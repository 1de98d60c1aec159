"""The regular expressions of rule files: JavaScript's dialect, and safe when a stranger's."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from typing import Any

MAX_PATTERN_CHARS = 2_000
_MAX_EXPANDED_SIZE = 20_000
_JAVASCRIPT = re.compile(r"\\u\{([0-9A-Fa-f]{1,6})\}|\\k<(\w+)>|\\c([A-Za-z])|(\[\^\])|\\.")
_SIZE_PARTS = re.compile(r"\\.|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)
_PLAIN_PARTS = re.compile(r"\\.|\[\^?\]?(?:[^\]\\]|\\.)*+\]", re.DOTALL)
_UNSUPPORTED = re.compile(r"\(\?(?![:=!<]|P[<=]|[ims]+[:)])")


class TooSlow(Exception):
    """A rule's patterns used up the time that one output is allowed."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.source = source


class Patterns:
    """Any of several expressions. Built-in ones are compiled when they are first used."""

    def __init__(self, texts: Sequence[str] = (), flags: str = "", source: str = "") -> None:
        """`source` names the file of patterns that are not ours, which run against the clock."""
        self.texts, self._flags, self._source = tuple(texts), flags, source
        self._compiled: list[Any] = [_untrusted(text, flags) for text in texts] if source else []

    def __bool__(self) -> bool:
        return bool(self.texts)

    def finder(self, deadline: float) -> Callable[[str], re.Match[str] | None]:
        """A search function, which raises TooSlow once `time.process_time()` passes `deadline`."""
        if not self._source:
            if not self._compiled:
                either = "|".join(f"(?:{text})" for text in self.texts) or r"\A(?!)"
                self._compiled = [re.compile(either, _flag_bits(re, self._flags))]
            search: Callable[[str], re.Match[str] | None] = self._compiled[0].search
            return search

        def timed(text: str) -> Any:
            try:
                for pattern in self._compiled:
                    seconds = deadline - time.process_time()
                    if seconds <= 0:
                        raise TooSlow(self._source)
                    if found := pattern.search(text, timeout=seconds, concurrent=True):
                        return found
            except (TimeoutError, MemoryError):
                raise TooSlow(self._source) from None
            return None

        return timed


def _flag_bits(module: Any, flags: str) -> int:
    return sum(getattr(module, flag.upper()) for flag in set(flags) & set("ims"))


def _untrusted(text: str, flags: str) -> Any:
    import regex

    if len(text) > MAX_PATTERN_CHARS:
        raise ValueError(f"is longer than {MAX_PATTERN_CHARS:,} characters")
    translated = _JAVASCRIPT.sub(_translate, text)
    structure = _PLAIN_PARTS.sub("x", translated)
    if _UNSUPPORTED.search(structure):
        raise ValueError("has a kind of group that JavaScript does not have")
    if _expanded_size(structure) > _MAX_EXPANDED_SIZE:
        raise ValueError("repeats too much")
    # JavaScript's \w and \d are ASCII, but that flag would also confine \p{…}.
    alphabet = regex.UNICODE if "\\p{" in text.lower() else regex.ASCII
    try:
        return regex.compile(translated, _flag_bits(regex, flags) | alphabet)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None


def _translate(found: re.Match[str]) -> str:
    if found[1]:
        return f"\\U{int(found[1], 16):08x}"
    if found[2]:
        return f"(?P={found[2]})"
    if found[3]:
        return f"\\x{ord(found[3]) % 32:02x}"
    return r"[\s\S]" if found[4] else found[0]


def _expanded_size(structure: str) -> int:
    """Compiling unrolls every required repeat, and no timeout covers that."""
    sizes, last = [0], 0
    for part in _SIZE_PARTS.finditer(structure):
        if part[0] == "(":
            sizes.append(0)
            continue
        if part[1] or part[0] == "+":
            more = last * int(part[1] or 1)
            sizes[-1], last = sizes[-1] + more, last + more
            continue
        last = sizes.pop() if part[0] == ")" and len(sizes) > 1 else 1
        sizes[-1] += last
    return sum(sizes)
