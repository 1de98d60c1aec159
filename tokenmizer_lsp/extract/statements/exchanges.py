"""In a chat, what became of a request or a complaint, as the turns that answer it tell."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from tokenmizer_lsp.base.events import Prose
from tokenmizer_lsp.base.turns import TURNS_AFTER, Turn
from tokenmizer_lsp.extract.statements.deeds import BEGUN, GAVE_UP, UNDONE, tells_deed
from tokenmizer_lsp.extract.statements.lexicon import FAILING, word_class
from tokenmizer_lsp.extract.statements.likeness import topic
from tokenmizer_lsp.extract.statements.requests import (
    CANCELLING,
    purpose,
    requests,
    without_prelude,
)
from tokenmizer_lsp.extract.statements.scene import Scene, asked, closing

Stance = Literal["done", "partly", "promised", "asking", "failed", "talk"]
"""What a reply does about the matter in hand. `talk` is advice, an answer or anything else."""
Bearing = Literal["answer", "unclear", "news"]
"""Whether a reply takes up something that the user raised, or gives news of its own."""

MAX_SENTENCES = 8
_PROPOSING = re.compile(r"(?i)\bI(?:'d| would| suggest| recommend| propose)\b|\boptions?:")
_ASSENT = re.compile(
    r"(?i)(?:\W*(?:ok(?:ay)?|sure(?: thing)?|will do|got it|understood|noted|alright|of course"
    r"|no problem|sounds good|yes))+\W*"
)
_CONFIRMING = re.compile(
    r"(?i)\b(?:work(?:s|ed|ing)|did (?:it|the trick)|was it|fixed|solved|sorted|better|passes"
    r"|passing|green|all good|gone|my (?:bad|mistake|fault)|false alarm|figured it out"
    r"|never ?mind|nvm)\b"
)
_DENYING = re.compile(r"(?i)\b(?:still|same|not|no luck|nope|worse|but|if|whether)\b|n't\b")
_RETORT = re.compile(r"(?i)\W*(?:no|nope|yes|yeah|yep|actually|rather|instead)\b")
_REFUSING = re.compile(r"(?i)\W*(?:no|nope|nah|not now|don't|leave it)\b")
_NEWS = re.compile(
    r"(?i)\b(?:status|progress|news|an update|updates? on|recap|rundown|how\b.*\b(?:going|along)"
    r"|where (?:are we|do we stand)|on track|(?:what's|what is|anything) left|so far)\b"
)
_SCRAPPING = re.compile(r"(?i)\b(?:scrap|scratch|cancel|forget|drop|skip) (?:that|it)\b(?! \w)")
_SEEKING_ADVICE = re.compile(
    r"(?i)(?:why|how (?:do|does|should|can|would|to)\b|should|what (?:if|does|happens)|explain)"
)


def stance(turn: Turn, matter: str = "") -> Stance:
    reply = closing(turn)[:MAX_SENTENCES]
    said = [each.plain for each in reply]
    if said and GAVE_UP.search(said[0]):
        return "asking" if reply[-1].is_question else "failed"
    if any(map(tells_deed, said)):
        left = " ".join(text[found.start() :] for text in said if (found := _left_out(text)))
        going_on = BEGUN.search(said[-1]) and (len(said) == 1 or _shares(said[-1], matter))
        return "partly" if going_on or _shares(left, matter) else "done"
    if not said:
        return "talk" if has_code(turn) else "promised"
    if any(map(BEGUN.search, said)) or _ASSENT.fullmatch(" ".join(said)):
        return "promised"
    if any(each.is_question for each in reply[-2:]) or any(map(_PROPOSING.search, said)):
        return "asking"
    return "talk"


def _left_out(text: str) -> re.Match[str] | None:
    return UNDONE.search(text) or re.search(r"\bI (?:left|skipped)\b", text)


def _shares(one: str, other: str) -> bool:
    return bool(topic(one) & topic(other))


def _prompt(turn: Turn) -> str:
    return " ".join(each.plain for each in asked(turn)[:MAX_SENTENCES])


def _reply(turn: Turn) -> str:
    return " ".join(each.plain for each in closing(turn)[:MAX_SENTENCES])


def _follows_on(before: Turn, turn: Turn, matter: str) -> bool:
    """The prompt answers, corrects or prods the reply before it, and opens no other matter."""
    own = requests(turn)
    if not own:
        prompt = _prompt(turn)
        names_trouble = FAILING.search(prompt) and len(topic(prompt)) > 2 and not persists(turn)
        raises = names_trouble or _SEEKING_ADVICE.match(without_prelude(prompt))
        if raises and not _shares(prompt, matter):
            return False
        slight = len(topic(prompt)) <= 2 or _RETORT.match(prompt) or _DENYING.match(prompt)
        return (
            bool(slight or _SCRAPPING.search(prompt))
            or stance(before) == "asking"
            or _shares(prompt, matter)
        )
    retort = stance(before) == "asking" and _RETORT.match(_prompt(turn))
    return bool(retort) or (stance(before) in ("asking", "talk") and _shares(own[0].label, matter))


def thread(turns: Sequence[Turn], matter: str) -> Iterator[Turn]:
    """The first of these turns, and those after it that stay on its matter."""
    yield turns[0]
    for before, turn in pairwise(turns):
        if not _follows_on(before, turn, matter):
            return
        yield turn


def has_code(turn: Turn) -> bool:
    return any("```" in e.body.text for e in turn.events if isinstance(e.body, Prose))


def request_status(scene: Scene, label: str) -> str | None:
    """How a request of this turn stands at the end of its thread. None if that cannot be told."""
    status: str | None = None
    last: Stance | None = None
    turns = (scene.turn, *scene.window.after)
    own = list(thread(turns, label))
    for turn in own:
        now = stance(turn, label)
        if last == "promised" and _SCRAPPING.search(_prompt(turn)):
            return "cancelled"
        called_off = last and (CANCELLING.search(_prompt(turn)) or _REFUSING.match(_prompt(turn)))
        if called_off and now != "done" and not requests(turn):
            return None
        # After a promise, a report may be of any work, so it has to name this or nothing.
        elsewhere = last == "promised" and topic(_reply(turn)) and not _shares(_reply(turn), label)
        if (now == "done" and not elsewhere) or (now == "talk" and has_code(turn)):
            return "completed"
        if now == "done" or (now == "talk" and last in (None, "asking")):
            return None
        status = {"partly": "in_progress", "failed": "failed"}.get(now, status or "pending")
        last = last if now == "talk" else now
    # Work that nobody else asked for is reported next, and it may well be this.
    unasked = any(
        not _brings_matter(turn) and stance(turn) == "done" for turn in turns[len(own) :][:1]
    )
    return None if unasked else status


def confirms(turn: Turn) -> bool:
    """The user says that the trouble is over."""
    said = [each for each in asked(turn)[:2] if not each.is_question]
    return any(_CONFIRMING.search(e.plain) and not _DENYING.search(e.plain) for e in said)


def persists(turn: Turn) -> bool:
    """The user says that the trouble goes on."""
    return bool(_DENYING.match(_prompt(turn)) or UNDONE.search(_prompt(turn)))


def trouble_status(scene: Scene, label: str) -> str:
    """How a failure that this turn is about stands at the end of its thread."""
    turns = (scene.turn, *scene.window.after)
    own = list(thread(turns, f"{label} {_reply(scene.turn)}"))
    status = "open"
    for place, turn in enumerate(turns[: len(own) + 1]):
        if place and confirms(turn):
            return "resolved"
        if status == "resolved":
            if not persists(turn):
                return status
            status = "open"
        if place < len(own) and stance(turn, label) == "done":
            status = "resolved"
    # Whatever settled it may lie out of sight, or the user took the advice without a word.
    lost = len(own) < len(turns) or len(own) > TURNS_AFTER
    return (
        "unverified" if status == "open" and lost and not UNDONE.search(_reply(own[-1])) else status
    )


def _complains(turn: Turn) -> bool:
    said = [each.plain for each in asked(turn)[:3] if not each.is_question]
    words = re.findall(r"\w+", " ".join(said))
    return any(map(FAILING.search, said)) or "fault" in map(word_class, words)


def bearing(scene: Scene) -> Bearing:
    turn, before = scene.turn, scene.window.before
    prompt = _prompt(turn)
    # A prompt with no words of its own is pasted code or output, which the reply explains.
    if not prompt or _brings_matter(turn):
        return "answer"
    # "How is the export going?" names its subject and still asks for news.
    if _NEWS.search(prompt):
        return "news"
    if _shares(prompt, _reply(turn)) or (turn.index == 0 and len(topic(prompt)) > 1):
        return "answer"
    if before and _is_attempt(before[-1]):
        return "answer"
    last = stance(before[-1]) if before else None
    continues = not prompt.endswith("?") and any(map(_brings_matter, before))
    return "unclear" if continues or last == "asking" or len(topic(prompt)) > 3 else "news"


def _is_attempt(turn: Turn) -> bool:
    """The user described something, and the assistant set to work on it."""
    begun = any(BEGUN.search(each.plain) for each in closing(turn)[:MAX_SENTENCES])
    return begun and not purpose(turn) and len(topic(_prompt(turn))) > 3


def responds(scene: Scene) -> bool:
    return bearing(scene) != "news"


def _brings_matter(turn: Turn) -> bool:
    """The prompt asks for work or advice, or complains."""
    said = [without_prelude(each.plain) for each in asked(turn)[:3]]
    work = any(not request.broad for request in requests(turn))
    return work or _complains(turn) or any(map(_SEEKING_ADVICE.match, said))
