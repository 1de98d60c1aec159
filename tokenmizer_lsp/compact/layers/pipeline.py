"""Telling what kind of text this is, and running the layers that suit it."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tokenmizer_lsp.base.tokens import TokenCounter
from tokenmizer_lsp.compact import signals
from tokenmizer_lsp.compact.classify import RuleChoice
from tokenmizer_lsp.compact.engine import MAX_RESULT_CHARS, reason_to_keep, reduce_output
from tokenmizer_lsp.compact.json_digest import json_digest, parse_json
from tokenmizer_lsp.compact.layers import comments, mail, neural, prose, tables
from tokenmizer_lsp.compact.layers.excerpts import excerpts, matching_lines
from tokenmizer_lsp.compact.layers.history import compress_history
from tokenmizer_lsp.compact.rule_format import FALLBACK_ID, Rule

DIGEST_TOKENS = 1_000
_MAX_PROSE_CHARS = 1_000_000
_KINDS_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".geojson", ".har"), "json"),
    **dict.fromkeys((".log", ".out"), "log"),
    **dict.fromkeys((".eml", ".mbox"), "mail"),
    **dict.fromkeys((".md", ".markdown", ".rst", ".adoc"), "prose"),
}
_TIMED = re.compile(r".{0,40}?(?:\d\d:\d\d:\d\d|\b(?:DEBUG|INFO|WARN|WARNING|ERROR)\b)")
_STATEMENT = re.compile(
    r"[{}\[(;,:)\]]$"
    r"|^\s*(?:import|from|def|return|const|let|package|#include|[-+@]|[\w.\[\]]+ ?:?= )"
)
_DECLARATION = re.compile(
    r"^(?:#[ \t]*(?:include|define|ifn?def)\b|/\*|//|(?:import|package|def|func|fn|class) \S)",
    re.MULTILINE,
)


class LayerOptions(NamedTuple):
    name: str = ""
    """The file's name, which tells its kind better than its content does."""
    budget_tokens: int | None = None
    query: str = ""
    strip_comments: bool = False
    neural: bool = False


class Compressed(NamedTuple):
    text: str
    kind: str
    tokens_before: int
    layers: dict[str, int]
    """The tokens saved by each layer that ran, in order."""


class _Run:
    """A text on its way through layers. A layer that saves nothing is undone."""

    def __init__(self, text: str, count: TokenCounter) -> None:
        self.text, self._count = text, count
        self.tokens = self.tokens_before = count(text)
        self.layers: dict[str, int] = {}

    def apply(self, layer: str, change: Callable[[str], str | None]) -> None:
        text = change(self.text)
        self.layers.setdefault(layer, 0)
        if text and len(text) < len(self.text) and (tokens := self._count(text)) < self.tokens:
            self.layers[layer] += self.tokens - tokens
            self.text, self.tokens = text, tokens


def compress_text(
    text: str, options: LayerOptions, rules: Mapping[str, Rule], count: TokenCounter
) -> Compressed:
    """Code loses at most its comments. Anything else is also cut to a budget, if one is given."""
    kind = kind_of(text, options.name, rules)
    run, query = _Run(text, count), options.query
    budget = options.budget_tokens or DIGEST_TOKENS

    def fits(candidate: str) -> bool:
        return len(candidate) <= 20 * budget and count(candidate) <= budget

    if kind == "code":
        if options.strip_comments:
            run.apply("comments", lambda source: comments.without_comments(source, options.name))
    elif kind == "history":
        _compress_chat(run, count)
    elif kind == "prose" and len(text) <= _MAX_PROSE_CHARS:
        _compress_prose(run, options)
    elif kind == "mail" and len(text) <= _MAX_PROSE_CHARS:
        run.apply("digest", mail.mail_digest)
        _compress_prose(run, options)
    elif kind == "table" and run.tokens > budget:
        delimiter = tables.delimiter_of(text) or ("\t" if options.name.endswith(".tsv") else ",")
        run.apply("digest", lambda table: tables.table_digest(table, delimiter, fits, query))
    elif kind == "json" and run.tokens > budget:
        run.apply("digest", lambda source: json_digest(parse_json(source), fits, query))
    elif kind == "log" and (not reason_to_keep("", text) or run.tokens > budget):
        limited = fits if options.budget_tokens else None
        run.apply("digest", lambda log: _log_digest(log, rules, limited, query))
    if options.budget_tokens and kind != "code" and run.tokens > budget:
        # Line numbers must be the file's own, so excerpts start again from the text as given.
        source = text if kind == "prose" else run.text
        run.apply("excerpts", lambda _: excerpts(source, fits, query))
    return Compressed(run.text, kind, run.tokens_before, run.layers)


