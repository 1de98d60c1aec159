"""The code as referee: whether the lines that some edits wrote are still in the checkout.

A line is followed through the edits and commits that moved it to another file or changed its
names. It is gone only when that leads nowhere.
"""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.display import day, one_line
from tokenmizer_lsp.base.events import Edit, Event, edits_in
from tokenmizer_lsp.base.facts import CodeState, Node
from tokenmizer_lsp.checks.coverage import is_prose_file, is_test_file
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.error_places import place_of
from tokenmizer_lsp.recall.lookup import Lookup, Place, edit_of, split_lines
from tokenmizer_lsp.recall.story import CLOCK_SLACK_S, words_of
from tokenmizer_lsp.workspace.anchors import essences
from tokenmizer_lsp.workspace.authorship import Authorship, is_import
from tokenmizer_lsp.workspace.commits import GitCommit, Touch
from tokenmizer_lsp.workspace.line_keys import keys_of, unpacked_removals, weight, written_keys

_MAX_EDITS = 12
_MAX_LINES_AN_EDIT = 80
_MAX_STEPS = 8
_MAX_FILES_SEARCHED = 500
_LEAST_LEFT = 1 / 3
"""A few lines of any code are met again by chance, so less than this is not its survival."""
_MOST = 0.5
_MOSTLY_REMOVAL = 3


@dataclass(frozen=True, slots=True)
class Verdict:
    code: CodeState = ""
    places: Sequence[Place] = ()
    """If it is present: the lines, in one file, of the first edit that is mostly still there."""
    commit: GitCommit | None = None
    """The commit that removed it, or if it is elsewhere, that holds it."""
    change: Change | None = None
    """The change that removed it."""
    branch: str = ""

    def note(self, newest_at: float) -> str:
        if self.code == "elsewhere":
            where = f"on {one_line(self.branch)}" if self.branch else ""
            return where or (f"in {self.commit.hash[:7]}" if self.commit else "")
        if self.commit:
            return f"removed by {self.commit.hash[:7]}, {day(self.commit.at, newest_at)}"
        if self.change:
            return f"removed by change {self.change.id}, {day(self.change.at, newest_at)}"
        return ""


def stands(lookup: Lookup, decision: Node, patience_s: float = 0) -> bool:
    """Whether a decision may be shown unasked, as how things are."""
    return decision.current and verdict(lookup, decision, patience_s).code in ("present", "")


def against_code(lookup: Lookup, decision: Node, patience_s: float) -> Node:
    """A decision with its `code`, and with the file and line where it lives today."""
    found = verdict(lookup, decision, patience_s)
    # A note stays at the line where it was recorded. Editing that line does not withdraw it.
    noted = place_of(lookup, decision) if decision.line else None
    if place := noted or _nearest(lookup, found.places, decision.label):
        files = (place.path, *decision.files)
        return replace(decision, code="present", files=files, line=place.line + 1)
    return replace(decision, code=found.code, code_note=found.note(lookup.newest_at))


def verdict(lookup: Lookup, decision: Node, patience_s: float = 0) -> Verdict:
    found = verdict_on(lookup, decision.edits[:_MAX_EDITS], patience_s)
    # A standing rule outlives the first code that followed it.
    return Verdict() if decision.rule and found.code != "present" else found


def verdict_on(lookup: Lookup, edits: Sequence[str], patience_s: float = 0) -> Verdict:
    """`patience_s` is how long to wait for git, which is asked only if lines are missing."""
    if not edits:
        return Verdict()
    key = ("verdict", *edits)
    known: tuple[_Basis, Verdict] | None = lookup.answers.get(key)
    if not known or not known[0].holds(lookup, patience_s):
        hearing = _Hearing(lookup, patience_s)
        known = lookup.answers[key] = hearing.basis, hearing.decide(edits)
    return known[1]


@dataclass(slots=True)
class _Written:
    """What one edit wrote in one file, and what has become of it."""

    event: Event
    edit: Edit
    path: str
    keys: frozenset[int]
    found: dict[int, Place]
    lost: dict[int, set[int]]
    """For each line that was not found: its key and those of the lines that took its place."""
    touches: Sequence[Touch] = ()


@dataclass(slots=True)
class _Basis:
    """What a verdict rests on. A lookup keeps it, so it must not refer back to the lookup."""

    stamps: dict[str, object]
    git_version: int | None = None
    """None if git was not asked."""

    def holds(self, lookup: Lookup, patience_s: float) -> bool:
        if self.git_version is not None:
            if patience_s:
                lookup.commits.refresh(lookup.generation, patience_s)
            if lookup.commits.version != self.git_version:
                return False
        return all(lookup.tree.stamp(path) == stamp for path, stamp in self.stamps.items())


