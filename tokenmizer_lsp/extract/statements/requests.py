"""What the user asked for in a turn, and the session's goal."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, Fact, Link
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.statements.lexicon import FAILING, IMPERATIVES
from tokenmizer_lsp.extract.statements.likeness import stems, topic
from tokenmizer_lsp.extract.statements.scene import Scene, asked, capitalised, evidence
from tokenmizer_lsp.extract.statements.values import states_value
from tokenmizer_lsp.prose.sentences import Sentence

MAX_SENTENCES = 8
GOAL_WITHIN_TURNS = 6

CANCELLING = re.compile(
    r"(?i)\b(?:cancel|scrap|skip|abandon|ditch|forget|never ?mind|scratch|drop|bother|stop work"
    r"|no longer|any ?more|after all|no need|(?:not|don't) (?:need|do)|out of scope)"
)
_PRELUDE = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|yes|yeah|yep|no|now|next|then|also|and|but|so|great|good|cool|thanks"
    r"|hi|hey|hello|alright|actually|first|finally|please|just|instead|maybe|question|today"
    r"|hold on|meanwhile|quick (?:one|question)|after that"
    r"|one more thing|go ahead and|(?:task|goal|next task):)(?![\w'-])[\s,.:!—–-]*){0,6}"
)
_ASKING = re.compile(
    r"(?i)(?:(?:can|could|would|will) (?:you|we)|let's|let us|help me(?: to)?|it's time to"
    r"|(?:i|we)(?: (?:would|really|now))?(?:'d)? (?:want|need|like|have)(?: you| us)? to"
    r"|we should|(?:the|my|our|today's) (?:goal|task|aim|job)(?: today)? is to)"
    r"(?: (?:please|also|just|now|maybe|first))* "
)
_WISHING = re.compile(r"(?i)(?:i|we)(?: need| want|(?: would|'d) like) (?=an? )")
_UNDERTAKING = re.compile(
    r"(?i)(?:(?:i'm|we're|i am|we are) (?=(?:build|start|writ|mak|creat|work|migrat)ing))?"
    r"(?:(?:work(?:ing)?|focus|start|get started) on "
    r"|implement the (?:following )?plan: (?:plan ?: )?"
    r"|(?=(?:build|start|writ|mak|creat|migrat)ing ))"
)
_COURTESY = re.compile(
    r"(?i)(?:,? (?:please|thanks|for me|now|next|first|then|too|as well))*[\s.?!:,]*$"
)
_AFTERTHOUGHT = re.compile(
    r"(?i)[,?] (?:can|could|what|i wonder|i think|do you)\b.*|\? .*| - you .*| if:$"
)
_ASIDE = re.compile(
    r"(?i), (?:(?:it|they|we|i|that's|there|as)\b|the (?!.*(?:,| and ))(?:\S+ ){2,}\S"
    r"|(?:an?|the) [^,]{1,60} (?:is|are) )"
    r"|,? (?:because|since) | \((?:so|i|we|it) "
)
_DANGLING = re.compile(
    r"(?i)\w+ (?:it|this|that|them|these|those|both|all|options? \w)\b(?! [a-z]+ing)"
)
_JOINT = re.compile(r",? and |[,;] | [—–-] ")
_FINITE = frozenset(
    {"is", "are", "was", "should", "has", "fails", "failed", "keeps", "doesn't", "wants", "says"}
)
_FOUNDING = frozenset({"build", "start", "create", "design", "get", "put", "set", "plan"})
_WANTING = re.compile(
    r"(?i)\b(?:should|must|want|wish|would (?:like|suggest)|'d like|needs? (?:to|an?|help)|has to"
    r"|(?:i'm|we're|i am|we are) \w+ing|time to|goal|focus|new (?:project|task|feature)"
    r"|not|never|no longer|wrong|broken?|bug|errors?|fail\w*|crash\w*"
    r"|slow|stuck|hangs?|flaky)\b|n't\b"
)
_DECLINING = re.compile(r"(?i)never |(?:(?:i|we) )?do(?: not|n't) (?!know|understand)")
_POINTING = re.compile(r"(?:It|(?:This|That)(?= (?:is|was|should|does|did|looks|seems)))\b")
_ROUTINE = stems(
    """commit push pull merge run test change changes branch pr open continue go ahead try plan
    implementation check look current state latest main step rest keep going everything simple
    give update status review phase until end sure rid one message"""
)
_ENQUIRING = frozenset(
    """analyse analyze audit check compare explore figure investigate look research review run
    show verify inspect understand commit push open test explain describe summarize summarise
    help""".split()  # noqa: SIM905
)


class Request(NamedTuple):
    label: str
    sentence: Sentence
    broad: bool = False
    """It names an undertaking, such as a project, and not one piece of work."""

    @property
    def enquires(self) -> bool:
        """An answer fulfils it, with no edit."""
        return is_enquiry(self.label)


def only_informs(sentence: Sentence) -> bool:
    """It declares a decision or states a plain fact, and asks for nothing."""
    if sentence.plain.startswith("Decision:"):
        return True
    if sentence.is_question or FAILING.search(sentence.plain):
        return False
    return states_value(sentence.text) and not _request(sentence)


def is_enquiry(request: str) -> bool:
    """It asks for an answer or a check, and for no change."""
    return request.endswith("?") or request.partition(" ")[0].lower() in _ENQUIRING


def requests(turn: Turn) -> list[Request]:
    """The pieces of work asked for that make sense without the conversation around them."""
    if "requests" not in turn.memo:
        said = asked(turn)
        # Past its opening, a long prompt is mostly pasted matter or the details of one request.
        said = said[:3] if len(said) > MAX_SENTENCES else said
        turn.memo["requests"] = [request for each in said if (request := _request(each))]
    found: list[Request] = turn.memo["requests"]
    return found


def without_prelude(text: str) -> str:
    match = _PRELUDE.match(text)
    return text[match.end() :] if match else text


def redirection(text: str) -> tuple[str, str]:
    """The halves of "forget X and do Y". The second is empty for any other sentence."""
    if CANCELLING.search(text):
        for joint in _JOINT.finditer(text):
            first, second = text[: joint.start()], text[joint.end() :]
            order = _ASKING.sub("", without_prelude(second), count=1)
            if CANCELLING.search(first) and _is_order(order):
                return first, second.removesuffix(".").removesuffix(" instead")
    return text, ""


def _is_order(text: str) -> bool:
    verb, word, *_ = [*text.lower().split(), "", ""]
    if verb == "do":
        return word in ("a", "an", "the")
    return verb in IMPERATIVES and word not in ("", "me", "us") and not _DANGLING.match(text)


def _request(sentence: Sentence) -> Request | None:
    if sentence.form == "row":
        return None
    text = without_prelude(redirection(sentence.plain)[1] or sentence.plain)
    polite = _ASKING.match(text)
    if polite:
        text = text[polite.end() :]
    elif sentence.is_question:
        return None
    words = text.lower().split()
    lead = _UNDERTAKING.match(text) or _WISHING.match(text)
    if lead:
        text = text[lead.end() :]
    elif not _is_order(text) or (not polite and _FINITE & set(words[1:3])):
        return None
    label = tidied(_without_aside(text))
    if (
        not topic(label) - _ROUTINE
        or words[0] in ("commit", "push")
        or re.match(r"(?i)\w+ (?:this|that) with\b", label)
    ):
        return None
    broad = words[0] in _FOUNDING or (lead is not None and words[0] != "implement")
    return Request(label, sentence, broad)


def _without_aside(text: str) -> str:
    """The order alone, without the reason or the remark that follows it."""
    aside = _ASIDE.search(text)
    return text[: aside.start()] if aside and topic(text[: aside.start()]) else text


def tidied(text: str) -> str:
    text = _AFTERTHOUGHT.sub("", text[: 2 * MAX_LABEL_CHARS])
    ending = _COURTESY.search(text, max(0, len(text) - 40))
    text = text[: ending.start()] if ending else text
    return clip(capitalised(text), MAX_LABEL_CHARS) if text else ""


def purpose(turn: Turn) -> Request | None:
    """What a prompt is for: its first request, or else a question, wish or complaint in it."""
    if found := requests(turn):
        return found[0]
    for sentence in asked(turn)[:3]:
        text = without_prelude(sentence.plain)
        if polite := _ASKING.match(text):
            text = text[polite.end() :]
        wants = (_WANTING.search(text) or FAILING.search(text)) and not _DECLINING.match(text)
        if not (polite or sentence.is_question or wants) or only_informs(sentence):
            continue
        label = tidied(text) + "?" * (sentence.is_question and not polite)
        if len(topic(label) - _ROUTINE) >= 2 and len(text.split()) >= 4 and text[0] not in "/{[<":
            return Request(label, sentence)
    return None


def goal_facts(scene: Scene) -> Iterator[Fact]:
    if scene.turn.index >= GOAL_WITHIN_TURNS or any(map(purpose, scene.window.before)):
        return
    found = purpose(scene.turn)
    if found and not _POINTING.match(found.label):
        links = (Link("part_of", "project", "project"),)
        yield Fact("goal", scene.session, found.label, evidence(found.sentence), links=links)
