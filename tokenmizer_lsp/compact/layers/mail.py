"""A digest of an e-mail thread: each message once, without transport headers or repeated quotes."""

from __future__ import annotations

import html
import re
from email.message import EmailMessage, Message
from email.parser import BytesParser
from email.policy import EmailPolicy
from itertools import groupby
from typing import cast

from tokenmizer_lsp.compact.cuts import lines_cut, lines_stood_for, shortened

_HEADER = re.compile(r"^(From|To|Subject|Date|Sent|Received|Message-ID):[ \t]", re.I | re.M)
_MBOX_SEPARATOR = re.compile(r"^From \S+ .{0,60}\d{4}.{0,10}\n(?=[\w-]+:)", re.M)
_ATTRIBUTION = re.compile(r"^On .{5,200} wrote:\s*$", re.M)
_MARKUP = re.compile(
    r"<(style|script)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)|<(?:(?P<tag>[a-z]\w*+)|[/!?])[^<>]*+>",
    re.IGNORECASE | re.DOTALL,
)
_BREAKS = {"p": "\n\n", "br": "\n", "div": "\n", "li": "\n", "tr": "\n", "td": " "}
_MAX_HEADER_CHARS = 1_000
_SHOWN_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_QUOTED = "quoted from above"
_PHRASE_WORDS = 4
_LEAST_UNQUOTED_WORDS = 25


def is_mail(text: str) -> bool:
    opening = text[:4_000]
    headers = {name.lower() for name in _HEADER.findall(opening)}
    return {"from", "subject"} <= headers or bool(_ATTRIBUTION.search(opening) and "\n>" in text)


def mail_digest(text: str) -> str:
    """A quotation goes only if its words came earlier, since it may be the only copy."""
    seen: set[tuple[str, ...]] = set()
    messages = filter(str.strip, _MBOX_SEPARATOR.split(text.replace("\r\n", "\n")))
    return "\n\n".join(_without_repeats(_readable(message), seen) for message in messages)


def _readable(source: str) -> str:
    if not re.match(r"[\w-]+:", source):
        return source
    try:
        parser = BytesParser(EmailMessage, policy=_Policy())
        message = cast(EmailMessage, parser.parsebytes(source.encode(errors="replace")))
        shown = [f"{name}: {message[name]}" for name in _SHOWN_HEADERS if name in message]
        body = message.get_body(("plain", "html"))
        text = _decoded(body) if body else ""
        attachments = [part.get_filename() or "unnamed" for part in message.iter_attachments()]
    except (LookupError, ValueError, AttributeError, TypeError, RecursionError):
        # The standard library raises all of these on malformed headers and unknown charsets.
        return source
    if hidden := len(message) - len(shown):
        shown.append(f"[… {hidden:,} headers omitted]")
    shown += [f"[… attachment omitted: {name}]" for name in attachments]
    return "\n".join(shown) + "\n\n" + text.strip()


def _decoded(body: Message) -> str:
    # A body with no transfer encoding was decoded with its file, whatever charset it declares.
    is_encoded = str(body["Content-Transfer-Encoding"]).lower() in ("base64", "quoted-printable")
    charset = body.get_content_charset("utf-8") if is_encoded else "utf-8"
    payload = body.get_payload(decode=True)
    text = payload.decode(charset, "replace") if isinstance(payload, bytes) else ""
    return _text_of(text) if body.get_content_subtype() == "html" else text


def _without_repeats(text: str, seen: set[tuple[str, ...]]) -> str:
    """Replies wrap what they quote anew, so phrases are compared and not lines."""
    kept: list[str] = []
    for (quoted, _), group in groupby(text.split("\n"), _kind_of_line):
        lines = list(group)
        words = re.findall(r"\w+", " ".join(lines))
        phrases = set(zip(*(words[at:] for at in range(_PHRASE_WORDS)), strict=False))
        is_long = len(words) >= _LEAST_UNQUOTED_WORDS
        if phrases and (quoted or is_long) and phrases <= seen:
            kept += [lines_cut(len(lines), [_QUOTED])]
        elif words or not quoted:
            kept += lines
        seen |= phrases
    return _joined_cuts(kept)


def _kind_of_line(line: str) -> tuple[int, bool]:
    """How deeply it is quoted, and whether it is blank."""
    said = line.lstrip("> \t")
    return line.count(">", 0, len(line) - len(said)), not said


def _joined_cuts(lines: list[str]) -> str:
    joined: list[str] = []
    for is_cut, group in groupby(lines, lambda line: line.endswith(f"{_QUOTED}]")):
        run = list(group)
        joined += [lines_cut(sum(map(lines_stood_for, run)), [_QUOTED])] if is_cut else run
    return "\n".join(joined)


def _text_of(page: str) -> str:
    """`html.parser` takes quadratic time on tags that never close, and raises on some others."""

    def replacement(found: re.Match[str]) -> str:
        return _BREAKS.get((found["tag"] or "").lower(), "")

    return html.unescape(_MARKUP.sub(replacement, page))


class _Policy(EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> str:
        # The parser's time grows with the square of a header's length.
        parsed: str = super().header_fetch_parse(name, shortened(value, _MAX_HEADER_CHARS))
        return parsed
