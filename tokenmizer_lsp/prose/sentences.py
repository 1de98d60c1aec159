"""The speakers' own prose, cut into sentences that remember their place in the Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tokenmizer_lsp.base.events import Event, Speaker
from tokenmizer_lsp.base.facts import Evidence
from tokenmizer_lsp.prose.blocks import Form, blocks

MAX_SENTENCE_CHARS = 900
MAX_SENTENCES_PER_EVENT = 600

_QUOTED = r'"[^"\n]{1,400}"|“[^”\n]{1,400}”'
_BOUNDARY = re.compile(
    rf"`[^`\n]{{1,300}}`|(?P<quote>{_QUOTED})(?P<closes>(?<=\w\.[\"”]) (?=[A-Z`]))?"
    r"|(?P<end>[.!?]{1,3}[*_)]{0,3})\s+(?=\S)|(?P<wide>[。！？][*」』）]{0,3})(?=.)"
)
_MAY_END = re.compile(r"[.!?][*_)\"”]{0,3}\s|[。！？]")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|etc|cf|approx|incl|resp|Mr|Dr)|\.\.|^\W*\d+)$")
_LINK = re.compile(r"!?\[([^\[\]\n]{1,200})\]\([^()\n]{1,400}\)")
_EMPHASIS = re.compile(r"(?<![\w*])\*(?=\w)([^*\n]{1,80})(?<=\w)\*(?![\w*])")
_UNDERSCORED = re.compile(r"(?<= )_([a-zA-Z]{1,30})_(?![^\s.,;:!?])")
_PICTOGRAPHS = re.compile("[\u2600-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff]")
_QUOTATION = re.compile(_QUOTED)
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True, slots=True, eq=False)
class Sentence:
    text: str
    """Verbatim, without its list marker."""
    plain: str
    """On one line, without Markdown's marks."""
    event: Event
    speaker: Speaker
    form: Form
    block: int
    """Which paragraph, item, heading or table row of its text holds it."""
    place: int
    """Its place in that block, from 0."""
    heading: str = ""
    """The nearest heading above it, plain."""
    lead_in: str = ""
    """For an item: the sentence or parent item that introduces its list, plain."""
    depth: int = 0
    """For an item: 1 in a top-level list."""
    number: str = ""
    """For an item of an ordered list: its number or letter."""

    @property
    def evidence(self) -> Evidence:
        return Evidence.of(self.event, self.speaker, self.text)

    @property
    def is_question(self) -> bool:
        return self.plain.rstrip(")").endswith(("?", "？"))

    @property
    def unquoted(self) -> str:
        """The plain text with whatever stands in quotation marks left out."""
        text = self.plain
        return _QUOTATION.sub('""', text) if '"' in text or "“" in text else text


def plain(text: str) -> str:
    """The text on one line, without emphasis, code marks, link targets or pictographs."""
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if "`" in text or "**" in text:
        text = text.replace("**", "").replace("`", "")
    if "*" in text:
        text = _EMPHASIS.sub(r"\1", text)
    if " _" in text:
        text = _UNDERSCORED.sub(r"\1", text)
    if not text.isascii():
        text = _PICTOGRAPHS.sub("", text).replace("’", "'")
    return " ".join(text.split())


@lru_cache(maxsize=1024)
def split(text: str, event: Event, speaker: Speaker, *, filled: bool = False) -> list[Sentence]:
    """The sentences of any Markdown that an event holds, such as a plan or a commit message.

    `filled` text is known to be hard-wrapped, so a long line goes on whatever the next opens with.
    Several extractors read one message, so the list is shared and must not be changed.
    """
    found: list[Sentence] = []
    heading = introduction = ""
    parents: list[str] = []
    for block, (form, depth, number, body) in enumerate(blocks(text, speaker == "user", filled)):
        del parents[max(depth - 1, 0) :]
        lead_in = (parents[-1] if parents else introduction) if form == "item" else ""
        first = len(found)
        for piece in [body] if form in ("heading", "row") else _pieces(body):
            shown = plain(piece) if len(piece) <= MAX_SENTENCE_CHARS else ""
            if _LETTER.search(shown) and not _QUOTATION.fullmatch(shown.rstrip(".,")):
                place = len(found) - first
                found.append(
                    Sentence(
                        piece, shown, event, speaker, form, block, place,
                        heading, lead_in, depth, number,
                    )
                )  # fmt: skip
        said = found[first:]
        if form == "item":
            parents.append(said[0].plain if said else "")
        elif form == "heading":
            heading, introduction = said[0].plain.rstrip(":") if said else "", ""
        elif said:
            last = said[-1].plain
            introduction = last if last.endswith(":") or last[-1].isalnum() else ""
        if len(found) >= MAX_SENTENCES_PER_EVENT:
            break
    return found


def _pieces(block: str) -> Iterator[str]:
    start = 0
    for match in _BOUNDARY.finditer(block) if _MAY_END.search(block) else ():
        stop = match.start()
        if match["closes"]:
            yield block[start : match.end("quote")]
            start = match.end()
        elif match["wide"]:
            yield block[start : match.end()].lstrip()
            start = match.end()
        elif match["end"] and not _ABBREVIATION.search(block[max(start, stop - 8) : stop]):
            yield block[start : match.end("end")]
            start = match.end()
    yield block[start:].lstrip()