class _Hearing:
    def __init__(self, lookup: Lookup, patience_s: float) -> None:
        self._lookup, self._patience_s = lookup, patience_s
        self.basis = _Basis({})

    def decide(self, edits: Sequence[str]) -> Verdict:
        events = list(filter(None, map(self._lookup.graph.event, edits)))
        everything = list(self._written(events))
        # Tests and documents outlive the code that they describe, and plans are deleted once done.
        tests = [each for each in everything if is_test_file(each.path)]
        code = [e for e in everything if not (is_test_file(e.path) or is_prose_file(e.path))]
        written = code or everything
        if written and not _survives(written):
            self._ask_git(written)
            for each in written:
                self._follow(each)
        if written and _survives(written):
            return Verdict("present", _home(written))
        # Code whose tests still stand was more likely rewritten than taken out.
        if not written or _mostly_removes(events) or (tests and _survives(tests)):
            return Verdict()
        found = self._missing(written)
        return found if code or found.code == "elsewhere" else Verdict()

    def _written(self, events: Sequence[Event]) -> Iterator[_Written]:
        lookup = self._lookup
        for event in events:
            # What its own later edits rewrote is no measure of it.
            later = (edit for other in events if other.at > event.at for edit in edits_in(other))
            rewritten = {key for edit in later for key in unpacked_removals(edit.removed)}
            for edit in edits_in(event):
                keys = written_keys(edit.anchors) - rewritten
                recorded = edit.final_path
                path = lookup.locate(recorded) or recorded
                if not keys or lookup.hides(path):
                    continue
                # Keys are checksums, so the lowest are a fair sample.
                keys = frozenset(sorted(keys)[:_MAX_LINES_AN_EDIT])
                lines = self._lines(path)
                found = {key: Place(path, lines[key]) for key in keys if key in lines}
                lost = {key: {key} for key in keys - found.keys()}
                yield _Written(event, edit, path, keys, found, lost)

    def _lines(self, path: str) -> dict[int, int]:
        tree = self._lookup.tree
        stamp = self.basis.stamps[path] = tree.stamp(path)
        known: tuple[object, dict[int, int]] | None = self._lookup.answers.get(("lines", path))
        if not known or known[0] != stamp:
            known = stamp, _lines_by_key(tree.shown_text(path) or "")
            self._lookup.answers["lines", path] = known
        return known[1]

    def _ask_git(self, written: Sequence[_Written]) -> None:
        lookup = self._lookup
        changed_at = max(lookup.tree.changed_at(each.path) for each in written)
        lookup.commits.refresh(lookup.generation, self._patience_s, changed_at)
        self.basis.git_version = lookup.commits.version

    def _follow(self, written: _Written) -> None:
        """Look for the lost lines under their later forms, and in the files that they moved to."""
        lookup, since = self._lookup, written.event.at - CLOCK_SLACK_S
        successors: dict[int, set[int]] = {}
        moved_to = set[str]()
        for event, removed in self._later_removals(written):
            for key, successor in removed.items():
                successors.setdefault(key, set()).add(successor)
            if removed.keys() & written.keys and (change := lookup.change_of(event.id)):
                moved_to.update(lookup.files_of(change))
        touches: list[Touch] = []
        asked, waiting = {0}, set(written.lost)
        for _ in range(_MAX_STEPS):
            new = [each for each in lookup.commits.touches(waiting) if each.commit.at >= since]
            touches += new
            asked |= waiting
            for touch in new:
                if touch.commit.here and not touch.added:
                    successors.setdefault(touch.key, set()).add(touch.successor)
            for forms in written.lost.values():
                forms |= {later for key in forms for later in successors.get(key, ()) if later}
            if not (waiting := set().union(*written.lost.values()) - asked):
                break
        written.touches = touches
        if not lookup.commits.in_git:
            moved_to.update(self._files_changed_after(written))
        self._find_in(written, written.path)
        for path in sorted(moved_to | _destinations(written, lookup.names(written.path))):
            self._find_in(written, lookup.locate(path) or path)
        self._find_wrapped(written)

    def _find_in(self, written: _Written, path: str) -> None:
        lines = self._lines(path) if written.lost else {}
        met = {
            key: Place(path, lines[form])
            for key, forms in written.lost.items()
            for form in forms
            if form in lines
        }
        # Another file must hold a good part of the code, and not just a common line or two.
        if path == written.path or weight(met) >= _LEAST_LEFT * weight(written.keys):
            written.found |= met
            written.lost = {key: forms for key, forms in written.lost.items() if key not in met}

    def _find_wrapped(self, written: _Written) -> None:
        """A formatter changes every key, but anchors are found across line breaks."""
        if weight(written.lost) > _MOST * weight(written.keys):
            text = self._lookup.tree.shown_text(written.path) or ""
            lines, keys = Authorship([written.edit.anchors]).attribute(text), keys_of(text)
            if weight(keys[line] for line in lines) > _MOST * weight(
                written_keys(written.edit.anchors)
            ):
                written.found |= dict.fromkeys(written.lost, Place(written.path, min(lines)))
                written.lost = {}

    def _files_changed_after(self, written: _Written) -> Iterator[str]:
        tree = self._lookup.tree
        alike = tree.files(posixpath.splitext(written.path)[1])
        changed = (path for path in alike if tree.changed_at(path) > written.event.at)
        return islice(changed, _MAX_FILES_SEARCHED)

    def _later_removals(self, written: _Written) -> Iterator[tuple[Event, dict[int, int]]]:
        """What each later edit of the file took out, oldest first."""
        for event in reversed(self._lookup.edits(written.path)):
            if (event.at, event.order) > (written.event.at, written.event.order):
                edit = edit_of(event)
                removed = unpacked_removals(edit.removed)
                if edit.change != "update" and not removed:
                    removed = dict.fromkeys(written.keys - written_keys(edit.anchors), 0)
                yield event, removed

    def _missing(self, written: Sequence[_Written]) -> Verdict:
        lookup = self._lookup
        added: Counter[GitCommit] = Counter()
        removed: Counter[GitCommit] = Counter()
        undone: Counter[str] = Counter()
        for each in written:
            names = lookup.names(each.path)
            origins = {form: key for key, forms in each.lost.items() for form in forms}
            homes = {*names, *_destinations(each, names)}
            kept = {(touch.commit, touch.key) for touch in each.touches if touch.added}
            for touch in (touch for touch in each.touches if touch.key in origins):
                if touch.added and touch.path in names:
                    added[touch.commit] += weight([touch.key])
                # A line that a commit moved or reworded was removed by a later one, if at all.
                is_lost = not touch.successor and (touch.commit, touch.key) not in kept
                if is_lost and touch.path in homes:
                    removed[touch.commit] += weight([touch.key])
            for event, taken in self._later_removals(each):
                if change := lookup.change_of(event.id):
                    undone[change.id] += weight(k for k in origins.keys() & taken if not taken[k])
        enough = _LEAST_LEFT * sum(weight(each.lost) for each in written)
        adding = [commit for commit, size in added.most_common() if size >= enough]
        removing = [commit for commit, size in removed.most_common() if size >= enough]
        undoing = next((name for name, size in undone.most_common(1) if size >= enough), "")
        change = lookup.graph.changes(id=undoing)[0] if undoing else None
        if here := [commit for commit in removing if commit.here]:
            return Verdict("gone", commit=here[0] if here[0].hash else None, change=change)
        first = written[0].event
        if change and change == lookup.change_of(first.id):
            # Work that rewrote its own first draft may well have kept to the decision.
            return Verdict()
        if change or any(commit.here for commit in adding):
            # Code that many small edits have worn down may still do what it did.
            is_doubtful = not change and _share_left(written) > _LEAST_LEFT / 2
            return Verdict() if is_doubtful else Verdict("gone", change=change)
        other_branch = lookup.branch and first.branch not in ("", "HEAD", lookup.branch)
        if adding or other_branch:
            branch = first.branch if other_branch else ""
            return Verdict("elsewhere", commit=next(iter(adding), None), branch=branch)
        # A file that was never seen here may be ignored by git, or on another machine.
        return Verdict("gone" if any(self._lines(each.path) for each in written) else "")


