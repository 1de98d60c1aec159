"""What the journal keeps of a command's output. No user's or project's rule has a say in it."""

from __future__ import annotations

from tokenmizer_lsp.base.display import printable
from tokenmizer_lsp.compact.bounded import bounded
from tokenmizer_lsp.compact.classify import choose, reason_to_leave
from tokenmizer_lsp.compact.engine import reduce_output, within
from tokenmizer_lsp.compact.rules import built_in_rules

_MAX_EXAMINED_CHARS = 30_000
_LEAST_ROOM_FOR_RULES = 200


def for_journal(command: str, output: str, exit_code: int | None, max_chars: int) -> str:
    """At most `max_chars` of the output, with each cut marked.

    Mask secrets first: a cut can part one from the label that gives it away.
    """
    if len(output) <= max_chars:
        return printable(output)
    if max_chars < _LEAST_ROOM_FOR_RULES:
        return printable(within(output, max_chars, head_share=0))
    if reason_to_leave(command):
        return printable(within(output, max_chars))
    rules = built_in_rules()
    examined = bounded(output, max(_MAX_EXAMINED_CHARS, max_chars))
    choice = choose(command, rules)
    return reduce_output(choice, examined, exit_code, rules, max_chars, essentials_only=True).text
