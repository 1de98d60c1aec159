"""Format 1, whose corrections and statements named a fact by its stemmed label.

A store is converted while its old graph still tells what each label meant. A backup, or a file of
corrections without its database, has no graph: its labels are matched as each turn is derived.
"""

from __future__ import annotations

import re
import sqlite3
import time
import unicodedata
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from tokenmizer_lsp.base.events import (
    Citation,
    Event,
    Prompt,
    Prose,
    Record,
    Speaker,
    Statement,
    stable_id,
)
from tokenmizer_lsp.base.facts import IN_FORCE, MAX_QUOTE_CHARS, Evidence, Fact
from tokenmizer_lsp.graph.citations import HELD_PREFIX, NAMED_TYPES, citation_of
from tokenmizer_lsp.prose.sentences import plain
from tokenmizer_lsp.store import clock, correction_file
from tokenmizer_lsp.store.codec import PAYLOADS, Codec, DamagedRecord
from tokenmizer_lsp.store.correction_file import Correction, Forget, Hold, Mark, Note
from tokenmizer_lsp.store.holds import SEEN, Seen
from tokenmizer_lsp.store.keys import key_number, number

KIND = "format 1"
"""The `kind` of a statement, and the `mark` of a target, that is still to be matched by label."""


class _Cited(Record, frozen=True):
    evidence: Evidence


_CITED = Codec(msgspec.json.Decoder(_Cited))


def labels_in(statement: Statement) -> list[str]:
    keys = (*statement.replaces, *statement.restates)
    return [key for key in keys if not key.startswith(HELD_PREFIX)]


def convert(db: sqlite3.Connection, folder: Path) -> None:
    """The file is rewritten first. After a crash, what is already converted is left as it is."""
    old = _OldGraph(db)
    corrections = correction_file.read(folder)[0]
    converted = [new for correction in corrections for new in old.converted(correction)]
    # A note's id came from its label, and is kept.
    notes = (one.event.id for one in corrections if isinstance(one, Note))
    kept = [part for event in notes for part in old.held("f.event = ?", event)]
    holding = {seen.id: Hold(stable_id("held", seen.id), seen) for seen in (*old.holding, *kept)}
    present = {one.id for one in converted}
    if corrections:
        new = [hold for hold in holding.values() if hold.id not in present]
        correction_file.write(folder, [*new, *converted], keep_unreadable=True)
    db.execute("DELETE FROM marks")
    db.execute("DELETE FROM meta WHERE key = 'corrections'")
    again = [(one.id,) for one in converted if not isinstance(one, Forget)]
    db.executemany("DELETE FROM corrections WHERE id = ?", again)
    clock.bring_back(db)
    # Transcripts that still exist are read again, for the fields that format 1 did not keep.
    db.execute(
        "UPDATE sources SET state = CAST(json_set(CAST(state AS TEXT), '$.cursor', json('{}'), "
        "'$.signature', '') AS BLOB) WHERE json_extract(CAST(state AS TEXT), '$.ours')"
    )
    erased = "SELECT n, payload FROM events WHERE id IN (SELECT scope FROM erasures)"
    for n, payload in db.execute(erased).fetchall():
        cwd, branch, body = PAYLOADS.decode(payload)
        if isinstance(body, Prompt):
            payload = PAYLOADS.encode((cwd, branch, replace(body, erased=True)))
            db.execute("UPDATE events SET payload = ? WHERE n = ?", (payload, n))
    statements = (
        "SELECT e.n, e.payload FROM events e JOIN threads t ON t.n = e.thread "
        "WHERE e.kind = 'statement' AND t.assistant NOT IN ('note', 'assistant-note')"
    )
    for n, payload in db.execute(statements).fetchall():
        cwd, branch, body = PAYLOADS.decode(payload)
        if isinstance(body, Statement) and labels_in(body):
            body = old.with_citations(body)
            row = (
                KIND if labels_in(body) else "statement",
                PAYLOADS.encode((cwd, branch, body)),
                n,
            )
            db.execute("UPDATE events SET kind = ?, payload = ? WHERE n = ?", row)


