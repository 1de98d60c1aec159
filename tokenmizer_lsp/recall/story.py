"""The story of an edit or a change: its title, request and reason, its decisions and commits."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import Edit, Event, edits_in
from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.lookup import Lookup, edit_of
from tokenmizer_lsp.workspace.commits import GitCommit
from tokenmizer_lsp.workspace.line_keys import unpacked_removals, weight, written_keys

CLOCK_SLACK_S = 120
"""How much earlier than an edit the commit that holds it may seem."""
_MAX_FIXING_EDITS = 3
_MAX_LINKING_LINES = 60
_LEAST_COMMITTED = 0.3
_NEAR_THE_BEST = 0.6
_LEAST_SUBJECT_WORDS = 3
_MAX_TITLE_CHARS = 90
_REPEATED_SHARE = 0.75


@dataclass(frozen=True, slots=True)
class Story:
    edit: Event
    change: Change | None = None
    title: str = ""
    request: str = ""
    reason: str = ""
    commit: str = ""


def story_of(lookup: Lookup, edit: Event) -> Story:
    def tell() -> Story:
        change = lookup.change_of(edit.id)
        if not change:
            return Story(edit)
        own = next(each for each in change.edits if each.event == edit.id)
        commits = [*commits_of_edit(lookup, edit.at, edit_of(edit)), *_printed(lookup, change)]
        commit = min(commits, key=lambda each: not each.here, default=None)
        request, reason = (quote.text if quote else "" for quote in (own.request, own.reason))
        title = title_of(lookup, change)
        return Story(edit, change, title, request, reason, commit.hash if commit else "")

    return lookup.kept(("story", edit.id, edit_of(edit).path), tell)


def title_of(lookup: Lookup, change: Change) -> str:
    """Its own title, or a commit's subject where that title is missing or only the request."""

    def choose() -> str:
        asked = change.request.text if change.request else ""
        if change.title and (change.grade == "confirmed" or not repeats(change.title, asked)):
            return change.title
        subjects = (each.subject for each in commits_of(lookup, change))
        telling = (each for each in subjects if len(each.split()) >= _LEAST_SUBJECT_WORDS)
        return clip(next(telling, change.title), _MAX_TITLE_CHARS)

    return lookup.kept(("title", change.id), choose)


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
        events = filter(None, (lookup.graph.event(edit.event) for edit in change.edits))
        edits = ((event.at, edit) for event in events for edit in edits_in(event))
        found = _printed(lookup, change)
        if lookup.commits.in_git:
            found += [each for at, edit in edits for each in commits_of_edit(lookup, at, edit)]
        return sorted(dict.fromkeys(found), key=lambda each: (not each.here, each.at))

    return lookup.kept(("commits", change.id), find)


def commits_of_edit(lookup: Lookup, at: float, edit: Edit) -> list[GitCommit]:
    """The first commit to hold an edit's lines in this checkout's history, and the first outside.

    Going by the lines finds one that was made by hand, amended, rebased or squashed.
    """
    written = written_keys(edit.anchors)
    lines = written or unpacked_removals(edit.removed).keys()
    keys = sorted(lines, key=lambda key: (-weight([key]), key))[:_MAX_LINKING_LINES]
    path = edit.moved_to or edit.path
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
    """The errors that this edit can be credited with: it touched their file, or stood alone."""

    def resolved(session: str = "", files: Sequence[str] = ()) -> list[Node]:
        return lookup.graph.nodes(
            ["error"], statuses=["resolved"], session=session, files=files, limit=100
        )

    def find() -> list[Node]:
        here = lookup.kept(("resolved in", path), lambda: resolved(files=lookup.names(path)))
        then = lookup.kept(("resolved by", edit.session), lambda: resolved(edit.session))
        return [
            error
            for error in {node.id: node for node in (*here, *then)}.values()
            if any(evidence.event == edit.id for evidence in error.fixed_by)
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


@lru_cache(maxsize=2000)
def words_of(text: str) -> frozenset[str]:
    return frozenset(terms(text))
