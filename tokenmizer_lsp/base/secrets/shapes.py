"""Keys that their provider's prefix gives away, wherever they stand."""

from __future__ import annotations

import string
from collections.abc import Iterator

from tokenmizer_lsp.base.secrets.values import Offsets, pattern

_SHAPES = r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))(?:
    sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{12,}
  | sk-(?=[\w-]{0,60}\d)(?=[\w-]{0,40}[A-Za-z0-9]{14}|[0-9a-f-]{32})[\w-]{16,}
  | (?:[sr]k_(?:live|test)|whsec)_\w{10,}
  | gh[pousr]_[A-Za-z0-9]{16,} | github_pat_\w{20,} | gl(?:pat|dt|rt|ptt|cbt)-[\w-]{16,}
  | (?:xox[abeprs]|xapp)-[\w-]{12,}
  | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])
  | AIza[\w-]{28,} | GOCSPX-[\w-]{16,}
  | (?:hf|npm|gsk|r8|sbp|glsa|shpat|shpss|shpca|ntn|dop_v1|lin_api|secret|lsv2_pt|pul|dckr_pat)
    _(?=[A-Za-z]{0,40}\d|[a-z]{0,9}[A-Z][a-z]{0,2}[A-Z])[A-Za-z0-9]{24}[\w-]*
  | (?:xai|pplx|nvapi|tvly)-[A-Za-z0-9]{24}[\w-]* | pypi-Ag[\w-]{20,} | tskey-[\w-]{20,}
  | dapi[0-9a-f]{32} | SK[0-9a-f]{32} | ATATT[\w=-]{20,} | AGE-SECRET-KEY-1\w{20,}
)"""
# Most long runs are names or hashes, which have none of those shapes.
_PLAIN_NAME = (
    r"(?:(?:[A-Z]?[a-z]{2,15}+(?![a-z])|[A-Z]{1,15}+(?![A-Za-z]))[_-]*+|[_-])++|[0-9a-f-]++"
)
# These have dots in them, so their first run of key characters may be short.
_DOTTED = r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))(?:
    eyJ[\w-]{8,2000}+\.[\w-]{3,}+(?:\.[\w-]*+){1,3}(?<!\.)
  | ya29\.[\w.-]{20,}(?<!\.) | SG\.[\w-]{16,40}\.[\w-]{16,} | hv[sb]\.[\w-]{20,}
  | \d{8,10}:AA[\w-]{30,}
)"""
_DOTTED_OPENING = r"eyJ | ya29\. | SG\. | hv[sb]\. | \d{8,10}:AA"
_KEY_CHARS = (string.ascii_letters + string.digits + "_-").encode()
_RUNS = bytes(ord("x") if byte in _KEY_CHARS else ord(" ") for byte in range(256))
_SHORTEST_KEY = b"x" * 19


def keys(text: str, data: bytes) -> Iterator[Offsets]:
    runs = (data + b" ").translate(_RUNS)
    start = runs.find(_SHORTEST_KEY)
    plain_name = pattern(_PLAIN_NAME).fullmatch
    while start >= 0:
        end = runs.find(b" ", start)
        is_name = plain_name(text, start, end)
        found = None if is_name else pattern(_SHAPES).search(text, start, end)
        if not found and (text[start - 1 : start] in (".", ":") or text[end : end + 1] == "."):
            opening = pattern(_DOTTED_OPENING).search(text, max(0, start - 24), start + 8)
            found = pattern(_DOTTED).match(text, opening.start()) if opening else None
        if found:
            yield found.span()
            end = max(end, found.end())
        start = runs.find(_SHORTEST_KEY, end)
