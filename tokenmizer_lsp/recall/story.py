"""The story of an edit: what was asked, the reason that the assistant gave, and what it fixed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenmizer_lsp.extract.sentences import Sentence, plain, split
from tokenmizer_lsp.model.events import Edit, Event, Prompt, Prose
from tokenmizer_lsp.model.facts import MAX_RATIONALE_CHARS, Node
from tokenmizer_lsp.model.turns import Turn
from tokenmizer_lsp.text.display import clip
from tokenmizer_lsp.text.words import terms

TURNS_SEARCHED = 3
_MAX_REQUEST_CHARS = 140
_MAX_FIXING_EDITS = 3

# Words that assent or urge without saying what is wanted.
_EMPTY_WORDS = frozenset(
    terms(
        """yes yeah yep yup ok okay sure go ahead continue proceed carry keep going good great fine
        sounds looks lgtm thanks thank cool nice perfect right correct agree agreed approve approved
        implement fix apply make change try next start work plan option one way them no not resume
        alright address suggestion recommendation commit push"""
    )
)
_REASON = re.compile(
    r"\b(?:because|since|so that|so (?:it|we|i|the|they|a|an|this|there|both|each|users?)\b"
    r"|instead of|rather than|otherwise|in order to|due to|caused?|causes|culprit"
    r"|to (?:avoid|prevent|keep|match|ensure|allow|support|handle|stop|preserve|make sure)"
    r"|(?:issue|problem|bug|reason|fix|gap) (?:here )?(?:is|was)|no longer|never|missing|unused"
    r"|(?:does|do|did|is|are|was|wo|ca|would)n't|cannot|(?:does|do|is|are) not|fails?|breaks?"
    r"|needs?|must|expects?|requires?)\b",
    re.IGNORECASE,
)
_INTERJECTION = re.compile(
    r"(?:(?:good|great|perfect|excellent|ok|okay|right|ah|oh|wait|actually|hmm|i see|got it|done"
    r"|found it|you're (?:absolutely )?right|good (?:catch|point|call))\s*[-—–,.:!]+\s*)+",
    re.IGNORECASE,
)
# The assistant's account of its own procedure, which is no reason for any line.
_PROCEDURE = re.compile(
    r"(?:now,? |first,? |next,? |then,? |but )*(?:let me|let's|i'll|i will|i need to|i'm|i am)"
    r"(?: also| first| now| just)? (?:re-?)?(?:read|check|look|see|verify|run|find|search|inspect)"
    r"|(?:all |the )?(?:\w+ )?(?:tests?|builds?|lint|checks?) (?:now |still |all )?pass",
    re.IGNORECASE,
)
_NARRATION = re.compile(
    r"(?:now,? |first,? |next,? |then,? |finally,? |also,? )*"
    r"(?:(?:let me|let's|i'll|i will|(?:i|we) (?:also )?need to)(?: also| now| just)? )?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Story:
    edit: Event
    request: str = ""
    reason: str = ""
    event_ids: tuple[str, ...] = ()
    """The events of the turn and of its request: whatever cites them was decided along with it."""


def story_of(edit: Event, turns: Sequence[Turn], asking: Sequence[Turn] = ()) -> Story:
    """`turns` end with the edit's own. For a sub-agent's edit, `asking` are the main thread's."""
    if not turns:
        return Story(edit)
    request, asked_in = request_of(asking if edit.agent else turns)
    ids = (event.id for turn in (*asked_in, turns[-1]) for event in turn.events)
    return Story(edit, request, _reason(edit, turns[-1]), tuple(dict.fromkeys(ids)))


def request_of(turns: Sequence[Turn]) -> tuple[str, Sequence[Turn]]:
    """The latest prompt that says what is wanted, and the turns from it on."""
    fallback: tuple[str, Sequence[Turn]] = ("", ())
    for index in reversed(range(len(turns))):
        turn = turns[index]
        if not turn.prompt or (turn.abandoned and turn is not turns[-1]):
            continue
        text = _gist(turn.prompt, turn.events[0])
        if any(word not in _EMPTY_WORDS and len(word) > 1 for word in terms(text)):
            return text, turns[index:]
        fallback = fallback if fallback[0] else (text, turns[index:])
    return fallback


