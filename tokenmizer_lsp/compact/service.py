"""Compaction with its effects: the rules on disk, the saved original and the count of savings.

Hooks call this, so it imports neither the settings nor the tokenizer.
"""

from __future__ import annotations

import logging
import re
from typing import NamedTuple

from tokenmizer_lsp.base.files import AnyPath
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.compact import ledger, originals
from tokenmizer_lsp.compact.bounded import MAX_HELD_CHARS, bounded
from tokenmizer_lsp.compact.engine import MAX_RESULT_CHARS, compact_output, reason_to_keep
from tokenmizer_lsp.compact.patterns import TooSlow
from tokenmizer_lsp.compact.rules import built_in_rules, load_rules, set_aside

_FOOTER = "[Whole output: tokenmizer-lsp original {}]"
_HAS_FOOTER = re.compile(r"^\[Whole output: tokenmizer-lsp original \w+\]$", re.MULTILINE)
_FOOTER_CHARS = 60

log = logging.getLogger("tokenmizer_lsp.compact")


class CompactionResult(NamedTuple):
    text: str
    rule: str = ""
    """Empty if the text is the output as it was."""
    original_id: str = ""
    trace: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


def compact_and_keep(
    root: AnyPath,
    folder: AnyPath | None,
    command: str,
    output: str,
    exit_code: int | None,
    *,
    host_max_chars: int = ledger.HOST_MAX_CHARS,
    originals_hours: float = 24,
) -> CompactionResult:
    """`folder` is the repository's data folder, or None to write nothing."""
    outcome = _compacted(root, folder, command, output, exit_code, host_max_chars, originals_hours)
    log.debug("%s", "; ".join((*outcome.trace, *outcome.problems)))
    if outcome.rule and folder:
        ledger.record_compaction(folder, len(output), len(outcome.text), host_max_chars)
    return outcome


def compact_for_host(
    root: AnyPath,
    folder: AnyPath,
    command: str,
    output: str,
    exit_code: int | None,
    host_max_chars: int,
    originals_hours: float = 24,
) -> str | None:
    """What an after-tool hook should put in the output's place, or None to leave it."""
    outcome = compact_and_keep(
        root,
        folder,
        command,
        output,
        exit_code,
        host_max_chars=host_max_chars,
        originals_hours=originals_hours,
    )
    return outcome.text if outcome.rule else None


def _compacted(
    root: AnyPath,
    folder: AnyPath | None,
    command: str,
    output: str,
    exit_code: int | None,
    host_max_chars: int,
    hours: float,
) -> CompactionResult:
    reason = reason_to_keep(command, output)
    if reason or _HAS_FOOTER.search(output[-200:]):
        return CompactionResult(output, trace=(f"left alone: {reason or 'already compacted'}",))
    # Masking comes first, because a cut can part a secret from the label that gives it away.
    masked = mask(bounded(output, MAX_HELD_CHARS))
    max_chars = min(MAX_RESULT_CHARS, host_max_chars) - _FOOTER_CHARS
    rules, problems = load_rules(root)
    try:
        result = compact_output(command, masked, exit_code, rules, max_chars)
    except TooSlow as slow:
        set_aside(slow.source)
        problems = load_rules(root).problems
        result = compact_output(command, masked, exit_code, built_in_rules(), max_chars)
    if not result.rule or len(result.text) + _FOOTER_CHARS >= len(output):
        return CompactionResult(output, trace=result.trace, problems=tuple(problems))
    text, original_id = result.text, ""
    if folder and hours:
        try:
            originals.save(folder, masked, hours)
        except OSError as error:
            problems.append(f"{folder}: the original could not be kept: {error.strerror}")
            return CompactionResult(output, trace=result.trace, problems=tuple(problems))
        original_id = originals.id_of(masked)
        text += "\n" + _FOOTER.format(original_id)
    return CompactionResult(text, result.rule, original_id, result.trace, tuple(problems))
