"""What there is to say about a line, a name under the cursor, or a file."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from tokenmizer_lsp.base.events import NOT_CONVERSATIONS, Edit
from tokenmizer_lsp.base.facts import IN_FORCE, Node
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.cards import Card, EarlierFix, Subject
from tokenmizer_lsp.recall.error_places import errors_in, place_of
from tokenmizer_lsp.recall.lookup import Lookup
from tokenmizer_lsp.recall.referee import stands
from tokenmizer_lsp.recall.relevance import Spot, is_certain
from tokenmizer_lsp.recall.story import fixed_by, story_of, sureness, words_of
from tokenmizer_lsp.workspace.live import same_error
from tokenmizer_lsp.workspace.references import reference_at

MAX_DECISIONS_PER_FILE = 200
_LEAST_HOVERED = 0.6
"""Away from its own lines, an inferred decision is shown unasked only if it is this likely."""


def card_at(lookup: Lookup, path: str, line: int, column: int | None, mode: str) -> Card:
    """`mode` is a value of the `hover` setting. With no column, the user asked for it."""
    edit = lookup.writers(path).get(line)
    told = story_of(lookup, edit) if edit else None
    noted = [node for node in _noted(lookup, path) if _is_at(lookup, node, path, line)]
    decided: list[Node] = []
    if told:
        spot = Spot(lookup, told, path, line)
        decided = spot.decisions()
        told = told if column is None else replace(told, reason=spot.reason())
    about_file: Iterable[Node] = ()
    if mode == "file" or (mode == "change" and line == 0):
        about_file = _closest_first(file_decisions(lookup, path), lookup.line_text(path, line))
    elif mode == "change":
        # One that other edits carried out would only distract from this line's own story.
        naming = (
            node for node in _naming(lookup, path) if node.pinned or not (told and node.edits)
        )
        about_file = filter(partial(stands, lookup), naming)
    own = {node.id: node for node in (*noted, *decided)}
    others = [node for node in about_file if node.id not in own]
    return Card(
        story=told,
        decisions=list(own.values()),
        fixed=fixed_by(lookup, told.edit, path) if told else (),
        earlier_fix=_earlier_fix(lookup, path, line),
        subject=None if column is None else _subject(lookup, path, line, column),
        about_file=others if column is None else _worth_showing(lookup, path, others),
    )


def prepare(lookup: Lookup, path: str) -> None:
    """Do the work of a file's hovers before one is asked for."""
    a_line_of = {edit.id: line for line, edit in lookup.writers(path).items()}
    for line in (0, *a_line_of.values()):
        card_at(lookup, path, line, None, "change")


def file_decisions(lookup: Lookup, path: str) -> list[Node]:
    """Those that stand: the pinned, the confirmed and those chiefly about this file first."""
    return [node for node in _recorded(lookup, path) if stands(lookup, node)]


def _recorded(lookup: Lookup, path: str) -> list[Node]:
    def find() -> list[Node]:
        names = lookup.names(path)
        found = lookup.graph.nodes(
            ["decision"], statuses=IN_FORCE, files=names, limit=MAX_DECISIONS_PER_FILE
        )

        def rank(node: Node) -> tuple[bool, bool, bool, int]:
            likelihood = round(4 * node.confidence) + bool(node.rationale)
            return *sureness(node)[:2], node.files[0] not in names, -likelihood

        return sorted(found, key=rank)

    return lookup.kept(("decisions", path), find)


def _noted(lookup: Lookup, path: str) -> list[Node]:
    return lookup.kept(("noted", path), lambda: [n for n in _recorded(lookup, path) if n.line])


def _is_at(lookup: Lookup, note: Node, path: str, line: int) -> bool:
    place = place_of(lookup, note)
    return place is not None and place[:2] == (path, line)


def _naming(lookup: Lookup, path: str) -> list[Node]:
    """The confirmed decisions that were recorded for the whole file, or whose words name it."""

    def names_it(node: Node) -> bool:
        if not node.line and any(e.assistant in NOT_CONVERSATIONS for e in node.evidence):
            return True
        names = "|".join(re.escape(posixpath.basename(name)) for name in lookup.names(path))
        said = " ".join((node.label, node.evidence[0].quote))
        return node.pinned or bool(re.search(rf"(?<![\w.-])(?:{names})(?!\w)", said))

    def find() -> list[Node]:
        return list(filter(names_it, filter(is_certain, _recorded(lookup, path))))

    return lookup.kept(("naming", path), find)


def _is_sure(decision: Node) -> bool:
    return is_certain(decision) or decision.confidence >= _LEAST_HOVERED


def _worth_showing(lookup: Lookup, path: str, decisions: Iterable[Node]) -> list[Node]:
    """Of a file's decisions, those to show unasked. A guess must be chiefly about this file."""
    names = lookup.names(path)
    return [n for n in filter(_is_sure, decisions) if is_certain(n) or n.files[0] in names]


def _closest_first(decisions: list[Node], line_text: str) -> list[Node]:
    words = words_of(line_text[:300])
    return sorted(decisions, key=lambda node: -min(len(words & words_of(node.label)), 3))


def _subject(lookup: Lookup, path: str, line: int, column: int) -> Subject | None:
    named = reference_at(lookup.tree, path, lookup.line_text(path, line), column)
    if named.path and named.path != path:
        decisions = list(filter(is_certain, file_decisions(lookup, named.path)))
        errors = len(errors_in(lookup, named.path))
        if decisions or errors:
            return Subject(named.path, decisions, errors)
    elif name := named.dependency:
        about = lookup.kept(("about", name), lambda: _decisions_about(lookup, name))
        if decisions := [node for node in about if _is_sure(node) and stands(lookup, node)]:
            return Subject(name, decisions)
    return None


def _decisions_about(lookup: Lookup, dependency: str) -> list[Node]:
    """Those that choose for or against a package, and do not just share a word with it."""
    name = "[-_]".join(map(re.escape, re.split("[-_]", dependency)))
    chosen = (
        r"(?:^|`|\b(?:use|uses|using|adopt|add|keep|drop|remove|replace|pin|upgrade|chose|choose"
        r"|with|to|on|over|of|than|not|no|via|from) (?:the )?)"
    )
    pattern = re.compile(rf"{chosen}{name}(?![\w-])", re.IGNORECASE)
    found = lookup.search(terms(dependency), "decision", 40)
    return [node for node in found if any(map(pattern.search, (node.label, *node.rejected)))]


def _earlier_fix(lookup: Lookup, path: str, line: int) -> EarlierFix | None:
    messages = [each.message for each in lookup.live.in_file(path) if each.line == line]
    for node, place in errors_in(lookup, path):
        if place.line == line and node.failure:
            messages.append(node.failure.message)
    for message in messages[:3]:
        if fix := lookup.kept(("fix", message), partial(_fix_of, lookup, message)):
            return fix
    return None


def _fix_of(lookup: Lookup, message: str) -> EarlierFix | None:
    alike = [
        node
        for node in lookup.search(terms(message)[:12], "error", 20)
        if node.status == "resolved"
        and node.fixed_by
        and same_error(message, node.failure.message if node.failure else node.label)
    ]
    if not (error := max(alike, key=lambda node: node.resolved_at, default=None)):
        return None
    fixes = [each for each in error.fixed_by if each.quote in error.files] or error.fixed_by
    paths = dict.fromkeys(lookup.locate(each.quote) or each.quote for each in fixes)
    edit = lookup.graph.event(fixes[-1].event)
    told = story_of(lookup, edit) if edit and isinstance(edit.body, Edit) else None
    return EarlierFix(error, tuple(paths)[:3], told)
