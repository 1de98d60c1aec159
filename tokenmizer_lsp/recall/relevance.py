"""Which of the things that were said about a change bear on one line of it."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

from tokenmizer_lsp.base.facts import Node
from tokenmizer_lsp.prose.labels import content
from tokenmizer_lsp.prose.paths import paths_in
from tokenmizer_lsp.prose.words import identifiers
from tokenmizer_lsp.recall.lookup import Lookup, split_lines
from tokenmizer_lsp.recall.referee import stands
from tokenmizer_lsp.recall.story import Story, decisions_of, words_of

_MAX_DECISIONS = 2
_SMALL_CHANGE_EDITS = 4
"""A change of more edits does several things, and what is said of it may concern any of them."""
_NEAR_LINES = 8
_LINES_ABOVE, _LINES_BELOW = 40, 15
"""Where a name may stand and still be this line's business: roughly its function."""
_LEAST_SHARED_WORDS = 2
_LEAST_SHARE = 0.3
"""How much of what a guessed decision chooses must be named in the lines nearby."""
_LEAST_CONFIDENCE = 0.25


@dataclass(frozen=True)
class Spot:
    """A line, with the story of the edit that wrote it."""

    lookup: Lookup
    story: Story
    path: str
    line: int

    def decisions(self) -> list[Node]:
        """Those that stand, the ones tied to this edit first. Only the first may be a guess."""
        change, edit = self.story.change, self.story.edit.id
        fitting = filter(self._bears_on_it, decisions_of(self.lookup, change) if change else ())
        ranked = sorted(fitting, key=lambda node: edit not in node.edits)
        best = list(islice(filter(partial(stands, self.lookup), ranked), _MAX_DECISIONS))
        return best[:1] + [node for node in best[1:] if is_certain(node)]

    def reason(self) -> str:
        """The edit's reason, unless it was guessed and speaks of something else."""
        change, reason = self.story.change, self.story.reason
        if not reason or not change or change.grade == "confirmed":
            return reason
        is_small = len(change.edits) <= _SMALL_CHANGE_EDITS
        is_on_topic = is_small or _share(reason, self._near | words_of(self.story.title))
        return reason if is_on_topic and not self._names_other_code(reason) else ""

    def _bears_on_it(self, decision: Node) -> bool:
        is_tied, label = self.story.edit.id in decision.edits, decision.label
        if is_certain(decision):
            return is_tied or _share(label, self._near)
        words = set(content(label)) - words_of(" ".join(decision.rejected))
        return (
            is_tied
            and decision.confidence >= _LEAST_CONFIDENCE
            and len(words & self._near) >= max(_LEAST_SHARED_WORDS, _LEAST_SHARE * len(words))
            and not self._names_other_code(label)
        )

    def _names_other_code(self, text: str) -> bool:
        """Whether it names code or files, and none that is here or in the change's title."""
        files = [posixpath.basename(named) for named in paths_in(text)]
        names = [name for name in identifiers(text) if not any(name in file for file in files)]
        if not names:
            return bool(files) and posixpath.basename(self.path) not in files
        here = " ".join([self.story.title, *self._around(_LINES_ABOVE, _LINES_BELOW)])
        return not any(name in here for name in names)

    @cached_property
    def _near(self) -> frozenset[str]:
        return frozenset[str]().union(*map(words_of, self._around(_NEAR_LINES, _NEAR_LINES)))

    def _around(self, above: int, below: int) -> list[str]:
        lines = split_lines(self.lookup.tree.shown_text(self.path) or "")
        return [each[:200] for each in lines[max(self.line - above, 0) : self.line + below + 1]]


def is_certain(decision: Node) -> bool:
    return decision.pinned or decision.grade == "confirmed"


def _share(text: str, words: frozenset[str]) -> bool:
    return len(words_of(text) & words) >= _LEAST_SHARED_WORDS
