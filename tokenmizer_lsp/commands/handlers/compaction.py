"""`compact` and `original`, and the savings that `status` reports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tokenmizer_lsp.base.display import counted
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.base.secrets import mask
from tokenmizer_lsp.base.tokens import count_tokens
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.compact import ledger, originals
from tokenmizer_lsp.compact.analyze import read_file
from tokenmizer_lsp.compact.layers.pipeline import LayerOptions, compress_text
from tokenmizer_lsp.compact.patterns import TooSlow
from tokenmizer_lsp.compact.rules import built_in_rules, load_rules, set_aside
from tokenmizer_lsp.compact.service import compact_and_keep
from tokenmizer_lsp.workspace.paths import from_uri

if TYPE_CHECKING:
    from tokenmizer_lsp.commands.memory import Memory

_CHARS_PER_TOKEN = 4


def compact(
    memory: Memory,
    *,
    command: str = "",
    output: str | None = None,
    exit_code: int | None = None,
    uri: str = "",
    budget: int | None = None,
    query: str = "",
    strip_comments: bool = False,
) -> Result:
    """A command's output goes through the rules, and any other text through the layers."""
    file = memory.root / from_uri(uri)
    name = file.name if uri else ""
    if output is None:
        if not uri:
            raise BadArgument("output: give the text to compact, or a file as `uri`")
        output, name = read_file(file)
    if command or exit_code:
        return _of_command(memory, command, output, exit_code)
    neural = memory.settings.neural_compression
    return _of_text(memory, output, LayerOptions(name, budget, query, strip_comments, neural))


def original(memory: Memory, *, id: str) -> Result:
    text = originals.fetch(memory.folder, id, memory.settings.originals_hours)
    ledger.record_reread(memory.folder, text)
    return {"text": text, "id": id}


def savings(memory: Memory) -> Result:
    totals = ledger.totals(memory.folder)
    net_tokens = round(totals.net_chars / _CHARS_PER_TOKEN)
    text = (
        f"Net saving: about {net_tokens:,} tokens ({totals.saved_chars:,} characters cut from "
        f"{counted(totals.outputs, 'output')}, less {totals.reread_chars:,} read again and "
        f"{totals.injected_chars:,} injected)"
    )
    return {
        "text": text if any(totals) else "Net saving: nothing compacted or injected yet",
        "outputs": totals.outputs,
        "savedChars": totals.saved_chars,
        "rereadChars": totals.reread_chars,
        "injectedChars": totals.injected_chars,
        "netChars": totals.net_chars,
        "netTokens": net_tokens,
    }


def _of_command(memory: Memory, command: str, output: str, exit_code: int | None) -> Result:
    folder, hours = memory.folder if memory.enabled else None, memory.settings.originals_hours
    outcome = compact_and_keep(
        memory.root, folder, command, output, exit_code, originals_hours=hours
    )
    before = count_tokens(output)
    after = count_tokens(outcome.text) if outcome.rule else before
    return {
        "text": outcome.text,
        "rule": outcome.rule or None,
        "tokensBefore": before,
        "tokensAfter": after,
        "layers": {"rules": before - after},
        "exitCode": exit_code,
        "original": outcome.original_id or None,
        "trace": list(outcome.trace),
        "problems": list(outcome.problems),
    }


def _of_text(memory: Memory, text: str, options: LayerOptions) -> Result:
    rules, problems = load_rules(memory.root)
    masked = mask(text)
    try:
        result = compress_text(masked, options, rules, count_tokens)
    except TooSlow as slow:
        set_aside(slow.source)
        problems = load_rules(memory.root).problems
        result = compress_text(masked, options, built_in_rules(), count_tokens)
    changed = any(result.layers.values()) and len(result.text) < len(text)
    hours, original_id = memory.settings.originals_hours if memory.enabled else 0, None
    if changed and hours:
        try:
            originals.save(memory.folder, masked, hours)
            original_id = originals.id_of(masked)
        except OSError as error:
            problems.append(f"{memory.folder}: the original could not be kept: {error.strerror}")
    before = result.tokens_before
    return {
        "text": result.text if changed else text,
        "rule": f"text/{result.kind}" if changed else None,
        "tokensBefore": before,
        "tokensAfter": before - sum(result.layers.values()) * changed,
        "layers": {layer: saved * changed for layer, saved in result.layers.items()},
        "original": original_id,
        "problems": problems,
    }
