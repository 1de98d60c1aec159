"""Facts, each from one event, and the nodes that they merge into. All of this is derived."""

from __future__ import annotations

from typing import Literal, get_args

from tokenmizer_lsp.base.events import Check as Check
from tokenmizer_lsp.base.events import Citation, Event, Failure, Record, Speaker, stable_id

NodeType = Literal[
    "task", "file", "error", "test", "schema", "endpoint", "decision",
    "dependency", "api", "goal", "environment", "project", "concept", "agent",
]  # fmt: skip
EdgeType = Literal[
    "depends_on", "related_to", "implements", "fixes",
    "blocks", "part_of", "supersedes", "conflicts_with",
]  # fmt: skip
NODE_TYPES: tuple[NodeType, ...] = get_args(NodeType)
EDGE_TYPES: tuple[EdgeType, ...] = get_args(EdgeType)

Relation = Literal["same", "supersedes", "invalidates", "conflicts", "cites"]
"""What a newer fact is to an older one. With `cites`, one `repeats` the other's quotation."""

Grade = Literal["confirmed", "inferred"]
"""A decision is confirmed by the user, by the dialogue's structure, or by a model that read it."""

CodeState = Literal["present", "gone", "elsewhere", ""]
"""Where the lines that carried a decision out are. Empty if it has none, or that is unknown."""

PromptKind = Literal["request", "question", "approval", "chore", "report", "injected"]
"""A report is pasted output with no words of its own. Injected text was written by a program."""

MAX_LABEL_CHARS = 160
MAX_RATIONALE_CHARS = 240
MAX_QUOTE_CHARS = 400
STALE_AFTER_S = 14 * 86400

STATED = "said:"
"""Opens the key of a task or an error that comes from prose."""

IN_FORCE = ("active", "contested")
"""The statuses of a current decision, for queries."""

OPEN_TASK = ("pending", "in_progress", "failed")
UNRESOLVED_ERROR = ("open", "unverified")
REPLACED = ("superseded", "invalidated")

RETIRED = frozenset({*REPLACED, "cancelled", "resolved", "deleted"})
"""The one definition of what is no longer current: such a node is shown only as history."""


class Evidence(Record, frozen=True):
    event: str
    assistant: str
    session: str
    speaker: Speaker
    at: float
    quote: str
    """A verbatim stretch of one of the event's fields, so that `forget` can erase it there."""
    order: int = 0
    branch: str = ""

    @classmethod
    def of(cls, event: Event, speaker: Speaker, quote: str) -> Evidence:
        return cls(
            event.id, event.assistant, event.session, speaker, event.at,
            quote, event.order, event.branch,
        )  # fmt: skip


class Link(Record, frozen=True):
    """An edge from a fact's node to the node, if there is one, of the fact with this key."""

    edge: EdgeType
    type: NodeType
    key: str


IN_PROJECT = Link("part_of", "project", "project")


class Topic(Record, frozen=True):
    """What a task or a stated error is about, as terms that can be compared."""

    terms: tuple[str, ...] = ()
    aspects: tuple[str, ...] = ()
    """What sets work on a thing apart from other work on it, such as testing or removing it."""

    def names(self, other: Topic) -> bool:
        """It has only the other's terms, as "the export" has those of "Add a CSV export"."""
        within = set(self.terms) <= set(other.terms)
        return bool(self.terms) and within and self.aspects == other.aspects

    def restates(self, other: Topic) -> bool:
        """The two are the same, but for a little more detail in one."""
        short, long = sorted((self, other), key=lambda topic: len(topic.terms))
        return short.names(long) and len(short.terms) >= 0.6 * len(long.terms)

    def is_mostly_in(self, other: Topic) -> bool:
        return 2 * len(set(self.terms) & set(other.terms)) > len(self.terms)

    def touches(self, other: Topic) -> bool:
        return not set(self.terms).isdisjoint(other.terms)


class Setting(Record, frozen=True):
    """A stated value and its subject, in a form that does not depend on the wording."""

    owner: tuple[str, ...]
    attribute: str
    """One of a few common ones, such as `port`, or empty."""
    value: str
    """The same for `60s` and `one minute`."""
    number: str
    """Without its unit."""
    variant: tuple[str, ...] = ()
    """The owner's terms that make it a sibling of a thing, as "admin" does in "the admin API"."""
    former: str = ""
    """The number that it is said to replace."""
    announced: bool = False
    """The sentence speaks of a change."""


