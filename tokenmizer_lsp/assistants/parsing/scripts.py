"""The tool calls in the JavaScript that Codex's code mode writes. Nothing is ever run."""

from __future__ import annotations

import re
from typing import Any

from tokenmizer_lsp.assistants.parsing.fields import Malformed, scrubbed

_TOKEN = re.compile(
    r"""//[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?|[\w$]++|\S""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_CONSTANTS = {"true": True, "false": False, "null": None}
_MAX_DEPTH = 8


def tool_calls(script: str) -> list[tuple[str, Any]]:
    """Each `tools.NAME(argument)` in order. The argument is None unless it is written out."""
    tokens = [token for token in _TOKEN.findall(script) if not token.startswith(("//", "/*"))]
    literals = _Literals([*tokens, "", "", "", ""])
    calls = []
    for index, token in enumerate(tokens):
        following = literals.tokens[index + 1 : index + 4]
        if token in ("const", "let", "var") and following[1] == "=":
            literals.names[following[0]] = literals.at(index + 3)
        elif token == "tools" and following[0] == "." and following[2] == "(":
            calls.append((following[1], literals.at(index + 4)))
    return calls


class _Literals:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self.names: dict[str, Any] = {}
        self._index = 0

    def at(self, index: int) -> Any:
        self._index = index
        try:
            value = self._value(0)
            return None if self._next() in ("+", ".", "?", "[") else value
        except (Malformed, IndexError):
            return None

    def _next(self) -> str:
        self._index += 1
        return self.tokens[self._index - 1]

    def _value(self, depth: int) -> Any:
        token = self._next()
        if token in ("{", "[") and depth < _MAX_DEPTH:
            return self._collection("}" if token == "{" else "]", depth + 1)
        if token.startswith(('"', "'", "`")):
            return None if token[0] == "`" and re.search(r"(?<!\\)\$\{", token) else _string(token)
        if token.isdecimal() and len(token) < 15:
            return int(token)
        if token.isidentifier():
            return _CONSTANTS.get(token, self.names.get(token))
        raise Malformed("not a literal")

    def _collection(self, closer: str, depth: int) -> Any:
        entries = []
        while self.tokens[self._index] != closer:
            if closer == "]":
                entries.append(self._value(depth))
            elif self.tokens[self._index + 1] == ":":
                key = self._next().strip("\"'")
                self._next()
                entries.append((key, self._value(depth)))
            else:
                entries.append((self.tokens[self._index], self._value(depth)))
            if self.tokens[self._index] != closer and self._next() != ",":
                raise Malformed("not a literal")
        self._next()
        return entries if closer == "]" else dict(entries)


def _string(token: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        code = found[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)

    value = _ESCAPE.sub(unescaped, token[1:-1])
    return scrubbed(value.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
