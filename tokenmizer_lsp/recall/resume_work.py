"""What a resume block says of the work in hand. Worths run from 0 to 100."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec.structs import replace

from tokenmizer_lsp.base.display import assistant_name, day, one_line
from tokenmizer_lsp.base.exchanges import Exchange, GitStep, Request, requests_in
from tokenmizer_lsp.base.facts import Node, Session
from tokenmizer_lsp.base.view import Graph
from tokenmizer_lsp.recall import sections
from tokenmizer_lsp.recall.gist import shorten
from tokenmizer_lsp.recall.history import Replacements
from tokenmizer_lsp.recall.scope import Present, Scope, open_tasks, unresolved_errors
from tokenmizer_lsp.recall.token_budget import Item, Section
from tokenmizer_lsp.workspace.live import LiveError

_MAX_LISTED = 20
_MAX_FILES = 5
_MAX_ERRORS = 4
_LATELY_TURNS = 5
_SAME_STINT_S = 3 * 86400


@dataclass(frozen=True)
class Work:
    """The session that a block continues."""

    graph: Graph
    replacements: Replacements
    scope: Scope
    session: Session
    exchanges: Sequence[Exchange]
    present: Present

    @cached_property
    def requests(self) -> list[Request]:
        return requests_in(self.exchanges)

    @cached_property
    def in_hand(self) -> list[Request]:
        """The last request for work, or else the last question, and all that followed it."""
        kinds = [each.opening.kind for each in self.requests]
        for kind in ("request", "question"):
            if kind in kinds:
                return self.requests[len(kinds) - 1 - kinds[::-1].index(kind) :]
        return self.requests[-1:]

    @cached_property
    def is_chat(self) -> bool:
        """With no tool records, there is no code or history to show what was done."""
        return not any(exchange.used_tools for exchange in self.exchanges)

    def request_of(self, node: Node) -> Request | None:
        """The request during which the session last spoke of a node."""
        said = [(e.at, e.order) for e in node.evidence if e.session == self.session.id]
        for request in reversed(self.requests) if said else ():
            if (request.opening.evidence.at, request.opening.evidence.order) <= said[-1]:
                return request
        return None

    def is_in_hand(self, node: Node) -> bool:
        return self.request_of(node) in self.in_hand

    def is_about_its_files(self, node: Node) -> bool:
        return any(path in request.edited for request in self.in_hand for path in node.files[:2])

    def was_called_off(self, node: Node) -> bool:
        request = self.request_of(node)
        return request is not None and request.outcome == "cancelled"

    def nodes(self, node_type: str, *statuses: str, limit: int = _MAX_LISTED) -> list[Node]:
        return self.graph.nodes(
            [node_type], statuses=statuses, session=self.session.id, limit=limit
        )

    def owns(self, node: Node) -> bool:
        return any(evidence.session == self.session.id for evidence in node.evidence)

    def outdated(self, text: str) -> bool:
        """It holds a value that was replaced after the session's last turn began."""
        ending = replace(self.exchanges[-1].evidence, event="")
        return self.replacements.held_in(text, ending) is not None


def work_items(work: Work, live: Sequence[LiveError], in_focus: Sequence[Node]) -> list[Item]:
    files = _edited_files(work)
    tasks = [task for task in open_tasks(work.graph, work.scope) if not work.was_called_off(task)]
    errors = unresolved_errors(work.graph, work.scope, work.present)
    own_tasks = [task for task in tasks if work.owns(task)][:_MAX_LISTED]
    own_errors = [error for error in errors if work.owns(error)]
    waiting = [task for task in own_tasks if work.is_chat or work.is_in_hand(task)]
    return [
        *_last_request(work, waiting, own_errors),
        *_earlier_request(work),
        *_tasks(work, waiting, [task for task in own_tasks if task not in waiting]),
        *_errors(work, own_errors, [error for error in live if error.path in files]),
        *_git(work),
        *_earlier(work),
        *_other_sessions(work, [node for node in (*errors, *tasks) if not work.owns(node)]),
        *_files(work, files, in_focus),
    ]


def _said(section: Section, text: str, *sizes: tuple[float, int], suffix: str = "") -> Item:
    """An item worth so much at each of these lengths."""
    wordings = [(worth, shorten(text, chars) + suffix) for worth, chars in sizes]
    return Item(section, wordings, always=section in _NEVER_A_REPETITION)


_NEVER_A_REPETITION = (sections.REQUEST, sections.AGREED, sections.STOPPED)


