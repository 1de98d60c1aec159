"""The three layers of rule files: built-in, the user's and the project's."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.files import AnyPath
from tokenmizer_lsp.compact.rule_format import MAX_RULE_BYTES, InvalidRule, Rule, parse_rule

BUILT_IN = "built-in"
FIXTURE_SUFFIX = ".fixture.json"
MAX_RULE_FILES = 1_000
_Version = tuple[int, int, int]

_too_slow: dict[str, _Version | None] = {}


class RuleSet(NamedTuple):
    rules: dict[str, Rule]
    problems: list[str]
    """Each names a file that was skipped, and why."""


def rule_folders(root: AnyPath) -> dict[str, str]:
    return {
        "user": os.path.join(os.path.expanduser("~"), ".config", "tokenjuice", "rules"),
        "project": os.path.join(root, ".tokenjuice", "rules"),
    }


def json_files(folder: str) -> Iterator[str]:
    """In a fixed order. Links are not followed, so a repository cannot point at other files."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        paths = (os.path.join(parent, name) for name in sorted(names) if name.endswith(".json"))
        yield from filter(_version, paths)


def is_rule_file(root: AnyPath, path: AnyPath) -> bool:
    name = os.path.abspath(path)
    folders = (os.path.abspath(folder) + os.sep for folder in rule_folders(root).values())
    return _is_rule_name(name) and name.startswith(tuple(folders))


@cache
def built_in_rules() -> dict[str, Rule]:
    paths = filter(_is_rule_name, json_files(locations.bundled("rules")))
    rules = (parse_rule(_text(path), path, BUILT_IN, trusted=True) for path in paths)
    return {rule.id: rule for rule in rules}


def load_rules(root: AnyPath) -> RuleSet:
    """The rules in force now. Only files that changed since the last call are read again."""
    rules, problems = dict(built_in_rules()), []
    for layer, folder in rule_folders(root).items():
        if layer == "project" and _leaves(root, folder):
            problems.append(f"{folder}: skipped, because it links to outside the workspace")
            continue
        paths = list(islice(filter(_is_rule_name, json_files(folder)), MAX_RULE_FILES + 1))
        if len(paths) > MAX_RULE_FILES:
            problems.append(f"{folder}: only the first {MAX_RULE_FILES:,} rule files are read")
        for path in paths[:MAX_RULE_FILES]:
            version = _version(path)
            rule = _loaded(path, layer, version)
            if isinstance(rule, str):
                problems.append(f"{path}: {rule}")
            elif path in _too_slow and _too_slow[path] == version:
                problems.append(f"{path}: a pattern is too slow; skipped until the file changes")
            else:
                if (earlier := rules.get(rule.id)) and earlier.layer == layer:
                    problems.append(f"{earlier.path}: id {rule.id} is used again by {path}")
                rules[rule.id] = rule
    return RuleSet(rules, problems)


def set_aside(path: str) -> None:
    """Skip a rule whose patterns ran out of time, until its file changes."""
    _too_slow[path] = _version(path)


def problems_in(path: AnyPath, text: str) -> list[tuple[int, str]]:
    """What is wrong in a rule file's text: the line, from 0, and a message naming the field."""
    try:
        parse_rule(text, os.fspath(path), "")
    except InvalidRule as error:
        line = _line_of(error.field, text) if error.line is None else error.line
        return [(line, f"This rule is skipped: {error}")]
    return []


def _line_of(field: str, text: str) -> int:
    """Where a field such as `counters[1].pattern` is written, or else its nearest parent."""
    at = 0
    for key, index in re.findall(r"(\w+)(?:\[(\d+)\])?", field):
        found = re.compile(rf'"{key}"\s*:\s*').search(text, at)
        if not found:
            break
        at = _item_start(text, found.end(), int(index)) if index else found.start()
    return text.count("\n", 0, at)


def _item_start(text: str, list_start: int, index: int) -> int:
    depth = 0
    for token in re.compile(r'"(?:[^"\\]|\\.)*+"|\S').finditer(text, list_start):
        if depth == 1 and index == 0:
            return token.start()
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        index -= depth == 1 and token[0] == ","
    return list_start


def _is_rule_name(path: str) -> bool:
    return path.endswith(".json") and not path.endswith((".schema.json", FIXTURE_SUFFIX))


def _leaves(root: AnyPath, folder: str) -> bool:
    inside = os.path.join(os.path.realpath(root), "")
    return not os.path.realpath(folder).startswith(inside)


def _version(path: str) -> _Version | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    regular = stat.S_ISREG(status.st_mode)
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size) if regular else None


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return decode(file.read(4 * MAX_RULE_BYTES))


@lru_cache(maxsize=4 * MAX_RULE_FILES)
def _loaded(path: str, layer: str, version: _Version | None) -> Rule | str:
    """`version` is there to key the cache."""
    try:
        return parse_rule(_text(path), path, layer)
    except OSError as error:
        return error.strerror or "cannot be read"
    except InvalidRule as error:
        return str(error)
