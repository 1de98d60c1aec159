"""Values that a label, in any common language, shows to be secret."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from tokenmizer_lsp.base.secrets.values import (
    ANY_CASE,
    MASK,
    NOT_A_VALUE,
    Look,
    Offsets,
    is_placeholder,
    look_of,
    pattern,
)


class SecretLabel(IntEnum):
    KEY = 0
    """Any key or token, most of which are no secret."""
    SECRET = 1
    PASSWORD = 2


# These match lower-case text. A label ends its name: `password_file` names no password.
_NON_LATIN_PASSWORD = """[Пп]арол[ьяюеи]м? | 密码 | 密碼 | 口令 | パスワード | 暗証番号
    | 비밀번호 | 암호 | 비번 | पासवर्ड | รหัสผ่าน | κωδικός
    | كلمة[ ](?:المرور|السر) | رمز[ ]عبور | סיסמה"""
_PASSWORD = rf"""pass(?:word|wort|wd|ord|phrase|code) | pwd | (?<=[a-z][_.-])pw | securestring
    | (?:(?<=[a-z][_.-])|store|require|db|user|admin|root)pass
    | mot[ ]de[ ]passe | kennwort | wachtwoord | contrase[nñ]a | salasana | l[oö]senord
    | adgangskode | jelsz[oó] | m[aậ]t[ ]kh[aẩ]u | kata[ ]sandi | {_NON_LATIN_PASSWORD}
    | (?<![a-z])(?:senha|has[lł]o|heslo|[sş]ifre(?:si|m)?|parol[aă]|mdp|pw)"""
_SECRET = r"""secret[oa]? | credentials? | creds | (?<=[_.-])pat | geheimnis | segredo | секрет
    | (?:api|access|secret|private|signing|encryption|master|account|licen[cs]e|client|app|admin
        |subscription|service|auth|jwt|hmac|shared|session|role)[_. -]?(?:key|schlüssel|ключ)
    | (?:api|access|auth|refresh|bearer|bot|session|private|github|gh)[_. -]?token
    | 密钥 | 秘钥 | 密鑰 | 金鑰 | 令牌 | シークレット | 시크릿"""
_KEY = r"""token | key | auth | (?<![a-z])(?:pat|sig|pass|jeton|cl[eé]|clef|clave|chave|chiave)
    | schl[uü]ssel | sleutel | klucz | anahtar[ıi]? | ключ[аи]? | токен[а]?
    | トークン | キー | 토큰 | 키"""
_LABEL = rf"""(?:(?P<PASSWORD>{_PASSWORD})|(?P<SECRET>{_SECRET})|(?P<KEY>{_KEY}))
    (?:[_-](?:base|prod|production|dev|test|staging|live|old|new|value)|\d{{1,2}})?(?![a-z_0-9])"""
_OPEN_KEY = r"""(?:cache|idempotency|primary|foreign|public|pub|partition|sort|row|dedupe?|object
    |page|next|cursor|continuation|publishable|site|host|storage|lookup|unique)[_. -]?$"""

_COPULA = r"(?:is|was|ist|lautet|est|es|é|è|är|er|jest|je|adalah|là|это|to|as|now|be|auf)"
_TIED = rf"""(?:[\s"'`*\\|:=>,()\[\]{{：—–→「『“«-]|{_COPULA}\b
    |(?:value|default|string|str|text|b|f)\b|</?\w+>|[是为為はがを은는이가]|\#\w*(?=\n))*+"""
# A few words of the same sentence, as in "the password for the staging database is".
_WORDS = r"""["'`*)]{0,3}(?:[ ,，(]{0,2}[\w@'./-]{1,30}+(?<!\.)\)?){1,8}+"""
_BEFORE_VALUE = r"""[ ]?[:：=—–-]?[\s"'`*「『“«]*+"""
_LEADS_IN = rf"""(?:[:：—是为為はが은는]|\b{_COPULA})[\s"'`*]*+$"""
_LABEL_FOLLOWS = rf"""={{0,2}}["'`]?,?[ ](?:
    \|[ ]?[^\n|]{{0,80}}(?:-with-token|-stdin|sudo[ ]-s|chpasswd|[ ]login|secret[ ](?:set|put))
  | (?:\(|(?:{_COPULA}|als|comme|como|for|that's|which[ ]is)[ ](?:\w{{1,12}}[ ]){{0,3}})
    (?:{_PASSWORD}|{_SECRET}|token)(?![a-z_])
)"""
# As in `login: ann / VALUE` or `auth=("ann", "VALUE")`.
_AFTER_USER = r"""(?:log[ ]?in|auth|credentials?|creds|account)(?:[ ](?:is|as|with))?[:=( ]{1,3}
    ["'`]?[\w@.+-]{1,60}(?:["'],[ ]?["']|`?[ ]/[ ]`?)$"""
_PARTS_OF_LABELS = frozenset(
    "passe sandi khẩu khau المرور السر عبور stdin sudo chpasswd login account".split()  # noqa: SIM905
)
_REACH = 110
_LETTERS = bytes(byte if chr(byte).isalpha() or byte > 127 else ord(" ") for byte in range(256))

_VALUE_CLASSES = bytes(
    ord("0" if char in string.digits + "!@" else "a" if char.isalnum() else "-")
    if char in string.ascii_letters + string.digits + "!@#$%^&*+/_.~-"
    else ord(" ")
    for char in map(chr, range(256))
)

_ASSIGNMENT = r"""[a-z]{0,8}+(?:[_-](?:base|prod|production|dev|test|live|old|new))?\d{0,2}
    (?P<closer>\\?["'`]\]?|\*\*)?
    (?P<link>
        (?::[ ]?(?:str|string|&str))?[ \t]{0,40}(?::=|=>|=(?!=))[ \t]{0,4}
      | [:：](?![:=])(?:\*\*)?[ \t]{0,40}
      | (?<=["']),[ ]?(?=["']) | >(?=[^\s<]{1,200}</)
      | [ ](?:(?:for|of|to|on)[ ](?:[\w@.'-]{1,40}[ ]){1,4})?(?:is|was):?[ ](?:now[ ]|still[ ])?
      | [ ]
    )(?:
        \\"(?P<escaped>[^"\\\n]{1,4000}+)\\" | [bru]?"(?P<double>(?:[^"\\\n]|\\.){1,4000}+)"
      | [bru]?'(?P<single>[^'\n]{1,4000}+)' | `(?P<ticked>[^`\s]{1,4000}+)`
      | ["']?(?P<bare>(?:[^\s"'`\\,;<]|[,;<](?![/\s"'`]|[\w ]{1,30}=|$)){1,120}+)
    )"""
_REST_OF_VALUE = r"""[^\s"'`\\,;]*+"""
_CUES = ("pass", "pw", "secret", "key", "token")
_CODE = r"""[&*!]?[A-Za-z_$][\w$]*+(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_][\w$]*+(?:[(\[.?)}]|$))"""
_ORDINARY_WORDS = frozenset(
    """a an and any argument await bool boolean bytes changed correct empty false flag flags for
    hidden in incorrect input int insecure invalid is missing new no not null number ok only option
    optional or plaintext required reset same set str string text the to unknown unset valid value
    varchar with wrong yes bcrypt scrypt argon2 argon2id stdin""".split()  # noqa: SIM905
)
_DESCRIBES = ("ed", "ing", "y", "ble", "al", "ive", "nt", "ous", "ure", "te", "ic", "less", "en")


def nearby(text: str, data: bytes) -> Iterator[Offsets]:
    """Values that look like secrets, with a label shortly before or straight after them."""
    classes = data.translate(_VALUE_CLASSES)
    at = classes.find(b"a0")
    while at >= 0:
        start, end = classes.rfind(b" ", 0, at) + 1, classes.find(b" ", at)
        end = len(text) if end < 0 else end
        is_value = end - start >= 6 and _may_be_value(text[start : min(end, start + 300)])
        if is_value and any(map(_may_label, _words_around(text, start, end))):
            value = text[start:end].rstrip(".*")
            start += len(value) - len(value := value.lstrip("*"))
            look = look_of(value)
            stop = start + len(value)
            if look and _is_labelled(text, start, stop, look):
                # Base64 ends in `=`, and a password may go on past a bracket.
                rest = pattern(r"(?:[(){}\[\];?=]\w[\w!@\#$%^*+]*)*={0,2}").match(text, stop)
                stop = rest.end() if rest and text[start - 1] not in "=" else stop
                yield start, stop
                end = max(end, stop)
        at = classes.find(b"a0", end)


@lru_cache(maxsize=4096)
def _may_be_value(run: str) -> bool:
    return not pattern(NOT_A_VALUE).match(run)


def _words_around(text: str, start: int, end: int) -> list[bytes]:
    around = (
        f"{text[max(0, start - _REACH) : start]} {text[end : end + _REACH].partition(chr(10))[0]}"
    )
    return around.encode("utf-8", "replace").translate(_LETTERS).split()


@lru_cache(maxsize=8192)
def _may_label(word: bytes) -> bool:
    """Words recur, so this is far quicker than a search of the text."""
    said = word.decode().lower()
    return said in _PARTS_OF_LABELS or bool(pattern(_LABEL, 0).search(f"a_{said}"))


def _is_labelled(text: str, start: int, end: int, look: Look) -> bool:
    if text[end : end + 1] in ("(", "[", "=") and look < Look.RANDOM:
        return False
    is_long = end - start >= 16
    may_precede = look > Look.ODD and (look != Look.HEX or is_long) and " " in text[end : end + 4]
    if may_precede and pattern(_LABEL_FOLLOWS, 0).match(text[end : end + _REACH].lower()):
        return True
    before = text[max(0, start - _REACH) : start].lower()
    if look in (Look.CONTRIVED, Look.RANDOM) and pattern(_AFTER_USER).search(before):
        return True
    found = list(pattern(_LABEL, 0).finditer(before))
    for label in reversed(found[-2:]):
        kind, gap = SecretLabel[label.lastgroup or ""], before[label.end() :]
        if kind < SecretLabel.PASSWORD and pattern(_OPEN_KEY).search(
            before, max(0, label.start() - 14), label.start()
        ):
            continue
        is_tied = bool(pattern(_TIED, 0).fullmatch(gap)) and _joins(gap, look)
        if not is_tied and not pattern(_WORDS + _BEFORE_VALUE, 0).fullmatch(gap):
            continue
        is_led_in = is_tied or bool(pattern(_LEADS_IN, 0).search(gap))
        if kind == SecretLabel.PASSWORD:
            is_secret = is_led_in or look in (Look.CONTRIVED, Look.RANDOM)
            is_secret &= is_tied or look != Look.HEX or is_long
        elif look == Look.HEX:
            in_name = before[label.start() - 1 : label.start()] in ("_", "-")
            is_named = kind == SecretLabel.SECRET or in_name or label[0] != "key"
            is_secret = (
                is_named
                and is_led_in
                and end - start >= (20 if gap == " " else 8 if is_tied else 20)
            )
        elif kind == SecretLabel.SECRET:
            is_secret = look >= (Look.CONTRIVED if is_led_in else Look.RANDOM)
        else:
            is_account = label[0] == "pass" and is_tied and look == Look.CONTRIVED
            is_account &= "user" in before or "login" in before
            shortest = 20 if not is_led_in else 16 if label[0] == "key" else 10
            is_secret = is_account or (look == Look.RANDOM and end - start >= shortest)
        if is_secret:
            return True
    return False


def _joins(gap: str, look: Look) -> bool:
    """False where the label merely ends one line or list item, and the value opens the next."""
    if "\n" in gap:
        announces = re.search(r"[:：=是は]|\bis\b|value", gap)
        return gap.count("\n") <= 3 and bool(announces or (gap == "\n" and look == Look.RANDOM))
    return gap not in ("", "(", "\\") and gap[0] not in ",)"


def assigned(text: str, lowered: str) -> Iterator[Offsets]:
    """Values of any look, plain words too, that are assigned to a name such as `DB_PASSWORD`."""
    for cue in _CUES:
        at = lowered.find(cue) if cue in lowered else -1
        while at >= 0:
            found = pattern(_ASSIGNMENT, ANY_CASE).match(text, at + len(cue))
            span = _assigned_value(text, at, found) if found else None
            if span:
                yield span
            at = lowered.find(cue, span[1] if span else at + len(cue))
    if "??" in lowered and not text.isascii():
        for label in pattern(_NON_LATIN_PASSWORD, 0).finditer(text):
            found = pattern(r"[ ]?[:：=是为][ ]?([!-~]{4,200}+)(?![ ]?\w)", 0).match(
                text, label.end()
            )
            if found and not is_placeholder(found[1]) and found[1][0].isalnum():
                yield found.span(1)


def _assigned_value(text: str, start: int, found: re.Match[str]) -> Offsets | None:
    link, group = found["link"], found.lastgroup or 0
    quoted = group != "bare"
    before = text[max(0, start - 40) : start]
    if link == " " and not quoted and "-" not in before.rpartition(" ")[2]:
        return None
    opening = before.rstrip(string.ascii_letters + string.digits + "_.-")
    name = (
        before[len(opening) :] + text[start : found.start("closer" if found["closer"] else "link")]
    )
    is_flag = name.startswith("--") or (name.startswith("-") and len(name) > 5)
    if link == " " and not is_flag and not (quoted and name == "PASSWORD"):
        return None
    label = _label_ending(name.lower())
    if not label or name in ("PWD", "OLDPWD", "PASS", "pass", "pw") or "-stdin" in name:
        return None
    kind = SecretLabel[label.lastgroup or ""]
    value, first = found[group], found.start(group)
    is_query = opening[-1:] in ("?", "&")
    if not quoted and not value.endswith("..."):
        value = re.split(r"[&)#]", value)[0] if is_query else value
        value = value.rstrip(".:" + "".join(b for a, b in ("()", "[]", "{}") if a not in value))
    if not value or MASK in value or value.startswith(("(.", "([", "(?")) or is_placeholder(value):
        return None
    last = first + len(value)
    look = look_of(value)
    is_setting = link == "=" and (name.isupper() or is_query or opening[-1:] == ";")
    if value.lower().rstrip("?") in _ORDINARY_WORDS or (is_flag and value[0] == "-"):
        return None
    if kind == SecretLabel.KEY:
        is_token = (is_setting or is_flag) and "token" in label[0] and not _is_lookup(value)
        is_secret = is_token and len(value) >= 8 and value.isascii() and not value.isdigit()
    elif is_setting or is_flag:
        is_secret = quoted or look == Look.RANDOM or not _is_lookup(value)
        is_secret &= kind == SecretLabel.PASSWORD or len(value) >= 4
    elif link[0] == "," or link.strip()[:1].isalpha():
        is_subordinate = re.search(r"(?i)\b(?:that|if|when|whether|unless|until|sure) ", before)
        is_told = len(value) >= 8 and value.isalpha() and not value.endswith(_DESCRIBES)
        is_told = is_told and text[last : last + 1] in ".,;\r\n" and not is_subordinate
        is_literal = quoted and (name.isupper() or link[0] != ",") and _is_literal(value, kind)
        is_secret = kind == SecretLabel.PASSWORD and (is_literal or is_told or _is_number(value))
    elif quoted or link == ">":
        is_secret = look > Look.ODD or _is_literal(value, kind)
    elif pattern(_CODE).match(value):
        is_secret = look_of(re.split(r"[.(\[]", value)[0]) == Look.RANDOM
    else:
        # As in YAML or an INI file, where the value is the rest of the line.
        is_line = text[last : last + 1] in "\r\n" and link[0] != " " and value.islower()
        is_word = kind == SecretLabel.PASSWORD and value.isalpha() and not _names_itself(value)
        is_secret = is_line and len(value) >= 6 and ("-" in value or is_word)
        is_secret |= look > Look.ODD or (kind == SecretLabel.PASSWORD and _is_number(value))
    if is_secret and not quoted and len(value) > 100:
        rest = pattern(_REST_OF_VALUE).match(text, last)
        last = rest.end() if rest else last
    return (first, last) if is_secret else None


@lru_cache(maxsize=1024)
def _label_ending(name: str) -> re.Match[str] | None:
    return next(
        (each for each in pattern(_LABEL, 0).finditer(name) if each.end() == len(name)), None
    )


def _is_literal(value: str, kind: SecretLabel) -> bool:
    """Whether a quoted string is a secret, and not a message or the name of a variable."""
    if " " in value:
        is_phrase = value.isascii() and value[0].islower() and value[-1].isalnum()
        return kind == SecretLabel.PASSWORD and is_phrase and not _names_itself(value)
    is_name = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+|[A-Z]?[a-z]+:?|\w+[._]\w+[a-z]|api[Kk]ey", value)
    return len(value) >= 4 and value.isascii() and not (is_name and _names_itself(value))


def _names_itself(value: str) -> bool:
    return bool(re.search(r"(?i)pass|pwd|secret|token|key|cred", value))


def _is_lookup(value: str) -> bool:
    return bool(
        re.match(r"(?:self|os|process|env|args|config|settings)\.|[a-z][a-z_.]+[(\[]", value)
    )


def _is_number(value: str) -> bool:
    return value.isdigit() and len(value) >= 6
