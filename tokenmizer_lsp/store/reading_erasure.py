"""What is left of a model's reading once some of its session has been forgotten."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Citation, ReadChange, ReadDecision, Reading

IsErased = Callable[[str, str], bool]
"""Whether an event was forgotten, or a text holds a phrase that was erased from that event."""


def without_erased(reading: Reading, is_erased: IsErased) -> Reading:
    """A statement or a title may put forgotten words another way, so it goes with its source.

    The reading still covers its events, which keeps the local guesses from coming back.
    """
    decisions, lost_edits = [], set[str]()
    for decision in reading.decisions:
        if left := _decision(decision, is_erased):
            decisions.append(left)
        else:
            lost_edits.update(decision.edits)
    changes = (_change(change, lost_edits, is_erased) for change in reading.changes)
    return replace(reading, decisions=tuple(decisions), changes=tuple(filter(None, changes)))


def _decision(decision: ReadDecision, is_erased: IsErased) -> ReadDecision | None:
    best, stated = decision.stated[0], _standing(decision.stated, is_erased)
    if best not in stated or is_erased(best.event, decision.statement):
        return None
    return replace(
        decision,
        stated=stated,
        why=_standing(decision.why, is_erased),
        ends=_standing(decision.ends, is_erased),
        repeats=_standing(decision.repeats, is_erased),
        files=tuple(path for path in decision.files if not is_erased(best.event, path)),
        rejected=tuple(name for name in decision.rejected if not is_erased(best.event, name)),
    )


def _change(change: ReadChange, lost_edits: set[str], is_erased: IsErased) -> ReadChange | None:
    edits = tuple(e for e in change.edits if not is_erased(e.event, "\n".join(e.paths)))
    if not edits:
        return None
    request, why = _standing(change.request, is_erased), _standing(change.why, is_erased)
    left = replace(change, edits=edits, request=request, why=why)
    is_touched = left != change or any(edit.event in lost_edits for edit in edits)
    return replace(left, title="") if is_touched or is_erased(edits[0].event, left.title) else left


def _standing(cited: Sequence[Citation], is_erased: IsErased) -> tuple[Citation, ...]:
    return tuple(one for one in cited if not is_erased(one.event, one.quote))
