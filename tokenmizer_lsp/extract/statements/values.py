"""Plain facts in a sentence: a port, a version, a limit, a region, a command, an owner."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tokenmizer_lsp.extract.statements.likeness import stems
from tokenmizer_lsp.extract.statements.quantities import RATE, UNIT, VALUE
from tokenmizer_lsp.extract.statements.subjects import CHANGING, Subject, subject_of
from tokenmizer_lsp.prose.words import stem

MAX_SENTENCE_CHARS = 260

_NAME = r"@?[A-Z][\w-]+(?: [A-Z][a-z]+)?|@[\w/-]+|[Tt]he \w+ team"
_THING = r"[\w' /.-]{2,50}?"
_NOW = r"(?:now |currently |still )?"
_CHORE = r"(?:run|build|deploy|start|test|lint|format|install|migrat)(?:e|s|n?ing|t?ing|ions)?\b"
_RUNNERS = (
    "npm|npx|pnpm|yarn|bun|make|just|cargo|go|pytest|python3?|uv|poetry|tox|nox|mvn|gradle|docker"
    r"|bundle|rake|dotnet|mise|helm|kubectl|terraform|\./\S+"
)
_SETTINGS = (
    "branch|level|name|bucket|host|hostname|url|domain|model|format|database|timezone|zone|prefix"
    "|namespace|cluster|queue|topic|channel|directory|folder|image|provider|licen[cs]e|codename"
    "|deadline|date|day|owner|maintainer|lead|contact|reviewer|region|locale|currency|registry"
)


class _Patterns:
    def __init__(self) -> None:
        def either_case(pattern: str) -> re.Pattern[str]:
            return re.compile(pattern, re.IGNORECASE)

        self.value = either_case(VALUE)
        self.unreal = either_case(
            r"\b(?:if|unless|whether|suppose|imagine|assum\w+|maybe|perhaps|might|could|would|may"
            r"|probably|e\.g|for (?:example|instance)|such as|consider\w*|thinking|wonder\w*|when"
            r"|typically|usually|often|either|or|option|hypothetical\w*|says?|said|claims?|try"
            r"|tried|plan(?:ning)? to|propos\w+|suggest\w*|recommend\w*|someday|eventually)\b|'d\b"
            r"|^\W*(?:what|which|why|how|is|are|does|do|did|should|can)\b"
        )
        self.untrue = either_case(
            r"\b(?:not|never|no|cannot|used to|previously|originally|formerly|before|will|can|old"
            r"|going to|took(?! over)|fail(?:s|ing|ure)|error|in use|until)\b|n't\b|'ll\b"
        )
        self.past = either_case(
            r"\b(?:was|were)\b(?! (?:\w+ed|set|cut)\b)|\b(?:used to|previously|originally)\b"
            r"|\b(?:is )?no longer\b|\b(?:is|does)(?:n't| not)(?=.* any ?more$)"
        )
        self.former = either_case(
            r",? ?\(?\b(?:(?:up |down )?from|instead of|rather than|not|\(was|previously"
            r"|replacing) (?:port |version |on )?(?P<old>`[^`]+`|[\w.,$/:-]*\w"
            rf"(?:%| ?(?:{UNIT})\b)?(?: \d[\d.]*)?(?:{RATE})?)\)?(?= to\b| now\b|\W*$)"
        )
        self.clause = either_case(
            r"; |,? (?:and|but|while|whereas) |, (?=(?:it|now|the|so|we|which|use)\b)| [—–-] "
            r"|(?<=more), "
        )
        self.reason = either_case(r",? (?:because|since|so that|to avoid|due to|as of) .*| \(.*")
        self.opening = re.compile(r"^[\w' ]{2,24}[:,] (?=\S+ \S+ \S)")
        self.link = either_case(
            r"(?:\b(?:is|are|be|'s|to|at|on|in|of|after|every|for|now|with|uses?|using|requires?"
            r"|allows?|accepts?|retry|retries|retried|lasts?|port|version|region|least|most|it"
            r"|size|limit|timeout|ttl|threshold|interval)|[:=])"
            r"(?: (?:now|currently|still|only|back|again|an?|the|just))* ?$"
        )
        self.equating = either_case(
            r"\b(?:is|are|(?:set|changed?|moved?|raised?|lower(?:ed)?|bump(?:ed)?|increased?"
            r"|reduced?|decreased?|went|gone|dropped|cut|updated?|doubled?|halved?"
            r"|pushed|postponed|extended|shortened)\b.* to)"
            r"(?: now| currently| still)? $|^[A-Z][A-Z_]+ ?= ?$"
        )
        self.at = either_case(r"\b(?:is|are|lives?|runs?|hosted|served|deployed)(?: now)? at $")
        self.pool = re.compile(r" (replicas|workers|nodes|shards|partitions|instances|threads)\b")
        self.sized = either_case(r"\b(?:runs?|uses?|we have|scaled?\b.*to)(?: now| with)? $")
        self.locations = [
            either_case(
                rf"(?P<of>{_THING}) (?:{_NOW}lives? in|(?:is|are) {_NOW}(?:stored|kept) in"
                r"|(?:has |have )?moved to) (?P<value>`?[\w.~-]*/[\w./-]+`?)(?: now)?"
            )
        ]
        self.tail = either_case(
            r"(?: (?:times|attempts|retries|region"
            r"|(?P<counted>(?:[a-z]{4,} )??[a-z]+s(?<!\b[ia]s))))?"
            r"(?P<owner> (?:timeout|limit|ttl))?"
            r"(?P<more> (?:for|as|in|on|of|per|is the|is our) [\w' -]{2,40}?)?"
            r"(?:,? (?:now|again|instead|today|yesterday|these days|from now on|going forward"
            r"|by default|please|(?:last|this) \w+|after all|locally|each|here|already))*\W*"
        )
        self.versioned = re.compile(
            r"(?P<before>.*?)\b(?P<name>[A-Za-z][\w.+#-]*)(?: version)?"
            r"(?:(?P<to> (?:back )?(?:to|at))|(?P<is> is (?:now )?(?:at|on|pinned (?:at|to))))? $"
        )
        self.adopting = either_case(
            r"\b(?:us(?:e|es|ing)|on|runs?|running|requires?|needs?|targets?|targeting|to|is|with"
            r"|pinn?(?:ed)?|(?:up|down)graded?|bump(?:ed)?)\b"
        )
        self.owners = [
            re.compile(pattern)
            for pattern in (
                rf"(?P<value>{_NAME}) {_NOW}(?:owns|maintains|(?:has )?(?:took|taken|takes) over"
                rf"|is {_NOW}(?:responsible for|in charge of|the (?:new )?(?:owner|maintainer) of))"
                rf"(?: ownership of)? (?P<of>{_THING})(?: now)?",
                rf"(?P<of>{_THING}) (?:is {_NOW}(?:owned|maintained) by|{_NOW}belongs to)"
                rf" (?P<value>{_NAME})(?: now)?",
                rf"(?:Ownership of|We handed) (?P<of>{_THING}) (?:(?:has )?\w+ed |over )?to"
                rf" (?P<value>{_NAME})",
            )
        ]
        command = rf"(?P<value>`[^`]{{3,100}}`|(?:{_RUNNERS})\b[\w ./:=-]{{0,60}}?)"
        self.commands = [
            either_case(pattern + r"(?: now| instead| from now on)?")
            for pattern in (
                rf"(?P<of>{_THING}) command (?:is {_NOW}|(?:has )?changed to ){command}",
                rf"the command (?:to|for|that) (?P<of>{_THING}) is {_NOW}{command}",
                rf"(?:we |you )?{_NOW}(?P<of>{_CHORE}[\w' -]{{0,40}}?)"
                rf" (?:with|using|via) {command}",
                rf"(?P<of>{_THING}) (?:is |are )?{_NOW}(?:runs?|builds?|built|deploy(?:s|ed)?"
                rf"|start(?:s|ed)?) {_NOW}(?:with|using|via) {command}",
                rf"to (?P<of>{_THING}),? (?:run|use) {command}",
                rf"(?:use|run) {command} (?:to|for) (?P<of>(?:the )?{_CHORE}.{{0,40}}?)",
            )
        ]
        literal = (
            r"`[^`]{1,80}`|[A-Z][\w.+-]*(?: [A-Z\d]\w*)?|\w+(?:[-_./:@]+\w+)+|#[\w-]+|/[\w/.-]+"
        )
        about = rf"(?P<of>(?:[\w'-]+ ){{0,4}}(?i:{_SETTINGS})(?: (?:of|for)(?: [\w-]+){{1,3}}?)?)"
        self.setting = re.compile(
            rf"{about} (?:is {_NOW}(?P<called>called |named |set to )?|(?:(?:has|was) )?(?:been )?"
            rf"(?P<changed>(?:changed|moved|switched|renamed) )?(?:back )?(?P<to>to ))"
            rf"(?:(?P<value>{literal})|(?P<word>[a-z]+))(?: now| again)?"
        )


_patterns = cache(_Patterns)
_MARK = re.compile(r"[\d`/]")
_LETTERS = re.compile(r"[a-z]+")
_HINTS = frozenset(
    _LETTERS.findall(
        f"""{_RUNNERS} {_SETTINGS} licence license owns owned ownership maintains maintained belongs
        responsible charge over handed command times second seconds minute minutes hour hours days
        week weeks port timeout limit version size"""
    )
)
_LOCAL_ADDRESS = re.compile(
    r"(?<= )`?(?:http://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)?:(\d{2,5})/?`?(?![\w/])"
)
# Wordings that the patterns above know in another form.
_REWORDINGS = (
    (_LOCAL_ADDRESS, r"port \1"),
    (re.compile(r":? (v?\d[\d.]*[a-zA-Z]{0,3}) ?(?:->|→) ?(?=v?\d)"), r" changed from \1 to "),
    (re.compile(rf"(?i)^(?:you|we) can (?={_CHORE})"), ""),
    (re.compile(r"\b(?:will|(?:is|are) going to) (?=.* from now on$)"), ""),
    (re.compile(r"(?i)^(?:we|i)(?:'ve| have)? (?:just )?released (?=v?\d)"), "The release is now "),
    (
        re.compile(r"\b(?:can )?(?:now )?(?:be|hold|have|take|handle|support|allow)s? up to\b"),
        "is at most",
    ),
)
_CHANGED = re.compile(
    r"(?i)\b(?:changed|moved|updated|raised|lowered|bumped|(?:in|de)creased|reduced|doubled|halved)\b"
)
_CODE = re.compile(r"`([^`]*)`")
_SERVES = re.compile(r"(?i)\b(?:works?|command|way|through|via|with|uses?|using|needs?)\b")
_LATELY = frozenset({"now", "actually", "instead", "nowadays", "correction"})
_RESULTS = stems("answer result total count score output sum difference line step kind")
_WORD_VALUED = ("branch", "level", "format", "name", "namespace", "queue", "bucket", "cluster")
_NO_PRODUCT = frozenset(
    """a an the to at on in is are be of for by from with use uses using port step line phase page
    option item issue pr version it that this and than about now only all run runs section table
    figure chapter level tier http status code error exit""".split()  # noqa: SIM905
)


class Value(NamedTuple):
    subject: Subject
    text: str
    equated: bool = True
    """The wording is "X is V" or "set X to V", which needs no known attribute to be a fact."""
    former: str = ""
    """The value that it is said to replace."""
    past: bool = False
    """It held once. That is no fact, but the next clause may go on about its subject."""


def may_hold_value(text: str) -> bool:
    """A quick test that lets through every text that does."""
    return bool(_MARK.search(text)) or not _HINTS.isdisjoint(_LETTERS.findall(text.lower()))


def values_in(sentence: str) -> Iterator[Value]:
    """The values that a sentence, with its code marks, states as holding."""
    if len(sentence) > MAX_SENTENCE_CHARS or not may_hold_value(sentence):
        return
    # Few sentences hold a value, so the costly test for a what-if comes last.
    if (found := list(_values(sentence))) and not _patterns().unreal.search(
        _CODE.sub("code", sentence)
    ):
        yield from found


def _values(sentence: str) -> Iterator[Value]:
    patterns = _patterns()
    text = sentence.rstrip(".! ")
    for pattern, wording in _REWORDINGS:
        text = pattern.sub(wording, text)
    for clause in filter(may_hold_value, _clauses(text)):
        former = ""
        if match := patterns.former.search(clause):
            former, clause = match["old"].strip("`"), clause.replace(match[0], "")
        clause = patterns.reason.sub("", clause) if clause.count("`") < 2 else clause
        clause, past = patterns.past.subn("is", clause)
        clause = re.sub(r" any ?more$", "", clause) if past else clause
        if patterns.untrue.search(re.sub(r"`[^`]*`|(?i:no more than)", "", clause)):
            continue
        for wording in dict.fromkeys((patterns.opening.sub("", clause), clause)):
            value = _named(wording) or _measured(wording) or _setting(wording)
            if value := value or _command(wording, former):
                yield value._replace(former=former, past=bool(past))
                break
        else:
            yield from _announced(clause)


def _announced(clause: str) -> Iterator[Value]:
    """The words "we changed the port" gives no value, but "it is now 81" may follow."""
    if _CHANGED.search(clause) and (subject := subject_of(clause)) and subject.attribute:
        yield Value(subject, "", past=True)


def states_value(sentence: str) -> bool:
    return any(value.text for value in values_in(sentence))


def _clauses(sentence: str) -> Iterator[str]:
    start = 0
    for match in _patterns().clause.finditer(sentence):
        if sentence.count("`", 0, match.start()) % 2 == 0:
            yield sentence[start : match.start()]
            start = match.end()
    yield sentence[start:]


def _named(clause: str) -> Value | None:
    patterns = _patterns()
    named = {"owner": patterns.owners, "command": patterns.commands, "location": patterns.locations}
    for attribute, wordings in named.items():
        for wording in wordings:
            if not (match := wording.fullmatch(clause)):
                continue
            value, subject = match["value"].strip("`"), subject_of(match["of"], attribute)
            if attribute == "command" and not re.match(rf"(?:{_RUNNERS})\b|[a-z][\w-]* \S", value):
                continue
            if subject and subject.shown != attribute and value not in ("It", "This", "That"):
                return Value(subject, value)
    return None


def _command(clause: str, former: str) -> Value | None:
    """A command in code marks, in a short clause that names its chore or the one it replaces."""
    rest, spans = _CODE.sub("", clause), _CODE.findall(clause)
    if len(spans) != 1 or not re.match(rf"(?:{_RUNNERS})(?: |$)", spans[0]):
        return None
    if not _SERVES.search(rest) or not (subject := subject_of(_SERVES.sub("", rest), "command")):
        return None
    chore = subject.owner and re.search(rf"(?i)\b{_CHORE}", subject.shown)
    return Value(subject, spans[0]) if chore or (former and not subject.owner) else None


def _setting(clause: str) -> Value | None:
    match = _patterns().setting.fullmatch(clause)
    if not match or (match["to"] and not (match["changed"] or speaks_of_change(match["of"]))):
        return None
    word = match["word"]
    if word and not (match["called"] or match["to"]):
        describes = word.endswith(("ed", "ing", "y")) or word in _STATES
        if describes or not match["of"].lower().endswith(_WORD_VALUED):
            return None
    subject = subject_of(match["of"])
    return Value(subject, (word or match["value"]).strip("`")) if subject else None


_STATES = frozenset(
    """fine good bad wrong right correct clean green red stale full gone new old broken up down
    ahead behind ok open done live here there different same valid invalid clear slow""".split()  # noqa: SIM905
)


def _measured(clause: str) -> Value | None:
    patterns = _patterns()
    for match in patterns.value.finditer(clause):
        text, form = match[0], match.lastgroup
        if form == "code":
            inner = patterns.value.fullmatch(text := text.strip("`"))
            if not inner:
                continue
            form = inner.lastgroup
        before, after = clause[: match.start()].replace("`", ""), clause[match.end() :]
        tail = patterns.tail.fullmatch(after)
        if not tail:
            continue
        more = (tail["owner"] or "") + (tail["more"] or "")
        if form in ("dotted", "number") and (version := _version(before, text, more)):
            return version
        if (
            form == "number"
            and (pool := patterns.pool.match(after))
            and patterns.sized.search(before)
        ):
            subject = subject_of(f"{re.sub(r'(?i)scaled?', '', before)} {pool[1]} {more}")
            return Value(subject, text) if subject else None
        opens = not before and more.startswith(" is")
        given = form == "amount" and before.endswith(" has ") and more.startswith(" of ")
        if not (patterns.link.search(before) or opens or given or after.startswith(" times")):
            continue
        implied = _implied(form, text, before)
        subject = subject_of(f"{before} {more}" + " rate" * (form == "rate"), implied)
        counted = tail["counted"] if form == "number" else ""
        if counted and subject and subject.attribute == "limit" and not subject.owner:
            subject, counted = subject_of(f"{counted} limit"), ""
        if subject and _suits(subject.attribute, form, text):
            if counted and subject.attribute not in ("retries", "port"):
                text += f" {counted}"
            shown = " ".join(dict.fromkeys(subject.shown.split()))
            is_result = stem(shown.rpartition(" ")[2].lower()) in _RESULTS
            equated = (given or bool(patterns.equating.search(before))) and not is_result
            if form != "address" or (subject.owner and (equated or patterns.at.search(before))):
                return Value(subject._replace(shown=shown), text, equated)
    return None


def _implied(form: str | None, text: str, before: str) -> str:
    if form in ("region", "address"):
        return form
    if form == "amount" and re.search(r"(?i)\d ?[ap]m\b", text):
        return "time"
    if form == "amount" and re.search(r"\blasts?(?: for)? $", before):
        return "lifetime"
    if form == "rate":
        return "limit" if re.search(r"(?i)limit|allow|cap|max|throttl", before) else ""
    placed = re.search(
        r"(?i)\b(?:runs?|running|serv\w+|is|'s|now)(?: back| is)? on $"
        r"|\b(?:moved?|switch(?:ed)?)\b",
        before,
    )
    return "port" if placed and text.isdigit() and 1024 <= int(text) < 65536 else ""


def _suits(attribute: str, form: str | None, text: str) -> bool:
    if attribute == "port":
        return text.isdigit() and 0 < int(text) < 65536
    if attribute in ("region", "address"):
        return form == attribute
    if attribute == "version":
        return form in ("dotted", "number")
    return attribute not in ("owner", "command")


def _version(before: str, text: str, more: str) -> Value | None:
    patterns = _patterns()
    match = patterns.versioned.fullmatch(before)
    if not match or match["name"].lower() in _NO_PRODUCT or "," in text:
        return None
    name, lead = match["name"], match["before"]
    if match["is"]:
        if text.isdigit() and "pinned" not in match["is"]:
            return None
    elif match["to"]:
        moved = re.search(r"(?i)\b(?:(?:up|down)grad|pin)", lead)
        bumped = re.search(r"(?i)\b(?:bump|updat|roll|revert)", lead)
        if not (moved or (bumped and (name[0].isupper() or not text.isdigit()))):
            return None
    elif not patterns.adopting.search(lead) or (text.isdigit() and not name[0].isupper()):
        return None
    alone = subject_of(name)
    if not alone or not alone.owner or alone.attribute or (text.isdigit() and int(text) > 99):
        return None
    subject = subject_of(f"{lead} {name} {more}", "version")
    return Value(subject, text) if subject else None


def speaks_of_change(text: str) -> bool:
    words = re.findall(r"[a-z]+", text.lower())
    return any(word in _LATELY or stem(word) in CHANGING for word in words) or "these days" in text
