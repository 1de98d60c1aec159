"""The errors that other language servers report right now, as the editor forwards them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from tokenmizer_lsp.prose.words import terms

MAX_ERRORS_PER_FILE = 100
_MAX_COMPARED_CHARS = 400
_MIN_SHARE = 0.8
_QUOTED_NAME = re.compile(r"""(?<!\w)['"`‘]([^'"`‘’\n]{1,80})['"`’]""")
_PLACE_OR_CODE = re.compile(r"\S+\.\w+[:(]\d+[\d:,)]*|\b[A-Z]{1,4}\d{3,5}\b|\[[\w-]+\]")
_SEVERITY = frozenset(terms("error warning not no"))


class LiveError(NamedTuple):
    path: str
    line: int
    """From 0."""
    message: str
    source: str = ""


class LiveDiagnostics:
    """Held in memory only. One thread replaces, and any thread may read."""

    def __init__(self) -> None:
        self._by_path: dict[str, tuple[LiveError, ...]] = {}

    def replace(self, path: str, errors: Sequence[LiveError]) -> None:
        if errors:
            self._by_path[path] = tuple(errors[:MAX_ERRORS_PER_FILE])
        else:
            self._by_path.pop(path, None)

    def in_file(self, path: str) -> tuple[LiveError, ...]:
        return self._by_path.get(path, ())

    def errors(self) -> list[LiveError]:
        return sorted(error for errors in self._by_path.copy().values() for error in errors)


def same_error(one: str, other: str, *, same_line: bool = False) -> bool:
    """Whether two tools' messages tell of one fault.

    They must quote the same names. On the same line, that and one more word in common is enough,
    since tools word a fault differently; elsewhere nearly all words must agree.
    """
    one, other = (_PLACE_OR_CODE.sub(" ", text[:_MAX_COMPARED_CHARS]) for text in (one, other))
    names, other_names = set(_QUOTED_NAME.findall(one)), set(_QUOTED_NAME.findall(other))
    if not (names <= other_names or other_names <= names):
        return False
    if names == other_names and _has_names_swapped(one, other):
        return False
    words, other_words = set(terms(one)) - _SEVERITY, set(terms(other)) - _SEVERITY
    shared = words & other_words
    if same_line and names & other_names and shared - set(terms(" ".join(names | other_names))):
        return True
    measure = min if same_line or (names and names == other_names) else max
    return len(shared) >= max(2, _MIN_SHARE * measure(len(words), len(other_words)))


def _has_names_swapped(one: str, other: str) -> bool:
    """In one wording, `'a' is not assignable to 'b'` and its reverse are two faults."""
    same_wording = terms(_QUOTED_NAME.sub("", one)) == terms(_QUOTED_NAME.sub("", other))
    return same_wording and _QUOTED_NAME.findall(one) != _QUOTED_NAME.findall(other)
