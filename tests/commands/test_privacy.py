"""What is never stored, and what `forget` leaves behind: nothing."""

import stat
import sys
from pathlib import Path

import pytest

from tests.support.memory import ask, everything_stored, nodes, statuses
from tests.support.transcripts import Claude, Codex, key_error
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.errors import UserError

ZEPHYR = "Decision: Zephyrine for the billing export, because Quillfeather asked for it."
GZIP = "Decision: gzip for backups, because it is everywhere."


def everything_served(shop):
    asked = [
        ("export", {}),
        ("resume", {"level": "full"}),
        ("search", {"query": "billing export key"}),
    ]
    return repr([ask(shop, name, **argument) for name, argument in asked]).lower()


def test_secrets_are_masked_before_anything_is_stored(shop):
    key, password, body = (
        "sk-ant-api03-" + "Zq7Xw2" * 8,
        "hunter2Xq9Lm",
        "MIIEowIBAAKCAQEA" + "r4Nd0m" * 8,
    )
    commit, deep = (
        "9fceb02d0ae598e95dc970b74767f19372d61af8",
        "shop/very/long/nested/path/to/module_name.py",
    )
    pem = f"-----BEGIN RSA PRIVATE KEY-----\n{body}\n-----END RSA PRIVATE KEY-----"
    session = Claude(shop).user(f"Deploy commit {commit} of {deep} with the key {key}\n{pem}")
    session.say(
        f"Decision: connect to postgres://app:{password}@db/shop, because it is the primary."
    )
    session.write("settings.py", f'API_KEY = "{key}"\n')
    session.run(
        f"API_KEY={key} python3 check.py", f"{pem}\n{key_error(shop)}ValueError: bad {key}", 1
    )
    ask(shop, "remember", text=f"Rotate {key} monthly")
    seen = everything_served(shop) + everything_stored()
    assert [secret for secret in (key[13:], password, body) if secret.lower() in seen] == []
    assert commit in seen and deep in seen


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX modes")
def test_the_data_is_the_owners_alone_and_outside_the_repository(shop):
    Claude(shop).user(GZIP)
    ask(shop, "remember", text="Prices are integer cents")
    folder = Path(locations.data_folder())
    assert [p for p in (folder, *folder.rglob("*")) if stat.S_IMODE(p.stat().st_mode) & 0o077] == []
    assert sorted(path.name for path in shop.iterdir()) == [".git", "shop"]


def test_files_outside_the_repository_are_not_remembered(shop, tmp_path):
    outside = tmp_path / "outside.py"
    outside.write_text("CANARY_LINE = 1\n")
    session = Claude(shop).user("Run the checks")
    session.tool("Write", {"file_path": str(outside), "content": "x = 1\n"}, "ok")
    session.run(
        "pytest", f"{outside}:1: AssertionError\nFAILED ../../outside.py::test_x\n1 failed", 1
    )
    assert [name for node in nodes(shop) for name in node["files"]] == []
    assert "canary_line" not in everything_stored()


@pytest.mark.parametrize("what", ["id", "session", "all"])
def test_forgetting_erases_for_good(shop, what):
    Claude(shop).user(GZIP)
    session = (
        Claude(shop, days=1).user("Please tidy up the reports").say(f"I looked at it. {ZEPHYR}")
    )
    node = ask(shop, "why", query="Zephyrine")["answers"][0]
    assert "quillfeather" in everything_stored()

    argument = {"id": node["id"], "session": session.session, "all": True}[what]
    assert node["id"] in ask(shop, "forget", **{what: argument})["changed"]

    def check():
        seen = everything_served(shop) + everything_stored()
        assert "zephyrin" not in seen and "quillfeather" not in seen
        assert len(nodes(shop, "decision")) == (0 if what == "all" else 1)

    check()
    ask(shop, "ingest", paths=[str(session.path)], rebuild=True)
    check()
    for path in Path(ask(shop, "status")["data"]).glob("memory.db*"):
        path.unlink()
    check()
    session.user("Decision: UTC for timestamps, because the offices differ.")
    assert ask(shop, "why", query="UTC")["answers"]


def test_a_forgotten_note_leaves_the_corrections_file(shop):
    kept = ask(shop, "remember", text="Prices are integer cents")
    node = ask(shop, "remember", text="Zephyrine for the export", because="Quillfeather asked")
    ask(shop, "forget", id=node["id"])
    assert "quillfeather" not in everything_stored()
    assert [one["id"] for one in nodes(shop)] == [kept["id"]]


@pytest.mark.parametrize("kind", ["error", "file", "task", "goal", "test"])
def test_one_action_dismisses_a_node_of_any_type(shop, kind):
    session = Claude(shop).user("Add discount codes to the cart total").say(GZIP)
    session.todos({"Reject expired codes": "pending"}).write("shop/cart.py", "TOTAL = 0\n")
    session.run("python3 check.py", key_error(shop), 1).todos(
        {"Reject expired codes": "in_progress"}
    )
    node = nodes(shop, kind)[0]
    ask(shop, "forget", id=node["id"])
    ask(shop, "ingest", rebuild=True)
    assert node["label"] not in statuses(shop, kind)
    assert len(nodes(shop, "decision")) == 1


def test_settings_exclude_paths_and_assistants(shop):
    Codex(shop).user(ZEPHYR)
    Claude(shop).user(GZIP).write("private/plan.md", "Plan\n").write("shop/cart.py", "TOTAL = 0\n")
    assert len(nodes(shop, "decision")) == len(nodes(shop, "file")) == 2
    settings = 'excludePaths = ["private/"]\r\n\r\nexclude_assistants = ["codex"]\r\n'
    (shop / ".tokenmizer.toml").write_bytes(settings.encode("utf-16"))
    Claude(shop, days=1).user("Write it down").write("private/later.md", "Later\n")
    assert list(statuses(shop, "file")) == ["shop/cart.py"]
    assert "zephyrin" not in everything_served(shop)
    assert "later.md" not in everything_stored()


def test_a_repository_cannot_turn_on_the_network_or_undo_the_users_choice(shop, tmp_path):
    (shop / ".tokenmizer.toml").write_text(
        'enabled = true\nmodel = "x"\ntranscriptFolders = ["/"]\n'
    )
    problems = ask(shop, "status")["problems"]
    assert [problem.split(": ")[1] for problem in problems] == ["model", "transcriptFolders"]

    other = tmp_path / "other"
    other.mkdir()
    own = Path(locations.settings_file())
    own.parent.mkdir(parents=True)
    own.write_text(f"disabledRepositories = ['{shop}', '{other}']\n", encoding="utf-8")
    for folder in (shop, other):
        with pytest.raises(UserError, match="memory is off"):
            ask(folder, "resume")
    assert not Path(ask(other, "status")["data"]).exists()
