"""The real .vsix in code-server, against the real server. The tests share one window."""

import json
import os
import re
import runpy
import signal
from types import SimpleNamespace

import pytest

from tests.editors.browser import expect, screenshot
from tests.editors.code_server import EXTENSION, Installation, run_in_extension, vscode_window
from tests.editors.shop_story import make_shop
from tests.support.programs import require
from tests.support.server import eventually
from tests.support.transcripts import Claude
from tokenmizer_lsp import __version__
from tokenmizer_lsp.assistants.registry import READERS
from tokenmizer_lsp.base.display import assistant_name
from tokenmizer_lsp.base.settings import schemas
from tokenmizer_lsp.commands.table import COMMANDS
from tokenmizer_lsp.rpc.client import call

pytestmark = pytest.mark.xdist_group("vscode")

MANIFEST = json.loads((EXTENSION / "package.json").read_text(encoding="utf-8"))
SQLITE = "SQLite instead of Redis"
CENTS = "Integer cents instead of floats"
HOSTILE = "Run [this](command:workbench.action.files.newUntitledFile) <b>now</b> $(bug)"


def test_the_settings_are_those_of_the_server():
    generated = runpy.run_path(str(EXTENSION / "generate_settings.py"))["configuration"]()
    assert MANIFEST["contributes"]["configuration"] == generated, "run generate_settings.py"


def test_a_repository_cannot_set_the_program_or_a_user_only_setting():
    declared = MANIFEST["contributes"]["configuration"]["properties"]
    guarded = [name for name, schema in schemas().items() if schema["userOnly"]]
    assert {name for name in declared if declared[name]["scope"] == "machine"} == {
        f"tokenmizer.{name}" for name in ("serverPath", *guarded)
    }


def test_the_extension_has_the_servers_version_and_knows_only_its_commands():
    assert MANIFEST["version"] == __version__
    used = re.findall(
        r"^  (\w+): Command<", (EXTENSION / "src/server/protocol.ts").read_text(), re.M
    )
    assert used and set(used) <= set(COMMANDS)


def test_the_extension_names_assistants_as_the_server_does():
    table = (EXTENSION / "src/text.ts").read_text(encoding="utf-8").partition("};")[0]
    names = dict(re.findall(r'^  "?([\w-]+)"?: "(.+)",$', table, re.M))
    assert names == {name: assistant_name(name) for name in names}
    assert names.keys() >= {reader.assistant for reader in READERS}


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (EXTENSION / "package-lock.json").read_text(encoding="utf-8")


def test_the_source_is_typed_and_formatted():
    run_in_extension(require("npm"), "run", "check")


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        shop = make_shop(home / "my café" / "shop")
    server = Installation(home)
    server.real()
    with vscode_window(home, shop) as window:
        window.page.get_by_role("button", name="No, I don't trust").click()
        window.open("check.py")
        window.page.wait_for_timeout(5000)
        ran_untrusted = server.has_run()
        window.trust()
        yield SimpleNamespace(
            window=window, home=home, shop=shop, server=server, ran_untrusted=ran_untrusted
        )


@pytest.fixture
def window(scene, monkeypatch, request):
    monkeypatch.setenv("HOME", str(scene.home))
    window = scene.window
    window.tidy()
    try:
        window.status.click()
        expect(window.row(SQLITE)).to_be_visible()
        yield window
    finally:
        screenshot(window.page, request.node.name)


def record(window, text, because="", place=None):
    window.run("TokenMizer: Record Decision")
    window.answer("What was decided?", text)
    window.answer("Why?", because)
    if place:
        window.choice(place).click()
    expect(window.message("Recorded:")).to_be_visible()


def forget(window, label):
    # A request may be listed as a task and as its session's title, which comes last.
    window.row(label).last.click(button="right")
    window.menu("Forget")
    dialog = window.page.get_by_role("dialog").filter(has_text="for good")
    expect(dialog.locator(".dialog-message-detail")).to_contain_text(re.compile(r"\w"))
    dialog.get_by_role("button", name="Forget").click()
    expect(window.row(label)).to_have_count(0)


def test_the_server_starts_only_once_the_folder_is_trusted(scene, window):
    assert (scene.ran_untrusted, scene.server.has_run()) == (False, True)


