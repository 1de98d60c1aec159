"""Changes: the pieces of work that lines belong to. All of this is derived."""

from __future__ import annotations

from tokenmizer_lsp.base.events import Check, Record, Speaker
from tokenmizer_lsp.base.facts import Grade


class Quote(Record, frozen=True):
    """Somebody's words, without Markdown's marks, and the event that holds them."""

    text: str
    event: str
    speaker: Speaker
    sure: bool = True
    """False if it is only the likeliest of doubtful candidates. It is then not shown unasked."""


class ChangeEdit(Record, frozen=True):
    """One event that wrote, moved or removed files, with the words that best explain it."""

    event: str
    paths: tuple[str, ...]
    request: Quote | None = None
    reason: Quote | None = None


class ChangeCommit(Record, frozen=True):
    """A commit that the session made. The hash is as git printed it, or empty if it did not."""

    hash: str
    subject: str
    event: str


class CheckResult(Record, frozen=True):
    check: Check
    passed: bool


class Change(Record, frozen=True):
    """One piece of work, from a request through its edits and checks to a commit."""

    id: str
    """From its first edit, so it does not depend on any wording."""
    title: str
    """Empty when nothing that was said would do."""
    assistant: str
    session: str
    at: float
    until: float
    """With `at`: the times of its first and last edit."""
    edits: tuple[ChangeEdit, ...]
    request: Quote | None = None
    reason: Quote | None = None
    commits: tuple[ChangeCommit, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    """The last result of each check that ran after its first edit and before the next change."""
    branch: str = ""
    by_sub_agent: bool = False
    """Its request is then looked up in the session's main thread."""
    grade: Grade = "inferred"
    """Confirmed when a model that read the session gave its title, request and reason."""

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for edit in self.edits for path in edit.paths))
