"""What is fuzzed. Each target takes its input's fields, and raises if a promise is broken."""

import json
import logging
import shutil
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

import msgspec

from tests.assistants.reading import read
from tests.fuzz import seeds
from tests.fuzz.mutation import PACKAGE, SEPARATOR, words_in
from tests.support.recordings import examine
from tokenmizer_lsp.assistants.parsing.fields import scrubbed
from tokenmizer_lsp.assistants.records import RecordReader
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Command, Hunk
from tokenmizer_lsp.base.secrets import MASK, mask
from tokenmizer_lsp.checks import checks_in, covers, shell
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.compact import classify
from tokenmizer_lsp.compact.engine import compact_output, reduce_output
from tokenmizer_lsp.compact.journal import for_journal
from tokenmizer_lsp.compact.layers.pipeline import LayerOptions, compress_text
from tokenmizer_lsp.compact.patterns import TooSlow
from tokenmizer_lsp.compact.rule_format import InvalidRule, parse_rule
from tokenmizer_lsp.compact.rules import built_in_rules, problems_in
from tokenmizer_lsp.extract.outline import outline


def transcript(folder, name, content):
    with suppress(UserError):
        reading = read(_saved_transcript(folder, name, content))
        assert all(event.session and 0 <= event.order < 2**63 for event in reading.events)
        msgspec.msgpack.encode([reading.cursor, reading.usage, reading.problems])
        assert not reading.read(), "an unchanged file gave more events"


def record(folder, content):
    path = folder / "docs" / "adr" / "1.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, "utf-8")
    assert len(read(path, reader=RecordReader()).events) <= 1


def command_line(folder, line):
    assert all(command.argv for command in shell.commands(line))
    classify.reason_to_leave(line)
    classify.choose(line, built_in_rules())
    checks = checks_in(line)[:8]
    for check in checks:
        covers(checks[0], check)


def failures(folder, command, exit_code, output):
    judged = examine(command, output, _number(exit_code))
    assert (judged.verdict == "failed") == bool(judged.failures)
    assert all(index < len(judged.failures) for run in judged.runs for index in run.failures)
    assert all(failure.message for failure in judged.failures)
    msgspec.msgpack.decode(msgspec.msgpack.encode(judged), type=Command)


def secrets(folder, text):
    masked = mask(text)
    assert masked == text or MASK in masked
    assert mask(masked) == masked


def compaction(folder, command, exit_code, output):
    code = _number(exit_code)
    text = compact_output(command, output, code, built_in_rules()).text
    assert len(text) <= len(output)
    assert text == output or not code or text.startswith("exit ")
    assert len(for_journal(command, output, code, 300)) <= 300


def layers(folder, name, budget, text):
    options = LayerOptions(
        name, max(_number(budget) or 0, 0) or None, "tax price", strip_comments=True
    )
    result = compress_text(text, options, built_in_rules(), lambda text: len(text) // 4)
    assert len(result.text) <= len(text)


def rule(folder, text, output):
    try:
        parsed = parse_rule(text, "rule.json", "project")
    except InvalidRule:
        assert problems_in("rule.json", text)
        return
    rules = {**built_in_rules(), parsed.id: parsed}
    classify.choose("git status -s", rules)
    with suppress(TooSlow):
        reduced = reduce_output(classify.RuleChoice(parsed), output, 1, rules, 2000).text
        assert reduced.startswith("exit 1") and len(reduced) <= 2000
        reduced.encode()


def edit(folder, path, old, new):
    declared, *_ = outline(path, [Hunk(old, new)])
    assert all(" " in entry for entry in declared)


def pipeline(folder, name, content):
    """The importer logs an exception and goes on, so the log is what shows one."""
    path = _saved_transcript(folder, name, content)
    memory = Memory(folder)
    try:
        with _logged_exceptions_raised(), suppress(UserError):
            memory.ingest([str(path)], False)
            dispatch.run(memory, "resume", {})["text"].encode()
    finally:
        memory.store.close()
        shutil.rmtree(memory.folder, ignore_errors=True)


def _number(written):
    return int(written) if written.removeprefix("-").isdecimal() and len(written) < 12 else None


def _saved_transcript(folder, name, content):
    """A name that ends in `-rows.jsonl` stands for a database, written as one row to a line."""
    path = folder / ("".join(c for c in name[:60] if c.isalnum() or c in "._-").strip(".") or "a")
    path.unlink(missing_ok=True)
    if not name.endswith("-rows.jsonl"):
        # A replacement character stands for any byte that is not UTF-8.
        path.write_bytes(content.encode().replace("\ufffd".encode(), b"\xff"))
        return path
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("BEGIN")
        for line in content.split("\n"):
            with suppress(Exception):
                row = json.loads(line)
                table, columns = row.pop("table"), list(row)
                keyed = f"{columns[0]} PRIMARY KEY, " + ", ".join(columns[1:])
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}({keyed})")
                values = [json.dumps(v) if isinstance(v, dict | list) else v for v in row.values()]
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)
        db.commit()
    return path


@contextmanager
def _logged_exceptions_raised():
    logger, handler, logged = logging.getLogger("tokenmizer_lsp"), logging.Handler(), []
    handler.emit = logged.append
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
    for entry in logged:
        if entry.exc_info:
            raise entry.exc_info[1]


class Target(NamedTuple):
    check: Callable[..., None]
    seeds: Callable[[], Iterable[str]]
    sources: tuple[str, ...]
    """The files whose coverage guides the fuzzer, and whose strings the mutations draw on."""

    def other_modules(self):
        """Those that need no instrumenting, which is slow."""
        own = {path for pattern in self.sources for path in PACKAGE.glob(pattern)}
        others = (path.relative_to(PACKAGE.parent) for path in set(PACKAGE.rglob("*.py")) - own)
        return [".".join(path.with_suffix("").parts) for path in others]

    def words(self):
        return words_in(*self.sources)

    def run(self, folder, given):
        count = self.check.__code__.co_argcount - 1
        fields = scrubbed(given).split(SEPARATOR, count - 1)
        self.check(folder, *[""] * (count - len(fields)), *fields)


_SHELL = ("checks/*.py",)
TARGETS = {
    target.check.__name__: target
    for target in (
        Target(transcript, seeds.transcripts, ("assistants/*.py", "assistants/parsing/*.py")),
        Target(record, seeds.records, ("assistants/records.py",)),
        Target(command_line, seeds.command_lines, (*_SHELL, "compact/classify.py")),
        Target(failures, seeds.runs, (*_SHELL, "checks/failures/*.py")),
        Target(secrets, seeds.secrets, ("base/secrets/*.py",)),
        Target(compaction, seeds.runs, ("compact/*.py",)),
        Target(layers, seeds.documents, ("compact/layers/*.py", "compact/json_digest.py")),
        Target(rule, seeds.rules, ("compact/rule_format.py", "compact/patterns.py")),
        Target(edit, seeds.edits, ("extract/outline.py", "extract/manifests.py")),
        Target(pipeline, seeds.transcripts, ("extract/**/*.py", "assistants/parsing/tools.py")),
    )
}