class _OldGraph:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.holding: list[Seen] = []
        self._db = db
        self._newest_at = min(time.time(), self._column("SELECT max(at) FROM events")[0] or 0)
        # With its graph whole, a label that names nothing is of something since forgotten.
        self._is_whole = self._column("SELECT max(stale) FROM threads") == [0]
        self._quoted: dict[int, int] | None = None

    def converted(self, correction: Correction) -> list[Correction]:
        if isinstance(correction, Forget):
            return [replace(correction, until=min(correction.until, time.time()))]
        if isinstance(correction, Mark) and not correction.lasting:
            return self._marks(correction)
        if isinstance(correction, Note) and isinstance(body := correction.event.body, Statement):
            replaced: list[str] = []
            for key in body.replaces:
                parts = self._hold("f.key = ?", key_number(body.type, key))
                replaced += [HELD_PREFIX + part.id for part in parts]
                is_open = key.startswith(HELD_PREFIX) or not (parts or self._is_whole)
                replaced += [key] if is_open else []
            body = replace(body, replaces=tuple(dict.fromkeys(replaced)))
            return [replace(correction, event=replace(correction.event, body=body))]
        return [correction]

    def with_citations(self, statement: Statement) -> Statement:
        def cited(keys: Sequence[str]) -> tuple[tuple[Citation, ...], tuple[str, ...]]:
            """The citations, and the keys for which there is none."""
            query = "SELECT data FROM facts WHERE key = ?"
            rows = {key: self._column(query, key_number(statement.type, key)) for key in keys}
            sources = (_CITED.decode(data).evidence for found in rows.values() for data in found)
            citations = dict.fromkeys(
                Citation(one.event, one.quote, one.speaker) for one in sources
            )
            return tuple(citations), tuple(k for k in keys if not (rows[k] or self._is_whole))

        (ends, replaces), (repeats, restates) = cited(statement.replaces), cited(statement.restates)
        return replace(statement, ends=ends, replaces=replaces, repeats=repeats, restates=restates)

    def held(self, condition: str, value: object) -> list[Seen]:
        """The nodes of these facts. One that had several notes becomes one for each."""
        query = (
            "SELECT DISTINCT n.data FROM facts f JOIN keys k ON k.key = f.key "
            f"JOIN nodes n ON n.n = k.node WHERE {condition}"
        )
        parts = []
        for node in map(SEEN.decode, self._column(query, value)):
            notes: dict[object, list[Evidence]] = {}
            for evidence in node.evidence:
                if evidence.assistant in ("note", "assistant-note"):
                    payloads = self._column(
                        "SELECT payload FROM events WHERE id = ?", evidence.event
                    )
                    notes.setdefault(PAYLOADS.decode(payloads[0])[2], []).append(evidence)
            earlier = list(notes.values())[:-1]
            rest = tuple(e for e in node.evidence if not any(e in note for note in earlier))
            parts.append(replace(node, evidence=rest))
            parts += [
                replace(node, id=stable_id(node.id, note[0].event)[:12], evidence=tuple(note))
                for note in earlier
            ]
        return parts

    def _hold(self, condition: str, value: object) -> list[Seen]:
        parts = self.held(condition, value)
        self.holding += [part for part in parts if part.type not in NAMED_TYPES]
        return parts

    def _marks(self, mark: Mark) -> list[Correction]:
        keys = {self._key_of(target) for target in mark.targets}
        nodes = {part.id: part for key in keys for part in self._hold("f.key = ?", key)}
        if not nodes:
            return [replace(mark, lasting=self._is_whole)]
        targets = tuple(sorted(node.target for node in nodes.values()))
        node = next(iter(nodes.values()))
        named = mark.targets if node.type in NAMED_TYPES else targets
        marks: list[Correction] = [replace(mark, targets=named, lasting=True)]
        if node.type != "decision" or node.status not in IN_FORCE:
            return marks
        # It stands today, whatever a new reader makes of the history so far.
        if mark.mark == "pin":
            marks.append(Mark(f"{mark.id} uphold", "uphold", targets, self._newest_at, True))
        elif mark.mark == "resolve":
            rivals = (
                "f.key IN (SELECT r.other_key FROM relations r JOIN keys k ON k.key = r.key JOIN "
                "nodes n ON n.n = k.node WHERE r.relation = 'conflicts' AND n.id = ?)"
            )
            lost = [rival for rival in self.held(rivals, node.id) if rival.status == "superseded"]
            self.holding += lost
            losers = tuple(sorted(rival.target for rival in lost))
            marks.append(Mark(f"{mark.id} overrule", "overrule", losers, self._newest_at, True))
        return marks

    def _key_of(self, target: int) -> int:
        """A target is the number of a key, or of a decision's event and quotation."""
        if self._quoted is None:
            query = (
                "SELECT f.key, f.data FROM nodes n JOIN keys k ON k.node = n.n "
                "JOIN facts f ON f.key = k.key WHERE n.type = 'decision'"
            )
            self._quoted = {}
            for key, data in self._db.execute(query):
                with suppress(DamagedRecord):
                    source = _CITED.decode(data).evidence
                    self._quoted[_quotation_number(source.event, source.quote)] = key
        return self._quoted.get(target, target)

    def _column(self, query: str, *arguments: object) -> list[Any]:
        return [row[0] for row in self._db.execute(query, arguments)]


