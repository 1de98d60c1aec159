"""Names as 63-bit numbers, which index better than text and give nothing away."""

from __future__ import annotations

from functools import lru_cache
from hashlib import blake2b

from tokenmizer_lsp.base.facts import Fact

RUN, CHANGE = 1, 2
"""The `role` of a fact that bears on errors: a run of a check, or a change to a file."""


def number(text: str) -> int:
    return int.from_bytes(blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()) >> 1


@lru_cache(maxsize=4096)
def key_number(node_type: str, key: str) -> int:
    return number(f"{node_type}\x1f{key}")


def role(fact: Fact) -> int | None:
    if fact.type == "test" and fact.check:
        return RUN
    return CHANGE if fact.type == "file" and fact.status in ("edited", "deleted") else None


def mark_targets(fact: Fact) -> list[int]:
    """What a mark on this fact names: its key or, in format 1, a decision's quotation."""
    targets = [key_number(fact.type, fact.key)]
    if fact.type == "decision":
        targets.append(number(f"{fact.evidence.event}\x1f{fact.evidence.quote}"))
    return targets
