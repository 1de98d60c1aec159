"""Working out all that `forget` will erase, and nothing more, before anything is erased."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from tokenmizer_lsp.base.changes import Change
from tokenmizer_lsp.base.events import Event, Prompt, Statement
from tokenmizer_lsp.base.facts import MAX_QUOTE_CHARS, Fact, Node, Session
from tokenmizer_lsp.graph.citations import NAMED_TYPES, is_held, passage_id
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.store import checkpoints, holds, search
from tokenmizer_lsp.store.correction_file import Correction, Erasure, Forget, new_id
from tokenmizer_lsp.store.corrections import Corrections, holding
from tokenmizer_lsp.store.erasure import EVERYWHERE, STEMS, copy_name, words_name
from tokenmizer_lsp.store.model_statements import AGENT
from tokenmizer_lsp.store.store import Store
from tokenmizer_lsp.store.texts import Remnants, bare, spellings, texts_in

_DISTINCTIVE_CHARS = 20
"""A phrase this long is erased from its whole session, and a shorter one only from its event."""
_REST_OF_SENTENCE = r"(?:(?<![.!?]).*?(?:[.!?](?=\s)|$))?"
_PASSAGE_ID = re.compile(r"([0-9a-f]{8})(?:[0-9a-f]{5})+")


@dataclass
class Target:
    """What the user named."""

    since: float
    sessions: set[str] = field(default_factory=set)
    phrases: set[tuple[str, str]] = field(default_factory=set)
    """Each with the scope to erase it from."""
    events: list[Event] = field(default_factory=list)
    emptied: list[Event] = field(default_factory=list)
    """Prompts stay without their words, or what followed would be put down to an earlier one."""
    names: set[str] = field(default_factory=set)
    node: Node | None = None
    until: float = 0

    def erase(self, event: Event, phrase: str, others: Iterable[Event] = ()) -> None:
        """Erase a phrase from an event, and a distinctive one from others of its session."""
        self.sessions.add(event.session)
        self.since = min(self.since, event.at)
        self.phrases.update((event.id, one) for one in spellings(phrase, texts_in(event.body)))
        if len(phrase) >= _DISTINCTIVE_CHARS:
            said = (text for other in others for text in texts_in(other.body))
            self.phrases.update((event.session, one) for one in spellings(phrase, said))


@dataclass
class ForgetPlan:
    corrections: list[Correction]
    gone: list[Node]
    revived: list[Node]
    """Decisions that had been replaced by one that goes."""
    checkpoints: int
    """How many lose some words."""
    checkpoints_deleted: int


def of_node(store: Store, node: Node) -> Target:
    facts = store.facts_of(node.id)
    target = Target(node.at, node=node, names={fact.id for fact in facts if not is_held(fact)})

    @cache
    def session_of(session: str) -> tuple[list[Event], list[Node]]:
        others = store.nodes(["decision", "goal"], session=session)
        return list(store.session_events(session)), [n for n in others if n.id != node.id]

    for fact in facts:
        if not (event := store.event(fact.evidence.event)):
            continue
        target.sessions.add(event.session)
        if isinstance(event.body, Statement):
            target.events += [] if event in target.events else [event]
        elif fact.type in NAMED_TYPES:
            target.phrases.update(
                (event.id, one) for one in (fact.evidence.quote, fact.label) if one
            )
        else:
            events, others = session_of(event.session)
            theirs = "\n".join(bare(text) for other in others for text in _words_of(other))
            decisions = [other for other in others if other.type == "decision"]
            for phrase in _own_phrases(fact, event, decisions):
                target.erase(event, phrase, () if bare(phrase) in theirs else events)
    return target


def _words_of(node: Node) -> list[str]:
    return [node.label, node.rationale, *(evidence.quote for evidence in node.evidence)]


def _own_phrases(fact: Fact, event: Event, others: list[Node]) -> list[str]:
    """A fact's quotation, label and reason, less what another decision stands on."""
    if fact.failure:
        # A failure's quotation is shared with the other failures of the same run.
        return [fact.failure.message]
    quote, texts = fact.evidence.quote, texts_in(event.body)
    if len(quote) > MAX_QUOTE_CHARS - 50:
        rest = re.search(re.escape(quote) + _REST_OF_SENTENCE, "\n".join(texts), re.MULTILINE)
        quote = rest[0] if rest else quote
    beside = [(n, e.quote) for n in others for e in n.evidence if e.event == event.id and e.quote]
    sharing = [n for n, theirs in beside if quote and (theirs in quote or quote in theirs)]
    labels = [bare(other.label) for other in sharing]
    is_apart = not any(bare(fact.label) in one or one in bare(fact.label) for one in labels)
    if sharing and is_apart and spellings(fact.label, [quote]):
        reasons = [other.rationale for other in sharing]
        return [fact.label] if fact.rationale in reasons else [fact.label, fact.rationale]
    theirs = "\n".join(bare(words) for _, words in beside)
    return [quote, *(one for one in (fact.label, fact.rationale) if bare(one) not in theirs)]


def of_passage(store: Store, shown_id: str) -> Target | None:
    """None if no passage can have this id. One that is already erased has no phrases."""
    parts = _PASSAGE_ID.fullmatch(shown_id)
    query = (
        "SELECT e.id, (SELECT u.n FROM turns u WHERE u.thread = e.thread AND "
        "(u.at, u.ord, u.event) <= (e.at, e.ord, e.id) ORDER BY u.position DESC) "
        "FROM events e WHERE e.id GLOB ?"
    )
    wanted = set(re.findall(".{5}", shown_id[8:]))
    target = None
    for event_id, turn in store.db.execute(query, (f"{parts[1]}*",)).fetchall() if parts else ():
        if event := store.event(event_id):
            events = list(store.session_events(event.session))
            target = target or Target(event.at, names={shown_id})
            for passage in search.passages_of(store.db, turn):
                if passage.event == event_id and passage_id("", [passage.text]) in wanted:
                    target.erase(event, passage.text, events)
    return target


