"""What the first model sees of a remark: how it is phrased and where in its turn it stands."""

from __future__ import annotations

from functools import cache, lru_cache

from tokenmizer_lsp.base.events import Edit
from tokenmizer_lsp.base.turns import Turn
from tokenmizer_lsp.extract.decisions.lexicon import Word, words_of
from tokenmizer_lsp.extract.decisions.remarks import Remark, remarks

_FILLERS = frozenset(
    {"yes", "now", "then", "so", "and", "but", ",", "—", "please", "just", "actually"}
)
_FRAMES = frozenset(
    {"we", "doing", "will", "would", "you", "must", "may", "can", "let's", "me", "to", "not",
     "have"}
)  # fmt: skip
_FINITE = frozenset(
    {"be", "was", "have", "must", "will", "may", "would", "can", "not", "didn't", "now"}
)
_FRAMING_WORDS = frozenset({"let", "need", "want", "think", "like"})


def phrasing(remark: Remark, turn: Turn) -> list[str]:
    if remark.features is None:
        if "edits" not in turn.memo:
            events = enumerate(turn.events)
            turn.memo["edits"] = [at for at, event in events if isinstance(event.body, Edit)]
        stage = _stage(remark, turn.memo["edits"], remarks(turn)[-1].position)
        remark.features = _features(remark, stage)
    return remark.features


def _stage(remark: Remark, edits: list[int], last: int) -> str:
    """Where in the work the remark was made."""
    if remark.source == "commit":
        return "commit" if remark.sentence.block else "commit-subject"
    if remark.source != "prose":
        return remark.source + ("-edited" if remark.source == "prompt" and edits else "")
    if not edits:
        return "talk" if remark.position == last else "survey"
    if remark.position == last and edits[-1] < last:
        return "report"
    if remark.position + 1 in edits:
        return "editing"
    return "before" if remark.position < edits[0] else "during"


def _features(remark: Remark, stage: str) -> list[str]:
    sentence, words = remark.sentence, remark.words
    who = "user" if sentence.speaker == "user" else "assistant"
    groups = [each.group for each in words]
    present = set(groups)
    frame, head = _opening(words)
    first = words[head] if head < len(words) else Word("", "")
    main = next((group for group in groups[head:] if "+" in group or group in _FINITE), "")
    size = min(len(words) // 4, 8) if len(words) > 8 else -(len(words) // 2)
    names = min(groups.count("<name>") + groups.count("<path>"), 3)
    end = sentence.plain[-1] if sentence.plain[-1] in ".:?!" else ""
    return [
        *present,
        *_of_place(stage, sentence.form, min(sentence.depth, 2), not sentence.place),
        *_of_opening(who, stage, frame, first),
        f"verb {main}", f"verb {stage} {main}", f"opens {groups[0] if groups else ''} {main}",
        f"head2 {first.group} {groups[head + 1] if head + 1 < len(words) else ''}",
        f"size {size}", f"size {who} {size}", f"names {names}", f"end {who} {end}",
        *([f"list {stage}"] if remark.items else ()),
        *([f"user {group}" for group in present] if who == "user" else ()),
        *_surroundings("under", sentence.heading),
        *_surroundings("after", sentence.lead_in),
    ]  # fmt: skip


@cache
def _of_place(stage: str, form: str, depth: int, first: bool) -> tuple[str, ...]:
    return f"stage {stage}", f"form {form} {depth} {first}", f"stage {stage} {form} {depth} {first}"


@lru_cache(maxsize=4096)
def _of_opening(who: str, stage: str, frame: str, first: Word) -> tuple[str, ...]:
    return (
        f"frame {frame}", f"frame {who} {frame}", f"head {first.name}", f"Head {first.group}",
        f"head {frame} {first.group}", f"head {stage} {first.group}", f"head {who} {first.group}",
    )  # fmt: skip


def _opening(words: tuple[Word, ...]) -> tuple[str, int]:
    """The words that frame a sentence, as in "I'm going to", and where what they frame begins."""
    frame = []
    for index, each in enumerate(words):
        if each.group in _FRAMES or each.name in _FRAMING_WORDS:
            frame.append(each.group)
        elif each.group not in _FILLERS:
            return " ".join(frame[:3]), index
    return " ".join(frame[:3]), len(words)


@lru_cache(maxsize=256)
def _surroundings(relation: str, text: str) -> tuple[str, ...]:
    words = words_of(text)[-12:]
    return tuple({f"{relation} {part}" for each in words for part in each if part[0] != "<"})
