"""What the dialogue's structure and a few plain cues settle about a sentence, before any model."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from tokenmizer_lsp.base.events import Plan, Prompt
from tokenmizer_lsp.extract.conversation import ANSWER, PLAN, PROMPT, PROSE, Conversation
from tokenmizer_lsp.prose import cues
from tokenmizer_lsp.prose.labels import bare, label_of
from tokenmizer_lsp.prose.reader import PROMPT_KINDS
from tokenmizer_lsp.prose.sentences import Sentence

SHORT_PROMPT = 6
"""In sentences. A longer prompt is often a document, whose orders hold for its own task."""
_ORDINALS = {"first": "1", "second": "2", "third": "3"}


class Standing(IntEnum):
    NONE = 0
    """It cannot be a decision."""
    OPEN = 1
    """The models decide."""
    ANSWERED = 2
    """The user answered a question asked through a tool, which may be about the next step only."""
    CHOSEN = 3
    """Somebody plainly chose something, which may or may not last."""
    PICKED = 4
    """The user picked it among the assistant's options."""
    DECLARED = 5
    RULE = 6

    @property
    def is_settled(self) -> bool:
        return self >= Standing.CHOSEN


def standings(conversation: Conversation, wanted: list[bool]) -> list[Standing]:
    """Of each sentence. An assistant's that is not `wanted` by the models is only skimmed."""
    found: list[Standing] = []
    for message in conversation.messages():
        first = message[0]
        turn, source = int(conversation.said_at["turn"][first]), conversation.said_source[first]
        said = [conversation.sentences[at] for at in message]
        if turn < conversation.first_turn or not _may_decide(conversation, turn, source, said[0]):
            found += [Standing.NONE] * len(said)
        elif source == PROMPT:
            found += (_of_the_user(one, len(said) <= SHORT_PROMPT) for one in said)
        elif source == ANSWER:
            found.append(_of_an_answer(said[0]))
        else:
            found += _of_a_message(conversation, turn, message, wanted)
    return found


def reply_to(conversation: Conversation, turn: int) -> str:
    following = conversation.turns[turn + 1].prompt if turn + 1 < len(conversation.turns) else None
    return following.text[:200].strip() if following else ""


def _may_decide(conversation: Conversation, turn: int, source: int, opening: Sentence) -> bool:
    body, prompt = opening.event.body, conversation.turns[turn].prompt
    if opening.event.agent:
        return False
    if isinstance(body, Prompt):
        return (
            not body.automated
            and conversation.turn_kinds[turn, PROMPT_KINDS.index("injected")] < 0.5
        )
    edited = conversation.edit_at["turn"]
    if isinstance(body, Plan) and source == PLAN:
        is_worked_on = turn in edited or turn + 1 in edited
        return is_worked_on if body.approved is None else body.approved
    if source == PROSE and turn not in edited:
        reads_out = prompt and cues.ASKS_TO_RELAY.search(prompt.text[:200])
        return not (reads_out or cues.RELAYS.search(opening.plain))
    return True


def _of_an_answer(answer: Sentence) -> Standing:
    if cues.YES_OR_NO.search(answer.text):
        return Standing.OPEN
    return Standing.PICKED if cues.WHICH_ONE.search(answer.plain) else Standing.ANSWERED


def _of_the_user(sentence: Sentence, is_short: bool) -> Standing:
    text = sentence.unquoted
    if cues.DECLARES.search(text) and not sentence.is_question:
        return Standing.RULE if cues.FOR_GOOD.search(text) else Standing.DECLARED
    is_enquiry = sentence.is_question and not cues.OPENING.search(text)
    if is_enquiry or cues.SUPPOSES.search(text) or cues.RELAYS.search(text):
        return Standing.NONE
    if not is_short or sentence.is_question or cues.FOR_NOW.search(text):
        return Standing.OPEN
    if cues.FOR_GOOD.search(text):
        return Standing.RULE
    chosen = cues.CHOOSES.search(text.rstrip(".!"))
    is_errand = chosen and cues.ERRAND.search(label_of(text).text.partition(", ")[0])
    return Standing.CHOSEN if chosen and not is_errand else Standing.OPEN


def _of_a_message(
    conversation: Conversation, turn: int, message: list[int], wanted: list[bool]
) -> Iterator[Standing]:
    """An assistant's. Its advice and its options count once the user has taken them up."""
    said = [conversation.sentences[at] for at in message]
    ends_turn = (
        message[-1] + 1 == len(wanted) or conversation.said_source[message[-1] + 1] == PROMPT
    )
    asks = ends_turn and any(sentence.is_question for sentence in said[-3:])
    picked = _last_picked(conversation, turn, said) if asks else None
    is_approved = conversation.turn_kinds[turn + 1, PROMPT_KINDS.index("approval")] > 0.5
    is_approved = is_approved and not cues.REFUSES.search(reply_to(conversation, turn))
    is_taken_up = not ends_turn or is_approved or turn + 1 in conversation.edit_at["turn"]
    is_accepted = ends_turn and is_approved and len(said) <= SHORT_PROMPT
    offers_options = picked or (
        asks and not is_taken_up and turn not in conversation.edit_at["turn"]
    )
    for at, sentence in zip(message, said, strict=True):
        text = sentence.plain
        if sentence is picked:
            yield Standing.PICKED
        elif cues.DECLARES.regex.match(text) and not sentence.is_question:
            yield Standing.DECLARED
        elif _is_reasoned_choice(sentence, is_accepted, is_short=len(said) <= 2):
            yield Standing.CHOSEN
        elif not wanted[at] or sentence.is_question or sentence.form == "row":
            yield Standing.NONE
        else:
            is_option = offers_options and sentence.number
            is_chore = cues.SIDE_WORK.search(bare(text))
            is_relayed = cues.RELAYS.search(text) or cues.RELAYS.search(sentence.lead_in)
            is_idea = cues.SUPPOSES.search(text) or (not is_taken_up and cues.ADVISES.search(text))
            yield Standing.NONE if is_option or is_chore or is_relayed or is_idea else Standing.OPEN


def _is_reasoned_choice(sentence: Sentence, is_accepted: bool, *, is_short: bool) -> bool:
    """Whether the assistant says what it chooses and why: as its act, or as accepted advice."""
    is_advice = is_accepted and cues.ADVISES.regex.match(sentence.plain)
    is_act = is_short and cues.COMMITS_TO.search(sentence.plain)
    if sentence.is_question or not (is_advice or is_act):
        return False
    label = label_of(sentence.plain)
    return bool(label.reason) and not cues.ERRAND.search(label.text)


def _last_picked(conversation: Conversation, turn: int, said: list[Sentence]) -> Sentence | None:
    """The user may pick again at once, unless the next turn has a list of its own to pick from."""
    picked, later = _picked(reply_to(conversation, turn), said), reply_to(conversation, turn + 1)
    if picked and cues.CHANGES_COURSE.search(later):
        between = (conversation.said_at["turn"] == turn + 1).nonzero()[0]
        if not any(conversation.sentences[at].number for at in between):
            return _picked(later, said) or picked
    return picked


def _picked(reply: str, said: list[Sentence]) -> Sentence | None:
    """The option that a reply names by its number, if the message has just one such."""
    pick = cues.PICKS.search(reply)
    if not pick:
        return None
    number = pick["number"] or _ORDINALS[pick["ordinal"].lower()]
    options = [one for one in said if one.number == number and one.depth == 1 and not one.place]
    return options[0] if len(options) == 1 and not options[0].is_question else None
