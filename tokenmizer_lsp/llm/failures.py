"""Why a call to a model gave nothing, in words that can be shown and stored."""

from __future__ import annotations

import os
import re
from typing import Literal

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.secrets import MASK, mask

FailureKind = Literal[
    "key", "rate", "timeout", "unavailable", "refused", "budget", "too long", "cut off", "invalid"
]  # fmt: skip

TRANSIENT: tuple[FailureKind, ...] = ("rate", "timeout", "unavailable")
"""The same call may well succeed a little later."""
OF_THE_INPUT: tuple[FailureKind, ...] = ("too long", "cut off", "invalid")
"""Another input may well succeed at once."""

_SECRET_VARIABLE = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)(?![A-Z])")
_LEAST_SECRET_CHARS = 8
# As in POSTGRES_PASSWORD=postgres. Masking it everywhere would spoil ordinary sentences.
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z-]{0,14}")


class ModelError(UserError):
    def __init__(self, kind: FailureKind, message: str, retry_after_s: float = 0) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after_s = retry_after_s


def without_own_keys(text: str) -> str:
    """The text without the keys in this process's environment, whatever their shape."""
    for name, value in os.environ.items():
        is_key = len(value) >= _LEAST_SECRET_CHARS and _SECRET_VARIABLE.search(name)
        if is_key and value in text and not (_PLAIN_WORD.fullmatch(value) or os.path.exists(value)):
            text = text.replace(value, MASK)
    return text


def without_secrets(text: str) -> str:
    return mask(without_own_keys(text))