def _last_request(work: Work, waiting: Sequence[Node], errors: Sequence[Node]) -> Iterator[Item]:
    if not work.in_hand:
        return
    asked, *since = work.in_hand
    last = work.in_hand[-1]
    worked_on = [each for each in since if each.opening.kind == "approval" or each.edited]
    latest = (asked, *worked_on)[-1]
    for request in dict.fromkeys((asked, latest, last)):
        words = request.opening.words
        state = _state(work, request, waiting, errors) + ", since changed" * work.outdated(words)
        sizes = ((100, 30), (99, 70), (79, 130), (58, 260))
        if request is asked:
            yield _said(sections.REQUEST, words, *sizes, suffix=f" ({state})")
        else:
            section = sections.AGREED if request.opening.kind == "approval" else sections.QUESTION
            worth = 61 if state == "answered" else 89
            yield _said(section, words, (worth, 100), (worth - 30, 200), suffix=f" ({state})")
    if latest.outcome == "cancelled":
        return
    result, state = latest.report.result, _state(work, latest, waiting, errors)
    if result and not work.outdated(result):
        if latest.outcome in ("unfinished", "failed"):
            yield _said(sections.STOPPED, result, (90, 110), (55, 200))
        elif latest.report.outcome != "unfinished" and state != "under way":
            yield _said(sections.RESULT, result, (69, 130), (57, 240))
    if question := work.exchanges[-1].question:
        yield _said(sections.ASKED, question, (82, 160))
    known = [each.known_failure for each in work.exchanges[-_LATELY_TURNS:] if each.known_failure]
    for place, text in enumerate(dict.fromkeys((*last.left[:3], *known[-1:]))):
        yield _said(sections.NOTED, text, (72 - 10 * place, 200))


def _state(work: Work, request: Request, waiting: Sequence[Node], errors: Sequence[Node]) -> str:
    """A request is not done while its to-do list or its checks say otherwise."""
    if request.outcome not in ("done", "answered"):
        return request.outcome
    failing = [error for error in errors if error.status == "open" and error.check]
    excused = any(exchange.known_failure for exchange in request.exchanges)
    if request.edited and not excused and request in map(work.request_of, failing):
        return "unfinished"
    pending = [task for task in waiting if task.status == "pending" or work.is_chat]
    listed = [task for task in pending if task.evidence[0].speaker == "assistant"]
    return "under way" if request in map(work.request_of, listed) else request.outcome


def _earlier_request(work: Work) -> Iterator[Item]:
    """The request that gives the last one its context.

    That is the goal while work on it goes on, or the one before a brief follow-up.
    """
    before = work.requests[: -len(work.in_hand)] if work.in_hand else []
    before = [
        each for each in before if each.opening.kind == "request" and each.outcome != "cancelled"
    ]
    if not before:
        return
    asked, first = work.in_hand[0], work.requests[0]
    worked_on = [each for each in before if not _is_brief(each) and (each.edited or work.is_chat)]
    if before == [first] and first.is_open and first.report.question and asked.is_open:
        section, request, worth = sections.GOAL, first, 84
    elif worked_on and _is_brief(asked):
        section, request, worth = sections.BEFORE, worked_on[-1], 75
    else:
        return
    if not work.replacements.held_in(request.opening.words, request.opening.evidence):
        # With no state beside it, an old request would read as an order.
        suffix = "" if section is sections.GOAL else f" ({request.outcome})"
        yield _said(section, request.opening.words, (worth, 90), (worth - 12, 160), suffix=suffix)


def _is_brief(request: Request) -> bool:
    return not request.opening.topic or len(request.opening.topic.terms) <= 3


def _tasks(work: Work, waiting: Sequence[Node], earlier: Sequence[Node]) -> Iterator[Item]:
    asked = {request.opening.evidence.event for request in work.in_hand}
    own = [task for task in waiting if task.evidence[0].event not in asked]
    # An item that was still in progress when its request was committed was just never ticked.
    if all(task.status == "in_progress" for task in own):
        own = [task for task in own if not _is_delivered(work.request_of(task))]
    own.sort(key=lambda task: (task.status == "pending", task.at, task.evidence[0].order))
    for place, task in enumerate(own):
        mark = {"in_progress": " (in progress)", "failed": " (failed)"}.get(task.status, "")
        if place < 5 and work.replacements.held_in(task.label, task.latest):
            mark += " (since changed)"
        worth = (92, 80, 72)[place] if place < 3 else 64 - 2 * place
        yield _said(sections.NEXT, task.label, (worth, 80), (worth - 25, 160), suffix=mark)
    # Assistants often finish a request without ticking its list, and never look at it again.
    just_before = work.requests[: -len(work.in_hand)][-1:]
    left = [task for task in earlier if work.request_of(task) in just_before]
    for place, task in enumerate([task for task in left if task.status == "pending"][:3]):
        yield _said(sections.UNTICKED, task.label, (46 - 6 * place, 90))


def _is_delivered(request: Request | None) -> bool:
    steps = [step.kind for each in request.exchanges for step in each.git] if request else []
    return request is not None and request.outcome == "done" and "commit" in steps


