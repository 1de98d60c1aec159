"""What holds for every appended format, however its bytes arrive."""

import json
import random
import tracemalloc

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.assistants.reading import FIXTURES, Reading, fixture, read, records_of, write_lines
from tokenmizer_lsp.assistants.parsing import tailing
from tokenmizer_lsp.assistants.registry import reader_for
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.base.events import Prompt, Prose

LOGS = sorted(path.name for path in FIXTURES.glob("*.jsonl") if "opencode" not in path.name)


def prompt(words):
    record = {"type": "user", "uuid": words[:9], "sessionId": "s", "cwd": "/tmp/shop"}
    return json.dumps({**record, "message": {"content": words}}).encode() + b"\n"


def copy_of(name, folder):
    """Gemini CLI records the working folder beside its logs."""
    (folder / ".project_root").write_text("/tmp/shop")
    return fixture(name, folder / "chats" / name)


def grown(path, pieces, reader):
    reading = Reading(path, reader)
    path.write_bytes(b"")
    for piece in pieces:
        with path.open("ab") as file:
            file.write(piece)
        reading.read()
    return reading


@pytest.mark.parametrize("name", LOGS)
def test_line_by_line_equals_all_at_once(name, tmp_path):
    whole = read(copy_of(name, tmp_path))
    data = whole.path.read_bytes()
    stepped = grown(whole.path, data.splitlines(keepends=True), whole.reader)
    assert (stepped.events, stepped.usage, stepped.problems) == (whole.events, whole.usage, [])
    assert stepped.bytes_read == len(data)
    cursor = json.dumps(stepped.cursor)
    assert len(cursor) < 2500
    assert not any(word in cursor for word in ("discount ", "check.py", "total", "README"))
    places = [(event.at, event.order) for event in whole.events]
    assert places == sorted(set(places))


@settings(suppress_health_check=list(HealthCheck))
@given(name=st.sampled_from(LOGS), shares=st.lists(st.floats(0, 1), max_size=12))
def test_any_cuts_equal_all_at_once(name, shares, tmp_path):
    whole = read(copy_of(name, tmp_path))
    data = whole.path.read_bytes()
    cuts = [0, *sorted(int(share * len(data)) for share in shares), len(data)]
    stepped = grown(whole.path, map(data.__getitem__, map(slice, cuts, cuts[1:])), whole.reader)
    assert (stepped.events, stepped.usage, stepped.problems) == (whole.events, whole.usage, [])


def test_a_reader_stopped_after_any_batch_goes_on_from_its_cursor(monkeypatch):
    whole = read(fixture("codex-legacy.jsonl"))
    monkeypatch.setattr(tailing, "BATCH_BYTES", 3000)
    cursor, events, reads = {}, [], 0
    while batch := next(whole.reader.read(whole.path, cursor, bool), None):
        cursor, events, reads = batch.cursor, events + batch.events, reads + 1
    assert reads > 5
    assert events == whole.events


@pytest.mark.parametrize("name", ["claude-code.jsonl", "codex-legacy.jsonl", "gemini-cli.jsonl"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: zstandard.compress(text.encode()),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
    ],
    ids=[
        *("zstandard", "bom", "utf-16", "utf-16-le", "crlf", "blank-lines", "no-final-newline"),
        *("cr", "utf-16-cr"),
    ],
)
def test_other_ways_to_save_a_file_give_the_same_events(name, saved, tmp_path):
    path = tmp_path / "séance 1.jsonl"
    path.write_bytes(saved(fixture(name).read_text("utf-8")))
    reading = read(path)
    assert (reading.events, reading.problems) == (read(fixture(name)).events, [])


def test_a_call_is_found_again_in_a_growing_compressed_file(tmp_path):
    whole = read(fixture("codex-legacy.jsonl"))
    frames = map(zstandard.compress, whole.path.read_bytes().splitlines(keepends=True))
    assert grown(tmp_path / "r.jsonl.zst", frames, whole.reader).events == whole.events