def of_event(event: Event) -> Target:
    target = Target(event.at, {event.session})
    (target.emptied if isinstance(event.body, Prompt) else target.events).append(event)
    return target


def of_change(store: Store, change: Change) -> Target:
    """Its edits and commits, and the words of its request and reasons that no other change has."""

    def quotes(one: Change) -> set[tuple[str, str]]:
        found = [one.request, one.reason, *(q for e in one.edits for q in (e.request, e.reason))]
        return {(quote.event, quote.text) for quote in found if quote}

    def events(one: Change) -> set[str]:
        return {edit.event for edit in one.edits} | {commit.event for commit in one.commits}

    others = [other for other in store.changes(session=change.session) if other.id != change.id]
    target = Target(change.at, {change.session}, names={change.id})
    own = events(change).difference(*map(events, others))
    target.events = list(filter(None, map(store.event, sorted(own))))
    for event_id, text in quotes(change).difference(*map(quotes, others)):
        if event := store.event(event_id):
            target.erase(event, text)
    return target


def of_text(store: Store, text: str) -> Target:
    pattern = re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE)
    records = [*store.every_event(), *checkpoints.every(store), *holds.every(store.db).values()]
    found = {one for record in records for t in texts_in(record) for one in pattern.findall(t)}
    return Target(0, phrases={(EVERYWHERE, one) for one in found})


def of_session(store: Store, session: Session) -> Target:
    own = {row[0] for row in checkpoints.listing(store, session.id)}
    events = list(store.session_events(session.id))
    return Target(session.started_at, {session.id}, events=events, names=own)


def everything(store: Store) -> ForgetPlan:
    events = tuple(store.column("SELECT id FROM events"))
    forget = Forget(new_id(), events, until=store.newest_at())
    return ForgetPlan([forget], store.nodes(), [], 0, len(checkpoints.listing(store)))


def planned(store: Store, target: Target) -> ForgetPlan:
    """Tries the erasure, to see what else it would take, and rolls it back."""
    corrections = Corrections(store)
    before = {node.id: node for node in store.nodes()}
    saved = checkpoints.every(store)
    names = target.names | {words_name(event.id) for event in target.emptied}
    erasures = {Erasure.of(*phrase) for phrase in target.phrases}
    said = [text for event in (*target.events, *target.emptied) for text in texts_in(event.body)]
    said += [phrase for _, phrase in target.phrases]

    def forget() -> Forget:
        return Forget(
            new_id(),
            tuple(event.id for event in target.events),
            tuple(sorted(names)),
            tuple(sorted(erasures, key=lambda one: (one.scope, one.digest))),
            target.since,
            checkpoints=tuple(one.id for one in saved if one.id not in names),
        )

    def lost() -> list[Node]:
        present = store.node_ids()
        return [n for n in before.values() if n.id not in present and not store.present_id(n.id)]

    def strike(nodes: Iterable[Node]) -> set[str]:
        """Forget these nodes' ids, and the former ids that lead to them. Returns all of those."""
        ids = {node.id for node in nodes}
        ids |= {former for former, present in successors.items() if present in ids}
        names.update(
            ids, (copy_name(one) for one in holds.every(store.db).values() if one.id in ids)
        )
        return ids

    successors = {one.id: store.present_id(one.id) for one in holds.every(store.db).values()}
    strike(filter(None, [target.node]))
    with corrections.tried([forget()]):
        events = list(store.every_event())
        left = "\n".join(bare(t) for e in events if e.agent != AGENT for t in texts_in(e.body))
        # A decision that was only found thanks to the erased words beside it is kept.
        kept = [holding(n) for n in lost() if n != target.node and _is_intact(store, n)]
        remnants = Remnants(said, lambda words: words in left)
        for copy in holds.every(store.db).values():
            erasures.update(Erasure.of(copy_name(copy), one) for one in remnants.within(copy))
        for read in (event for event in events if event.agent == AGENT):
            erasures.update(Erasure.of(read.session, one) for one in remnants.within(read.body))
    for scope, phrase in target.phrases:
        if scope == EVERYWHERE:
            erasures.update(
                Erasure.of(STEMS, one) for one in terms(phrase) if f" {one}" not in left
            )

    with corrections.tried([forget(), *kept]):
        gone = lost()
        ids = strike(gone)
        after = store.nodes()
    shown = "\n".join(bare(text) for node in after for text in (node.label, node.rationale))
    listed = (change for one in saved for change in (*one.diff.added, *one.diff.changed))
    labels = [change.label for change in listed if change.id in ids]
    labels += [text for node in gone for text in (node.label, node.rationale, *node.rejected)]
    named = set(map(bare, labels))
    remnants = Remnants(said + labels, lambda w: w in shown or (w not in named and w in left))
    touched = 0
    staying = [one for one in saved if one.id not in names]
    for one in staying:
        found = {Erasure.of(one.id, remnant) for remnant in remnants.within(one)}
        erasures |= found
        touched += bool(found) or any(p in t for _, p in target.phrases for t in texts_in(one))
    revived = [n for n in after if n.current and n.id in before and not before[n.id].current]
    revived = [node for node in revived if node.type == "decision"]
    return ForgetPlan([forget(), *kept], gone, revived, touched, len(saved) - len(staying))


def _is_intact(store: Store, node: Node) -> bool:
    events = (store.event(evidence.event) for evidence in node.evidence)
    return node.type == "decision" and all(
        event and any(evidence.quote in text for text in texts_in(event.body))
        for evidence, event in zip(node.evidence, events, strict=True)
    )