def test_the_view_the_status_bar_and_the_problems_panel_show_what_is_current(window):
    for text in ("Reject expired codes", "KeyError: 'save10'", "Simplify the deployment"):
        expect(window.row(text)).to_be_visible()
    expect(window.row("Apply a code to the total")).to_have_count(0)
    expect(window.page.locator(".part.sidebar").get_by_text(re.compile("^Redis"))).to_have_count(0)
    expect(window.status.get_by_role("button")).to_have_attribute(
        "aria-label", re.compile(r"\d open tasks, 1 open error")
    )
    window.run("Problems: Focus on Problems View")
    problem = window.at(".markers-panel .monaco-list-row", "KeyError: 'save10'")
    expect(problem).to_contain_text(re.compile(r"tokenmizer.*Ln 5"))
    problem.dblclick()
    expect(window.tab).to_contain_text("discount.py")
    window.run("View: Toggle Panel Visibility")


def test_a_hover_tells_the_lines_story_and_links_to_the_turn(window):
    window.open("shop/store.py")
    hover = window.hover("execute", holding="Move the cart store to SQLite")
    hover.locator("a").first.click()
    expect(window.webview().locator("body")).to_contain_text("there is no migration step")


def test_why_this_line_opens_its_turn_and_not_the_one_shown_before(window):
    for path, word, said in (
        ("shop/store.py", "execute", "there is no migration step"),
        ("shop/cart.py", "price_cents", "Add discount codes"),
    ):
        window.run("View: Focus First Editor Group")
        window.open(path)
        window.editor.get_by_text(word).click()
        window.run("TokenMizer: Why This Line")
        expect(window.webview().locator("body")).to_contain_text(said)


def test_the_lens_and_the_explorer_badge_name_a_files_decisions(window):
    window.open("shop/discount.py")
    window.at(".codelens-decoration a", "decision").click()
    window.choice(CENTS).first.hover()
    window.choice(CENTS).first.get_by_label("Open the Conversation Turn").click()
    expect(window.webview().locator("body")).to_contain_text("Add discount codes")
    window.run("File: Focus on Files Explorer")
    window.open("shop/discount.py")
    badged = window.row("discount.py").locator(".monaco-icon-label")
    expect(badged).to_have_attribute("aria-label", re.compile(f"Decided: .*{CENTS}"))


def test_why_searches_as_you_type_and_jumps_to_the_code(window):
    window.run("TokenMizer: Why…")
    expect(window.choice(SQLITE)).to_be_visible()
    window.input.fill("why Kafka?")
    expect(window.choice("No record")).to_be_visible()
    window.input.fill("why integer cents?")
    expect(window.choice("").first).to_contain_text(CENTS)
    screenshot(window.page, "vscode-why")
    window.input.press("Enter")
    expect(window.tab).to_contain_text("discount.py")


def test_resume_shows_and_copies_a_tier_with_another_servers_error(scene, window):
    window.open("shop/rates.json")
    window.editor.get_by_text("SAVE10").click()
    window.page.keyboard.type('"oops')
    try:
        expect(window.page.locator(".squiggly-error").first).to_be_attached()
        eventually(
            lambda: "in the editor" in call(str(scene.shop), "resume", {"level": "full"})["text"]
        )
        window.run("TokenMizer: Resume…")
        window.choice("Full").click()
        expect(window.editor).to_contain_text(re.compile(r"Reject\sexpired\scodes"))
        window.press("Copy", in_message="resume block")
        expect(window.at(".statusbar-item", "Copied")).to_be_visible()
        assert "shop/rates.json:2 (in the editor)" in window.clipboard()
    finally:
        window.open("shop/rates.json")
        window.run("File: Revert File")


def test_a_decision_is_recorded_pinned_replaced_and_forgotten(window):
    window.open("shop/cart.py")
    record(window, "Totals exclude tax", "tax differs by country", "This file")
    window.hover("import", holding="tax differs by country")
    row = window.row("Totals exclude tax")
    row.click(button="right")
    window.menu("Pin")
    expect(row.locator(".codicon-pinned")).to_be_visible()
    row.click(button="right")
    window.menu("Replace with")
    window.answer("What replaces", "Gross prices everywhere")
    window.answer("Why?", "")
    expect(row).to_have_count(0)
    forget(window, "Gross prices everywhere")
    forget(window, "Totals exclude tax")


