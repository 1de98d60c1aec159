"""A turn as an Exchange: what kind of prompt opened it, its gist, and how it ended."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import Answer, Command, Edit, Plan, Prose, edits_in
from tokenmizer_lsp.base.exchanges import Exchange, Outcome
from tokenmizer_lsp.base.facts import MAX_QUOTE_CHARS, Evidence, PromptKind, Topic
from tokenmizer_lsp.base.turns import Turn, Window
from tokenmizer_lsp.extract.delivery import git_steps
from tokenmizer_lsp.extract.dialogue import Dialogue, dialogue_of, without_cancellation
from tokenmizer_lsp.prose import work_cues as cues
from tokenmizer_lsp.prose.labels import capitalised
from tokenmizer_lsp.prose.reader import prompt_kinds, scores
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.topics import topic_of, without_courtesies

GIST_CHARS = 260
MAX_LEFT = 3
LEFT_FROM = 0.1
"""The reader's score from which a sentence counts as naming open work."""
_REPORT_SENTENCES = 4
_PLAIN_REQUEST = 0.7
_REPLY_CHARS = 80
_SHORTEST_RESULT = 24
_TEMPLATE_CHARS = 1500


def exchange_in(window: Window) -> Exchange:
    return exchange_of(window.turn, window.before[-1] if window.before else None)


def exchanges_from(window: Window) -> list[Exchange]:
    """Of the window's own turn and those after it."""
    return [exchange_in(window), *map(exchange_of, window.after, (window.turn, *window.after))]


@lru_cache(maxsize=8)
def exchange_of(turn: Turn, before: Turn | None) -> Exchange:
    """The turn before tells what a short reply takes up."""
    said = dialogue_of(turn)
    earlier = dialogue_of(before).closing if before else []
    prompt = " ".join(each.plain for each in said.asked[:8])
    edited = [edit.final_path for event in turn.events for edit in edits_in(event)]
    kind = _kind(turn, said, earlier, bool(edited))
    wanted = _wanted(said.asked) if kind in ("request", "question") else []
    words = _gist([wanted[0][1], *(each.plain for each, _ in wanted[1:])]) if wanted else ""
    if kind == "approval":
        words = _accepted(turn.prompt.text if turn.prompt else "", earlier)
    outcome = _outcome(turn, said, bool(edited), topic_of(words))
    quote = wanted[0][0].text[:MAX_QUOTE_CHARS] if wanted else ""
    questions = [each.plain for each in said.closing[-2:] if each.is_question]
    questions = [
        text for text in questions if not cues.LEANS_ON_CONTEXT.search(text) and len(text) > 16
    ]
    return Exchange(
        Evidence.of(turn.events[0], "user", quote),
        kind,
        automated=kind == "injected" or _is_automated(turn),
        words=words,
        topic=topic_of(words) if words else None,
        cancels=_cancels(said),
        works=_works(prompt),
        outcome=outcome,
        result=_result(turn, said.closing, outcome),
        question=clip(questions[0], GIST_CHARS) if questions else "",
        left=_left(said.closing) if said.used_tools or outcome != "answered" else (),
        known_failure=_known_failure(said.closing) if said.used_tools else "",
        edited=tuple(dict.fromkeys(edited)),
        used_tools=said.used_tools,
        git=git_steps(turn),
    )


def _is_automated(turn: Turn) -> bool | None:
    """Older clients do not mark a program's prompt, but a template gives itself away."""
    if not turn.prompt:
        return None
    text = turn.prompt.text
    is_template = len(text) > _TEMPLATE_CHARS and cues.ASSIGNING_A_ROLE.search(text)
    return turn.prompt.automated or bool(is_template and turn.index == 0)


