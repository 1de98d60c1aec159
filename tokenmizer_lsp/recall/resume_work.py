"""What a resume block says of the work in hand. Worths run from 0 to 100."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from tokenmizer_lsp.base.display import assistant_name, day, one_line
from tokenmizer_lsp.base.events import Event, Todo
from tokenmizer_lsp.base.facts import Evidence, Node, Session
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.extract.statements.requests import is_enquiry
from tokenmizer_lsp.recall import sections
from tokenmizer_lsp.recall.delivery import Delivery, delivery
from tokenmizer_lsp.recall.gist import shorten, substance, tidy
from tokenmizer_lsp.recall.history import Replacements
from tokenmizer_lsp.recall.requests import Step, is_lasting, names_loose_end, reports_deed
from tokenmizer_lsp.recall.scope import Present, Scope, open_tasks, unresolved_errors
from tokenmizer_lsp.recall.token_budget import Item, Section
from tokenmizer_lsp.workspace.live import LiveError

_MAX_LISTED = 20
_MAX_EARLIER = 4
_MAX_OTHER_SESSIONS = 2
_SAME_STINT_S = 3 * 86400


@dataclass(frozen=True, slots=True)
class Work:
    graph: Graph
    replacements: Replacements
    scope: Scope
    session: Session
    turns: Sequence[Turn]
    steps: Sequence[Step]
    present: Present

    def nodes(self, node_type: str, *statuses: str, limit: int = _MAX_LISTED) -> list[Node]:
        return self.graph.nodes(
            [node_type], statuses=statuses, session=self.session.id, limit=limit
        )

    def owns(self, node: Node) -> bool:
        return any(evidence.session == self.session.id for evidence in node.evidence)

    def whose(self, node: Node) -> str:
        return f" ({assistant_name(node.latest.assistant)}, {day(node.updated_at, self.scope.now)})"

    def outdated(self, text: str, event: Event) -> bool:
        return self.replacements.held_in(text, Evidence.of(event, "user", "")) is not None

    def unless_outdated(self, item: Item, text: str, said: Evidence) -> Item:
        return replace(item, outdated=cache(lambda: self.replacements.held_in(text, said)))


def work_items(work: Work, live: Sequence[LiveError], in_focus: Sequence[Node]) -> list[Item]:
    files, sent = _edited_files(work), delivery(work.turns)
    tasks = open_tasks(work.graph, work.scope)
    own = [task for task in tasks if work.owns(task)][:_MAX_LISTED]
    left = [task for task in own if _left_behind(work, task)]
    waiting = [task for task in own if task not in left]
    cancelled = [substance(node.label) for node in work.nodes("task", "cancelled")]
    return [
        *_last_step(work, waiting, cancelled),
        *_goal(work, cancelled, waiting),
        *_tasks(work, waiting, left, [task for task in tasks if not work.owns(task)]),
        *_errors(work, [error for error in live if error.path in files]),
        *_git(work, sent),
        *_earlier(work, sent, cancelled),
        *_other_sessions(work),
        *_files(work, files, in_focus),
    ]


def _said(section: Section, text: str, *sizes: tuple[float, int], suffix: str = "") -> Item:
    """An item worth so much at each of these lengths."""
    return Item(section, [(worth, shorten(text, chars) + suffix) for worth, chars in sizes])


def _last_step(
    work: Work, waiting: Sequence[Node], cancelled: Sequence[frozenset[str]]
) -> Iterator[Item]:
    if not work.steps:
        return
    step = work.steps[-1]
    if step.state == "done" and _left_failing(work, step):
        step = replace(step, state="unfinished")
    # A change within the step is part of its result. Only a later one outdates it.
    ending = work.turns[-1].events[-1]
    # With no edits to go by, one finished piece does not finish a request that has more to do.
    partly = step.state in ("done", "answered") and not step.edited
    state = "under way" if partly and any(t.at >= step.event.at for t in waiting) else step.state
    if not step.edited and _among(substance(step.request), cancelled):
        yield _said(sections.REQUEST, step.request, (60, 70), suffix=" (cancelled)")
        return
    told = state + (", since changed" if work.outdated(step.request, ending) else "")
    sizes = ((100, 30), (99, 70), (71, 130), (30, 260))
    wordings = [(worth, f"{shorten(step.request, chars)} ({told})") for worth, chars in sizes]
    yield Item(sections.REQUEST, wordings, always=True)
    if step.result and not work.outdated(step.result, ending):
        sizes_told = ((55, 180), (28, 280))
        if step.state == "unfinished":
            stopped = _said(sections.STOPPED, step.result, (90, 110), *sizes_told)
            yield Item(stopped.section, stopped.wordings, always=True)
        elif state != "under way":
            yield _said(sections.RESULT, step.result, (69 if step.edited else 60, 110), *sizes_told)
    if step.question:
        yield _said(sections.ASKED, step.question, (82, 110), (45, 200))
    lasting = [text for old in work.steps[-2::-1] for text in old.loose_ends if is_lasting(text)]
    for place, text in enumerate(list(dict.fromkeys((*step.loose_ends, *lasting)))[:3]):
        worth = (69 if text in step.loose_ends else 55) - 10 * place
        noted = _said(sections.NOTED, text, (worth, 120), (worth - 10, 220)).wordings
        yield Item(sections.NOTED, [wording for wording in noted if names_loose_end(wording[1])])


def _left_failing(work: Work, step: Step) -> bool:
    """A check failed during the step, and the assistant did not put that down to something else."""
    errors = map(work.present, work.nodes("error", "open", limit=1))
    failing = any(e.status == "open" and e.check and e.updated_at >= step.event.at for e in errors)
    return failing and not any(map(is_lasting, step.loose_ends))


def _goal(
    work: Work, cancelled: Sequence[frozenset[str]], waiting: Sequence[Node]
) -> Iterator[Item]:
    """The first request is the goal while work on it goes on, and after that only background."""
    for goal in work.nodes("goal", "active", limit=1):
        words = substance(goal.label)
        if _among(words, cancelled) or work.replacements.held_in(goal.label, goal.evidence[0]):
            continue
        if work.steps and work.steps[-1].event.id == goal.evidence[0].event:
            continue
        completed = [substance(node.label) for node in work.nodes("task", "completed")]
        done = _among(words, completed) or any(
            step.event.id == goal.evidence[0].event and step.state == "done" for step in work.steps
        )
        going_on = waiting or not work.steps or work.steps[-1].state != "done"
        label = tidy(goal.label)
        if going_on and not (done or is_enquiry(label)):
            yield _said(sections.GOAL, label, (84, 80), (52, 160))
        elif len(words) > 2 or not is_enquiry(label):
            worth = 45 if is_enquiry(label) else 73
            yield _said(sections.BEGAN, label, (worth, 80), (44, 160), suffix=" (done)" * done)


def _among(words: frozenset[str], others: Sequence[frozenset[str]]) -> bool:
    return any(len(words & other) > 0.6 * max(len(words), len(other)) for other in others)


def _tasks(
    work: Work, waiting: Sequence[Node], left: Sequence[Node], of_others: Sequence[Node]
) -> Iterator[Item]:
    asked = substance(work.steps[-1].request) if work.steps else None
    own = sorted(
        (task for task in waiting if substance(task.label) != asked),
        key=lambda task: (
            task.status == "pending",
            -task.updated_at,
            task.latest.order,
            task.label,
        ),
    )
    for place, task in enumerate(task for task in left if substance(task.label)):
        yield _said(sections.UNTICKED, tidy(task.label), (40 - 6 * place, 70))
    for place, task in enumerate(own):
        mark = {"in_progress": " (in progress)", "failed": " (failed)"}.get(task.status, "")
        if place < 5 and work.replacements.held_in(task.label, task.latest):
            mark += " (since changed)"
        worth = (92, 80, 72)[place] if place < 3 else 64 - 2 * place
        yield _said(sections.NEXT, tidy(task.label), (worth, 80), (worth - 35, 160), suffix=mark)
    for place, task in enumerate(of_others[:3]):
        text = f"to do: {tidy(task.label)}"
        yield _said(sections.OTHERS, text, (48 - 6 * place, 90), suffix=work.whose(task))


def _errors(work: Work, live: Sequence[LiveError]) -> Iterator[Item]:
    places: Counter[tuple[bool, str]] = Counter()
    last_check = None
    for error in unresolved_errors(work.graph, work.scope, work.present):
        place = places[work.owns(error), error.status]
        places[work.owns(error), error.status] += 1
        if place >= _MAX_LISTED:
            continue
        if not work.owns(error):
            if error.status == "open":
                text = f"failing: {tidy(error.label)}"
                yield _said(sections.OTHERS, text, (50 - 6 * place, 90), suffix=work.whose(error))
        elif error.status == "open":
            worth = (93, 73)[place] if place < 2 else 58 - 3 * place
            yield _error(sections.FAILING, error, worth, name_check=error.check != last_check)
            last_check = error.check
        else:
            yield _error(sections.UNVERIFIED, error, 56 - 12 * place)
    for place, seen in enumerate(live[:3]):
        where = f" at {one_line(seen.path)}:{seen.line + 1} (in the editor)"
        yield _said(sections.FAILING, seen.message, (79 - 15 * place, 80), suffix=where)


def _left_behind(work: Work, task: Node) -> bool:
    """Assistants often finish a request without ticking its list, and never look at it again."""
    event = work.graph.event(task.latest.event)
    if event is None or not isinstance(event.body, Todo):
        return False
    later = [step for step in work.steps if step.event.at > event.at and step.state == "done"]
    finished = bool(work.steps) and work.steps[-1].state == "done"
    return len(later) >= 2 or (finished and not substance(task.label))


def _error(section: Section, error: Node, worth: float, *, name_check: bool = True) -> Item:
    where = ""
    if error.files and error.files[0].rpartition("/")[2] not in error.label:
        where = f" at {one_line(error.files[0])}" + (f":{error.line}" if error.line else "")
    check = error.check if name_check else None
    command = one_line(check.command) if check else ""
    if check and len(command) > 40:
        command = check.tool if check.tool in command else ""
    ran = f"{command}: " if command and command not in error.label else ""
    return Item(
        section,
        [
            (worth, shorten(error.label, 80)),
            (worth - 12, ran + shorten(error.label, 80) + where),
            (worth - 45, ran + shorten(error.label, 160) + where),
        ],
    )


def _git(work: Work, sent: Delivery) -> Iterator[Item]:
    if sent.commits:
        last = sent.commits[-1]
        brief = f"committed {last.hash[:8]}".strip()
        if last.branch not in ("", "detached", work.session.branch):
            brief += f" on {one_line(last.branch)}"
        brief += " with --no-verify" * last.skipped_hooks
        subject = f' "{shorten(last.subject, 72)}"' if last.subject else ""
        since = ", edited since" * sent.edited_since
        short = (brief + since) * bool(last.hash or not subject)
        yield Item(sections.GIT, [(70, short), (60, brief + subject + since)], always=True)
    states = (
        "pushed" * sent.pushed,
        f"PR {sent.pull_request}" if sent.pull_request else "",
        "changes left in the stash" * sent.stashed,
    )
    for state in filter(None, states):
        yield Item(sections.GIT, [(70, state)], always=True)


def _earlier(work: Work, sent: Delivery, cancelled: Sequence[frozenset[str]]) -> Iterator[Item]:
    """Commits say best what was done, then the reports that ended requests, then ticked tasks."""
    deeds = [
        (commit.subject, Evidence.of(work.turns[0].events[0], "tool", ""))
        for commit in sent.commits[-2::-1]
    ]
    for step in reversed(work.steps[:-1]):
        if step.state == "done" and step.edited and not _among(substance(step.request), cancelled):
            told = shorten(step.result.partition(". ")[0], 110)
            if reports_deed(told) and len(substance(told)) >= 3 and not told.endswith("…"):
                deeds.append((told, Evidence.of(step.result_event or step.event, "assistant", "")))
    completed = [task for task in work.nodes("task", "completed") if substance(task.label)]
    recorded = bool(sent.commits) or any(step.edited for step in work.steps)
    if recorded:
        completed = [task for task in completed if not is_enquiry(task.label)]
    deeds += [(shorten(tidy(task.label), 80), task.latest) for task in completed]
    # Where edits were recorded, the code and its history show the rest. A chat has only this.
    for place, (text, said) in enumerate(deeds[:_MAX_EARLIER] if recorded else deeds):
        worth = 60 - 8 * place if recorded else 66 - place
        yield work.unless_outdated(_said(sections.DONE, text, (worth, 110)), text, said)


def _other_sessions(work: Work) -> Iterator[Item]:
    """What else was being built in the last few days. A mere question is left out."""
    goals = [
        goal
        for session in work.scope.sessions[: 2 * _MAX_OTHER_SESSIONS + 1]
        if session.id != work.session.id
        and abs(work.session.updated_at - session.updated_at) <= _SAME_STINT_S
        for goal in work.graph.nodes(["goal"], statuses=["active"], session=session.id, limit=1)
        if not is_enquiry(goal.label)
    ]
    for place, goal in enumerate(goals[:_MAX_OTHER_SESSIONS]):
        item = _said(
            sections.OTHERS, tidy(goal.label), (38 - 9 * place, 70), suffix=work.whose(goal)
        )
        yield work.unless_outdated(item, goal.label, goal.evidence[0])


def _edited_files(work: Work) -> list[str]:
    """The session's files by their present names, the most and the latest edited first."""
    edits = Counter[str]()
    for age, step in enumerate(reversed(work.steps)):
        for path, times in Counter(step.edited).items():
            edits[path] += (100 * min(times, 4)) // (1 + 2 * age)
    nodes = work.nodes("file", "edited", limit=40) or work.nodes("file", "mentioned")
    nodes.sort(key=lambda node: -edits[node.label])
    return [path for node in nodes for path in work.present(node).files[:1]]


def _files(work: Work, edited: Sequence[str], in_focus: Sequence[Node]) -> Iterator[Item]:
    about = [node for node in in_focus if node.type == "file"][:3]
    focused = [path for node in about for path in work.present(node).files[:1]]
    for place, path in enumerate(list(dict.fromkeys((*focused, *edited)))[:_MAX_LISTED]):
        worth = (74, 56, 43)[place] if place < 3 else 40 - 2 * place
        yield Item(sections.FILES, [(worth, one_line(path))], always=True)
