"""Grouping a stretch's edits into changes."""

from __future__ import annotations

from tokenmizer_lsp.base.changes import Change, ChangeEdit, Quote
from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import edits_in, stable_id
from tokenmizer_lsp.base.turns import Stretch
from tokenmizer_lsp.prose.sentences import plain


def changes_of(stretch: Stretch) -> list[Change]:
    changes = []
    for turn in stretch.turns:
        events = [event for event in turn.events if edits_in(event)]
        if not events:
            continue
        asked = clip(plain(turn.prompt.text), 240) if turn.prompt else ""
        request = Quote(asked, turn.events[0].id, "user") if asked else None
        edits = tuple(
            ChangeEdit(e.id, tuple(one.moved_to or one.path for one in edits_in(e)), request)
            for e in events
        )
        first = events[0]
        changes.append(
            Change(
                stable_id("change", first.id)[:12], clip(asked, 72), first.assistant,
                first.session, first.at, events[-1].at, edits, request, branch=first.branch,
            )
        )  # fmt: skip
    return changes
