"""The edits around a remark: whether they carry it out, and which files it concerns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tokenmizer_lsp.base.events import Edit
from tokenmizer_lsp.base.turns import Turn, Window
from tokenmizer_lsp.extract.decisions.remarks import Remark
from tokenmizer_lsp.prose.paths import paths_in
from tokenmizer_lsp.prose.words import terms

MAX_FILES = 5

_OUTSIDE = re.compile(r"[/~]|\.\./|[A-Za-z]:")
_SUPPORTING = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|fixtures|__tests__)[/_.-]|\.(?:lock|sum)$|(?:^|/)changelog"
    r"|lock\.json$",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Touched:
    """One file's edits within a turn."""

    path: str
    positions: list[int]
    path_terms: frozenset[str]
    terms: set[str]
    supporting: bool
    """A test, a lock file or the like, which follows a decision and does not hold it."""


def touched(turn: Turn) -> list[Touched]:
    found: list[Touched] | None = turn.memo.get("touched")
    if found is None:
        by_path: dict[str, Touched] = {}
        for position, event in enumerate(turn.events):
            if isinstance(edit := event.body, Edit):
                path = edit.moved_to or edit.path
                if path not in by_path:
                    name = frozenset(terms(" ".join(path.rsplit(".", 1)[0].split("/")[-2:])))
                    by_path[path] = Touched(
                        path, [], name, set(name), bool(_SUPPORTING.search(path))
                    )
                by_path[path].positions.append(position)
                by_path[path].terms.update(terms(" ".join((*edit.names, *edit.outline))))
        found = turn.memo["touched"] = list(by_path.values())
    return found


def files_concerned(remark: Remark, window: Window, cues: set[str]) -> tuple[str, ...]:
    """The files that the remark names, and those edited that hold its words or follow from it."""
    text = f"{remark.sentence.heading} {remark.sentence.lead_in} {remark.sentence.plain}"
    own = touched(window.turn)
    looks_back = remark.source == "commit"
    nearby = [] if own and not looks_back else window.before[::-1] if looks_back else window.after
    scores: dict[str, float] = {}
    for turn in (*window.before, window.turn, *window.after):
        files = touched(turn)
        nearest = min(
            (at for file in files for at in file.positions if at > remark.position), default=-1
        )
        for file in files:
            shared = len(remark.all_terms & file.terms) + len(remark.all_terms & file.path_terms)
            score = 5.0 * (file.path.rpartition("/")[2] in text)
            if turn is window.turn:
                follows = nearest in file.positions and nearest - remark.position <= 2
                score += 0.6 * shared + 1.5 * follows + 1.5 / len(files)
            elif any(turn is other for other in nearby):
                score += 0.5 * shared + 0.5 / len(files)
            if file.supporting and "test" not in remark.terms:
                score *= 0.35
            scores[file.path] = max(score, scores.get(file.path, 0))
    least = max(0.7, 0.3 * max(scores.values(), default=0))
    ranked = sorted(scores, key=lambda path: -scores[path])
    # A rule holds everywhere, so the edits that happen to follow it say nothing about it.
    edited = [path for path in ranked if scores[path] >= least and "rule" not in cues]
    declared = bool(cues & {"declared", "rule"})
    return tuple(dict.fromkeys([*_named(remark, ranked, declared=declared), *edited]))[:MAX_FILES]


def _named(remark: Remark, edited: list[str], *, declared: bool) -> Iterator[str]:
    """The paths in the remark. A bare name could be anywhere, so it needs an edit to place it."""
    for path in paths_in(remark.sentence.plain if declared else remark.wording.label):
        known = [each for each in edited if f"/{each}".endswith(f"/{path}")]
        if known:
            yield known[0]
        elif (declared or "/" in path) and not _OUTSIDE.match(path):
            yield path
