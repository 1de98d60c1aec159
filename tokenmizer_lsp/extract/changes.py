"""Grouping a stretch's edits into changes, each with its title, request, reason and commits."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from tokenmizer_lsp.base.changes import Change, ChangeCommit, ChangeEdit, CheckResult, Quote
from tokenmizer_lsp.base.events import Command, Event, edits_in, stable_id
from tokenmizer_lsp.base.facts import MAX_RATIONALE_CHARS
from tokenmizer_lsp.checks.commits import commits_of
from tokenmizer_lsp.extract.conversation import (
    ANSWER,
    PROMPT,
    PROSE,
    Conversation,
    group_means,
    paths_of,
)
from tokenmizer_lsp.extract.explanations import Explanations
from tokenmizer_lsp.prose import cues
from tokenmizer_lsp.prose.labels import bare, capitalised, fitted, label_of
from tokenmizer_lsp.prose.weights import Array, table
from tokenmizer_lsp.prose.words import terms

LEAST_REQUEST, LEAST_REASON, LEAST_TITLE = 0.1, 0.4, 0.4
"""Below these chances, nothing is said."""
SURE_REQUEST = 0.4
PLAIN_REQUEST = 0.9
"""A prompt that is this likely to be a request is taken for one without doubt."""
MAX_TITLE_CHARS = 80
MAX_REQUEST_CHARS = 220
RARE = 5.3
"""The rarity of a term that one sentence in two hundred has."""

# A command or a skill that opens a prompt says how to work, and what follows it says on what.
_INVOCATION = re.compile(r"(?:[/$][a-z][\w:-]{2,60} +)+(?=\S+ \S+ \S)")


def boundaries(explained: Explanations) -> Array:
    """For each edit but the first, the measures of whether it starts another piece of work."""
    conversation = explained.conversation
    at, count = conversation.edit_at, len(conversation.edits)
    steps = np.arange(count)[:, None] - np.arange(count)
    before, after = 0.7 ** np.abs(steps) * (steps > 0), 0.7 ** np.abs(steps) * (steps <= 0)
    requests = explained.chances("request")
    aspects = (
        conversation.edit_vectors, conversation.path_vectors, explained.narration_alike, requests,
        explained.chances("why"),
    )  # fmt: skip
    asked = np.cumsum(conversation.turn_kinds, axis=0)[at["turn"]]
    return table(
        *(np.diff(at[name]) for name in at.dtype.names or ()),
        np.diff(explained.following),
        conversation.edit_shape[1:],
        conversation.edit_shape[:-1],
        np.diff(asked, axis=0),
        conversation.turn_kinds[at["turn"][1:]],
        *(_cosines(one[1:], one[:-1]) for one in aspects),
        *(_cosines(before @ one, after @ one)[1:] for one in aspects),
        np.diff(requests.argmax(axis=1)),
        requests.max(axis=1)[1:],
        np.bincount(at["turn"])[at["turn"]][1:],
        np.bincount(at["turn"])[at["turn"]][:-1],
    )


def _cosines(one: Array, other: Array) -> Array:
    lengths = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return np.asarray((one * other).sum(axis=1) / (lengths + 1e-6))


def pieces_of_work(explained: Explanations) -> Array:
    """The number of each edit's change."""
    conversation = explained.conversation
    if len(conversation.edits) < 2:
        return np.zeros(len(conversation.edits), int)
    starts = conversation.weights.forests["boundary"].chances(boundaries(explained)) > 0.5
    starts |= _fresh_starts(conversation)[1:]
    starts |= np.diff(conversation.edit_at["turn"] >= conversation.first_turn)
    starts |= np.diff(conversation.edit_at["commits"]) > 0
    return np.concatenate([[0], np.cumsum(starts)])


