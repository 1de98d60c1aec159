"""Choosing the lines to show, most needed first, and writing them out with the cuts marked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from tokenmizer_lsp.compact import signals
from tokenmizer_lsp.compact.cuts import lines_cut, lines_stood_for, shortened
from tokenmizer_lsp.compact.lines import OutputLines, indent, without_ruling
from tokenmizer_lsp.compact.rule_format import HeadAndTail
from tokenmizer_lsp.compact.signals import FAILURE, WARNING

_MARK_CHARS = 26
_LINE_CHARS = 240
_FAILURE_LINE_CHARS = 600
_FEW_LINES_CHARS = 2_400
_WINDOW_CHARS_PER_LINE = 70
_CONTEXT_DISTANCE = 16
_CONTEXT_CHARS = 1_200
_SAMPLE_CHARS_AFTER_SUCCESS = 60
_TALLY_LINES, _TALLY_CHARS = 40, 300
_WARNING_CHARS = 400
_ODD_LINE_CHARS = 600
_CHAIN_CHARS = 1_200
_COMMITS_CHARS = 6_000
_SAME_SHAPE_FAILURES = 20


class Selection:
    def __init__(self, lines: OutputLines, max_chars: int) -> None:
        self._lines = lines
        self._live = lines.live()
        self._room = max_chars - _MARK_CHARS
        self._line_chars = min(
            max(_LINE_CHARS, _FEW_LINES_CHARS // max(1, len(self._live))), max_chars // 3
        )
        self._failure_chars = min(max(self._line_chars, _FAILURE_LINE_CHARS), max_chars // 3)
        self._failures: list[int] = []
        self.shown: dict[int, str] = {}

    def add(self, numbers: Iterable[int], budget_chars: float = float("inf")) -> None:
        """Show these lines, in this order of need, as far as the budget goes."""
        lines, shown = self._lines, self.shown
        for number in numbers:
            if number in shown:
                continue
            failed = lines.severities[number] == FAILURE
            limit = self._failure_chars if failed else self._line_chars
            text = shortened(without_ruling(lines.texts[number]), limit)
            alone = number - 1 not in shown and number + 1 not in shown
            cost = len(text) + 1 + _MARK_CHARS * alone
            if cost > self._room or budget_chars <= 0:
                return
            shown[number] = text
            self._room -= cost
            budget_chars -= cost

    def add_failures(self, *, succeeded: bool) -> None:
        """Every kind of failure once before any twice, so that a flood cannot hide a rare one.

        What a command prints on its way to success, such as the errors that its tests provoke,
        is sampled.
        """
        texts, severities = self._lines.texts, self._lines.severities
        seen: Counter[str] = Counter()
        seen_texts: set[str] = set()
        ranked: list[tuple[int, int]] = []
        for number in self._live:
            if severities[number] != FAILURE:
                continue
            text = texts[number]
            # Two tests can fail with the same message, each under its own heading.
            follows_news = ranked and number - ranked[-1][1] <= 4 and text != texts[ranked[-1][1]]
            is_listed = signals.LISTED.match(text)
            if text in seen_texts and not is_listed and (succeeded or not follows_news):
                continue
            seen_texts.add(text)
            shape = signals.shape(text)
            seen[shape] += 1
            if seen[shape] <= _SAME_SHAPE_FAILURES or is_listed or signals.POSITION.match(text):
                ranked.append((seen[shape], number))
        self._failures = [number for times, number in ranked if times <= 3]
        if succeeded:
            self.add(_rarest_first(self._failures, texts), _SAMPLE_CHARS_AFTER_SUCCESS)
            return
        if not ranked:
            return
        headings = self._headings()
        in_order = [
            n for _, number in sorted(ranked) for n in (headings.get(number, number), number)
        ]
        # The verdict usually comes last, and must not be crowded out.
        self.add([*in_order[:1], *self._failures[-1:], *self._live[-1:], *in_order])

    def add_window(self, window: HeadAndTail, *, by_size: bool) -> None:
        """`by_size` narrows the window where lines are long."""
        head, tail = window
        live = self._live
        per_line = _WINDOW_CHARS_PER_LINE if by_size else float("inf")
        size = sum(min(len(self._lines.texts[number]), self._line_chars) for number in live)
        if head == tail == 0 or (len(live) <= head + tail and size <= per_line * (head + tail)):
            self.add(live)
            return
        if tail:
            self.add(reversed(live[-tail:]), tail * per_line)
        if head:
            self.add(live[:head], head * per_line)

    def add_tallies(self) -> bool:
        """Whether there are any."""
        texts = self._lines.texts
        # Some runners print their totals above the failures' details, passes first.
        sums = (n for n in self._failures[:200] if n and signals.TALLY.search(texts[n], 0, 200))
        above = [number - 1 for number in sums if number - 1 not in self._lines.noise]
        likely = (*reversed(self._live[-_TALLY_LINES:]), *above)
        tallies = [number for number in likely if signals.TALLY.search(texts[number], 0, 200)]
        self.add(tallies, _TALLY_CHARS)
        return bool(tallies)

    def add_context(self) -> None:
        """What surrounds each failure: most for the first, which often causes the others."""
        texts = self._lines.texts
        causes = [n for n in self._failures[:200] if not signals.CLOSING.match(texts[n], 0, 300)]
        blocks = [list(self._around(failure)) for failure in causes or self._failures[:200]]
        ranked = [
            (distance + rank, number)
            for rank, block in enumerate(filter(None, blocks))
            for distance, number in block
        ]
        self.add((number for _, number in sorted(ranked)), _CONTEXT_CHARS)

    def add_warnings(self, *, succeeded: bool) -> None:
        lines = self._lines
        warnings = [number for number in self._live if lines.severities[number] == WARNING]
        headings = self._headings()
        chosen = _rarest_first(warnings, lines.texts)
        budget = _SAMPLE_CHARS_AFTER_SUCCESS if succeeded else _WARNING_CHARS
        self.add((n for at in chosen for n in (headings.get(at, at), at)), budget)

    def add_odd_lines(self, *, chained: bool) -> None:
        """The first line of each kind: what stands out of a log, and where a command starts."""
        texts = self._lines.texts
        numbers = [n for n, text in enumerate(texts) if text and n not in self._lines.noise]
        firsts = _rarest_first(numbers, texts)
        if chained or len(firsts) * 5 < len(numbers):
            self.add(firsts, _CHAIN_CHARS if chained else _ODD_LINE_CHARS)

    def add_commits(self) -> None:
        """Each commit's subject and totals, however many lines lie between them."""
        texts, live = self._lines.texts, self._live
        wanted: list[int] = []
        for at, number in enumerate(live):
            text = texts[number]
            if signals.COMMIT_TOTALS.match(text):
                wanted.append(number)
            elif header := signals.COMMIT.match(text):
                below = (n for n in live[at + 1 : at + 8] if texts[n].startswith("    "))
                if (subject := next(below, None)) and subject not in self.shown:
                    if number not in self.shown:
                        texts[subject] = f"{header[1]} {texts[subject].strip()}"
                    wanted.append(subject)
            elif signals.ONE_LINE_COMMIT.match(text) and at + 1 < len(live):
                wanted += [number] if signals.FILE_ROW.match(texts[live[at + 1]], 0, 500) else []
        self.add(wanted, _COMMITS_CHARS)

    def add_labelled(self, labels: frozenset[str]) -> None:
        """The lines that a chain echoes between its commands, and their neighbours."""
        live = self._live
        places = [at for at, n in enumerate(live) if self._lines.texts[n].strip() in labels]
        near = (at + step for step in (0, 1, -1, 2, 3) for at in places)
        self.add((live[at] for at in near if 0 <= at < len(live)), _CHAIN_CHARS)

    def _headings(self) -> dict[int, int]:
        """For a diagnostic that is half of a pair, the line above that has its file or message."""
        headings, heading = {}, None
        for number, text in enumerate(self._lines.texts):
            if number and signals.ARROW.match(text):
                headings[number] = number - 1
            elif text[:1].strip():
                heading = number
            elif (
                heading is not None
                and self._lines.severities[number]
                and signals.LISTED.match(text)
            ):
                headings[number] = heading
        return headings

    def _around(self, failure: int) -> Iterator[tuple[float, int]]:
        lines = self._lines
        texts, left = lines.texts, indent(lines.texts[failure])
        if signals.LISTED.match(texts[failure]):
            return
        # One diagnostic to a line: only what is indented under it belongs to it.
        one_line = bool(signals.POSITION.match(texts[failure]))
        distance = frames = 0
        for number in range(failure + 1, min(len(texts), failure + 200)):
            text = texts[number]
            if not text or lines.noise.get(number) == "library frames":
                continue
            beside = indent(text) <= left
            if number in lines.noise or distance > 3 * _CONTEXT_DISTANCE or (one_line and beside):
                break
            if lines.severities[number] == FAILURE:
                break
            is_frame = bool(signals.FRAME.match(text))
            if is_frame and frames and signals.RUNTIME_FRAME.search(text):
                break
            frames += is_frame
            distance += 2 if beside else 1
            if is_frame and frames == 1:
                yield min(distance, 3), number
            elif distance <= _CONTEXT_DISTANCE and not (one_line and number in lines.spare):
                yield distance, number
            if frames == 2 and not text.lstrip().startswith("File "):
                break
        # The lines above an item of a list belong to other items.
        for distance in () if one_line or signals.ITEM.match(texts[failure]) else (1, 2, 3):
            number = failure - distance
            if number < 0 or not texts[number] or number in lines.noise:
                break
            yield 3 * distance, number

    def written(self) -> str:
        also_at, moved = self._repeated_messages()
        unmarked = moved | self._lines.noted
        out: list[str] = []
        done = 0
        for number in [*sorted(self.shown.keys() - moved), len(self._lines.texts)]:
            if done < number:
                out += self._gap([n for n in range(done, number) if n not in unmarked])
            if number in self.shown:
                out.append(self.shown[number])
            if number in also_at:
                out.append(_also_at(also_at[number]))
            done = number + 1
        return "\n".join(out).strip("\n")

    def _repeated_messages(self) -> tuple[dict[int, dict[str, list[str]]], set[int]]:
        """The other places of each diagnostic's message, and the lines that this replaces."""
        firsts: dict[str, int] = {}
        places: dict[int, dict[str, list[str]]] = {}
        moved = set()
        for number in sorted(self.shown):
            text = self._lines.texts[number]
            position = signals.POSITION.match(text)
            if not position or text[:1].isspace():
                continue
            first = firsts.setdefault(text[position.end() :], number)
            has_detail = self.shown.get(number + 1, "")[:1].isspace()
            if first != number and not has_detail and len(text) - position.end() > 30:
                in_file = places.setdefault(first, {}).setdefault(position["path"], [])
                in_file.append(position["place"].rstrip(":"))
                moved.add(number)
        return places, moved

    def omitted(self) -> str:
        """The text that is not shown and is not known to be noise."""
        lines = self._lines
        return "\n".join(
            text
            for number, text in enumerate(lines.texts)
            if number not in lines.noise and self.shown.get(number) != text
        )

    def _gap(self, numbers: list[int]) -> list[str]:
        texts = [self._lines.texts[number] for number in numbers]
        if not any(texts):
            return texts[:1]
        noise = self._lines.noise
        kinds = [noise.get(number, "") for number in numbers if self._lines.texts[number]]
        joined = "\n".join(texts)
        harmless = not noise.keys() & numbers or not any(map(str.isalnum, joined))
        if len(joined) < _MARK_CHARS and harmless:
            return texts
        named = list(dict.fromkeys(filter(None, kinds)))[:3]
        if named and not all(kinds):
            named[-1] += " and more"
        if len(texts) > 20:
            failures = {
                self._lines.texts[n] for n in numbers if self._lines.severities[n] == FAILURE
            }
            if unseen := len(failures.difference(self.shown.values())):
                named.append(f"{unseen:,} with errors")
        return [lines_cut(sum(map(lines_stood_for, texts)), named)]


def _also_at(places: dict[str, list[str]]) -> str:
    listed = "; ".join(path + " ".join(in_file) for path, in_file in places.items())
    return f"  [and {sum(map(len, places.values())):,} more at {listed}]"


def _rarest_first(numbers: list[int], texts: list[str]) -> list[int]:
    """The first line of each outline."""
    outlines = [signals.outline(texts[number]) for number in numbers]
    totals = Counter(outlines)
    firsts = dict(zip(reversed(outlines), reversed(numbers), strict=True))
    return [firsts[key] for key in sorted(firsts, key=lambda key: (totals[key], firsts[key]))]