def _errors(work: Work, errors: Sequence[Node], live: Sequence[LiveError]) -> Iterator[Item]:
    last_check = None
    for place, error in enumerate([e for e in errors if e.status == "open"][:_MAX_ERRORS]):
        worth = (93, 73)[place] if place < 2 else 58 - 3 * place
        yield _error(sections.FAILING, error, worth, name_check=error.check != last_check)
        last_check = error.check
    unverified = [e for e in errors if e.status != "open" and work.is_in_hand(e)]
    for place, error in enumerate(unverified[:2]):
        yield _error(sections.UNVERIFIED, error, 56 - 12 * place)
    for place, seen in enumerate(live[:3]):
        where = f" at {one_line(seen.path)}:{seen.line + 1} (in the editor)"
        yield _said(sections.FAILING, seen.message, (79 - 15 * place, 80), suffix=where)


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


def _commits(steps: Sequence[GitStep]) -> list[GitStep]:
    made: list[GitStep] = []
    for step in steps:
        if step.kind == "amend" and made:
            made[-1] = replace(step, subject=step.subject or made[-1].subject)
        elif step.kind in ("commit", "amend"):
            made.append(step)
    return made


def _git(work: Work) -> Iterator[Item]:
    steps = [step for exchange in work.exchanges for step in exchange.git]
    last_at = {step.kind: at for at, step in enumerate(steps)}
    committed_at = max(last_at.get("commit", -1), last_at.get("amend", -1))
    for last in _commits(steps)[-1:]:
        brief = f"committed {last.name[:8]}".strip()
        if last.branch not in ("", work.session.branch):
            brief += f" on {one_line(last.branch)}"
        brief += " with --no-verify" * last.skipped_hooks
        subject = f' "{shorten(last.subject, 72)}"' if last.subject else ""
        since = ", edited since" * (last_at.get("edit", -1) > committed_at)
        short = (brief + since) * bool(last.name or not subject)
        yield Item(sections.GIT, [(70, short), (60, brief + subject + since)], always=True)
    states = ["pushed"] * (last_at.get("push", -1) > committed_at >= 0)
    if last_at.get("pull request", -1) > last_at.get("merge", -1):
        opened = steps[last_at["pull request"]]
        in_hand = any(opened in each.git for one in work.in_hand for each in one.exchanges)
        if in_hand or opened.branch == work.session.branch:
            states.append(f"opened PR #{opened.name}" if opened.name else "opened a PR")
    if last_at.get("stash", -1) > last_at.get("unstash", -1):
        states.append("changes left in the stash")
    for state in states:
        yield Item(sections.GIT, [(70, state)], always=True)


def _earlier(work: Work) -> Iterator[Item]:
    """A chat's finished tasks. In other sessions, the code and its history show what was done."""
    done = [
        task.label
        for task in (work.nodes("task", "completed") if work.is_chat else ())
        if not work.is_in_hand(task) or task.evidence[0].speaker == "assistant"
    ]
    for place, text in enumerate(done):
        item = _said(sections.DONE, text, (66 - place, 110))
        yield Item(item.section, item.wordings, outdated=partial(work.outdated, text))


def _other_sessions(work: Work, still_open: Sequence[Node]) -> Iterator[Item]:
    """What the last two other sessions left failing, or on a list where they broke off."""
    for session in [each for each in work.scope.sessions if each.id != work.session.id][:2]:
        endings = work.graph.exchanges(session.id, 1)
        if not endings or abs(work.session.updated_at - session.updated_at) > _SAME_STINT_S:
            continue
        ending = endings[0]
        left = [
            node
            for node in still_open
            if node.latest.session == session.id and node.updated_at >= ending.evidence.at
            if node.status == "open"
            or (node.status == "pending" and ending.outcome == "unfinished")
        ]
        who = f" ({assistant_name(session.assistant)}, {day(session.updated_at, work.scope.now)})"
        for place, node in enumerate(left[:2]):
            text = f"{'failing' if node.type == 'error' else 'to do'}: {node.label}"
            yield _said(sections.OTHERS, text, (48 - 6 * place, 90), suffix=who)


def _edited_files(work: Work) -> list[str]:
    """The session's files by their present names, the most and the latest edited first."""
    edits = Counter[str]()
    for age, exchange in enumerate(each for each in reversed(work.exchanges) if each.edited):
        edits.update(dict.fromkeys(exchange.edited, 1000 // (1 + 2 * age)))
    nodes = work.nodes("file", "edited", limit=40)
    nodes = nodes or (work.nodes("file", "mentioned") if work.is_chat else [])
    nodes.sort(key=lambda node: -edits[node.label])
    return [path for node in nodes for path in work.present(node).files[:1]]


def _files(work: Work, edited: Sequence[str], in_focus: Sequence[Node]) -> Iterator[Item]:
    about = [node for node in in_focus if node.type == "file"][:3]
    focused = [path for node in about for path in work.present(node).files[:1]]
    for place, path in enumerate(list(dict.fromkeys((*focused, *edited)))[:_MAX_FILES]):
        worth = (74, 56, 43)[place] if place < 3 else 40 - 2 * place
        yield Item(sections.FILES, [(worth, one_line(path))], always=True)
