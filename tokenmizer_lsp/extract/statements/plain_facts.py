"""Facts that have a subject and a value: settings, versions and the meanings of terms."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tokenmizer_lsp.base.facts import Fact, Link
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.statements.quantities import bare_number, canonical
from tokenmizer_lsp.extract.statements.scene import Scene, capitalised, closing, evidence
from tokenmizer_lsp.extract.statements.subjects import Subject
from tokenmizer_lsp.extract.statements.values import (
    Value,
    may_hold_value,
    speaks_of_change,
    values_in,
)
from tokenmizer_lsp.prose.sentences import Sentence, sentences
from tokenmizer_lsp.prose.words import terms

MAX_SENTENCES = 60
_FIRM = 0.5
_TERM = r"(?P<mark>[\"“`*']{0,2})(?P<term>[A-Za-z][\w -]{1,30}?)[\"”`*']{0,2}"
_DEFINITIONS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?:(?:Here|In this \w+|For us),? )?(?:[Tt]he term |[Aa]n? )?{_TERM}"
        r" (?:here |now )?(?P<verb>means|refers to|stands for|is short for|is defined as"
        r"|is our (?:name|term|word) for) (?P<meaning>.{6,140})",
        rf"(?:By|When (?:I|we) say) {_TERM},? (?:I|we) (?P<verb>mean) (?P<meaning>.{{6,140}})",
        rf"(?:We|I) (?P<verb>call) (?P<meaning>.{{6,100}}?) (?:an? |the )?(?=[\"“]){_TERM}",
        rf"An? (?=[\"“*]){_TERM} (?P<verb>is) (?P<meaning>(?:an?|the|one) .{{6,140}})",
    )
)
_DEFINING = re.compile(r" mean|refers to|stands for|short for|defined as| our | call |^An? [\"“*]")
_PACKAGE = r"`?(?P<name>@?[A-Za-z][\w./-]{1,40}?)`?"
_DEPENDENCY = re.compile(
    rf"(?:(?:We|The project) depends? on|(?:I |We )?[Aa]dded(?= \S+ as a (?:dev )?dependency))"
    rf" (?:the )?{_PACKAGE}(?: library| package| crate)?"
    r"(?: as a (?:dev )?dependency)?(?: for .*)?\.?"
)
_POLITE_CHANGE = re.compile(
    r"(?i)(?:can|could) you (?:please )?((?:set|change|move|bump|raise|lower|upgrade) .*)\?"
)
_REPORTED_CHANGE = re.compile(r"(?i)\b(?:now|set|changed|moved|bumped|raised|lowered|\w+graded)\b")


def plain_facts(scene: Scene) -> Iterator[Fact]:
    earlier: list[Value] = []
    newest: dict[tuple[str, str], Fact] = {}
    for turn in (*scene.window.before, scene.turn) if _stated(scene.turn, scene) else ():
        for sentence, stated in _stated(turn, scene):
            if value := _completed(stated, sentence, earlier):
                earlier.append(value)
                if turn is scene.turn and not value.past:
                    newest[sentence.event.id, value.subject.key] = _fact(value, sentence)
    yield from newest.values()
    for sentence in sentences(scene.turn):
        if sentence.speaker == "user" or scene.narrated:
            yield from _definition(sentence)
            if "depend" in sentence.text and (match := _DEPENDENCY.fullmatch(sentence.text)):
                name = match["name"]
                if terms(name):
                    yield Fact("dependency", name.lower(), name, evidence(sentence), confidence=0.8)


def with_value(fact: Fact) -> Fact:
    """A decision or a goal that lays down one value is marked with it, for a newer to replace."""
    if fact.type not in ("decision", "goal") or fact.confidence < _FIRM or fact.subject:
        return fact
    if not may_hold_value(fact.label):
        return fact
    label = fact.label.replace("`", "")
    for text in (fact.label, fact.evidence.quote.replace("**", "")):
        held = [value for value in values_in(text) if value.text in label and not value.past]
        if len(held) == 1 and _is_settled(value := held[0], fact.evidence.speaker):
            return replace(fact, subject=value.subject.key, value=value.text)
    return fact


def _is_settled(value: Value, speaker: str) -> bool:
    attribute, owner, _ = value.subject
    if speaker == "user":
        return bool(attribute or (owner and value.equated))
    return bool(attribute and owner)


def _stated(turn: Turn, scene: Scene) -> list[tuple[Sentence, Value]]:
    memo = f"values {scene.narrated}"
    if memo not in turn.memo:
        said = sentences(turn)
        # Among tool records, an assistant's numbers are mostly measurements and descriptions of
        # code. Only the changes that it reports at the end are taken.
        reported = [each for each in closing(turn) if _REPORTED_CHANGE.search(each.plain)]
        if not scene.narrated:
            said = [each for each in said if each.speaker == "user"] + reported
        turn.memo[memo] = [
            (sentence, value)
            for sentence in said[:MAX_SENTENCES]
            if sentence.form in ("prose", "item")
            for value in values_in(_assertion(sentence))
            if value.subject.attribute or sentence.speaker == "user" or scene.narrated
        ]
    found: list[tuple[Sentence, Value]] = turn.memo[memo]
    return found


def _assertion(sentence: Sentence) -> str:
    """The sentence with its code marks. A question asserts nothing, unless it is a polite order."""
    text = sentence.unquoted
    if "`" in sentence.text and "](" not in sentence.text:
        text = " ".join(sentence.text.replace("**", "").replace("’", "'").split())
    if not sentence.is_question:
        return text
    order = _POLITE_CHANGE.fullmatch(text) if sentence.speaker == "user" else None
    return order[1] if order else ""


def _completed(value: Value, sentence: Sentence, earlier: Sequence[Value]) -> Value | None:
    """The value with the subject that "it" or "the timeout" stands for, if one was just named."""
    subject = value.subject
    if subject.owner and any(other.subject.key == subject.key for other in earlier):
        return value
    contrasted = bool(earlier) and earlier[-1].past
    if contrasted or speaks_of_change(sentence.plain) or sentence.speaker == "assistant":
        meant = [
            other
            for other in earlier
            if subject.abbreviates(other.subject) or (subject.key == "/" and other is earlier[-1])
            if other.subject.key != "/" and (subject.attribute or _comparable(value, other))
        ]
        former = bare_number(value.former)
        named = [other for other in meant if former and bare_number(other.text) == former]
        if meant:
            last = (named or meant)[-1]
            unit = last.text.lstrip("0123456789.,") if value.text.isdigit() else ""
            text = value.text + unit * last.text[:1].isdigit()
            return value._replace(subject=last.subject, text=text)
    return value if subject.attribute or (subject.owner and value.equated) else None


def _comparable(one: Value, other: Value) -> bool:
    units = [re.sub(r"[\d.]", "", canonical(value.text)) for value in (one, other)]
    return not other.text or units[0] == units[1] or (not units[0] and other.text[0].isdigit())


def _fact(value: Value, sentence: Sentence) -> Fact:
    subject = value.subject
    versioned = subject.attribute == "version" and len(subject.owner) > 0
    name = subject.shown.removesuffix(" version")
    label = f"{capitalised(subject.shown)}: {value.text}"
    return Fact(
        "dependency" if versioned else "environment",
        f"{subject.key}={canonical(value.text)}",
        f"{name} version: {value.text}" if versioned else label,
        evidence(sentence),
        confidence=0.9 if sentence.speaker == "user" else 0.75,
        rejected=(value.former,) if value.former else (),
        subject=subject.key,
        value=value.text,
        context=sentence.plain.replace(value.former, "") if value.former else sentence.plain,
        links=(Link("part_of", "project", "project"),),
    )


def _definition(sentence: Sentence) -> Iterator[Fact]:
    if sentence.is_question or not _DEFINING.search(sentence.text):
        return
    for pattern in _DEFINITIONS:
        if not (match := pattern.fullmatch(sentence.text.rstrip(". "))):
            continue
        term, meaning = match["term"], match["meaning"].replace("`", "").replace("**", "")
        words = term.split()
        # "A cold cache means a slow start" draws a consequence. A definition marks its term.
        marked = match["mark"] or term.isupper() or sentence.text.startswith(("Here", "In this"))
        if match["verb"] in ("means", "refers to") and not marked:
            return
        if len(words) <= 3 and all(map(terms, words)):
            subject = Subject("meaning", frozenset(terms(term))).key
            yield Fact(
                "concept", f"{subject}={' '.join(terms(meaning))}", f"{term}: {meaning}",
                evidence(sentence), confidence=0.8, subject=subject, value=meaning,
            )  # fmt: skip
        return
