"""`enrich`: have the configured model read history, after saying what that will take."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict
from datetime import datetime

from tokenmizer_lsp.base.display import counted, printable
from tokenmizer_lsp.cli.arguments import verb_parser
from tokenmizer_lsp.cli.in_process import progress_bar
from tokenmizer_lsp.cli.verbs import EXIT_FAILED, VERBS
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.handlers.model import cost_text, require_model
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.llm.client import Client
from tokenmizer_lsp.llm.enrichment import (
    Enrichment,
    Estimate,
    ModelReader,
    due_sessions,
    enrich,
    estimate,
)
from tokenmizer_lsp.llm.ledger import Ledger, Spending
from tokenmizer_lsp.store.recovery import guarded


def main(argv: list[str]) -> int:
    parser = verb_parser("enrich", VERBS["enrich"], json=True)
    parser.add_argument("--session", default="", help="only this session: its id, or its start")
    parser.add_argument("--since", metavar="DATE", type=_date, default=0, help="in ISO 8601")
    parser.add_argument(
        "--budget",
        metavar="TOKENS",
        type=_positive,
        help="the most tokens for this run, in place of what is left of today's",
    )
    consent = parser.add_mutually_exclusive_group()
    consent.add_argument("--estimate", action="store_true", help="only say what it would take")
    consent.add_argument("-y", "--yes", action="store_true", help="do not ask first")
    given = parser.parse_args(argv)
    memory = Memory(given.workspace)
    for problem in memory.setting_problems:
        _say(f"tokenmizer-lsp: {problem}")
    require_model(memory)
    with progress_bar("Reading transcripts", "file") as memory.progress:
        dispatch.run(memory, "ingest")
    return guarded(memory.store, lambda: _run(memory, given))


def _run(memory: Memory, given: argparse.Namespace) -> int:
    store, ledger, model = memory.store, Ledger(memory.store), memory.settings.model
    session = given.session and memory.session(given.session).id
    sessions = due_sessions(store, since=given.since, session=session)
    expected, before = estimate(model, sessions), ledger.total()
    client = Client(memory.settings, ledger)
    if given.budget:
        client.daily_tokens = ledger.today().tokens + given.budget
    text = _estimate_text(model, expected, max(0, client.daily_tokens - ledger.today().tokens))
    report: dict[str, object] = {"model": model, "estimate": asdict(expected), "text": text}
    may_ask = sys.stdin.isatty() and not given.estimate
    if not expected.calls or not (given.yes or may_ask):
        hint = "" if given.estimate or not expected.calls else "\nNothing was sent: add --yes."
        print(json.dumps(report, indent=2) if given.json else printable(text + hint))
        return 0
    _say(text)
    if not given.yes and not _agrees():
        return 0
    with progress_bar(f"Reading with {model}", "turn") as progress:
        outcome = enrich(ModelReader(store, client), sessions, given.since, progress)
    spent = ledger.total() - before
    text = _outcome_text(outcome, spent)
    report |= {**asdict(outcome), "tokens": spent.tokens, "text": text}
    print(json.dumps(report, indent=2) if given.json else printable(text))
    return EXIT_FAILED if outcome.problems else 0


def _estimate_text(model: str, expected: Estimate, allowed: int) -> str:
    if not expected.calls:
        return "There is no finished turn that the model has not read."
    cost = cost_text(Spending(0, 1, expected.cost or 0, int(expected.cost is None)))
    text = (
        f"{counted(expected.turns, 'turn')} for {model}: {counted(expected.calls, 'call')}, about "
        f"{expected.tokens:,} tokens, {cost}. A model that reasons takes more."
    )
    if expected.tokens > allowed:
        text += f"\nIt will stop at the {allowed:,} tokens left in the budget; see --budget."
    return text


def _outcome_text(outcome: Enrichment, spent: Spending) -> str:
    lines = [
        f"Read {counted(outcome.read, 'turn')} and kept {counted(outcome.facts, 'fact')}: "
        f"{spent.tokens:,} tokens, {cost_text(spent)}.",
        *(f"Problem: {problem}" for problem in outcome.problems),
    ]
    if unread := outcome.failed + outcome.left:
        lines.append(f"{counted(unread, 'turn')} still to read. Another run carries on.")
    return "\n".join(lines)


def _agrees() -> bool:
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _date(text: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-05-13") from None


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)