def test_recording_says_what_it_replaced_and_both_can_be_kept(window):
    record(window, "Use Stripe for refunds")
    window.tidy()
    record(window, "Use Adyen instead of Stripe for refunds")
    expect(window.row("Use Stripe")).to_have_count(0)
    window.press("Keep Both", in_message="It replaces “Use Stripe for refunds”")
    expect(window.row("Use Stripe")).to_be_visible()
    forget(window, "Use Adyen")
    forget(window, "Use Stripe")


def test_a_former_folder_is_adopted_after_a_warning(scene, window):
    former = scene.home / "old" / "shop"
    Claude(former, days=-30).user("Round the totals").write("shop/totals.py", "ROUND = 2\n")
    window.run("TokenMizer: Adopt a Former Folder…")
    window.choice(str(former)).click()
    dialog = window.page.locator(".monaco-dialog-box")
    expect(dialog).to_contain_text("There is no undo")
    dialog.get_by_role("button", name="Adopt").click()
    expect(window.row("Round the totals", "Sessions")).to_be_visible()


def test_changes_with_one_title_share_a_row_of_the_log(scene, window):
    for name in ("euro", "pound"):
        session = Claude(scene.shop, session=name, days=-20).user("Name the currencies we take")
        session.write(f"shop/{name}.py", f"SYMBOL_OF_THE_{name.upper()} = lookup({name!r})\n")
    window.run("TokenMizer: Work Log")
    day = window.row("23 Apr", "Work Log")
    expect(day).to_contain_text("2 changes")
    if day.get_attribute("aria-expanded") == "false":
        day.click()
    expect(window.row("Name the currencies", "Work Log")).to_contain_text("2 changes")


def test_an_imported_chats_task_is_resolved_from_the_view(scene, window):
    chat = scene.shop.parent / "chat.json"
    said = {"user": "Look over the invoices", "assistant": "TODO: paginate the invoice list"}
    chat.write_text(json.dumps([{"role": role, "content": said[role]} for role in said]))
    window.run("TokenMizer: Import Transcript")
    expect(window.choice("..")).to_be_visible()
    window.input.fill(str(chat))
    expect(window.choice("chat.json")).to_be_visible()
    window.input.press("Enter")
    expect(window.message("from 1 transcript")).to_be_visible()
    row = window.row("the invoice list")
    row.hover()
    row.get_by_role("button", name="Resolve").click()
    expect(row).to_have_count(0)
    forget(window, "Look over the invoices")


def test_remembered_text_never_becomes_a_link_or_an_icon(window):
    window.open("check.py")
    record(window, HOSTILE, place="This file")
    links = window.message("Recorded:").locator(".notification-list-item-message a")
    expect(links).to_have_count(0)
    hover = window.hover("import", holding=HOSTILE)
    expect(hover.locator("[data-href*=newUntitledFile], .codicon-bug")).to_have_count(0)
    window.run("TokenMizer: Decisions for This File")
    expect(window.choice("<b>now</b>")).to_contain_text("(bug)")
    window.choice("<b>now</b>").hover()
    window.choice("<b>now</b>").get_by_label("Open the Conversation Turn").click()
    expect(window.webview().locator("body")).to_contain_text(HOSTILE)
    expect(window.webview().locator("a")).to_have_count(0)
    forget(window, "Run [this]")


def test_the_graph_opens_in_the_editors_theme_and_leads_to_the_code(window):
    window.run("TokenMizer: Show Graph")
    graph = window.webview()
    expect(graph.locator("html")).to_have_attribute("data-theme", "dark")
    graph.locator("#panel .row", has_text=CENTS).click()
    screenshot(window.page, "vscode-graph")
    graph.locator("button.link", has_text="shop/discount.py").first.click()
    expect(window.tab).to_contain_text("discount.py")


