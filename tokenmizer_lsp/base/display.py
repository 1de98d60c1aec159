"""Making remembered text fit a line, and stay text wherever it is shown."""

from __future__ import annotations

import re
import time

_CONTROLS = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]", re.MULTILINE)
# Our own tags, and those in which the hosts wrap a hook's context.
_TAG = re.compile(
    r"(?:<|&lt;|＜)(?=[\s/\u200b-\u200f\u2060\ufeff]{0,40}(?:tokenmizer|hook_context|system[-_]))",
    re.IGNORECASE,
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ASSISTANTS = {
    "claude-code": "Claude Code",
    "codex": "Codex",
    "gemini-cli": "Gemini CLI",
    "copilot-cli": "Copilot CLI",
    "copilot-chat": "Copilot Chat",
    "opencode": "OpenCode",
    "cursor": "Cursor",
    "cline": "Cline",
    "aider": "Aider",
    "chat": "Chat",
    "note": "Your note",
    "assistant-note": "An assistant's note",
    "record": "Decision record",
    "terminal": "Your terminal",
}


def printable(text: str) -> str:
    """The text without terminal escapes, control characters or direction overrides."""
    # Several times quicker than the pattern, and nearly all text passes.
    is_clean = text.replace("\n", "").replace("\t", "").isprintable()
    return text if is_clean else _CONTROLS.sub("", text)


def inert(text: str) -> str:
    """Printable text with nothing that could close a fence of ours, or pass for a host's tag."""
    return _TAG.sub("‹", printable(text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def clip(text: str, max_chars: int) -> str:
    """One line of at most this length, cut between words unless it is all one word."""
    text = one_line(text)
    if len(text) <= max_chars:
        return text
    head = text[:max_chars].rpartition(" ")[0] or text[: max_chars - 1]
    return head.rstrip(" ,;:(-") + "…"


def markdown_text(text: str) -> str:
    """Markdown that renders as exactly this text: no link, image, tag or emphasis."""
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def backticks(text: str, shortest: int) -> str:
    """A run of backticks that nothing in the text can close."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def markdown_code(line: str) -> str:
    fence = backticks(line, 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def day(at: float, newest_at: float = 0) -> str:
    """`13 May`, in local time, with the year when it is not that of `newest_at`."""
    then = time.localtime(at)
    other_year = newest_at and time.localtime(newest_at).tm_year != then.tm_year
    return f"{then.tm_mday} {_MONTHS[then.tm_mon - 1]}" + (f" {then.tm_year}" if other_year else "")


def iso(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


def assistant_name(assistant: str) -> str:
    return _ASSISTANTS.get(assistant, assistant)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
