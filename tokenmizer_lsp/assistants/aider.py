"""Aider: one Markdown file in the checkout's root, to which every session is appended."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.hunks import diff_hunks, replacement_hunks
from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.assistants.parsing.recorder import Recorder
from tokenmizer_lsp.assistants.parsing.snapshots import Oversized, document_bytes, reread
from tokenmizer_lsp.base.decoding import decode, with_line_feeds
from tokenmizer_lsp.base.events import Command, Edit, Hunk, stable_id

_HISTORY = ".aider.chat.history.md"
_START = "# aider chat started at "
_TOKENS = re.compile(r"Tokens: (\d{1,9}(?:\.\d+)?)(k?) sent")
_FENCE = re.compile(r"(`{3,})[\w+#.-]*\s*")
_REQUESTS = ("/ask", "/code", "/architect")
_RUNS = ("/run", "/test")
_APPLIED = "Applied edit to "


class Aider:
    assistant = "aider"

    def folders(self, host: Machine) -> list[Path]:
        return []

    def find(self, host: Machine) -> Iterator[Path]:
        return (root / _HISTORY for root in host.roots if (root / _HISTORY).is_file())

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        return changed if changed.name == _HISTORY and changed.parent in host.roots else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return head.lstrip().startswith(_START.encode())

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        return reread(self.assistant, _take, path, cursor, belongs)


def _take(path: Path, out: Recorder) -> None:
    out.settle(str(path.absolute().parent))
    history = _History(out, _prompt_times(path.with_name(".aider.input.history")))
    out.where = "line"
    lines = with_line_feeds(decode(document_bytes(path))).split("\n")
    for out.number, line in enumerate(lines, 1):
        out.attempt(history.take, line)
    history.end_passage()


def _local_time(written: str) -> float:
    try:
        return datetime.fromisoformat(written.strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def _prompt_times(path: Path) -> dict[str, list[float]]:
    """When each prompt was typed, by its first line."""
    try:
        entries = decode(document_bytes(path)).split("\n# ")
    except (OSError, Oversized):
        return {}
    times: dict[str, list[float]] = {}
    for entry in entries:
        written, _, typed = entry.partition("\n+")
        times.setdefault(typed.partition("\n")[0].strip(), []).append(_local_time(written))
    return {typed: sorted(each) for typed, each in times.items()}


class _History:
    def __init__(self, out: Recorder, prompt_times: dict[str, list[float]]) -> None:
        self.out, self.prompt_times = out, prompt_times
        self.typed: list[str] = []
        self.reply: list[str] = []
        self.proposed: dict[str, list[Hunk]] = {}
        self.new_files: set[str] = set()
        self.notice = ""
        self.fence = ""
        self.position = 0

    def take(self, line: str) -> None:
        # The model can write both prefixes too, but without Aider's two closing spaces.
        own = line.endswith("  ") or not self.reply
        if line.startswith(_START):
            self.end_passage()
            self._start(line.removeprefix(_START).strip())
        elif line.startswith("#### ") and own and not self.fence:
            if not self.typed:
                self.end_passage()
            self.typed.append(line[5:].rstrip())
        elif line.startswith("> ") and ((own and not self.fence) or _is_report(line[2:])):
            self.end_passage()
            self._notice(line[2:].strip())
        elif not line.strip() and not self.reply:
            self.notice = ""
            self.end_passage()
        elif not self.notice:
            # Only the first line of a notice is marked. The rest runs to the next blank line.
            if self.typed:
                self.end_passage()
            self.reply.append(line)
            if fence := _FENCE.fullmatch(line):
                self.fence = "" if line.strip() == self.fence else self.fence or fence[1]

    def _start(self, written: str) -> None:
        state = self.out.state
        session = f"aider-{stable_id(written)}"
        if session != state.session:
            state.session, state.at, self.position = session, 0.0, 0
        self.out.clock(_local_time(written))
        self.proposed, self.notice = {}, ""

    def _origin(self) -> str:
        self.position += 1
        self.out.begin(self.position)
        self.out.state.session = self.out.state.session or "aider"
        return f"{self.out.state.session}:{self.position}"

    def end_passage(self) -> None:
        typed, reply = self.typed, self.reply
        self.typed, self.reply, self.fence = [], [], ""
        if typed:
            self._prompt(typed)
        if reply:
            said, self.proposed = _split_reply(reply)
            self.out.prose(self._origin(), said, revisable=True)

    def _prompt(self, lines: list[str]) -> None:
        out, typed = self.out, "\n".join(lines).strip()
        times = self.prompt_times.get(lines[0].strip(), [])
        if (later := bisect_right(times, out.state.at)) < len(times):
            out.clock(times[later])
        verb, _, rest = typed.replace("!", "/run ", typed.startswith("!")).partition(" ")
        if verb in _RUNS and rest.strip():
            out.emit(self._origin(), Command(rest.strip()))
        elif verb in _REQUESTS:
            out.prompt(self._origin(), rest)
        elif not re.fullmatch(r"/[a-z-]+|<blank>", verb):
            out.prompt(self._origin(), typed)

    def _notice(self, notice: str) -> None:
        if notice.startswith("Create new file?"):
            self.new_files.add(self.notice)
        elif notice.startswith(_APPLIED):
            path = notice.removeprefix(_APPLIED)
            hunks = tuple(self.proposed.get(path.replace("\\", "/"), ()))
            edit = Edit(path, "create" if path in self.new_files else "update", hunks)
            self.new_files.discard(path)
            self.out.emit(self._origin(), edit)
        elif tokens := _TOKENS.match(notice):
            self.out.usage(round(float(tokens[1]) * (1000 if tokens[2] else 1)))
        self.notice = notice


def _is_report(notice: str) -> bool:
    """Aider's lines after a reply, which end it even if the model left a fence open."""
    return notice.startswith(_APPLIED) or bool(_TOKENS.match(notice))


def _split_reply(lines: list[str]) -> tuple[str, dict[str, list[Hunk]]]:
    """The reply without its edits, and the edits that it proposes for each file."""
    said: list[str] = []
    proposed: dict[str, list[Hunk]] = {}
    index, path = 0, ""
    while index < len(lines):
        fence, end = _FENCE.fullmatch(lines[index]), index + 1
        while fence and end < len(lines) and lines[end].strip() != fence[1]:
            end += 1
        if not fence:
            said.append(lines[index])
            index += 1
            continue
        inside = lines[index + 1 : end]
        block, above = "\n".join(inside), _file_name(said[-1] if said else "")
        if replacements := list(replacement_hunks(block)):
            path = (_file_name(inside[0]) if replacements[0][0] else "") or above or path
            hunks = [hunk for _, hunk in replacements]
        elif named := re.search(r"^\+\+\+ (?:b/)?(.+)", block, re.MULTILINE):
            path, hunks = named[1].strip(), list(diff_hunks(block))
        else:
            path, hunks = above, [Hunk("", block + "\n")] if above else []
        if hunks:
            proposed.setdefault(path, []).extend(hunks)
            if above:
                said.pop()
        else:
            said += lines[index : end + 1]
        index = end + 1
    return "\n".join(said).rpartition("► **ANSWER**")[2], proposed


def _file_name(line: str) -> str:
    name = line.strip().strip("`*#: ").replace("\\", "/")
    is_name = re.fullmatch(r"[\w./@ -]{1,300}", name) and not name.endswith(".")
    return name if is_name and (" " not in name or re.search(r"\.\w{1,8}$", name)) else ""
