"""The end of a session, read as requests and what came of each."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from tokenmizer_lsp.base.events import Answer, Command, Edit, Event, Plan, Prompt, Prose
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.statements.deeds import tells_deed
from tokenmizer_lsp.extract.statements.exchanges import confirms, persists, stance
from tokenmizer_lsp.extract.statements.requests import CANCELLING, only_informs, purpose, requests
from tokenmizer_lsp.prose.sentences import Sentence, split
from tokenmizer_lsp.recall.gist import substance, tidy
from tokenmizer_lsp.recall.vocabulary import PROGRESS

State = Literal["done", "answered", "unfinished", "not started"]

_GIST_CHARS = 260
_REMARK_SENTENCES = 4
_REPLY_CHARS = 80
_MAX_READ_CHARS = 2500
_OFFER = re.compile(
    r"(?:(?:do you )?want me to|would you like (?:me )?to|(?:should|shall) (?:I|we)"
    r"|if you (?:want|like),? I(?: can|'ll)|I can (?:also|next)) (?P<work>.+)",
    re.IGNORECASE,
)
_UNDER_WAY = re.compile(
    r"(?:(?:now|next|first|ok),? )?(?:let me(?! know)|I'll|I will|I(?:'m| am) (?:now )?\w+ing)\b",
    re.IGNORECASE,
)
_GAVE_UP = re.compile(r"\bI (?:could ?n[o']t|can ?n?[o']t|was(?: not|n't) able|am unable)\b")
_FINISHED = re.compile(r"(?:Done|Fixed|I(?:'ve)? \w+ed|(?!Agreed|Noted)[A-Z]\w+ed)\b")
_DEED = re.compile(
    r"(?!Landed|Committed|Pushed)[A-Z][a-z]+ed (?!by |in |as )"
    r"|[^.:;]{3,60} (?:now|ha(?:s|ve) been) \w"
)
_LOOSE_END = re.compile(
    r"\b(?:still (?:\w+ )?(?:fail|need|broken|open|pending|missing|red\b|hang|times? out)"
    r"|not yet|pre-?existing|flak[ye]|intermittent|known (?:issue|failure)|follow-up|remaining"
    r"|unrelated (?:\w+ ){0,4}(?:fail|error|timeout)|untested|unverified|uncommitted"
    r"|(?:did|have|has|could|was|were)(?: not|n't) (?:been )?"
    r"(?:re-?)?(?:run|ran|test|verif|do\b|done|implement|address|fix|commit|push)"
    r"|(?:did|have|has)(?: not|n't) [^.;]{3,80} yet\b"
    r"|next step|you(?:'ll| will)? (?:still )?need to|left (?:\w+ ){0,5}(?:for|as is|alone))",
    re.IGNORECASE,
)
_LASTING = re.compile(
    r"\b(?:pre-?existing|flak[ye]|intermittent|unrelated|known (?:issue|failure))", re.IGNORECASE
)
_SETTLED = re.compile(r"\b(?:no|nothing|fixed|resolved|removed|now pass\w*)\b", re.IGNORECASE)
_CHOICE = re.compile(r"(?:(?:do|implement|go with|use) )?(?:options? |#)?([1-9])\b", re.IGNORECASE)
_APPROVAL = re.compile(r"\W*(?:yes|yeah|yep|ok|okay|sure|go ahead|do it|please do)\b", re.I)
_ORDER = re.compile(
    r"(?:add|fix|remove|rename|use|write|update|give me) (?!it\b|th(?:is|at|em)\b|me\b)"
    r"(?!.*\b(?:update|status|summary)\W*$)",
    re.IGNORECASE,
)
_BUILD = re.compile(r"(?:implement|create|build|make|finish) (?!.*\b(?:branch|commit))", re.I)
_WHY = re.compile(r"\b(?:why|can you|could you|should)\b", re.IGNORECASE)
_CHORE = re.compile(r"\b(?:commits?|push|PR|pull request|thanks?)\b", re.IGNORECASE)
_THANKING = re.compile(r"\b(?:thanks|thank you|cheers)\W*$", re.IGNORECASE)
_PASTE = re.compile(r": (?=[\[{<$]|\d{4}-\d\d)")


@dataclass(slots=True)
class Step:
    """A request, with the turns that only approved, retried or committed it."""

    request: str
    event: Event
    state: State = "not started"
    result: str = ""
    result_event: Event | None = None
    edited: list[str] = field(default_factory=list)
    loose_ends: list[str] = field(default_factory=list)
    question: str = ""
    """What the assistant asked at the end, with no reply so far."""


def steps(turns: Sequence[Turn]) -> list[Step]:
    """The requests of these turns, oldest first."""
    opened: list[tuple[Step, list[Turn]]] = []
    for before, turn in zip((None, *turns), turns, strict=False):
        if turn.prompt:
            said = split(turn.prompt.text[:_MAX_READ_CHARS], turn.events[0], "user")
            in_hand = " ".join(step.request for step, _ in opened)
            request = _request(said) or (before and _accepted(turn.prompt.text[:200], before))
            aside = _is_remark(said, turn) or (opened and before and _only_replies(turn, before))
            if request and not (aside or _asks_for_news(said, in_hand)):
                opened.append((Step(request, turn.events[0]), []))
        if opened:
            opened[-1][1].append(turn)
    for step, own_turns in opened:
        # What came of an earlier request matters only if it changed something.
        if step is opened[-1][0] or any(map(_edited, own_turns)):
            for turn in own_turns:
                _follow(step, turn)
    return [step for step, _ in opened]


def names_loose_end(text: str) -> bool:
    return _LOOSE_END.search(text) is not None


def reports_deed(text: str) -> bool:
    return _DEED.match(text) is not None


def is_lasting(loose_end: str) -> bool:
    """Whether it is about something outside the work, which later work will not have mended."""
    return _LASTING.search(loose_end) is not None


def _closing(turn: Turn) -> list[Sentence]:
    """The assistant's last message of a turn."""
    for event in reversed(turn.events):
        if isinstance(event.body, Prose):
            return split(event.body.text[: 5 * _MAX_READ_CHARS], event, "assistant")
    return []


