"""The story of an edit or a change: its title, request and reason, its decisions and commits."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tokenmizer_lsp.base.changes import Change, ChangeEdit
from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import Edit, Event, edits_in
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.prose.labels import capitalised
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.lookup import Lookup, edit_of
from tokenmizer_lsp.workspace.commits import GitCommit
from tokenmizer_lsp.workspace.line_keys import unpacked_removals, weight, written_keys

CLOCK_SLACK_S = 120
"""How much earlier than an edit the commit that holds it may seem."""
_MAX_FIXING_EDITS = 3
_MAX_FIXING_LINES = 15
_MAX_LINKING_LINES = 60
_LEAST_COMMITTED = 0.3
_NEAR_THE_BEST = 0.6
_LEAST_SUBJECT_WORDS = 3
_LEAST_SHARED_WORDS = 2
_MAX_TITLE_CHARS = 90
_TITLE_EDITS = 5
_CONVENTIONAL_PREFIX = re.compile(r"^[a-z]{2,9}(?:\([^)]*\))?!?: ")
_REPEATED_SHARE = 0.75


@dataclass(frozen=True, slots=True)
class Story:
    edit: Event
    change: Change | None = None
    title: str = ""
    request: str = ""
    reason: str = ""
    commit: str = ""
    request_is_sure: bool = True


def story_of(lookup: Lookup, edit: Event) -> Story:
    def tell() -> Story:
        change = lookup.change_of(edit.id)
        if not change:
            return Story(edit)
        own = next(each for each in change.edits if each.event == edit.id)
        commits = [*commits_of_edit(lookup, edit, edit_of(edit)), *_printed(lookup, change)]
        commit = min(commits, key=lambda each: not each.here, default=None)
        request, reason = (quote.text if quote else "" for quote in (own.request, own.reason))
        title = title_of(lookup, change)
        is_sure = not own.request or own.request.sure
        return Story(edit, change, title, request, reason, commit.hash if commit else "", is_sure)

    return lookup.kept(("story", edit.id, edit_of(edit).path), tell)


def title_of(lookup: Lookup, change: Change) -> str:
    """The subject of a commit that is mostly this change, or else the title that it was given.

    A larger commit's subject is better than no title, or one that only repeats the request, as
    long as it speaks of this work.
    """

    def choose() -> str:
        own = "" if lookup.commits.is_routine(change.title) else change.title
        if own and (
            change.grade == "confirmed" or any(repeats(own, c.subject) for c in change.commits)
        ):
            return own
        commits = _linked(lookup, change.edits[:_TITLE_EDITS])
        commit = min(commits, key=lambda each: (not each.here, each.at), default=None)
        if not commit or not (subject := subject_of(lookup, commit)):
            return own
        is_bare = not own or repeats(own, change.request.text if change.request else "")
        is_its_own = 2 * len(change.files) >= commit.files
        quotes = [quote.text for quote in (change.request, change.reason) if quote]
        about = words_of(" ".join([own, *quotes, *change.files]))
        is_on_topic = len(words_of(subject) & about) >= _LEAST_SHARED_WORDS
        return subject if is_its_own or (is_bare and is_on_topic) else own

    return lookup.kept(("title", change.id), choose)


def subject_of(lookup: Lookup, commit: GitCommit) -> str:
    """A commit's subject as a title. Empty if it is routine, or too short to say anything."""
    subject = _CONVENTIONAL_PREFIX.sub("", commit.subject)
    if lookup.commits.is_routine(commit.subject) or len(subject.split()) < _LEAST_SUBJECT_WORDS:
        return ""
    return clip(capitalised(subject), _MAX_TITLE_CHARS)


def name_of(lookup: Lookup, change: Change) -> str:
    """What to call a change in a list, where it cannot go without a name."""
    if title := title_of(lookup, change):
        return title
    if change.request:
        return clip(change.request.text, _MAX_TITLE_CHARS)
    names = list(dict.fromkeys(map(posixpath.basename, lookup.files_of(change))))
    more = f" and {len(names) - 2} more" if len(names) > 2 else ""
    return f"Edits to {', '.join(names[:2])}{more}"


def commits_of(lookup: Lookup, change: Change) -> list[GitCommit]:
    """Those that hold its lines or that its session printed. This checkout's come first."""

    def find() -> list[GitCommit]:
        found = [*_printed(lookup, change), *_linked(lookup, change.edits)]
        return sorted(dict.fromkeys(found), key=lambda each: (not each.here, each.at))

    return lookup.kept(("commits", change.id), find)


