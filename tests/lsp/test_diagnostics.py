import json

import pytest

from tests.support.memory import ask
from tests.support.server import Editor, eventually
from tests.support.transcripts import DISCOUNT, Claude, git, key_error
from tokenmizer_lsp.workspace.live import same_error

FILE = "shop/discount.py"
CHECK = "python3 check.py"
RELATED = {"textDocument": {"publishDiagnostics": {"relatedInformation": True}}}
CALLER = 'from shop.discount import *\n\nassert apply_discount(1000, "save10") == 900\n'
UNDEFINED = 'shop/discount.py:5: error: Name "RATES" is not defined  [name-defined]\n'
MYPY_FAILED = UNDEFINED + "Found 1 error in 1 file (checked 1 source file)\n"


@pytest.fixture
def failing(shop):
    (shop / "check.py").write_text(CALLER)
    return Claude(shop).user("Add discount codes.").run(CHECK, key_error(shop), 1)


def lines_become(editor, uri, expected):
    def lines():
        return [each["range"]["start"]["line"] for each in editor.diagnostics.get(uri, ())]

    eventually(lambda: lines() == expected)


def change(editor, path, text):
    document = {"uri": path.as_uri(), "version": 2}
    params = {"textDocument": document, "contentChanges": [{"text": text}]}
    editor.notify("textDocument/didChange", params)


def forward(editor, path, *messages, line=4):
    at = {"line": line, "character": 0}
    diagnostics = [
        {"range": {"start": at, "end": at}, "message": message, "severity": 1, "source": "other"}
        for message in messages
    ]
    params = {"uri": path.as_uri(), "diagnostics": diagnostics}
    editor.notify("tokenmizer/didChangeDiagnostics", params)


def test_the_mark_follows_the_code_and_clears_only_on_its_own_pass(shop, failing):
    path, uri = shop / FILE, (shop / FILE).as_uri()
    failing.say("Decision: integer cents in shop/discount.py, because floats drift.")
    with Editor(shop, capabilities=RELATED) as editor:
        lines_become(editor, uri, [4])
        [shown] = editor.diagnostics[uri]
        assert shown["source"] == "tokenmizer"
        assert "KeyError: 'save10'" in shown["message"]
        assert shown["message"].endswith("(python3 check.py, Claude Code, 13 May)")
        [caller] = shown["relatedInformation"]
        assert caller["location"]["uri"] == (shop / "check.py").as_uri()

        path.write_text("import os\n" + DISCOUNT)
        lines_become(editor, uri, [5])
        editor.open(path)
        change(editor, path, "# one\n# two\n\n" + DISCOUNT)
        lines_become(editor, uri, [7])
        change(editor, path, DISCOUNT.replace("RATES[code]", "RATES.get(code, 0)"))
        lines_become(editor, uri, [])
        editor.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
        lines_become(editor, uri, [5])

        failing.run("python3 -m pytest tests/test_other.py", "1 passed in 0.01s")
        editor.command("ingest")
        assert [each["line"] for each in editor.command("errors")["errors"]] == [5]
        failing.run(CHECK, "ok")
        lines_become(editor, uri, [])
        assert editor.command("errors")["errors"] == []


def test_a_comment_typed_after_a_failing_line_keeps_its_error_in_every_count(shop, failing):
    path, uri = shop / FILE, (shop / FILE).as_uri()
    with Editor(shop) as editor:
        editor.open(path)
        lines_become(editor, uri, [4])
        for added, typed in enumerate(("  #", "  # fails for lower case"), 1):
            change(editor, path, "\n" * added + DISCOUNT.replace("// 100", f"// 100{typed}"))
            lines_become(editor, uri, [4 + added])
            assert (
                editor.command("summary")["errors"] == len(editor.command("errors")["errors"]) == 1
            )
        change(editor, path, DISCOUNT.replace("// 100", "// 1000"))
        lines_become(editor, uri, [])
        assert editor.command("summary")["errors"] == len(editor.command("errors")["errors"]) == 0


def test_the_mark_moves_with_its_file_and_stays_on_its_branch(shop, failing):
    old, new, newest = (shop / name for name in (FILE, "shop/pricing.py", "shop/prices.py"))
    with Editor(shop) as editor:
        lines_become(editor, old.as_uri(), [4])
        old.rename(new)
        lines_become(editor, new.as_uri(), [4])
        lines_become(editor, old.as_uri(), [])
        newest.write_text(DISCOUNT)
        new.unlink()
        renamed = {"files": [{"oldUri": new.as_uri(), "newUri": newest.as_uri()}]}
        editor.notify("workspace/didRenameFiles", renamed)
        lines_become(editor, newest.as_uri(), [4])
        git(shop, "switch", "-c", "other")
        lines_become(editor, newest.as_uri(), [])


