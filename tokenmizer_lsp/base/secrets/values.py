"""How much a value, taken alone, looks like a secret."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cache

MASK = "[masked]"

ANY_CASE = int(re.ASCII | re.IGNORECASE)

Offsets = tuple[int, int]


class Look(IntEnum):
    PLAIN = 0
    """A word, a name, a path, a version or a quantity."""
    ODD = 1
    """A word with digits, such as `hunter2`."""
    CONTRIVED = 2
    """Made to pass a password rule, such as `Summer2024!`."""
    HEX = 3
    """A hash or an id, unless a label is tied to it."""
    RANDOM = 4


_PLACEHOLDER = r"""\[masked | \$[{(] | \$[a-z_][\w:]*$ | %[(\w]\w*[%)]?s?$ | \{\{ | [<{\[(]+$
    | [<{\[(][a-z_ .:-]*+\d?(?:[>}\])(\["']|$) | [*x.…•_-]+$ | .{0,12}(?:\.\.\.|…|\*\*\*|xxxx)$
    | your[_ -] | (?:true|false|null|none|nil|undefined)$ | (?:~|\.{1,2})/ | /[a-z]+/[\w./-]*$
    | [a-z]+:// | [a-z]:\\ | redacted"""
# Terms of the trade whose digits say nothing of secrecy.
_TERMS = r"""(?i:(?:base|sha|md|utf|u?int|float|aes|rsa|[hre]s|ed|oauth|auth|argon|pbkdf|pkcs|ipv
    |http|tls|ssl|crc|ec|blake|fido|web|win|arm|amd|python|sqlite|rfc|iso|cve|chacha|poly|secp
    |curve|varchar)-?\d{1,5}(?:id|[bk]\d?)?)(?!\d)
    | (?i:i18n|l10n|a11y|k8s|e2e|2fa|x509|x86|log4j|neo4j|1password)
    | [Vv]\d\d?(?!\d) | S3(?=[A-Z])"""
NOT_A_VALUE = r"""[\w./@~+-]*\.[a-z]{1,5}\.?$ | (?:[\w.@~/-]*/)?[a-z][a-z_.-]{2,}/ | [@.]
    | [\d.,+x-]+[A-Za-z%-]{0,12}$ | \d{4}-\d\d-\d\d | \#[0-9a-f]+$ | 0x[0-9a-f]{1,16}$ | [A-Z]+-\d+$
    | (?:[/-]++[A-Z]?[a-z]++\d*+)++$"""
"""A file, a path, a quantity, a date, a colour, an address, a ticket or an option."""
_PIECES = r"[A-Z]?[a-z]+ | [A-Z]+(?![a-z]) | \d+"
_SPEAKABLE = r"(?i:(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,})"
_MAX_JUDGED_CHARS = 200


@cache
def pattern(source: str, flags: int = re.ASCII) -> re.Pattern[str]:
    """Compiled on first use, since a hook's process needs few of them."""
    return re.compile(source, re.VERBOSE | flags)


def is_placeholder(value: str) -> bool:
    return bool(pattern(_PLACEHOLDER, ANY_CASE).match(value))


def look_of(value: str) -> Look:
    value = value[:_MAX_JUDGED_CHARS]
    if len(value) < 6 or " " in value or pattern(NOT_A_VALUE).match(value) or is_placeholder(value):
        return Look.PLAIN
    if pattern(r"(?=.*\d)(?=.*[a-fA-F])(?:[0-9a-f-]{7,}|[0-9A-F-]{16,})").fullmatch(value):
        return Look.HEX
    bare = pattern(_TERMS).sub("_", value)
    mixes = len(pattern(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])").findall(bare))
    if len(value) >= 8 and _is_random(bare, mixes):
        return Look.RANDOM
    has_symbol = bool(pattern(r"\w[!@\#$%^&*+] | \d\?").search(bare))
    if not (mixes or has_symbol or pattern(r"[A-Za-z][_.-]\d{3,}$").search(bare)):
        return Look.PLAIN
    is_mixed_case = not (bare.islower() or bare.isupper())
    is_name = bool(pattern(r"[A-Za-z]{2}[_./-][A-Za-z]{2}").search(bare))
    if (
        is_name
        and not has_symbol
        and not (is_mixed_case and bare[-1].isdigit() and "." not in bare)
    ):
        return Look.PLAIN
    has_number = mixes >= 2 or bool(pattern(r"\d\d").search(bare))
    is_contrived = has_symbol + is_mixed_case + has_number >= 2
    return Look.CONTRIVED if is_contrived and len(value) >= 8 else Look.ODD


def _is_random(value: str, mixes: int) -> bool:
    """Cut at each change between digits, capitals and small letters, it falls into no words."""
    capitals = sum(map(str.isupper, value)) / len(value)
    if mixes and 0.3 < capitals < 0.8 and pattern(r"[A-Za-z0-9+/]{32,}").fullmatch(value):
        return True
    pieces = pattern(_PIECES).findall(value)
    words = filter(pattern(_SPEAKABLE).fullmatch, pieces)
    is_wordy = sum(map(len, words)) * 2 > len(value)
    is_choppy = len(pieces) * 3 > len(value)
    is_long_and_mixed = len(value) >= 16 and len(pieces) * 4 > len(value) and "_" not in value
    return mixes >= 5 or (not is_wordy and ((is_choppy and mixes >= 2) or is_long_and_mixed))
