"""A fact for each file that a turn edited, removed or read."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from tokenmizer_lsp.extract.checks.coverage import concerns, disproves
from tokenmizer_lsp.extract.tools.runs import error_key, failures_of
from tokenmizer_lsp.extract.tools.work import IN_PROJECT, with_task
from tokenmizer_lsp.model.events import Check, Command, Edit, Event, Failure, Read
from tokenmizer_lsp.model.facts import Evidence, Fact, Link
from tokenmizer_lsp.model.turns import Window

MOVED_TO = "Moved to "
_MAX_READS = 12


def edits_of(event: Event) -> tuple[Edit, ...]:
    body = event.body
    return (body,) if isinstance(body, Edit) else body.changes if isinstance(body, Command) else ()


def file_facts(window: Window) -> Iterator[Fact]:
    """An edit repeats an earlier one's fact only after a failure, which it may have fixed."""
    facts: list[Fact] = []
    latest: dict[str, int] = {}
    reads: dict[str, Event] = {}
    fixes = _fixes(window)
    for event, task in with_task(window):
        body = event.body
        if isinstance(body, Read | Command) and not event.agent:
            for path in (body.path,) if isinstance(body, Read) else body.reads:
                reads.setdefault(path, event)
        for edit in edits_of(event):
            for fact in _changed(event, edit):
                links = [*fixes.get((event.id, fact.key), ()), *_dependencies(edit)]
                links += [Link("implements", "task", task)] if task else []
                at = latest.get(fact.key)
                if at is None or facts[at].status != fact.status:
                    at = latest[fact.key] = len(facts)
                    facts.append(fact)
                merged = tuple(dict.fromkeys((*facts[at].links, *links)))
                facts[at] = replace(facts[at], links=merged)
        if isinstance(body, Command) and body.failures:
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
    yield _file(event, edit.moved_to or edit.path, status)


def _dependencies(edit: Edit) -> Iterator[Link]:
    for kind, name, *_ in (entry.split() for entry in edit.outline):
        if kind in ("dependency", "import"):
            yield Link("depends_on", "dependency", name.lower())


def _fixes(window: Window) -> dict[tuple[str, str], list[Link]]:
    """By event and path, the errors that an edit was followed by the passing of."""
    fixes: dict[tuple[str, str], list[Link]] = {}
    if not any(map(edits_of, window.turn.events)):
        return fixes
    failing: dict[str, tuple[Check, Failure, list[tuple[str, str]]]] = {}
    for turn in (*window.before, window.turn, *window.after):
        for event in turn.events:
            for *_, since in failing.values():
                since += [(event.id, edit.moved_to or edit.path) for edit in edits_of(event)]
            if not isinstance(body := event.body, Command):
                continue
            for run in body.runs:
                for found in failures_of(body, run):
                    failing[error_key(event.branch, run.check, found)] = run.check, found, []
                for key, (check, found, since) in list(failing.items()) if run.passed else ():
                    if key == error_key(event.branch, check, found) and disproves(
                        run.check, check, found
                    ):
                        del failing[key]
                        near = [edit for edit in since if concerns(edit[1], found)]
                        for edit in near or since * (len({path for _, path in since}) == 1):
                            fixes.setdefault(edit, []).append(Link("fixes", "error", key))
    return fixes