def _kind(
    turn: Turn, said: Dialogue, earlier: Sequence[Sentence], edited: bool
) -> PromptKind | None:
    """The reader's judgement, unless the prompt's form or the reply to it settles the matter."""
    if not turn.prompt:
        return None
    text = " ".join(each.plain for each in said.asked[:8])
    if cues.OPTION.search(turn.prompt.text.strip()):
        return "approval"
    if not text:
        return "report"
    chances = prompt_kinds(turn.prompt.text)
    kind = max(chances, key=chances.__getitem__)
    is_short, asks = len(text) <= _REPLY_CHARS, any(each.is_question for each in said.asked)
    is_routine = kind == "injected" or (
        kind == "chore" and (chances[kind] > 0.9 or cues.DELIVERY.search(text))
    )
    # A session's first prompt has nothing before it to approve.
    is_about_something = kind != "question" and len(topic_of(text).terms) > 1 and said.used_tools
    opens_work = (
        turn.index == 0
        and kind != "injected"
        and (edited or (is_about_something and not is_routine))
    )
    if opens_work or (said.orders and not is_routine):
        return "request"
    if _works(text) is not None and is_short:
        return "report"
    acknowledged = said.closing and cues.ACKNOWLEDGING.search(said.closing[0].plain)
    only_remarks = (acknowledged or _cancels(said) is not None) and not said.used_tools
    if only_remarks or text.startswith("Decision:") or cues.ASKING_FOR_NEWS.search(text):
        return None
    if earlier and earlier[-1].is_question and is_short and len(text.split()) <= 4 and not asks:
        if cues.AGREEING.search(text) or not cues.OFFER.search(earlier[-1].plain):
            return "approval"
        if cues.REFUSING.search(text) and not edited:
            return None
    if cues.FAILING.search(text) and is_short and not (asks or is_routine or text[-1] == ":"):
        return "request"
    if kind in ("request", "question") and is_short:
        # A slash command that changes nothing, such as a review, serves the work in hand.
        if text.startswith("/") and not edited:
            return "chore"
        if len(topic_of(text).terms) < 2 and not asks:
            return "approval"
    if kind == "question" and edited:
        return "request"
    # What was seen to without an edit is an aside, unless it was plainly a request.
    is_aside = said.used_tools and said.closing and not edited and chances[kind] < _PLAIN_REQUEST
    return "question" if kind == "request" and is_aside else kind


def _works(prompt: str) -> bool | None:
    return (
        False if cues.STILL_BROKEN.search(prompt) else bool(cues.WORKS_NOW.search(prompt)) or None
    )


def _wanted(asked: Sequence[Sentence]) -> list[tuple[Sentence, str]]:
    """The prompt's sentences from the first that says what is wanted, without their courtesies."""
    said = [(each, without_cancellation(each)) for each in asked[:12] if each.form != "row"]
    said = [(each, text) for each, text in said if len(text.split()) > 1 or len(text) > 8]
    if not any(topic_of(text).terms for _, text in said):
        return []
    if sum(len(text) for _, text in said) <= GIST_CHARS // 2:
        return said
    chances = [scores(each).request for each, _ in said]
    return said[next(at for at, chance in enumerate(chances) if 2 * chance >= max(chances)) :]


def _gist(sentences: Sequence[str]) -> str:
    """As many of the sentences as fit a line."""
    line = ""
    for text in sentences:
        if line and len(line) + len(text) > GIST_CHARS:
            break
        line += (" " if line[-1:] in ".?!:;。！？" else "; ") + text.rstrip("\\ ")
    return clip(capitalised(line.strip()), GIST_CHARS).rstrip(".:;")


def _accepted(reply: str, earlier: Sequence[Sentence]) -> str:
    """The offer that a reply such as `yes` or `option 2` took up."""
    if choice := cues.OPTION.search(reply.strip()):
        options = [each for each in earlier if each.number == choice["number"] and not each.place]
        return _gist([options[-1].plain]) if options else ""
    offer = cues.OFFER.search(earlier[-1].plain) if earlier else None
    if not offer or " or " in offer["work"] or not cues.AGREEING.search(reply):
        return ""
    work = offer["work"].rstrip("?.")
    is_chore = prompt_kinds(work)["chore"] > 0.5
    return _gist([work]) if len(topic_of(work).terms) > 1 and not is_chore else ""


def _cancels(said: Dialogue) -> Topic | None:
    for sentence in said.asked[:3]:
        found = cues.CANCELLING.search(without_courtesies(sentence.unquoted))
        if found and not sentence.is_question:
            if cues.THE_WORK_IN_HAND.search(found["work"]):
                return Topic()
            if (topic := topic_of(found["work"])).terms:
                return topic
    return None


