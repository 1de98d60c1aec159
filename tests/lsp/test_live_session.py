"""The server keeps up with a working assistant by itself, over real stdio."""

import os
import signal

import pytest

from tests.support.processes import children_of
from tests.support.server import Editor, ServerError, eventually
from tests.support.transcripts import Claude, Codex, key_error, make_repository
from tokenmizer_lsp.hooks.hook_cache import saved_context
from tokenmizer_lsp.recall.hover import file_decisions
from tokenmizer_lsp.rpc.host import Host
from tokenmizer_lsp.workspace.identity import find_checkout

CENTS = "Decision: integer cents in shop/discount.py, because floats drift when rounded."


def decisions(editor, **argument):
    return [n["label"] for n in editor.command("search", types=["decision"], **argument)["nodes"]]


def test_appending_changes_the_hover_the_diagnostic_and_the_resume_block(shop):
    session = Claude(shop).user("Add discount codes to the cart total")
    file = shop / "shop/discount.py"
    with Editor(shop) as editor:
        editor.open(file)
        assert editor.hover(file) == ""

        session.say(CENTS).run("python3 check.py", key_error(shop), 1)
        (diagnostic,) = eventually(lambda: editor.diagnostics.get(file.as_uri()))
        assert "KeyError: 'save10'" in diagnostic["message"]
        assert (diagnostic["source"], diagnostic["range"]["start"]["line"]) == ("tokenmizer", 4)
        assert "floats drift" in eventually(lambda: editor.hover(file))
        assert "KeyError" in editor.command("resume")["text"]

        session.run("python3 check.py", "ok")
        eventually(lambda: editor.diagnostics[file.as_uri()] == [])
        assert "Failing" not in editor.command("resume")["text"]


def test_a_server_leaves_a_block_for_the_hooks(shop):
    session = Claude(shop).user(CENTS)
    checkout = find_checkout(str(shop))
    with Editor(shop):
        assert "floats drift" in eventually(lambda: saved_context(checkout))
        session.user("Decision: gzip for backups, because it is everywhere.")
        eventually(lambda: "for backups" in saved_context(checkout))
    assert "for backups" in saved_context(checkout)


def test_a_command_ends_the_view_that_is_held_during_an_import(shop):
    Claude(shop).user(CENTS)
    host = Host(str(shop))
    memory = host.memory

    def shown():
        return [node.id for node in file_decisions(memory.lookup(), "shop/discount.py")]

    memory.ingest([], False)
    (first,) = shown()
    memory.held_generation = memory.generation()
    assert shown() == [first]
    Claude(shop, days=1).user("Decision: log refusals in shop/discount.py, because support asks.")
    memory.ingest([], False)
    assert shown() == [first]
    host.run("forget", {"id": first})
    (second,) = shown()
    assert second != first


def test_the_first_import_reports_progress(shop):
    for day in range(4):
        Claude(shop, days=day).user(f"Write report number {day}").say("Done.")
    with Editor(shop) as editor:
        eventually(lambda: "end" in [one["value"]["kind"] for one in editor.sent("$/progress")])
        assert editor.sent("$/progress")[0]["value"]["kind"] == "begin"
        assert editor.command("status")["sessions"] == 4


@pytest.mark.parametrize("watcher_fails", [False, True])
def test_new_folders_open_files_and_replaced_files_are_noticed(
    shop, tmp_path, monkeypatch, watcher_fails
):
    if watcher_fails:
        (tmp_path / "sitecustomize.py").write_text(
            "from watchdog.observers.api import BaseObserver\n"
            "def refuse(self): raise OSError(28, 'inotify watch limit reached')\n"
            "BaseObserver.start = refuse\n"
        )
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Editor(shop) as editor:

        def shows(word):
            return eventually(
                lambda: word.lower() in " ".join(decisions(editor)).lower(), patience_s=30
            )

        editor.command("ingest")
        session = Codex(shop).user("Decision: gzip for backups, because it is everywhere.")
        shows("gzip")
        Codex(shop, days=1).user("Decision: UTC for timestamps, because offices differ.")
        shows("UTC")
        with session.path.open("ab"):
            session.user("Decision: Markdown for docs, because it diffs well.")
            shows("Markdown")
        draft = tmp_path / "draft"
        draft.write_bytes(session.path.read_bytes())
        path, session.path = session.path, draft
        session.user("Decision: semver for releases, because users expect it.")
        draft.replace(path)
        shows("semver")
        assert len(decisions(editor)) == 4
        assert ("polling" in editor.command("status")["watching"]) == watcher_fails


def test_each_workspace_folder_has_its_own_memory(shop, tmp_path):
    blog, late = make_repository(tmp_path / "blog"), make_repository(tmp_path / "late")
    Claude(shop).user(CENTS)
    Claude(blog).user("Decision: Markdown for posts, because it diffs well.")
    Claude(late).user("Decision: gzip for backups, because it is everywhere.")
    with Editor(shop, blog) as editor:
        assert ["cents" in label for label in eventually(lambda: decisions(editor))] == [True]
        assert eventually(lambda: decisions(editor, workspace=blog.as_uri())) == [
            "Markdown for posts"
        ]

        added, removed = ([{"uri": one.as_uri(), "name": one.name}] for one in (late, blog))
        event = {"added": added, "removed": removed}
        editor.notify("workspace/didChangeWorkspaceFolders", {"event": event})
        assert "zip" in eventually(lambda: decisions(editor, workspace=late.as_uri()))[0]
        with pytest.raises(ServerError, match="not one of the open folders"):
            decisions(editor, workspace=blog.as_uri())


def test_a_crashed_worker_is_replaced(shop):
    with Editor(shop) as editor:
        editor.command("ingest")
        (worker,) = children_of(editor.process.pid, "ingest.worker")
        os.kill(worker, signal.SIGKILL)
        Claude(shop).user(CENTS)
        assert "cents" in eventually(lambda: decisions(editor))[0]


def test_a_wrong_argument_or_setting_is_named(shop):
    with Editor(shop, settings={"hover": "sometimes", "colour": 1}) as editor:
        for name, argument, named in [
            ("resume", {"level": "huge"}, "level must be one of"),
            ("resume", {"budget": "300"}, "budget must be a whole number"),
            ("resume", {"budgett": 3}, "budgett"),
            ("pin", {}, "id is required"),
            ("pin", {"id": "nothing"}, "no node 'nothing'"),
            ("why", {"query": "x" * 20_000}, "query is longer than"),
            ("forget", {}, "exactly one of"),
            ("ingest", {"paths": ["missing.jsonl"]}, "missing.jsonl"),
        ]:
            with pytest.raises(ServerError, match=named) as raised:
                editor.command(name, **argument)
            assert "Traceback" not in str(raised.value)
        messages = " ".join(one["message"] for one in editor.sent("window/showMessage"))
        assert "hover: Input should be" in messages
        assert "colour: there is no such setting" in messages


def test_turning_the_memory_off_takes_effect_at_once(shop):
    Claude(shop).user("Add discount codes").run("python3 check.py", key_error(shop), 1)
    uri = (shop / "shop/discount.py").as_uri()
    with Editor(shop) as editor:
        eventually(lambda: editor.diagnostics.get(uri))
        (shop / ".tokenmizer.toml").write_text("enabled = false\n")
        eventually(lambda: editor.diagnostics[uri] == [])
        assert children_of(editor.process.pid, "ingest.worker") == []
        with pytest.raises(ServerError, match="memory is off"):
            editor.command("resume")