def commits_of_edit(lookup: Lookup, event: Event, edit: Edit) -> list[GitCommit]:
    """The first commit to hold an edit's lines in this checkout's history, and the first outside.

    Going by the lines finds one that was made by hand, amended, rebased or squashed.
    """
    return lookup.kept(("linked", event.id, edit.path), lambda: _holding(lookup, event.at, edit))


def _holding(lookup: Lookup, at: float, edit: Edit) -> list[GitCommit]:
    written = written_keys(edit.anchors)
    lines = written or unpacked_removals(edit.removed).keys()
    keys = sorted(lines, key=lambda key: (-weight([key]), key))[:_MAX_LINKING_LINES]
    path = edit.final_path
    today = lookup.locate(path)
    held: Counter[GitCommit] = Counter()
    for touch in lookup.commits.touches(keys, [path, *(lookup.names(today) if today else ())]):
        commit = touch.commit
        if commit.hash and touch.added == bool(written) and commit.at >= at - CLOCK_SLACK_S:
            held[commit] += weight([touch.key])
    found = []
    for here in (True, False):
        among = {commit: size for commit, size in held.items() if commit.here == here}
        least = max(
            _LEAST_COMMITTED * weight(keys), _NEAR_THE_BEST * max(among.values(), default=0)
        )
        found += [commit for commit, size in among.items() if size >= least][:1]
    return found


def _linked(lookup: Lookup, edits: Sequence[ChangeEdit]) -> Iterator[GitCommit]:
    for own in edits if lookup.commits.in_git else ():
        if event := lookup.graph.event(own.event):
            for edit in edits_in(event):
                yield from commits_of_edit(lookup, event, edit)


def _printed(lookup: Lookup, change: Change) -> list[GitCommit]:
    return [
        lookup.commits.named(each.hash) or GitCommit(each.hash, change.until, each.subject, False)
        for each in change.commits
        if each.hash
    ]


def decisions_of(lookup: Lookup, change: Change) -> list[Node]:
    """Those that the change carried out, whatever became of them: the surest first."""

    def find() -> list[Node]:
        found = lookup.graph.decisions_of([edit.event for edit in change.edits])
        return sorted(found, key=sureness)

    return lookup.kept(("decided", change.id), find)


def sureness(decision: Node) -> tuple[bool, bool, float]:
    """Sorts the pinned first, then the confirmed, then the likeliest."""
    return not decision.pinned, decision.grade != "confirmed", -decision.confidence


def fixed_by(lookup: Lookup, edit: Event, path: str) -> list[Node]:
    """The errors that this edit can be credited with: it touched their file, or stood alone.

    A large edit is credited with none, since most of its lines had no part in the fix. A test
    that failed and passed again during the change was a step on the way, and explains nothing.
    """

    def resolved(session: str = "", files: Sequence[str] = ()) -> list[Node]:
        return lookup.graph.nodes(
            ["error"], statuses=["resolved"], session=session, files=files, limit=100
        )

    def find() -> list[Node]:
        if len(written_keys(edit_of(edit).anchors)) > _MAX_FIXING_LINES:
            return []
        began = change.at if (change := lookup.change_of(edit.id)) else edit.at
        here = lookup.kept(("resolved in", path), lambda: resolved(files=lookup.names(path)))
        then = lookup.kept(("resolved by", edit.session), lambda: resolved(edit.session))
        return [
            error
            for error in {node.id: node for node in (*here, *then)}.values()
            if any(evidence.event == edit.id for evidence in error.fixed_by)
            and (error.at <= began or not (error.failure and error.failure.test))
            and len(error.fixed_by) <= _MAX_FIXING_EDITS
            and (edit_of(edit).path in error.files or len({e.quote for e in error.fixed_by}) == 1)
        ]

    return lookup.kept(("fixed", edit.id, path), find)


def repeats(text: str, other: str) -> bool:
    """Whether a text says little that another has not."""
    words = words_of(text)
    if not words:
        return text.strip(" .…") in other
    return len(words & words_of(other)) >= _REPEATED_SHARE * len(words)


@lru_cache(maxsize=4000)
def words_of(text: str) -> frozenset[str]:
    return frozenset(terms(text))