def _outcome(turn: Turn, said: Dialogue, edited: bool, topic: Topic) -> Outcome:
    if edited and turn.ends_with_its_edits:
        return "done"
    told = [each.plain for each in said.closing if not each.is_question]
    if not said.closing:
        replies = [e.body.text for e in turn.events if isinstance(e.body, Prose)]
        if said.used_tools:
            return "unfinished"
        return "done" if any("```" in text for text in replies) else "not started"
    if told and cues.GAVE_UP.search(told[0]) and not cues.DEED.search(told[0]):
        return "failed"
    is_short = len(said.closing) <= _REPORT_SENTENCES
    ending = said.closing[-1].plain
    # A message that ends in a colon announces a step, which never came.
    breaks_off = said.used_tools and _text_of(said.closing[-1]).endswith((":", "："))
    if breaks_off or (is_short and (cues.BEGUN.search(ending) or cues.WAITING.search(ending))):
        return "unfinished"
    if edited:
        return "done"
    if said.used_tools or not said.is_brief:
        return "done" if told and cues.DEED.search(told[0]) else "answered"
    if any(map(cues.DEED.search, told)):
        undone = [text[found.start() :] for text in told if (found := cues.UNDONE.search(text))]
        return "unfinished" if topic.touches(topic_of(" ".join(undone))) else "done"
    if any(map(cues.BEGUN.search, told)):
        return "unfinished"
    return "not started" if cues.ASSENTING.search(" ".join(told)) else "answered"


def _text_of(sentence: Sentence) -> str:
    """The whole message that holds it, with any code."""
    body = sentence.event.body
    return body.text.rstrip() if isinstance(body, Prose) else ""


def _result(turn: Turn, closing: Sequence[Sentence], outcome: Outcome) -> str:
    """The last message's opening, or its end if it broke off. With no message, the last act."""
    if not closing:
        acts = Prose | Command | Edit | Plan | Answer
        last = next((e.body for e in reversed(turn.events) if isinstance(e.body, acts)), None)
        if isinstance(last, Command):
            return f"ran {clip(last.command, GIST_CHARS)}"
        return f"edited {last.path}" if isinstance(last, Edit) else ""
    opening = closing[-2:] if outcome == "unfinished" else closing[:8]
    for _, block in groupby(opening, lambda each: each.block):
        told = [each.plain for each in block if each.form == "prose" and not each.is_question]
        if outcome != "unfinished":
            told = [text for text in told if text[-1] not in ":：" and not cues.BEGUN.search(text)]
        gist = _gist(list(filter(None, (cues.PRELUDE.regex.sub("", text) for text in told))))
        if len(gist) >= _SHORTEST_RESULT:
            return gist
    return ""


def _known_failure(closing: Sequence[Sentence]) -> str:
    told = (each.plain for each in closing if each.form in ("prose", "item"))
    return clip(next(filter(cues.THERE_BEFORE.search, told), ""), GIST_CHARS)


def is_listed_as_left(sentence: Sentence) -> bool:
    title = sentence.lead_in or sentence.heading
    found = cues.LEFT_TITLE.search(title)
    return bool(found and found.end() == len(title)) and (sentence.depth, sentence.place) == (1, 0)


def _left(closing: Sequence[Sentence]) -> tuple[str, ...]:
    found = [
        clip(each.plain, GIST_CHARS)
        for each in closing[:60]
        if each.form in ("prose", "item") and not each.is_question and each.plain[-1] != ":"
        if not cues.OFFER.search(each.plain) and len(topic_of(each.plain).terms) > 1
        if is_listed_as_left(each) or _names_open_work(each)
    ]
    return tuple(found[:MAX_LEFT])


def _names_open_work(sentence: Sentence) -> bool:
    """Apart from its list, an item may read as done, or as an order."""
    if sentence.form != "prose" or cues.LEANS_ON_CONTEXT.search(sentence.plain):
        return False
    return bool(cues.LEFT_OPEN.search(sentence.unquoted)) or scores(sentence).open >= LEFT_FROM
