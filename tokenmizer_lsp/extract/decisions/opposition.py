"""Whether a newer label goes against an older one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from tokenmizer_lsp.extract.decisions.alternatives import Sides, content, sides

Opposition = Literal["replaces", "withdraws", "reinstates", "revalues", "rivals"]

MAX_CHOICE_TERMS = 3
"""A longer choice is a description, and two descriptions for one purpose may both hold."""
MAX_SHORT_TERMS = 8


def opposition(older: str, newer: str, rejected: Sequence[str] = ()) -> Opposition | None:
    """How the newer label, which also turns down `rejected`, goes against the older."""
    old, new = sides(older), sides(newer)
    if not old.kept or not new.kept:
        return None
    if any(_replaces(old, new, content(option)) for option in (*new.rejected, *rejected)):
        return "replaces"
    if old.negative != new.negative:
        if _concerns(new, old) if new.negative else _concerns(old, new):
            return "withdraws" if new.negative else "reinstates"
        return None
    if _revalues(old, new):
        return "revalues"
    return "rivals" if _rivals(old, new) else None


def _replaces(old: Sides, new: Sides, option: frozenset[str]) -> bool:
    gone = option - new.kept
    if not gone or old.negative or any(gone & content(other) for other in old.rejected):
        return False
    if len(option & old.kept) < 0.6 * len(option) or len(gone & old.kept) < 0.5 * len(gone):
        return False
    rest, topic = old.kept - option, new.kept - option
    is_short = len(old.choice) <= MAX_CHOICE_TERMS and len(old.kept) <= MAX_SHORT_TERMS
    if is_short and gone & old.choice:
        return not serve_other_ends(old, new)
    # A long label mentions many things, so it must have all of the option, be on the same topic,
    # and say otherwise.
    shared = len(rest & topic)
    return option <= old.kept and 2 <= shared < 0.6 * len(topic) and (len(gone) > 1 or shared > 2)


def serve_other_ends(one: Sides, other: Sides) -> bool:
    """Redis may go as the session store and stay as the job store."""
    if not one.purpose or not other.purpose:
        return False
    shared = max(len(one.purpose & other.kept), len(other.purpose & one.kept))
    if min(len(one.choice), len(other.choice)) > MAX_CHOICE_TERMS:
        return not shared
    return shared <= min(len(one.purpose), len(other.purpose)) / 2


def _concerns(negative: Sides, positive: Sides) -> bool:
    """Whether what one label rules out is what the other chooses."""
    if len(negative.kept & positive.kept) < 0.75 * len(negative.kept):
        return False
    if len(positive.choice) <= MAX_CHOICE_TERMS and positive.choice <= negative.kept:
        return True
    return len(negative.kept & positive.kept) >= max(2, 0.6 * len(positive.kept))


def numbers(words: frozenset[str]) -> frozenset[str]:
    return frozenset(word for word in words if word.removeprefix("v")[:1].isdigit())


def _revalues(old: Sides, new: Sides) -> bool:
    before, after = numbers(old.kept), numbers(new.kept)
    if not (before - after and after - before):
        return False
    one, other = old.kept - before, new.kept - after
    return bool(one) and bool(other) and (one <= other or other <= one)


def _rivals(old: Sides, new: Sides) -> bool:
    """Whether both name a different short choice for the same purpose."""
    if old.negative or max(len(old.choice), len(new.choice)) > MAX_CHOICE_TERMS:
        return False
    shared = old.purpose & new.purpose
    alike = shared and len(shared) >= 0.66 * len(old.purpose | new.purpose)
    return bool(alike) and not (old.choice & new.kept or new.choice & old.kept)