def _fresh_starts(conversation: Conversation) -> Array:
    """The first edits of turns that plainly ask for something, and touch other files."""
    turns = conversation.edit_at["turn"].tolist()
    paths: dict[int, set[str]] = {}
    for turn, event in zip(turns, conversation.edits, strict=True):
        paths.setdefault(turn, set()).update(paths_of(event))
    fresh = [
        turns.index(turn)
        for previous, turn in pairwise(paths)
        if conversation.turn_kinds[turn, 0] > PLAIN_REQUEST and not paths[previous] & paths[turn]
    ]
    return np.isin(np.arange(len(turns)), fresh)


def _plain_explanations(explained: Explanations) -> tuple[Array, Array, Array]:
    """The chances of requests, reasons and titles, raised where the events leave no doubt.

    That is a plain request of one sentence that opens the edit's turn, and a reason that is all
    the assistant said just before the edit.
    """
    conversation = explained.conversation
    message, turns = conversation.said_message, conversation.said_at["turn"]
    is_alone = np.bincount(message)[message] == 1
    asks = is_alone & (conversation.said_source == PROMPT)
    asks &= conversation.turn_kinds[turns, 0] > PLAIN_REQUEST
    explains = is_alone & (conversation.said_source == PROSE)
    for at in np.flatnonzero(explains):
        explains[at] = bool(cues.EXPLAINS.search(conversation.sentences[at].plain))
    opens = asks & (explained.apart["turn"] == 0)
    return (
        np.maximum(explained.chances("request"), 0.7 * opens),
        np.maximum(explained.chances("why"), 0.7 * explains * (explained.apart["event"] == 1)),
        explained.chances("title") * (1 + opens) * (conversation.said_source != ANSWER),
    )


def _outlived_remarks(explained: Explanations) -> Array:
    """What is said between two edits of a turn is about the step at hand, and not later ones."""
    same_turn, since = explained.apart["turn"] == 0, explained.apart["edits"]
    is_midway = (same_turn & (since < 0)).any(axis=0) & (same_turn & (since >= 0)).any(axis=0)
    return np.asarray(is_midway & (since > 0))


def changes_of(explained: Explanations, pieces: Array) -> list[Change]:
    conversation = explained.conversation
    requests, reasons, titles = _plain_explanations(explained)
    # An edit is explained by what suits its whole change as much as by what suits it alone.
    requests = (requests + group_means(requests, pieces)) / 2
    reasons = (reasons + group_means(reasons, pieces)) / 2 * ~_outlived_remarks(explained)
    events = [event for turn in conversation.turns for event in turn.events]
    positions = [*conversation.edit_at["event"].tolist(), len(events)]
    changes = []
    for piece in np.unique(pieces[conversation.edit_at["turn"] >= conversation.first_turn]):
        own = np.flatnonzero(pieces == piece)
        request = _request(conversation, requests[own].mean(axis=0))
        commits = _commits(
            events[positions[own[-1]] :], positions[own[-1] + 1] - positions[own[-1]]
        )
        # The subject of a commit that also holds other changes may be about those.
        shares_commit = (
            conversation.edit_at["commits"] == conversation.edit_at["commits"][own[0]]
        ).sum()
        subject = commits[0].subject if commits and 2 * len(own) > shares_commit else ""
        title = _title(conversation, subject, titles[own].mean(axis=0))
        edits = []
        for at in own:
            event, reason = conversation.edits[at], _reason(conversation, reasons[at])
            asked = _request(conversation, requests[at])
            if asked and not _is_on_topic(conversation, asked, event, title, reason):
                asked = replace(asked, sure=False)
            edits.append(ChangeEdit(event.id, paths_of(event), asked, reason))
        changes.append(
            _change(
                [conversation.edits[at] for at in own],
                edits,
                title,
                request,
                _reason(conversation, reasons[own].mean(axis=0)),
                commits,
                events[positions[own[0]] : positions[own[-1] + 1]],
            )
        )
    return changes


