"""What a brief exchange reports of work, failures and files, as the clause model reads it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tokenmizer_lsp.extract.chats.clause_model import ClauseKind, ClauseReading, shipped
from tokenmizer_lsp.extract.dialogue import Dialogue
from tokenmizer_lsp.prose import work_cues as cues
from tokenmizer_lsp.prose.paths import paths_in
from tokenmizer_lsp.prose.sentences import Sentence
from tokenmizer_lsp.prose.topics import as_label, topic_of

LIKELY = 0.5
SURE = 0.8
MAX_SENTENCE_CHARS = 320
_ANY_THING = "the import step"
_JOINT = re.compile(r"; |,? (?:but|and) (?=(?:I|we|the|still|now)\b)|, (?:but|and|so) | [—–] ")
_TITLED = re.compile(r"(?:[\w'-]+ ){0,2}[\w'-]+: ")
_BOX = re.compile(r"\[[ xX]\]|[☐☑✅✔✓]")
_BEARS_OUT = {"done": cues.DEED, "fixed": cues.DEED, "todo": cues.UNDONE, "doing": cues.BEGUN}


class StatedReport(NamedTuple):
    kind: ClauseKind
    thing: str
    confidence: float
    sentence: Sentence

    @property
    def is_titled(self) -> bool:
        """A title such as "Completed:", or a list, says that it is a report."""
        return self.sentence.form == "item" or bool(_TITLED.match(self.sentence.plain))

    @property
    def names_only_files(self) -> bool:
        rest = " ".join(word for word in self.thing.split() if not paths_in(word))
        return rest != self.thing and len(topic_of(rest).terms) <= 1


def reports_in(said: Dialogue) -> list[StatedReport]:
    """The model finds a report in many a sentence that only explains or advises. So unless the
    reply brings news of its own, a title or the sentence's grammar has to bear the reading out.
    """
    prompt = " ".join(each.plain for each in said.asked)
    reply = topic_of(" ".join(each.plain for each in said.closing))
    is_slight = len(topic_of(prompt).terms) <= 2 and not topic_of(prompt).touches(reply)
    raises_nothing = bool(prompt) and not said.orders and not cues.FAILING.search(prompt)
    is_slight = is_slight and not cues.SEEKING_ADVICE.search(prompt)
    is_news = raises_nothing and bool(is_slight or cues.ASKING_FOR_NEWS.search(prompt))
    is_statement = raises_nothing and not prompt.endswith("?")
    ordered = {order.sentence for order in said.orders}
    found = []
    for sentence in (*said.asked[:8], *said.closing):
        trusted = is_news and sentence.speaker == "assistant"
        for report in () if sentence in ordered else _read(sentence, expected=trusted):
            cue = _BEARS_OUT.get(report.kind)
            is_sure = is_statement and report.confidence >= 0.93 and sentence.speaker != "user"
            grammatical = cue.search(sentence.plain) if cue else report.kind == "edit"
            grammatical = grammatical and not sentence.plain.startswith(("You ", "Not "))
            if trusted or report.is_titled or grammatical or is_sure:
                found.append(report)
    return found


def _read(sentence: Sentence, *, expected: bool) -> Iterator[StatedReport]:
    text = sentence.plain
    if sentence.form in ("heading", "row") or text[-1] in ":?" or len(text) > MAX_SENTENCE_CHARS:
        return
    if kind := _tick(sentence) or _list_kind(sentence):
        yield StatedReport(kind, as_label(_BOX.sub("", text).strip()), SURE, sentence)
        return
    for kind, thing, confidence in _readings(text, expected) if sentence.form == "prose" else ():
        if kind in ("none", "choice") or confidence < LIKELY or not topic_of(thing).terms:
            continue
        if thing in sentence.unquoted and not cues.SUPPOSING.search(text.replace(thing, "")):
            for item in _items(thing) if kind == "todo" and _TITLED.match(text) else [thing]:
                yield StatedReport(kind, as_label(item), confidence, sentence)


def _tick(sentence: Sentence) -> ClauseKind | None:
    """What the box or the tick before an item of a checklist says."""
    box = _BOX.match(sentence.text)
    if not box and sentence.form == "item" and sentence.place == 0:
        whole = getattr(sentence.event.body, "text", "")
        at = whole.find(f"] {sentence.text}")
        box = _BOX.match(whole, at - 2) if at >= 2 else None
    return ("todo" if box[0] in ("[ ]", "☐") else "done") if box else None


def _list_kind(sentence: Sentence) -> ClauseKind | None:
    """What a title such as "Remaining" says of every item under it."""
    title = (sentence.lead_in or sentence.heading).rstrip(":")
    listed = sentence.form == "item" and sentence.place == 0 and 0 < len(title.split()) <= 4
    return _title_kind(title) if listed else None


@lru_cache(maxsize=256)
def _title_kind(title: str) -> ClauseKind | None:
    kind, thing, confidence = shipped().read(f"{title}: {_ANY_THING}")
    is_clear = kind not in ("none", "choice") and thing == _ANY_THING and confidence >= SURE
    return kind if is_clear else None


def _readings(text: str, expected: bool) -> list[ClauseReading]:
    """One reading for each clause if each stands on its own, else one for the whole."""
    clauses = _JOINT.split(text)
    parts = map(shipped().read, clauses) if 1 < len(clauses) <= 4 else ()
    clear = [part for part in parts if part.kind != "none" and len(topic_of(part.thing).terms) > 1]
    return clear if len(clear) > 1 else [shipped().read(text, expected=expected)]


def _items(thing: str) -> list[str]:
    """The members of a list such as "the docs, the tests and a changelog entry"."""
    items = re.split(r", (?:and )?| and ", thing)
    is_list = ", " in thing and "(" not in thing and all(" " in item for item in items)
    return items if is_list else [thing]
