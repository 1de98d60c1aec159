"""A scripted reader, whose answers name lines by their words."""

import re

from tests.support.memory import ask

_CITING = ("best", "also", "why", "edits", "ended", "replaces", "repeats", "request")


def numbered(item, sheet):
    """The decision or change, with the number of the first line that holds each piece of text."""
    rows = re.findall(r"^(\d+) (.*)", sheet.partition("<tokenmizer-session>")[2], re.MULTILINE)

    def number(value):
        if isinstance(value, list):
            return [number(each) for each in value]
        if not isinstance(value, str):
            return value
        return next(int(n) for n, text in rows if value in text)

    return {key: number(value) if key in _CITING else value for key, value in item.items()}


def answer(sheet, *decisions, changes=()):
    return {
        "decisions": [numbered(one, sheet) for one in decisions],
        "changes": [numbered(one, sheet) for one in changes],
    }


def read_next(folder, *decisions, changes=(), **which):
    """Answer the next stretch with these. Returns its text."""
    stretch = ask(folder, "unread", **which)
    given = answer(stretch["text"], *decisions, changes=changes)
    ask(folder, "annotate", id=stretch["id"], answer=given)
    return stretch["text"]
