"""The keys by which facts find each other. A plain key finds every other fact that has it."""

from __future__ import annotations

_HELD, _NAMED = "\x01", "\x02"
_OPPOSITE = {_HELD: _NAMED, _NAMED: _HELD}


def held(key: str) -> str:
    """Finds only the facts that name it, so that any number may hold it at no cost."""
    return key + _HELD


def named(key: str) -> str:
    """Finds only the facts that hold it."""
    return key + _NAMED


def counterpart(key: str) -> str:
    return key[:-1] + _OPPOSITE.get(key[-1:], key[-1:])
