"""Reading a source as the importer does, with the cursor stored as JSON between reads."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec

from tokenmizer_lsp.assistants.registry import reader_for
from tokenmizer_lsp.base.events import Event, Rewind
from tokenmizer_lsp.base.turns import split_turns

FIXTURES = Path(__file__).parent.parent / "fixtures" / "transcripts"


class Reading:
    def __init__(self, path, reader=None, belongs=lambda folder: True):
        self.path, self.reader, self.belongs = path, reader or reader_for(path), belongs
        self.cursor, self.folder, self.bytes_read = {}, "", 0
        self.events, self.usage, self.problems = [], [], []

    def read(self):
        """The events that are new."""
        known = len(self.events)
        for batch in self.reader.read(self.path, self.cursor, self.belongs):
            self.cursor = json.loads(json.dumps(batch.cursor))
            # Decoding checks each field's type, as reading the journal back would.
            self.events += msgspec.json.decode(msgspec.json.encode(batch.events), type=list[Event])
            self.usage += batch.usage
            self.problems = ([] if batch.restarted else self.problems) + batch.problems
            self.folder = batch.folder or self.folder
            self.bytes_read += batch.bytes_read
        return self.events[known:]

    def bodies(self, *kinds):
        return [event.body for event in self.events if not kinds or type(event.body) in kinds]

    def texts(self, *kinds):
        return [body.text for body in self.bodies(*kinds)]


def read(path, **options):
    reading = Reading(path, **options)
    reading.read()
    return reading


def fixture(name, destination=None):
    if destination is None:
        return FIXTURES / name
    destination.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copyfile(FIXTURES / name, destination))


def records_of(name):
    return [json.loads(line) for line in fixture(name).read_text("utf-8").splitlines()]


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1), "utf-8")
    return path


def abandoned_prompts(events):
    thread = sorted({e.id: e for e in events}.values(), key=lambda event: (event.at, event.order))
    rewinds = [event for event in thread if isinstance(event.body, Rewind)]
    turns = split_turns(thread, rewinds=rewinds)
    return [turn.prompt.text for turn in turns if turn.abandoned and turn.prompt]


def opencode_database(path):
    """The base story, a fork of it that goes on, and the fork's sub-agent."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE credential(value)")
        for row in records_of("opencode-rows.jsonl"):
            table = row.pop("table")
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}({', '.join(row)})")
            values = [json.dumps(one) if isinstance(one, dict) else one for one in row.values()]
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)
        db.commit()
    return path