def fixed_by(edit: Event, resolved: Sequence[Node]) -> list[Node]:
    """The errors that this edit can be credited with: it touched their file, or stood alone."""
    assert isinstance(edit.body, Edit)
    return [
        error
        for error in resolved
        if any(evidence.event == edit.id for evidence in error.fixed_by)
        and len(error.fixed_by) <= _MAX_FIXING_EDITS
        and (edit.body.path in error.files or len({each.quote for each in error.fixed_by}) == 1)
    ]


def _gist(prompt: Prompt, event: Event) -> str:
    said = split(prompt.text[:2000], event, "user")
    parts = [
        each.plain + (":" if each.form == "heading" and each.plain[-1].isalnum() else "")
        for each in said[:6]
    ]
    text = ""
    for part in parts or [plain(prompt.text[:400])]:
        if len(text) >= 50 and len(text) + len(part) > _MAX_REQUEST_CHARS:
            break
        text = f"{text} {part}"
    return clip(text, _MAX_REQUEST_CHARS).removesuffix(".").removesuffix(":")


def _reason(edit: Event, turn: Turn) -> str:
    """The assistant's sentence about this edit that best explains it, or nothing."""
    assert isinstance(edit.body, Edit)
    base_name = posixpath.basename(edit.body.path)
    names = [name for name in edit.body.names if not (name.isalpha() and name.istitle())]
    names = [name for name in names if "_" in name or not name.islower()]
    topic = {*terms(" ".join((*edit.body.names, *edit.body.outline))), *terms(base_name)}
    best, best_score = "", 0.0
    for sentence, nearness in _said_around(edit, turn):
        text = _INTERJECTION.sub("", sentence.plain, 1) if _opens(sentence) else sentence.plain
        if sentence.form in ("heading", "row") or sentence.is_question or _PROCEDURE.match(text):
            continue
        narration = _NARRATION.match(text)
        gist = text[narration.end() :] if narration else text
        shared = len(topic.intersection(terms(gist)))
        named = base_name in gist or any(name in gist for name in names)
        explains = bool(_REASON.search(gist))
        about_it = named or nearness >= 2 or shared >= (1 if nearness else 3)
        if not about_it or len(gist.split()) < (4 if explains else 9):
            continue
        if not explains and (gist != text or nearness < 2):
            continue
        score = 3 * explains + 1.5 * named + nearness + 0.4 * min(shared, 4) + 0.5 * (gist == text)
        if score > best_score:
            best, best_score = text, score
    best = best.rstrip(":")
    return clip(
        best[:1].upper() + best[1:]
        if best[:2].isalpha() and best.split()[0].isalpha() and best.split()[0].islower()
        else best,
        MAX_RATIONALE_CHARS,
    )


def _opens(sentence: Sentence) -> bool:
    return bool(_INTERJECTION.match(sentence.plain))


def _said_around(edit: Event, turn: Turn) -> Iterator[tuple[Sentence, int]]:
    """Sentences with their nearness: 2 if they lead straight to the edit, 1 nearly so, else 0."""
    assert isinstance(edit.body, Edit)
    place = next((n for n, event in enumerate(turn.events) if event.id == edit.id), None)
    if place is None:
        return
    nearness, messages = 2, 0
    for event in reversed(turn.events[:place]):
        if isinstance(event.body, Edit):
            # Words before an earlier edit may have been about that one alone.
            nearness = min(nearness, 1 if event.body.path == edit.body.path or not messages else 0)
        elif isinstance(event.body, Prose):
            said = _sentences(event, turn)
            yield from ((each, nearness if len(said) <= 5 else min(nearness, 1)) for each in said)
            nearness, messages = max(nearness - 1, 0), messages + 1
            if messages == 3:
                break
    closing = turn.events[-1]
    if isinstance(closing.body, Prose):
        yield from ((each, 0) for each in _sentences(closing, turn))


def _sentences(event: Event, turn: Turn) -> list[Sentence]:
    assert isinstance(event.body, Prose)
    return split(event.body.text[:6000], event, "assistant")
