"""Output as lines, and the strategies that mark some of them as not worth showing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.compact import signals
from tokenmizer_lsp.compact.rule_format import Rule, RuleSection
from tokenmizer_lsp.compact.signals import FAILURE

_RULED = re.compile(r"([-=_*#━─═⎯·.])\1{11,}")
_PADDING = re.compile(r"(?<=\S) {3,}")
_BINARY = re.compile(r"[\x00-\x06\x0e-\x1a\ufffd]")
_CARET = re.compile(r"[\s|]*+[~^]+")
_EXCERPTS_SHOWN = 1
_MATCHED_CHARS = 1_000
_SAME_SHAPE_LINES = 3
_SERIES_LINES = 25
_PREFIXED_LINES = 12
_USUAL_LINES = 5


class OutputLines:
    """`noise` lines are never shown; `spare` ones only beside a failure. Failures are neither."""

    def __init__(self, output: str) -> None:
        text, binary = _as_on_a_terminal(output)
        self.texts = [line.rstrip() for line in text.split("\n")]
        self.severities = [0] * len(self.texts)
        for number in signals.suspect_lines(text):
            self.severities[number] = signals.severity(self.texts[number])
        self.noise: dict[int, str] = {}
        """Each with what it is called in the mark of the cut, or ""."""
        self.spare: set[int] = set()
        self.notes: list[str] = []
        self.noted: set[int] = set()
        """Noise that a note counts, so that it needs no mark where it stood."""
        for number in binary:
            self.drop(number, "binary data")

    def live(self) -> list[int]:
        """The numbers of the lines that may still be shown, blank ones aside."""
        noise, spare = self.noise, self.spare
        return [
            n for n, text in enumerate(self.texts) if text and n not in noise and n not in spare
        ]

    def has_verdict_of_failure(self) -> bool:
        failures = (self.texts[n] for n, level in enumerate(self.severities) if level == FAILURE)
        return any(
            signals.VERDICT.search(text, 0, 500) or signals.POSITION.match(text)
            for text in failures
        )

    def drop(self, number: int, kind: str = "") -> None:
        if self.severities[number] != FAILURE:
            self.noise.setdefault(number, kind)

    def trim(self, rule: Rule, deadline: float) -> None:
        for name, pattern, commonest in rule.trims:
            find, trimmed = pattern.finder(deadline), 0
            searched = (find(text[:_MATCHED_CHARS]) for text in self.texts)
            matches = {n: found for n, found in enumerate(searched) if found and found[0]}
            if commonest and matches:
                ((usual, times),) = Counter(found[0] for found in matches.values()).most_common(1)
                matches = {
                    n: m for n, m in matches.items() if m[0] == usual and times >= _USUAL_LINES
                }
                name = f"{name} `{' '.join(usual.split())}`"
            for number, found in matches.items():
                text = self.texts[number]
                rest = text[: found.start()] + text[found.end() :]
                severity = signals.severity(rest)
                if severity == FAILURE or self.severities[number] != FAILURE:
                    self.texts[number], self.severities[number] = rest, severity
                    trimmed += 1
            if trimmed:
                self.notes.append(f"{name} omitted from {trimmed:,} lines")

    def protect(self, rule: Rule, deadline: float) -> None:
        if rule.protect:
            find = rule.protect.finder(deadline)
            for number, text in enumerate(self.texts):
                if find(text[:_MATCHED_CHARS]):
                    self.severities[number] = FAILURE

    def skip(self, rule: Rule, deadline: float) -> None:
        for section in rule.sections:
            self._fold_section(section, deadline)
        if rule.skip:
            find = rule.skip.finder(deadline)
            for number in self.live():
                if find(self.texts[number][:_MATCHED_CHARS]):
                    self.drop(number)

    def keep_only(self, rule: Rule, deadline: float) -> None:
        if rule.keep:
            find, live = rule.keep.finder(deadline), self.live()
            others = [number for number in live if not find(self.texts[number][:_MATCHED_CHARS])]
            if len(others) < len(live):
                self.spare.update(n for n in others if self.severities[n] != FAILURE)

    def counts(self, rule: Rule, deadline: float) -> list[str]:
        found = []
        for name, pattern in rule.counters:
            find = pattern.finder(deadline)
            if total := sum(bool(find(self.texts[n][:_MATCHED_CHARS])) for n in self.live()):
                found.append(f"{total:,} {name if total == 1 else _plural(name)}")
        return found

    def drop_adjacent_repeats(self) -> None:
        live = self.live()
        for before, number in zip(live, live[1:], strict=False):  # noqa: RUF007
            if self.texts[number] == self.texts[before]:
                self.noise[number] = "repeats"

    def fold_repeats(self) -> None:
        """Set aside lines seen before, the bulk of a numbered series, and libraries' frames."""
        live = [n for n in self.live() if self.severities[n] != FAILURE]
        shapes = [signals.shape(self.texts[number]) for number in live]
        totals, last = Counter(shapes), dict(zip(shapes, live, strict=True))
        seen_texts: set[str] = set()
        seen_shapes: Counter[str] = Counter()
        for number, shape in zip(live, shapes, strict=True):
            text = self.texts[number]
            seen_shapes[shape] += 1
            in_series = totals[shape] >= _SERIES_LINES and seen_shapes[shape] > _SAME_SHAPE_LINES
            if (text in seen_texts and len(text) > 20) or (in_series and last[shape] != number):
                self.spare.add(number)
            seen_texts.add(text)
        self._fold_library_frames()
        self._fold_excerpts()

    def fold_whitespace(self) -> None:
        for number in self.live():
            if self.severities[number] != FAILURE and "   " in self.texts[number]:
                self.texts[number] = _PADDING.sub("  ", self.texts[number])

    def fold_shared_prefix(self) -> None:
        """Say once what every line opens with, as a task runner's or a log's label."""
        live = [text for text in self.texts if text]
        shared = _shared_start(live) if len(set(live)) >= _PREFIXED_LINES else ""
        prefix = shared[: max(shared.rfind(" "), shared.rfind("\t")) + 1]
        if len(prefix.strip()) >= 8 and not signals.severity(prefix):
            # A failure's line stays exactly as it was printed.
            others = [
                n for n, text in enumerate(self.texts) if text and self.severities[n] != FAILURE
            ]
            self.notes.append(f"`{prefix.strip()}` omitted from the start of {len(others):,} lines")
            for number in others:
                self.texts[number] = self.texts[number][len(prefix) :]
                self.severities[number] = signals.severity(self.texts[number])

    def _fold_section(self, section: RuleSection, deadline: float) -> None:
        starts, texts = section.start.finder(deadline), self.texts
        in_body, heads = section.body.finder(deadline), section.heading.finder(deadline)
        inside, has_body, has_heading = False, bool(section.body), bool(section.heading)
        for number in self.live():
            text = texts[number][:_MATCHED_CHARS]
            if self.severities[number] == FAILURE:
                inside = False
            elif starts(text):
                inside = has_body
                self.noise[number] = section.name
                above = number - 1
                while has_heading and above >= 0 and self._is_heading(above, above + 1):
                    if not heads(texts[above][:_MATCHED_CHARS]):
                        break
                    self.noise[above] = section.name
                    above -= 1
            elif inside and in_body(text):
                self.noise[number] = section.name
            else:
                inside = False

    def _is_heading(self, number: int, below: int) -> bool:
        """A heading stands further left than what it heads."""
        text = self.texts[number]
        return (
            number not in self.noise
            and self.severities[number] != FAILURE
            and indent(text) < indent(self.texts[below])
        )

    def _fold_excerpts(self) -> None:
        """Under a diagnostic, the quoted source and a repeated explanation add little."""
        texts = self.texts
        messages: set[str] = set()
        folded: set[int] = set()
        for number, severity in enumerate(self.severities):
            if severity and number and signals.ARROW.match(texts[number]):
                folded.update(self._spare_drawing(number))
            position = signals.POSITION.match(texts[number]) if severity else None
            if not position or texts[number][:1].isspace():
                continue
            end = number + 1
            while end < len(texts) and texts[end][:1].isspace() and self.severities[end] != FAILURE:
                end += 1
            message = texts[number][position.end() :]
            caret = next((n for n in range(number + 1, end) if _CARET.fullmatch(texts[n])), 0)
            if message in messages:
                folded.update(range(number + 1, end))
            elif caret and len(messages) >= _EXCERPTS_SHOWN:
                folded.update((caret - 1, caret) if caret > number + 1 else (caret,))
            messages.add(message)
        if len(folded) > 2:
            self.notes.append(f"{len(folded):,} lines omitted under diagnostics")
            self.noted |= folded
            self.noise.update(dict.fromkeys(folded, ""))

    def _spare_drawing(self, place: int) -> Iterator[int]:
        """What is drawn under a warning, but for its lint's name, and an error's empty margins."""
        is_warning = self.texts[place - 1].startswith("warning")
        for number in range(place + 1, len(self.texts)):
            if not signals.EXCERPT.match(text := self.texts[number]):
                break
            if (is_warning and "#[" not in text) or not text.strip(" |"):
                yield number

    def _fold_library_frames(self) -> None:
        run: list[Sequence[int]] = []
        number = 0
        while number <= len(self.texts):
            text = self.texts[number] if number < len(self.texts) else ""
            end = number + 1
            if signals.FRAME.match(text) and signals.LIBRARY.search(text):
                # Python prints a frame's source under it.
                while end < len(self.texts) and indent(self.texts[end]) > indent(text):
                    end += 1
                run.append(range(number, end))
            elif signals.GO_RUNTIME.match(text):
                for member in (max(0, number - 1), number):
                    self.drop(member, "library frames")
            elif run:
                # The innermost frame tells where it went wrong: last in Python, first elsewhere.
                run.pop(-1 if "File " in self.texts[run[0][0]] else 0)
                for frame in run:
                    for member in frame:
                        self.drop(member, "library frames")
                run = []
            number = end


