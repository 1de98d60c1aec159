"""The layers for prose: filler, duplicate lines and whitespace. Whatever may be code is spared."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from tokenmizer_lsp.compact.cuts import lines_cut

LITERAL = re.compile(
    r"``.{1,500}?``|`[^`]{1,500}`|\"[^\"]{1,500}\"|“[^”]{1,500}”|(?<!\w)'[^'\n]{1,200}'(?!\w)"
)
"""Inline code and quotations."""
_LINK = re.compile(r"\]\([^\s()]{1,500}\)|https?://\S+")
_CODE_LINE = re.compile(
    r"(?: {4}|\t)|\s*+(?:[$>|#%@<}]|//|/\*|--|\+\+\+|[-+]\S|[a-z_][\w.-]*: \S|[a-z]+ -{1,2}[a-z]"
    r"|(?:import|def|class|return|echo|SELECT|INSERT|UPDATE|DELETE|CREATE|FROM|WHERE|RUN) )"
)
_CODE_SIGN = re.compile(r"[={}\\]|\w\(|&&|\|\||\"\"\"|'''|\)[;:]$|\S {4,}\S")
_LONG_LINE_CHARS = 40


class Filler(NamedTuple):
    pattern: str
    replacement: str
    hit: str
    miss: str


_OPENING = r"(?:^|(?<=[.!?] ))"
FILLERS = (
    Filler(
        _OPENING + r"(?:Certainly|Of course|Sure thing|Perfect|Excellent|Great|Awesome)!(?: +|$)",
        "",
        hit="Perfect! The build is green.",
        miss="The fit is not perfect!",
    ),
    Filler(
        _OPENING
        + r"(?:That's an? |What an? )?(?:[Gg]reat|[Gg]ood|[Ee]xcellent) (?:question|catch)[.!] *",
        "",
        hit="Great question! It is cached.",
        miss="A good question is whether it scales.",
    ),
    Filler(
        _OPENING
        + r"I(?:'d| would|'m| am) (?:be )?(?:happy|glad) to help(?: you)?(?: with that)?[.!] *",
        "",
        hit="I'd be happy to help with that. Start here.",
        miss="I'd be happy to help once CI is green.",
    ),
    Filler(
        _OPENING + r"(?:I )?[Hh]ope (?:this|that) helps[.!] *",
        "",
        hit="Use a set. I hope this helps!",
        miss="I hope this helps the parser.",
    ),
    Filler(
        _OPENING + r"(?:Please |Feel free to )?[Ll]et me know if you (?:have|need) "
        r"(?:any(?: other| more| further)? (?:questions|help)|anything else)[.!] *",
        "",
        hit="Let me know if you have any other questions.",
        miss="Let me know if you need the old API.",
    ),
    Filler(
        _OPENING + r"(?:It(?:'s| is) (?:worth (?:noting|mentioning)|important to note)"
        r"|It should be noted|Please note|Note) that +(?=\S)",
        "",
        hit="It is worth noting that writes block.",
        miss="Add a note that writes block.",
    ),
    Filler(
        _OPENING + r"(?:Basically|Essentially|As you can see|Needless to say|To be honest), +",
        "",
        hit="Basically, it is a queue.",
        miss="The two are essentially, but not wholly, alike.",
    ),
    Filler(
        r"(?<= )(?<!are )(?<!is )(?<!them )in order to(?= [a-z])",
        "to",
        hit="Lock it in order to write.",
        miss="Send them in order to the queue.",
    ),
    Filler(
        r"(?<= )due to the fact that\b",
        "because",
        hit="It fails due to the fact that it is full.",
        miss="It fails due to the facts table.",
    ),
    Filler(
        r"(?<= )at this point in time\b",
        "now",
        hit="It is off at this point in time.",
        miss="It is off at this point in the file.",
    ),
)


class TextBlock(NamedTuple):
    text: str
    """Whole lines, with their ends."""
    is_prose: bool


def blocks(text: str) -> list[TextBlock]:
    """Paragraphs, each with the blank lines after it. One doubtful line makes a paragraph code."""
    found: list[TextBlock] = []
    for lines, fenced in _paragraphs(text):
        paragraph = "".join(lines)
        found.append(TextBlock(paragraph, not fenced and _reads_as_prose(paragraph)))
    return found


def _paragraphs(text: str) -> Iterator[tuple[list[str], bool]]:
    """Each paragraph's lines, and whether it is marked as code."""
    every = re.findall(r"[^\n]*\n|[^\n]+", text)
    fenced = _fenced_lines(text)
    lines: list[str] = []
    is_code, in_string = False, False
    for number, line in enumerate(every):
        if lines and line.strip() and not in_string:
            is_edge = (number in fenced) != (number - 1 in fenced)
            if is_edge or (number not in fenced and not lines[-1].strip()):
                yield lines, is_code
                lines, is_code = [], False
        lines.append(line)
        # A docstring in pasted code reads like prose, but is not Markdown's to know.
        in_string ^= number not in fenced and line.count('"""') % 2 == 1
        is_code = is_code or number in fenced or in_string
    if lines:
        yield lines, is_code


