"""Running the fixtures that sit beside rule files."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.compact.classify import choose
from tokenmizer_lsp.compact.engine import MAX_RESULT_CHARS, reduce_output
from tokenmizer_lsp.compact.patterns import TooSlow
from tokenmizer_lsp.compact.rule_format import Rule
from tokenmizer_lsp.compact.rules import FIXTURE_SUFFIX, json_files


def fixture_files(folder: str) -> list[str]:
    return [path for path in json_files(folder) if path.endswith(FIXTURE_SUFFIX)]


def fixture_problems(path: str, rules: Mapping[str, Rule]) -> list[str]:
    """The rule is applied however short the output, so that a fixture can be small."""
    try:
        faults = _faults(json.loads(decode(Path(path).read_bytes())), rules)
    except TooSlow as slow:
        faults = [f"a pattern of {slow.source} is too slow"]
    except KeyError as error:
        faults = [f"{error.args[0]} is required"]
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        faults = [f"not a fixture: {error}"]
    return [f"{path}: {fault}" for fault in faults]


def _faults(fixture: Any, rules: Mapping[str, Rule]) -> list[str]:
    given, expected = fixture["input"], fixture["expect"]
    command = given.get("command") or shlex.join(given.get("argv", []))
    streams = filter(None, (given.get("stdout"), given.get("stderr")))
    output = given.get("combinedText") or "\n".join(streams)
    if isinstance(output, list):
        output = "\n".join(output)
    choice = choose(command, rules)
    text = reduce_output(choice, output, given.get("exitCode"), rules, MAX_RESULT_CHARS).text
    faults = [
        f"expect.contains: {p!r} is missing" for p in expected.get("contains", []) if p not in text
    ]
    faults += [
        f"expect.excludes: {p!r} is there" for p in expected.get("excludes", []) if p in text
    ]
    if choice.rule.id != fixture["ruleId"]:
        faults.append(f"ruleId: the command matches {choice.rule.id} instead")
    return faults
