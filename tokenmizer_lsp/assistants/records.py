"""Decision records in the repository: those that `share` writes, MADR's and Nygard's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tokenmizer_lsp.assistants.parsing.reader import Batch, Belongs, Cursor, Machine
from tokenmizer_lsp.base.decoding import decode
from tokenmizer_lsp.base.events import Event, Problem, Statement, stable_id
from tokenmizer_lsp.workspace.git import run_git

FOLDERS = (
    "docs/decisions", "docs/adr", "docs/adrs", "doc/adr", "doc/decisions",
    "docs/architecture/decisions", "doc/architecture/decisions", "adr", "decisions",
)  # fmt: skip
MAX_RECORD_BYTES = 200_000

_FIELD = re.compile(r"(status|date|supersedes) ?:(.+)", re.IGNORECASE)
_NUMBERING = re.compile(r"^(?:ADR[- ]?\d+[.:]?|\d+[.:]|0\d+) *(?:[-–—] )?", re.IGNORECASE)
_CHOSEN = re.compile(r'Chosen option: *["“](.{1,400}?)["”](?=[,.]|$| because)', re.IGNORECASE)
_PATH = re.compile(r".{1,300}\.\w{1,8}")
_STATUSES = {
    "accepted": "active", "approved": "active", "adopted": "active", "implemented": "active",
    "superseded": "superseded", "superceded": "superseded", "deprecated": "invalidated",
}  # fmt: skip


def session_of(path: Path) -> str:
    return f"record-{stable_id(path)}"


class RecordReader:
    assistant = "record"

    def folders(self, host: Machine) -> list[Path]:
        return []

    def find(self, host: Machine) -> Iterator[Path]:
        for folder in FOLDERS if host.roots else ():
            files = sorted((host.roots[0] / folder).glob("*.md"))
            yield from filter(None, (self.source_of(path, host) for path in files))

    def source_of(self, changed: Path, host: Machine) -> Path | None:
        if changed.suffix != ".md" or "template" in changed.name.lower() or not host.roots:
            return None
        root = host.roots[0]
        usual = any(changed.parent == root / folder for folder in FOLDERS)
        return changed if usual and changed.resolve().is_relative_to(root) else None

    def recognises(self, path: Path, head: bytes) -> bool:
        return False

    def read(self, path: Path, cursor: Cursor, belongs: Belongs) -> Iterator[Batch]:
        """A record is a document: it stands as it is now, and goes when its file does."""
        session = session_of(path)
        root = next(
            path.parents[depth]
            for folder in sorted(FOLDERS, key=len, reverse=True)
            if path.parent.as_posix().endswith(f"/{folder}") and (depth := folder.count("/") + 1)
        )
        batch = Batch({}, str(root), restarted=True, replaces_session=session)
        with suppress(FileNotFoundError), path.open("rb") as file:
            content = file.read(MAX_RECORD_BYTES + 1)
            if len(content) > MAX_RECORD_BYTES:
                batch.problems.append(Problem("oversized", f"over {MAX_RECORD_BYTES:,} bytes"))
            elif statement := _statement(
                record := _parsed(decode(content)), path.relative_to(root).as_posix()
            ):
                at = _date(record, path)
                event_id = stable_id(session, statement.label, at)
                batch.events.append(Event(event_id, self.assistant, session, at, 0, statement))
        yield batch


class _Record(NamedTuple):
    title: str
    openings: dict[str, str]
    """The first paragraph under each heading, by the heading in lower case."""
    fields: dict[str, list[str]]
    """The lines of the form `Status: accepted`, in the front matter or the text."""
    paths: list[str]


def _parsed(markdown: str) -> _Record:
    from markdown_it import MarkdownIt

    record, heading = _Record("", {}, {}, []), ""
    for opener, token in pairwise(MarkdownIt("commonmark", {"html": False}).parse(markdown)):
        if token.type != "inline":
            continue
        pieces = token.children or []
        codes = (piece.content for piece in pieces if piece.type == "code_inline")
        record.paths.extend(filter(_PATH.fullmatch, codes))
        plain = "".join("\n" if one.type.endswith("break") else one.content for one in pieces)
        for field in filter(None, map(_FIELD.match, plain.split("\n"))):
            record.fields.setdefault(field[1].lower(), []).append(field[2].strip(" \"'"))
        plain = " ".join(plain.split())
        if opener.type != "heading_open":
            record.openings.setdefault(heading, plain)
        elif opener.tag == "h1" and not record.title:
            record = record._replace(title=plain)
        else:
            heading = plain.lower()
    return record


def _statement(record: _Record, own_path: str) -> Statement | None:
    opening = record.openings.get
    decided = opening("decision outcome") or opening("decision")
    word = re.search("[a-z]+", record.fields.get("status", [opening("status", "")])[0].lower())
    status = _STATUSES.get(word[0]) if word else "active"
    if not (decided and status and record.title):
        return None
    label = _NUMBERING.sub("", record.title)
    if (chosen := _CHOSEN.search(decided)) and chosen[1].lower() not in label.lower():
        label = f"{label}: {chosen[1]}"
    reason = decided[chosen.end() if chosen else 0 :].partition(" because ")[2]
    reason = reason or re.split(r"(?<=[.!?]) ", opening("context", ""))[0]
    return Statement(
        "decision",
        label,
        quote=decided,
        status=status,
        rationale=reason.removesuffix("."),
        files=(*record.paths, own_path),
        replaces=tuple(record.fields.get("supersedes", ())),
    )


def _date(record: _Record, path: Path) -> float:
    for written in record.fields.get("date", ()):
        with suppress(ValueError):
            stated = datetime.fromisoformat(written)
            return stated.replace(tzinfo=stated.tzinfo or UTC).timestamp()
    # In a fresh clone every file is new, and an old record would outrank every later decision.
    logged = (run_git(path.parent, "log", "-1", "--format=%at", paths=[path.name]) or "").strip()
    return float(logged) if logged.isdigit() else path.stat().st_mtime
