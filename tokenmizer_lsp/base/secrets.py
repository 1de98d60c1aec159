"""Masking secrets in text, before it is stored, logged or sent.

A secret is known by its shape (a provider's key) or by its label (`password=`). Nothing is masked
merely for looking random, so hashes, ids and paths survive. Plain substring searches find the few
places worth a closer look, and each look is bounded, so the time is linear.
"""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Iterator
from functools import cache

MASK = "[masked]"

_Span = tuple[int, int]

_SHAPES = r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))(?:
    sk-(?:ant|proj|svcacct|admin|or|live|test)-[\w-]{12,} | sk-(?=[\w-]{0,60}\d)[\w-]{16,}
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
# Most long runs are names in camel case, which have none of those shapes.
_PLAIN_NAME = r"(?!.*dapi)(?:[A-Z]?[a-z]++)++"
# These have dots in them, so their first run of key characters may be short.
_DOTTED = r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))(?:
    eyJ[\w-]{8,2000}+\.[\w-]{3,}+(?:\.[\w-]*+){1,3}(?<!\.)
  | ya29\.[\w.-]{20,}(?<!\.) | SG\.[\w-]{16,40}\.[\w-]{16,} | hv[sb]\.[\w-]{20,}
  | \d{8,10}:AA[\w-]{30,}
)"""
_DOTTED_OPENING = r"eyJ | ya29\. | SG\. | hv[sb]\. | \d{8,10}:AA"
_PRIVATE_KEY = r"""-----BEGIN[ A-Z0-9]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----(?:
    (?:[^-]|-(?!----)){0,20000}+-----END[ A-Z0-9]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----
  | (?:(?:\s|\\[nr]|\d{1,6}[\t→]|[+>]){1,20}+[A-Za-z0-9+/=]{16,}+)++
)"""
_URL = r"""://(?:
    [^\s/:@"'<>]{0,200}+:(?P<password>[^\s/"'<>]{1,300})@(?=[\w\[$<{])
  | (?P<token>[\w-]{20,300}+)@
  | (?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<hook>[\w/-]{20,})
)"""
_VALUE = r"""(?:
    \\"(?P<escaped>[^"\\\n]{1,4000}+)\\" | [bru]?"(?P<double>(?:[^"\\\n]|\\.){1,4000}+)"
  | [bru]?'(?P<single>[^'\n]{1,4000}+)' | `(?P<ticked>[^`\s]{1,4000}+)`
  | ["']?(?P<bare>[^\s"'`\\,;]{1,120}+)
)"""
# A bare value is judged by its start alone, and masked to its end.
_REST_OF_VALUE = r"""[^\s"'`\\,;]*+"""
_LABELLED = rf"""
    (?P<rest>[a-z]{{0,8}}+(?:[_-](?:base|prod|production|dev|test|live|old|new))?\d{{0,3}})
    (?:\\?["'`]\]?|\*\*)?
    (?P<link>
        (?::[ ]?(?:str|string|String|&str))?[ \t]{{0,40}}(?::=|=>|=(?!=))[ \t]{{0,4}}
      | :(?![:=])(?:\*\*)?[ \t]{{0,40}}
      | [ ](?:(?:for|of|to|on)[ ](?:[\w@.'-]{{1,40}}[ ]){{1,4}})?
        (?:is|was|to):?[ ](?:now[ ]|still[ ])?
      | [ ]
    ){_VALUE}"""
_HEADER = r"""(?:authorization|cookie)\\?["']?\]?[ ]?[:=,][ ]*\\?["']?(?:
    (?:bearer|basic|token|digest|apikey|bot)[ ]+(?P<credential>[\w.~+/=:-]{4,}+)(?![(\[])
  | (?P<cookie>[\w.-]{1,60}=[^\s"'\\;]{6,}+(?:;[ ]?[\w.-]{1,60}=[^\s"'\\;]++)*+)
  | (?P<plain>(?=[A-Za-z_-]{0,40}\d)[\w.~+/=-]{16,}+)
)"""
_BEARER = r"bearer[ ]+(?P<token>(?=[A-Za-z._-]{0,60}\d)[\w.~+/=-]{12,})(?<!\.)"
_ARGUMENTS = r"""(?:
    curl[ ][^\n|;]{0,300}?(?<=[ ])(?:-u|--user)[ =]?["']?[^\s:"']{1,100}:(?P<curl>[^\s"']{1,300})
  | mysql[a-z]{0,6}[ ][^\n|;]{0,200}?(?<=[ ])-p["']?(?P<mysql>[^\s"']{1,300})
  | (?:sshpass|login)[ ](?:[^\n|;]{0,100}?[ ])?-p[ ]?["']?(?P<login>[^\s"']{3,300})
)"""
_PASSWORD_NAME = r"(?:password|passwd|passphrase|passcode|(?<=[_.-])pwd|(?<=[_.-])pass|^pwd|^pass)$"
_SECRET_NAME = r"""(?:secret|credentials?|_auth
    |(?:api|access|secret|private|signing|encryption|master|account|license|client|app)[_. -]?key
    |(?:api|access|auth|refresh|bearer|bot|session|private|github|gh)[_. -]?token)$"""
_PLACEHOLDER = r"""\[masked | \$[{(] | \$[A-Z_a-z]+$ | \$[A-Z_0-9]+$ | %[(\w]\w*[%)]?s?$ | [<{\[(]
    | [*x.…•_-]+$ | .{0,12}(?:\.\.\.|…)$ | your[_ -] | (?:true|false|null|none|nil|undefined)$
    | (?:~|\.{1,2})/ | /[a-z]+/[\w./-]*$ | [a-z]+:// | [a-z]:\\ | redacted"""
_CODE = r"""[&*!]?[A-Za-z_$][\w$]*+(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_][\w$]*+(?:[(\[.?)}]|$))"""
_ORDINARY_WORDS = frozenset(
    """a an any await bool boolean bytes changed checked correct empty encrypted expired false
    hashed hidden in incorrect input int invalid masked missing needed never new no not now null
    number ok only optional plaintext read required reset same sent set still stored str string
    text the then too unchanged unknown unset used valid value varchar visible weak write wrong yes
    bcrypt argon2 argon2id pbkdf2 sha1 sha256 sha512 md5 base64 utf8 utf-8 oauth2 int32 int64
    uint32 uint64 ed25519 fail failed ignored stdin""".split()  # noqa: SIM905
)
# What follows a flag that is being talked about, not used.
_AFTER_NAMED_FLAG = ("flag", "flags", "option", "argument", "and", "or", "to", "is", "for", "with")

_KEY_CHARS = (string.ascii_letters + string.digits + "_-").encode()
_RUNS = bytes(ord("x") if byte in _KEY_CHARS else ord(" ") for byte in range(256))
_SHORTEST_KEY = 19


@cache
def _pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(source, re.VERBOSE | re.ASCII | flags)


def mask(text: str) -> str:
    """The text with each secret replaced by `[masked]`. Masking it again changes nothing."""
    # Masking one secret can bring the label of another next to its value.
    for _ in range(4):
        if not (spans := sorted(_secrets(text))):
            break
        pieces: list[str] = []
        position = 0
        for start, end in spans:
            if start >= position:
                pieces += (text[position:start], MASK)
            position = max(position, end)
        text = "".join(pieces) + text[position:]
    return text


def _secrets(text: str) -> Iterator[_Span]:
    if len(text) < 8:
        return
    # One byte for each character, so that offsets agree with the text's.
    data = text.encode("ascii", "replace")
    yield from _shaped(text, data.translate(_RUNS))
    lowered = data.lower()
    for cue, look in _CUES:
        at = lowered.find(cue)
        while at >= 0:
            span = look(text, at, at + len(cue))
            if span:
                yield span
            at = lowered.find(cue, span[1] if span else at + len(cue))


def _shaped(text: str, runs: bytes) -> Iterator[_Span]:
    needle = b"x" * _SHORTEST_KEY
    start = runs.find(needle)
    while start >= 0:
        end = runs.find(b" ", start)
        end = len(runs) if end < 0 else end
        is_name = _pattern(_PLAIN_NAME).fullmatch(text, start, end)
        found = None if is_name else _pattern(_SHAPES).search(text, start, end)
        if not found and (text[start - 1 : start] in (".", ":") or text[end : end + 1] == "."):
            opening = _pattern(_DOTTED_OPENING).search(text, max(0, start - 24), start + 8)
            found = _pattern(_DOTTED).match(text, opening.start()) if opening else None
        if found:
            yield found.span()
            end = max(end, found.end())
        start = runs.find(needle, end)


def _matching(source: str) -> Callable[[str, int, int], _Span | None]:
    """A look that masks the pattern's last matched group, or else all of it."""

    def look(text: str, start: int, end: int) -> _Span | None:
        found = _pattern(source, re.IGNORECASE).match(text, start)
        if not found or (found.lastgroup and _is_placeholder(found[found.lastgroup])):
            return None
        if found.lastgroup == "credential" and found["credential"].lower() in ("token", "header"):
            return None
        return found.span(found.lastgroup or 0)

    return look


def _is_placeholder(value: str) -> bool:
    return bool(_pattern(_PLACEHOLDER, re.IGNORECASE).match(value))


def _labelled(text: str, start: int, end: int) -> _Span | None:
    """The value after a name such as `DB_PASSWORD`, if it is a secret.

    The name's strength is 3 for a password, 2 for a secret or an API key, 1 for any token and 0 for
    any key. The weaker the name, the more the value must look like a secret.
    """
    found = _pattern(_LABELLED, re.IGNORECASE).match(text, end)
    if not found or not found.lastgroup:
        return None
    link, quoted = found["link"], found.lastgroup != "bare"
    before = text[max(0, start - 40) : start]
    prefix = before[len(before.rstrip(string.ascii_letters + string.digits + "_.-")) :]
    is_flag = prefix.startswith("-")
    if link == " " and not is_flag and text[start] not in "pP" and len(found[0]) < 17:
        return None
    name = prefix + text[start:end] + re.split(r"[_\d-]", found["rest"])[0]
    words = (before[-12:] + name if not prefix and link[0] == " " else name).lower()
    if _pattern(_PASSWORD_NAME).search(name.lower()) and name not in ("PWD", "PASS"):
        strength = 1 if name.lower() == "pass" else 3 if "pass" in name.lower() else 2
    elif _pattern(_SECRET_NAME).search(words):
        strength = 2
    elif name.lower().endswith(("token", "key")):
        strength = 1 if name.lower().endswith("token") else 0
    else:
        return None
    value, (first, last) = found[found.lastgroup], found.span(found.lastgroup)
    opener = before.removesuffix(prefix)[-1:]
    is_setting = link == "=" and (name.isupper() or opener in ("?", "&", ";"))
    if not quoted:
        if opener in ("?", "&"):
            value = value.partition("&")[0]
        value = value.rstrip(")]}.:" if "(" not in value else ".") if MASK not in value else MASK
        last = first + len(value)
    if not value or _is_placeholder(value):
        return None
    if is_flag and value.startswith("-"):
        return None
    if is_setting or is_flag:
        secret = _is_setting_secret(value, quoted, strength, link)
    elif link.strip() and not link.strip()[0].isalpha():
        ends_line = text[last : last + 1] in ("", "\n", "\r")
        secret = _is_assigned_secret(value, quoted, strength, ends_line and link[0] != " ")
    else:
        ends = text[last : last + 1] in ("", "\n", "\r", ".", ",", ";")
        secret = _is_told_secret(value, quoted, strength, link, ends)
    if secret and not quoted and len(value) > 100:
        rest = _pattern(_REST_OF_VALUE).match(text, last)
        last = rest.end() if rest else last
    return (first, last) if secret else None


def _is_setting_secret(value: str, quoted: bool, strength: int, link: str) -> bool:
    """`API_TOKEN=value`, `?token=value` or `--password value`."""
    looked_up = re.match(r"(?:self|os|process|env|args|config|settings)\.|[\w.]+[(\[]", value)
    if not quoted and (looked_up or value.lower() in _ORDINARY_WORDS):
        return False
    if link == " " and not quoted and value.lower() in _AFTER_NAMED_FLAG:
        return False
    if strength >= 2:
        return strength == 3 or len(value) >= 4
    return _is_random(value, 8 if strength else 12) or (strength == 1 and _is_opaque(value))


def _is_assigned_secret(value: str, quoted: bool, strength: int, is_setting_line: bool) -> bool:
    """`password = "value"`, `"token": "value"` or `secret: value`, where most are program text."""
    if value.lower().rstrip("?") in _ORDINARY_WORDS or (not quoted and _is_code(value)):
        return False
    if strength == 0:
        return _is_random(value, 24) and not re.fullmatch(r"[0-9a-f-]+|.*[/.:].*", value)
    if strength == 1:
        return _is_random(value, 10)
    names_itself = re.search(r"pass|pwd|secret|token|key|cred", value, re.IGNORECASE)
    if quoted:
        if " " in value:
            return strength == 3 and not names_itself and value == value.strip()
        is_name = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[Pp]assword:?|api_?[Kk]ey", value)
        return len(value) >= 4 and not (is_name and names_itself)
    if value.isidentifier() and "_" in value and names_itself and not _is_random(value, 8):
        return False
    if _is_odd(value):
        return True
    return (
        is_setting_line
        and len(value) >= 6
        and value.islower()
        and ("-" in value or (strength == 3 and value.isalpha() and not names_itself))
    )


def _is_told_secret(value: str, quoted: bool, strength: int, link: str, ends: bool) -> bool:
    """`the password is value`, where most sentences only say something about the password."""
    if value.lower() in _ORDINARY_WORDS or _is_code(value):
        return False
    if strength < 3:
        is_id = re.fullmatch(r"[0-9a-f-]+|.*[/.:].*", value) and (link == " " or not strength)
        return _is_random(value, 8 if strength and link != " " else 20) and not is_id
    if link == " ":
        return _is_odd(value) and not value.isdigit()
    if quoted or _is_odd(value):
        return True
    describes = value.endswith(("ed", "ing", "ly", "ble", "al", "ive", "ent", "ous", "ory", "ure"))
    return ends and not describes and len(value) >= 6 and not link.endswith("to ")


def _is_code(value: str) -> bool:
    return bool(_pattern(_CODE).match(value)) and not _is_random(value.partition(".")[0], 12)


def _is_odd(value: str) -> bool:
    """Neither a word nor a name that a program would use."""
    if len(value) < 5 or not any(char.isalnum() for char in value):
        return False
    if value.isdigit():
        return len(value) >= 6
    return bool(re.search(r"\d|[^\W_][!@#$%^&*+]", value)) and not re.fullmatch(
        r"\d+[- ]?[a-z]{1,10}|\d+\+|[\w./-]+\.[a-z]{1,4}(?::\d+)*", value
    )


def _is_opaque(value: str) -> bool:
    return len(value) >= 8 and " " not in value and not value.isdigit()


def _is_random(value: str, shortest: int) -> bool:
    """Letters and digits mixed more closely than in a name such as `user_id_2`."""
    if len(value) < shortest or " " in value:
        return False
    mixes = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value[:200]))
    return mixes >= 2 or (mixes == 1 and bool(re.search(r"\d{3}", value[:200])))


_CUES = (
    *((cue, _labelled) for cue in (b"key", b"token", b"secret", b"pass", b"pwd", b"credential")),
    (b"_auth", _labelled),
    (b"://", _matching(_URL)),
    (b"-----begin", _matching(_PRIVATE_KEY)),
    (b"bearer", _matching(_BEARER)),
    *((cue, _matching(_HEADER)) for cue in (b"authorization", b"cookie")),
    *((cue, _matching(_ARGUMENTS)) for cue in (b"curl ", b"mysql", b"sshpass ", b"login ")),
)
