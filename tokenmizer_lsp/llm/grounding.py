"""Turning an answer's line numbers into a reading that cites events and quotations."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.events import (
    Citation,
    ReadChange,
    ReadDecision,
    ReadEdit,
    Reading,
    stable_id,
)
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS
from tokenmizer_lsp.base.sheets import Line, LineKind, Sheet
from tokenmizer_lsp.llm.failures import without_secrets
from tokenmizer_lsp.llm.prompt import GivenAnswer, GivenChange, GivenDecision

MAX_ITEMS = 100
_SPOKEN: tuple[LineKind, ...] = ("USER", "AI", "PLAN", "ANSWER", "COMMIT")
_STANDING: tuple[LineKind, ...] = ("EARLIER", "LATER")
_MAX_STATED, _MAX_CITED, _MAX_REJECTED, _MAX_FAULTS_TOLD = 12, 3, 4, 12
_MAX_TITLE_CHARS, _MAX_NAME_CHARS = 100, 60
_RANGE = re.compile(r" ?(\d{1,6})(?: ?[-–] ?(\d{1,6}))? ?")


def grounded(sheet: Sheet, answer: GivenAnswer) -> Reading:
    """Raises BadArgument, naming each fault, unless the whole answer fits the sheet."""
    if max(len(answer.decisions), len(answer.changes)) > MAX_ITEMS:
        raise BadArgument(f"an answer has at most {MAX_ITEMS} decisions and {MAX_ITEMS} changes")
    grounding = _Grounding(sheet)
    decisions = [grounding.decision(f"decisions[{n}]", d) for n, d in enumerate(answer.decisions)]
    changes = [grounding.change(f"changes[{n}]", c) for n, c in enumerate(answer.changes)]
    if faults := grounding.faults:
        more = f"; and {len(faults) - _MAX_FAULTS_TOLD} more" * (len(faults) > _MAX_FAULTS_TOLD)
        raise BadArgument("; ".join(faults[:_MAX_FAULTS_TOLD]) + more)
    linked = _with_successors(answer.decisions, decisions)
    return Reading(sheet.events, sheet.turns, linked, tuple(one for one in changes if one.edits))


def _with_successors(
    given: Sequence[GivenDecision], read: Sequence[ReadDecision]
) -> tuple[ReadDecision, ...]:
    """A decision that ends at a line which states another was replaced by that one."""
    found = list(read)
    for old, ended in enumerate(one.ended for one in given):
        stating = [n for n, one in enumerate(given) if n != old and ended in (one.best, *one.also)]
        if stating:
            new = min(stating, key=lambda n: given[n].best != ended)
            found[new] = replace(found[new], replaces=(*found[new].replaces, found[old].id))
            found[old] = replace(found[old], status="superseded")
    return tuple(found)


class _Grounding:
    """Goes on after a fault, so that a reader can mend them all at once."""

    def __init__(self, sheet: Sheet) -> None:
        self.faults: list[str] = []
        self._lines = sheet.lines
        self._words = " ".join(line.text for line in sheet.lines).casefold()
        self._changes_by_edit: dict[str, str] = {}

    def decision(self, where: str, given: GivenDecision) -> ReadDecision:
        stated = self._cited(f"{where}.best", [given.best], _SPOKEN)
        stated += self._cited(f"{where}.also", given.also, _SPOKEN)
        edits = self._edits(f"{where}.edits", given.edits)
        ended = self._cited(f"{where}.ended", [given.ended], (*_SPOKEN, "EDIT", "LATER"))
        repeated = self._cited(f"{where}.repeats", [given.repeats], _STANDING)
        is_users = any(line.speaker == "user" for line in stated)
        replaced = [
            line
            for line in self._cited(f"{where}.replaces", given.replaces, ("EARLIER",))
            if line.ended_by == "anyone" or (line.ended_by == "user" and is_users)
        ]
        # Once joined to the decision that it repeats, an ended one would end that too.
        repeated = [
            line
            for line in repeated
            if line not in (*replaced, *ended) and not (ended and line.ended_by != "anyone")
        ]
        statement = self._text(f"{where}.statement", given.statement, MAX_LABEL_CHARS)
        names = (clip(without_secrets(name), _MAX_NAME_CHARS) for name in given.rejected)
        rejected = dict.fromkeys(n for n in names if n and n.casefold() in self._words)
        return ReadDecision(
            stable_id("read", *(line.event for line in stated[:1]), statement),
            statement,
            _citations(stated, _MAX_STATED),
            _citations(self._cited(f"{where}.why", given.why, _SPOKEN), _MAX_CITED),
            tuple(line.event for line in edits),
            tuple(dict.fromkeys(path for line in edits for path in line.paths)),
            tuple(rejected)[:_MAX_REJECTED],
            rule=given.kind == "rule" and is_users,
            core=given.core,
            status=_status(ended),
            replaces=tuple(one for line in replaced for one in line.ids),
            restates=tuple(one for line in repeated for one in line.ids),
            ends=tuple(one for line in replaced for one in line.cited),
            repeats=tuple(one for line in repeated for one in line.cited),
        )

    def change(self, where: str, given: GivenChange) -> ReadChange:
        edits = sorted(self._edits(f"{where}.edits", given.edits), key=self._lines.index)
        for line in edits:
            if (other := self._changes_by_edit.setdefault(line.event, where)) != where:
                number = self._lines.index(line) + 1
                self.faults.append(f"{where}.edits: line {number} is in {other} too")
        return ReadChange(
            self._text(f"{where}.title", given.title, _MAX_TITLE_CHARS),
            tuple(ReadEdit(line.event, line.at, line.paths) for line in edits),
            _citations(self._cited(f"{where}.request", given.request, _SPOKEN), _MAX_CITED),
            _citations(self._cited(f"{where}.why", given.why, _SPOKEN), _MAX_CITED),
        )

    def _text(self, where: str, given: str, max_chars: int) -> str:
        text = clip(without_secrets(given[: max_chars * 10]).replace("`", ""), max_chars)
        if not any(map(str.isalnum, text)):
            self.faults.append(f"{where} has no words")
        return text

    def _cited(
        self, where: str, numbers: Iterable[int | None], kinds: Sequence[LineKind]
    ) -> list[Line]:
        found = []
        for number in dict.fromkeys(number for number in numbers if number is not None):
            if not 1 <= number <= len(self._lines):
                self.faults.append(f"{where}: there is no line {number}, only 1-{len(self._lines)}")
            elif (line := self._lines[number - 1]).kind not in kinds:
                wanted = " or ".join(kinds)
                self.faults.append(f"{where}: line {number} is {line.kind}, and must be {wanted}")
            else:
                found.append(line)
        return found

    def _edits(self, where: str, given: Iterable[int | str]) -> list[Line]:
        found = []
        for each in dict.fromkeys(given):
            span = _RANGE.fullmatch(each) if isinstance(each, str) else None
            if isinstance(each, int) or (span and not span[2]):
                found += self._cited(where, [int(each)], ("EDIT",))
            elif span and 1 <= int(span[1]) <= int(span[2]) <= len(self._lines):
                inside = self._lines[int(span[1]) - 1 : int(span[2])]
                found += [line for line in inside if line.kind == "EDIT"]
            else:
                shown, last = clip(each, 20), len(self._lines)
                self.faults.append(f"{where}: {shown!r} is not a line or a range within 1-{last}")
        return list(dict.fromkeys(found))


def _status(ended: Sequence[Line]) -> str:
    if not ended:
        return "active"
    return "superseded" if ended[0].kind == "LATER" else "invalidated"


def _citations(lines: Iterable[Line], limit: int) -> tuple[Citation, ...]:
    cited = dict.fromkeys(Citation(line.event, line.quote, line.speaker) for line in lines)
    return tuple(cited)[:limit]