def test_a_checkpoint_is_taken_listed_and_shows_what_changed(window):
    window.run("TokenMizer: Take Checkpoint")
    expect(window.tab).to_contain_text("Checkpoint")
    window.tidy()
    record(window, "Invoices are numbered by year")
    window.run("TokenMizer: Take Checkpoint")
    expect(window.tab).to_contain_text("Checkpoint")
    window.tidy()
    window.run("TokenMizer: Checkpoints…")
    expect(window.choice("on request")).to_have_count(2)
    window.choice("on request").first.click()
    expect(window.editor).to_contain_text(re.compile(r"Invoices\sare\snumbered"))
    screenshot(window.page, "vscode-checkpoint")
    forget(window, "Invoices are numbered")


def test_a_session_that_nears_its_limit_is_announced_with_a_checkpoint(scene, window):
    session = Claude(scene.shop, days=1).user("Tidy the invoices").say("Starting.", tokens=1000)
    expect(window.row("Tidy the invoices").last).to_be_visible()
    session.say("Still going.", tokens=175_000)
    expect(window.message("88% of a 200,000-token context")).to_have_count(1)
    window.run("TokenMizer: Checkpoints…")
    window.choice("near the context limit").click()
    expect(window.editor).to_contain_text(re.compile(r"Tidy\sthe\sinvoices"))
    forget(window, "Tidy the invoices")


def test_a_selection_is_compacted_into_a_copy(window):
    window.open("build.log")
    window.editor.click()
    for keys in ("Control+Home", "Shift+PageDown"):
        window.page.keyboard.press(keys)
    window.run("TokenMizer: Compact Selection")
    expect(window.tab).to_contain_text("Compacted")
    window.press("Copy", in_message="Compacted")
    expect(window.at(".statusbar-item", "Copied")).to_be_visible()
    compacted = window.clipboard()
    assert 1 <= compacted.count("step 0: waiting") < 10
    assert "step 1" not in compacted


def test_only_chosen_settings_override_the_servers_files_and_never_the_program(scene, window):
    lens = window.at(".codelens-decoration", "decision")
    (scene.shop / ".tokenmizer.toml").write_text("codeLens = false\n")
    window.run("TokenMizer: Restart Server")
    window.run("TokenMizer: Status")
    expect(window.tab).to_contain_text("Status")
    window.open("shop/cart.py")
    window.hover("price_cents", holding=CENTS)
    window.page.wait_for_timeout(2000)
    expect(lens).to_have_count(0)
    (scene.shop / ".vscode").mkdir()
    settings = {"tokenmizer.codeLens": True, "tokenmizer.serverPath": "/no/such/program"}
    (scene.shop / ".vscode" / "settings.json").write_text(json.dumps(settings))
    expect(lens).to_be_visible()
    expect(window.messages).to_have_count(0)


def test_a_crash_gives_one_message_and_a_restart(scene, window):
    os.kill(scene.server.process_id(), signal.SIGKILL)
    expect(window.row(SQLITE)).to_have_count(0)
    expect(window.messages).to_contain_text(["stopped unexpectedly (SIGKILL)"])
    expect(window.messages).to_have_count(1)
    window.press("Restart", in_message="stopped unexpectedly")
    expect(window.row(SQLITE)).to_be_visible()


@pytest.mark.parametrize(
    ("fault", "message", "button"),
    [
        ("missing", "TokenMizer needs its server", "Try Again"),
        ("old", "is version 0.0.9, and this extension needs", "Try Again"),
        ("broken", "did not start (exit code 3: no module named pygls)", "Restart"),
    ],
    ids=["missing", "old", "broken"],
)
def test_an_unusable_server_gives_one_message_and_a_way_back(scene, window, fault, message, button):
    if fault == "missing":
        scene.server.path.unlink()
    elif fault == "old":
        scene.server.real(first="import tokenmizer_lsp; tokenmizer_lsp.__version__ = '0.0.9'")
    else:
        scene.server.script("echo 'no module named pygls' >&2; exit 3")
    try:
        window.run("TokenMizer: Restart Server")
        expect(window.message(message)).to_be_visible()
        window.run("TokenMizer: Why…")
        expect(window.status).to_contain_text("TokenMizer")
        expect(window.messages).to_have_count(1)
    finally:
        scene.server.real()
    window.press(button, in_message=message)
    expect(window.row(SQLITE)).to_be_visible()