def _fenced_lines(text: str) -> set[int]:
    """The numbers of the lines in fenced or HTML blocks."""
    if not any(mark in text for mark in ("```", "~~~", "<")):
        return set()
    from markdown_it import MarkdownIt

    # A fence counts however far it is indented, and a lone CR ends no line here.
    parser = MarkdownIt("commonmark").disable(["inline", "code", "reference"])
    tokens = parser.parse(text.replace("\r", " "))
    spans = (token.map for token in tokens if token.type in ("fence", "html_block"))
    return {number for span in spans if span for number in range(*span)}


def _reads_as_prose(paragraph: str) -> bool:
    plain = _LINK.sub("", LITERAL.sub("x", paragraph))
    lines = [line.rstrip() for line in plain.split("\n") if line.strip()]
    if any(_CODE_LINE.match(line.replace("**", "")) or _CODE_SIGN.search(line) for line in lines):
        return False
    words = plain.split()
    return sum(word.strip(".,;:!?()*'").isalpha() for word in words) * 5 >= len(words) * 3


def on_prose(text: str, change: Callable[[str], str]) -> str:
    return "".join(change(block.text) if block.is_prose else block.text for block in blocks(text))


def outside_literals(paragraph: str, change: Callable[[str], str]) -> str:
    """Apply a change with inline code and quotations hidden from it."""
    if "\0" in paragraph:
        return paragraph
    literals = iter(LITERAL.findall(paragraph))
    return re.sub("\0", lambda _: next(literals), change(LITERAL.sub("\0", paragraph)))


def without_filler(text: str) -> str:
    def change(plain: str) -> str:
        for filler in FILLERS:
            plain = re.sub(filler.pattern, filler.replacement, plain)
        return plain if plain.strip() else ""

    return on_prose(text, lambda paragraph: outside_literals(paragraph, change))


def without_duplicate_lines(text: str) -> str:
    """A long line that is a whole sentence or list item is said once."""
    seen: set[str] = set()

    def is_repeat(line: str) -> bool:
        key = line.strip()
        whole = key.endswith((".", "!", "?")) and (key[0].isupper() or key[0] in "-*")
        repeat = key in seen and whole and len(key) > _LONG_LINE_CHARS
        seen.add(key)
        return repeat

    def change(paragraph: str) -> str:
        kept: list[str] = []
        for repeat, group in groupby(paragraph.split("\n"), is_repeat):
            lines = list(group)
            kept += [lines_cut(len(lines), ["repeats"])] if repeat else lines
        return "\n".join(kept)

    return on_prose(text, change)


def without_spare_whitespace(text: str) -> str:
    def narrowed(line: str) -> str:
        # Two spaces at the end of a line are a line break in Markdown.
        ending = "  " if line.endswith("  ") and line.strip() else ""
        return re.sub(r"(?<=\S)[ \t]{2,}", " ", line.rstrip(" \t")) + ending

    def change(plain: str) -> str:
        return re.sub(r"(\r?\n)(?:\r?\n){2,}", r"\1\1", "\n".join(map(narrowed, plain.split("\n"))))

    return on_prose(text, lambda paragraph: outside_literals(paragraph, change))
