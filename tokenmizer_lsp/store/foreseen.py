"""Reading a new thread's stretches before it is stored, which another process can do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from itertools import groupby

import msgspec

from tokenmizer_lsp.base.events import Event, Rewind
from tokenmizer_lsp.base.turns import Stretch, split_turns, stretches, windows
from tokenmizer_lsp.extract.pipeline import Findings, read_stretch


def foresee(events: Sequence[Event]) -> dict[bytes, Findings]:
    """What each stretch yields if the journal takes these events as they are, by its content."""
    found = {}
    in_order = sorted(events, key=lambda e: (e.session, e.agent, e.at, e.order, e.id))
    for _, grouped in groupby(in_order, lambda event: (event.session, event.agent)):
        thread = list(grouped)
        rewinds = [event for event in thread if isinstance(event.body, Rewind)]
        for stretch in map(Stretch.of, stretches(windows(split_turns(thread, 0, rewinds)))):
            found[_content(stretch)] = read_stretch(stretch)
    return found


def findings_of(stretch: Stretch, foreseen: Mapping[bytes, Findings]) -> Findings:
    return (foreseen.get(_content(stretch)) if foreseen else None) or read_stretch(stretch)


def _content(stretch: Stretch) -> bytes:
    parts = (stretch.before, stretch.turns)
    turns = [[(turn.index, turn.abandoned, turn.events) for turn in part] for part in parts]
    return blake2b(msgspec.msgpack.encode(turns), digest_size=16).digest()
