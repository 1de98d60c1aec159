"""Files that the real clients wrote."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.assistants.reading import (
    Reading,
    abandoned_prompts,
    fixture,
    opencode_database,
    read,
    records_of,
    write_json,
    write_lines,
)
from tokenmizer_lsp.assistants.parsing.databases import opened
from tokenmizer_lsp.assistants.parsing.reader import Machine
from tokenmizer_lsp.assistants.registry import READERS
from tokenmizer_lsp.base.events import (
    Answer,
    Command,
    Compaction,
    Delegation,
    Edit,
    Plan,
    Prompt,
    Prose,
    Todo,
)

STORIES = {
    "claude-code.jsonl": ("claude-code", ".claude/projects/-tmp-shop/s.jsonl"),
    "codex-classic.jsonl": ("codex", ".codex/sessions/2026/12/25/rollout-1.jsonl"),
    "codex-code-mode.jsonl": ("codex", ".codex/archived_sessions/rollout-1.jsonl"),
    "codex-legacy.jsonl": ("codex", ".codex/sessions/2026/12/25/rollout-1.jsonl"),
    "gemini-cli.jsonl": ("gemini-cli", ".gemini/tmp/shop/chats/session-1.jsonl"),
    "copilot-cli.jsonl": ("copilot-cli", ".copilot/session-state/s/events.jsonl"),
    "opencode": ("opencode", ".local/share/opencode/opencode.db"),
    "aider.md": ("aider", "shop/.aider.chat.history.md"),
}
REQUESTS = [
    "Add discount codes to the cart total. Do not add any new dependencies.",
    "Now document the codes in the README.",
]
STACKING = Answer("Should discount codes stack?", "One code only", "Simplest", ("Stack them",))


def install(name, home):
    path = home / STORIES[name][1]
    write_json(home / ".gemini/projects.json", {"projects": {"/tmp/shop": "shop"}})
    return opencode_database(path) if name == "opencode" else fixture(name, path)


def once_each(reading):
    return list({event.id: event.body for event in reading.events}.values())


@pytest.mark.parametrize("name", STORIES)
def test_the_base_story(name, home):
    reading = read(install(name, home))
    bodies = once_each(reading)
    assert (reading.reader.assistant, reading.problems) == (STORIES[name][0], [])
    assert reading.folder == (str(home / "shop") if name == "aider.md" else "/tmp/shop")
    assert [body.text for body in bodies if isinstance(body, Prompt)][:2] == REQUESTS
    edits = [body for body in bodies if isinstance(body, Edit)]
    assert [(edit.path.removeprefix("/tmp/shop/"), edit.change) for edit in edits] == [
        ("shop/discount.py", "create"),
        ("shop/cart.py", "update"),
        ("shop/discount.py", "update"),
        ("README.md", "update"),
    ]
    assert "RATES[code]" in edits[2].hunks[0].old
    assert "RATES[code.upper()]" in edits[2].hunks[0].new
    said = [body.text for body in bodies if isinstance(body, Prose)]
    assert sum("integer cents instead of floats" in text for text in said) == 1
    assert not any("RESUME-BLOCK" in repr(body) or "Open task" in repr(body) for body in bodies)
    if name != "aider.md":
        checks = [b for b in bodies if isinstance(b, Command) and b.command == "python3 check.py"]
        assert [(run.exit_code, run.output.strip().splitlines()[-1]) for run in checks] == [
            (1, "KeyError: 'save10'"),
            (0, "ok"),
        ]
    if name not in ("aider.md", "copilot-cli.jsonl"):
        statuses = {body.key: body.status for body in bodies if isinstance(body, Todo)}
        assert list(statuses.values()) == ["completed"] * 4


@pytest.mark.parametrize("name", STORIES)
def test_each_source_is_found_and_watched_by_its_reader_alone(name, home):
    path, host = install(name, home), Machine(home, {}, (home / "shop",))
    found = [(reader.assistant, source) for reader in READERS for source in reader.find(host)]
    assert found == [(STORIES[name][0], path)]
    claims = [(r.assistant, r.source_of(path, host)) for r in READERS if r.source_of(path, host)]
    assert claims == found


@pytest.mark.parametrize("name", STORIES)
def test_a_foreign_session_gives_nothing_until_it_is_wanted(name, home):
    wanted = set()
    reading = read(install(name, home), belongs=wanted.__contains__)
    assert (reading.events, reading.usage, reading.bytes_read) == ([], [], 0)
    assert list(reading.reader.read(reading.path, reading.cursor, wanted.__contains__)) == []
    wanted.update(("/tmp/shop", str(home / "shop")))
    assert reading.read() == read(reading.path).events


@pytest.mark.parametrize(
    ("variable", "name", "below"),
    [
        ("CLAUDE_CONFIG_DIR", "claude-code.jsonl", "projects/p/s.jsonl"),
        ("CODEX_HOME", "codex-legacy.jsonl", "sessions/2026/1/1/r.jsonl"),
        ("GEMINI_CLI_HOME", "gemini-cli.jsonl", ".gemini/tmp/p/chats/s.jsonl"),
        ("COPILOT_HOME", "copilot-cli.jsonl", "session-state/s/events.jsonl"),
    ],
)
def test_a_variable_moves_an_assistants_home(variable, name, below, home, tmp_path):
    path, host = fixture(name, tmp_path / below), Machine(home, {variable: str(tmp_path)})
    assert [source for reader in READERS for source in reader.find(host)] == [path]


@pytest.mark.parametrize("name", [name for name in STORIES if name.endswith(".jsonl")])
def test_usage_is_counted_once_for_each_reply(name):
    tokens = [usage.tokens for usage in read(fixture(name)).usage]
    assert len(tokens) == (18 if name == "gemini-cli.jsonl" else 15)


def test_claude_questions_plans_rewinds_and_own_commands():
    reading = read(fixture("claude-code-interactive.jsonl"))
    assert reading.bodies(Answer) == [STACKING]
    assert [plan.approved for plan in reading.bodies(Plan)] == [True]
    assert [run.command for run in reading.bodies(Command)] == ["git status --short"]
    assert len(reading.bodies(Prompt)) == 4
    assert abandoned_prompts(reading.events) == ["Rename total to grand_total."]
    agent = read(fixture("claude-code-agent.jsonl"))
    assert agent.bodies(Prompt) == agent.usage == []
    assert {(event.session, event.agent) for event in agent.events} == {
        (reading.events[0].session, reading.bodies(Delegation)[0].agent)
    }


def test_a_claude_fork_shares_the_ids_of_what_it_copied():
    known = {event.id for event in read(fixture("claude-code-interactive.jsonl")).events}
    new = [e.body for e in read(fixture("claude-code-fork.jsonl")).events if e.id not in known]
    assert [type(body) for body in new if not isinstance(body, Prose)] == [Prompt]
    assert len(new) <= 3


def test_a_prompt_typed_during_a_turn_is_given_once():
    prompts = read(fixture("claude-code-mid-turn.jsonl")).texts(Prompt)
    assert prompts[1:] == ["Also, never touch cart.py again."]


def test_codex_questions_plans_agents_reverts_and_forks():
    first, reverted, agent, fork = (
        read(fixture(f"codex-{name}.jsonl"))
        for name in ("interactive", "reverted", "agent", "fork")
    )
    assert first.bodies(Answer, Compaction) == [STACKING, Compaction()]
    assert [plan.approved for plan in first.bodies(Plan)] == [None]
    assert not any("Goal:" in text for text in first.texts(Prose))
    assert abandoned_prompts(first.events + reverted.events) == ["Rename total to grand_total."]
    assert [(event.session, event.agent, event.body) for event in agent.events] == [
        (first.events[0].session, first.bodies(Delegation)[0].agent, first.bodies(Prose)[0])
    ]
    assert fork.bodies() == [Prompt("Try another approach."), Prose("This is the forked session.")]


def test_a_gemini_compaction_repeats_nothing():
    reading = read(fixture("gemini-cli.jsonl"))
    assert reading.texts(Prompt) == [*REQUESTS, "Who calls total?"]
    assert reading.bodies()[-2:] == [Compaction(), Prose("Only check.py is affected.")]


def test_a_copilot_sub_agent_has_its_own_thread():
    reading = read(fixture("copilot-cli-agent.jsonl"))
    agent = reading.bodies(Delegation)[0].agent
    assert [(type(event.body), event.agent) for event in reading.events] == [
        *((Prompt, ""), (Delegation, ""), (Prose, agent), (Prose, ""), (Compaction, "")),
    ]


def test_copilot_todos_come_from_its_table_and_not_from_the_logged_sql(tmp_path):
    with closing(sqlite3.connect(tmp_path / "session.db")) as db:
        db.executescript(
            "CREATE TABLE todos(title, status);"
            "INSERT INTO todos VALUES ('Ship it', 'done'), ('Tell Ann', 'blocked')"
        )
    listed = read(fixture("copilot-cli.jsonl", tmp_path / "events.jsonl")).bodies(Todo)
    assert [(t.text, t.status) for t in listed] == [
        ("Ship it", "completed"),
        ("Tell Ann", "pending"),
    ]


def test_a_live_opencode_database_gives_only_what_changed(tmp_path):
    reading = read(opencode_database(tmp_path / "opencode.db"))
    assert [path.name for path in tmp_path.iterdir()] == ["opencode.db"]
    delegation = next(event for event in reading.events if isinstance(event.body, Delegation))
    in_agent = {(event.session, event.agent) for event in reading.events if event.agent}
    assert in_agent == {(delegation.session, delegation.body.agent)}
    with closing(sqlite3.connect(reading.path)) as db:
        asked = json.dumps({"role": "user", "time": {"created": 1798195000000}})
        part = json.dumps({"type": "text", "text": "Ship it."})
        session = reading.events[0].session
        db.execute("INSERT INTO message VALUES ('m', ?, 1798195000000, 1, ?)", (session, asked))
        db.execute("INSERT INTO part VALUES ('p', 'm', ?, 1, ?)", (session, part))
        assert reading.read() == []
        db.commit()
        assert [event.body for event in reading.read()] == [Prompt("Ship it.")]
        db.execute("DELETE FROM message WHERE id = 'm'")
        db.commit()
        reading.read()
    assert abandoned_prompts([e for e in reading.events if e.session == session]) == ["Ship it."]


def test_a_database_is_barred_from_other_tables_and_from_writes(tmp_path):
    with opened(opencode_database(tmp_path / "opencode.db"), ["session"]) as db:
        assert db.execute("SELECT count(id) FROM session").fetchone() == (3,)
        for statement in ("SELECT value FROM credential", "DELETE FROM session"):
            with pytest.raises(sqlite3.DatabaseError, match=r"prohibited|readonly"):
                db.execute(statement)


def test_a_damaged_database_is_a_problem(tmp_path):
    reading = Reading(opencode_database(tmp_path / "opencode.db"))
    reading.path.write_bytes(reading.path.read_bytes()[:200])
    assert reading.read() == []
    assert [problem.kind for problem in reading.problems] == ["unreadable"]


def test_an_opencode_export_has_the_ids_of_the_database(tmp_path):
    rows = records_of("opencode-rows.jsonl")
    session = rows[0]["id"]
    messages = [
        {
            "info": row["data"],
            "parts": [p["data"] for p in rows if p.get("message_id") == row["id"]],
        }
        for row in rows
        if row["table"] == "message" and row["session_id"] == session
    ]
    export = {"info": {"id": session, "directory": "/tmp/shop"}, "messages": messages}
    stored = read(opencode_database(tmp_path / "opencode.db")).events
    exported = read(write_json(tmp_path / "export.json", export)).events
    assert exported == [event for event in stored if event.session == session]


@pytest.mark.parametrize("name", ["claude-code.jsonl", "codex-legacy.jsonl", "codex-classic.jsonl"])
def test_a_copy_with_new_times_and_a_new_session_keeps_its_ids(name, tmp_path):
    records = records_of(name)
    copies = [
        {**record, "timestamp": "2027-01-01T00:00:00Z", "sessionId": "fork"} for record in records
    ]
    if name.startswith("codex"):
        copies.insert(0, {**copies[0], "payload": {**records[0]["payload"], "id": "fork"}})
    original, fork = read(fixture(name)), read(write_lines(tmp_path / "fork.jsonl", copies))
    assert {event.session for event in fork.events} == {"fork"}
    assert [(e.id, e.body) for e in fork.events] == [(e.id, e.body) for e in original.events]


def test_sessions_that_tell_the_same_story_share_no_id():
    names = ("codex-legacy.jsonl", "codex-classic.jsonl", "codex-code-mode.jsonl")
    ids = [event.id for name in names for event in read(fixture(name)).events]
    assert len(ids) == len(set(ids))
