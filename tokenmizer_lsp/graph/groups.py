"""Cutting a connected set of keys into nodes, so that what the user keeps apart stays apart."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from tokenmizer_lsp.base.facts import Fact
from tokenmizer_lsp.graph.citations import citation_of, cites, is_held, is_note, likeness


class Pointer(NamedTuple):
    """A fact that `repeats` a quotation, and one that was found in it."""

    key: int
    fact: Fact
    found_key: int
    found: Fact
    reading: int
    """The same for the facts that one reader found in one turn."""


def split(
    facts: Mapping[int, Sequence[Fact]],
    same: Collection[tuple[int, int]],
    pointers: Sequence[Pointer],
    replaced: Collection[int],
) -> list[set[int]]:
    """The keys of each node. `replaced` are the keys that something newer has superseded.

    No node has two notes or two held facts, and a note does not join a held one that was replaced.
    """
    notes = {key for key, own in facts.items() if own and is_note(own[0])}
    holds = {key for key, own in facts.items() if own and is_held(own[0])}
    if not pointers and len(notes) + len(holds) < 2:
        return [set(facts)]
    ended = holds.intersection(replaced)
    group_of = {key: {key} for key in facts}

    def join(key: int, other_key: int, *, cited: bool) -> bool:
        one, other = group_of[key], group_of[other_key]
        apart = [(notes, notes), (holds, holds)]
        apart += [] if cited else [(notes, ended), (ended, notes)]
        if one is not other:
            if any(one & these and other & those for these, those in apart):
                return False
            one |= other
            group_of.update(dict.fromkeys(other, one))
        return True

    # Where a reader found several facts in the same words, only the likest is meant.
    taken: dict[tuple[int, int], list[Fact]] = {}
    for each in sorted(pointers, key=_best_first):
        rivals = taken.setdefault((each.key, each.reading), [])
        is_taken = any(cites(citation_of(rival), each.found) for rival in rivals)
        if not is_taken and join(each.key, each.found_key, cited=True):
            rivals.append(each.found)

    def closest_first(pair: tuple[int, int]) -> tuple[object, ...]:
        older, newer = sorted(facts[key][0].when for key in pair)
        return newer, -older[0], older

    for key, other_key in sorted(same, key=closest_first):
        join(key, other_key, cited=False)
    return list({id(group): group for group in group_of.values()}.values())


def _best_first(pointer: Pointer) -> tuple[object, ...]:
    return -likeness(pointer.fact, pointer.found), pointer.fact.when, pointer.found.when