def _is_remark(said: Sequence[Sentence], turn: Turn) -> bool:
    """The user only put a decision on record, or a plain fact on which no work followed."""
    if len(said) == 1 and said[0].plain.startswith("Decision:"):
        return True
    return _is_talk(turn) and 0 < len(said) <= _REMARK_SENTENCES and all(map(only_informs, said))


def _is_talk(turn: Turn) -> bool:
    return all(isinstance(event.body, Prompt | Prose) for event in turn.events)


def _only_replies(turn: Turn, before: Turn) -> bool:
    """In a chat, a few words answer the assistant's question or say how its work turned out."""
    text = turn.prompt.text if turn.prompt else ""
    if not (_is_talk(turn) and _is_talk(before)) or len(text) > _REPLY_CHARS or "?" in text:
        return False
    if _CHOICE.match(text) or _APPROVAL.match(text) or requests(turn):
        return False
    if stance(before) == "asking" and (CANCELLING.search(text) or not purpose(turn)):
        return True
    return confirms(turn) or persists(turn) or _THANKING.search(text) is not None


def _asks_for_news(said: Sequence[Sentence], in_hand: str) -> bool:
    """One question, about nothing but how the requests in hand are going."""
    if len(said) != 1 or not said[0].is_question or _WHY.search(said[0].plain):
        return False
    about = substance(said[0].plain)
    if not in_hand:
        # The request may lie before the turns that were read.
        return len(about & PROGRESS) > 1 or about <= PROGRESS
    return about - PROGRESS <= substance(in_hand)


def _request(said: Sequence[Sentence]) -> str:
    """What a prompt asks for, or nothing if it only approves, retries or asks for a commit."""
    whole = tidy(" ".join(sentence.plain for sentence in said[:8]))
    about = substance(whole)
    # A script without spaces has a whole clause in one word.
    unspaced = any(len(word) > 5 and min(word) > "\u0e00" for word in about)
    if len(about) >= 2 or unspaced or _ORDER.match(whole) or (about and _BUILD.match(whole)):
        return _gist(said) or whole
    return ""


def _accepted(reply: str, before: Turn) -> str:
    """The offer that a short reply such as `yes` or `option 2` took up."""
    if choice := _CHOICE.match(tidy(reply)):
        options = [
            each for each in _closing(before) if each.number == choice[1] and each.place == 0
        ]
        return tidy(options[-1].plain) if options and substance(options[-1].plain) else ""
    for sentence in reversed(_closing(before)[-2:]) if _APPROVAL.match(reply) else ():
        offer = _OFFER.match(sentence.plain)
        if offer and len(substance(offer["work"])) >= 2 and " or " not in offer["work"]:
            return offer["work"].rstrip("?.")
    return ""


