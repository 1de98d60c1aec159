"""The memory as seen from the code. Answers are kept until the graph or the text changes."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Edit, Event, Frame
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.graph.nodes import aged
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall import story
from tokenmizer_lsp.recall.cards import Card, EarlierFix, Style, Subject
from tokenmizer_lsp.recall.index import Wanted
from tokenmizer_lsp.recall.story import Story
from tokenmizer_lsp.store.search import SearchIndex
from tokenmizer_lsp.workspace.authorship import Authorship
from tokenmizer_lsp.workspace.line_tracking import Lines, Marks
from tokenmizer_lsp.workspace.live import same_error
from tokenmizer_lsp.workspace.references import reference_at

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory

CURRENT_DECISIONS = ("active", "contested")
LEAST_HOVERED = 0.6
"""Nobody asked for a hover, so it takes a surer decision than a look-up does."""
MAX_DECISIONS_PER_FILE = 200
MAX_EDITS_PER_FILE = 400
MAX_OPEN_ERRORS = 200
_MAX_CACHED = 2000
_CACHE_LIFE_S = 60
_MAX_FRAMES = 8

T = TypeVar("T")


class Place(NamedTuple):
    path: str
    line: int
    """From 0."""
    column: int = 0
    """In characters, from 0."""


class PlacedError(NamedTuple):
    node: Node
    place: Place


@dataclass(slots=True)
class _Shared:
    marks: Marks
    stamp: object = None
    answers: dict[Hashable, Any] | None = None


_SHARED: WeakKeyDictionary[Memory, _Shared] = WeakKeyDictionary()
_lines = lru_cache(maxsize=16)(Lines)
_authorship = lru_cache(maxsize=8)(Authorship)


@lru_cache(maxsize=16)
def _owners(fingerprints: tuple[str, ...], text: str) -> dict[int, int]:
    return _authorship(fingerprints).attribute(text)


@lru_cache(maxsize=16)
def split_lines(text: str) -> list[str]:
    return text.split("\n")


class Lookup:
    """Made afresh for each request. Paths are today's, and lines count from 0."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.branch = memory.checkout.branch()
        shared = _SHARED.get(memory) or _SHARED.setdefault(memory, _Shared(Marks(memory.folder)))
        # The time bounds how long a change to the tree that no watcher saw goes unnoticed.
        period = time.monotonic() // _CACHE_LIFE_S
        stamp = (memory.generation(), memory.tree.version, self.branch, period, memory.settings)
        answers = shared.answers
        if answers is None or shared.stamp != stamp or len(answers) > _MAX_CACHED:
            answers = {}
            shared.answers, shared.stamp = answers, stamp
        self._answers, self._marks = answers, shared.marks

    def style(self, *, markdown: bool = False, link: Callable[[str], str] | None = None) -> Style:
        newest_at = self._kept("newest", self.memory.store.newest_at)
        return Style(newest_at, markdown, link, self.branch)

    def line_text(self, path: str, line: int) -> str:
        lines = split_lines(self.memory.tree.shown_text(path) or "")
        return lines[line] if 0 <= line < len(lines) else ""

    def decisions(self, path: str) -> list[Node]:
        """A file's current decisions: pinned, chiefly about it, surest and newest first."""

        def find() -> list[Node]:
            names = self._names(path)
            found = self.memory.store.nodes(
                ["decision"], statuses=CURRENT_DECISIONS, files=names, limit=MAX_DECISIONS_PER_FILE
            )

            def rank(node: Node) -> tuple[bool, bool, int]:
                sureness = round(4 * node.confidence) + bool(node.rationale)
                return not node.pinned, node.files[0] not in names, -sureness

            return sorted(found, key=rank)

        return self._kept(("decisions", path), find)

    def edits(self, path: str) -> list[Event]:
        def find() -> list[Event]:
            store = self.memory.store
            hidden = store.hides_path and store.hides_path(path)
            return [] if hidden else store.edits(self._names(path), MAX_EDITS_PER_FILE)

        return self._kept(("edits", path), find)

    def writers(self, path: str) -> Mapping[int, Event]:
        """The edit that wrote each line that an assistant wrote."""
        if not (edits := self.edits(path)) or not (text := self.memory.tree.shown_text(path)):
            return {}
        known: tuple[str, dict[int, Event]] | None = self._answers.get(("writers", path))
        if not known or known[0] != text:
            bodies = (each.body for each in edits)
            anchors = tuple(body.anchors if isinstance(body, Edit) else "" for body in bodies)
            known = text, {line: edits[index] for line, index in _owners(anchors, text).items()}
            self._answers["writers", path] = known
        return known[1]

    def origin(self, path: str, line: int) -> Story | None:
        edit = self.writers(path).get(line)
        return self.story(edit) if edit else None

    def story(self, edit: Event) -> Story:
        def tell() -> Story:
            turns = self.memory.store.window_of(edit.id, story.TURNS_SEARCHED)
            return story.story_of(edit, turns, self.asking_turns(edit))

        return self._kept(("story", edit.id), tell)

    def asking_turns(self, event: Event) -> list[Turn]:
        """For a sub-agent's event: the main thread's turns up to that time."""
        turn = self.memory.store.turn_at(event.session, event.at) if event.agent else None
        return self.memory.store.window_of(turn.events[0].id, story.TURNS_SEARCHED) if turn else []

    def fixed(self, edit: Event, path: str) -> list[Node]:
        def resolved(**condition: Any) -> list[Node]:
            return self.memory.store.nodes(["error"], statuses=["resolved"], limit=100, **condition)

        here = self._kept(("resolved in", path), lambda: resolved(files=self._names(path)))
        then = self._kept(("resolved by", edit.session), lambda: resolved(session=edit.session))
        return story.fixed_by(edit, list({node.id: node for node in (*here, *then)}.values()))

    def line_decisions(self, path: str, line: int, told: Story | None) -> list[Node]:
        """Those recorded at this very line, then the file's that were made along with it."""
        in_file = self.decisions(path)
        at_line = [
            node
            for node in in_file
            if node.line and (place := self.place_of(node)) and place[:2] == (path, line)
        ]
        if not told:
            return at_line
        events = set(told.event_ids)
        along = [
            node
            for node in in_file
            if node not in at_line and any(each.event in events for each in node.evidence)
        ]
        return at_line + _closest_first(along, self.line_text(path, line))

    def card(self, path: str, line: int, column: int | None = None, *, whole_file: bool) -> Card:
        """A `column` makes it a hover."""
        told = self.origin(path, line)
        decisions = self.line_decisions(path, line, told)
        if whole_file:
            own = {node.id for node in decisions}
            others = [node for node in self.decisions(path) if node.id not in own]
            decisions += _closest_first(others, self.line_text(path, line))
        if column is not None:
            decisions = [n for n in decisions if n.pinned or n.confidence >= LEAST_HOVERED]
        return Card(
            story=told,
            fixed=self.fixed(told.edit, path) if told else (),
            earlier_fix=self._earlier_fix(path, line),
            subject=None if column is None else self._subject(path, line, column),
            decisions=decisions,
        )

    def open_errors(self) -> dict[str, list[Node]]:
        """This branch's open errors, newest first, by their file; "" for those with none."""

        return self._kept("open errors", self._open_errors)

    def errors_in(self, path: str) -> list[PlacedError]:
        """A file's open errors, without those whose line is gone."""
        found = self._kept(("errors", path), lambda: self._open_errors(self._names(path)))
        placed = ((node, self.place_of(node)) for node in found.get(path, ()))
        return [PlacedError(node, place) for node, place in placed if place]

    def place_of(self, node: Node) -> Place | None:
        frame = self._deepest_frame(node)
        return self._followed(node, frame) if frame else None

    def against_code(self, error: Node) -> Node:
        """An open error at its present line, or unverified if that code was changed or deleted."""
        if not self._is_on_this_branch(error):
            return error
        if place := self.place_of(error):
            moved = error.line and error.files and self.locate(error.files[0]) == place.path
            return replace(error, line=place.line + 1) if moved else error
        return replace(error, status="unverified") if self._had_code_of(error) else error

    def callers(self, node: Node) -> list[Place]:
        """Where an error's other frames are now."""
        deepest = self._deepest_frame(node)
        frames = node.failure.frames[:_MAX_FRAMES] if node.failure else ()
        places = (self._followed(node, each) for each in frames if each != deepest and each.line)
        return list(dict.fromkeys(filter(None, places)))

    def search(self, words: Sequence[str], node_type: str, limit: int) -> list[Node]:
        store = self.memory.store
        index = SearchIndex(store.db, store.nodes_numbered)
        return (
            index.nodes([Wanted((word,), 1.0) for word in words], [node_type], limit)
            if words
            else []
        )

    def _kept(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._answers:
            self._answers[key] = work()
        answer: T = self._answers[key]
        return answer

    def _names(self, path: str) -> list[str]:
        return self._kept(("names", path), lambda: self.memory.tree.names(path))

    def locate(self, recorded: str) -> str | None:
        return self._kept(("path", recorded), lambda: self.memory.tree.locate(recorded))

    def _open_errors(self, files: Sequence[str] = ()) -> dict[str, list[Node]]:
        by_path: dict[str, list[Node]] = {}
        store, newest_at = self.memory.store, self.style().newest_at
        for node in store.nodes(["error"], statuses=["open"], files=files, limit=MAX_OPEN_ERRORS):
            if self._is_on_this_branch(node) and aged(node, newest_at).status == "open":
                frame = self._deepest_frame(node)
                by_path.setdefault((frame and self.locate(frame.path)) or "", []).append(node)
        return by_path

    def _had_code_of(self, error: Node) -> bool:
        """Whether its line was once here. If not, this checkout may merely be behind."""
        frames = error.failure.frames if error.failure else ()
        if any(self._marks.has(_mark_key(error, each)) for each in frames[:1]):
            return True
        frame = self._deepest_frame(error)
        path = frame and self.locate(frame.path)
        if not path or (self.memory.tree.modified_at(path) or 0) <= error.latest.at:
            return False
        return any(edit.session == error.latest.session for edit in self.writers(path).values())

    def _is_on_this_branch(self, node: Node) -> bool:
        return not self.branch or node.latest.branch in ("", "HEAD", self.branch)

    def _deepest_frame(self, node: Node) -> Frame | None:
        if node.failure and node.failure.frames:
            return next((each for each in node.failure.frames if self.locate(each.path)), None)
        # A file that is merely named along with a stated error is not where it is.
        return (
            Frame(node.files[0], node.line) if node.files and (node.line or node.failure) else None
        )

    def _followed(self, node: Node, frame: Frame) -> Place | None:
        path = self.locate(frame.path)
        text = self.memory.tree.shown_text(path) if path else None
        if not path or text is None:
            return None
        if not frame.line:
            return Place(path, _test_line(text, node.failure.test if node.failure else ""))
        line = self._marks.follow(_mark_key(node, frame), _lines(text), frame.line - 1, frame.code)
        return None if line is None else Place(path, line, max(frame.column - 1, 0))

    def _subject(self, path: str, line: int, column: int) -> Subject | None:
        named = reference_at(self.memory.tree, path, self.line_text(path, line), column)
        if named.path and named.path != path:
            decisions, edits = self.decisions(named.path), self.edits(named.path)
            errors = len(self.errors_in(named.path))
            if decisions or errors or edits:
                return Subject(
                    named.path, decisions, errors, self.story(edits[0]) if edits else None
                )
        elif name := named.dependency:
            decisions = self._kept(("about", name), lambda: self._decisions_about(name))
            return Subject(name, decisions) if decisions else None
        return None

    def _decisions_about(self, dependency: str) -> list[Node]:
        found = self.search(terms(dependency), "decision", 40)
        return [node for node in found if node.current and _is_subject(dependency, node)]

    def _earlier_fix(self, path: str, line: int) -> EarlierFix | None:
        messages = [each.message for each in self.memory.live.in_file(path) if each.line == line]
        for node, place in self.errors_in(path):
            if place.line == line and node.failure:
                messages.append(node.failure.message)
        for message in messages[:3]:
            if fix := self._kept(("fix", message), partial(self._fix_of, message)):
                return fix
        return None

    def _fix_of(self, message: str) -> EarlierFix | None:
        alike = [
            node
            for node in self.search(terms(message)[:12], "error", 20)
            if node.status == "resolved"
            and node.fixed_by
            and same_error(message, node.failure.message if node.failure else node.label)
        ]
        if not (error := max(alike, key=lambda node: node.resolved_at, default=None)):
            return None
        fixes = [each for each in error.fixed_by if each.quote in error.files] or error.fixed_by
        paths = dict.fromkeys(self.locate(each.quote) or each.quote for each in fixes)
        edit = self.memory.store.event(fixes[-1].event)
        told = self.story(edit) if edit and isinstance(edit.body, Edit) else None
        return EarlierFix(error, tuple(paths)[:3], told)


def _mark_key(node: Node, frame: Frame) -> str:
    seen = node.latest if node.type == "error" else node.evidence[0]
    return f"{seen.event} {frame.line} {frame.path}"


@lru_cache(maxsize=2000)
def _label_terms(label: str) -> frozenset[str]:
    return frozenset(terms(label))


def _test_line(text: str, test: str) -> int:
    """For a failure that names a file but no line: where its test is declared, else the top."""
    name = re.split("::| > | › ", test)[-1].partition("[")[0].strip()
    found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) if name else None
    return text.count("\n", 0, found.start()) if found else 0


def _closest_first(decisions: list[Node], line_text: str) -> list[Node]:
    words = set(terms(line_text[:300]))
    return sorted(decisions, key=lambda node: -min(len(words & _label_terms(node.label)), 3))


def _is_subject(dependency: str, decision: Node) -> bool:
    """Whether a decision chooses for or against a package, and does not just share a word."""
    name = "[-_]".join(map(re.escape, re.split("[-_]", dependency)))
    chosen = (
        r"(?:^|`|\b(?:use|uses|using|adopt|add|keep|drop|remove|replace|pin|upgrade|chose|choose"
        r"|with|to|on|over|of|than|not|no|via|from) (?:the )?)"
    )
    pattern = re.compile(rf"{chosen}{name}(?![\w-])", re.IGNORECASE)
    return any(map(pattern.search, (decision.label, *decision.rejected)))
