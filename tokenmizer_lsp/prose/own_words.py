"""Telling a speaker's own words from code, quotations, pasted output and our own answers."""

from __future__ import annotations

import re
from collections.abc import Iterator

MAX_TEXT_CHARS = 200_000

_FENCE = re.compile(r"`{3,}|~{3,}")
_OPENING_TAG = re.compile(r"<([a-zA-Z][\w-]{2,40})(?:\s[^<>]{0,200})?>")
_MEMORY_TAG = "tokenmizer-memory"
_DAY = r"\d{1,2} (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?: \d{4})?"
_ECHO_OPENING = re.compile(rf" · [^·]{{1,40}}, {_DAY}\b|^\W{{0,4}}Written by [^,]{{1,30}}, {_DAY}")
_ECHO_LINE = re.compile(rf"[.,)] {_DAY}(?: \([a-z ,]{{1,30}}\))?\W{{0,3}}$")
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
_RULE = re.compile(r"[-=*_|:\s]+")


def own_lines(text: str, *, pasted: bool) -> Iterator[tuple[int, str]]:
    """Each line of prose with its offset. With `pasted`, unfenced output is looked for too."""
    for paragraph in _paragraphs(text[:MAX_TEXT_CHARS]):
        paragraph = _without_echo(paragraph)
        if pasted:
            paragraph = _without_output(paragraph)
        for offset, line in paragraph:
            body = line.lstrip()
            if not body.startswith(">") and not _RULE.fullmatch(body):
                yield offset, line


def _paragraphs(text: str) -> Iterator[list[tuple[int, str]]]:
    """Runs of lines that are not blank, fenced, indented as code or wrapped in a tag."""
    run: list[tuple[int, str]] = []
    closing = ""
    end = 0
    in_list = False
    for line in text.split("\n"):
        offset, end = end, end + len(line) + 1
        body = line.strip()
        if closing:
            if body.startswith(closing) or body.endswith(closing):
                closing = ""
            continue
        if f"<{_MEMORY_TAG}" in body:
            closing = "" if f"</{_MEMORY_TAG}>" in body else f"</{_MEMORY_TAG}>"
        elif (fence := _FENCE.match(body)) or ("```" in body and body.count("```") == 1):
            if fence is None:
                run.append((offset, line[: line.index("```")]))
                if not run[-1][1].strip():
                    run.pop()
            mark = fence[0] if fence else "```"
            closing = "" if body.count(mark) > 1 else mark
        elif (tag := _OPENING_TAG.match(body)) and _wraps(tag[1], text, offset):
            closing = "" if f"</{tag[1]}>" in body else f"</{tag[1]}>"
        elif body in ('"""', "'''"):
            closing = body
        elif body:
            if _ITEM.match(body):
                in_list = True
            elif not line[0].isspace():
                in_list = False
            if run or in_list or offset == 0 or not line.startswith(("    ", "\t")):
                run.append((offset, line))
                continue
        if run:
            yield run
            run = []
    if run:
        yield run


def _wraps(tag: str, text: str, offset: int) -> bool:
    return "plan" not in tag and text.find(f"</{tag}>", offset, offset + 20_000) >= 0


def _without_echo(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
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


def _without_output(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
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