def _destinations(written: _Written, names: Sequence[str]) -> set[str]:
    """The files that gained the lines when their own lost them, or before it had them in git."""
    here = [touch for touch in written.touches if touch.commit.here]
    losing = {(touch.commit, touch.key) for touch in here if not touch.added}
    committed = {touch.key for touch in here if touch.added and touch.path in names}
    return {
        touch.path
        for touch in here
        if touch.added and ((touch.commit, touch.key) in losing or touch.key not in committed)
    }


def _mostly_removes(events: Sequence[Event]) -> bool:
    """The few lines that such work leaves behind can go without undoing it."""
    edits = [edit for event in events for edit in edits_in(event)]
    taken = {key for edit in edits for key in unpacked_removals(edit.removed)}
    put = {key for edit in edits for key in written_keys(edit.anchors)}
    return weight(taken - put) > _MOSTLY_REMOVAL * weight(put)


def _survives(written: Sequence[_Written]) -> bool:
    """Enough of it all is left, or most of what its most relevant edit wrote."""
    return _share_left(written[:1]) > _MOST or _share_left(written) >= _LEAST_LEFT


def _share_left(written: Sequence[_Written]) -> float:
    return sum(weight(each.found) for each in written) / sum(weight(each.keys) for each in written)


def _home(written: Sequence[_Written]) -> list[Place]:
    left = [each for each in written if each.found]
    found = min(left, key=lambda each: weight(each.found) <= _MOST * weight(each.keys)).found
    path = Counter(place.path for place in found.values()).most_common(1)[0][0]
    return sorted(place for place in found.values() if place.path == path)


def _nearest(lookup: Lookup, places: Sequence[Place], label: str) -> Place | None:
    """The first of the lines that share most words with a label. An import is the last choice."""

    def choose() -> Place:
        lines, words = split_lines(lookup.tree.shown_text(places[0].path) or ""), words_of(label)

        def fit(place: Place) -> tuple[bool, int]:
            line = "".join(lines[place.line : place.line + 1])[:300]
            return not is_import(essences(line)[0]), len(words.intersection(terms(line)))

        return max(places, key=fit)

    return lookup.kept(("nearest", label, *places), choose) if places else None


@lru_cache(maxsize=8)
def _lines_by_key(text: str) -> dict[int, int]:
    """The first line that has each key."""
    return {key: line for line, key in reversed(list(enumerate(keys_of(text)))) if key}
