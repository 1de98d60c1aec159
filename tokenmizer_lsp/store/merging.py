"""Moving another folder's memory into this one."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from tokenmizer_lsp.store.correction_file import Forget
from tokenmizer_lsp.store.corrections import Corrections
from tokenmizer_lsp.store.recovery import guarded, merge_journal
from tokenmizer_lsp.store.sources import Claim, claims
from tokenmizer_lsp.store.store import Store


def absorb(
    store: Store, folder: Path, hand_over: Callable[[dict[str, Claim], float], None]
) -> None:
    """Take the other store's corrections, journal and checkpoints, and then remove it.

    A copy left behind would keep what is forgotten later. Before it goes, `hand_over` is given its
    folders and the time up to which all in it was forgotten. An interrupted move can be repeated.
    """
    with closing(Store(folder)) as other:
        theirs, ours = Corrections(other), Corrections(store)
        guarded(other, theirs.catch_up)
        known = {one.id for one in ours.read()[0]}
        # Its `forget --all` was about its own sessions, and must not erase this store's.
        ours.add(
            replace(one, until=0, since=float(2**53)) if isinstance(one, Forget) else one
            for one in theirs.read()[0]
            if one.id not in known
        )
        merge_journal(store, other.db)
        hand_over(claims(other), other.meta("forgotten_until", 0))
    shutil.rmtree(folder, ignore_errors=True)
