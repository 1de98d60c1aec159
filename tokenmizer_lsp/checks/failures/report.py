"""A command's output, with what every parser needs to read it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from tokenmizer_lsp.base.decoding import with_line_feeds
from tokenmizer_lsp.base.display import clip, printable
from tokenmizer_lsp.base.events import Failure, Frame
from tokenmizer_lsp.base.facts import Check
from tokenmizer_lsp.base.uris import from_uri
from tokenmizer_lsp.checks import Locate

MAX_OUTPUT_CHARS = 200_000
MAX_LINE_CHARS = 500
MAX_FRAMES = 5
MAX_MESSAGE_CHARS = 240
CUT = "… output truncated …"
UNEXPLAINED = "failed"
_MAX_BLOCKS = 300
_MAX_BLOCK_LINES = 400

PATH = r"(?P<path>(?:[A-Za-z]:(?=[\\/]))?[^\s:][^:\n]{0,300})"

_NOT_OURS = (
    r"(?:^|/)(?:site-packages|dist-packages|node_modules|\.venv|\.tox|\.cargo|\.rustup|vendor"
    r"|\.bundle|\.yarn|pkg/mod|_deps)/|[<>]|^(?:node|webpack)\b[:-]|^internal/.*\.js$"
)


_BUILT = r"(.*/)?(?:out|dist)/(?:src/)?(.*)\.js$"


@lru_cache(maxsize=512)
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, since most runs need few of them."""
    return re.compile(source, re.MULTILINE)


def cleaned(output: str) -> str:
    """The output without colours, and within the limits that keep every pattern's work linear."""
    if len(output) > MAX_OUTPUT_CHARS:
        half = MAX_OUTPUT_CHARS // 2
        output = f"{output[:half]}\n{CUT}\n{output[-half:]}"
    lines = printable(with_line_feeds(output)).split("\n")
    return "\n".join(line[:MAX_LINE_CHARS].rstrip() for line in lines)


@dataclass(frozen=True)
class OutputReport:
    text: str
    place: Locate
    check: Check

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def blocks(self, header: str, end: str = "") -> Iterator[tuple[re.Match[str], list[str]]]:
        """Each line that matches `header`, with the lines up to the next such, or to `end`."""
        found = list(islice(pattern(f"^(?:{header})").finditer(self.text), _MAX_BLOCKS))
        for at, match in enumerate(found, 1):
            stop = found[at].start() if at < len(found) else len(self.text)
            if end and (ending := pattern(f"^(?:{end})").search(self.text, match.end(), stop)):
                stop = ending.start()
            lines = self.text[match.end() : stop].split("\n")[1:]
            if len(lines) > _MAX_BLOCK_LINES:
                lines = lines[: _MAX_BLOCK_LINES // 2] + lines[-_MAX_BLOCK_LINES // 2 :]
            yield match, lines

    def frame(
        self, path: str, line: str | None = "", column: str | None = "", code: str = ""
    ) -> Frame | None:
        """None for a place that is not the project's own code."""
        path = from_uri(path)
        if pattern(_NOT_OURS).search(path.replace("\\", "/")):
            return None
        placed = self.place(path.strip())
        if not placed:
            return None
        if built := pattern(_BUILT).match(placed):
            # The line of compiled TypeScript says nothing about the line of its source.
            return Frame(f"{built[1] or ''}src/{built[2]}.ts")
        return Frame(placed, int((line or "0")[:9]), int((column or "0")[:9]), code.strip()[:200])

    def frame_at(self, match: re.Match[str], nearby: Sequence[str] = ()) -> Frame | None:
        """The frame in a match's `path`, `line` and `column`, with its code if that is nearby."""
        found = match.groupdict()
        code = numbered_line(nearby, found["line"]) if nearby and found["line"] else ""
        return self.frame(found["path"], found["line"], found.get("column"), code)


def numbered_line(lines: Sequence[str], number: str) -> str:
    """The source in an excerpt such as ` > 12 | total += 1`."""
    shown = matches(r" *(?:> *)?(\d+) ?[|│](.*)", lines)
    code = next((match[2] for match in shown if match[1] == number), "")
    if code and first(r" *\|[ |]*_+[-^|]", lines):
        # rustc and Ruff draw a span of several lines in a margin before the source.
        code = pattern(r"^ {1,3}(?:[/|]{1,3} ){1,3}").sub("", code)
    # Of a long line only a part is shown. Its start can still be matched, but not its middle.
    if code.lstrip().startswith(("...", "…")):
        return ""
    return code[:-3] + "…" if code.endswith("...") else code


def pointed_at(lines: Sequence[str]) -> str:
    """The first line, if the second puts a caret under it."""
    return lines[0] if len(lines) > 1 and pattern(r"[\s~]*\^[\s~^]*$").match(lines[1]) else ""


def matches(source: str, lines: Iterable[str]) -> Iterator[re.Match[str]]:
    return islice(filter(None, map(pattern(source).match, lines)), _MAX_BLOCKS)


def first(source: str, lines: Iterable[str]) -> re.Match[str] | None:
    return next(matches(source, lines), None)


def explanation(lines: Sequence[str]) -> str:
    """An assertion's first line, with the values that were compared if they come below it."""
    texts = [text for line in lines[:14] if (text := line.strip())]
    if not texts:
        return ""
    labelled = r"(?i)(?:expected|received|actual|got|left|right)\b[\w ]{0,12}: *\S|\S+ !==? \S+$"
    details = [match.string for match in matches(labelled, texts[1:])][:2]
    if not details and texts[0].endswith(":"):
        details = [text for text in texts[1:] if "+ actual - expected" not in text][:1]
    head = texts[0].partition(" // ")[0].replace(" [ERR_ASSERTION]", "")
    if not details:
        return head
    return head.rstrip(":,") + (", " if first(labelled, [head]) else ": ") + ", ".join(details)


def failure(tool: str, message: str, frames: Iterable[Frame | None], test: str = "") -> Failure:
    """`frames` come deepest first. The outermost is always kept: it is the test or the script."""
    places: dict[tuple[str, int], Frame] = {}
    for frame in filter(None, frames):
        places.setdefault((frame.path, frame.line), frame)
    kept = list(places.values())
    del kept[MAX_FRAMES - 1 : -1]
    return Failure(
        clip(message, MAX_MESSAGE_CHARS) or UNEXPLAINED, tuple(kept), clip(test, 200), tool
    )