def _gist(said: Sequence[Sentence]) -> str:
    """The first sentences that say something, as one line."""
    parts: list[str] = []
    block = 0
    for sentence, following in zip_longest(said, said[1:]):
        moves_on = sentence.form == "prose" and sentence.block != block
        if parts and (sentence.form in ("row", "heading") or (moves_on and len(parts[0]) > 40)):
            break
        if sentence.form == "row" or not _says_something(sentence):
            continue
        text, pasted = sentence.plain if parts else tidy(sentence.plain), False
        if sentence.speaker == "user" and (paste := _PASTE.search(text)):
            text, pasted = text[: paste.start()], True
        listed = following is not None and following.form == "item"
        if text.endswith(":") and not listed:
            # It introduces code or a log, which is left out.
            if parts:
                break
            if text.startswith(("Here's", "Here is", "Here are")):
                continue
            pasted = True
        block = sentence.block
        parts.append(text if text[-1:] in ".?!:;" else text + ";")
        if pasted or sum(map(len, parts)) > _GIST_CHARS:
            break
    return tidy(" ".join(parts)).rstrip(";:")


def _says_something(sentence: Sentence) -> bool:
    return len(substance(sentence.plain)) >= (2 if sentence.form == "heading" else 1)


def _outcome(closing: Sequence[Sentence], finished: bool) -> str:
    """What the closing message reports. Once work is over, its announcements are no news."""
    told = [each for each in closing[:40] if not (finished and _UNDER_WAY.match(each.plain))]
    return _gist([each for each in told if not each.is_question])


def _edited(turn: Turn) -> list[str]:
    bodies = [event.body for event in turn.events]
    changes = [change for body in bodies if isinstance(body, Command) for change in body.changes]
    return [body.moved_to or body.path for body in (*bodies, *changes) if isinstance(body, Edit)]


def _follow(step: Step, turn: Turn) -> None:
    """Bring a step up to date with one more of its turns."""
    acts = [
        event.body
        for event in turn.events
        if isinstance(event.body, Prose | Command | Edit | Plan | Answer)
    ]
    closing, edited = _closing(turn), _edited(turn)
    step.edited += edited
    was_asked, step.question = bool(step.question), ""
    reply = turn.prompt.text[:200] if turn.prompt else ""
    goes_ahead = not _CHORE.search(reply)
    if not acts:
        if step.state == "answered" and goes_ahead and was_asked:
            step.state = "unfinished"
            step.result = f'The user replied "{tidy(reply)}" to: {step.result}'
        return
    # With no records, a brief report of work stands for the edits.
    reported = _is_talk(turn) and len(closing) <= _REMARK_SENTENCES and stance(turn) == "done"
    worked = bool(edited) or (reported and not step.edited)
    if worked:
        step.loose_ends = list(filter(is_lasting, step.loose_ends))
    # What advice says that one needs to do is no loose end of any work.
    if step.edited or not _is_talk(turn) or stance(turn) != "talk":
        step.loose_ends += [tidy(each.plain) for each in closing if _is_loose_end(each)]
    ends_in_words = isinstance(acts[-1], Prose)
    if ends_in_words:
        questions = [each for each in closing[-3:] if each.is_question and substance(each.plain)]
        step.question = questions[0].plain if questions else ""
    settled = step.state == "done" or (step.state == "answered" and not goes_ahead)
    if settled and not worked:
        return
    opening, ending = (closing[0].plain, closing[-1].plain) if closing else ("", "")
    if edited and turn.ends_with_its_edits:
        step.state = "done"
    elif not ends_in_words or _UNDER_WAY.match(ending) or _GAVE_UP.search(opening):
        step.state = "unfinished"
    else:
        finished = _FINISHED.match(opening) and (not _is_talk(turn) or tells_deed(opening))
        step.state = "done" if step.edited or reported or finished else "answered"
    if result := _outcome(closing, step.state != "unfinished"):
        step.result, step.result_event = result, closing[0].event
    elif step.state == "unfinished":
        step.result, step.result_event = _last_act(acts[-1]), turn.events[-1]


def _last_act(act: object) -> str:
    if isinstance(act, Command):
        return f"ran {tidy(act.command[:300])}"
    return f"edited {act.path}" if isinstance(act, Edit) else ""


def _is_loose_end(sentence: Sentence) -> bool:
    found = _LOOSE_END.search(sentence.unquoted)
    return (
        found is not None
        and sentence.form in ("prose", "item")
        and not sentence.is_question
        and not sentence.plain.endswith(":")
        and len(substance(sentence.plain)) >= 3
        and not _SETTLED.search(sentence.plain, 0, found.start())
    )
