"""`rules list`, `rules verify` and `rules explain`."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from pathlib import Path

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import counted, one_line, printable
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.checks import shell
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.compact.analyze import read_file
from tokenmizer_lsp.compact.classify import choose, ranked_rules, reason_to_leave
from tokenmizer_lsp.compact.engine import compact_output
from tokenmizer_lsp.compact.fixtures import fixture_files, fixture_problems
from tokenmizer_lsp.compact.patterns import TooSlow
from tokenmizer_lsp.compact.rules import BUILT_IN, RuleSet, built_in_rules, load_rules, rule_folders
from tokenmizer_lsp.workspace.identity import find_checkout

_REASONS = {
    "read": "it reads, searches or compares files",
    "own output": "it is this program's own answer",
}


def main(argv: list[str]) -> int:
    given = _parser().parse_args(argv)
    if not os.path.isdir(given.workspace):
        raise UserError(f"--workspace: {given.workspace} is not a folder")
    root = find_checkout(os.path.abspath(given.workspace)).root
    loaded = load_rules(root)
    if given.verb == "list":
        result = _listed(loaded)
    elif given.verb == "verify":
        result = _verified(loaded, root, given.fixtures)
    else:
        line = given.command[0] if len(given.command) == 1 else shlex.join(given.command)
        result = _explained(loaded, line, given.output, given.exit_code)
    result.setdefault("problems", loaded.problems)
    print(json.dumps(result, indent=2) if given.json else printable(result["text"]))
    for problem in result["problems"]:
        print(one_line(problem), file=sys.stderr)
    return int(given.verb == "verify" and bool(result["problems"]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tokenmizer-lsp rules", description="Compaction rules.")
    verbs = parser.add_subparsers(dest="verb", required=True)
    listing = verbs.add_parser("list", help="the rules in force")
    verify = verbs.add_parser("verify", help="check every rule file, and the built-in fixtures")
    verify.add_argument("--fixtures", action="store_true", help="run your own fixtures too")
    explain = verbs.add_parser("explain", help="which rule a command gets, and why")
    explain.add_argument("command", nargs="+", help="a command line, quoted or after --")
    explain.add_argument("--output", metavar="FILE", help="also apply the rule to this output")
    explain.add_argument("--exit-code", type=int, default=0)
    for verb in (listing, verify, explain):
        verb.add_argument("--workspace", metavar="DIR", default=".")
        verb.add_argument("--json", action="store_true")
    return parser


def _listed(loaded: RuleSet) -> Result:
    rules = sorted(loaded.rules.values(), key=lambda rule: rule.id)
    lines = (f"{one_line(r.id):28} {r.layer:9} {one_line(r.description)}".rstrip() for r in rules)
    fields = ("id", "family", "layer", "path", "description")
    return {
        "text": "\n".join(lines),
        "rules": [{name: getattr(rule, name) for name in fields} for rule in rules],
    }


def _verified(loaded: RuleSet, root: str, with_own_fixtures: bool) -> Result:
    # A built-in fixture describes the built-in rule, even where another overrides it.
    fixtures = [(path, built_in_rules()) for path in fixture_files(locations.bundled("rules"))]
    for folder in rule_folders(root).values() if with_own_fixtures else ():
        fixtures += [(path, loaded.rules) for path in fixture_files(folder)]
    faults = [fault for path, rules in fixtures for fault in fixture_problems(path, rules)]
    problems = loaded.problems + faults
    layers = [rule.layer for rule in loaded.rules.values()]
    counts = {layer: layers.count(layer) for layer in (BUILT_IN, "user", "project")}
    by_layer = ", ".join(f"{number} {layer}" for layer, number in counts.items())
    text = (
        f"{counted(len(layers), 'rule')} ({by_layer}), {counted(len(fixtures), 'fixture')}, "
        f"{counted(len(problems), 'problem')}"
    )
    return {"text": text, "rules": counts, "fixtures": len(fixtures), "problems": problems}


def _explained(loaded: RuleSet, line: str, output_file: str | None, exit_code: int) -> Result:
    if reason := reason_to_leave(line):
        return {"text": f"Left alone: {_REASONS[reason]}.", "rule": None}
    choice = choose(line, loaded.rules)
    lines = [f"Rule: {choice.rule.id} ({choice.rule.layer}, {choice.rule.path})"]
    for first, *_ in shell.pipelines(line):
        matched = ", ".join(rule.id for rule in ranked_rules(first, loaded.rules)) or "no rule"
        lines.append(f"  `{one_line(shlex.join(first.argv))}` matches {matched}")
    if choice.chained:
        lines.append("In a chain, each command's rule only says what is noise.")
    if choice.filtered:
        lines.append("A command's own rule does not apply to output that a pipe has filtered.")
    if output_file:
        output = read_file(Path(output_file))[0]
        try:
            result = compact_output(line, output, exit_code, loaded.rules)
        except TooSlow as slow:
            raise UserError(f"{slow.source}: a pattern is too slow on this output") from None
        lines += [*result.trace, "", result.text]
    return {"text": "\n".join(lines), "rule": choice.rule.id}
