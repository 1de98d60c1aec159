from pathlib import Path

import pytest

from tests.support.server import Editor, eventually
from tests.support.transcripts import DISCOUNT, Claude, key_error
from tokenmizer_lsp.workspace.paths import from_uri

FILE = "shop/discount.py"
CAPABLE = {
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    },
    "workspace": {"codeLens": {"refreshSupport": True}},
    "window": {"showDocument": {"support": True}},
}


@pytest.fixture(autouse=True)
def session(shop):
    session = Claude(shop).user("Add discount codes.").write(FILE, DISCOUNT)
    return session.run("python3 check.py", key_error(shop), 1)


def actions(editor, path, line, **context):
    at = {"line": line, "character": 0}
    params = {
        "textDocument": {"uri": path.as_uri()},
        "range": {"start": at, "end": at},
        "context": {"diagnostics": [], **context},
    }
    found = editor.request("textDocument/codeAction", params)
    return {each["title"].partition(":")[0]: each for each in reversed(found)}


def lenses(editor, path):
    found = editor.request("textDocument/codeLens", {"textDocument": {"uri": path.as_uri()}})
    return [lens["command"] for lens in found]


def execute(editor, command):
    params = {"command": command["command"], "arguments": command["arguments"]}
    return editor.request("workspace/executeCommand", params)


def test_the_lens_the_actions_and_the_symbols_act_on_the_memory(shop):
    path = shop / FILE
    with Editor(shop, capabilities=CAPABLE) as editor:
        editor.open(path, DISCOUNT + "# Integer cents for money,\n# because floats would drift\n")
        editor.command("ingest")
        assert [lens["title"] for lens in lenses(editor, path)] == ["1 open error"]
        assert lenses(editor, shop / "untouched.py") == []
        assert actions(editor, path, 5, triggerKind=2) == {}

        execute(editor, actions(editor, path, 5)["Record this comment as a decision"]["command"])
        assert lenses(editor, path)[0]["title"] == "1 decision · 1 open error"
        eventually(lambda: editor.sent("workspace/codeLens/refresh"))
        for query in ("", "cents", "integer ce"):
            [symbol] = editor.request("workspace/symbol", {"query": query})
            assert symbol["name"] == "Integer cents for money"
            assert symbol["location"]["range"]["start"]["line"] == 5
        assert editor.request("workspace/symbol", {"query": "kafka"}) == []

        pinned = execute(editor, actions(editor, path, 5)["Pin"]["command"])["node"]
        assert (pinned["pinned"], pinned["rationale"]) == (True, "floats would drift")
        assert "Unpin" in actions(editor, path, 5)
        fixes = actions(editor, path, 4, only=["quickfix"])
        assert set(fixes) == {"Mark resolved", "Open the conversation", "Forget for good"}
        execute(editor, fixes["Mark resolved"]["command"])
        eventually(lambda: editor.diagnostics.get(path.as_uri()) == [])
        offered = actions(editor, path, 5)
        execute(editor, offered["Retire"]["command"])
        assert lenses(editor, path)[0]["title"] == "1 assistant edit"
        assert execute(editor, offered["Forget for good"]["command"])["changed"] == [pinned["id"]]


def test_a_turn_opens_as_a_read_only_document_that_forget_wipes(shop):
    with Editor(shop, capabilities=CAPABLE) as editor:
        editor.command("ingest")
        offered = actions(editor, shop / FILE, 3)
        execute(editor, offered["Open the conversation that wrote this line"]["command"])
        [shown] = eventually(lambda: editor.sent("window/showDocument"))
        document = Path(from_uri(shown["uri"]))
        assert "Add discount codes." in document.read_text(encoding="utf-8")
        assert document.stat().st_mode & 0o277 == 0
        assert not document.is_relative_to(shop)
        editor.command("forget", all=True)
        assert not document.exists()
        eventually(lambda: editor.diagnostics.get((shop / FILE).as_uri()) == [])


def test_a_bare_client_gets_plain_commands_and_messages(shop):
    def told(text):
        return any(text in each["message"] for each in editor.sent("window/showMessage"))

    with Editor(shop, capabilities={}, clientInfo={"name": "helix"}) as editor:
        editor.command("ingest")
        assert actions(editor, shop / FILE, 4)["Mark resolved"]["command"] == "tokenmizer.resolve"
        execute(editor, lenses(editor, shop / FILE)[0])
        eventually(lambda: told("shop/discount.py: 1 open error"))
        editor.command("resume")
        eventually(lambda: told("Failing"))
        assert editor.sent("window/showDocument") == []


def test_an_empty_result_is_explained_and_a_warning_is_shown(tmp_path):
    def told(level, text):
        shown = editor.sent("window/showMessage")
        return any(each["type"] == level and text in each["message"] for each in shown)

    (folder := tmp_path / "empty").mkdir()
    with Editor(folder, capabilities={}, settings={"model": "no-such-provider/x"}) as editor:
        editor.command("resume", show=True)
        eventually(lambda: told(3, "Nothing is remembered"))
        editor.command("remember", text="Prices are integer cents")
        editor.command("why", query="integer cents", write=True)
        eventually(lambda: told(2, "no answer was written"))