class Choice(Record, frozen=True):
    """The sides of a decision, as sorted terms, by which it is compared with others."""

    kept: tuple[str, ...]
    """All its content words, less those of the alternatives."""
    chosen: tuple[str, ...]
    """In "X for Y", the words of X. Otherwise all of `kept`."""
    purpose: tuple[str, ...]
    rejected: tuple[tuple[str, ...], ...]
    negative: bool
    """It rules something out and chooses nothing in its place."""
    changes_course: bool = False
    """It was announced as a change of mind."""
    firm: bool = False
    """It is confirmed, or the user plainly chose it, so it can end another decision."""


class Fact(Record, frozen=True):
    """What one event says about one thing."""

    type: NodeType
    key: str
    """Facts of one type with the same key are one node. A file's key is its path."""
    label: str
    evidence: Evidence
    status: str = "active"
    """A status of the node's type. A `test` fact with a `check` is a run: passed or failed."""
    confidence: float = 1.0
    rationale: str = ""
    files: tuple[str, ...] = ()
    """Most relevant first."""
    line: int = 0
    """A line of the first file, from 1."""
    rejected: tuple[str, ...] = ()
    """The alternatives that a decision turned down or replaced."""
    rule: bool = False
    """A standing rule of the user's."""
    subject: str = ""
    value: str = ""
    """With `subject`, a plain fact: a newer value for the same subject replaces this one."""
    setting: Setting | None = None
    """For a value that somebody stated."""
    topic: Topic | None = None
    """For a task, and for an error that somebody stated."""
    context: str = ""
    """Words from around the quotation that help to match and find the fact. Never shown."""
    failure: Failure | None = None
    check: Check | None = None
    links: tuple[Link, ...] = ()
    replaces: tuple[str, ...] = ()
    """Keys of the facts of this type that it is declared to replace."""
    restates: tuple[str, ...] = ()
    """Keys of the facts of this type that the dialogue shows it to say again in other words."""
    ends: tuple[Citation, ...] = ()
    """Like `replaces`, for facts of any session, whatever their keys."""
    repeats: tuple[Citation, ...] = ()
    """Like `restates`. Where a quotation holds several facts, the likest is meant."""
    choice: Choice | None = None
    grade: Grade = "inferred"
    edits: tuple[str, ...] = ()
    """For a decision: the events whose edits carried it out, most relevant first."""
    read: bool = False
    """From a model's reading, which says for itself what it repeats and replaces."""

    @property
    def id(self) -> str:
        return stable_id(self.evidence.event, self.type, self.key)

    @property
    def when(self) -> tuple[float, int, str, str]:
        """A total order of the facts of one type, oldest first."""
        return self.evidence.at, self.evidence.order, self.evidence.event, self.key


class Passage(Record, frozen=True):
    """A stretch of prose that can be quoted in answer to a question, though it is no node."""

    text: str
    event: str
    speaker: Speaker
    weight: float = 0.0
    """From 0 to 1: how likely it is to state a decision."""
    reason: float = 0.0
    """From 0 to 1: how likely it is to give a reason."""


class Node(Record, frozen=True):
    id: str
    type: str
    """A NodeType, or `passage`."""
    label: str
    status: str
    at: float
    """When it was first stated."""
    updated_at: float
    evidence: tuple[Evidence, ...]
    """Oldest first."""
    rationale: str = ""
    files: tuple[str, ...] = ()
    line: int = 0
    confidence: float = 1.0
    importance: float = 0.5
    pinned: bool = False
    rule: bool = False
    rejected: tuple[str, ...] = ()
    subject: str = ""
    value: str = ""
    context: str = ""
    failure: Failure | None = None
    check: Check | None = None
    replaces: tuple[str, ...] = ()
    """Ids of the nodes that this one retired."""
    replaced_by: tuple[str, ...] = ()
    conflicts_with: tuple[str, ...] = ()
    resolved_at: float = 0
    fixed_by: tuple[Evidence, ...] = ()
    """For a resolved error: the edits between its last failure and the pass. Quotes are paths."""
    grade: Grade = "inferred"
    edits: tuple[str, ...] = ()
    """For a decision: the events whose edits carried it out, most relevant first."""
    code: CodeState = ""
    """Never stored: `Memory.present` looks it up in the checkout, with `code_note`."""
    code_note: str = ""
    """What became of code that is not here, such as `removed by ab12cd3, 7 Mar`."""

    @property
    def current(self) -> bool:
        return self.status not in RETIRED

    @property
    def latest(self) -> Evidence:
        return self.evidence[-1]


class Edge(Record, frozen=True):
    source: str
    target: str
    type: EdgeType


class Session(Record, frozen=True):
    id: str
    assistant: str
    started_at: float
    updated_at: float
    branch: str = ""
    turns: int = 0