def unexplained_changes(conversation: Conversation) -> list[Change]:
    """Where nothing was said, each turn's edits are one change."""
    changes = []
    for turn in conversation.turns[conversation.first_turn :]:
        if own := [event for event in turn.events if paths_of(event)]:
            edits = [ChangeEdit(event.id, paths_of(event)) for event in own]
            changes.append(_change(own, edits, "", None, None, (), turn.events))
    return changes


def change_id(first_edit: Event) -> str:
    return stable_id("change", first_edit.id)[:12]


def _change(
    events: Sequence[Event],
    edits: Sequence[ChangeEdit],
    title: str,
    request: Quote | None,
    reason: Quote | None,
    commits: tuple[ChangeCommit, ...],
    meanwhile: Sequence[Event],
) -> Change:
    first = events[0]
    runs = (run for e in meanwhile if isinstance(e.body, Command) for run in e.body.runs)
    checks = {run.check: CheckResult(run.check, run.passed) for run in runs}
    return Change(
        change_id(first), title, first.assistant, first.session, first.at,
        events[-1].at, tuple(edits), request, reason, commits, tuple(checks.values()), first.branch,
        bool(first.agent),
    )  # fmt: skip


def _commits(later: Sequence[Event], until_next_change: int) -> tuple[ChangeCommit, ...]:
    """The first commit after a change's last edit, and any others before the next change."""
    found: list[ChangeCommit] = []
    for steps, event in enumerate(later):
        if found and steps >= until_next_change:
            break
        for commit in commits_of(event):
            found.append(ChangeCommit(commit.hash, commit.message.partition("\n")[0], event.id))
    return tuple(found)


def _request(conversation: Conversation, chances: Array) -> Quote | None:
    """The likeliest sentence, with the likely ones of the same message for which there is room."""
    said, message = conversation.sentences, conversation.said_message
    totals = np.bincount(message, chances)[message]
    best = int((chances + totals).argmax())
    if totals[best] < LEAST_REQUEST:
        return None
    taken, room = [best], MAX_REQUEST_CHARS - len(said[best].plain)
    others = np.flatnonzero((message == message[best]) & (chances > 0.15 * chances[best]))
    for at in sorted(others.tolist(), key=chances.item, reverse=True)[:4]:
        if at != best and len(said[at].plain) < room:
            taken.append(at)
            room -= len(said[at].plain) + 3
    taken.sort()
    text = said[taken[0]].plain + "".join(
        (" " if at == previous + 1 else " … ") + said[at].plain for previous, at in pairwise(taken)
    )
    if invoked := _INVOCATION.match(text):
        text = text[invoked.end() :].strip('"')
    is_sure = bool(chances[taken].sum() >= SURE_REQUEST)
    return Quote(
        fitted(text, MAX_RATIONALE_CHARS), said[best].event.id, said[best].speaker, is_sure
    )


def _is_on_topic(
    conversation: Conversation, request: Quote, edit: Event, title: str, reason: Quote | None
) -> bool:
    """Whether a request names anything of the work. "Move on to the next one" does not."""
    written = [f"{one.path} {' '.join(one.words)}" for one in edits_in(edit)]
    about = terms(" ".join([title, reason.text if reason else "", *written]))
    rarity = conversation.weights.regressions["rarity"]
    shared = set(terms(request.text)).intersection(about)
    return any(rarity.weights[rarity.rows.get(term, 0), 0] > RARE for term in shared)


def _reason(conversation: Conversation, chances: Array) -> Quote | None:
    best = int(chances.argmax())
    if chances[best] < LEAST_REASON:
        return None
    sentence = conversation.sentences[best]
    text = fitted(bare(sentence.plain).rstrip(":"), MAX_RATIONALE_CHARS)
    return Quote(text, sentence.event.id, sentence.speaker)


def _title(conversation: Conversation, subject: str, chances: Array) -> str:
    if not subject and chances.max() >= LEAST_TITLE:
        subject = label_of(conversation.sentences[chances.argmax()].plain).text
    return capitalised(fitted(bare(subject), MAX_TITLE_CHARS))
