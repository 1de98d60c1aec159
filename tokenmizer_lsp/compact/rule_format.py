"""One rule, and reading it from the JSON that tokenjuice uses. Unknown keys are ignored."""

from __future__ import annotations

import json
import math
from typing import Any, NamedTuple

from tokenmizer_lsp.base.display import one_line
from tokenmizer_lsp.compact.patterns import Patterns

FALLBACK_ID = "generic/fallback"
MAX_RULE_BYTES = 100_000
Words = tuple[str, ...]


class InvalidRule(Exception):
    def __init__(self, field: str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{field} {cause}".strip())
        self.field, self.line = field, line


class RuleMatch(NamedTuple):
    tool_names: Words
    argv0: Words
    git_subcommands: Words
    argv_includes: tuple[Words, ...]
    argv_includes_any: tuple[Words, ...]
    command_includes: Words
    command_includes_any: Words


class Named(NamedTuple):
    """A pattern, and what its matches are called or replaced by."""

    name: str
    pattern: Patterns


class Trim(NamedTuple):
    """Text to delete from each line."""

    name: str
    pattern: Patterns
    commonest: bool
    """Only its commonest form goes, and the note quotes that, so nothing is lost."""


class RuleSection(NamedTuple):
    """Lines that are replaced by their number and `name`."""

    name: str
    start: Patterns
    body: Patterns
    """The lines after the start that belong to it."""
    heading: Patterns
    """The lines just before the start that belong to it."""


class HeadAndTail(NamedTuple):
    head: int
    tail: int


class Rule(NamedTuple):
    id: str
    family: str
    description: str
    layer: str
    path: str
    priority: float
    match: RuleMatch
    recognize: Patterns
    transforms: frozenset[str]
    match_output: tuple[Named, ...]
    on_empty: str
    skip: Patterns
    keep: Patterns
    protect: Patterns
    trims: tuple[Trim, ...]
    sections: tuple[RuleSection, ...]
    counters: tuple[Named, ...]
    counts_before_keep: bool
    window: HeadAndTail
    failure_window: HeadAndTail


_TRANSFORMS = (
    "prettyPrintJson",
    "stripAnsi",
    "trimEmptyEdges",
    "dedupeAdjacent",
    "foldWhitespace",
    "foldRepeats",
    "digestJson",
    "recognizeTools",
)
_KINDS: dict[type, str] = {
    str: "a string",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class _Fields:
    """A JSON object that knows its place in the file."""

    def __init__(self, values: Any, place: str, source: str) -> None:
        if not isinstance(values, dict):
            raise InvalidRule(place.rstrip(".") or "the rule", "must be an object")
        self._values, self._place, self._source = values, place, source

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        """Without a default, the field is required."""
        value = default if self._values.get(key) is None else self._values[key]
        if value is None or (default is None and value == ""):
            raise InvalidRule(self._place + key, "is required")
        if not isinstance(value, kind):
            raise InvalidRule(self._place + key, f"must be {_KINDS[kind]}")
        return value

    def name(self, key: str) -> str:
        """A required string that is shown to the user."""
        return one_line(self.get(key, str))

    def number(self, key: str) -> float:
        value = self._values.get(key, 0)
        if type(value) not in (int, float) or abs(value) > 1e15 or math.isnan(value):
            raise InvalidRule(self._place + key, "must be a number")
        return float(value)

    def window(self, head: int, tail: int) -> HeadAndTail:
        sizes = {"head": self._values.get("head", head), "tail": self._values.get("tail", tail)}
        for key, size in sizes.items():
            if type(size) not in (int, float) or size < 0 or size % 1:
                raise InvalidRule(self._place + key, "must be a whole number, 0 or more")
        return HeadAndTail(*map(int, sizes.values()))

    def child(self, key: str, *, required: bool = False) -> _Fields:
        values = self.get(key, dict, None if required else {})
        return _Fields(values, f"{self._place}{key}.", self._source)

    def children(self, key: str) -> list[_Fields]:
        items = enumerate(self.get(key, list, []))
        return [_Fields(item, f"{self._place}{key}[{at}].", self._source) for at, item in items]

    def words(self, key: str) -> Words:
        return _words(self.get(key, list, []), self._place + key)

    def groups(self, key: str) -> tuple[Words, ...]:
        items = enumerate(self.get(key, list, []))
        return tuple(_words(group, f"{self._place}{key}[{at}]") for at, group in items)

    def patterns(self, key: str, flags: str = "") -> Patterns:
        texts = self.words(key)
        for at, text in enumerate(texts):
            self._compiled(f"{key}[{at}]", [text], flags)
        return Patterns(texts, flags, self._source)

    def pattern(self, key: str = "pattern", *, required: bool = True) -> Patterns:
        flags = self.get("flags", str, "")
        if set(flags) - set("dgimsuvy"):
            raise InvalidRule(f"{self._place}flags", "must be regular expression flags")
        text = self.get(key, str, None if required else "")
        return self._compiled(key, [text] if text else [], flags)

    def _compiled(self, key: str, texts: list[str], flags: str) -> Patterns:
        try:
            return Patterns(texts, flags, self._source)
        except ValueError as error:
            raise InvalidRule(self._place + key, str(error)) from None


def _words(value: Any, field: str) -> Words:
    if not isinstance(value, list) or not all(isinstance(word, str) for word in value):
        raise InvalidRule(field, "must be a list of strings")
    return tuple(value)


def parse_rule(text: str, path: str, layer: str, *, trusted: bool = False) -> Rule:
    """Raises InvalidRule. Only a `trusted` rule's patterns go unchecked and untimed."""
    if len(text) > MAX_RULE_BYTES:
        raise InvalidRule("", f"the file is larger than {MAX_RULE_BYTES:,} bytes")
    try:
        fields = _Fields(json.loads(text.removeprefix("\ufeff")), "", "" if trusted else path)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg} (line {error.lineno})"
        raise InvalidRule("", cause, error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise InvalidRule("", "the JSON is nested too deeply or has too long a number") from None

    rule_id, family = fields.name("id"), fields.name("family")
    match, filters = fields.child("match", required=True), fields.child("filters")
    transforms, failure = fields.child("transforms"), fields.child("failure")
    window, failure_window = fields.child("summarize").window(6, 6), failure.window(6, 12)
    counter_source = fields.get("counterSource", str, "postKeep")
    if counter_source not in ("postKeep", "preKeep"):
        raise InvalidRule("counterSource", "must be postKeep or preKeep")

    def named(key: str, name: str = "name") -> tuple[Named, ...]:
        return tuple(Named(item.name(name), item.pattern()) for item in fields.children(key))

    return Rule(
        id=rule_id,
        family=family,
        description=fields.get("description", str, ""),
        layer=layer,
        path=path,
        priority=fields.number("priority"),
        match=RuleMatch(
            match.words("toolNames"),
            match.words("argv0"),
            match.words("gitSubcommands"),
            match.groups("argvIncludes"),
            match.groups("argvIncludesAny"),
            match.words("commandIncludes"),
            match.words("commandIncludesAny"),
        ),
        recognize=fields.patterns("recognize"),
        transforms=frozenset(name for name in _TRANSFORMS if transforms.get(name, bool, False)),
        match_output=named("matchOutput", "message"),
        on_empty=fields.get("onEmpty", str, ""),
        skip=filters.patterns("skipPatterns"),
        keep=filters.patterns("keepPatterns"),
        protect=filters.patterns("failurePatterns"),
        trims=tuple(
            Trim(item.name("name"), item.pattern(), item.get("commonest", bool, False))
            for item in fields.children("trims")
        ),
        sections=tuple(
            RuleSection(
                item.name("name"),
                item.pattern("start"),
                item.pattern("body", required=False),
                item.pattern("heading", required=False),
            )
            for item in fields.children("sections")
        ),
        counters=named("counters"),
        counts_before_keep=counter_source == "preKeep",
        window=window,
        failure_window=failure_window if failure.get("preserveOnFailure", bool, False) else window,
    )
