"""What a model found holds only while the words that it cites do.

Older stores have its findings as Statement events, and the turns that it read in `meta`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tokenmizer_lsp.base.events import Answer, Event, Plan, Prompt, Prose, Statement
from tokenmizer_lsp.base.facts import Fact
from tokenmizer_lsp.store.database import Database
from tokenmizer_lsp.store.journal import EVENT_ROWS, Position, event_of

AGENT = "model"
"""Names the thread, beside a session's main one, that holds models' readings and statements."""

_WITH_STATE = "LEFT JOIN meta m ON m.key = 'model turn ' || r.event"
_IS_READ = "json_extract(m.value, '$.state') IS 'read'"
_WORD = re.compile(r"\w+")


def bare_words(text: str) -> str:
    """The words, each between spaces, so that `in` finds a quotation whatever its punctuation."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def with_dependants(database: Database, changed: Mapping[int, Position]) -> dict[int, Position]:
    """The changed threads, and after them the model's threads that cite what changed."""
    others: dict[int, Position] = {}
    models: dict[int, Position] = {}
    for thread, position in changed.items():
        dependant = database.value(
            "SELECT m.n FROM threads t JOIN threads m ON m.session = t.session AND m.agent = ?1 "
            "WHERE t.n = ?2 AND (m.n = t.n OR t.agent = '' AND "
            "EXISTS (SELECT 1 FROM events WHERE thread = m.n AND at >= ?3))",
            AGENT, thread, position[0],
        )  # fmt: skip
        if dependant != thread:
            others[thread] = position
        if dependant is not None:
            start = (position[0], position[1], "")
            models[dependant] = min(start, models.get(dependant, start))
    return others | models


def stands(database: Database, fact: Fact, covered: set[str]) -> bool:
    """Whether the quotation is still in its event, in a turn that was not rewound.

    A decision also gives way to a reading that has `covered` its event since.
    """
    evidence = fact.evidence
    if fact.type == "decision" and evidence.event in covered:
        return False
    abandoned = database.value(
        "SELECT u.abandoned FROM events e JOIN turns u ON u.thread = e.thread WHERE e.id = ? "
        "AND (u.at, u.ord, u.event) <= (e.at, e.ord, e.id) ORDER BY u.position DESC LIMIT 1",
        evidence.event,
    )
    sources = _events(database, "e.id = ?", evidence.event)
    return abandoned == 0 and any(evidence.quote in _said(source) for source in sources)


def unsupported(database: Database) -> list[str]:
    """The statements whose quotation or reason has been erased from the conversation."""
    found = []
    for session in database.column("SELECT session FROM threads WHERE agent = ?", AGENT):
        thread = "t.session = ? AND t.agent = ?"
        said = {event.id: _said(event) for event in _events(database, thread, session, "")}
        words = "\n".join(map(bare_words, said.values()))
        for event in _events(database, thread, session, AGENT):
            if isinstance(body := event.body, Statement):
                reason_is_gone = body.rationale and bare_words(body.rationale) not in words
                if reason_is_gone or body.quote not in said.get(body.about, ""):
                    found.append(event.id)
    return found


def meta_under(database: Database, prefix: str) -> list[str]:
    return database.column("SELECT value FROM meta WHERE key >= ?1 AND key < ?1 || '~'", prefix)


def turns_read_singly(database: Database) -> int:
    return int(database.value(f"SELECT sum({_IS_READ}) FROM unread r {_WITH_STATE}") or 0)


def sessions_read_by_turn(database: Database) -> set[str]:
    """The sessions whose unread turns were all read singly, into Statement events."""
    query = f"SELECT r.session FROM unread r {_WITH_STATE} GROUP BY 1 HAVING min({_IS_READ})"
    return set(database.column(query))


def _events(database: Database, condition: str, *arguments: str) -> Iterator[Event]:
    return map(event_of, database.db.execute(f"{EVENT_ROWS}WHERE {condition}", arguments))


def _said(event: Event) -> str:
    body = event.body
    if isinstance(body, Answer):
        return "\n".join((body.question, body.answer, body.detail))
    return body.text if isinstance(body, Prompt | Prose | Plan) else ""
