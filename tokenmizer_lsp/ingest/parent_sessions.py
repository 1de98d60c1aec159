"""The part of a session, started in a parent folder, that concerns this repository."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from tokenmizer_lsp.base.events import Command, Edit, Event, Prompt, Read
from tokenmizer_lsp.ingest.placing import SessionPlace
from tokenmizer_lsp.workspace import paths


def may_mention(transcript: Path, root: str) -> bool:
    """A quick look, which spares reading the many sessions that are about something else."""
    name = os.path.basename(root)
    if transcript.suffix != ".jsonl" or not name.isascii():
        return True
    try:
        with (
            transcript.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return content.find(name.encode()) >= 0
    except (OSError, ValueError):
        return True


def our_part(events: list[Event], place: SessionPlace, root: str) -> list[Event]:
    """The turns that worked here. Of one that also worked elsewhere, only what led up to here."""
    inside = paths.relative(root, "", [os.path.realpath(place.folder)]) or ""
    return [event for turn in _turns(events) for event in _of_turn(turn, place, inside)]


def _turns(events: list[Event]) -> Iterator[list[Event]]:
    for _, thread in groupby(events, lambda event: (event.session, event.agent)):
        turn: list[Event] = []
        for event in thread:
            if turn and isinstance(event.body, Prompt):
                yield turn
                turn = []
            turn.append(event)
        yield turn


def _of_turn(turn: list[Event], place: SessionPlace, inside: str) -> list[Event]:
    sides = [_is_here(event, place, inside) for event in turn]
    edits = {side for side, e in zip(sides, turn, strict=True) if isinstance(e.body, Edit)} - {None}
    uses = edits or set(sides) - {None}
    if True not in uses:
        return []
    if uses == {True}:
        return [event for side, event in zip(sides, turn, strict=True) if side is not False]
    kept, next_side = [], False
    for side, event in zip(sides[::-1], turn[::-1], strict=True):
        next_side = next_side if side is None else side
        if edits and (next_side or isinstance(event.body, Prompt)):
            kept.append(event)
    return kept[::-1]


def _is_here(event: Event, place: SessionPlace, inside: str) -> bool | None:
    """None for what has no place, such as words, or a note kept in the assistant's own folder."""
    body = event.body
    if isinstance(body, Edit | Read):
        if place.relative(body.path, event.cwd) is not None:
            return True
        outer = paths.relative(body.path, event.cwd, [place.folder])
        return False if outer and not outer.startswith(".") else None
    if isinstance(body, Command):
        words = (word.strip("\"';&()") for word in body.command.split() if inside in word)
        return any(place.relative(word, event.cwd) is not None for word in (".", *words))
    return None
