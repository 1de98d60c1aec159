"""Facts that have a subject and a value: settings, versions and the meanings of terms."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from tokenmizer_lsp.base.facts import IN_PROJECT, Fact, Setting
from tokenmizer_lsp.base.turns import Turn, Window
from tokenmizer_lsp.extract.dialogue import dialogue_of
from tokenmizer_lsp.prose import value_cues as cues
from tokenmizer_lsp.prose.labels import capitalised
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.topics import without_courtesies
from tokenmizer_lsp.prose.words import terms, wording_key

MAX_SENTENCES = 30
MAX_SENTENCE_CHARS = 260
MAX_NAME_WORDS = 3
# In order of precedence: a "limit of 3 retries" is about retries.
_ATTRIBUTES = {
    "port": "port listen", "version": "version", "region": "region", "timeout": "timeout",
    "retries": "retry", "replicas": "replica", "retention": "retention retain keep kept",
    "lifetime": "lifetime ttl expire expiry valid", "interval": "interval",
    "limit": "limit cap capped max maximum quota allow", "threshold": "threshold minimum least",
    "size": "size",
}  # fmt: skip
_ATTRIBUTE_OF = {term: name for name, words in _ATTRIBUTES.items() for term in terms(words)}
_FORMS = {
    "port": "number", "region": "region", "version": "dotted", "lifetime": "amount",
    "retention": "amount",
}  # fmt: skip
_NAMES_NOTHING = frozenset(
    terms(
        """set change move switch bump raise lower increase decrease reduce update upgrade scale
        rename pin make run serve use stay host need require actually currently still back instead
        today new note remember value only per times"""
    )
)
# "The billing service" and "billing" are one thing, and "our app" is the project itself.
_GENERIC = frozenset(terms("server service site app application project repo suite js"))
_ALIASES = {
    wording_key(short): wording_key(full)
    for short, full in (("db", "database"), ("postgresql", "postgres"), ("prod", "production"))
}
_VARIANTS = frozenset(
    terms("admin staging production dev local test internal public legacy read write refresh docs")
)
_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600,
            "hr": 3600, "hrs": 3600, "hou": 3600, "d": 86400, "day": 86400}  # fmt: skip
_REWORDINGS = (
    (
        re.compile(r"(?<=on )`?(?:http://)?(?:localhost|127\.0\.0\.1):(\d{2,5})/?`?(?!\w)"),
        r"port \1",
    ),
    (re.compile(r":? (v?\d[\d.]*) ?(?:->|→) ?(?=v?\d)"), r" changed from \1 to "),
    (re.compile(r"(?i)\btimes? out\b"), "timeout"),
    (re.compile(r"\b(?:now last|lasts)(?: for)?(?= \d)"), "lifetime is now"),
    (re.compile(r"\bruns? every\b"), "interval is"),
    (re.compile(r"\b(?:supports?|allows?) up to\b"), "limit is"),
    (re.compile(r"^[Uu]se (?=`[^`]+` instead of `)"), "The command is "),
)
_CLAUSE = re.compile(
    r"(?:; |,? (?:and|but) |, (?=(?:now|the|so|we)\b)| [—–-] )(?=[^`]*(?:`[^`]*`[^`]*)*$)"
)
_ASIDE = re.compile(r",? (?:because|since|so that|to avoid) .*| \(.*|^Decision: ")
_WORD = re.compile(r"[^\W_][\w+#./-]*(?<![./-])")


class Value(NamedTuple):
    name: tuple[str, ...]
    """The words that say whose it is, as written."""
    attribute: str
    text: str
    former: str = ""

    def setting(self, sentence: str) -> Setting:
        owner = {_ALIASES.get(term, term) for term in terms(" ".join(self.name))} - _GENERIC
        return Setting(
            tuple(sorted(owner)), self.attribute, _canonical(self.text), _number(self.text),
            tuple(sorted(owner & _VARIANTS)), _number(self.former),
            bool(cues.CHANGE.search(sentence)),
        )  # fmt: skip


def value_facts(window: Window) -> Iterator[Fact]:
    stated = list(_stated(window.turn))
    # "Make it 60" is about the value before it.
    lacks_subject = any(not (value.name or value.attribute) for _, value in stated)
    earlier = [v for turn in window.before if lacks_subject for _, v in _stated(turn)]
    for sentence, value in stated:
        if not (value.name or value.attribute) and earlier and cues.CHANGE.search(sentence.plain):
            unit = earlier[-1].text.lstrip("0123456789.,") * value.text.isdigit()
            value = earlier[-1]._replace(text=value.text + unit, former="")
        if value.attribute or value.name:
            earlier.append(value)
            yield _fact(value, sentence)
    for sentence in dialogue_of(window.turn).asked[:MAX_SENTENCES]:
        if found := cues.DEFINITION.search(sentence.plain):
            subject, meaning = f"{wording_key(found['term'])}/meaning", found["meaning"]
            yield Fact(
                "concept", f"{subject}={wording_key(meaning)}", f"{found['term']}: {meaning}",
                sentence.evidence, confidence=0.8, subject=subject, value=meaning,
            )  # fmt: skip


def with_value(fact: Fact) -> Fact:
    """A decision or a goal that lays down one value is marked with it, for a newer to replace."""
    if fact.type not in ("decision", "goal") or fact.subject:
        return fact
    held = list(_values(without_courtesies(fact.label)))
    if len(held) != 1 or not (held[0].attribute and held[0].name):
        return fact
    setting = held[0].setting(fact.label)
    return replace(fact, subject=_subject(setting), value=held[0].text, setting=setting)


def _stated(turn: Turn) -> Iterator[tuple[Sentence, Value]]:
    """An assistant's numbers are mostly met in passing. Only the changes that it reports count."""
    said = dialogue_of(turn)
    reported = [
        each for each in said.closing[:MAX_SENTENCES] if cues.REPORTED_CHANGE.search(each.plain)
    ]
    for sentence in (*said.asked[:MAX_SENTENCES], *reported):
        text = sentence.unquoted if "`" not in sentence.text else sentence.text.replace("**", "")
        text = without_courtesies(" ".join(text.split()))
        if sentence.form in ("prose", "item") and not text.endswith("?"):
            for value in _values(text):
                if sentence.speaker == "user" or (value.attribute and value.name):
                    yield sentence, value