def test_damaged_lines_are_counted_and_the_rest_is_read(tmp_path):
    path = tmp_path / "s.jsonl"
    damaged = [b'{"type": "user", hunter2\n', b"[1]\n", b"[" * 100_000 + b"\n", b'{"type":"new"}\n']
    odd = [prompt("bad \ud83d half"), prompt("bad ? byte").replace(b"?", b"\xff")]
    path.write_bytes(b"".join([prompt("first"), *damaged, *odd, prompt("last")[:30]]))
    reading = read(path)
    assert reading.texts(Prompt) == ["first", "bad \ufffd half", "bad \ufffd byte"]
    assert [(problem.kind, problem.detail) for problem in reading.problems] == [
        ("malformed", "line 2: not valid JSON"),
        ("malformed", "line 3: not a JSON object"),
        ("malformed", "line 4: nested too deeply"),
        ("unknown", "line 5: unknown record type `new`"),
    ]
    with path.open("ab") as file:
        file.write(prompt("last")[30:])
    assert [event.body for event in reading.read()] == [Prompt("last")]


def test_an_oversized_line_is_skipped_once_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(tailing, "MAX_LINE_BYTES", 1 << 20)
    huge, path = prompt("x" * (24 << 20)), tmp_path / "s.jsonl"
    pieces = [prompt("first") + huge[: 12 << 20], huge[12 << 20 :] + prompt("last")]
    tracemalloc.start()
    reading = grown(path, pieces, reader_for(fixture("claude-code.jsonl")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reading.texts(Prompt) == ["first", "last"]
    assert [(p.kind, p.detail) for p in reading.problems] == [
        ("oversized", "line 2: longer than 1 MB")
    ]
    assert peak < 6 << 20


@pytest.mark.parametrize("replacement", [["new"], ["one", "owt"], ["one", "2nd", "three"]])
def test_a_shrunk_or_replaced_file_is_read_from_its_start(replacement, tmp_path):
    path = tmp_path / "s.jsonl"
    path.write_bytes(prompt("one") + prompt("two"))
    reading = read(path)
    (tmp_path / "next").write_bytes(b"".join(map(prompt, replacement)))
    (tmp_path / "next").replace(path)
    assert [event.body.text for event in reading.read()] == replacement


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


@pytest.mark.parametrize("name", LOGS)
def test_fields_of_the_wrong_type_never_stop_a_read_or_reach_an_event(name, tmp_path):
    chance, reader = random.Random(name), reader_for(fixture(name))
    last = [body for body in read(fixture(name)).bodies() if isinstance(body, Prose)][-1]
    wrong = [None, 7, -1e300, 10**30, True, "", "text", [], [[]], [7], {}, {"type": {}}]
    for _ in range(25):
        records = records_of(name)
        for record in records[1:]:
            if last.text not in json.dumps(record) and "session_meta" not in record.values():
                holder, key = chance.choice(list(places_in(record)))
                holder[key] = chance.choice(wrong)
        reading = read(write_lines(tmp_path / name, records), reader=reader)
        assert last in reading.bodies()
        assert not any("discount" in problem.detail for problem in reading.problems)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"name,price\n", "not a transcript"),
        (b'{"name": "shop"}', "not a transcript"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 20, "damaged zstandard data"),
        (None, "Cannot read"),
    ],
)
def test_a_file_that_is_no_transcript_is_named_with_the_cause(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "notes").write_bytes(content)
    with pytest.raises(UserError, match=cause) as caught:
        reader_for(tmp_path / "notes")
    assert "notes" in str(caught.value)


@pytest.mark.parametrize("name", LOGS)
def test_a_log_saved_as_one_array_reads_as_its_lines_do(name, tmp_path):
    path = fixture(name, tmp_path / name)
    by_line = read(path)
    path.write_text(json.dumps(records_of(name), indent=2 * (len(name) % 2) or None))
    as_array = read(path)
    assert as_array.reader.assistant == by_line.reader.assistant
    assert [(e.id, e.body) for e in as_array.events] == [(e.id, e.body) for e in by_line.events]
    assert len(as_array.problems) == len(by_line.problems)


def test_a_log_may_turn_into_an_array_and_back(tmp_path):
    records = [
        {"role": "user", "message": {"content": [{"text": words}]}} for words in ("A", "B", "C")
    ]
    reading = read(write_lines(tmp_path / "cursor.jsonl", records[:1]))
    reading.path.write_text(json.dumps(records[:2]))
    assert reading.read()[-1].body == Prompt("B")
    assert reading.read() == []
    write_lines(reading.path, records)
    assert reading.read()[-1].body == Prompt("C")
    assert len({event.id for event in reading.events}) == 3