def kind_of(text: str, name: str, rules: Mapping[str, Rule]) -> str:
    """prose, history, mail, table, json, log or code. When in doubt, code, which is left alone."""
    suffix = posixpath.splitext(re.sub(r"\.\d+$", "", name.lower()))[1]
    named = _KINDS_BY_SUFFIX.get(suffix)
    if named and named != "json":
        return named
    if not named and name and suffix != ".txt" and comments.lexer_for(name):
        return "code"
    if (value := parse_json(text)) is not None:
        return "history" if _messages(value) else "json"
    if named:
        return "code"
    if mail.is_mail(text) and "\ndiff --git " not in text:
        return "mail"
    return _kind_by_lines(text, rules)


def _kind_by_lines(text: str, rules: Mapping[str, Rule]) -> str:
    opening = text[:50_000]
    lines = [line.rstrip()[:300] for line in opening.split("\n") if line.strip()]

    def most(pattern: re.Pattern[str], share: float) -> bool:
        return sum(bool(pattern.search(line)) for line in lines) > share * len(lines)

    if opening.startswith(("#!", "diff ", "--- a/", "commit ")):
        return "code"
    if "\n```" in opening:
        return "prose"
    if most(_STATEMENT, 0.35):
        return "log" if _is_a_tools_output(text, rules) else "code"
    if (delimiter := tables.delimiter_of(text)) and f"{delimiter} " not in lines[0]:
        return "table"
    if most(_TIMED, 0.5) or _is_a_tools_output(text, rules):
        return "log"
    if (
        len(lines) > 30
        and len(set(map(signals.shape, lines))) * 5 < len(lines)
        and most(re.compile(r"\d"), 0.5)
    ):
        return "log"
    if _DECLARATION.search(opening):
        return "code"
    in_prose = sum(len(block.text) for block in prose.blocks(opening) if block.is_prose)
    return "prose" if in_prose * 3 > len(opening) else "code"


def _is_a_tools_output(text: str, rules: Mapping[str, Rule]) -> bool:
    ends = f"\n{text[:3_000]}\n{text[-3_000:]}"
    ours = (rule for rule in rules.values() if rule.recognize and rule.layer == "built-in")
    return any(rule.recognize.finder(0)(ends) for rule in ours)


def _compress_prose(run: _Run, options: LayerOptions) -> None:
    run.apply("whitespace", prose.without_spare_whitespace)
    run.apply("filler", prose.without_filler)
    run.apply("duplicates", prose.without_duplicate_lines)
    if options.neural and run.tokens <= neural.MAX_TOKENS:
        if run.tokens > neural.PARAGRAPHS_FROM_TOKENS:
            run.apply(
                "longllmlingua", lambda text: neural.without_weak_paragraphs(text, options.query)
            )
        elif run.tokens > neural.WORDS_FROM_TOKENS:
            run.apply("llmlingua2", neural.without_weak_words)


def _messages(value: Any) -> list[Any]:
    messages = value.get("messages") if isinstance(value, dict) else value
    if not isinstance(messages, list) or not all(isinstance(one, dict) for one in messages):
        return []
    is_chat = all("role" in message for message in messages)
    return messages if is_chat and any(one["role"] == "assistant" for one in messages) else []


def _compress_chat(run: _Run, count: TokenCounter) -> None:
    chat = parse_json(run.text, exact_numbers=False)
    messages, saved = compress_history(_messages(chat), count)
    chat = {**chat, "messages": messages} if isinstance(chat, dict) else messages
    run.apply("whitespace", lambda _: json.dumps(chat, ensure_ascii=False, separators=(",", ":")))
    if run.layers["whitespace"]:
        # What the messages' layers do not account for came from the JSON's own layout.
        layout = run.layers["whitespace"] - sum(saved.values())
        run.layers = {**saved, "whitespace": saved["whitespace"] + layout}


def _log_digest(
    text: str, rules: Mapping[str, Rule], fits: Callable[[str], bool] | None, query: str
) -> str:
    lines = text.split("\n") if query else []
    asked = [f"{at + 1}: {lines[at][:300]}" for at in matching_lines(lines, query)[:20]]
    max_chars = MAX_RESULT_CHARS
    while True:
        digest = reduce_output(RuleChoice(rules[FALLBACK_ID]), text, None, rules, max_chars).text
        found = "\n".join(["", "[Lines that match the query]", *asked]) if asked else ""
        if fits is None or fits(digest + found) or max_chars < 200:
            return digest + found
        max_chars = min(max_chars, len(digest)) * 2 // 3
        asked = asked[: (len(asked) * 2 + 2) // 3]