def _values(sentence: str) -> Iterator[Value]:
    if len(sentence) > MAX_SENTENCE_CHARS or cues.UNREAL.search(sentence):
        return
    for pattern, wording in _REWORDINGS:
        sentence = pattern.sub(wording, sentence)
    for clause in _CLAUSE.split(sentence.rstrip(".! ")):
        former = cues.FORMER.search(clause)
        clause = _ASIDE.sub("", clause.replace(former[0], "") if former else clause)
        if not cues.UNTRUE.search(clause) and (value := _framed(clause) or _measured(clause)):
            yield value._replace(
                former=(former["old"] or former["left"]).strip("`") if former else ""
            )


def _framed(clause: str) -> Value | None:
    for attribute, frame in cues.FRAMES:
        if (found := frame.search(clause)) and len(name := _name(found["of"])) <= MAX_NAME_WORDS:
            return Value(name, attribute, found["value"])
    return None


def _measured(clause: str) -> Value | None:
    """A clause with one quantity, whose few other words name an attribute and its owner."""
    clause = clause.replace("`", "")
    found = list(cues.QUANTITY.regex.finditer(clause))
    if len(found) != 1:
        return None
    text, form = found[0][0], found[0].lastgroup
    before, after = clause[: found[0].start()], clause[found[0].end() :]
    if form in ("dotted", "number") and (version := cues.BEFORE_VERSION.search(before)):
        product = version["used"] or version["moved"] or version["named"]
        is_version = form == "dotted" or (len(text) < 3 and product[0].isupper())
        is_version &= form == "dotted" or not version["named"] or "version" in before
        is_version &= not cues.NUMBERED_THING.search(product)
        if is_version and _name(product) and not terms(after) and not _attribute(product):
            user = _name(before[: version.start()])[-1:] if version["used"] else ()
            return Value((*user, product), "version", text)
    if not cues.BEFORE_QUANTITY.search(before) or len(after.split()) > 4:
        return None
    attribute = "region" if form == "region" else _attribute(before + after)
    if not attribute and cues.SERVED_ON.search(before) and text.isdigit() and int(text) > 1023:
        attribute = "port"
    name = _name(before + after, attribute)
    suits = _FORMS.get(attribute, form) == form and len(name) <= MAX_NAME_WORDS
    return Value(name, attribute, text) if suits and (attribute or not name) else None


def _attribute(words: str) -> str:
    named = {_ATTRIBUTE_OF.get(term) for term in terms(words)}
    return next((name for name in _ATTRIBUTES if name in named), "")


def _name(words: str, attribute: str = "") -> tuple[str, ...]:
    def names_something(word: str) -> bool:
        key = wording_key(word)
        absorbed = attribute and _ATTRIBUTE_OF.get(key) in (attribute, "limit", "size")
        return bool(key) and not absorbed and key not in _NAMES_NOTHING

    return tuple(filter(names_something, _WORD.findall(re.sub(r"'\w+", "", words))))


def _canonical(value: str) -> str:
    text = re.sub(r"(?<=\d)[,_](?=\d{3})|^v(?=\d)", "", value.lower())
    found = re.fullmatch(rf"(\d+(?:\.\d+)?)[ -]?({cues.UNIT})", text)
    if found and found[2][:3] in _SECONDS:
        return f"{float(found[1]) * _SECONDS[found[2][:3]]:.10g}s"
    return found[1] + found[2] if found else text


def _number(value: str) -> str:
    """`30` of `30 seconds`, since "from 30 to 60 seconds" leaves the first unit out."""
    found = re.search(r"(?<![\w-])v?(\d[\d.,]*)", value)
    return found[1] if found else value.lower()


def _subject(setting: Setting) -> str:
    return f"{' '.join(setting.owner)}/{setting.attribute}"


def _fact(value: Value, sentence: Sentence) -> Fact:
    setting, is_version = value.setting(sentence.plain), value.attribute == "version"
    shown = " ".join((*value.name, value.attribute)).strip()
    return Fact(
        "dependency" if is_version else "environment",
        f"{_subject(setting)}={setting.value}",
        f"{shown if is_version else capitalised(shown)}: {value.text}",
        sentence.evidence,
        confidence=0.9 if sentence.speaker == "user" else 0.75,
        rejected=(value.former,) if value.former else (),
        subject=_subject(setting),
        value=value.text,
        setting=setting,
        context=sentence.plain.replace(value.former, "") if value.former else sentence.plain,
        links=(IN_PROJECT,),
    )