@pytest.mark.parametrize(("encoding", "start"), [("utf-8", 17), ("utf-16", 14), ("utf-32", 13)])
def test_windows_paths_crlf_and_emoji_give_the_clients_uri_and_columns(
    shop, tmp_path, encoding, start
):
    line = 'log("😀é", 1, missing);'
    (shop / "my app.ts").write_bytes(f"\ufeff// first\r\n{line}\r\n".encode())
    output = "my app.ts(2,15): error TS2304: Cannot find name 'missing'.\r\n"
    recorded = Claude(r"C:\Users\Zoë\shop", path=tmp_path / "windows.jsonl")
    recorded.user("Check the types.").run("npx tsc --noEmit", output.replace(",15", ",14"), 2)
    folder = shop.as_uri().replace("%C3%A9", "%c3%a9")
    folders = [{"uri": folder, "name": "shop"}]
    capabilities = {"general": {"positionEncodings": [encoding]}}
    with Editor(shop, capabilities=capabilities, workspaceFolders=folders) as editor:
        editor.command("ingest", paths=[str(recorded.path)])
        lines_become(editor, f"{folder}/my%20app.ts", [1])
        own = f"{folder}/my app.ts"
        item = {"uri": own, "languageId": "typescript", "version": 1, "text": f"\r\n\r\n{line}"}
        editor.notify("textDocument/didOpen", {"textDocument": item})
        lines_become(editor, own, [2])
        assert editor.diagnostics[f"{folder}/my%20app.ts"] == []
        shown = editor.diagnostics[own][0]["range"]
        assert (shown["start"]["character"], shown["end"]["character"]) == (start, start + 9)


def test_an_old_error_and_one_outside_the_workspace_have_no_place(shop, failing):
    assert [each["line"] for each in ask(shop, "errors")["errors"]] == [4]
    (shop.parent / "outside.py").write_text(DISCOUNT)
    (shop / "link.py").symlink_to(shop.parent / "outside.py")
    later = Claude(shop, days=20).user("Try the other script.")
    trace = f'Traceback (most recent call last):\n  File "{shop}/link.py", line 1, in <module>\n'
    later.run("python3 link.py", trace + "ValueError: bad\n", 1)
    [error] = ask(shop, "errors")["errors"]
    assert ("ValueError" in error["label"], error["uri"]) == (True, None)


def test_many_errors_do_not_flood_the_panel(shop):
    session = Claude(shop).user("Check the types.")
    for number in range(45):
        (shop / f"m{number}.py").write_text("".join(f"print(v{n})\n" for n in range(15)))
        output = "".join(
            f'm{number}.py:{n + 1}: error: Name "v{n}" is not defined  [name-defined]\n'
            for n in range(15)
        )
        session.run(f"mypy m{number}.py", output, 1)
    with Editor(shop) as editor:
        editor.command("ingest")
        counted = editor.command("summary")["errors"]
        assert counted == len(editor.command("errors")["errors"]) == 200
        eventually(lambda: sum(map(len, editor.diagnostics.copy().values())) == counted)
        assert 1 < len(editor.diagnostics[(shop / "m44.py").as_uri()]) <= 10
        settings = {"settings": {"tokenmizer": {"diagnostics": False}}}
        editor.notify("workspace/didChangeConfiguration", settings)
        eventually(lambda: not any(editor.diagnostics.copy().values()))


def test_a_live_diagnostic_stands_in_for_its_twin_and_resolves_it_when_saved(shop):
    path, uri = shop / FILE, (shop / FILE).as_uri()
    Claude(shop).user("Check the types.").run("mypy shop", MYPY_FAILED, 1)

    def status():
        return editor.command("search", types=["error"])["nodes"][0]["status"]

    with Editor(shop) as editor:
        editor.open(path)
        lines_become(editor, uri, [4])
        editor.notify("tokenmizer/didChangeDiagnostics", {"uri": uri, "diagnostics": [3, {}]})
        forward(editor, path, '"RATES" is not defined')
        lines_become(editor, uri, [])

        editor.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
        forward(editor, path)
        lines_become(editor, uri, [4])
        assert status() == "open"

        editor.open(path)
        forward(editor, path, '"RATES" is not defined', '"code" is not defined')
        lines_become(editor, uri, [])
        change(editor, path, "from rates import RATES\n" + DISCOUNT)
        forward(editor, path, '"code" is not defined')
        assert status() == "open"
        path.write_text("from rates import RATES\n" + DISCOUNT)
        editor.notify("textDocument/didSave", {"textDocument": {"uri": uri}})
        eventually(lambda: status() == "resolved")
        assert editor.diagnostics[uri] == []


