"""Inputs that once crashed a target or took it too long. `mutation.grown` reads their marks."""

from tests.fuzz.mutation import joined

_MAIL = "From: a@example.com\nSubject: Tax\n"
_HTML_MAIL = f"{_MAIL}Content-Type: text/html\n\n"
_AIDER = "# aider chat started at 2026-05-13 10:00:00\n#### Go on  \n"

KEPT = {
    "layers": [
        joined("a.eml", "", f"{_MAIL}Content-Type: text<<%a. %>>/plain\n\nHello\n"),
        joined("a.eml", "", f"{_MAIL}To: <<%a.(b) %>>\n\nHello\n"),
        joined("a.eml", "", f"{_HTML_MAIL}<<%<a %>>"),
        joined("a.eml", "", f"{_HTML_MAIL}<![x[ Hello"),
        joined("a.eml", "", f"{_MAIL}<<%Content-Type: message/rfc822\n\n%>>Hello\n"),
    ],
    "rule": [
        joined(
            '{"id": "a", "family": "b", "match": {},'
            ' "sections": [{"name": "\\ud83d", "start": "^passed"}]}',
            "passed\n" * 20,
        ),
    ],
    "transcript": [
        joined(
            "a.jsonl",
            '{"kind": 0, "v": {"requests": []}}\n'
            '<<%{"kind": 2, "k": ["a"], "v": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}\n%>>',
        ),
        joined(
            "cline.messages.json",
            '{"version": 1, "agent": "lead", "sessionId": "s", "messages": ['
            '{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "editor"}]},'
            '{"role": "user", "content": [{"type": "other", "tool_use_id": "c"}]}]}',
        ),
        joined("a.md", f"{_AIDER}<<%a\n%>><<%a.py\n```\nx\n```\n%>>"),
    ],
}