def unmatched_targets(db: sqlite3.Connection) -> set[int]:
    """The numbers of the labels and quotations that have not been converted. Mostly none."""
    targets = {row[0] for row in db.execute("SELECT target FROM marks WHERE mark = ?", (KIND,))}
    for (payload,) in db.execute("SELECT payload FROM events WHERE kind = ?", (KIND,)):
        if isinstance(body := PAYLOADS.decode(payload)[2], Statement):
            targets.update(key_number(body.type, key) for key in labels_in(body))
    return targets


def matched_facts(targets: set[int], events: Sequence[Event], found: Sequence[Fact]) -> list[Fact]:
    """Facts under the keys that format 1 gave them, to join those that are found today."""
    own = {e.id: e.body.text if isinstance(e.body, Prompt | Prose) else "" for e in events}
    facts = []
    for fact in found:
        if fact.type not in NAMED_TYPES and fact.evidence.event in own:
            quote = fact.evidence.quote
            whole = (one for one in _sentences(own[fact.evidence.event]) if quote in one)
            words = _terms(min(whole, key=len, default=quote)[:MAX_QUOTE_CHARS])
            runs = (words[a:b] for b in range(len(words) + 1) for a in range(b - 1))
            for key in sorted({" ".join(run) for run in (_terms(fact.label), *runs)} - {fact.key}):
                if key_number(fact.type, key) in targets:
                    same = (citation_of(fact),)
                    facts.append(replace(fact, key=key, replaces=(), restates=(), repeats=same))
    for event in events:
        if isinstance(event.body, Prompt | Prose):
            speaker: Speaker = "user" if isinstance(event.body, Prompt) else "assistant"
            for quote in _sentences(event.body.text):
                if (target := _quotation_number(event.id, quote)) in targets:
                    source = Evidence.of(event, speaker, quote)
                    label = next((f.label for f in found if f.evidence == source), plain(quote))
                    seen = Seen(stable_id(target)[:12], "decision", label, "active", (source,))
                    facts += seen.facts()
    return facts


def _quotation_number(event: str, quote: str) -> int:
    return number(f"{event}\x1f{quote}")


def _sentences(text: str) -> Iterator[str]:
    """Every stretch that format 1 may have quoted as one sentence."""
    starts = r"^[ \t]*(?:(?:[-*+•]|#+|\w{1,2}[.)])\s+(?:\[.\]\s+)?)?|[.!?][*_)\"”]{0,3}\s+"
    ends = [end.end() for end in re.finditer(r"[.!?][*_)\"”]{0,3}(?=\s)|\S(?=\s*$)", text, re.M)]
    for start in re.finditer(starts, text, re.M):
        first = bisect(ends, start.end())
        yield from (text[start.end() : end] for end in ends[first : first + 4])


# The words of format 1. These must never follow `prose.words`.
_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could d did do does doing for from had has have having he her here him his how i if in
    into is it its just let lets ll m may me might more most much must my now of on once or other
    our out over please re s she should so some such t than that the their them then there these
    they this those through to too up us ve very was we were what when where which while who why
    will with would you your""".split()  # noqa: SIM905
)
_TOKEN = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
_HUMP = re.compile(r"[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|[A-Z]\d*|\d+")
_SUFFIXES = (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("es", ""), ("s", ""))


def _terms(text: str) -> list[str]:
    words = []
    for token in _TOKEN.findall(unicodedata.normalize("NFC", text)):
        whole = token.lower()
        humps = _HUMP.findall(token) if token[1:] != whole[1:] and token.isascii() else []
        words += [whole, *map(str.lower, humps)] if len(humps) > 1 else [whole]
    return [_stem(word) for word in words if word not in _STOP_WORDS]


def _stem(word: str) -> str:
    if len(word) < 4 or not word.isalpha():
        return word
    if word in ("uses", "used", "using"):
        return "use"
    for suffix, ending in _SUFFIXES:
        if word.endswith(suffix) and len(word) - len(suffix) >= 3:
            if suffix == "s" and word[-2] in "su":
                break
            word = word[: -len(suffix)] + ending
            if suffix in ("ing", "ed") and len(word) > 3 and word[-1] == word[-2] not in "lsfz":
                word = word[:-1]
            break
    return word[:-1] if len(word) > 3 and word.endswith("e") else word
