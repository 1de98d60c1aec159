"""Choosing the rule for a command line, or deciding to leave its output alone."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from tokenmizer_lsp.checks import shell
from tokenmizer_lsp.checks.shell import ShellCommand
from tokenmizer_lsp.checks.wrappers import Argv, program_name
from tokenmizer_lsp.compact.rule_format import FALLBACK_ID, Rule

CHECKS = ("test", "lint")
"""The families of rules for programs whose whole purpose is their failures and totals."""
_CHECK_WORD = re.compile(r"\b(?:tests?|spec|lint|check|typecheck|e2e)\b")
_LAYER_RANKS = {"user": 1, "project": 2}
_SHELL_TOOL = "exec"
_KEEP_THE_FORMAT = frozenset({"head", "tail", "tee", "cat", "less", "more", "select-object"})
_TEXT_TOOLS = frozenset({"cat", "sed", "nl", "head", "tail", "rg", "grep"})
_SUMMARY_OPTIONS = frozenset(
    {"--stat", "--shortstat", "--numstat", "--name-only", "--name-status", "--check", "--quiet"}
)
_REMOTE = frozenset({"ssh", "docker", "podman", "kubectl", "adb"})
_MAX_PIPELINES = 30


class RuleChoice(NamedTuple):
    rule: Rule
    others: tuple[Rule, ...] = ()
    """The rules of a chain's commands. They say what is noise, and `rule` does the rest."""
    filtered: bool = False
    """The caller picked these lines with a filter, so none of them is a tool's noise."""
    chained: bool = False
    hides_status: bool = True
    """An exit status of 0 proves nothing, as after `make | tail` or `make; ls`."""
    asks_for_check: bool = False
    """The command's words say that it tests or lints, as in `npm run test:unit`."""
    echoed: frozenset[str] = frozenset()
    """Lines that the chain prints itself, usually to label the output that follows."""


def reason_to_leave(line: str) -> str:
    """Why this line's output must stay as it is, or "".

    Output does not say which command printed what, so one read protects a whole chain.
    """
    pipelines = shell.pipelines(line)
    if any(pipeline[0].program == "tokenmizer-lsp" for pipeline in pipelines):
        return "own output"
    if pipelines and (pipelines[0][0].program in _TEXT_TOOLS or shell.reads(pipelines[0])):
        return "read"
    logs = {
        path
        for pipeline in pipelines
        for command in pipeline
        if not shell.reads([command]) and not command.stdin
        for path in command.writes
    }
    for pipeline in pipelines:
        words = set(pipeline[0].argv)
        # `make > log; tail log` shows a command's output, and `git diff --stat` no file's text.
        if shell.reads(pipeline) and not words & logs and not words & _SUMMARY_OPTIONS:
            return "read"
        if _reads_elsewhere(pipeline[0]):
            return "read"
    return ""


def _reads_elsewhere(command: ShellCommand) -> bool:
    """`ssh host 'cat file'` or `docker exec box grep x file`."""
    if command.program not in _REMOTE:
        return False
    words = command.argv[1:]
    return not _TEXT_TOOLS.isdisjoint(words) or (
        " " in "".join(words[-1:]) and shell.only_reads(words[-1])
    )


def choose(line: str, rules: Mapping[str, Rule]) -> RuleChoice:
    fallback = rules[FALLBACK_ID]
    commands, pipelines = shell.commands(line), shell.pipelines(line)[:_MAX_PIPELINES]
    as_printed = [
        pipeline[0]
        for pipeline in pipelines
        if all(command.program.lower() in _KEEP_THE_FORMAT for command in pipeline[1:])
    ]
    found = {rule.id: rule for command in as_printed if (rule := best_rule(command, rules))}
    filtered = len(as_printed) < len(pipelines)
    echoed = frozenset(
        " ".join(command.argv[1:]).replace("\\n", "").removeprefix("-e ").strip()
        for command in commands
        if command.program in ("echo", "printf")
    )
    working = commands[commands.index(pipelines[0][0]) :] if pipelines else []
    hides_status = not pipelines or any(command.joiner not in ("&&", "") for command in working)
    if len(pipelines) == 1:
        rule = next(iter(found.values()), fallback)
        asks = rule.family in CHECKS or bool(_CHECK_WORD.search(" ".join(pipelines[0][0].argv)))
        return RuleChoice(rule, (), filtered, False, hides_status, asks, echoed)
    others = tuple(found.values())
    return RuleChoice(fallback, others, filtered, len(pipelines) > 1, hides_status, False, echoed)


def best_rule(command: ShellCommand, rules: Mapping[str, Rule]) -> Rule | None:
    ranked = ranked_rules(command, rules)
    return ranked[0] if ranked else None


def ranked_rules(command: ShellCommand, rules: Mapping[str, Rule]) -> list[Rule]:
    """The rules that match, best first. One for the program beats one for its wrapper."""
    ranked = []
    program, git_subcommand = command.program, command.git_subcommand
    written = tuple(word for word in command.written if not re.match(r"\w+=", word))
    wrapper = program_name(written[0]) if written and written != command.argv else ""
    for rule in rules.values():
        if rule.id == FALLBACK_ID:
            continue
        score = _score(rule, program, command.argv, git_subcommand)
        direct = score is not None
        if score is None and wrapper:
            score = _score(rule, wrapper, written, "")
            direct = score is not None and _names(rule, program)
        if score is not None:
            rank = (direct, 1000 * rule.priority + score, _LAYER_RANKS.get(rule.layer, 0))
            ranked.append((rank, rule))
    ranked.sort(key=lambda pair: pair[1].id)
    return [rule for _, rule in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _names(rule: Rule, program: str) -> bool:
    match = rule.match
    groups = (*match.argv_includes, *match.argv_includes_any)
    phrases = (*match.command_includes, *match.command_includes_any)
    return any(program in words for words in (*groups, *map(str.split, phrases)))


def _score(rule: Rule, program: str, argv: Argv, git_subcommand: str) -> int | None:
    """Only what matched counts, so a long list of alternatives earns nothing."""
    match, score = rule.match, 0
    if match.argv0:
        if program not in match.argv0 and argv[0] not in match.argv0:
            return None
        score += 100
    if match.tool_names and _SHELL_TOOL not in match.tool_names:
        return None
    if match.git_subcommands:
        if git_subcommand not in match.git_subcommands:
            return None
        score += 60
    words = {program, *argv}
    if not all(words.issuperset(group) for group in match.argv_includes):
        return None
    score += 40 * sum(map(len, match.argv_includes))
    if match.argv_includes_any:
        held = [len(group) for group in match.argv_includes_any if words.issuperset(group)]
        if not held:
            return None
        score += 35 * max(held)
    if match.command_includes or match.command_includes_any:
        # A quoted phrase, such as a commit message, says nothing about what runs.
        text = " ".join(word for word in argv if " " not in word and "\n" not in word)
        every = [_position(phrase, text) for phrase in match.command_includes]
        some = [at for phrase in match.command_includes_any if (at := _position(phrase, text)) >= 0]
        if -1 in every or (match.command_includes_any and not some):
            return None
        names_the_program = not match.argv0 and min(every + some) < len(argv[0])
        score += 25 * len(every) + 20 * bool(some) + 100 * names_the_program
    return score


def _position(phrase: str, text: str) -> int:
    if phrase not in text:
        return -1
    start = r"(?<!\w)" if re.match(r"\w", phrase) else ""
    end = r"(?!\w)" if re.search(r"\w\Z", phrase) else ""
    found = re.search(start + re.escape(phrase) + end, text)
    return found.start() if found else -1
