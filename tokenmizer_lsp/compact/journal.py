"""What the journal keeps of a command's output."""

from __future__ import annotations

from tokenmizer_lsp.text.display import printable


def for_journal(command: str, output: str, exit_code: int | None, max_chars: int) -> str:
    """At most `max_chars` of the output, with each cut marked."""
    if len(output) <= max_chars:
        return printable(output)
    half = max(0, max_chars - 40) // 2
    cut = f"\n[… {len(output) - 2 * half} characters]\n"
    return printable(output[:half] + cut + output[len(output) - half :])[:max_chars]