def test_a_server_that_stops_resolves_nothing(shop):
    path, other = shop / FILE, shop / "shop/other.py"
    Claude(shop).user("Check the types.").run("mypy shop", MYPY_FAILED, 1)
    with Editor(shop) as editor:
        editor.open(path)
        lines_become(editor, path.as_uri(), [4])
        forward(editor, other, "Unreachable code")
        forward(editor, path, '"RATES" is not defined')
        lines_become(editor, path.as_uri(), [])
        forward(editor, path)
        forward(editor, other)
        lines_become(editor, path.as_uri(), [4])
        assert editor.command("summary")["errors"] == 1

        forward(editor, other, "Unreachable code")
        forward(editor, path, '"RATES" is not defined')
        lines_become(editor, path.as_uri(), [])
        forward(editor, path)
        eventually(lambda: editor.command("search", statuses=["resolved"])["nodes"])


def test_an_error_follows_its_line_everywhere_and_is_unverified_once_that_is_changed(shop):
    session = Claude(shop).user("Add discount codes.").write(FILE, DISCOUNT)
    session.run(CHECK, key_error(shop), 1)

    def seen():
        [node] = ask(shop, "search", types=["error"])["nodes"]
        failing_now = "Failing" in ask(shop, "resume")["text"]
        counts = ask(shop, "summary")["errors"], len(ask(shop, "errors")["errors"])
        return node["status"], failing_now, *counts

    (shop / FILE).write_text(DISCOUNT.replace("RATES[code]", "RATES.get(code, 0)"))
    assert seen() == ("unverified", False, 0, 0)
    (shop / FILE).write_text("import os\n\n" + DISCOUNT)
    assert seen() == ("open", True, 1, 1)
    assert f"{FILE}:7" in ask(shop, "resume")["text"]
    (shop / FILE).unlink()
    (shop / "check.py").unlink(missing_ok=True)
    assert seen() == ("unverified", False, 0, 0)


def test_the_mark_returns_with_a_file_that_was_deleted(shop):
    path = shop / FILE
    Claude(shop).user("Check the types.").run("mypy shop", MYPY_FAILED, 1)
    with Editor(shop) as editor:
        lines_become(editor, path.as_uri(), [4])
        path.unlink()
        lines_become(editor, path.as_uri(), [])
        path.write_text(DISCOUNT)
        lines_become(editor, path.as_uri(), [4])


def test_a_path_that_is_excluded_later_loses_its_marks_and_its_story(shop):
    path = shop / FILE
    Claude(shop).user("Add codes.").write(FILE, DISCOUNT).run("mypy shop", MYPY_FAILED, 1)
    with Editor(shop) as editor:
        lines_become(editor, path.as_uri(), [4])
        assert "Add codes" in editor.hover(path, 4)
        settings = {"settings": {"tokenmizer": {"excludePaths": ["discount.py"]}}}
        editor.notify("workspace/didChangeConfiguration", settings)
        lines_become(editor, path.as_uri(), [])
        assert (editor.hover(path, 4), editor.command("errors")["errors"]) == ("", [])


def test_a_message_with_its_names_swapped_is_another_error():
    message = "Type '{}' is not assignable to type '{}'."
    one = message.format("string", "number")
    assert same_error(f"TS2322: {one}", one)
    assert not same_error(f"TS2322: {one}", message.format("number", "string"), same_line=True)


def test_a_live_error_that_was_seen_before_shows_its_fix_and_reaches_the_resume_block(shop):
    path = shop / FILE
    session = Claude(shop).user("Move the rates out.").run("mypy shop", MYPY_FAILED, 1)
    session.say("RATES must be imported because it moved.")
    session.edit(FILE, "def apply", "from shop.rates import RATES\ndef apply")
    session.run("mypy shop", "Success: no issues found in 1 source file")
    with Editor(shop, capabilities={}) as editor:
        editor.command("ingest")
        forward(editor, path, '"other" is not defined', line=0)
        assert editor.hover(path, 0) == ""
        forward(editor, path, '"RATES" is not defined', line=0)
        assert editor.hover(path, 0) == (
            "This error was seen before, on 13 May, and fixed in shop/discount.py\n"
            "Move the rates out · Claude Code, 13 May\n"
            "Why: RATES must be imported because it moved."
        )
        assert '"RATES" is not defined' in editor.command("resume")["text"]


def test_an_open_rule_file_shows_what_is_wrong_in_it(shop):
    path = shop / ".tokenjuice/rules/mine.json"
    with Editor(shop) as editor:
        editor.open(path, '{\n"id": "mine",\n"family" 3}')
        lines_become(editor, path.as_uri(), [2])
        change(
            editor, path, json.dumps({"id": "mine", "family": "mine", "match": {"argv0": ["x"]}})
        )
        lines_become(editor, path.as_uri(), [])
