"""Every sentence of a turn that could state a decision, and where it was said."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from tokenmizer_lsp.base.events import Answer, Command, Event, Plan, Prompt
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.checks.shell import commands
from tokenmizer_lsp.extract.decisions.lexicon import (
    TOKEN,
    Word,
    names_in,
    verb,
    word,
    words_of,
)
from tokenmizer_lsp.extract.decisions.wording import Wording, answered, wording
from tokenmizer_lsp.prose.sentences import Sentence, plain, sentences, split
from tokenmizer_lsp.prose.words import terms

Source = Literal["prompt", "prose", "plan", "answer", "commit"]

_TRAILER = re.compile(r"^[A-Z][\w-]+-[bB]y: .*$", re.MULTILINE)
_UNFINISHED = re.compile(r"\b(?:so|if|to|into|that|now|be|is|are|means?|with|of|when|either):$")
_HALF = r"((?:[\w.+#-]+ ){1,2}for (?:[\w-]+ ){0,2}[\w-]+)"
_PAIR = re.compile(
    r"(?P<opening>.{0,40}?(?:\b(?:use|using|go with|going with|chose)|decision:) )"
    rf"{_HALF},? and {_HALF}(?P<reason>,? (?:because|since) .*|[.!]?)",
    re.IGNORECASE,
)
_GENERIC = ("summary", "choice", "here", "what", "problem", "chore", "we", "will", "you", "would")


T = TypeVar("T")


class _once(Generic[T]):
    """`functools.cached_property` without the lock that makes it slow before Python 3.12."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, owner: object, _: type | None = None) -> T:
        value = owner.__dict__[self._compute.__name__] = self._compute(owner)
        return value


@dataclass(eq=False)
class Remark:
    """A sentence, with what is worked out from its own turn alone."""

    sentence: Sentence
    source: Source
    position: int
    """The index of its event in the turn."""
    index: int = 0
    """Its place among the turn's remarks."""
    items: tuple[str, ...] = ()
    """The list that it introduces."""
    turn: int = 0
    odds: float = 0.0
    """The log-odds that it is a decision, going by its phrasing alone."""
    part: int = 0
    """1 or 2, if it stands for one half of "A for X and B for Y"."""
    features: list[str] | None = None
    """Of its phrasing, once they have been needed."""
    cues: set[str] | None = None
    cued: bool = False
    """It has a word, or a place in the dialogue, that can make a decision of it by itself."""
    doubt: str = ""
    """What it is instead of a decision, if that is plain."""

    @_once
    def words(self) -> tuple[Word, ...]:
        return words_of(self.sentence.plain)

    @_once
    def wording(self) -> Wording:
        body = self.sentence.event.body
        if isinstance(body, Answer):
            return answered(plain(body.question), self.sentence.plain, plain(body.detail))
        return wording(self._statement())

    @_once
    def terms(self) -> frozenset[str]:
        """The content words of the choice that it states."""
        return frozenset(terms(self.wording.label))

    @_once
    def all_terms(self) -> frozenset[str]:
        return frozenset(terms(self.sentence.plain))

    @_once
    def key(self) -> str:
        """The key of its fact. A label that leans on its context means something new each time."""
        key = " ".join(terms(self.wording.label))
        leans = self.wording.dangling or key.endswith("instead")
        return f"{key} {self.sentence.event.id}" if leans else key

    @_once
    def names(self) -> frozenset[str]:
        return frozenset(name for token in self.wording.label.split() for name in names_in(token))

    @_once
    def negative(self) -> bool:
        return any(each.group in ("not", "drop+") or each.name == "never" for each in self.words)

    def _statement(self) -> str:
        """The sentence, joined with the list or the lead-in without which it is incomplete."""
        text, lead_in = self.sentence.plain, self.sentence.lead_in
        if self.part and (pair := _PAIR.fullmatch(text)):
            return f"{pair['opening']}{pair[self.part + 1]}{pair['reason']}"
        if self.items and (_UNFINISHED.search(text) or len(text) < 60):
            for number, item in enumerate(self.items):
                if number and len(text) + len(item) > MAX_LABEL_CHARS:
                    break
                text += f"{'; ' if number else ' '}{item.rstrip('.')}"
            return text
        if (
            lead_in
            and not self.sentence.place
            and _needs_subject(text)
            and _names_something(lead_in)
        ):
            subject = wording(lead_in).label
            if len(subject) + len(text) < MAX_LABEL_CHARS:
                return f"{subject}: {text}"
        return text


def remarks(turn: Turn) -> list[Remark]:
    found: list[Remark] | None = turn.memo.get("remarks")
    if found is None:
        spoken: dict[str, list[Sentence]] = {}
        for sentence in sentences(turn):
            spoken.setdefault(sentence.event.id, []).append(sentence)
        found = turn.memo["remarks"] = []
        for position, event in enumerate(turn.events):
            source, said = _said(event, spoken.get(event.id, []))
            for place, sentence in enumerate(said):
                items = _items(said, place) if sentence.plain.endswith(":") else ()
                is_pair = sentence.plain.count(" for ") == 2 and _PAIR.fullmatch(sentence.plain)
                for part in (1, 2) if is_pair else (0,):
                    found.append(
                        Remark(sentence, source, position, len(found), items, turn.index, part=part)
                    )
    return found


def _needs_subject(item: str) -> bool:
    head = verb(item.partition(" ")[0])
    return item[0].islower() or item.count(" ") < 6 or (head is not None and head.ending == "s")


def _names_something(lead_in: str) -> bool:
    groups = [word(token).group for token in TOKEN.findall(wording(lead_in).label)]
    named = len(groups) > 1 or groups in (["<name>"], ["<path>"])
    return (
        named
        and any(group[0] == "<" for group in groups)
        and not any(g in _GENERIC for g in groups)
    )


def _items(said: list[Sentence], place: int) -> tuple[str, ...]:
    depth, items = said[place].depth + 1, []
    for sentence in said[place + 1 : place + 12]:
        if sentence.depth < depth:
            break
        if sentence.depth == depth and not sentence.place:
            items.append(sentence.plain)
    return tuple(items)


def _said(event: Event, spoken: list[Sentence]) -> tuple[Source, list[Sentence]]:
    match body := event.body:
        case Prompt():
            return "prompt", spoken
        case Plan():
            return "plan", split(body.text, event, "assistant")
        case Answer():
            return "answer", [
                Sentence(body.answer, plain(body.answer), event, "user", "prose", 0, 0)
            ]
        case Command() if "commit" in body.command and not body.exit_code:
            return "commit", split(_commit_message(body.command), event, "assistant", filled=True)
    return "prose", spoken


def _commit_message(line: str) -> str:
    paragraphs = []
    for command in commands(line):
        if command.git_subcommand == "commit":
            pairs = zip(command.argv, command.argv[1:], strict=False)
            paragraphs += [word for flag, word in pairs if flag in ("-m", "-am", "--message")]
            paragraphs += [command.stdin] * bool(command.stdin)
    return _TRAILER.sub("", "\n\n".join(map(_here_document, paragraphs)))


def _here_document(word: str) -> str:
    """The text of `$(cat <<EOF ... EOF)`, which is how assistants pass several lines."""
    if not word.startswith("$(cat"):
        return word
    return "\n".join(word.rstrip(") \n").split("\n")[1:-1])
