"""Transcripts, decision records, settings and rules, as people and other programs save them."""

import json
import os
import unicodedata

import pytest

from tests.assistants.reading import read, write_json
from tests.fuzz.seeds import FIXTURES
from tests.support.server import cli
from tokenmizer_lsp.assistants.records import RecordReader
from tokenmizer_lsp.base.events import Prompt
from tokenmizer_lsp.base.settings import load_settings
from tokenmizer_lsp.compact.rules import load_rules

WAYS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "blank-lines": lambda text: f"\n\n{text}\n \n".encode(),
}
TRANSCRIPTS = [
    *(path for path in sorted(FIXTURES.glob("fuzz/transcripts/*")) if "rows" not in path.name),
    FIXTURES / "transcripts" / "aider.md",
    FIXTURES / "transcripts" / "copilot-cli-agent.jsonl",
]
each_way = pytest.mark.parametrize("saved", WAYS.values(), ids=WAYS)


def written(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    os.utime(path, (1e9, 1e9))
    return path


def found_in(path, data):
    reading = read(written(path, data))
    return reading.reader.assistant, [(e.at, e.body) for e in reading.events], reading.problems


@each_way
@pytest.mark.parametrize("source", TRANSCRIPTS, ids=lambda path: path.name)
def test_a_transcript_gives_the_same_events(source, saved, tmp_path):
    path, text = tmp_path / source.name, source.read_text("utf-8")
    assistant, events, _ = found_in(path, text.encode())
    assert events
    assert found_in(path, saved(text)) == (assistant, events, [])


@pytest.mark.parametrize("name", ["gemini.json", "copilot-chat.json", "chat-openai.json"])
def test_the_order_of_keys_does_not_matter(name, tmp_path):
    data = (FIXTURES / "fuzz" / "transcripts" / name).read_bytes()
    backwards = json.loads(data, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    path = tmp_path / name
    assert found_in(path, json.dumps(backwards).encode()) == found_in(path, data)


def test_a_broken_document_is_reported_with_its_line(tmp_path):
    text = '{"messages": [\n{"role": "user",\n "content": "Hello" oops}\n]}\n'
    *_, problems = found_in(tmp_path / "chat.json", text.encode())
    assert [problem.detail for problem in problems] == ["not valid JSON (line 3)"]


def test_a_message_of_an_unknown_type_is_reported(tmp_path):
    session = {"projectHash": "0", "messages": [{"id": "1", "type": "User", "content": "Hello"}]}
    problems = read(write_json(tmp_path / "session.json", session)).problems
    assert [problem.detail for problem in problems] == ["message 1: unknown record type `User`"]


@pytest.mark.parametrize("time", ["1778666400", "1778666400000", "2026-05-13 12:00:00+02:00"])
def test_a_time_may_be_written_as_text(time, tmp_path):
    chat = [{"role": "user", "content": "Hello", "timestamp": time}]
    (event,) = read(write_json(tmp_path / "chat.json", chat)).events
    assert (event.at, event.body) == (1778666400, Prompt("Hello"))


def test_words_are_found_however_their_accents_are_stored(shop):
    cli(shop, "remember", unicodedata.normalize("NFD", "Prices come from the crèmerie feed"))
    assert len(json.loads(cli(shop, "search", "crèmerie", "--json").stdout)["nodes"]) == 1


@each_way
def test_a_decision_record_gives_the_same_decision(saved, tmp_path):
    text = "# 2. Café 价格\n\nDate: 2026-05-13\n\n## Decision\n\nIn cents.\n\nMore.\n"
    path = written(tmp_path / "docs" / "adr" / "2.md", saved(text))
    (decision,) = read(path, reader=RecordReader()).bodies()
    assert (decision.label, decision.quote) == ("Café 价格", "In cents.")


@each_way
def test_settings_are_the_same(saved, tmp_path):
    text = '# Ours\nexcludePaths = ["café/**", "秘密/*"]\ncodeLens = false\n'
    written(tmp_path / ".tokenmizer.toml", saved(text))
    settings, problems = load_settings(tmp_path)
    assert (settings.exclude_paths, settings.code_lens) == (["café/**", "秘密/*"], False)
    assert problems == []


@each_way
def test_a_rule_is_the_same(saved, tmp_path):
    rule = {"id": "a", "family": "b", "match": {"argv0": ["déployer"]}, "description": None}
    text = json.dumps({**rule, "summarize": {"head": 4.0}}, indent=1, ensure_ascii=False)
    written(tmp_path / ".tokenjuice" / "rules" / "a.json", saved(text))
    rules, problems = load_rules(tmp_path)
    assert (rules["a"].match.argv0, rules["a"].window, problems) == (("déployer",), (4, 6), [])


@pytest.mark.parametrize("pattern", ["secrets\\", "!", "[z-a]", "*a" * 30])
def test_a_mistyped_pattern_is_named_and_the_others_apply(pattern, tmp_path):
    written(tmp_path / ".tokenmizer.toml", f"excludePaths = ['{pattern}', '*.env']".encode())
    settings, (problem,) = load_settings(tmp_path)
    assert settings.exclude_paths == ["*.env"]
    assert problem.endswith(f"excludePaths: {pattern!r} is not a usable pattern")
