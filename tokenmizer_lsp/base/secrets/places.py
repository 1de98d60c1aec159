"""What stands in a credential's place in a URL, a header, a key file or a command."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokenmizer_lsp.base.secrets.values import (
    ANY_CASE,
    Look,
    Offsets,
    is_placeholder,
    look_of,
    pattern,
)

_PRIVATE_KEY = r"""-----BEGIN[ A-Z0-9]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----(?:
    (?:[^-]|-(?!----)){0,20000}+-----END[ A-Z0-9]{0,30}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----
  | (?:(?:\s|\\[nr]|\d{1,6}[\t→]|[+>]){1,20}+[A-Za-z0-9+/=]{16,}+)++
)"""
_HEADER = r"""(?:authorization|cookie)\\?["']?\]?[ ]?[:=,][ ]*\\?["']?(?:
    (?:bearer|basic|token|digest|apikey|bot)[ ]+(?P<credential>[\w.~+/=:-]{4,}+)(?![(\[])
  | (?P<cookie>[\w.-]{1,60}=[^\s"'\\;]{6,}+(?:;[ ]?[\w.-]{1,60}=[^\s"'\\;]++)*+)
  | (?P<plain>(?=[A-Za-z_-]{0,40}\d)[\w.~+/=-]{16,}+)
)"""
_BEARER = r"bearer[ ]+(?P<token>(?=[A-Za-z._-]{0,60}\d)[\w.~+/=-]{12,})(?<!\.)"
_URL = r"""://(?:
    [^\s/:@"'<>]{0,200}+:(?P<password>[^\s/"'<>]{1,300})@(?=[\w\[$<{])
  | [\w.%-]{0,200}+:(?![\d$<{]\w*+[/}>]\W*+(?:[a-z@]|$))(?P<slashed>[^\s"'<>@]{1,100}+)@(?=\w)
  | (?P<token>[\w-]{20,300}+)@
  | (?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<hook>[\w/-]{20,})
)"""
_IDENTIFIED = r"""identified[ ](?:with[ ]\w+[ ])?by[ ]\\?["'](?P<password>[^"'\\\n]{1,300})"""
_CUES = (
    ("://", _URL),
    ("-----begin", _PRIVATE_KEY),
    ("bearer", _BEARER),
    ("authorization", _HEADER),
    ("cookie", _HEADER),
    ("identified ", _IDENTIFIED),
)
_BEFORE_GO_ADDRESS = r"""\w:(?P<password>[^\s"'`@]{1,100})$"""

_OPTION = r"""[ ]-(?P<option>[pPawuU]|-user(?=[ =]))(?P<gap>[ =]?)
    (?:'(?P<single>[^'\n]{1,300})'|"(?P<double>[^"\n]{1,300})"|(?P<bare>[^\s"'`-][^\s"'`]{0,300}+))"""
_TAKERS = {
    "p": r"sshpass|mongo\w*|cqlsh|7za?|rar|unrar|(?:docker|podman|az|oc|cf|registry)[ ]login",
    "P": r"sqlcmd|osql|isql|tsql|bcp|zip|unzip|ipmitool|mosquitto_[ps]ub",
    "a": r"(?:redis|valkey|keydb)-(?:cli|benchmark)",
    "w": r"ldap[a-z]+|add-(?:generic|internet)-password",
    "u": r"curl",
    "U": r"curl|smbclient|rpcclient",
}
"""By option, the programs that take a password, or `USER:PASSWORD`, in it."""
_MAX_COMMAND_CHARS = 400


def credentials(text: str, lowered: str) -> Iterator[Offsets]:
    for cue, source in _CUES:
        at = lowered.find(cue) if cue in lowered else -1
        while at >= 0:
            found = pattern(source, ANY_CASE).match(text, at)
            value = found[found.lastgroup] if found and found.lastgroup else ""
            if found and not is_placeholder(value) and value.lower() not in ("token", "header"):
                yield found.span(found.lastgroup or 0)
                at = found.end() - 1
            at = lowered.find(cue, at + 1)
    at = lowered.find("@tcp(") if "@" in lowered else -1
    while at >= 0:
        found = pattern(_BEFORE_GO_ADDRESS).search(text, max(0, at - 100), at)
        if found and not is_placeholder(found[1]):
            yield found.span(1)
        at = lowered.find("@tcp(", at + 1)
    at = lowered.find(" -")
    while at >= 0:
        if (found := pattern(_OPTION).match(text, at)) and (span := _option_value(found)):
            yield span
        at = lowered.find(" -", at + 2)


def _option_value(found: re.Match[str]) -> Offsets | None:
    option, group = found["option"].strip("-")[0], found.lastgroup or 0
    value, (start, end) = found[group], found.span(group)
    before = found.string[max(0, found.start() - _MAX_COMMAND_CHARS) : found.start()]
    command = re.split(r"\n|[|;&] ", before.replace("\\\n", " ").replace("\\\r\n", " "))[-1] + " "
    if option in "uU":
        user, *password = re.split("[:%]", value, maxsplit=1)
        value, start = "".join(password), start + len(user) + 1
    if not value or is_placeholder(value):
        return None
    if option == "p" and not found["gap"] and pattern(r"\b(?:mysql|mariadb)\S*[ ]").search(command):
        return start, end
    if taker := pattern(rf"\b(?:{_TAKERS[option]})(?:\.exe)?[ ]").search(command):
        # What follows sshpass's own options is another command, where `-p` is a port.
        is_port = taker[0] == "sshpass " and command[taker.end() :].strip()
        return None if is_port else (start, end)
    # Whatever the program, a password follows a user's name.
    has_user = option in "pP" and pattern(r"[ ](?:-[uU]|--user\w*|login)[ =]").search(command)
    return (start, end) if has_user and look_of(value) >= Look.CONTRIVED else None
