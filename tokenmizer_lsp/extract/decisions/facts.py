"""A stretch's decisions as facts."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from tokenmizer_lsp.base.display import clip
from tokenmizer_lsp.base.events import Answer
from tokenmizer_lsp.base.facts import MAX_LABEL_CHARS, MAX_RATIONALE_CHARS, Fact
from tokenmizer_lsp.extract.conversation import ANSWER, CLEAR, PROSE, Conversation, paths_of
from tokenmizer_lsp.extract.decisions.restatements import Group, judged_groups
from tokenmizer_lsp.extract.decisions.structure import Standing, reply_to
from tokenmizer_lsp.extract.decisions.ties import edit_candidates, reason_candidates
from tokenmizer_lsp.extract.explanations import Explanations
from tokenmizer_lsp.prose import cues
from tokenmizer_lsp.prose.labels import Label, bare, content, fitted, label_of, sides_of
from tokenmizer_lsp.prose.paths import paths_in
from tokenmizer_lsp.prose.sentences import Sentence, plain
from tokenmizer_lsp.prose.weights import Array, logistic
from tokenmizer_lsp.prose.words import wording_key

LEAST_DECISION, LEAST_REASON, LEAST_EDIT, LEAST_FILE = 0.38, 0.4, 0.5, 0.2
"""Below these chances, nothing is said."""
CLEAR_ENOUGH = 0.4
"""A guess that is less likely than this to read as a choice loses confidence in proportion."""
LEAST_CONFIDENCE = 0.16
LEAST_TERMS = 3
"""A guess or a reason with fewer content words cannot be read alone."""
LEAST_ALIKE = 0.3
"""A restatement that is less like the lead than this is not cited, and confirms nothing."""
MAX_QUOTES = 4
MAX_FILES = 5
MAX_RETRACTED = 3
"""After a turn with more decisions than this, there is no telling which "undo that" means."""

_LEAST_CHANCE = {Standing.OPEN: LEAST_DECISION, Standing.ANSWERED: LEAST_DECISION / 2}
_CONFIDENCE = {Standing.CHOSEN: 0.7, Standing.PICKED: 0.9, Standing.DECLARED: 1, Standing.RULE: 1}


def admitted_groups(conversation: Conversation) -> list[Group]:
    groups = judged_groups(conversation)
    return [
        group
        for group in groups
        if group.chance >= _LEAST_CHANCE.get(group.standing, 0)
        and (group.standing > Standing.OPEN or _confidence(conversation, group) >= LEAST_CONFIDENCE)
    ]


def _confidence(conversation: Conversation, group: Group) -> float:
    clear: float = logistic(conversation.said_odds[group.lead]).item(CLEAR)
    return max(group.chance * min(1, clear / CLEAR_ENOUGH), _CONFIDENCE.get(group.standing, 0))


def decision_facts(explained: Explanations, pieces: Array) -> Iterator[Fact]:
    """Each decision is a fact for every message that states it, all with one key."""
    conversation = explained.conversation
    groups = admitted_groups(conversation)
    turns = [int(conversation.said_at["turn"][group.members].max()) for group in groups]
    for group, turn in zip(groups, turns, strict=True):
        reply = reply_to(conversation, turn)
        is_proposal = (
            conversation.said_source[group.lead] == PROSE and group.standing == Standing.OPEN
        )
        if is_proposal and turn not in conversation.edit_at["turn"] and cues.REFUSES.search(reply):
            continue
        if fact := _fact(explained, pieces, group):
            if cues.RETRACTS.search(reply) and turns.count(turn) <= MAX_RETRACTED and not fact.rule:
                fact = replace(fact, status="invalidated")
            yield fact
            yield from _restatements(conversation, group, fact)


def _fact(explained: Explanations, pieces: Array, group: Group) -> Fact | None:
    conversation = explained.conversation
    sentence = conversation.sentences[group.lead]
    label = _explained(explained, group, _label(conversation, group))
    is_confirmed = group.standing > Standing.CHOSEN or any(
        conversation.said_source[at] == ANSWER
        and (at == group.lead or conversation.alike[at, group.lead] > LEAST_ALIKE)
        for at in group.members
    )
    if len(content(label.text)) < (1 if group.standing.is_settled else LEAST_TERMS):
        return None
    is_firm = group.standing.is_settled and (is_confirmed or sentence.speaker == "user")
    is_rule = group.standing == Standing.RULE
    # A rule holds everywhere, so the edits that happen to follow it say nothing about it.
    edits, files = ((), []) if is_rule else _carried_out(explained, pieces, group)
    choice, rejected = sides_of(label.text, sentence.plain, firm=is_firm)
    return Fact(
        "decision",
        wording_key(label.text),
        label.text,
        sentence.evidence,
        confidence=round(_confidence(conversation, group), 2),
        rationale=fitted(label.reason, MAX_RATIONALE_CHARS).rstrip(" .,:;"),
        files=_files(conversation, sentence, files, trusted=is_confirmed),
        rejected=rejected,
        rule=is_rule,
        grade="confirmed" if is_confirmed else "inferred",
        edits=edits,
        choice=choice,
    )


def _label(conversation: Conversation, group: Group) -> Label:
    """The lead sentence, with what it needs in order to be read alone."""
    sentence = conversation.sentences[group.lead]
    if isinstance(body := sentence.event.body, Answer):
        answer = label_of(plain(body.answer))
        chosen = clip(answer.text, 100)
        question = plain(body.question).rpartition(". ")[2]
        text = f"{clip(question, MAX_LABEL_CHARS - len(chosen) - 1)} {chosen}"
        return Label(text, answer.reason or plain(body.detail))
    label = label_of(sentence.plain)
    prompt = conversation.turns[conversation.said_at["turn"][group.lead]].prompt
    if cues.VERDICT.search(label.text) and (subject := sentence.lead_in or sentence.heading):
        return Label(
            fitted(f"{bare(subject).rstrip(':')}: {label.text}", MAX_LABEL_CHARS), label.reason
        )
    was_offered = (
        group.standing in (Standing.CHOSEN, Standing.PICKED) and sentence.speaker != "user"
    )
    if was_offered and len(label.text.split()) <= LEAST_TERMS and prompt:
        return Label(f"{clip(plain(prompt.text), 80)} {label.text}", label.reason)
    if sentence.plain.endswith(":") and len(label.text) < 70:
        following = conversation.sentences[group.lead + 1 : group.lead + 4]
        items = [
            s.plain.rstrip(".") for s in following if s.lead_in == sentence.plain and not s.place
        ]
        if items:
            return Label(fitted(f"{label.text}: {'; '.join(items)}", MAX_LABEL_CHARS), label.reason)
    return label


def _explained(explained: Explanations, group: Group, label: Label) -> Label:
    """With its reasons: that of its own sentence, and the likeliest others, two at most."""
    conversation = explained.conversation
    if group.standing.is_settled and label.reason:
        return label
    sentences, measures = reason_candidates(explained, group)
    chances = conversation.weights.forests["because"].chances(measures)
    text, reasons = label.text, [label.reason] * bool(label.reason)
    likely = np.argsort(-chances, kind="stable")[:3]
    for at in sentences[likely[chances[likely] >= LEAST_REASON]].tolist():
        said, known = conversation.sentences[at], "; ".join(reasons)
        if at == group.lead:
            choice, _, remark = text.partition(" — ")
            if not label.reason and remark and len(content(choice)) > 3:
                text, reasons = choice, [remark, *reasons]
        elif said.form != "row" and conversation.said_source[at] != ANSWER:
            reason = (at in group.members and label_of(said.plain).reason) or bare(said.plain)
            fits = not known or (len(reasons) < 2 and len(known + reason) < MAX_RATIONALE_CHARS)
            if fits and _says_more(reason, text, known):
                reasons.append(reason.rstrip(" .:"))
    return Label(text, "; ".join(reasons))


def _says_more(reason: str, label: str, known: str) -> bool:
    """A reason that only repeats its decision explains nothing."""
    own = set(content(reason))
    new = own.difference(content(f"{label} {known}"))
    return not own.issuperset(content(label)) and len(new) >= max(LEAST_TERMS, len(own) / 3)


def _carried_out(
    explained: Explanations, pieces: Array, group: Group
) -> tuple[tuple[str, ...], list[str]]:
    """The edits that surely did, and the files of those that probably did."""
    conversation = explained.conversation
    if not conversation.edits:
        return (), []
    edits, measures = edit_candidates(explained, pieces, group)
    chances = conversation.weights.forests["carried"].chances(measures)
    if group.standing.is_settled:
        # The model also doubts that it is a decision, which is settled here.
        in_turn = conversation.edit_at["turn"][edits] == conversation.said_at["turn"][group.lead]
        chances = np.maximum(chances, in_turn * chances / chances.max() * 0.6)
    ranked = [
        (chances[at], conversation.edits[edits[at]]) for at in np.argsort(-chances, kind="stable")
    ]
    sure = tuple(event.id for chance, event in ranked if chance >= LEAST_EDIT)
    return sure, [p for chance, event in ranked if chance >= LEAST_FILE for p in paths_of(event)]


def _files(
    conversation: Conversation, sentence: Sentence, edited: list[str], *, trusted: bool
) -> tuple[str, ...]:
    """The files that it names come first. A bare name needs an edit to place it."""
    named = []
    for path in paths_in(sentence.plain):
        known = [*edited, *(one for event in conversation.edits for one in paths_of(event))]
        if placed := [one for one in known if f"/{one}".endswith(f"/{path}")]:
            named.append(placed[0])
        elif (trusted or "/" in path) and not path.startswith(("/", "~", "..")):
            named.append(path)
    return tuple(dict.fromkeys([*named, *edited]))[:MAX_FILES]


def _restatements(conversation: Conversation, group: Group, fact: Fact) -> Iterator[Fact]:
    cited = {fact.evidence.event}
    for at in group.members:
        sentence, is_close = (
            conversation.sentences[at],
            conversation.alike[at, group.lead] > LEAST_ALIKE,
        )
        if is_close and sentence.event.id not in cited and len(cited) < MAX_QUOTES:
            cited.add(sentence.event.id)
            yield Fact("decision", fact.key, fact.label, sentence.evidence, fact.status, 0)
