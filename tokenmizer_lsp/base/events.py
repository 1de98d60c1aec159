"""What happened in a session, in terms common to every assistant.

A reader fills an event as the transcript has it. Before it is journalled it is *digested*:
secrets are masked, paths become relative to the checkout's root, and bulky fields give way to the
fields marked "digest". Extraction sees digested events only. These types are the journal's stored
format, so a field may be added, with a default, but not renamed or removed.
"""

from __future__ import annotations

from hashlib import blake2b
from typing import Literal

from msgspec import Struct

Speaker = Literal["user", "assistant", "tool"]
TaskStatus = Literal["pending", "in_progress", "completed", "failed", "cancelled"]

NOTES = ("note", "assistant-note")
"""The `assistant` of an event that `remember` made, for the user or for an assistant."""
WRITTEN_BY_USER = ("note", "record")
"""The `assistant` of the user's own notes and decision records, the stronger first."""
NOT_CONVERSATIONS = frozenset({*NOTES, "record", "terminal"})
"""Values of an event's `assistant` that make no session, and from which no age counts back."""


def stable_id(*parts: object) -> str:
    """A short name that is the same in every process for the same parts."""
    joined = "\x1f".join(map(str, parts)).encode("utf-8", "replace")
    return blake2b(joined, digest_size=8).hexdigest()


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """Immutable data that is stored as JSON."""


class _Body(Record, frozen=True, tag=True, tag_field="is"):
    pass


class Prompt(_Body, frozen=True):
    """Words that a human typed, with the host's injected text removed."""

    text: str
    refusal: bool = False
    """The words came with the refusal of a tool call or a plan."""
    automated: bool = False
    """A script or a plugin sent it, through a headless run or an SDK: it is not the user's word."""
    erased: bool = False
    """`forget` took words from it, which may have been the request."""


class Prose(_Body, frozen=True):
    """What the assistant said to the user. Its private reasoning is not an event."""

    text: str


class Frame(Record, frozen=True):
    """A place in the workspace that a failure names. Lines and columns count from 1."""

    path: str
    line: int = 0
    column: int = 0
    code: str = ""
    """The source text of that line at the time, where known."""


class Failure(Record, frozen=True):
    """One thing that a command's output reported as broken."""

    message: str
    frames: tuple[Frame, ...] = ()
    """Deepest first."""
    test: str = ""
    tool: str = ""


class Hunk(Record, frozen=True):
    """A stretch of a file before and after an edit, with any unchanged lines around it."""

    old: str
    new: str


class Edit(_Body, frozen=True):
    """A change to one file that took effect."""

    path: str
    change: Literal["create", "update", "delete"] = "update"
    hunks: tuple[Hunk, ...] = ()
    """Emptied by the digest."""
    moved_to: str = ""
    anchors: str = ""
    """Digest: fingerprints of the written lines."""
    outline: tuple[str, ...] = ()
    """Digest: the added lines that declare something, such as a function, route or dependency."""
    names: tuple[str, ...] = ()
    """Digest: the most telling identifiers in the added text."""
    words: tuple[str, ...] = ()
    """Digest: the added text's most frequent terms, as `prose.words.terms` gives them."""
    removed: str = ""
    """Digest: fingerprints of the lines that it took out or reworded."""

    @property
    def final_path(self) -> str:
        """Where the file is after the edit."""
        return self.moved_to or self.path


class Check(Record, frozen=True):
    """A command that verifies something, reduced to what tells one check from another."""

    tool: str
    cwd: str = ""
    targets: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    command: str = ""


class Run(Record, frozen=True):
    """One check that a command ran, and how it ended."""

    check: Check
    passed: bool
    failures: tuple[int, ...] = ()
    """Indexes into the command's failures."""
    complete: bool = False
    """Every failure is listed: nothing was cut off."""


class Commit(Record, frozen=True):
    """A commit that a command made."""

    message: str
    """Whole, or only its subject where the command line does not hold it. May be empty."""
    hash: str = ""
    """As long as git printed it, and empty if it did not."""
    branch: str = ""
    amends: bool = False


class Command(_Body, frozen=True):
    """A shell command that ran, with its result. A refused call is not one."""

    command: str
    output: str = ""
    exit_code: int | None = None
    """None where the transcript does not say, or the command was interrupted."""
    failures: tuple[Failure, ...] = ()
    """Digest."""
    verdict: Literal["passed", "failed", "unknown"] = "unknown"
    """Digest: judged from the whole output, since a pipe can hide the exit code."""
    runs: tuple[Run, ...] = ()
    """Digest."""
    changes: tuple[Edit, ...] = ()
    """Digest: the files that it certainly moved, removed or wrote, each digested as an Edit."""
    reads: tuple[str, ...] = ()
    """Digest: the files that it printed."""
    commits: tuple[Commit, ...] = ()
    """Digest."""