def _shared_start(texts: list[str]) -> str:
    first, last = min(texts)[:200], max(texts)[:200]
    pairs = enumerate(zip(first, last, strict=False))
    return first[: next((at for at, (one, other) in pairs if one != other), len(first))]


def indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def without_ruling(text: str) -> str:
    """A line with its `=========` cut to three, unless that may be part of a quoted value."""
    return text if "'" in text or '"' in text or "^" in text else _RULED.sub(r"\1\1\1", text)


def _as_on_a_terminal(output: str) -> tuple[str, list[int]]:
    """Without escapes or overwritten progress, and the numbers of lines that are not text."""
    text = output.replace("\r\n", "\n").removesuffix("\n")
    binary = []
    if "\r" in text or "\x00" in text or "\ufffd" in text:
        lines = text.split("\n")
        for number, line in enumerate(lines):
            if len(_BINARY.findall(line, 0, 400)) * 8 > min(len(line), 400):
                binary.append(number)
            *overwritten, last = line.rstrip("\r").split("\r")
            failures = (part for part in overwritten if signals.severity(part) == FAILURE)
            lines[number] = " ".join((*dict.fromkeys(failures), last)).replace("\x00", " ")
        text = "\n".join(lines)
    return printable(text), binary


def _plural(name: str) -> str:
    if name.endswith(("passed", "failed", "skipped")):
        return name
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return name[:-1] + "ies"
    return name + ("es" if name.endswith(("s", "x", "z", "ch", "sh")) else "s")
