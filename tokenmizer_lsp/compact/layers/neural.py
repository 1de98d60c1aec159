"""LLMLingua-2 and LongLLMLingua, from the optional `neural` extra.

The models only choose: what is kept is copied from the text, so no name can come back garbled.
"""

from __future__ import annotations

import importlib
import re
import threading
from functools import cache
from itertools import compress, groupby
from typing import Any

from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.compact.cuts import lines_cut
from tokenmizer_lsp.compact.layers import prose

WORD_MODEL = "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank"
PARAGRAPH_MODEL = "distilbert/distilgpt2"
WORDS_FROM_TOKENS = 300
PARAGRAPHS_FROM_TOKENS = 4_000
MAX_TOKENS = 50_000
_KEPT_SHARE = 0.5
_LEAST_PARAGRAPH_CHARS = 80
_RANKED_PARAGRAPH_CHARS = 1_200
_QUESTION_CHARS = 300
# Without one of these a sentence says something else.
_ESSENTIAL = frozenset(
    "no not nor never none neither nothing without cannot only unless except if or must "  # noqa: SIM905
    "before after instead until".split()
)
_WORD_BREAK, _PARAGRAPH_BREAK = "\t\t|\t\t", "\x1e"
_lock = threading.Lock()


def without_weak_words(text: str) -> str:
    """LLMLingua-2: drop the plain words that its classifier finds least informative."""
    blocks = prose.blocks(text)
    chosen = [block.is_prose and len(block.text) >= _LEAST_PARAGRAPH_CHARS for block in blocks]
    if not any(chosen) or _PARAGRAPH_BREAK in text:
        return text
    # One call for all: the library pads each input to the model's whole window.
    joined = _PARAGRAPH_BREAK.join(block.text for block in compress(blocks, chosen))
    with _lock:
        reply = _compressor(WORD_MODEL).compress_prompt_llmlingua2(
            [joined.replace(_PARAGRAPH_BREAK, "")],
            rate=_KEPT_SHARE,
            return_word_label=True,
            word_sep=_WORD_BREAK,
        )
    items = (
        item.rpartition(" ") for item in reply["fn_labeled_original_prompt"].split(_WORD_BREAK)
    )
    labels = [(word, label == "1") for word, _, label in items]
    shorter = iter(drop_words(joined, labels).split(_PARAGRAPH_BREAK))
    pairs = zip(blocks, chosen, strict=True)
    return "".join(next(shorter) if is_chosen else block.text for block, is_chosen in pairs)


def drop_words(paragraph: str, labels: list[tuple[str, bool]]) -> str:
    """`labels` are the paragraph's words in order, each with whether the model would keep it."""
    parts = paragraph.split(_PARAGRAPH_BREAK)
    hidden = "_".join(prose.LITERAL.sub(lambda found: "_" * len(found[0]), part) for part in parts)
    pieces, copied, at = [], 0, 0
    for word, keep in labels:
        start = paragraph.find(word, at, at + len(word) + 40)
        if start < 0:
            continue
        at = start + len(word)
        stands_alone = paragraph[start - 1 : start].strip() == "" and paragraph[at : at + 1] == " "
        is_plain = re.fullmatch(r"[^\W\d_]+", word) and (word.islower() or word.istitle())
        if keep or not stands_alone or not is_plain or word.lower() in _ESSENTIAL:
            continue
        if hidden[start:at] == word:
            pieces.append(paragraph[copied:start])
            copied = at + 1
    return "".join(pieces) + paragraph[copied:]


def without_weak_paragraphs(text: str, query: str) -> str:
    """LongLLMLingua's coarse stage: keep the paragraphs that best predict the question.

    With no question, the text's first paragraph stands for what it is about.
    """
    blocks = prose.blocks(text)
    ranked = {
        at: block.text.strip()[:_RANKED_PARAGRAPH_CHARS]
        for at, block in enumerate(blocks)
        if block.is_prose and len(block.text) >= _LEAST_PARAGRAPH_CHARS
    }
    if len(ranked) < 3:
        return text
    question = query or ranked.pop(min(ranked))
    with _lock:
        compressor = _compressor(PARAGRAPH_MODEL)
        kept = compressor.compress_prompt(
            [_fitted(compressor, paragraph, 700) for paragraph in ranked.values()],
            question=_fitted(compressor, question[:_QUESTION_CHARS], 200),
            rate=_KEPT_SHARE,
            rank_method="longllmlingua",
            condition_in_question="after",
            use_token_level_filter=False,
            concate_question=False,
        )["compressed_prompt"]
        dropped = {at for at, part in ranked.items() if _fitted(compressor, part, 700) not in kept}
    out: list[str] = []
    for is_dropped, group in groupby(enumerate(blocks), lambda pair: pair[0] in dropped):
        part = "".join(block.text for _, block in group)
        out.append(lines_cut(part.rstrip().count("\n") + 1) + "\n\n" if is_dropped else part)
    return "".join(out)


def _fitted(compressor: Any, text: str, max_tokens: int) -> str:
    """A paragraph and the question must fit the model's window together."""
    while compressor.get_token_length(text) > max_tokens:
        text = text[: len(text) // 2]
    return text


@cache
def _compressor(model: str) -> Any:
    # llmlingua asks tiktoken for the vocabulary that this loads from disk, sparing a download.
    count_tokens("load")
    try:
        return importlib.import_module("llmlingua").PromptCompressor(
            model,
            device_map="cpu",
            model_config={"trust_remote_code": False},
            use_llmlingua2=model == WORD_MODEL,
        )
    except ImportError:
        raise UserError(
            "neuralCompression is on, but llmlingua is missing: install tokenmizer-lsp[neural]"
        ) from None
    except OSError as error:
        raise UserError(f"the model {model} could not be loaded: {error}") from None