class Read(_Body, frozen=True):
    path: str


class Todo(_Body, frozen=True):
    """One item of the assistant's to-do list was added or changed its status."""

    key: str
    """The same for the item's whole life, in forks too, and unlike any other item's."""
    status: TaskStatus
    text: str = ""
    """May be empty when only the status changes."""


class Answer(_Body, frozen=True):
    """The user's answer to a question asked through a tool."""

    question: str
    answer: str
    detail: str = ""
    """How the assistant described the chosen option."""
    others: tuple[str, ...] = ()


class Plan(_Body, frozen=True):
    text: str
    approved: bool | None = None
    """None where the transcript has no verdict, so that the next prompt decides."""


class Delegation(_Body, frozen=True):
    """The assistant started a sub-agent."""

    agent: str
    purpose: str = ""


class Compaction(_Body, frozen=True):
    """The host compacted the context. Its summary is not kept: it would revive old facts."""


class Rewind(_Body, frozen=True):
    """The user went back: this thread's earlier events from `from_order` on are abandoned."""

    from_order: int


class Citation(Record, frozen=True):
    """Points at whatever fact is found in these words of an event, however it is worded."""

    event: str
    quote: str
    speaker: Speaker = "user"


class Statement(_Body, frozen=True):
    """A ready-made fact: from `remember`, a decision record or the model pass."""

    type: str
    label: str
    quote: str
    speaker: Speaker = "user"
    status: str = "active"
    rationale: str = ""
    files: tuple[str, ...] = ()
    line: int = 0
    confidence: float = 1.0
    rejected: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    """Of a note: `#` and the id of what it replaces. Of a decision record: the titles."""
    about: str = ""
    """The event that holds the quotation, if it is another."""
    rule: bool = False
    restates: tuple[str, ...] = ()
    """Only in format 1, where this and `replaces` held stemmed labels."""
    ends: tuple[Citation, ...] = ()
    """The facts that this one replaces."""
    repeats: tuple[Citation, ...] = ()
    """The facts that it says again."""


class ReadDecision(Record, frozen=True):
    id: str
    statement: str
    """In the reader's words."""
    stated: tuple[Citation, ...]
    """Best first, as are the reasons."""
    why: tuple[Citation, ...] = ()
    edits: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    rejected: tuple[str, ...] = ()
    rule: bool = False
    core: bool = True
    status: str = "active"
    replaces: tuple[str, ...] = ()
    restates: tuple[str, ...] = ()
    """Both hold the ids of other read decisions."""
    ends: tuple[Citation, ...] = ()
    repeats: tuple[Citation, ...] = ()
    """The same two for any other decision, which is known by its quotations."""


class ReadEdit(Record, frozen=True):
    event: str
    at: float
    paths: tuple[str, ...]


class ReadChange(Record, frozen=True):
    title: str
    edits: tuple[ReadEdit, ...]
    request: tuple[Citation, ...] = ()
    why: tuple[Citation, ...] = ()


class Reading(_Body, frozen=True):
    """What a model found in some of a session's events. It takes the place of guesses at them."""

    events: tuple[str, ...]
    turns: int
    """How many turns it finished."""
    decisions: tuple[ReadDecision, ...] = ()
    changes: tuple[ReadChange, ...] = ()


Body = (
    Prompt | Prose | Command | Edit | Read | Todo | Answer | Plan
    | Delegation | Compaction | Rewind | Statement | Reading
)  # fmt: skip


class Event(Record, frozen=True):
    id: str
    """A `stable_id`. A fork's copy of an event, and a re-read of it, have the same one."""
    assistant: str
    session: str
    at: float
    """Seconds since the epoch. Never decreases within a thread."""
    order: int
    """Increases within a thread, and so orders events of the same time."""
    body: Body
    agent: str = ""
    """The sub-agent, if any. A session's events with the same agent form a *thread*."""
    cwd: str = ""
    """After the digest: relative to the checkout's root, and empty at the root."""
    branch: str = ""


def edits_in(event: Event) -> tuple[Edit, ...]:
    body = event.body
    return body.changes if isinstance(body, Command) else (body,) if isinstance(body, Edit) else ()


class Usage(Record, frozen=True):
    """How full a session's context was at one moment."""

    session: str
    at: float
    tokens: int
    window: int = 0
    """0 where the transcript does not say."""
    model: str = ""


class Problem(Record, frozen=True):
    """Something in a source that could not be used."""

    kind: Literal["malformed", "oversized", "unknown", "unreadable"]
    detail: str
    """The cause and the line number. Never the record's text."""
