"""How well line origins survive: `python -m tests.benchmarks.anchors FOLDER`.

Each transcript's edits are replayed into a scratch tree while the true author of every line is
tracked with difflib. What an edit replaced, if it is not there yet, is added as someone else's
text. The files are then disturbed, and the real importer and look-up are asked about every line.
"""

from __future__ import annotations

import argparse
import difflib
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tokenmizer_lsp.assistants.registry import reader_for
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Edit, Hunk
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.workspace import paths

_DISTINCTIVE_CHARS = 20
_WIDTH = 60
_IMPORT = re.compile(r"\s*(?:import|from \S+ import|use |package |#include)")


class Line(NamedTuple):
    text: str
    authors: frozenset[str] = frozenset()
    """The edits that wrote it: none for someone else's line, several for a joined one."""
    distinctive: bool = False


Files = dict[str, list[Line]]
Disturbance = Callable[[list[Line], list[str], random.Random], list[Line]]


def replayed(transcript: Path) -> Files:
    files: Files = {}
    batches = list(reader_for(transcript).read(transcript, {}, lambda _: True))
    roots = [batch.folder for batch in batches[:1]]
    events = {event.id: event for batch in batches for event in batch.events}
    for event in sorted(events.values(), key=lambda event: (event.at, event.order)):
        edit = event.body
        if not isinstance(edit, Edit) or not (path := paths.relative(edit.path, event.cwd, roots)):
            continue
        lines = files.pop(path, [])
        if edit.change == "delete":
            continue
        if edit.change == "create" and edit.hunks:
            lines = _rewritten(lines, edit.hunks[0].new, event.id)
        else:
            for hunk in edit.hunks:
                lines = _applied(lines, hunk, event.id)
        files[paths.relative(edit.moved_to, event.cwd, roots) or path] = lines
    return {path: _with_distinctive(lines) for path, lines in files.items() if lines}


def _rewritten(old: list[Line], new_text: str, author: str) -> list[Line]:
    new = new_text.splitlines()
    lines = [Line(text, frozenset([author])) for text in new]
    bare = ([_bare(line.text) for line in old], [_bare(text) for text in new])
    for source, target, size in difflib.SequenceMatcher(None, *bare, False).get_matching_blocks():
        for step in range(size):
            lines[target + step] = old[source + step]._replace(text=new[target + step])
    return lines


def _applied(lines: list[Line], hunk: Hunk, author: str) -> list[Line]:
    old = hunk.old.splitlines()
    matcher = difflib.SequenceMatcher(
        None, [*map(_bare, old)], [_bare(x.text) for x in lines], False
    )
    at, found, size = matcher.find_longest_match()
    known = sum(len(text.strip()) for text in old[at : at + size])
    if not old or (size < len(old) and known < 60):
        return [*lines, *_rewritten([Line(text) for text in old], hunk.new, author)]
    # The replay holds only pieces of the file, so the old text may be there in part.
    start = max(found - at, 0) if size < len(old) else found
    end = found + len(old) - at
    there = lines[start:end]
    before = [
        line._replace(authors=frozenset()) if "" in line.authors else line
        for line in _rewritten(there, hunk.old, "")
    ]
    kept = {_bare(text) for text in old}
    above = [line for line in lines[start:found] if _bare(line.text) not in kept]
    below = [line for line in lines[found + size : end] if _bare(line.text) not in kept]
    return [*lines[:start], *above, *_rewritten(before, hunk.new, author), *below, *lines[end:]]


def _bare(text: str) -> str:
    return "".join(text.split())


def _with_distinctive(lines: list[Line]) -> list[Line]:
    counts = Counter(_bare(line.text) for line in lines)
    return [
        line._replace(
            distinctive=len(bare := _bare(line.text)) >= _DISTINCTIVE_CHARS
            and counts[bare] == 1
            and not _IMPORT.match(line.text)
        )
        for line in lines
    ]


def shift(lines: list[Line], foreign: list[str], chance: random.Random) -> list[Line]:
    """Move a block, insert code from other files about every 15 lines, and alter 3% of lines."""
    first, second = sorted(chance.randrange(len(lines)) for _ in range(2))
    result: list[Line] = []
    for line in (*lines[:first], *lines[second:], *lines[first:second]):
        if foreign and chance.random() < 1 / 15:
            start = chance.randrange(len(foreign))
            result += map(Line, foreign[start : start + chance.randint(1, 8)])
        words = list(re.finditer(r"\w+", line.text))
        if words and chance.random() < 0.03:
            end = chance.choice(words).end()
            line = Line(f"{line.text[:end]}2{line.text[end:]}")
        result.append(line)
    return result


