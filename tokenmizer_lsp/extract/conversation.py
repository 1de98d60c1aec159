"""A stretch laid out for the trained models: its sentences, its edits, and how they stand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, groupby
from typing import get_args

import numpy as np

from tokenmizer_lsp.base.events import Command, Event, Todo, edits_in
from tokenmizer_lsp.base.facts import Passage
from tokenmizer_lsp.base.turns import Stretch
from tokenmizer_lsp.checks.commits import commits_of
from tokenmizer_lsp.checks.coverage import is_prose_file, is_test_file
from tokenmizer_lsp.prose.blocks import Form
from tokenmizer_lsp.prose.lines import SOURCES, lines, source_of
from tokenmizer_lsp.prose.reader import PROMPT_KINDS, Scores, prompt_chances, sentence_odds
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.weights import Array, Weights, logistic, table
from tokenmizer_lsp.prose.words import terms

MAX_SENTENCES = 1500
MAX_PAIRS = 300_000
"""Each sentence is compared with every other and with every edit. Beyond this many sentences, or
pairs of a sentence and an edit, the least promising sentences are left out."""
MAX_TERMS = 5000
"""Of more terms than this, texts are compared on those that most of them share."""

PROMPT, PROSE, PLAN, ANSWER, COMMIT = range(len(SOURCES))
DECISION, STATEMENT, REASON, REQUEST, OPEN, TITLE, CLEAR = range(len(Scores._fields))
_FORMS = get_args(Form)

_COUNTED = ("turn", "event", "edits", "commits", "todos", "runs", "failures")
PLACE = np.dtype([(name, "i4") for name in _COUNTED])
"""Where something happened: how many of each came before it."""


class Conversation:
    """Arrays named `said_…` have a row for each sentence, and `edit_…` for each edit."""

    def __init__(self, stretch: Stretch, weights: Weights) -> None:
        self.weights = weights
        self.turns = (*stretch.before, *stretch.turns)
        self.first_turn = len(stretch.before)
        """Earlier turns are context: they may hold a request or a reason, and yield nothing."""
        self.edits: list[Event] = []
        places = self._places()
        self.all_sentences = [s for turn in self.turns if not turn.abandoned for s in lines(turn)]
        self.all_odds = sentence_odds(self.all_sentences, weights)
        most = min(MAX_SENTENCES, MAX_PAIRS // max(len(self.edits), 1))
        promise = self.all_odds[:, :CLEAR].max(axis=1)
        self.kept = np.sort(np.argsort(-promise, kind="stable")[:most])
        self.sentences: list[Sentence] = [self.all_sentences[at] for at in self.kept]
        self.said_odds: Array = self.all_odds[self.kept]
        self.said_at: Array = np.array([places[s.event.id] for s in self.sentences], PLACE)
        self.edit_at: Array = np.array([places[event.id] for event in self.edits], PLACE)
        self.said_source: Array = np.array([SOURCES.index(source_of(s)) for s in self.sentences])
        self.turn_kinds = np.zeros((len(self.turns) + 1, len(PROMPT_KINDS)))
        """What each turn's prompt is. Zeros where there is none, as after the last turn."""
        prompts = {at: turn.prompt.text for at, turn in enumerate(self.turns) if turn.prompt}
        self.turn_kinds[list(prompts)] = prompt_chances(list(prompts.values()), weights)
        self._compare()

    def _places(self) -> dict[str, tuple[int, ...]]:
        places: dict[str, tuple[int, ...]] = {}
        commits = todos = runs = failures = 0
        for number, turn in enumerate(self.turns):
            for event in turn.events:
                counts = len(places), len(self.edits), commits, todos, runs, failures
                places[event.id] = (number, *counts)
                self.edits += [event] * bool(edits_in(event))
                commits += bool(commits_of(event))
                todos += isinstance(event.body, Todo) and event.body.status == "in_progress"
                runs += isinstance(event.body, Command) and bool(event.body.runs)
                failures += isinstance(event.body, Command) and event.body.verdict == "failed"
        return places

    def _compare(self) -> None:
        """The cosines between all sentences and edits, over their terms weighed by rarity."""
        said = [_terms(one.plain) for one in self.sentences]
        around = [
            sorted({*own, *_terms(one.heading), *_terms(one.lead_in)})
            for own, one in zip(said, self.sentences, strict=True)
        ]
        paths = [_terms(" ".join(map(_short_path, paths_of(event)))) for event in self.edits]
        written = list(map(_written_terms, self.edits, paths))
        vectors = self._vectors([*said, *around, *written, *paths], len(said))
        count = len(said)
        self.said_vectors, self.around_vectors, self.edit_vectors, self.path_vectors = np.split(
            vectors, [count, 2 * count, 2 * count + len(written)]
        )
        self.said_terms: Array = np.array([len(one) for one in said])
        self.alike: Array = self.said_vectors @ self.said_vectors.T
        np.fill_diagonal(self.alike, 0)

    def _vectors(self, texts: Sequence[list[str]], sentences: int) -> Array:
        """Unit vectors, less the columns of terms that only one text has."""
        flat = list(chain.from_iterable(texts))
        numbers = {term: n for n, term in enumerate(dict.fromkeys(flat))}
        columns = np.fromiter(map(numbers.__getitem__, flat), np.intp, len(flat))
        rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        counts = np.bincount(columns, minlength=len(numbers))
        rarity = self.weights.regressions["rarity"]
        known = np.array([rarity.rows.get(term, 0) for term in numbers], np.intp)
        weights = rarity.weights[known, 0] * np.log(2 + (len(texts) + 40) / (counts + 2))
        values = weights[columns]
        values /= np.sqrt(np.bincount(rows, values**2, len(texts)))[rows]
        # The first texts are repeated in the next, with their surroundings.
        holders = np.bincount(columns[rows >= sentences], minlength=len(numbers))
        shared = holders > 1
        shared[np.argsort(-holders, kind="stable")[MAX_TERMS:]] = False
        vectors = np.zeros((len(texts), int(shared.sum())), np.float32)
        used = shared[columns]
        vectors[rows[used], (np.cumsum(shared) - 1)[columns[used]]] = values[used]
        return vectors

    @cached_property
    def said_message(self) -> Array:
        """The number of each sentence's message."""
        return np.asarray(np.unique(self.said_at["event"], return_inverse=True)[1])

    @cached_property
    def edit_alike(self) -> Array:
        """For each edit and sentence, how alike the sentence is to what was written."""
        return np.asarray(self.edit_vectors @ self.said_vectors.T)

    @cached_property
    def edit_shape(self) -> Array:
        """What an edit is by itself: its kind of file, its size, and whether it is a touch-up."""
        touched: Counter[tuple[int, str]] = Counter()
        rows = []
        for event, turn in zip(self.edits, self.edit_at["turn"].tolist(), strict=True):
            edit = edits_in(event)[0]
            path = edit.final_path
            rows.append((
                is_prose_file(path), is_test_file(path), edit.change == "create",
                len(edit.anchors).bit_length(), len(edit.removed).bit_length(), touched[turn, path],
            ))  # fmt: skip
            touched[turn, path] += 1
        return np.array(rows, np.float32).reshape(-1, 6)

    @cached_property
    def said_shape(self) -> Array:
        """What a sentence is by itself: its wording's scores, its source and its place."""
        message = self.said_message
        sizes = np.bincount(message)[message]
        place = np.arange(len(message)) - np.searchsorted(message, message)
        forms = [
            (_FORMS.index(s.form), s.depth, s.place, len(s.plain), s.is_question,
             s.plain.endswith(":"), s.text.count("`"), bool(s.heading), s.plain.isascii())
            for s in self.sentences
        ]  # fmt: skip
        turns = self.said_at["turn"]
        ends_turn = message == message[np.searchsorted(turns, turns, "right") - 1]
        answering = (self.said_source == PROMPT) & (turns[:, None] + 1 == turns)
        return table(
            self.said_odds[:, :CLEAR], self.said_source, forms, self.said_terms,
            sizes, place, sizes - place,
            self.turn_kinds[turns], self.turn_kinds[turns + 1], ends_turn,
            (self.alike * answering).max(axis=1),
        )  # fmt: skip

    def context(self) -> Array:
        """The measures from which a sentence is judged again, now with all that is around it."""
        at, message, source = self.said_at, self.said_message, self.said_source
        chances = logistic(self.said_odds)[:, :REQUEST]
        elsewhere = self.alike * (message[:, None] != message)
        squared = elsewhere**2
        turn_edits = np.bincount(self.edit_at["turn"], minlength=len(self.turns) + 1)
        edit_events = np.concatenate([[-999], self.edit_at["event"], [9999]])
        padded = np.pad(chances, ((2, 2), (0, 0)))
        return table(
            self.said_shape,
            turn_edits[at["turn"]],
            turn_edits[at["turn"] + 1],
            np.cumsum(turn_edits)[at["turn"]] - at["edits"],
            edit_events[at["edits"] + 1] - at["event"],
            at["event"] - edit_events[at["edits"]],
            padded[1:-3], padded[3:-1], padded[:-4] + padded[4:],
            group_means(chances, message),
            group_means(chances, at["turn"]),
            squared @ chances / (squared.sum(axis=1, keepdims=True) + 0.05),
            squared @ chances,
            (elsewhere * chances[:, DECISION]).max(axis=1),
            (elsewhere > 0.3).sum(axis=1),
            np.tril(elsewhere).max(axis=1),
            np.triu(elsewhere).max(axis=1),
            *(elsewhere[:, source == one].max(axis=1, initial=0) for one in (PROMPT, COMMIT)),
            self.edit_alike.max(axis=0, initial=0),
            (self.path_vectors @ self.said_vectors.T).max(axis=0, initial=0),
            group_means(chances, np.cumsum([not one.place for one in self.sentences])),
            chances[:, DECISION] / chances[:, DECISION].max(),
            len(message),
            len(self.edits),
            sum(bool(turn.prompt) for turn in self.turns),
        )  # fmt: skip

    @cached_property
    def said_chances(self) -> Array:
        """For each sentence, the chances of DECISION, STATEMENT and REASON in its context."""
        measures = self.context()
        forests = (self.weights.forests[name] for name in Scores._fields[:REQUEST])
        return table(*(forest.chances(measures) for forest in forests))

    def passages(self) -> list[Passage]:
        chances = logistic(self.all_odds)[:, :REQUEST]
        chances[self.kept] = self.said_chances
        own = {event.id for turn in self.turns[self.first_turn :] for event in turn.events}
        return [
            Passage(one.plain, one.event.id, one.speaker, round(decision, 1), round(reason, 1))
            for one, (decision, _, reason) in zip(self.all_sentences, chances.tolist(), strict=True)
            if one.event.id in own
        ]

    def messages(self) -> Iterable[list[int]]:
        """The sentences of each message."""
        runs = groupby(range(len(self.sentences)), self.said_message.tolist().__getitem__)
        return (list(run) for _, run in runs)


def paths_of(event: Event) -> tuple[str, ...]:
    return tuple(dict.fromkeys(edit.final_path for edit in edits_in(event)))


def group_means(values: Array, groups: Array) -> Array:
    """For each row, the mean of its group's rows. Groups are numbered in rising order."""
    sizes = np.bincount(groups)
    sizes = sizes[sizes > 0]
    sums = np.add.reduceat(values, sizes.cumsum() - sizes)
    return np.repeat(sums / sizes[:, None], sizes, axis=0)


@lru_cache(maxsize=2048)
def _terms(text: str) -> list[str]:
    """Sorted, so that sums over them are the same in every process."""
    return sorted(set(terms(text)))


def _written_terms(event: Event, of_paths: list[str]) -> list[str]:
    found = set(of_paths)
    for edit in edits_in(event):
        found.update(edit.words, terms(" ".join(edit.names)))
    return sorted(found)


def _short_path(path: str) -> str:
    return " ".join(path.rsplit(".", 1)[0].split("/")[-2:])
