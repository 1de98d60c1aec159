"""Telling a speaker's own words from tagged blocks, pasted output and our own answers."""

from __future__ import annotations

import re

_OPENING_TAG = re.compile(
    r"^ {0,8}<([a-zA-Z][\w-]{2,40})(?:\s[^<>]{0,200})?>|<(tokenmizer-memory)", re.M
)
_MAX_TAGS = 200
_REVIEW_HEADING = "## What changed, and why\n"
_DAY = r"\d{1,2} (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?: \d{4})?"
_ECHO_OPENING = re.compile(rf" · [^·]{{1,40}}, {_DAY}\b|^\W{{0,4}}Written by [^,]{{1,30}}, {_DAY}")
_ECHO_LINE = re.compile(
    rf"[.,)] {_DAY}(?:, inferred)?(?: \([a-z ,]{{1,30}}\))?\W{{0,3}}$|\) \[[0-9a-f]{{12}}\]$"
)
_RESUME_FIELD = re.compile(
    r"[-*\s]{0,6}(Goal|Last request|Next|Failing|Rules|Decided|Dropped|Files)\*{0,2}:"
)
_OUTPUT = re.compile(
    r"""\s{0,40}(?:
        [$❯➜%λ]\s | >>> | PS\ [A-Z]: | [\w.-]{1,40}@[\w.-]{1,40}[:\s]\S{0,80}\s?[$%\#]\s
      | \[?\d{4}[-/]\d\d[-/]\d\d[T\ ]\d\d | \[?\d\d:\d\d:\d\d | [A-Z][a-z]{2}\ +\d+\ \d\d:\d\d
      | \[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS|PASSED)\b
      | \[(?:trace|debug|info|warn|warning|error)\] | (?:error|warning|fatal|panic|hint|remote)[:\[]
      | npm\ (?:ERR|WARN|error|warn) | Traceback\ \( | File\ "[^"]{1,300}",\ line
      | at\ \S{1,200}(?:\ \(|:\d) | [\w./\\-]{1,200}\.\w{1,5}[:(]\d+[:,)]
      | [\w.]{0,60}(?:Error|Exception):
      | (?:---|\+\+\+|===)\ \S | @@\ | diff\ --git | [│┃├└┌╭╰─━⎿⏺●✓✗✔✘×] | E\ {3}
    )""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"""[{}\[]\s?$ | \);$ | ^[\])}] | ^"[^"]{1,80}":\ | ^(?://|/\*|\#include|\#!|</?\w+[ >/])
      | ^(?:def|func|fn|class|import|from|const|let|var|return)\ \S{1,80}(?:\(|\ =|\ import|:$|;$)
      | ^[\w.\[\]]{1,60}\ ?:?=\ ?\S""",
    re.VERBOSE,
)
_TABULATED = re.compile(r"\S(?: {3,}|\t)\S")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,2}[.)])\s")

OffsetLine = tuple[int, str]
"""A line of text, with its offset."""


def without_tagged(text: str) -> str:
    """The text with whatever a tag wraps blanked out, so that offsets still hold. Plans stay."""
    position = 0
    # A review of ours runs over many paragraphs, and only its heading marks it.
    if (review := text.find(_REVIEW_HEADING)) >= 0:
        text = text[:review] + "\n" * (len(text) - review)
    for _ in range(_MAX_TAGS if "<" in text else 0):
        if not (tag := _OPENING_TAG.search(text, position)):
            break
        closing = f"</{tag[1] or tag[2]}>"
        end = text.find(closing, tag.end())
        position = tag.end()
        if (end >= 0 and "plan" not in closing) or tag[2]:
            position = end + len(closing) if end >= 0 else len(text)
            text = text[: tag.start()] + "\n" * (position - tag.start()) + text[position:]
    return text


def own_lines(paragraph: list[OffsetLine], *, pasted: bool) -> list[OffsetLine]:
    """The lines of prose. With `pasted`, unfenced output is looked for too."""
    paragraph = _without_echo(paragraph)
    return _without_output(paragraph) if pasted else paragraph


def _without_echo(lines: list[OffsetLine]) -> list[OffsetLine]:
    """Our resume blocks, hovers and answers are known by their dates and their fields."""
    fields = [_RESUME_FIELD.match(line) for _, line in lines]
    names = {field[1] for field in fields if field}
    is_block = len(names) >= 3 or (len(names) == 2 and names & {"Last request", "Dropped", "Rules"})
    kept = []
    for (offset, line), field in zip(lines, fields, strict=True):
        if ", " in line and _ECHO_OPENING.search(line[:400]):
            break
        if field and (is_block or " | " in line):
            continue
        if not _ECHO_LINE.search(line.rstrip()[-60:]):
            kept.append((offset, line))
    return kept


def _without_output(lines: list[OffsetLine]) -> list[OffsetLine]:
    """Between two lines of output or code, everything is output."""
    marked = [index for index, (_, line) in enumerate(lines) if _is_output(line)]
    if not marked:
        return lines
    after = lines[marked[-1] + 1 :]
    if lines[marked[-1]][1].lstrip().startswith(("$ ", "❯ ", "➜ ", "% ")):
        after = []
    return lines[: marked[0]] + [entry for entry in after if not entry[1][0].isspace()]


def _is_output(line: str) -> bool:
    body = line.strip()[:500]
    if _OUTPUT.match(body) or (_CODE.search(body) and not _ITEM.match(body)):
        return True
    return not body.startswith("|") and len(_TABULATED.findall(body)) >= 2
