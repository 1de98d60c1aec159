"""Requests and what came of them. All of this is derived."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from tokenmizer_lsp.base.events import Record
from tokenmizer_lsp.base.facts import Evidence, PromptKind, Topic

Outcome = Literal["not started", "unfinished", "failed", "answered", "done", "cancelled"]
"""`answered` is a reply that changed nothing, such as a finding, advice or a question."""


class GitStep(Record, frozen=True):
    """One step of the work towards a merge. An edit counts, since it outdates a commit."""

    kind: Literal["edit", "commit", "amend", "push", "stash", "unstash", "pull request", "merge"]
    name: str = ""
    """A commit's hash or a pull request's number, if it was printed."""
    subject: str = ""
    branch: str = ""
    skipped_hooks: bool = False


class Exchange(Record, frozen=True):
    """One turn of a conversation: what the user wanted, and how the assistant left it."""

    evidence: Evidence
    """The turn's first event, quoting the sentence that `words` open with."""
    kind: PromptKind | None = None
    """None for the rest of a long turn, and for a remark that wants nothing."""
    automated: bool | None = None
    """Whether a program sent the prompt. None with no prompt."""
    words: str = ""
    """The gist of a request or a question, or the offer that an approval took up."""
    topic: Topic | None = None
    cancels: Topic | None = None
    """The work that the user calls off. With no terms, it is the work in hand."""
    works: bool | None = None
    """Whether the user says that the trouble is over, or that it goes on."""
    outcome: Outcome = "not started"
    result: str = ""
    """The gist of the assistant's last message, or else its last act."""
    question: str = ""
    """What the assistant asked at the end."""
    left: tuple[str, ...] = ()
    """The assistant's sentences that name work still undone."""
    known_failure: str = ""
    """The assistant's sentence about a failure that was there before, or that comes and goes."""
    edited: tuple[str, ...] = ()
    used_tools: bool = False
    git: tuple[GitStep, ...] = ()


@dataclass(slots=True, eq=False)
class Request:
    """An exchange that asked for something, with those that approved, retried or committed it."""

    opening: Exchange
    report: Exchange
    """The exchange whose result tells what came of it."""
    outcome: Outcome
    left: tuple[str, ...]
    exchanges: list[Exchange] = field(default_factory=list)

    @property
    def edited(self) -> list[str]:
        return [path for exchange in self.exchanges for path in exchange.edited]

    @property
    def is_open(self) -> bool:
        return self.outcome not in ("done", "cancelled")


def requests_in(exchanges: Iterable[Exchange]) -> list[Request]:
    """The requests and questions of one session's exchanges, oldest first."""
    found: list[Request] = []
    for exchange in exchanges:
        if exchange.cancels and (cancelled := _called_off(found, exchange, exchange.cancels)):
            cancelled.outcome = "cancelled"
        work = [each for each in found[-4:] if each.opening.kind != "question" or each.edited]
        # A question on the side does not end the work that an approval then carries on.
        resumes = work and work[-1].is_open and not exchange.words
        last = work[-1] if resumes else found[-1] if found else None
        # An offer that is taken up before the request is done is the way to do it.
        if exchange.words and not (exchange.kind == "approval" and last and last.is_open):
            found.append(Request(exchange, exchange, exchange.outcome, exchange.left, [exchange]))
        elif last and last.outcome != "cancelled":
            _follow(last, exchange)
    return found


def _called_off(requests: list[Request], cancelling: Exchange, named: Topic) -> Request | None:
    """The recent request that a cancellation is about. Finished edits stay, unless undone."""
    for request in reversed(requests[-3:] if named.terms else requests[-1:]):
        topic = request.opening.topic
        is_undone = cancelling.edited and not cancelling.words
        if not named.terms or (topic and named.is_mostly_in(topic)):
            return request if request.is_open or not request.edited or is_undone else None
    return None


def _follow(request: Request, exchange: Exchange) -> None:
    request.exchanges.append(exchange)
    if exchange.used_tools or exchange.outcome == "done":
        request.left = ()
    request.left += tuple(text for text in exchange.left if text not in request.left)
    steps = {step.kind for step in exchange.git} - {"edit"}
    # What reads as a chore, but edits and delivers nothing, carries the work on.
    goes_on = exchange.edited and (request.is_open or not steps)
    if exchange.kind == "chore" and not goes_on:
        if request.edited and "commit" in steps:
            request.outcome = "done"
    elif exchange.works and not exchange.edited:
        request.outcome = "done"
    elif exchange.outcome == "not started":
        if request.outcome == "answered" or exchange.works is False:
            request.outcome = "unfinished"
    elif exchange.edited or exchange.works is False:
        request.outcome, request.report = exchange.outcome, exchange
    elif exchange.kind == "approval" and exchange.outcome == "done" and exchange.result:
        request.outcome, request.report = "done", exchange
    elif request.is_open and (exchange.outcome != "answered" or exchange.used_tools):
        finished = exchange.outcome == "answered" and request.edited
        request.outcome, request.report = "done" if finished else exchange.outcome, exchange
