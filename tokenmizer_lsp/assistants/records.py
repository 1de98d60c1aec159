"""Decision records in the repository: those that `share` writes, MADR's and Nygard's."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Host
from tokenmizer_lsp.base.decoding import decode, with_line_feeds
from tokenmizer_lsp.base.events import Event, Problem, Statement, stable_id
from tokenmizer_lsp.prose.words import wording_key

FOLDERS = (
    "docs/decisions", "docs/adr", "docs/adrs", "doc/adr", "doc/decisions",
    "docs/architecture/decisions", "doc/architecture/decisions", "adr", "decisions",
)  # fmt: skip
MAX_RECORD_BYTES = 200_000

_HEADING = re.compile(r"^(#{1,3}) +(.+)$", re.MULTILINE)
_FIELD = re.compile(
    r"^[-* ]{0,4}(status|date|supersedes)\**:\**(.+)$", re.MULTILINE | re.IGNORECASE
)
_NUMBERING = re.compile(r"^(?:ADR[- ]?\d+[.:]?|\d+[.:]|0\d+) *(?:[-–—] )?", re.IGNORECASE)
_CHOSEN = re.compile(r'Chosen option: *["“](.{1,400}?)["”](?=[,.]|$| because)', re.IGNORECASE)
_PATH = re.compile(r"`([^`\n]{1,300}\.\w{1,8})`")
_MARKUP = re.compile(r"\\([^\w\s]|_)|\[([^\[\]]{0,300})\]\([^()]{0,500}\)|[`*]")
_STATUSES = {
    "accepted": "active", "approved": "active", "adopted": "active", "implemented": "active",
    "superseded": "superseded", "superceded": "superseded", "deprecated": "invalidated",
}  # fmt: skip


class RecordReader:
    assistant = "record"

    def folders(self, host: Host) -> list[Path]:
        return []

    def find(self, host: Host) -> Iterator[Path]:
        for folder in FOLDERS if host.roots else ():
            files = sorted((host.roots[0] / folder).glob("*.md"))
            yield from filter(None, (self.source_of(path, host) for path in files))

    def source_of(self, changed: Path, host: Host) -> Path | None:
        if changed.suffix != ".md" or "template" in changed.name.lower() or not host.roots:
            return None
        root = host.roots[0]
        usual = any(changed.parent == root / folder for folder in FOLDERS)
        return changed if usual and changed.resolve().is_relative_to(root) else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return False

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        """A record is a document: it stands as it is now, and goes when its file does."""
        session = f"record-{stable_id(path)}"
        root = next(
            path.parents[depth]
            for folder in sorted(FOLDERS, key=len, reverse=True)
            if path.parent.as_posix().endswith(f"/{folder}") and (depth := folder.count("/") + 1)
        )
        batch = Batch({}, str(root), restarted=True, replaces_session=session)
        with suppress(FileNotFoundError), path.open("rb") as file:
            content = file.read(MAX_RECORD_BYTES + 1)
            text = with_line_feeds(decode(content))
            if len(content) > MAX_RECORD_BYTES:
                batch.problems.append(Problem("oversized", f"over {MAX_RECORD_BYTES:,} bytes"))
            elif statement := _statement(text, path.relative_to(root).as_posix()):
                at = _date(text, path)
                event_id = stable_id(session, statement.label, at)
                batch.events.append(Event(event_id, self.assistant, session, at, 0, statement))
        yield batch


def _plain(markdown: str) -> str:
    return " ".join(_MARKUP.sub(lambda found: found[1] or found[2] or "", markdown).split())


def _fields(text: str, name: str) -> list[str]:
    return [value.strip(" \"'") for key, value in _FIELD.findall(text) if key.lower() == name]


def _statement(text: str, own_path: str) -> Statement | None:
    _, *parts = _HEADING.split(text)
    sections = {
        name.strip().lower(): body for name, body in zip(parts[1::3], parts[2::3], strict=True)
    }

    def opening(*names: str) -> str:
        body = next((sections[name] for name in names if name in sections), "")
        return _plain(body.strip().partition("\n\n")[0])

    decided = opening("decision outcome", "decision")
    word = re.search(
        "[a-z]+", (next(iter(_fields(text, "status")), "") or opening("status")).lower()
    )
    status = _STATUSES.get(word[0]) if word else "active"
    if not (decided and status and parts[0] == "#"):
        return None
    label = _NUMBERING.sub("", _plain(parts[1]))
    if (chosen := _CHOSEN.search(decided)) and chosen[1].lower() not in label.lower():
        label = f"{label}: {chosen[1]}"
    reason = decided[chosen.end() if chosen else 0 :].partition(" because ")[2]
    reason = reason or re.split(r"(?<=[.!?]) ", opening("context"))[0]
    return Statement(
        "decision",
        label,
        quote=decided,
        status=status,
        rationale=reason.removesuffix("."),
        files=(*_PATH.findall(text), own_path),
        replaces=tuple(wording_key(_plain(old)) for old in _fields(text, "supersedes")),
    )


def _date(text: str, path: Path) -> float:
    for written in _fields(text, "date"):
        with suppress(ValueError):
            stated = datetime.fromisoformat(written)
            return stated.replace(tzinfo=stated.tzinfo or UTC).timestamp()
    # In a fresh clone every file is new, and an old record would outrank every later decision.
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        command = ["git", "log", "-1", "--no-show-signature", "--format=%at", "--", path.name]
        logged = subprocess.run(
            command, cwd=path.parent, stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
        return float(logged.stdout)
    return path.stat().st_mtime
