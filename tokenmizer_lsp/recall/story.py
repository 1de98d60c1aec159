"""The story of an edit: what was asked, the reason that the assistant gave, and what it fixed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import Edit, Event, Plan, Prompt, Prose
from tokenmizer_lsp.base.facts import MAX_RATIONALE_CHARS, Node
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.prose.sentences import Sentence, plain, split
from tokenmizer_lsp.prose.words import terms

TURNS_SEARCHED = 3
_MAX_REQUEST_CHARS = 140
_MAX_FIXING_EDITS = 3

# Words that assent or urge without saying what is wanted.
_EMPTY_WORDS = frozenset(
    terms(
        """yes yeah yep yup ok okay sure go ahead continue proceed carry keep going good great fine
        sounds looks lgtm thanks thank cool nice perfect right correct agree agreed approve approved
        implement fix apply make change try next start work plan option one way them no not resume
        give retry implementation shot
        alright address suggestion recommendation commit push"""
    )
)
_CAUSE = re.compile(
    r"\b(?:because|since|so that|[a-z,] so (?!far\b)\w+|instead of|rather than|otherwise"
    r"|in order to|due to|caused?|causes|culprit"
    r"|to (?:avoid|prevent|keep|ensure|allow|stop|preserve|make sure)"
    r"|(?:issue|problem|bug|reason|fix|gap) (?:here )?(?:is|was))\b|\bso (?:it|the|we)\b",
    re.IGNORECASE,
)
# A fault or a constraint. It explains an edit that follows, though not one far away.
_FINDING = re.compile(
    r"\b(?:no longer|never|missing|unused|(?:does|do|did|is|are|was|wo|ca|would)n't|cannot"
    r"|(?:does|do|is|are) not|fails?|breaks?|must|expects?|requires?|(?<!\bI )(?<!we )needs)\b",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"\b[\w-]{2,60}\.(?:[a-z]{1,4}|svelte)\b(?!\()")
_INTERJECTION = re.compile(
    r"(?:(?:good|great|perfect|excellent|ok|okay|right|ah|oh|wait|actually|hmm|i see|got it|done"
    r"|understood|decision|found it"
    r"|you're (?:absolutely )?right|good (?:catch|point|call))\s*[-—–,.:!]+\s*)+",
    re.IGNORECASE,
)
# The assistant's account of its own procedure, which is no reason for any line.
_PROCEDURE = re.compile(
    r"\b(?:let me|let's|i'll|i will|i need to|i'm|i am)(?: also| first| now| just)? (?:re-?)?"
    r"(?:read|check|look|see|verify|run|find|search|inspect|get|confirm|examine|review)"
    r"|^(?:all |the )?(?:\w+ )?(?:tests?|builds?|lint|checks?) (?:now |still |all )?pass",
    re.IGNORECASE,
)
_NARRATION = re.compile(r"^(?:now|first|next|then|also)\b|\b(?:let me|let's|i)\b", re.IGNORECASE)
_SEQUENCE_WORDS = re.compile(r"(?:(?:now|first|next|then|finally|also),? )+", re.IGNORECASE)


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
        telling = [word for word in terms(text) if word not in _EMPTY_WORDS and len(word) > 1]
        # Words that come with a refusal steer the work that was asked for before.
        if telling and not turn.prompt.refusal:
            return text, turns[index:]
        if title := _plan_title(turns[max(index - 1, 0) : index + 1]):
            return title, turns[max(index - 1, 0) :]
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


def _plan_title(turns: Sequence[Turn]) -> str:
    """What a bare "go ahead" asks for, if a plan was on the table."""
    bodies = (event.body for turn in reversed(turns) for event in reversed(turn.events))
    plan = next((body for body in bodies if isinstance(body, Plan)), None)
    if not plan or plan.approved is False or not plan.text.lstrip().startswith("#"):
        return ""
    return clip(plain(plan.text.lstrip("# \n").partition("\n")[0]), _MAX_REQUEST_CHARS)


def _gist(prompt: Prompt, event: Event) -> str:
    # What follows a block of code is about that code, and makes no sense without it.
    opening = prompt.text[:2000].partition("\n```")[0]
    said = split(opening if len(opening.split()) > 3 else prompt.text[:2000], event, "user")
    parts = [
        each.plain + (":" if each.form == "heading" and each.plain[-1].isalnum() else "")
        for each in said[:6]
    ]
    text = ""
    for part in parts or [plain(prompt.text[:400])]:
        if len(text) >= 50 and len(text) + len(part) > _MAX_REQUEST_CHARS:
            break
        text = f"{text} {part}"
    return clip(text, _MAX_REQUEST_CHARS).rstrip(".:")


def _reason(edit: Event, turn: Turn) -> str:
    """The assistant's sentence about this edit that best explains it, or nothing."""
    assert isinstance(edit.body, Edit)
    base_name = posixpath.basename(edit.body.path)
    identifiers = [name for name in edit.body.names if "_" in name or not name[1:].islower()]
    written = (*edit.body.names, *edit.body.outline, base_name.partition(".")[0])
    topic = set(terms(" ".join(written)))
    best, best_score = "", 0.0
    for sentence, nearness in _said_around(edit, turn):
        text = _without(_INTERJECTION, sentence.plain)
        length = len(text.split())
        if length < 4 or sentence.form in ("heading", "row") or sentence.is_question:
            continue
        has_cause = bool(_CAUSE.search(text))
        if not has_cause and not nearness:
            continue
        files = _FILE_NAME.findall(text)
        names_file = base_name in text
        named = names_file or any(name in text for name in identifiers)
        shared = len(topic.intersection(terms(text)))
        if (files and not names_file and nearness < 2) or _PROCEDURE.search(text):
            continue
        if has_cause:
            fits = named or (nearness == 2 and (shared or length < 16)) or (nearness and shared > 1)
        elif _FINDING.search(text):
            fits = named or shared >= 3 - nearness
        else:
            fits = nearness == 2 and shared > 1 and length > 7 and not _NARRATION.search(text)
        score = 2 * has_cause + 1.5 * named + 1.5 * nearness + 0.4 * min(shared, 4)
        if fits and score > best_score:
            best, best_score = _without(_SEQUENCE_WORDS, text), score
    return clip(best.rstrip(":"), MAX_RATIONALE_CHARS)


def _without(opening: re.Pattern[str], text: str) -> str:
    if not (found := opening.match(text)):
        return text
    first, space, rest = text[found.end() :].partition(" ")
    return (first.capitalize() if first.isalpha() and first.islower() else first) + space + rest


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
            said = _sentences(event)
            yield from ((each, nearness if len(said) <= 5 else min(nearness, 1)) for each in said)
            nearness, messages = max(nearness - 1, 0), messages + 1
            if messages == 3:
                break
    closing = turn.events[-1]
    if isinstance(closing.body, Prose):
        yield from ((each, 0) for each in _sentences(closing))


def _sentences(event: Event) -> list[Sentence]:
    assert isinstance(event.body, Prose)
    return split(event.body.text[:6000], event, "assistant")
