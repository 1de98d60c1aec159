"""Changing an input so that it stays nearly right: JSON stays JSON, and text gains words that the
code under test looks for.

An input is a few fields, such as a command, its exit code and its output, parted by `SEPARATOR`.
"""

import ast
import json
import re
from copy import deepcopy
from functools import cache
from pathlib import Path

import tokenmizer_lsp

PACKAGE = Path(tokenmizer_lsp.__file__).parent
SEPARATOR = "\x1e"
_OPEN, _CLOSE, _COUNTER = "<<%", "%>>", "%N%"
_ODD_TEXTS = (
    *" \t\n\r\0\\\"'`/.:;,=-_*#$@|&<>()[]{}!?a0A",
    *("\r\n", "\n\n", "  ", "../", "a.", "a ", "a-", "a/", "1.", "1 ", "aB", "\x1b[", "\x1b]"),
    *("é", "İ", "ß", "²", "٣", "日本", "😀", "\u2028", "\ufeff", "\ud83d", "9" * 5000),
)
_ODD_VALUES = (
    *(None, True, False, 0, 1, -1, 2, 0.5, 2**31, 2**47, 2**63, -(2**64), 1e308, float("nan")),
    *("", [], {}, [None], [[]], [{}], [""], {"": None}, "0001-01-01T00:00:00+23:00"),
)


def joined(*fields):
    return SEPARATOR.join(map(str, fields))


@cache
def words_in(*patterns):
    """The strings in these source files, and the plain stretches of their regular expressions."""
    words = set()
    for path in (path for pattern in patterns for path in PACKAGE.glob(pattern)):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                text = node.value if isinstance(node.value, str) else ""
                pieces = re.split(r"\\[a-zA-Z]|\(\?P<\w+>|\(\?.|\[.*?\]|\{.*?\}|[|()^$*+?\n]", text)
                pieces = [piece.replace("\\", "") for piece in pieces]
                words.update(text.split() if len(text) > 60 else [text], pieces)
    return sorted(word for word in words if 0 < len(word) <= 60)


class Mutator:
    def __init__(self, random, words):
        self.random, self.words = random, words

    def changed(self, given):
        for _ in range(self.random.choice((1, 1, 2, 4))):
            given = self._in_a_field(given, self._changed_text, self._changed_value)
        return given

    def _in_a_field(self, given, on_text, on_value):
        fields = given.split(SEPARATOR)
        weights = [len(field) ** 0.5 + 0.1 for field in fields]
        (at,) = self.random.choices(range(len(fields)), weights)
        fields[at] = self._in_json(fields[at], on_text, on_value)
        return SEPARATOR.join(fields)

    def _in_json(self, text, on_text, on_value):
        """Work on a value if the text, or one of its lines, is JSON."""
        lines = [text] if _parsed(text) else text.split("\n")
        at = self.random.randrange(len(lines))
        if self.random.random() < 0.1 or not (value := _parsed(lines[at])):
            return on_text(text)
        holder = [value]
        parent, key = self.random.choice(list(_places(holder)))
        if isinstance(parent[key], str) and self.random.random() < 0.6:
            parent[key] = self._in_json(parent[key], on_text, on_value)
        else:
            on_value(parent, key, holder)
        lines[at] = json.dumps(holder[0])
        return "\n".join(lines)

    def _word(self):
        return self.random.choice(self.random.choice((self.words, _ODD_TEXTS)))

    def _span(self, text):
        """Whole lines, whole words or any few characters."""
        boundary = self.random.choice((r"(?m)^", r"\b", r"\b", r"(?s)(?=.)"))
        start = self.random.randint(0, len(text))
        nearby = text[start : start + 2000]
        marks = [start + mark.start() for mark in re.finditer(boundary, nearby)][start > 0 :]
        marks = [*marks[: self.random.choice((2, 2, 2, 3, 4, 8))], *[len(text)] * (len(marks) < 2)]
        return marks[0], marks[-1]

    def _changed_text(self, text):
        start, end = self._span(text)
        piece, other = text[start:end], text[slice(*self._span(text))]
        word = self._word()
        new = self.random.choice(("", word, word + piece, f"{word} {piece}", other, piece * 3))
        return self.random.choice([text[:start] + new + text[end:]] * 20 + [text[:end], word])

    def _changed_value(self, parent, key, holder):
        other_parent, other_key = self.random.choice(list(_places(holder)))
        other, old = other_parent[other_key], parent[key]
        odd = self.random.choice(_ODD_VALUES)
        new = deepcopy(self.random.choice((odd, odd, self._word(), other, [old], json.dumps(old))))
        chance = self.random.random()
        if chance < 0.15 and parent is not holder:
            del parent[key]
        elif chance < 0.35 and isinstance(parent, dict):
            parent[self.random.choice(self.words)] = new
        else:
            parent[key] = new


class Grower(Mutator):
    """Marks parts of an input to be repeated, which `grown` then does to any size."""

    def marked(self, given):
        """Two parts at once find the code that compares each of one with each of the other."""
        for _ in range(self.random.choice((1, 1, 2, 3))):
            given = self._in_a_field(given, self._marked_text, self._marked_item)
        return given

    def _marked_text(self, text):
        start, end = self._span(text)
        piece, word = text[start:end], self._word()[:60]
        others = (word + self._word()[:60], f"{word} ", f"{word}\n")
        unit = self.random.choice((piece, piece, piece, word, word, *others))
        if self.random.random() < 0.3:
            unit = re.sub(r"(?<=\w)\b", _COUNTER, unit, count=self.random.choice((0, 1)))
        return f"{text[:start]}{_OPEN}{unit}{_CLOSE}{text[start:]}"

    def _marked_item(self, parent, key, holder):
        if lists := [p[k] for p, k in _places(holder) if isinstance(p[k], list) and p[k]]:
            chosen = self.random.choice(lists)
            item = json.dumps(self.random.choice(chosen))
            if self.random.random() < 0.7:
                item = re.sub(r'((?:[iI]d|label|path)": "[^"]*)', rf"\1{_COUNTER}", item)
            chosen[:0] = [_OPEN, json.loads(item), _CLOSE]


def grown(marked, chars):
    """Each part between `<<%` and `%>>` repeated to this length, with `%N%` counting the copies."""

    def repeated(found):
        unit = found[1]
        copies = range(chars // (len(unit) or 1) + 1)
        return "".join(unit.replace(_COUNTER, str(number)) for number in copies)

    marked = marked.replace(f'"{_OPEN}", ', _OPEN).replace(f'"{_CLOSE}", ', _CLOSE)
    return re.sub(rf"(?s){_OPEN}((?:(?!{_OPEN}).)*?){_CLOSE}", repeated, marked)


def _parsed(text):
    try:
        return json.loads(text) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _places(value):
    """Each container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])