def reformat(lines: list[Line], _: list[str], chance: random.Random) -> list[Line]:
    """Change the indentation, quotes and spacing, join lines that continue, and wrap long ones."""
    result: list[Line] = []
    for line in lines:
        text = line.text.replace("    ", "  ").replace("\t", "    ").replace('"', "'")
        line = line._replace(text=text.replace(" = ", "="))
        continues = bool(result) and result[-1].text.endswith(("(", "[", ","))
        if continues and text.strip() and chance.random() < 0.5:
            last = result.pop()
            joined = f"{last.text} {line.text.strip()}"
            result.append(
                Line(joined, last.authors | line.authors, last.distinctive or line.distinctive)
            )
        elif len(text) > _WIDTH and "(" in text:
            for piece in re.split(r"(?<=\()|(?<=, )", line.text):
                distinctive = line.distinctive and any(map(str.isalnum, piece))
                result.append(line._replace(text=f"    {piece}", distinctive=distinctive))
        else:
            result.append(line)
    return result


STAGES: dict[str, tuple[Disturbance, ...]] = {
    "as written": (),
    "shifted": (shift,),
    "shifted, reformatted, renamed": (shift, reformat),
}


def measure(transcripts: list[Path], seed: int = 0) -> dict[str, Counter[str]]:
    sessions = {transcript: files for transcript in transcripts if (files := _tried(transcript))}
    counts = {stage: Counter[str]() for stage in STAGES}
    chance = random.Random(seed)
    for transcript, files in sessions.items():
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["TOKENMIZER_LSP_HOME"] = os.path.join(scratch, "data")
            for stage, disturbances in STAGES.items():
                disturbed = {}
                for path, lines in files.items():
                    foreign = list(_foreign(files, path))
                    for disturb in disturbances:
                        lines = disturb(lines, foreign, chance)
                    disturbed[path] = lines
                root = Path(scratch, str(len(disturbances)))
                _count(transcript, root, disturbed, reformat in disturbances, counts[stage])
    return counts


def _tried(transcript: Path) -> Files:
    try:
        return replayed(transcript)
    except UserError:
        return {}


def _foreign(files: Files, path: str) -> Iterator[str]:
    """The session's other files of the same language: code as like this file's as there is."""
    for other, lines in files.items():
        if other != path and Path(other).suffix == Path(path).suffix:
            yield from (line.text for line in lines)


def _count(transcript: Path, root: Path, files: Files, rename: bool, counts: Counter[str]) -> None:
    def git(*arguments: str) -> None:
        identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
        plain = {"PATH": os.environ.get("PATH", ""), "GIT_CONFIG_NOSYSTEM": "1"}
        subprocess.run(
            ["git", "-C", str(root), *identity, *arguments],
            check=True,
            capture_output=True,
            env=plain,
        )

    for path, lines in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        ending = "\r\n" if rename else "\n"
        (root / path).write_bytes("".join(line.text + ending for line in lines).encode())
    if rename:
        git("init")
        git("add", "--force", ".")
        git("commit", "-m", "Before")
        moved = {path: f"moved-{number}{Path(path).suffix}" for number, path in enumerate(files)}
        for old, new in moved.items():
            (root / old).rename(root / new)
        git("add", "--force", "--all", ".")
        git("commit", "-m", "After")
        files = {moved[path]: lines for path, lines in files.items()}
    memory = Memory(root)
    memory.ingest([str(transcript)], False)
    for path, lines in files.items():
        writers = memory.lookup().writers(path)
        counts["files"] += 1
        for number, line in enumerate(lines):
            if not line.text.strip():
                continue
            writer = writers.get(number)
            right = writer is not None and writer.id in line.authors
            for kind in _kinds(line):
                counts[kind] += 1
                counts[f"{kind} right"] += right
                counts[f"{kind} wrong"] += writer is not None and not right


def _kinds(line: Line) -> tuple[str, ...]:
    if not line.authors:
        return ("other",)
    return ("written", "distinctive") if line.distinctive else ("written",)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure how well line origins survive.")
    parser.add_argument("folder", type=Path, help="a folder of .jsonl transcripts")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    results = measure(sorted(arguments.folder.rglob("*.jsonl")), arguments.seed)
    if not any(counts["files"] for counts in results.values()):
        parser.error(f"no transcript in {arguments.folder} has an edit")
    for stage, counts in results.items():
        print(f"{stage} ({counts['files']} files)")
        for kind, outcome, meaning in (
            ("distinctive", "right", "distinctive lines get their origin"),
            ("written", "right", "written lines of any kind get their origin"),
            ("written", "wrong", "written lines get another edit's"),
            ("other", "wrong", "other lines get an origin"),
        ):
            share = counts[f"{kind} {outcome}"] / max(counts[kind], 1)
            print(f"  {share:6.1%} of {counts[kind]:6,} {meaning}")


if __name__ == "__main__":
    main()
