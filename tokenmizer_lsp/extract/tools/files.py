"""A fact for each file that a turn edited, removed or read."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from tokenmizer_lsp.base.events import Check, Command, Edit, Event, Failure, Read, edits_in
from tokenmizer_lsp.base.facts import IN_PROJECT, Evidence, Fact, Link
from tokenmizer_lsp.base.turns import Turn, Window
from tokenmizer_lsp.checks.coverage import concerns, disproves
from tokenmizer_lsp.checks.table import MOVED_TO
from tokenmizer_lsp.extract.tools.runs import error_key, failures_of
from tokenmizer_lsp.extract.tools.work import with_task

_MAX_READS = 12
_MAX_PENDING = 40
_MAX_ATTEMPTS = 3


def file_facts(window: Window) -> Iterator[Fact]:
    """Further edits of a file get facts of their own only after a failure, which they may fix."""
    facts: list[Fact] = []
    latest: dict[str, int] = {}
    reads: dict[str, Event] = {}
    fixes = _fixes(window)
    attempts = 0
    for event, task in with_task(window):
        body = event.body
        if isinstance(body, Read | Command) and not event.agent:
            for path in (body.path,) if isinstance(body, Read) else body.reads:
                reads.setdefault(path, event)
        for edit in edits_in(event):
            for fact in _changed(event, edit):
                links = [*fixes.get((event.id, fact.key), ()), *_dependencies(edit)]
                links += [Link("implements", "task", task)] if task else []
                at = latest.get(fact.key)
                if at is None or facts[at].status != fact.status or attempts > 0:
                    attempts -= 1
                    at = latest[fact.key] = len(facts)
                    facts.append(fact)
                merged = tuple(dict.fromkeys((*facts[at].links, *links)))
                facts[at] = replace(facts[at], links=merged)
        if isinstance(body, Command) and body.runs:
            attempts = _MAX_ATTEMPTS if body.failures else 0
            if body.failures:
                latest.clear()
    yield from facts
    changed = {fact.key for fact in facts}
    for path in [path for path in reads if path not in changed][:_MAX_READS]:
        yield _file(reads[path], path, "read")


def _file(event: Event, path: str, status: str) -> Fact:
    links = (IN_PROJECT,) if status == "edited" else ()
    return Fact(
        "file", path, path, Evidence.of(event, "tool", path), status, files=(path,), links=links
    )


def _changed(event: Event, edit: Edit) -> Iterator[Fact]:
    if edit.moved_to:
        yield replace(_file(event, edit.path, "deleted"), rationale=MOVED_TO + edit.moved_to)
    status = "deleted" if edit.change == "delete" else "edited"
    yield _file(event, edit.final_path, status)


def _dependencies(edit: Edit) -> Iterator[Link]:
    for kind, name, *_ in (entry.split() for entry in edit.outline):
        if kind in ("dependency", "import"):
            yield Link("depends_on", "dependency", name.lower())


def _fixes(window: Window) -> dict[tuple[str, str], list[Link]]:
    """By event and path, the errors that an edit was followed by the passing of."""
    fixes: dict[tuple[str, str], list[Link]] = {}
    turns = (*window.before, window.turn)
    if not any(map(edits_in, window.turn.events)) or not any(map(_has_failures, turns)):
        return fixes
    failing: dict[tuple[str, str], tuple[Check, Failure, list[tuple[str, str]]]] = {}
    for turn in (*turns, *window.after):
        for event in turn.events:
            for edit in edits_in(event) if failing else ():
                for *_, since in failing.values():
                    since.append((event.id, edit.final_path))
            if not isinstance(body := event.body, Command):
                continue
            for run in body.runs:
                for found in failures_of(body, run)[: max(_MAX_PENDING - len(failing), 0)]:
                    failing[event.branch, error_key(event.branch, run.check, found)] = (
                        run.check,
                        found,
                        [],
                    )
                for (branch, key), (check, found, since) in (
                    list(failing.items()) if run.passed else ()
                ):
                    if branch == event.branch and disproves(run.check, check, found):
                        del failing[branch, key]
                        for fix in _credited(since, found):
                            fixes.setdefault(fix, []).append(Link("fixes", "error", key))
    return fixes


def _credited(edits: list[tuple[str, str]], failure: Failure) -> list[tuple[str, str]]:
    """Those that touched the failing code, or else the only file that was touched at all."""
    if len({path for _, path in edits}) == 1:
        return edits
    return [edit for edit in edits if concerns(edit[1], failure)]


def _has_failures(turn: Turn) -> bool:
    return any(isinstance(event.body, Command) and event.body.failures for event in turn.events)
