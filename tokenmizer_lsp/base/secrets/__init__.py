"""Masking secrets in text, before it is stored, logged or sent.

A secret is known by a provider's shape (`shapes`), by its place in a URL, a header or a command
(`places`), or by a label near it (`labels`). The weaker the label, the more the value must look
like a secret (`values`). Nothing is masked merely for looking random, so hashes, ids and paths
survive. Substring searches find the few spots worth a closer look, and each look is bounded, so
the time is linear.
"""

from __future__ import annotations

from tokenmizer_lsp.base.secrets import labels, places, shapes
from tokenmizer_lsp.base.secrets.values import MASK, Offsets

__all__ = ["MASK", "mask"]


def mask(text: str) -> str:
    """The text with each secret replaced by `[masked]`. Masking it again changes nothing."""
    # Masking one secret can bring the label of another next to its value.
    for _ in range(4):
        if len(text) < 8 or not (spans := _secrets(text)):
            break
        pieces: list[str] = []
        position = 0
        for start, end in sorted(spans):
            if start >= position:
                pieces += (text[position:start], MASK)
            position = max(position, end)
        text = "".join(pieces) + text[position:]
    return text


def _secrets(text: str) -> list[Offsets]:
    # One byte for each character, so that offsets agree with the text's.
    data = text.encode("ascii", "replace")
    lowered = data.lower().decode()
    return [
        *shapes.keys(text, data),
        *places.credentials(text, lowered),
        *labels.assigned(text, lowered),
        *labels.nearby(text, data),
    ]
